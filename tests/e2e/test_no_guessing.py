"""A step goes where the merge puts it, and is skipped or dropped only on proof."""

import os

import pytest

from support import archive_source, commit, read_files, sha256, write_files, write_recipe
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
    ("options", "A {\n x=ON\n}\nB {\n y=1\n}\n", "A {\n x=TRUE\n}\nB {\n y=1\n x=ON\n}\n",
     {"old": "x=ON", "new": "x=OFF"}),
    ("main.c", "min(1)\n" + lines(4) + "min(2)\n", "std::min(1)\n" + lines(4) + "min(2)\n",
     {"old": "min(", "new": "std::min(", "count": "all"}),
    ("main.c", "x\ntelemetry();\n" + lines(9), "x\n" + lines(9) + "telemetry(1);\n",
     {"old": "telemetry();\n", "new": ""}),
    ("BUILD", 'r(name="l", copts=[\n  "-march",\n  "-b",\n  "-c",\n])\n',
     'r(name="l", copts=[\n  "-b",\n  "-c",\n] + C)\n',
     {"target": "l", "remove": {"copts": ["-march"]}}),
    ("BUILD", 'cc_library(name="l", copts=["-march"])\n',
     'C=["-march"]\ncc_library(name="l", copts=C+["-g"])\n',
     {"target": "l", "remove": {"copts": ["-march"]}}),
    ("CMakeLists.txt", "options(l -Werror -g)\n", "set(W -Werror)\noptions(l ${W} -g)\n",
     {"call": ["options", "l"], "remove": ["-Werror"]}),
    ("CMakeLists.txt", "if(UNIX)\nlink(l a)\nendif()\n",
     "if(UNIX)\nlink(${P} a)\nendif()\nif(WIN32)\nlink(l ws)\nendif()\n",
     {"call": ["link", "l"], "add": ["m"]}),
    ("BUILD", 'r(name="l", opts=select({":linux": ["-a"]}))\n',
     'r(name="l", opts=select({"@os//:unix": ["-a"]}))\n',
     {"target": "l", "branch": ":linux", "add": {"opts": ["-b"]}}),
    ("BUILD", 'r(name="l", opts=select({"a": ["-W"], "b": ["-W"]}))\n',
     'W=["-W"]\nr(name="l", opts=select({"a": ["-W"], "b": W}))\n',
     {"target": "l", "remove": {"opts": ["-W"]}}),
], ids=["reworded", "new text elsewhere", "old text elsewhere", "old line in another block",
        "half of all", "moved and reworded", "loaded variable", "bazel", "cmake",
        "another call", "renamed branch", "half in a variable"])
def test_an_edit_is_not_dropped_or_misplaced_by_its_text(vc, tmp_path, to, path, old, new, step):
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


@pytest.mark.parametrize("step", [{"patch": "drop.patch"},
                                  {"replace": "a.c", "old": "send();\n", "new": ""}])
@pytest.mark.parametrize("moved, verdict", [
    ({}, "upstreamed"), ({"a.c": lines() + "send();\n"}, "conflict"),
    ({"b.c": "b\nsend();\n"}, "conflict"), ({"new/c.c": "send();\n"}, "conflict")])
def test_removed_lines_are_looked_for_where_they_may_have_gone(vc, tmp_path, step, moved, verdict):
    old = lines(n5="line 5\nsend();")
    up = Upstream(tmp_path, {"a.c": old, "b.c": "b\n"})
    up.release("2.0", {"a.c": lines(), **moved})
    up.recipe({"drop.patch": diff(old, lines())}, [step])
    assert verdicts(vc, "--against", "v2.0") == [verdict]


@pytest.mark.parametrize("kind", ["patch", "backport"])
@pytest.mark.parametrize("fix, later, verdict", [
    ({"n10": "fix"}, {"n11": "eleven"}, "merges"),
    ({"n10": "line 10\nfix"}, {"n11": "eleven"}, "merges"),
    ({"n10": None}, {"n10": "line 10, reworded"}, "conflict")],
    ids=["change", "addition", "removal"])
def test_history_does_not_prove_a_change_that_was_undone_by_hand(vc, tmp_path, kind, fix, later,
                                                                 verdict):
    up = Upstream(tmp_path)
    taken = up.commit({"a.c": lines(**fix)})
    up.release("2.0", {"a.c": lines(**later)})
    up.recipe({"a.patch": change(**fix)}, [{kind: "a.patch" if kind == "patch" else taken}])
    assert verdicts(vc, "--against", "v2.0") == [verdict]


