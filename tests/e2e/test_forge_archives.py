"""A code host's archive is made again from a clone. Real `git archive` gives the right bytes."""

import hashlib
import os
import random
import subprocess

import pytest

from gitserver import GitServer
from server import status
from support import Exec, Link, commit, git, read_files, write_files, write_recipe, write_tar

ATTRIBUTES = """\
*.bat eol=crlf
*.auto text=auto eol=crlf
*.dat binary
id.c ident
version.txt export-subst
ignored export-ignore
only/* export-ignore
"""
FILES = {
    ".gitattributes": ATTRIBUTES, "run.bat": "a\nb\n", "a.auto": "a\n", "b.auto": b"a\n\0",
    "text.dat": "text " * 50, "id.c": "$Id$\n", "ignored/a": "a", "only/a": "a", "empty": "",
    "version.txt": "$Format:%H %h %an <%ce> %ci %aI %ad %ct %s%n%%$ $Format:%(describe:tags)$\n",
    "a.b": "", "a/b": "", "a-b": "", "tool": Exec("#!/bin/sh\n" * 20), "link": Link("tool"),
    "far": Link("x/" * 60), "naïve.txt": "é", "n" * 120: "long", "d" * 90 + "/" + "e" * 90: "split",
    "deep/.gitattributes": "*.bat -eol\n", "deep/run.bat": "a\n",
    "noise": random.Random(1).randbytes(30_000),
}


@pytest.fixture
def clone(tmp_path):
    repo = tmp_path / "forge/acme/lib.git"
    commit(repo, FILES)
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},sub")
    git(repo, "commit", "-qm", "Add a submodule", "--author=Åsa <asa@example.org>")
    git(repo, "tag", "-am", "One", "v1.0")
    return repo


def forge_hash(clone, top, kind, zone="America/Los_Angeles"):
    command = f"git -c core.abbrev=9 archive --prefix={top}/ --format={kind} v1.0"
    made = subprocess.run(command + " | gzip -cn" * (kind == "tar"), shell=True, cwd=clone,
                          env={**os.environ, "TZ": zone}, check=True, stdout=subprocess.PIPE)
    return hashlib.sha256(made.stdout).hexdigest()


def pin(vc, url, sha256, **more):
    write_recipe(vc.folder / "vendor.yaml", {"lib": {"archive": url, "sha256": sha256, **more}})


@pytest.mark.parametrize("path, top, kind", [
    ("github.com/acme/lib/archive/refs/tags/v1.0.tar.gz", "lib-1.0", "tar"),
    ("github.com/acme/lib/archive/v1.0.zip", "lib-1.0", "zip"),
    ("codeload.github.com/acme/lib/tar.gz/v1.0", "lib-1.0", "tar"),
    ("github.com/acme/old-name/archive/v1.0.tar.gz", "lib-1.0", "tar"),
    ("mirror.example/github.com/acme/lib/archive/v1.0.tar.gz", "lib-1.0", "tar"),
    ("api.github.com/repos/acme/lib/zipball/v1.0", "acme-lib-{:.7}", "zip"),
    ("gitlab.com/acme/lib/-/archive/v1.0/lib-v1.0.tar.gz", "lib-v1.0", "tar"),
])
def test_a_clone_gives_the_archive_offline(vc, tmp_path, clone, path, top, kind):
    top = top.format(git(clone, "rev-parse", "HEAD"))
    pin(vc, f"https://{path}", forge_hash(clone, top, kind))
    vc("apply", "--offline", "--upstream", f"lib={clone}")
    assert read_files(tmp_path / "lib")["run.bat"] == "a\r\nb\r\n"
    vc("apply", "--offline", "-o", "again")


def test_the_top_folder_may_only_be_known_from_strip_prefix(vc, clone):
    pin(vc, "https://github.com/acme/lib/archive/v1.0.tar.gz", forge_hash(clone, "Lib-1.0", "tar"),
        strip_prefix="Lib-1.0/deep")
    vc("apply", "--offline", "--upstream", f"lib={clone}")


def test_what_has_another_hash_is_not_taken(vc, clone):
    pin(vc, "https://github.com/acme/lib/archive/v1.0.tar.gz", "1" * 64)
    said = vc("apply", "--offline", "--upstream", f"lib={clone}", exit=3).stderr
    assert "has another hash" in said and not (vc.folder / "lib").exists()


@pytest.mark.parametrize("origin", ["gone", "repacked"])
def test_the_hosts_own_repository_stands_in_for_its_archive(vc, tmp_path, clone, origin):
    pin(vc, "https://github.com/acme/lib/archive/v1.0.tar.gz", forge_hash(clone, "lib-1.0", "tar"))
    other = write_tar(tmp_path / "other.tar.gz", {"f": "other"}).read_bytes()
    with GitServer(tmp_path / "forge") as forge:
        forge.add("/acme/lib/archive/v1.0.tar.gz", status(404) if origin == "gone" else other)
        vc("mirror", "add", "m", "--rewrite", f"https://github.com={forge.url}")
    vc("apply", "--offline", "--mirror", "m", "--cache", "cold")
    assert "tool" in read_files(tmp_path / "lib")


@pytest.mark.parametrize("changed", [False, True])
def test_a_repacked_archive_is_told_from_a_changed_one(vc, tmp_path, clone, changed):
    git(clone, "rm", "-q", "version.txt", "far")
    git(clone, "commit", "-qm", "Less")
    git(clone, "archive", "--prefix=lib/", "-o", tmp_path / "a.tar", "HEAD")
    if changed:
        write_files(tmp_path / "lib", {"run.bat": "changed\r\n"})
        subprocess.run(["tar", "--delete", "-f", "a.tar", "lib/run.bat"], cwd=tmp_path, check=True)
        subprocess.run(["tar", "-rf", "a.tar", "lib/run.bat"], cwd=tmp_path, check=True)
    pin(vc, "a.tar", "1" * 64, upstream={"git": str(clone), "ref": "main"})
    said = vc("apply", "-o", "out", exit=1).stderr
    assert ("changes run.bat" if changed else "only the packing") in said


def test_a_mirror_folder_is_searched_below_its_top(vc, tmp_path):
    write_tar(tmp_path / "m/a/v1.tar.gz", {"f": "other"})
    right = write_tar(tmp_path / "m/b/c/v1.tar.gz", {"f": "right"})
    digest = hashlib.sha256(right.read_bytes()).hexdigest()
    pin(vc, "https://example.invalid/v1.tar.gz", digest)
    vc("apply", "--offline", "--mirror", "m")
    assert read_files(tmp_path / "lib") == {"f": "right"}
    write_files(tmp_path / "bazel-cache", {f"sha256/{digest}/file": right.read_bytes()})
    right.unlink()
    vc("apply", "--offline", "--mirror", "bazel-cache", "-o", "two", "--cache", "cold")
    vc("apply", "--offline", "--mirror", "m", "-o", "three", "--cache", "colder", exit=3)
