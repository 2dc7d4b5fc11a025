"""Bazel's releases, repositories that share a name, and patches that are hard to place."""

import base64
import json
import os

import pytest

from bazel import Bazel
from support import archive_source, read_files, sha256, write_files, write_recipe, write_tar
from test_deps_bazel import A, B, LOAD, TOOLS, find, urls
from test_deps_modules import dep, registry

RULE = f'http_archive = use_repo_rule("{TOOLS}:http.bzl", "http_archive")\n'
MODULE = 'module(name = "lib", version = "1", compatibility_level = 0)\n'


def change(path, old, new):
    return f"--- {path}\n+++ {path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def archive(vc, name, files, more=""):
    """A call of http_archive, on one line."""
    path = write_tar(vc.folder / f"{name}-{len(list(vc.folder.glob('*.tgz')))}.tgz",
                     {"BUILD": "", **files})
    return (f'http_archive(name = "{name}", url = "file://{path}", sha256 = "{sha256(path)}", '
            f'strip_prefix = "top", {more})\n')


def integrity(path):
    return "sha256-" + base64.b64encode(bytes.fromhex(sha256(path))).decode()


def publish(vc, files, patches=(), overlay=(), text=""):
    """A registry with the module lib@1, which has these files, and the module extra@1."""
    home = vc.folder / "registry/modules/lib/1"
    source = {}
    for key, folder, given in ("patches", "patches", patches), ("overlay", "overlay", overlay):
        write_files(home / folder, dict(given))
        source[key] = {name: integrity(home / folder / name) for name in given}
    path = write_tar(vc.folder / "lib.tgz", {"BUILD": "", **files})
    return write_files(vc.folder / "registry", registry({"extra@1": ""}) | registry(
        {"lib@1": text}, url=f"file://{path}", integrity=integrity(path), strip_prefix="top",
        **source))


def verdicts(vc, files, *flags, exit=0):
    results = vc.json("check", write_files(vc.folder / "tree", files), "--offline", *flags,
                      exit=exit)["results"]
    return [f"{row['dependency']} {row['verdict']}" for row in results]


def apply(vc, files, dependencies, *flags):
    source = archive_source(vc.folder / "app.tgz", {"BUILD": "", **files}, into="out",
                            dependencies=dependencies)
    write_recipe(vc.folder / "vendor.yaml", {"app": source})
    vc("apply", "--offline", *flags)
    return read_files(vc.folder / "out")


@pytest.mark.parametrize("files, expected", [
    ({".bazelversion": "8.5.1"}, "1"), ({".bazelversion": "8.6.0\r\n"}, "2"),
    ({".bazelversion": "9.0.2"}, "1"), ({".bazelversion": "9.1.0rc1"}, "2"),
    ({".bazelversion": "8.x"}, "2"), ({".bazelversion": "latest"}, "2"),
    ({".bazelversion": "wrapper/5.0.1\n9.2.0\n"}, "2"),
    ({".bazelversion": "7.7.1", ".bazeliskrc": "USE_BAZEL_VERSION=8.7.0\n"}, "2")])
def test_compatibility_levels_count_only_where_bazel_has_them(vc, files, expected):
    root = write_files(vc.folder / "r", registry({"a@1": ("", 1), "a@2": "", "b@1": dep("a", "1")}))
    found, unresolved = find(vc, {"MODULE.bazel": dep("a", "2") + dep("b", "1"), **files},
                             "--registry", root)
    assert urls(found)["a"] == f"https://h/a@{expected}"
    assert any("compatibility level" in line for line in unresolved) == (expected == "1")


@pytest.mark.parametrize("release, version, certain", [
    ("8.3.1", "0.1.1", True), ("9.1.0", "0.2.17", True), ("42.0.0", "0.0.1", False),
    ("8.x", "0.0.1", False), ("", "0.0.1", False)])
def test_versions_are_certain_only_with_a_known_release(vc, release, version, certain):
    root = write_files(vc.folder / "r", registry(
        {"rules_cc@0.0.1": "", "rules_cc@0.1.1": "", "rules_cc@0.2.17": ""}))
    found, unresolved = find(vc, {"MODULE.bazel": dep("rules_cc", "0.0.1"),
                                  ".bazelversion": release}, "--registry", root)
    assert urls(found) == {"rules_cc": f"https://h/rules_cc@{version}"}
    assert ["are not certain" in line for line in unresolved] == ([] if certain else [True])


