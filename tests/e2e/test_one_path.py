"""Features that meet in the series: each must hold whichever way a job gets there."""

import pytest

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
