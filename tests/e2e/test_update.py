"""`outdated` in a checkout, and `update` there and for a recipe."""

import pytest

from checkout import AUTHOR, HTTP, Checkout, Library, both_systems, cmake_project, workspace
from support import commit, git, write_files
from upstream import Upstream, change, diff, lines


def by_name(rows):
    return {row["dependency"] or row["source"]: row for row in rows}


def three_libraries(vc):
    """One is current, one can move, and one can move but for its newest release."""
    same, free, held = (Library(vc.folder, name) for name in ("same", "free", "held"))
    free.release("1.1", {"a.c": lines(n3="three")})
    free.release("2.0")
    held.release("1.1")
    held.release("1.2", {"a.c": lines(n5="theirs")})
    held.release("1.3")
    return workspace(vc, same.bazel(), free.bazel("free.patch"), held.bazel("held.patch"),
                     files={"free.patch": change(n5="five"), "held.patch": change(n5="ours")})


def test_outdated_gives_each_pin_its_newest_release_and_the_verdicts(vc):
    app = three_libraries(vc)
    table = [line.split(maxsplit=3) for line in app("outdated").stdout.splitlines()[1:4]]
    assert table == [["same", "v1.0", "up", "to date"], ["free", "v1.0", "v2.0", "1 merges"],
                     ["held", "v1.0", "v1.3", "1 conflict"]]
    report = app.json("outdated", "--only", "free")
    assert [row["newer"] for row in report["sources"]] == [["v1.1", "v2.0"]]
    assert app.changed() == []


def test_update_moves_each_pin_as_far_as_its_patches_reach(vc):
    app = three_libraries(vc)
    moves = by_name(app.json("update")["updates"])
    assert {name: (move["state"], move["to"]) for name, move in moves.items()} == {
        "same": ("up-to-date", None), "free": ("updated", "v2.0"), "held": ("updated", "v1.1")}
    assert moves["held"]["held"] == {"release": "v1.2", "step": "held.patch", "verdict": "conflict",
                                     "reason": "held.patch needs a person (conflict)"}
    assert app.changed() == ["WORKSPACE", "free.patch"]
    assert app.files_of("free") == lines(n3="three", n5="five")
    assert not list((app.root / ".git").glob("vendorctl-rebase*"))
    assert "0 updated, 1 held back, 2 up to date" in app("update").stdout


@pytest.mark.parametrize("within, to", [("major", "v1.1"), ("minor", "v1.0.1")])
def test_update_keeps_within_a_version(vc, tmp_path, within, to):
    dep = Library(tmp_path)
    for version in ("1.0.1", "1.1", "2.0"):
        dep.release(version)
    [move] = workspace(vc, dep.bazel()).json("update", "--within", within)["updates"]
    assert move["to"] == to and f"another {within} version" in move["held"]["reason"]


def test_a_dry_run_says_the_same_and_changes_nothing(vc):
    app = three_libraries(vc)
    planned = app.json("update", "--dry-run")["updates"]
    assert app.changed() == [] and planned == app.json("update")["updates"]


def test_an_upstream_that_cannot_be_reached_stops_no_other(vc, tmp_path):
    lost, dep = Library(tmp_path, "lost"), Library(tmp_path)
    dep.release("2.0")
    app = workspace(vc, lost.bazel().replace("github.com/acme/lost", "127.0.0.1:1/lost/-"),
                    dep.bazel())
    app.flags = (*app.flags[1:], "--upstream", "lost=http://127.0.0.1:1/lost.git")
    assert by_name(app.json("outdated", exit=3)["sources"])["dep"]["newer"] == ["v2.0"]
    moves = by_name(app.json("update", exit=3)["updates"])
    assert (moves["lost"]["state"], moves["dep"]["to"]) == ("not-known", "v2.0")


