"""Filling, checking, pruning and reading mirrors."""

import base64
import hashlib
import json
import os
import random
import shutil
import subprocess
import time

import pytest

from server import Server, certificate, status
from support import PROGRAM, commit, git, read_files, sha256, write_files, write_recipe, write_tar

INDEX = "vendorctl-index.json"
HTTP = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive", "http_file")\n'


@pytest.fixture
def server(tmp_path):
    with Server(root=tmp_path / "www") as running:
        yield running


def publish(server, path, files=None):
    packed = write_tar(server.root / path, files or {"name": path})
    return {"archive": f"{server.url}/{path}", "sha256": sha256(packed)}


def declare(name, source):
    return (f'http_archive(name = "{name}", urls = ["{source["archive"]}"], strip_prefix = "top", '
            f'sha256 = "{source["sha256"]}")\n')


def names(report, state):
    return sorted(item["name"] for item in report[state])


def contents(mirror):
    return sorted(path for path in (mirror / "sha256").rglob("*")
                  if path.is_file() and not path.is_symlink())


def test_a_moved_mirror_serves_all_that_a_recipe_needs(vc, server, tmp_path):
    upstream, part = tmp_path / "upstream", tmp_path / "part"
    commit(upstream, {"a": "1\n", "b": "1\n"})
    fix = commit(upstream, {"a": "2\n"})
    commit(part, {"p": "p\n"})
    git(upstream, "-c", "protocol.file.allow=always", "submodule", "-q", "add", part, "part")
    tip = commit(upstream, {})
    write_files(server.root, {"b.patch": "--- a/b\n+++ b/b\n@@ -1 +1 @@\n-1\n+2\n", "one.h": "h\n"})
    local = write_tar(tmp_path / "local.tar.gz", {"l": "l\n"})
    patch = {"patch": server.url + "/b.patch", "sha256": sha256(server.root / "b.patch"),
             "when": {"fixed": "yes"}}
    write_recipe(tmp_path / "vendor.yaml", {
        "lib": {**publish(server, "lib.tar.gz", {"a": "1\n", "b": "1\n"}),
                "upstream": {"git": "https://origin.invalid/lib.git"},
                "steps": [{"backport": fix[:12]}, patch]},
        "header": {"file": server.url + "/one.h", "sha256": sha256(server.root / "one.h")},
        "local": {"archive": local.name, "sha256": sha256(local)},
        "repo": {"git": str(upstream), "commit": tip, "submodules": True}}, options={"fixed": "no"})
    vc("mirror", "add", "m", "--upstream", f"lib={upstream}")
    vc("apply", "-o", "online", "--set", "fixed=yes", "--upstream", f"lib={upstream}")

    subprocess.run("mkdir moved; tar cC m . | tar xC moved; rm -rf m upstream part www local.*",
                   shell=True, check=True, cwd=tmp_path)
    vc("mirror", "verify", "moved", "vendor.yaml", "--cache", "c0")
    with Server(root=tmp_path, tls=certificate(tmp_path)) as web:
        trust = {"SSL_CERT_FILE": str(certificate(tmp_path))}
        vc("mirror", "verify", web.url + "/moved", "vendor.yaml", "--cache", "c1", env=trust)
        for n, mirror in enumerate(["moved", web.url + "/moved"]):
            vc("apply", "-o", f"out{n}", "--set", "fixed=yes", "--offline", "--mirror", mirror,
               "--cache", f"cache{n}", env=trust)
            assert read_files(tmp_path / f"out{n}") == read_files(tmp_path / "online")
    assert read_files(tmp_path / "online/lib") == {"a": "2\n", "b": "2\n"}


def test_content_is_stored_once_and_equal_names_do_not_clash(vc, server, tmp_path):
    first = publish(server, "a/v1.tar.gz")
    shutil.copy(server.root / "a/v1.tar.gz", server.root / "copy%.tgz")
    write_recipe(tmp_path / "vendor.yaml", {
        "a": first, "b": publish(server, "b/v1.tar.gz"),
        "c": {**first, "archive": server.url + "/copy%25.tgz"}})
    assert names(vc.json("mirror", "add", "m"), "stored") == ["a", "b", "c"]
    assert len(contents(tmp_path / "m")) == 2

    before, asked = (tmp_path / "m" / INDEX).stat().st_mtime_ns, len(server.requests)
    assert names(vc.json("mirror", "add", "m", "--cache", "empty"), "present") == ["a", "b", "c"]
    assert (before, asked) == ((tmp_path / "m" / INDEX).stat().st_mtime_ns, len(server.requests))


