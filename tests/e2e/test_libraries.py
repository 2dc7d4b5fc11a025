"""Corners where libarchive, libcurl or libgit2 behave otherwise than one would expect."""

import os
import socket
import struct
import subprocess

import pytest

from support import commit, git, read_files, sha256, write_files, write_recipe


@pytest.mark.parametrize("data", [0, 4096, 1 << 20])
@pytest.mark.parametrize("format", ["gnu", "pax"])
def test_a_sparse_file_may_end_in_a_hole(vc, tmp_path, format, data):
    write_files(tmp_path, {"top/holes": "x" * data, "top/plain": "after"})
    os.truncate(tmp_path / "top/holes", 3 << 20)
    subprocess.run(["tar", "-cSf", "a.tar", f"--format={format}", "--sort=name", "top"],
                   cwd=tmp_path, check=True)
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": {"archive": "a.tar", "sha256": sha256(tmp_path / "a.tar")}})
    vc("apply", "-o", "out")
    assert sha256(tmp_path / "out/lib/holes") == sha256(tmp_path / "top/holes")
    assert (tmp_path / "out/lib/plain").read_text() == "after"


def test_a_git_server_that_resets_the_connection_gives_an_error(vc, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"git://127.0.0.1:{server.getsockname()[1]}/lib"
        write_recipe(tmp_path / "vendor.yaml", {"lib": {"git": url, "commit": "1" * 40}})
        with vc.start("fetch") as process:
            with server.accept()[0] as connection:
                connection.recv(1000)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            server.close()
            said = process.communicate()[1]
    assert process.returncode == 3 and url in said


@pytest.mark.parametrize("extension, value", [("worktreeConfig", "true"),
                                              ("partialClone", "origin")])
def test_a_clone_may_have_an_extension(vc, tmp_path, extension, value):
    pin = commit(tmp_path / "clone", {"a": "text"})
    git(tmp_path / "clone", "config", "core.repositoryFormatVersion", "1")
    git(tmp_path / "clone", "config", f"extensions.{extension}", value)
    write_recipe(tmp_path / "vendor.yaml", {"lib": {"git": "clone", "commit": pin}})
    vc("apply", "-o", "out")
    assert read_files(tmp_path / "out/lib") == {"a": "text"}


def test_a_silent_handshake_is_a_stall(vc, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"https://127.0.0.1:{silent.getsockname()[1]}/a.tar"
        write_recipe(tmp_path / "vendor.yaml", {"lib": {"archive": url, "sha256": "1" * 64}})
        assert "stalled for 1 s" in vc("fetch", exit=3, env={"VENDORCTL_TIMEOUT": "1"}).stderr
