"""Commits in a mirror: read back by vendorctl, and cloned by real git."""

import json
import shutil
import subprocess

import pytest

from gitserver import GitServer
from server import Server
from support import archive_source, commit, git, read_files, write_files, write_recipe
from test_git_sources import noise, with_submodule

URL = "https://git.example.org"


@pytest.fixture
def repo(tmp_path):
    """Has a tag v1, a commit that no ref names, and the tip of main."""
    path = tmp_path / "repos/lib"
    commit(path, {"a": "1\n2\n3\n", "old.bin": noise(1)})
    commit(path, {"old.bin": None})
    git(path, "tag", "-am", "Release", "v1")
    commit(path, {"a": "1\n2\nthree\n"})
    commit(path, {"a": "1\n2\nTHREE\n"})
    return path


@pytest.fixture(params=["local", "http"])
def rewrite(request, repo):
    with GitServer(repo.parent, allowFilter="true") as server:
        yield "--rewrite", f"{URL}={server.url if request.param == 'http' else repo.parent}"


def declare(vc, *revisions, url=f"{URL}/lib"):
    return write_files(vc.folder / "project", {"CMakeLists.txt": "".join(
        f"FetchContent_Declare(lib{i} GIT_REPOSITORY {url} GIT_TAG {revision})\n"
        for i, revision in enumerate(revisions))})


def carry_away(vc):
    """Leaves only the mirror, in another place and without empty folders."""
    shutil.rmtree(vc.cache)
    subprocess.run(["find", vc.folder / "m", "-type", "d", "-empty", "-delete"], check=True)
    (vc.folder / "repos").rename(vc.folder / "gone")
    return (vc.folder / "m").rename(vc.folder / "moved mirror")


def pack_bytes(mirror):
    return sum(path.stat().st_size for path in mirror.rglob("*.pack"))


@pytest.mark.parametrize("served", [False, True])
def test_a_source_its_submodules_and_a_backport_come_from_the_mirror(vc, repo, rewrite, served):
    top = with_submodule(repo.parent / "top", "sub", "../lib", git(repo, "rev-parse", "v1^{}"))
    steps = [{"backport": git(repo, "rev-parse", "HEAD^")[:10]}]
    write_recipe(vc.folder / "vendor.yaml", {
        "top": {"git": f"{URL}/top", "commit": top, "submodules": True},
        "lib": archive_source(vc.folder / "lib.tar.gz", {"a": "1\n2\n3\n"}, steps=steps,
                              upstream={"git": f"{URL}/lib", "ref": "v1"})})
    vc("mirror", "add", "m", "vendor.yaml", *rewrite)
    mirror = carry_away(vc)
    assert pack_bytes(mirror) < 10_000
    with Server(root=mirror) as server:
        location = server.url if served else mirror
        vc("mirror", "verify", location, "vendor.yaml")
        vc("apply", "--offline", "--mirror", location)
    assert read_files(vc.folder / "top")["sub/a"] == "1\n2\n3\n"
    assert read_files(vc.folder / "lib") == {"a": "1\n2\nthree\n"}


def test_the_history_that_shows_a_backport_to_be_there_is_mirrored(vc, repo):
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(
        vc.folder / "lib.tar.gz", read_files(repo), upstream={"git": f"{URL}/lib", "ref": "main"},
        steps=[{"backport": git(repo, "rev-parse", "HEAD^")}])})
    vc("mirror", "add", "m", "vendor.yaml", "--upstream", f"lib={repo}")
    assert "can go" in vc("apply", "--offline", "--mirror", carry_away(vc)).stderr


@pytest.mark.parametrize("how", ["path", "shallow", "web"])
def test_real_git_clones_every_declared_revision(vc, repo, rewrite, how):
    unnamed = git(repo, "rev-parse", "HEAD^")
    wanted = {name: git(repo, "rev-parse", f"{name.replace('origin/', '')}^{{}}")
              for name in ("origin/main", "v1", unnamed, unnamed[:9])}
    vc("mirror", "add", "m", declare(vc, *wanted), *rewrite)
    mirror = carry_away(vc)
    assert pack_bytes(mirror) < 350_000
    subprocess.run(["chmod", "-R", "a-w", mirror], check=True)
    path = "git/repos/git.example.org/lib.git"
    with Server(root=mirror) as server:
        git(vc.folder, "clone", "-q", *{
            "path": [mirror / path], "web": [f"{server.url}/{path}"],
            "shallow": ["--depth", "1", "--no-single-branch", (mirror / path).as_uri()]}[how], "c")
    subprocess.run(["chmod", "-R", "u+w", mirror], check=True)
    git(vc.folder / "c", "fsck", "--strict")
    for name, commit_id in wanted.items():
        git(vc.folder / "c", "checkout", "-q", name)
        assert git(vc.folder / "c", "rev-parse", "HEAD") == commit_id


