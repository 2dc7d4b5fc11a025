"""`edit`, `diff`, `save`, `backport` and `sbom` in a project's own checkout."""

import pytest

from checkout import Library, both_systems, cmake_project, workspace
from support import git, read_files, sha256
from upstream import Upstream, change, lines


@both_systems
def test_edits_become_a_patch_that_can_be_amended_and_undone(vc, tmp_path, project):
    app = project(vc, Library(tmp_path), {"patches/a.patch": change(n5="five")})
    file = app.edit("dep") / "a.c"
    assert app.changed() == []
    file.write_text(lines(n5="five", n15="new"))
    assert "+new" in app("diff").stdout
    app("save", "--name", "b.patch", "--why", "Because.")
    assert app.read("patches/b.patch").startswith("Because.") and app("diff").stdout == ""
    assert not [path for path in app.changed() if "vendorctl" in path + app.read(path)]

    file.write_text(lines(n5="FIVE", n15="new"))
    app("save", "--amend", "--name", "a.patch")
    assert "+FIVE" in app.read("patches/a.patch")
    file.write_text(lines(n5="FIVE"))
    app("save", "--amend")
    assert len(app.declared("dep")["patches"]) == 1 and app.files_of("dep") == lines(n5="FIVE")


@pytest.mark.parametrize("own, others, name, wanted", [
    ([], [], "fix", "patches/fix.patch"),
    (["p/0007-a.diff"], [], "fix", "p/0008-fix.diff"),
    (["p/0007-a.patch"], [], "fix.patch", "p/fix.patch"),
    ([], ["third_party/other/001_a.patch"], "fix", "third_party/dep/001_fix.patch"),
    ([], ["p/other-a.patch"], "fix", "p/dep-fix.patch"),
    (["p/a.patch"], [], "elsewhere/fix", "elsewhere/fix.patch")])
def test_a_new_patch_follows_the_habits_of_the_others(vc, tmp_path, own, others, name, wanted):
    app = workspace(vc, Library(tmp_path).bazel(*own), Library(tmp_path, "other").bazel(*others),
                    files={path: change(n5="five") for path in own + others})
    with (app.edit("dep") / "a.c").open("a") as file:
        file.write("more\n")
    app("save", "--name", name)
    assert app.changed() == sorted(["WORKSPACE", wanted])
    with (app.edit("dep") / "a.c").open("a") as file:
        file.write("and more\n")
    app("save", "--amend", "--name", name)
    assert "+and more" in app.read(wanted)


def test_a_file_that_is_there_is_not_written_over(vc, tmp_path):
    app = workspace(vc, Library(tmp_path).bazel(), files={"patches/fix.patch": "mine\n"})
    (app.edit("dep") / "a.c").write_text("new\n")
    assert "already exists" in app("save", "--name", "fix", exit=1).stderr
    assert app.changed() == []


def test_a_patch_that_another_download_has_is_not_amended(vc, tmp_path):
    app = workspace(vc, Library(tmp_path).bazel("a.patch"),
                    Library(tmp_path, "other").bazel("a.patch"), files={"a.patch": change(n5="x")})
    (app.edit("dep") / "a.c").write_text(lines(n5="y"))
    assert "other has it too" in app("save", "--amend", exit=1).stderr
    assert app.changed() == []


def test_both_systems_get_the_patch_for_a_name_that_both_declare(vc, tmp_path):
    dep = Library(tmp_path)
    app = workspace(vc, dep.bazel(), files={"CMakeLists.txt": dep.cmake()})
    (app.edit("dep") / "a.c").write_text(lines(n5="five"))
    app("save", "--name", "fix")
    assert app.files_of("bazel:dep") == app.files_of("cmake:dep") == lines(n5="five")


def history(library):
    """Three commits after the pin. The last needs the first."""
    return [library.commit({"a.c": lines(n5="first")}, "Prepare the fix"),
            library.commit({"b.c": "other\n"}, "Something else"),
            library.commit({"a.c": lines(n5="fixed")}, "Fix: the crash!")]


