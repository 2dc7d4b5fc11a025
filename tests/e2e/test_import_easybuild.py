"""`import` of an EasyBuild easyconfig."""

import json

import pytest

from importing import change, left_out, recipe, refusal
from support import commit, git, read_files, sha256, write_files, write_tar

HEAD = "name = 'Engine'\nversion = '2.4.1'\n"
HASH = "ab" * 32
PINNED = HEAD + f"source_urls = ['https://example.org']\nsources = [SOURCE_TAR_GZ]\n" \
                f"checksums = ['{HASH}']\n"


def test_patches_of_each_form_and_plain_files_give_the_tree(vc, tmp_path):
    files = {name: "old\n" for name in ("a", "src/b", "src/c", "lib/d", "e")}
    archive = write_tar(tmp_path / "dl/engine-2.4.1.tar.gz", {**files, "f": "1\n2\n3\n"})
    write_files(tmp_path / "eb", {
        "git.patch": change("a", "old", "new"),
        "top.patch": change("src/b", "old", "new", "engine-2.3.orig/", "engine-2.3/"),
        "level.patch": change("src/c", "old", "new", "x/y/", "x/y/"),
        "folder.patch": change("d", "old", "new", "", ""),
        "dict.patch": change("e", "old", "new", "", ""),
        "fuzzy.patch": "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n one\n-2\n+two\n 3\n",
        "site.mk": "CC = cc\n",
        "e.eb": HEAD + f"""
source_urls = ['file://{archive.parent}']
sources = [SOURCELOWER_TAR_GZ]
patches = ['git.patch', 'top.patch', ('level.patch', 2), ('folder.patch', 'lib')]
patches += [{{'name': 'dict.patch', 'level': 0}}, 'fuzzy.patch', ('site.mk', 'src/')]
checksums = [{{'%(namelower)s-%(version)s.tar.gz': '{sha256(archive)}'}}]
"""})
    assert left_out(vc, "eb/e.eb") == ""
    vc("apply", "--offline")
    assert read_files(tmp_path / "Engine") == {
        **dict.fromkeys(files, "new\n"), "f": "1\ntwo\n3\n", "src/site.mk": "CC = cc\n"}


@pytest.mark.parametrize("text, url", [
    ("github_account = 'acme'\nsource_urls = [GITHUB_LOWER_SOURCE]\n"
     "sources = [{'download_filename': V_VERSION_TAR_GZ, 'filename': SOURCE_TAR_GZ}]",
     "https://github.com/acme/engine/archive/v${version}.tar.gz"),
    ("source_urls = ['https://example.org/'  # in two parts\n '%(version_major_minor)s']\n"
     "sources = [f'{name.lower()}_{version.replace(\".\", \"\")}.zip']",
     "https://example.org/2.4/engine_241.zip"),
    ("dependencies = [('Python', '3.12.1')]\nsource_urls = ['https://example.org']\n"
     "for local_end in ['tgz']:\n    sources = ['py%%(pyshortver)s.%s' % local_end]",
     "https://example.org/py3.12.tgz"),
])
def test_templates_constants_and_plain_python_are_worked_out(vc, tmp_path, text, url):
    write_files(tmp_path, {"e.eb": f"{HEAD}{text}\nchecksums = [('sha256', '{HASH}')]\n"})
    vc("import", "--offline", "e.eb")
    assert recipe(tmp_path)["sources"] == {
        "Engine": {"version": "2.4.1", "archive": url, "sha256": HASH}}


@pytest.mark.parametrize("encode", [lambda text: "\ufeff" + text,
                                    lambda text: text.replace("\n", "\r\n")])
def test_a_byte_order_mark_and_crlf_change_nothing(vc, tmp_path, encode):
    write_files(tmp_path, {"e.eb": encode(PINNED).encode()})
    vc("import", "e.eb")
    assert recipe(tmp_path)["sources"]["Engine"]["sha256"] == HASH


