"""`diff`, `save`, `edit` and `export --as series`: edits become patches that give them back."""

import itertools
import os
import random
import shutil
import subprocess

import pytest
import yaml

from bazel import Bazel
from support import (PROGRAM, Exec, Link, archive_source, as_bytes, git, read_files, sha256,
                     write_files, write_recipe, write_tar)

TEXT = "".join(f"line {n}\n" for n in range(1, 21))
FILES = {"a.txt": TEXT, "src/b.txt": TEXT.upper()}


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def refill(folder, files):
    """Makes the folder hold just these files and its stamp."""
    for entry in folder.iterdir():
        if entry.name != ".vendorctl":
            shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    write_files(folder, files)


class Project:
    """A recipe with the source `lib`, applied beside it."""

    def __init__(self, vc, files=FILES, **keys):
        self.vc, self.root, self.tree = vc, vc.folder, vc.folder / "lib"
        self.source = archive_source(self.root / "lib.tgz", files, **keys)
        self.recipe = write_recipe(self.root / "vendor.yaml", {"lib": self.source},
                                   patch_dir="patches")
        vc("apply")

    def save(self, name, old, new, *flags, path="a.txt", **options):
        replace(self.tree / path, old, new)
        return self.vc("save", "--name", name, *flags, **options)

    def patch(self, name):
        return (self.root / "patches" / name).read_text()

    def steps(self):
        return yaml.safe_load(self.recipe.read_text())["sources"]["lib"].get("steps") or []

    def afresh(self):
        shutil.rmtree(self.root / "fresh", ignore_errors=True)
        self.vc("apply", "-o", "fresh")
        return read_files(self.root / "fresh/lib")

    def assert_saved(self):
        self.vc("status")
        assert self.afresh() == read_files(self.tree)


def test_diff_shows_edits_as_a_patch(vc):
    project = Project(vc, ignore=["build"])
    assert vc("diff").stdout == ""
    replace(project.tree / "a.txt", "line 9\n", "nine\n")
    write_files(project.tree, {"new": "n\n", "build/out.o": "o"})
    text = vc("diff").stdout
    assert "--- a/a.txt\n+++ b/a.txt\n@@ -6,7 +6,7 @@" in text and "-line 9\n+nine\n" in text
    assert "\033[32m+nine\033[0m" in vc("diff", "--color").stdout
    tree, = vc.json("diff")["trees"]
    assert tree["patch"] == text and tree["files"] == [{"path": "a.txt", "change": "edited"},
                                                       {"path": "new", "change": "added"}]


def test_save_adds_a_last_step_and_keeps_the_recipes_comments(vc):
    project = Project(vc, steps=[{"append": "a.txt", "text": "end"}])
    project.recipe.write_text(before := "# ours\n" + project.recipe.read_text())
    project.save("fix", "end", "END", "--why", "Shout\n--- not a header\n@@ -1 +1 @@")
    assert project.recipe.read_text().startswith(before)
    assert project.steps()[-1]["patch"] == "fix.patch"
    assert project.patch("fix.patch").startswith("Shout\n")
    project.assert_saved()


def test_save_refuses_what_would_lose_work_or_mean_nothing(vc, tmp_path):
    project = Project(vc)
    assert "no edits" in vc("save", "--name", "x.patch", exit=1).stderr
    project.save("x.patch", "line 1\n", "one\n")
    write_files(tmp_path, {"patches/mine.patch": "notes\n", "lib/new": "n\n"})
    before = read_files(tmp_path / "patches"), project.steps()
    assert "--amend" in vc("save", "--name", "x.patch", exit=2).stderr
    assert "already exists" in vc("save", "--name", "mine.patch", exit=1).stderr
    assert "x.patch" in vc("save", "--amend", "--name", "z.patch", exit=2).stderr
    vc("save", "--name", "../out.patch", exit=2)
    vc("save", exit=2)
    assert (read_files(tmp_path / "patches"), project.steps()) == before


def test_picked_paths_are_saved_and_the_rest_stay_edits(vc):
    project = Project(vc)
    write_files(project.tree, {"src/c.txt": "c\n", "src/c.o": "o", "notes": "n\n"})
    vc("save", "--name", "c.patch", "--path", "lib/src", "--exclude", "**/*.o")
    assert project.afresh() == {**FILES, "src/c.txt": "c\n"}
    assert [f["path"] for f in vc.json("diff")["trees"][0]["files"]] == ["notes", "src/c.o"]


