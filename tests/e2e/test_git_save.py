"""`save --commits` makes the steps match a history, and `save` keeps a series file."""

import random
import shutil

import pytest

from checkout import HTTP, Library, both_systems
from history import ANN, FILES, TEXT, Project, commit_edit, commit_files, diff, log, mail, reorder
from support import Exec, Link, git, read_files, sha256, write_files, write_tar
from upstream import change

PATCHES = {f"{name}.patch": mail(name.upper(), diff(name, 9, "nine")) for name in "abc"}
SERIES = {**{f"s/{name}": text for name, text in PATCHES.items()},
          "s/series": "# All of ours\n\na.patch\n# Why b\nb.patch -p1\nc.patch # last\n"}


def test_steps_that_only_move_stay_as_they_are_with_their_comments(vc):
    parts = ["    # About a\n    - patch: a.patch  # beside\n",
             "    - append: d\n      text: |\n        end\n      # below\n", "    - {delete: e}\n"]
    project = Project(vc, "".join(parts), PATCHES)
    before, patches = project.written()
    assert project.save()["reordered"] is False and project.written() == (before, patches)
    reorder(project.tree, 2, 1, 0)
    assert project.save()["patches"] == []
    assert project.written() == (before.replace("".join(parts), "".join(parts[::-1])), patches)


def test_an_amended_commit_keeps_its_file_and_header(vc):
    head = "Description: Short\nAuthor: A <a@example.org>\nForwarded: no\n"
    project = Project(vc, [{"patch": "x.patch"}], {"x.patch": head + diff("a", 9, "nine")})
    commit_edit(project.tree, "a", "nine", "NINE", "--amend", "--no-edit")
    project.save()
    text = (project.patches / "x.patch").read_text()
    assert text.startswith(head) and "+NINE" in text and project.steps() == [{"patch": "x.patch"}]


def test_a_reworded_step_of_another_kind_becomes_a_patch(vc):
    project = Project(vc, [{"delete": "a", "why": "Old"}])
    git(project.tree, "commit", "--amend", "-qm", "New", "--author", ANN)
    project.save()
    assert project.steps() == [{"patch": "delete_a.patch", "why": "Old"}]


def test_a_series_file_takes_new_moved_and_dropped_commits(vc):
    project = Project(vc, [{"series": "s/series"}], SERIES)
    recipe = project.recipe.read_text()
    commit_edit(project.tree, "d", "line 9\n", "x\n", "-m", "New: thing!")
    reorder(project.tree, 2, 3, 1)
    assert project.save()["dropped"] == ["a.patch"]
    files = read_files(project.patches)
    assert files.pop("s/series") == ("# All of ours\n\nc.patch # last\nnew-thing.patch\n"
                                     "# Why b\nb.patch -p1\n")
    assert "Subject: [PATCH] New: thing!" in files.pop("s/new-thing.patch")
    assert files.items() <= SERIES.items() and project.recipe.read_text() == recipe


def test_a_patch_that_moves_past_another_step_leaves_its_series_file(vc):
    project = Project(vc, [{"series": "s/series"}, {"delete": "e"}], SERIES)
    reorder(project.tree, 1, 2, 3, 0)
    project.save()
    assert project.steps() == [{"series": "s/series"}, {"delete": "e"}, {"patch": "s/a.patch"}]
    assert "a.patch" not in (project.patches / "s/series").read_text()


def test_the_stamp_and_files_that_no_commit_has_are_not_saved(vc):
    project = Project(vc)
    git(project.tree, "add", "--force", ".vendorctl")
    commit_files(project.tree, {"new": "n\n"}, "New")
    write_files(project.tree, {"a.o": "built"})
    assert "such as a.o" in vc("save", "--commits").stderr
    assert "already" in vc("save", "--commits").stdout
    assert (project.patches / "new.patch").read_text().count("diff --git") == 1


@pytest.mark.parametrize("series", ["", "a.patch", "a.patch\r\n"])
def test_a_new_patch_joins_the_series_file_that_is_the_last_step(vc, series):
    project = Project(vc, [{"series": "s/series"}], {**SERIES, "s/series": series})
    (project.tree / "d").write_text("new\n")
    vc("save", "--name", "d.patch")
    assert project.steps() == [{"series": "s/series"}]
    assert (project.patches / "s/series").read_text().split() == [*series.split(), "d.patch"]
    vc("apply", "-o", "again")
    assert read_files(project.root / "again/lib") == read_files(project.tree)


