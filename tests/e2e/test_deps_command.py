"""What `deps` prints. The finders have tests of their own."""

from support import archive_source, sha256, write_files, write_recipe, write_tar

LOAD = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
HASH = "a" * 64


def archive(name, url, more=f'sha256 = "{HASH}"'):
    return f'http_archive(name = "{name}", urls = ["{url}"], {more})\n'


def clone(name, project, tag):
    url = f"https://github.com/{project}"
    return f"FetchContent_Declare({name} GIT_REPOSITORY {url} GIT_TAG {tag})\n"


def test_json_has_every_key_of_a_declaration(vc):
    more = f'sha256 = "{HASH}", strip_prefix = "top", patches = ["//:a.patch"]'
    write_files(vc.folder / "t", {"WORKSPACE": LOAD + archive("a", "https://h/a.tgz", more)})
    [found] = vc.json("deps", "t")["dependencies"]
    assert found.items() >= {
        "name": "a", "system": "bazel", "kind": "archive", "urls": ["https://h/a.tgz"],
        "sha256": HASH, "strip_prefix": "top", "git": None, "commit": None, "ref": None,
        "patches": ["//:a.patch"], "file": "WORKSPACE", "line": 2}.items()


def test_points_out_missing_hashes_and_pins_that_disagree(vc):
    forge = "https://github.com/%s/archive/%s.tar.gz"
    write_files(vc.folder / "t", {
        "WORKSPACE": LOAD + archive("com_x", forge % ("o/X", "refs/tags/v1"))
        + archive("same", forge % ("o/same", "1" * 40)) + archive("bare", "https://h/b.tgz", ""),
        "CMakeLists.txt": clone("x", "o/x.git", "v2") + clone("same", "o/same", "1" * 40)})
    text = vc("deps", "t").stdout
    assert "bare has no hash" in text and "x has no commit" in text and "same has" not in text
    assert "com_x is v1 in Bazel, x is v2 in CMake\n" in text
    assert vc.json("deps", "t")["disagreements"] == [
        {"bazel": "com_x", "cmake": "x", "source": None}]


def test_shows_neither_credentials_nor_escape_sequences(vc):
    write_files(vc.folder / "t",
                {"WORKSPACE": LOAD + archive("a", "https://me:secret@h/\\033[2J.tgz", ""),
                 "CMakeLists.txt": "FetchContent_Declare(b URL https://me:secret@h/${UNSET})"})
    for flags in [], ["--format", "json"]:
        text = vc("deps", "t", *flags).stdout
        assert "https://h/" in text and "secret" not in text and "\033" not in text


def test_lists_a_recipe_after_its_steps_and_writes_no_tree(vc):
    write_recipe(vc.folder / "vendor.yaml", {"app": archive_source(
        vc.folder / "app.tar.gz", {"CMakeLists.txt": clone("x", "o/x", "v1")},
        steps=[{"replace": "CMakeLists.txt", "old": "v1", "new": "v2"}])})
    [found] = vc.json("deps", "vendor.yaml")["dependencies"]
    assert (found["source"], found["ref"], found["file"]) == ("app", "v2", "CMakeLists.txt")
    assert not (vc.folder / "app").exists()


def test_recursive_reads_a_download_with_its_patches(vc):
    macro = LOAD + "def deps():\n    " + archive("inner", "https://h/old.tgz")
    outer = write_tar(vc.folder / "outer.tar.gz", {"deps.bzl": macro, "BUILD": ""})
    line = macro.splitlines()[-1]
    more = f'sha256 = "{sha256(outer)}", strip_prefix = "top", patches = ["//:p.patch"]'
    write_files(vc.folder / "t", {
        "WORKSPACE": LOAD + archive("outer", f"file://{outer}", more)
        + 'load("@outer//:deps.bzl", "deps")\ndeps()\n', "BUILD": "",
        "p.patch": "--- deps.bzl\n+++ deps.bzl\n@@ -2,2 +2,2 @@\n def deps():\n"
                   f"-{line}\n+{line.replace('old', 'new')}\n"})
    plain = vc.json("deps", "t", "--offline")
    assert len(plain["dependencies"]) == 1 and plain["unresolved"]
    inner = vc.json("deps", "t", "--offline", "--recursive")["dependencies"][1]
    assert (inner["urls"], inner["via"]) == (["https://h/new.tgz"], "outer")


def test_a_tree_with_no_build_files_has_no_downloads(vc):
    write_files(vc.folder / "t", {"README": ""})
    assert vc("deps", "t").stdout == "0 downloads, 0 unresolved\n"
    assert "absent" in vc("deps", "absent", exit=2).stderr
