"""`rebase` in a project's own checkout."""

import shutil
import subprocess

import pytest

from checkout import CMAKE, HTTP, Checkout, Library, both_systems, cmake_project, workspace
from support import Link, git, read_files, sha256, write_files, write_tar
from upstream import change, diff, lines


def actions(report):
    return {row["step"]: row["action"] for row in report["results"]}


def build_file(app):
    return "WORKSPACE" if (app.root / "WORKSPACE").exists() else "CMakeLists.txt"


@both_systems
def test_the_pin_moves_and_each_patch_is_kept_refreshed_or_dropped(vc, tmp_path, project):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three", n25="taken")})
    app = project(vc, dep, {"near.patch": "Why.\n\n" + change(n5="five"),
                            "far.patch": change(n15="fifteen"), "taken.patch": change(n25="taken")})
    report = app.json("rebase", "--to", "dep=v2.0")
    assert actions(report) == {"near.patch": "refreshed", "far.patch": "kept",
                               "taken.patch": "dropped"}
    assert report["pins"] == [{"name": "dep", "from": "v1.0", "to": "v2.0"}]
    assert app.changed() == sorted([build_file(app), "near.patch"])
    declared = app.declared("dep")
    assert (declared["urls"], declared["sha256"]) == ([dep.url("2.0")], sha256(dep.archive("2.0")))
    assert "taken.patch" not in app.read(build_file(app))
    assert app.read("near.patch").startswith("Why.\n")
    assert app.files_of("dep") == lines(n3="three", n5="five", n15="fifteen", n25="taken")


@both_systems
@pytest.mark.parametrize("way", ["continue", "skip", "abort"])
def test_a_conflict_stops_and_changes_nothing_until_it_is_answered(vc, tmp_path, project, way):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="theirs")})
    app = project(vc, dep, {"a.patch": change(n5="ours"), "b.patch": change(n20="twenty")})
    [marked] = app.json("rebase", "--to", "dep=latest", exit=1)["unresolved"]
    assert app.changed() == [] and "<<<<<<<" in (app.root / marked).read_text()
    assert "under way" in app("update", exit=2).stderr
    (app.root / marked).write_text(lines(n5="both"))
    app("rebase", f"--{way}")
    assert not list((app.root / ".git").glob("vendorctl-rebase*"))
    wanted = {"continue": lines(n5="both", n20="twenty"), "skip": lines(n5="theirs", n20="twenty"),
              "abort": lines(n5="ours", n20="twenty")}
    assert app.files_of("dep") == wanted[way]
    assert (app.changed() == []) == (way == "abort")


def test_a_proposal_waits_for_a_person_unless_all_are_accepted(vc, tmp_path):
    dep = Library(tmp_path, files={"a.c": "a();\nb();\n"})
    dep.release("2.0", {"a.c": "a();\ntheirs();\nb();\n"})
    app = workspace(vc, dep.bazel("a.patch"),
                    files={"a.patch": diff("a();\nb();\n", "a();\nours();\nb();\n")})
    assert app.json("rebase", "--to", "dep=2.0", exit=1)["proposal"] is not None
    app("rebase", "--abort")
    app("rebase", "--to", "dep=2.0", "--accept-proposals")
    assert app.files_of("dep") == "a();\ntheirs();\nours();\nb();\n"


def test_a_folder_that_is_not_in_git_keeps_nothing_of_a_rebase(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="theirs")})
    app = workspace(vc, dep.bazel("a.patch"), files={"a.patch": change(n5="ours")})
    shutil.rmtree(app.root / ".git")
    [marked] = app.json("rebase", "--to", "dep=v2.0", exit=1)["unresolved"]
    (app.root / marked).write_text(lines(n5="both"))
    app("rebase", "--continue")
    assert sorted(path.name for path in app.root.iterdir()) == ["BUILD", "WORKSPACE", "a.patch"]


