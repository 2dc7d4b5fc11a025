"""Edits to the files that a Bazel rule adds to a download: its build file, links, MODULE.bazel."""

import pytest

from bazel import Bazel
from checkout import CMAKE, HTTP, Checkout, Library
from support import archive_source, commit, git, write_recipe
from upstream import diff, lines

UPSTREAM, OURS, ADDED = (f'filegroup(name = "{name}")\n' for name in ("upstream", "ours", "added"))
PATCHING = "    for patch in ctx.attr.patches:\n        ctx.patch(patch, 1)\n"
LINKING = """\
    for path, label in {"BUILD.bazel": "//:dep.BUILD", "config.h": "//:dep.h"}.items():
        ctx.delete(path)
        ctx.%s
"""
RULE = """\
def _fetch(ctx):
    ctx.download_and_extract(ctx.attr.urls, "", ctx.attr.sha256, "", ctx.attr.strip_prefix)
%s
fetch = repository_rule(_fetch, attrs = {
    "urls": attr.string_list(), "sha256": attr.string(), "strip_prefix": attr.string(),
    "patches": attr.label_list(), "patch_args": attr.string_list()})
"""
LINKS_LAST = PATCHING + LINKING % "symlink(Label(label), path)"
COPIES_FIRST = LINKING % "file(path, ctx.read(Label(label)))" + PATCHING


@pytest.fixture
def dep(vc):
    return Library(vc.folder, files={"a.c": lines(), "BUILD.bazel": UPSTREAM, "config.h": "1\n"})


def append(file, text):
    file.write_text(file.read_text() + text)


def with_build_file(dep, argument='build_file = "//:dep.BUILD"'):
    text = dep.bazel().replace(")\n", f"    {argument},\n)\n")
    return {"WORKSPACE": HTTP + text, "BUILD": "", "dep.BUILD": OURS}


def with_rule(dep, body, patches=None):
    text = dep.bazel(*patches or {}).replace("http_archive", "fetch")
    return {"WORKSPACE": 'load("//:fetch.bzl", "fetch")\n' + text, "fetch.bzl": RULE % body,
            "BUILD": "", "dep.BUILD": OURS, "dep.h": "2\n", **(patches or {})}


def recipe_for(vc, files, steps, **more):
    write_recipe(vc.folder / "vendor.yaml", {"app": archive_source(
        vc.folder / "app.tar.gz", files, dependencies={"dep": {"steps": steps, **more}})})
    return ("--offline", "--rewrite", f"https://github.com/={vc.folder}/forge/")


each_early_build_file = pytest.mark.parametrize("files", [
    with_build_file,
    lambda dep: with_build_file(dep, f"build_file_content = {OURS!r}"),
    lambda dep: with_rule(dep, COPIES_FIRST),
], ids=["build_file", "build_file_content", "own rule"])


@each_early_build_file
def test_the_first_patch_can_change_a_build_file_that_comes_before_it(vc, dep, files):
    app = Checkout(vc, files(dep))
    file = app.edit("dep") / "BUILD.bazel"
    assert file.read_text() == OURS
    append(file, ADDED)
    assert "lacks" not in app("save", "--name", "fix").stderr
    assert app.files_of("dep", "BUILD.bazel") == OURS + ADDED


@each_early_build_file
def test_the_folder_stays_current_when_the_only_patch_comes_and_goes(vc, dep, files):
    app = Checkout(vc, files(dep))
    file = app.edit("dep") / "a.c"
    append(file, "more\n")
    assert "lacks" not in app("save", "--name", "fix").stderr
    file.write_text(lines())
    assert "lacks" not in app("save", "--amend").stderr
    assert app.declared("dep")["patches"] == []


def test_bazel_gets_the_edited_build_file(vc, dep):
    bazel = Bazel("6.5.0", vc.folder / "bazel")
    app = Checkout(vc, with_build_file(dep))
    append(app.edit("dep") / "BUILD.bazel", ADDED)
    app("save", "--name", "fix")
    run = bazel(app.root, "query", "@dep//:all", f"--distdir={dep.archive('1.0').parent}")
    assert sorted(run.stdout.split()) == ["@dep//:added", "@dep//:ours"]


def test_a_recipe_can_change_the_build_file_of_an_http_archive(vc, dep):
    flags = recipe_for(vc, with_build_file(dep), [{"append": "BUILD.bazel", "text": ADDED}])
    vc("apply", "-o", "out", *flags)
    patch = (vc.folder / "out/app/third_party/vendorctl/dep.patch").read_text()
    assert f" {OURS}+{ADDED}" in patch


