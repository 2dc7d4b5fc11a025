"""What CMake projects do beyond literal calls: hidden patch steps, pins in files, borrowed code and
one configuration. In these, U stands for a host, H for a hash and P for the folder p."""

import json
import shutil
import subprocess

import pytest

from support import sha256, write_files, write_tar
from test_cmake_deps import HASH, find, pins

needs_cmake = pytest.mark.skipif(shutil.which("cmake") is None, reason="needs cmake")

START = "project(app NONE)\nset(P ${CMAKE_CURRENT_LIST_DIR}/p)\n"
CMAKE = "${CMAKE_COMMAND}"


def line_patch(old, new):
    return f"--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def causes(found):
    return [entry["cause"] for entry in found["unresolved"]]


def patch_step(vc, command, before="", after="", files=()):
    return find(vc, {
        "CMakeLists.txt":
            f"{START}{before}\nFetchContent_Declare(x URL U/x PATCH_COMMAND {command})\n{after}",
        "p/a.patch": "", "p/b.patch": "", **dict(files)})


SCRIPTS = {
    "one.cmake": """find_package(Git)
        execute_process(COMMAND ${GIT_EXECUTABLE} apply -R --check ${F} RESULT_VARIABLE r)
        if(r EQUAL 0)
          return()
        endif()
        execute_process(COMMAND ${GIT_EXECUTABLE} apply ${F}
                        WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})""",
    "all.cmake": """file(GLOB all ${CMAKE_CURRENT_LIST_DIR}/p/*.patch)
        foreach(one ${all})
          execute_process(COMMAND patch -p1 INPUT_FILE ${one} OUTPUT_QUIET)
        endforeach()""",
    "patch.cmake.in": "foreach(f @FILES@)\nexecute_process(COMMAND @GIT@ apply ${f})\nendforeach()",
    "writes.cmake": 'file(APPEND CMakeLists.txt "# more")',
    "includes.cmake": "include(${ELSEWHERE}/more.cmake)",
    "either.cmake": """execute_process(COMMAND git status RESULT_VARIABLE r)
        if(r)
          execute_process(COMMAND git apply ${CMAKE_CURRENT_LIST_DIR}/p/a.patch)
        else()
          execute_process(COMMAND git apply ${CMAKE_CURRENT_LIST_DIR}/p/b.patch)
        endif()""",
}


@pytest.mark.parametrize("before, command, patches", [
    ("", f"{CMAKE} -DF=${{P}}/a.patch -P ${{P}}/../one.cmake "
         f"COMMAND {CMAKE} -D F=${{P}}/b.patch -P ${{P}}/../one.cmake", "ab"),
    ("", f"{CMAKE} -P ${{CMAKE_SOURCE_DIR}}/all.cmake", "ab"),
    ("find_program(GIT git)\nset(FILES ${P}/b.patch ${P}/a.patch)\n"
     "configure_file(patch.cmake.in patch.cmake @ONLY)",
     f"{CMAKE} -P ${{CMAKE_BINARY_DIR}}/patch.cmake", "ba"),
    ("", f"{CMAKE} -E chdir <SOURCE_DIR> {CMAKE} -E env A=1 git apply ${{P}}/a.patch", "a"),
    ("find_program(T NAMES gpatch patch)", "${T} -Np1 -i ${P}/a.patch", "a"),
    ("find_program(T patch)\nif(T AND NOT WIN32)\nset(C ${T} -p1 -i ${P}/a.patch)\nendif()",
     "${C}", "a"),
    ("file(GLOB_RECURSE A *.patch)\nlist(REVERSE A)", "git apply ${A}", "ba"),
    ("set(A a b)\nlist(TRANSFORM A PREPEND ${P}/)\nlist(TRANSFORM A APPEND .patch)",
     "git --work-tree=<SOURCE_DIR> apply ${A}", "ab"),
    ('separate_arguments(C UNIX_COMMAND "git apply ${P}/a.patch")', "${C}", "a"),
    ("", "cd <SOURCE_DIR> && cat ${P}/a.patch | patch -p1", "a"),
])
def test_a_patch_is_seen_however_it_is_applied(vc, before, command, patches):
    found = patch_step(vc, command, before, files=SCRIPTS)
    assert [d["patches"] for d in found["dependencies"]] == [[f"p/{n}.patch" for n in patches]]
    assert "patch-command" not in causes(found) and found["dependencies"][0]["patches_known"]


