"""Real Bazel and real CMake build a program that shows an updated dependency with its patch."""

import subprocess

import pytest

from bazel import PROGRAM_RULE, Bazel
from checkout import HTTP, Checkout, Library
from cmake import CMake, each_cmake
from upstream import diff

MAIN = '#include <stdio.h>\nconst char *dep (void);\nint main (void) { fputs (dep (), stdout); }\n'
PROGRAM = {"main.c": MAIN, "rule.bzl": PROGRAM_RULE, "BUILD":
           'load(":rule.bzl", "program")\nprogram(name = "p", srcs = ["main.c", "@dep//:a.c"])\n'}


def source(version, word="plain"):
    return f'const char *\ndep (void)\n{{\n  return\n    "{version}"\n    ""\n    " {word}";\n}}\n'


def library(folder):
    """Its second release changes the context of PATCH, which no build then takes."""
    dep = Library(folder, files={"a.c": source("one"), "BUILD": 'exports_files(["a.c"])\n',
                                 "WORKSPACE": "", "CMakeLists.txt": "add_library(dep a.c)\n"})
    dep.release("2.0", {"a.c": source("two")})
    return dep


PATCH = {"fix.patch": diff(source("one"), source("one", "patched"))}


def local(vc, declaration):
    """A copy of the archive whose name has its version, and that a build can read."""
    for version in ("1.0", "2.0"):
        (vc.folder / f"dep-{version}.tar.gz").symlink_to(
            f"forge/acme/dep/archive/refs/tags/v{version}.tar.gz")
    return declaration.replace("https://github.com/acme/dep/archive/refs/tags/v",
                               f"file://{vc.folder}/dep-")


def add_patch(app):
    file = app.edit("dep") / "a.c"
    file.write_text(file.read_text().replace('""', '" saved"'))
    app("save", "--name", "more")


@pytest.mark.parametrize("version", ["6.5.0", "7.7.1"])
def test_bazel_builds_an_updated_workspace(vc, version):
    bazel, dep = Bazel(version, vc.folder / "bazel"), library(vc.folder)
    app = Checkout(vc, {"WORKSPACE": HTTP + local(vc, dep.bazel("fix.patch")), **PROGRAM, **PATCH},
                   "--upstream", f"dep={dep.repo}")
    app("update")
    add_patch(app)
    assert bazel.run_program(app.root, "p") == "two saved patched"


@pytest.mark.parametrize("version", ["6.5.0", "7.7.1"])
def test_bazel_builds_an_updated_module(vc, version):
    bazel, dep = Bazel(version, vc.folder / "bazel", bzlmod=True), library(vc.folder)
    for release in ("1.0", "2.0"):
        dep.publish(vc.folder / "registry", release)
    module = ('bazel_dep(name = "dep", version = "1.0")\nsingle_version_override(\n'
              '    module_name = "dep", patches = ["//:fix.patch"], patch_strip = 1)\n')
    app = Checkout(vc, {"MODULE.bazel": module, "WORKSPACE": "", **PROGRAM, **PATCH},
                   "--registry", vc.folder / "registry")
    app("update")
    add_patch(app)
    registry = f"--registry=file://{vc.folder}/registry"
    assert bazel.run_program(app.root, "p", registry) == "two saved patched"


@each_cmake
def test_cmake_builds_each_change_in_the_same_folder(vc, which):
    cmake, dep = CMake(which), library(vc.folder)
    text = ("cmake_minimum_required(VERSION 3.24)\nproject(app C)\ninclude(FetchContent)\n"
            + local(vc, dep.cmake("fix.patch")) + "FetchContent_MakeAvailable(dep)\n"
            "add_executable(p main.c)\ntarget_link_libraries(p dep)\n")
    app = Checkout(vc, {"CMakeLists.txt": text, "main.c": MAIN, **PATCH},
                   "--upstream", f"dep={dep.repo}")

    def shown():
        cmake.build(app.root, vc.folder / "build")
        return subprocess.check_output([vc.folder / "build/p"], text=True)

    assert shown() == "one patched"
    app("update")
    assert shown() == "two patched"
    add_patch(app)
    assert shown() == "two saved patched"
    (app.edit("dep") / "a.c").write_text(source("two", "amended").replace('""', '" saved"'))
    app("save", "--amend", "--name", "fix")
    assert shown() == "two saved amended"
