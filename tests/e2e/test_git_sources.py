"""Sources that pin a commit: local, over HTTP and over SSH."""

import random
import shutil
import socket
import subprocess
import zlib

import pytest

from gitserver import GitServer, make_key, sshd
from server import Server, certificate, redirect, status
from support import Exec, Link, archive_source, commit, git, read_files, write_recipe

FILES = {"README": "hello\n", "src/run.sh": Exec("#!/bin/sh\n"), "src/link": Link("../README"),
         "src.c": "sorts before the folder in git\n", "empty": ""}
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def noise(seed, size=100_000):
    return random.Random(seed).randbytes(size)


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repos/lib"


@pytest.fixture
def pin(repo):
    """A commit that no ref names, between two that hold large files."""
    commit(repo, {"old.bin": noise(1)})
    pinned = commit(repo, {"old.bin": None, **FILES})
    commit(repo, {"new.bin": noise(2)})
    return pinned


def apply(vc, location, commit_id, *flags, out="out", exit=0, env=None, **keys):
    write_recipe(vc.folder / "vendor.yaml", {"lib": {"git": str(location), "commit": commit_id,
                                                     **keys}})
    result = vc("apply", "-o", out, *flags, exit=exit, env=env)
    result.files = read_files(vc.folder / out / "lib") if exit == 0 else None
    assert exit == 0 or not (vc.folder / out / "lib").exists()
    return result


def store(repo, kind, data):
    return subprocess.run(["git", "-C", repo, "hash-object", "-w", "--literally", "--stdin", "-t",
                           kind], input=data, capture_output=True, check=True).stdout.decode()[:40]


def raw_tree(repo, *entries):
    return store(repo, "tree", b"".join(f"{mode} {name}\0".encode() + bytes.fromhex(id)
                                        for mode, name, id in entries))


def with_submodule(repo, path, url, commit_id):
    commit(repo, {".gitmodules": f'[submodule "{path}"]\n\tpath = {path}\n\turl = {url}\n'})
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{commit_id},{path}")
    git(repo, "commit", "-qm", "Add a submodule")
    return git(repo, "rev-parse", "HEAD")


