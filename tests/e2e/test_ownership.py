"""Nothing of the user's is overwritten or deleted, and `status` agrees with `apply`."""

import hashlib
import os
import re
import shutil
import subprocess

import pytest

from gitserver import GitServer
from server import Server, content
from support import (PROGRAM, SANITIZED, Exec, Link, archive_source, commit, read_files, sha256,
                     write_files, write_recipe, write_tar)
from upstream import lines

FILES = {"a.c": lines(), "b.c": "b\n", "dir/c.c": "c\n"}
FIVE = {"replace": "a.c", "old": "line 5\n", "new": "five\n"}


def recipe(vc, files=FILES, steps=(), name="lib", options=None, **keys):
    archive = vc.folder / f"in/{hashlib.sha256(str(files).encode()).hexdigest()[:8]}.tgz"
    if not archive.exists():
        write_tar(archive, files)
    source = {"archive": str(archive), "sha256": sha256(archive), "steps": list(steps), **keys}
    return write_recipe(vc.folder / "vendor.yaml", {name: source}, options=options or {})


def set_aside(vc, *arguments):
    """Runs `apply --force`, and gives the files in the folder that it names."""
    done = vc("apply", "--force", *arguments)
    return read_files(vc.folder / re.search(r"set aside in (.*)", done.stderr)[1])


def test_a_cache_leaves_the_users_files_in_its_folder(vc):
    key, run = "a" * 64, "1700000000-12345678-1234-1234-1234-123456789abc"
    mine = {"runs/trial/model": "1", f"runs/{run}/model": "2", "runs/poetry.lock": "3",
            "runs/discarded/x": "4", "v1/data/set.csv": "5", f"v1/data/{key}": "6",
            "v1/downloads/notes": "7", "v1/git/project/x": "8", "clean.lock": "9", "v1/x": "10"}
    write_files(vc.cache, mine)
    recipe(vc, steps=[FIVE])
    vc("fetch")
    vc("apply")
    assert vc.json("cache")["downloads"]["entries"] == 1
    vc("cache", "clean")
    assert read_files(vc.cache) == mine


@pytest.mark.skipif(os.geteuid() != 0 or SANITIZED, reason="needs root, to be other users")
@pytest.mark.parametrize("mode, umask", [(0o2775, 0o022), (0o2770, 0o077), (0o770, 0o022),
                                         (0o1777, 0o022)])
def test_several_users_share_a_cache(vc, tmp_path, mode, umask):
    # Other users cannot reach pytest's folder by its path, but can through a descriptor.
    tmp_path.chmod(0o777)
    shutil.copy(PROGRAM, tmp_path / "vendorctl")
    vc.cache.mkdir()
    os.chown(vc.cache, 0, 5000)
    vc.cache.chmod(mode)

    def run(user, *arguments):
        script = 'mount --bind . /mnt && cd /mnt && exec "$@"'
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--groups=5000"]
        done = subprocess.run(["unshare", "-m", "sh", "-c", script, "-", *become, "./vendorctl",
                               *arguments, "--cache", ".cache"], cwd=tmp_path, umask=umask,
                              env={"PATH": os.environ["PATH"]}, text=True, capture_output=True)
        if "unshare:" in done.stderr or "mount:" in done.stderr:
            pytest.skip("needs a mount namespace")
        assert done.returncode == 0, done.stderr

    with Server() as server, GitServer(tmp_path / "www") as git_server:
        for user in (5001, 5002):
            archive = write_tar(tmp_path / "a.tgz", {"f": f"{user}\n"})
            head = commit(tmp_path / "www/tool.git", {"t": f"{user}\n"})
            write_recipe(tmp_path / "vendor.yaml", {
                "lib": {"archive": server.add(f"/{user}.tgz", archive.read_bytes()),
                        "sha256": sha256(archive)},
                "tool": {"git": f"{git_server.url}/tool.git", "commit": head}})
            run(user, "apply", "-o", f"out{user}")
            assert read_files(tmp_path / f"out{user}") == {"lib/f": f"{user}\n",
                                                           "tool/t": f"{user}\n"}
    run(5001, "apply", "--offline", "--only", "lib", "-o", "again")
    if mode != 0o1777:
        run(5001, "apply", "--offline", "-o", "again")
        run(5002, "cache", "clean")
        assert not read_files(vc.cache)


def test_with_an_empty_cache_a_new_pin_keeps_added_files(vc):
    recipe(vc, {**FILES, "odd \"name\" 100%\né\udcff": "x"})
    vc("apply")
    write_files(vc.folder, {"lib/a.o": "object"})
    shutil.rmtree(vc.cache)
    recipe(vc, {"a.c": "new\n"})
    vc("apply")
    assert read_files(vc.folder / "lib") == {"a.c": "new\n", "a.o": "object"}


