"""A normal variable and a cache entry of one name. Real CMake says which of them counts."""

import itertools
import json
import re

import pytest

from cmake import CMake, each_cmake
from test_cmake_deps import find, pins
from test_cmake_editor import Project
from test_cmake_reading import needs_cmake

START = "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\ninclude(FetchContent)\n"
SETTERS = ['set(@ new CACHE STRING "")', 'set(@ new CACHE STRING "" FORCE)',
           'set(@ new CACHE INTERNAL "")', 'option(@ "" ON)']
HIDDEN = 'set(@ old)\nset(@ new CACHE STRING "" FORCE)\n'
NEW = "cmake_policy(SET CMP0126 NEW)\n"


def show(name, value):
    return f'FetchContent_Declare({name} URL U/v{value})\nmessage("pin {name} v{value}")\n'


def compare(vc, which, files, *flags):
    listed = pins(find(vc, files, *flags))
    said = CMake(which)("-S", vc.folder / "tree", "-B", vc.folder / "build", *flags)
    expected = re.findall(r"(?m)^pin (.*)", said)
    assert expected and sorted(listed) == sorted(expected)


def combinations(entries):
    """Code with a variable for each combination, and the -D flags that it needs."""
    code, flags = START, []
    for number, (cache, option, setter, normal, entry, place) in enumerate(itertools.product(
            ["OLD", "NEW"], ["OLD", "NEW"], SETTERS, ["", "set(@ old)\n"], entries,
            ["top", "function", "caller"])):
        name = f"v{number}"
        case = f"cmake_policy(SET CMP0126 {cache})\ncmake_policy(SET CMP0077 {option})\n"
        if entry.startswith("-D"):
            flags.append(entry.replace("@", name))
        else:
            case += entry
        body = f"{setter}\n" + show("@", "${@}-$CACHE{@}-")
        if place == "top":
            case += normal + body
        elif place == "function":
            case += f"function(f_@)\n{normal}{body}endfunction()\nf_@()\n"
        else:
            case += f"function(f_@)\n{body}endfunction()\n{normal}f_@()\n"
        # The second call finds the entry declared.
        case += f'{normal}set(@ later CACHE STRING "")\n' + show("@_after", "${@}-$CACHE{@}")
        code += case.replace("@", name).replace("-$CACHE{%s}-" % name, "")
    return code, flags


@needs_cmake
@each_cmake
@pytest.mark.parametrize("entries", [
    ["", 'set(@ early CACHE STRING "")\n'],
    ["", "-D@=given", "-D@:STRING=given"],
])
def test_each_combination_gives_what_cmake_gives(vc, which, entries):
    code, flags = combinations(entries)
    compare(vc, which, code, *flags)


@needs_cmake
@pytest.mark.parametrize("value", ["given", True, {"value": "given"},
                                   {"type": "STRING", "value": "given"}])
def test_an_entry_of_a_preset_may_have_a_type(vc, value):
    presets = {"version": 3, "configurePresets": [{"name": "p", "cacheVariables": {"V": value}}]}
    code = START + 'set(V old)\nset(V new CACHE STRING "")\n' + show("x", "${V}")
    compare(vc, "system", {"CMakeLists.txt": code, "CMakePresets.json": json.dumps(presets)},
            "--preset", "p")


@needs_cmake
@pytest.mark.parametrize("code", [
    "set(q_VERSION 1)\nproject(q VERSION 2 LANGUAGES NONE)\nset(V ${q_VERSION})",
    'include(CMakeDependentOption)\nset(V old)\ncmake_dependent_option(V "" ON TRUE OFF)',
    'set(V old)\nset(V new CACHE STRING "")\nunset(V CACHE)\nset(V last CACHE STRING "")',
])
def test_other_commands_replace_a_normal_variable(vc, code):
    compare(vc, "system", f"{START}{code}\n" + show("x", "${V}"))


def test_a_program_is_looked_for_despite_a_normal_variable_that_says_not_found(vc):
    code = ("set(GIT GIT-NOTFOUND)\nfind_program(GIT git)\n"
            "FetchContent_Declare(x URL U/1\n"
            "  PATCH_COMMAND ${GIT} apply ${CMAKE_SOURCE_DIR}/a.patch)")
    found = find(vc, {"CMakeLists.txt": START + code, "a.patch": ""})
    assert found["dependencies"][0]["patches"] == ["a.patch"] and found["unresolved"] == []


