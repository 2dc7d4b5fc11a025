"""Pushing a mirror to S3, and reading it from there."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from server import Server, status
from support import archive_source, commit, read_files, tool_prefixes, write_recipe

KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "hunter2/+="}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(count)]


@pytest.fixture(scope="module")
def seaweed(tmp_path_factory):
    """A real S3 server on loopback, which makes a bucket when it is first written to."""
    weed = tool_prefixes("*/bin/weed")[0]
    folder = tmp_path_factory.mktemp("seaweed")
    key = {"accessKey": KEYS["AWS_ACCESS_KEY_ID"], "secretKey": KEYS["AWS_SECRET_ACCESS_KEY"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [
        {"name": "tester", "actions": ["Admin", "Read", "Write", "List"], "credentials": [key]}]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer")
             for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    with subprocess.Popen(
            [weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
             "-master.telemetry=false",
             "-s3.port.iceberg=0", "-s3.config=s3.json", "-dir=.", "-master.peers=none",
             "-master.volumeSizeLimitMB=16", "-volume.max=100", "-volume.minFreeSpace=0",
             "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
             *(f"-{name}={port}" for name, port in zip(names, ports))],
            cwd=folder, env={"HOME": str(folder)}, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports[0])) == 0:
                        break
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            yield {**KEYS, "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports[0]}"}
        finally:
            server.kill()
            for port in ports:  # it has no flag to put these elsewhere
                for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    path.unlink()


def fill(vc, tmp_path, mirror, name, git=False):
    sources = {name: archive_source(tmp_path / f"origin/{name} é+(1)%.tar.gz", {"name": name})}
    if git:
        repo = tmp_path / f"origin/{name}"
        sources[f"{name}-git"] = {"git": str(repo), "commit": commit(repo, {"git": name})}
    vc("mirror", "add", mirror, write_recipe(tmp_path / f"{name}.yaml", sources))


def test_a_real_server_takes_a_mirror_and_serves_it(vc, seaweed, tmp_path):
    target = "s3://mirrors/site one"
    fill(vc, tmp_path, "m", "a", git=True)
    fill(vc, tmp_path, "other", "b")
    assert vc.json("mirror", "push", "m", target, env=seaweed)["present"] == []
    assert vc.json("mirror", "push", "m", target, env=seaweed)["uploaded"] == []
    assert len(vc.json("mirror", "push", "other", target, env=seaweed)["uploaded"]) == 2

    fill(vc, tmp_path, "other", "c", git=True)
    assert "--force" in vc("mirror", "push", "other", target, env=seaweed, exit=1).stderr

    (tmp_path / "origin").rename(tmp_path / "away")
    vc("mirror", "verify", target, "a.yaml", "b.yaml", "--cache", "empty", env=seaweed)
    for recipe in ("a.yaml", "b.yaml"):
        vc("apply", recipe, "-o", "out", "--offline", "--mirror", target, "--cache", "new",
           env=seaweed)
    assert read_files(tmp_path / "out") == {"a/name": "a", "a-git/git": "a", "b/name": "b"}

    said = vc("mirror", "push", "m", target, "-v", exit=3,
              env={**seaweed, "AWS_SECRET_ACCESS_KEY": "hunter3"}).stderr
    assert "AWS_SECRET_ACCESS_KEY" in said and "hunter" not in said


@pytest.fixture
def bucket():
    """A stand-in that shows the order of requests."""
    def reply(handler):
        if handler.command == "PUT":
            server.replies[handler.path] = [
                lambda again, body=handler.body:
                    reply(again) if again.command == "PUT" else again.send(200, body)]
        handler.send(200 if handler.command == "PUT" else 404)

    with Server() as server:
        server.add("*", reply)
        server.env = {**KEYS, "AWS_ENDPOINT_URL_S3": server.url, "AWS_SESSION_TOKEN": "token",
                      "AWS_REGION": "eu-west-3"}
        yield server


def uploads(bucket):
    return [request.path for request in bucket.requests if request.method == "PUT"]


def test_the_index_goes_last_and_every_request_is_signed(vc, bucket, tmp_path):
    fill(vc, tmp_path, "m", "a", git=True)
    vc("mirror", "push", "m", "s3://b/p", "--dry-run", env=bucket.env)
    assert uploads(bucket) == []
    vc("mirror", "push", "m", "s3://b/p/", env=bucket.env)
    assert uploads(bucket)[-2:] == ["/b/p/git/pins", "/b/p/vendorctl-index.json"]
    for request in bucket.requests:
        assert "/eu-west-3/s3/aws4_request" in request.headers["Authorization"]
        assert "x-amz-security-token" in request.headers["Authorization"]


def test_a_failed_upload_leaves_the_index_alone(vc, bucket, tmp_path):
    fill(vc, tmp_path, "m", "a", git=True)
    bucket.add("/b/git/pins", status(404), status(404), status(400))
    vc("mirror", "push", "m", "s3://b", env=bucket.env, exit=3)
    assert "/b/vendorctl-index.json" not in uploads(bucket)


def test_a_damaged_file_is_not_uploaded(vc, bucket, tmp_path):
    fill(vc, tmp_path, "m", "a")
    next((tmp_path / "m").rglob("*.tar.gz")).write_text("damaged")
    assert "damaged" in vc("mirror", "push", "m", "s3://b", env=bucket.env, exit=1).stderr
    assert uploads(bucket) == []
