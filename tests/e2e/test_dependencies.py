"""`dependencies:` in a recipe. test_dependencies_built.py runs the real build tools."""

import pytest

from server import Server
from support import (Exec, archive_source, commit, git, read_files, sha256, write_files,
                     write_recipe, write_tar)

LOAD = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
V1 = {"a.c": "one\ntwo\nthree\n", "b.c": "b\n"}
V2 = {"a.c": "zero\none\ntwo\nthree\n", "b.c": "B\n"}
OLD, NEW = "1" * 40, "2" * 40
SHOUT = {"replace": "a.c", "old": "two", "new": "TWO"}
CARRIED = "--- b.c\n+++ b.c\n@@ -1 +1 @@\n-b\n+B\n"


class Project:
    """A source that downloads lib-1.tar.gz, which a plain mirror holds, as it does lib-2.tar.gz."""

    def __init__(self, vc):
        self.vc = vc
        self.mirror = vc.folder / "mirror"
        self.v1 = self.publish("lib-1", V1)
        self.v2 = self.publish("lib-2", V2)
        self.out = vc.folder / "out/app"

    def publish(self, name, files, folder="https://example.invalid", top=None):
        path = write_tar(self.mirror / f"{name}.tar.gz", files, f"{top or name}/")
        return {"archive": f"{folder}/{name}.tar.gz", "sha256": sha256(path)}

    def bazel(self, more="", name="lib", pin=None, prefix="lib-1"):
        pin = pin or self.v1
        return (f'http_archive(\n    name = "{name}",\n    urls = ["{pin["archive"]}"],\n'
                f'    sha256 = "{pin["sha256"]}",\n    strip_prefix = "{prefix}",\n{more})\n')

    def cmake(self, name="lib_cmake", pin=None):
        pin = pin or self.v1
        return (f"FetchContent_Declare({name}\n  URL {pin['archive']}\n"
                f"  URL_HASH SHA256={pin['sha256']})\n")

    def apply(self, files, dependencies, *flags, exit=0):
        source = archive_source(self.vc.folder / "app.tar.gz", {"BUILD": "", **files},
                                dependencies=dependencies)
        write_recipe(self.vc.folder / "vendor.yaml", {"app": source})
        run = self.vc("apply", "-o", "out", "--offline", "--mirror", self.mirror, *flags, exit=exit)
        assert self.out.exists() == (exit == 0)
        return run.stderr

    def declared(self):
        return {d["name"]: d for d in self.vc.json("deps", self.out, "--offline")["dependencies"]}

    def patched(self, files, patch, strip):
        tree = write_files(self.vc.folder / f"patched-{patch}", files)
        git(tree, "apply", f"-p{strip}", self.out / "third_party/vendorctl" / patch)
        return read_files(tree)


@pytest.fixture
def project(vc):
    return Project(vc)


def test_steps_become_a_patch_after_the_carried_ones_at_their_strip_level(project):
    said = project.apply(
        {"WORKSPACE": LOAD + project.bazel('    patches = ["//:b.patch"],\n'), "b.patch": CARRIED},
        {"lib": {"steps": [SHOUT, {"replace": "b.c", "old": "B", "new": "BB"}]}})
    assert project.declared()["lib"]["patches"] == ["//:b.patch",
                                                    "//:third_party/vendorctl/lib.patch"]
    assert project.patched({**V1, "b.c": "B\n"}, "lib.patch", 0) == {
        "a.c": "one\nTWO\nthree\n", "b.c": "BB\n"}
    assert "WORKSPACE:2: lib: patched" in said
    project.vc("status", "-o", "out", "--offline")


def test_also_patches_each_declaration_on_its_own_pin(project):
    project.apply({"WORKSPACE": LOAD + project.bazel() + project.bazel(name="other"),
                   "CMakeLists.txt": project.cmake(pin=project.v2)},
                  {"lib": {"also": ["lib_cmake"], "steps": [SHOUT]}})
    assert {name: len(d["patches"]) for name, d in project.declared().items()} == {
        "lib": 1, "other": 0, "lib_cmake": 1}
    assert project.patched(V2, "lib_cmake.patch", 1)["a.c"] == "zero\none\nTWO\nthree\n"


