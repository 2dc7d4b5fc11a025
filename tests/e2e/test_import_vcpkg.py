"""`import` of a vcpkg port."""

import json

import pytest

from importing import change, left_out, recipe, refusal, sha512
from support import read_files, write_files, write_tar

HASH = "ab" * 64
GITHUB = f"vcpkg_from_github(OUT_SOURCE_PATH SOURCE_PATH REPO acme/engine REF v${{VERSION}} " \
         f"SHA512 {HASH} PATCHES ${{patches}})\n"


def write_port(folder, portfile, patches=()):
    manifest = {"name": "engine", "version": "2.4.1", "default-features": ["zip"],
                "features": {"zip": {}, "fast-math": {}}}
    write_files(folder / "port", {
        "vcpkg.json": json.dumps(manifest), "portfile.cmake": portfile,
        **{f"{name}.patch": change(name, "old", "new") for name in patches}})


@pytest.mark.parametrize("operand", ["port", "port/portfile.cmake", "port/vcpkg.json"])
def test_a_download_with_local_and_downloaded_patches_gives_the_tree(vc, tmp_path, operand):
    archive = write_tar(tmp_path / "engine-2.4.1.tgz", {"a": "old\n", "b": "old\n"})
    write_files(tmp_path, {"b.diff": change("b", "old", "new")})
    write_port(tmp_path, f"""
vcpkg_download_distfile(FIX URLS file://{tmp_path}/b.diff FILENAME b.diff
                        SHA512 {sha512(tmp_path / "b.diff")})
vcpkg_download_distfile(ARCHIVE URLS "file://{tmp_path}/${{PORT}}-${{VERSION}}.tgz"
                        FILENAME engine.tgz SHA512 {sha512(archive)})
vcpkg_extract_source_archive(SOURCE_PATH ARCHIVE "${{ARCHIVE}}" PATCHES a.patch "${{FIX}}")
vcpkg_cmake_configure(SOURCE_PATH "${{SOURCE_PATH}}")
""", "a")
    assert left_out(vc, operand) == ""
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == {"a": "new\n", "b": "new\n"}


@pytest.mark.parametrize("call, location", [
    ("github(REPO a/e REF v${VERSION}", "https://github.com/a/e/archive/v${version}.tar.gz"),
    ("gitlab(GITLAB_URL https://example.org REPO a/b/e REF r1",
     "https://example.org/a/b/e/-/archive/r1/e-r1.tar.gz"),
    ("bitbucket(REPO a/e REF r1", "https://bitbucket.com/a/e/get/r1.tar.gz"),
    ("sourceforge(REPO e/src REF r1 FILENAME e.zip",
     "https://sourceforge.net/projects/e/files/src/r1/e.zip/download"),
    ("sourceforge(REPO e FILENAME e.zip",
     "https://sourceforge.net/projects/e/files/e.zip/download"),
    ("git(URL https://example.org/e.git REF " + "1" * 40, "https://example.org/e.git"),
])
def test_each_host_has_its_url(vc, tmp_path, call, location):
    write_port(tmp_path, f"vcpkg_from_{call} OUT_SOURCE_PATH SOURCE_PATH SHA512 {HASH})\n")
    vc("import", "--offline", "port")
    source = recipe(tmp_path)["sources"]["engine"]
    assert source.get("archive", source.get("git")) == location


def test_platforms_and_features_become_conditions_in_the_order_of_the_port(vc, tmp_path):
    write_port(tmp_path, """
vcpkg_check_features(OUT_FEATURE_OPTIONS options FEATURES zip USE_ZIP)
if(VCPKG_TARGET_IS_WINDOWS AND VCPKG_LIBRARY_LINKAGE STREQUAL "dynamic")
  list(APPEND patches a.patch)
endif()
vcpkg_list(APPEND patches b.patch)
if("fast-math" IN_LIST FEATURES AND NOT VCPKG_TARGET_IS_WINDOWS)
  list(APPEND patches c.patch)
endif()
if(USE_ZIP)
  list(APPEND patches d.patch)
endif()
""" + GITHUB, "abcd")
    assert left_out(vc, "port") == ""
    assert recipe(tmp_path)["options"] == {"linkage": "static", "with_fast_math": "off",
                                           "with_zip": "on"}
    assert recipe(tmp_path)["sources"]["engine"]["steps"] == [
        {"patch": "port/a.patch", "when": {"os": "windows", "linkage": "dynamic"}},
        {"patch": "port/b.patch"},
        {"patch": "port/c.patch", "when": {"os": ["linux", "darwin"], "with_fast_math": "on"}},
        {"patch": "port/d.patch", "when": {"with_zip": "on"}}]


@pytest.mark.parametrize("condition, note", [
    ('VCPKG_TARGET_IS_OSX OR "fast-math" IN_LIST FEATURES', "a.patch, which `when` cannot say"),
    ("VCPKG_TARGET_IS_ANDROID", "a.patch: no source of the recipe gets this patch"),
    ("sdk VERSION_LESS 3", "on a condition that is known only when vcpkg runs"),
])
def test_a_patch_whose_condition_cannot_be_said_is_named(vc, tmp_path, condition, note):
    write_port(tmp_path, "execute_process(COMMAND touch ran OUTPUT_VARIABLE sdk)\n"
               f"if({condition})\nset(patches a.patch)\nendif()\n{GITHUB}", "a")
    assert note in left_out(vc, "port")
    assert not list(tmp_path.rglob("ran"))


def test_other_edits_to_the_source_are_named(vc, tmp_path):
    write_port(tmp_path, GITHUB + """vcpkg_replace_string("${SOURCE_PATH}/a" old new)
file(REMOVE_RECURSE "${SOURCE_PATH}/third_party")
file(INSTALL "${SOURCE_PATH}/LICENSE" DESTINATION "${CURRENT_PACKAGES_DIR}/share")
""")
    assert left_out(vc, "port").splitlines() == [
        "portfile.cmake:2: what vcpkg_replace_string() does to the source",
        "portfile.cmake:3: what file(REMOVE_RECURSE) does to the source"]


def test_a_second_source_is_named_after_its_variable(vc, tmp_path):
    data = GITHUB.replace("SOURCE_PATH REPO acme/engine", "DATA_SOURCE_PATH REPO acme/data")
    write_port(tmp_path, data + GITHUB)
    vc("import", "port")
    assert list(recipe(tmp_path)["sources"]) == ["engine", "engine-data"]


@pytest.mark.parametrize("portfile, reason", [
    ("other_ports_command(PATCHES a.patch)\n", "known only when vcpkg runs"),
    ("execute_process(COMMAND date OUTPUT_VARIABLE VERSION)\n" + GITHUB,
     "portfile.cmake:2: its source is not known without running vcpkg"),
    (GITHUB.replace(HASH, "0"), "the SHA512 of https://github.com/acme/engine"),
    ("vcpkg_from_github(\n", "cannot be read"),
])
def test_a_port_with_no_known_source_is_an_error(vc, tmp_path, portfile, reason):
    write_port(tmp_path, portfile)
    assert reason in refusal(vc, "port")
