"""A configured build folder follows each change to the patches and pins of a checkout."""

import subprocess

import pytest

from checkout import Checkout, Library
from cmake import CMake, each_cmake
from support import sha256
from upstream import change, lines

# Under the policies of 4.1, the newest CMake fetches with no sub-build.
START = ("cmake_minimum_required(VERSION 3.24...4.1)\nproject(app NONE)\n"
         "include(FetchContent)\ninclude(ExternalProject)\n")
FETCHED = "FetchContent_Declare(Dep %s)\nFetchContent_MakeAvailable(Dep)\n"
EXTERNAL = ("ExternalProject_Add(Dep %s SOURCE_DIR _deps/dep-src\n"
            '  CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")\n')
OWN = " PATCH_COMMAND patch -p1 -i ${CMAKE_CURRENT_LIST_DIR}/own.patch"


class Story:
    """The build folder is inside the checkout, where a plain `git apply` would skip files."""

    def __init__(self, vc, which, form, clone, more=""):
        self.dep, self.clone, self.cmake = Library(vc.folder), clone, CMake(which)
        archive = self.dep.archive("1.0")
        pin = (f"GIT_REPOSITORY {self.dep.repo} GIT_TAG v1.0" if clone
               else f"URL {archive.as_uri()} URL_HASH SHA256={sha256(archive)}")
        self.app = Checkout(vc, {"CMakeLists.txt": START + form % (pin + more),
                                 ".gitignore": "build\n", "own.patch": change(n5="own")})

    def shows(self, **words):
        build = self.app.root / "build"
        self.cmake.build(self.app.root, build)
        assert (build / "_deps/dep-src/a.c").read_text() == lines(**words)

    def save(self, *flags, **words):
        (self.app.edit("Dep") / "a.c").write_text(lines(**words))
        self.app("save", *flags)
        self.shows(**words)

    def move(self, version, **words):
        self.dep.release(version, {"a.c": lines(**words)})
        target = f"v{version}" if self.clone else self.dep.archive(version).as_uri()
        self.app("rebase", "--to", f"Dep={target}")


each_form = pytest.mark.parametrize("form", [FETCHED, EXTERNAL], ids=["fetched", "external"])
each_kind = pytest.mark.parametrize("clone", [False, True], ids=["archive", "clone"])


@each_cmake
@each_form
@each_kind
def test_a_first_patch_is_added_amended_carried_along_and_dropped(vc, which, form, clone):
    story = Story(vc, which, form, clone)
    story.shows()
    story.save("--name", "a.patch", n10="first")
    story.save("--amend", n10="second")
    story.shows(n10="second")
    story.move("2.0", n8="theirs")
    story.shows(n8="theirs", n10="second")
    story.save("--amend", n8="theirs")
    assert story.app.declared("Dep")["patches"] == []


@each_cmake
@each_form
@each_kind
def test_the_projects_own_command_never_meets_patched_sources(vc, which, form, clone):
    story = Story(vc, which, form, clone, OWN)
    story.shows(n5="own")
    story.save("--amend", "--name", "own.patch", n5="amended")
    story.save("--name", "b.patch", n5="amended", n15="new")
    story.shows(n5="amended", n15="new")
    story.move("2.0", n5="amended", n13="theirs")
    story.shows(n5="amended", n13="theirs", n15="new")


@pytest.mark.parametrize("flag, code", [("", 0), ("-p1", 1)])
def test_git_strips_nothing_from_a_name_with_no_folder_unless_told_to(vc, flag, code):
    story = Story(vc, "system", FETCHED, True, OWN.replace("patch -p1 -i", f"git apply {flag}"))
    hunks = change(n5="own").partition("@@")[2]
    (story.app.root / "own.patch").write_text(f"--- a.c\n+++ a.c_new\n@@{hunks}")
    story.app("check", exit=code)
    if code == 0:
        story.shows(n5="own")
        story.move("2.0", n3="theirs")
        story.shows(n3="theirs", n5="own")


@each_cmake
def test_a_patch_that_upstream_took_is_not_taken_out_of_the_new_clone(vc, which):
    story = Story(vc, which, FETCHED, True)
    story.save("--name", "a.patch", n5="fix")
    story.save("--name", "b.patch", n5="fix", n15="ours")
    story.move("2.0", n5="fix", n1="theirs")
    story.shows(n1="theirs", n5="fix", n15="ours")


@each_cmake
@pytest.mark.parametrize("more", [' UPDATE_COMMAND ""', " UPDATE_DISCONNECTED ON"])
def test_a_clone_that_is_never_updated_follows_its_pin(vc, which, more):
    story = Story(vc, which, FETCHED, True, more)
    story.shows()
    story.move("2.0", n1="theirs")
    story.shows(n1="theirs")


def test_an_archive_that_moves_needs_no_more_lines(vc):
    story = Story(vc, "system", FETCHED, False, OWN)
    story.move("2.0", n3="theirs")
    assert story.app.changed() == ["CMakeLists.txt"]
    assert "REFETCH" not in story.app.read("CMakeLists.txt")


def test_a_step_that_cleans_a_clone_never_cleans_the_project_around_it(vc):
    story = Story(vc, "system", FETCHED, True, OWN)
    story.save("--name", "b.patch", n5="own", n15="new")
    listing = story.app.root / "CMakeLists.txt"
    text = listing.read_text().replace(f"GIT_REPOSITORY {story.dep.repo} GIT_TAG v1.0",
                                       f"URL {story.dep.archive('1.0').as_uri()}")
    listing.write_text(text)
    subprocess.run(["cmake", "-S", story.app.root, "-B", story.app.root / "build/other"],
                   capture_output=True, check=False)
    assert (story.app.root / "build/other/_deps/dep-src/a.c").exists()
    assert listing.read_text() == text
