"""The rules that go beyond git's merge: which finish alone, which propose, and which stop."""

import pytest

from support import archive_source, git, read_files, write_files, write_recipe, write_tar
from upstream import Upstream, diff, lines, results

HEAD = "/* The top. */\nint first;\nint second;\nint third;\n\n"
FOOT = "\nint fourth;\nint fifth;\nint sixth;\n"


def patch_of(base, step):
    """difflib cannot say that a last line has no end, so that is marked in its text first."""
    def marked(text):
        return text + "\0\n" if text and not text.endswith("\n") else text
    text = "".join(diff(marked(base.get(path)), marked(step.get(path)), path)
                   for path in sorted({*base, *step}))
    return text.replace("\0", "\n\\ No newline at end of file")


def rebase(vc, base, step, upstream):
    """Gives the result of `check`, and the files after a rebase that takes proposals, or None."""
    write_files(vc.folder, {"a.patch": patch_of(base, {**base, **step})})
    write_tar(vc.folder / "2.tgz", {"README": "", **upstream})
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(
        vc.folder / "1.tgz", {"README": "", **base}, steps=[{"patch": "a.patch"}])})
    [result] = results(vc, "--against", "2.tgz")
    if result["verdict"] in ("review", "probably-upstreamed"):
        vc("rebase", "--to", "2.tgz", exit=1)
        vc("rebase", "--abort")
    if vc("rebase", "--to", "2.tgz", "--accept-proposals", exit=None).returncode != 0:
        return result, None
    vc("apply")
    return result, {path: text for path, text in read_files(vc.folder / "lib").items() if text}


def function(*body, name="work"):
    return f"void {name}(void)\n{{\n" + "".join(f"  {line}\n" for line in body) + "}\n"


# Each has its verdict, and the lines in the base, the step, upstream and the result.
ONE_FILE = {
    "adjacent lines": ("merges", "open();\nshut();\n", "open(1);\nshut();\n",
                       "open();\nshut(2);\n", "open(1);\nshut(2);\n"),
    "other words of a line": ("merges", "run(old, size);\n", "run(old, size / 4);\n",
                              "run(new, size);\n", "run(new, size / 4);\n"),
    "both add an include": ("merges", "import a\n", "import a\nimport b\n", "import a\nimport c\n",
                            "import a\nimport c\nimport b\n"),
    "spaces at the end": ("merges", "call(a);  \n", "other();\n", "call(a);\n", "other();\n"),
    "the same change, and the next line": ("upstreamed", "one;\ntwo;\n", "uno;\ntwo;\n",
                                           "uno;\ndos;\n", "uno;\ndos;\n"),
    "both add lines": ("review", "", "ours();\n", "theirs(1, 2);\n", "theirs(1, 2);\nours();\n"),
    "both add an argument": ("review", "call(a, b);\n", "call(1, a, b);\n", "call(a, b, 2);\n",
                             "call(1, a, b, 2);\n"),
    "upstream indents": ("review", "one();\ntwo();\n", "one();\nours();\ntwo();\n",
                         "if (x) {\n  one();\n  two();\n}\n",
                         "if (x) {\n  one();\n  ours();\n  two();\n}\n"),
    "the step indents": ("review", "one();\ntwo();\n", "if (x) {\n  one();\n  two();\n}\n",
                         "one();\nmore(1);\ntwo();\n",
                         "if (x) {\n  one();\n  more(1);\n  two();\n}\n"),
    "upstream wraps": ("review", "call(alpha, beta, gamma, delta);\n",
                       "call(ALPHA, beta, gamma, DELTA);\n",
                       "call(alpha, beta,\n     gamma, delta);\n",
                       "call(ALPHA, beta,\n     gamma, DELTA);\n"),
    "upstream comments the line out": ("review", "run(thing, old);\n", "run(thing, new);\n",
                                       "// run(thing, old);\n", "// run(thing, new);\n"),
    "an `if` gets another body": ("review", "step();\nlast();\n", "step();\nours();\nlast();\n",
                                  "if (step())\nlast();\n", "if (step())\nours();\nlast();\n"),
    "the same word": ("conflict", "size = 1;\n", "size = 2;\n", "size = 3;\n", None),
    "two endings of one name": ("conflict", "file = bios-old\n", "file = bios-old.rom\n",
                                "file = bios-new.bin\n", None),
    "upstream drops the braces": ("conflict", "if (x)\n{\nfail();\n}\n",
                                  "if (x)\n{\nsay();\nfail();\n}\n", "if (x)\nfail();\n", None),
    "upstream makes it in its own way": (
        "probably-upstreamed", "copy(to, from, size);\n",
        "if (size > limit_of(to)) return report(TOO_LONG, size, from);\ncopy(to, from, size);\n",
        "if (size > limit_of(to))\n  return report(TOO_LONG, size, from);\nnote();\n"
        "copy(to, from, size);\n", ...),
    "upstream adds the lines nearby": (
        "probably-upstreamed", "one();\ntwo();\nthree();\n",
        "one();\ntwo();\nrelease(buffer);\nthree();\n",
        "release(buffer);\none();\ntwo();\nthree();\n", ...),
    "upstream makes only one of two changes": (
        "partly-upstreamed", "one(a);\n\n\n\ntwo(a);\n", "one(b);\n\n\n\ntwo(b);\n",
        "one(b);\n\n\n\ntwo(a);\n", "one(b);\n\n\n\ntwo(b);\n"),
    "upstream rewords what the step removes": ("conflict", "warn(LOUD);\n", "", "alert();\n", None),
}


