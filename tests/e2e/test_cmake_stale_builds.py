"""A build folder that exists takes up a change, or a notice says how to make it."""

import re
import shutil

import pytest

from checkout import Checkout
from cmake import CMake, each_cmake
from support import commit, git, sha256, write_files, write_tar

START = "cmake_minimum_required(VERSION 3.24)\nproject(app NONE)\n"
OLD_START = START.replace("3.24", "3.16")
# Copying stands for compiling: it too is done again only for a file that is newer.
LIBRARY = """add_custom_command(OUTPUT built DEPENDS a.txt
  COMMAND ${CMAKE_COMMAND} -E cat ${CMAKE_CURRENT_SOURCE_DIR}/a.txt > built)
add_custom_target(lib ALL DEPENDS built)
"""
PIN = "URL <url> URL_HASH SHA256=<hash>"
CLONE = "GIT_REPOSITORY <repo> GIT_TAG v1.0"
TEMPLATE = """include(ExternalProject)
ExternalProject_Add(lib %s SOURCE_DIR "${CMAKE_BINARY_DIR}/lib-source"
  CONFIGURE_COMMAND "" BUILD_COMMAND "" INSTALL_COMMAND "")
"""
DOWNLOAD = """  configure_file(Download.cmake download/CMakeLists.txt)
  execute_process(COMMAND ${CMAKE_COMMAND} -GNinja . WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/download)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR}/download)
"""
REMEMBER = '  set(LIB_DIR "${CMAKE_BINARY_DIR}/lib-source" CACHE PATH "Where lib is")\n'
USE = "add_subdirectory(${CMAKE_BINARY_DIR}/lib-source lib)\n"
ONCE = f"if(NOT DEFINED LIB_DIR)\n{DOWNLOAD}{REMEMBER}endif()\n"
FETCH = "include(FetchContent)\nFetchContent_Declare(lib %s)\nFetchContent_MakeAvailable(lib)\n"


class Project:
    """The library's a.txt holds its version. In its archives, all files are from 1970."""

    def __init__(self, vc, which, text, start=START, pin=PIN, **files):
        self.cmake, self.folder = CMake(which), vc.folder / "build"
        repo = vc.folder / "lib.git"
        for version in ("2.0", "1.0"):
            content = {"CMakeLists.txt": LIBRARY, "a.txt": f"{version}\n", "b.txt": "b\n"}
            archive = write_tar(vc.folder / f"lib-{version}.tar.gz", content)
            commit(repo, content)
            git(repo, "tag", f"v{version}")
        files = {"CMakeLists.txt": start + text, **files}
        if "Download.cmake" in text:
            files["Download.cmake"] = start + TEMPLATE % pin
        for mark, value in {"<url>": archive.as_uri(), "<hash>": sha256(archive),
                            "<repo>": repo.as_uri(), "<home>": vc.folder.as_uri()}.items():
            files = {name: content.replace(mark, value) for name, content in files.items()}
        self.app = Checkout(vc, files)
        self.new = "v2.0" if "GIT_TAG" in pin else "2.0"

    def configure(self, *arguments):
        self.cmake("-GNinja", "-S", self.app.root, "-B", self.folder, *arguments)
        return self.build()

    def build(self):
        self.cmake("--build", self.folder)
        [built] = self.folder.rglob("built")
        return built.read_text().strip()

    def save(self, *flags, **texts):
        write_files(self.app.edit("lib"), {f"{name}.txt": f"{texts[name]}\n" for name in texts})
        return self.app("save", *flags).stderr

    def rebase(self):
        return self.app("rebase", "--to", f"lib={self.new}").stderr

    def follow(self, notice):
        """Does just what the notice says."""
        for path in re.findall(r"only while BUILD/(\S+) is missing", notice):
            shutil.rmtree(self.folder / path)
        [command] = re.findall(r"run `cmake (.*)BUILD`", notice)
        self.cmake(*command.split(), self.folder)
        return self.build()


@each_cmake
@pytest.mark.parametrize("text", [
    ONCE,
    ONCE.replace("if(NOT DEFINED", "if(SYSTEM_LIB)\nelseif(NOT").replace("Where lib is", ""),
    f"if(DEFINED CACHE{{LIB_DIR}})\nelse()\n{DOWNLOAD}endif()\n{REMEMBER}",
    f'function(get)\n  if(DONE)\n    return()\n  endif()\n{DOWNLOAD}'
    '  set(DONE ON CACHE INTERNAL "")\nendfunction()\nget()\n',
], ids=["undefined", "elseif", "else", "return"])
def test_a_download_that_caches_its_own_condition_runs_again(vc, which, text):
    project = Project(vc, which, text + USE)
    assert project.configure() == "1.0"
    assert project.follow(project.rebase()) == "2.0"
    assert project.app.changed() == ["Download.cmake"]
    assert "build folder" not in project.save("--name", "fix", a="patched")
    assert project.build() == "patched"
    project.save("--amend", a="amended")
    assert project.build() == "amended"
    assert project.app.read("CMakeLists.txt").count("unset(") == 1