@pytest.mark.parametrize("command", [
    "python3 ${P}/fix.py",
    "${P}/patch -p1 -i ${P}/a.patch",
    "${SOME_GIT_WRAPPER_EXECUTABLE} apply ${P}/a.patch",
    "git apply ${NOWHERE}/a.patch",
    "git apply a.patch",
    "git -C sub apply ${P}/a.patch",
    "git apply --directory=sub ${P}/a.patch",
    "patch -i ${P}/a.patch",
    "echo more >> a.txt",
    'sh -c "echo hi; patch -p1 < ${P}/a.patch"',
    f"{CMAKE} -E chdir sub git apply ${{P}}/a.patch",
    f"{CMAKE} -P ${{CMAKE_BINARY_DIR}}/generated.cmake",
    f"{CMAKE} -P ${{CMAKE_SOURCE_DIR}}/writes.cmake",
    f"{CMAKE} -P ${{CMAKE_SOURCE_DIR}}/includes.cmake",
    f"{CMAKE} -P ${{CMAKE_SOURCE_DIR}}/either.cmake",
])
def test_a_patch_command_that_is_not_understood_is_never_taken_for_none(vc, command):
    found = patch_step(vc, command, files=SCRIPTS)
    assert [(d["patches"], d["patches_known"]) for d in found["dependencies"]] == [([], False)]
    assert causes(found)[0] == "patch-command"


@pytest.mark.parametrize("text", [
    "FetchContent_Declare(x URL U/x)\nFetchContent_Populate(x)\n"
    "execute_process(COMMAND git apply ${P}/a.patch WORKING_DIRECTORY ${x_SOURCE_DIR})",
    "ExternalProject_Add(x URL U/x)\nExternalProject_Add_Step(x fix COMMAND patch -p1 -i "
    "${P}/a.patch WORKING_DIRECTORY <SOURCE_DIR> DEPENDEES download)",
    'ExternalProject_Add(x URL U/x UPDATE_COMMAND "" COMMAND git apply ${P}/a.patch)',
])
def test_a_patch_outside_the_patch_step_is_listed(vc, text):
    found = find(vc, {"CMakeLists.txt": START + text, "p/a.patch": ""})
    assert found["dependencies"][0]["patches"] == ["p/a.patch"] and found["unresolved"] == []


def test_a_patch_that_no_download_is_seen_to_get_is_named(vc):
    found = find(vc, START + "FetchContent_Declare(x URL U/x)\nfix_it(x ${P}/a.patch)")
    assert causes(found) == ["stray-patch"] and "a.patch" in found["unresolved"][0]["reason"]


def test_a_file_that_nothing_leads_to_does_not_lose_a_patch_step_that_is_set_elsewhere(vc):
    found = find(vc, {"CMakeLists.txt": START + "set(FIX PATCH_COMMAND git apply ${P}/a.patch)",
                      "lost.cmake": "FetchContent_Declare(x URL U/x SYSTEM ${FIX})"})
    assert not found["dependencies"][0]["patches_known"]


