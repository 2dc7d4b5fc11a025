"""Pins and patches are written into a checkout's CMake files in the project's own habits."""

import hashlib
import json

import pytest

from checkout import CMAKE, Checkout, Library
from cmake import CMake, without_refetch
from support import git
from upstream import change, lines

HOME = "https://github.com/acme/dep"
TAGS = HOME + "/archive/refs/tags"
BY_POSITION = ("function(get name url hash)\n"
               "  FetchContent_Declare(${name} URL ${url} URL_HASH SHA1=${hash})\nendfunction()\n")
LISTED = """function(get name)
  cmake_parse_arguments(ARG "" "" "PATCHES" ${ARGN})
  foreach(patch ${ARG_PATCHES})
    list(APPEND step COMMAND patch -p1 -i ${patch})
  endforeach()
  FetchContent_Declare(${name} ${ARG_UNPARSED_ARGUMENTS} PATCH_COMMAND true ${step})
endfunction()
"""
LOOP = """foreach(patch ${all})
  list(APPEND step COMMAND patch -p1 -i ${CMAKE_SOURCE_DIR}/p/${patch})
endforeach()
FetchContent_Declare(dep <pin> PATCH_COMMAND true ${step})
"""
FROM_JSON = """file(READ ${CMAKE_SOURCE_DIR}/v.json json)
set(current_json_dir ${CMAKE_SOURCE_DIR})
string(JSON url GET "${json}" dep url)
string(JSON hash GET "${json}" dep hash)
string(JSON count ERROR_VARIABLE none LENGTH "${json}" dep patches)
if(NOT none)
  math(EXPR count "${count} - 1")
  foreach(i RANGE ${count})
    string(JSON file GET "${json}" dep patches ${i} file)
    cmake_language(EVAL CODE "set(file ${file})")
    list(APPEND step COMMAND patch -p1 -i ${file})
  endforeach()
endif()
FetchContent_Declare(dep URL ${url} URL_HASH SHA256=${hash} PATCH_COMMAND true ${step})
"""


@pytest.fixture
def dep(tmp_path):
    library = Library(tmp_path)
    library.release("2.1", {"b.c": "new\n"})
    return library


def fill(text, dep, version="1.0"):
    """Writes out <version>, <major>, <minor>, <commit>, <pin>, and hashes such as <md5>."""
    data = dep.archive(version).read_bytes()
    major, minor = version.split(".")
    words = {"pin": f"URL {dep.url(version)} URL_HASH SHA256=<sha256>", "version": version,
             "major": major, "minor": minor, "commit": git(dep.repo, "rev-parse", f"v{version}"),
             **{kind: hashlib.new(kind, data).hexdigest()
                for kind in ("md5", "sha1", "sha256", "sha512")}}
    for name, word in words.items():
        text = text.replace(f"<{name}>", word)
    return text


def checkout(vc, dep, text, **files):
    files = {"CMakeLists.txt": CMAKE + text, **files}
    return Checkout(vc, {name: fill(content, dep) for name, content in files.items()})


def save(app, name="dep", patch="new.patch"):
    with (app.edit(name) / "a.c").open("a") as file:
        file.write("more\n")
    app("save", "--name", patch)
    return without_refetch(app.read("CMakeLists.txt")).removeprefix(CMAKE)


@pytest.mark.parametrize("text, files", [
    ("set(A <major>)\nset(B <minor>)\n"
     f"FetchContent_Declare(dep URL {TAGS}/v${{A}}.${{B}}.tar.gz URL_HASH SHA512=<sha512>)", {}),
    (BY_POSITION + f"get(dep {TAGS}/v<version>.tar.gz <sha1>)\nget(b {HOME}.zip {'0' * 40})", {}),
    (f"set(H <md5>)\nFetchContent_Declare(dep URL {TAGS}/v<version>.tar.gz URL_MD5 ${{H}})", {}),
    ('CPMAddPackage("gh:acme/dep@<version>")', {}),
    ('CPMAddPackage("gh:acme/dep@<version>#<commit>")', {}),
    ("CPMAddPackage(NAME dep VERSION <version> <pin>)", {}),
    (f"FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git GIT_TAG v<version> GIT_SHALLOW ON)", {}),
    (f"FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git\n  GIT_TAG <commit> # v<version>\n)", {}),
    (f"# release <version>\nset(T <commit>) # needs CMake 3.20\n"
     f"FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git GIT_TAG ${{T}})", {}),
    (FROM_JSON, {"v.json": json.dumps({"dep": {"url": TAGS + "/v<version>.tar.gz",
                                               "hash": "<sha256>"}})}),
    ("file(STRINGS ${CMAKE_SOURCE_DIR}/deps.txt row)\n"
     "list(GET row 0 version)\nlist(GET row 1 hash)\n"
     f"FetchContent_Declare(dep URL {TAGS}/v${{version}}.tar.gz URL_HASH SHA1=${{hash}})",
     {"deps.txt": "<version>\n<sha1>\n"}),
])
def test_a_moved_pin_reads_as_if_it_had_been_written_for_the_new_version(vc, dep, text, files):
    app = checkout(vc, dep, text, **files)
    app("rebase", "--to", "dep=v2.1")
    for name, content in {"CMakeLists.txt": CMAKE + text, **files}.items():
        assert without_refetch(app.read(name)) == fill(content, dep, "2.1")