@each_cmake
def test_a_clone_that_is_made_once_follows_too(vc, which):
    project = Project(vc, which, ONCE + USE, pin=CLONE)
    project.configure()
    project.save("--name", "fix", b="patched")
    project.build()
    assert project.follow(project.rebase()) == "2.0"
    project.save("--amend", a="amended")
    assert project.build() == "amended"


@each_cmake
@pytest.mark.parametrize("place", ["mine", "build/lib-source"])
def test_a_folder_that_the_user_named_is_kept(vc, which, place):
    project = Project(vc, which, ONCE + "add_subdirectory(${LIB_DIR} lib)\n")
    project.configure()
    write_files(vc.folder / place, {"CMakeLists.txt": LIBRARY, "a.txt": "mine\n"})
    assert project.configure(f"-DLIB_DIR={vc.folder / place}") == "mine"
    project.save("--name", "fix", a="patched")
    assert project.build() == "mine"


IF_MISSING = f"if(NOT EXISTS ${{CMAKE_BINARY_DIR}}/lib-source)\n{DOWNLOAD}endif()\n"


@each_cmake
@pytest.mark.parametrize("text, pin", [
    (f"if(NOT LIB_DIR)\n{DOWNLOAD}  set(made ${{CMAKE_BINARY_DIR}}/lib-source)\n"
     '  set(LIB_DIR ${made} CACHE PATH "")\nendif()\n', PIN),
    (IF_MISSING, PIN),
    (IF_MISSING, CLONE),
], ids=["computed", "folder", "clone"])
def test_where_no_edit_is_safe_the_advice_works(vc, which, text, pin):
    project = Project(vc, which, text + USE, pin=pin)
    project.configure()
    notice = project.rebase()
    assert project.build() == "1.0"
    assert project.follow(notice) == "2.0"
    assert project.follow(project.save("--name", "fix", a="patched")) == "patched"
    assert project.follow(project.save("--amend", a="amended")) == "amended"


@pytest.mark.parametrize("text", [
    "if(NOT EXISTS ${CMAKE_SOURCE_DIR}/submodule/CMakeLists.txt)\n%sendif()\n",
    'if(NOT SYSTEM_LIB)\n%s  set(SYSTEM_LIB OFF CACHE BOOL "")\nendif()\n',
    'if(WITH_LIB)\n%s  set(WITH_LIB ON CACHE BOOL "")\nendif()\n',
    "if(NOT DEFINED LIB_DIR)\n%s  set(LIB_DIR here)\nendif()\n",
])
def test_a_condition_that_stays_true_needs_nothing(vc, text):
    project = Project(vc, "system", text % DOWNLOAD)
    assert "build folder" not in project.rebase()
    assert project.app.changed() == ["Download.cmake"]


READ = "file(STRINGS versions.txt pin)\nlist(GET pin 0 V)\nlist(GET pin 1 H)\n"
READ_JSON = ('set(path ${CMAKE_CURRENT_LIST_DIR}/versions.json)\nfile(READ "${path}" pin)\n'
             'string(JSON V GET "${pin}" version)\nstring(JSON H GET "${pin}" hash)\n')
FROM_FILE = FETCH % "URL <home>/lib-${V}.tar.gz URL_HASH SHA256=${H}"
VERSIONS = {"versions.txt": "1.0\n<hash>\n",
            "versions.json": '{"version": "1.0", "hash": "<hash>"}\n'}


@each_cmake
@pytest.mark.parametrize("read", [READ, READ_JSON], ids=["strings", "json"])
def test_a_file_of_versions_gets_a_notice(vc, which, read):
    project = Project(vc, which, read + FROM_FILE, **VERSIONS)
    project.configure()
    assert project.follow(project.rebase()) == "2.0"
    assert "CMakeLists.txt" not in project.app.changed()


