"""A step goes where the merge puts it, and is skipped or dropped only on proof."""

import pytest

from support import archive_source, read_files, sha256, write_files, write_recipe
from upstream import Upstream, change, diff, lines, results, verdicts


def target(name, deps=("res", "test", "main")):
    listed = "".join(f'        ":{dep}",\n' for dep in deps)
    return (f'cc_test(\n    name = "{name}",\n    tags = [\n        "nomac",\n    ],\n'
            f"    deps = [\n{listed}    ],\n)\n\n")


HEADER = lines(9, "# licence")
TWINS = target("cache") + target("shape")
OUR_TWINS = target("cache") + target("shape", ("test", "main"))


def applied(vc):
    vc("apply", "-o", "out")
    return read_files(vc.folder / "out/engine")


@pytest.fixture
def twins(tmp_path):
    """A patch for the second of two look-alikes, which upstream moves to where the first was."""
    up = Upstream(tmp_path, {"BUILD": TWINS})
    up.release("2.0", {"BUILD": HEADER + TWINS})
    up.recipe({"fix.patch": diff(TWINS, OUR_TWINS, "BUILD")})
    return up


@pytest.mark.parametrize("to", ["v2.0", "engine-2.0.tar.gz"])
def test_the_merge_decides_between_look_alikes(vc, twins, to):
    assert verdicts(vc, "--against", to, exit=0) == ["merges"]
    vc("rebase", "--to", to)
    assert applied(vc) == {"BUILD": HEADER + OUR_TWINS}


def test_a_rewritten_patch_fits_one_place_only(vc, twins):
    vc("rebase", "--to", "v2.0")
    write_files(vc.folder / "tree", {"BUILD": TWINS})
    vc("patch", "-d", "tree", "fix.patch")
    assert read_files(vc.folder / "tree") == {"BUILD": OUR_TWINS}


def test_without_the_base_look_alikes_are_not_chosen_between(vc, twins):
    twins.recipe({"fix.patch": diff(TWINS, OUR_TWINS, "BUILD")}, upstream={"git": "gone.git"})
    twins.archive("1.0").unlink()
    said = vc("rebase", "--to", "engine-2.0.tar.gz", exit=3).stderr
    assert "a three-way merge needs engine as it is pinned" in said


