"""The files that steps read: parts of patches, compressed and empty ones, and overlays."""

import bz2
import gzip
import lzma
import subprocess

import pytest
import yaml

from server import Server
from support import read_files, sha256, write_files, write_recipe
from upstream import Upstream, change, diff, lines, verdicts

B = lines(word="row")
FIX = change(n5="five")
TESTS = diff("old\n", "left out\n", "tests/t")
PACKERS = {
    "gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress,
    "zst": lambda data: subprocess.check_output(["zstd", "-c"], input=data),
}


@pytest.fixture
def upstream(tmp_path):
    return Upstream(tmp_path)


def applied(vc):
    vc("apply", "-o", "fresh")
    return read_files(vc.folder / "fresh/engine")


def steps(recipe):
    return yaml.safe_load(recipe.read_text())["sources"]["engine"]["steps"]


def write_way(upstream, way):
    """A recipe that makes the change FIX from files that must never be written over."""
    step, files = {
        "paths": ({"patch": "fix.patch", "paths": ["a.c"]}, {"fix.patch": FIX + TESTS}),
        "gz": ({"patch": "fix.patch.gz"}, {"fix.patch.gz": gzip.compress(FIX.encode())}),
        "series paths": ({"series": "series", "paths": ["a.c"]}, {
            "series": "t.patch\nfix.patch\n", "t.patch": TESTS, "fix.patch": FIX + TESTS}),
        "series xz": ({"series": "series"}, {
            "series": "fix.patch.xz\n", "fix.patch.xz": lzma.compress(FIX.encode())}),
    }[way.removeprefix("inherited ")]
    recipe = upstream.recipe(files, [step])
    if way.startswith("inherited"):
        recipe.rename(upstream.folder / "base.yaml")
        write_recipe(recipe, {}, extends="base.yaml")
    return {name: sha256(upstream.folder / name) for name in files}


def assert_unchanged(vc, digests):
    assert {name: sha256(vc.folder / name) for name in digests} == digests
    for path in vc.folder.rglob("fix*.?z"):
        assert path.name in digests


each_way = pytest.mark.parametrize("way", [
    "paths", "gz", "series paths", "series xz", "inherited paths", "inherited gz"])


@each_way
def test_amending_writes_a_new_plain_patch(vc, upstream, way):
    before = write_way(upstream, way)
    vc("apply")
    edited = {"a.c": lines(n5="five", n6="six"), "b.c": "outside the paths\n"}
    write_files(vc.folder / "engine", edited)
    vc("save", "--amend")
    vc("status")
    assert_unchanged(vc, before)
    assert applied(vc) == edited


@each_way
@pytest.mark.parametrize("theirs, result", [
    ("top\n" + lines(), "top\n" + lines(n5="five")),
    (lines(n7="near"), lines(n5="five", n7="near")),
], ids=["moved", "merges"])
def test_rebase_neither_loses_nor_applies_what_is_left_out(vc, upstream, way, theirs, result):
    before = write_way(upstream, way)
    upstream.release("2.0", {"a.c": theirs, "tests/t": "old\n"})
    vc("check", "--against", "v2.0")
    vc("rebase", "--to", "v2.0")
    assert_unchanged(vc, before)
    assert applied(vc) == {"a.c": result, "b.c": B, "tests/t": "old\n"}


def test_a_series_outlasts_the_only_patch_that_its_paths_match(vc, upstream):
    before = write_way(upstream, "series paths")
    upstream.release("2.0", {"a.c": lines(n5="five")})
    vc("rebase", "--to", "v2.0")
    assert_unchanged(vc, before)
    assert applied(vc) == {"a.c": lines(n5="five"), "b.c": B}


@each_way
def test_an_export_has_only_the_chosen_part_as_plain_text(vc, upstream, way):
    write_way(upstream, way)
    vc("export", "--as", "series", "--to", "out")
    assert (vc.folder / "out/series").read_text() == "0001-fix.patch\n"
    text = (vc.folder / "out/0001-fix.patch").read_text()
    assert "+five" in text and "left out" not in text


@pytest.mark.parametrize("kind, file", [("patch", "fix.patch"), ("series", "series")])
@pytest.mark.parametrize("command", ["apply", "check"])
def test_a_pattern_that_matches_no_file_is_an_error(vc, upstream, kind, file, command):
    upstream.recipe({"fix.patch": FIX + TESTS, "series": "fix.patch\n"},
                    [{kind: file, "paths": ["a.c", "b.c"]}])
    said = vc(command, exit=1)
    assert 'no file that matches "b.c"' in said.stderr + said.stdout