def test_with_an_empty_cache_a_step_on_an_ignored_file_is_made(vc):
    for text in ("one", "two"):
        recipe(vc, steps=[{"append": "b.c", "text": text}], ignore=["b.c"])
        vc("apply")
        assert (vc.folder / "lib/b.c").read_text() == f"b\n{text}\n"
        shutil.rmtree(vc.cache)


def test_with_an_empty_cache_a_tree_made_with_source_can_be_saved(vc):
    recipe(vc, steps=[FIVE])
    write_files(vc.folder, {"other/a.c": lines(), "other/b.c": "other\n"})
    vc("apply", "--source", "lib=other")
    assert str(vc.folder) not in (vc.folder / "lib/.vendorctl").read_text()
    write_files(vc.folder, {"lib/b.c": "mine\n"})
    shutil.rmtree(vc.cache)
    vc("save", "--name", "mine.patch")
    assert "-other\n+mine\n" in (vc.folder / "mine.patch").read_text()


def test_a_stamp_whose_list_is_damaged_proves_nothing(vc):
    recipe(vc)
    vc("apply")
    write_files(vc.folder, {"lib/b.c": "mine\n"})
    stamp = vc.folder / "lib/.vendorctl"
    old, new = (hashlib.sha256(text).hexdigest() for text in (b"b\n", b"mine\n"))
    stamp.write_text(stamp.read_text().replace(f"{old} 2", f"{new} 5"))
    shutil.rmtree(vc.cache)
    recipe(vc, {"a.c": "new\n"})
    vc("apply", exit=1)
    assert (vc.folder / "lib/b.c").read_text() == "mine\n"


@pytest.mark.parametrize("path", ["a.c", "b.c", "new.c"])
@pytest.mark.parametrize("force", [False, True])
def test_an_edit_during_the_run_stops_it_or_is_set_aside(vc, tmp_path, path, force):
    """a.c is replaced, b.c is removed, and new.c is new."""
    recipe(vc)
    vc("apply")
    dependency = write_tar(tmp_path / "dep.tgz", {"f": "one\n"})

    def edit_then_answer(handler):
        # The other source's tree has been looked at once its stamp is staged.
        while not (tmp_path / ".vendorctl-staging-lib/new/.vendorctl").exists():
            assert not handler.server.closing.wait(0.01)
        write_files(tmp_path / "lib", {path: "mine\n"})
        content(dependency.read_bytes())(handler)

    with Server() as server:
        url = server.add("/dep.tgz", edit_then_answer)
        app = {"CMakeLists.txt":
               f"FetchContent_Declare(dep URL {url} URL_HASH SHA256={sha256(dependency)})\n"}
        write_recipe(tmp_path / "vendor.yaml", {
            "lib": archive_source(tmp_path / "b.tgz", {"a.c": "new\n", "new.c": "new\n"}),
            "app": archive_source(tmp_path / "app.tgz", app, dependencies={
                "dep": {"steps": [{"append": "f", "text": "two"}]}})})
        if force:
            assert set_aside(vc, "-j2") == {path: "mine\n"}
        else:
            assert "changed during this run" in vc("apply", "-j2", exit=1).stderr
            assert read_files(tmp_path / "lib") == {**FILES, path: "mine\n"}
            assert not (tmp_path / "app").exists()


def test_force_sets_aside_just_what_is_not_ours(vc):
    recipe(vc)
    vc("apply")
    mine = {"a.c": Exec("mine\n"), "new/.git/HEAD": "ref\n", "link": Link("a.c")}
    write_files(vc.folder / "lib", {**mine, "notes": "stay\n"})
    recipe(vc, {"a.c": "2\n", "new": "2\n", "link": "2\n"})
    assert set_aside(vc) == {"a.c": Exec("mine\n"), "link": Link("a.c")}
    assert [*vc.folder.glob(".vendorctl-discarded/*/new/.git/HEAD")]
    assert read_files(vc.folder / "lib") == {"a.c": "2\n", "new": "2\n", "link": "2\n",
                                             "notes": "stay\n"}
    vc("cache", "clean")
    assert vc.json("apply", "--force")["sources"][0]["set_aside"] is None
    assert len([*vc.folder.glob(".vendorctl-discarded/lib-*")]) == 1


