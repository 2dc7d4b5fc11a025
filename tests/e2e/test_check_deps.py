"""`check` and `rebase` on what a build downloads: with a recipe, and on a bare tree."""

import pytest

from support import read_files, sha256, write_files, write_recipe, write_tar
from upstream import Upstream, change, diff, lines, results, verdicts

UPSTREAM = ("--upstream", "engine=engine.git")


@pytest.fixture
def up(tmp_path):
    return Upstream(tmp_path)


def bazel_project(up, version="1.0", name="engine", patch=change(n5="carried"), more=""):
    return {"BUILD": "", "carried.patch": patch, "WORKSPACE": f"""
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(
    name = "{name}",
    urls = ["file://{up.archive(version)}"],
    sha256 = "{sha256(up.archive(version))}",
    strip_prefix = "engine-{version}",
    patches = ["//:carried.patch"],
    {more or 'patch_args = ["-p1"],'}
)
"""}


def app_recipe(up, **entry):
    archive = write_tar(up.folder / "app-1.tar.gz", bazel_project(up))
    write_files(up.folder, {"ours.patch": change(n20="ours")})
    entry = {"upstream": {"git": "engine.git", "ref": "v1.0"},
             "steps": [{"patch": "ours.patch"}], **entry}
    write_recipe(up.folder / "vendor.yaml", {"app": {
        "archive": archive.name, "sha256": sha256(archive), "dependencies": {"engine": entry}}})


def test_a_trees_own_patches_need_no_recipe(vc, up, tmp_path):
    write_files(tmp_path / "app", bazel_project(up))
    up.release("2.0", {"a.c": "new\n" + lines()})
    up.release("3.0", {"a.c": lines(n5="carried")})
    up.release("4.0", {"a.c": lines(n5="theirs")})
    assert verdicts(vc, "app", exit=0) == ["clean"]
    found = results(vc, "app", *UPSTREAM, "--against", "engine=v2.0", "--against", "v3.0",
                    "--against", "engine=engine-4.0.tar.gz", exit=1)
    assert [r["verdict"] for r in found] == ["moved", "upstreamed", "conflict"]
    assert {(r["source"], r["dependency"], r["step"], r["file"]) for r in found} == {
        (None, "engine", "carried.patch", "app/carried.patch")}
    assert "engine" in vc("check", "app", "--against", "engin=v2.0", exit=2).stderr


def test_a_trees_patches_go_by_their_tools_rules(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n2="near")})
    write_files(tmp_path / "bazel", bazel_project(up))
    write_files(tmp_path / "level", bazel_project(up, more="build_file_content = '',"))
    write_files(tmp_path / "cmake", {"carried.patch": change(n5="carried"), "CMakeLists.txt": f"""
FetchContent_Declare(engine URL file://{up.archive("1.0")}
  PATCH_COMMAND patch -p1 -i ${{CMAKE_CURRENT_SOURCE_DIR}}/carried.patch)
"""})
    against = ("--against", "engine=engine-2.0.tar.gz")
    assert verdicts(vc, "bazel", *against, exit=1) == ["conflict"]
    assert verdicts(vc, "cmake", *against, exit=0) == ["moved"]
    assert verdicts(vc, "level", exit=1) == ["conflict"]
    write_files(tmp_path / "empty", bazel_project(up, patch=""))
    assert verdicts(vc, "empty", *against, exit=0) == ["clean"]


def test_a_dependencys_steps_come_after_its_carried_patches(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs", n20="ours")})
    app_recipe(up, steps=[{"patch": "ours.patch"}, {"patch": "more.patch"}])
    write_files(up.folder, {"more.patch": diff(lines(n5="carried"), lines(n5="more"))})
    assert verdicts(vc, exit=0) == ["clean", "clean"]
    found = results(vc, "--against", "engine=v2.0", exit=1)
    assert [(r["source"], r["dependency"], r["step"], r["verdict"]) for r in found] == [
        ("app", "engine", "carried.patch", "conflict"),
        ("app", "engine", "ours.patch", "upstreamed"),
        ("app", "engine", "more.patch", "blocked")]


def test_a_dependency_is_what_its_parents_target_declares(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n20="ours")})
    up.release("3.0", {"a.c": lines(n18="near")})
    write_files(tmp_path / "app-2", bazel_project(up, "2.0"))
    write_files(tmp_path / "app-3", bazel_project(up, "3.0"))
    write_files(tmp_path / "app-4", bazel_project(up, name="renamed"))
    app_recipe(up)
    found = results(vc, "--against", "app-2", "--against", "app-3", "--against", "app-4", exit=1)
    assert [(r["against"], r["verdict"]) for r in found] == [
        ("app-2", "upstreamed"), ("app-3", "merges"), ("app-4", "conflict")]


