"""`dependencies:` on CMake declarations, as text and with real CMake."""

import shutil

import pytest

from cmake import PROJECT, CMake, each_cmake, without_refetch
from support import archive_source, commit, git, read_files, sha256, write_recipe, write_tar

LINES = "one\ntwo\nthree\n"
CARRIED = "--- a/a.txt\n+++ b/a.txt\n@@ -1,3 +1,3 @@\n-one\n+ONE\n two\n three\n"
FETCH = PROJECT + "include(FetchContent)\n"
MAKE = "\nFetchContent_MakeAvailable(lib)\n"
WRAPPER = ("function(get name)\n  cmake_parse_arguments(ARG \"\" NOTE \"\" ${ARGN})\n"
           "  FetchContent_Declare(${name} ${ARG_UNPARSED_ARGUMENTS})\nendfunction()\n")
REBUILDER = """function(get name)
  set(keys GIT_REPOSITORY GIT_TAG URL URL_HASH)
  cmake_parse_arguments(ARG "" "${keys}" "" ${ARGN})
  foreach(key ${keys})
    if(ARG_${key})
      list(APPEND all ${key} ${ARG_${key}})
    endif()
  endforeach()
  FetchContent_Declare(${name} ${all})
endfunction()
"""
BY_POSITION = ("function(get name url hash)\n  FetchContent_Declare(${name} URL ${url} "
               "URL_HASH SHA256=${hash})\nendfunction()\n")


def replace(new):
    return {"steps": [{"replace": "a.txt", "old": "two", "new": new}]}


class Project:
    """In its files, @1 and @2 are the URLs of a library's versions, and #1 and #2 their hashes."""

    def __init__(self, vc):
        self.vc, self.tree, self.build = vc, vc.folder / "a b/app", vc.folder / "a b/build"
        self.archives = {v: write_tar(vc.folder / f"v{v}/lib-{v}.tar.gz", {"a.txt": LINES, "v": v})
                         for v in "12"}
        self.pin = {"pin": {"archive": self.fill("@2"), "sha256": self.fill("#2")}}

    def fill(self, text):
        for version, path in self.archives.items():
            text = text.replace(f"@{version}", path.as_uri()).replace(f"#{version}", sha256(path))
        return text.replace("@/", self.vc.folder.as_uri() + "/")

    def apply(self, text, change, *flags, exit=0, **files):
        files = {"CMakeLists.txt": text, "c.patch": CARRIED, **files}
        source = archive_source(self.vc.folder / "app.tar.gz",
                                {name: self.fill(text) for name, text in files.items()})
        write_recipe(self.vc.folder / "vendor.yaml",
                     {"app": {**source, "dependencies": {"lib": change}}})
        said = self.vc("apply", "-o", self.tree.parent, *flags, exit=exit).stderr
        return said if exit else (self.tree / "CMakeLists.txt").read_text()

    def fetched(self, folder="_deps/lib-src"):
        return read_files(self.build / folder)


@pytest.fixture
def project(vc):
    return Project(vc)


@pytest.mark.parametrize("before, after", [
    ('set(V 1)\nset(H "#1")\n'
     'FetchContent_Declare(lib URL @/v${V}/lib-${V}.tar.gz URL_HASH SHA256=${H})',
     'set(V 2)\nset(H "#2")\n'
     'FetchContent_Declare(lib URL @/v${V}/lib-${V}.tar.gz URL_HASH SHA256=${H})'),
    ("set(U @1)\nFetchContent_Declare(lib URL ${U})\nFetchContent_Declare(other URL ${U})",
     "set(U @1)\nFetchContent_Declare(lib URL @2 URL_HASH SHA256=#2)\n"
     "FetchContent_Declare(other URL ${U})"),
    (f"ExternalProject_Add(lib\n  URL @1\n      @1.old\n  URL_MD5 {'0' * 32}\n)",
     "ExternalProject_Add(lib\n  URL @2\n  URL_HASH SHA256=#2\n)"),
    ("FetchContent_Declare(lib\n  GIT_REPOSITORY x\n  GIT_TAG v1\n  GIT_SHALLOW ON\n  SYSTEM)",
     "FetchContent_Declare(lib\n  URL @2 URL_HASH SHA256=#2\n  SYSTEM)"),
    (REBUILDER + "get(lib GIT_REPOSITORY x GIT_TAG v1)",
     REBUILDER + "get(lib URL @2 URL_HASH SHA256=#2)"),
    (BY_POSITION + "get(lib @1 #1)\nget(other @1 #1)",
     BY_POSITION + "get(lib @2 #2)\nget(other @1 #1)"),
])
def test_a_new_pin_lands_where_the_old_one_was_written(project, before, after):
    assert project.apply(before, project.pin) == project.fill(after)


