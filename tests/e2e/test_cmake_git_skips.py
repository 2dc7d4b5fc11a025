"""A patch step with a bare `git apply`, in a build folder inside the project's git checkout. There
git skips each diff that has a `diff --git` line, and reports success."""

import shutil
from pathlib import Path

import pytest

from cmake import CMake
from support import commit, read_files, sha256, write_files, write_tar
from test_cmake_reading import line_patch, needs_cmake

OWN = "${CMAKE_CURRENT_LIST_DIR}/p/a.patch"
PLAIN = line_patch("old", "new")
GIT_STYLE = "diff --git a/a.txt b/a.txt\n" + PLAIN


def project(vc, command=f"git apply {OWN}", patch=PLAIN, before=""):
    archive = write_tar(vc.folder / "x-1.tar.gz", {"a.txt": "old\n", "b.txt": "b\n"})
    commit(vc.folder / "app", {"p/a.patch": patch, "CMakeLists.txt": f"""\
cmake_minimum_required(VERSION 3.24)
project(app NONE)
include(FetchContent)
{before}
FetchContent_Declare(x URL file://{archive} URL_HASH SHA256={sha256(archive)}
  PATCH_COMMAND {command})
FetchContent_MakeAvailable(x)
"""})
    return vc.folder / "app"


def edit(vc, app):
    return Path(vc("edit", app, "--dependency", "x").stdout.strip()).absolute()


def built(app):
    shutil.rmtree(app / "build", ignore_errors=True)
    CMake()("-S", app, "-B", app / "build")
    return read_files(app / "build/_deps/x-src")


@needs_cmake
def test_an_amended_patch_is_still_applied(vc):
    app = project(vc)
    folder = vc.folder / edit(vc, app)
    (folder / "b.txt").rename(folder / "c d.txt")
    write_files(folder, {"a.txt": "newer\n"})
    vc("save", app, "--amend")
    assert built(app) == {"a.txt": "newer\n", "c d.txt": "b\n"}


@needs_cmake
def test_a_refreshed_patch_is_still_applied(vc):
    app = project(vc)
    write_tar(vc.folder / "x-2.tar.gz", {"a.txt": "old\nmore\n"})
    assert "refreshed" in vc("rebase", app, "--to", "x=2", "--accept-proposals").stdout
    assert built(app) == {"a.txt": "new\nmore\n"}


@needs_cmake
def test_a_new_patch_that_a_glob_finds_is_applied(vc):
    app = project(vc, "git apply ${all}", before="file(GLOB all ${CMAKE_SOURCE_DIR}/p/*.patch)")
    write_files(edit(vc, app), {"b.txt": "ours\n"})
    vc("save", app, "--name", "b")
    assert built(app) == {"a.txt": "new\n", "b.txt": "ours\n"}


@pytest.mark.parametrize("change", [
    lambda folder: (folder / "b.txt").chmod(0o755),
    lambda folder: (folder / "empty").touch(),
    lambda folder: (folder / "b.txt").write_bytes(b"\0"),
    lambda folder: (folder / "link").symlink_to("a.txt"),
], ids=["mode", "empty file", "binary", "symlink"])
def test_a_change_that_git_would_skip_is_refused(vc, change):
    app = project(vc)
    change(edit(vc, app))
    assert "--git-dir=." in vc("save", app, "--amend", exit=1).stderr
    assert (app / "p/a.patch").read_text() == PLAIN


@needs_cmake
@pytest.mark.parametrize("command, skips", [
    (f"git apply {OWN}", True),
    (f'sh -c "git apply {OWN}"', True),
    (f"git --git-dir=. apply {OWN}", False),
    (f"git init -q COMMAND git apply {OWN}", False),
    (f"${{CMAKE_COMMAND}} -E env GIT_DIR=. git apply {OWN}", False),
    (f"git --work-tree=. apply {OWN}", False),
    (f"git apply --unsafe-paths --directory=<SOURCE_DIR> {OWN}", True),
    (f"patch -p1 -i {OWN}", False),
])
def test_check_names_a_patch_just_when_git_skips_it(vc, command, skips):
    app = project(vc, command, GIT_STYLE)
    assert vc("check", app).stderr.count("`git apply` skips") == skips
    assert built(app)["a.txt"] == ("old\n" if skips else "new\n")