def test_a_hand_patched_folder_is_adopted(vc):
    project = Project(vc)
    (project.tree / ".vendorctl").unlink()
    shutil.rmtree(vc.cache)
    (project.tree / "src/b.txt").unlink()
    project.save("ours.patch", "line 3\n", "three\n")
    project.assert_saved()


def test_the_options_of_the_tree_are_used(vc, tmp_path):
    source = archive_source(tmp_path / "lib.tgz", FILES,
                            steps=[{"append": "a.txt", "text": "loud", "when": {"loud": "yes"}}])
    write_recipe(tmp_path / "vendor.yaml", {"lib": source}, options={"loud": "no"})
    vc("apply", "--set", "loud=yes")
    write_files(tmp_path, {"lib/new": "n\n"})
    assert [f["path"] for f in vc.json("save", "--name", "n.patch")["files"]] == ["new"]
    vc("status")


def test_one_of_several_sources_is_saved_at_a_time(vc, tmp_path):
    source = archive_source(tmp_path / "lib.tgz", FILES)
    write_recipe(tmp_path / "vendor.yaml", {"one": source, "two": dict(source)})
    vc("apply")
    write_files(tmp_path, {"one/x": "1\n", "two/x": "2\n"})
    assert vc("diff").stdout.startswith("# one\n")
    assert "--only" in vc("save", "--name", "x.patch", exit=2).stderr
    vc("save", "--name", "one.patch", "--only", "one")
    vc("save", "--name", "two.patch")
    vc("status")
    vc("export", "--as", "series", "--to", "out")
    assert (tmp_path / "out/two/series").read_text() == "0001-two.patch\n"


@pytest.mark.parametrize("line, refreshed", [(15, False), (7, True), (6, True)])
def test_amend_keeps_the_preamble_and_later_patches_working(vc, line, refreshed):
    project = Project(vc)
    project.save("first.patch", "line 5\n", "five\n", "--why", "Spell it")
    project.save("later.patch", f"line {line}\n", "later\n", "--why", "Then this")
    later = project.patch("later.patch")
    project.save("first.patch", "five", "FIVE", "--amend")
    assert project.patch("first.patch").startswith("Spell it\n")
    assert "+FIVE" in project.patch("first.patch") and "later" not in project.patch("first.patch")
    assert project.patch("later.patch").startswith("Then this\n")
    assert (project.patch("later.patch") != later) == refreshed and len(project.steps()) == 2
    project.assert_saved()


def test_amend_follows_a_later_rename(vc):
    project = Project(vc)
    project.save("first.patch", "line 5\n", "five\n")
    (project.tree / "a.txt").rename(project.tree / "moved.txt")
    vc("save", "--name", "move.patch")
    project.save("first.patch", "five", "FIVE", "--amend", path="moved.txt")
    assert "+FIVE" in project.patch("first.patch") and "moved" not in project.patch("first.patch")
    project.assert_saved()


def test_amend_refuses_edits_to_a_later_steps_lines(vc):
    project = Project(vc)
    project.save("first.patch", "line 5\n", "five\n")
    project.save("later.patch", "line 9\n", "nine\n")
    before = read_files(project.root / "patches")
    assert "later.patch" in project.save("first.patch", "nine", "IX", "--amend", exit=1).stderr
    assert read_files(project.root / "patches") == before
    vc("save", "--amend")
    assert "+IX" in project.patch("later.patch")


def test_amend_that_undoes_a_patch_takes_its_step_out(vc):
    project = Project(vc)
    project.save("x.patch", "line 5\n", "five\n")
    project.save("x.patch", "five\n", "line 5\n", "--amend")
    assert project.steps() == []
    project.assert_saved()


