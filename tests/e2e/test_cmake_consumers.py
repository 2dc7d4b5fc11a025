"""Real CMake on what vendorctl hands it: a mirror, an export and the package."""

import shutil
import subprocess

import pytest

from cmake import PROJECT, CMake, each_cmake
from server import Server
from support import (ROOT, Exec, Link, archive_source, commit, git, read_files, sha256, write_files,
                     write_recipe, write_tar)

HOST = "https://downloads.invalid"
QUIET = 'CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND ""'


def mirrored_project(vc):
    """A project that downloads in every way, and its moved mirror. The origin is gone."""
    origin = vc.folder / "origin"
    pin = {name: f"URL {HOST}/{name}/v1.tar.gz URL_HASH SHA256="
           + sha256(write_tar(origin / name / "v1.tar.gz", {"name": name + "\n"}))
           for name in ("by_url", "external", "child")}
    local = write_tar(origin / "local.tar.gz", {"name": "local"})
    write_files(origin, {"plain.h": "plain", "script.h": "script"})
    head = commit(origin / "repo", {"name": "git"})
    git(origin / "repo", "tag", "v1")
    tree = write_files(vc.folder / "tree", {
        "CMakeLists.txt": PROJECT + f"""include(FetchContent)
            include(ExternalProject)
            FetchContent_Declare(by_url {pin["by_url"]}
              PATCH_COMMAND patch -p1 -i ${{CMAKE_SOURCE_DIR}}/p.patch)
            FetchContent_Declare(by_git GIT_REPOSITORY {HOST}/repo GIT_TAG v1 GIT_SHALLOW ON)
            FetchContent_Declare(local URL {local.as_uri()})
            FetchContent_MakeAvailable(by_url by_git local)
            ExternalProject_Add(by_path URL {local} SOURCE_DIR by_path {QUIET})
            ExternalProject_Add(external {pin["external"]} SOURCE_DIR external {QUIET})
            ExternalProject_Add(cloned GIT_REPOSITORY {HOST}/repo GIT_TAG {head}
              SOURCE_DIR cloned {QUIET})
            file(DOWNLOAD {HOST}/plain.h ${{CMAKE_BINARY_DIR}}/plain.h STATUS status)
            file(WRITE ${{CMAKE_BINARY_DIR}}/said "${{status}}" "" "\\\\ \\${{x}} ]==]")
            configure_file(child.in child/CMakeLists.txt)
            set(there WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}} COMMAND_ERROR_IS_FATAL ANY)
            execute_process(COMMAND ${{CMAKE_COMMAND}} -GNinja -S child -B child ${{there}})
            execute_process(COMMAND ${{CMAKE_COMMAND}} --build child ${{there}})
            execute_process(COMMAND ${{CMAKE_COMMAND}} -P ${{CMAKE_SOURCE_DIR}}/get.cmake script.h
              ${{there}})
            """,
        "child.in": PROJECT + "include(ExternalProject)\n"
        f"ExternalProject_Add(child {pin['child']} SOURCE_DIR got {QUIET})",
        "get.cmake": f"file(DOWNLOAD {HOST}/script.h ./${{CMAKE_ARGV3}})",
        "p.patch": "--- a/name\n+++ b/name\n@@ -1 +1 @@\n-by_url\n+patched\n"})
    vc("mirror", "add", "first", tree, "--rewrite", f"{HOST}={origin.as_uri()}")
    shutil.rmtree(origin)
    return tree, (vc.folder / "first").rename(vc.folder / "it's moved")


def configuration(vc, mirror):
    text = vc("mirror", "config", mirror, "--for", "cmake").stdout
    return write_files(vc.folder, {"m.cmake": text}) / "m.cmake"


def assert_all_came(build):
    expected = {"_deps/by_url-src/name": "patched\n", "_deps/by_git-src/name": "git",
                "external/name": "external\n", "cloned/name": "git", "child/got/name": "child\n",
                "_deps/local-src/name": "local", "by_path/name": "local",
                "plain.h": "plain", "script.h": "script", "said": '0;"No error"\\ ${x} ]==]'}
    assert {name: (build / name).read_text() for name in expected} == expected


@each_cmake
def test_an_unchanged_project_builds_from_a_mirror_with_no_network(vc, which):
    cmake = CMake(which)
    tree, mirror = mirrored_project(vc)
    before = read_files(mirror)
    cmake.build(tree, vc.folder / "build", "-C", configuration(vc, mirror))
    assert_all_came(vc.folder / "build")
    (vc.folder / "build/plain.h").unlink()
    cmake(vc.folder / "build")
    assert_all_came(vc.folder / "build")
    assert read_files(mirror) == before


