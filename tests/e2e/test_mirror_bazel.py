"""Real Bazel builds unchanged projects from a mirror."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest

from bazel import Bazel
from server import Server
from support import commit, sha256, write_files, write_tar

REPO_RULES = "@bazel_tools//tools/build_defs/repo"
PATCH = "--- a/name\n+++ b/name\n@@ -1 +1 @@\n-{0}\n+{0}, patched\n"
VERSIONS = [("5.4.1", False), ("6.5.0", False), ("7.7.1", True), ("9.0.0", True)]


@pytest.fixture
def origin(tmp_path):
    with Server(root=tmp_path / "www") as server:
        yield server.url


def secure(url):
    """Bazel refuses a plain HTTP declaration with no hash, before any rewrite."""
    return url.replace("http:", "https:")


def integrity(path, kind="sha256"):
    return f"{kind}-{base64.b64encode(hashlib.new(kind, path.read_bytes()).digest()).decode()}"


def library(name):
    return {"name": f"{name}\n", "BUILD": 'exports_files(["name"])\n', "WORKSPACE": ""}


def write_module(www, origin, name):
    module = f'module(name = "{name}", version = "1.0")\n'
    packed = write_tar(www / f"{name}.tar.gz", {**library(name), "MODULE.bazel": module})
    home = write_files(www / f"registry/modules/{name}/1.0",
                       {"MODULE.bazel": module, "patches/fix.patch": PATCH.format(name)})
    write_files(home, {"source.json": json.dumps({
        "url": f"{origin}/{packed.name}", "integrity": integrity(packed), "strip_prefix": "top",
        "patch_strip": 1, "patches": {"fix.patch": integrity(home / "patches/fix.patch")}})})
    write_files(www / "registry", {"bazel_registry.json": "{}",
                                   f"modules/{name}/metadata.json": '{"versions": ["1.0"]}'})


def write_project(tmp_path, origin, bzlmod, unhashed):
    """Gives what the file `name` should hold in each repository."""
    www = tmp_path / "www"
    first, second = (write_tar(www / name / "v1.0.tar.gz", library(name)) for name in "ab")
    shutil.copy(first, www / "twin+1.tgz")
    archives = {
        "a": f'urls = ["{origin}/a/v1.0.tar.gz"], sha256 = "{sha256(first)}", '
             'patches = ["//:a.patch"], patch_args = ["-p1"]',
        "b": f'urls = ["{origin}/b/v1.0.tar.gz"], integrity = "{integrity(second, "sha512")}"',
        "twin": f'urls = ["{origin}/twin+1.tgz?x=(1)"], sha256 = "{sha256(first)}"'}
    expected = {"a": "a, patched\n", "b": "b\n", "twin": "a\n", "repo": "repo\n"}
    if unhashed:
        write_tar(www / "c.tar.gz", library("c"))
        archives["loose"] = f'urls = ["{secure(origin)}/c.tar.gz"]'
        expected["loose"] = "c\n"
    pinned = commit(www / "repo", library("repo"))
    commit(www / "repo", {"name": "later\n"})

    rules = {"http_archive": "http", "git_repository": "git"}
    text = "".join(f'{rule} = use_repo_rule("{REPO_RULES}:{file}.bzl", "{rule}")\n' if bzlmod
                   else f'load("{REPO_RULES}:{file}.bzl", "{rule}")\n'
                   for rule, file in rules.items())
    text += "".join(f'http_archive(name = "{name}", strip_prefix = "top", {rest})\n'
                    for name, rest in archives.items())
    text += f'git_repository(name = "repo", remote = "file://{www}/repo", commit = "{pinned}")\n'
    files = {"BUILD": "", "a.patch": PATCH.format("a"), "WORKSPACE": text}
    if bzlmod:
        write_module(www, origin, "mod")
        files["MODULE.bazel"] = files.pop("WORKSPACE") + 'bazel_dep(name="mod", version="1.0")\n'
        files[".bazelrc"] = f"common --registry={origin}/registry\n"
        expected["mod"] = "mod, patched\n"
    write_files(tmp_path / "app", files)
    return expected


def fill_and_move(vc, tmp_path, origin, bazel):
    if bazel.registry:
        shutil.copytree(bazel.registry, tmp_path / "www/registry", dirs_exist_ok=True)
        bazel.registry = None
    vc("mirror", "add", "m", "app", "--rewrite", f"{secure(origin)}={origin}")
    shutil.rmtree(tmp_path / "www")
    mirror = (tmp_path / "m").rename(tmp_path / "moved # 'here'")
    subprocess.run(["chmod", "-R", "a-w", mirror], check=True)
    return mirror


def fetched(bazel, tmp_path, names, **options):
    folders = bazel.fetch(tmp_path / "app", *names, rc=tmp_path / "mirror.bazelrc", **options)
    return {name: (folder / "name").read_text() for name, folder in folders.items()}


@pytest.mark.parametrize("version, bzlmod", VERSIONS)
def test_bazel_needs_no_network_beside_a_mirror_folder(vc, tmp_path, origin, version, bzlmod):
    bazel = Bazel(version, tmp_path / "bazel", bzlmod)
    expected = write_project(tmp_path, origin, bzlmod, unhashed=False)
    mirror = fill_and_move(vc, tmp_path, origin, bazel)
    (tmp_path / "mirror.bazelrc").write_text(
        vc("mirror", "config", mirror, "--for", "bazel").stdout)
    assert fetched(bazel, tmp_path, expected) == expected
    if bazel.major == 5:  # where a flag under `common` must suit every command
        for command in ("fetch", "build"):
            bazel(tmp_path / "app", command, "@a//:name", rc=tmp_path / "mirror.bazelrc")


@pytest.mark.parametrize("version, bzlmod", VERSIONS)
def test_a_web_server_gives_even_unhashed_downloads(vc, tmp_path, origin, version, bzlmod):
    bazel = Bazel(version, tmp_path / "bazel", bzlmod)
    expected = write_project(tmp_path, origin, bzlmod, unhashed=True)
    with Server(root=fill_and_move(vc, tmp_path, origin, bazel)) as web:
        (tmp_path / "mirror.bazelrc").write_text(
            vc("mirror", "config", web.url, "--for", "bazel").stdout)
        assert fetched(bazel, tmp_path, expected, loopback=True) == expected