# In each, ! stands for a variable and an entry of one name, and a download that shows the winner.
@needs_cmake
@pytest.mark.parametrize("code, files", [
    ("!cmake_minimum_required(VERSION 3.21)\n!cmake_policy(VERSION 3.20)\n!", {}),
    ("cmake_minimum_required(VERSION 3.14...3.25)\n!", {}),
    ("set(LEAST 3.22)\ncmake_minimum_required(VERSION ${LEAST})\n!", {}),
    (f"if(POLICY CMP0126)\n{NEW}endif()\n!", {}),
    (f"if(FALSE)\n{NEW}endif()\n!", {}),
    ("foreach(p CMP0077 CMP0126)\ncmake_policy(SET ${p} NEW)\nendforeach()\n!", {}),
    (f"cmake_policy(PUSH)\n{NEW}cmake_policy(PUSH)\ncmake_policy(VERSION 3.10)\n!"
     "cmake_policy(POP)\n!cmake_policy(POP)\n!", {}),
    (f"block()\n{NEW}!endblock()\n!block(SCOPE_FOR VARIABLES)\n{NEW}endblock()\n!", {}),
    (f"function(f)\n!endfunction()\n{NEW}f()\n!", {}),
    (f"function(f)\n{NEW}endfunction()\n!f()\n!", {}),
    (f"macro(f)\n{NEW}endmacro()\n!f()\n!", {}),
    ("include(a.cmake)\n!f()\n", {"a.cmake": NEW + "function(f)\n!endfunction()\n"}),
    (f"include(a.cmake)\n{NEW}f()\n", {"a.cmake": "function(f)\n!endfunction()\n"}),
    ("include(a.cmake NO_POLICY_SCOPE)\n!", {"a.cmake": NEW}),
    ("include(a.cmake NO_POLICY_SCOPE)\n!", {"a.cmake": "cmake_policy(VERSION 3.21)\n"}),
    ("macro(f)\ncmake_policy(VERSION 3.21)\nendmacro()\nf()\n!", {}),
    (f"{NEW}add_subdirectory(a)\n!",
     {"a/CMakeLists.txt": "!cmake_minimum_required(VERSION 3.10)\n!"}),
    ("set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)\nadd_subdirectory(a)\n!",
     {"a/CMakeLists.txt": "!cmake_minimum_required(VERSION 3.10)\n!"}),
    (f"function(f)\n!endfunction()\ncmake_language(DEFER CALL f)\n{NEW}", {}),
])
def test_a_policy_reaches_as_far_as_in_cmake(vc, code, files):
    numbers = itertools.count()

    def case(_):
        return (HIDDEN + show("@", "${@}")).replace("@", f"v{next(numbers)}")

    files = {"CMakeLists.txt": START + code, **files}
    compare(vc, "system", {name: re.sub("!", case, text) for name, text in files.items()})


@pytest.mark.parametrize("path, before", [
    ("CMakeLists.txt", f"{START}if(WIN32)\n{NEW}endif()\n"),
    ("CMakeLists.txt", f"{START}{NEW}cmake_policy(PUSH)\ncmake_policy(VERSION 3.10)\n"
     "if(WIN32)\ncmake_policy(POP)\nendif()\n"),
    ("included-by-nothing.cmake", ""),
])
def test_a_policy_that_cannot_be_told_is_followed_both_ways(vc, path, before):
    found = find(vc, {path: before + HIDDEN.replace("@", "V") + show("x", "${V}")})
    assert pins(found) == ["x vnew", "x vold"]


@pytest.mark.parametrize("version, force, normal, cached", [
    ("3.20", " FORCE", "@1", "@2"),
    ("3.20", "", "@1", "@2"),
    ("3.21", " FORCE", "@2", "@1"),
    ("3.21", "", "@2", "@1"),
])
def test_a_new_pin_lands_on_the_set_that_counts(vc, version, force, normal, cached):
    def text(normal, cached, digest):
        return (f"cmake_minimum_required(VERSION {version})\nset(U {normal})\n"
                f'set(U {cached} CACHE STRING ""{force})\n'
                f"FetchContent_Declare(lib URL ${{U}} URL_HASH SHA256={digest})")

    project = Project(vc)
    edited = project.apply(text("@1", "@1", "#1"), project.pin)
    assert edited == project.fill(text(normal, cached, "#2"))
