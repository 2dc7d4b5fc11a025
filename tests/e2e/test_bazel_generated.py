"""What rules and extensions get from Bazel: generated files, tags, and the names in labels."""

import pytest

from test_bazel_declarations import Project
from test_deps_bazel import LOAD, OPAQUE, find, urls

WORKSPACE = LOAD + '''load(":rules.bzl", "made")
made(name = "made")
load("@made//sub:version.bzl", "VERSION")
http_file(name = "dep", url = "https://h/" + VERSION)
'''
WRITE = 'ctx.file("sub/version.bzl", "VERSION = \'1\'")'


def generate(vc, *lines):
    rule = "def _made(ctx):\n" + "".join(f"    {line}\n" for line in lines)
    return find(vc, {"WORKSPACE": WORKSPACE, "BUILD": "", "plain.bzl": "VERSION = '1'",
                     "version.tpl": "VERSION = '{a}'", ".bazelversion": "1.2.3\n",
                     "rules.bzl": OPAQUE + rule + "made = repository_rule(_made)\n"})


@pytest.mark.parametrize("lines", [
    [WRITE],
    ['ctx.file(ctx.path("./sub/version.bzl"), "VERSION = \'0\'")', WRITE],
    ['ctx.execute(["uname"])', WRITE, 'ctx.file("other", ctx.os.name)', 'ctx.delete("su")'],
    ['ctx.symlink(Label("//:plain.bzl"), "sub/version.bzl")'],
    ['ctx.template("sub/version.bzl", Label("//:version.tpl"), '
     '{"{a}": "{b}", "{b}": "1", "{c}": opaque})'],
    ['ctx.file("t", "VERSION = \'x\'")', 'ctx.template("sub/version.bzl", "t", {"x": "1"})'],
    ['ctx.file("n", "1")', 'ctx.file("sub/version.bzl", "VERSION = %r" % ctx.read("n"))'],
    ['ctx.file("sub/real.bzl", "V = \'1\'")',
     'ctx.file("sub/version.bzl", "load(\':real.bzl\', \'V\')\\nVERSION = V")'],
    ['ctx.file("sub/version.bzl", "VERSION = %r" % native.bazel_version[0])'],
], ids=range(9))
def test_loads_a_file_that_a_rule_writes(vc, lines):
    found, unresolved = generate(vc, *lines)
    assert (urls(found), unresolved) == ({"dep": "https://h/1"}, [])


@pytest.mark.parametrize("lines", [
    ['ctx.file("BUILD")'],
    ['ctx.file("sub/version.bzl", "VERSION = %r" % ctx.os.name)'],
    ['ctx.file("sub/version.bzl", "VERSION = %r" % ctx.getenv("V", "1"))'],
    [WRITE, 'if "V" in ctx.os.environ: ctx.file("sub/version.bzl", "VERSION = \'2\'")'],
    ['if ctx.which("cc"): return', WRITE],
    [WRITE, 'ctx.execute(["sed", "-i", "s/1/2/", "sub/version.bzl"])'],
    [WRITE, 'ctx.patch(Label("//:a.patch"))'],
    [WRITE, 'ctx.extract(Label("//:a.zip"))'],
    [WRITE, 'ctx.delete("sub")'],
    [WRITE, 'ctx.file(opaque, "")'],
    [WRITE, "opaque(ctx)"],
    ['ctx.template("sub/version.bzl", Label("//:version.tpl"), {"{a}": opaque})'],
    ['ctx.template("sub/version.bzl", Label("//:version.tpl"), opaque)'],
    ['ctx.file("a", "VERSION = \'1\'")', 'ctx.symlink("a", "sub/version.bzl")',
     'ctx.file("a", "")'],
    ['ctx.symlink(Label("@made//sub:version.bzl"), "sub/version.bzl")'],
], ids=range(15))
def test_a_generated_file_that_may_be_otherwise_is_not_known(vc, lines):
    found, unresolved = generate(vc, *lines)
    assert found == {}
    assert any("the URL of dep is not known" in line and "@made" in line for line in unresolved)