def test_nothing_is_written_if_the_patch_does_not_fit_a_namesake(vc, dep):
    app = Checkout(vc, {**with_build_file(dep), "CMakeLists.txt": CMAKE + dep.cmake()})
    append(app.edit("dep") / "BUILD.bazel", ADDED)
    assert "BUILD.bazel" in app("save", "--name", "fix", exit=1).stderr
    assert app.changed() == []


def test_a_checkout_is_not_told_of_a_recipe(vc, dep):
    app = Checkout(vc, with_build_file(dep))
    append(app.edit("dep") / "a.c", "more\n")
    append(app.root / "dep.BUILD", ADDED)
    said = app("save", "--name", "fix").stderr
    assert "lacks other changes to the project" in said and "recipe" not in said


FIX = {"fix.patch": diff(lines(), lines() + "fixed\n")}


@pytest.mark.parametrize("path, own", [("BUILD.bazel", "dep.BUILD"), ("config.h", "dep.h")])
@pytest.mark.parametrize("patches, how", [
    ({}, ("--name", "more")), (FIX, ("--name", "more")), (FIX, ("--amend",))])
def test_an_edit_that_the_rule_would_replace_is_refused(vc, dep, path, own, patches, how):
    app = Checkout(vc, with_rule(dep, LINKS_LAST, patches))
    folder = app.edit("dep")
    append(folder / path, ADDED)
    append(folder / "a.c", "more\n")
    assert f"the project's {own}" in app("save", *how, exit=1).stderr
    assert app.changed() == [] and (folder / path).read_text().endswith(ADDED)
    app("save", *how, "--exclude", path)
    assert app.changed() != []


def test_a_commit_that_the_rule_would_replace_is_refused(vc, dep):
    app = Checkout(vc, with_rule(dep, LINKS_LAST, FIX))
    folder = app.root / app("edit", "--dependency", "dep", "--git").stdout.strip()
    commit(folder, {"BUILD.bazel": ADDED}, "Add a target")
    assert "the project's dep.BUILD" in app("save", "--commits", exit=1).stderr
    assert app.changed() == []


def test_a_patch_that_has_such_a_change_already_can_still_be_amended(vc, dep):
    old = diff(UPSTREAM, ADDED).replace("a.c", "BUILD.bazel")
    app = Checkout(vc, with_rule(dep, LINKS_LAST, {"old.patch": old}))
    folder = app.root / app("edit", "--dependency", "dep", "--git").stdout.strip()
    append(folder / "a.c", "more\n")
    git(folder, "commit", "-a", "--amend", "--no-edit")
    app("save", "--commits")
    assert "+more" in app.read("old.patch")


def test_a_backport_that_the_rule_would_replace_is_refused(vc, dep):
    app = Checkout(vc, with_rule(dep, LINKS_LAST), "--upstream", f"dep={dep.repo}")
    fix = dep.commit({"BUILD.bazel": UPSTREAM + ADDED})
    assert "the project's dep.BUILD" in app("backport", "--commit", f"dep={fix}", exit=1).stderr
    assert app.changed() == []


def test_a_notice_says_what_the_patch_was_not_tried_with(vc, dep):
    app = Checkout(vc, with_rule(dep, PATCHING + '    ctx.execute(["make"])\n'))
    append(app.edit("dep") / "a.c", "more\n")
    assert ("dep: the build also changes it with commands that its rule runs; the patch was tried "
            "without that") in app("save", "--name", "fix").stderr


def module_file(version):
    return f'module(name = "dep", version = "{version}")\n'


def modules(vc, release, asked="2.0", override="", top=""):
    """The files of a root that uses dep 2.0, while `other` asks for the version that it does not.
    The archives' MODULE.bazel starts with `top`."""
    dep, other = Library(vc.folder), Library(vc.folder, "other")
    dep.publish(vc.folder / "registry", "1.0")
    for version in ("2.0", "3.0"):
        dep.release(version, {"MODULE.bazel": top + module_file(version), "BUILD": UPSTREAM})
        dep.publish(vc.folder / "registry", version)
    wanted = "1.0" if asked == "2.0" else "2.0"
    other.publish(vc.folder / "registry", "1.0",
                  needs=f'bazel_dep(name = "dep", version = "{wanted}")\n')
    root = f'bazel_dep(name = "dep", version = "{asked}")\n' if asked else ""
    return {"MODULE.bazel": root + 'bazel_dep(name = "other", version = "1.0")\n' + override,
            "BUILD": "", **({".bazelversion": release} if release else {})}


