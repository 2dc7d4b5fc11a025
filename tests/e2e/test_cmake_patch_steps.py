"""Patches that a CMake project applies in roundabout ways, and the commands around them. In these,
U stands for a host and P for the folder p."""

import pytest

from cmake import CMake
from support import write_files
from test_cmake_deps import find
from test_cmake_reading import (CMAKE, START, apply_entry, causes, line_patch, needs_cmake, new_pin,
                                patch_step, project)

A, B = "${P}/a.patch", "${P}/b.patch"
APPLY = f"git apply {A}"
MODULES = "include(FetchContent)\ninclude(ExternalProject)"


def patches(found):
    return [(d["patches"], d["patches_known"]) for d in found["dependencies"]]


def append(tree, text):
    with (tree / "CMakeLists.txt").open("a") as file:
        file.write(text)
    return tree


ONCE = [
    f"vendorctl patch {A}",
    f"{APPLY} COMMAND {CMAKE} -E touch stamp",
    f"{APPLY} COMMAND {CMAKE} -E touch <SOURCE_DIR>/.patched",
    f"{APPLY} COMMAND {CMAKE} -E make_directory gen",
    f'{APPLY} COMMAND {CMAKE} -E echo "> patched"',
    f"{APPLY} && echo done > patch.stamp",
    f"git apply --check -R {A} || {APPLY}",
    f"{APPLY} || git apply --reverse --check {A}",
    f"git apply -R {A} || true COMMAND {APPLY}",
    f"patch -N -p1 -i {A} || true",
    f"patch -p1 --dry-run -i {A} && patch -p1 -i {A}",
    f"patch -Rsfp1 --dry-run -i {A} 1> /dev/null || patch -p1 -i {A}",
    f'sh -c "(git apply -R --check {A} 2>/dev/null||{APPLY})"',
    f'sh -c "test -f .patched || ({APPLY} && touch .patched)"',
    f'sh -c "! git apply --check {A} || {APPLY}"',
]
IN_A_CLONE = [
    f"git checkout . && {APPLY}",
    f"git checkout -- a.txt && {APPLY}",
    f"git restore a.txt COMMAND {APPLY}",
    f"git reset --hard HEAD COMMAND git clean -fdx COMMAND {APPLY}",
    f'sh -c "{APPLY} || (git checkout . && {APPLY})"',
]


@pytest.mark.parametrize("command", ONCE + IN_A_CLONE)
def test_a_patch_among_guards_and_stamps_is_listed_once(vc, command):
    found = patch_step(vc, command)
    assert patches(found) == [(["p/a.patch"], True)] and found["unresolved"] == []


@needs_cmake
@pytest.mark.parametrize("command", ONCE)
def test_cmake_itself_applies_those_once(vc, command):
    tree = append(project(vc, command, MODULES), "FetchContent_MakeAvailable(x)")
    CMake()("-S", tree, "-B", vc.folder / "build")
    assert (vc.folder / "build/_deps/x-src/a.txt").read_text() == "new\n"
    assert "1 clean" in vc("check", tree).stdout


@pytest.mark.parametrize("command", [
    f"{APPLY} && git checkout .",
    f"{APPLY} COMMAND git apply -R {A}",
    f"git apply -R {A}",
    f"{APPLY} || git apply {B}",
    f"git checkout release && {APPLY}",
    f"git restore --source=v2 . && {APPLY}",
    f"test -f configure && {APPLY}",
    f"{APPLY} COMMAND {CMAKE} -E rm a.txt",
    f"{APPLY} && echo more 1> a.txt",
    f'sh -c "{APPLY} && echo more>a.txt"',
])
def test_a_command_that_changes_the_result_is_no_guard(vc, command):
    assert patches(patch_step(vc, command))[0][1] is False


@pytest.mark.parametrize("name, code", [("stamp", 0), ("config.h", 1)])
def test_vendor_does_without_a_stamp_but_not_without_another_empty_file(vc, name, code):
    apply_entry(vc, project(vc, f"{APPLY} COMMAND {CMAKE} -E touch {name}"), {"vendor": "v"}, code)


SCRIPTS = {
    "p/fix.sh": 'cd "$1"\npatch -p1 < "$2"',
    "p/fix.py": "subprocess.run(['git', 'apply', sys.argv[1]])",
    "p/edit.py": "path.write_text(path.read_text().replace('a', 'b'))",
    "p/edit.cmake": "file(READ a.txt text)\nfile(WRITE a.txt more)",
    "p/outer": '#!/bin/sh\n"$(dirname "$0")/fix.sh" "$@"',
    "p/made.sh.in": "sed -i s/a/@B@/ a.txt",
    "p/build.sh": "# No patch -p1 is needed.\nsed s/a/b/ in > out\nperl -Ilib gen.pl\nmake",
}


def external(vc, rest):
    return find(vc, {"CMakeLists.txt": f"{START}configure_file(p/made.sh.in made.sh)\n"
                                       f"ExternalProject_Add(x URL U/x {rest})", **SCRIPTS})


