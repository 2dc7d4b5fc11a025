"""The steps that need no parser: copy, delete, replace and append."""

import os
import resource

import pytest

from support import SANITIZED, Exec, Link, archive_source, read_files, write_files, write_recipe


@pytest.fixture
def run(vc, tmp_path):
    """Applies steps to files. Gives the tree, or with an exit code the message."""
    def apply(files, *steps, exit=0):
        source = archive_source(tmp_path / "a.tgz", files, steps=list(steps))
        write_recipe(tmp_path / "vendor.yaml", {"lib": source})
        apply.said = vc("apply", exit=exit).stderr
        return apply.said if exit else read_files(tmp_path / "lib")
    return apply


@pytest.mark.parametrize("before, keys, after", [
    ("a x b\n", {"old": "x", "new": "y"}, "a y b\n"),
    ("x x x", {"old": "x", "new": "", "count": "all"}, "  "),
    ("x x", {"old": "x", "new": "xx", "count": 2}, "xx xx"),
    ("a\r\nb\r\n", {"old": "a\nb", "new": "a\nc\nd"}, "a\r\nc\r\nd\r\n"),
    ("h\r\na\nb\n", {"old": "a\nb", "new": "c\nd"}, "h\r\nc\nd\n"),
    (b"\xe9\0x", {"old": "x", "new": "y"}, b"\xe9\0y"),
])
def test_replace(run, before, keys, after):
    assert run({"f": Exec(before)}, {"replace": "f", **keys}) == {"f": Exec(after)}


@pytest.mark.parametrize("text, old, new", [
    ("level = 5\n", "level = 1", "level = 5"), ("'gast',\n", "gast <= 0.4.0", "gast"),
    ("-O2 -g\n", "-O2", "-O2 -g")])
def test_new_text_that_is_there_is_no_proof_of_a_replacement(run, text, old, new):
    said = run({"f": text}, {"replace": "f", "old": old, "new": new}, exit=1)
    assert "if that is this change, take the step out" in said


@pytest.mark.parametrize("text, says", [
    ("'gast <= 0.5.0',\n", "does not have"), ("gast <= 0.4.0\n" * 2, "2 times"),
    ("gast <= 0.4.0".encode("utf-16"), "UTF-16")])
def test_replace_never_guesses(run, text, says):
    step = {"replace": "f", "old": "gast <= 0.4.0", "new": "gast"}
    said = run({"f": text}, step, exit=2 if says == "UTF-16" else 1)
    assert says in said and "vendor.yaml:" in said


@pytest.mark.parametrize("before, after", [
    ("", "x\ny\n"), ("a", "a\nx\ny\n"), ("a\r\n", "a\r\nx\r\ny\r\n"),
    ("ax\ny\n", "ax\ny\nx\ny\n")])
def test_append_adds_whole_lines(run, before, after):
    assert run({"f": before}, {"append": "f", "text": "x\ny"}) == {"f": after}


def test_append_refuses_a_file_that_ends_with_its_lines(run):
    said = run({"x.h": "#ifndef H\n#endif\n"},
               {"replace": "x.h", "old": "#ifndef H", "new": "#ifdef X\n#ifndef H"},
               {"append": "x.h", "text": "#endif"}, exit=1)
    assert "x.h ends with the lines to append already" in said


@pytest.mark.parametrize("step", [
    {"append": "nope", "text": "x"}, {"append": "link", "text": "x"}, {"delete": ["f", "nope/**"]},
    {"replace": "nope", "old": "a", "new": "b"}])
def test_a_step_that_matches_nothing_is_an_error(run, step):
    assert "hint:" in run({"f": "a", "link": Link("f")}, step, exit=1)


def test_delete_takes_files_folders_and_globs(run):
    files = dict.fromkeys(["a.o", "s/b.o", "s/b.c", "doc/x/y", "z/w", "zz"], "")
    assert list(run(files, {"delete": ["**/*.o", "doc/**", "doc/x", "z"]})) in (
        ["s/b.c", "zz"], ["zz", "s/b.c"])


def test_copy_takes_a_file_or_a_folder_and_follows_its_changes(run, tmp_path):
    write_files(tmp_path, {"tool": Exec("t"), "more/a/b": "b"})
    steps = [{"copy": "tool", "to": "f"}, {"copy": "more", "to": "x/y"}]
    assert run({"f": "old"}, *steps) == {"f": Exec("t"), "x/y/a/b": "b"}
    write_files(tmp_path, {"more/c": "c"})
    assert run({"f": "old"}, *steps)["x/y/c"] == "c"


def test_copy_does_not_write_through_a_symlink(run, tmp_path):
    write_files(tmp_path, {"tool": "t"})
    assert "symlink" in run({"up": Link("..")}, {"copy": "tool", "to": "up/x"}, exit=1)


@pytest.mark.parametrize("old, new", [("absent", "x"), ("v9", "1")])
def test_a_piece_of_another_word_does_not_pass_for_the_replacement(run, old, new):
    step = {"replace": "f", "old": old, "new": new}
    assert "does not have" in run({"f": "example 2013\n"}, step, exit=1)


def test_replace_counts_every_occurrence_also_one_inside_the_new_text(run):
    step = {"replace": "f", "old": "-O2", "new": "-O2 -g"}
    assert "2 times" in run({"f": "-O2\n-O2 -g\n"}, step, exit=1)


@pytest.mark.parametrize("step", [{"append": "src/build", "text": "x"}, {"patch": "p"}])
def test_a_path_in_another_letter_case_is_pointed_out(run, tmp_path, step):
    write_files(tmp_path, {"p": "--- a/src/build\n+++ b/src/build\n@@ -1 +1 @@\n-1\n+2\n"})
    assert "is there as src/BUILD" in run({"src/BUILD": "1\n"}, step, exit=1)


@pytest.mark.skipif(SANITIZED, reason="sanitizers need more address space")
@pytest.mark.parametrize("path", ["/dev/zero", "sparse"])
def test_endless_or_huge_input_is_refused_in_bounded_memory(vc, tmp_path, path):
    os.truncate(write_files(tmp_path, {"sparse": ""}) / "sparse", 3 << 30)
    source = archive_source(tmp_path / "a.tgz", {"f": ""}, steps=[{"copy": path, "to": "x"}])
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    done = vc("apply", "-j1", "--allow-read", "/dev", exit=1,
              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)))
    assert "past the limit" in done.stderr


def test_force_does_not_delete_a_steps_file(vc, tmp_path):
    write_files(tmp_path, {"lib/extra": "mine"})
    source = archive_source(tmp_path / "a.tgz", {"f": ""}, steps=[{"copy": "lib/extra", "to": "x"}])
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    assert "the recipe needs it" in vc("apply", "--force", exit=1).stderr
    assert read_files(tmp_path / "lib") == {"extra": "mine"}
