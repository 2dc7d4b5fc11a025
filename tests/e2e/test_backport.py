"""The backport step."""

import random
import re
import shutil
import subprocess

import pytest

from gitserver import GitServer
from support import Exec, Link, archive_source, commit, git, read_files, write_recipe


def text(name="line", count=30, **changed):
    """Numbered lines; `l7="x"` replaces the seventh."""
    return "".join(changed.get(f"l{i}", f"{name} {i}") + "\n" for i in range(1, count + 1))


PINNED = {"src/a.c": text("a"), "src/b.c": text("b")}


@pytest.fixture
def repo(tmp_path):
    path = tmp_path / "repos/lib"
    commit(path, PINNED, "Release")
    git(path, "tag", "v1")
    return path


def apply(vc, upstream, steps, *flags, files=PINNED, ref="v1", exit=0):
    """Backports onto an archive. A step may be just its commit."""
    keys = {"steps": [{"backport": step} if isinstance(step, str) else step for step in steps]}
    if upstream:
        keys["upstream"] = {"git": str(upstream), "ref": ref}
    write_recipe(vc.folder / "vendor.yaml",
                 {"lib": archive_source(vc.folder / "lib.tar.gz", files, **keys)})
    shutil.rmtree(vc.folder / "lib", ignore_errors=True)
    result = vc("apply", *flags, exit=exit)
    result.files = read_files(vc.folder / "lib") if result.returncode == 0 else None
    result.needs = re.findall(r"- backport: (\w{40})", result.stderr)
    return result


def test_a_commit_merges_beside_changes_that_the_pin_lacks(vc, repo):
    commit(repo, {"src/a.c": text("a", l8="unrelated")})
    fix = commit(repo, {"src/a.c": text("a", l8="unrelated", l10="fixed")})
    assert apply(vc, repo, [fix]).files == {**PINNED, "src/a.c": text("a", l10="fixed")}


def test_lines_that_both_sides_made_the_same_are_no_conflict(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l10="same", l20="fixed")})
    files = apply(vc, repo, [fix], files={**PINNED, "src/a.c": text("a", l10="same")}).files
    assert files == read_files(repo)


def test_every_kind_of_change_comes_across(vc, repo):
    changes = {"src/a.c": Exec(text("a")), "src/b.c": None, "src/b.c/inside": "now a folder",
               "link": Link("src/a.c"), "data.bin": b"\0\xff", "empty": "", "dos": "a\r\n"}
    git(repo, "rm", "-q", "src/b.c")
    fix = commit(repo, {k: v for k, v in changes.items() if v is not None})
    assert apply(vc, repo, [fix]).files == read_files(repo)


def test_a_git_source_is_its_own_upstream(vc, repo):
    pin = git(repo, "rev-parse", "HEAD")
    fix = commit(repo, {"src/a.c": text("a", l10="fixed")})
    write_recipe(vc.folder / "vendor.yaml",
                 {"lib": {"git": str(repo), "commit": pin, "steps": [{"backport": fix}]}})
    vc("apply")
    assert read_files(vc.folder / "lib") == read_files(repo)


def test_a_file_that_upstream_renamed_since_is_found_under_its_old_name(vc, repo):
    commit(repo, {"src/a.c": None, "core/alpha.c": text("a", l1="renamed")})
    fix = commit(repo, {"core/alpha.c": text("a", l1="renamed", l20="fixed")})
    assert apply(vc, repo, [fix]).files == {**PINNED, "src/a.c": text("a", l20="fixed")}


def test_a_rename_in_the_commit_takes_our_changes_along(vc, repo):
    fix = commit(repo, {"src/a.c": None, "core/alpha.c": text("a", l20="fixed")})
    files = apply(vc, repo, [fix], files={**PINNED, "src/a.c": text("a", l2="ours")}).files
    assert files == {"src/b.c": text("b"), "core/alpha.c": text("a", l2="ours", l20="fixed")}


def test_two_equally_likely_renames_are_no_guess(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l20="fixed")})
    twins = {"x/one.c": text("a"), "x/two.c": text("a")}
    assert "src/a.c is not in the tree" in apply(vc, repo, [fix], files=twins, exit=1).stderr


def test_a_new_file_in_a_folder_that_moved_needs_a_person(vc, repo):
    move = commit(repo, {"src/a.c": None, "src/b.c": None, "lib/a.c": text("a"),
                         "lib/b.c": text("b")})
    fix = commit(repo, {"lib/new.c": "new\n"})
    assert "src/new.c is new" in apply(vc, repo, [fix], exit=1).stderr
    assert apply(vc, repo, [move, fix]).files == read_files(repo)


