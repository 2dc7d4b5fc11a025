"""The ways in which a Bazel rule applies a patch: each is followed, or named as not understood."""

import pytest

from bazel import Bazel
from support import sha256, write_files, write_tar
from test_bazel_repositories import archive, change, verdicts
from test_deps_bazel import LOAD, OPAQUE, TOOLS, find

FIX = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n"
FILES = {"f": "old\n", "sub/f": "old\n", "own.patch": FIX}
TREE = {"BUILD": "", "fix.patch": FIX, "more.patch": change("sub/f", "old", "new"),
        "apply.sh": '#!/bin/sh\npatch -p1 <own.patch\n'}
LABEL = 'Label("//:fix.patch")'
PATH = f"ctx.path({LABEL})"


def with_attributes(vc, attributes):
    return {**TREE, "WORKSPACE": LOAD + archive(vc, "dep", FILES, attributes)}


def with_rule(vc, body):
    path = write_tar(vc.folder / "dep.tgz", {"BUILD": "", **FILES})
    lines = [f'ctx.download_and_extract("file://{path}", sha256 = "{sha256(path)}", '
             'stripPrefix = "top")', *body.split("\n")]
    return {**TREE, "WORKSPACE": 'load("//:r.bzl", "r")\nr(name = "dep")\n',
            "r.bzl": f'load("{TOOLS}:utils.bzl", "patch")\ndef _r(ctx):\n'
                     + "".join(f"    {line}\n" for line in lines) + "r = repository_rule(_r)\n"}


def assert_followed(vc, files, labels=("//:fix.patch",)):
    found, unresolved = find(vc, files)
    assert (found["dep"]["patches"], found["dep"]["patches_known"]) == (list(labels), True)
    assert unresolved == []
    assert verdicts(vc, files) == ["dep clean"] * len(labels)


def assert_unread(vc, files, words):
    found, unresolved = find(vc, files)
    assert (found["dep"]["patches"], found["dep"]["patches_known"]) == ([], False)
    assert len(unresolved) == 1 and words in unresolved[0]
    assert "error" in vc("check", vc.folder / "tree", "--offline", exit=1).stdout


FOLLOWED_ATTRIBUTES = [
    'patch_args = ["-p", "1", "-N"]', 'patch_args = ["-Nsp1", "-d", "."]',
    'patch_args = ["--strip=1", "--fuzz=2"]', 'patch_tool = "patch -p1", patch_args = ["-s"]',
    'patch_tool = "git", patch_args = ["apply"]', 'patch_tool = "git apply", patch_args = ["-p1"]',
    'patch_args = ["-p1"], patch_cmds = ["echo patch >x.patch", "mkdir -p patch"]']
FOLLOWED_BODIES = [
    f'ctx.execute(["patch", "-p1", "-i", {PATH}])',
    f'ctx.execute(["git", "apply", "--check", {PATH}])\nctx.execute(["git", "apply", {PATH}])',
    f'ctx.symlink({LABEL}, "x.patch")\nctx.patch("x.patch", 1)',
    f'ctx.template("x", {LABEL})\nctx.patch(ctx.path("x"), strip = 1)\nctx.delete("x")',
    f'ctx.symlink({PATH}, "x")\nctx.execute(["true"])\nctx.execute(["git", "apply", "./x"])',
    f'if not ctx.os.environ.get("PLAIN"):\n    ctx.patch({LABEL}, 1)',
    f'patch(ctx, [{LABEL}], patch_args = ["-p1"])']


@pytest.mark.parametrize("attributes", FOLLOWED_ATTRIBUTES)
def test_plain_tools_and_arguments_are_followed(vc, attributes):
    assert_followed(vc, with_attributes(vc, 'patches = ["//:fix.patch"], ' + attributes))


@pytest.mark.parametrize("body", FOLLOWED_BODIES)
def test_a_rules_plain_commands_and_links_are_followed(vc, body):
    assert_followed(vc, with_rule(vc, body))


