"""Real Bazel and real CMake build what `dependencies:` and `export --as bazel` give."""

import base64
import hashlib
import json
import shutil
import subprocess

import pytest

from bazel import PROGRAM_RULE, Bazel
from support import (Exec, Link, archive_source, commit, read_files, sha256, write_files,
                     write_recipe, write_tar)

NAMES = ["patched", "repinned", "vendored"]
HTTP = "@bazel_tools//tools/build_defs/repo:http.bzl"
BAZELS = pytest.mark.parametrize("version, bzlmod", [
    ("5.4.1", False), ("6.5.0", False), ("7.7.1", True), ("9.0.0", True)])
MAIN = ("#include <stdio.h>\n" + "".join(f"const char *{name} (void);\n" for name in NAMES)
        + 'int main (void) { printf ("%s, %s, %s", patched (), repinned (), vendored ()); }\n')
EXPECTED = "1 carried ours, 2 carried, 1 carried ours"
SOURCES = ["main.c", *(f"@{name}//:lib.c" for name in NAMES)]
PROGRAM = {"rule.bzl": PROGRAM_RULE,
           "BUILD": f'load(":rule.bzl", "program")\nprogram(name = "p", srcs = {SOURCES})\n'}


def module(name):
    return f'module(name = "{name}", version = "1")\n'


def library(name, version):
    return {"lib.c": f'const char *\n{name} (void)\n{{\n  return\n    "{version}"\n\n\n\n\n'
                     '    " plain"\n\n\n\n\n    "";\n}\n',
            "MODULE.bazel": module(name), "BUILD": 'exports_files(["lib.c"])\n',
            "CMakeLists.txt": f"add_library({name} STATIC lib.c)\n"}


CARRIED = '--- a/lib.c\n+++ b/lib.c\n@@ -9,3 +9,3 @@\n \n-    " plain"\n+    " carried"\n \n'


def applied(vc, declare, files, *flags):
    """A project whose three downloads were changed; those that it no longer needs are gone."""
    archives = {(name, v): write_tar(vc.folder / f"{name}-{v}.tar.gz", library(name, v), f"v{v}/")
                for name in NAMES for v in (1, 2)}
    text = "".join(declare(n, f"file://{archives[n, 1]}", sha256(archives[n, 1])) for n in NAMES)
    ours = [{"replace": "lib.c", "old": '"";', "new": '" ours";'}]
    new = archives["repinned", 2]
    write_recipe(vc.folder / "vendor.yaml", {"app": archive_source(
        vc.folder / "app.tar.gz", {"main.c": MAIN, "carried.patch": CARRIED, **files(text)},
        dependencies={"patched": {"steps": ours},
                      "repinned": {"pin": {"archive": f"file://{new}", "sha256": sha256(new)}},
                      "vendored": {"vendor": "third_party/vendored", "steps": ours}})})
    vc("apply", "--offline", *flags)
    archives["repinned", 1].unlink()
    archives["vendored", 1].unlink()
    return (vc.folder / "app").rename(vc.folder / "moved")


@BAZELS
def test_bazel_builds_a_patched_a_repinned_and_a_vendored_dependency(vc, version, bzlmod):
    bazel = Bazel(version, vc.folder / "bazel", bzlmod)

    def declare(name, url, digest):
        return (f'http_archive(name = "{name}", urls = ["{url}"], sha256 = "{digest}",\n'
                '    strip_prefix = "v1", patches = ["//:carried.patch"], patch_args = ["-p1"],\n'
                '    build_file = "//:lib.BUILD")\n')

    def files(text):
        top = ({"MODULE.bazel": f'http_archive = use_repo_rule("{HTTP}", "http_archive")\n{text}'}
               if bzlmod else {"WORKSPACE": f'load("{HTTP}", "http_archive")\n{text}'})
        return {**top, **PROGRAM, "lib.BUILD": 'exports_files(["lib.c"])\n'}

    assert bazel.run_program(applied(vc, declare, files), "p") == EXPECTED


@pytest.mark.parametrize("version", ["6.5.0", "7.7.1"])
def test_bazel_builds_changed_modules_of_a_registry(vc, version):
    bazel = Bazel(version, vc.folder / "bazel", bzlmod=True)
    registry = vc.folder / "registry"

    def integrity(digest):
        return "sha256-" + base64.b64encode(bytes.fromhex(digest)).decode()

    def declare(name, url, digest):
        home = write_files(registry / "modules" / name / "1", {
            "MODULE.bazel": module(name), "patches/carried.patch": CARRIED})
        patches = {"carried.patch": integrity(sha256(home / "patches/carried.patch"))}
        write_files(home, {"source.json": json.dumps({
            "url": url, "integrity": integrity(digest), "strip_prefix": "v1", "patch_strip": 1,
            "patches": patches if name != "repinned" else {}})})
        return f'bazel_dep(name = "{name}", version = "1")\n'

    write_files(registry, {"bazel_registry.json": "{}"})
    flag = f"--registry=file://{registry}"
    tree = applied(vc, declare, lambda text: {**PROGRAM, "MODULE.bazel": text}, flag)
    assert bazel.run_program(tree, "p", flag) == EXPECTED.replace("2 carried", "2 plain")


