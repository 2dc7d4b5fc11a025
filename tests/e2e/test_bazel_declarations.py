"""Where the edits of `dependencies:` land in Bazel files."""

import base64

import pytest

from bazel import Bazel
from support import archive_source, read_files, sha256, write_recipe, write_tar
from test_deps_bazel import LOAD, MAYBE, TOOLS
from test_deps_modules import dep, registry

STEPS = {"steps": [{"replace": "a.c", "old": "old", "new": "new"}]}
PATCH = "third_party/vendorctl/lib.patch"
CARRIED = "--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-b\n+B\n"
FILES = {"a.c": "old\n", "b.c": "b\n", "BUILD": "", "MODULE.bazel": 'module(name = "lib")\n'}


class Project:
    """In its files, <1> and <2> are the hashes of lib-1 and lib-2, and <i1> an integrity."""

    def __init__(self, vc):
        self.vc = vc
        self.words = {}
        for v in 1, 2:
            digest = sha256(write_tar(vc.folder / f"mirror/lib-{v}.tar.gz", FILES, f"lib-{v}/"))
            self.words |= {f"<{v}>": digest,
                           f"<i{v}>": "sha256-" + base64.b64encode(bytes.fromhex(digest)).decode()}

    def pin(self, folder="https://h"):
        return {"pin": {"archive": f"{folder}/lib-2.tar.gz", "sha256": self.words["<2>"]}}

    def edit(self, files, entry, exit=0, name="lib"):
        """Gives the files afterwards, or the error."""
        files = {"BUILD": "", "p.patch": CARRIED, **files}
        for word, text in self.words.items():
            files = {path: content.replace(word, text) for path, content in files.items()}
        write_recipe(self.vc.folder / "vendor.yaml", {"app": archive_source(
            self.vc.folder / "app.tar.gz", files, dependencies={name: entry})})
        run = self.vc("apply", "--offline", "--mirror", "mirror", exit=exit)
        files = read_files(self.vc.folder / "app") if exit == 0 else {}
        for word, text in self.words.items():
            files = {path: content.replace(text, word) for path, content in files.items()}
        return files or run.stderr


@pytest.fixture
def project(vc):
    return Project(vc)


def changes(text):
    """Text in which «old→new» marks each change, as it is before and after."""
    parts = [part.split("»") for part in text.split("«")]
    return [parts[0][0] + "".join(change.split("→")[side] + rest for change, rest in parts[1:])
            for side in (0, 1)]


MACROS = LOAD + """
def mirrored(url):
    return ["https://mirror/" + url[8:], url]

def forge(name, version, **kwargs):
    top = "lib-{}".format(version)
    http_archive(name = name, urls = ["https://h/%s.tar.gz" % top], strip_prefix = top, **kwargs)

def pinned(name, **kwargs):
    forge(name, "1", sha256 = "<1>", **kwargs)

def _own(ctx):
    if not ctx.attr.urls[0].startswith("https://mirror/"):
        fail("the mirror comes first")
    ctx.download_and_extract(ctx.attr.urls, sha256 = ctx.attr.sha256, stripPrefix = ctx.attr.top)
    for file in ctx.attr.patch_file:
        ctx.patch(Label(file), strip = 1)

own = repository_rule(_own, attrs = {"urls": attr.string_list(), "sha256": attr.string(),
                                     "top": attr.string(), "patch_file": attr.string_list()})
"""
HEAD = LOAD + 'load(":macros.bzl", "forge", "mirrored", "own", "pinned")\n'
OWN = 'own(name = "lib", urls = mirrored("https://h/lib-1.tar.gz"), sha256 = "<1>", top = "lib-1"'


def check(project, text, entry):
    before, after = changes(HEAD + text + "\n")
    files = project.edit({"WORKSPACE": before, "macros.bzl": MACROS}, entry)
    assert (files["WORKSPACE"], files["macros.bzl"]) == (after, MACROS)


