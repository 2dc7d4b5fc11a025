"""Features that meet in the series: each must hold whichever way a job gets there."""

import pytest

from checkout import Library, both_systems
from upstream import Upstream, change, lines, results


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