@pytest.mark.parametrize("text", [
    "file(GLOB all RELATIVE ${CMAKE_SOURCE_DIR} d/*)\nforeach(one ${all})\n"
    "if(IS_DIRECTORY ${CMAKE_SOURCE_DIR}/${one})\ninclude(${one}/x.cmake)\nendif()\nendforeach()",
    "execute_process(COMMAND ls OUTPUT_VARIABLE one)\ninclude(d/${one}/x.cmake)",
    'set(USE OFF CACHE STRING "")\nmacro(use v)\ncmake_parse_arguments(A "" "" "" ${ARGN})\n'
    "if(${v} STREQUAL LOCAL)\ninclude(d/e/x.cmake)\nendif()\nendmacro()\nuse(USE)",
    "set(EXTERNAL_PROJECT_DIR ${CMAKE_SOURCE_DIR}/d/e)\nset(EXTERNAL_PROJECT_FILE_PREFIX \"\")\n"
    "ExternalProject_Include_Dependencies(app DEPENDS_VAR wanted)",
])
def test_a_file_that_is_included_by_a_computed_name_has_the_includers_variables(vc, text):
    found = find(vc, {"CMakeLists.txt": START + "set(V 1)\n" + text, "d/file": "",
                      "d/e/x.cmake": "ExternalProject_Add(x URL U/${V} PATCH_COMMAND git apply "
                                     "${P}/a.patch)"})
    assert pins(found) == ["x 1"] and found["dependencies"][0]["patches"] == ["p/a.patch"]


def project(vc, command, before=""):
    """A tree whose one download exists, and has a.txt."""
    archive = write_tar(vc.folder / "x-1.tar.gz", {"a.txt": "old\n"})
    return write_files(vc.folder / "app", {
        "CMakeLists.txt": f"{START}{before}\nFetchContent_Declare(x URL file://{archive} "
                          f"URL_HASH SHA256={sha256(archive)} PATCH_COMMAND {command})\n",
        "p/a.patch": line_patch("old", "new"), "p/b.patch": line_patch("other", "new"),
        "one.cmake": SCRIPTS["one.cmake"]})


def apply_entry(vc, tree, entry, code, **others):
    files = {str(p.relative_to(tree)): p.read_text() for p in tree.rglob("*") if p.is_file()}
    archive = write_tar(vc.folder / "app.tar.gz", files)
    (vc.folder / "vendor.yaml").write_text(json.dumps({"format": 1, "sources": {"app": {
        "archive": archive.name, "sha256": sha256(archive), "into": "out",
        "dependencies": {**others, "x": entry}}}}))
    return vc("apply", exit=code)


def new_pin(vc, text):
    archive = write_tar(vc.folder / "x-2.tar.gz", {"a.txt": text, "b.txt": ""})
    return {"pin": {"archive": archive.name, "sha256": sha256(archive)}}


@pytest.mark.parametrize("command, verdict, code", [
    (f"{CMAKE} -DF=${{P}}/a.patch -P ${{P}}/../one.cmake", "clean", 0),
    (f"{CMAKE} -DF=${{P}}/b.patch -P ${{P}}/../one.cmake", "conflict", 1),
    ("python3 ${P}/fix.py", "error", 1),
])
def test_check_gives_a_verdict_or_says_that_it_has_none(vc, command, verdict, code):
    results = vc.json("check", project(vc, command), exit=code)["results"]
    assert [row["verdict"] for row in results] == [verdict]


def test_an_unread_patch_command_fails_check_whatever_fail_on_says(vc):
    assert "PATCH_COMMAND" in vc("check", project(vc, "sed -i s/a/b/ a.txt"), "--fail-on", "none",
                                 exit=1).stdout


@pytest.mark.parametrize("moves", [True, False])
def test_an_unread_patch_command_stops_a_pin_and_a_vendor(vc, moves):
    entry = new_pin(vc, "old\n") if moves else {"vendor": "v"}
    assert "PATCH_COMMAND" in apply_entry(vc, project(vc, "python3 fix.py"), entry, 1).stderr
    assert not (vc.folder / "out").exists()


def test_vendor_keeps_a_patch_that_a_script_applies(vc):
    apply_entry(vc, project(vc, f"{CMAKE} -DF=${{P}}/a.patch -P ${{P}}/../one.cmake"),
                {"vendor": "v"}, 0)
    assert (vc.folder / "out/v/a.txt").read_text() == "new\n"


