"""Changes that touch, and that each rule alone would join into something broken."""

import pytest

from support import archive_source, read_files, write_files, write_recipe, write_tar
from test_merge_rules import USES, function, rebase
from test_rebase import stop
from upstream import Upstream, diff, results

GAP = "".join(f"pad{i}();\n" for i in range(8))
HELPER = "static int helper(void)\n{\n  return 1;\n}\n"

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
    "the tag of another repository": (
        "a.cmake", "  GIT_REPOSITORY one\n  GIT_TAG v1\n", "  GIT_REPOSITORY fork\n  GIT_TAG v1\n",
        "  GIT_REPOSITORY one\n  GIT_TAG v2\n"),
    "an #endif would go alone": (
        "a.c", f"top\n#ifdef OLD_WAY\none();\n{GAP}two();\n#endif\nend\n",
        f"top\none();\n{GAP}two();\nend\n",
        f"top\none();\n#ifdef OLD_WAY\n{GAP}two(2);\n#endif\nend\n"),
    "an #endif would stay alone": (
        "a.c", "top\n#ifndef A\nfoo();\n#endif\nend\n", "top\nfoo();\nend\n",
        "#ifndef A\ntop\nfoo();\nend\n#endif // A\n"),
    "both raise a count": (
        "a.c", f"int n = 2;\n{GAP}a,\n{GAP}z\n", f"int n = 3;\n{GAP}a,\nours,\n{GAP}z\n",
        f"int n = 3;\n{GAP}a,\n{GAP}theirs,\nz\n"),
    "the same line in another block": (
        "a.py", "for x in xs:\n  work(x)\nend()\n", "for x in xs:\n  work(x)\n  flush()\nend()\n",
        "for x in xs:\n  work(x)\nflush()\nend()\n"),
    "the same letters in other words": ("a.sh", "rm x\n", "rm -rf a b\n", "rm -rf ab\n"),
    "other spaces in a string": ("a.c", "say(x);\n", 'say("a, b");\n', 'say("a,b");\n'),
    "the size of what is now a pointer": (
        "a.c", "char buf[64];\nuse(buf);\n", "char buf[64];\nwipe(buf, sizeof(buf));\nuse(buf);\n",
        "char *buf = get();\nuse(buf);\n"),
    "a call that must now be awaited": (
        "a.py", "c.send(a)\nend()\n", "c.send(a)\nc.send(b)\nend()\n", "await c.send(a)\nend()\n"),
    "a dot on what is now a pointer": (
        "a.c", "cfg.a = 1;\nend();\n", "cfg.a = 1;\ncfg.b = 2;\nend();\n", "cfg->a = 1;\nend();\n"),
    "our call lacks their argument": (
        "a.c", "reg(one);\nend();\n", "reg(one);\nreg(two);\nend();\n", "reg(ctx, one);\nend();\n"),
    "their call lacks our argument": (
        "a.c", "reg(one);\nend();\n", "reg(one, 0);\nend();\n", "reg(one);\nreg(two);\nend();\n"),
    "a variable is now declared later": (
        "a.c", function("int n = get();", *USES, "c(n);"),
        function("int n = get();", *USES[:2], "show(n);", *USES[2:], "c(n);"),
        function(*USES, "int n = get();", "c(n);")),
    "upstream uses a variable that the step removes": (
        "a.c", function("int len = 0;", *USES), function(*USES),
        function("int len = 0;", *USES, "show(len);")),
    "upstream uses a function that the step removes": (
        "a.c", HELPER + function(*USES), function(*USES), HELPER + function(*USES, "helper();")),
    "upstream uses an import that the step removes": (
        "a.py", f"import os\n{GAP}", GAP, f"import os\n{GAP}os.sync()\n"),
    "lines before a byte order mark": ("a.c", "one\ntwo\n", "zero\none\ntwo\n", "\ufeffone\ntwo\n"),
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


@pytest.mark.parametrize("path, base, step, upstream", [
    ("a.c", "a();\n", "a();\n    if (x)\n        b();\n", "a();\n\tif (x)\n\t\tb();\n"),
    ("a.py", "a()\n", "a()\nb(one, two)\n", "a()\nb(\n    one, two)\n")])
def test_layout_with_no_meaning_does_not_hide_the_same_change(vc, path, base, step, upstream):
    assert rebase(vc, {path: base}, {path: step}, {path: upstream})[0]["verdict"] == "upstreamed"


def test_a_variable_of_the_same_name_in_another_function_is_no_use_of_ours(vc):
    other = function("int len = 1;", "show(len);", name="other")
    result, _ = rebase(vc, {"a.c": function("int len;", *USES)}, {"a.c": function(*USES)},
                       {"a.c": function("int len;", *USES) + other})
    assert result["verdict"] == "clean"


@pytest.mark.parametrize("moved", ['class T:\n  def test_net():\n    fetch("u")\n',
                                   "def test_net(self):\n  get(URL)\n"])
def test_a_removal_is_not_dropped_if_its_code_was_moved_and_reshaped(vc, moved):
    rest = "def a():\n  x()\n\nend\n"
    base = rest.replace("end", "def test_net():\n  fetch('u')\nend")
    result, files = rebase(vc, {"t/a.py": base}, {"t/a.py": rest},
                           {"t/a.py": rest, "t/b.py": moved})
    assert (result["verdict"], files) == ("conflict", None) and "t/b.py" in result["message"]


def test_lines_in_an_encoding_that_upstream_has_left_are_a_proposal(vc, tmp_path):
    base = f"/* caf\xe9 */\n{GAP}end();\n"
    patch = diff(base, base + "/* na\xefve */\n", "a.c")
    write_files(tmp_path, {"a.patch": patch.encode("latin-1")})
    write_tar(tmp_path / "2.tgz", {"a.c": base.encode(), "README": ""})
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "1.tgz", {"a.c": base.encode("latin-1"), "README": ""},
        steps=[{"patch": "a.patch"}])})
    [result] = results(vc, "--against", "2.tgz")
    assert result["verdict"] == "review" and "UTF-8" in result["message"]


@pytest.mark.parametrize("ending", ["old", "proposed"])
def test_an_edit_to_a_shown_patch_stops_the_rebase(vc, tmp_path, ending):
    both_add(tmp_path)
    stop(vc, "--to", "v2.0")
    [shown] = tmp_path.glob(f"vendor.yaml.rebase/*.{ending}.patch")
    shown.write_text("mine\n")
    run = vc("rebase", "--continue", exit=None)
    assert run.returncode != 0 and "only there to be read" in run.stderr
    assert shown.read_text() == "mine\n"
    shown.unlink()
    vc("rebase", "--continue")


def test_a_file_of_the_users_in_the_work_folder_is_set_aside(vc, tmp_path):
    both_add(tmp_path)
    stop(vc, "--to", "v2.0")
    write_files(tmp_path, {"vendor.yaml.rebase/notes.txt": "mine\n"})
    assert "set aside" in vc("rebase", "--continue").stderr
    [kept] = tmp_path.glob(".vendorctl-discarded/*/notes.txt")
    assert kept.read_text() == "mine\n"


def test_a_byte_order_mark_that_both_sides_have_inside_the_file_is_no_conflict(vc):
    base, both = "first\n  one(1);\n" + GAP, "first\n  one(2);\n\ufeff  two(3);\n" + GAP
    ours, theirs = "top\n" + both, both + "end\n"
    assert rebase(vc, {"a.c": base}, {"a.c": ours}, {"a.c": theirs})[1] == {"a.c": ours + "end\n"}
