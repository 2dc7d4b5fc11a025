"""The `patch` command: where hunks go, second runs, the forms of patches, and refusals."""

import difflib
import random
import subprocess

import pytest

from support import (Exec, Link, archive_source, as_bytes, commit, git, read_files, write_files,
                     write_recipe)


def lines(text):
    """Each word is a line."""
    return "".join(f"{word}\n" for word in text.split())


def hunks(body, name="f"):
    """A patch for one file, with | for each line end."""
    return f"--- a/{name}\n+++ b/{name}\n" + body.replace("|", "\n") + "\n"


def diff(old, new, name="f", context=3, form=difflib.unified_diff):
    return "".join(form(old.splitlines(True), new.splitlines(True), f"a/{name}", f"b/{name}",
                        n=context))


def crlf(text):
    return text.replace("\n", "\r\n")


@pytest.fixture
def patch(vc, tmp_path):
    """Runs the command on the folder `tree`, which it first fills if it is given files."""
    def run(files, *patches, flags=(), exit=0):
        write_files(tmp_path / "tree", files)
        before = read_files(tmp_path / "tree")
        write_files(tmp_path, {f"{n}.patch": text for n, text in enumerate(patches)})
        result = vc("patch", "-d", "tree", *flags,
                    *(f"{n}.patch" for n in range(len(patches))), exit=exit)
        after = read_files(tmp_path / "tree")
        assert exit == 0 or after == before
        return after if exit == 0 else result.stderr
    return run


ABC = lines("a b c d e f g")
ABX = lines("a b c X e f g")
CHANGE = diff(ABC, ABX)
BLOCK = hunks("@@ -4,3 +4,3 @@| in|-old|+new| out")
CREATE = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+n\n"
DELETE = "--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-o\n"
UNEVEN = hunks("@@ -1,5 +1,5 @@| a| b| c|-d|+X| e")
NO_HUNK = "diff --git a/g b/g\nindex 1234567..89abcde\n"
MAIL = "From 0123 Mon Sep 17 00:00:00 2001\nSubject: x\n\n- one\n---\n f | 2 +-\n\n{}-- \n2.39\n\n"


def rename(old, new):
    return f"diff --git a/{old} b/{new}\nrename from {old}\nrename to {new}\n"


