"""Code that CMake reaches in other ways than through a *.cmake file of the tree, and values that
depend on a policy or an option. In these, U stands for a host."""

import json
import re

import pytest

from cmake import CMake
from support import write_files
from test_cmake_deps import find, pins
from test_cmake_reading import needs_cmake

START = "cmake_minimum_required(VERSION 3.24)\nproject(app NONE)\ninclude(FetchContent)\n"
DECLARE = "FetchContent_Declare(x URL U/${V})\n"
WRAPPER = f"function(get V)\n{DECLARE}endfunction()\n"
MADE = "${CMAKE_BINARY_DIR}/made.cmake"
PRESET = json.dumps({"version": 3, "configurePresets": [
    {"name": "p", "toolchainFile": "${sourceDir}/t/tools.txt"}]})

# Each has the code after START, other files, flags, and the version of x.
CASES = [
    ("set(V 1)\ninclude(deps.txt)", {"deps.txt": DECLARE}, [], "1"),
    (f"set(V 0)\ninclude(x.inc)\n{DECLARE}", {"x.inc": "set(V 1)"}, [], "1"),
    ("include(d/x.inc)\nget(1)", {"d/x.inc": WRAPPER}, [], "1"),
    ("foreach(f a b)\ninclude(${f}.inc)\nendforeach()", {"a.inc": "set(V 1)", "b.inc": DECLARE},
     [], "1"),
    (f"set(V 1)\nconfigure_file(t.in made.cmake)\nset(V 2)\ninclude({MADE})", {"t.in": DECLARE},
     [], "1"),
    (f"set(V 1)\nconfigure_file(t.cmake.in made.cmake @ONLY)\nset(V 2)\ninclude({MADE})",
     {"t.cmake.in": DECLARE}, [], "2"),
    (f"set(V 0)\nset(W 1)\nset(F {MADE})\nconfigure_file(t.in ${{F}})\ninclude(${{F}})\n{DECLARE}",
     {"t.in": "@NOTHING@\nset(V @W@)"}, [], "1"),
    (f"file(WRITE {MADE} [[set(V 1)\n]])\nfile(APPEND {MADE} [[{DECLARE}]])\ninclude({MADE})", {},
     [], "1"),
    (f"file(WRITE {MADE} [[{WRAPPER}]])\ninclude({MADE})\nget(1)", {}, [], "1"),
    (f'set(W 1)\nfile(CONFIGURE OUTPUT made.cmake CONTENT "set(V @W@)")\ninclude({MADE})\n'
     + DECLARE, {}, [], "1"),
    (DECLARE, {"t/tools.txt": "set(V 1)", "CMakePresets.json": PRESET}, ["--preset", "p"], "1"),
    (DECLARE, {"t.cmake": "set(V 1)"}, ["-DCMAKE_TOOLCHAIN_FILE=TREE/t.cmake"], "1"),
    *[("", {"t.cmake": f"include(FetchContent)\nset(V 1)\n{DECLARE}"}, [f"-D{name}=t.cmake"], "1")
      for name in ("CMAKE_TOOLCHAIN_FILE", "CMAKE_PROJECT_INCLUDE", "CMAKE_PROJECT_INCLUDE_BEFORE",
                   "CMAKE_PROJECT_app_INCLUDE", "CMAKE_PROJECT_TOP_LEVEL_INCLUDES")],
    (f"set(CMAKE_PROJECT_INCLUDE t.txt)\nproject(more NONE)\n{DECLARE}", {"t.txt": "set(V 1)"}, [],
     "1"),
    (f"{WRAPPER}set(W 1)\ncmake_language(DEFER CALL get ${{W}})\nset(W 2)", {}, [], "2"),
    (f"{WRAPPER}cmake_language(DEFER ID_VAR id CALL get 1)\ncmake_language(DEFER CALL get 2)\n"
     "cmake_language(DEFER CANCEL_CALL ${id})", {}, [], "2"),
    ("add_subdirectory(d)\nset(V 2)", {"d/CMakeLists.txt": "set(V 1)\ncmake_language(DEFER "
     "DIRECTORY ${CMAKE_SOURCE_DIR} CALL FetchContent_Declare x URL U/${V})"}, [], "2"),
    ("add_subdirectory(d)\nset(V 2)", {"d/x.inc": DECLARE, "d/CMakeLists.txt":
     "cmake_language(DEFER CALL include ${CMAKE_CURRENT_LIST_DIR}/x.inc)\nset(V 1)"}, [], "1"),
    (f'string(REGEX REPLACE "^a" "" V aab)\n{DECLARE}', {}, [], "b"),
    (f'string(REGEX MATCHALL "^." L 12)\nlist(JOIN L . V)\n{DECLARE}', {}, [], "1.2"),
    (f'set(V 001)\nlist(TRANSFORM V REPLACE "^0" "")\n{DECLARE}', {}, [], "1"),
    (f"if(RC)\nset(S -rc)\nendif()\nset(V 1${{S}})\n{DECLARE}", {}, ["-DRC=OFF"], "1"),
]


