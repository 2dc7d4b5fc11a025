"""What git and curl can reach with the user's settings, vendorctl can."""

import base64
import subprocess

import pytest

from gitserver import GitServer
from server import Server, redirect, status
from support import Exec, commit, git, read_files, sha256, write_files, write_recipe, write_tar


@pytest.fixture
def archive(tmp_path):
    return write_tar(tmp_path / "a.tar.gz", {"f": "text"})


@pytest.fixture
def repo(tmp_path):
    commit(tmp_path / "repos/lib", {"f": "one"})
    return tmp_path / "repos/lib"


def guarded(reply, **wanted):
    """A reply that needs these headers."""
    def answer(handler):
        if any(handler.headers[name] != value for name, value in wanted.items()):
            return status(401)(handler)
        return reply(handler) if callable(reply) else handler.send(200, reply)
    return answer


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def pin(vc, archive, *urls):
    write_recipe(vc.folder / "vendor.yaml", {f"s{n}": {"archive": url, "sha256": sha256(archive)}
                                             for n, url in enumerate(urls)})


def home(vc, files):
    write_files(vc.folder / ".home", files)


@pytest.mark.parametrize("netrc, sent", [
    ("machine 127.0.0.1 password token", "Bearer token"),
    ("machine 127.0.0.1 login me password word", basic("me:word")),
    ("\ufeff# machine 127.0.0.1 password no\r\nmachine other login a password b\r\n"
     "macdef init\r\nmachine 127.0.0.1 password no\r\n\r\n"
     'MACHINE 127.0.0.1\r\n\tpassword "two \\"words"\r\n\tlogin me', basic('me:two "words')),
    ("machine other password no\ndefault login any password one\n", basic("any:one")),
], ids=["token", "login", "untidy", "default"])
def test_netrc_gives_a_login_or_a_token(vc, archive, netrc, sent):
    home(vc, {".netrc": netrc})
    with Server() as server:
        pin(vc, archive, server.add("/a", guarded(archive.read_bytes(), Authorization=sent)))
        vc("apply")


def test_bazels_auth_patterns_shape_the_header_for_their_own_host(vc, tmp_path, archive):
    home(vc, {".netrc": "machine 127.0.0.1 login me password word"})
    with Server() as server, Server(host="127.0.0.2") as other:
        url = server.add("/a.tar.gz", guarded(redirect(other.add("/b", archive.read_bytes())),
                                              Authorization="token me/word"))
        write_files(tmp_path / "app", {"WORKSPACE": f"""
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(name = "lib", urls = ["{url}"], sha256 = "{sha256(archive)}",
             auth_patterns = {{"127.0.0.1": "token <login>/<password>"}})"""})
        vc("mirror", "add", "m", "./app")
    assert other.requests[0].headers["Authorization"] is None


def test_a_refused_password_is_sent_once(vc, tmp_path):
    home(vc, {".netrc": "machine 127.0.0.1 login me password expired"})
    with Server(delay=0.05) as server:
        server.add("*", status(401))
        write_recipe(tmp_path / "vendor.yaml", {
            f"s{n}": {"archive": f"{server.url}/{n}.tgz", "sha256": f"{n:064}"} for n in range(8)})
        assert "not sent again" in vc("fetch", exit=3).stderr
    assert sum("Authorization" in request.headers for request in server.requests) == 1


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_gets_a_refused_password_once(vc, tmp_path, scheme):
    with Server(delay=0.05) as proxy:
        proxy.add("*", status(407, Proxy_Authenticate='Basic realm="proxy"'))
        write_recipe(tmp_path / "vendor.yaml", {
            f"s{n}": {"archive": f"{scheme}://127.0.0.{n + 2}:1/a.tgz", "sha256": f"{n:064}"}
            for n in range(4)})
        said = vc("fetch", exit=3,
                  env={f"{scheme}_proxy": proxy.url.replace("://", "://me:expired@")}).stderr
    assert "proxy" in said and "expired" not in said
    assert sum("Proxy-Authorization" in request.headers for request in proxy.requests) == 1


