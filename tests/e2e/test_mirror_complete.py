"""A mirror that is called complete serves the build, and `mirror serve` serves only that."""

import http.client
import json
import shutil

import pytest

from cmake import CMake
from gitserver import GitServer
from recording import serving
from server import Server
from support import commit, git, read_files, sha256, write_files, write_recipe, write_tar
from test_mirror_bazel import write_module


def with_submodules(repo, **pins):
    commit(repo, {"f": repo.name, ".gitmodules": "".join(
        f'[submodule "{name}"]\npath = {name}\nurl = ../{name}\n' for name in pins)})
    for name, pin in pins.items():
        git(repo, "update-index", "--add", "--cacheinfo", f"160000,{pin},{name}")
    git(repo, "commit", "-qm", "Submodules")
    return git(repo, "rev-parse", "HEAD")


def cmake_app(tmp_path, arguments, version="3.24"):
    return write_files(tmp_path / "app", {"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION {version})
        project(app NONE)
        include(ExternalProject)
        ExternalProject_Add(lib {arguments} SOURCE_DIR ${{CMAKE_BINARY_DIR}}/lib
                            CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")"""})


def build_offline(vc, tmp_path):
    shutil.rmtree(tmp_path / "repos")
    (tmp_path / "m.cmake").write_text(vc("mirror", "config", "m", "--for", "cmake").stdout)
    CMake().build(tmp_path / "app", tmp_path / "build", "-C", tmp_path / "m.cmake")
    return {text for name, text in read_files(tmp_path / "build/lib").items() if name.endswith("f")}


@pytest.mark.parametrize("arguments, version, taken", [
    ("", "3.24", "lib one two nested"),
    ("GIT_SUBMODULES one", "3.24", "lib one nested"),
    ("GIT_SUBMODULES_RECURSE OFF", "3.24", "lib one two"),
    ('GIT_SUBMODULES ""', "3.16", "lib"),
    ('GIT_SUBMODULES ""', "3.15", "lib one two nested"),
])
def test_a_mirror_has_just_the_submodules_that_cmake_takes(vc, tmp_path, arguments, version, taken):
    repos = tmp_path / "repos"
    one = with_submodules(repos / "one", nested=commit(repos / "nested", {"f": "nested"}))
    pin = with_submodules(repos / "lib", one=one, two=commit(repos / "two", {"f": "two"}))
    with GitServer(repos) as forge:
        cmake_app(tmp_path, f"GIT_REPOSITORY {forge.url}/lib GIT_TAG {pin} {arguments}", version)
        [stored] = vc.json("mirror", "add", "m", "./app")["stored"]
    assert stored["size"] == sum(path.stat().st_size for path in tmp_path.glob("m/**/pack-*"))
    assert {path.stem for path in tmp_path.glob("m/git/repos/*/*")} == set(taken.split())
    vc("mirror", "verify", "m", "./app")
    assert build_offline(vc, tmp_path) == set(taken.split())


@pytest.mark.parametrize("tag", ["none", "the id of a tag"])
def test_cmake_gets_the_same_commit_from_the_mirror(vc, tmp_path, tag):
    lib = tmp_path / "repos/lib"
    commit(lib, {"f": "right"})
    git(lib, "branch", "master")
    git(lib, "tag", "-am", "One", "v1")
    commit(lib, {"f": "HEAD"})
    with GitServer(lib.parent) as forge:
        named = "" if tag == "none" else f"GIT_TAG {git(lib, 'rev-parse', 'v1')}"
        cmake_app(tmp_path, f"GIT_REPOSITORY {forge.url}/lib {named}")
        vc("mirror", "add", "m", "./app")
    assert build_offline(vc, tmp_path) == {"right"}


def test_files_in_git_lfs_are_named_as_missing(vc, tmp_path):
    pin = commit(tmp_path / "repos/lib", {
        "data/.gitattributes": "*.bin filter=lfs\n",
        "data/a.bin": "version https://git-lfs.github.com/spec/v1\n"
                      f"oid sha256:{'1' * 64}\nsize 1\n"})
    cmake_app(tmp_path, f"GIT_REPOSITORY file://{tmp_path}/repos/lib GIT_TAG {pin}")
    for job in ("add", "verify"):
        assert "data/a.bin" in vc("mirror", job, "m", "./app", exit=1).stdout
        vc("mirror", job, "m", "./app", env={"GIT_LFS_SKIP_SMUDGE": "1"})


@pytest.mark.parametrize("release", [{}, {".bazelversion": "7.7.1"}])
def test_bazels_own_modules_are_named_when_the_registry_is_out_of_reach(vc, tmp_path, release):
    write_files(tmp_path / "app", {"MODULE.bazel": "", **release})
    for job in ("add", "verify"):
        assert "its own modules" in vc("mirror", job, "m", "./app", "--offline", exit=1).stdout


def test_registries_keep_their_order_and_need_no_metadata(vc, tmp_path):
    www = tmp_path / "www"
    with Server(root=www) as web:
        write_module(www, web.url, "mod")
        (www / "registry/modules/mod/metadata.json").unlink()
        write_files(tmp_path / "app", {
            "MODULE.bazel": 'bazel_dep(name = "mod", version = "1.0")\n',
            ".bazelrc": f"common --registry=file://%workspace%/own --registry={web.url}/empty\n"
                        f"common --registry={web.url}/registry\n"})
        vc("mirror", "add", "m", "./app")
    vc("mirror", "verify", "m", "./app")
    [policy] = [line for line in vc("mirror", "config", "m", "--for", "bazel").stdout.splitlines()
                if "invocation_policy" in line]
    own = policy.index("file://%workspace%/own")
    assert 0 < own < policy.index(f"file://{tmp_path}/m/registry")
    with serving(vc) as url:
        assert "--registry" not in vc("mirror", "config", url, "--for", "bazel", "--to", "h").stdout
    rules = (tmp_path / "h/downloader.cfg").read_text()
    assert "/empty/(.*)" in rules and "/registry/(.*)" in rules


@pytest.mark.parametrize("genuine", [True, False])
def test_source_gives_a_mirror_only_the_pinned_file(vc, tmp_path, genuine):
    archive = write_tar(tmp_path / "at-hand.tar.gz", {"f": "text"})
    write_recipe(tmp_path / "vendor.yaml", {"lib": {
        "archive": "https://example.invalid/lib.tar.gz",
        "sha256": sha256(archive) if genuine else "1" * 64}})
    for job in ("add", "verify"):
        vc("mirror", job, "m", "vendor.yaml", "--offline", "--source", f"lib={archive}",
           exit=0 if genuine else 1)
    vc("apply", "--offline", "--mirror", "m", "--cache", "cold", exit=0 if genuine else 3)


@pytest.fixture
def mirror(vc, tmp_path):
    """Holds two commits of one repository in two packs. Gives those."""
    lib = tmp_path / "repos/lib"
    first = commit(lib, {"f": "one\n" * 100})
    git(lib, "checkout", "-qb", "side")
    side = commit(lib, {"f": "one\n" * 100 + "side\n"})
    git(lib, "checkout", "-q", first)
    other = commit(lib, {"f": "one\n" * 100 + "other\n"})
    git(lib, "gc", "-q")
    for pin in (side, other):
        cmake_app(tmp_path, f"GIT_REPOSITORY https://example.org/lib GIT_TAG {pin}")
        vc("mirror", "add", "m", "./app", "--offline",
           "--rewrite", f"https://example.org={lib.parent}")
    assert len(list(tmp_path.glob("m/**/*.pack"))) == 2
    return side, other


@pytest.mark.parametrize("flags", [(), ("--depth", "1", "--no-single-branch"),
                                   ("-c", "protocol.version=0")])
def test_git_clones_from_a_served_mirror(vc, tmp_path, mirror, flags):
    with serving(vc) as url:
        (tmp_path / "settings").write_text(vc("mirror", "config", url, "--for", "git").stdout)
        git(tmp_path, "-c", f"include.path={tmp_path}/settings", "-c", "transfer.fsckObjects=true",
            "clone", "-q", *flags, "https://example.org/lib", "clone")
        vc("mirror", "verify", url, "./app")
    for pin, word in zip(mirror, ("side", "other")):
        assert git(tmp_path / "clone", "show", f"{pin}:f").endswith(word)


def test_a_served_mirror_gives_nothing_else_and_takes_nothing(vc, tmp_path, mirror):
    write_files(tmp_path, {"secret": "secret", "m/notes": "notes"})
    (tmp_path / "m/git/link").symlink_to(tmp_path / "secret")
    before = read_files(tmp_path / "m")
    with serving(vc) as url:
        assert url.startswith("http://127.0.0.1:")

        def ask(method, target):
            connection = http.client.HTTPConnection(url.removeprefix("http://"))
            connection.request(method, target, headers={"Git-Protocol": "version=2"})
            return connection.getresponse()

        assert json.load(ask("GET", "/vendorctl-index.json"))["clonable"]
        for target in ("/", "/git", "/notes", "/../secret", "/git/../../secret", "/git/link",
                       "/git/%2e%2e/%2e%2e/secret", "/git/%00", "/.lock"):
            assert ask("GET", target).status == 404, target
        assert ask("PUT", "/git/pins").status == 405
        assert b"ERR" in ask("POST", "/git/repos/example.org/lib.git/git-upload-pack").read()
        assert "cannot listen" in vc("mirror", "serve", "m", "--listen",
                                     url.removeprefix("http://"), exit=3).stderr
    assert read_files(tmp_path / "m") == before
    vc("mirror", "serve", "m", "--listen", "127.0.0.1:99999", exit=2)
    vc("mirror", "serve", "repos", exit=1)
