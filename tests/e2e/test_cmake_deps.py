"""`deps` on CMake files. In these, U stands for a host and H for a hash."""

import re

import pytest

from support import sha256, write_files, write_tar

HASH = "ab" * 32


def find(vc, files, *flags):
    files = {"CMakeLists.txt": files} if isinstance(files, str) else files
    files = {name: re.sub(r"\bH\b", HASH, text.replace("U/", "https://example.org/"))
             if isinstance(text, str) else text for name, text in files.items()}
    return vc.json("deps", write_files(vc.folder / "tree", files), "--offline", *flags)


def pins(found):
    return [" ".join(filter(None, [d["name"], *(d["urls"] or []), d["git"], d["commit"], d["ref"]]))
            .replace("https://example.org/", "") for d in found["dependencies"]]


def test_each_command_gives_its_values(vc):
    found = find(vc, f"""FetchContent_Declare(a URL U/a.tgz U/b.tgz URL_HASH SHA256=H SYSTEM)
        externalproject_add(b GIT_REPOSITORY U/b.git GIT_TAG {"c" * 40} BUILD_COMMAND make)
        FetchContent_Populate(c GIT_REPOSITORY U/c.git GIT_TAG v1)
        FetchContent_Populate(a)
        file(DOWNLOAD U/d.h ${{CMAKE_BINARY_DIR}}/d.h EXPECTED_HASH SHA256=H STATUS s)
        CPMAddPackage("gh:o/e@1.2")
        CPMAddPackage(NAME f GITLAB_REPOSITORY o/x GIT_TAG t OPTIONS "A ON")
        CPMFindPackage("U/g-1.0.zip#SHA256=H")
        ExternalProject_Add(own SOURCE_DIR sub)""")
    assert pins(found) == ["a a.tgz b.tgz", "b b.git " + "c" * 40, "c c.git v1", "d.h d.h",
                           "e https://github.com/o/e.git v1.2", "f https://gitlab.com/o/x.git t",
                           "g g-1.0.zip"]
    assert [(d["kind"], d["line"], d["sha256"]) for d in found["dependencies"]] == [
        ("archive", 1, HASH), ("git", 2, None), ("git", 3, None), ("file", 5, HASH),
        ("git", 6, None), ("git", 7, None), ("archive", 8, HASH)]
    assert found["unresolved"] == []


DECLARE = "\nFetchContent_Declare(x URL U/${V})"


@pytest.mark.parametrize("files, versions", [
    ('set(V 1 CACHE STRING "")\nset(V 2 CACHE STRING "")', "1"),
    ("if(NOT DEFINED V)\nset(V 1)\nendif()", "1"),
    ("set(A ON)\nif(A)\nset(V 1)\nelse()\nset(V 2)\nendif()", "1"),
    ('option(A "" ON)\nif(NOT A)\nset(V 2)\nelse()\nset(V 1)\nendif()', "1 2"),
    ("if(WIN32)\nset(V w)\nelseif(APPLE)\nset(V m)\nelse()\nset(V l)\nendif()", "l w m"),
    ("if(WIN32)\nset(A w)\nelse()\nset(A l)\nendif()\nif(NOT WIN32)\nset(V ${A}.tgz)\nelse()\n"
     "set(V ${A}.zip)\nendif()", "l.tgz w.zip"),
    ('if(CMAKE_SYSTEM_NAME STREQUAL "Linux")\nset(V l)\nelse()\nmessage(FATAL_ERROR no)\nendif()',
     "l"),
    ("function(f out)\nif(WIN32)\nset(${out} w PARENT_SCOPE)\nreturn()\nendif()\n"
     "set(${out} l PARENT_SCOPE)\nendfunction()\nf(V)", "l w"),
    ("set(V 1)\nfunction(f)\nset(V 2)\nendfunction()\nf()", "1"),
    ("macro(m n)\nset(${n}_V ${ARGN})\nendmacro()\nm(a 3)\nset(N a)\nset(V ${${N}_V})", "3"),
    ("project(p VERSION 1.2.3)\nstring(REPLACE . _ V ${PROJECT_VERSION}-${p_VERSION_MINOR})",
     "1_2_3-2"),
    ('string(REGEX MATCH "([0-9]+)\\\\.([0-9])" _ a12.3)\n'
     'math(EXPR V "${CMAKE_MATCH_1} * (2 + 1)")',
     "36"),
    ("set(L a b c)\nlist(REMOVE_ITEM L a)\nlist(GET L -2 V)\nstring(TOUPPER ${V} V)", "B"),
    ("foreach(i RANGE 9)\nif(i EQUAL 3)\nbreak()\nendif()\nstring(APPEND V ${i})\nendforeach()",
     "012"),
    ("set_property(GLOBAL PROPERTY P 7)\nget_property(V GLOBAL PROPERTY P)", "7"),
    ("set(V 1)\nblock(PROPAGATE W)\nset(V 2)\nset(W 3)\nendblock()\nset(V ${V}${W})", "13"),
    ({"CMakeLists.txt": "list(APPEND CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/b)\ninclude(v)",
      "a/v.cmake": "set(V 1)", "b/v.cmake": "set(V 2)"}, "2"),
    ({"CMakeLists.txt": "add_subdirectory(s)", "s/CMakeLists.txt": "set(V 4 PARENT_SCOPE)"}, "4"),
    ({"CMakeLists.txt": "file(STRINGS v.txt V REGEX ^[0-9])", "v.txt": "# x\r\n5\r\n"}, "5"),
])
def test_variables_are_worked_out_for_each_configuration(vc, files, versions):
    files = {"CMakeLists.txt": files} if isinstance(files, str) else dict(files)
    files["CMakeLists.txt"] += DECLARE
    found = find(vc, files)
    assert pins(found) == [f"x {version}" for version in versions.split()]
    assert found["unresolved"] == []


