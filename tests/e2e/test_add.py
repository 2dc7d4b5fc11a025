"""`add` pins what it is given, and leaves the rest of the recipe alone."""

import json

import pytest
import yaml

from gitserver import GitServer
from server import Server
from support import commit, git, read_files, sha256, write_files, write_tar

MIT = """Permission is hereby granted, free of charge, to any person obtaining a
copy of this software. This notice shall be included in all copies."""
BSD = "Redistribution and use in source and binary forms ... to endorse or promote products"


def sources(folder):
    return yaml.safe_load((folder / "vendor.yaml").read_text())["sources"]


def test_an_archive_is_pinned_in_a_new_recipe_and_applies_offline(vc, tmp_path):
    files = {"LICENSE.txt": MIT, "a.c": "a"}
    archive = write_tar(tmp_path / "a.tgz", files, prefix="engine-2.10/")
    with Server() as server:
        url = server.add("/2.10/engine-2.10.tar.gz", archive.read_bytes())
        vc("add", url)
    assert sources(tmp_path) == {"engine": {
        "version": "2.10", "archive": url.replace("2.10", "${version}"), "sha256": sha256(archive),
        "strip_prefix": "engine-${version}", "license": "MIT"}}
    vc("apply", "--offline")
    assert read_files(tmp_path / "engine") == files


@pytest.mark.parametrize("file, top, name, version", [
    ("libpng16-1.6.39.tar.gz", "libpng/", "libpng16", "1.6.39"),
    ("bzip2_1.0.8.orig.tar.gz", "bzip2-1.0.8/", "bzip2", "1.0.8"),
    ("boost_1_83_0.tgz", "", "boost", "1_83_0"),
    ("tcl8.6.13-src.tar.gz", "tcl8.6.13/", "tcl", "8.6.13"),
    ("v2.0-rc1.tar.gz", "lib-2.0-rc1/", "lib", "2.0-rc1"),
    ("download", "openssl-1.1.1w/", "openssl", "1.1.1w"),
    ("plain.tar.gz", "plain/", "plain", None),
])
def test_name_and_version_are_worked_out(vc, tmp_path, file, top, name, version):
    write_tar(tmp_path / file, {"a": "a", "b": "b"}, prefix=top)
    added = vc.json("add", file)
    assert (added["name"], added.get("version"), added["archive"]) == (name, version, file)


def test_a_forge_url_gives_the_upstream(vc, tmp_path):
    write_tar(tmp_path / "hub/o/fmt/archive/refs/tags/v9.1.tar.gz", {"a": "a"}, prefix="fmt-9.1/")
    vc("add", "https://github.com/o/fmt/archive/refs/tags/v9.1.tar.gz", "--offline",
              "--rewrite", f"https://github.com/={tmp_path}/hub/")
    assert sources(tmp_path)["fmt"]["upstream"] == {"git": "https://github.com/o/fmt.git",
                                                    "ref": "v${version}"}


def test_a_git_ref_becomes_a_commit(vc, tmp_path):
    first = commit(tmp_path / "up/lib", {"COPYING": BSD})
    git(tmp_path / "up/lib", "tag", "-am", "Release", "v1.2")
    head = commit(tmp_path / "up/lib", {"later": "x"})
    vc("add", "up/lib", "--ref", "v1.2", "--into", "third_party/lib")
    vc("add", f"file://{tmp_path}/up/lib", "--name", "tip")
    assert sources(tmp_path)["lib"] == {
        "version": "1.2", "git": "up/lib", "ref": "v${version}", "commit": first,
        "into": "third_party/lib", "license": "BSD-3-Clause"}
    assert sources(tmp_path)["tip"]["commit"] == head
    vc("apply")
    assert read_files(tmp_path / "third_party/lib") == {"COPYING": BSD}


def test_a_repository_is_found_behind_a_url_that_does_not_say_so(vc, tmp_path):
    head = commit(tmp_path / "served/lib", {"a": "a"})
    with GitServer(tmp_path / "served") as server:
        added = vc.json("add", f"{server.url}/lib")
    assert (added["name"], added["commit"]) == ("lib", head)


def test_a_file_is_pinned_relative_to_the_recipe(vc, tmp_path):
    write_files(tmp_path, {"in/tiny.h": "/* SPDX-License-Identifier: MIT OR Zlib */"})
    added = vc.json("add", "in/tiny.h", "--recipe", "sub/r.json")
    assert (added["name"], added["license"]) == ("tiny", "MIT OR Zlib")
    recipe = json.loads((tmp_path / "sub/r.json").read_text())
    assert recipe["sources"]["tiny"]["file"] == "../in/tiny.h"


def test_differing_licences_are_not_guessed(vc, tmp_path):
    write_tar(tmp_path / "a.tgz", {"LICENSE-A": MIT, "LICENSE-B": BSD})
    assert "licence files differ" in vc("add", "a.tgz").stderr
    assert "license" not in sources(tmp_path)["a"]


def test_the_licence_of_a_part_is_not_taken_for_the_whole(vc, tmp_path):
    write_tar(tmp_path / "a.tgz", {"COPYING": "Terms of our own.\n" * 80 + MIT})
    assert "license" not in vc.json("add", "a.tgz")


@pytest.mark.parametrize("before", [
    "", "# Ours", "\ufeff# é\r\nformat: 1\r\nsources:\r\n", "extends: demo  # kept\n"])
def test_every_byte_of_the_recipe_stays(vc, tmp_path, before):
    write_files(tmp_path, {"vendor.yaml": before, "a.h": "a"})
    name = 'odd: "name" # ${os}'
    vc("add", "a.h", "--name", name)
    after = (tmp_path / "vendor.yaml").read_bytes().decode()
    assert after.startswith(before) and list(sources(tmp_path)) == [name]
    assert after.count("\r\n") in (0, after.count("\n"))


def test_credentials_are_used_and_not_written(vc, tmp_path):
    with Server() as server:
        run = vc("add", server.add("/a.h", b"a").replace("://", "://me:hush@"))
    assert "hush" not in run.stdout + run.stderr + (tmp_path / "vendor.yaml").read_text()


@pytest.mark.parametrize("arguments, code, message", [
    (["a.h"], 2, '"a" already'),
    (["b.h", "--into", "../b"], 2, "stays inside"),
    (["b.h", "--into", "a"], 2, "is the folder of"),
    (["none.h"], 2, "no file or repository"),
    (["login.h"], 1, "web page"),
    (["text.tar.gz"], 1, "named like an archive"),
    (["cut.tgz"], 1, "cut off"),
    (["cut.tgz", "--ref", "v1"], 2, "--ref is for git"),
])
def test_a_refusal_leaves_the_recipe_alone(vc, tmp_path, arguments, code, message):
    cut = write_tar(tmp_path / "whole.tgz", {"a": "a" * 9999}).read_bytes()[:-20]
    write_files(tmp_path, {"a.h": "a", "b.h": "b", "login.h": "\n<!DOCTYPE html>", "cut.tgz": cut,
                           "text.tar.gz": "Not found"})
    vc("add", "a.h")
    before = (tmp_path / "vendor.yaml").read_bytes()
    assert message in vc("add", *arguments, exit=code).stderr
    assert (tmp_path / "vendor.yaml").read_bytes() == before


def test_runs_side_by_side_all_land(vc, tmp_path):
    write_files(tmp_path, {"a.h": "a"})
    runs = [vc.start("add", "a.h", "--name", f"n{i}") for i in range(8)]
    assert [(run.communicate()[1], run.returncode)[1] for run in runs] == [0] * 8
    assert sorted(sources(tmp_path)) == [f"n{i}" for i in range(8)]