# name: (before, patches, after, flags). A text stands for the one file `f`.
APPLIES = {
    "offset": ("z\n" * 9 + ABC, [CHANGE], "z\n" * 9 + ABX),
    "patched look-alike further off": (lines("z z z in old out in new out"), [BLOCK],
                                       lines("z z z in new out in new out")),
    "fuzz keeps the file's context": (lines("A b c d e f G"), [CHANGE], lines("A b c X e f G"),
                                      "-F1"),
    "fuzzy insertion": (lines("A B c d E F"), [diff(lines("a b c d e f"), lines("a b c N d e f"))],
                        lines("A B c N d E F"), "-F2"),
    "fuzzy removal": (lines("A B c d e F G"), [diff(ABC, lines("a b c e f g"))],
                      lines("A B c e F G"), "-F2"),
    "fuzzy appending": (lines("a b c z"), [diff(lines("a b c"), lines("a b c N"))],
                        lines("a b c N z"), "-F3"),
    "appending": (ABC, [diff(ABC, ABC + "h\n")], ABC + "h\n"),
    "prepending": (ABC, [diff(ABC, "h\n" + ABC)], "h\n" + ABC),
    "removing the end": (ABC, [diff(ABC, lines("a b c d e"))], lines("a b c d e")),
    "one more equal line": (lines("s x x x e e"), [hunks("@@ -3,4 +3,5 @@| x| x|+x| e| e")],
                            lines("s x x x x e e")),
    "preamble like a header": (ABC, ["--- why\n+++ how\n\n" + CHANGE], ABX),
    "copied": (ABC, [rename("f", "g").replace("rename", "copy") + CHANGE], {"f": ABX, "g": ABC}),
    "no context": (ABC, [diff(ABC, lines("a N b c e F g"), context=0)], lines("a N b c e F g")),
    "no context, look-alike stays": (lines("a } b } c"),
                                     [hunks("@@ -2 +1,0 @@|-}|@@ -5 +4 @@|-c|+C")],
                                     lines("a b } C")),
    "uneven context": (ABC + "h\n", [UNEVEN], ABX + "h\n"),
    "uneven context, moved": ("z\n" + ABC, [UNEVEN], "z\n" + ABX),
    "uneven context at its line, and a look-alike": (ABC * 2, [UNEVEN], ABX + ABC),
    "uneven context at the end, and a look-alike": ("z\n" + ABC + ABC[:10], [UNEVEN],
                                                    "z\n" + ABC + ABX[:10]),
    "uneven context that the new lines repeat": (
        "z\n" + ABC, [hunks("@@ -1,4 +1,6 @@| a| b| c|+d|+N| d")], lines("z a b c d N d e f g")),
    "uneven context, stacked": (ABC, [UNEVEN, diff(ABX, ABX.replace("e", "Y"))],
                                ABX.replace("e", "Y")),
    "header with no hunk": (ABC, [hunks("", "g")[:-1] + CHANGE + NO_HUNK + "-- \n2.39\n"], ABX),
    "names with no hunk between diffs": (ABC, [CHANGE + hunks("", "g")[:-1] + CREATE],
                                         {"f": ABX, "new": "n\n"}),
    "new file with no hunk": (ABC, [NO_HUNK.replace("index", "new file mode 100644\nindex")
                                    + "diff --git a/f b/f\n" + CHANGE], {"f": ABX, "g": ""}),
    "hunks out of order": (ABC, [hunks("@@ -5,3 +5,3 @@| e|-f|+F| g|@@ -1,3 +1,3 @@| a|-b|+B| c")],
                           lines("a B c d e F g")),
    "stacked": (ABC, [CHANGE, diff(ABX, ABX.replace("X", "Y"))], ABX.replace("X", "Y")),
    "stacked beside a look-alike": (lines("z z z in old out in old out"),
                                    [BLOCK, BLOCK.replace("new", "end").replace("old", "new")],
                                    lines("z z z in end out in old out")),
    "stacked mails": (ABC, [MAIL.format(CHANGE) + MAIL.format(diff(ABX, ABX.replace("X", "Y")))],
                      ABX.replace("X", "Y")),
    "made, then changed": ({}, [CREATE, diff("n\n", "m\n", "new")], {"new": "m\n"}),
    "made, then renamed": ({}, [CREATE + rename("new", "newer")], {"newer": "n\n"}),
    "changed, then renamed": (ABC, [CHANGE + rename("f", "g")], {"g": ABX}),
    "renamed, then changed": (ABC, [rename("f", "g") + diff(ABC, ABX, "g")], {"g": ABX}),
    "chain of renames": ({"1": "a\n", "2": "b\n"}, [rename(1, 2) + rename(2, 3)],
                         {"2": "a\n", "3": "b\n"}),
    "made and deleted": ({"old": "o\n"}, [CREATE + DELETE], {"new": "n\n"}),
    "made by a zero range": ({}, [hunks("@@ -0,0 +1 @@|+n", "d/n")], {"d/n": "n\n"}),
    "made and deleted by dates": ({"o": "o\n"}, [
        "--- a/n\t1969-12-31 19:00:00 -0500\n+++ b/n\t2020-01-01 00:00:00\n@@ -0,0 +1 @@\n+n\n"
        "--- a/o\t2020-01-01 00:00:00\n+++ b/o\tThu Jan  1 00:00:00 1970\n@@ -1 +0,0 @@\n-o\n"],
        {"n": "n\n"}),
    "mode stays": ({"f": Exec(ABC)}, [CHANGE], {"f": Exec(ABX)}),
    "context diff": (ABC * 3, [diff(ABC * 3, "N\n" + ABX + ABC + ABC[2:],
                                    form=difflib.context_diff)], "N\n" + ABX + ABC + ABC[2:]),
    "time after a space": ({"a b": ABC}, [diff(ABC, ABX, "a b 2020-01-02 03:04:05")], {"a b": ABX}),
    "orig on the old side": ({"f": ABC, "f.orig": ABC}, [CHANGE.replace("a/f", "a/f.orig")],
                             {"f": ABX, "f.orig": ABC}),
    "one name line": (ABC, [CHANGE.replace("--- a/f\n", "")], ABX),
    "strip level": ({"d/f": ABC}, [diff(ABC, ABX, "x/d/f")], {"d/f": ABX}, "-p2"),
    "byte order mark": (ABC, ["\ufeff" + CHANGE], ABX),
    "no final newline in the patch": (ABC, [CHANGE[:-1]], ABX),
    "blank context trimmed": ("\na\n\n", [hunks("@@ -1,3 +1,3 @@||-a|+b")], "\nb\n\n"),
    "lines like headers": ("-- a/x\n", [hunks("@@ -1 +1 @@|--- a/x|+++ b/x")], "++ b/x\n"),
    "CRLF patch": (ABC, [crlf(CHANGE)], ABX),
    "CRLF file": (crlf(ABC), [CHANGE], crlf(ABX)),
    "CRLF in both": (crlf(ABC), [crlf(CHANGE)], crlf(ABX)),
    "CRLF hunks on LF": (ABC, [diff(crlf(ABC), crlf(ABX))], ABX),
    "CRLF file, no context": (crlf(ABC), [hunks("@@ -1,0 +2 @@|+N")], crlf("a\nN\n" + ABC[2:])),
    "CRLF in a part of the file": ("z\n" + crlf(ABC), [CHANGE], "z\n" + crlf(ABX)),
    "line ends are the change": (crlf(ABC), [diff(crlf(ABC), ABC)], ABC),
    "newline is the change": ("a", [hunks("@@ -1 +1 @@|-a|\\ No newline|+a")], "a\n"),
    "other bytes stay": ({"f": as_bytes(ABC) + b"\xe9\0\r"}, [CHANGE],
                         {"f": as_bytes(ABX) + b"\xe9\0\r"}),
}