@pytest.mark.parametrize("form", ["path", "url", "bare", "worktree", "borrowing", "partial"])
def test_a_local_repository_is_read_in_place_also_offline(vc, repo, pin, form):
    other = vc.folder / "other"
    if form == "worktree":
        git(repo, "worktree", "add", "-q", other)
    elif form in ("bare", "borrowing"):
        git(repo, "clone", "-q", "--bare" if form == "bare" else "--shared", repo, other)
    elif form == "partial":
        blob = git(repo, "rev-parse", "HEAD:new.bin")
        (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
        git(repo, "config", "core.repositoryformatversion", "1")
        git(repo, "config", "extensions.partialClone", "origin")
    location = {"path": "repos/lib", "url": repo.as_uri(), "partial": repo}.get(form, other)
    assert apply(vc, location, pin, "--offline").files == FILES
    assert not list(vc.cache.rglob("*.pack"))


def test_a_folder_inside_a_repository_is_not_taken_for_it(vc, repo, pin):
    assert "no git repository" in apply(vc, repo / "src", pin, exit=3).stderr


def test_files_are_as_stored_whatever_attributes_and_settings_say(vc, repo):
    files = {"lf.txt": "a\n$Id$ $Format:%H$\n", "crlf.txt": "a\r\n", "tests/t": "kept\n"}
    commit(repo, files)
    files[".gitattributes"] = "tests export-ignore\nlf.txt eol=crlf ident export-subst\n"
    pinned = commit(repo, {".gitattributes": files[".gitattributes"]})
    (vc.folder / ".home").mkdir()
    (vc.folder / ".home/.gitconfig").write_text("[core]\nautocrlf = true\n[broken")
    assert apply(vc, repo, pinned).files == files


def test_an_lfs_pointer_is_refused_unless_it_is_left_out(vc, repo):
    pinned = commit(repo, {"model.bin": LFS, "a": "a\n"})
    assert "model.bin is a Git LFS pointer" in apply(vc, repo, pinned, exit=1).stderr
    assert "model.bin is a Git LFS pointer" in vc("check", exit=1).stderr
    assert apply(vc, repo, pinned, exclude=["*.bin"]).files == {"a": "a\n"}


@pytest.mark.parametrize("names", [[".."], ["."], [".git"], [".GiT"], ["a/b"], ["twice", "twice"]])
def test_unsafe_names_in_a_commit_are_refused(vc, repo, pin, names):
    inner = raw_tree(repo, ("100644", "config", store(repo, "blob", b"x")))
    root = raw_tree(repo, ("40000", "dir", raw_tree(repo, *[("40000", n, inner) for n in names])))
    assert "unsafe" in apply(vc, repo, git(repo, "commit-tree", "-m", "x", root), exit=1).stderr


@pytest.mark.parametrize("width, depth", [(10, 10), (1, 300)])
def test_a_few_objects_that_describe_a_huge_tree_are_refused(vc, repo, pin, width, depth):
    entry = ("100644", store(repo, "blob", b"x"))
    for _ in range(depth):
        entry = ("40000", raw_tree(repo, *[(entry[0], f"d{i}", entry[1]) for i in range(width)]))
    assert "limit" in apply(vc, repo, git(repo, "commit-tree", "-m", "x", entry[1]), exit=1).stderr


def test_an_object_that_is_not_what_its_id_says_is_refused(vc, repo, pin):
    blob = git(repo, "rev-parse", "HEAD:README")
    path = repo / ".git/objects" / blob[:2] / blob[2:]
    path.unlink()
    path.write_bytes(zlib.compress(b"blob 6\0HELLO\n"))
    assert f"{blob} is damaged" in apply(vc, repo, pin, exit=1).stderr


def test_the_id_of_an_annotated_tag_stands_for_its_commit(vc, repo, pin):
    git(repo, "tag", "-am", "Release", "v1", pin)
    assert apply(vc, repo, git(repo, "rev-parse", "v1")).files == FILES


@pytest.mark.parametrize("server_keys", [{}, {"allowFilter": "true"}, {"version": 0}])
def test_any_commit_comes_over_http_alone(vc, repo, pin, server_keys):
    with GitServer(repo.parent, **server_keys) as server:
        assert apply(vc, f"{server.url}/lib", pin).files == FILES
        assert server.sent() < 10_000
        assert "has no commit" in apply(vc, f"{server.url}/lib", "1" * 40, out="o", exit=2).stderr


@pytest.mark.parametrize("version, refusal", [(0, b""), (2, b"0016ERR want not valid")])
def test_a_server_that_gives_only_its_refs_gives_the_commit_with_them(vc, repo, pin, version,
                                                                      refusal):
    with GitServer(repo.parent, version,
                   lambda ask, body: refusal if pin.encode() in ask else body) as server:
        assert apply(vc, f"{server.url}/lib", pin).files == FILES


def test_a_server_that_cannot_leave_out_history_still_serves(vc, repo, pin):
    with GitServer(repo.parent, 0, lambda ask, body: body.replace(b" shallow ", b" unknown ")) as s:
        assert apply(vc, f"{s.url}/lib", pin).files == FILES
        assert not any(b"deepen" in ask for ask, _ in s.posts)


@pytest.mark.parametrize("hidden", [b"unknown-x", b"ofs-delta"])
def test_a_pack_of_deltas_gets_the_index_that_git_makes(vc, repo, hidden):
    base = noise(3, 200_000)
    files = {f"f{i}": base[:i * 5000] + noise(i, 50) + base[i * 5000:] for i in range(30)}
    pinned = commit(repo, files)
    with GitServer(repo.parent, 0, lambda ask, body: body.replace(hidden, b"x" * 9)) as server:
        assert apply(vc, f"{server.url}/lib", pinned).files == files
        assert server.sent() < 1_000_000
    pack, = vc.cache.rglob("*.pack")
    git(repo, "index-pack", "-o", vc.folder / "git.idx", pack)
    assert (vc.folder / "git.idx").read_bytes() == pack.with_suffix(".idx").read_bytes()


def test_an_old_server_gives_a_tagged_commit_alone(vc, repo, pin):
    git(repo, "tag", "-am", "Release", "v1", pin)
    with GitServer(repo.parent, version=0) as server:
        assert apply(vc, f"{server.url}/lib", pin).files == FILES
        assert server.sent() < 10_000


def test_https_needs_a_trusted_certificate(vc, repo, pin):
    pem = certificate(vc.folder)
    with GitServer(repo.parent, tls=pem) as server:
        assert "certificate" in apply(vc, f"{server.url}/lib", pin, exit=3).stderr
        assert apply(vc, f"{server.url}/lib", pin, env={"SSL_CERT_FILE": pem}).files == FILES


def test_a_moved_repository_is_followed_without_the_password(vc, repo, pin):
    with GitServer(repo.parent) as new, Server(host="127.0.0.2") as old:
        old.add("*", redirect(f"{new.url}/lib/info/refs?service=git-upload-pack", 301))
        result = apply(vc, old.url.replace("//", "//me:hunter2@") + "/gone", pin, "-v")
    assert result.files == FILES and "hunter2" not in result.stderr
    assert not any("Authorization" in request.headers for request in new.requests)
    assert not any(b"hunter2" in p.read_bytes() for p in vc.cache.rglob("*") if p.is_file())


def test_a_fetched_commit_serves_offline_and_after_a_rewrite(vc, repo, pin):
    url = "https://git.example.org/lib"
    assert pin in apply(vc, url, pin, "--offline", exit=3).stderr
    with GitServer(repo.parent) as server:
        vc("fetch", "--rewrite", f"https://git.example.org={server.url}")
    assert apply(vc, url, pin, "--offline").files == FILES
    rewrite = f"https://other.example.org={repo.parent}"
    assert apply(vc, "https://other.example.org/lib", pin, "--offline", "--rewrite", rewrite,
                 out="local").files == FILES


@pytest.mark.parametrize("victim", ["*.pack", "*.idx", "packs"])
@pytest.mark.parametrize("damage", [lambda b: b[:len(b) // 2], lambda b: b[:-50] + b"x" + b[-49:]])
def test_a_damaged_cache_is_fetched_again(vc, repo, pin, victim, damage):
    with GitServer(repo.parent) as server:
        url = f"{server.url}/lib"
        apply(vc, url, pin)
        path, = vc.cache.rglob(victim)
        path.chmod(0o644)
        path.write_bytes(damage(path.read_bytes()))
        apply(vc, url, pin, "--offline", out="never", exit=3)
        assert apply(vc, url, pin, out="again").files == FILES
    assert apply(vc, url, pin, "--offline", out="mended").files == FILES


def test_runs_that_share_a_cache_fetch_once(vc, repo, pin):
    with GitServer(repo.parent) as server:
        write_recipe(vc.folder / "vendor.yaml",
                     {"lib": {"git": f"{server.url}/lib", "commit": pin}})
        runs = [vc.start("apply", "-o", f"out{i}") for i in range(5)]
        assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 5
        assert len(server.posts) == 1
    assert all(read_files(vc.folder / f"out{i}/lib") == FILES for i in range(5))


@pytest.mark.parametrize("spoil, message", [
    (lambda ask, body: b"<html>Sign in</html>", "not that of a git server"),
    (lambda ask, body: body[:-40] if ask else body, "cut off"),
    (lambda ask, body: body[:-60] + b"x" + body[-59:] if ask else body, "pack is damaged"),
    (lambda ask, body: b"0015ERR access denied", "access denied")])
def test_a_bad_answer_is_named_and_leaves_nothing_behind(vc, repo, pin, spoil, message):
    with GitServer(repo.parent, spoil=spoil) as server:
        assert message in apply(vc, f"{server.url}/lib", pin,
                                exit=1 if "damaged" in message else 3).stderr
        server.spoil = None
        assert apply(vc, f"{server.url}/lib", pin).files == FILES


def test_a_busy_server_is_asked_again(vc, repo, pin):
    with GitServer(repo.parent) as server:
        server.add("/lib/git-upload-pack", status(503, Retry_After=0), server.backend)
        assert apply(vc, f"{server.url}/lib", pin).files == FILES


@pytest.mark.parametrize("remote", [False, True])
def test_a_tag_that_moved_is_reported_and_the_pin_wins(vc, repo, pin, remote):
    with GitServer(repo.parent) as server:
        location = f"{server.url}/lib" if remote else repo
        git(repo, "tag", "-am", "Release", "v1", pin)
        assert "moved" not in apply(vc, location, pin, ref="v1").stderr
        assert "moved" not in apply(vc, location, pin, ref="main", out="branch").stderr
        git(repo, "tag", "-fam", "Again", "v1", "HEAD")
        write_recipe(vc.folder / "vendor.yaml",
                     {"lib": {"git": str(location), "commit": pin, "ref": "v1"}})
        assert "tag v1 has moved" in vc("fetch").stderr
        shutil.rmtree(vc.cache)
        result = apply(vc, location, pin, ref="v1", out="after")
    assert result.files == FILES and "tag v1 has moved" in result.stderr


@pytest.mark.parametrize("remote", [False, True])
def test_submodules_come_when_asked_for_with_their_own(vc, repo, pin, remote):
    middle = with_submodule(repo.parent / "middle", "deep/lib", "../lib", pin)
    top = with_submodule(repo.parent / "top", "mid", "../middle", middle)
    with GitServer(repo.parent) as server:
        location = f"{server.url}/top" if remote else repo.parent / "top"
        assert list(apply(vc, location, top, out="flat").files) == [".gitmodules"]
        files = apply(vc, location, top, submodules=True).files
    assert {k: v for k, v in files.items() if ".gitmodules" not in k} == {
        f"mid/deep/lib/{k}": v for k, v in FILES.items()}
    assert apply(vc, location, top, "--offline", submodules=True, out="again").files == files


@pytest.mark.parametrize("text", [
    '\ufeff[submodule "x"]\r\n\tpath = sub \r\n\turl = ../lib\r\n',
    '# Why\n[Submodule "é ]"] PATH="sub/" ; where\n  Url  =  ../l\\\nib'])
def test_gitmodules_is_read_as_git_reads_it(vc, repo, pin, text):
    top = repo.parent / "top"
    with_submodule(top, "sub", "nowhere", pin)
    (top / ".gitmodules").write_bytes(text.encode())
    git(top, "commit", "-qm", "Edit", ".gitmodules")
    files = apply(vc, top, git(top, "rev-parse", "HEAD"), submodules=True).files
    assert files["sub/README"] == "hello\n"


def test_a_clone_gives_the_submodules_that_it_has_checked_out(vc, repo, pin):
    top = with_submodule(vc.folder / "top", "sub", "https://git.example.org/lib", pin)
    assert "submodule sub" in apply(vc, "top", top, "--offline", submodules=True, exit=3).stderr
    git(vc.folder, "clone", "-q", "--bare", repo, "top/.git/modules/sub")
    assert apply(vc, "top", top, "--offline", submodules=True).files["sub/README"] == "hello\n"


def test_a_server_cannot_name_a_local_repository_as_a_submodule(vc, repo, pin):
    top = with_submodule(repo.parent / "top", "sub", repo, pin)
    with GitServer(repo.parent) as server:
        assert "may not name local" in apply(vc, f"{server.url}/top", top, submodules=True,
                                             exit=1).stderr


def test_ssh_checks_the_host_key_and_logs_in_with_the_users(vc, repo, pin):
    home = vc.folder / ".home"
    vc.env["GIT_SSH_COMMAND"] = (f"ssh -F none -o BatchMode=yes -i {home}/.ssh/id_rsa "
                                 f"-o UserKnownHostsFile={home}/.ssh/known_hosts")
    git(repo, "tag", "v1", pin)
    with sshd(vc.folder / "sshd", home) as port:
        url = f"ssh://127.0.0.1:{port}{repo}"
        assert apply(vc, url, pin, ref="v1").files == FILES
        assert next(vc.cache.rglob("*.pack")).stat().st_size < 10_000
        first = git(repo, "rev-parse", "HEAD~2")
        assert list(apply(vc, url, first, out="first").files) == ["old.bin"]
        assert "repository" in apply(vc, f"{url}-not", pin, out="no", exit=3).stderr

        shutil.rmtree(vc.cache)
        (home / ".ssh/id_rsa").unlink()
        assert "Permission denied" in apply(vc, url, pin, out="no", exit=3).stderr
        for known in ("", f"[127.0.0.1]:{port} {make_key(vc.folder / 'impostor')}"):
            (home / ".ssh/known_hosts").write_text(known)
            assert "Host key" in apply(vc, url, pin, out="no", exit=3).stderr


@pytest.mark.parametrize("scheme", ["git", "ssh"])
def test_a_silent_server_times_out(vc, scheme):
    vc.env["GIT_SSH_COMMAND"] = "ssh -F none -o BatchMode=yes"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/lib"
        said = apply(vc, url, "1" * 40, exit=3, env={"VENDORCTL_TIMEOUT": "1"}).stderr
    assert "timed out" in said


def test_a_server_of_plain_files_is_told_from_a_cut(vc, repo, pin):
    git(repo, "update-server-info")
    with Server(root=repo) as plain:
        said = apply(vc, f"{plain.url}/.git", pin, exit=3).stderr
    assert "smart protocol" in said and "hint:" in said


def test_two_clones_of_one_commit_each_get_the_submodules_that_they_choose(vc, repo, pin):
    top = with_submodule(repo.parent / "top", "sub", "../lib", pin)
    text = "cmake_minimum_required(VERSION 3.24)\n" + "".join(
        f"FetchContent_Declare({name} GIT_REPOSITORY {repo.parent}/top GIT_TAG {top}"
        f" GIT_SUBMODULES {chosen})\n" for name, chosen in (("one", "other"), ("two", "sub")))
    write_recipe(vc.folder / "vendor.yaml", {"app": archive_source(
        vc.folder / "app.tar.gz", {"CMakeLists.txt": text},
        dependencies={name: {"vendor": name} for name in ("one", "two")})})
    vc("apply")
    assert [(vc.folder / "app" / name / "sub/README").exists() for name in ("one", "two")] == [
        False, True]
