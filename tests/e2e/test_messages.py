"""How errors read."""

from support import archive_source, commit, write_recipe


def test_a_place_below_the_current_folder_is_relative(vc, tmp_path):
    write_recipe(tmp_path / "sub/r.yaml", {"lib": {"archiv": "a.tgz"}})
    assert vc("apply", "sub/r.yaml", exit=2).stderr.startswith("error: sub/r.yaml:")


def test_failures_with_one_cure_give_one_hint(vc, tmp_path):
    sources = {name: {"git": f"https://localhost/{name}.git", "commit": "1" * 40} for name in "abc"}
    write_recipe(tmp_path / "vendor.yaml", sources)
    said = vc("apply", "--offline", exit=3).stderr
    assert (said.count("error:"), said.count("hint:")) == (3, 1)


def test_a_part_of_a_name_suggests_the_whole(vc, tmp_path):
    source = archive_source(tmp_path / "a.tgz", {"f": ""})
    write_recipe(tmp_path / "vendor.yaml", {"com_example_codec": source})
    assert 'mean "com_example_codec"' in vc("apply", "--only", "codec", exit=2).stderr


def test_an_include_that_leaves_nothing_is_an_error(vc, tmp_path):
    source = archive_source(tmp_path / "a.tgz", {"src/f": ""}, include=["top/src"])
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    assert "leaves no file" in vc("apply", exit=2).stderr
    assert not (tmp_path / "lib").exists()
    write_recipe(tmp_path / "vendor.yaml", {"lib": {**source, "include": []}})
    vc("apply")
    assert (tmp_path / "lib/src/f").exists()


def test_a_patch_is_not_saved_into_the_tree_that_it_patches(vc, tmp_path):
    source = archive_source(tmp_path / "a.tgz", {"f": "1\n"})
    write_recipe(tmp_path / "vendor.yaml", {"lib": source}, patch_dir="lib/patches")
    vc("apply")
    (tmp_path / "lib/f").write_text("2\n")
    assert "would lie in the tree" in vc("save", "--name", "a.patch", exit=2).stderr


def test_upstream_takes_a_dependency_that_only_the_build_names(vc, tmp_path):
    pin = commit(tmp_path / "codec", {"f": "1\n"})
    declaration = f"FetchContent_Declare(codec GIT_REPOSITORY https://localhost/c GIT_TAG {pin})"
    source = archive_source(tmp_path / "a.tgz", {"CMakeLists.txt": declaration})
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    flags = ["--offline", "--upstream", "codec=codec"]
    vc("mirror", "add", "mirror", "vendor.yaml", *flags)
    assert "no source or dependency" in vc("apply", *flags, exit=2).stderr