def module_checkout(vc, files):
    return Checkout(vc, files, "--registry", vc.folder / "registry")


def override_in(text):
    return text[text.index("single_version_override"):]


@pytest.mark.parametrize("release", [None, "7.7.1", "9.0.0"])
@pytest.mark.parametrize("asked", ["2.0", "1.0", None])
def test_a_patch_to_the_module_file_holds_the_selected_version(vc, release, asked):
    app = module_checkout(vc, modules(vc, release, asked))
    append(app.edit("dep") / "MODULE.bazel", "# ours\n")
    assert "lacks" not in app("save", "--name", "fix").stderr
    assert 'version = "2.0"' in override_in(app.read("MODULE.bazel"))
    assert app.json("deps")["unresolved"] == []


@pytest.mark.parametrize("strip", [0, 1])
@pytest.mark.parametrize("how", [("--amend",), ("--name", "more")])
def test_an_override_gets_its_version_only_when_it_needs_one(vc, strip, how):
    override = ('single_version_override(module_name = "dep", patches = ["//:fix.patch"], '
                f"patch_strip = {strip})\n")
    patch = FIX["fix.patch"] if strip else FIX["fix.patch"].replace(" a/", " ").replace(" b/", " ")
    app = module_checkout(vc, {**modules(vc, "9.0.0", override=override), "fix.patch": patch})
    append(app.edit("dep") / "a.c", "see MODULE.bazel\n")
    app("save", "--name", "words")
    assert "2.0" not in override_in(app.read("MODULE.bazel"))
    append(app.edit("dep") / "MODULE.bazel", "# ours\n")
    app("save", *how)
    assert 'version = "2.0"' in override_in(app.read("MODULE.bazel"))


def test_rebase_moves_the_version_that_was_held(vc):
    app = module_checkout(vc, modules(vc, "9.0.0"))
    file = app.edit("dep") / "MODULE.bazel"
    append(file, "# ours\n")
    app("save", "--name", "fix")
    app("rebase", "--to", "dep=3.0", "--accept-proposals")
    assert app.read("MODULE.bazel").count('version = "3.0"') == 2
    assert app.files_of("dep", "MODULE.bazel") == module_file("3.0") + "# ours\n"


@pytest.mark.parametrize("release, top, message", [
    ("7.3.2", "", "from release 7.4 on"), ("7.7.1", "# theirs\n", "the registry's copy")])
def test_a_change_that_cannot_reach_the_registrys_module_file_is_refused(vc, release, top, message):
    app = module_checkout(vc, modules(vc, release, top=top))
    append(app.edit("dep") / "MODULE.bazel", "# ours\n")
    assert message in app("save", "--name", "fix", exit=1).stderr
    assert app.changed() == []


@pytest.mark.parametrize("release", [None, "7.7.1", "9.0.0"])
def test_a_recipe_holds_the_version_too(vc, release):
    flags = recipe_for(vc, modules(vc, release), [{"append": "MODULE.bazel", "text": "# ours\n"}])
    vc("apply", "-o", "out", "--registry", vc.folder / "registry", *flags)
    assert 'version = "2.0"' in override_in((vc.folder / "out/app/MODULE.bazel").read_text())


def test_a_vendored_module_does_not_lose_a_change_to_its_module_file(vc):
    steps = [{"append": "MODULE.bazel", "text": "# ours\n"}]
    flags = recipe_for(vc, modules(vc, "7.7.1"), steps, vendor="third_party/dep")
    run = vc("apply", "-o", "out", "--registry", vc.folder / "registry", *flags, exit=1)
    assert "leave `vendor` out" in run.stderr


@pytest.mark.parametrize("release", ["7.7.1", "9.0.0"])
def test_bazel_follows_the_edited_module_file(vc, release):
    bazel = Bazel(release, vc.folder / "bazel", bzlmod=True)
    app = module_checkout(vc, modules(vc, release))
    Library(vc.folder, "extra", {"BUILD": ADDED}).publish(vc.folder / "registry", "1.0")
    append(app.edit("dep") / "MODULE.bazel", 'bazel_dep(name = "extra", version = "1.0")\n')
    append(app.edit("dep") / "BUILD", 'filegroup(name = "all_of", srcs = ["@extra//:added"])\n')
    app("save", "--name", "fix")
    run = bazel(app.root, "query", "deps(@dep//:all_of)", f"--registry=file://{vc.folder}/registry")
    assert "//:added" in run.stdout
