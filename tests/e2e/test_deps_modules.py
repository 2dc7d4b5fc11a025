"""What `deps` finds through MODULE.bazel and registries."""

import base64
import json
import re

import pytest

from bazel import Bazel
from server import Server, status
from support import sha256, write_files, write_tar
from test_deps_bazel import A, LOAD, TOOLS, find, urls

INTEGRITY = "sha256-" + base64.b64encode(bytes.fromhex(A)).decode()


def dep(name, version, more=""):
    return f'bazel_dep(name = "{name}", version = "{version}", {more})\n'


def registry(modules, **source):
    """Modules are {"name@version": its MODULE.bazel's rest, or (that, compatibility level)}."""
    files = {"bazel_registry.json": "{}"}
    for key, text in modules.items():
        name, version = key.split("@")
        text, level = text if isinstance(text, tuple) else (text, 0)
        home = f"modules/{name}/{version}"
        files[f"{home}/MODULE.bazel"] = (
            f'module(name = "{name}", version = "{version}", compatibility_level = {level})\n'
            + text)
        files[f"{home}/source.json"] = json.dumps(
            {"url": f"https://h/{key}", "integrity": INTEGRITY, **source})
    return files


def selected(vc, root, modules):
    found = vc.json("deps", write_files(vc.folder / "tree", {"MODULE.bazel": root}), "--offline",
                    "--registry", write_files(vc.folder / "registry", registry(modules)))
    assert found["unresolved"] == []
    return sorted(d["urls"][0].split("/")[-1] for d in found["dependencies"])


GRAPHS = {
    "the highest version wins and what only a loser needs goes": (
        dep("a", "1.9") + dep("b", "1"),
        {"a@1.9": dep("old", "1"), "a@1.10": "", "b@1": dep("a", "1.10"), "old@1": ""},
        "a@1.10 b@1"),
    "a loser still raises versions": (
        dep("a", "1") + dep("b", "1") + dep("c", "1"),
        {"a@1": dep("c", "2"), "a@2": "", "b@1": dep("a", "2"), "c@1": "", "c@2": ""},
        "a@2 b@1 c@2"),
    "prereleases are lower and longer releases higher": (
        dep("a", "2-rc.10") + dep("b", "1.bcr.1") + dep("c", "1"),
        {"a@2-rc.10": "", "a@2": "", "b@1.bcr.1": "", "b@1": "",
         "c@1": dep("a", "2") + dep("b", "1")},
        "a@2 b@1.bcr.1 c@1"),
    "only the root's dev dependencies and overrides count": (
        dep("a", "1", "dev_dependency = True") + dep("b", "1"),
        {"a@1": dep("x", "1", "dev_dependency = True")
         + 'single_version_override(module_name = "b", version = "2")', "b@1": ""},
        "a@1 b@1"),
    "an override pins a version": (
        dep("a", "1") + 'single_version_override(module_name = "b", version = "1")',
        {"a@1": dep("b", "2"), "b@1": "", "b@2": ""}, "a@1 b@1"),
    "an override allows several": (
        dep("a", "1") + dep("b", "1") + dep("c", "1")
        + 'multiple_version_override(module_name = "c", versions = ["2", "3"])',
        {"a@1": dep("c", "2"), "b@1": dep("c", "3"), "c@1": "", "c@2": "", "c@3": ""},
        "a@1 b@1 c@2 c@3"),
    "a level that only a loser needs does not count": (
        dep("a", "1") + dep("b", "1") + dep("c", "1"),
        {"a@1": dep("c", "2"), "a@2": "", "b@1": dep("a", "2"), "c@1": "", "c@2": ("", 2)},
        "a@2 b@1 c@1"),
    "max_compatibility_level lets levels meet": (
        dep("a", "1") + dep("c", "1", "max_compatibility_level = 2"),
        {"a@1": dep("c", "2"), "c@1": "", "c@2": ("", 2)}, "a@1 c@2"),
    "repo_name None only raises what is there": (
        dep("a", "1") + dep("b", "1"),
        {"a@1": dep("b", "2", "repo_name = None") + dep("x", "1", "repo_name = None"), "b@1": "",
         "b@2": "", "x@1": ""}, "a@1 b@2"),
    "repo_name None raises a level too": (
        dep("a", "1") + dep("b", "1", "max_compatibility_level = 2"),
        {"a@1": dep("b", "2", "repo_name = None"), "b@1": "", "b@2": ("", 2)}, "a@1 b@2"),
    "a dependency on the root is the root": (
        'module(name = "top")\n' + dep("a", "1"), {"a@1": dep("top", "5")}, "a@1"),
}