def test_amend_and_rebase_keep_a_series_file_and_its_names(vc, tmp_path):
    project = Project(vc, [{"series": "s/series"}], SERIES)
    (project.tree / "b").write_text(TEXT.replace("line 9\n", "NINE\n"))
    vc("save", "--amend", "--name", "b.patch")
    newer = {**FILES, "a": TEXT.replace("line 9\n", "nine\n"), "c": TEXT.replace("line 7", "7")}
    vc("rebase", "--to", write_tar(tmp_path / "newer.tgz", newer))
    files = read_files(project.patches)
    assert files.keys() == SERIES.keys() and project.steps() == [{"series": "s/series"}]
    assert files["s/series"] == SERIES["s/series"].replace("a.patch\n", "")
    assert files["s/b.patch"].startswith(mail("B", "")) and "+NINE" in files["s/b.patch"]
    assert files["s/c.patch"].startswith(mail("C", "")) and "\n 7\n" in files["s/c.patch"]


def test_a_step_that_when_leaves_out_stays_behind_its_neighbour(vc):
    other = {"replace": "a", "old": "nine", "new": "9", "when": {"mode": "other"}}
    project = Project(vc, [{"patch": "a.patch"}, other, {"patch": "b.patch"}], PATCHES,
                      top={"options": {"mode": "plain"}})
    reorder(project.tree, 1, 0)
    project.save()
    assert project.steps() == [{"patch": "b.patch"}, {"patch": "a.patch"}, other]
    reorder(project.tree, 0)
    assert "other values" in project.refusal()


def test_inherited_steps_can_be_changed_and_dropped_but_not_moved(vc, tmp_path):
    project = Project(vc, [{"patch": name} for name in PATCHES], PATCHES)
    base = project.recipe.rename(tmp_path / "base.yaml").read_text()
    project.recipe.write_text("format: 1\nextends: base.yaml\n")
    vc("apply")
    reorder(project.tree, 1, 0)
    assert "inherited steps" in project.refusal()
    reorder(project.tree, 0)
    commit_edit(project.tree, "b", "nine", "NINE", "--amend", "--no-edit")
    commit_files(project.tree, {"new": "n\n"})
    project.save()
    assert (tmp_path / "base.yaml").read_text() == base and read_files(project.patches) == PATCHES


def merge(tree):
    git(tree, "checkout", "-qb", "side", "pin")
    commit_files(tree, {"side": "s\n"})
    git(tree, "merge", "-q", "main")


def change_pin(tree):
    git(tree, "reset", "-q", "--hard", "pin")
    commit_edit(tree, "f", "line 9", "x", "--amend", "--no-edit")


@pytest.mark.parametrize("spoil, words", [
    (merge, "is a merge"), (change_pin, "files of the pin"),
    (lambda tree: commit_files(tree, {}), "is empty"),
    (lambda tree: (tree / "f").write_text("x"), "not committed"),
    (lambda tree: git(tree, "rebase", "--exec", "false", "pin", check=False), "in the middle")])
def test_a_history_that_steps_cannot_hold_is_refused(vc, spoil, words):
    project = Project(vc, [{"patch": "a.patch"}], PATCHES)
    spoil(project.tree)
    assert words in project.refusal()


def test_a_dependency_of_a_recipe_is_edited_with_git(vc, tmp_path):
    archive = write_tar(tmp_path / "dep.tgz", FILES)
    project = Project(vc, files={"BUILD": "", "a.patch": PATCHES["a.patch"], "WORKSPACE": (
        f'{HTTP}http_archive(name = "dep", strip_prefix = "top", urls = ["file://{archive}"], '
        f'sha256 = "{sha256(archive)}", patches = ["//:a.patch"], patch_args = ["-p1"])\n')})
    folder = tmp_path / vc("edit", "--git", "--dependency", "dep").stdout.strip()
    commit_edit(folder, "b", "line 9\n", "x\n", "-m", "Ours")
    reorder(folder, 1, 0)
    assert "cannot move" in project.refusal()
    reorder(folder, 1, 0)
    vc("save", "--commits")
    wanted = log(folder)
    shutil.rmtree(folder)
    vc("edit", "--git", "--dependency", "dep")
    assert log(folder) == wanted and log(folder, "%s") == ["A", "Ours"]

    assert log(project.tree, "%s") == ["Change what the build downloads."]
    commit_files(project.tree, {"new": "n\n"}, "On top")
    vc("save", "--commits")
    vc("status")
    assert project.steps() == [{"patch": "on-top.patch"}]
    reorder(project.tree, 1)
    assert "is gone" in project.refusal()