def test_a_label_goes_when_the_new_commit_has_none(vc, dep):
    text = f"FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git\n  GIT_TAG %s\n)"
    app = checkout(vc, dep, text % "<commit> # v1.0")
    head = dep.commit({"c.c": ""})
    app("rebase", "--to", f"dep={head}")
    assert app.read("CMakeLists.txt") == CMAKE + text % head


def test_a_file_that_is_named_after_its_version_moves_by_its_variable(vc, dep):
    text = (f"set(V <version>)\nfile(DOWNLOAD {TAGS}/v${{V}}.tar.gz"
            " ${CMAKE_BINARY_DIR}/d-${V}.tgz EXPECTED_HASH SHA256=<sha256>)")
    app = checkout(vc, dep, text)
    app("rebase", "--to", f"d-1.0.tgz={dep.url('2.1')}")
    assert app.read("CMakeLists.txt") == CMAKE + fill(text, dep, "2.1")


@pytest.mark.parametrize("text, old, new", [
    ("CPMAddPackage(NAME dep <pin> PATCHES %s)", "p/a.patch", " p/new.patch"),
    (LISTED + "get(dep <pin> PATCHES %s)", "${CMAKE_SOURCE_DIR}/p/a.patch",
     " ${CMAKE_SOURCE_DIR}/p/new.patch"),
    (LISTED + "get(dep <pin>%s)", "", ' PATCHES "${CMAKE_CURRENT_LIST_DIR}/p/new.patch"'),
    ("set(all %s)\n" + LOOP, "a.patch", " new.patch"),
    ("file(GLOB all RELATIVE ${CMAKE_SOURCE_DIR}/p p/*.patch)%s\n" + LOOP, "", ""),
    ("set(step %s)\nFetchContent_Declare(dep <pin> PATCH_COMMAND ${step})",
     "patch -p1 -i ${CMAKE_SOURCE_DIR}/p/a.patch",
     " COMMAND patch -p1 -i ${CMAKE_SOURCE_DIR}/p/new.patch"),
    ("FetchContent_Declare(dep <pin> PATCH_COMMAND %s)",
     "git init && git apply ${CMAKE_SOURCE_DIR}/p/a.patch",
     " && git apply ${CMAKE_SOURCE_DIR}/p/new.patch"),
])
def test_a_list_of_patches_gets_one_more_item_and_loses_it_again(vc, dep, text, old, new):
    app = checkout(vc, dep, text % old, **{"p/a.patch": change(n5="five")})
    assert save(app, patch="p/new.patch") == fill(text % (old + new), dep)
    assert app.changed() == ["CMakeLists.txt", "p/new.patch"]

    file = app.edit("dep") / "a.c"
    file.write_text(file.read_text().removesuffix("more\n"))
    app("save", "--amend")
    assert without_refetch(app.read("CMakeLists.txt")) == CMAKE + fill(text % old, dep)


def test_a_json_list_is_started_extended_and_emptied(vc, dep):
    entry = json.dumps({"dep": {"url": dep.url("1.0"), "hash": "<sha256>"}}, indent=2)
    app = checkout(vc, dep, FROM_JSON, **{"v.json": entry})
    for name in ("a.patch", "b.patch"):
        assert save(app, patch=name) == FROM_JSON
    now = json.loads(app.read("v.json"))
    assert [patch["issue"] for patch in now["dep"]["patches"]] == ["a.patch", "b.patch"]
    assert app.read("v.json") == json.dumps(now, indent=2)
    for left in ("more\n", ""):
        (app.edit("dep") / "a.c").write_text(lines() + left)
        app("save", "--amend")
    assert app.read("v.json") == fill(entry, dep)