def case(before, patches, after, *flags):
    before, after = ({"f": tree} if isinstance(tree, str) else tree for tree in (before, after))
    return before, patches, after, flags


@pytest.mark.parametrize("name", APPLIES)
def test_applies_once_however_often_it_runs(patch, name):
    before, patches, after, flags = case(*APPLIES[name])
    assert patch(before, *patches, flags=flags) == after
    assert patch({}, *patches, flags=flags) == after


@pytest.mark.parametrize("name", [name for name in APPLIES if not name.startswith("fuzzy")])
def test_reverse_takes_it_out_once(patch, name):
    before, patches, after, flags = case(*APPLIES[name])
    assert patch(after, *patches, flags=[*flags, "-R"]) == before
    assert patch({}, *patches, flags=[*flags, "-R"]) == before


def test_the_nearest_of_two_places_is_taken_once(vc, patch):
    after = {"f": lines("z z in new out z z z in old out")}
    assert patch({"f": lines("z z in old out z z z in old out")}, BLOCK) == after
    said = patch({}, BLOCK, exit=1)
    assert "it fits at f:9, but f:3 looks patched already" in said


def test_reverse_takes_patches_in_either_order(patch):
    assert patch({"newer": "n\n"}, rename("new", "newer"), CREATE, flags=["-R"]) == {}


def test_a_longer_series_goes_on_where_the_last_run_ended(patch):
    states = [ABC.replace("d", word) for word in "d 1 2 3".split()]
    series = [diff(old, new) for old, new in zip(states, states[1:])]
    assert patch({"f": states[2]}, *series) == {"f": states[3]}