@pytest.mark.parametrize("case", GRAPHS)
def test_selects_versions(vc, case):
    root, modules, expected = GRAPHS[case]
    assert selected(vc, root, modules) == expected.split()


def test_compatibility_levels_that_conflict_are_unresolved(vc):
    write_files(vc.folder / "registry", registry({"a@1": dep("c", "1"), "c@1": "", "c@2": ("", 2)}))
    _, unresolved = find(vc, {"MODULE.bazel": dep("c", "2") + dep("a", "1")},
                         "--registry", "registry")
    assert len(unresolved) == 1 and unresolved[0].startswith("MODULE.bazel:2: a needs c@1")


def test_what_an_extension_declares_in_another_environment_is_unresolved(vc):
    found, unresolved = find(vc, {
        "MODULE.bazel": 'use_extension("//:e.bzl", "e")\n',
        "e.bzl": LOAD + 'def _e(ctx):\n    http_file(name = "usual", url = "u")\n'
        '    if ctx.getenv("MORE"):\n        http_file(name = "more", url = "m")\n'
        'e = module_extension(_e)\n'})
    assert list(found) == ["usual"]
    assert len(unresolved) == 1 and unresolved[0].startswith("e.bzl:5: e may also download more")


def test_bazel_selects_the_same_versions(vc):
    bazel = Bazel("9.0.0", vc.folder / "bazel", bzlmod=True)

    def apart(text, index):
        for name in "a", "b", "c", "x", "old":
            text = text.replace(f'"{name}"', f'"{name}{index}"')
        return text + "\n"

    root, modules = "", {}
    for i, (text, graph, _) in reversed(list(enumerate(GRAPHS.values()))):
        root += apart(text, i)
        modules |= {key.replace("@", f"{i}@"): (apart(m[0], i), m[1]) if isinstance(m, tuple)
                    else apart(m, i) for key, m in graph.items()}
    ours = selected(vc, root, modules)
    # It prints the graph, then fails on the extensions that Bazel's stand-in modules lack.
    graph = bazel(vc.folder / "tree", "mod", "graph", f"--registry=file://{vc.folder}/registry",
                  check=False)
    assert set(ours) == set(re.findall(r"\b\w+\d@[\w.-]+", graph.stdout))


def test_bazels_own_modules_raise_versions_when_its_release_is_pinned(vc):
    write_files(vc.folder / "tree", {".bazelversion": "7.7.1\n"})
    modules = {"platforms@0.0.5": "", "platforms@0.0.9": "", "zlib@1.3.1.bcr.3": ""}
    assert selected(vc, dep("platforms", "0.0.5"), modules) == ["platforms@0.0.9"]


def test_reads_a_source_with_its_mirrors_and_patches_from_a_server(vc):
    files = registry({"a@1": ""}, strip_prefix="top", patches={"r.patch": INTEGRITY},
                     mirror_urls=["https://last/a"])
    files["bazel_registry.json"] = json.dumps({"mirrors": ["https://first/"]})
    tree = write_files(vc.folder / "tree", {
        "MODULE.bazel": 'include("//:more.MODULE.bazel")\n'
                        'single_version_override(module_name = "a", patches = ["//:own.patch"])\n',
        "more.MODULE.bazel": "\n" + dep("a", "1")})
    with Server(write_files(vc.folder / "served/second", files).parent) as server:
        flags = ["--registry", f"{server.url}/first", "--registry", f"{server.url}/second/"]
        found = vc.json("deps", tree, *flags)
    assert found["dependencies"][0].items() >= {
        "name": "a", "urls": ["https://first/h/a@1", "https://h/a@1", "https://last/a"],
        "sha256": A, "strip_prefix": "top", "file": "more.MODULE.bazel", "line": 2,
        "patches": [f"{server.url}/second/modules/a/1/patches/r.patch", "//:own.patch"]}.items()
    assert vc.json("deps", tree, "--offline", *flags) == found