def test_add_follows_the_patched_tree_and_goes_on_after_a_failure(vc, server, tmp_path):
    inner = publish(server, "inner.tar.gz")
    outer = publish(server, "outer.tar.gz",
                    {"BUILD": "", "deps.bzl": f"{HTTP}def deps():\n    {declare('inner', inner)}"})
    gone = {"archive": server.url + "/gone.tar.gz", "sha256": "0" * 64}
    workspace = (HTTP + declare("gone", gone) + declare("system", gone) + declare("outer", outer)
                 + 'load("@outer//:deps.bzl", "deps")\ndeps()\n')
    write_recipe(tmp_path / "vendor.yaml", {"app": {
        **publish(server, "app.tar.gz", {"WORKSPACE": workspace}),
        "steps": [{"append": "WORKSPACE", "text": declare("late", publish(server, "late.tar.gz"))}],
        "dependencies": {"system": {"skip": True}}}})

    report = vc.json("mirror", "add", "m", exit=1)
    assert names(report, "stored") == ["app", "inner", "late", "outer"]
    assert names(report, "missing") == ["gone"] and names(report, "skipped") == ["system"]
    assert server.paths().count("/gone.tar.gz") == 1
    assert "/gone.tar.gz" in vc("mirror", "verify", "m", "vendor.yaml", exit=1).stdout
    vc("mirror", "add", "m", "--skip", "go*")
    vc("mirror", "verify", "m", "vendor.yaml", "--skip", "go*", "--cache", "empty")


def test_what_cannot_be_worked_out_is_listed(vc, tmp_path):
    write_files(tmp_path / "app", {
        "tests/CMakeLists.txt": "FetchContent_Declare(x URL ${UNKNOWN}/x.tar.gz)\n"})
    assert "tests/CMakeLists.txt:1" in vc("mirror", "add", "m", "app", exit=1).stdout
    vc("mirror", "add", "m", "app", "--skip", "tests/*")


def test_a_download_with_no_hash_stays_what_was_first_seen(vc, server, tmp_path):
    url = server.add("/latest.h", b"first", b"second")
    write_files(tmp_path / "app", {"WORKSPACE": f'{HTTP}http_file(name = "h", urls = ["{url}"])\n'})
    vc("mirror", "add", "m", "app")
    vc("mirror", "add", "m", "app", "--cache", "empty")
    [stored] = contents(tmp_path / "m")
    assert stored.read_bytes() == b"first" and len(server.requests) == 1
    assert url in vc("mirror", "config", "m", "--for", "bazel", exit=1).stderr

    stored.unlink()
    assert "first saw" in vc("mirror", "add", "m", "app", "--cache", "empty", exit=1).stdout
    vc("mirror", "add", "m", "app")
    assert stored.read_bytes() == b"first"


def test_urls_that_differ_only_in_a_secret_are_not_mixed_up(vc, server, tmp_path):
    url = server.add("/get", lambda handler: handler.send(200, handler.path[-1:].encode()))
    for name in "ab":
        write_files(tmp_path / name,
                    {"WORKSPACE": f'{HTTP}http_file(name = "h", urls = ["{url}?key={name}"])\n'})
    vc("mirror", "add", "m", "a")
    assert "declare its hash" in vc("mirror", "add", "m", "b", exit=1).stdout


def test_other_kinds_of_hash_are_checked(vc, server, tmp_path):
    url = publish(server, "a.tar.gz")["archive"]
    data = (server.root / "a.tar.gz").read_bytes()
    sha512 = base64.b64encode(hashlib.sha512(data).digest()).decode()
    write_files(tmp_path / "app", {
        "WORKSPACE": f'{HTTP}http_file(name = "a", url = "{url}", integrity = "sha512-{sha512}")',
        "CMakeLists.txt": "".join(
            f"FetchContent_Declare({name} URL {url} URL_MD5 {hashlib.md5(text).hexdigest()})\n"
            for name, text in [("b", data), ("c", b"other")])})
    report = vc.json("mirror", "add", "m", "app", exit=1)
    assert names(report, "missing") == ["c"] and "mismatch" in report["missing"][0]["reason"]
    vc("mirror", "verify", "m", "app", "--skip", "c", "--cache", "empty")


def test_an_archive_that_lies_in_the_tree_is_not_mirrored(vc):
    assert "shout" not in names(vc.json("mirror", "add", "m", "demo"), "stored")
    assert vc.json("mirror", "prune", "m", "demo")["unneeded"] == []


def test_a_dry_run_lists_urls_and_touches_nothing(vc, server, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"a": publish(server, "a.tar.gz")})
    assert server.url + "/a.tar.gz" in vc("mirror", "add", "m", "--dry-run").stdout
    assert server.requests == [] and not (tmp_path / "m").exists()


def test_a_distdir_is_imported(vc, server, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"a": publish(server, "a.tar.gz")})
    vc("mirror", "add", "m", "--offline", "--mirror", "www")
    shutil.rmtree(server.root)
    vc("mirror", "verify", "m", "vendor.yaml")


