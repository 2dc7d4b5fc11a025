"""When a tree is a subfolder of its repository, upstream's paths count from that folder."""

import pytest

from support import read_files, sha256, write_files, write_recipe, write_tar
from upstream import Upstream, change, lines, results, verdicts


def applied(vc):
    vc("apply", "-o", "out")
    return read_files(vc.folder / "out/engine")


@pytest.fixture
def monorepo(tmp_path):
    """The tree is libs/a of its repository, which has a namesake of its file at the top."""
    return Upstream(tmp_path, {"a.c": lines(), "libs/a/a.c": lines()})


SUBFOLDER = {"strip_prefix": "engine-${version}/libs/a"}


def test_a_backport_counts_its_paths_from_the_subfolder(vc, monorepo):
    fix = monorepo.commit({"libs/a/a.c": lines(n5="fix"), "libs/a/inc/n.h": "n\n",
                           "a.c": lines(n9="top")})
    monorepo.recipe(steps=[{"backport": fix}], **SUBFOLDER)
    assert "also changes files outside libs/a" in vc("apply", "-o", "out").stderr
    assert applied(vc) == {"a.c": lines(n5="fix"), "inc/n.h": "n\n"}
    monorepo.recipe(steps=[{"backport": fix, "paths": ["inc"]}], **SUBFOLDER)
    assert applied(vc) == {"a.c": lines(), "inc/n.h": "n\n"}


def test_a_file_outside_the_subfolder_never_stands_for_its_namesake(vc, monorepo):
    monorepo.recipe(steps=[{"backport": monorepo.commit({"a.c": lines(n9="top")})}], **SUBFOLDER)
    assert "changes no file in libs/a" in vc("apply", exit=1).stderr


def test_history_follows_the_subfolder(vc, monorepo):
    monorepo.commit({"a.c": lines(n5="ours")})
    taken = monorepo.commit({"libs/a/a.c": lines(n5="ours")})
    monorepo.release("2.0", {"libs/a/a.c": lines(n5="changed again")})
    monorepo.recipe({"a.patch": change(n5="ours")}, **SUBFOLDER)
    [result] = results(vc, "--against", "v2.0", "--history", exit=0)
    assert result["verdict"] == "upstreamed"
    assert [turn["commit"] for turn in result["history"]] == [taken]


@pytest.mark.parametrize("packed, prefix, changed", [
    ({"a.c": lines(), "libs/a/a.c": lines()}, "libs/a", "libs/a/a.c"),
    ({"pkg/src/a.c": lines(), "pkg/src/libs/a/a.c": lines()}, "pkg/src", "a.c")],
    ids=["no top folder", "two top folders"])
def test_the_folder_is_found_whatever_wraps_the_repository(vc, monorepo, packed, prefix, changed):
    archive = write_tar(vc.folder / "odd.tgz", packed, prefix="")
    monorepo.recipe(steps=[{"backport": monorepo.commit({changed: lines(n5="fix")})}],
                    archive=archive.name, sha256=sha256(archive), strip_prefix=prefix)
    assert applied(vc)["a.c"] == lines(n5="fix")


def test_half_a_fix_is_not_taken_when_a_file_has_left_the_subfolder(vc, tmp_path):
    up = Upstream(tmp_path, {"libs/a/a.c": lines(), "libs/a/g.c": lines(word="row")})
    up.commit({"libs/a/g.c": None, "g.c": lines(word="row")})
    fix = up.commit({"libs/a/a.c": lines(n5="fix"), "g.c": lines(word="row", n5="fix")})
    up.recipe(steps=[{"backport": fix}], **SUBFOLDER)
    assert "moved out of libs/a" in vc("apply", exit=1).stderr


def test_a_checkout_as_the_target_counts_from_the_subfolder_too(vc, monorepo):
    monorepo.commit({"a.c": lines(n5="ours")})
    monorepo.recipe({"a.patch": change(n5="ours")}, **SUBFOLDER)
    for folder in (monorepo.repo, monorepo.repo / "libs/a"):
        assert verdicts(vc, "--against", folder) == ["clean"]


def test_a_subfolder_that_is_gone_is_no_verdict(vc, monorepo):
    monorepo.release("2.0", {"libs/a/a.c": None, "libs/b/a.c": lines()})
    monorepo.recipe(steps=[{"delete": "a.c"}], **SUBFOLDER)
    assert "uses the folder libs/a" in vc("check", "--against", "v2.0", exit=1).stderr


