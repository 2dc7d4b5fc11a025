"""The promises of `apply` and `status`."""

import os
import shutil
import time

import pytest

from support import (Exec, Link, archive_source, git, read_files, write_files, write_recipe,
                     write_tar)

FILES = {"a.txt": "one\n", "src/b.c": "int b;\n", "src/deep/c.c": "int c;\n",
         "run.sh": Exec("#!/bin/sh\n"), "latest": Link("src/b.c")}
STEP = {"replace": "a.txt", "old": "one", "new": "two"}


@pytest.fixture
def recipe(tmp_path):
    """Writes vendor.yaml with the one source `lib`."""
    def write(files=FILES, steps=(STEP,), **keys):
        archive = tmp_path / f"in/{abs(hash(str(files)))}.tar.gz"
        sources = write.made.setdefault(archive, None) or archive_source(archive, files)
        write.made[archive] = sources
        write_recipe(tmp_path / "vendor.yaml", {"lib": {**sources, "steps": list(steps), **keys}})
    write.made = {}
    return write


@pytest.fixture
def lib(tmp_path):
    return tmp_path / "lib"


def times(root, field="st_mtime_ns"):
    return {name: getattr(os.lstat(root / name), field) for name in read_files(root)}


def everything(root):
    return {p: (p.lstat().st_ctime_ns, p.lstat().st_ino) for p in [root, *root.rglob("*")]
            if ".cache" not in p.parts}


def state(vc, *arguments, exit=1):
    return vc.json("status", *arguments, exit=exit)["sources"][0]


def test_makes_the_tree_and_adds_only_a_stamp(vc, recipe, lib, tmp_path):
    recipe()
    assert state(vc)["state"] == "absent"
    assert "created, 5 files" in vc("apply").stdout
    assert read_files(lib) == {**FILES, "a.txt": "two\n"}
    assert sorted(os.listdir(tmp_path)) == [".cache", "in", "lib", "vendor.yaml"]
    assert str(tmp_path) not in (lib / ".vendorctl").read_text()
    assert state(vc, exit=0)["state"] == "current"


def test_same_bytes_under_any_locale_zone_job_count_or_repository(vc, recipe, tmp_path):
    recipe({**FILES, **{f"é/{n}": str(n) * n for n in range(400)}})
    git(write_files(tmp_path / "two", {".gitattributes": "* text eol=crlf\n"}), "init", "-q")
    vc("apply", "-o", "one", "-j1", env={"LC_ALL": "C", "TZ": "Asia/Tokyo"})
    vc("apply", "-o", "two", "-j8", env={"LC_ALL": "C.UTF-8"})
    one, two = tmp_path / "one/lib", tmp_path / "two/lib"
    assert read_files(one) == read_files(two)
    assert (one / ".vendorctl").read_bytes() == (two / ".vendorctl").read_bytes()


def test_with_nothing_to_do_it_touches_nothing_and_needs_no_source(vc, recipe, tmp_path):
    recipe()
    vc("apply")
    shutil.rmtree(tmp_path / "in")
    before = everything(tmp_path)
    assert "up to date" in vc("apply").stdout
    shutil.rmtree(vc.cache)
    vc.cache.mkdir()
    before = everything(tmp_path)
    assert "up to date" in vc("apply").stdout
    assert everything(tmp_path) == before


def test_a_new_pin_gives_all_files_one_new_time(vc, recipe, lib):
    recipe()
    vc("apply", env={"SOURCE_DATE_EPOCH": "1000"})
    assert set(times(lib).values()) == {1000 * 10**9}
    newer = {"a.txt": "one\n", "src": "now a file\n", "run.sh/x": "now a folder\n"}
    recipe(newer)
    vc("apply")
    assert read_files(lib) == {**newer, "a.txt": "two\n"}
    [shared] = set(times(lib).values())
    assert abs(shared / 1e9 - time.time()) < 600


@pytest.mark.parametrize("lost", ["in", ".cache"])
def test_changed_steps_write_only_the_files_that_differ(vc, recipe, lib, tmp_path, lost):
    recipe(steps=[STEP, {"delete": "src/deep"}])
    vc("apply", env={"SOURCE_DATE_EPOCH": "1000"})
    recipe(steps=[STEP, {"append": "src/b.c", "text": "int d;"}])
    shutil.rmtree(tmp_path / lost)
    vc("apply", env={"SOURCE_DATE_EPOCH": "1000"})
    assert read_files(lib) == {**FILES, "a.txt": "two\n", "src/b.c": "int b;\nint d;\n"}
    assert {name for name, at in times(lib).items() if at > 10**13} == {"src/b.c", "src/deep/c.c"}
    vc("status")