@each_cmake
def test_a_file_that_lists_patches_is_watched_from_then_on(vc, which):
    read = ('file(READ patches.json all)\nstring(JSON count LENGTH "${all}" patches)\n'
            'math(EXPR last "${count} - 1")\nforeach(i RANGE ${last})\n'
            '  string(JSON one GET "${all}" patches ${i})\n'
            '  list(APPEND files ${CMAKE_SOURCE_DIR}/${one})\nendforeach()\n')
    project = Project(vc, which, read + FETCH % f"{PIN} PATCH_COMMAND git apply ${{files}}", **{
        "patches.json": '{"patches": ["b.patch"]}\n',
        "b.patch": "--- a/b.txt\n+++ b/b.txt\n@@ -1 +1 @@\n-b\n+B\n"})
    project.configure()
    project.save("--name", "fix", a="patched")
    assert "fix" in project.app.read("patches.json") and project.build() == "patched"
    assert project.app.read("CMakeLists.txt").count("CMAKE_CONFIGURE_DEPENDS") == 1


@each_cmake
def test_a_file_that_another_process_reads_gets_a_notice(vc, which):
    project = Project(vc, which, DOWNLOAD + USE, **VERSIONS)
    template = TEMPLATE % f"URL {vc.folder.as_uri()}/lib-${{V}}.tar.gz URL_HASH SHA256=${{H}}"
    write_files(project.app.root, {
        "CMakeLists.txt": START + DOWNLOAD.replace(".txt)", ".txt @ONLY)") + USE,
        "Download.cmake": START + READ.replace("versions", "@CMAKE_SOURCE_DIR@/versions")
        + template.replace("${CMAKE_BINARY_DIR}", "@CMAKE_BINARY_DIR@")})
    project.configure()
    assert project.follow(project.rebase()) == "2.0"


@each_cmake
def test_a_pin_in_a_script_gets_a_notice(vc, which):
    script = ("file(DOWNLOAD <url> lib.tar.gz EXPECTED_HASH SHA256=<hash>)\n"
              "file(ARCHIVE_EXTRACT INPUT lib.tar.gz TOUCH)\n")
    text = ("execute_process(COMMAND ${CMAKE_COMMAND} -P ${CMAKE_SOURCE_DIR}/get.cmake\n"
            "  WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
            "add_subdirectory(${CMAKE_BINARY_DIR}/top lib)\n")
    project = Project(vc, which, text, **{"get.cmake": script})
    project.configure()
    [name] = [found["name"] for found in project.app.json("deps")["dependencies"]]
    assert project.follow(project.app("rebase", "--to", f"{name}=2.0").stderr) == "2.0"


@each_cmake
@pytest.mark.parametrize("text", [
    FETCH % PIN,
    "if(POLICY CMP0135)\n  cmake_policy(SET CMP0135 OLD)\nendif()\n" + FETCH % PIN,
    f"function(get)\n{FETCH % '${ARGN}'}endfunction()\nget({PIN})\n",
    DOWNLOAD + USE,
], ids=["unset", "old", "wrapper", "template"])
@pytest.mark.parametrize("change", ["amend", "drop"])
def test_files_with_old_times_are_built_again(vc, which, text, change):
    project = Project(vc, which, text, start=OLD_START)
    project.save("--name", "fix", a="patched", b="patched" if change == "amend" else "b")
    assert project.configure() == "patched"
    project.save("--amend", a="1.0")
    assert project.build() == "1.0"


def test_the_policy_is_set_once_and_for_one_call(vc):
    after = 'cmake_policy(GET CMP0135 now)\nif(now)\n  message(FATAL_ERROR "leaked")\nendif()\n'
    project = Project(vc, "system", FETCH % PIN + after, start=OLD_START)
    project.save("--name", "fix", a="patched")
    project.save("--amend", a="amended")
    project.save("--amend", a="again")
    assert project.app.read("CMakeLists.txt").count("cmake_policy(PUSH)") == 1
    assert project.configure() == "again"


def test_a_new_pin_with_old_times_gets_only_a_notice(vc):
    project = Project(vc, "system", FETCH % PIN, start=OLD_START)
    assert "keep the times that they have in the archive" in project.rebase()
    assert "CMP0135" not in project.app.read("CMakeLists.txt")


@pytest.mark.parametrize("text", [
    FETCH % f"{PIN} DOWNLOAD_EXTRACT_TIMESTAMP ON",
    f"ExternalProject_Add(lib {PIN} CONFIGURE_COMMAND <SOURCE_DIR>/configure)\n",
], ids=["asked for", "autotools"])
def test_old_times_that_may_be_needed_stay_with_a_notice(vc, text):
    project = Project(vc, "system", text, start=OLD_START)
    project.save("--name", "fix", a="patched")
    assert "keep the times that they have in the archive" in project.save("--amend", a="amended")
    assert "CMP0135" not in project.app.read("CMakeLists.txt")