@pytest.mark.parametrize("cache, product", [
    ("build", "build/_deps/x-subbuild"), ("out/debug", "out/debug/VTK"), (".", "_deps/x-src"),
    (".", "x-prefix/src/x"), ("external/x-subbuild", "external/x-src"),
])
def test_what_a_build_has_left_is_not_the_projects(vc, cache, product):
    found = find(vc, {"CMakeLists.txt": "include(build/own.cmake)", f"{cache}/CMakeCache.txt": "",
                      "build/own.cmake": "FetchContent_Declare(x URL U/1)",
                      "more/CMakeLists.txt": "FetchContent_Declare(y URL U/2)",
                      f"{product}/CMakeLists.txt": "ExternalProject_Add(theirs URL U/3)"})
    assert sorted(pins(found)) == ["x 1", "y 2"]


def test_a_wrapper_is_known_by_what_it_does_and_reported_where_it_is_called(vc):
    found = find(vc, {
        "cmake/get.cmake": """function(get name)
            cmake_parse_arguments(ARG "" "FROM;AT" "" ${ARGN})
            if(MY_${name}_OVERRIDE)
              set(ARG_AT ${MY_${name}_OVERRIDE})
            endif()
            FetchContent_Declare(${name} GIT_REPOSITORY U/${ARG_FROM} GIT_TAG ${ARG_AT})
            endfunction()""",
        "CMakeLists.txt": "include(cmake/get.cmake)\nget(a FROM a AT 1)\n"
                          "foreach(n b c)\nget(${n} FROM ${n} AT 2)\nendforeach()",
        "stray/d.cmake": "get(d FROM d AT 3)"})
    assert pins(found) == ["a a 1", "b b 2", "c c 2", "d d 3"]
    assert [(d["file"], d["line"]) for d in found["dependencies"]] == [
        ("CMakeLists.txt", 2), ("CMakeLists.txt", 4), ("CMakeLists.txt", 4), ("stray/d.cmake", 1)]
    assert found["unresolved"] == []


def test_a_switch_that_nothing_sets_is_followed_in_a_function(vc):
    assert pins(find(vc, """function(pick out)
          set(${out} 1 PARENT_SCOPE)
          if(NEWER)
            set(${out} 2 PARENT_SCOPE)
          endif()
        endfunction()
        function(optional name)
          if(NOT WANTED)
            return()
          endif()
          pick(V)
          FetchContent_Declare(${name} URL U/${V})
        endfunction()
        optional(a)""")) == ["a 1", "a 2"]


def test_child_processes_get_their_values_from_the_parent(vc):
    found = find(vc, {
        "CMakeLists.txt": """set(V 1)
            configure_file(a.in ${CMAKE_BINARY_DIR}/a/CMakeLists.txt)
            configure_file(b.cmake.in b/CMakeLists.txt @ONLY)
            execute_process(COMMAND ${CMAKE_COMMAND} -DW=${V} -P ${CMAKE_SOURCE_DIR}/c.cmake)
            file(WRITE d/CMakeLists.txt "ExternalProject_Add(d URL U/d${V})")""",
        "a.in": "ExternalProject_Add(a URL U/a${V})",
        "b.cmake.in": "@MORE@\nset(W @V@)\nExternalProject_Add(b URL U/b${W})",
        "c.cmake": "file(DOWNLOAD U/c${W} c.h)"})
    assert pins(found) == ["a a1", "b b1", "c.h c1", "d d1"] and found["unresolved"] == []