def test_a_conditional_patch_is_checked_against_a_new_pin_and_is_not_vendored(vc):
    tree = project(vc, "${C}", "if(APPLE)\nset(C git apply ${P}/a.patch)\nendif()")
    assert "p/a.patch only in some" in apply_entry(vc, tree, {"vendor": "v"}, 1).stderr
    assert "a.patch" in apply_entry(vc, tree, new_pin(vc, "changed\n"), 1).stderr
    apply_entry(vc, tree, new_pin(vc, "old\n"), 0)
    assert "x-2.tar.gz" in (vc.folder / "out/CMakeLists.txt").read_text()


@needs_cmake
@pytest.mark.parametrize("flag, text", [("-DMORE=ON", "new\n"), ("-DMORE=OFF", "old\n")])
def test_steps_reach_each_configuration_of_a_conditional_patch(vc, flag, text):
    tree = project(vc, "${C}", "include(FetchContent)\nif(MORE)\n"
                               "set(C patch -p1 -i ${P}/a.patch)\nendif()")
    lists = tree / "CMakeLists.txt"
    lists.write_text(f"cmake_minimum_required(VERSION 3.24)\n{lists.read_text()}"
                     "FetchContent_MakeAvailable(x)\n")
    write_files(vc.folder, {"b.txt": "added\n"})
    apply_entry(vc, tree, {"steps": [{"copy": "b.txt", "to": "b.txt"}]}, 0)
    subprocess.run(["cmake", "-S", "out", "-B", "build", flag], cwd=vc.folder, check=True)
    source = vc.folder / "build/_deps/x-src"
    assert [(source / name).read_text() for name in ("a.txt", "b.txt")] == [text, "added\n"]


PINS = """{ // pins
  "z": {"v": "1", "on": true, "none": null, "n": 7, "e": "a\\u0062"},
  "a": ["x", {"v": "2"},], "twice": "first", "twice": "last"}"""
VALUES = [
    ('string(JSON V GET "${J}" z v)', "1"),
    ('string(JSON V GET "${J}" z on)', "ON"),
    ('string(JSON V GET "${J}" z none)', ""),
    ('string(JSON V GET "${J}" z n)', "7"),
    ('string(JSON V GET "${J}" z e)', "ab"),
    ('string(JSON V GET "${J}" twice)', "last"),
    ('string(JSON O GET "${J}" a 1)\nstring(JSON V GET "${O}" v)', "2"),
    ('string(JSON V MEMBER "${J}" 0)', "a"),
    ('string(JSON V LENGTH "${J}" a)', "2"),
    ('string(JSON V TYPE "${J}" z on)', "BOOLEAN"),
    ('string(JSON V ERROR_VARIABLE E GET "${J}" z no more)', "z-no-NOTFOUND"),
    ('string(JSON V ERROR_VARIABLE E GET "${J}" a 2)', "a-2-NOTFOUND"),
    ('string(JSON V ERROR_VARIABLE E GET "" a)', "NOTFOUND"),
    ('string(JSON O ERROR_VARIABLE V GET "${J}" z)', "NOTFOUND"),
    ("file(GLOB L RELATIVE ${CMAKE_SOURCE_DIR}/d d/*)\nlist(JOIN L + V)", "a.txt+e"),
    ("file(GLOB L LIST_DIRECTORIES false RELATIVE ${CMAKE_SOURCE_DIR} d/*)\nlist(JOIN L + V)",
     "d/a.txt"),
    ("file(GLOB_RECURSE L RELATIVE ${CMAKE_SOURCE_DIR} d/*.txt)\nlist(JOIN L + V)",
     "d/a.txt+d/e/b.txt"),
    ('set(L a1 b2)\nlist(TRANSFORM L REPLACE "[0-9]" x OUTPUT_VARIABLE M)\nlist(JOIN M + V)',
     "ax+bx"),
    ("file(STRINGS words L)\nlist(JOIN L + V)", "a+b++c"),
    ("file(STRINGS words L ENCODING UTF-8)\nlist(JOIN L + V)", "aébé+c"),
    ('set(A 1)\nstring(CONFIGURE "@A@" V)', "1"),
    ('set(A 1)\nstring(CONFIGURE [[@A@-${A}]] V)', "1-1"),
    ('string(REGEX MATCH "(a)" M a)\nif(b MATCHES "(c)")\nendif()\nset(V "${CMAKE_MATCH_1}")', ""),
    ('string(REGEX MATCH "(a)(b)" M ab)\nstring(REGEX MATCH "(c)" M c)\nset(V "${CMAKE_MATCH_2}")',
     ""),
]