@pytest.mark.parametrize("name", ONE_FILE)
def test_each_rule_gives_its_lines_and_its_verdict(vc, name):
    verdict, *texts, wanted = ONE_FILE[name]
    base, step, upstream = ({"a.c": HEAD + text + FOOT} for text in texts)
    result, files = rebase(vc, base, step, upstream)
    assert result["verdict"] == verdict
    assert bool(result["proposals"]) == (verdict in ("review", "probably-upstreamed"))
    assert files == (upstream if wanted is ... else wanted and {"a.c": HEAD + wanted + FOOT})


USES = ("buf_add(1);", "pause();", "rest();", "wait();", "finish();")
ADDED = (*USES[:4], "buf_add(2);", USES[4])


def renamed(files, old="buf_add", new="xbuf_add"):
    return {path: text.replace(old, new) for path, text in files.items()}


@pytest.mark.parametrize("where", ["file", "unseen", "header"])
def test_a_new_name_is_given_to_the_steps_lines_too(vc, where):
    top = {"file": "static void buf_add(int c) {}\n", "unseen": "", "header": '#include "buf.h"\n'}
    start = 1 if where == "header" else 0
    headers = {"include/buf.h": "void buf_add(int c);\n"} if where == "header" else {}
    base, step = ({**headers, "src/a.c": top[where] + function(*body[start:])}
                  for body in (USES, ADDED))
    result, files = rebase(vc, base, step, renamed(base))
    assert result["verdict"] == "review" and "buf_add is now xbuf_add" in result["message"]
    assert files == renamed(step)


@pytest.mark.parametrize("gone", ["static int count;\n", "#define count 1\n", "local"])
def test_a_name_that_upstream_removed_is_named(vc, gone):
    def text(has, *more):
        local = ["int count = 0;"] if has and gone == "local" else []
        other = function("int count;", name="other") if gone == "local" else ""
        return (gone if has and gone != "local" else "") + other + function(*local, *USES, *more)
    result, _ = rebase(vc, {"a.c": text(True)}, {"a.c": text(True, "show(count);")},
                       {"a.c": text(False)})
    assert result["verdict"] == "review" and "still use count" in result["message"]


@pytest.mark.parametrize("old, new", [("NULL", "nullptr"), ("strcpy", "strlcpy"),
                                      ("uint32_t", "u32")])
def test_a_name_of_the_language_is_left_alone(vc, old, new):
    base, step = (renamed({"a.c": function(*body)}, new=old) for body in (USES, ADDED))
    result, _ = rebase(vc, base, step, renamed(base, old, new))
    assert result["verdict"] == "clean"


def test_a_name_that_moved_to_a_header_is_not_lost(vc):
    definition = "static void buf_add(int c) {}\n"
    base, step = ({"a.c": definition + function(*body[1:])} for body in (USES, ADDED))
    result, _ = rebase(vc, base, step, {"a.c": function(*USES[1:]), "buf.h": definition})
    assert result["verdict"] == "moved"


def test_a_backport_with_a_name_that_the_pin_lacks_applies_with_a_notice(vc, tmp_path):
    up = Upstream(tmp_path, {"a.c": function(*USES)})
    up.commit(renamed({"a.c": function(*USES)}))
    up.recipe(steps=[{"backport": up.commit(renamed({"a.c": function(*ADDED)}))}])
    assert "use xbuf_add" in vc("apply").stderr
    assert "xbuf_add(2)" in (tmp_path / "engine/a.c").read_text()