def test_a_commit_replaces_a_tag_and_ends_shallow_cloning(project, tmp_path):
    new = commit(tmp_path / "repo", {"a.txt": LINES})
    text = (f'set(T "v1")\nCPMAddPackage(NAME lib GIT_REPOSITORY {tmp_path}/repo\n'
            "  GIT_TAG ${T} GIT_SHALLOW ON)")
    expected = text.replace('"v1"', f'"{new}"').replace(" ON", " FALSE")
    assert project.apply(text, {"pin": {"commit": new}}) == expected


@pytest.mark.parametrize("before, after", [
    ("get(lib @\n  PATCH_COMMAND git apply ${D}/c.patch || true\n)", "get(lib @\n)"),
    ("get(lib @ PATCH_COMMAND patch -p1 -i ${D}/c.patch COMMAND touch x)",
     "get(lib @ PATCH_COMMAND touch x)"),
    ("get(lib @ PATCH_COMMAND touch x && patch -p1 < ${D}/c.patch)",
     "get(lib @ PATCH_COMMAND touch x)"),
    ("set(APPLY git apply)\nget(lib @ PATCH_COMMAND touch x && ${APPLY} ${D}/c.patch)",
     "set(APPLY git apply)\nget(lib @ PATCH_COMMAND touch x)"),
    ("set(FIX ${D}/c.patch)\nget(lib @ PATCH_COMMAND git apply ${FIX})", "get(lib @)"),
    ("set(PATCH_IT)\nif(WIN32)\n  find_program(GIT git)\n  if(GIT)\n"
     "    set(PATCH_IT ${GIT} apply ${D}/c.patch)\n  endif()\nendif()\n"
     "get(lib @ PATCH_COMMAND ${PATCH_IT})", "get(lib @)"),
    ("if(WIN32)\n  set(more && git apply ${D}/c.patch)\nendif()\n"
     "get(lib @ PATCH_COMMAND touch x ${more})", "get(lib @ PATCH_COMMAND touch x)"),
    ("CPMAddPackage(NAME lib @ PATCHES c.patch)", "CPMAddPackage(NAME lib @)"),
])
def test_a_dropped_patch_takes_its_command_along(project, before, after):
    def spelled(text):
        text = text.replace("get(", "FetchContent_Declare(")
        return "set(D ${CMAKE_SOURCE_DIR})\n" + text.replace(" @", " URL @1 URL_HASH SHA256=#1")
    text = project.apply(spelled(before), {"drop_patches": ["c.patch"]})
    assert without_refetch(text) == project.fill(spelled(after))


@pytest.mark.parametrize("text", [
    'CPMAddPackage("@1#SHA256=#1")',
    'CPMAddPackage(NAME lib URL @1 URL_HASH SHA256=#1 OPTIONS "A ON")',
    "CPMAddPackage(NAME lib URL @1 URL_HASH SHA256=#1 PATCHES c.patch)",
    'FetchContent_Declare(lib URL @1 URL_HASH SHA256=#1 PATCH_COMMAND "" FIND_PACKAGE_ARGS)',
    BY_POSITION + "get(lib @1 #1)",
])
def test_a_patch_is_wired_where_the_command_reads_it(project, text):
    project.apply(text, replace("TWO"))
    found, = project.vc.json("deps", project.tree)["dependencies"]
    assert found["patches"][-1] == "third_party/vendorctl/lib.patch"


def test_a_refusal_names_the_download_that_would_change_too(project):
    text = ("foreach(name lib other)\n"
            "  FetchContent_Declare(${name} URL @1 URL_HASH SHA256=#1)\nendforeach()")
    said = project.apply(text, project.pin, exit=1)
    assert "CMakeLists.txt:2" in said and "other is made from the same text" in said
    assert not project.tree.exists()