def test_the_cache_and_local_files_do_not_make_a_mirror_complete(vc, server, tmp_path):
    local = write_tar(tmp_path / "local.tar.gz", {"l": "l"})
    write_recipe(tmp_path / "vendor.yaml", {
        "a": publish(server, "a.tar.gz"), "b": publish(server, "b.tar.gz"),
        "local": {"archive": str(local), "sha256": sha256(local)}})
    vc("fetch")
    vc("mirror", "add", "m", "--only", "a")
    report = vc.json("mirror", "verify", "m", "vendor.yaml", exit=1)
    assert names(report, "missing") == ["b", "local"]


def test_a_changed_url_with_the_old_hash_is_not_served_from_a_mirror(vc, server, tmp_path):
    old = publish(server, "1/lib.tar.gz")
    write_recipe(tmp_path / "vendor.yaml", {"lib": old})
    vc("mirror", "add", "m")
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": {**publish(server, "2/lib.tar.gz"), "sha256": old["sha256"]}})
    vc("apply", "--mirror", "m", exit=1)
    vc("mirror", "add", "m", exit=1)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(),
                                    lambda path: path.write_bytes(path.read_bytes()[::-1])])
def test_verify_finds_damage_and_add_repairs_it(vc, server, tmp_path, damage):
    write_recipe(tmp_path / "r.yaml", {name: publish(server, f"{name}.tar.gz") for name in "ab"})
    vc("mirror", "add", "m", "r.yaml")
    for recipe in (["r.yaml"], []):
        damage(next((tmp_path / "m").rglob("a.tar.gz")))
        assert names(vc.json("mirror", "verify", "m", exit=1), "damaged") == ["a"]
        vc("apply", "r.yaml", "--offline", "--mirror", "m", "--cache", "empty", exit=None)
        assert not (tmp_path / "a").exists()
        assert names(vc.json("mirror", "add", "m", *recipe), "stored") == ["a"]
        vc("mirror", "verify", "m", "r.yaml")


def test_a_damaged_index_is_rebuilt_and_a_newer_one_left_alone(vc, server, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"a": publish(server, "a.tar.gz")})
    vc("mirror", "add", "m")
    index = tmp_path / "m" / INDEX
    index.write_text(index.read_text()[:40])
    assert "damaged" in vc("mirror", "verify", "m", exit=1).stderr
    vc("mirror", "add", "m", "--offline", "--cache", "empty")
    vc("mirror", "verify", "m", "vendor.yaml")

    index.write_text('{"format": 3}')
    assert "newer vendorctl" in vc("mirror", "add", "m", exit=2).stderr
    assert index.read_text() == '{"format": 3}'


def test_a_mirror_of_the_first_format_opens(vc, tmp_path):
    digest = hashlib.sha256(b"x").hexdigest()
    url, path = "https://origin.invalid/x.h", f"sha256/{digest}/x.h"
    entry = {"name": "x", "for": "recipe", "urls": [url], "sha256": digest, "size": 1,
             "pinned": True, "path": path}
    write_files(tmp_path / "m",
                {path: "x", INDEX: json.dumps({"format": 1, "clonable": [], "files": [entry]})})
    write_recipe(tmp_path / "vendor.yaml", {"x": {"file": url, "sha256": digest}})
    vc("mirror", "verify", "m", "vendor.yaml")


def test_prune_shows_and_drops_what_is_no_longer_needed(vc, server, tmp_path):
    old = publish(server, "old.tar.gz")
    shutil.copy(server.root / "old.tar.gz", server.root / "renamed.tar.gz")
    repo = {"git": str(tmp_path / "repo"), "commit": commit(tmp_path / "repo", {"r": "r"})}
    write_recipe(tmp_path / "old.yaml", {"old": old, "gone": publish(server, "gone.tar.gz"),
                                         "repo": repo})
    write_recipe(tmp_path / "new.yaml", {"new": {**old, "archive": server.url + "/renamed.tar.gz"}})
    vc("mirror", "add", "m", "old.yaml")
    vc("mirror", "add", "m", "new.yaml")
    (tmp_path / "m/README").write_text("ours")

    shown = vc("mirror", "prune", "m", "new.yaml", "--dry-run").stdout
    assert "gone.tar.gz" in shown and repo["commit"][:7] in shown and "renamed" not in shown
    vc("mirror", "verify", "m", "old.yaml")
    assert vc("mirror", "prune", "m", "new.yaml").stdout == shown
    assert len(os.listdir(tmp_path / "m/sha256")) == 1 and (tmp_path / "m/README").exists()
    vc("mirror", "verify", "m", "new.yaml", "--cache", "empty")
    vc("mirror", "verify", "m", "old.yaml", exit=1)