def test_a_checksum_may_lie_in_checksums_json(vc, tmp_path):
    write_files(tmp_path, {"e.eb": PINNED + "checksums = []\n",
                           "checksums.json": json.dumps({"Engine-2.4.1.tar.gz": HASH})})
    vc("import", "e.eb")
    assert recipe(tmp_path)["sources"]["Engine"]["sha256"] == HASH


def test_a_doubtful_strip_level_is_named_and_the_source_settles_it(vc, tmp_path):
    write_files(tmp_path, {"e.eb": PINNED + "patches = ['p.patch']\n", "source/a": "old\n",
                           "p.patch": change("a", "old", "new", "engine/", "engine/")})
    assert "e.eb:6: the strip level of p.patch" in left_out(vc, "e.eb", "--recipe", "guess.yaml")
    assert left_out(vc, "e.eb", "--source", "Engine=source") == ""
    assert recipe(tmp_path)["sources"]["Engine"]["steps"] == [{"patch": "p.patch", "fuzz": 2}]


def test_patched_extensions_become_sources_and_the_others_are_named(vc, tmp_path):
    write_files(tmp_path, {"p.patch": change("a", "old", "new"), "e.eb": HEAD + f"""
easyblock = 'PythonBundle'
exts_list = [('plain', '1.0'),
    ('codec', '3.1', {{'patches': ['p.patch'], 'checksums': ['{HASH}']}})]
"""})
    notes = left_out(vc, "e.eb", "--recipe", "bare.yaml")
    assert "no patches: plain" in notes and "--set PYPI_SOURCE=URL" in notes
    vc("import", "e.eb", "--set", "PYPI_SOURCE=https://example.org/%(nameletter)s/%(name)s")
    assert recipe(tmp_path)["sources"] == {"codec": {
        "version": "3.1", "archive": "https://example.org/c/codec/codec-${version}.tar.gz",
        "sha256": HASH, "steps": [{"patch": "p.patch", "fuzz": 2}]}}


def test_the_tag_of_a_git_config_is_pinned(vc, tmp_path):
    pinned = commit(tmp_path / "engine.git", {"a": "a"})
    git(tmp_path / "engine.git", "tag", "v2.4.1")
    write_files(tmp_path, {"e.eb": HEAD + f"""sources = [{{'filename': SOURCE_TAR_XZ,
        'git_config': {{'url': '{tmp_path}', 'repo_name': 'engine', 'tag': 'v%(version)s'}}}}]"""})
    vc("import", "--offline", "e.eb")
    assert recipe(tmp_path)["sources"]["Engine"]["commit"] == pinned


@pytest.mark.parametrize("text, note", [
    ("unpack_options = '--exclude=doc'", "`unpack_options` of Engine"),
    ("patches = [('p.patch', '../other')]", "p.patch, which goes to ../other"),
    ("patches = []\npatches.sort()", "e.eb:7: a call that needs Python"),
    ("sources = [{'filename': 'e.tgz', 'extract_cmd': 'x %s'}]", "the command that unpacks e.tgz"),
])
def test_what_a_recipe_cannot_say_is_named(vc, tmp_path, text, note):
    write_files(tmp_path, {"e.eb": f"{PINNED}{text}\n"})
    assert note in left_out(vc, "e.eb")
    assert note in (tmp_path / "vendor.yaml").read_text()


@pytest.mark.parametrize("text, reason", [
    ("import os", "e.eb:6: this is not Python that can be read without being run"),
    ("patches = sorted(glob('*.patch'))", "is not known without running Python"),
    ("if SOME_SETTING:\n    patches = ['p.patch']", "is not known without running Python"),
    ("sources = ['%(installdir)s.tgz']", "%(installdir)s, which is known only when EasyBuild runs"),
    ("checksums = ['" + "0" * 32 + "']", "there is no SHA-256 for Engine-2.4.1.tar.gz"),
    ("patches = ['gone.patch']", "there is no file gone.patch"),
])
def test_what_cannot_be_known_is_an_error(vc, tmp_path, text, reason):
    write_files(tmp_path, {"e.eb": f"{PINNED}{text}\n"})
    assert reason in refusal(vc, "e.eb")
