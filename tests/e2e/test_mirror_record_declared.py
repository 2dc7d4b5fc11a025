"""What a recording has stored counts for the recipes and trees that declare the same."""

import base64
import hashlib
import json
import random
import shutil

import pytest

from cmake import CMake
from recording import index, record, replay, serving, settings
from support import commit, git, sha256, write_files, write_recipe, write_tar

SITE = "https://example.org"
TEXT_HASH = hashlib.sha256(b"text").hexdigest()


def record_from_folder(vc, script):
    """Records with `origin` standing in for the site, and then takes that and the cache away."""
    result = record(vc, "sh", "-c", script, flags=["--rewrite", f"{SITE}/={vc.folder}/origin/"])
    shutil.rmtree(vc.folder / "origin")
    shutil.rmtree(vc.cache, ignore_errors=True)
    return result


def record_files(vc, *names):
    write_files(vc.folder, {"get.cmake": "".join(f"file(DOWNLOAD {SITE}/{name} got)\n"
                                                 for name in names)})
    return record_from_folder(vc, "cmake -P get.cmake")


def write_app(vc, declarations):
    write_files(vc.folder / "app", {"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.18)
        project(app NONE)
        include(FetchContent)
        {declarations}
        """})


def declare_lib(vc, revision, more="", location=f"{SITE}/lib"):
    write_app(vc, f"""
        FetchContent_Declare(lib GIT_REPOSITORY {location} GIT_TAG {revision} {more})
        FetchContent_MakeAvailable(lib)""")


def write_lib(vc):
    """Gives a commit that no ref names, whose submodule's commit no ref names either."""
    inner, lib = vc.folder / "origin/inner", vc.folder / "origin/lib"
    pinned = commit(inner, {"f": "inner"})
    commit(inner, {"f": "later"})
    commit(lib, {"f": "tagged", ".gitmodules": '[submodule "s"]\npath = s\nurl = ../inner\n'})
    git(lib, "update-index", "--add", "--cacheinfo", f"160000,{pinned},s")
    git(lib, "commit", "-qm", "Submodule")
    git(lib, "tag", "-am", "One", "v1")
    (lib / "s").mkdir()
    unnamed = commit(lib, {"f": "unnamed"})
    commit(lib, {"f": "tip"})
    return unnamed


def check_builds(vc, text, name):
    """Builds `app` under `serve`, and with the settings of `config`."""
    replay(vc, "cmake", "-GNinja", "-S", "app", "-B", f"{name}-served")
    CMake()("-GNinja", "-S", vc.folder / "app", "-B", vc.folder / f"{name}-plain", "-C",
            settings(vc, "m", "cmake", "m.cmake"))
    for folder in (f"{name}-served", f"{name}-plain"):
        assert (vc.folder / folder / "_deps/lib-src/f").read_text() == text
        assert (vc.folder / folder / "_deps/lib-src/s/f").read_text() == "inner"


def missing(vc):
    return [item["name"] for item in vc.json("mirror", "verify", "m", "app", exit=1)["missing"]]


@pytest.mark.parametrize("revision, text", [("v1", "tagged"), ("main", "tip"),
                                            ("origin/main", "tip"), ("{0}", "unnamed"),
                                            ("{0:.10}", "unnamed")])
def test_a_recorded_clone_counts_and_outlasts_its_recording(vc, revision, text):
    declare_lib(vc, revision.format(write_lib(vc)))
    commit(vc.folder / "origin/other", {"f": "other"})
    record_from_folder(vc, f"cmake -GNinja -S app -B first && git clone -q {SITE}/other")
    vc("mirror", "verify", "m", "app")
    assert vc.json("mirror", "add", "m", "app", "--dry-run")["wanted"] == []
    with serving(vc) as url:
        shutil.rmtree(vc.cache)
        vc("mirror", "verify", url, "app")
    shutil.rmtree(vc.cache)
    vc("mirror", "prune", "m", "app", "--forget", "job")
    assert sorted(index(vc)["clonable"]) == [f"{SITE}/inner", f"{SITE}/lib"]
    check_builds(vc, text, "kept")

    assert vc.json("mirror", "add", "m", "app", "--offline")["stored"] == []
    vc("mirror", "prune", "m")
    vc("mirror", "verify", "m", "app")
    check_builds(vc, text, "added")


@pytest.mark.parametrize("revision, text", [("v1", "tagged"), ("{0}", "unnamed")])
def test_a_recorded_dependency_is_edited_offline(vc, revision, text):
    declare_lib(vc, revision.format(write_lib(vc)))
    record_from_folder(vc, f"git clone -q --recursive {SITE}/lib")
    vc("edit", "app", "--dependency", "lib", "--offline", "--mirror", "m")
    assert text in [path.read_text() for path in vc.folder.glob("app/**/f")]


def test_a_recording_serves_a_recipe(vc):
    unnamed = write_lib(vc)
    archive = write_tar(vc.folder / "origin/a.tar.gz", {"f": "archive"})
    write_recipe(vc.folder / "vendor.yaml", {
        "a": {"archive": f"{SITE}/a.tar.gz", "sha256": sha256(archive)},
        "b": {"git": f"{SITE}/lib", "commit": unnamed}})
    write_files(vc.folder, {"get.cmake": f"file(DOWNLOAD {SITE}/a.tar.gz got)"})
    record_from_folder(vc, f"cmake -P get.cmake && git clone -q --recursive {SITE}/lib")
    vc("mirror", "verify", "m", "vendor.yaml")
    vc("mirror", "prune", "m", "vendor.yaml", "--forget", "job")
    shutil.rmtree(vc.cache)
    vc("apply", "--offline", "--mirror", "m", "--output", "out")
    assert {"archive", "unnamed"} <= {path.read_text() for path in vc.folder.glob("out/**/f")}


def test_what_the_recorded_clone_lacks_is_missing_whatever_the_cache_has(vc):
    unnamed = write_lib(vc)
    declare_lib(vc, unnamed)
    vc("mirror", "add", "other", "app", "--rewrite", f"{SITE}/={vc.folder}/origin/")
    record_from_folder(vc, f"git clone -q --single-branch --branch v1 {SITE}/lib")
    for revision in (unnamed, "main", "v1"):  # the last lacks only its submodule
        declare_lib(vc, revision)
        assert missing(vc) == [f"lib at {revision}"]
    assert "not all that is needed" in vc("mirror", "prune", "m", "app", "--forget", "job",
                                          exit=1).stderr
    # That mirror puts the submodule into the cache.
    assert "/inner at" in vc("mirror", "verify", "m", "app", "--mirror", "other", exit=1).stdout
    assert "/inner at" in vc("mirror", "verify", "m", "app", exit=1).stdout
    declare_lib(vc, "v1", 'GIT_SUBMODULES ""')
    vc("mirror", "verify", "m", "app")
    replay(vc, "cmake", "-GNinja", "-S", "app", "-B", "served")


def test_another_spelling_of_a_repository_is_missing_but_kept(vc):
    write_lib(vc)
    record_from_folder(vc, f"git clone -q --recursive {SITE}/lib")
    declare_lib(vc, "v1", location=f"{SITE}/lib.git")
    assert missing(vc) == ["lib at v1"]
    vc("mirror", "prune", "m", "app", "--forget", "job")
    vc("mirror", "add", "m", "app", "--offline")
    check_builds(vc, "tagged", "added")


def test_files_in_git_lfs_are_missing_from_a_recorded_clone(vc):
    commit(vc.folder / "origin/lib", {
        ".gitattributes": "big filter=lfs\n",
        "big": f"version https://git-lfs.github.com/spec/v1\noid sha256:{TEXT_HASH}\nsize 4\n"})
    record_from_folder(vc, f"git clone -q --no-checkout {SITE}/lib")
    declare_lib(vc, "main")
    assert "Git LFS" in vc("mirror", "verify", "m", "app", exit=1).stdout


@pytest.mark.parametrize("pin", ["", f"EXPECTED_HASH SHA256={TEXT_HASH}",
                                 f"EXPECTED_MD5 {hashlib.md5(b'text').hexdigest()}"])
def test_a_recorded_file_counts_and_outlasts_its_recording(vc, pin):
    write_files(vc.folder / "origin", {"a": "text", "b": "other"})
    record_files(vc, "a", "b")
    write_app(vc, f"file(DOWNLOAD {SITE}/a ${{CMAKE_BINARY_DIR}}/a {pin})")
    assert len(vc.json("mirror", "verify", "m", "app")["present"]) == 2
    assert vc.json("mirror", "add", "m", "app", "--dry-run")["wanted"] == []
    vc("mirror", "prune", "m", "app", "--forget", "job")
    assert [file["name"] for file in index(vc)["files"]] == ["a"]
    vc("mirror", "add", "m", "app", "--offline")
    vc("mirror", "prune", "m")
    replay(vc, "cmake", "-GNinja", "-S", "app", "-B", "served")
    assert (vc.folder / "served/a").read_text() == "text"


@pytest.mark.parametrize("name", ["b", "never-asked"])
def test_a_file_counts_only_if_its_own_url_gives_its_hash(vc, name):
    write_files(vc.folder / "origin", {"a": "text", "b": "other"})
    record_files(vc, "a", "b")
    write_app(vc, f"file(DOWNLOAD {SITE}/{name} {name} EXPECTED_HASH SHA256={TEXT_HASH})")
    assert missing(vc) == [name]


@pytest.mark.parametrize("first, counts", [("gone/a.tar.gz", True), ("gone/b.tar.gz", False)])
def test_bazel_needs_a_recorded_file_under_the_name_in_its_first_url(vc, first, counts):
    digest = sha256(write_tar(vc.folder / "origin/a.tar.gz", {"f": "archive"}))
    record_files(vc, "a.tar.gz")
    write_files(vc.folder / "app", {"WORKSPACE": (
        'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
        f'http_archive(name = "a", urls = ["{SITE}/{first}", "{SITE}/a.tar.gz"],\n'
        f'             sha256 = "{digest}")\n')})
    vc("mirror", "verify", "m", "app", exit=0 if counts else 1)
    vc("mirror", "add", "m", "app", "--offline")
    vc("mirror", "verify", "m", "app")


def test_the_recorded_files_of_a_registry_count_once(vc):
    archive = write_tar(vc.folder / "origin/a.tar.gz", {"f": "archive"})
    digest = base64.b64encode(bytes.fromhex(sha256(archive))).decode()
    files = {"bcr/bazel_registry.json": "{}",
             "bcr/modules/a/1/MODULE.bazel": 'module(name = "a", version = "1")\n',
             "bcr/modules/a/1/source.json": json.dumps({"url": f"{SITE}/a.tar.gz",
                                                        "integrity": f"sha256-{digest}"})}
    write_files(vc.folder / "origin", files)
    write_files(vc.folder / "app", {"MODULE.bazel": 'bazel_dep(name = "a", version = "1")\n',
                                    ".bazelrc": f"common --registry={SITE}/bcr\n"})
    # curl asks the session's server as Bazel does.
    script = " && ".join(f'curl -sf "${{VENDORCTL_SERVER%cmake/}}bazel/example.org/{name}" -o got'
                         for name in [*files, "a.tar.gz"])
    assert "4 stored" in record_from_folder(vc, script).stdout
    assert "4 present" in vc("mirror", "verify", "m", "app").stdout
    vc("mirror", "prune", "m", "app", "--forget", "job")
    assert "4 present" in vc("mirror", "verify", "m", "app").stdout


def test_record_and_verify_count_alike(vc):
    write_lib(vc)
    git(vc.folder / "origin/lib", "update-ref", "refs/pull/1/head",
        git(vc.folder / "origin/lib", "commit-tree", "-m", "Pull", "HEAD^{tree}"))
    write_files(vc.folder, {
        "origin/one/a": "text", "origin/two/a": "text",
        "get.cmake": f"file(DOWNLOAD {SITE}/one/a got)\nfile(DOWNLOAD {SITE}/two/a got)"})
    result = record_from_folder(vc, f"cmake -P get.cmake && git clone -q --recursive {SITE}/lib "
                                    "&& git -C lib fetch -q origin refs/pull/1/head")
    assert "3 stored" in result.stdout and "1 present" in result.stdout
    assert "4 present" in vc("mirror", "verify", "m").stdout


def test_a_url_that_is_asked_for_in_vain_is_named_once(vc):
    write_files(vc.folder / "origin", {"a": "text"})
    record_files(vc, "a")
    write_files(vc.folder, {"get.cmake": f"file(DOWNLOAD {SITE}/b got)\n" * 3})
    assert replay(vc, "sh", "-c", "cmake -P get.cmake; false", exit=1).stderr.count("/b\n") == 1


def test_a_served_build_folder_does_not_say_that_the_mirror_lacks_a_file(vc):
    write_files(vc.folder / "origin", {"a": "text"})
    record_files(vc, "a")
    write_app(vc, f"file(DOWNLOAD {SITE}/a ${{CMAKE_BINARY_DIR}}/a "
                  f"EXPECTED_HASH SHA256={TEXT_HASH})")
    replay(vc, "cmake", "-GNinja", "-S", "app", "-B", "served")
    output = CMake()("-S", vc.folder / "app", "-B", vc.folder / "served")
    assert "Not in the mirror" not in output and "Outside `vendorctl mirror serve`" in output


def test_a_clone_that_borrows_its_objects_is_stored_with_their_deltas(vc):
    whole = vc.folder / "whole"
    noise = random.Random(1).randbytes(50_000).hex()
    for number in range(10):
        commit(whole, {"f": f"{noise}\n{number}\n"})
    git(whole, "gc", "-q")
    git(vc.folder, "clone", "-q", "--bare", "--shared", "whole", "between")
    git(vc.folder, "clone", "-q", "--bare", "--shared", "between", "origin/lib")
    write_files(vc.folder, {
        "origin/lib/objects/info/alternates": "# relative\n../../../between/objects\n"})
    record_from_folder(vc, f"git clone -q {SITE}/lib && git -C lib fsck")
    [pack] = vc.folder.glob("m/git/repos/**/*.pack")
    assert pack.stat().st_size < len(noise)