def value_files(code, last):
    return {"CMakeLists.txt": f"file(READ pins.json J)\n{code}\n{last}", "pins.json": PINS,
            "d/a.txt": "", "d/e/b.txt": "", "words": "aébé\r\nc\n"}


@pytest.mark.parametrize("code, value", VALUES)
def test_values_from_files_and_lists(vc, code, value):
    assert pins(find(vc, value_files(code, "FetchContent_Declare(x URL U/=${V})"))) == [
        f"x ={value}"]


@needs_cmake
@pytest.mark.parametrize("code, value", VALUES)
def test_cmake_itself_gives_those_values(tmp_path, code, value):
    write_files(tmp_path, value_files(f"cmake_policy(VERSION 3.20)\n{code}", 'message("=${V}")'))
    assert subprocess.run(["cmake", "-P", "CMakeLists.txt"], cwd=tmp_path, check=True, text=True,
                          capture_output=True).stderr == f"={value}\n"


@pytest.mark.parametrize("code", [
    'string(JSON V GET "${J}" missing)',
    'string(JSON V GET "{\\"a\\": 1.10}" a)',
    'string(REGEX MATCH "(1)" M 1)\nfile(READ /tool T)\nif(T MATCHES "${CMAKE_PATTERN}")\nendif()\n'
    "set(V ${CMAKE_MATCH_1})",
    "if(CMAKE_BUILD_TYPE STREQUAL Debug)\nset(W 1)\nendif()\nset(V ${CMAKE_BUILD_TYPE})",
])
def test_no_url_is_invented(vc, code):
    found = find(vc, value_files(code, "FetchContent_Declare(x URL U/=${V})"))
    assert found["dependencies"] == [] and len(found["unresolved"]) == 1


def test_a_misspelt_keyword_is_no_url(vc):
    found = find(vc, "ExternalProject_Add(x URL ${UNSET} URL_SHA256 ${UNSET})")
    assert found["dependencies"] == [] and "not a URL" in found["unresolved"][0]["reason"]


def test_a_pin_in_a_json_file_moves_there(vc):
    old = write_tar(vc.folder / "x-1.tar.gz", {"a.txt": "old\n"})
    tree = write_files(vc.folder / "app", {
        "pins.json": json.dumps({"url": f"file://{old}", "hash": sha256(old)}),
        "CMakeLists.txt": 'file(READ pins.json J)\nstring(JSON u GET "${J}" url)\n'
                          'string(JSON h GET "${J}" hash)\n'
                          "FetchContent_Declare(x URL ${u} URL_HASH SHA256=${h})\n"})
    entry = new_pin(vc, "new\n")
    apply_entry(vc, tree, entry, 0)
    assert json.loads((vc.folder / "out/pins.json").read_text()) == {
        "url": f"file://{vc.folder}/x-2.tar.gz", "hash": entry["pin"]["sha256"]}


@pytest.mark.parametrize("command", ["FetchContent_Declare", "ExternalProject_Add"])
def test_a_url_that_holds_a_setting_with_few_values_gives_a_pin_for_each(vc, command):
    assert pins(find(vc, """if(NOT CMAKE_BUILD_TYPE MATCHES "^(Debug|Release)$")
          message(FATAL_ERROR no)
        endif()
        %s(x URL U/${CMAKE_BUILD_TYPE})""" % command)) == ["x Debug", "x Release"]


