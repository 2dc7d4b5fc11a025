"""What a tree lacks of its pin, or would lose in a commit, is never a surprise."""

import hashlib
import random
import re
import shutil
import tarfile

import pytest

from support import archive_source, commit, git, read_files, sha256, write_recipe, write_tar
from test_archives import entry, tar

FILES = {"nonfree/x": "x\n", "src/blob.bin": "y\n", "src/main.c": "m\n", "headers/z.h": "z\n"}
GITMODULES = '[submodule "inner"]\n\tpath = ext/inner\n\turl = ../inner\n'


@pytest.fixture
def recipe(tmp_path):
    def write(files=FILES, **keys):
        source = archive_source(tmp_path / "lib-1.tar.gz", files, **keys)
        return write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    return write


@pytest.mark.parametrize("key, pattern, hint", [
    ("exclude", "non-free", '"nonfree"'), ("include", "haeders/**", '"headers/**"'),
    ("exclude", "src/mian.c", '"src/main.c"'), ("exclude", "*.bin", '"**/*.bin"'),
    ("exclude", "top/headers", '"headers"'), ("exclude", "zzz/**", "remove it")])
@pytest.mark.parametrize("command", [["apply"], ["apply", "--dry-run"], ["check"]])
def test_an_idle_pattern_is_an_error(vc, tmp_path, recipe, key, pattern, hint, command):
    lines = recipe(**{key: ["src/blob.bin", pattern]}).read_text().splitlines()
    cold, warm = (vc(*command, exit=2).stderr for _ in range(2))
    assert cold == warm
    assert f"vendor.yaml:{len(lines)}: " in cold and f'"{pattern}"' in cold and hint in cold
    assert not (tmp_path / "lib").exists()


def test_every_idle_pattern_is_named(vc, recipe):
    recipe(include=["src", "one"], exclude=["two", "three"])
    said = vc("apply", exit=2).stderr
    assert re.findall(r'"(\w+)" matches nothing', said) == ["one", "two", "three"]


def test_a_pattern_may_match_what_another_leaves_out(vc, tmp_path, recipe):
    recipe(include=["src"], exclude=["nonfree", "**/*.bin", "src/blob.bin", "**/.git"])
    assert vc("apply").stderr.count("matches") == 0
    assert read_files(tmp_path / "lib") == {"src/main.c": "m\n"}


def test_patterns_that_passed_need_the_archive_no_more(vc, tmp_path, recipe):
    step = {"append": "src/main.c", "text": "1\n"}
    path = recipe(exclude=["nonfree"], steps=[step])
    vc("apply")
    (tmp_path / "lib-1.tar.gz").unlink()
    path.write_text(path.read_text().replace("'1", "'2"))
    vc("apply", "--offline")
    assert (tmp_path / "lib/src/main.c").read_text() == "m\n2\n"


@pytest.fixture
def renamed(tmp_path):
    files = {name.replace("nonfree", "non-free"): text for name, text in FILES.items()}
    return write_tar(tmp_path / "lib-2.tar.gz", files)


@pytest.mark.parametrize("steps", [[], [{"append": "src/main.c", "text": "1\n", "name": "more"}]])
def test_a_pattern_that_a_target_makes_idle_fails_beside_the_steps(vc, recipe, renamed, steps):
    path = recipe(exclude=["nonfree"], steps=steps)
    said = vc("check", "--against", renamed, exit=1).stdout
    assert '"nonfree" matches nothing' in said and ("more" in said) == bool(steps)
    before = path.read_text()
    assert '"non-free"' in vc("rebase", "--to", renamed, exit=1).stderr
    assert path.read_text() == before
    recipe(exclude=["non*free"], steps=steps)
    vc("rebase", "--to", renamed)
    vc("apply")


def test_a_stand_in_may_lack_what_a_pattern_names(vc, recipe, renamed):
    recipe(exclude=["nonfree"])
    assert '"nonfree" matches nothing' in vc("apply", "--source", f"lib={renamed}").stderr


@pytest.fixture
def superproject(tmp_path):
    def write(gitmodules=GITMODULES, **keys):
        inner = commit(tmp_path / "inner", {"g.c": "g\n"})
        repo = tmp_path / "repo"
        commit(repo, {".gitmodules": gitmodules, "src/a.c": "a\n"})
        git(repo, "update-index", "--add", "--cacheinfo", f"160000,{inner},ext/inner")
        git(repo, "commit", "-qm", "Add a submodule")
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"git": "repo", "commit": git(repo, "rev-parse", "HEAD"), **keys}})
    return write


@pytest.mark.parametrize("keys, told", [
    ({}, True), ({"include": ["**/*.c"]}, True), ({"exclude": [".gitmodules"]}, True),
    ({"submodules": True, "gitmodules": GITMODULES + "\tupdate = none\n"}, True),
    ({"submodules": False}, False), ({"submodules": True}, False),
    ({"exclude": ["ext/**"]}, False), ({"include": ["src/**"]}, False)])
def test_submodules_are_left_out_only_with_a_word(vc, superproject, keys, told):
    superproject(**keys)
    for command in "apply", "check":
        assert ("submodules are left out (ext/inner)" in vc(command).stderr) == told


@pytest.mark.parametrize("more, keys, told", [
    ({}, {}, True), ({}, {"exclude": [".gitmodules"]}, True),
    ({"ext/inner/g.c": "g\n"}, {}, False), ({}, {"exclude": ["ext/inner"]}, False)])
