"""Edits to Bazel declarations follow the way in which the project writes them."""

import pytest

from support import sha256, write_tar
from test_bazel_declarations import CARRIED, FILES, HEAD, MACROS, PATCH, STEPS, Project, changes

DROP = {"drop_patches": ["p.patch"]}


@pytest.fixture
def project(vc):
    return Project(vc)


def check(project, marked, entry):
    """`marked` is {path: text with «old→new»}, or the rest of a WORKSPACE."""
    if isinstance(marked, str):
        marked = {"WORKSPACE": HEAD + marked + "\n"}
    files = project.edit({"macros.bzl": MACROS,
                          **{path: changes(text)[0] for path, text in marked.items()}}, entry)
    assert {path: files[path] for path in marked} == {
        path: changes(text)[1] for path, text in marked.items()}


def pin_to(project, name, top="lib/"):
    digest = sha256(write_tar(project.vc.folder / "mirror" / name, FILES, top))
    project.words["<new>"] = digest
    return {"pin": {"archive": f"https://h/{name}", "sha256": digest}}


def archive(url, more=""):
    return (f'http_archive(name = "lib", url = {url}, strip_prefix = "lib",\n'
            f'    sha256 = "«<1>→<new>»"{more})')


@pytest.mark.parametrize("text", [
    "V = '«1.2→1.2.1»'\n" + archive('"https://h/lib-" + V + ".tar.gz"'),
    'TAG = "Release_«1_2→1_2_1»"\n'
    + archive('"https://h/lib-%s.tar.gz" % TAG[8:].replace("_", ".")'),
    'ROW = "lib «1.2→1.2.1»"\n' + archive('"https://h/%s-%s.tar.gz" % tuple(ROW.split(" "))'),
    archive('"https://h/lib-«1.2→1.2.1».tar.gz"', ', type = "tgz"'),
    "# https://h/releases/v«1.2→1.2.1»\n" + archive('"https://h/lib-«1.2→1.2.1».tar.gz"'),
    "# 1.2 was the first with a BUILD file.\n" + archive('"https://h/lib-«1.2→1.2.1».tar.gz"'),
    'V = "«1.2→1.2.1»"  # «1.2→1.2.1» has "#3"\n' + archive('"https://h/lib-%s.tar.gz" % V'),
    archive('"https://h/lib-«1.2→1.2.1».tar.gz"') + "  # ubuntu-22.04",
], ids=["longer version", "tag", "split", "type", "link", "sentence", "comment", "platform"])
def test_a_pin_changes_the_version_and_no_more(project, text):
    check(project, text, pin_to(project, "lib-1.2.1.tar.gz"))


@pytest.mark.parametrize("version, file", [("«3.12→3.13»", "313"), ("«1.2.9→1.3.0»", "130")])
def test_a_version_that_the_url_has_without_dots_changes_where_it_is_written(
        project, version, file):
    text = f'V = "{version}"\n' + archive('"https://h/lib-%s.tar.gz" % V.replace(".", "")')
    check(project, text, pin_to(project, f"lib-{file}.tar.gz"))


@pytest.mark.parametrize("rows, text", [
    ('json.decode(TEXT)', '[["other", "1.2", ""],\n ["lib", "«1.2→1.3»", "«<1>→<new>»"]]\n'),
    ('[line.split(";") for line in TEXT.splitlines()]', "other;1.2;\nlib;«1.2→1.3»;«<1>→<new>»\n"),
], ids=["JSON", "text"])
def test_a_pin_lands_in_the_list_that_an_extension_reads(project, rows, text):
    check(project, {
        "MODULE.bazel": 'use_repo(use_extension("//:e.bzl", "e"), "lib")\n',
        "e.bzl": HEAD + f"""
def _e(ctx):
    TEXT = ctx.read(Label("//:pins"))
    for name, version, sha256 in {rows}:
        http_archive(name = name, url = "https://h/%s-%s.tar.gz" % (name, version),
                     sha256 = sha256, strip_prefix = name)
e = module_extension(_e)
""", "pins": text}, pin_to(project, "lib-1.3.tar.gz"))