@pytest.mark.parametrize("name, counts", [("lib", [1, 1]), ("cmake:lib", [0, 1])])
def test_a_name_in_both_systems_means_both_unless_one_is_named(project, name, counts):
    project.apply({"WORKSPACE": LOAD + project.bazel(), "CMakeLists.txt": project.cmake("lib")},
                  {name: {"steps": [SHOUT]}})
    found = project.vc.json("deps", project.out)["dependencies"]
    assert [len(d["patches"]) for d in found] == counts


def test_steps_that_change_nothing_write_no_patch(project):
    files = {"WORKSPACE": LOAD + project.bazel(), "BUILD": ""}
    write_files(project.vc.folder, {"p.patch": "--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-x\n+b\n"})
    assert "already" in project.apply(files, {"lib": {"steps": [{"patch": "p.patch"}]}})
    assert read_files(project.out) == files


def test_a_backport_comes_from_the_upstream_of_the_dependency(project):
    repo = project.vc.folder / "upstream"
    commit(repo, V1)
    commit(repo, V2)
    fix = commit(repo, {"a.c": "zero\none\ntwo\nthree\nfour\n"})
    project.apply({"WORKSPACE": LOAD + project.bazel()}, {"lib": {"steps": [{"backport": fix}]}},
                  "--upstream", f"lib={repo}")
    strip = 1 if "-p1" in (project.out / "WORKSPACE").read_text() else 0
    assert project.patched(V1, "lib.patch", strip) == {**V1, "a.c": "one\ntwo\nthree\nfour\n"}


def test_pin_moves_bazel_and_cmake_together(project):
    project.apply({"WORKSPACE": LOAD + project.bazel(), "CMakeLists.txt": project.cmake()},
                  {"lib": {"also": ["lib_cmake"], "pin": project.v2}})
    assert read_files(project.out) == {
        "BUILD": "", "WORKSPACE": LOAD + project.bazel(pin=project.v2, prefix="lib-2"),
        "CMakeLists.txt": project.cmake(pin=project.v2)}


def test_a_commit_moves_a_forge_archive_with_its_hash_and_lands_on_the_variables(project):
    forge = "https://github.com/owner/lib/archive"
    old = project.publish(OLD, V1, forge, f"lib-{OLD}")
    new = project.publish(NEW, V2, forge, f"lib-{NEW}")

    def files(id, pin):
        return {"BUILD": "", "WORKSPACE": LOAD + f'ID = "{id}"\nHASH = "{pin["sha256"]}"\n'
                f'http_archive(name = "lib", sha256 = HASH, strip_prefix = "lib-" + ID,\n'
                f'             urls = ["{forge}/%s.tar.gz" % ID])\n',
                "CMakeLists.txt": "FetchContent_Declare(lib GIT_REPOSITORY "
                f"https://github.com/owner/lib GIT_TAG {id})\n"}

    write_recipe(project.vc.folder / "vendor.yaml", {"app": archive_source(
        project.vc.folder / "app.tar.gz", files(OLD, old),
        dependencies={"lib": {"pin": {"commit": NEW}}})})
    with Server(project.mirror) as server:
        said = project.vc("apply", "-o", "out", "--rewrite", f"{forge}={server.url}").stderr
    assert read_files(project.out) == files(NEW, new)
    assert new["sha256"] in said


def test_pin_checks_the_carried_patches_and_drop_patches_takes_them_out(project):
    files = {"WORKSPACE": LOAD + project.bazel('    patches = ["//:b.patch"],\n'),
             "b.patch": CARRIED}
    for pin in project.v2, project.publish("lib-3", {"b.c": "other\n"}):
        assert "drop_patches: [b.patch]" in project.apply(files, {"lib": {"pin": pin}}, exit=1)
    project.apply(files, {"lib": {"pin": project.v2, "drop_patches": ["b.patch"]}})
    assert project.declared()["lib"]["patches"] == []