@pytest.mark.parametrize("added, texts", [("one", ["one\ntwo"]), ("two", ["one", "two"])])
def test_lines_that_upstream_appended_are_not_appended_again(vc, tmp_path, added, texts):
    up = Upstream(tmp_path, {"rc": "x\n"})
    up.release("2.0", {"rc": f"x\n{added}\n"})
    up.recipe(steps=[{"append": "rc", "text": text} for text in texts])
    assert verdicts(vc, "--against", "v2.0", exit=1)[-1] == "conflict"


def test_a_patch_follows_new_line_ends(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines()})
    up.release("2.0", {"a.c": lines(n8="near").replace("\n", "\r\n")})
    up.recipe({"a.patch": change(n10="ours")})
    vc("rebase", "--to", "v2.0")
    assert applied(vc) == {"a.c": lines(n8="near", n10="ours").replace("\n", "\r\n")}


def test_a_step_changed_during_a_rebase_does_not_misplace_a_later_one(vc, tmp_path):
    up = Upstream(tmp_path, {"BUILD": TWINS + "end\n"})
    up.release("2.0", {"BUILD": TWINS + "END\n"})
    first = HEADER + TWINS + "ours\n"
    second = HEADER + target("cache", ("test", "main")) + target("shape") + "ours\n"
    up.recipe({"1.patch": diff(TWINS + "end\n", first, "BUILD"),
               "2.patch": diff(first, second, "BUILD")})
    vc("rebase", "--to", "v2.0", exit=1)
    write_files(tmp_path, {"1.patch": diff(TWINS + "END\n", TWINS + "ours\n", "BUILD")})
    assert "it fits in several places" in vc("rebase", "--continue", exit=1).stdout


def test_amending_does_not_misplace_a_patch_that_other_options_choose(vc, tmp_path):
    up = Upstream(tmp_path, {"BUILD": TWINS})
    up.recipe({"1.patch": diff(TWINS, "# ours\n" + TWINS, "BUILD"),
               "2.patch": diff(TWINS, OUR_TWINS, "BUILD")},
              [{"patch": "1.patch"}, {"patch": "2.patch", "when": {"os": "plan9"}}])
    vc("apply")
    write_files(tmp_path / "engine", {"BUILD": HEADER + "# ours\n" + TWINS})
    assert "2.patch, which other options choose" in vc("save", "--amend", exit=1).stderr


def test_a_patch_is_merged_when_a_fix_elsewhere_drops_the_one_before(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines()})
    other = tmp_path / "other.git"
    pinned, fix = commit(other, {"g": "bug\n"}), commit(other, {"g": "fixed\n"})
    write_files(tmp_path, {"1.patch": change(n10="workaround"),
                           "2.patch": diff(lines(n10="workaround"),
                                           lines(n10="workaround", n12="ours"))})
    steps = [{"patch": "1.patch", "fixed_by": {"in": "other", "commit": fix}}, {"patch": "2.patch"}]
    write_recipe(tmp_path / "vendor.yaml", {"engine": up.source(steps),
                                            "other": {"git": other.name, "commit": pinned}})
    vc("rebase", "--to", f"other={fix}")
    assert applied(vc) == {"a.c": lines(n12="ours")}


def test_a_step_is_judged_with_the_new_version_filled_in(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines(), "x-1.0.jar": "one\n"})
    up.release("2.0", {"x-1.0.jar": None, "x-2.0.jar": "two\n"})
    up.recipe({"fix-1.0.patch": change(n5="for 1"), "fix-2.0.patch": change(n5="for 2")},
              [{"delete": "x-${version}.jar"}, {"patch": "fix-${version}.patch"}])
    assert [step["action"] for step in vc.json("rebase", "--to", "2.0")["results"]] == ["kept"] * 2
    assert applied(vc) == {"a.c": lines(n5="for 2")}