def test_takes_the_liberties_of_real_registries_and_follows_a_patch_to_dependencies(vc):
    root = write_files(vc.folder / "r", registry({"a@1": ""}, patch_strip="1",
                                                 patches={"../../0/patches/r.patch": INTEGRITY}))
    found, unresolved = find(vc, {
        "MODULE.bazel": dep("a", "1")
        + 'single_version_override(module_name = "a", patches = ["//:own.patch"])\n',
        "own.patch": "--- MODULE.bazel\n+++ MODULE.bazel\n@@ -1,0 +2 @@\n+" + dep("b", "1")},
        "--registry", root)
    assert found["a"]["patches"] == [f"{root}/modules/a/0/patches/r.patch", "//:own.patch"]
    assert len(unresolved) == 1 and "the module b@1 was not resolved" in unresolved[0]


def test_a_registry_that_fails_is_not_passed_over(vc):
    tree = write_files(vc.folder / "tree", {"MODULE.bazel": dep("a", "1")})
    with Server() as server:
        server.add("*", status(403))
        found = vc.json("deps", tree, "--registry", server.url,
                        "--registry", write_files(vc.folder / "second", registry({"a@1": ""})))
    assert found["dependencies"] == [] and "403" in found["unresolved"][0]["reason"]


def test_takes_registries_from_the_bazelrc(vc):
    found, unresolved = find(vc, {
        "MODULE.bazel": dep("a", "1") + dep("gone", "1") + dep("../x", "1"),
        ".bazelrc": "build:x --registry=/other\r\ntry-import %workspace%/more.rc\r\n",
        "more.rc": "common --color=no \\\r\n --registry file://%workspace%/r # ours\r\n",
        **{f"r/{path}": text for path, text in registry({"a@1": ""}).items()}})
    assert list(found) == ["a"]
    assert [u.split(": ")[0] for u in unresolved] == [
        ".bazelrc:1", "MODULE.bazel:3", "MODULE.bazel:2"]
    assert "no registry has modules/gone/1" in unresolved[2]


def test_overrides_need_no_registry(vc):
    archive = write_tar(vc.folder / "a.tar.gz", {"MODULE.bazel": dep("inner", "1")})
    files = {"MODULE.bazel": "".join(dep(name, "") for name in ("a", "g", "l")) + f"""
archive_override(module_name = "a", urls = "file://{archive}", sha256 = "{sha256(archive)}",
                 strip_prefix = "top")
git_override(module_name = "g", remote = "/absent", commit = "{"1" * 40}")
local_path_override(module_name = "l", path = "sub")
""", "sub/MODULE.bazel": dep("near", "1")}
    flags = ["--registry", write_files(vc.folder / "r", registry({"inner@1": "", "near@1": ""}))]
    found, unresolved = find(vc, files, *flags)
    assert {name: d["kind"] for name, d in found.items()} == {
        "a": "archive", "g": "git", "near": "archive"}
    assert "the module a may depend on others" in unresolved[0]
    assert find(vc, files, *flags, "--recursive")[0]["inner"]["via"] == "a"


def test_runs_repository_rules_and_the_projects_extensions(vc):
    found, unresolved = find(vc, {
        "MODULE.bazel": f"""\
module(name = "top", version = "7")
file = use_repo_rule("{TOOLS}:http.bzl", "http_file")
file(name = "direct", url = "d", dev_dependency = True)
tools = use_extension("//:ext.bzl", "tools")
[tools.get(name = name) for name in ("x", "y")]
again = use_extension("@top//:ext.bzl", extension_name = "tools")
again.get(name = "z", version = "2")
use_repo(tools, "x")
use_extension("@other//:ext.bzl", "foreign").get()
""",
        "ext.bzl": LOAD + """
def shared():
    http_file(name = "shared", url = "s")

def _tools(ctx):
    shared()
    for module in ctx.modules:
        for tag in module.tags.get:
            http_file(name = tag.name, url = tag.version + "/" + module.version)
    return ctx.extension_metadata(reproducible = True)

tools = module_extension(_tools, tag_classes = {"get": tag_class(attrs = {
    "name": attr.string(), "version": attr.string(default = "1")})})
""",
        "WORKSPACE": 'load(":ext.bzl", "shared")\nshared()\n',
        "WORKSPACE.bzlmod": LOAD + 'http_file(name = "late", url = "l")\n'})
    assert urls(found) == {"shared": "s", "direct": "d", "x": "1/7", "y": "1/7", "z": "2/7",
                           "late": "l"}
    assert len(unresolved) == 1 and "MODULE.bazel:9: the extension foreign" in unresolved[0]