def test_cmake_builds_a_patched_a_repinned_and_a_vendored_dependency(vc):
    def declare(name, url, digest):
        return (f"FetchContent_Declare({name} URL {url} URL_HASH SHA256={digest}\n"
                "  PATCH_COMMAND patch -p1 -i ${CMAKE_CURRENT_SOURCE_DIR}/carried.patch)\n")

    def files(text):
        return {"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
                f"include(FetchContent)\n{text}FetchContent_MakeAvailable({' '.join(NAMES)})\n"
                f"add_executable(p main.c)\ntarget_link_libraries(p {' '.join(NAMES)})\n"}

    build = vc.folder / "build"
    subprocess.run(["cmake", "-GNinja", "-S", applied(vc, declare, files), "-B", build], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    assert subprocess.check_output([build / "p"], text=True) == EXPECTED


@BAZELS
def test_bazel_gets_the_tree_of_apply_from_an_export(vc, version, bzlmod):
    bazel = Bazel(version, vc.folder / "bazel", bzlmod)
    files = {"BUILD": 'filegroup(name = "all_files", srcs = [])\n', "a.c": "a\n", "tail": "no end",
             "run": Exec("x\n"), "link": Link("a.c"), "docs/x": "x\n", "old/y": "y\n"}
    write_files(vc.folder, {"new": "new\n", "empty": "", "single.h": "int x;\n"})
    steps = [{"replace": "a.c", "old": "a", "new": "é"}, {"copy": "new", "to": "sub/new"},
             {"copy": "empty", "to": "empty"}, {"replace": "tail", "old": "end", "new": "end\n"},
             {"replace": "run", "old": "x", "new": "y"}, {"delete": ["old/**"]},
             {"bazel": "BUILD", "target": "all_files", "add": {"srcs": ["a.c"]}}]
    repo = vc.folder / "repo"
    write_recipe(vc.folder / "vendor.yaml", {
        "packed": archive_source(vc.folder / "no-ending", files, exclude=["docs/**"], steps=steps),
        "cloned": {"git": str(repo), "commit": commit(repo, files), "steps": steps},
        "single": {"file": "single.h", "sha256": sha256(vc.folder / "single.h")}})
    vc("apply", "-o", "out")
    vc("export", "--as", "bazel", "--to", "app/third_party/x")

    top = "MODULE.bazel" if bzlmod else "WORKSPACE"
    lines = (vc.folder / f"app/third_party/x/{top}.snippet").read_text()
    app = write_files(vc.folder / "app", {top: lines.replace('"//', '"//third_party/x')})
    folders = bazel.fetch(app, "packed", "cloned")
    for name, folder in folders.items():
        got = {k: v for k, v in read_files(folder).items() if k not in ("WORKSPACE", "REPO.bazel")}
        assert got == read_files(vc.folder / "out" / name)
    assert "single.h" in bazel(app, "query", "deps(@single//file)").stdout


@BAZELS
def test_bazel_gets_a_git_subfolder_and_a_sha512_from_an_export(vc, version, bzlmod):
    bazel = Bazel(version, vc.folder / "bazel", bzlmod)
    files = {"BUILD": "", "a.c": "a\n", "src/b.c": "b\n", "gone": "x\n", "run": Exec("x\n")}
    write_files(vc.folder, {"overlay/new": "new\n", "overlay/src/new": "new\n"})
    steps = [{"replace": name, "old": "\n", "new": "2\n"} for name in ("a.c", "src/b.c", "run")]
    steps += [{"copy": "overlay", "to": "."}, {"delete": "gone"}]
    head = commit(vc.folder / "repo", {f"libs/a/{name}": text for name, text in files.items()})
    packed = write_tar(vc.folder / "a.tar.gz", files).read_bytes()
    write_recipe(vc.folder / "vendor.yaml", {
        "packed": {"archive": "a.tar.gz", "sha512": hashlib.sha512(packed).hexdigest()},
        "cloned": {"git": "repo", "commit": head, "strip_prefix": "libs/a", "steps": steps}})
    vc("apply", "-o", "out")
    vc("export", "--as", "bazel", "--to", "app/x")

    top = "MODULE.bazel" if bzlmod else "WORKSPACE"
    lines = (vc.folder / f"app/x/{top}.snippet").read_text()
    app = write_files(vc.folder / "app", {top: lines.replace('"//', '"//x')})
    for name, folder in bazel.fetch(app, "packed", "cloned").items():
        # Bazel links the files of a git subfolder into place.
        shutil.copytree(folder, vc.folder / name, ignore=shutil.ignore_patterns(
            ".tmp_git_root", "WORKSPACE", "REPO.bazel"))
        assert read_files(vc.folder / name) == read_files(vc.folder / "out" / name)


@pytest.mark.parametrize("kind", ["bazel", "cmake"])
def test_an_export_says_that_a_checkout_converts_files(vc, kind):
    head = commit(vc.folder / "repo", {".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\n"})
    write_recipe(vc.folder / "vendor.yaml", {"lib": {"git": "repo", "commit": head}})
    assert "converts the files" in vc("export", "--as", kind, "--to", "x").stderr


@pytest.mark.parametrize("step, message", [
    ({"append": "WORKSPACE", "text": "x"}, "WORKSPACE"),
    ({"replace": "dos", "old": "a", "new": "b"}, "dos"),
])
def test_an_export_says_what_bazel_cannot_do(vc, step, message):
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(
        vc.folder / "lib.tar.gz", {"WORKSPACE": "#\n", "dos": "a\r\n"}, steps=[step])})
    assert message in vc("export", "--as", "bazel", "--to", "x", exit=1).stderr
    assert not (vc.folder / "x").exists()