def test_a_step_that_uses_an_option_is_not_dropped_for_one_value(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": lines()})
    up.release("2.0", {"a.c": lines(n12="fast")})
    write_files(tmp_path, {"fast.patch": change(n12="fast"), "small.patch": change(n25="small")})

    def pin(step):
        write_recipe(tmp_path / "vendor.yaml", {"engine": up.source([step])},
                     options={"mode": "fast"})

    pin({"replace": "a.c", "old": "line 12", "new": "${mode}"})
    assert "it uses ${mode}" in vc("rebase", "--to", "v2.0", exit=1).stderr
    pin({"patch": "${mode}.patch"})
    vc("rebase", "--to", "v2.0")
    vc("apply", "--set", "mode=small")
    assert read_files(tmp_path / "engine") == {"a.c": lines(n12="fast", n25="small")}


@pytest.mark.parametrize("content", [lines(), "all new\n"], ids=["moved", "moved and rewritten"])
def test_a_patch_that_deletes_a_file_is_not_dropped_when_the_file_moves(vc, tmp_path, content):
    up = Upstream(tmp_path, {"README": "kept\n", "blob.c": lines()})
    up.release("2.0", {"blob.c": None, "ext/blob.c": content})
    up.recipe({"drop.patch": diff(lines(), None, "blob.c")})
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["conflict"]


def test_a_copy_does_not_outlive_the_file_that_it_replaces(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": None, "src/a.c": lines()})
    up.recipe({"ours.c": "ours\n"}, [{"copy": "ours.c", "to": "a.c"}])
    [result] = results(vc, "--against", "v2.0", exit=1)
    assert "upstream has moved or deleted" in result["message"]


def test_a_copy_does_not_hide_a_file_that_upstream_has_added(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"new.c": "theirs\n"})
    up.recipe({"ours.c": "ours\n"}, [{"copy": "ours.c", "to": "new.c"}])
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["conflict"]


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


@pytest.mark.parametrize("step", [
    {"cmake": "CMakeLists.txt", "call": ["options", "l"], "remove": ["-Werror"]},
    {"replace": "CMakeLists.txt", "old": " -Werror", "new": ""}])
@pytest.mark.parametrize("text, verdict", [("options(l -Werror)\n", "conflict"),
                                           ("options(l -Werrors)\n", "upstreamed")])
def test_a_removed_word_is_looked_for_in_new_files(vc, tmp_path, step, text, verdict):
    up = Upstream(tmp_path, {"CMakeLists.txt": "options(l -g -Werror)\n"})
    up.release("2.0", {"CMakeLists.txt": "options(l -g)\n", "cmake/strict.cmake": text})
    up.recipe(steps=[step])
    assert verdicts(vc, "--against", "v2.0") == [verdict]


def test_a_copy_is_not_left_in_a_folder_that_has_moved(vc, tmp_path):
    up = Upstream(tmp_path, {"README": "kept\n", "src/a.c": lines()})
    up.release("2.0", {"src/a.c": None, "source/a.c": lines()})
    up.recipe({"ours.h": "ours\n"}, [{"copy": "ours.h", "to": "src/config.h"}])
    [result] = results(vc, "--against", "v2.0", exit=1)
    assert "source/config.h" in result["message"]


def test_a_fix_that_was_undone_and_then_indented_is_still_needed(vc, tmp_path):
    up = Upstream(tmp_path)
    up.commit({"a.c": lines(n5="fixed")})
    up.commit({"a.c": lines(n4="other")})
    up.release("2.0", {"a.c": lines(n4="  other", n5="  line 5")})
    up.recipe({"a.patch": change(n5="fixed")})
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["review"]


def test_a_resolved_delete_still_deletes_what_it_matches(vc, tmp_path):
    up = Upstream(tmp_path, {"README": "kept\n", "gone/a": lines(), "gone/b": lines(word="row")})
    up.release("2.0", {"gone/a": None, "a": lines(), "gone/b": "edited\n", "gone/c": "new\n"})
    up.recipe(steps=[{"delete": "gone"}])
    vc("rebase", "--to", "v2.0", exit=1)
    [question] = tmp_path.glob("vendor.yaml.rebase/*/a")
    question.unlink()
    vc("rebase", "--continue")
    assert applied(vc) == {"README": "kept\n"}


def test_a_patch_written_anew_during_a_rebase_is_not_moved_to_a_look_alike(vc, tmp_path):
    shift = lines(target("cache").count("\n"), "# licence")
    up = Upstream(tmp_path, {"BUILD": TWINS + "end\n"})
    up.release("2.0", {"BUILD": shift + TWINS + "theirs\n"})
    up.recipe({"fix.patch": diff(TWINS + "end\n", TWINS + "ours\n", "BUILD")})
    vc("rebase", "--to", "v2.0", exit=1)
    ours = target("cache", ("res", "main")) + target("shape")
    patch = diff(shift + TWINS, shift + ours, "BUILD")
    write_files(tmp_path, {"fix.patch": patch})
    assert "in different places" in vc("rebase", "--continue", exit=1).stdout


def test_a_copy_can_be_aimed_anew_during_a_rebase(vc, tmp_path):
    up = Upstream(tmp_path, {"README": "kept\n", "old/c.h": lines()})
    up.release("2.0", {"old/c.h": None, "new/c.h": lines()})
    recipe = up.recipe({"ours.h": "ours\n"}, [{"copy": "ours.h", "to": "old/c.h"}])
    vc("rebase", "--to", "v2.0", exit=1)
    recipe.write_text(recipe.read_text().replace("old/c.h", "new/c.h"))
    vc("rebase", "--continue")
    assert applied(vc) == {"README": "kept\n", "new/c.h": "ours\n"}


def test_a_patch_copied_for_the_new_version_is_merged(vc, twins):
    patch = diff(TWINS, OUR_TWINS, "BUILD")
    twins.recipe({"1.0.patch": patch, "2.0.patch": patch}, [{"patch": "${version}.patch"}])
    vc("rebase", "--to", "2.0")
    assert applied(vc) == {"BUILD": HEADER + OUR_TWINS}


def test_the_patch_of_another_machine_is_tried_too(vc, twins):
    patches = {"linux.patch": diff(None, "new\n"), "darwin.patch": diff(TWINS, OUR_TWINS, "BUILD")}
    twins.recipe(patches, [{"patch": "${os}.patch"}])
    assert sorted(verdicts(vc, "--against", "v2.0")) == ["clean", "merges"]


def test_the_new_version_does_not_lift_a_doubt_about_the_place(vc, tmp_path):
    up = Upstream(tmp_path, {"f": "A {\n v=dev\n}\nB {\n y=1\n}\n"})
    up.release("2.0", {"f": "A {\n v = dev\n}\nB {\n y=1\n v=dev\n}\n"})
    up.recipe(steps=[{"replace": "f", "old": "v=dev", "new": "v=${version}"}])
    assert "not on the lines" in vc("rebase", "--to", "2.0", exit=1).stdout


@pytest.mark.parametrize("listed, said", [("b.patch\n", "has other steps"),
                                          ("a.patch\nb.patch\n", "belongs to the old version")])
def test_the_series_of_the_old_version_is_left_alone(vc, tmp_path, listed, said):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="taken")})
    files = {f"{version}/{name}": text for version in ("1.0", "2.0") for name, text in {
        "a.patch": change(n5="taken"), "b.patch": change(n20="needed")}.items()}
    up.recipe({**files, "1.0/series": "a.patch\nb.patch\n", "2.0/series": listed},
              [{"series": "${version}/series"}])
    assert said in vc("rebase", "--to", "2.0", exit=1).stderr
    assert (tmp_path / "1.0/series").read_text() == "a.patch\nb.patch\n"