def test_a_release_with_no_download_is_passed_for_an_older_one(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("1.1")
    dep.release("2.0")
    dep.archive("2.0").unlink()
    [move] = workspace(vc, dep.bazel()).json("update")["updates"]
    assert (move["to"], move["held"]["release"]) == ("v1.1", "v2.0")


@both_systems
def test_proposals_are_taken_only_if_asked_and_are_then_shown(vc, tmp_path, project):
    dep = Library(tmp_path, files={"a.c": "a();\nb();\n"})
    dep.release("2.0", {"a.c": "a();\ntheirs();\nb();\n"})
    app = project(vc, dep, {"a_b.patch": diff("a();\nb();\n", "a();\nours();\nb();\n")})
    assert "needs a person (review)" in app("update").stdout and app.changed() == []
    text = app("update", "--accept-proposals", "--format", "markdown").stdout
    assert "| dep | v1.0 | v2.0 | 1 refreshed |" in text and "check the proposal" in text


def test_each_dependency_gets_one_commit_that_holds_nothing_of_the_users(vc):
    app = three_libraries(vc)
    write_files(app.root, {"staged": "x", "BUILD": "# mine\n"})
    app.git("add", "staged")
    app("update", "--commit")
    assert app.git("log", "--format=%an: %s", "--name-only", "-2").split() == (
        "Bot: Update held from v1.0 to v1.1 WORKSPACE "
        "Bot: Update free from v1.0 to v2.0 WORKSPACE free.patch").split()
    assert app.git("status", "--porcelain").split() == ["M", "BUILD", "A", "staged"]
    app.git("fsck", "--strict")


def test_a_dependency_whose_file_has_uncommitted_edits_is_not_committed(vc):
    app = three_libraries(vc)
    mine = "Mine.\n\n" + app.read("free.patch")
    write_files(app.root, {"free.patch": mine})
    moves = by_name(app.json("update", "--commit")["updates"])
    assert "not committed" in moves["free"]["held"]["reason"] and moves["held"]["commit"]
    assert app.changed() == ["free.patch"] and app.read("free.patch") == mine


def test_the_author_comes_from_gits_settings_and_is_needed_first(vc):
    app = three_libraries(vc)
    nobody = {"GIT_CONFIG_NOSYSTEM": "1"}
    assert "user.name" in app("update", "--commit", env=nobody, exit=2).stderr
    assert app.changed() == []
    write_files(vc.folder / ".home", {".gitconfig": "[user]\nname = Me\nemail = me@example.org\n"})
    app("update", "--commit", env=nobody)
    assert app.git("log", "-1", "--format=%an <%ae>") == "Me <me@example.org>"


def test_only_the_modules_that_the_project_names_are_updated(vc, tmp_path):
    top, low = Library(tmp_path, "top"), Library(tmp_path, "low")
    for version in ("1.0", "2.0"):
        for library in (top, low):
            if version != "1.0":
                library.release(version)
            needs = 'bazel_dep(name = "low", version = "1.0")\n' * (library is top)
            library.publish(tmp_path / "registry", version, needs=needs)
    app = Checkout(vc, {"MODULE.bazel": 'bazel_dep(name = "top", version = "1.0")\n'},
                   "--registry", tmp_path / "registry")
    assert [move["dependency"] for move in app.json("update")["updates"]] == ["top"]
    assert app.read("MODULE.bazel") == 'bazel_dep(name = "top", version = "2.0")\n'


def test_declarations_that_move_together_are_one_row(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0")
    app = cmake_project(vc, dep.cmake(name="other"),
                        files={"WORKSPACE": HTTP + dep.bazel(), "BUILD": ""})
    [move] = app.json("update")["updates"]
    assert len(move["files"]) == 2 and app.declared("other")["urls"] == [dep.url("2.0")]


def test_a_recipe_is_updated_and_committed(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("1.1", {"a.c": lines(n3="three")})
    up.release("2.0", {"a.c": lines(n3="three", n5="theirs")})
    up.recipe({"a.patch": change(n5="five")})
    write_files(tmp_path, {".gitignore": "engine*\n.cache\n"})
    git(tmp_path, "init", "-q")
    git(tmp_path, "add", "-A")
    git(tmp_path, "commit", "-qm", "Start")
    [move] = vc.json("update", "--commit", env=AUTHOR)["updates"]
    assert (move["from"], move["to"], move["held"]["release"]) == ("1.0", "v1.1", "v2.0")
    assert git(tmp_path, "status", "--porcelain") == ""
    vc("apply")
    assert (tmp_path / "engine/a.c").read_text() == lines(n3="three", n5="five")


def test_a_project_in_a_subfolder_of_its_repository_is_committed(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0")
    app = Checkout(vc, {"README": ""})
    commit(app.root, {"sub/WORKSPACE": HTTP + dep.bazel()})
    app("update", "sub", "--commit")
    assert app.changed() == [] and dep.url("2.0") in app.read("sub/WORKSPACE")


def test_a_pin_on_a_commits_archive_gets_the_commit_of_the_release(vc, tmp_path):
    dep = Library(tmp_path)
    old, new, past = dep.commit({"b.c": "1"}), dep.release("2.0"), dep.commit({"b.c": "2"})
    for head in (old, new):
        git(dep.repo, "archive", f"--prefix=dep-{head}/", "-o", dep.home / f"archive/{head}.tar.gz",
            head)

    def declaration(head, name="dep"):
        return (f'http_archive(name = "{name}", strip_prefix = "dep-{head}",\n'
                f'    url = "https://github.com/acme/dep/archive/{head}.tar.gz")\n')
    app = workspace(vc, declaration(old), declaration(past, "ahead"))
    assert "past v2.0" in app("outdated").stdout
    moves = by_name(app.json("update")["updates"])
    assert (moves["dep"]["to"], moves["ahead"]["state"]) == ("v2.0", "up-to-date")
    assert app.declared("dep")["strip_prefix"] == f"dep-{new}"


def test_a_module_that_another_has_raised_gets_that_version_written(vc, tmp_path):
    top, low = Library(tmp_path, "top"), Library(tmp_path, "low")
    top.release("2.0")
    low.release("2.0")
    for version in ("1.0", "2.0"):
        low.publish(tmp_path / "registry", version)
        top.publish(tmp_path / "registry", version,
                    needs=f'bazel_dep(name = "low", version = "{version}")\n')
    text = 'bazel_dep(name = "top", version = "1.0")\nbazel_dep(name = "low", version = "1.0")\n'
    app = Checkout(vc, {"MODULE.bazel": text}, "--registry", tmp_path / "registry")
    app("update")
    assert app.read("MODULE.bazel") == text.replace("1.0", "2.0")


def test_a_module_that_no_registry_gives_is_listed_as_not_known(vc):
    app = workspace(vc, Library(vc.folder).bazel(),
                    files={"MODULE.bazel": 'bazel_dep(name = "absent", version = "1.2")\n',
                           ".bazelversion": "7.1.0\n"})
    row = by_name(app.json("outdated", "--offline")["sources"])["absent"]
    assert row["current"] == "1.2" and "--registry" in row["unknown"]
    assert by_name(app.json("update", "--offline")["updates"])["absent"]["state"] == "not-known"


def test_a_missing_archive_is_named_for_the_newest_release(vc):
    library = Library(vc.folder)
    for version in ("1.1", "1.2"):
        library.release(version)
        library.archive(version).unlink()
    said = workspace(vc, library.bazel())("update", "--offline").stdout
    assert "dep does not reach v1.2: " in said and "1.2.tar.gz" in said and "1.1" not in said