def test_amend_leaves_an_inherited_patch_alone(vc, tmp_path):
    project = Project(vc)
    project.save("x.patch", "line 5\n", "five\n")
    project.recipe.rename(tmp_path / "base.yaml")
    project.recipe.write_text("format: 1\nextends: ./base.yaml\npatch_dir: patches\n")
    before = project.patch("x.patch"), (tmp_path / "base.yaml").read_text()
    project.save("x.patch", "five", "FIVE", "--amend")
    assert (project.patch("x.patch"), (tmp_path / "base.yaml").read_text()) == before
    project.assert_saved()


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_save_survives_a_fault_at_every_write(vc, tmp_path, fault):
    if subprocess.run(["strace", "-o", os.devnull, "true"], capture_output=True).returncode:
        pytest.skip("needs ptrace")
    vc.folder = write_files(tmp_path / "now", {})
    project = Project(vc)
    project.save("first.patch", "line 5\n", "five\n")
    project.save("later.patch", "line 7\n", "seven\n")
    replace(project.tree / "a.txt", "five", "FIVE")
    old, new = project.afresh(), read_files(project.tree)
    shutil.copytree(project.root, tmp_path / "start")
    names = sorted(read_files(project.root))

    faults = 0
    for call in ("write", "pwrite64", "fsync", "?rename", "?renameat", "renameat2", "?unlink"):
        for nth in itertools.count(1):
            subprocess.run(["strace", "-o", tmp_path / "log", "-e", f"trace={call}", "-e",
                            f"inject={call}:{fault}:when={nth}", PROGRAM, "save", "--amend",
                            "--name", "first.patch"], cwd=project.root, capture_output=True,
                           env={**vc.env, "ASAN_OPTIONS": "detect_leaks=0"})
            hit = any(word in (tmp_path / "log").read_text() for word in ("INJECTED", "SIGKILL"))
            for lock in project.root.glob("*.vendorctl-lock"):
                if not lock.stat().st_size:  # spares the wait for a holder that left no name
                    lock.unlink()
            assert project.afresh() in (old, new) and read_files(project.tree) == new
            vc("save", "--amend", "--name", "first.patch")
            project.assert_saved()
            assert sorted(read_files(project.root)) == names
            shutil.rmtree(project.root)
            shutil.copytree(tmp_path / "start", project.root)
            if not hit:
                break
            faults += 1
    assert faults > 10


NAMES = ["a", "b.txt", "d/c", "d/e/f", "d/e", "with space", "d/caf\u00e9", 'q"\\\t', "-", "z "]


def random_lines(rng):
    words = [b"same", b"same", b"", b"--- a", b"\\", b"\xe9", b"x%d" % rng.randrange(99), b"\ry"]
    end = rng.choice([b"\n", b"\n", b"\r\n", None])
    return [rng.choice(words) + (end or rng.choice([b"\n", b"\r\n"]))
            for _ in range(rng.choice([0, 1, 3, 30]))]


def random_file(rng, old=b""):
    if rng.random() < 0.12:
        return Link(rng.choice(["a", "../x", "d/c"]))
    old = old.content if isinstance(old, Exec) else b"" if isinstance(old, Link) else old
    lines = as_bytes(old).splitlines(True)
    for _ in range(rng.randrange(3) if lines else 1):
        at = rng.randrange(len(lines) + 1)
        lines[at:at + rng.randrange(3)] = random_lines(rng)[:rng.choice([1, 30])]
    data = b"".join(lines)
    data = rng.choice([data] * 6 + [data.rstrip(b"\n"), data + b"\0" + rng.randbytes(70), b""])
    return Exec(data) if rng.random() < 0.2 else data


def random_edit(rng, files):
    files = dict(files)
    for name in rng.choices(NAMES, k=rng.randint(2, 8)):
        old = files.pop(name, b"")
        if rng.random() < 0.8:
            name = rng.choice([name, name, rng.choice(NAMES)])
            files = {k: v for k, v in files.items()
                     if not k.startswith(name + "/") and not name.startswith(k + "/")}
            files[name] = random_file(rng, old)
    return {**files, "keep": f"{rng.random()}\n"}


@pytest.mark.parametrize("seed", range(int(os.environ.get("VENDORCTL_TEST_SEEDS", 30))))
def test_random_edits_come_back_from_apply_and_from_the_exported_series(vc, tmp_path, seed):
    rng = random.Random(seed)
    files = start = random_edit(rng, random_edit(rng, {}))
    project = Project(vc, start)
    for number in range(3):
        refill(project.tree, files := random_edit(rng, files))
        vc("save", *(["--amend"] if number and rng.random() < 0.3 else ["--name", f"p{number}"]))
    project.assert_saved()

    notice = vc("export", "--as", "series", "--to", "out").stderr
    patches = [tmp_path / "out" / name for name in (tmp_path / "out/series").read_text().split()]
    by_git, by_gnu = (write_files(tmp_path / name, start) for name in ("git", "gnu"))
    git(by_git, "init", "-q")
    for patch in patches:
        git(by_git, "apply", "--whitespace=nowarn", patch)
        if "git apply" not in notice:
            subprocess.run(["patch", "-sf", "-p1", "-F0", "-i", patch], cwd=by_gnu, check=True)
    assert read_files(by_git) == read_files(project.tree)
    assert "git apply" in notice or read_files(by_gnu) == read_files(project.tree)