def test_an_indentation_fix_that_was_undone_is_still_needed(vc, tmp_path):
    up = Upstream(tmp_path)
    up.commit({"a.c": lines(n5="    line 5")})
    up.release("2.0", {"a.c": lines(n4="other")})
    up.recipe({"a.patch": change(n5="    line 5")})
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["review"]


def test_no_machine_is_tried_that_has_no_patch(vc, tmp_path):
    here = os.uname().machine
    names = [f"linux-{here}", f"darwin-{here}", "linux-s390x"]
    Upstream(tmp_path).recipe({f"{name}.patch": change(n5=name) for name in names},
                              [{"patch": "${os}-${arch}.patch"}])
    assert verdicts(vc, exit=0) == ["clean", "clean"]


@pytest.mark.parametrize("heading, refused", [("int second (void)", True), ("int first (", False),
                                              ("int renamed (void)", False), ("", False)])
def test_a_moved_hunk_avoids_a_look_alike_in_another_function(vc, tmp_path, heading, refused):
    body = "{\n" + "".join(f"  step ({n});\n" for n in range(7)) + "}\n"
    write_files(tmp_path, {
        "tree/a.c": "\n" * 12 + f"int first (void)\n{body}int second (void)\n{body}",
        "fix.patch": f"--- a/a.c\n+++ b/a.c\n@@ -13,3 +13,3 @@ {heading}\n"
                     "   step (0);\n-  step (1);\n+  fixed ();\n   step (2);\n"})
    done = vc("patch", "-d", "tree", "fix.patch", exit=int(refused))
    assert ("header names the function of line 25" in done.stderr) == refused
