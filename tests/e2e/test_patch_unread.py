"""Parts of a patch that would be passed over or misread: encodings, cuts and joined files."""

import base64
import gzip
import quopri
import textwrap

import pytest

import test_patch_messages
from support import archive_source, commit, git, read_files, write_files, write_recipe
from test_archive_kinds import COMPRESSORS
from test_patch_messages import AFTER, BEFORE, ENVELOPE, NEW, OWN, SIGNATURE, STAT, diff

patch = test_patch_messages.patch

BOTH = {"f": NEW, "g": NEW}
F, G = diff("f"), diff("g")
HEADER = "diff --git a/g b/g\nindex 1111111..2222222 100644\n"
NAMES = "--- a/g\n+++ b/g\n"


def encoded(name, body):
    return f"{ENVELOPE[:-1]}Content-transfer-encoding: {name}\n\n{body}"


def printable(text):
    return encoded("Quoted-Printable", quopri.encodestring(text.encode()).decode())


REFUSED = {
    "quoted-printable": (printable(OWN.replace("+B", "+x = 1")), "quoted-printable"),
    "a wrapped line": (printable(OWN.replace("+B", "+" + "x" * 75 + " y")), "quoted-printable"),
    "base64 after a plain mail": (
        ENVELOPE + OWN + SIGNATURE + encoded("base64", base64.encodebytes(G.encode()).decode()),
        "base64"),
    "indented second": (F + textwrap.indent(G, "  "), "indented"),
    "indented first": (textwrap.indent(G, "\t") + F, "indented"),
    "indented after words": (F + "Also:\n" + textwrap.indent(G, "  "), "indented"),
    "UTF-16": (F.encode() + G.encode("utf-16"), "UTF-16"),
    "gzip after text": (F.encode() + gzip.compress(G.encode(), mtime=0), "not text"),
    "colour": (F + textwrap.indent(G, "\033[1m"), "colour"),
    "CR alone": (F + G.replace("\n", "\r"), "CR alone"),
    "old binary note": (F + "Files a/g and b/g differ\n", "does not hold"),
    "symlink note": (F + "Symbolic links a/g and b/g differ\n", "does not hold"),
    "cut after a header": (F + HEADER + "\n\n", "no hunk follows"),
    "cut after the names": (F + NAMES + "\n", "no hunk follows"),
    "empty commit": (ENVELOPE + G + "\nOnly for testing.\n" + SIGNATURE, "quoted"),
    "empty commit, then a mail": (ENVELOPE + G + "\nFor tests.\n\n" + ENVELOPE + OWN, "quoted"),
    "no mail header": ("Fix\n" + G + "More\n" + OWN, "quoted"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_would_be_misread_is_refused(patch, name):
    text, words = REFUSED[name]
    assert words in patch(text, exit=2)


TAKEN = {
    "only the message is encoded": (printable("Caf\u00e9 = x\n" + OWN), AFTER),
    "the next mail is not encoded": (
        printable(OWN) + ENVELOPE + G.replace("+B", "+x=3D"), {"f": NEW, "g": "a\nx=3D\nc\n"}),
    "indented in a description": ("Description: Fix\n" + textwrap.indent(G, " ") + F, AFTER),
    "an interdiff below": (
        ENVELOPE + OWN + "\nInterdiff against v1:\n" + textwrap.indent(G, "  ") + SIGNATURE, AFTER),
    "a byte order mark inside": (
        F + "\ufeffdiff --git a/g b/h\nrename from g\nrename to h\n", {"f": NEW, "h": BEFORE["g"]}),
    "a diffstat for each": ("One\n" + OWN + "Two\n" + STAT.format("g") + G, BOTH),
    "padding": (F + "\0" * 100, AFTER),
}


@pytest.mark.parametrize("name", TAKEN)
def test_what_has_one_meaning_is_taken(patch, name):
    text, after = TAKEN[name]
    assert patch(text) == after


def test_mercurial_leaves_a_binary_file_out(patch):
    assert "binary file g" in patch(F + "diff -r 1 -r 2 g\nBinary file g has changed\n", exit=1)


@pytest.mark.parametrize("ending", ["gz", "xz", "bz2", "zst", "lzma", "lz", "lz4"])
def test_a_diff_after_the_compressed_part_is_refused(vc, tmp_path, ending):
    packed = COMPRESSORS[ending](F.encode())
    write_files(tmp_path, {**BEFORE, "joined": packed + G.encode(), "whole": packed})
    vc("patch", "joined", exit=2)
    vc("patch", "whole")
    assert (tmp_path / "f").read_text() == NEW


@pytest.fixture
def mails(tmp_path):
    def run(*flags):
        commit(tmp_path / "repo", BEFORE)
        commit(tmp_path / "repo", BOTH)
        return git(tmp_path / "repo", "format-patch", "--stdout", "-1", *flags) + "\n"
    return run


@pytest.mark.parametrize("flag", ["--attach", "--inline", "--attach=part"])
def test_an_attached_patch_is_taken(patch, mails, flag):
    assert patch(mails(flag)) == BOTH


def recipe(folder, text, step="patch"):
    write_files(folder, {"fix.patch": text, "series": "fix.patch\n"})
    write_recipe(folder / "vendor.yaml", {"lib": archive_source(
        folder / "a.tgz", BEFORE, steps=[{step: "fix.patch" if step == "patch" else "series"}])})


@pytest.mark.parametrize("end, is_told", [("", True), (SIGNATURE, False)])
def test_a_mail_that_stops_short_of_its_diffstat_is_told(vc, tmp_path, mails, end, is_told):
    recipe(tmp_path, mails().partition("diff --git a/g")[0] + end)
    for command in "check", "apply":
        assert ("may be cut off" in vc(command).stderr) == is_told
    assert read_files(tmp_path / "lib") == AFTER
    vc("export", "--as", "series", "--to", "out")
    write_files(tmp_path / "tree", BEFORE)
    assert vc("patch", "-d", "tree", *tmp_path.glob("out/*.patch")).stderr == ""


@pytest.mark.parametrize("text, words", [
    (ENVELOPE + OWN.replace("2 +-", "4 ++--"), "may be cut off"),
    (HEADER + NAMES + F, "no hunk follows"),
    (HEADER + F, "no hunk follows"),
    ("Fix\n" + textwrap.indent(G, "  ") + F, "is not applied"),
])
def test_what_may_be_missing_is_told(vc, tmp_path, text, words):
    recipe(tmp_path, text)
    assert words in vc("apply").stderr
    assert words in vc("patch", "-d", "lib", "fix.patch").stderr


def test_a_patch_of_only_headers_is_skipped_in_a_series_and_refused_alone(vc, tmp_path):
    recipe(tmp_path, HEADER + NAMES + SIGNATURE)
    assert "only headers" in vc("apply", exit=2).stderr
    recipe(tmp_path, HEADER + NAMES + SIGNATURE, "series")
    assert "was skipped" in vc("apply").stderr


def test_an_empty_series_is_told(vc, tmp_path):
    recipe(tmp_path, F, "series")
    write_files(tmp_path, {"series": "# fix.patch\n"})
    for command in "check", "apply":
        assert "lists no patch" in vc(command).stderr