def test_uncommitted_edits_to_its_files_are_kept(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = workspace(vc, dep.bazel("a.patch"), files={"a.patch": change(n5="five")})
    write_files(app.root, {"WORKSPACE": app.read("WORKSPACE") + "# mine\n",
                           "a.patch": change(n5="mine")})
    app("rebase", "--to", "dep=v2.0")
    assert app.read("WORKSPACE").endswith("# mine\n")
    assert app.files_of("dep") == lines(n3="three", n5="mine")


def test_declarations_with_the_same_pin_move_together_and_others_stay(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("1.5")
    head = dep.release("2.0", {"a.c": lines(n3="three")})
    clone = "GIT_REPOSITORY https://github.com/acme/dep.git GIT_TAG"
    app = Checkout(vc, {
        "WORKSPACE": HTTP + dep.bazel("a.patch") + dep.bazel(version="1.5", name="other"),
        "CMakeLists.txt": CMAKE + dep.cmake("a.patch", name="as_archive")
        + f"FetchContent_Declare(as_git {clone} v1.0)\n",
        "BUILD": "", "a.patch": change(n5="five")})
    assert actions(app.json("rebase", "--to", "dep=v2.0")) == {"a.patch": "refreshed"}
    assert app.declared("as_archive")["urls"] == [dep.url("2.0")]
    assert app.declared("other")["urls"] == [dep.url("1.5")]
    assert f"{clone} v2.0" in app.read("CMakeLists.txt") and head not in app.read("CMakeLists.txt")
    assert app.files_of("as_archive") == lines(n3="three", n5="five")


def test_the_platforms_of_a_download_move_together_by_the_version_in_their_folder(vc, tmp_path):
    def tools(version, system):
        return write_tar(tmp_path / f"forge/stable/{version}/tools-{system}.tar.gz",
                         {"f": version + system})

    calls = [f"FetchContent_Declare(tools\n"
             f"  URL https://github.com/stable/${{VERSION}}/tools-{system}.tar.gz\n"
             f"  URL_HASH SHA256={sha256(tools('1.0.0', system))})\n"
             for system in ("osx", "linux")]
    app = cmake_project(vc, "set(VERSION 1.0.0)\nif(APPLE)\n", calls[0], "else()\n", calls[1],
                        "endif()\n")
    hashes = [sha256(tools("1.1.0", system)) for system in ("osx", "linux")]
    app("rebase", "--to", "tools=1.1.0")
    assert "set(VERSION 1.1.0)" in app.read("CMakeLists.txt")
    assert sorted(row["sha256"] for row in app.json("deps")["dependencies"]) == sorted(hashes)


def test_a_name_for_two_versions_is_refused_with_names_that_pick_one(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("1.5")
    dep.release("2.0")
    newer = dep.cmake(version="1.5")
    app = cmake_project(vc, f"if(OLD)\n  add_subdirectory(old)\nelse()\n{newer}endif()\n",
                        files={"old/CMakeLists.txt": dep.cmake()})
    assert "dep@old/CMakeLists.txt" in app("rebase", "--to", "dep=v2.0", exit=2).stderr
    app("rebase", "--to", "dep@old/CMakeLists.txt=v2.0")
    assert app.changed() == ["old/CMakeLists.txt"]


@pytest.mark.parametrize("its_name", ["a.patch", "link.patch"])
def test_a_patch_is_not_changed_under_a_download_that_stays(vc, tmp_path, its_name):
    dep, other = Library(tmp_path), Library(tmp_path, "other")
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = workspace(vc, dep.bazel("a.patch"), other.bazel(its_name),
                    files={"a.patch": change(n5="five"), "link.patch": Link("a.patch")})
    assert "other has it too" in app("rebase", "--to", "dep=v2.0", exit=1).stderr
    assert app.changed() == []


def test_a_patch_behind_a_symlink_is_refreshed_where_it_lies(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = workspace(vc, dep.bazel("link.patch"),
                    files={"real/a.patch": change(n5="five"), "link.patch": Link("real/a.patch")})
    app("rebase", "--to", "dep=v2.0")
    assert app.changed() == ["WORKSPACE", "real/a.patch"]


@pytest.mark.parametrize("bad", ["one=v9", "one=https://github.com/acme/one/none.tar.gz"])
def test_a_bad_target_changes_nothing_and_stops_no_other(vc, tmp_path, bad):
    one, two = Library(tmp_path, "one"), Library(tmp_path, "two")
    two.release("2.0")
    app = workspace(vc, one.bazel(), two.bazel())
    assert app("rebase", "--to", bad, exit=None).returncode in (2, 3) and app.changed() == []
    run = app("rebase", "--to", bad, "--to", "two=v2.0", exit=None)
    assert run.returncode in (2, 3) and "one stays as it is" in run.stderr
    assert app.read("WORKSPACE") == HTTP + one.bazel() + two.bazel(version="2.0")


def test_a_stop_remembers_the_targets_that_come_after_it(vc, tmp_path):
    one, two = Library(tmp_path, "one"), Library(tmp_path, "two")
    one.release("2.0", {"a.c": lines(n5="theirs")})
    two.release("2.0")
    app = workspace(vc, one.bazel("a.patch"), two.bazel(), files={"a.patch": change(n5="ours")})
    app("rebase", "--to", "one=v2.0", "--to", "two=v2.0", exit=1)
    app("rebase", "--skip")
    assert [app.declared(name)["strip_prefix"] for name in ("one", "two")] == ["one-2.0", "two-2.0"]


def test_a_patch_step_that_is_not_understood_stops_the_move(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0")
    app = cmake_project(vc, dep.cmake().replace(")", " PATCH_COMMAND python3 fix.py)"))
    assert "not understood" in app("rebase", "--to", "dep=v2.0", exit=1).stderr
    assert app.changed() == []


def test_unsaved_edits_to_the_dependency_stop_the_move(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0")
    app = workspace(vc, dep.bazel())
    (app.edit("dep") / "a.c").write_text(lines(n5="mine"))
    assert "unsaved edits" in app("rebase", "--to", "dep=v2.0", exit=1).stderr
    app("save", "--name", "mine")
    app("rebase", "--to", "dep=v2.0")
    assert app.files_of("dep") == lines(n5="mine")


def test_the_pin_that_is_there_changes_nothing(vc, tmp_path):
    dep = Library(tmp_path)
    app = workspace(vc, dep.bazel("a.patch"), files={"a.patch": change(n5="five")})
    assert "nothing has changed" in app("rebase", "--to", "dep=latest").stdout
    assert app.changed() == []


def override(name, *patches, version=""):
    labels = ", ".join(f'"//:{patch}"' for patch in patches)
    pinned = f'version = "{version}", ' if version else ""
    return (f'single_version_override(module_name = "{name}", {pinned}patches = [{labels}], '
            "patch_strip = 1)\n")


def modules(vc, text, files=None):
    return Checkout(vc, {"MODULE.bazel": text, "BUILD": "", **(files or {})},
                    "--registry", vc.folder / "registry")


def test_a_module_moves_with_its_override_on_top_of_the_registrys_patches(vc, tmp_path):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n20="twenty")})
    dep.publish(tmp_path / "registry", "1.0", {"old.patch": change(n12="old")})
    dep.publish(tmp_path / "registry", "2.0", {"new.patch": change(n3="new")})
    text = 'bazel_dep(name = "dep", version = "1.0")\n' + override("dep", "a.patch", version="1.0")
    app = modules(vc, text, {"a.patch": change(n5="five"), "MODULE.bazel.lock": "{}"})
    report = app.json("rebase", "--to", "dep=2.0")
    assert actions(report) == {"a.patch": "refreshed"}
    assert [lock["file"] for lock in report["locks"]] == ["MODULE.bazel.lock"]
    assert app.read("MODULE.bazel") == text.replace("1.0", "2.0")
    assert app.files_of("dep") == lines(n3="new", n5="five", n20="twenty")
    assert "nothing has changed" in app("rebase", "--to", "dep=latest").stdout


def test_a_module_does_not_move_if_it_takes_another_past_its_patches(vc, tmp_path):
    top, low = Library(tmp_path, "top"), Library(tmp_path, "low")
    top.release("2.0")
    low.release("2.0", {"a.c": lines(n3="three")})
    for version in ("1.0", "2.0"):
        low.publish(tmp_path / "registry", version)
        top.publish(tmp_path / "registry", version,
                    needs=f'bazel_dep(name = "low", version = "{version}")\n')
    app = modules(vc, 'bazel_dep(name = "top", version = "1.0")\n'
                  'bazel_dep(name = "low", version = "1.0")\n' + override("low", "a.patch"),
                  {"a.patch": change(n5="five")})
    assert "--to low=2.0" in app("rebase", "--to", "top=2.0", exit=1).stderr
    assert app.changed() == []
    app("rebase", "--to", "top=2.0", "--to", "low=2.0")
    assert app.files_of("low") == lines(n3="three", n5="five")


@pytest.mark.parametrize("call", ["fsync", "rename"])
def test_a_kill_at_any_call_leaves_all_old_or_all_new(vc, tmp_path, call):
    if subprocess.run(["strace", "-qq", "-e", "trace=none", "true"]).returncode != 0:
        pytest.skip("ptrace is not allowed here")
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = workspace(vc, dep.bazel("a.patch"), files={"a.patch": change(n5="five")})
    old = read_files(app.root)
    app("rebase", "--to", "dep=v2.0")
    new = read_files(app.root)
    for when in range(1, 100):
        git(app.root, "checkout", ".")
        if not app.is_killed_at(call, when, "rebase", "--to", "dep=v2.0"):
            break
        app("check")
        assert read_files(app.root) in (old, new)
    assert 2 < when < 99


def test_two_targets_that_share_a_variable_change_it_once(vc, tmp_path):
    one, two = Library(tmp_path, "one"), Library(tmp_path, "two")
    one.release("2.0")
    two.release("2.0")

    def text(version):
        calls = one.bazel(version=version) + two.bazel(version=version)
        calls = calls.replace(f'v{version}.tar.gz"', 'v%s.tar.gz" % V')
        return f'# DO NOT EDIT\nV = "{version}"\n' + calls.replace(f'-{version}"', '-" + V')
    app = Checkout(vc, {"WORKSPACE": text("1.0").replace("V =", HTTP + "V =")})
    run = app("rebase", "--to", "one=v2.0", "--to", "two=v2.0")
    assert app.read("WORKSPACE") == text("2.0").replace("V =", HTTP + "V =")
    assert "WORKSPACE says that it is generated" in run.stderr


@pytest.mark.parametrize("shared", [False, True])
def test_a_dropped_patch_may_be_deleted_only_if_nothing_else_has_it(vc, tmp_path, shared):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n5="five")})
    other = ('\nhttp_archive(name = "other", urls = ["https://other.invalid/other-0.tar.gz"], '
             f'sha256 = "{"0" * 64}", patches = ["//:a.patch"])\n')
    app = workspace(vc, dep.bazel("a.patch") + (other if shared else ""),
                    files={"a.patch": change(n5="five")})
    said = app("rebase", "--to", "dep=v2.0").stdout
    assert ("you can delete it" in said, "still applied" in said) == (not shared, shared)