def in_tree(vc, flags):
    return [flag.replace("TREE", str(vc.folder / "tree")) for flag in flags]


@pytest.mark.parametrize("code, files, flags, version", CASES)
def test_the_download_is_found(vc, code, files, flags, version):
    found = find(vc, {"CMakeLists.txt": START + code, **files}, *in_tree(vc, flags))
    assert pins(found) == [f"x {version}"] and found["unresolved"] == []


@needs_cmake
@pytest.mark.parametrize("code, files, flags, version", CASES)
def test_cmake_itself_declares_it_so(vc, code, files, flags, version):
    tree = write_files(vc.folder / "tree", {"CMakeLists.txt": START + code, **files})
    trace = CMake()("-B", "build", "--trace-expand", *in_tree(vc, flags), cwd=tree)
    assert set(re.findall(r":  FetchContent_Declare\(x URL U/(\S*) \)", trace)) == {version}


def test_a_download_in_an_included_template_is_shown_there(vc):
    found = find(vc, {"CMakeLists.txt": f"set(V 1)\nconfigure_file(t.cmake.in made.cmake)\n"
                                        f"include({MADE})", "t.cmake.in": DECLARE})
    assert [d["file"] for d in found["dependencies"]] == ["t.cmake.in"]


@pytest.mark.parametrize("code, flags, words", [
    (f"execute_process(COMMAND generate)\ninclude({MADE} OPTIONAL)", [], "when CMake runs"),
    ("include(${WHERE}/more.cmake)", [], "needs a variable"),
    ("include(submodule/more.cmake)", [], "is not in the tree"),
    ("include(One)\ninclude(Two)", [], "One is not in the tree (and 1 more like it)"),
    ("include(notes.txt)", [], "cannot be read"),
    ("", ["-DCMAKE_TOOLCHAIN_FILE=/elsewhere/notes.txt"], "is not in the tree"),
    ("cmake_language(DEFER CALL ${CMAKE_WHAT})", [], "deferred"),
])
def test_code_that_cannot_be_read_is_unresolved(vc, code, flags, words):
    found = find(vc, {"CMakeLists.txt": START + code, "notes.txt": "no (code"}, *flags)
    assert [words in entry["reason"] for entry in found["unresolved"]] == [True]


@pytest.mark.parametrize("code", [
    "include(GNUInstallDirs)\ninclude(${CMAKE_ROOT}/Modules/CPack.cmake)",
    "include(local.cmake OPTIONAL)",
    "if(EXISTS ${CMAKE_SOURCE_DIR}/local.cmake)\ninclude(local.cmake)\nendif()",
])
def test_cmakes_own_modules_and_files_that_may_be_absent_are_no_loss(vc, code):
    assert find(vc, START + code)["unresolved"] == []


@pytest.mark.parametrize("policy, versions", [
    ("", "b"),
    ("cmake_minimum_required(VERSION 4.1)", "ab"),
    ("cmake_minimum_required(VERSION 3.20...4.1)", "b ab"),
    ("cmake_minimum_required(VERSION 4.1)\ncmake_policy(SET CMP0186 OLD)", "b"),
    ("if(POLICY CMP0186)\ncmake_policy(SET CMP0186 NEW)\nendif()", "b ab"),
    ("cmake_policy(PUSH)\ncmake_policy(VERSION 4.1)\ncmake_policy(POP)", "b"),
])
def test_a_policy_decides_whether_a_caret_matches_again(vc, policy, versions):
    found = find(vc, {"CMakeLists.txt": f"{policy}\ninclude(v.cmake)\n{DECLARE}",
                      "v.cmake": 'string(REGEX REPLACE "^a" "" V aab)'})
    assert pins(found) == [f"x {version}" for version in versions.split()]


@pytest.mark.parametrize("code, versions", [
    ("set(V 1)\nif(RC)\nstring(APPEND V -rc)\nendif()", "1 1-rc"),
    ("if(RC)\nstring(APPEND S -rc)\nendif()\nset(V 1${S})", "1 1-rc"),
    ("if(RC)\nset(S rc2)\nendif()\nset(V 1${S})", "1 1rc2"),
    ("if(NOT FULL)\nset(S -lite)\nendif()\nset(V a${S})", "a-lite a"),
    ("if(RC)\nset(S pre-)\nendif()\nset(V ${S}1)", "1 pre-1"),
])
def test_an_optional_part_is_empty_where_it_is_not_set(vc, code, versions):
    found = find(vc, f"{code}\n{DECLARE}")
    assert pins(found) == [f"x {v}" for v in versions.split()] and found["unresolved"] == []


@pytest.mark.parametrize("value, version", [("2", "v${S}"), ("win", "1-${S}"), (".zip", "1${S}")])
def test_a_part_that_a_url_needs_is_not_optional(vc, value, version):
    found = find(vc, f"if(WIN32)\nset(S {value})\nendif()\nset(V {version})\n{DECLARE}")
    assert len(pins(found)) == 1 and len(found["unresolved"]) == 1