# name: (before, patch, exit code, words of the message)
REFUSES = {
    "changed line": (ABC.replace("d", "D"), CHANGE, 1, "0.patch:3: hunk 1 does not fit f\n"
                     "  expected  d\n  found     D      f:4"),
    "changed context": (ABC.replace("a", "A"), CHANGE, 1, "with fuzz 1 it would fit"),
    "white space": (ABC.replace("d", "d "), CHANGE, 1, "differ in white space"),
    "equally near": (lines("z in old out z in old out"), BLOCK, 1, "ambiguous: lines 2 and 6"),
    "as near as a patched one": (lines("z in old out z in new out"), BLOCK, 1, "ambiguous"),
    "not at the end": (ABC + "z\n", diff(ABC, ABC + "h\n"), 1, "belongs at the end"),
    "uneven context in two places": ("z\n" + ABC * 2, UNEVEN, 1, "ambiguous: lines 2 and 9"),
    "uneven context at its line and at the end": (ABC + ABC[:10], UNEVEN, 1, "lines 1 and 8"),
    "uneven context, patched at the end": (ABC + ABX[:10], UNEVEN, 1, "looks patched already"),
    "uneven context, patched elsewhere": (
        lines("z a b c N d z a b c d z"), hunks("@@ -1,4 +1,5 @@| a| b| c|+N| d"), 1,
        "looks patched already"),
    "uneven context that would fit again": (
        lines("a b c x x x z"), hunks("@@ -1,5 +1,4 @@| a| b| c|-x| x"), 1, "would fit again"),
    "only swaps names": ({"f": "1\n", "g": "2\n"}, rename("f", "g") + rename("g", "f"), 1,
                         "only swaps"),
    "hunk header lost": (ABC, CHANGE + NO_HUNK + hunks(" a|-b|+B", "g"), 2, "no hunk follows"),
    "removal with no context, elsewhere": (ABC, hunks("@@ -2 +1,0 @@|-e"), 1, "look-alikes"),
    "partly there": ({"f": ABX}, CHANGE + CREATE, 1, "partly applied"),
    "second file fails": (ABC, CHANGE + diff(ABC, ABX, "g"), 1, "there is no file g"),
    "strip level": ({"d/f": ABC}, diff(ABC, ABX, "x/d/f"), 1, "strip level 2"),
    "strip level of a deletion": ({"old": "o\n"}, DELETE.replace("a/", "a/x/"), 1, "strip level 2"),
    "two files fit": ({"f": ABC, "g": ABC}, CHANGE.replace("b/f", "b/g"), 1, "both exist"),
    "made over a file": ({"new": "mine\n"}, CREATE, 1, "already exists"),
    "zero range over a file": (ABC, hunks("@@ -0,0 +1 @@|+n"), 1, "already exists"),
    "renamed over a file": ({"f": "1\n", "g": "2\n"}, rename("f", "g"), 1, "already exists"),
    "copied over a file": ({"f": "1\n", "g": "2\n"}, rename("f", "g").replace("rename", "copy"), 1,
                           "already exists"),
    "deleted file is empty": ({"old": ""}, DELETE, 1, "differs"),
    "no context, both forms elsewhere": (ABC, hunks("@@ -2 +2 @@|-f|+c"), 1, "ambiguous"),
    "new name leads out": (ABC, CHANGE.replace("b/f", "b/../f"), 1, "outside the tree"),
    "deleted file differs": ({"old": "o\nmine\n"}, DELETE, 1, "differs"),
    "binary without data": (ABC, CHANGE + "Binary files a/f and b/f differ\n", 1, "binary file f"),
    "symlink": ({"f": Link("g"), "g": ABC}, CHANGE, 1, "symlink"),
    "through a symlink": ({"d": Link("..")}, CREATE.replace("b/new", "b/d/new"), 1, "symlink"),
    "dot dot": ({}, CREATE.replace("b/new", "b/../new"), 1, "outside the tree"),
    "into .git": ({}, CREATE.replace("b/new", "b/.git/config"), 1, "unsafe"),
    "count too small": ({}, CREATE + "+lost\n", 2, "0.patch:5: the hunk of b/new at line 3"),
    "count too small, after context": (ABC, CHANGE + " h\n\n-lost\n", 2, "would be lost"),
    "count too large": (ABC, CHANGE.replace("+1,7", "+1,9") + "@@ -9 +9 @@\n", 2, "malformed"),
    "cut off": (ABC, CHANGE[:CHANGE.index("+X")], 2, "truncated"),
    "cut off after a header": (ABC, CHANGE + "diff --git a/g b/g\nindex 1234567..89abcde\n", 2,
                               "no hunk follows"),
    "no file header": (ABC, CHANGE[CHANGE.index("@@"):], 2, "no file header"),
    "normal diff": (ABC, CHANGE + "4c4\n< d\n---\n> X\n", 2, "diff -u"),
    "submodule": ({}, "diff --git a/s b/s\nindex 1234567..89abcde 160000\n", 2, "submodule"),
    "empty": ({}, "", 2, "empty"),
    "web page": ({}, "<!DOCTYPE html>\n<p>Sign in", 2, "web page"),
    "UTF-16": (ABC, CHANGE.encode("utf-16"), 2, "UTF-16"),
}


@pytest.mark.parametrize("name", REFUSES)
def test_refuses_and_changes_nothing(patch, tmp_path, name):
    before, text, code, words = REFUSES[name]
    assert words in patch({"f": before} if isinstance(before, str) else before, text, exit=code)
    assert not (tmp_path / "new").exists()


