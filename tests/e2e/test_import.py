"""`import` of a registry's module, a Debian package, a submodule and a fork, and what it writes."""

import base64
import gzip
import json

import pytest

from importing import change, left_out, recipe, refusal
from support import Exec, Link, commit, git, read_files, sha256, write_files, write_tar


def integrity(path):
    return "sha256-" + base64.b64encode(bytes.fromhex(sha256(path))).decode()


def write_module(folder, version="1.10", **keys):
    archive = write_tar(folder / "engine-1.10.tgz", {"a": "old\n", "MODULE.bazel": "upstream's"},
                        prefix="engine-1.10/")
    home = folder / "registry/modules/engine"
    write_files(home, {"metadata.json": json.dumps(
        {"versions": [version, "1.9", "2.0"], "yanked_versions": {"2.0": "broken"}})})
    write_files(home / version, {"MODULE.bazel": "module()", "overlay/src/BUILD": "old\n",
                                 "patches/a.patch": change("a", "old", "new")
                                 + change("src/BUILD", "old", "new")})
    write_files(home / version, {"source.json": json.dumps({
        "url": archive.as_uri(), "integrity": integrity(archive), "strip_prefix": "engine-1.10",
        "overlay": {"src/BUILD": integrity(home / version / "overlay/src/BUILD")},
        "patches": {"a.patch": integrity(home / version / "patches/a.patch")},
        "patch_strip": 1, **keys})})
    return home


@pytest.mark.parametrize("operand", ["", "1.10.bcr.1", "1.10.bcr.1/source.json"])
def test_a_module_gets_its_overlay_then_its_patches_and_its_module_file(vc, tmp_path, operand):
    assert left_out(vc, write_module(tmp_path, "1.10.bcr.1") / operand) == ""
    source = recipe(tmp_path)["sources"]["engine"]
    assert (source["version"], source["strip_prefix"]) == ("1.10", "engine-${version}")
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == {
        "a": "new\n", "src/BUILD": "new\n", "MODULE.bazel": "module()"}


def test_a_module_without_a_prefix_keeps_its_top_folder(vc, tmp_path):
    vc("import", write_module(tmp_path, strip_prefix="", patches={}))
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine")["engine-1.10/a"] == "old\n"


def test_a_key_that_is_not_known_and_a_stale_hash_are_named(vc, tmp_path):
    home = write_module(tmp_path, **{"new\nkey: ${version}": 1})
    write_files(home, {"1.10/overlay/src/BUILD": "edited"})
    notes = left_out(vc, home)
    assert "the key `new key: ${version}`" in notes and "the hash of overlay/src/BUILD" in notes
    assert list(recipe(tmp_path)) == ["format", "sources"]


def test_an_overlay_may_not_lead_out_of_the_registry(vc, tmp_path):
    home = write_module(tmp_path, overlay={"notes": ""})
    write_files(tmp_path, {"notes": "mine"})
    write_files(home, {"1.10/overlay/notes": Link(str(tmp_path / "notes"))})
    assert "overlay/notes leads out of the registry" in refusal(vc, home, exit=1)


def test_a_recipe_in_another_project_is_told_what_to_allow(vc, tmp_path):
    result = vc("import", write_module(tmp_path), "--recipe", "other/e.yaml")
    assert f"--allow-read {tmp_path}/registry" in result.stderr
    vc("apply", "--offline", "other/e.yaml", "--allow-read", tmp_path / "registry")


def test_a_recipe_keeps_its_text_and_its_sources(vc, tmp_path):
    before = ("# Ours.\nformat: 1\npatch_dir: registry\n"
              f"sources:\n  other: {{git: x, commit: {'a' * 40}}}\n")
    write_files(tmp_path, {"vendor.yaml": before})
    home = write_module(tmp_path)
    assert vc("import", home).stdout == "added engine to vendor.yaml, with 3 steps\n"
    after = (tmp_path / "vendor.yaml").read_text()
    assert after.startswith(before)
    vc("apply", "--offline", "--only", "engine")
    assert 'a source called "engine" already' in vc("import", home, exit=2).stderr
    assert (tmp_path / "vendor.yaml").read_text() == after