@pytest.mark.parametrize("release, verdict", [("8.7.0", "conflict"), ("9.1.0", "moved")])
def test_bazels_applier_has_fuzz_from_9_1_on(vc, release, verdict):
    patch = "--- a\n+++ a\n@@ -1,6 +1,7 @@\n 1\n TWO\n 3\n+new\n 4\n 5\n 6\n"
    call = archive(vc, "dep", {"a": "1\n2\n3\n4\n5\n6\n7\n"}, 'patches = ["//:p"]')
    assert verdicts(vc, {"MODULE.bazel": RULE + call, "p": patch, ".bazelversion": release},
                    exit=int(verdict == "conflict")) == [f"dep {verdict}"]


@pytest.mark.parametrize("release, executable", [("8.5.0", False), ("8.6.0", True)])
def test_an_overlay_has_the_mode_that_bazel_gives_it(vc, release, executable):
    apply(vc, {"MODULE.bazel": dep("lib", "1"), ".bazelversion": release},
          {"lib": {"vendor": "lib"}}, "--registry", publish(vc, {}, overlay={"run.sh": "true\n"}))
    assert os.access(vc.folder / "out/lib/run.sh", os.X_OK) == executable
    assert not os.access(vc.folder / "out/lib/MODULE.bazel", os.X_OK)


def patched_module(vc, release):
    """The registry patches the archive's MODULE.bazel, and the root patches the registry's."""
    home = publish(vc, {"MODULE.bazel": "old = 1\n", "a": "one\n"}, text="A = 1\n", patches={
        "r.patch": change("MODULE.bazel", "old = 1", "new = 1") + "diff a\n"
        + change("a", "one", "two")})
    own = ("--- MODULE.bazel\n+++ MODULE.bazel\n@@ -1,2 +1,3 @@\n"
           f" {MODULE} A = 1\n+{dep('extra', '1')}")
    return home, {"BUILD": "", "own.patch": own, ".bazelversion": release,
                  "MODULE.bazel": dep("lib", "1")
                  + 'single_version_override(module_name = "lib", patches = ["//:own.patch"])\n'}


@pytest.mark.parametrize("release, followed", [("7.3.2", False), ("7.4.0", True)])
def test_an_overrides_patch_changes_what_a_module_depends_on(vc, release, followed):
    home, files = patched_module(vc, release)
    found, unresolved = find(vc, files, "--registry", home)
    assert ("extra" in found, unresolved) == (followed, [])


def test_a_patch_that_does_not_fit_the_registrys_file_is_unresolved(vc):
    home, files = patched_module(vc, "9.0.0")
    _, unresolved = find(vc, {**files, "own.patch": change("MODULE.bazel", "no", "yes")},
                         "--registry", home)
    assert len(unresolved) == 1 and "own.patch cannot be applied" in unresolved[0]


@pytest.mark.parametrize("release, verdict", [("8.4.0", "conflict"), ("8.5.0", "clean")])
def test_the_registrys_module_file_comes_between_the_two_kinds_of_patch(vc, release, verdict):
    home, files = patched_module(vc, release)
    assert verdicts(vc, files, "--registry", home, exit=int(verdict == "conflict"))[:2] == [
        "lib clean", f"lib {verdict}"]


def test_a_vendored_module_has_the_files_that_bazel_makes(vc):
    bazel = Bazel("9.0.0", vc.folder / "bazel", bzlmod=True)
    home, files = patched_module(vc, "9.0.0")
    ours = apply(vc, files, {"lib": {"vendor": "lib"}}, "--registry", home)
    theirs = read_files(bazel.fetch(write_files(vc.folder / "tree", files), "lib",
                                    flags=[f"--registry=file://{home}"])["lib"])
    assert [ours["lib/MODULE.bazel"], ours["lib/a"]] == [theirs["MODULE.bazel"], theirs["a"]]


def extension(name, *calls):
    return (f"def _{name}(ctx):\n" + "".join("    " + call for call in calls)
            + f"{name} = module_extension(_{name})\n")


