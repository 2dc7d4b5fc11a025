"""`rebase` makes a run of changes to a recipe as one edit."""

import json

import pytest
import yaml

from support import write_files
from upstream import Upstream


@pytest.mark.parametrize("style", ["block", "flow", "json"])
@pytest.mark.parametrize("kept", [(), (0,), (2, 3), (5,)])
def test_a_run_of_dropped_steps_leaves_the_others(vc, tmp_path, style, kept):
    up = Upstream(tmp_path, {f"f{n}": "before\n" for n in range(6)})
    up.release("2.0", {f"f{n}": "after\n" for n in range(6) if n not in kept})
    steps = [{"replace": f"f{n}", "old": "before", "new": "after"} for n in range(6)]
    recipe = {"format": 1, "sources": {"engine": up.source(steps)}}
    text = (json.dumps(recipe, indent=2) if style == "json"
            else yaml.safe_dump(recipe, default_flow_style=style == "flow"))
    write_files(tmp_path, {"vendor.yaml": text})
    vc("rebase", "--to", "v2.0")
    after = (json.loads if style == "json" else yaml.safe_load)(
        (tmp_path / "vendor.yaml").read_text())
    assert after["sources"]["engine"]["steps"] == [steps[n] for n in kept]