@pytest.mark.parametrize("text", [
    'V = "«1→2»"  # kept\nH = "«<1>→<2>»"\nown(name = "lib", sha256 = H, top = "lib-" + V,\n'
    '    urls = mirrored("https://h/lib-{v}.tar.gz".format(v = V)))',
    'forge("lib", "«1→2»", sha256 = "«<1>→<2>»")\nforge("other", "1")',
    'V = "1"\nforge("lib", «V→"2"», sha256 = "«<1>→<2>»")\nforge("other", V)',
    'V = "1"\nhttp_file(name = "other", url = V)\n'
    'http_archive(name = "lib", sha256 = "«<1>→<2>»", strip_prefix = «"lib-" + V→"lib-2"»,\n'
    '    url = «"https://h/lib-%s.tar.gz" % V→"https://h/lib-2.tar.gz"»)',
    '[forge(n, **pin) for n, pin in {"lib": dict(version = "«1→2»", sha256 = "«<1>→<2>»"),\n'
    '                                "other": dict(version = "1")}.items()]',
    'forge("lib", "«1→2»", integrity = "«<i1>→<i2>»")',
    'forge("lib", "«1→2»"«→, sha256 = "<2>"»)',
    'http_archive(name = "lib", sha256 = "«<1>→<2>»", urls = [\n'
    '    "https://mirror/h/lib-«1→2».tar.gz",  # kept\n    "https://h/lib-«1→2».tar.gz",\n'
    '], strip_prefix = "lib-«1→2»")',
    'http_archive(name = "lib", sha256 = "«<1>→<2>»", strip_prefix = "lib-«1→2»",\n'
    '    urls = [«"https://x/old.tar.gz", →»"https://h/lib-«1→2».tar.gz"])',
], ids=["variables", "macro", "shared argument", "shared variable", "table", "integrity", "no hash",
        "mirror", "stale URL"])
def test_a_pin_lands_where_it_was_written_unless_that_is_shared(project, text):
    check(project, text, project.pin())


def test_a_pin_at_another_host_keeps_the_mirror_that_the_rule_demands(project):
    check(project, 'own(name = "lib", urls = mirrored("https://«h/lib-1→fork/x/lib-2».tar.gz"),\n'
          '    sha256 = "«<1>→<2>»", top = "lib-«1→2»")', project.pin("https://fork/x"))


def test_a_pin_that_cannot_be_told_apart_names_the_other_download(project):
    text = HEAD + '[forge(name, "1", sha256 = "<1>") for name in ("lib", "twin")]\n'
    said = project.edit({"WORKSPACE": text, "macros.bzl": MACROS}, project.pin(), exit=1)
    assert "WORKSPACE:3" in said and "twin" in said


@pytest.mark.parametrize("text", [
    OWN + f'«→, patch_file = ["//:{PATCH}"]»)',
    OWN + f', patch_file = ["//:p.patch"«→, "//:{PATCH}"»])',
    f'forge("lib", "1", sha256 = "<1>"«→, patches = ["//:{PATCH}"]»)\nforge("other", "1")',
    'P = ["//:p.patch"]\nforge("other", "1", patches = P)\n'
    f'forge("lib", "1", sha256 = "<1>", patch_args = ["-p1"], patches = P«→ + ["//:{PATCH}"]»)',
    f'[forge(n, "1", **pin) for n, pin in {{"other": {{}},\n'
    f'    "lib": {{"sha256": "<1>"«→, "patches": ["//:{PATCH}"]»}}}}.items()]',
    f'T = [dict(name = "lib", sha256 = "<1>"«→, patches = ["//:{PATCH}"]»), dict(name = "other")]\n'
    '[forge(r["name"], "1", sha256 = r.get("sha256"), patches = r.get("patches", [])) for r in T]',
    f'pinned("lib"«→, patches = ["//:{PATCH}"]»)\npinned("other")',
], ids=["first", "next", "macro", "shared list", "spread row", "row", "macro with the pin"])
def test_a_patch_goes_to_the_attribute_that_the_rule_applies(project, text):
    check(project, text, STEPS)


@pytest.mark.parametrize("text", [
    OWN + ', patch_file = [«"//:p.patch"→»])',
    OWN + ', patch_file = [] + [«str(Label("//:p.patch"))→»])',
    'P = ["//:p.patch"]\nforge("other", "1", patches = P)\n' + OWN + ", patch_file = «P→[]»)",
], ids=["literal", "label", "shared list"])
def test_a_dropped_patch_leaves_only_this_declaration(project, text):
    check(project, text, {"drop_patches": ["p.patch"]})


def test_a_pin_takes_out_a_type_that_no_longer_fits(project):
    check(project, 'forge("lib", "«1→2»", «type = "zip", →»sha256 = "«<1>→<2>»")', project.pin())