def test_prune_drops_nothing_if_it_cannot_see_what_is_needed(vc, server, tmp_path):
    workspace = HTTP + declare("dep", publish(server, "dep.tar.gz"))
    app = publish(server, "app.tar.gz", {"WORKSPACE": workspace})
    write_recipe(tmp_path / "r.yaml", {"app": app})
    vc("mirror", "add", "m", "r.yaml")
    next((tmp_path / "m").rglob("app.tar.gz")).unlink()
    assert "--force" in vc("mirror", "prune", "m", "r.yaml", "--cache", "empty", exit=1).stderr
    assert [path.name for path in contents(tmp_path / "m")] == ["dep.tar.gz"]


def test_no_credentials_reach_a_mirror(vc, server, tmp_path):
    source = publish(server, "a.tar.gz")
    secret = source["archive"].replace("//", "//me:hunter2@") + "?token=hunter2"
    write_files(tmp_path / "app", {"WORKSPACE": HTTP + declare("a", {**source, "archive": secret})})
    said = [vc("mirror", "add", "m", "app", *flags) for flags in (["--dry-run"], ["-v"])]
    said.append(vc("mirror", "verify", "m", "app", "--format", "json"))
    assert "hunter2" not in str([(run.stdout, run.stderr) for run in said])
    assert "hunter2" not in str(read_files(tmp_path / "m"))


def test_a_mirror_that_is_down_does_not_stop_a_fetch(vc, server, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"a": publish(server, "a.tar.gz")})
    server.add(f"/m/{INDEX}", status(401))
    said = vc("apply", "--mirror", server.url + "/m", "--mirror", "typo").stderr
    assert "HTTP 401" in said and "typo" in said


@pytest.mark.parametrize("words", [["fill", "m"], ["prune", "m"], ["config", "m"], ["verify", "m"],
                                   ["verify", "m", "--dry-run"], ["push", "m", "elsewhere"]])
def test_wrong_calls_are_refused(vc, tmp_path, words):
    vc("mirror", *words, exit=2)
    assert not (tmp_path / "m").exists()


def many_sources(server, tmp_path, name, count=12, size=60_000):
    rng = random.Random(name)
    sources = {f"{name}{n}": publish(server, f"{name}{n}.tar.gz", {"noise": rng.randbytes(size)})
               for n in range(count)}
    repo = tmp_path / f"{name}-repo"
    sources[f"{name}-repo"] = {"git": str(repo), "commit": commit(repo, {"n": rng.randbytes(size)})}
    return write_recipe(tmp_path / f"{name}.yaml", sources)


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_writers_take_turns(vc, server, tmp_path):
    recipes = [many_sources(server, tmp_path, name, 4) for name in "abc"]
    runs = [vc.start("mirror", "add", "m", recipe) for recipe in recipes]
    said = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0, 0, 0], said
    vc("mirror", "verify", "m", *recipes)


def test_a_kill_at_any_point_leaves_a_sound_mirror(vc, server, tmp_path):
    first, second = (many_sources(server, tmp_path, name, 6) for name in "ab")
    vc("mirror", "add", "start", first)
    shutil.copytree(tmp_path / "start", tmp_path / "whole")
    began = time.monotonic()
    vc("mirror", "add", "whole", second)
    took, rng = time.monotonic() - began, random.Random(4)

    for _ in range(int(os.environ.get("VENDORCTL_TEST_KILLS", 25))):
        for folder in (vc.cache, tmp_path / "m"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(tmp_path / "start", tmp_path / "m")
        with vc.start("mirror", "add", "m", second) as run:
            time.sleep(rng.uniform(0, took))
            run.kill()
        vc("mirror", "verify", "m", first)
        vc("mirror", "add", "m", second)
        vc("mirror", "verify", "m", first, second)
        assert listing(tmp_path / "m") == listing(tmp_path / "whole")
        assert not [*vc.cache.rglob("*.part"), *vc.cache.rglob("*.lock*")]


def test_a_full_disk_leaves_a_sound_mirror(vc, server, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    first, second = (many_sources(server, tmp_path, name, 4) for name in "ab")
    vc("mirror", "add", "start", first)
    vc("mirror", "add", "whole", first, second)
    script = """
        mkdir disk; mount -t tmpfs none disk
        for room in $(seq 0 28 300); do
          rm -rf disk/m; cp -a start disk/m
          mount -o remount,size=$(($(du -sk disk | cut -f1) + room))k disk
          code=0; "$0" mirror add disk/m b.yaml || code=$?
          test $code = 3
          "$0" mirror verify disk/m a.yaml
          mount -o remount,size=9m disk
          "$0" mirror add disk/m b.yaml
          diff <(cd disk/m; find | sort) <(cd whole; find | sort)
        done"""
    run = subprocess.run(["unshare", "-rm", "bash", "-ec", script, PROGRAM], cwd=tmp_path,
                         env=vc.env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-1000:] + run.stderr[-1000:]
    assert "No space left" in run.stderr