def test_force_sets_aside_a_folder_that_it_did_not_make(vc):
    recipe(vc)
    mine = {"mine/work.c": "the only copy\n", "a.c": "mine\n"}
    write_files(vc.folder / "lib", {**mine, "b.c": "b\n"})
    assert set_aside(vc) == mine
    assert read_files(vc.folder / "lib") == FILES


def test_apply_does_not_take_an_in_place_tree_for_its_own(vc):
    recipe(vc, steps=[FIVE])
    mine = {"notes": "mine\n", "b.c": "edited\n"}
    write_files(vc.folder / "lib", {**FILES, **mine})
    vc("apply", "--in-place", "lib")
    assert "--in-place" in vc("apply", exit=1).stderr
    assert set_aside(vc) == mine


def test_in_place_does_not_run_the_steps_again_on_an_applied_tree(vc):
    recipe(vc, steps=[{"append": "b.c", "text": "one"}])
    vc("apply")
    recipe(vc, steps=[{"append": "b.c", "text": "two"}])
    assert "leave --in-place out" in vc("apply", "--in-place", "lib", exit=1).stderr


@pytest.mark.parametrize("steps, now, result", [
    ([], lines(n1="mine", n5="five"), lines(n1="mine")),
    ([FIVE], lines(n1="mine", n5="five"), lines(n1="mine", n5="five")),
    ([FIVE], lines(n20="unpacked again"), lines(n5="five", n20="unpacked again")),
    ([], lines(n5="mine"), None),
    ([], None, None)])
def test_in_place_undoes_its_steps_below_later_edits_or_refuses(vc, steps, now, result):
    tree = write_files(vc.folder / "tree", FILES)
    recipe(vc, steps=[FIVE])
    vc("apply", "--in-place", "tree")
    (tree / "a.c").unlink()
    write_files(tree, {"a.c": now} if now else {})
    shutil.rmtree(vc.cache)
    recipe(vc, steps=steps)
    vc("apply", "--in-place", "tree", exit=0 if result else 1)
    assert read_files(tree).get("a.c") == (result or now)


def test_in_place_with_force_sets_aside_an_edit_that_a_step_replaces(vc):
    write_files(vc.folder, {"ours": "ours\n"})
    tree = write_files(vc.folder / "tree", FILES)
    recipe(vc, steps=[{"copy": "ours", "to": "b.c"}])
    vc("apply", "--in-place", "tree")
    write_files(tree, {"b.c": "mine\n"})
    vc("apply", "--in-place", "tree", exit=1)
    assert set_aside(vc, "--in-place", "tree") == {"b.c": "mine\n"}
    vc("status", "--in-place", "tree")


def test_status_follows_a_changed_default_but_not_for_a_tree_made_with_set(vc):
    steps = [{**FIVE, "when": {"loud": "yes"}}]
    recipe(vc, steps=steps, options={"loud": "no"})
    vc("apply")
    vc("apply", "--set", "loud=no", "-o", "chosen")
    write_files(vc.folder, {"chosen/lib/b.c": "mine\n"})
    vc("save", "-o", "chosen", "--name", "mine.patch")
    vc("apply")
    recipe(vc, steps=[*steps, {"patch": "mine.patch"}], options={"loud": "yes"})
    assert vc.json("status", exit=1)["sources"][0]["state"] == "stale"
    vc("status", "-o", "chosen")


def with_checkout(vc):
    dependency = write_tar(vc.folder / "dep.tgz", {"f": "one\n"})
    declaration = f"FetchContent_Declare(dep URL {dependency} URL_HASH SHA256={sha256(dependency)})"
    recipe(vc, {**FILES, "CMakeLists.txt": declaration})
    vc("apply")
    return vc.folder / vc("edit", "--dependency", "dep").stdout.strip()


def test_status_names_edits_in_a_checkout_and_edit_force_sets_them_aside(vc):
    folder = with_checkout(vc)
    vc("status")
    write_files(folder, mine := {"f": "mine\n", "new": "mine\n"})
    [found] = vc.json("status", exit=1)["checkouts"]
    assert (found["dependency"], found["edited"], found["added"]) == ("dep", ["f"], ["new"])
    said = vc("edit", "--dependency", "dep", "--force").stderr
    assert read_files(vc.folder / re.search(r"set aside in (.*)", said)[1]) == mine
    vc("status")