def test_add_prefix_is_part_of_the_paths(project):
    files = {"WORKSPACE": HEAD + 'forge("lib", "1", sha256 = "<1>", add_prefix = "in")\n',
             "macros.bzl": MACROS}
    steps = {"steps": [{"replace": "in/a.c", "old": "old", "new": "new"}]}
    assert "+++ in/a.c" in project.edit(files, steps)[PATCH]
    assert project.edit(files, {**steps, "vendor": "v"})["v/in/a.c"] == "new\n"


@pytest.mark.parametrize("files, said", [
    ({"WORKSPACE": LOAD + 'load("@x//:v.bzl", "V")\nhttp_archive(name = "lib", url = V)'},
     "WORKSPACE:3: the URL of lib"),
    ({"MODULE.bazel": dep("lib", "1")}, "MODULE.bazel:1: the module lib"),
    ({"CMakeLists.txt": "FetchContent_Declare(lib URL u/${V})"}, "CMakeLists.txt:1: lib: URL"),
])
def test_an_unresolved_declaration_is_named_with_its_reason(project, files, said):
    assert said in project.edit(files, STEPS, exit=1)


def test_a_patchs_label_names_a_package_that_exists(project):
    files = project.edit({"WORKSPACE": HEAD + OWN + ")\n", "macros.bzl": MACROS,
                          "third_party/BUILD": ""}, STEPS)
    assert '"//third_party:vendorctl/lib.patch"' in files["WORKSPACE"]


def test_vendoring_one_of_a_loop_declares_it_first(project):
    before, after = changes(
        'workspace(name = "w")\n«→local_repository(\n    name = "lib",\n    path = "v",\n)\n\n»'
        + HEAD + '[forge(name, "1", sha256 = "<1>") for name in ("lib", "twin")]\n')
    files = project.edit({"WORKSPACE": before, "macros.bzl": MACROS}, {"vendor": "v"})
    assert (files["WORKSPACE"], files["v/WORKSPACE"]) == (after, "")


def module_project(project, text):
    archive = project.vc.folder / "mirror/lib-1.tar.gz"
    files = registry({"lib@1": ""}, url=f"file://{archive}", integrity="<i1>", strip_prefix="lib-1")
    return {"MODULE.bazel": dep("lib", "1") + text,
            ".bazelrc": "common --registry=file://%workspace%/r\n",
            **{f"r/{path}": content for path, content in files.items()}}


OVERRIDE = 'single_version_override(module_name = "lib", patch_strip = 1, patches = [%s])\n'


@pytest.mark.parametrize("text, entry", [
    ('«→\nsingle_version_override(\n    module_name = "lib",\n    patch_strip = 1,\n'
     f'    patches = ["//:{PATCH}"],\n)\n»', STEPS),
    (OVERRIDE % f'"//:p.patch"«→, "//:{PATCH}"»', STEPS),
    ("«" + OVERRIDE % '"//:p.patch"' + "→»", {"drop_patches": ["p.patch"]}),
    ("«" + OVERRIDE % "" + '→local_path_override(\n    module_name = "lib",\n'
     '    path = "v",\n)\n»', {"vendor": "v"}),
    ("«" + OVERRIDE % '"//:p.patch"' + '→archive_override(\n    module_name = "lib",\n'
     '    integrity = "<i2>",\n    strip_prefix = "lib-2",\n'
     '    urls = ["https://h/lib-2.tar.gz"],\n'
     '    patches = ["//:p.patch"],\n    patch_strip = 1,\n)\n»', None),
], ids=["first patch", "next patch", "drop", "vendor", "pin"])
def test_a_module_is_changed_through_an_override(project, text, entry):
    before, after = changes(text)
    files = project.edit(module_project(project, before), entry or project.pin())
    assert files["MODULE.bazel"] == dep("lib", "1") + after


@pytest.mark.parametrize("version", ["7.7.1", "9.0.0"])
def test_bazel_takes_a_vendored_download_of_an_extension(project, version):
    bazel = Bazel(version, project.vc.folder / "bazel", bzlmod=True)
    project.edit({
        "MODULE.bazel": 'use_repo(use_extension("//:e.bzl", "e"), "lib")\n',
        "e.bzl": f'"""Doc."""\n{MAYBE}load("{TOOLS}:http.bzl", "http_archive")\n'
                 'def _e(_):\n'
                 '    maybe(http_archive, name = "lib", url = "https://h/lib-1.tar.gz",\n'
                 '          sha256 = "<1>", strip_prefix = "lib-1")\ne = module_extension(_e)\n'
    }, {"vendor": "v", **STEPS})
    assert (bazel.fetch(project.vc.folder / "app", "lib")["lib"] / "a.c").read_text() == "new\n"