def test_paths_narrow_it_and_must_match(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed"), "tests/t.c": "t\n", "NEWS": "n\n"})
    files = apply(vc, repo, [{"backport": fix, "paths": ["src/", "N*"]}]).files
    assert files == {**PINNED, "src/a.c": text("a", l3="fixed"), "NEWS": "n\n"}
    assert "scr" in apply(vc, repo, [{"backport": fix, "paths": ["src", "scr"]}], exit=1).stderr


def test_a_merge_commit_brings_all_of_its_branch(vc, repo):
    git(repo, "checkout", "-qb", "topic")
    commit(repo, {"src/a.c": text("a", l3="one")})
    commit(repo, {"src/a.c": text("a", l3="two")})
    git(repo, "checkout", "-q", "main")
    commit(repo, {"src/b.c": text("b", l3="elsewhere")})
    git(repo, "merge", "-qm", "Merge", "topic")
    files = apply(vc, repo, [git(repo, "rev-parse", "HEAD")]).files
    assert files == {**PINNED, "src/a.c": text("a", l3="two")}


def test_the_commit_may_be_in_a_fork(vc, repo):
    fork = vc.folder / "fork"
    git(vc.folder, "clone", "-q", repo, fork)
    fix = commit(fork, {"src/a.c": text("a", l3="forked")})
    assert "has no commit" in apply(vc, repo, [fix], exit=2).stderr
    assert apply(vc, repo, [{"backport": fix, "from": str(fork)}]).files == read_files(fork)


def test_the_upstream_can_be_given_on_the_command_line(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    assert "--upstream lib=" in apply(vc, None, [fix], exit=2).stderr
    assert apply(vc, None, [fix], "--upstream", f"lib={repo}").files == read_files(repo)


@pytest.mark.parametrize("later", [{}, {"src/a.c": text("a", l3="improved")}])
def test_a_commit_that_the_pin_has_is_skipped_with_a_notice(vc, repo, later):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    commit(repo, later)
    result = apply(vc, repo, [fix], files=read_files(repo), ref="main")
    assert result.files == read_files(repo) and "can go" in result.stderr


@pytest.mark.parametrize("remote", [False, True])
def test_a_commit_whose_lines_the_pin_has_moved_is_not_applied_again(vc, repo, remote):
    fix = commit(repo, {"src/a.c": text("a", l3="a 3\nfree (p);")})
    commit(repo, {"src/a.c": text("a", l25="a 25\nfree (p);")})
    git(repo, "tag", "v2")
    pinned = {"files": read_files(repo), "ref": "v2"}
    with GitServer(repo.parent, allowFilter="true") as server:
        url = f"{server.url}/lib" if remote else repo
        result = apply(vc, url, [fix], **pinned)
        assert result.files == pinned["files"] and "can go" in result.stderr
        vc("mirror", "add", "m", "vendor.yaml")
    repo.rename(vc.folder / "away")
    vc("mirror", "prune", "m", "vendor.yaml", "--cache", "empty")
    result = apply(vc, url, [fix], "--offline", "--mirror", "m", "--cache", "new", **pinned)
    assert result.files == pinned["files"]


def test_a_commit_that_upstream_undid_in_passing_is_applied(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    commit(repo, {"src/a.c": text("a", l28="other")})
    files = apply(vc, repo, [fix], files=read_files(repo), ref="main").files
    assert files["src/a.c"] == text("a", l3="fixed", l28="other")


def test_a_ref_that_is_ahead_of_the_archive_skips_nothing(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    assert apply(vc, repo, [fix], ref="main").files == read_files(repo)


def test_a_commit_newer_than_the_pin_costs_no_history(vc, repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    commit(repo, {"src/b.c": text("b", l3="unrelated")})
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    with GitServer(repo.parent) as server:
        apply(vc, f"{server.url}/lib", [fix])
        assert all(b"deepen" in body for body, _ in server.posts if b"want" in body)
        server.requests.clear()
        apply(vc, f"{server.url}/lib", [fix])
        assert server.requests == []


def test_a_short_id_is_looked_up_once(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    with GitServer(repo.parent) as server:
        apply(vc, f"{server.url}/lib", [fix[:10]])
    assert apply(vc, f"{server.url}/lib", [fix[:10]]).files == read_files(repo)


def test_a_commit_that_upstream_reverted_is_not_taken_to_be_there(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    git(repo, "revert", "--no-edit", fix)
    assert "fixed" in apply(vc, repo, [fix], ref="main").files["src/a.c"]
    commit(repo, {"src/a.c": text("a", l3="another way")})
    apply(vc, repo, [fix], files=read_files(repo), ref="main", exit=1)


def test_a_commit_that_the_pin_has_under_another_id_is_skipped(vc, repo):
    fix = commit(repo, {"src/a.c": text("a", l3="fixed")})
    git(repo, "checkout", "-qb", "stable", "v1")
    commit(repo, {"src/a.c": text("a", l3="fixed")}, "The same change")
    commit(repo, {"src/a.c": text("a", l3="improved")})
    assert "can go" in apply(vc, repo, [fix], files=read_files(repo), ref="stable").stderr


def test_a_commit_that_changes_no_file_or_a_submodule_is_an_error(vc, repo):
    empty = commit(repo, {})
    assert "changes no file" in apply(vc, repo, [empty], exit=1).stderr
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{empty},sub")
    git(repo, "commit", "-qm", "Add a submodule")
    assert "submodule sub" in apply(vc, repo, [git(repo, "rev-parse", "HEAD")], exit=1).stderr


def test_a_conflict_names_its_place_and_the_fewest_commits_that_it_needs(vc, repo):
    in_b = commit(repo, {"src/b.c": text("b", l5="first")})
    commit(repo, {"src/a.c": text("a", l25="far away")})
    commit(repo, {"src/a.c": text("a", l25="far away", l10="tried")})
    commit(repo, {"src/a.c": text("a", l25="far away")})
    in_both = commit(repo, {"src/a.c": text("a", l25="far away", l10="second"),
                            "src/b.c": text("b", l5="second")})
    fix = commit(repo, {"src/a.c": text("a", l25="far away", l10="fixed")})
    result = apply(vc, repo, [fix], exit=1)
    assert "src/a.c:10" in result.stderr and result.needs == [in_b, in_both]
    apply(vc, repo, [*result.needs, fix])


def test_needs_follow_a_file_back_through_a_rename(vc, repo):
    early = commit(repo, {"src/a.c": text("a", l10="first")})
    commit(repo, {"src/a.c": None, "core/alpha.c": text("a", l10="first")})
    fix = commit(repo, {"core/alpha.c": text("a", l10="fixed")})
    assert apply(vc, repo, [fix], exit=1).needs == [early]


def test_a_long_chain_of_needs_is_found(vc, repo):
    chain = [commit(repo, {"src/a.c": text("a", l10=f"version {i}")}) for i in range(25)]
    assert apply(vc, repo, chain[-1:], exit=1).needs == chain[:-1]


@pytest.mark.parametrize("server_keys", [{"allowFilter": "true"}, {}, {"version": 0}])
def test_over_http_it_fetches_what_it_needs_and_then_works_offline(vc, repo, server_keys):
    commit(repo, {"big.bin": random.Random(1).randbytes(100_000)})
    early = commit(repo, {"src/a.c": text("a", l10="first")})
    fix = commit(repo, {"src/a.c": text("a", l10="fixed")})
    with GitServer(repo.parent, **server_keys) as server:
        url = f"{server.url}/lib"
        assert apply(vc, url, [fix], exit=1).needs == [early]
        online = apply(vc, url, [early, fix]).files
        assert (server.sent() < 20_000) == ("allowFilter" in server_keys)
    assert apply(vc, url, [early, fix], "--offline").files == online


def random_change(rng, files, serial):
    name = rng.choice(sorted(files))
    lines, at = files[name].splitlines(keepends=True), rng.randrange(20)
    lines[at:at + rng.randrange(3)] = [f"new {serial} {i}\n" for i in range(rng.randint(1, 2))]
    kind = rng.random()
    if kind < 0.15:
        return {name: None, f"moved{serial}": "".join(lines)}
    if kind < 0.25:
        return {f"added{serial}": text(f"added{serial}")}
    return {name: None if kind < 0.3 and len(files) > 1 else "".join(lines)}


@pytest.mark.parametrize("seed", range(6))
def test_random_backports_agree_with_git_cherry_pick(vc, repo, seed):
    rng = random.Random(seed)
    commits = [commit(repo, random_change(rng, read_files(repo), i)) for i in range(8)]
    git(repo, "config", "merge.directoryRenames", "false")
    for pick in commits:
        git(repo, "checkout", "-qf", "v1")
        git(repo, "cherry-pick", "-n", pick, check=False, stderr=subprocess.DEVNULL)
        conflict = bool(git(repo, "ls-files", "-u"))
        result = apply(vc, repo, [pick], exit=None if conflict else 0)
        if result.returncode != 0:
            assert result.needs
            git(repo, "checkout", "-qf", "v1")
            git(repo, "cherry-pick", "-n", *result.needs, pick)
        elif not conflict:
            assert result.files == read_files(repo)
