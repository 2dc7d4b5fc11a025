"""Long recipes. The peer is vendorctl on a tenth of the input, times ten."""

import json
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from forge import run
from timing import PROGRAM, Bench, Row, Runner, remove

LOAD = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'


def pack(folder: Path, name: str, files: dict[str, str]) -> str:
    """Writes NAME.tgz, and gives its SHA-256."""
    (folder / name).mkdir(parents=True)
    for path, text in files.items():
        (folder / name / path).write_text(text)
    return run(f"tar czf {name}.tgz {name}; sha256sum {name}.tgz", folder).split()[0]


def runner(folder: Path, files: dict[str, str], keys: dict[str, object], *words: str) -> Runner:
    source: dict[str, object] = {"archive": "app.tgz", "sha256": pack(folder, "app", files), **keys}
    (folder / "start.yaml").write_text(
        json.dumps({"format": 1, "sources": {"app": source}}, indent=1))

    def before() -> None:
        remove(folder / "out", folder / "cache")
        shutil.copy(folder / "start.yaml", folder / "vendor.yaml")
    return Runner("vendorctl", [PROGRAM, *words, "--offline", "--mirror", ".", "--cache", "cache"],
                  before, folder)


def cmake_dependencies(folder: Path, count: int) -> Runner:
    sha256 = pack(folder, "dep", {"f": "one\n"})
    text = "".join(f"FetchContent_Declare(d{n} URL https://example.org/dep.tgz "
                   f"URL_HASH SHA256={sha256})\n" for n in range(count))
    entries = {f"d{n}": {"steps": [{"append": "f", "text": "two"}]} for n in range(count)}
    return runner(folder, {"CMakeLists.txt": text}, {"dependencies": entries}, "apply", "-o", "out")


def bazel_dependencies(folder: Path, count: int) -> Runner:
    """Each gets a new pin, and then a patch."""
    old, new = pack(folder, "old", {"f": "zero\n"}), pack(folder, "new", {"f": "one\n"})
    text = LOAD + "".join(f'http_archive(name = "d{n}", urls = ["https://example.org/old.tgz"], '
                          f'sha256 = "{old}", strip_prefix = "old")\n' for n in range(count))
    entries = {f"d{n}": {"pin": {"archive": "https://example.org/new.tgz", "sha256": new},
                         "steps": [{"append": "f", "text": "two"}]} for n in range(count)}
    return runner(folder, {"WORKSPACE": text, "BUILD": ""}, {"dependencies": entries},
                  "apply", "-o", "out")


def dropped_steps(folder: Path, count: int) -> Runner:
    pack(folder, "new", {f"f{n}": f"after {n}\n" for n in range(count)})
    steps = [{"replace": f"f{n}", "old": "before", "new": "after"} for n in range(count)]
    return runner(folder, {f"f{n}": f"before {n}\n" for n in range(count)}, {"steps": steps},
                  "rebase", "--to", "new.tgz")


def deleted_paths(folder: Path, count: int) -> Runner:
    return runner(folder, {f"f{n}": "" for n in range(count + 1)},
                  {"steps": [{"delete": [f"f{n}" for n in range(count)]}]}, "apply", "-o", "out")


def growth(bench: Bench) -> list[Row]:
    jobs: list[tuple[str, Callable[[Path, int], Runner], int, str]] = [
        ("`apply`: 300 patched CMake dependencies", cmake_dependencies, 300,
         "[ $(grep -c PATCH_COMMAND out/app/CMakeLists.txt) = 300 ]"),
        ("`apply`: 300 Bazel ones, moved and patched", bazel_dependencies, 300,
         "[ $(grep -c 'new.tgz.*patches' out/app/WORKSPACE) = 300 ]"),
        ("`rebase`: 3,000 dropped steps", dropped_steps, 3000, "! grep -q replace vendor.yaml"),
        ("`apply`: 1,600 deleted paths", deleted_paths, 1600, "[ $(ls out/app) = f1600 ]")]
    rows = []
    for job, make, count, test in jobs:
        small, large = bench.tmpfs / "small", bench.tmpfs / "large"
        tenth, whole = bench.race(make(small, count // 10), make(large, count))
        run(test, large)
        remove(small, large)
        rows.append(Row(f"Growth: {job}", whole,
                        replace(tenth, name="a tenth, times ten", seconds=10 * tenth.seconds), 0.8))
    return rows


JOBS: dict[str, Callable[[Bench], list[Row]]] = {"recipe-growth": growth}
