"""The cache: damage, sharing, locks and clean-up."""

import hashlib
import os
import threading
import time

import pytest

from server import Server, content
from support import read_files, sha256, write_recipe, write_tar

DAY = 86400


@pytest.fixture
def server(tmp_path):
    with Server(root=tmp_path / "www") as running:
        yield running


def publish(server, name, size=10):
    files = {"name": name, "fill": "x" * size}
    path = write_tar(server.root / f"{name}.tar", files, compression="")
    return {"archive": f"{server.url}/{path.name}", "sha256": sha256(path)}


def entry(vc, source):
    return vc.cache / "v1/downloads" / source["sha256"]


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.mark.parametrize("command", ["apply", "fetch"])
def test_a_damaged_entry_is_fetched_again(vc, server, tmp_path, command):
    source = publish(server, "lib")
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    vc("fetch")
    entry(vc, source).write_bytes(entry(vc, source).read_bytes().replace(b"xxx", b"yyy"))
    assert "damaged" in vc(command).stderr
    assert sha256(entry(vc, source)) == source["sha256"] and len(server.requests) == 2


def test_no_damage_anywhere_in_the_cache_changes_a_result(vc, server, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"lib": publish(server, "lib")})
    vc("apply")
    for path in vc.cache.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[::-1])
    vc("status")
    vc("apply", "-o", "again")
    assert read_files(tmp_path / "again/lib") == {"name": "lib", "fill": "x" * 10}


def test_editing_a_tree_leaves_the_cache_alone(vc, server, tmp_path):
    source = {"file": server.add("/one.h", b"one\n"),
              "sha256": hashlib.sha256(b"one\n").hexdigest()}
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    vc("apply")
    with open(tmp_path / "lib/one.h", "r+") as edited:
        edited.write("two")
    vc("apply", "--offline", "-o", "again")
    assert read_files(tmp_path / "again/lib") == {"one.h": "one\n"}


def test_fetch_keeps_a_local_archive_for_later(vc, tmp_path):
    path = write_tar(tmp_path / "lib.tar.gz", {"a": "1"})
    write_recipe(tmp_path / "vendor.yaml", {"lib": {"archive": path.name, "sha256": sha256(path)}})
    vc("fetch")
    path.unlink()
    vc("apply")
    assert read_files(tmp_path / "lib") == {"a": "1"}


def test_several_runs_share_one_download_and_one_output(vc, server, tmp_path):
    server.delay = 0.2
    write_recipe(tmp_path / "vendor.yaml", {"lib": publish(server, "lib")})
    runs = [vc.start("apply", "-o", f"out{n % 2}") for n in range(6)]
    said = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0] * 6, said
    assert len(server.requests) == 1
    assert [os.listdir(tmp_path / f"out{n}") for n in range(2)] == [["lib"], ["lib"]]


def test_a_lock_from_another_machine_is_waited_for(vc, server, tmp_path):
    source = publish(server, "lib")
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})
    lock = vc.cache / f"runs/{source['sha256']}.lock"
    lock.parent.mkdir(parents=True)
    lock.write_text("another machine")
    with vc.start("fetch") as run:
        assert "Waiting" in run.stderr.readline() and server.requests == []
        lock.unlink()
        assert run.wait() == 0


def test_cache_shows_its_size_and_cleans_by_age_and_size(vc, server, tmp_path):
    assert vc.json("cache")["total"] == {"entries": 0, "bytes": 0} and not vc.cache.exists()
    sources = {name: publish(server, name, 1_000_000) for name in ("old", "middle", "new")}
    write_recipe(tmp_path / "vendor.yaml", sources)
    vc("fetch")
    for source, days in zip(sources.values(), (40, 20, 10)):
        age(entry(vc, source), days)

    def kept():
        return [name for name, source in sources.items() if entry(vc, source).exists()]
    assert vc.json("cache")["downloads"]["entries"] == 3 and "3.0 MB" in vc("cache").stdout
    assert vc.json("cache", "--older-than", "30d", "--dry-run")["removed"]["entries"] == 1
    assert len(kept()) == 3
    vc("cache", "clean", "--older-than", "30d")
    assert kept() == ["middle", "new"]
    vc("fetch", "--only", "middle")
    vc("cache", "clean", "--max-size", "1.5M")
    assert kept() == ["middle"]
    (vc.cache / "mine.txt").write_text("not an entry")
    assert vc.json("cache", "clean")["total"]["bytes"] == 0 and (vc.cache / "mine.txt").exists()


@pytest.mark.parametrize("words", [["--max-size", "lots"], ["--older-than", "-1d"], ["purge"]])
def test_a_wrong_clean_up_is_refused(vc, words):
    assert words[-1] in vc("cache", *words, exit=2).stderr


def test_a_clean_up_spares_what_a_running_job_uses(vc, server, tmp_path):
    sources = {name: publish(server, name) for name in ("used", "unused", "slow")}
    write_recipe(tmp_path / "vendor.yaml", sources)
    vc("fetch", "--only", "used", "--only", "unused")
    age(entry(vc, sources["used"]), 9)
    age(entry(vc, sources["unused"]), 9)
    asked, go_on = threading.Event(), threading.Event()
    late = content((server.root / "slow.tar").read_bytes())
    server.add("/slow.tar", lambda handler: (asked.set(), go_on.wait(), late(handler)))

    with vc.start("apply", "--only", "used", "--only", "slow", "-j", 1) as run:
        asked.wait()
        try:
            assert vc.json("cache", "clean")["in_use"]["entries"] > 0
        finally:
            go_on.set()
        assert run.wait() == 0, run.stderr.read()
    assert entry(vc, sources["used"]).exists() and not entry(vc, sources["unused"]).exists()
    assert server.paths().count("/used.tar") == 1
