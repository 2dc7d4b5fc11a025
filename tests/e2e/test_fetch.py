"""Downloads from servers that misbehave."""

import base64
import gzip
import hashlib
import os
import pty
import random
import socket
import time

import pytest

from server import Server, certificate, content, cut, redirect, stall, status
from support import commit, read_files, write_recipe, write_tar

FILES = {"a.txt": "right\n", "noise": random.Random(1).randbytes(200_000)}
LOGIN = b"<!DOCTYPE html><html><title>Sign in</title></html>"


def digest(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def data(tmp_path):
    return write_tar(tmp_path / "packed/lib.tar.gz", FILES).read_bytes()


@pytest.fixture
def apply(vc, tmp_path, data):
    """Applies a recipe that pins `data` at the URLs, and checks the tree or that there is none."""
    def run(urls, *flags, exit=0, env=None, **keys):
        source = {"archive": urls, "sha256": digest(data), **keys}
        write_recipe(tmp_path / "vendor.yaml", {"lib": source})
        run.count += 1
        result = vc("apply", "-o", f"out{run.count}", *flags, exit=exit, env=env)
        tree = tmp_path / f"out{run.count}/lib"
        assert read_files(tree) == FILES if exit == 0 else not tree.exists()
        return result.stderr
    run.count = 0
    return run


def ranges(server):
    return [request.headers["Range"] for request in server.requests]


def test_the_second_run_asks_no_server(apply, server, data):
    url = server.add("/lib.tar.gz", data)
    apply(url)
    apply(url)
    apply(url, "--offline")
    assert len(server.requests) == 1


def test_a_login_page_is_passed_over_for_the_next_url(apply, server, data):
    said = apply([server.add("/login", LOGIN), server.url + "/gone", server.add("/good", data)])
    assert "/login gave a web page" in said


def test_a_web_page_earns_one_more_try(apply, server, data):
    page = content(LOGIN, headers={"Content-Type": "text/html"})
    apply([server.add("/always", page), server.add("/once", page, data)])
    assert server.paths() == ["/always", "/always", "/once", "/once"]


def test_a_cut_that_no_length_gives_away_earns_one_more_try(apply, server, data):
    def unframed(handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(data[:5000])
        handler.close_connection = True
    apply(server.add("/lib", unframed, data))


def test_a_url_may_have_spaces_and_accents(apply, tmp_path):
    (tmp_path / "packed/lib.tar.gz").rename(tmp_path / "é b.tar.gz")
    with Server(root=tmp_path) as server:
        apply(server.url + "/é b.tar.gz")


def test_a_wrong_hash_says_what_each_url_gave(apply, server, data, tmp_path):
    other = write_tar(tmp_path / "other.tar.gz", {"a.txt": "other\n"}).read_bytes()
    said = apply([server.add("/a", LOGIN), server.add("/b", data[:5000]), server.add("/c", other),
                  server.add("/d", b""), server.url + "/e"], exit=1)
    for expected in ("/a gave a web page", "/b gave a cut-off", "/c gave a valid archive",
                     "/d gave an empty file", "/e: HTTP 404", digest(data), digest(other)):
        assert expected in said


@pytest.mark.parametrize("files, verdict", [(FILES, "only the packing changed"),
                                            ({**FILES, "a.txt": "evil\n"}, "changes a.txt")])
def test_a_wrong_archive_is_compared_with_upstream(apply, server, tmp_path, files, verdict):
    pinned = commit(tmp_path / "upstream", FILES)
    repacked = write_tar(tmp_path / "repacked.tar.xz", files, "lib-1/", "xz").read_bytes()
    assert verdict in apply(server.add("/lib.tar.gz", repacked), exit=1,
                            upstream={"git": str(tmp_path / "upstream"), "ref": pinned})


def test_a_cut_download_resumes_for_as_long_as_it_gets_further(apply, server, data):
    stops = range(10_000, 100_000, 10_000)
    apply(server.add("/lib", *(cut(data, stop) for stop in stops), data))
    assert ranges(server) == [None, *(f"bytes={stop}-" for stop in stops)]


def test_a_cut_download_starts_again_without_range_support(apply, server, data):
    apply(server.add("/lib", cut(data, 50_000), content(data, ranges=False)))
    assert ranges(server) == [None, "bytes=50000-", None]


def test_a_server_that_always_cuts_is_given_up(apply, server, data):
    assert "cut off" in apply(server.add("/lib", cut(data, 50_000, ranges=False)), exit=3)


def test_the_next_run_resumes_a_killed_one(vc, apply, server, data, tmp_path):
    url = server.add("/lib", stall(data, 70_000), data)
    write_recipe(tmp_path / "vendor.yaml", {"lib": {"archive": url, "sha256": digest(data)}})
    with vc.start("fetch") as process:
        while sum(part.stat().st_size for part in vc.cache.rglob("*.part")) < 70_000:
            time.sleep(0.01)
        process.kill()
    apply(url)
    assert ranges(server) == [None, "bytes=70000-"]
    assert not [*vc.cache.rglob("*.part"), *vc.cache.rglob("*.lock"), *vc.cache.glob("runs/*")]


@pytest.mark.parametrize("size", [100, 400_000])
def test_a_part_of_something_else_is_not_built_on(apply, server, data, size):
    apply(server.add("/lib", cut(b"x" * 500_000, size), data))
    assert ranges(server)[-1] is None


@pytest.mark.parametrize("code", [429, 503])
def test_retry_after_is_waited_for(apply, server, data, code):
    times = []

    def timed(reply):
        return lambda handler: (times.append(time.monotonic()), reply(handler))
    apply(server.add("/lib", timed(status(code, Retry_After=1)), timed(content(data))))
    assert times[1] - times[0] >= 1


def test_a_very_long_retry_after_is_not(apply, server):
    assert "86400 s" in apply(server.add("/lib", status(429, Retry_After=86400)), exit=3)
    assert len(server.requests) == 1


def test_server_errors_are_retried_and_client_errors_are_not(apply, server, data):
    apply([server.add("/a", status(403)), server.add("/b", status(500), status(502), data)])
    assert server.paths() == ["/a", "/b", "/b", "/b"]


def test_a_stall_times_out_and_resumes(apply, server, data):
    apply(server.add("/lib", stall(data, 1000), data), env={"VENDORCTL_TIMEOUT": "1"})
    assert ranges(server) == [None, "bytes=1000-"]


def test_a_redirect_loop_ends(apply, server):
    server.add("/b", redirect("/a", 307))
    assert "redirect loop" in apply(server.add("/a", redirect("/b")), exit=3)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["mislabelled", "meant"])
def test_a_content_encoding_does_not_change_the_hash(apply, server, data, pack):
    apply(server.add("/lib.tar.gz", content(pack(data), headers={"Content-Encoding": "gzip"})))
    assert server.requests[0].headers["Accept-Encoding"] is None


def test_a_certificate_must_be_trusted(apply, data, tmp_path):
    with Server(tls=certificate(tmp_path)) as secure:
        url = secure.add("/lib", data)
        assert "certificate" in apply(url, exit=3)
        apply(url, env={"SSL_CERT_FILE": str(certificate(tmp_path))})


def test_redirects_never_lose_security(apply, server, data, tmp_path):
    with Server(tls=certificate(tmp_path)) as secure:
        down = secure.add("/down", redirect(server.add("/plain", data)))
        urls = [down, server.add("/up", redirect(down)),
                server.add("/file", redirect((tmp_path / "packed/lib.tar.gz").as_uri()))]
        said = apply(urls, exit=3, env={"SSL_CERT_FILE": str(certificate(tmp_path))})
    assert said.count("refused a redirect") == 3 and "/plain" not in server.paths()


@pytest.mark.parametrize("netrc", [False, True])
def test_credentials_stay_with_their_host(vc, apply, server, data, tmp_path, netrc):
    with Server(host="127.0.0.2") as other:
        server.add("/second", redirect(other.add("/lib", data).removeprefix("http:")))
        url = server.add("/first", redirect(server.url + "/second"))
        if netrc:
            (tmp_path / ".home").mkdir()
            (tmp_path / ".home/.netrc").write_text("machine 127.0.0.1 login me password hunter2\n")
        said = apply(url if netrc else url.replace("//", "//me:hunter2@") + "?token=hunter2", "-v")
    login = "Basic " + base64.b64encode(b"me:hunter2").decode()
    assert [request.headers["Authorization"] for request in server.requests] == [login, login]
    assert other.requests[0].headers["Authorization"] is None
    kept = [path for top in (vc.cache, tmp_path / "out1") for path in top.rglob("*")]
    assert "hunter2" not in said + str(kept)
    assert not any(b"hunter2" in path.read_bytes() for path in kept if path.is_file())


def test_failures_show_no_credentials(apply, server):
    urls = [server.add(path, reply).replace("//", "//me:hunter2@") for path, reply in
            [("/a", status(401)), ("/b", redirect("/b")), ("/c", LOGIN)]]
    assert "hunter2" not in apply(urls, "-v", exit=1)
    assert "hunter2" not in apply(urls, exit=3, env={"http_proxy": "http://me:hunter2@[bad"})


def test_a_proxy_is_used(apply, server, data):
    server.add("http://origin.invalid/lib", data)
    apply("http://origin.invalid/lib", env={"http_proxy": server.url})


def test_the_longest_rewrite_wins_and_may_be_local(apply, server, data, tmp_path):
    server.add("/moved/lib.tar.gz", data)
    apply("https://origin.invalid/x/lib.tar.gz", "--rewrite",
          f"https://origin.invalid/x={server.url}/moved", "--rewrite", f"https://={server.url}/no/")
    apply("https://other.invalid/lib.tar.gz", "--offline", "--cache", "empty", "--rewrite",
          f"https://other.invalid={tmp_path}/packed")


def test_a_changed_url_with_the_old_hash_does_not_hit_the_cache(apply, server, data, tmp_path):
    newer = write_tar(tmp_path / "newer.tar.gz", {"a.txt": "newer\n"}).read_bytes()
    apply(server.add("/1.0/lib.tar.gz", data))
    assert "change its hash" in apply(server.add("/2.0/lib.tar.gz", newer), exit=1)
    assert "earlier run" in apply(server.url + "/2.0/lib.tar.gz", "--offline", exit=3)
    apply(server.url + "/typo/lib.tar.gz", exit=3)
    apply(str(tmp_path / "newer.tar.gz"), "--offline", exit=1)
    assert "by its hash alone" in apply(server.url + "/3.0/lib.tar.gz", "--offline")
    apply(server.add("/moved/lib.tar.gz", data))
    assert server.paths()[-1] == "/moved/lib.tar.gz"


def test_a_plain_folder_is_searched_by_name_and_judged_by_hash(apply, server, data, tmp_path):
    write_tar(tmp_path / "wrong/lib.tar.gz", {"a.txt": "wrong\n"})
    apply(server.url + "/x/lib.tar.gz?download=1", "--mirror", "wrong", "--mirror", "packed")
    assert server.requests == []
    with Server(root=tmp_path) as plain:
        apply(server.url + "/lib.tar.gz", "--offline", "--mirror", plain.url + "/packed")
    apply(server.add("/y/lib.tar.gz", data), "--mirror", "wrong")


def test_a_plain_folder_may_hold_a_forges_archive_as_a_browser_names_it(apply, tmp_path):
    (tmp_path / "packed/lib.tar.gz").rename(tmp_path / "packed/lib-1.2.tar.gz")
    apply("https://github.com/o/lib/archive/v1.2.tar.gz", "--offline", "--mirror", "packed")


def test_offline_names_all_that_is_missing(vc, server, tmp_path):
    patch = {"patch": server.url + "/fix.patch", "sha256": "3" * 64}
    write_recipe(tmp_path / "vendor.yaml", {
        "one": {"archive": server.url + "/one.tar.gz", "sha256": "1" * 64, "steps": [patch]},
        "two": {"file": server.url + "/two.h", "sha256": "2" * 64}})
    (tmp_path / "distdir").mkdir()
    said = vc("apply", "--offline", "--mirror", "distdir", exit=3).stderr
    assert all(name in said for name in ("/one.tar.gz", "/two.h", "/fix.patch", "distdir"))
    assert server.requests == []


def test_a_refused_connection_is_the_environments_fault(apply):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "hint:" in apply(f"http://127.0.0.1:{closed.getsockname()[1]}/lib", exit=3)


def test_a_download_past_the_limit_is_refused_at_once(apply, server):
    def huge(handler):
        handler.send(200, b"x" * 1000, {"Content-Length": 1 << 40})
    assert "limit" in apply(server.add("/lib", huge), exit=1)


@pytest.mark.parametrize("flags, least, most", [((), 9, 60), (("-j", 3), 2, 3)])
def test_downloads_run_side_by_side_up_to_a_limit(vc, tmp_path, flags, least, most):
    with Server(delay=0.3 if not flags else 0.02) as slow:
        write_recipe(tmp_path / "vendor.yaml", {
            f"s{n}": {"file": slow.add(f"/{n}", b"%d" % n), "sha256": digest(b"%d" % n)}
            for n in range(70)})
        vc("fetch", *flags)
    assert least <= slow.peak <= most and len(slow.requests) == 70


def test_bars_are_for_terminals_only(vc, apply, server, data):
    assert "\033" not in apply(server.add("/lib", data))
    server.delay = 0.2
    ours, theirs = pty.openpty()
    vc("fetch", "--cache", "empty", stderr=theirs)
    assert b" MB  lib" in os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