def test_an_archive_without_its_submodules_is_told(vc, tmp_path, recipe, more, keys, told):
    files = {".gitmodules": GITMODULES, "a": "a\n", **more}
    recipe(files, **keys)
    for command in "apply", "check":
        assert ("submodules are left out (ext/inner)" in vc(command).stderr) == told
    assert read_files(tmp_path / "lib") == {
        name: text for name, text in files.items() if name not in keys.get("exclude", [])}


def test_the_later_of_two_gitmodules_wins(vc, tmp_path):
    path = tmp_path / "a.tar"
    path.write_bytes(tar(entry("t/.gitmodules", b"1"), entry("t/.gitmodules", b"2"),
                         entry("t/hard", kind=tarfile.LNKTYPE, linkname="t/.gitmodules")))
    write_recipe(tmp_path / "vendor.yaml", {"lib": {"archive": "a.tar", "sha256": sha256(path)}})
    vc("apply")
    assert read_files(tmp_path / "lib") == {".gitmodules": "2", "hard": "2"}


@pytest.mark.parametrize("keys, told", [({}, True), ({"exclude": ["**/.git"]}, False)])
def test_a_git_folder_inside_the_tree_is_told(vc, recipe, keys, told):
    recipe({"a": "", ".git/HEAD": "", "tests/repo/.git/HEAD": ""}, **keys)
    assert ("left out (tests/repo/.git)" in vc("apply").stderr) == told


@pytest.mark.parametrize("rules, told", [(".*\n!.gitignore\n", True), ("*.o\n", False)])
def test_a_gitignore_that_would_drop_the_stamp_is_told(vc, recipe, rules, told):
    recipe({".gitignore": rules, "a": ""})
    assert ("keep .vendorctl out of a commit" in vc("apply").stderr) == told


def test_files_for_a_filter_are_told(vc, recipe):
    recipe({".gitattributes": "*.bin filter=lfs -text\n*.psd filter=lfs\n", "a.bin": "x"})
    assert "hands a.bin to a filter" in vc("apply").stderr


FILLED_IN = "$Id: %s $\n" % hashlib.sha1(b"blob 5\0$Id$\n").hexdigest()
CONTENTS = [b"a\nb\n", b"a\r\nb\r\n", b"a\r\nb\n", b"a\r\n\0", b"a\rb\r\n", b"a\r\r\n", b"", b"a",
            b"\1\2\r\n", b"a\r\n\x1a", b"$Id$\n", b"$Id: old $\r\n", FILLED_IN.encode(),
            b"$Id: x\n$"]
PATTERNS = ["*", "*.txt", "/f1*", "sub/*", "sub/**", "**/deep", "**/deep/*.bat", "sub/", "sub",
            '"with space/*"', "f[2-5].*", "!*.txt", "# *"]
ATTRIBUTES = ["text", "text=auto", "-text", "!text", "binary", "eol=crlf", "eol=lf", "!eol", "crlf",
              "-crlf", "crlf=input", "ident", "-ident", "diff=c"]


def altered_by_git(tmp_path):
    project, clone = tmp_path / "project", tmp_path / "clone"
    git(project, "init", "-q")
    git(project, "add", "-f", ".")
    git(project, "commit", "-qm", "Add")
    git(tmp_path, "clone", "-q", project, clone)
    before, after = read_files(project / "lib"), read_files(clone / "lib")
    return sorted(name for name in before if before[name] != after[name])


def assert_agrees_with_git(vc, tmp_path):
    told = re.search(r"git alter (.*), so", vc("apply", "-o", "project").stderr)
    altered = altered_by_git(tmp_path)
    more = f" and {len(altered) - 1} more" if len(altered) > 1 else ""
    assert (told and told[1]) == (altered[0] + more if altered else None)
    return altered


@pytest.mark.parametrize("seed", range(40))
def test_it_names_just_the_files_that_git_would_alter(vc, tmp_path, recipe, seed):
    choose = random.Random(seed)
    files = {f"{folder}f{i}.{choose.choice(['txt', 'bat'])}": content
             for folder in ["", "sub/", "sub/deep/", "with space/"]
             for i, content in enumerate(CONTENTS)}
    for name in ".gitattributes", "sub/.gitattributes":
        files[name] = "".join(
            " ".join([choose.choice(PATTERNS), *choose.sample(ATTRIBUTES, 2)])
            + choose.choice(["\n", "\r\n"]) for _ in range(4))
    recipe(dict(sorted(files.items(), reverse=seed % 2)))
    assert_agrees_with_git(vc, tmp_path)


def test_only_an_encoding_that_does_not_come_back_is_told(vc, tmp_path, recipe):
    recipe({".gitattributes": "*.rc working-tree-encoding=UTF-16 eol=crlf\n",
            "kept.rc": "a\r\n".encode("utf-16"), "lf.rc": "a\n".encode("utf-16"),
            "swapped.rc": "\ufeffa\r\n".encode("utf-16-be")})
    assert assert_agrees_with_git(vc, tmp_path) == ["lf.rc", "swapped.rc"]


def test_the_advice_about_gitattributes_gives_a_current_clone(vc, tmp_path, recipe):
    files = {".gitattributes": "* text eol=crlf\n", "a": "a\n"}
    recipe(files, exclude=["**/.gitattributes"])
    assert assert_agrees_with_git(vc, tmp_path) == []
    vc("status", "-o", "clone")


def test_a_stamp_survives_the_line_ends_that_git_gives_it(vc, tmp_path, recipe):
    recipe({".gitattributes": "* text eol=crlf\r\n", "a": "a\r\n"})
    assert assert_agrees_with_git(vc, tmp_path) == []
    assert b"\r\n" in (tmp_path / "clone/lib/.vendorctl").read_bytes()
    shutil.rmtree(vc.cache)
    vc("status", "-o", "clone")