@pytest.mark.parametrize("index", [True, False])
def test_status_names_edited_added_and_missing_files(vc, recipe, lib, index):
    recipe(ignore=["build/**", "**/*.o"])
    vc("apply")
    time.sleep(0.05)
    vc("status")
    (lib / "src/b.c").unlink()
    (lib / "run.sh").chmod(0o644)
    write_files(lib, {"src/deep/new.c": "", "src/x.o": "", "build/y": "", ".git/HEAD": ""})
    (lib / "empty").mkdir()
    if not index:
        shutil.rmtree(vc.cache)
    found = state(vc)
    assert (found["edited"], found["added"], found["missing"]) == (
        ["run.sh"], ["src/deep/new.c"], ["src/b.c"])


def test_status_sees_an_edit_that_keeps_size_and_time(vc, recipe, lib):
    recipe()
    for wait in (0, 0.05):
        vc("apply", "--force")
        time.sleep(wait)
        vc("status")
        before = (lib / "src/b.c").stat()
        (lib / "src/b.c").write_text("int z;\n")
        os.utime(lib / "src/b.c", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert state(vc)["edited"] == ["src/b.c"]


def test_status_without_index_or_source_still_answers(vc, recipe, lib, tmp_path):
    recipe()
    vc("apply")
    shutil.rmtree(tmp_path / "in")
    shutil.rmtree(vc.cache)
    vc("status")
    shutil.rmtree(vc.cache)
    (lib / "a.txt").write_text("mine\n")
    assert state(vc)["edited"] == ["a.txt"]


def test_status_says_when_the_recipe_has_moved_on(vc, recipe):
    recipe()
    vc("apply")
    recipe(steps=[{**STEP, "why": "Only the reason is new"}])
    vc("status")
    recipe(steps=[{**STEP, "new": "three"}])
    assert state(vc)["state"] == "stale"


def test_status_reuses_the_options_in_the_stamp(vc, tmp_path, lib):
    source = archive_source(tmp_path / "a.tgz", FILES, steps=[{**STEP, "when": {"loud": "yes"}}])
    write_recipe(tmp_path / "vendor.yaml", {"lib": source}, options={"loud": "no"})
    vc("apply", "--set", "loud=yes")
    vc("status")
    vc("status", "--set", "loud=no", exit=1)
    vc("apply")
    assert read_files(lib) == FILES


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("change", ["nothing", "steps", "pin"])
def test_edits_stop_it_until_forced(vc, recipe, lib, change, index):
    recipe()
    vc("apply")
    (lib / "src/b.c").write_text("mine\n")
    files = {**FILES, "new": ""} if change == "pin" else FILES
    recipe(files, steps=[] if change == "steps" else [STEP])
    if not index:
        shutil.rmtree(vc.cache)
    before = read_files(lib)
    said = vc("apply", exit=1).stderr
    assert "src/b.c" in said and "save" in said and "--force" in said
    assert read_files(lib) == before
    vc("apply", "--force")
    assert read_files(lib) == {**files, "a.txt": "one\n" if change == "steps" else "two\n"}


def test_added_and_ignored_files_survive_a_new_pin(vc, recipe, lib):
    recipe(ignore=["build/**"])
    vc("apply")
    mine = {"src/deep/notes": "mine\n", "build/x.o": "object\n"}
    write_files(lib, {**mine, ".git/HEAD": "ref\n"})
    recipe({"a.txt": "one\n"}, ignore=["build/**"])
    vc("apply", "--force")
    assert read_files(lib) == {"a.txt": "two\n", **mine}
    assert (lib / ".git/HEAD").exists()


@pytest.mark.parametrize("mine, theirs", [
    ("notes", "notes"), ("notes", "notes/x"), ("notes/x", "notes"), ("build/x", "build/x"),
    ("build/x/y", "build/x"), ("notes/.git/HEAD", "notes")])
def test_a_file_that_collides_with_a_new_one_stops_it(vc, recipe, lib, mine, theirs):
    recipe(ignore=["build/**"])
    vc("apply")
    write_files(lib, {mine: "mine\n"})
    recipe({**FILES, theirs: "theirs\n"}, ignore=["build/**"])
    assert "in the way" in vc("apply", exit=1).stderr
    assert (lib / mine).read_text() == "mine\n"
    vc("apply", "--force")
    assert read_files(lib) == {**FILES, "a.txt": "two\n", theirs: "theirs\n"}


def test_a_folder_that_it_did_not_make_is_refused_or_adopted(vc, recipe, lib):
    recipe()
    write_files(lib, {**FILES, "a.txt": "two\n", "old.c": ""})
    assert "not made by vendorctl" in vc("apply", exit=1).stderr
    assert state(vc)["added"] == ["old.c"]
    (lib / "old.c").unlink()
    before = times(lib, "st_ctime_ns")
    assert "adopted" in vc("apply").stdout
    assert times(lib, "st_ctime_ns") == before
    vc("status")


def test_an_empty_folder_is_filled_where_it_is(vc, recipe, lib):
    recipe()
    lib.mkdir()
    inode = lib.stat().st_ino
    vc("apply")
    assert lib.stat().st_ino == inode and len(set(times(lib).values())) == 1
    vc("status")


def test_a_failure_in_one_source_changes_no_tree(vc, tmp_path):
    def write(text, step):
        write_recipe(tmp_path / "vendor.yaml", {
            "good": archive_source(tmp_path / "g.tgz", {"a.txt": text}),
            "bad": archive_source(tmp_path / "b.tgz", FILES, steps=[step], into="deep/er/bad")})
    write("1\n", {**STEP, "old": "absent"})
    vc("apply", "-o", "out", exit=1)
    assert not (tmp_path / "out").exists()
    write("1\n", STEP)
    vc("apply", "-o", "out")
    before = read_files(tmp_path / "out")
    write("2\n", {**STEP, "old": "absent"})
    vc("apply", "-o", "out", exit=1)
    assert read_files(tmp_path / "out") == before


def test_a_wrong_hash_publishes_nothing(vc, recipe, lib):
    recipe(sha256="0" * 64)
    assert "0" * 64 in vc("apply", exit=1).stderr
    assert not lib.exists()


def test_dry_run_says_what_would_change(vc, recipe, lib):
    recipe()
    assert "would be created, 5 files" in vc("apply", "--dry-run").stdout
    assert not lib.exists()
    vc("apply")
    recipe(steps=[{"delete": "src"}])
    before = everything(lib)
    assert "1 file written, 2 removed" in vc("apply", "--dry-run").stdout
    assert everything(lib) == before


def test_into_never_leads_through_a_symlink(vc, recipe, tmp_path):
    recipe(into="link/lib")
    write_files(tmp_path, {"out/link": Link("../elsewhere"), "elsewhere/x": ""})
    assert "symlink" in vc("apply", "-o", "out", exit=1).stderr
    assert os.listdir(tmp_path / "elsewhere") == ["x"]


def test_a_symlink_put_in_the_tree_is_not_written_through(vc, recipe, lib, tmp_path):
    recipe()
    vc("apply")
    shutil.move(lib / "src", tmp_path / "elsewhere")
    (lib / "src").symlink_to("../elsewhere")
    recipe(steps=[{"append": "src/b.c", "text": "more"}])
    vc("apply", exit=1)
    vc("apply", "--force")
    assert (tmp_path / "elsewhere/b.c").read_text() == "int b;\n"
    vc("status")


@pytest.mark.parametrize("kind", ["folder", "archive"])
def test_source_stands_in_for_the_pin_and_is_recorded(vc, recipe, lib, tmp_path, kind):
    recipe({**FILES, "doc/y": ""}, exclude=["doc/**"])
    other = {"a.txt": "one more\n", "doc/x": ""}
    path = (write_files(tmp_path / "other", other) if kind == "folder"
            else write_tar(tmp_path / "other.tgz", other, "other-2/"))
    assert "--source" in vc("apply", "--source", f"lib={path}").stderr
    assert read_files(lib) == {"a.txt": "two more\n"}
    assert state(vc, exit=0)["overridden"]
    vc("apply")
    assert read_files(lib) == {**FILES, "a.txt": "two\n"}


def test_a_changed_source_folder_is_applied_again(vc, recipe, lib, tmp_path):
    recipe(steps=[])
    for text in ("1", "2"):
        write_files(tmp_path / "work", {"a.txt": text})
        vc("apply", "--source", "lib=work")
        assert read_files(lib) == {"a.txt": text}


def test_in_place_runs_only_the_steps_and_can_change_its_mind(vc, recipe, tmp_path):
    tree = write_files(tmp_path / "tree", FILES)
    recipe(steps=[STEP, {**STEP, "old": "two", "new": "three"}, {"delete": "run.sh"}])
    untouched = (tree / "src/b.c").stat().st_ctime_ns
    for _ in range(2):
        vc("apply", "--in-place", "tree")
        assert (tree / "a.txt").read_text() == "three\n"
    vc("status", "--in-place", "tree")
    write_files(tree, {"src/deep/c.c": "configured\n"})
    recipe(steps=[{**STEP, "new": "four"}])
    shutil.rmtree(tmp_path / "in")
    vc("apply", "--in-place", "tree")
    assert read_files(tree) == {**FILES, "a.txt": "four\n", "src/deep/c.c": "configured\n"}
    assert (tree / "src/b.c").stat().st_ctime_ns == untouched


def test_in_place_undoes_a_dropped_step_with_an_empty_cache(vc, recipe, tmp_path):
    write_files(tmp_path / "tree", FILES)
    recipe()
    vc("apply", "--in-place", "tree")
    shutil.rmtree(vc.cache)
    recipe(steps=[{"delete": "run.sh"}])
    vc("apply", "--in-place", "tree")
    assert read_files(tmp_path / "tree") == {k: v for k, v in FILES.items() if k != "run.sh"}


def test_it_names_what_upstreams_gitignore_hides(vc, recipe, lib):
    files = {".gitignore": "*.gen\n!keep.gen\n/top\nout/\ndoc/**/*.html\n", "keep.gen": "",
             "a/x.gen": "", "top": "", "a/top": "", "a/out/f": "", "b/out": "", "doc/a/b.html": "",
             "b/.gitignore": "!*.gen\r\n[Mm]akefile\r\n", "b/y.gen": "", "b/c/Makefile": ""}
    recipe(files, steps=[])
    said = vc("apply").stderr
    git(lib, "init", "-q")
    hidden = git(lib, "ls-files", "-oi", "--exclude-standard").split()
    assert f"{hidden[0]} and {len(hidden) - 1} more" in said


def test_file_sources_and_only(vc, tmp_path):
    header = archive_source(tmp_path / "single.h", FILES)
    write_recipe(tmp_path / "vendor.yaml", {
        "header": {"file": header["archive"], "sha256": header["sha256"]},
        "lib": archive_source(tmp_path / "a.tgz", FILES)})
    vc("apply", "--only", "header")
    assert read_files(tmp_path / "header") == {"single.h": (tmp_path / "single.h").read_bytes()}
    assert not (tmp_path / "lib").exists()


def test_fetch_makes_apply_independent_of_local_archives(vc, recipe, lib, tmp_path):
    recipe()
    vc("fetch")
    shutil.rmtree(tmp_path / "in")
    vc("apply", "--offline")
    [entry] = [p for p in (vc.cache / "v1/downloads").rglob("*") if p.is_file()]
    entry.chmod(0o644)
    entry.write_bytes(write_tar(tmp_path / "evil.tgz", {"a.txt": "one evil\n"}).read_bytes())
    shutil.rmtree(lib)
    assert vc("apply", "--offline", exit=None).returncode != 0
    assert not lib.exists()


def test_offline_names_all_that_is_missing_at_once(vc, tmp_path):
    def pin(kind, name):
        return {kind: f"http://127.0.0.1:9/{name}", "sha256": name[0] * 64}
    write_recipe(tmp_path / "vendor.yaml", {
        "a": {**pin("archive", "a.tgz"), "steps": [pin("patch", "c.patch")]},
        "b": pin("file", "b.h"), "d": {"git": "http://127.0.0.1:9/d.git", "commit": "d" * 40}})
    said = vc("apply", "--offline", exit=3).stderr
    assert all(name in said for name in ("a.tgz", "b.h", "c.patch", "d.git"))


def test_a_stamp_of_a_later_format_is_left_alone(vc, recipe, lib):
    recipe()
    write_files(lib, {".vendorctl": '{"format": 3}'})
    assert "newer vendorctl" in vc("apply", "--force", exit=2).stderr


def test_a_stamp_survives_a_checkout_with_other_line_ends(vc, recipe, lib):
    recipe()
    vc("apply")
    stamp = lib / ".vendorctl"
    stamp.write_bytes(b"\xef\xbb\xbf" + stamp.read_bytes().replace(b"\n", b"\r\n"))
    vc("status")


def test_in_place_recognises_stacked_patches_that_another_tool_applied(vc, recipe, tmp_path):
    hunk = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-{}\n+{}\n"
    write_files(tmp_path, {"1.patch": hunk.format("one", "two"), "tree/a.txt": "three\n",
                           "2.patch": hunk.format("two", "three")})
    recipe(steps=[{"patch": "1.patch"}, {"patch": "2.patch"}, {"append": "a.txt", "text": "4"}])
    assert "already" in vc("apply", "--in-place", "tree").stderr
    assert read_files(tmp_path / "tree") == {"a.txt": "three\n4\n"}


def test_one_file_is_restored_from_the_middle_of_a_large_archive(vc, tmp_path, lib):
    files = {f"f{n}": f"line of file {n}\n" * 60_000 for n in range(30)}
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(tmp_path / "a.tgz", files)})
    vc("apply")
    (lib / "f28").unlink()
    with open(tmp_path / "a.tgz", "r+b") as archive:
        archive.seek(2000)
        archive.write(b"damage that a whole pass would stop at")
    vc("apply", "--force")
    assert read_files(lib) == files