@pytest.mark.parametrize("text", ["", "Generated. Keep this file, even if empty.\n"])
def test_a_carried_patch_may_be_empty(project, text):
    files = {"WORKSPACE": LOAD + project.bazel('patches = ["//:b.patch"]'), "b.patch": text}
    project.apply(files, {"lib": {"pin": project.v2, "steps": [SHOUT]}})
    assert len(project.declared()["lib"]["patches"]) == 2


def test_vendor_unpacks_it_with_its_patches_steps_and_build_file(project):
    pin = project.publish("lib-4", {**V1, "run": Exec("#!/bin/sh\n")})
    more = '    patches = ["//:b.patch"],\n    build_file = "//:lib.BUILD",\n'
    project.apply({"WORKSPACE": LOAD + project.bazel(more, pin=pin, prefix="lib-4"),
                   "CMakeLists.txt": project.cmake(pin=pin), "b.patch": CARRIED,
                   "lib.BUILD": "#\n"},
                  {"lib": {"also": ["lib_cmake"], "vendor": "third_party/lib", "steps": [SHOUT]}})
    assert read_files(project.out / "third_party/lib").items() >= {
        "a.c": "one\nTWO\nthree\n", "b.c": "B\n", "run": Exec("#!/bin/sh\n"),
        "BUILD.bazel": "#\n"}.items()
    assert project.declared() == {}


def test_a_second_run_in_place_changes_nothing(project):
    tree = write_files(project.vc.folder / "tree", {
        "BUILD": "", "WORKSPACE": LOAD + project.bazel() + project.bazel(name="other")})
    write_recipe(project.vc.folder / "vendor.yaml", {"app": {**project.v1, "dependencies": {
        "lib": {"steps": [{"append": "a.c", "text": "x"}]}, "other": {"vendor": "v"}}}})
    results = []
    for _ in range(2):
        project.vc("apply", "--in-place", tree, "--offline", "--mirror", project.mirror)
        results.append(read_files(tree))
    assert results[0] == results[1] and "v/a.c" in results[0]


def test_an_archive_that_the_tree_holds_is_read_from_there(project):
    cmake = "FetchContent_Declare(lib URL ${CMAKE_CURRENT_SOURCE_DIR}/lib.tar.gz)\n"
    project.apply({"CMakeLists.txt": cmake,
                   "lib.tar.gz": (project.mirror / "lib-1.tar.gz").read_bytes()},
                  {"lib": {"steps": [SHOUT]}})
    assert project.patched(V1, "lib.patch", 1)["a.c"] == "one\nTWO\nthree\n"


def test_says_when_a_system_library_would_skip_the_patch(project):
    cmake = project.cmake("lib").replace(")", " FIND_PACKAGE_ARGS)")
    said = project.apply({"CMakeLists.txt": cmake}, {"lib": {"steps": [SHOUT]}}, "-q")
    assert "system library" in said


def test_skip_changes_nothing_and_fetches_nothing(project):
    files = {"BUILD": "", "WORKSPACE": LOAD + project.bazel(pin={**project.v1, "sha256": "0" * 64})}
    project.apply(files, {"lib": {"skip": True}})
    assert read_files(project.out) == files


def test_a_misspelt_skip_gets_the_nearest_names(project):
    files = {"WORKSPACE": LOAD + project.bazel()}
    assert "names are: lib" in project.apply(files, {"lob": {"skip": True}}, exit=2)


def test_a_git_pin_must_be_a_commit_of_the_repository(project):
    repo = project.vc.folder / "repo"
    old, new = commit(repo, V1), commit(repo, V2)
    files = {"CMakeLists.txt": f"FetchContent_Declare(lib GIT_REPOSITORY {repo} GIT_TAG {old})\n"}
    assert NEW in project.apply(files, {"lib": {"pin": {"commit": NEW}}}, exit=2)
    project.apply(files, {"lib": {"pin": {"commit": new}}})
    assert project.declared()["lib"]["commit"] == new


