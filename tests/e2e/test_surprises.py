"""Where a tree, an export or a mirror would differ from what its recipe seems to say."""

import gzip

import pytest

import test_archive_kinds
from server import Server
from support import (Link, archive_source, commit, git, read_files, sha256, write_files,
                     write_recipe, write_tar)
from test_archive_kinds import bsdtar, folder
from test_archives import entry, tar

pack, pin = test_archive_kinds.pack, test_archive_kinds.pin

MODULES = '[submodule "s"]\n\tpath = {}\n\turl = ../s\n'


@pytest.mark.parametrize("second", [bytes, gzip.compress])
def test_joined_cpio_archives_are_refused(vc, pin, pack, second):
    data = pack(*bsdtar("newc"))
    pin("a.cpio", data + second(data))
    assert "more entries follow" in vc("apply", exit=1).stderr


@pytest.mark.parametrize("later, is_told", [(b"1", False), (b"2", True), (b"22", True)])
def test_two_entries_of_one_name_are_told_if_they_differ(vc, pin, later, is_told):
    pin("a.tar", tar(entry("t/a", b"1"), entry("t/b", b"x"), entry("t/a", later)))
    for command in "check", "apply":
        assert ("differ (a)" in vc(command).stderr) == is_told


@pytest.mark.parametrize("litter, keys, code", [
    ("__MACOSX/t/._a", {}, 1), ("._t", {}, 1), (".git/HEAD", {}, 1), (".DS_Store", {}, 0),
    ("._t", {"strip_prefix": "."}, 0)])
def test_export_knows_when_cmake_strips_the_top_folder(vc, pin, litter, keys, code):
    pin("a.tar", tar(entry("t/a", b"x"), entry(litter, b"x")), **keys)
    said = vc("export", "--as", "cmake", "--to", "out", exit=code).stderr
    assert ("would not strip" in said) == (code == 1)


def nest(root, outer, inner={"g": "g\n"}):
    write_recipe(root / "vendor.yaml", {
        "lib": archive_source(root / "outer.tgz", {"f": "f\n", **outer}),
        "inner": archive_source(root / "inner.tgz", inner, into="lib/deps/inner")})


@pytest.mark.parametrize("kind", ["bazel", "cmake"])
def test_export_refuses_a_source_inside_another(vc, tmp_path, kind):
    nest(tmp_path, {})
    assert "inside lib" in vc("export", "--as", kind, "--to", "out", exit=1).stderr
    vc("export", "--as", kind, "--to", "out", "--only", "inner")


def test_a_source_in_the_place_of_a_submodule_ends_its_notice(vc, tmp_path):
    nest(tmp_path, {".gitmodules": MODULES.format("deps/inner")})
    assert vc("apply").stderr == ""


@pytest.mark.parametrize("name, rule, is_told", [
    (".gitignore", "/deps/", True), ("deps/.gitignore", "w", True), (".gitignore", "/w", False),
    (".gitattributes", "* text=auto", True), (".gitattributes", "*.c text", False)])
def test_the_git_rules_of_the_outer_source_count_for_the_inner(vc, tmp_path, name, rule, is_told):
    nest(tmp_path, {name: rule + "\n"}, {"w": "a\r\n"})
    said = vc("apply", "-o", "out").stderr
    assert (name.rpartition("/")[2] in said and "deps/inner/" in said) == is_told


def test_a_submodule_below_the_strip_prefix_of_an_archive_is_told(vc, pin):
    pin("a.tar", tar(entry("t/.gitmodules", MODULES.format("libs/a/s").encode()),
                     entry("t/libs/a/f", b"x"), folder("t/libs/a/s")), strip_prefix="t/libs/a")
    for command in "check", "apply":
        assert "submodules are left out (s)" in vc(command).stderr


def test_a_symlink_that_strip_prefix_cuts_off_is_told(vc, tmp_path):
    head = commit(tmp_path / "repo", {"LICENSE": "x", "a/f": "", "a/d/in": Link("../f"),
                                      "a/LICENSE": Link("../LICENSE")})
    source = {"git": "repo", "commit": head, "strip_prefix": "a"}
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    assert "`strip_prefix` (LICENSE)" in vc("apply").stderr
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": {**source, "steps": [{"copy": "repo/LICENSE", "to": "LICENSE"}]}})
    assert "symlinks" not in vc("apply").stderr