@pytest.mark.parametrize("operand, reason", [("notes.txt", "not a package of a known kind"),
                                             (".", "not a package of a known kind"),
                                             ("gone.eb", "there is no file or folder")])
def test_another_kind_of_path_is_an_error(vc, tmp_path, operand, reason):
    write_files(tmp_path, {"notes.txt": "name = 'x'"})
    assert reason in refusal(vc, operand)


DEBIAN = {"debian/changelog": "engine (1:2.4-3) unstable; urgency=low\n",
          "debian/source/format": "3.0 (quilt)\n", "debian/rules": Exec("#!/usr/bin/make -f\n"),
          "debian/patches/series": "# Ours.\nfix.patch\n",
          "debian/patches/fix.patch": change("a", "old", "new")}


def write_dsc(folder):
    files = "".join(f" {sha256(path)} {path.stat().st_size} {path.name}\n"
                    for path in sorted(folder.glob("engine_*")))
    write_files(folder, {"e.dsc": f"Source: engine\nVersion: 1:2.4-3\nChecksums-Sha256:\n{files}"})
    return folder / "e.dsc"


def write_debian(folder, debian, unpacked):
    write_tar(folder / "engine_2.4.orig.tar.gz", {"a": "old\n", "debian/upstreams": "x"})
    if unpacked:
        write_files(folder / "engine-2.4", debian)
        return folder / "engine-2.4"
    write_tar(folder / "engine_2.4-3.debian.tar.xz", debian, prefix="", compression="xz")
    return write_dsc(folder)


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_debian_package_replaces_the_debian_folder_and_applies_its_series(vc, tmp_path, unpacked):
    assert left_out(vc, write_debian(tmp_path / "in", DEBIAN, unpacked)) == ""
    assert recipe(tmp_path)["sources"]["engine"]["version"] == "2.4"
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == {**DEBIAN, "a": "new\n"}


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_component_gets_its_part_of_a_patch(vc, tmp_path, unpacked):
    write_tar(tmp_path / "in/engine_2.4.orig-docs.tar.gz", {"b": "old\n"})
    debian = {**DEBIAN, "debian/patches/fix.patch": change("a", "old", "new")
              + change("docs/b", "old", "new")}
    vc("import", write_debian(tmp_path / "in", debian, unpacked))
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == {**debian, "a": "new\n", "docs/b": "new\n"}


def test_a_dsc_may_have_crlf(vc, tmp_path):
    dsc = write_debian(tmp_path / "in", DEBIAN, False)
    dsc.write_bytes(dsc.read_bytes().replace(b"\n", b"\r\n"))
    assert vc("import", dsc).stdout == "added engine to vendor.yaml, with 2 steps\n"


def test_a_checkout_with_a_debian_folder_and_no_tarball_is_no_package(vc, tmp_path):
    write_files(tmp_path / "engine", DEBIAN)
    assert "put upstream's .orig tarball beside it" in refusal(vc, "engine")


def test_the_first_debian_format_is_one_diff(vc, tmp_path):
    write_tar(tmp_path / "in/engine_2.4.orig.tar.gz", {"a": "old\n"})
    diff = gzip.compress(change("a", "old", "new").encode())
    write_files(tmp_path, {"in/engine_2.4-3.diff.gz": diff})
    assert "debian/rules" in left_out(vc, write_dsc(tmp_path / "in"))
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == {"a": "new\n"}


def test_a_debian_tarball_is_verified_and_replaces_no_folder(vc, tmp_path):
    dsc = write_debian(tmp_path / "in", DEBIAN, False)
    write_files(tmp_path, {"engine_2.4-3.debian/mine": "mine"})
    assert "is there already" in refusal(vc, dsc)
    assert read_files(tmp_path / "engine_2.4-3.debian") == {"mine": "mine"}
    write_tar(tmp_path / "in/engine_2.4-3.debian.tar.xz", {"debian/x": ""}, "", "xz")
    vc("import", dsc, "--recipe", "other/e.yaml", exit=1)
    assert not (tmp_path / "other").exists()