def test_without_the_base_a_patch_with_one_place_is_judged_by_its_text(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": "top\n" + lines()})
    up.recipe({"a.patch": change(n9="ours")}, upstream={"git": "gone.git"})
    up.archive("1.0").unlink()
    run = vc("check", "--against", "engine-2.0.tar.gz")
    assert "1 moved" in run.stdout and "judged by their text alone" in run.stderr


def test_a_patch_that_fits_forwards_here_and_backwards_there_is_refused(vc, tmp_path):
    def function(name, test):
        return (f"int {name}(int n)\n{{\n  int r;\n  lock();\n  r = 0;\n  if (n {test} MAX)\n"
                "    return -1;\n  use(n);\n  unlock();\n}\n\n")

    old = function("get", ">=") + function("set", ">")
    write_files(tmp_path, {"fix.patch": diff(old, function("get", ">=") + function("set", ">="))})
    source = archive_source(tmp_path / "a.tgz", {"a.c": lines(8) + old},
                            steps=[{"patch": "fix.patch"}])
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    said = vc("apply", exit=1).stderr
    assert "a.c:22" in said and "a.c:11" in said
    assert verdicts(vc, exit=1) == ["conflict"]


def test_a_pin_that_holds_stacked_patches_is_taken_as_it_is(vc, tmp_path):
    Upstream(tmp_path, {"a.c": lines(n5="FIVE")}).recipe(
        {"1.patch": change(n5="five"), "2.patch": diff(lines(n5="five"), lines(n5="FIVE"))})
    assert verdicts(vc, exit=0) == ["upstreamed"] * 2
    assert applied(vc) == {"a.c": lines(n5="FIVE")}


@pytest.mark.parametrize("to", ["v2.0", "engine-2.0.tar.gz"])
@pytest.mark.parametrize("path, old, new, step", [
    ("main.c", "x\nsend(id);\ny\n", "x\nsend(id, true);\ny\n", {"old": "send(id);", "new": ""}),
    ("options", 'option(A OFF)\noption(B ON)\n', 'option(A OFF)\noption(B TRUE)\n',
     {"old": "ON)", "new": "OFF)"}),
    ("options", "a ON\nb\nc\nd\ne\nf\n", "a TRUE\nb\nc\nd\ne\nf\ng ON\n",
     {"old": "ON", "new": "OFF"}),
    ("BUILD", 'cc_library(name="l", copts=["-march"])\n',
     'C=["-march"]\ncc_library(name="l", copts=C+["-g"])\n',
     {"target": "l", "remove": {"copts": ["-march"]}}),
    ("CMakeLists.txt", "options(l -Werror -g)\n", "set(W -Werror)\noptions(l ${W} -g)\n",
     {"call": ["options", "l"], "remove": ["-Werror"]}),
], ids=["reworded", "new text elsewhere", "old text elsewhere", "bazel", "cmake"])
def test_an_edit_is_not_dropped_because_its_text_is_gone(vc, tmp_path, to, path, old, new, step):
    up = Upstream(tmp_path, {path: old})
    up.release("2.0", {path: new})
    kind = {"BUILD": "bazel", "CMakeLists.txt": "cmake"}.get(path, "replace")
    recipe = up.recipe(steps=[{kind: path, **step}])
    before = recipe.read_text()
    assert verdicts(vc, "--against", to, exit=1) == ["conflict"]
    assert path in vc("rebase", "--to", to, exit=1).stdout
    assert recipe.read_text() == before


@pytest.mark.parametrize("to", ["v2.0", "engine-2.0.tar.gz"])
@pytest.mark.parametrize("content", [lines(), "all new\n"], ids=["moved", "moved and rewritten"])
def test_a_delete_is_not_dropped_when_its_files_move(vc, tmp_path, to, content):
    up = Upstream(tmp_path, {"README": "kept\n", "nonfree/blob.c": lines()})
    up.release("2.0", {"nonfree/blob.c": None, "ext/nonfree/blob.c": content})
    up.recipe(steps=[{"delete": "nonfree"}])
    assert "ext/nonfree/blob.c" in vc("rebase", "--to", to, exit=1).stdout


def test_a_patch_that_deletes_a_file_is_not_dropped_when_the_file_moves(vc, tmp_path):
    up = Upstream(tmp_path, {"README": "kept\n", "blob.c": lines()})
    up.release("2.0", {"blob.c": None, "ext/blob.c": lines()})
    up.recipe({"drop.patch": diff(lines(), None, "blob.c")})
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["conflict"]


def test_a_copy_does_not_outlive_the_file_that_it_replaces(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": None, "src/a.c": lines()})
    up.recipe({"ours.c": "ours\n"}, [{"copy": "ours.c", "to": "a.c"}])
    [result] = results(vc, "--against", "v2.0", exit=1)
    assert "upstream has moved or deleted" in result["message"]


def test_an_edit_that_upstream_made_is_dropped(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n2="near", n12="ours")})
    up.recipe(steps=[{"replace": "a.c", "old": "line 12", "new": "ours"}])
    [result] = vc.json("rebase", "--to", "v2.0")["results"]
    assert result["action"] == "dropped"


def test_a_step_that_fixed_by_excuses_still_fails_on_the_pin(vc, tmp_path):
    up = Upstream(tmp_path)
    fix = up.commit({"a.c": lines(n5="theirs")})
    up.release("2.0")
    write_files(tmp_path, {"a.patch": change(n5="ours")})
    source = up.source([{"patch": "a.patch", "fixed_by": fix}], version="2.0",
                       sha256=sha256(up.archive("2.0")))
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    vc("apply", exit=1)
    [result] = results(vc, exit=1)
    assert "has its fix" in result["message"]


def test_steps_run_in_place_again_once_the_cache_has_forgotten_them(vc, tmp_path):
    up = Upstream(tmp_path)
    up.recipe(steps=[{"replace": "a.c", "old": "line 12", "new": "ours"}])
    tree = write_files(tmp_path / "tree", {"a.c": lines()})
    for cache in ("first", "second", "second"):
        vc("apply", "--in-place", tree, "--cache", cache)
        assert read_files(tree) == {"a.c": lines(n12="ours")}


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
