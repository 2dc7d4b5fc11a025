"""The text around diffs: commit messages that quote one, and what Subversion adds."""

import pytest

from support import Exec, Link, archive_source, commit, git, read_files, write_files, write_recipe

OLD, NEW = "a\nb\nc\n", "a\nB\nc\n"
BEFORE, AFTER = {"f": OLD, "g": OLD}, {"f": NEW, "g": OLD}
HUNK = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
STAT = "---\n {} | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n\n"
ENVELOPE = f"From {'1' * 40} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: Fix\n\n"
SIGNATURE = "-- \n2.39.0\n\n"


def diff(name):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n{HUNK}"


QUOTES = {
    "git diff": diff("g") + "\nThat is only for testing.",
    "at the end": diff("g"),
    "plain diff": diff("g").split("\n", 1)[1],
    "same file": diff("f").replace("+B", "+debug"),
    "cut short": diff("g").replace(" c\n", ""),
    "blank context": diff("g").replace(" c\n", " \n"),
    "after a rule": "---\n" + diff("g"),
    "git show": f"commit {'2' * 40}\nAuthor: B\n\n    Try\n\n" + diff("g"),
    "hunk alone": HUNK,
}


@pytest.fixture
def patch(vc, tmp_path):
    """Gives the files after the patch, or the message if it is refused."""
    def run(text, *flags, files=BEFORE, exit=0):
        tree = write_files(tmp_path / "tree", files)
        write_files(tmp_path, {"fix.patch": text})
        result = vc("patch", "-d", tree, *flags, "fix.patch", exit=exit)
        assert exit == 0 or read_files(tree) == files
        return read_files(tree) if exit == 0 else result.stderr
    return run


@pytest.fixture
def printed(tmp_path):
    """What a git command prints for a commit that fixes f, and has a quote in its message."""
    def run(quote, *command):
        commit(tmp_path / "repo", BEFORE)
        commit(tmp_path / "repo", {"f": NEW}, f"Fix f\n\nTo see the race:\n\n{quote}")
        git(tmp_path / "repo", "notes", "add", "-m", diff("g"))
        return git(tmp_path / "repo", *command, "-1") + "\n"
    return run


@pytest.mark.parametrize("quote", QUOTES)
@pytest.mark.parametrize("command", ["format-patch --stdout", "show", "log -p --stat",
                                     "format-patch --stdout --notes --no-signature"])
def test_a_quoted_diff_is_not_applied(patch, printed, quote, command):
    assert patch(printed(QUOTES[quote], *command.split())) == AFTER


@pytest.mark.parametrize("quote", [name for name in QUOTES if name != "hunk alone"])
def test_with_no_diffstat_a_quoted_diff_is_refused(patch, printed, quote):
    said = patch(printed(QUOTES[quote], "format-patch", "--stdout", "--no-stat"), exit=2)
    assert "quoted in the commit message" in said


OWN = STAT.format("f") + diff("f")
TAKEN = {
    "in the notes": (ENVELOPE + "---\nSince v1:\n" + diff("g") + "\n" + OWN[4:], AFTER),
    "in the second mail": (ENVELOPE + OWN + SIGNATURE + ENVELOPE + diff("f") + STAT.format("g")
                           + diff("g"), {"f": NEW, "g": NEW}),
    "in a cover letter": (ENVELOPE.replace("Fix", "[PATCH v2 0/1] Fix") + STAT.format("f")[4:]
                          + "Interdiff against v1:\n" + diff("g") + SIGNATURE + ENVELOPE + OWN,
                          AFTER),
    "CRLF": ((ENVELOPE + diff("g") + OWN).replace("\n", "\r\n"), AFTER),
}
BOTH = {
    "DEP-3": "Description: Fix\nAuthor: A\n---\nSee DEP-3.\n" + diff("f") + "\n" + diff("g"),
    "DEP-3 with a subject": "From: A\nSubject: Fix\n---\n" + diff("f") + "\nAlso:\n" + diff("g"),
    "free text": "Fix\n" + diff("g") + "More\n" + diff("f"),
    "two headers": "Subject: Fix\n\n" + diff("g") + "Subject: More\n\n" + OWN,
    "a diff above a mail": diff("g") + ENVELOPE + OWN,
    "added to a mail": ENVELOPE + OWN + "\nAlso:\n" + diff("g"),
    "added below a signature": ENVELOPE + diff("f") + SIGNATURE + diff("g"),
    "a patch below a signature": ENVELOPE + OWN + SIGNATURE + STAT.format("g") + diff("g"),
    "two mails with no diffstat": ENVELOPE + diff("f") + "\n" + ENVELOPE + diff("g"),
    "two files with no diffstat": ENVELOPE + diff("f") + diff("g"),
}
TAKEN["the second diff builds on the first"] = (
    ENVELOPE + diff("f").replace("---", "index 1111111..2222222\n---").replace("+B", "+x")
    + "\nAnd then:\n" + diff("f").replace("---", "index 2222222..3333333\n---").replace("-b", "-x"),
    AFTER)
TAKEN.update({name: (text, {"f": NEW, "g": NEW}) for name, text in BOTH.items()})


@pytest.mark.parametrize("name", TAKEN)
def test_all_of_a_patchs_own_diffs_apply_and_no_others(patch, name):
    text, after = TAKEN[name]
    assert patch(text) == after