def test_a_submodule_is_pinned_where_the_project_has_it(vc, tmp_path):
    pinned = commit(tmp_path / "engine", {"a": "a"})
    project = tmp_path / "project"
    commit(project, {"README": "x"})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "../engine", "lib/engine")
    git(project, "commit", "-m", "Add the engine")
    later = commit(project / "lib/engine", {"a": "later"})
    notes = left_out(vc, "project/lib/engine", "--recipe", "project/vendor.yaml")
    assert f"its checkout is at {later[:12]}" in notes
    assert recipe(project)["sources"] == {
        "engine": {"git": "../engine", "commit": pinned, "into": "lib/engine"}}

    git(project, "remote", "add", "origin", "https://me:secret@example.org/acme/project.git")
    vc("import", "--offline", "project/lib/engine")
    assert recipe(tmp_path)["sources"]["engine"]["git"] == "https://example.org/acme/engine"


@pytest.fixture
def fork(tmp_path):
    commit(tmp_path / "engine", {"a": "1\n"})
    git(tmp_path / "engine", "tag", "v1.0")
    git(tmp_path, "clone", "engine", "fork")
    fork = tmp_path / "fork"
    git(fork, "checkout", "-b", "topic")
    commit(fork, {"b": "topic\n"})
    git(fork, "checkout", "-b", "site", "v1.0")
    commit(fork, {"a": "2\n"}, "Keep ${version}: as text")
    git(fork, "merge", "--no-edit", "topic")
    commit(fork, {"b": "site\n"})
    return fork


def test_a_fork_becomes_backports_that_give_its_files(vc, tmp_path, fork):
    vc("import", "fork", "--ref", "site", "--base", "v1.0", "--origin", "engine")
    source = recipe(tmp_path)["sources"]["engine"]
    assert (source["git"], source["version"], source["ref"]) == ("engine", "1.0", "v${version}")
    assert [step["from"] for step in source["steps"]] == ["fork"] * 3
    assert source["steps"][0]["why"] == "Keep $${version}: as text"
    vc("apply", "--offline", "-o", "out")
    assert read_files(tmp_path / "out/engine") == read_files(fork)


@pytest.mark.parametrize("flags, reason", [
    (["--ref", "site"], "needs both --ref and --base"),
    (["--ref", "topic", "--base", "site"], "topic is not on top of site"),
    (["--ref", "site", "--base", "topic"], "site has merged topic in"),
])
def test_a_branch_that_does_not_start_from_its_base_is_an_error(vc, fork, flags, reason):
    assert reason in refusal(vc, fork, *flags)


def test_an_imported_debian_package_keeps_its_series_and_its_copy_follows(vc, tmp_path):
    debian = {**DEBIAN, "debian/patches/series": "fix.patch\nadd.patch\n",
              "debian/patches/add.patch": "--- /dev/null\n+++ b/b\n@@ -0,0 +1 @@\n+b\n"}
    package = write_debian(tmp_path / "in", debian, True)
    vc("import", package)
    before = (tmp_path / "vendor.yaml").read_text()
    vc("apply", "--git")
    tree = tmp_path / "engine"
    add, fix = git(tree, "rev-list", "-2", "HEAD").split()
    git(tree, "reset", "-q", "--hard", "HEAD~2")
    git(tree, "cherry-pick", add, fix)
    vc("save", "--commits")
    write_files(tree, {"a": "newer\n"})
    git(tree, "commit", "-qa", "--amend", "--no-edit")
    vc("save", "--commits")
    write_files(tree, {"b": "changed\n"})
    vc("save", "--name", "more.patch")
    assert (tmp_path / "vendor.yaml").read_text() == before
    assert (package / "debian/patches/series").read_text() == "add.patch\nfix.patch\nmore.patch\n"
    assert read_files(tree / "debian") == read_files(package / "debian")
    assert not git(tree, "status", "--short")
    vc("status")
    vc("apply", "-o", "again")
    again = read_files(tmp_path / "again/engine")
    assert (again["a"], again["b"]) == ("newer\n", "changed\n")
    write_files(tree, {"debian/patches/series": "fix.patch\n"})
    assert "is a copy" in vc("save", "--name", "series.patch", exit=1).stderr
    assert not (package / "debian/patches/series.patch").exists()