def test_export_turns_every_kind_of_step_into_a_patch(vc, tmp_path):
    files = {**FILES, "docs/x": "x\n", "old": "o\n", "BUILD": 'lib(name = "l", deps = [])\n'}
    write_files(tmp_path, {"patches/extra": "e\n"})
    project = Project(vc, files, exclude=["docs"], steps=[
        {"copy": "extra", "to": "extra", "name": "Caf\u00e9 & more", "why": "Needed"},
        {"delete": "old"}, {"replace": "a.txt", "old": "line 9", "new": "nine"},
        {"append": "src/b.txt", "text": "end"},
        {"bazel": "BUILD", "target": "l", "add": {"deps": [":d"]}}])
    vc("export", "--as", "series", "--to", "out")
    names = (tmp_path / "out/series").read_text().split()
    assert len(names) == 6 and names[:2] == ["0001-excluded-files.patch", "0002-Cafe-more.patch"]
    assert "\nSubject: [PATCH] Needed\n" in (tmp_path / "out" / names[1]).read_text()
    for name in names:
        subprocess.run(["patch", "-sp1", "-F0", "-i", tmp_path / "out" / name], check=True,
                       cwd=write_files(tmp_path / "gnu", files if name == names[0] else {}))
    assert read_files(tmp_path / "gnu") == read_files(project.tree)


def test_export_replaces_only_its_own_files(vc, tmp_path):
    project = Project(vc, steps=[{"delete": "src", "name": "one"}])
    vc("export", "--as", "series", "--to", "out")
    write_files(tmp_path, {"out/notes": "mine\n"})
    replace(project.recipe, "name: one", "name: two")
    vc("export", "--as", "series", "--to", "out", "--cache", "cold")
    assert sorted(os.listdir(tmp_path / "out")) == [
        ".vendorctl-export", "0001-two.patch", "notes", "series"]
    write_files(tmp_path, {"out/series": "mine.patch\n"})
    assert "--force" in vc("export", "--as", "series", "--to", "out", exit=1).stderr
    assert (tmp_path / "out/series").read_text() == "mine.patch\n"
    assert "series.~1~" in vc("export", "--as", "series", "--to", "out", "--force").stderr
    assert (tmp_path / "out/series.~1~").read_text() == "mine.patch\n"
    assert (tmp_path / "out/series").read_text() == "0001-two.patch\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_series_file_gives_order_strip_level_and_direction(vc, tmp_path, end):
    write_files(tmp_path / "patches", {
        "series": end.join(["\ufeff# first", "", "  one -p0  # why", "two -R"]),
        "one": "--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-line 1\n+one\n",
        "two": "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-two\n+one\n"})
    project = Project(vc, steps=[{"series": "series"}])
    project.save("two", "two", "TWO", "--amend")
    assert "-TWO\n+one\n" in project.patch("two")
    project.assert_saved()


DEPENDENCY = {"BUILD": "", "a.txt": TEXT, "unended": "a\nb", "empty": "", "tool": "#!\n",
              "with space": "s\n", "dos": "a\r\n", "full": "f\n"}


def bazel_project(vc, carried):
    """A project that downloads `dep`, and patches it."""
    archive = write_tar(vc.folder / "dep.tgz", DEPENDENCY)
    return Project(vc, {
        "BUILD": "", "own.patch": carried,
        "WORKSPACE": 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
        f'http_archive(name = "dep", urls = ["file://{archive}"], sha256 = "{sha256(archive)}",\n'
        '    strip_prefix = "top", patches = ["//:own.patch"])\n'})


@pytest.fixture
def parent(vc):
    return bazel_project(vc, "--- a.txt\n+++ a.txt\n@@ -1,2 +1,2 @@\n-line 1\n+one\n line 2\n")


def check_out(vc, *flags):
    return vc.folder / vc("edit", "--dependency", "dep", *flags).stdout.strip()