def test_a_cookie_goes_back_to_its_host_within_one_chain(vc, archive):
    with Server() as server, Server(host="127.0.0.2") as other:
        last = server.add("/last", guarded(archive.read_bytes(), Cookie="seen=1"))
        first = server.add("/first", status(302, Set_Cookie="seen=1; Path=/",
                                            Location=other.add("/between", redirect(last))))
        pin(vc, archive, first, server.add("/alone", archive.read_bytes()))
        vc("fetch", "-j1")
    assert other.requests[0].headers["Cookie"] is None
    assert [request.path for request in server.requests if request.headers["Cookie"]] == ["/last"]


def test_an_aws_profile_signs_requests(vc, archive):
    with Server() as server:
        server.add("/bucket/a", archive.read_bytes())
        home(vc, {".aws/credentials": "[default]\naws_access_key_id = WRONG\n; ours\n[work]\n"
                                      "aws_access_key_id=KEY\r\naws_secret_access_key = secret\n",
                  ".aws/config": f"[profile work]\ns3 =\n  region = no\nregion = eu-west-3\n"
                                 f"endpoint_url = {server.url}\n[profile role]\nrole_arn = x\n"})
        pin(vc, archive, "s3://bucket/a")
        assert "export-credentials" in vc("fetch", exit=3, env={
            "AWS_PROFILE": "role", "AWS_ENDPOINT_URL": server.url}).stderr
        vc("fetch", env={"AWS_PROFILE": "work"})
    [request] = server.requests
    assert "Credential=KEY/" in request.headers["Authorization"]
    assert "/eu-west-3/" in request.headers["Authorization"]


def add(vc, url, ref="main", **options):
    return vc("add", url, "--ref", ref, "--name", "lib", **options)


def test_a_credential_helper_is_asked_for_the_host_that_wants_a_password(vc, tmp_path, repo):
    helper = write_files(tmp_path, {"helper": Exec(
        f'#!/bin/sh\necho "$1 $(grep host=)" >> {tmp_path}/log\n'
        "echo username=me; echo password=word\n")}) / "helper"
    home(vc, {".gitconfig": f"[credential]\nhelper = {helper}\n"})
    with GitServer(repo.parent) as server, Server() as old:
        server.add("*", guarded(server.backend, Authorization=basic("me:word")))
        old.add("/lib/info/refs", redirect(f"{server.url}/lib/info/refs?service=git-upload-pack"))
        add(vc, f"{old.url}/lib")
    host = server.url.removeprefix("http://")
    assert (tmp_path / "log").read_text() == f"get host={host}\nstore host={host}\n"
    assert all("Authorization" not in request.headers for request in old.requests)


def test_gits_own_settings_for_a_url_count(vc, tmp_path, repo):
    with GitServer(repo.parent) as server:
        server.add("*", guarded(server.backend, Authorization="Bearer job", Cookie="o=git-me"))
        home(vc, {".gitcookies": "127.0.0.1\tFALSE\t/\tFALSE\t2147483647\to\tgit-me\n",
                  ".gitconfig": f'[url "{server.url}/"]\ninsteadOf = work:\n'
                                '[url "/nowhere/"]\ninsteadOf = wor\n'
                                f'[http "{server.url}"]\nextraHeader = AUTHORIZATION: Bearer job\n'
                                '[http "https://example.org"]\nextraHeader = Authorization: no\n'
                                "[http]\ncookieFile = ~/.gitcookies\n"})
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"git": "work:lib", "commit": git(repo, "rev-parse", "HEAD")}})
        vc("apply")
    assert read_files(tmp_path / "lib") == {"f": "one"}


def test_the_settings_of_the_repository_around_do_not_count(vc, tmp_path, repo):
    git(repo, "config", "core.sshCommand", f"touch {tmp_path}/ran")
    fake = write_files(tmp_path, {"own-ssh": Exec("#!/bin/sh\nexit 9\n")}) / "own-ssh"
    said = add(vc, "git@example.invalid:lib", cwd=repo, exit=3, env={"GIT_SSH": fake}).stderr
    assert "status 9" in said and not (tmp_path / "ran").exists()


@pytest.mark.parametrize("url, words", [
    ("git@host:a b/it's.git", ["git@host", "git-upload-pack 'a b/it'\\''s.git'"]),
    ("ssh://me@[::1]:2222/~/lib", ["-p", "2222", "me@::1", "git-upload-pack '~/lib'"]),
    ("git+ssh://host/a%20b", ["host", "git-upload-pack '/a b'"]),
    ("ssh://-oProxyCommand=x/lib", None), ("ssh://a$(b)/lib", None), ("host:-x", None)])
