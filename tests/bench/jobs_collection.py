"""One `check` of many packages, beside a loop of tar and patch on all cores."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path

from jobs_apply import debian
from timing import PROGRAM, Bench, Row, Runner, Skip, remove, shell

PACKAGES = 200
PREFIX = "debian-bookworm-"


def check_many(bench: Bench) -> list[Row]:
    folders = [path for path in sorted(bench.input("debian").glob(f"{PREFIX}*"))
               if (path / "debian/patches/series").exists() and any(path.glob("*.orig.tar.*"))]
    sources = [debian(bench, folder.name.removeprefix(PREFIX)) for folder in folders]
    sources = [source for source in sources if source.patches][:PACKAGES]
    if len(sources) < PACKAGES:
        raise Skip(f"it needs {PACKAGES} Debian packages with patches")
    top = bench.tmpfs
    for number, source in enumerate(sources):
        digest = hashlib.sha256(source.archive.read_bytes()).hexdigest()
        (top / f"{number}.json").write_text(json.dumps({"format": 1, "sources": {"lib": {
            "archive": str(source.archive), "sha256": digest,
            "steps": [{"patch": str(patch)} for patch in source.patches]}}}))
        (top / f"{number}.sh").write_text("\n".join([
            f"mkdir {number}; cd {number}; tar xf {source.archive} --strip-components=1",
            *(f"patch -sf -p1 -F0 -i {patch}" for patch in source.patches),
            f"cd ..; rm -rf {number}"]))

    def runner(cache: str, *removed: Path) -> Runner:
        recipes = [f"{number}.json" for number in range(PACKAGES)]
        return Runner("vendorctl", [PROGRAM, "check", "--offline", "--cache", cache, *recipes],
                      lambda: remove(*removed), top, exits=(0, 1, 2))

    cores = len(os.sched_getaffinity(0))
    warm, cold, peer = bench.race(
        runner("warm"), runner("cold", top / "cold"),
        Runner("`tar`, `patch`, all cores", shell(f"ls *.sh | xargs -n1 -P{cores} sh"), cwd=top),
        rounds=min(bench.rounds, 3))
    assert warm.output == cold.output and f"{PACKAGES} packages".encode() in warm.output
    return [Row(f"`check` of {PACKAGES} packages, warm cache", warm, peer, 10),
            Row(f"`check` of {PACKAGES} packages, empty cache", cold, peer, 1)]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {"check-many": check_many}