def test_a_flat_archive_finds_its_subfolder_although_that_has_grown(vc, monorepo):
    monorepo.commit({"libs/a/new1": "1\n", "libs/a/new2": "2\n"})
    top = monorepo.commit({"a.c": lines(n9="top")})
    flat = monorepo.folder / "flat.tar.gz"
    monorepo.git("archive", "-o", flat, "v1.0")
    keys = {"archive": flat.name, "sha256": sha256(flat), "strip_prefix": "libs/a"}
    monorepo.recipe(steps=[{"backport": top}], **keys)
    assert "changes no file in libs/a" in vc("apply", exit=1).stderr

    monorepo.git("clone", "-q", ".", monorepo.folder / "clone")
    monorepo.recipe({"a.patch": change(n9="top")}, **keys)
    assert verdicts(vc, "--against", "./clone") == ["clean"]


def git_recipe(monorepo, steps=(), prefix="libs/a"):
    return write_recipe(monorepo.folder / "vendor.yaml", {"engine": {
        "git": monorepo.repo.name, "commit": monorepo.git("rev-parse", "v1.0"), "ref": "v1.0",
        "strip_prefix": prefix, "steps": list(steps)}})


def test_a_folder_of_a_git_source_is_patched_checked_rebased_and_mirrored(vc, monorepo):
    fix = monorepo.commit({"libs/a/a.c": lines(n5="fix"), "a.c": lines(n9="top")})
    monorepo.release("2.0", {"libs/a/a.c": "first\n" + lines(n5="fix")})
    write_files(vc.folder, {"a.patch": change(n20="ours")})
    git_recipe(monorepo, [{"patch": "a.patch"}, {"backport": fix, "paths": ["a.c"]}])
    assert applied(vc) == {"a.c": lines(n5="fix", n20="ours")}
    vc("status", "-o", "out")
    write_files(vc.folder, {"out/engine/a.c": lines(n5="fix", n20="mine")})
    vc("save", "-o", "out", "--amend")
    found = results(vc, "--against", "v2.0", "--history", exit=0)
    assert [result["verdict"] for result in found] == ["moved", "upstreamed"]
    assert [turn["commit"] for turn in found[1]["history"]] == [fix]
    for checkout in (monorepo.repo, monorepo.repo / "libs/a", monorepo.archive("2.0")):
        assert verdicts(vc, "--against", checkout) == ["moved", "upstreamed"]
    vc("rebase", "--to", "v2.0")
    wanted = {"a.c": "first\n" + lines(n5="fix", n20="mine")}
    assert applied(vc) == wanted
    vc("mirror", "add", "mirror", "vendor.yaml")
    vc("mirror", "verify", "mirror", "vendor.yaml")
    monorepo.repo.rename(vc.folder / "gone")
    vc("apply", "--offline", "--mirror", "mirror", "--cache", "cold")
    assert read_files(vc.folder / "engine") == wanted


@pytest.mark.parametrize("prefix", ["libs/b", "libs/a/a.c", "lib"])
@pytest.mark.parametrize("command", ["apply", "check"])
def test_a_prefix_that_is_no_folder_of_the_commit_is_an_error(vc, monorepo, prefix, command):
    git_recipe(monorepo, prefix=prefix)
    said = vc(command, exit=2)
    assert f'no files below the strip_prefix "{prefix}"' in said.stderr + said.stdout
    assert not (vc.folder / "engine").exists()


def test_a_git_source_is_not_rebased_to_a_commit_without_its_folder(vc, monorepo):
    monorepo.release("2.0", {"libs/a/a.c": None})
    git_recipe(monorepo)
    assert "libs/a" in vc("rebase", "--to", "v2.0", exit=1).stderr


@pytest.mark.parametrize("path", ["engine.git", "engine.git/libs/a", "engine-2.0.tar.gz"])
def test_the_whole_repository_or_the_folder_stands_in_for_a_git_source(vc, monorepo, path):
    monorepo.release("2.0", {"libs/a/a.c": "new\n"})
    git_recipe(monorepo)
    vc("apply", "--source", f"engine={path}")
    assert read_files(vc.folder / "engine") == {"a.c": "new\n"}


def test_cmake_cannot_be_given_a_folder_of_a_git_source(vc, monorepo):
    git_recipe(monorepo)
    assert "whole repository" in vc("export", "--as", "cmake", "--to", "x", exit=1).stderr
