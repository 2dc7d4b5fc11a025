"""The readers of build files do repeated work only once. Things that look alike must stay apart."""

import json

import pytest

from checkout import Library
from cmake import CMake
from support import write_files
from test_cmake_deps import find, pins
from test_cmake_habits import HOME, TAGS, checkout, fill
from test_deps_bazel import find as find_bazel


@pytest.fixture
def dep(tmp_path):
    library = Library(tmp_path)
    library.release("2.1", {"b.c": "new\n"})
    return library


def test_a_pin_moves_in_its_own_json_file_and_not_in_an_equal_one(vc, dep):
    text = json.dumps({"url": TAGS + "/v<version>.tar.gz", "hash": "<sha256>"})
    app = checkout(vc, dep, """foreach(name first second)
          file(READ ${CMAKE_SOURCE_DIR}/${name}.json json)
          string(JSON url GET "${json}" url)
          string(JSON hash GET "${json}" hash)
        endforeach()
        FetchContent_Declare(dep URL ${url} URL_HASH SHA256=${hash})
        """, **{"first.json": text, "second.json": text})
    app("rebase", "--to", "dep=v2.1")
    assert app.read("first.json") == fill(text, dep)
    assert app.read("second.json") == fill(text, dep, "2.1")


def test_a_tag_moves_in_its_own_call_and_not_in_an_earlier_one_with_that_tag(vc, dep):
    other = f"FetchContent_Declare(other GIT_REPOSITORY {HOME}-other.git GIT_TAG v1.0)\n"
    own = f"FetchContent_Declare(dep GIT_REPOSITORY {HOME}.git GIT_TAG v<version>)\n"
    app = checkout(vc, dep, other + own)
    app("rebase", "--to", "dep=v2.1")
    assert app.read("CMakeLists.txt").endswith(other + fill(own, dep, "2.1"))


def test_json_texts_give_their_own_answers_however_many_there_are(vc):
    padding = "x" * 100000
    texts = {f"{n}.json": json.dumps({"pad": padding, "a": {"v": f"a{n}"}, "b": {"v": f"b{n}"}})
             for n in range(5)}
    found = find(vc, {**texts, "CMakeLists.txt": """foreach(n 0 1 0 2 3 4 0)
          file(READ ${n}.json text)
          string(JSON a GET "${text}" a v)
          string(JSON b GET "${text}" b v)
          string(APPEND V ${a}${b})
        endforeach()
        FetchContent_Declare(x URL U/${V})"""})
    assert pins(found) == ["x a0b0a1b1a0b0a2b2a3b3a4b4a0b0"]


SCOPES = """cmake_minimum_required(VERSION 3.21)
project(p NONE)
set(X cached CACHE STRING "")
set(X top)
function(inner)
  set(X from-inner PARENT_SCOPE)
  set(X again CACHE STRING "" FORCE)
  set(V ${V}_${X} PARENT_SCOPE)
endfunction()
function(outer)
  inner()
  set(V ${V}_${X})
  unset(X)
  set(V ${V}_${X} PARENT_SCOPE)
endfunction()
function(sibling)
  set(V ${V}_${X} PARENT_SCOPE)
endfunction()
outer()
sibling()
"""


def test_each_scope_has_its_own_value_of_a_name_as_in_cmake(vc):
    tree = write_files(vc.folder / "real", {"CMakeLists.txt": SCOPES + 'message("V=${V}.")'})
    assert "V=_top_from-inner_again_top." in CMake()("-S", tree, "-B", vc.folder / "build")
    found = find(vc, 'set(V "")\n' + SCOPES + "FetchContent_Declare(x URL U/${V})")
    assert pins(found) == ["x _top_from-inner_again_top"]


def test_each_repository_is_judged_by_the_functions_that_build_its_command(vc):
    found, _ = find_bazel(vc, {"BUILD": "", "r.bzl": """
def _run(ctx, words):
    ctx.download_and_extract("https://example.org/" + ctx.name + ".tgz")
    ctx.execute(["%s %s" % (words, ctx.path("file"))])

def _build(ctx):
    _run(ctx, "make -f")

def _mend(ctx):
    _run(ctx, "patch -p1 -i")

build = repository_rule(_build)
mend = repository_rule(_mend)
""", "WORKSPACE": """
load("//:r.bzl", "build", "mend")
build(name = "a")
mend(name = "b")
build(name = "c")
mend(name = "d")
"""})
    assert [found[name]["patches_known"] for name in "abcd"] == [True, False, True, False]
