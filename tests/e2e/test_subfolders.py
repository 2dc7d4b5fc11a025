"""When a tree is a subfolder of its repository, upstream's paths count from that folder."""

import pytest

from support import read_files, sha256, write_tar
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