def test_several_local_archives_share_one_watch(vc):
    tree, mirror = mirrored_project(vc)
    said = CMake()("-C", configuration(vc, mirror), "-S", tree, "-B", vc.folder / "b", "--trace")
    own = [line for line in said.splitlines() if "variable_watch(_EP_URL" in line]
    assert len([line for line in own if "/b/CMakeFiles/vendorctl-mirror/" in line]) <= 1 <= len(own)


def test_a_mirror_behind_a_web_server_serves_cmake_too(vc):
    cmake = CMake()
    tree, mirror = mirrored_project(vc)
    with Server(root=mirror) as server:
        cmake.build(tree, vc.folder / "build", "-C", configuration(vc, server.url), isolated=False)
    assert_all_came(vc.folder / "build")


def test_cmake_still_checks_hashes(vc):
    cmake = CMake()
    tree, mirror = mirrored_project(vc)
    for path in mirror.glob("sha256/*/v1.tar.gz"):
        path.unlink()
        write_tar(path, {"name": "by_url\n", "extra": ""})
    said = cmake("-C", configuration(vc, mirror), "-S", tree, "-B", vc.folder / "b", check=False)
    assert "does not match" in said


@each_cmake
def test_an_export_gives_the_trees_that_apply_gives(vc, which):
    cmake = CMake(which)
    files = {"a.c": "one\r\ntwo\r\n", "gone": "x", "docs/d": "d", "run": Exec("#"),
             "l": Link("a.c")}
    write_files(vc.folder, {"blob": b"\0\1\xff", "empty": "", "single.h": "h"})
    steps = [{"replace": "a.c", "old": "two", "new": "2"}, {"append": "a.c", "text": "3"},
             {"delete": ["gone"]}, {"copy": "blob", "to": "sub/é b"}, {"copy": "empty", "to": "e"}]
    write_recipe(vc.folder / "vendor.yaml", {
        "packed": archive_source(vc.folder / "a b.tar.gz", files, exclude=["docs/**"], steps=steps),
        "cloned": {"git": "repo", "commit": commit(vc.folder / "repo", files), "steps": steps},
        "single": {"file": "single.h", "sha256": sha256(vc.folder / "single.h")}})
    vc("apply", "-o", "applied")
    vc("export", "--as", "cmake", "--to", "app/out")
    write_files(vc.folder, {"app/CMakeLists.txt": PROJECT + "include(out/vendored.cmake)\n"
                            "FetchContent_MakeAvailable(packed cloned single)"})
    for _ in range(2):
        cmake.build(vc.folder / "app", vc.folder / "build")
    for name in ("packed", "cloned", "single"):
        fetched = read_files(vc.folder / f"build/_deps/{name}-src")
        assert fetched == read_files(vc.folder / "applied" / name)


def test_an_export_says_what_cmake_cannot_unpack(vc):
    source = archive_source(vc.folder / "a.tar.gz", {"sub/a": "", "b": ""}, strip_prefix="top/sub")
    write_recipe(vc.folder / "vendor.yaml", {"s": source})
    assert "strip_prefix" in vc("export", "--as", "cmake", "--to", "out", exit=1).stderr


@pytest.mark.parametrize("call", ["RECIPE vendor.yaml", ""])
def test_the_package_applies_again_and_rebuilds_only_what_changed(vc, call):
    cmake = CMake()

    def patch(number):
        return f"--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-int a = 0;\n+int a = {number};\n"

    library = {"a.c": "int a = 0;\n", "main.c": "extern int a;\nint main(void) { return a; }\n",
               "CMakeLists.txt": "add_executable(p a.c main.c)\n"}
    app, build = vc.folder / "app", vc.folder / "build"
    source = archive_source(vc.folder / "l.tar.gz", library, steps=[{"patch": "a.patch"}])
    write_recipe(app / "vendor.yaml", {"lib": source})
    write_files(app, {"a.patch": patch(1), "CMakeLists.txt": PROJECT.replace("NONE", "C")
                      + f"find_package(Vendorctl REQUIRED)\nvendorctl_apply({call})\n"
                      "add_subdirectory(${lib_SOURCE_DIR})"})
    cmake.build(app, build, f"-DVendorctl_DIR={ROOT}/cmake", env=vc.env)
    assert "no work" in cmake("--build", build, env=vc.env)
    write_files(app, {"a.patch": patch(2)})
    said = cmake("--build", build, env=vc.env)
    assert "a.c.o" in said and "main.c.o" not in said
    assert subprocess.run([build / "lib/p"]).returncode == 2
