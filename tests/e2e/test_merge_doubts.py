"""Changes that touch, and that each rule alone would join into something broken."""

import pytest

from support import read_files, write_files
from test_merge_rules import USES, function, rebase
from test_rebase import stop
from upstream import Upstream, diff

# The file's name, and its text in the base, the step and upstream.
DOUBTFUL = {
    "a block goes, and upstream lengthens it": (
        "a.py", "if a:\n  one()\nif b:\n  send()\nend()\n", "if a:\n  one()\nend()\n",
        "if a:\n  one()\nif b:\n  send()\n  flush()\nend()\n"),
    "a call goes, and upstream puts it under an if": (
        "a.c", "a();\nphone();\nb();\n", "a();\nb();\n", "a();\nif (on)\n\tphone();\nb();\n"),
    "a case goes, and upstream gives it a second label": (
        "a.c", "top\ncase B:\n\tb();\n}\n", "top\n}\n", "top\ncase C:\ncase B:\n\tb();\n}\n"),
    "each takes one line of a block": (
        "a.py", "if a:\n  one()\n  two()\nend()\n", "if a:\n  two()\nend()\n",
        "if a:\n  one()\nend()\n"),
    "digits of a version": ("r.txt", "numpy==1.24.3\n", "numpy==1.24.4\n", "numpy==2.0.3\n"),
    "ends of a range": ("r.txt", "numpy >= 1, < 4\n", "numpy >= 1, < 5\n", "numpy >= 6, < 4\n"),
    "halves of a label": ("a.txt", 'use ":queue"\n', 'use "@sys//:queue"\n', 'use ":queue/2"\n'),
    "two fixes of one test": (
        "a.c", "if (strcmp(a, b))\n", "if (!strcmp(a, b))\n", "if (strcmp(a, b) == 0)\n"),
    "an option is inverted": (
        "a.txt", 'option(ON_X "Some tests" ON)\n', 'option(ON_X "Some tests" OFF)\n',
        'option(NO_X "Some tests" ON)\n'),
    "a comment is made of half a command": (
        "a.sh", "rm -rf build\n", "#rm -rf build\n", "rm -rf build \\\n   dist\n"),
    "the same object twice": (
        "Makefile", "O = a.o b.o c.o\n", "O = a.o zz.o b.o c.o\n", "O = a.o b.o c.o zz.o\n"),
    "the same key twice": (
        "a.json", '"a": 1,\n"b": 2,\n"c"\n', '"a": 1,\n"type": 7,\n"b": 2,\n"c"\n',
        '"a": 1,\n"b": 5,\n"type": 8,\n"c"\n'),
    "one label in two forms": (
        "BUILD", 'x(deps = [\n  ":p",\n])\n', 'x(deps = [\n  ":p",\n  "@zlib",\n])\n',
        'x(deps = [\n  ":p",\n  "@zlib//:zlib",\n])\n'),
    "the step renames what upstream uses anew": (
        "a.c", "f(new, b) + c;\n", "f(new_, b) + c;\n", "f(new, b) + c * new;\n"),
    "an else loses its if": (
        "a.c", "if (n)\n\twork();\nend();\n", "if (n)\n\twork();\nelse\n\tidle();\nend();\n",
        "work();\nend();\n"),
    "code after a new return": (
        "a.py", "store(data)\nend\n", "store(data)\nsync()\nend\n", "return store(data)\nend\n"),
    "an include that must be first": (
        "a.c", "#include <b.h>\n", '#include "config.h"\n#include <b.h>\n',
        "#include <fcntl.h>\n#include <b.h>\n"),
    "the lines around it all moved to a folder": (
        "list", "one.c\ntwo.c\n", "one.c\nours.c\ntwo.c\n", "src/one.c\nsrc/two.c\n"),
    "an attribute has a new name": (
        "a.py", "self.conn = 1\n\n\n\n\nend()\n", "self.conn = 1\n\n\n\n\nself.conn.go()\nend()\n",
        "self._conn = 1\n\n\n\n\nend()\n"),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_it_does_not_finish_alone(vc, name):
    path, *texts = DOUBTFUL[name]
    result, _ = rebase(vc, *({path: text} for text in texts))
    assert result["verdict"] in ("review", "probably-upstreamed", "conflict")


@pytest.mark.parametrize("texts", [
    ("A += -Wall\nA += -Werror\nend\n", "A += -Wall\nend\n", "A += -Wall -Werror\nend\n"),
    ("top\nflags(-Werror)\nlib(x)\n", "top\nlib(x)\n", "top\nlib(x y)\nflags(x -Werror)\n")])
def test_a_removal_is_not_proposed_for_a_line_that_upstream_has_put_elsewhere(vc, texts):
    assert rebase(vc, *({"a": text} for text in texts))[1] is None


@pytest.mark.parametrize("base, step, upstream, wanted", [
    ("a\nrun 1 x", "a\nrun 1 x\nb\n", "a\nrun 2 x", "a\nrun 2 x\nb\n"),
    ("a\nrun 1 x", "a\nrun 2 x", "a\nrun 1 x\nb\n", "a\nrun 2 x\nb\n"),
    ("cc a \\ \nb\n", "cc a \\\nb\n", "gcc a \\ \nb\n", "gcc a \\\nb\n"),
    ("cc a \\ \nb\n", "gcc a \\ \nb\n", "cc a \\\nb\n", "gcc a \\\nb\n"),
    ("a\r\nb\r\nc\r\n", "a\nb\nc\n", "a\r\nb 2\r\nc\r\n", "a\nb 2\nc\n")])
def test_the_end_of_a_line_is_merged_like_the_rest(vc, base, step, upstream, wanted):
    assert rebase(vc, {"a": base}, {"a": step}, {"a": upstream})[1] == {"a": wanted}


def test_the_same_line_in_the_next_block_is_no_repeat(vc):
    def text(first="", second=""):
        return {"a.c": f"if (a) {{\n\tsay();\n{first}\tstop();\n}}\n"
                       f"if (b) {{\n\ttell();\n{second}\thalt();\n}}\n"}
    line = "\tfree(buffer);\n"
    result, files = rebase(vc, text(), text(line), text("", line))
    assert not result["proposals"] and files == text(line, line)


def test_a_new_name_for_a_variable_leaves_members_and_strings_alone(vc):
    def text(name, *more):
        return {"a.c": function(f"int {name} = 0;", *USES, *more)}
    _, files = rebase(vc, text("len"), text("len", 'say("len", len, c->len);'), text("size"))
    assert files == text("size", 'say("len", size, c->len);')


def test_a_variable_that_the_step_declares_is_not_lost(vc):
    result, _ = rebase(vc, {"a.c": function("int len;", *USES)},
                       {"a.c": function("int len;", *USES, "{ int len = 1; show(len); }")},
                       {"a.c": function(*USES)})
    assert result["verdict"] == "moved"


def both_add(folder):
    up = Upstream(folder, {"a.c": "a();\nb();\n"})
    up.release("2.0", {"a.c": "a();\ntheirs();\nb();\n"})
    up.recipe({"a.patch": diff("a();\nb();\n", "a();\nours();\nb();\n")})


def test_a_patch_is_refreshed_in_its_own_file_after_a_stop(vc, tmp_path):
    both_add(tmp_path)
    stop(vc, "--to", "v2.0")
    vc("rebase", "--continue")
    assert [path.name for path in tmp_path.glob("**/*.patch")] == ["a.patch"]
    assert "theirs" in (tmp_path / "a.patch").read_text()


@pytest.mark.parametrize("edited", [True, False])
def test_edits_to_a_proposal_that_is_no_longer_made_are_set_aside(vc, tmp_path, edited):
    both_add(tmp_path)
    path = stop(vc, "--to", "v2.0")
    if edited:
        path.write_text("mine\n")
    write_files(tmp_path, {"a.patch": "Why.\n" + (tmp_path / "a.patch").read_text()})
    stop(vc, "--continue")
    assert ("set aside" in vc("rebase", "--continue").stderr) == edited
    folders = tmp_path.glob(".vendorctl-discarded/a.patch-*")
    assert [read_files(folder) for folder in folders] == [{"a.c": "mine\n"}] * edited