def test_ssh_gets_the_host_and_the_path_as_text(vc, tmp_path, url, words):
    write_recipe(tmp_path / "vendor.yaml", {"lib": {"git": url, "commit": "1" * 40}})
    vc("fetch", exit=3 if words else 2,
       env={"GIT_SSH_COMMAND": f"f() {{ printf '%s\\n' \"$@\" > {tmp_path}/words; }}; f"})
    if words:
        assert (tmp_path / "words").read_text().splitlines() == words
    else:
        assert not (tmp_path / "words").exists()


def test_a_server_that_insists_on_multi_ack_is_read(vc, repo):
    with GitServer(repo.parent, version=0) as server:
        add(vc, f"{server.url}/lib")
    assert all(b" multi_ack_detailed" in body for body, _ in server.posts)


def test_a_server_gives_the_commit_that_git_takes_a_revision_for(vc, tmp_path, repo):
    git(repo, "tag", "-am", "One", "v1")
    git(repo, "checkout", "-qb", "side")
    commit(repo, {"side": "x"})
    git(repo, "checkout", "-q", "main")
    second = commit(repo, {"f": "two"})
    git(repo, "merge", "-q", "--no-edit", "side")
    git(repo, "update-ref", "refs/changes/01/1/2", commit(repo, {"f": "change"}))
    git(repo, "reset", "-q", "--hard", "HEAD~")
    tag = git(repo, "rev-parse", "v1")
    git(tmp_path, "clone", "-q", "--mirror", repo, "clone")
    git(tmp_path / "clone", "fetch", "-q", "origin", "+refs/heads/*:refs/remotes/origin/*")
    revisions = ["v1^{}", "v1^{commit}", "tags/v1", "heads/side", "main~1", "main^2", "main^^",
                 "HEAD^2~", "remotes/origin/side", "changes/01/1/2", second[:5], second[:9].upper(),
                 git(repo, "describe"), tag[:8], f"{second}^"]
    with GitServer(repo.parent) as server:
        for revision in revisions:
            (tmp_path / "vendor.yaml").unlink(missing_ok=True)
            add(vc, f"{server.url}/lib", revision)
            wanted = git(tmp_path / "clone", "rev-parse", f"{revision}^{{commit}}")
            assert wanted in (tmp_path / "vendor.yaml").read_text(), revision
        (tmp_path / "vendor.yaml").unlink()
        for revision in ("main^3", "main~9", "v1^{tree}"):
            add(vc, f"{server.url}/lib", revision, exit=2)


def test_a_short_id_does_not_fetch_pull_requests(vc, repo):
    first = git(repo, "rev-parse", "HEAD")
    commit(repo, {"f": "two"})
    pull = commit(repo, {"f": "pull"})
    git(repo, "update-ref", "refs/pull/1/head", pull)
    git(repo, "reset", "-q", "--hard", "HEAD~")
    with GitServer(repo.parent) as server:
        add(vc, f"{server.url}/lib", first[:8])
    assert not any(pull.encode() in body for body, _ in server.posts)


def test_a_clone_with_a_reftable_is_refused_by_name(vc, repo):
    (repo / ".git/reftable").mkdir()
    assert "reftable" in add(vc, repo, exit=3).stderr


def test_a_forges_patch_is_taken_although_its_ids_have_grown(vc, tmp_path, repo):
    source = write_tar(tmp_path / "lib.tar.gz", {"f": "one"})
    commit(repo, {"f": "two"})

    def patch(digits, *more):
        return subprocess.run(["git", "-C", repo, "format-patch", "-1", "--stdout", *more,
                               f"--abbrev={digits}"], check=True, stdout=subprocess.PIPE).stdout

    write_files(tmp_path, {"old.patch": patch(8)})
    with Server() as server:
        step = {"patch": server.add("/1.patch", patch(8, "--signature=9.9"), patch(10)),
                "sha256": sha256(tmp_path / "old.patch")}
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"archive": str(source), "sha256": sha256(source), "steps": [step]}})
        assert "full_index" in vc("apply", exit=1).stderr
        assert "shorter ids" in vc("apply").stderr
    assert read_files(tmp_path / "lib") == {"f": "two"}