def test_lists_the_downloads_of_a_generated_macro(vc):
    macro = LOAD + 'def deps():\n    http_file(name = "dep", url = "https://h/1")\n'
    found, unresolved = find(vc, {
        "WORKSPACE": 'load(":a.bzl", "made")\nmade(name = "made")\n'
                     'load("@made//:deps.bzl", "deps")\ndeps()\n',
        "a.bzl": f'made = repository_rule(lambda ctx: ctx.file("deps.bzl", {macro!r}))\n'})
    assert found["dep"].items() >= {"via": "made", "file": "deps.bzl", "line": 3}.items()
    assert unresolved == []


def test_an_edit_never_goes_into_a_generated_file(vc):
    files = {"a.bzl": 'made = repository_rule(lambda ctx: ctx.file("pin.bzl", "HASH = \'<1>\'"))\n',
             "WORKSPACE": LOAD + 'load(":a.bzl", "made")\nmade(name = "made")\n'
             'load("@made//:pin.bzl", "HASH")\n'
             'http_archive(name = "lib", url = "https://h/lib-1.tar.gz", sha256 = HASH,\n'
             '             strip_prefix = "lib-1")\n'}
    project = Project(vc)
    after = project.edit(files, project.pin())
    assert 'url = "https://h/lib-2.tar.gz", sha256 = "<2>"' in after["WORKSPACE"]
    assert "pin.bzl" not in after and after["a.bzl"] == files["a.bzl"]


def evaluate_in_extension(vc, expression, version, usage=""):
    files = {
        "MODULE.bazel": f'''module(name = "app")
bazel_dep(name = "lib", repo_name = "alias")
local_path_override(module_name = "lib", path = "lib")
deps = use_extension("//:a.bzl", "deps"{usage})
deps.get(url = "u")
''',
        "lib/MODULE.bazel": 'module(name = "lib")\n', "registry/bazel_registry.json": "{}",
        "a.bzl": LOAD + f'''
def _deps(ctx):
    tag = ctx.modules[0].tags.get[0]
    http_file(name = "dep", url = "https://h/%s" % ({expression},))
    named(name = "named")

named = repository_rule(lambda ctx: ctx.download("https://h/" + ctx.name))
get = tag_class({{"url": attr.string(), "count": attr.int()}})
deps = module_extension(_deps, tag_classes = {{"get": get}})
'''}
    if version:
        files[".bazelversion"] = version + "\n"
    found, _ = find(vc, files, "--registry", vc.folder / "tree/registry")
    return {name: url.removeprefix("https://h/") for name, url in urls(found).items()}


@pytest.mark.parametrize("expression, version, value", [
    ('"-".join(dir(tag))', None, "count-url"),
    ('json.encode(tag).replace(\'"\', "")', None, "{count:0,url:u}"),
    ('getattr(ctx, "is_isolated", False)', None, "False"),
    ('ctx.path(Label("@alias//:MODULE.bazel")).exists', None, "True"),
    ('ctx.path(Label("//:lib")).exists', None, None),
    ("native.bazel_version", "8.2.1", "8.2.1"),
    ("native.bazel_version", "latest", None),
    ('Label("//:a").repo_name + Label("//:a").workspace_root + "."', None, "."),
    ('Label("@alias//:a").repo_name', "9.0.0", "lib+"),
    ('Label("@alias//:a").workspace_root', "7.7.1", "external/lib~"),
    ('Label("@alias//:a").repo_name', None, None),
    ('Label("@@%s//:a" % Label("@alias//:b").repo_name) == Label("@alias//:a")', "9.0.0", "True"),
])
def test_an_extension_sees_what_bazel_would_show_it(vc, expression, version, value):
    assert evaluate_in_extension(vc, expression, version).get("dep") == value


@pytest.mark.parametrize("version, name", [("9.0.0", "+deps+named"), ("7.7.1", "_main~deps~named")])
def test_a_rule_is_told_its_canonical_name(vc, version, name):
    assert evaluate_in_extension(vc, "1", version)["named"] == name


def test_whether_a_use_with_isolate_is_isolated_is_not_known(vc):
    assert "dep" not in evaluate_in_extension(vc, "ctx.is_isolated", None, ", isolate = True")