def use(name, *imports):
    return f'use_repo(use_extension("//:ext.bzl", "{name}"), {", ".join(imports)})\n'


@pytest.mark.parametrize("name, patched", [("dep", 1), ("other", 0), ("+first+dep", 0)])
def test_a_name_means_the_repository_that_the_root_sees(vc, name, patched):
    calls = [archive(vc, "dep", {"a": f"{text}\n"}) for text in ("first", "second")]
    out = apply(vc, {"MODULE.bazel": use("first", 'other = "dep"') + use("second", '"dep"'),
                     "ext.bzl": LOAD + extension("first", calls[0])
                     + extension("second", calls[1])},
                {name: {"steps": [{"append": "a", "text": "ours"}]}})
    text = (vc.folder / "out/ext.bzl").read_text()
    assert ["patches" in part for part in text.split("def ")[1:]] == [not patched, bool(patched)]
    assert len([path for path in out if path.endswith(".patch")]) == 1


def test_use_repo_leads_to_a_repository_whose_extension_comes_later(vc):
    rules = archive(vc, "rules", {"defs.bzl": LOAD + "rule = http_archive\n"})
    files = {"ext.bzl": LOAD + extension("late", rules),
             "MODULE.bazel": 'rule = use_repo_rule("@mine//:defs.bzl", "rule")\n'
             f'rule(name = "dep", url = "https://h/dep", sha256 = "{A}")\n'
             + use("late", 'mine = "rules"')}
    assert "@rules is read only with --recursive" in find(vc, files)[1][0]
    found, unresolved = find(vc, files, "--recursive")
    assert (found["dep"]["canonical_name"], unresolved) == ("+rule+dep", [])


def test_a_repository_that_the_root_overrides_is_not_downloaded(vc):
    found, _ = find(vc, {
        "ext.bzl": LOAD
        + extension("ext", 'http_archive(name = "dep", url = "https://h/theirs")\n'),
        "MODULE.bazel": RULE + 'http_archive(name = "ours", url = "https://h/ours")\n'
        'override_repo(use_extension("//:ext.bzl", "ext"), dep = "ours")\n'})
    assert urls(found) == {"ours": "https://h/ours"}


def test_an_import_that_the_root_overrides_leads_to_the_roots_repository(vc):
    theirs = archive(vc, "holder", {"p": change("a", "no", "two")})
    assert verdicts(vc, {
        "ext.bzl": LOAD + extension("ext", theirs),
        "MODULE.bazel": RULE + archive(vc, "dep", {"a": "one\n"}, 'patches = ["@holder//:p"]')
        + use("ext", '"holder"') + archive(vc, "ours", {"p": change("a", "one", "two")})
        + 'override_repo(use_extension("//:ext.bzl", "ext"), holder = "ours")\n'}) == ["dep clean"]


@pytest.mark.parametrize("form", ["WORKSPACE", "use_repo_rule", "extension"])
def test_a_patch_is_read_from_another_download_after_that_ones_own_patches(vc, form):
    calls = [archive(vc, "dep", {"a": "one\n"}, 'patches = ["@holder//:p"]'),
             archive(vc, "holder", {}, 'patches = ["//:make"]')]
    make = "--- /dev/null\n+++ p\n@@ -0,0 +1,5 @@\n" + "".join(
        "+" + line for line in change("a", "one", "two").splitlines(True))
    files = {"WORKSPACE": {"WORKSPACE": LOAD + "".join(calls)},
             "use_repo_rule": {"MODULE.bazel": RULE + "".join(calls)},
             "extension": {"MODULE.bazel": use("ext", '"dep"'),
                           "ext.bzl": LOAD + extension("ext", *calls)}}[form]
    assert sorted(verdicts(vc, {**files, "make": make})) == ["dep clean", "holder clean"]
    apply(vc, {**files, "make": make}, {"dep": {"vendor": "dep"}})
    assert (vc.folder / "out/dep/a").read_text() == "two\n"