@pytest.mark.parametrize("text", [
    ENVELOPE + "Like this:\n" + ENVELOPE + STAT.format("g") + diff("g") + SIGNATURE + OWN,
    ENVELOPE + STAT.format("g") + diff("g") + OWN,
    ENVELOPE + STAT.format("f") + "Since v1:\n" + diff("g") + "\n" + diff("f"),
    "From: A\nSubject: Fix\n\n" + diff("g") + OWN,
    "# HG changeset patch\nFix\n\n" + diff("g") + "\n" + diff("f"),
], ids=["whole mail", "two diffstats", "below the diffstat", "no envelope", "Mercurial"])
def test_a_diff_that_may_be_quoted_is_refused(patch, text):
    assert "quoted in the commit message" in patch(text, exit=2)


def test_an_exported_patch_does_not_bring_the_quote_back(vc, tmp_path):
    write_files(tmp_path, {"fix.patch": ENVELOPE + diff("g") + OWN})
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", BEFORE, steps=[{"patch": "fix.patch"}])})
    vc("export", "--as", "series", "--to", "out")
    [exported] = (tmp_path / "out").rglob("*.patch")
    commit(tmp_path / "repo", BEFORE)
    git(tmp_path / "repo", "apply", exported)
    assert read_files(tmp_path / "repo") == AFTER


def test_check_says_that_a_build_would_apply_the_quote(vc, tmp_path):
    dep = archive_source(tmp_path / "dep.tgz", BEFORE)
    write_files(tmp_path / "project", {
        "BUILD": "", "fix.patch": ENVELOPE + diff("g") + OWN,
        "WORKSPACE": f"""load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(name = "dep", url = "file://{dep['archive']}", sha256 = "{dep['sha256']}",
             strip_prefix = "top", patches = ["//:fix.patch"], patch_args = ["-p1"])
"""})
    assert "a diff in its commit message" in vc("check", "./project", exit=1).stdout


def index(name, old="revision 1"):
    return f"Index: {name}\n{'=' * 67}\n--- {name}\t({old})\n+++ {name}\t(working copy)\n"


def properties(name, text):
    return f"\nProperty changes on: {name}\n{'_' * 67}\n{text}\n"


VALUE = "\n## -0,0 +1 ##\n+*\n\\ No newline at end of property"
SVN_FIX = index("f") + HUNK
BARE_INDEX = f"Index: g\n{'=' * 67}\n"


@pytest.mark.parametrize("section", [
    index(".") + properties(".", "Modified: svn:mergeinfo\n## -0,0 +0,1 ##\n   Merged /trunk:r5"),
    index("d", "nonexistent") + properties("d", "Added: svn:ignore\n## -0,0 +1,2 ##\n+*.o\n+++ x"),
    index("g") + properties("g", "Deleted: svn:keywords\n## -1 +0,0 ##\n-Id"),
    properties("d", "Modified: svn:ignore\n   - a\nb\n\n   + a\n1c1\n"),
    properties("g", "Name: svn:eol-style\n   + native\n"),
    BARE_INDEX + properties("g", "Added: svn:executable" + VALUE),
    BARE_INDEX,
])
@pytest.mark.parametrize("first", [True, False])
def test_properties_are_passed_over(patch, section, first):
    assert patch(section + SVN_FIX if first else SVN_FIX + section, "-p0") == AFTER


def test_the_executable_property_sets_the_mode(patch):
    text = (SVN_FIX + properties("f", "Added: svn:executable" + VALUE)
            + properties("h", "Name: svn:executable\n   + *\n")
            + index("g") + properties("g", "Deleted: svn:executable\n## -1 +0,0 ##\n-*"))
    after = {"f": Exec(NEW), "g": OLD, "h": Exec(OLD)}
    assert patch(text, "-p0", files={"f": OLD, "g": Exec(OLD), "h": OLD}) == after
    assert patch(text, "-p0", files={}) == after


def test_a_symlink_is_made_from_the_git_form(patch):
    text = ("diff --git a/l b/l\nnew file mode 120644\n--- a/l\t(nonexistent)\n"
            "+++ b/l\t(working copy)\n@@ -0,0 +1 @@\n+g\n\\ No newline at end of file\n")
    assert patch(text + properties("l", "Added: svn:special" + VALUE)) == {**BEFORE, "l": Link("g")}


def test_a_binary_file_is_changed_by_the_git_form(patch):
    text = (BARE_INDEX + "diff --git a/g b/g\nGIT binary patch\nliteral 2\nJc${Nk0ssI600RI3\n\n"
            "literal 2\nJc${Nk1ONa700IC2\n" + BARE_INDEX.replace("g", "f") + diff("f"))
    assert patch(text, files={"f": OLD, "g": "\0\1"}) == {"f": NEW, "g": "\0\2"}


@pytest.mark.parametrize("section, code, words", [
    (BARE_INDEX + "Cannot display: file marked as a binary type.\nsvn:mime-type = image/png\n", 1,
     "lacks the content of the binary file g"),
    (BARE_INDEX.replace("g", "g (deleted)"), 2, "left out"),
    (index("l", "nonexistent") + "@@ -0,0 +1 @@\n+link g\n"
     + properties("l", "Added: svn:special" + VALUE), 2, "symlink"),
])
def test_a_change_that_subversion_left_out_is_refused(patch, section, code, words):
    assert words in patch(SVN_FIX + section, "-p0", exit=code)