def test_a_tree_that_the_recipe_no_longer_names_is_kept_and_reported(vc):
    recipe(vc, into="third_party/old")
    vc("apply")
    vc("apply", "-o", "second")
    shutil.copy(recipe(vc, name="theirs"), vc.folder / "other.yaml")
    vc("apply", "other.yaml")
    write_files(vc.folder, {"third_party/old/b.c": "mine\n"})
    recipe(vc, name="new")
    assert "third_party/old: the recipe no longer names" in vc("apply").stderr
    [found] = vc.json("status", exit=1)["abandoned"]
    assert (found["path"], found["edited"]) == ("third_party/old", ["b.c"])
    (vc.folder / "third_party/old/.vendorctl").unlink()
    vc("status")


def test_a_tree_of_another_option_is_not_abandoned(vc):
    recipe(vc, into="lib-${os}")
    vc("apply", "--set", "os=windows")
    assert vc("apply").stderr == ""
    vc("status")


@pytest.mark.parametrize("where", ["lib", "out/deep/lib", "checkout", "outside"])
def test_rebase_waits_for_unsaved_edits(vc, tmp_path, where):
    vc.folder = write_files(tmp_path / "project", {})
    folder = with_checkout(vc)
    output = {"out/deep/lib": "out/deep", "outside": "../outside"}.get(where, ".")
    vc("apply", "-o", output)
    path = folder / "f" if where == "checkout" else vc.folder / output / "lib/b.c"
    write_tar(vc.folder / "new.tgz", {**read_files(vc.folder / "lib"), "a.c": "new\n"})
    write_files(vc.folder, {"lib/built.o": ""})
    before = path.read_text()
    path.write_text("mine\n")
    rebase = ["rebase", "--to", "lib=new.tgz", *(["-o", output] if where == "outside" else [])]
    assert "unsaved edits" in vc(*rebase, exit=1).stderr
    vc(*rebase, "--as", "new.yaml")
    path.write_text(before)
    vc(*rebase)


@pytest.mark.parametrize("what", ["archive", "patch"])
@pytest.mark.parametrize("moved", [False, True])
def test_a_url_that_was_taken_offline_is_verified_online(vc, tmp_path, what, moved):
    archive = write_tar(tmp_path / "a.tgz", FILES).read_bytes()
    patch = b"--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-b\n+B\n"
    with Server() as server:
        source = {"archive": server.add("/1.tgz", archive), "sha256": sha256(tmp_path / "a.tgz")}
        step = {"patch": server.add("/1.patch", patch), "sha256": hashlib.sha256(patch).hexdigest()}
        write_recipe(tmp_path / "vendor.yaml", {"lib": {**source, "steps": [step]}})
        vc("apply")
        keys, same = (source, archive) if what == "archive" else (step, patch)
        keys[what] = server.add("/2", same if moved else b"the next release")
        write_recipe(tmp_path / "vendor.yaml", {"lib": {**source, "steps": [step]}})
        vc("apply", "--offline")
        assert "up to date" in vc("apply", "--offline").stdout
        assert vc.json("status")["sources"][0]["unverified"]
        shutil.rmtree(vc.cache)
        vc("apply", exit=0 if moved else 1)
    assert vc.json("status")["sources"][0]["unverified"] == (not moved)


def test_save_syncs_each_stage_before_the_next(vc, tmp_path):
    recipe(vc)
    with open(tmp_path / "vendor.yaml", "a") as file:
        file.write("patch_dir: patches/ours\n")
    vc("apply")
    write_files(tmp_path, {"lib/b.c": "mine\n"})
    subprocess.run(["strace", "-fyo", "trace", "-e", "trace=/sync|rename|pwrite|unlink", PROGRAM,
                    "save", "--name", "mine.patch"], cwd=tmp_path, check=True, capture_output=True,
                   env={**vc.env, "ASAN_OPTIONS": "detect_leaks=0"})
    calls = (tmp_path / "trace").read_text()
    drafts, rest = calls.split('"+"', 1)
    commitment, _, rest = rest.partition("rename")
    renames = re.split(r"unlink\w*\(.*vendorctl-batch", rest.rpartition("vendorctl-new\", ")[2])[0]

    def synced(calls):
        return {os.path.relpath(path, tmp_path) for path in re.findall(r"fsync\(\d+<(.*)>", calls)}
    assert synced(drafts) >= {".", "patches", "patches/ours", "vendor.yaml.vendorctl-new",
                              "patches/ours/mine.patch.vendorctl-new"}
    assert synced(commitment) == {"vendor.yaml.vendorctl-batch"}
    assert synced(renames) == {".", "patches/ours"}


