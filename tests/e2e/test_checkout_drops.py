"""What is left of a checkout's patch step when a patch has nothing more to do."""

import pytest

from checkout import CMAKE, Checkout, Library, cmake_project
from cmake import CMake
from support import sha256
from upstream import change, diff, lines

GLOB = "file(GLOB patches ${CMAKE_CURRENT_LIST_DIR}/patches/*.patch)\n"
PATCHES = {"patches/a.patch": change(n5="five"), "patches/b.patch": change(n20="twenty")}


def globbing(vc, dep, calls, patches):
    pin = f"URL file://{dep.archive('1.0')} URL_HASH SHA256={sha256(dep.archive('1.0'))}"
    text = CMAKE + GLOB + calls.replace("<pin>", pin) + "\nFetchContent_MakeAvailable(dep)\n"
    return Checkout(vc, {"CMakeLists.txt": text, **patches})


def configured(app):
    """The dependency's file, as real CMake leaves it."""
    folder = app.root.parent / "build"
    CMake()("-S", app.root, "-B", folder, input="")
    return (folder / "_deps/dep-src/a.c").read_text()


@pytest.mark.parametrize("command, count", [
    ("git apply ${patches}", 1), ("git apply ${patches}", 2), ("patch -p1 -i ${patches}", 1)])
def test_a_command_goes_with_the_last_patch_that_its_glob_finds(vc, tmp_path, command, count):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="five", n20="twenty")})
    app = globbing(vc, dep, f"FetchContent_Declare(dep <pin> PATCH_COMMAND {command})",
                   dict(list(PATCHES.items())[:count]))
    app("rebase", "--to", f"dep=file://{dep.archive('2.0')}")
    assert "PATCH_COMMAND" not in app.read("CMakeLists.txt")
    assert configured(app) == lines(n5="five", n20="twenty")


def test_a_command_stays_while_its_glob_finds_another_patch(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="five")})
    app = globbing(vc, dep, "FetchContent_Declare(dep <pin> PATCH_COMMAND git apply ${patches})",
                   PATCHES)
    app("rebase", "--to", f"dep=file://{dep.archive('2.0')}")
    assert app.changed() == ["CMakeLists.txt", "patches/a.patch"]
    assert configured(app) == lines(n5="five", n20="twenty")


def test_a_wrapper_that_needs_a_patch_is_never_left_without_one(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="five")})
    app = globbing(vc, dep, "set(step PATCH_COMMAND git apply ${patches})\n"
                   "FetchContent_Declare(dep <pin> ${step})",
                   {"patches/a.patch": change(n5="five")})
    run = app("rebase", "--to", f"dep=file://{dep.archive('2.0')}", exit=1)
    assert "cannot be edited safely to drop a patch" in run.stderr and app.changed() == []


def applying(name):
    return f"  COMMAND git apply\n    ${{CMAKE_CURRENT_LIST_DIR}}/patches/{name}.patch\n"


@pytest.mark.parametrize("next_comment, left", [
    ("  # For B.\n", "  # For B.\n"), ("", "  # For A,\n  # which is old.\n")])
def test_a_comment_goes_with_its_command_unless_it_may_cover_the_next(
        vc, tmp_path, next_comment, left):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="five")})
    start = "  # Start.\n  PATCH_COMMAND git init -q\n"
    step = start + "  # For A,\n  # which is old.\n" + applying("a") + next_comment + applying("b")
    app = cmake_project(vc, dep.cmake().replace(")\n", f"\n{step})\n"), files=PATCHES)
    app("rebase", "--to", "dep=v2.0")
    assert app.read("CMakeLists.txt").endswith(start + left + applying("b") + ")\n")


def carrying_what_the_pin_has(vc, tmp_path, new):
    without = '#include "a.h"\n#include <limits>\n// one\n// two\n// three\n'
    pinned = without.replace("// one", "#include <cassert>\n// one")
    dep = Library(tmp_path, files={"a.c": pinned})
    dep.release("2.0", {"a.c": without.replace("#include <limits>", new)})
    declaration = dep.cmake("a.patch").replace("git apply", "patch -N -p1 -i")
    return cmake_project(vc, declaration.replace("a.patch", "a.patch || true"),
                         files={"a.patch": diff(without, pinned)})


def test_a_patch_that_the_pin_has_is_not_fitted_in_again_by_fuzz(vc, tmp_path):
    app = carrying_what_the_pin_has(vc, tmp_path, "#include <cassert>\n#include <limits>")
    assert app.json("outdated")["results"][0]["verdict"] == "conflict"
    [result] = app.json("rebase", "--to", "dep=v2.0", exit=1)["results"]
    assert "has its change already" in result["message"] and app.changed() == []
    app("rebase", "--skip")
    assert "a.patch" not in app.read("CMakeLists.txt")


def test_a_patch_that_the_pin_has_stays_if_upstream_has_undone_it(vc, tmp_path):
    app = carrying_what_the_pin_has(vc, tmp_path, "#include <limits>")
    app("rebase", "--to", "dep=v2.0")
    assert app.files_of("dep").count("<cassert>") == 1


def test_a_patch_that_stays_but_now_needs_fuzz_is_named(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n2="theirs")})
    app = cmake_project(vc, dep.cmake("a.patch").replace("git apply", "patch -p1 -i"),
                        files={"a.patch": diff(lines(), lines(n5="ours"))})
    assert "only with fuzz" in app("rebase", "--to", "dep=v2.0").stderr
    assert app.changed() == ["CMakeLists.txt"]