def test_a_patch_that_cannot_be_read_is_named_and_hides_no_verdict(vc):
    files = {"p": change("a", "one", "two"), "WORKSPACE": LOAD + "".join(
        archive(vc, name, {"a": "one\n"}, f'patches = ["{label}"]') for name, label in
        [("lost", "@nowhere//:p"), ("loop", "@loop//:p"), ("dep", "//:p")])}
    assert verdicts(vc, files, exit=1) == ["lost error", "loop error", "dep clean"]
    assert "lost is not checked" in vc("check", "./tree", "--offline", exit=1).stdout
    assert [line.split(" is in")[0] for line in find(vc, files)[1]] == [
        "WORKSPACE:2: the patch @nowhere//:p of lost",
        "WORKSPACE:3: loop: a patch step is not understood: the patch @loop//:p, applied from a "
        "file that its rule downloads or writes"]


def test_a_patch_file_whose_download_is_not_found_is_named(vc):
    _, unresolved = find(vc, {
        "rule.bzl": 'own = repository_rule(lambda ctx: ctx.execute(["git", "clone"]), attrs = {\n'
                    '    "patches": attr.label_list(default = ["//:default.patch"])})\n',
        "MODULE.bazel": dep("go", "1") + 'use_repo_rule("//:rule.bzl", "own")(name = "own")\n'
        'use_extension("@go//:ext.bzl", "go").fix(patches = ["//:tag.patch"])\n'
        'use_repo_rule("@go//:rule.bzl", "rule")(name = "r", fix = "//:call.diff")\n'
        'single_version_override(module_name = "gone", patches = ["//:override.patch"])\n'},
        "--registry", write_files(vc.folder / "r", registry({"go@1": ""})))
    assert sorted(line.split()[3] for line in unresolved if "no listed download" in line) == [
        "//:call.diff", "//:default.patch", "//:override.patch", "//:tag.patch"]


def test_a_download_that_depends_on_the_host_is_listed_for_each_host_with_a_hash(vc):
    hashes = json.dumps({"linux-amd64": A, "mac os x-aarch64": B})
    listed = vc.json("deps", write_files(vc.folder / "tree", {
        "WORKSPACE": 'load(":rule.bzl", "sdk")\nsdk(name = "sdk")\n',
        "rule.bzl": 'def _sdk(ctx):\n    host = ctx.os.name + "-" + ctx.os.arch\n'
        f'    ctx.download("https://h/" + host[:3], sha256 = {hashes}.get(host, ""))\n'
        "sdk = repository_rule(_sdk)\n"}), "--offline")
    assert [(d["urls"], d["sha256"]) for d in listed["dependencies"]] == [
        (["https://h/lin"], A), (["https://h/mac"], B)]
    assert len(listed["unresolved"]) == 1


def test_the_remote_files_of_a_declaration_are_listed_and_go_when_it_is_vendored(vc):
    extra = write_files(vc.folder / "www", {"b": "extra\n", "p.patch": change("a", "one", "two")})
    files = {"MODULE.bazel": RULE + archive(
        vc, "dep", {"a": "one\n"}, f'remote_file_urls = {{"sub/b": ["file://{extra}/b"]}}, '
        f'remote_file_integrity = {{"sub/b": "{integrity(extra / "b")}"}}, '
        f'remote_patches = {{"file://{extra}/p.patch": "{integrity(extra / "p.patch")}"}}')}
    found, _ = find(vc, files)
    assert [found[f"dep/{name}"]["sha256"] for name in ("sub/b", "p.patch")] == [
        sha256(extra / "b"), sha256(extra / "p.patch")]
    apply(vc, files, {"dep": {"vendor": "dep"}})
    assert [(vc.folder / "out/dep" / name).read_text() for name in ("a", "sub/b")] == [
        "two\n", "extra\n"]


def test_a_rule_has_the_attributes_that_all_rules_share(vc):
    found, unresolved = find(vc, {
        "WORKSPACE": 'load("//:r.bzl", "r")\nr(name = "a")\nr(name = "b", tags = ["t"])\n',
        "r.bzl": "def _r(ctx):\n    given = ctx.attr\n    unused = given.testonly\n"
                 '    ctx.download("https://h/%s%s" % (given.visibility, given.tags))\n'
                 "r = repository_rule(_r)\n"})
    assert (urls(found), unresolved) == ({"a": "https://h/[][]", "b": 'https://h/[]["t"]'}, [])