def test_bazel_applies_what_is_followed(vc):
    files = {**TREE, "WORKSPACE": LOAD}
    for i, attributes in enumerate(FOLLOWED_ATTRIBUTES):
        more = f'patches = ["//:fix.patch"], {attributes}'
        files["WORKSPACE"] += archive(vc, f"a{i}", FILES, more)
    for i, body in enumerate(FOLLOWED_BODIES):
        files[f"r{i}.bzl"] = with_rule(vc, body)["r.bzl"]
        files["WORKSPACE"] += f'load("//:r{i}.bzl", r{i} = "r")\nr{i}(name = "r{i}")\n'
    names = list(find(vc, files)[0])
    assert len(names) == len(FOLLOWED_ATTRIBUTES + FOLLOWED_BODIES)
    folders = Bazel("7.7.1", vc.folder / "bazel").fetch(vc.folder / "tree", *names)
    assert {(folder / "f").read_text() for folder in folders.values()} == {"new\n"}


def test_each_link_leads_to_its_own_patch(vc):
    assert_followed(vc, with_rule(
        vc, f'ctx.symlink({LABEL}, "1")\nctx.symlink(Label("//:more.patch"), "2")\n'
            'ctx.patch("1", 1)\nctx.patch("2")'), ["//:fix.patch", "//:more.patch"])


def test_git_gets_bazels_default_strip_level(vc):
    files = with_attributes(vc, 'patches = ["//:more.patch"], patch_tool = "git apply"')
    assert_followed(vc, files, ["//:more.patch"])


def test_check_names_an_option_that_lets_more_fit(vc):
    files = with_attributes(vc, 'patches = ["//:fix.patch"], patch_args = ["-p1", "-l"]')
    run = vc("check", write_files(vc.folder / "tree", files), "--offline")
    assert "the patch option -l, which is not checked" in run.stderr


@pytest.mark.parametrize("attributes", [
    'patch_args = ["-p1", "-d", "sub"]', 'patch_args = ["-p1", "--directory=sub"]',
    'patch_args = ["-Rp1"]', 'patch_args = ["-p1", "--reverse"]', 'patch_args = ["-p1", "-F0"]',
    'patch_args = ["-p1", "sub/f"]', 'patch_args = ["-N"]', 'patch_tool = "cat > f"',
    'patch_tool = "./digit.sh"', 'patch_tool = "git", patch_args = ["apply", "--exclude=f"]'])
def test_other_tools_and_arguments_are_not_understood(vc, attributes):
    assert_unread(vc, with_attributes(vc, 'patches = ["//:fix.patch"], ' + attributes),
                  "< //:fix.patch")


@pytest.mark.parametrize("command", [
    "patch -p1 < own.patch", "cd sub && /usr/bin/patch <../own.patch", "cat own.patch | patch",
    "git -C sub apply ../own.patch", "for p in *.patch; do git am $p; done", "patch f own.patch",
    "$PATCH -p1 -i own.patch"])
@pytest.mark.parametrize("attribute", ["patch_cmds", "patch_cmds_win"])
def test_patch_cmds_that_patch_are_not_taken_for_none(vc, attribute, command):
    assert_unread(vc, with_attributes(vc, f'{attribute} = ["true", "{command}"]'), command)


@pytest.mark.parametrize("attribute", ["patch_cmds", "patches", "patch_args"])
def test_an_attribute_that_is_not_known_is_not_taken_for_none(vc, attribute):
    more = 'patches = ["//:fix.patch"], ' * (attribute == "patch_args")
    files = with_attributes(vc, f"{more}{attribute} = opaque")
    found, unresolved = find(vc, {**files, "WORKSPACE": OPAQUE + files["WORKSPACE"]})
    assert not found["dep"]["patches_known"] and unresolved