def test_offline_names_every_missing_download(project):
    gone = {n: {"archive": f"https://example.invalid/{n}.tgz", "sha256": n * 64} for n in "ab"}
    workspace = LOAD + "".join(project.bazel(name=n, pin=pin) for n, pin in gone.items())
    said = project.apply({"WORKSPACE": workspace}, {n: {"steps": [SHOUT]} for n in gone}, exit=3)
    assert "a.tgz" in said and "b.tgz" in said


def test_fetch_gets_all_that_apply_needs(project):
    write_recipe(project.vc.folder / "vendor.yaml", {"app": archive_source(
        project.vc.folder / "app.tar.gz",
        {"BUILD": "", "WORKSPACE": LOAD + project.bazel() + project.bazel(name="other")},
        dependencies={"lib": {"steps": [SHOUT]}, "other": {"pin": project.v2}})})
    with Server(project.mirror) as server:
        project.vc("fetch", "--rewrite", f"https://example.invalid={server.url}")
    project.vc("apply", "-o", "out", "--offline")
    assert project.declared()["other"]["sha256"] == project.v2["sha256"]


@pytest.mark.parametrize("more, entry, exit, message", [
    ("", {"also": ["lib_cmak"], "steps": [SHOUT]}, 2, "nearest names are: lib_cmake"),
    ("", {"drop_patches": ["x.patch"]}, 1, "WORKSPACE:2: lib carries no patch called x.patch"),
    ("", {"steps": [{**SHOUT, "old": "absent"}]}, 1, "dependency lib"),
    ("", {"steps": [{**SHOUT, "new": "two\r\n"}]}, 1, "`vendor`"),
    ("", {"vendor": "used"}, 1, "already holds used/file"),
    ("", {"vendor": "v", "also": ["lib_cmake"]}, 1, "different files"),
    ('patch_cmds = ["make"]', {"vendor": "v"}, 1, "patch_cmds"),
    ('files = {"x": "//:lib.BUILD"}', {"steps": [{"copy": "app.tar.gz", "to": "x"}]}, 1,
     "replaces that file with its own"),
    ('files = {"x": "//:lib.BUILD"}', {"steps": [{"append": "x", "text": "#"}]}, 1,
     "change lib.BUILD with a step"),
    ("", {"pin": {"commit": NEW}}, 1, "pin: {archive"),
    ("", {"pin": {"archive": "https://me:secret@example.invalid/a.tgz", "sha256": "0" * 64}}, 1,
     "credentials"),
])
def test_refuses_what_it_cannot_do_safely(project, more, entry, exit, message):
    files = {"WORKSPACE": LOAD + project.bazel(more), "used/file": "", "lib.BUILD": "",
             "CMakeLists.txt": project.cmake(pin=project.v2)}
    said = project.apply(files, {"lib": entry}, exit=exit)
    assert message in said and "secret" not in said


def test_never_vendors_what_has_no_hash(project):
    cmake = f"FetchContent_Declare(lib URL file://{project.mirror}/lib-1.tar.gz)\n"
    assert "no hash" in project.apply({"CMakeLists.txt": cmake}, {"lib": {"vendor": "v"}}, exit=1)


def test_never_changes_a_declaration_that_was_not_named(project):
    call = project.bazel(name="%s").replace('"%s"', "name").replace("\n", "")
    workspace = f'{LOAD}[{call} for name in ["lib", "twin"]]\n'
    assert "WORKSPACE:2" in project.apply({"WORKSPACE": workspace}, {"lib": {"pin": project.v2}},
                                          exit=1)


def test_rebase_does_not_move_a_pin_to_files_that_the_build_cannot_patch(project):
    project.apply({"WORKSPACE": LOAD + project.bazel()}, {"lib": {"steps": [SHOUT]}})
    project.publish("lib-3", {"a.c": "one\r\ntwo\r\nthree\r\n"})
    said = project.vc("rebase", "--offline", "--mirror", project.mirror,
                      "--to", f"lib={project.mirror}/lib-3.tar.gz", exit=1).stderr
    assert "a.c" in said and "`vendor`" in said
