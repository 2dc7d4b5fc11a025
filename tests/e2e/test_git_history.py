"""What `check` fetches from an upstream, and what it does where history is lacking."""

import shutil

import pytest

from gitserver import GitServer
from support import archive_source, commit, git, write_recipe
from test_backport import text
from test_git_sources import noise, with_submodule


@pytest.fixture
def repo(tmp_path):
    path = tmp_path / "repos/lib"
    commit(path, {"a.c": text(), **{f"data/{i}": noise(i, 500) for i in range(300)}})
    git(path, "tag", "v1")
    return path


def write(vc, upstream):
    step = {"replace": "a.c", "old": "line 10\n", "new": "ours\n"}
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(
        vc.folder / "lib.tar.gz", {"a.c": text()}, steps=[step],
        upstream={"git": str(upstream), "ref": "v1"})})


def turns(vc, *flags):
    result, = vc.json("check", "--against", "main", "--history", *flags, exit=None)["results"]
    return [turn["commit"] for turn in result["history"]]


def test_a_check_fetches_only_the_files_that_it_reads(vc, repo):
    commit(repo, {"a.c": text(l1="theirs")})
    with GitServer(repo.parent, allowFilter="true") as server:
        write(vc, f"{server.url}/lib")
        vc("check", "--against", "main")
        assert server.sent() < 30_000
    vc("check", "--against", "main", "--offline")


@pytest.mark.parametrize("server_keys", [{"allowFilter": "true"}, {}, {"version": 0}])
def test_a_history_is_fetched_once_and_then_only_what_is_new(vc, repo, server_keys):
    broke = commit(repo, {"a.c": text(l10="theirs")})
    with GitServer(repo.parent, **server_keys) as server:
        write(vc, f"{server.url}/lib")
        assert turns(vc) == [broke]
        mended = commit(repo, {"a.c": text(l1="theirs")})
        server.posts.clear()
        assert turns(vc) == [broke, mended]
        assert [size for ask, size in server.posts if b"have" in ask][0] < 3000
        assert turns(vc, "--offline") == [broke, mended]

        for path in list(vc.cache.rglob("*.pack")):
            saved = shutil.copytree(vc.cache, vc.folder / "saved")
            path.unlink()
            assert turns(vc) == [broke, mended]
            shutil.rmtree(vc.cache)
            saved.rename(vc.cache)


def test_commit_times_that_run_backwards_do_not_matter(vc, repo, monkeypatch):
    wanted = []
    for year, line in [(2030, "theirs"), (2001, "line 10"), (2010, "theirs")]:
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-01-01T00:00:00Z")
        wanted.append(commit(repo, {"a.c": text(l10=line)}))
    write(vc, repo)
    assert turns(vc) == wanted


def test_a_shallow_clone_serves_as_far_as_it_reaches(vc, repo):
    commit(repo, {})
    git(repo, "tag", "-f", "v1")
    commit(repo, {})
    broke = commit(repo, {"a.c": text(l10="theirs")})
    write(vc, vc.folder / "clone")
    git(vc.folder, "clone", "-q", "--depth", "1", repo.as_uri(), "clone")
    git(vc.folder / "clone", "fetch", "-q", "--depth", "1", "origin", "tag", "v1")
    assert "--unshallow" in vc("check", "--against", "main", "--history", exit=3).stderr
    git(vc.folder / "clone", "fetch", "-q", "--depth", "3")
    assert turns(vc) == [broke]


def test_a_check_needs_no_submodule_that_it_does_not_enter(vc, repo):
    with_submodule(repo, "sub", "../absent", "1" * 40)
    write_recipe(vc.folder / "vendor.yaml", {"lib": {
        "git": str(repo), "commit": git(repo, "rev-parse", "HEAD"), "submodules": True,
        "steps": [{"replace": "a.c", "old": "line 10\n", "new": "ours\n"}]}})
    vc("check", "--against", "main", "--offline")
    assert "submodule sub" in vc("apply", "--offline", exit=3).stderr