@pytest.mark.parametrize("body, words", [
    (f'ctx.execute(["patch", "-p1", "-i", {PATH}], working_directory = "sub")', "fix.patch"),
    (f'ctx.execute(["git", "apply", "-R", {PATH}])', "git apply -R fix.patch"),
    (f'ctx.execute(["patch", "-p1", "-i", str({PATH})])', "not known"),
    ('line = "patch -p1 < %s" % ctx.path("own.patch")\nctx.execute(["sh", "-c", line])', "sh -c"),
    ('ctx.execute([ctx.which("patch"), "-p1", "-i", "own.patch"])', "-i own.patch"),
    ('ctx.execute(["git", "apply", "own.patch"])', "own.patch"),
    ('ctx.execute(["sh", ctx.path(Label("//:apply.sh"))])', "sh apply.sh"),
    ('ctx.file("go.sh", "git apply own.patch")\nctx.execute(["./go.sh"])', "./go.sh"),
    (f'ctx.execute(["python3", "tool.py", {PATH}])', "may apply fix.patch"),
    (f'ctx.symlink({LABEL}, "x")\nctx.delete("x")\nctx.file("x", "")\nctx.patch("x")', "writes"),
    (f'ctx.template("x", {LABEL}, {{"new": "newer"}})\nctx.patch("x", 1)', "writes"),
    (f'if ctx.os.name == "linux":\n    ctx.patch({LABEL}, 1)', "not known")])
def test_a_rules_other_ways_to_patch_are_not_understood(vc, body, words):
    assert_unread(vc, with_rule(vc, body), words)


def test_other_commands_are_no_patches(vc):
    found, unresolved = find(vc, with_rule(
        vc, '"""Does not run patch -p1."""\nctx.execute([ctx.which("make"), "dispatch", "-s"])'))
    assert found["dep"]["patches_known"] and unresolved == []


@pytest.mark.parametrize("body", [
    f'if ctx.os.environ.get("FIX"):\n    ctx.patch({LABEL}, 1)',
    f'if "FIX" in ctx.os.environ:\n    patch(ctx, [{LABEL}], patch_args = ["-p1"])',
    f'if ctx.getenv("FIX") == "1":\n    ctx.execute(["git", "apply", {PATH}])',
    f'for p in [{LABEL}] if ctx.getenv("FIX") else []:\n    ctx.patch(p, 1)'])
def test_a_patch_under_a_variable_is_named_unless_the_bazelrc_sets_it(vc, body):
    files = with_rule(vc, body)
    assert_unread(vc, files, "depending on the environment")
    found, _ = find(vc, {**files, ".bazelrc": "common --repo_env=FIX=1\n"})
    assert found["dep"]["patches"] == ["//:fix.patch"]


@pytest.mark.parametrize("body, known", [
    ('http_archive(PIN, patches = ["//:fix.patch"] if ctx.getenv("FIX") else [])', False),
    ('if ctx.getenv("FIX"):\n        http_archive(PIN, patches = ["//:fix.patch"])\n'
     '    else:\n        http_archive(PIN)', False),
    ('more = {}\n    if ctx.getenv("FIX"):\n        more["patches"] = ["//:fix.patch"]\n'
     '    http_archive(PIN, **more)', True)])
def test_an_extensions_patch_under_a_variable_is_named(vc, body, known):
    pin = archive(vc, "dep", FILES).removeprefix("http_archive(").removesuffix(", )\n")
    files = {**TREE, "MODULE.bazel": 'use_repo(use_extension("//:e.bzl", "e"), "dep")\n',
             "e.bzl": f'{LOAD}def _e(ctx):\n    {body.replace("PIN", pin)}\n'
                      'e = module_extension(_e)\n'}
    found, unresolved = find(vc, files)
    assert (found["dep"]["patches"], found["dep"]["patches_known"]) == ([], known)
    assert len(unresolved) == 1 and "depending on the environment" in unresolved[0]
    found, _ = find(vc, {**files, ".bazelrc": "build --repo_env FIX=1\n"})
    assert found["dep"]["patches"] == ["//:fix.patch"]