@pytest.mark.parametrize("step", [
    "UPDATE_COMMAND {}",
    "CONFIGURE_COMMAND {} COMMAND ./configure",
    "BUILD_COMMAND {} && make",
    ")\nExternalProject_Add_Step(x more COMMAND {} DEPENDEES download",
    ")\nFetchContent_Populate(x)\nexecute_process(COMMAND {} WORKING_DIRECTORY ${{x_SOURCE_DIR}}",
])
@pytest.mark.parametrize("command", [
    "sh ${P}/fix.sh", "python3 ${P}/fix.py", "python3 ${P}/edit.py", "${P}/outer",
    f"{CMAKE} -P ${{P}}/edit.cmake", 'sh -c "${P}/fix.sh ."', "sh ${CMAKE_BINARY_DIR}/made.sh",
    "sed -i s/a/b/ a.txt",
])
def test_a_script_that_patches_in_another_step_is_never_taken_for_no_patches(vc, step, command):
    found = external(vc, step.format(command))
    assert patches(found) == [([], False)] and causes(found) == ["patch-command"]


@pytest.mark.parametrize("rest", [
    "BUILD_COMMAND sh ${P}/build.sh",
    "INSTALL_COMMAND make install COMMAND sed -i s/a/b/ x.pc",
    ")\nExternalProject_Add_Step(x more COMMAND python3 ${P}/edit.py DEPENDEES install",
])
def test_building_and_editing_what_is_installed_is_no_patching(vc, rest):
    found = external(vc, rest)
    assert patches(found) == [([], True)] and found["unresolved"] == []


def stray_project(vc, stray):
    return append(project(vc, '""'), f"FetchContent_Populate(x)\n{stray}\n")


STRAYS = [
    f"execute_process(COMMAND {APPLY} WORKING_DIRECTORY ${{WHERE}})",
    "file(GLOB all ${P}/a.*)\nexecute_process(COMMAND git apply ${all} WORKING_DIRECTORY ${WHERE})",
    f"fix_it(x {A})",
]


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize("moves", [True, False])
def test_a_stray_patch_that_may_be_the_downloads_stops_a_pin_and_a_vendor(vc, stray, moves):
    entry = new_pin(vc, "changed\n") if moves else {"vendor": "v"}
    assert "a.patch" in apply_entry(vc, stray_project(vc, stray), entry, 1).stderr
    assert not (vc.folder / "out").exists()


@pytest.mark.parametrize("text, code", [
    (line_patch("old", "new").replace("a.txt", "other.c"), 0),
    ("--- /dev/null\n+++ b/new.c\n@@ -0,0 +1 @@\n+new\n", 1),
    ("not a patch", 1),
])
def test_only_proof_rules_a_stray_patch_out(vc, text, code):
    tree = write_files(stray_project(vc, STRAYS[0]), {"p/a.patch": text})
    apply_entry(vc, tree, {"vendor": "v"}, code)


def test_a_patch_that_was_vendored_is_no_stray_for_the_next_entry(vc):
    tree = project(vc, '""', f"set(F {A})")
    declaration = (tree / "CMakeLists.txt").read_text().splitlines()[-1]
    append(tree, declaration.replace("(x ", "(y ").replace('""', "git apply ${F}"))
    apply_entry(vc, tree, {"vendor": "v"}, 0, y={"vendor": "w"})
    assert [(vc.folder / "out" / f / "a.txt").read_text() for f in "vw"] == ["old\n", "new\n"]


@pytest.mark.parametrize("stray", ["fix_it(${P}/other/a.patch)", STRAYS[0]])
def test_a_stray_patch_does_not_hide_behind_one_of_its_name(vc, stray):
    assert causes(patch_step(vc, APPLY, after=stray)) == ["stray-patch"]


@pytest.mark.parametrize("text", [
    f"FetchContent_Declare(y URL https://example.org/${{UNSET}} PATCH_COMMAND {APPLY})",
    "ExternalProject_Add(y DOWNLOAD_COMMAND fetch PATCH_COMMAND sh fix.sh)",
    "FetchContent_Declare(y URL https://example.org/${UNSET})\nFetchContent_Populate(y)\n"
    f"execute_process(COMMAND {APPLY} WORKING_DIRECTORY ${{y_SOURCE_DIR}})",
])
def test_check_fails_for_an_unresolved_download_that_has_patches(vc, text):
    def rows(tree, *flags, exit):
        return [(row["dependency"], row["verdict"])
                for row in vc.json("check", tree, *flags, exit=exit)["results"]]

    tree = append(project(vc, APPLY), text)
    assert rows(tree, exit=1) == [("x", "clean"), ("y", "error")]
    assert rows(tree, "--only", "x", exit=0) == [("x", "clean")]
    assert rows(write_files(tree, {"CMakeLists.txt": START + text}), exit=1) == [("y", "error")]


def test_check_passes_over_an_unresolved_download_that_has_none(vc):
    vc("check", append(project(vc, APPLY), "FetchContent_Declare(y URL ${UNSET}/y.tgz)"))
