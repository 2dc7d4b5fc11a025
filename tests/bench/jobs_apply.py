"""`apply` and `status`, beside CMake's FetchContent, the shell's tools and git."""

import hashlib
import io
import itertools
import json
import random
import shutil
import subprocess
import tarfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from timing import (PROGRAM, Bench, Row, Runner, Timing, assert_same_tree, fastest, remove, shell)


@dataclass(frozen=True)
class Source:
    name: str
    archive: Path
    patches: list[Path] = field(default_factory=list)
    fuzz: int = 0


def listed(series: Path) -> list[Path]:
    lines = (line.partition("#")[0].split() for line in series.read_text().splitlines())
    return [series.parent / words[0] for words in lines if words]


class Contest:
    """The same sources as a recipe, a CMake project and a shell script, in one folder."""

    def __init__(self, folder: Path, *sources: Source) -> None:
        self.folder = folder
        self.sources = sources
        folder.mkdir(exist_ok=True)
        recipe, cmake, script = {}, [], []
        for source in sources:
            with source.archive.open("rb") as archive:
                digest = hashlib.file_digest(archive, "sha256").hexdigest()
            recipe[source.name] = {
                "archive": str(source.archive), "sha256": digest,
                "steps": [{"patch": str(p), "fuzz": source.fuzz} for p in source.patches]}
            patch = [f"patch -sf -p1 -F{source.fuzz} --no-backup-if-mismatch -i {p}"
                     for p in source.patches]
            cmake += [f"FetchContent_Declare({source.name} URL {source.archive}",
                      f"  URL_HASH SHA256={digest} DOWNLOAD_EXTRACT_TIMESTAMP ON",
                      f"  SOURCE_DIR ${{CMAKE_BINARY_DIR}}/{source.name}",
                      f"  PATCH_COMMAND {' COMMAND '.join(patch)})" if patch else ")",
                      f"FetchContent_Populate({source.name})"]
            target = f"{folder}/shell/{source.name}"
            unpack = (f"unzip -q {source.archive} -d {target}.z; mv {target}.z/* {target}"
                      if source.archive.suffix == ".zip" else
                      f"mkdir {target}; tar xf {source.archive} --strip-components=1 -C {target}")
            script += [f"echo '{digest}  {source.archive}' | sha256sum --quiet -c", unpack,
                       f"cd {target}", *patch]
        (folder / "vendor.yaml").write_text(json.dumps({"format": 1, "sources": recipe}))
        (folder / "CMakeLists.txt").write_text("\n".join(
            ["cmake_minimum_required(VERSION 3.25)", "project(peer NONE)", "include(FetchContent)",
             *cmake, ""]))
        self.script = "\n".join([f"mkdir {folder}/shell", *script])

    def runner(self, name: str, command: list[str | Path], *removed: str) -> Runner:
        def before() -> None:
            remove(*(self.folder / path for path in removed))
            subprocess.run(["sync", "-f", self.folder], check=True)
        return Runner(name, command, before if removed else lambda: None, self.folder)

    def ours(self, verb: str, *removed: str) -> Runner:
        return self.runner("vendorctl", [PROGRAM, verb, "-o", "ours", "--cache", "cache"], *removed)

    def cmake(self, name: str, *removed: str) -> Runner:
        return self.runner(name, ["cmake", "-G", "Ninja", "-S", ".", "-B", "cmake"], *removed)

    def compare(self, *peers: str) -> None:
        for source, peer in itertools.product(self.sources, peers):
            assert_same_tree(self.folder / "ours" / source.name, self.folder / peer / source.name)

    def cold(self, bench: Bench) -> list[Timing]:
        """Ours, FetchContent's and the shell's, each from nothing."""
        timings = bench.race(self.ours("apply", "ours", "cache"),
                             self.cmake("CMake FetchContent", "cmake"),
                             self.runner("shell tools", shell(self.script), "shell"))
        self.compare("cmake", "shell")
        return timings


def tensorflow(bench: Bench) -> Source:
    patches = [Path(shutil.copy(p, bench.tmpfs)) for p in listed(bench.input("easybuild-series"))]
    return Source("tensorflow", bench.input("tf-archive"), patches, fuzz=2)


def cold_row(bench: Bench, job: str, goal: float, folder: Path, *sources: Source) -> Row:
    ours, *peers = Contest(folder, *sources).cold(bench)
    remove(folder)
    return Row(job, ours, fastest(*peers), goal)


def cold(bench: Bench) -> list[Row]:
    return [cold_row(bench, "Cold `apply`, tmpfs", 3, bench.tmpfs / "x", tensorflow(bench))]


def cold_disk(bench: Bench) -> list[Row]:
    return [cold_row(bench, "Cold `apply`, disk", 2, bench.disk / "x", tensorflow(bench))]