@pytest.mark.parametrize("lack", ["history", "old files"])
def test_a_clone_that_is_not_whole_gives_a_shallow_one(vc, repo, lack):
    if lack == "history":
        git(vc.folder, "clone", "-q", "--depth", "2", repo.as_uri(), "repos/part")
    else:
        blob = git(repo, "rev-parse", "v1^:old.bin")
        part = shutil.copytree(repo, repo.parent / "part")
        (part / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = vc("mirror", "add", "m", declare(vc, "main", url=f"{URL}/part"),
                "--rewrite", f"{URL}={repo.parent}")
    assert "lacks older history" in result.stderr
    git(vc.folder, "clone", "-q", carry_away(vc) / "git/repos/git.example.org/part.git", "c")
    assert read_files(vc.folder / "c") == {"a": "1\n2\nTHREE\n"}


def test_relative_submodules_clone_from_the_mirror(vc, repo, rewrite):
    top = with_submodule(repo.parent / "top", "sub", "../lib", git(repo, "rev-parse", "HEAD^"))
    vc("mirror", "add", "m", declare(vc, top, url=f"{URL}/top"), *rewrite)
    git(vc.folder, "-c", "protocol.file.allow=always", "clone", "-q", "--recursive",
        carry_away(vc) / "git/repos/git.example.org/top.git", "c")
    assert read_files(vc.folder / "c")["sub/a"] == "1\n2\nthree\n"


@pytest.mark.parametrize("victim", ["*.pack", "*.idx", "packed-refs", "HEAD", "pins"])
def test_verify_finds_damage_and_add_repairs_it(vc, repo, rewrite, victim):
    project = declare(vc, "v1")
    vc("mirror", "add", "m", project, *rewrite)
    path, = (vc.folder / "m/git").rglob(victim)
    path.write_bytes(b"x" + path.read_bytes()[1:].replace(b"refs", b"reds"))
    vc("mirror", "verify", "m", exit=1)
    vc("mirror", "add", "m", project, *rewrite)
    vc("mirror", "verify", "m", project)
    assert len(list((vc.folder / "m").rglob("*.pack"))) == 1


def test_a_damaged_mirror_gives_way_to_the_origin_and_never_a_tree(vc, repo):
    write_recipe(vc.folder / "vendor.yaml",
                 {"lib": {"git": f"{URL}/lib", "commit": git(repo, "rev-parse", "HEAD")}})
    with GitServer(repo.parent) as server:
        rewrite = "--rewrite", f"{URL}={server.url}"
        vc("mirror", "add", "m", "vendor.yaml", *rewrite)
        shutil.rmtree(vc.cache)
        path, = (vc.folder / "m").rglob("*.pack")
        path.write_bytes(path.read_bytes()[:-1])
        assert "damaged" in vc("apply", "--offline", "--mirror", "m", exit=1).stderr
        vc("apply", "--mirror", "m", *rewrite)
    assert read_files(vc.folder / "lib") == read_files(repo)


def test_prune_drops_the_commits_that_are_not_declared_any_more(vc, repo, rewrite):
    vc("mirror", "add", "m", declare(vc, "v1"), *rewrite)
    vc("mirror", "add", "m", declare(vc, "main"), *rewrite)
    vc("mirror", "prune", "m", declare(vc, "v1"), "--yes")
    vc("mirror", "verify", "m", declare(vc, "v1"))
    vc("mirror", "verify", "m", declare(vc, "main"), exit=1)
    assert [pin["ref"] for pin in json.loads((vc.folder / "m/git/pins").read_text())["pins"]] == [
        "refs/tags/v1"]
    assert len(list((vc.folder / "m").rglob("*.pack"))) == 1
    git(vc.folder, "clone", "-q", "m/git/repos/git.example.org/lib.git", "c")