@both_systems
def test_a_dependency_of_a_checkout_is_edited_with_git(vc, tmp_path, project):
    patches = {"p/a.patch": change(n5="five"), "p/b.patch": change(n15="x")}
    app = project(vc, Library(tmp_path), patches)
    folder = app.root / app("edit", "--git", "--dependency", "dep").stdout.strip()
    commit_files(folder, {"new.c": "n\n"}, "Add a file")
    reorder(folder, 1, 2, 0)
    app("save", "--commits")
    wanted = log(folder, "%T %an %B")
    assert {path: app.read(path) for path in patches} == patches and app("diff").stdout == ""
    shutil.rmtree(folder)
    app("edit", "--git", "--dependency", "dep")
    assert log(folder, "%T %an %B") == wanted


MESSAGES = ["Plain", "Two\nlines", "[tag] Caf\u00e9\n\nBody\n\n\n  indented", "[PATCH] =?x?q?y?=",
            "Quotes\n\n---\ndiff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n> c",
            "Fields\n\nFrom: B <b@example.org>\nSubject: no\nAuthor: C\nDescription: d\n3d"]
AUTHORS = [ANN, "Zo\u00eb O'Neil <z@example.org>", 'Doe, J "Q" (work) x <j@example.org>']


def change_history(tree, rng):
    """Makes one random change with git. One that conflicts is given up."""
    ids, head = log(tree, "%H"), git(tree, "rev-parse", "HEAD")
    words = ["-m", rng.choice(MESSAGES), "--author", rng.choice(AUTHORS), "--date",
             f"{rng.randrange(10**9, 2 * 10**9)} {rng.choice(['+0000', '-0330', '+0900'])}"]
    action = rng.choice(["add", "amend", "reword", "split", "squash", "drop", "move"])
    at = rng.randrange(len(ids)) if ids else 0
    later = ids[at + 1:]
    if ids:
        git(tree, "reset", "-q", "--hard", ids[at])
    if action in ("add", "amend", "split") or not ids:
        path = rng.choice("abcd")
        lines = (tree / path).read_text().splitlines(True)
        lines.insert(rng.randrange(len(lines)), f"new {rng.random()}\n")
        extra = rng.choice(["text\n", "no end", b"\0\1", Exec("x\r\n"), Link("a")])
        write_files(tree, {path: "".join(lines), f"n/{rng.randrange(10**9)}": extra})
        git(tree, "add", path)
        if action == "split" and ids:
            git(tree, "commit", "-q", "--amend", "--no-edit")
        git(tree, "add", "-A")
        amends = action == "amend" and ids
        git(tree, "commit", "-q", *(["--amend", "--no-edit"] if amends else words))
    elif action == "reword" or (action == "squash" and at == 0):
        git(tree, "commit", "-q", "--amend", *words)
    elif action == "squash":
        git(tree, "reset", "-q", "--soft", "HEAD~")
        git(tree, "commit", "-q", "--amend", "--no-edit")
    else:
        git(tree, "reset", "-q", "--hard", "HEAD~")
        if action == "move":
            later.insert(rng.randint(0, len(later)), ids[at])
    if later:
        git(tree, "cherry-pick", *later, check=False)
    if (tree / ".git/CHERRY_PICK_HEAD").exists():
        git(tree, "cherry-pick", "--abort")
        git(tree, "reset", "-q", "--hard", head)


@pytest.mark.parametrize("seed", range(12))
def test_any_history_comes_back_with_its_files_authors_and_messages(vc, seed):
    rng = random.Random(seed)
    two = mail("One", diff("d", 9, "nine")) + mail("Two", diff("d", 29, "x"), AUTHORS[1])
    others = [{"patch": "two.patch"}, {"replace": "a", "old": "line 30", "new": "thirty"},
              {"delete": "e", "why": "Not needed"}, {"append": "b", "text": "end\n"}]
    steps = [[{"patch": name} for name in PATCHES] + others, [{"series": "s/series"}],
             [{"series": "s/series"}] + others][seed % 3]
    project = Project(vc, steps, {**PATCHES, **SERIES, "two.patch": two})
    for _ in range(3):
        for _ in range(rng.randint(1, 4)):
            change_history(project.tree, rng)
        project.save()
        written = project.written()
        assert project.save()["patches"] == [] and project.written() == written