@pytest.mark.parametrize("name, hunk, result", [
    ("dos", "@@ -1 +1,2 @@\n a\n+b\n", "a\nb\n"),
    ("unended", "@@ -1,2 +1,2 @@\n-a\n+A\n b\n\\ No newline\n", "A\nb\n"),
    ("a.txt", "@@ -9 +9,2 @@\n line 2\n+new\n", TEXT.replace("line 3", "new\nline 3")),
    ("unended", "@@ -2 +2 @@\n-b\n\\ No newline\n+B\n", None),
    ("full", "@@ -1,2 +1,2 @@\n-f\n+F\n", None)])
def test_carried_patches_go_in_by_bazels_rules(vc, name, hunk, result):
    bazel_project(vc, f"--- {name}\n+++ {name}\n{hunk}")
    if result is None:
        assert "Bazel cannot apply" in vc("edit", "--dependency", "dep", exit=1).stderr
    else:
        assert read_files(check_out(vc))[name] == result


def test_edits_to_a_dependency_become_its_step(vc, parent):
    folder = check_out(vc)
    assert (folder / "a.txt").read_text().startswith("one\n")
    replace(folder / "a.txt", "line 9", "nine")
    assert check_out(vc) == folder and "+nine" in vc("diff").stdout
    vc("save", "--name", "nine.patch")
    assert yaml.safe_load(parent.recipe.read_text())["sources"]["lib"]["dependencies"] == {
        "dep": {"steps": [{"patch": "nine.patch"}]}}
    replace(folder / "a.txt", "nine", "NINE")
    vc("save", "--amend")
    parent.assert_saved()
    assert any("+NINE" in text for text in read_files(parent.tree).values())
    parent.save("top.patch", "load(", "# ours\nload(", path="WORKSPACE")
    parent.assert_saved()


def test_a_cmake_dependency_takes_edits_that_bazel_could_not(vc, tmp_path):
    archive = write_tar(tmp_path / "dep.tgz", DEPENDENCY)
    project = Project(vc, {"CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.20)
        project(p NONE)
        include(FetchContent)
        FetchContent_Declare(dep URL file://{archive} URL_HASH SHA256={sha256(archive)})
        FetchContent_MakeAvailable(dep)\n"""})
    folder = write_files(check_out(vc), {"dos": "b\r\n", "unended": "a\nc"})
    vc("save", "--name", "x.patch")
    subprocess.run(["cmake", "-S", project.tree, "-B", tmp_path / "build"], check=True)
    assert read_files(tmp_path / "build/_deps/dep-src") == read_files(folder)


def test_a_change_to_the_recipe_is_never_taken_for_an_edit(vc, parent):
    folder = check_out(vc)
    write_recipe(parent.recipe, {"lib": {**parent.source, "dependencies": {
        "dep": {"steps": [{"delete": "tool"}]}}}})
    assert vc("diff").stdout == ""
    write_files(folder, {"new": "n\n"})
    assert "lacks other changes" in vc("save", "--name", "x.patch").stderr
    assert "tool" not in (vc.folder / "x.patch").read_text()
    write_files(folder, {"tool": "mine\n"})
    assert "changed it too" in vc("save", "--name", "y.patch", exit=1).stderr
    assert {"new", "tool"} & {*os.listdir(check_out(vc, "--force"))} == {"new"}
    assert "dep" in vc("edit", "--dependency", "dap", exit=2).stderr


@pytest.mark.parametrize("files", [{"dos": "b\r\n"}, {"new": b"\xe9\n"}, {"new": "a"},
                                   {"new": b"\0\n"}, {"new": Link("a")}, {"\u00e9": "a\n"}])
def test_what_bazel_would_get_wrong_is_not_saved(vc, parent, files):
    write_files(check_out(vc), files)
    assert "Bazel cannot patch" in vc("save", "--name", "x.patch", exit=1).stderr
    assert "x.patch" not in parent.recipe.read_text()


@pytest.mark.parametrize("version", ["5.4.1", "7.7.1"])
def test_bazel_reads_the_patches_written_for_it(vc, parent, tmp_path, version):
    bazel = Bazel(version, tmp_path / "bazel")
    folder = check_out(vc)
    refill(folder, files := {
        "BUILD": "", "moved.txt": TEXT, "unended": "a\nc\n", "new empty": "", "full": "",
        "tool": Exec("#!\n"), "with space": Exec("s\n"), "dos": "a\n", "d/x": Exec("\u00e9\n")})
    vc("save", "--name", "all.patch")
    fetched = read_files(bazel.fetch(parent.tree, "dep")["dep"])
    assert {k: v for k, v in fetched.items() if k not in ("WORKSPACE", "REPO.bazel")} == files