@pytest.mark.parametrize("theirs, exit", [("call(new, b);", 0), ("call(a, b, 2);", 1)])
def test_apply_takes_a_backport_by_a_sure_rule_but_never_a_proposal(vc, tmp_path, theirs, exit):
    up = Upstream(tmp_path, {"a.c": lines(n5="call(a, b);")})
    up.commit({"a.c": lines(n5=theirs)})
    up.recipe(steps=[{"backport": up.commit({"a.c": lines(n5=f"log, {theirs}")})}])
    vc("apply", exit=exit)
    vc("check", exit=exit)
    assert exit or (tmp_path / "engine/a.c").read_text() == lines(n5="log, call(a, b);")


BODY = [f"stage_{n}(context, {n});" for n in range(8)]
FIXED = [*BODY[:4], "check(context);", *BODY[4:]]
STAYS = lines(word="int kept")


@pytest.mark.parametrize("home", ["a.c", "beside.c", "new/file.c"])
def test_a_change_follows_its_code(vc, home):
    def upstream(body):
        inner = function("if (on) {", *(f"  {line}" for line in body), "}")
        files = {"a.c": STAYS, "beside.c": "int other;\n"}
        return {**files, home: files.get(home, "") + inner}
    base, step = ({"a.c": function(*body) + STAYS, "beside.c": "int other;\n"}
                  for body in (BODY, FIXED))
    result, files = rebase(vc, base, step, upstream(BODY))
    assert result["verdict"] == "review" and result["proposals"][0]["file"] == home
    assert files == upstream(FIXED)


@pytest.mark.parametrize("twin", ["new", "old"])
def test_a_change_does_not_follow_code_that_has_a_twin(vc, twin):
    code = function(*BODY)
    base = {"a.c": code + STAYS, **({"b.c": code} if twin == "old" else {})}
    upstream = {"a.c": STAYS, "b.c": code, **({"c.c": code} if twin == "new" else {})}
    result, files = rebase(vc, base, {"a.c": function(*FIXED) + STAYS}, upstream)
    assert result["verdict"] == "conflict" and files is None


@pytest.mark.parametrize("path", ["run.sh", "t/deep/run.sh"])
def test_a_new_file_follows_its_folder(vc, path):
    base = {"src/a.c": lines(), "src/b.c": lines(word="row")}
    upstream = {name.replace("src", "core"): text for name, text in base.items()}
    result, files = rebase(vc, base, {f"src/{path}": "true\n"}, upstream)
    assert result["verdict"] == "review" and files == {**upstream, f"core/{path}": "true\n"}


def test_a_folder_that_holds_only_folders_is_followed(vc):
    base = {"src/x/a.c": lines(), "src/y/b.c": lines(word="row")}
    upstream = {name.replace("src", "core"): text for name, text in base.items()}
    result, files = rebase(vc, base, {"src/z/n.c": "new\n"}, upstream)
    assert result["verdict"] == "review" and files == {**upstream, "core/z/n.c": "new\n"}


def test_a_file_that_the_step_moves_follows_its_new_folder(vc):
    text = lines(word="row")
    result, files = rebase(vc, {"src/a.c": lines(), "m.c": text}, {"m.c": None, "src/m.c": text},
                           {"core/a.c": lines(), "m.c": text})
    assert result["verdict"] == "review" and files == {"core/a.c": lines(), "core/m.c": text}


def test_a_later_patch_follows_a_new_file_to_its_folder(vc, tmp_path):
    text = lines(word="row")
    up = Upstream(tmp_path, {"src/a.c": lines()})
    up.release("2.0", {"src/a.c": None, "core/a.c": lines()})
    up.recipe({"a.patch": diff(None, text, "src/n.c"),
               "b.patch": diff(text, text + "more\n", "src/n.c")})
    assert [row["verdict"] for row in results(vc, "--against", "v2.0")] == ["review", "merges"]
    vc("rebase", "--to", "v2.0", "--accept-proposals")
    vc("apply")
    assert read_files(tmp_path / "engine") == {"core/a.c": lines(), "core/n.c": text + "more\n"}


def test_a_rename_survives_a_conflict_in_its_file(vc, tmp_path):
    up = Upstream(tmp_path)
    git(up.repo, "checkout", "-qb", "ours")
    ours = up.commit({"a.c": None, "new.c": lines(n5="ours")})
    git(up.repo, "checkout", "-q", "main")
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": up.git("show", "-M", ours) + "\n"})
    [path] = vc.json("rebase", "--to", "v2.0", exit=1)["unresolved"]
    (tmp_path / path).write_text(lines(n5="both"))
    vc("rebase", "--continue")
    vc("apply")
    assert read_files(tmp_path / "engine") == {"new.c": lines(n5="both"), "b.c": lines(word="row")}