@both_systems
def test_a_backport_brings_the_commits_that_it_needs(vc, tmp_path, project):
    dep = Library(tmp_path)
    first, _, fix = history(dep)
    app = project(vc, dep, {})
    added = app.json("backport", "--commit", f"dep={fix[:10]}")["commits"]
    assert [(row["commit"], row["needed"]) for row in added] == [(first, True), (fix, False)]
    assert f"commit {fix}" in app.read(f"patches/fix-the-crash-{fix[:7]}.patch")
    assert read_files(app.edit("dep")) == {"a.c": lines(n5="fixed")}
    before = read_files(app.root)
    assert "already has" in app("backport", "--commit", f"dep={fix}").stdout
    assert read_files(app.root) == before


@pytest.mark.parametrize("merged", [False, True])
def test_a_range_and_a_branch_stand_for_their_commits(vc, tmp_path, merged):
    dep = Library(tmp_path)
    dep.commit({"c.c": "main\n"})
    git(dep.repo, "checkout", "-qb", "topic")
    commits = history(dep)
    git(dep.repo, "checkout", "-q", "main")
    dep.commit({"d.c": "main\n"})
    if merged:
        git(dep.repo, "merge", "-q", "--no-edit", "topic")
        dep.commit({"e.c": "main\n"})
    app = workspace(vc, dep.bazel())
    for wanted, count in (("topic", 3), (f"{commits[0]}^..{commits[1]}", 2)):
        added = app.json("backport", "--commit", f"dep={wanted}")["commits"]
        assert [row["commit"] for row in added] == commits[:count]


def test_a_backport_that_conflicts_with_our_patch_adds_nothing(vc, tmp_path):
    dep = Library(tmp_path)
    _, other, fix = history(dep)
    app = workspace(vc, dep.bazel("a.patch"), files={"a.patch": change(n5="ours")})
    run = app("backport", "--commit", f"dep={other}", "--commit", f"dep={fix}", exit=1)
    assert "conflicts" in run.stderr and app.changed() == []


def test_a_recipe_gets_a_step_for_each_commit(vc, tmp_path):
    up = Upstream(tmp_path)
    first, _, fix = history(up)
    recipe = up.recipe({"a.patch": change(n20="twenty")})
    vc("backport", "--commit", fix)
    assert recipe.read_text().index(first) < recipe.read_text().index(fix)
    vc("apply")
    assert (tmp_path / "engine/a.c").read_text() == lines(n5="fixed", n20="twenty")


def test_the_bill_has_each_repository_commit_and_patch(vc, tmp_path):
    dep = Library(tmp_path)
    app = cmake_project(vc, dep.cmake("a.patch"), files={"a.patch": change(n5="five")})
    bill = app.json("sbom")
    [component] = bill["components"]
    assert (component["purl"], component["version"]) == ("pkg:github/acme/dep@v1.0", "1.0")
    assert {"type": "vcs", "url": "https://github.com/acme/dep.git"} in component[
        "externalReferences"]
    assert {"name": "vendorctl:commit",
            "value": git(dep.repo, "rev-parse", "v1.0")} in component["properties"]
    [patch] = component["pedigree"]["patches"]
    assert patch["resolves"][0]["id"] == f"sha256:{sha256(app.root / 'a.patch')}"
    assert bill["dependencies"] == [{"ref": "project", "dependsOn": [component["bom-ref"]]}]


def test_a_first_patch_goes_beside_the_build_file_if_the_others_do(vc, tmp_path):
    def declared(name, *patches):
        call = Library(tmp_path, name).bazel(*patches)
        return call.replace("    urls", f'    build_file = "//:ext/{name[0]}/BUILD.x",\n    urls')
    app = workspace(vc, declared("dep"), declared("other", "ext/o/a.patch"), files={
        "ext/o/a.patch": change(n5="five"), "ext/o/BUILD.x": "", "ext/d/BUILD.x": ""})
    (app.edit("dep") / "a.c").write_text("new\n")
    app("save", "--name", "fix")
    assert app.changed() == ["WORKSPACE", "ext/d/fix.patch"]
