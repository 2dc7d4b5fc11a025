"""What users have stored opens in every later release. Add cases here; never change one."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from support import read_files, write_files
from upstream import lines

RECIPE = """\
format: 1
options: {loud: "yes"}
sources:
  lib:
    archive: https://example.org/lib-1.0.tar.gz
    sha256: "%s"
    exclude: [doc/**]
    ignore: [build/**]
    steps:
      - patch: a.patch
      - {bazel: BUILD, target: lib, set: {alwayslink: true}, when: {loud: "yes"}}
      - {cmake: CMakeLists.txt, call: [project], add: [C]}
      - {copy: a.patch, to: NOTES}
      - {delete: [old]}
      - {replace: a, old: x, new: y}
      - {append: a, text: z}
    dependencies:
      inner: {vendor: third_party/inner, steps: [{backport: "%s"}]}
""" % ("1" * 64, "2" * 40)

STAMP_1 = """\
{"format": 1, "options": {"loud": "yes"}, "ignore": ["build/**"],
 "pin": "ecbad8b054ac25c278eb98057bac02008fab1ae471d560a4459f7c539af9ef29",
 "steps": "83a31a1cc4fd4d5901d8d17d2641e42758187a753b15a13c0ad6f9f856e9a53a",
 "tree": "%s"}
"""


def test_a_stamp_of_format_1_still_describes_its_tree(vc, tmp_path):
    tree = hashlib.sha256(b"fa\0" + hashlib.sha256(b"y\nz\n").digest()).hexdigest()
    write_files(tmp_path, {"vendor.yaml": RECIPE, "a.patch": "Only its digest counts here.\n",
                           "lib/a": "y\nz\n", "lib/.vendorctl": STAMP_1 % tree})
    vc("status", "--offline")
    assert "up to date" in vc("apply", "--offline").stdout


# Commit 19294ca wrote all that is in this archive, in the folder /mnt: a cache, a mirror, and a
# project with trees from `apply`, `--set`, `--source`, `--in-place` and `edit`.
FORMAT_1 = Path(__file__).with_name("stored-format-1.tar.gz")
PATCHED = lines(n5="five")


def digest(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def index_name(root, stamp):
    """The cache files a tree's index under its absolute path and its stamp."""
    def field(*keys):
        return bytes.fromhex(next((stamp[key] for key in keys if key in stamp), "0" * 64))
    origin = digest(field("pin"), field("in_place", "source_override"))
    return digest(digest(bytes(root)), origin, field("steps"), field("tree")).hex()


@pytest.fixture
def stored(vc, tmp_path):
    """Unpacks it, and files the cache's records under the folder's new path."""
    with tarfile.open(FORMAT_1) as archive:
        for member in archive:
            if member.isfile():
                write_files(tmp_path, {member.name: archive.extractfile(member).read()})
    (tmp_path / "cache").rename(vc.cache)
    project = vc.folder = tmp_path / "project"
    indexes = vc.cache / "v1/index-1"
    for tree in ("lib", "tool", "place", "loud/lib", "overridden/lib"):
        stamp = json.loads((project / tree / ".vendorctl").read_text())
        old = indexes / index_name(Path("/mnt/project", tree), stamp)
        old.rename(indexes / index_name(project / tree, stamp))
    [record] = (vc.cache / "v1/stand-in-1").iterdir()
    record.write_bytes(bytes(project / "other") + digest(bytes(project / "other")))
    vc.env["VENDORCTL_OFFLINE"] = "1"
    return project


def amend_recipe(project, old, new):
    (project / "vendor.yaml").write_text((project / "vendor.yaml").read_text().replace(old, new))


@pytest.mark.parametrize("cold", [False, True])
def test_trees_of_format_1_are_current_and_stay_untouched(vc, stored, cold):
    if cold:
        shutil.rmtree(vc.cache)
    stamps = {path: path.read_bytes() for path in stored.rglob(".vendorctl")}
    vc("status")
    for where in (["-o", "loud"], ["-o", "overridden"], ["--in-place", "place"]):
        vc("status", "--only", "lib", *where)
    assert vc("apply").stdout.count("up to date") == 2
    assert "up to date" in vc("apply", "--only", "lib", "--in-place", "place").stdout
    assert {path: path.read_bytes() for path in stamps} == stamps


@pytest.mark.parametrize("store", ["cache", "mirror"])
def test_a_cache_or_mirror_of_format_1_serves_an_offline_run(vc, stored, store):
    flags = []
    if store == "mirror":
        shutil.rmtree(vc.cache)
        flags = ["--mirror", "../mirror"]
        vc("mirror", "verify", "../mirror", "vendor.yaml")
    vc("apply", "-o", "new", *flags)
    vc("edit", "--dependency", "dep", "-o", "new", *flags)
    for tree in ("lib", "tool", "vendorctl-edit"):
        assert read_files(stored / "new" / tree) == read_files(stored / tree)


def test_a_cache_of_format_1_is_cleaned_whole(vc, stored):
    vc("cache", "clean")
    assert not read_files(vc.cache)


@pytest.mark.parametrize("tree, flags", [
    ("lib", []), ("overridden/lib", ["-o", "overridden"]), ("loud/lib", ["-o", "loud"]),
    ("vendorctl-edit/lib/dep", [])])
def test_edits_in_a_tree_of_format_1_can_be_saved(vc, stored, tree, flags):
    [name] = {"a.c", "d.c"} & {*read_files(stored / tree)}
    with open(stored / tree / name, "a") as file:
        file.write("mine\n")
    assert tree in vc("status", "--only", "lib", *flags, exit=1).stdout
    vc("save", "--only", "lib", "--name", "mine.patch", *flags)
    assert "+mine" in (stored / "mine.patch").read_text()
    assert json.loads((stored / tree / ".vendorctl").read_text())["format"] == 2
    vc("status", "--only", "lib", *flags)


def test_a_tree_of_format_1_is_updated_and_keeps_added_files(vc, stored):
    write_files(stored, {"lib/a.o": "object", "place/a.o": "object"})
    amend_recipe(stored, "patch: fix.patch", "delete: b.c")
    vc("apply")
    vc("apply", "--only", "lib", "--in-place", "place")
    for tree in ("lib", "place"):
        files = read_files(stored / tree)
        assert (files["a.c"], files["a.o"], "b.c" in files) == (lines(), "object", False)


def test_without_its_cache_a_changed_tree_of_format_1_is_refused_and_not_blamed(vc, stored):
    shutil.rmtree(vc.cache)
    write_files(stored, {"lib/a.o": "object", "place/a.o": "object"})
    amend_recipe(stored, "patch: fix.patch", "delete: b.c")
    said = vc("apply", "--mirror", "../mirror", exit=1).stderr
    assert "does not say which" in said and "a.c" not in said
    assert "afresh" in vc("apply", "--only", "lib", "--in-place", "place", exit=1).stderr
    assert (stored / "lib/a.c").read_text() == (stored / "place/a.c").read_text() == PATCHED