def test_empty_folders_follow_the_pin_and_come_back_after_a_clone(vc, tmp_path):
    def pin(*folders):
        shutil.rmtree(tmp_path / "top", ignore_errors=True)
        for folder in folders:
            (write_files(tmp_path / "top", FILES) / folder).mkdir(parents=True)
        archive = shutil.make_archive(tmp_path / "-".join(folders).replace("/", ""), "tar",
                                      tmp_path, "top")
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"archive": archive, "sha256": sha256(archive)}})
        vc("apply")

    def folders():
        return {str(path.relative_to(tmp_path / "lib")) for path in (tmp_path / "lib").rglob("*")
                if path.is_dir()} - {"dir"}
    pin("old/deep", "used", "both")
    write_files(tmp_path, {"lib/used/a.o": ""})
    pin("both", "new")
    assert folders() == {"used", "both", "new"}
    (tmp_path / "lib/new").rmdir()
    assert "up to date" in vc("apply").stdout
    assert "new" in folders()


def test_a_file_with_the_stamps_name_is_set_aside(vc):
    recipe(vc)
    write_files(vc.folder / "lib", {**FILES, ".vendorctl": "the only copy\n"})
    folder = re.search(r"set aside in (.*)", vc("apply").stderr)[1]
    assert (vc.folder / folder / ".vendorctl").read_text() == "the only copy\n"
    vc("status")


@pytest.mark.parametrize("step", [{"delete": "**/*.md"}, {"copy": "ours", "to": "NOTES.md"}])
def test_in_place_sets_aside_a_file_that_came_after_its_first_run(vc, step):
    write_files(vc.folder, {"ours": "ours\n"})
    tree = write_files(vc.folder / "tree", {**FILES, "a.md": ""})
    recipe(vc, steps=[FIVE])
    vc("apply", "--in-place", "tree")
    write_files(tree, {"NOTES.md": "mine\n"})
    recipe(vc, steps=[FIVE, step])
    vc("apply", "--in-place", "tree")
    assert [path.read_text() for path in tree.glob(".vendorctl-discarded/*/NOTES.md")] == ["mine\n"]


def test_status_names_the_tree_of_a_former_default(vc):
    recipe(vc, into="lib-${flavor}", options={"flavor": "one"})
    vc("apply")
    recipe(vc, into="lib-${flavor}", options={"flavor": "two"})
    vc("apply")
    assert [tree["path"] for tree in vc.json("status", exit=1)["abandoned"]] == ["lib-one"]


def test_status_names_the_checkout_of_a_renamed_source(vc):
    write_files(with_checkout(vc), {"f": "mine\n"})
    path = vc.folder / "vendor.yaml"
    recipe(vc, read_files(vc.folder / "lib"), name="engine", into="lib")
    assert "engine" in path.read_text()
    assert "vendorctl-edit/lib/dep" in vc("status", exit=1).stdout


@pytest.mark.parametrize("maker", ["heir", "renamed"])
def test_rebase_waits_for_edits_in_a_tree_of_a_recipe_that_moves_with_it(vc, maker):
    ours = recipe(vc)
    other = vc.folder / "other.yaml"
    other.write_text("extends: vendor.yaml\n" if maker == "heir" else ours.read_text())
    vc("apply", other)
    if maker == "renamed":
        other.unlink()
    write_files(vc.folder, {"lib/b.c": "mine\n"})
    write_tar(vc.folder / "new.tgz", {**FILES, "a.c": "new\n"})
    assert "unsaved edits" in vc("rebase", "--to", "new.tgz", exit=1).stderr


def test_rebase_waits_for_an_added_file_that_the_new_version_has_too(vc):
    recipe(vc)
    vc("apply")
    write_files(vc.folder, {"lib/new.c": "mine\n"})
    write_tar(vc.folder / "new.tgz", {**FILES, "new.c": "theirs\n"})
    assert "new.c" in vc("rebase", "--to", "new.tgz", exit=1).stderr


@pytest.mark.parametrize("call", ["fsync", "rename"])
def test_a_recipe_that_is_edited_after_save_was_killed_stays(vc, tmp_path, call):
    path = recipe(vc)
    vc("apply")
    write_files(tmp_path, {"lib/b.c": "mine\n"})
    subprocess.run(["strace", "-fo", os.devnull, "-e", f"inject=/^{call}:signal=KILL",
                    "-P", f"{path}.vendorctl-new",
                    PROGRAM, "save", "--name", "mine.patch"], cwd=tmp_path, capture_output=True,
                   env=vc.env, check=False)
    edited = path.read_text() + "# My note\n"
    path.write_text(edited)
    vc("status", exit=1)
    assert path.read_text() == edited
    assert (tmp_path / "vendor.yaml.vendorctl-unused").exists() == (call == "rename")