def test_a_release_without_the_folder_hides_no_other(vc, tmp_path):
    repo = tmp_path / "repo"
    head = commit(repo, {"a/f": "f\n"})
    git(repo, "tag", "v1")
    for tag, files in ("v2", {}), ("v3", {"a/f": None, "b/f": "f\n"}):
        commit(repo, files)
        git(repo, "tag", tag)
    write_recipe(tmp_path / "vendor.yaml", {"lib": {
        "git": "repo", "commit": head, "strip_prefix": "a",
        "steps": [{"append": "f", "text": "z"}]}})
    assert {row["against"]: row["verdict"] for row in vc.json("outdated")["results"]} == {
        "v2": "clean", "v3": "conflict"}


def test_a_file_is_not_copied_to_the_name_of_a_folder(vc, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", {"f": ""}, steps=[{"copy": "a.tgz", "to": "new/"}])})
    assert "to: new/a.tgz" in vc("apply", exit=2).stderr


def test_empty_folders_that_copy_and_vendor_leave_out_are_told(vc, tmp_path):
    write_files(tmp_path, {"dep.tar": tar(entry("t/f", b"x"), folder("t/objects")), "own/f": ""})
    (tmp_path / "own/logs").mkdir()
    declared = (f"FetchContent_Declare(dep URL file://{tmp_path}/dep.tar "
                f"URL_HASH SHA256={sha256(tmp_path / 'dep.tar')})\n")
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", {"CMakeLists.txt": declared}, steps=[{"copy": "own", "to": "own"}],
        dependencies={"dep": {"vendor": "dep"}})})
    said = vc("apply", "--offline").stderr
    assert "not copied (logs)" in said and "not vendored (objects)" in said


def test_prune_keeps_what_an_unresolved_download_may_need(vc, tmp_path):
    archive = write_tar(tmp_path / "a.tgz", {"f": ""})
    declare = f"FetchContent_Declare(x URL %s URL_HASH SHA256={sha256(archive)})\n"
    write_files(tmp_path, {"w/CMakeLists.txt": declare % f"file://{archive}"})
    vc("mirror", "add", "--offline", "m", "./w")
    write_files(tmp_path, {"w/CMakeLists.txt":
                           "execute_process(COMMAND x OUTPUT_VARIABLE U)\n" + declare % "${U}"})
    assert "unresolved" in vc("mirror", "prune", "m", "./w", exit=1).stderr
    assert list(tmp_path.glob("m/sha256/*/a.tgz"))
    vc("mirror", "prune", "m", "./w", "--force")
    assert not list(tmp_path.glob("m/sha256/*/a.tgz"))
    vc("mirror", "prune", "m", "./w")


@pytest.mark.parametrize("flags", [[], ["--cache", "cold", "--mirror", "m"]])
@pytest.mark.parametrize("old, new, is_taken", [
    ("z-1.2.tar.gz", "z-1.3.tar.gz", False), ("v1.2-rc1.tgz", "v1.2.tgz", False),
    ("z-1.1.1v.tgz", "z-1.1.1w.tgz", False), ("0a1b2c3d.tgz", "fe98dc76.tgz", False),
    ("z-1.2.tar.gz", "elsewhere/z-1.2.tar.gz", True), ("z-1.2.tar.gz", "v1.2.tar.gz", True),
    ("z-1.2(1).tar.gz", "z_1.2.tar.gz", True), ("download.tar.gz", "z-1.2.tar.gz", True)])
def test_offline_the_hash_of_another_release_is_refused(vc, tmp_path, flags, old, new, is_taken):
    source = archive_source(tmp_path / "packed", {"f": "old\n"})
    data = (tmp_path / "packed").read_bytes()
    with Server() as server:
        source["archive"] = server.add("/" + old, data)
        write_recipe(tmp_path / "vendor.yaml", {"lib": source})
        vc("mirror", "add", "m", "vendor.yaml")
        source["archive"] = f"{server.url}/{new}"
        write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    said = vc("apply", "--offline", *flags, exit=0 if is_taken else 3).stderr
    if not is_taken:
        assert f"its hash is that of {old}" in said
        vc("apply", "--offline", *flags, "--mirror", write_files(tmp_path / "plain", {new: data}))
    assert read_files(tmp_path / "lib") == {"f": "old\n"}