FORGE = """
def archive(name, ref, sha256, extra_patches = []):
    urls = [host + "%s-%s.tar.gz" % (name, ref[1:]) for host in ["https://h/", "https://m/x/"]]
    http_archive(name = name, urls = urls, sha256 = sha256, strip_prefix = name + "-" + ref[1:],
                 patches = ["@//third_party" + p for p in extra_patches], patch_args = ["-p1"])
"""


def forge_project(call):
    return {"forge.bzl": HEAD + FORGE, "third_party/BUILD": "", "third_party/p.patch": CARRIED,
            "WORKSPACE": 'load(":forge.bzl", "archive")\n'
            f'archive("other", "v1", "<1>", extra_patches = [":p.patch"])\n{call}\n'}


def test_a_macro_that_computes_its_urls_gets_a_new_ref(project):
    check(project, forge_project('archive("lib", "v«1→2»", "«<1>→<2>»")'), project.pin())


@pytest.mark.parametrize("rest, entry", [
    ('«→, extra_patches = [":vendorctl/lib.patch"]»', STEPS),
    (', extra_patches = [":p.patch"«→, ":vendorctl/lib.patch"»]', STEPS),
    (', extra_patches = [«":p.patch"→»]', DROP),
], ids=["first", "next", "drop"])
def test_a_macro_that_maps_its_labels_gets_short_ones(project, rest, entry):
    check(project, forge_project(f'archive("lib", "v1", "<1>"{rest})'), entry)


@pytest.mark.parametrize("text", [
    f'forge("lib", "1", sha256 = "<1>", patch_args = ["-p1"],\n'
    f"    patches = [Label('@//:p.patch')«→, Label('@//:{PATCH}')»])",
    'forge("other", "1", patches = ["@//:p.patch"], patch_args = ["-p1"])\n'
    f'forge("lib", "1", sha256 = "<1>"«→, patches = ["@//:{PATCH}"], patch_args = ["-p1"]»)',
    f'[forge(n, "1", sha256 = "<1>"«→, patches = ["//:{PATCH}"] if n == "lib" else []»)\n'
    ' for n in ("lib", "other")]',
], ids=["label", "strip level", "loop"])
def test_a_new_patch_is_written_like_the_others(project, text):
    check(project, text, STEPS)


def test_the_last_patch_takes_its_arguments_along(project):
    check(project, 'forge("lib", "1", «patch_args = ["-p1"], patches = ["//:p.patch"], →»'
          'sha256 = "<1>")', DROP)


@pytest.mark.parametrize("names, entry", [
    (f'"p.patch", «→"{PATCH}", »"z.h"', STEPS), ('«"p.patch", →»"z.h"', DROP)], ids=["add", "drop"])
def test_a_package_that_exports_its_patches_goes_on_doing_so(project, names, entry):
    files = project.edit({
        "WORKSPACE": HEAD + 'forge("lib", "1", sha256 = "<1>", patches = ["//:p.patch"],\n'
                            '      patch_args = ["-p1"])\n',
        "macros.bzl": MACROS, "BUILD": f"exports_files([{changes(names)[0]}])\n"}, entry)
    assert files["BUILD"] == f"exports_files([{changes(names)[1]}])\n"


def test_a_name_that_is_made_from_the_version_is_refused(project):
    text = HEAD + 'V = "1"\nforge("lib" + V, V, sha256 = "<1>")\n'
    files = {"WORKSPACE": text, "macros.bzl": MACROS}
    assert "its name is made from its version" in project.edit(files, project.pin(), 1, "lib1")


@pytest.mark.parametrize("old_top, new_top, prefix", [
    ("", "lib-2/", '«→,\n    strip_prefix = "lib-2"»'),
    ("lib-1/", "", '«, strip_prefix = "lib-1"→»'),
    ("lib-1/", "lib-2/", ""),
], ids=["gains a top folder", "loses it", "never stripped it"])
def test_the_prefix_follows_the_archives_top_folder(project, old_top, new_top, prefix):
    old = write_tar(project.vc.folder / "mirror/old.tar.gz", {**FILES, "old": ""}, old_top)
    project.words["<old>"] = sha256(old)
    check(project, 'http_archive(name = "lib", url = "https://h/«old→new».tar.gz",\n'
          f'    sha256 = "«<old>→<new>»"{prefix})', pin_to(project, "new.tar.gz", new_top))
