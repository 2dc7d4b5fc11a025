"""`apply --git` and `export`: steps become commits and mails."""

import pytest

from checkout import HTTP, Library, workspace
from history import ANN, FILES, TEXT, Project, commit_edit, diff, log, mail
from support import Exec, Link, commit, git, read_files, sha256, write_files, write_tar
from upstream import lines

NOBODY = "vendorctl <vendorctl@localhost>|946684800 +0000"


@pytest.mark.parametrize("head, wanted", [
    (mail("Fix a\n long line", ""), f"{ANN}|1583236230 -0130|Fix a long line\n\nMore words."),
    ("Description: Short\n Long\n .\n text\nAuthor: Ann Author <ann@example.org>\n"
     "Forwarded: no\nLast-Update: 2020-03-03\n---\nThis header follows DEP-3\n",
     f"{ANN}|1583193600 +0000|Short\n\nLong\n\ntext\n\nForwarded: no\nLast-Update: 2020-03-03"),
    ("From: =?UTF-8?q?Zo=C3=AB?= <z@example.org>\nSubject: =?ISO-8859-1?b?Q2Fm6Q==?=\n\n",
     "Zo\u00eb <z@example.org>|946684800 +0000|Caf\u00e9"),
    (f"commit {'1' * 40}\nAuthor: {ANN}\nDate:   Tue Mar 3 10:20:30 2020 -0130\n\n    Shown\n\n",
     f"{ANN}|1583236230 -0130|Shown"),
    ("Just words\nand more\nIndex: a\n====\n", f"{NOBODY}|Just words\n\nand more"),
    (f"# DP: Commented\n# Author: {ANN}\n\n", f"{ANN}|946684800 +0000|Commented"),
    ("", f"{NOBODY}|x.patch")])
def test_a_header_gives_author_date_and_message(vc, head, wanted):
    project = Project(vc, [{"patch": "x.patch"}], {"x.patch": head + diff("a", 9, "nine")})
    assert log(project.tree) == [wanted]


def test_each_mail_and_step_is_a_commit_with_the_same_id_each_time(vc, tmp_path):
    two = mail("One", diff("a", 9, "nine")) + mail("Two", diff("a", 29, "x"), "B <b@example.org>")
    project = Project(vc, [{"patch": "two.patch"}, {"delete": "b", "why": "Not needed"}],
                      {"two.patch": two})
    assert log(project.tree, "%an: %s") == ["Ann Author: One", "B: Two", "vendorctl: Not needed"]
    vc("apply", "--git", "-o", "other", env={"TZ": "Asia/Tokyo"})
    assert log(tmp_path / "other/lib", "%H") == log(project.tree, "%H")


def test_files_are_committed_as_they_are_and_git_sees_no_change(vc, tmp_path):
    files = {".gitignore": "*\n", ".gitattributes": "* text=auto eol=lf ident\n", "dos": "a\r\n",
             "id": "$Id: x $\n", "d/run": Exec("x"), "link": Link("dos"), "bin": b"\0\xff"}
    project = Project(vc, [{"delete": "d"}, {"copy": "d", "to": "d"}], {"d": "file\n"}, files)
    git(project.tree, "diff-index", "--quiet", "HEAD")
    git(project.tree, "fsck", "--strict")
    assert git(project.tree, "status", "--porcelain") == ""
    git(project.tree, "checkout", "-q", "pin")
    assert read_files(project.tree) == files
    assert git(project.tree, "ls-files").split() == sorted(files)
    assert git(project.tree, "cat-file", "-s", "pin:dos") == "3"


def test_a_later_apply_or_save_keeps_the_repository_in_step(vc):
    project = Project(vc, "    - delete: a\n")
    project.recipe.write_text(project.recipe.read_text() + "    - delete: b\n")
    vc("apply")
    (project.tree / "c").write_text("new\n")
    vc("save", "--name", "c.patch", "--why", "Shorter")
    assert log(project.tree, "%s") == ["delete a", "delete b", "Shorter"]
    assert git(project.tree, "status", "--porcelain") == ""


