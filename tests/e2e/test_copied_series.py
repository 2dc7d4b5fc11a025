"""A recipe that copies its own series into the tree, as an imported Debian package does."""

import pytest

from support import read_files, write_files, write_recipe, write_tar
from upstream import change, diff, lines

SERIES = "# Ours.\nmoves.patch\ntaken.patch\nstays.patch\n"


def release(folder, version, a, b):
    name = f"engine_{version}.orig.tar.gz"
    write_tar(folder / name, {"a.c": a, "b.c": b, "c.c": lines()})
    return name


@pytest.fixture
def debian(tmp_path):
    release(tmp_path, "1.0", lines(), lines())
    write_files(tmp_path / "package/debian", {
        "changelog": "engine (1.0-1) unstable; urgency=medium\n", "source/format": "3.0 (quilt)\n",
        "patches/series": SERIES, "patches/moves.patch": change(n9="ours"),
        "patches/taken.patch": change("b.c", n9="ours"),
        "patches/stays.patch": change("c.c", n9="ours")})
    return tmp_path / "package/debian"


def assert_series_gives_tree(vc, tree, a, b):
    """Applies the tree's own series to upstream's files, and gives the names in it."""
    series = (tree / "debian/patches/series").read_text().splitlines()[1:]
    plain = tree.with_name("plain")
    write_files(plain, {"a.c": a, "b.c": b, "c.c": lines()})
    vc("patch", *(tree / "debian/patches" / name for name in series), cwd=plain)
    assert read_files(plain) == {name: (tree / name).read_text() for name in ("a.c", "b.c", "c.c")}
    return series


def test_each_version_gets_the_series_that_was_applied_to_it(vc, tmp_path, debian):
    before = read_files(debian)
    vc("import", "package")
    versions = {"2.0": (lines(n7="second"), lines(n9="ours")),
                "3.0": (lines(n7="third"), lines(n9="ours")),
                "4.0": (lines(n7="third", n9="ours"), lines(n9="ours"))}
    for version, files in versions.items():
        vc("rebase", "--to", release(tmp_path, version, *files), "--add-version")
    assert sorted(path.name for path in tmp_path.glob("for-*")) == ["for-2.0", "for-3.0"]
    assert read_files(debian) == before
    for version, files in versions.items():
        assert "notice" not in vc("apply", "-o", version, "--set", f"version={version}").stderr
        series = assert_series_gives_tree(vc, tmp_path / version / "engine", *files)
        assert series == ["moves.patch", "stays.patch"][version == "4.0":]
    vc("apply", "-o", "old", "--set", "version=1.0")
    assert read_files(tmp_path / "old/engine/debian") == before


def test_so_does_a_rebase_into_a_new_recipe(vc, tmp_path, debian):
    vc("import", "package")
    files = lines(n7="second"), lines(n9="ours")
    vc("rebase", "--to", release(tmp_path, "2.0", *files), "--as", "new.yaml")
    vc("apply", "new.yaml", "-o", "new")
    assert assert_series_gives_tree(vc, tmp_path / "new/engine", *files) == [
        "moves.patch", "stays.patch"]
    assert (debian / "patches/series").read_text() == SERIES


def test_an_amended_patch_of_one_version_reaches_its_copy(vc, tmp_path, debian):
    vc("import", "package")
    files = lines(n7="second"), lines(n9="ours")
    vc("rebase", "--to", release(tmp_path, "2.0", *files), "--add-version")
    vc("apply")
    write_files(tmp_path / "engine", {"a.c": lines(n7="second", n9="better")})
    vc("save", "--amend", "--name", "moves.patch")
    vc("status")
    assert_series_gives_tree(vc, tmp_path / "engine", *files)


def test_dropping_the_whole_series_leaves_its_copy_alone(vc, tmp_path, debian):
    vc("import", "package")
    write_recipe(tmp_path / "plain.yaml", {"engine": {"drop": ["package/debian/patches/series"]}},
                 extends="vendor.yaml")
    vc("apply", "plain.yaml")
    assert (tmp_path / "engine/a.c").read_text() == lines()
    assert read_files(tmp_path / "engine/debian") == read_files(debian)


def test_a_replacement_that_does_not_suit_the_series_gets_a_notice(vc, tmp_path, debian):
    vc("import", "package")
    write_files(tmp_path, {"flat.patch": diff(lines(), lines(n9="flat")).replace(" a/", " ")
                           .replace(" b/", " ")})
    step = {"patch": "flat.patch", "strip": 0, "replaces": "moves.patch"}
    write_recipe(tmp_path / "heir.yaml", {"engine": {"steps": [step]}}, extends="vendor.yaml")
    assert "a copy of the old debian/patches/moves.patch" in vc("apply", "heir.yaml").stderr


def test_a_package_with_components_cannot_gain_a_version(vc, tmp_path, debian):
    write_tar(tmp_path / "engine_1.0.orig-docs.tar.gz", {"d": "d\n"})
    assert "make the same change in debian/patches" in vc("import", "package").stderr
    before = (tmp_path / "vendor.yaml").read_text()
    target = release(tmp_path, "2.0", lines(), lines(n9="ours"))
    refusal = vc("rebase", "--to", f"engine={target}", "--add-version", exit=1).stderr
    assert "without --add-version" in refusal
    assert (tmp_path / "vendor.yaml").read_text() == before