def test_paths_count_from_the_root_of_the_tree_and_take_a_rename_whole(vc, tmp_path):
    rename = "diff --git a/x b/y\nsimilarity index 100%\nrename from x\nrename to y\n"
    upstream = Upstream(tmp_path, {"sub/a.c": lines(), "sub/x": "x\n"})
    step = {"patch": "fix.patch", "dir": "sub", "paths": ["./sub/*.c"]}
    upstream.recipe({"fix.patch": FIX + TESTS + rename}, [step])
    assert applied(vc) == {"sub/a.c": lines(n5="five"), "sub/x": "x\n"}
    upstream.recipe(steps=[{**step, "paths": "sub/y"}])
    vc("status", "-o", "fresh", exit=1)
    assert applied(vc) == {"sub/a.c": lines(), "sub/y": "x\n"}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_patch_is_read_wherever_a_patch_is(vc, upstream, ending):
    name = f"fix.patch.{ending}"
    write_files(vc.folder, {name: PACKERS[ending](FIX.encode()), "series": name,
                            "by-hand/a.c": lines()})
    with Server(root=vc.folder) as server:
        remote = {"patch": f"{server.url}/{name}", "sha256": sha256(vc.folder / name)}
        for step in ({"patch": name}, {"series": "series"}, remote):
            upstream.recipe(steps=[step])
            assert applied(vc)["a.c"] == lines(n5="five")
    vc("patch", vc.folder / name, cwd=vc.folder / "by-hand")
    assert read_files(vc.folder / "by-hand") == {"a.c": lines(n5="five")}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_patch_that_is_cut_off_is_refused(vc, upstream, ending):
    upstream.recipe({f"fix.patch.{ending}": PACKERS[ending](FIX.encode())[:-3]})
    assert f"fix.patch.{ending}" in vc("apply", exit=2).stderr


def test_a_new_patch_is_not_saved_under_a_compressed_name(vc, upstream):
    upstream.recipe()
    vc("apply")
    write_files(vc.folder, {"engine/a.c": "new\n"})
    assert "plain text" in vc("save", "--name", "fix.patch.gz", exit=2).stderr


@pytest.mark.parametrize("blank", ["", "\n \r\n", gzip.compress(b"", mtime=0)])
def test_an_empty_patch_in_a_series_is_passed_over_and_stays(vc, upstream, blank):
    series = "fix.patch\nempty.patch\nlater.patch\n"
    files = {"series": series, "fix.patch": FIX, "empty.patch": blank,
             "later.patch": change(n25="later")}
    upstream.recipe(files, [{"series": "series"},
                            {"append": "b.c", "text": "x", "when": {"os": "darwin"}}])
    assert "series:2: empty.patch was skipped: it is empty" in vc("apply").stderr
    write_files(vc.folder, {"engine/a.c": lines(n5="5", n25="later")})
    vc("save", "--amend", "--name", "fix.patch")
    upstream.release("2.0", {"a.c": lines(n7="near")})
    assert verdicts(vc, "--against", "v2.0", exit=0)[:3] == ["merges", "clean", "clean"]
    vc("rebase", "--to", "v2.0")
    assert (vc.folder / "series").read_text() == series
    assert applied(vc)["a.c"] == lines(n5="5", n7="near", n25="later")
    vc("export", "--as", "series", "--to", "out")
    assert (vc.folder / "out/series").read_text() == "0001-fix.patch\n0002-later.patch\n"


@pytest.mark.parametrize("text, step", [("Only words\n", {"series": "series"}),
                                        ("", {"patch": "p.patch"}), ("\n", {"patch": "p.patch"})])
def test_any_other_patch_with_no_diff_is_an_error(vc, upstream, text, step):
    upstream.recipe({"series": "p.patch\n", "p.patch": text}, [step])
    assert "holds no diff" in vc("apply", exit=2).stderr


def test_a_folder_is_copied_onto_the_root(vc, upstream):
    overlay = {"BUILD": "top\n", "src/BUILD": "src\n", "b.c": "ours\n"}
    write_files(vc.folder / "overlay", {**overlay, ".git/HEAD": "", ".vendorctl": "no stamp"})
    recipe = upstream.recipe(steps=[{"copy": "overlay", "to": "."}])
    assert applied(vc) == {"a.c": lines(), **overlay}
    assert not (vc.folder / "fresh/engine/.git").exists()
    vc("status", "-o", "fresh")
    write_files(vc.folder, {"overlay/more": "more\n"})
    vc("status", "-o", "fresh", exit=1)
    upstream.release("2.0", {"a.c": "2\n"})
    vc("rebase", "--to", "v2.0")
    assert steps(recipe) == [{"copy": "overlay", "to": "."}]
    assert applied(vc) == {"a.c": "2\n", "more": "more\n", **overlay}
    vc("export", "--as", "series", "--to", "out")
    assert (vc.folder / "out/series").read_text() == "0001-copy.patch\n"
    upstream.release("3.0", {"BUILD": "theirs\n"})
    assert verdicts(vc, "--against", "v3.0") == ["conflict"]


@pytest.mark.parametrize("keys", [{}, {"sha256": "0" * 64}])
def test_a_file_cannot_be_copied_to_the_root(vc, upstream, keys):
    upstream.recipe({"f": "f\n"}, [{"copy": "f", "to": ".", **keys}])
    assert "`to` must name the file" in vc("apply", exit=2).stderr
