"""Filling a mirror from a slow server, recording a build, and verifying a mirror."""

import hashlib
import io
import json
import os
import random
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path

from forge import serve
from timing import PROGRAM, Bench, Row, Runner, remove, shell

ARCHIVES = 120


def write_archives(folder: Path, sizes: list[int]) -> dict[str, str]:
    """Gives the SHA-256 of each, by name."""
    folder.mkdir()
    rng = random.Random(1)
    for number, size in enumerate(sizes):
        with tarfile.open(folder / f"lib{number}.tar.gz", "w:gz", compresslevel=1) as tar:
            member = tarfile.TarInfo("lib/data")
            member.size = size
            tar.addfile(member, io.BytesIO(rng.randbytes(size)))
    return digests(list(folder.iterdir()))


def digests(paths: list[Path]) -> dict[str, str]:
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def write_recipe(path: Path, base: str, hashes: dict[str, str]) -> Path:
    path.write_text(json.dumps({"format": 1, "sources": {
        name.split(".")[0]: {"archive": f"{base}/{name}", "sha256": sha256}
        for name, sha256 in hashes.items()}}))
    return path


def fill(bench: Bench) -> list[Row]:
    top = bench.tmpfs
    hashes = write_archives(top / "www", [100_000] * ARCHIVES)
    mirror, cache, serial, parallel = (top / name for name in ("m", "cache", "serial", "parallel"))
    with serve(top / "www") as url:
        recipe = write_recipe(top / "vendor.yaml", url, hashes)
        one_by_one = "\n".join(f"curl -fsS --create-dirs -o {serial}/{name} {url}/{name}\n"
                               f"sha256sum -c <<<'{sha256}  {serial}/{name}'"
                               for name, sha256 in hashes.items())
        ours, slow, fast = bench.race(
            Runner("vendorctl", [PROGRAM, "mirror", "add", mirror, recipe, "--cache", cache],
                   lambda: remove(mirror, cache)),
            Runner("curl and sha256sum", shell(one_by_one), lambda: remove(serial)),
            Runner("curl --parallel",
                   ["curl", "-fsS", "--parallel", "--create-dirs", "--output-dir", parallel,
                    "--remote-name-all", *(f"{url}/{name}" for name in hashes)],
                   lambda: remove(parallel)))
    for folder in (mirror, serial, parallel):
        assert digests(list(folder.rglob("*.tar.gz"))) == hashes
    job = f"mirror add: {ARCHIVES} archives, 50 ms a request"
    return [Row(job, ours, slow, 2), Row(job, ours, fast, 1)]


def record(bench: Bench) -> list[Row]:
    """The same CMake project with and without a recording, and then curl, which does less else."""
    top = bench.tmpfs
    hashes = write_archives(top / "www", [100_000] * ARCHIVES)
    mirror, cache, build = (top / name for name in ("m", "cache", "build"))
    rows = []
    with serve(top / "www") as url:
        (top / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.24)\nproject(p NONE)\n" + "".join(
                f"file(DOWNLOAD {url}/{name} {build}/{name} EXPECTED_HASH SHA256={sha256})\n"
                for name, sha256 in hashes.items()))
        commands: dict[str, list[str | Path]] = {
            "CMake": ["cmake", "-GNinja", "-S", top, "-B", build],
            "curl": ["curl", "-fsS", "--create-dirs", "--output-dir", build, "--remote-name-all",
                     *(f"{url}/{name}" for name in hashes)]}
        for tool, command in commands.items():
            peer, ours = bench.race(
                Runner(f"{tool} alone", command, lambda: remove(build)),
                Runner("vendorctl",
                       [PROGRAM, "mirror", "record", mirror, "--cache", cache, "--", *command],
                       lambda: remove(mirror, cache, build)), rounds=min(bench.rounds, 3))
            for folder in (mirror, build):
                assert digests(list(folder.rglob("*.tar.gz"))) == hashes
            rows.append(Row(f"mirror record: {ARCHIVES} archives, 50 ms a request", ours, peer,
                            1 / 1.1))
    return rows


def verify(bench: Bench) -> list[Row]:
    top = bench.tmpfs
    hashes = write_archives(top / "www", [(number % 8 + 1) << 20 for number in range(ARCHIVES)])
    recipe = write_recipe(top / "vendor.yaml", str(top / "www"), hashes)
    cache: list[str | Path] = ["--cache", top / "cache"]
    subprocess.run([PROGRAM, "mirror", "add", top / "m", recipe, *cache], check=True,
                   capture_output=True)
    cores = len(os.sched_getaffinity(0))
    ours, peer = bench.race(
        Runner("vendorctl", [PROGRAM, "mirror", "verify", top / "m", *cache]),
        Runner("openssl dgst, all cores", shell(
            f"find {top}/m/sha256 -type f |"
            f" xargs -P {cores} -n {-(-ARCHIVES // cores)} openssl dgst -sha256 -out /dev/null")))
    assert ours.output.startswith(f"{ARCHIVES} present".encode())
    return [Row(f"mirror verify: {ARCHIVES} archives, 566 MB", ours, peer, 1 / 1.2)]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "mirror-add": fill, "mirror-record": record, "mirror-verify": verify}