def test_a_setting_with_few_values_gives_a_pin_for_each(vc):
    assert pins(find(vc, """if(NOT CMAKE_BUILD_TYPE MATCHES "^(Debug|Release)$")
          message(FATAL_ERROR no)
        endif()
        set(V_Debug 1)
        set(V_Release 2)
        FetchContent_Declare(x URL U/${CMAKE_BUILD_TYPE}-${V_${CMAKE_BUILD_TYPE}})""")) == [
            "x Debug-1", "x Release-2"]


def test_a_local_copy_that_is_not_there_is_no_download(vc):
    found = find(vc, """set(url U/x.bin)
        foreach(copy $ENV{HOME}/x.bin ${CMAKE_BINARY_DIR}/x.bin /tmp/x.bin)
          if(EXISTS ${copy})
            set(url ${copy})
            break()
          endif()
        endforeach()
        FetchContent_Declare(x URL ${url})""")
    assert pins(found) == ["x x.bin"] and found["unresolved"] == []


def test_a_quoted_list_comes_apart_and_a_second_declaration_is_ignored(vc):
    assert pins(find(vc, {
        "CMakeLists.txt": 'set(A NAME z VERSION 2)\nCPMFindPackage("${A}")\n'
                          "include(twice.cmake)\ninclude(twice.cmake)",
        "twice.cmake": "string(APPEND V 1)\nFetchContent_Declare(x URL U/${V})"})) == ["x 1"]


def test_one_cause_is_listed_once(vc):
    found = find(vc, "function(get)\nFetchContent_Declare(x${ARGV0} URL U/${CMAKE_A})\n"
                     "endfunction()\n" + "get(${CMAKE_B})\n" * 20)
    assert len(found["unresolved"]) == 1


WRAPPER = """function(tools_add name)
  FetchContent_Declare(${name} URL https://example.org/${name})
endfunction()"""


@pytest.mark.parametrize("lent, use", [
    ({"cmake/Tools.cmake": WRAPPER},
     "FetchContent_MakeAvailable(tools)\ninclude(${tools_SOURCE_DIR}/cmake/Tools.cmake)"),
    ({"CMakeLists.txt": WRAPPER}, "FetchContent_MakeAvailable(tools)"),
])
def test_a_wrapper_from_a_download_is_followed_with_recursive(vc, lent, use):
    tools = write_tar(vc.folder / "m/tools.tar.gz", lent)
    text = (f"FetchContent_Declare(tools URL U/tools.tar.gz URL_HASH SHA256={sha256(tools)})\n"
            f"{use}\n\n\ntools_add(x)")
    found = find(vc, text, "--recursive", "--mirror", tools.parent)
    assert pins(found) == ["tools tools.tar.gz", "x x"]
    assert (found["dependencies"][1]["file"], found["dependencies"][1]["line"]) == (
        "CMakeLists.txt", text.count("\n") + 1)


def test_a_downloaded_module_is_unresolved_until_it_is_read(vc):
    module = write_files(vc.folder / "m", {"Tools.cmake": WRAPPER}) / "Tools.cmake"
    text = (f"file(DOWNLOAD U/Tools.cmake ${{CMAKE_BINARY_DIR}}/Tools.cmake EXPECTED_HASH "
            f"SHA256={sha256(module)})\ninclude(${{CMAKE_BINARY_DIR}}/Tools.cmake)\ntools_add(x)")
    assert causes(find(vc, text)) == ["not-opened"]
    assert causes(find(vc, text, "--recursive")) == ["not-fetched"]
    assert pins(find(vc, text, "--recursive", "--mirror", module.parent))[1:] == ["x x"]