SHARED_CALLS = {
    "branch": ("if(SECOND)\n  set(U @/v2.1.tar.gz)\nelse()\n  set(U @/v1.0.tar.gz)\nendif()\n"
               "FetchContent_Declare(dep URL ${U})\n", "dep@1", "dep"),
    "no branch": ("set(V_ON 2.1)\nset(V_OFF 1.0)\noption(SECOND x OFF)\nif(SECOND)\n  set(K ON)\n"
                  "else()\n  set(K OFF)\nendif()\n"
                  "FetchContent_Declare(dep URL @/v${V_${K}}.tar.gz)\n",
                  "dep@1", "dep"),
    "loop": ("set(dep_V 1.0)\nset(other_V 2.1)\nforeach(name dep other)\n"
             "  FetchContent_Declare(${name} URL @/v${${name}_V}.tar.gz)\nendforeach()\n",
             "dep", "other"),
    "wrapper": ("function(get name url)\n  FetchContent_Declare(${name} URL ${url})\n"
                "endfunction()\nget(dep @/v1.0.tar.gz)\nget(other @/v2.1.tar.gz)\n",
                "dep", "other"),
}


@pytest.mark.parametrize("kind", SHARED_CALLS)
def test_one_of_the_downloads_of_a_call_is_patched_alone(vc, dep, tmp_path, kind):
    text, name, second = SHARED_CALLS[kind]
    text = text.replace("@", dep.archive("1.0").parent.as_uri())
    app = checkout(vc, dep, text + f"FetchContent_MakeAvailable(dep {second})\n")
    for patch in ("a.patch", "b.patch"):
        save(app, name, patch)
    CMake().build(app.root, tmp_path / "first")
    CMake().build(app.root, tmp_path / "second", "-DSECOND=ON")
    assert (tmp_path / "first/_deps/dep-src/a.c").read_text() == lines() + "more\nmore\n"
    assert (tmp_path / f"second/_deps/{second}-src/a.c").read_text() == lines()


def test_the_download_for_one_build_type_is_patched_alone(vc, dep, tmp_path):
    for kind in ("Debug", "Release"):
        (tmp_path / f"dep-{kind}.tar.gz").write_bytes(dep.archive("1.0").read_bytes())
    app = checkout(vc, dep, 'if(NOT CMAKE_BUILD_TYPE MATCHES "^(Debug|Release)$")\n'
                   '  message(FATAL_ERROR "Choose one")\nendif()\n'
                   f'set(U "{tmp_path.as_uri()}/dep-${{CMAKE_BUILD_TYPE}}.tar.gz")\n'
                   "FetchContent_Declare(dep URL ${U})\nFetchContent_MakeAvailable(dep)\n")
    for patch in ("a.patch", "b.patch"):
        save(app, "dep@1", patch)
    for kind, more in (("Debug", "more\nmore\n"), ("Release", "")):
        CMake().build(app.root, tmp_path / kind, f"-DCMAKE_BUILD_TYPE={kind}")
        assert (tmp_path / kind / "_deps/dep-src/a.c").read_text() == lines() + more


def test_the_variants_in_one_file_move_though_another_file_has_that_name(vc, dep):
    url = f"{TAGS}/v${{V}}.${{KIND}}"
    app = checkout(vc, dep, "if(OLD)\n  include(old.cmake)\nelse()\n  include(new.cmake)\nendif()")
    (app.root / "old.cmake").write_text(f"FetchContent_Declare(dep URL {TAGS}/v0.9.tar.gz)\n")
    (app.root / "new.cmake").write_text(
        "set(V 1.0)\nif(WIN32)\n  set(KIND zip)\nelse()\n  set(KIND tar.gz)\nendif()\n"
        f"FetchContent_Declare(dep URL {url})\n")
    for version in ("1.0", "2.1"):
        archive = dep.archive(version)
        archive.with_name(f"v{version}.zip").write_bytes(archive.read_bytes())
    app("rebase", "--to", "dep@new.cmake=v2.1")
    assert "set(V 2.1)" in app.read("new.cmake") and url in app.read("new.cmake")
    assert "v0.9" in app.read("old.cmake")


def test_one_member_of_a_loop_leaves_the_version_that_all_share(vc, dep, tmp_path):
    other = Library(tmp_path, "other")
    app = checkout(vc, dep, "set(V 1.0)\nforeach(name dep other)\n"
                   "  FetchContent_Declare(${name} URL "
                   "https://github.com/acme/${name}/archive/refs/tags/v${V}.tar.gz)\n"
                   "endforeach()\n")
    app("rebase", "--to", "dep=v2.1")
    assert app.declared("dep")["urls"] == [dep.url("2.1")] and app.declared("dep")["sha256"]
    assert app.declared("other")["urls"] == [other.url("1.0")]


def test_a_version_in_the_cache_moves_with_a_notice(vc, dep):
    text = ('set(V v<version> CACHE STRING "")\n'
            f'FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git GIT_TAG ${{V}})')
    app = checkout(vc, dep, text)
    assert "configure it with `-U V`" in app("rebase", "--to", "dep=v2.1").stderr
    assert app.read("CMakeLists.txt") == CMAKE + fill(text, dep, "2.1")
