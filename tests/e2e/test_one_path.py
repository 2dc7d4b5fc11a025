"""Features that meet in the series: each must hold whichever way a job gets there."""

import pytest

from checkout import Checkout, Library, both_systems
from upstream import Upstream, change, diff, lines, results, verdicts


@pytest.mark.parametrize("ended", ["a.c", "b.c"])
def test_history_passes_over_a_step_whose_range_has_ended(vc, tmp_path, ended):
    up = Upstream(tmp_path, {"a.c": lines(), "b.c": lines()})
    broke = up.commit({"a.c": lines(n5="theirs")})
    up.release("2.0")
    up.recipe({"old.patch": change(ended, n25="old"), "a.patch": change(n5="ours"),
               "b.patch": change("b.c", n15="ours")},
              [{"patch": "old.patch", "when": {"version": "<2"}}, {"patch": "a.patch"},
               {"patch": "b.patch"}])
    turns = {row["step"]: [(turn["commit"], turn["verdict"]) for turn in row["history"]]
             for row in results(vc, "--against", "v2.0", "--history", exit=1)}
    assert turns == {"a.patch": [(broke, "conflict")], "b.patch": []}


@both_systems
def test_a_checkout_is_offered_what_was_resolved_in_it_before(vc, tmp_path, project):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="theirs")})
    app = project(vc, dep, {"a.patch": change(n5="ours")})
    [marked] = app.json("rebase", "--to", "dep=v2.0", exit=1)["unresolved"]
    (app.root / marked).write_text(lines(n5="both"))
    app("rebase", "--continue")
    app.git("reset", "--hard")

    [row] = app.json("rebase", "--to", "dep=v2.0", exit=1)["results"]
    assert row["verdict"] == "review"
    app("rebase", "--continue")
    assert app.files_of("dep") == lines(n5="both")


def test_a_commit_of_which_a_step_takes_some_files_is_not_said_to_be_there(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines(), "b.c": lines()})
    fix = up.commit({"a.c": lines(n5="fixed"), "b.c": lines(n5="fixed")})
    up.recipe({"b.patch": change("b.c", n5="ours")},
              [{"backport": fix, "paths": ["a.c"]}, {"patch": "b.patch"}])
    assert "b.c:5" in vc("backport", "--commit", fix, exit=1).stderr


def test_check_fills_in_the_version_of_its_target_as_rebase_does(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines(n5="version 1.0")})
    up.release("2.0", {"a.c": lines(n5="version 2.0")})
    up.release("3.0", {"a.c": None, "moved.c": lines(n5="version 3.0")})
    up.release("4.0", {"moved.c": lines(n5="version 1.0")})
    up.recipe(steps=[{"replace": "a.c", "old": "version ${version}", "new": "ours ${version}"}])
    assert verdicts(vc, *(f"--against=v{n}.0" for n in (2, 3, 4))) == [
        "clean", "merges", "conflict"]
    assert [row["verdict"] for row in vc.json("rebase", "--to", "v2.0")["results"]] == ["clean"]


def test_check_tries_the_patch_that_is_named_for_its_target(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.release("3.0")
    up.recipe({"1.0.patch": change(n5="ours"),
               "2.0.patch": diff(lines(n5="theirs"), lines(n5="both"))},
              [{"patch": "${version}.patch"}])
    assert verdicts(vc, "--against", "v2.0", "--against", "v3.0") == ["clean", "conflict"]


def test_check_says_when_a_step_has_no_file_for_its_target(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0")
    up.recipe({"1.0.h": "one\n"}, [{"copy": "${version}.h", "to": "config.h"}])
    assert "${version} still at 1.0" in vc("check", "--against", "v2.0").stderr


def test_check_takes_a_modules_version_from_its_registry_as_rebase_does(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0")
    dep.publish(tmp_path / "registry", "1.0", {"theirs.patch": change(n20="theirs")})
    dep.publish(tmp_path / "registry", "2.0", {"theirs.patch": change(n10="theirs")})
    module = ('bazel_dep(name = "dep", version = "1.0")\n'
              'single_version_override(module_name = "dep", patches = ["//:a.patch"], '
              'patch_strip = 1)\n')
    app = Checkout(vc, {"MODULE.bazel": module, "BUILD": "", "a.patch": change(n10="ours")},
                   "--registry", f"file://{tmp_path}/registry")

    def rows(*arguments, exit):
        return [(row["step"], row["verdict"]) for row in app.json(*arguments, exit=exit)["results"]]

    clone = ("--upstream", f"dep={dep.repo}")
    for target in (["dep=2.0"], ["dep=latest"], ["dep=v2.0", *clone]):
        assert rows("check", "--against", *target, exit=1) == [("a.patch", "conflict")]
    assert rows("check", "--against", "dep=main", *clone, exit=0) == [
        ("theirs.patch", "clean"), ("a.patch", "clean")]
    assert rows("rebase", "--to", "dep=2.0", exit=1) == [("a.patch", "conflict")]


def test_a_step_with_the_version_is_still_blocked_by_an_earlier_one(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours")},
              [{"patch": "a.patch"}, {"replace": "a.c", "old": "ours", "new": "ours ${version}"}])
    assert verdicts(vc, "--against", "v2.0") == ["conflict", "blocked"]


def test_rebase_follows_the_renamed_file_of_a_step_that_uses_the_version(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": None, "moved.c": lines()})
    up.recipe(steps=[{"append": "a.c", "text": "built from ${version}\n"}])
    assert verdicts(vc, "--against", "v2.0") == ["merges"]
    [row] = vc.json("rebase", "--to", "v2.0")["results"]
    assert (row["verdict"], row["action"]) == ("merges", "followed")
    vc("apply")
    assert (tmp_path / "engine/moved.c").read_text() == lines() + "built from 2.0\n"


def test_a_step_that_uses_the_version_moves_past_one_whose_range_ends(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0")
    up.recipe({"old.patch": change(n5="old")},
              [{"patch": "old.patch", "when": {"version": "<2"}},
               {"append": "a.c", "text": "built from ${version}\n"}])
    vc("rebase", "--to", "v2.0")
    vc("apply")
    assert (tmp_path / "engine/a.c").read_text() == lines() + "built from 2.0\n"