@each_cmake
def test_the_patch_step_works_in_a_repository_and_follows_changes(project, which, tmp_path):
    cmake = CMake(which)
    git(tmp_path, "init", "-q")
    text = FETCH + WRAPPER + "get(lib URL @1 URL_HASH SHA256=#1 NOTE n)" + MAKE
    for word in ("TWO", "2"):
        project.apply(text, replace(word))
        cmake.build(project.tree, project.build)
        assert project.fetched() == {"a.txt": f"one\n{word}\nthree\n", "v": "1"}


@each_cmake
def test_a_clone_is_patched_once_however_often_the_step_runs(project, which, tmp_path):
    cmake = CMake(which)
    commit(tmp_path / "repo", {"a.txt": LINES})
    project.apply(FETCH + f"FetchContent_Declare(lib GIT_REPOSITORY {tmp_path}/repo GIT_TAG "
                  f"{git(tmp_path / 'repo', 'rev-parse', 'HEAD')})" + MAKE,
                  replace("TWO"))
    times = set()
    for _ in range(2):
        cmake.build(project.tree, project.build)
        times.add((project.build / "_deps/lib-src/a.txt").stat().st_mtime_ns)
    assert project.fetched() == {"a.txt": "one\nTWO\nthree\n"} and len(times) == 1


def test_the_script_falls_back_on_patch_and_fails_loudly(project, tmp_path):
    cmake = CMake()
    project.apply("FetchContent_Declare(lib URL @1 URL_HASH SHA256=#1)", replace("TWO"))
    (tmp_path / "a.txt").write_text(LINES)
    folder = project.tree / "third_party/vendorctl"
    step = [f"-DSTATE={tmp_path}/state", "-DGIT=", "-P", folder / "apply-patches.cmake",
            folder / "lib.patch", "x"]
    for _ in range(2):
        cmake(*step, cwd=tmp_path)
        shutil.rmtree(tmp_path / "state")
    assert (tmp_path / "a.txt").read_text() == "one\nTWO\nthree\n"
    (tmp_path / "a.txt").write_text("other\n")
    assert "does not fit" in " ".join(cmake(*step, cwd=tmp_path, check=False).split())


CHILD = {"cmake/child.in": PROJECT + """include(ExternalProject)
ExternalProject_Add(lib URL @1 URL_HASH SHA256=#1 SOURCE_DIR "${CMAKE_BINARY_DIR}/lib"
  PATCH_COMMAND patch -p1 -i "${CMAKE_SOURCE_DIR}/c.patch"
  CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
"""}
PARENT = PROJECT + """configure_file(cmake/child.in child/CMakeLists.txt)
execute_process(COMMAND ${CMAKE_COMMAND} -GNinja -S child -B child
  WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
execute_process(COMMAND ${CMAKE_COMMAND} --build child WORKING_DIRECTORY ${CMAKE_BINARY_DIR})
"""


@pytest.mark.parametrize("change, words", [({}, ["TWO"]),
                                           ({"vendor": "third_party/lib"}, ["TWO", "2"])])
def test_a_child_process_keeps_its_own_patch_and_gets_ours(project, change, words):
    cmake = CMake()
    for word in words:
        project.apply(PARENT, {**change, **replace(word)}, **CHILD)
        cmake.build(project.tree, project.build)
        assert project.fetched("lib")["a.txt"] == f"ONE\n{word}\nthree\n"


@each_cmake
def test_a_shared_wrapper_is_given_a_vendored_folder_as_its_url(project, which):
    cmake = CMake(which)
    for word in ("TWO", "2"):
        project.apply(FETCH + BY_POSITION + "get(lib @1 #1)\nget(other @2 #2)" + MAKE,
                      {"vendor": "v", **replace(word)})
        cmake.build(project.tree, project.build)
        assert project.fetched()["a.txt"] == f"one\n{word}\nthree\n"


def test_each_branch_that_declares_a_library_is_vendored(project):
    declare = "FetchContent_Declare(lib URL @1 URL_HASH SHA256=#1)\n"
    text = project.apply(f"if(WIN32)\n{declare}else()\n{declare}endif()", {"vendor": "v"})
    assert text.count("SOURCE_DIR") == 2


@each_cmake
def test_a_vendored_library_is_used_in_place(project, which):
    cmake = CMake(which)
    project.apply(FETCH + "FetchContent_Declare(lib URL @1 URL_HASH SHA256=#1)" + MAKE
                  + 'message("at ${lib_SOURCE_DIR}.")', {"vendor": "v"})
    project.archives["1"].unlink()
    assert f"at {project.tree}/v." in cmake.build(project.tree, project.build)