CHOICES = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.24)
        project(app NONE)
        include(FetchContent)
        include(CMakeDependentOption)
        option(TESTS "" OFF)
        cmake_dependent_option(MOCKS "" ON "TESTS" OFF)
        set(V 1 CACHE STRING "")
        if(DEFINED ENV{FLAVOUR})
          string(APPEND V $ENV{FLAVOUR})
        endif()
        FetchContent_Declare(x URL U/${V})
        FetchContent_Declare(X URL U/ignored)
        if(TESTS)
          FetchContent_Declare(tests URL U/t)
        endif()
        if(MOCKS)
          FetchContent_Declare(mocks URL U/m)
        endif()
        if(WIN32)
          FetchContent_Declare(windows URL U/w)
        endif()""",
    "example/CMakeLists.txt": "project(e)\nFetchContent_Declare(example URL U/e)",
    "CMakePresets.json": json.dumps({"version": 4, "include": ["p/more.json"], "configurePresets": [
        {"name": "ci", "inherits": ["tests", "base"], "environment": {"FLAVOUR": "-$env{B}"},
         "cacheVariables": {"MOCKS": False}},
        {"name": "plain", "inherits": "base", "cacheVariables": {"V": None}}]}),
    "p/more.json": json.dumps({"version": 4, "configurePresets": [
        {"name": "tests", "hidden": True,
         "cacheVariables": {"TESTS": {"type": "BOOL", "value": True}}},
        {"name": "base", "hidden": True, "environment": {"B": "b"},
         "cacheVariables": {"V": "${presetName}", "TESTS": "OFF"}}]}),
}
CONFIGURATIONS = [
    (["-DV=2"], ["x 2"]),
    (["-D", "TESTS:BOOL=ON"], ["x 1", "tests t", "mocks m"]),
    (["-DCMAKE_SYSTEM_NAME=Windows"], ["x 1", "windows w"]),
    (["--preset", "ci"], ["x ci-b", "tests t"]),
    (["--preset", "ci", "-DTESTS=OFF"], ["x ci-b"]),
    (["--preset", "plain"], ["x 1"]),
]


@pytest.mark.parametrize("flags, expected", CONFIGURATIONS)
def test_definitions_and_presets_narrow_the_list(vc, flags, expected):
    found = find(vc, CHOICES, *flags)
    assert pins(found) == expected and found["unresolved"] == []


@needs_cmake
@pytest.mark.parametrize("flags, expected", CONFIGURATIONS)
def test_cmake_itself_declares_those(tmp_path, flags, expected):
    write_files(tmp_path, CHOICES)
    with (tmp_path / "CMakeLists.txt").open("a") as file:
        file.write("""
            foreach(name x tests mocks windows)
              get_property(saved GLOBAL PROPERTY _FetchContent_${name}_savedDetails)
              if(saved MATCHES "U/([^]]*)")
                message("${name} ${CMAKE_MATCH_1}")
              endif()
            endforeach()""")
    said = subprocess.run(["cmake", "-B", "build", "--no-warn-unused-cli", *flags], cwd=tmp_path,
                          check=True, text=True, capture_output=True).stderr
    assert said.splitlines() == expected


def test_in_one_configuration_what_a_check_finds_is_still_followed_both_ways(vc):
    assert pins(find(vc, """check_include_file(a.h HAVE_A)
        find_package(Zed)
        if(HAVE_A)
          FetchContent_Declare(a URL U/a)
        endif()
        if(ZED_VERSION VERSION_GREATER 2)
          FetchContent_Declare(z URL U/z)
        endif()
        if(NEVER_SET)
          FetchContent_Declare(n URL U/n)
        endif()""", "-DA=1")) == ["a a", "z z"]


@pytest.mark.parametrize("presets, flags, words", [
    (CHOICES["CMakePresets.json"], ["--preset", "base"], "choose from ci, plain"),
    ('{\n"version": 4,}', ["--preset", "ci"], "CMakePresets.json:2"),
    ('{"include": ["../x.json"]}', ["--preset", "ci"], "no file of the tree"),
    ("{}", ["-DTESTS"], "two parts"),
])
def test_a_wrong_configuration_is_refused(vc, presets, flags, words):
    tree = write_files(vc.folder / "tree", {**CHOICES, "CMakePresets.json": presets})
    assert words in vc("deps", tree, *flags, exit=2).stderr


def test_check_takes_one_configuration(vc):
    tree = project(vc, "git apply ${F}",
                   "if(NEW)\nset(F ${P}/b.patch)\nelse()\nset(F ${P}/a.patch)\nendif()")
    assert "conflict" in vc("check", tree, exit=1).stdout
    assert "1 clean" in vc("check", tree, "-DNEW=OFF").stdout


def many(vc):
    return write_files(vc.folder / "tree", {"some/rather/deep/folder/CMakeLists.txt": "".join(
        f"FetchContent_Declare({'n' * (n % 40)}{n} URL https://h/{'é' * (n % 50)}.tgz "
        f"URL_HASH SHA256={HASH})\nFetchContent_Declare(u{n} URL https://h/${{UNSET}})\n"
        for n in range(300))})


@pytest.mark.parametrize("width", [96, 110, 0])
def test_the_columns_of_a_long_list_are_aligned_and_fit(vc, width):
    lines = vc("deps", many(vc), env={"COLUMNS": str(width)}).stdout.splitlines()
    assert {line.index(" cmake ") + 1 for line in lines[1:301]} == {lines[0].index("SYSTEM")}
    assert {line.rindex(" ") + 1 for line in lines[1:301]} == {lines[0].index("DECLARED AT")}
    assert max(map(len, lines)) <= width if width else not any(".." in line for line in lines)


def test_what_is_unresolved_is_grouped_with_the_next_thing_to_try(vc):
    tree = write_files(many(vc), {"WORKSPACE": 'load("@x//:d.bzl", "f")\nf()\n'})
    text = vc("deps", tree).stdout
    assert "Unresolved: nothing sets a variable (300)" in text and "and 290 more" in text
    assert "Unresolved: nothing declares a repository (1)" in text and text.count("hint: ") == 2
    assert vc("deps", tree, "--verbose").stdout.count("${UNSET}") == 300


def test_one_configuration_says_when_it_loses_track_of_an_option(vc):
    found = find(vc, """execute_process(COMMAND pick OUTPUT_VARIABLE name)
        foreach(one ${name})
          set(${one} ON)
        endforeach()
        if(MORE)
          FetchContent_Declare(x URL U/x)
        endif()""", "-DA=1")
    assert "which variable is set" in found["unresolved"][0]["reason"]


def test_a_toolchain_of_the_tree_counts_and_a_build_of_its_own_is_named(vc):
    found = find(vc, {
        "tools.cmake": "set(SMALL ON)",
        "CMakeLists.txt": """project(app)
            FetchContent_GetProperties(x)
            if(SMALL AND NOT x_SOURCE_DIR)
              FetchContent_Declare(x URL U/x)
            endif()
            ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR})"""},
        "-DCMAKE_TOOLCHAIN_FILE=tools.cmake")
    assert pins(found) == ["x x"] and "configured apart" in found["unresolved"][0]["reason"]


def test_a_mirror_takes_one_configuration_and_does_not_mind_a_patch_command(vc):
    tree = project(vc, "sed -i s/a/b/ a.txt",
                   "if(MORE)\nFetchContent_Declare(y URL file:///nowhere/y.tgz)\nendif()")
    vc("mirror", "add", "m", tree, exit=1)
    assert "1 stored" in vc("mirror", "add", "n", tree, "-DMORE=OFF").stdout


def test_test_data_of_externaldata_is_named_as_unresolved(vc):
    found = find(vc, {"CMakeLists.txt":
                      f"{START}include(ExternalData)\nExternalData_Add_Target(data)"})
    assert [(entry["line"], entry["cause"]) for entry in found["unresolved"]] == [(4, "program")]


def test_a_copy_of_externaldata_is_not_run_for_each_test(vc):
    found = find(vc, {"CMakeLists.txt": f"""{START}
        function(ExternalData_Expand_Arguments target out)
          while(1)
            set_property(GLOBAL APPEND PROPERTY files x)
          endwhile()
        endfunction()
        ExternalData_Expand_Arguments(data words DATA{{a.png}})
        get_property(more GLOBAL PROPERTY more)
        FetchContent_Declare(x URL U/x ${{more}})"""})
    assert [d["name"] for d in found["dependencies"]] == ["x"] and found["unresolved"] == []
