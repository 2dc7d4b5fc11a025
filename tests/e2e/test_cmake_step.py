"""The `cmake` step."""

import pytest

from cmake import CMake
from support import write_files, write_recipe


def edit(vc, text, exit=0, **keys):
    """Gives the file afterwards, and what was said."""
    tree = write_files(vc.folder / "tree", {"CMakeLists.txt": text})
    step = {"cmake": "CMakeLists.txt", "call": ["link", "app"], **keys}
    write_recipe(vc.folder / "vendor.yaml",
                 {"s": {"archive": "none.tar", "sha256": "0" * 64, "steps": [step]}})
    said = vc("apply", "--in-place", tree, exit=exit).stderr
    return (tree / "CMakeLists.txt").read_bytes().decode(errors="replace"), said


@pytest.mark.parametrize("before, keys, after", [
    ("link(app a)", {"add": ["b", "c"]}, "link(app a b c)"),
    ("LINK ( app a )\n", {"add": "b"}, "LINK ( app a b )\n"),
    ("link(app\n\ta # why\n)\n", {"add": "b"}, "link(app\n\ta # why\n\tb\n)\n"),
    ("link(app\n  PRIVATE\n    a)\n", {"add": "b"}, "link(app\n  PRIVATE\n    a\n    b)\n"),
    ("link(app\n  a b\n  c d)\n", {"add": "e"}, "link(app\n  a b\n  c d e)\n"),
    ("\ufefflink(app\r\n  a\r\n)\r\n", {"add": "b"}, "\ufefflink(app\r\n  a\r\n  b\r\n)\r\n"),
    ('link("app" "a")', {"add": ["a", "b"]}, 'link("app" "a" "b")'),
    ("link(app PRIVATE a PUBLIC b)", {"add": ["PRIVATE", "a", "c"]},
     "link(app PRIVATE a PUBLIC b PRIVATE c)"),
    ("link(app PUBLIC a PRIVATE b)", {"call": ["link", "app", "PUBLIC"], "add": "c"},
     "link(app PUBLIC a c PRIVATE b)"),
    ("project(p LANGUAGES C CXX VERSION 1)", {"call": "project", "set": {"LANGUAGES": "C"}},
     "project(p LANGUAGES C VERSION 1)"),
    ("find_package(P COMPONENTS SSL x REQUIRED)",
     {"call": "find_package", "set": {"COMPONENTS": ["y"]}},
     "find_package(P COMPONENTS y REQUIRED)"),
    ("link(app)", {"add": [{"code": "${LIBS}"}]}, "link(app ${LIBS})"),
    ('set(X a CACHE STRING "")', {"call": ["set", "X"], "add": "b"}, 'set(X a b CACHE STRING "")'),
    ('#[[link(app)]] # link(app)\nf("link(app)" [=[)]]]=] -DA="b c" (d))\nlink(app)', {"add": "b"},
     '#[[link(app)]] # link(app)\nf("link(app)" [=[)]]]=] -DA="b c" (d))\nlink(app b)'),
    ("link(app a b a c)", {"remove": ["a", "c"]}, "link(app b)"),
    ("link(app\n  a\n  ${B}\n  c # why\n  d)", {"remove": ["${B}", "c"]},
     "link(app\n  a\n  # why\n  d)"),
    ("link(app\r\n  a\r\n  b)", {"remove": "b"}, "link(app\r\n  a)"),
    ("link(app\n  a # why\n  b)", {"remove": "b"}, "link(app\n  a # why\n  )"),
    ("link(app\n  a\n)", {"remove": "a", "add": "b"}, "link(app\n  b\n)"),
    ('link(app TAG "v1" own x)', {"set": {"TAG": "v2"}}, 'link(app TAG "v2" own x)'),
    ("link(app URL a b TAG c)", {"set": {"URL": "d"}}, "link(app URL d TAG c)"),
    ("link(app LIBS a b TAG c)", {"set": {"LIBS": ["d", "e", "f"]}}, "link(app LIBS d e f TAG c)"),
    ("link(app\n  TAG  a\n)", {"set": {"FAST": "ON"}}, "link(app\n  TAG  a\n  FAST ON\n)"),
])
def test_an_edit_follows_the_layout_and_keeps_every_other_byte(vc, before, keys, after):
    assert edit(vc, before, **keys)[0] == after


@pytest.mark.parametrize("keys", [{"add": "a"}, {"set": {"TAG": "b"}}])
def test_a_change_that_is_there_is_skipped(vc, keys):
    text, said = edit(vc, "link(app a TAG b)", **keys)
    assert text == "link(app a TAG b)" and "already" in said


@pytest.mark.parametrize("text, keys, exit, message", [
    ("link(apps)", {"add": "a"}, 1, "did you mean apps"),
    ("link(app a)\nlink(app b)", {"add": "c"}, 1, "CMakeLists.txt:1, CMakeLists.txt:2"),
    ("link(app zlib)", {"remove": "zlb"}, 1, "has no zlb"),
    ("link(app a)", {"add": "a", "remove": "z"}, 1, "has no z"),
    ("link(app A 1 A 2)", {"set": {"A": "3"}}, 1, "more than once"),
    ("link(app)", {"add": [{"code": "a) evil("}]}, 2, "one CMake argument"),
    ('f()\nlink(app "a)', {"add": "b"}, 2, "CMakeLists.txt:2: this quote is never closed"),
    ("link(app)".encode("utf-16"), {"add": "b"}, 2, "UTF-16"),
])
def test_what_cannot_be_edited_is_named(vc, text, keys, exit, message):
    assert message in edit(vc, text, exit=exit, **keys)[1]


def test_values_stay_text_for_real_cmake(vc):
    values = ['a"b', "${HOME}", "$ENV{HOME}", "a;b", "]]>", "two\nlines", "a\\b", "#x", ")(", "é ",
              "@HOME@", "[[x]]"]
    printer = "".join(f'file(WRITE out{i} "${{ARGV{i + 1}}}")\n' for i in range(len(values)))
    edit(vc, f"function(link)\n{printer}endfunction()\nlink(app)\n", add=values)
    CMake()("-P", "tree/CMakeLists.txt", cwd=vc.folder)
    assert [(vc.folder / f"out{i}").read_text() for i in range(len(values))] == values
