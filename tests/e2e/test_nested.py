"""One source inside another."""

import os

import pytest

from support import Link, archive_source, read_files, write_files, write_recipe

OUTER = {"f": "f\n", "third_party/BUILD": ""}
BOTH = {**OUTER, "third_party/in[1]/g": "g\n"}


def recipe(folder, outer=OUTER, inner="g\n", **keys):
    write_recipe(folder / "vendor.yaml", {
        "inner": archive_source(folder / "inner.tgz", {"g": inner}, into="lib/third_party/in[1]"),
        "lib": archive_source(folder / "outer.tgz", outer, **keys)})


@pytest.mark.parametrize("first", [[], ["--only", "inner"], ["--only", "lib"]])
def test_both_are_made_in_any_order_and_neither_is_an_edit(vc, tmp_path, first):
    recipe(tmp_path)
    vc("apply", "-o", "out", *first)
    vc("apply", "-o", "out")
    assert read_files(tmp_path / "out/lib") == BOTH
    assert os.listdir(tmp_path / "out") == ["lib"]
    vc("status", "-o", "out")
    assert vc("diff", "-o", "out").stdout == ""


def test_each_changes_without_touching_the_other(vc, tmp_path):
    recipe(tmp_path)
    vc("apply")
    write_files(tmp_path, {"lib/third_party/in[1]/g": "mine\n"})
    assert vc.json("save", "--name", "mine.patch")["source"] == "inner"
    recipe(tmp_path, outer={"f": "new\n"})
    vc("apply", "--only", "lib", "--force")
    assert read_files(tmp_path / "lib") == {"f": "new\n", "third_party/in[1]/g": "mine\n"}
    recipe(tmp_path, outer={"f": "newer\n"}, inner="new\n")
    vc("apply")
    assert read_files(tmp_path / "lib") == {"f": "newer\n", "third_party/in[1]/g": "new\n"}


@pytest.mark.parametrize("own", [{"third_party/in[1]/old": ""}, {"third_party/in[1]": ""},
                                 {"third_party": Link("../..")}])
def test_files_of_the_outer_source_in_that_place_are_refused_until_excluded(vc, tmp_path, own):
    recipe(tmp_path, outer={"f": "f\n", **own})
    for command in ("check", "apply"):
        assert "`exclude`" in vc(command, exit=1).stderr
    assert not (tmp_path / "lib").exists()
    recipe(tmp_path, outer={"f": "f\n", **own}, exclude=["third_party"])
    vc("apply")
    assert read_files(tmp_path / "lib") == {"f": "f\n", "third_party/in[1]/g": "g\n"}


def test_an_inner_source_takes_the_place_of_a_folder_that_is_now_excluded(vc, tmp_path):
    outer = {**OUTER, "third_party/in[1]/g": "upstream\n"}
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(tmp_path / "outer.tgz", outer)})
    vc("apply")
    recipe(tmp_path, outer=outer, exclude=["third_party/in*"])
    vc("apply")
    assert read_files(tmp_path / "lib") == BOTH


def test_an_inner_tree_that_left_the_recipe_is_no_edit_of_the_outer(vc, tmp_path):
    recipe(tmp_path)
    vc("apply")
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(tmp_path / "outer.tgz", OUTER)})
    [tree] = vc.json("status", exit=1)["abandoned"]
    assert tree["path"] == "lib/third_party/in[1]"
    assert "no edits" in vc("save", "--name", "mine.patch", exit=1).stderr