def test_downloads_off_the_usual_path_are_listed_too(vc):
    assert pins(find(vc, """set(TESTS OFF)
        if(TESTS)
          FetchContent_Declare(tests URL U/t)
          FetchContent_Declare(lib URL U/ruled-out)
        else()
          FetchContent_Declare(lib URL U/l)
        endif()
        if(FALSE)
          FetchContent_Declare(never URL U/n)
        endif()
        function(uncalled)
          FetchContent_Declare(later URL U/u)
        endfunction()
        function(unused_wrapper name url)
          FetchContent_Declare(${name} URL ${url})
        endfunction()""")) == ["tests t", "lib l", "later u"]


@pytest.mark.parametrize("text, reason", [
    ("\nFetchContent_Declare(x URL U/${V}.tgz)", "${V}"),
    ("\nFetchContent_Declare(x URL $ENV{WHERE})", "URL has no value"),
    ("\nFetchContent_Declare(x GIT_REPOSITORY U/x GIT_TAG ${T})", "GIT_TAG has no value"),
    ("\nFetchContent_Declare(x URL U/${CMAKE_SYSTEM_NAME})", "only when CMake runs"),
    ("set(V 1) execute_process(COMMAND date OUTPUT_VARIABLE V)" + DECLARE, "only when CMake runs"),
    ("set(V 1) string(TIMESTAMP V)" + DECLARE, "only when CMake runs"),
    ("\nExternalProject_Add(x SVN_REPOSITORY U/x)", "SVN_REPOSITORY"),
    ("\nexecute_process(COMMAND git clone U/x)", "not followed"),
    ("\nfrom_elsewhere(x GIT_REPOSITORY U/x)", "not followed"),
    ('\nFetchContent_Declare(x URL "U/x)', "never closed"),
    ("function(f)\nf()\nendfunction()\nf()\nfunction(f)\nset(V 1 PARENT_SCOPE)\nendfunction()"
     "\nif(0)" + DECLARE + "\nendif()", "nested deeper"),
    ("while(1)\nmath(EXPR V 1) endwhile()" + DECLARE, "steps"),
])
def test_what_is_not_worked_out_is_listed_and_never_guessed(vc, text, reason):
    found = find(vc, text)
    assert found["dependencies"] == []
    assert reason in found["unresolved"][0]["reason"] and found["unresolved"][0]["line"] <= 2


def test_a_file_in_utf16_is_named(vc):
    found = find(vc, {"CMakeLists.txt": "FetchContent_Declare(x URL x)".encode("utf-16")})
    assert "UTF-16" in found["unresolved"][0]["reason"]


@pytest.mark.parametrize("command, patches", [
    ("patch -Np1 -i ${P}/a.patch COMMAND patch -p 0 < ${P}/b.diff", ["p/a.patch", "p/b.diff"]),
    ("git reset --hard && ${GIT_EXECUTABLE} apply ${P}/a.patch || true", ["p/a.patch"]),
    ("git apply -R --check ${P}/a.patch || git apply ${P}/a.patch", ["p/a.patch"]),
    ('sh -c "patch -p1 < ${P}/../p/a.patch"', ["p/a.patch"]),
    ("sed -i s/a/b/ x.c", []),
])
def test_the_patches_of_a_patch_step_are_listed(vc, command, patches):
    found = find(vc, "set(P ${CMAKE_CURRENT_LIST_DIR}/p)\n"
                     f"FetchContent_Declare(x URL U/x PATCH_COMMAND {command} LOG_PATCH ON)")
    assert found["dependencies"][0]["patches"] == patches


def test_recursion_follows_downloads_and_the_outer_declaration_wins(vc):
    inner = write_tar(vc.folder / "m/a.tar.gz", {"CMakeLists.txt": (
        "FetchContent_Declare(A URL https://example.org/ignored)\n"
        f"FetchContent_Declare(b URL https://example.org/b URL_HASH SHA256={HASH})")})
    found = find(vc, f"FetchContent_Declare(a URL U/a.tar.gz URL_HASH SHA256={sha256(inner)})",
                 "--recursive", "--mirror", inner.parent)
    assert pins(found) == ["a a.tar.gz", "b b"]
    assert [u["reason"].split(":")[0] for u in found["unresolved"]] == ["b"]
