"""What is written into a checkout is spelled as the project spells it: URLs and patches' names."""

import re
import shutil

import pytest

from checkout import CMAKE, HTTP, Checkout, Library, cmake_project, workspace
from support import git, sha256
from upstream import change, lines

TAGS = pytest.mark.parametrize("old, new", [("1.0", "v2.0"), ("v1.0", "2.0"),
                                            ("release-1.0", "v2.0")])
HOST = "https://github.com/acme"
MIRROR = "https://mirror.example.org"


def retagged(folder, old, new):
    """A library whose releases 1.0 and 2.0 have just those tags."""
    dep = Library(folder)
    dep.release("2.0", {"a.c": lines(n3="three")})
    for version, tag in (("1.0", old), ("2.0", new)):
        if tag != f"v{version}":
            git(dep.repo, "tag", tag, f"v{version}")
            git(dep.repo, "tag", "-d", f"v{version}")
            shutil.copy(dep.archive(version), dep.archive(version).with_name(f"{tag}.tar.gz"))
    return dep


def moved(text, dep, old, new):
    return text.replace(f'"{old}"', f'"{new}"', 1).replace(sha256(dep.archive("1.0")),
                                                           sha256(dep.archive("2.0")))


@TAGS
@pytest.mark.parametrize("file", ["tag", 'name + "-" + tag', "version"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_only_a_macros_arguments_change_when_the_tag_gets_another_form(vc, tmp_path, old, new,
                                                                       file, is_shared):
    dep = retagged(tmp_path, old, new)
    macro = HTTP + f'''def hosted(name, tag, sha256):
    version = tag.removeprefix("v").removeprefix("release-")
    http_archive(name = name, sha256 = sha256, strip_prefix = name + "-" + version, urls = [
        "{HOST}/{{}}/archive/refs/tags/{{}}.tar.gz".format(name, tag),
        "{MIRROR}/{{}}/{{}}.tar.gz".format(name, {file}),
    ])
'''
    text = f'load("//:m.bzl", "hosted")\nhosted("dep", "{old}", "{sha256(dep.archive("1.0"))}")\n'
    text += f'hosted("other", "{old}", "{"0" * 64}")\n' * is_shared
    app = Checkout(vc, {"WORKSPACE": text, "BUILD": "", "m.bzl": macro})
    app("rebase", "--to", f"dep={new}")
    assert app.changed() == ["WORKSPACE"]
    assert app.read("WORKSPACE") == moved(text, dep, old, new)


@TAGS
@pytest.mark.parametrize("file", ["${tag}", "${name}-${tag}"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_only_a_functions_arguments_change_when_the_tag_gets_another_form(vc, tmp_path, old, new,
                                                                          file, is_shared):
    dep = retagged(tmp_path, old, new)
    app = cmake_project(vc, f'''function(hosted name tag hash)
  FetchContent_Declare(${{name}}
    URL {HOST}/${{name}}/archive/refs/tags/${{tag}}.tar.gz {MIRROR}/${{name}}/{file}.tar.gz
    URL_HASH SHA256=${{hash}})
endfunction()
hosted(dep "{old}" {sha256(dep.archive("1.0"))})
''', f'hosted(other "{old}" {"0" * 64})\n' * is_shared)
    text = app.read("CMakeLists.txt")
    app("rebase", "--to", f"dep={new}")
    assert app.read("CMakeLists.txt") == moved(text, dep, old, new)


@pytest.mark.parametrize("word", ["v", "release-"])
@pytest.mark.parametrize("file, text", [
    ("WORKSPACE", HTTP + 'V = "1.0"\nhttp_archive(name = "dep", sha256 = "HASH",\n'
     '    strip_prefix = "dep-" + V, urls = ["TAGS/WORD{}.tar.gz".format(V)])\n'),
    ("WORKSPACE", HTTP + 'V = "1.0"\nhttp_archive(name = "dep", sha256 = "HASH",\n'
     '    strip_prefix = "dep-" + V, url = "TAGS/WORD" + V + ".tar.gz")\n'),
    ("CMakeLists.txt", CMAKE + 'set(V "1.0")\n'
     "FetchContent_Declare(dep URL TAGS/WORD${V}.tar.gz URL_HASH SHA256=HASH)\n"),
    ("CMakeLists.txt", CMAKE + 'set(V "1.0")\n'
     f"FetchContent_Declare(dep GIT_REPOSITORY {HOST}/dep.git GIT_TAG WORD${{V}})\n"),
], ids=["format", "sum", "url", "clone"])
def test_a_version_variable_moves_when_the_tag_loses_its_word(vc, tmp_path, word, file, text):
    dep = retagged(tmp_path, f"{word}1.0", "2.0")
    text = text.replace("TAGS", f"{HOST}/dep/archive/refs/tags")
    text = re.sub(r"\bHASH\b", sha256(dep.archive("1.0")), text)
    app = Checkout(vc, {file: text.replace("WORD", word), "BUILD": ""})
    app("rebase", "--to", "dep=2.0")
    assert app.read(file) == moved(text.replace("WORD", ""), dep, "1.0", "2.0")


@TAGS
def test_a_mirror_with_the_code_hosts_file_name_gets_the_new_one(vc, tmp_path, old, new):
    dep = retagged(tmp_path, old, new)

    def urls(tag):
        return [f"{HOST}/dep/archive/refs/tags/{tag}.tar.gz", f"{MIRROR}/dep/{tag}.tar.gz"]
    app = workspace(vc, f'http_archive(name = "dep", urls = {urls(old)}, strip_prefix = "dep-1.0",'
                        f' sha256 = "{sha256(dep.archive("1.0"))}")\n')
    app("rebase", "--to", f"dep={new}")
    assert app.declared("dep")["urls"] == urls(new)


def patched_project(vc, dep, patches, name="dep"):
    """Declares `dep` as `name`, and a download for each other key of `patches`."""
    others = [dep.bazel(*paths, name=other).replace("acme/dep", f"acme/{other}")
              .replace(sha256(dep.archive("1.0")), f"{number:064}")
              for number, (other, paths) in enumerate(patches.items()) if other != name]
    app = workspace(vc, *others, dep.bazel(*patches.get(name, ()), name=name),
                    files={path: change(n5="five") for paths in patches.values() for path in paths})
    (app.edit(name) / "new.c").write_text("new\n")
    return app


@pytest.mark.parametrize("name, patches, path", [
    ("dep", {"com_acme_codec_v2": ["patches/codec_v2/0001-a.patch"]},
     "patches/dep/0001-mark.patch"),
    ("dep", {"codec_previous": ["patches/codec_v3/a.patch"]}, "patches/dep/mark.patch"),
    ("com_acme_dep", {"sqlite3": ["deps/sqlite/patches/a.patch"]}, "deps/dep/patches/mark.patch"),
    ("dep", {"helper": ["ext/codec/a.patch"], "com_acme_codec": ["ext/codec/b.patch"]},
     "ext/dep/mark.patch"),
    ("dep", {"bazel_skylib": ["bazel/a.patch"]}, "bazel/mark.patch"),
    ("dep", {"one": ["patches/0001-a.patch"], "two": ["patches/0002-b.patch"]},
     "patches/0003-mark.patch"),
    ("dep", {"one": ["ext/one.patch"], "two": ["ext/two_fix.patch"]}, "ext/dep_mark.patch"),
    ("com_acme_dep", {"com_acme_codec": ["ext/codec.patch"]}, "ext/dep-mark.patch"),
    ("com_acme_dep", {"com_acme_dep": ["ext/dep_fix.patch"]}, "ext/dep_mark.patch"),
    ("dep", {"one": ["ext/one_fix.patch"], "dep": ["ext/dep.patch"]}, "ext/dep_mark.patch"),
    ("dep", {"dep": ["ext/dep/dep.patch"]}, "ext/dep/mark.patch"),
])
def test_a_new_patch_is_placed_and_named_as_the_others_are(vc, tmp_path, name, patches, path):
    app = patched_project(vc, Library(tmp_path), patches, name)
    app("save", "--name", "mark")
    assert app.changed() == ["WORKSPACE", path]


@pytest.mark.parametrize("user", ["dep", "other"])
def test_amending_is_suggested_only_for_the_dependencys_own_patch(vc, tmp_path, user):
    app = patched_project(vc, Library(tmp_path), {user: ["mark.patch"]})
    refusal = app("save", "--name", "mark", exit=2 if user == "dep" else 1).stderr
    assert "choose another name" in refusal and ("--amend" in refusal) == (user == "dep")
    if user == "dep":
        app("save", "--name", "mark", "--amend")
        assert app.changed() == ["mark.patch"]


def test_a_move_within_a_modules_release_needs_no_other_declaration(vc, tmp_path):
    dep, registry = Library(tmp_path), tmp_path / "registry"
    dep.release("2.0")
    for version in ("1.0", "2.0"):
        dep.publish(registry, version)
    revised = registry / "modules/dep/1.0.bcr.1"
    shutil.copytree(registry / "modules/dep/1.0", revised)
    (revised / "MODULE.bazel").write_text('module(name = "dep", version = "1.0.bcr.1")\n')
    app = Checkout(vc, {"MODULE.bazel": 'bazel_dep(name = "dep", version = "1.0")\n', "BUILD": "",
                        "WORKSPACE": HTTP + dep.bazel().replace(".tar.gz", ".zip")},
                   "--registry", registry)
    app("rebase", "--to", "dep@MODULE.bazel=1.0.bcr.1")
    assert app.changed() == ["MODULE.bazel"] and "1.0.bcr.1" in app.read("MODULE.bazel")
    # Another release takes the other declaration along.
    app("rebase", "--to", "dep@MODULE.bazel=2.0")
    assert app.changed() == ["MODULE.bazel", "WORKSPACE"]