def test_commits_that_are_not_saved_are_never_lost(vc, tmp_path):
    project = Project(vc, "    - delete: a\n")
    git(project.tree, "commit", "--amend", "-qm", "Mine")
    head = git(project.tree, "rev-parse", "HEAD")
    assert "keeps its commits" in vc("apply", "--git").stderr
    newer = write_tar(tmp_path / "newer.tgz", {**FILES, "g": "g\n"})
    assert "not saved" in project.refusal("rebase", "--to", newer)
    project.recipe.write_text(project.recipe.read_text() + "    - delete: b\n")
    assert "not saved" in project.refusal("apply")
    assert "have changed since" in project.refusal()
    assert git(project.tree, "rev-parse", "HEAD") == head
    assert "vendorctl-discarded-1" in vc("apply", "--force").stderr
    assert git(project.tree, "rev-parse", "vendorctl-discarded-1") == head
    assert log(project.tree, "%s") == ["delete a", "delete b"]


def test_a_new_pin_becomes_the_first_commit(vc, tmp_path):
    project = Project(vc)
    commit_edit(project.tree, "a", "line 9\n", "nine\n", "-m", "Nine")
    project.save()
    vc("rebase", "--to", write_tar(tmp_path / "newer.tgz", {**FILES, "a": "top\n" + TEXT}))
    vc("apply")
    assert log(project.tree, "%an: %s") == ["Test: Nine"]
    assert git(project.tree, "show", "pin:a").startswith("top")
    assert git(project.tree, "status", "--porcelain") == ""


def test_a_repository_of_the_user_is_left_alone(vc, tmp_path):
    Project(vc)
    vc("apply", "-o", "own")
    head = commit(tmp_path / "own/lib", {})
    assert "did not make" in vc("apply", "--git", "--force", "-o", "own", exit=1).stderr
    assert git(tmp_path / "own/lib", "rev-parse", "HEAD") == head


def export_and_am(vc, files):
    vc("export", "--as", "series", "--to", "out")
    commit(vc.folder / "am", files)
    git(vc.folder / "am", "am", "-q", *sorted((vc.folder / "out").glob("*.patch")))
    assert read_files(vc.folder / "am") == read_files(vc.folder / "lib")
    return vc.folder / "am"


def test_git_am_takes_an_export_with_authors_and_reasons(vc, tmp_path):
    commit(tmp_path / "up", FILES)
    commit_edit(tmp_path / "up", "a", "line 9\n", "nine\n", "--author", "A, B <ab@example.org>",
                "--date", "1500000000 +0200", "-m", "Fix an\noverflow\n\n---\ndiff -u is quoted")
    fix = git(tmp_path / "up", "rev-parse", "HEAD")
    Project(vc, [{"backport": fix, "from": str(tmp_path / "up"), "why": "It crashes"},
                 {"patch": "m.patch", "why": "We need it"}, {"delete": "c"}],
            {"m.patch": mail("Mailed", diff("b", 9, "x"))}, exclude=["f"])
    applied = export_and_am(vc, FILES)
    assert log(applied, "%an|%ad|%s")[1:3] == ["A, B|1500000000 +0200|Fix an overflow",
                                               "Ann Author|1583236230 -0130|Mailed"]
    bodies = log(applied, "%b")
    assert fix in bodies[1] and "is quoted" in bodies[1] and bodies[1].endswith("It crashes")
    assert bodies[2] == "More words.\n\nWe need it"


def test_a_backport_that_becomes_a_patch_keeps_its_author(vc, tmp_path):
    dep = Library(tmp_path)
    app = workspace(vc, dep.bazel())
    fix = dep.commit({"a.c": lines(n5="five")}, "Fix five")
    app("backport", "--commit", f"dep={fix}", "--upstream", f"dep={dep.repo}")
    folder = app.root / app("edit", "--git", "--dependency", "dep").stdout.strip()
    form = "%an <%ae>|%ad|%s"
    assert log(folder, form) == log(dep.repo, form)[-1:]


def test_the_steps_of_a_dependency_are_exported_one_by_one(vc, tmp_path):
    archive = write_tar(tmp_path / "dep.tgz", FILES)
    files = {"BUILD": "", "WORKSPACE": f'{HTTP}http_archive(name = "dep", strip_prefix = "top", '
             f'urls = ["file://{archive}"], sha256 = "{sha256(archive)}")\n'}
    write_files(tmp_path, {"patches/m.patch": mail("Mailed", diff("b", 9, "x"))})
    Project(vc, files=files, dependencies={"dep": {"steps": [
        {"patch": "m.patch"}, {"append": "a", "text": "end\n", "why": "An end"}]}})
    assert log(export_and_am(vc, files), "%an: %s") == ["Ann Author: Mailed", "vendorctl: An end"]