def warm(bench: Bench) -> list[Row]:
    contest = Contest(bench.tmpfs, tensorflow(bench))
    subprocess.run(shell(f"""{PROGRAM} apply -q -o ours --cache cache 2>/dev/null; cp -a ours git
        cd git; git init -q; git add -f .; sleep 1; git update-index -q --refresh
        git -c user.name=x -c user.email=x@example.org -c gc.auto=0 commit -qm x"""),
                   cwd=bench.tmpfs, check=True)
    apply, status, *peers = bench.race(
        contest.ours("apply"), contest.ours("status"), contest.cmake("CMake reconfigure"),
        contest.runner("`git status`", ["git", "-C", "git", "status", "--porcelain"]),
        rounds=3 * bench.rounds)
    contest.compare("cmake")
    return [Row("`apply` with nothing to do", apply, fastest(*peers), 2),
            Row("`status`", status, fastest(*peers), 2)]


def changed_patch(bench: Bench) -> list[Row]:
    source = tensorflow(bench)
    own = bench.tmpfs / "own.patch"
    contest = Contest(bench.tmpfs, Source(source.name, source.archive, [*source.patches, own], 2))
    rounds = itertools.count()

    def change() -> None:
        own.write_text(f"--- /dev/null\n+++ b/round.txt\n@@ -0,0 +1 @@\n+{next(rounds)}\n")

    ours = contest.ours("apply")
    timings = bench.race(
        Runner(ours.name, ours.command, change, ours.cwd),
        contest.cmake("FetchContent unpacking again", "cmake/_deps/tensorflow-subbuild",
                      "cmake/tensorflow"))
    contest.compare("cmake")
    return [Row("`apply` after one patch changed", timings[0], timings[1], 10)]


def debian(bench: Bench, package: str, name: str = "lib") -> Source:
    folder = bench.input("debian") / f"debian-bookworm-{package}"
    archive = next(path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc")
    return Source(name, archive, listed(folder / "debian/patches/series"))


def small(bench: Bench) -> list[Row]:
    ours, cmake, script = Contest(bench.tmpfs, debian(bench, "jbigkit")).cold(bench)
    return [Row("A small library (jbigkit)", ours, cmake, 15),
            Row("A small library (jbigkit)", ours, script, 1)]


def formats(bench: Bench) -> list[Row]:
    source = tensorflow(bench)
    packers = {
        "Zip": ("a.zip", f"mkdir z; cd z; tar xf {source.archive}; zip -qrym ../a.zip ."),
        # CMake 3.25 refuses the name .tar.zst, but goes by content.
        "Zstd": ("zstd.tar", f"gzip -dc {source.archive} | zstd -q > zstd.tar"),
        "Many-block xz": ("a.tar.xz", f"gzip -dc {source.archive} | xz -1 -T2 > a.tar.xz")}
    rows = []
    for kind, (name, script) in packers.items():
        subprocess.run(shell(script), cwd=bench.tmpfs, check=True)
        rows.append(cold_row(bench, f"{kind} archive", 2, bench.tmpfs / "x",
                             Source(source.name, bench.tmpfs / name, source.patches, source.fuzz)))
    return rows


def many(bench: Bench) -> list[Row]:
    packages = itertools.cycle(["jbigkit", "giflib", "lua5.1", "libpng1.6", "unzip"])
    sources = [debian(bench, package, f"lib{n}") for n, package in zip(range(50), packages)]
    return [cold_row(bench, "50 sources in one recipe", 2, bench.tmpfs / "x", *sources)]


def made_up(path: Path, files: int, size: int) -> Path:
    text = random.Random(files).randbytes(size // 8).hex().encode() * 4
    with tarfile.open(path, "w:gz", compresslevel=1) as tar:
        for number in range(files):
            member = tarfile.TarInfo(f"top/part{number // 1000}/folder{number // 12}/f{number}.cc")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))
    return path


def growth(bench: Bench) -> list[Row]:
    """The peer is vendorctl on a tenth of the input, times ten."""
    def sources_for(job: str, scale: int) -> list[Source]:
        if job.startswith("300,000"):
            return [Source("lib", made_up(bench.tmpfs / f"{scale}.tgz", 30_000 * scale, 10_000))]
        return [Source(f"lib{n}", made_up(bench.tmpfs / f"{scale}-{n}.tgz", 20, 1000 + 8 * n))
                for n in range(100 * scale)]

    rows = []
    for job in ("300,000 files, 3 GB", "1,000 sources"):
        usual, tenfold = (Contest(bench.tmpfs / f"x{s}", *sources_for(job, s)) for s in (1, 10))
        for verb, removed in (("apply", ("ours", "cache")), ("status", ())):
            tenth, whole = bench.race(usual.ours(verb, *removed), tenfold.ours(verb, *removed))
            rows.append(Row(f"Growth: `{verb}`, {job}", whole,
                            Timing("a tenth, times ten", tenth.seconds * 10, 0, b""), 0.8))
        remove(usual.folder, tenfold.folder)
    return rows


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "cold": cold, "cold-disk": cold_disk, "warm": warm, "changed-patch": changed_patch,
    "small": small, "formats": formats, "many": many, "apply-growth": growth}