def test_rebase_moves_a_dependency(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n5="carried", n18="near")})
    app_recipe(up, vendor="third_party/engine")
    vc("rebase", "--to", "engine=v2.0")
    assert verdicts(vc, exit=0) == ["clean"]
    vc("apply", "-o", "out")
    assert read_files(tmp_path / "out/app/third_party/engine")["a.c"] == lines(
        n5="carried", n18="near", n20="ours")


def test_rebasing_the_parent_refreshes_its_dependencys_steps(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n18="near")})
    write_tar(tmp_path / "app-2.tar.gz", bazel_project(up, "2.0"))
    app_recipe(up)
    vc("rebase", "--to", "app-2.tar.gz")
    assert " near\n" in (tmp_path / "ours.patch").read_text()
    assert verdicts(vc, exit=0) == ["clean"]


def test_outdated_lists_the_dependencies_that_the_recipe_changes(vc, up):
    up.release("2.0", {"a.c": lines(n20="ours")})
    app_recipe(up)
    found = vc.json("outdated")
    assert [(s["dependency"], s["newer"]) for s in found["sources"]] \
        == [(None, []), ("engine", ["v2.0"])]
    assert [(r["step"], r["verdict"]) for r in found["results"]] == [("ours.patch", "upstreamed")]
    app_recipe(up, upstream={"git": "http://127.0.0.1:1/engine.git", "ref": "v1.0"})
    assert "app/engine v1.0: not known" in vc("outdated", "--offline").stdout


def test_a_target_needs_no_clone_of_the_pin(vc, up, tmp_path):
    write_files(tmp_path / "app", {"a.patch": change(n5="carried"), "CMakeLists.txt": """
FetchContent_Declare(engine GIT_REPOSITORY https://example.invalid/engine.git GIT_TAG v1.0
  PATCH_COMMAND git apply ${CMAKE_CURRENT_SOURCE_DIR}/a.patch)
"""})
    up.release("2.0", {"a.c": lines(n5="theirs")})
    assert verdicts(vc, "app", "--offline", "--against", "engine-1.0.tar.gz",
                    "--against", "engine-2.0.tar.gz", exit=1) == ["clean", "conflict"]
    vc("check", "app", "--offline", exit=3)


def test_a_target_may_name_a_dependency_that_the_recipe_does_not_list(vc, up, tmp_path):
    up.release("2.0", {"a.c": "new\n" + lines()})
    archive = write_tar(tmp_path / "app-1.tar.gz", bazel_project(up))
    write_recipe(tmp_path / "vendor.yaml",
                 {"app": {"archive": archive.name, "sha256": sha256(archive)}})
    assert verdicts(vc, *UPSTREAM, "--against", "engine=v1.0", "--against", "engine=v2.0") \
        == ["clean", "moved"]
    assert "nothing" in vc("check", "--against", "nothing=v2.0", exit=2).stderr
    vc("rebase", "--to", "engine=engine-2.0.tar.gz")
    vc("apply", "-o", "out")
    assert sha256(up.archive("2.0")) in (tmp_path / "out/app/WORKSPACE").read_text()


def test_a_module_that_cannot_be_worked_out_is_an_error_with_its_place(vc, tmp_path):
    write_files(tmp_path / "app", {"MODULE.bazel": 'bazel_dep(name = "engine", version = "1.0")\n'})
    assert "MODULE.bazel:1" in vc("check", "app", "--offline", "--against", "engine=v2.0",
                                  exit=2).stderr
