"""How often a job waits for a code host."""

import pytest

from gitserver import GitServer
from support import sha256, write_files, write_recipe
from upstream import Upstream, change, lines, verdicts


@pytest.fixture
def host(tmp_path):
    """Serves engine.git and its archives. Release 2.0 changes the file that is patched."""
    up = Upstream(tmp_path / "www")
    up.release("2.0", {"a.c": lines(n20="theirs")})
    with GitServer(up.folder, allowFilter="true", allowAnySHA1InWant="true") as server:
        server.root, server.up = up.folder, up
        yield server


def source(host, **keys):
    return {**host.up.source([{"patch": "a.patch"}]),
            "archive": host.url + "/engine-${version}.tar.gz",
            "upstream": {"git": f"{host.url}/engine.git", "ref": "v${version}"}, **keys}


def write(vc, sources):
    write_files(vc.folder, {"a.patch": change(n5="ours")})
    write_recipe(vc.folder / "vendor.yaml", sources)


@pytest.mark.parametrize("target", ["latest", "v2.0"])
def test_check_gets_the_target_and_its_base_in_the_same_requests(vc, host, target):
    write(vc, {"engine": source(host)})
    assert verdicts(vc, "--against", target) == ["clean"]
    assert len(host.requests) == 4


def test_a_base_that_upstream_has_lost_does_not_hide_the_target(vc, host):
    write(vc, {"engine": source(host, upstream={"git": f"{host.url}/engine.git", "ref": "1" * 40})})
    assert verdicts(vc, "--against", "v2.0") == ["clean"]


def test_update_fetches_side_by_side_and_nothing_twice(vc, host):
    write(vc, {"engine": source(host)})
    host.delay = 0.2
    vc("update")
    assert sha256(host.up.archive("2.0")) in (vc.folder / "vendor.yaml").read_text()
    assert sorted(path for path in host.paths() if path.endswith(".tar.gz")) == [
        "/engine-1.0.tar.gz", "/engine-2.0.tar.gz"]
    assert len(host.requests) == 5 and host.peak > 1


def test_a_clone_for_a_mirror_is_fetched_once(vc, host):
    write_files(vc.folder, {"app/CMakeLists.txt": (
        f"FetchContent_Declare(engine GIT_REPOSITORY {host.url}/engine.git GIT_TAG v1.0)\n")})
    for _ in range(2):
        vc("mirror", "add", "mirror", "app")
    assert sum(b"command=fetch" in body for body, _ in host.posts) == 1