def test_all_that_git_writes_goes_in_and_out(patch, tmp_path):
    text = "".join(f"line {n}\n" for n in range(60))
    blob = random.Random(1).randbytes(3000) + b"\0\xff"
    before = {"edited": text, "moved": text.upper(), "tool": "#!\n", "gone": "", "blob": blob,
              "link": Link("tool"), "turns": "file\n", "folder/x": "x\n", "caf\u00e9 \"x\"": "1"}
    after = {"edited": text + "more\n", "copied": text.replace("9", "nine", 1),
             "sub dir/moved": text.upper() + "END", "tool": Exec("#!\n"), "empty": "",
             "blob": blob[:900] + b"\0" + blob[950:], "icon": b"\0\xff", "link": Link("edited"),
             "turns": Link("tool"), "folder": "now a file\n", "caf\u00e9 \"x\"": "2"}
    repo = tmp_path / "repo"
    commit(repo, before)
    git(repo, "rm", "-qr", ".")
    commit(repo, after)
    text = git(repo, "format-patch", "-1", "--stdout", "-C")
    assert all(word in text for word in ("copy from", "rename from", "delta ", "literal "))
    for files, flags, result in ((before, [], after), ({}, [], after), ({}, ["-R"], before)):
        assert patch(files, text, flags=flags) == result


def test_files_swap_names(patch):
    swap = rename("f", "g") + hunks("@@ -1 +1 @@|-1|+one").replace("b/f", "b/g") + rename("g", "f")
    assert patch({"f": "1\n", "g": "2\n"}, swap) == patch({}, swap) == {"f": "2\n", "g": "one\n"}


def test_a_recipe_may_only_swap_names(vc, tmp_path):
    write_files(tmp_path, {"swap.patch": rename("f", "g") + rename("g", "f")})
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", {"f": "1\n", "g": "2\n"}, steps=[{"patch": "swap.patch"}])})
    vc("apply")
    assert read_files(tmp_path / "lib") == {"f": "2\n", "g": "1\n"}


@pytest.mark.parametrize("operands", [[], ["-"], ["-i", "fix"], ["-N", "fix"]])
def test_takes_the_patch_as_gnu_patch_does(vc, tmp_path, operands):
    write_files(tmp_path, {"f": ABC, "fix": CHANGE})
    with open(tmp_path / "fix") as text:
        vc("patch", "-p1", *operands, stdin=text)
    assert (tmp_path / "f").read_text() == ABX


def test_dry_run_reports_and_writes_nothing(vc, tmp_path):
    write_files(tmp_path, {"f": "z\n" + ABC, "fix": CHANGE})
    assert vc.json("patch", "--dry-run", "fix") == {
        "patches": [{"patch": "fix", "fit": "moved"}], "files": [{"path": "f", "change": "edited"}]}
    assert (tmp_path / "f").read_text() == "z\n" + ABC


def test_runs_at_once_lose_no_change(vc, tmp_path):
    text = "".join(f"line {n}\n" for n in range(80))
    write_files(tmp_path, {"f": text, **{
        str(n): diff(text, text.replace(f"line {n}5\n", "X\n")) for n in range(1, 7)}})
    for process in [vc.start("patch", n) for n in range(1, 7)]:
        process.communicate()
        assert process.returncode == 0
    assert (tmp_path / "f").read_text().count("X") == 6


def test_thousands_of_fuzzy_hunks_stay_within_the_search_limit(patch):
    text = "".join(f"row {n}\n" for n in range(200000))
    body = "|".join(f"@@ -{n},3 +{n},3 @@| gone|-row {n}|+ROW| row {n + 1}"
                    for n in range(10, 200000, 40))
    assert patch({"f": text}, hunks(body), flags=["-F1"])["f"].count("ROW") == 5000


@pytest.mark.parametrize("seed", range(40))
def test_random_patches_at_offsets_agree_with_gnu_patch(patch, tmp_path, seed):
    rng = random.Random(seed)
    old = [f"{rng.randrange(rng.choice([4, 1000]))}\n" for _ in range(120)]
    new = list(old)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(new) + 1)
        new[at:at + rng.randrange(3)] = [f"new {at} {n}\n" for n in range(rng.randrange(3))]
    text = diff("".join(old), "".join(new) + "end\n",
                form=rng.choice([difflib.unified_diff, difflib.context_diff]))
    for _ in range(rng.randrange(4)):
        old.insert(rng.randrange(len(old)), "stray\n")
    gnu = write_files(tmp_path / "gnu", {"f": "".join(old)})
    code = subprocess.run(["patch", "-sf", "-p1", "-F2"], input=text, text=True, cwd=gnu,
                          stdout=subprocess.DEVNULL).returncode
    result = patch({"f": "".join(old)}, text, flags=["-F2"], exit=code)
    assert code == 1 or result == patch({}, text, flags=["-F2"]) == {"f": (gnu / "f").read_text()}
