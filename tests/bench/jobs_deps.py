"""`deps` beside `bazel query`, on the slowest projects, and as the Starlark grows."""

import ast
import json
import os
import subprocess
import xml.etree.ElementTree as xml
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from timing import PROGRAM, Bench, Row, Runner

# TensorFlow's WORKSPACE as far as Bazel gets without a network: the macros of its workspace*.bzl
# files run, and what they load from downloads is replaced by functions that do nothing.
STAND_IN = "def _nothing(*args, **kwargs):\n    pass\n\n"


def ours(tree: Path, name: str = "vendorctl", flags: Sequence[str | Path] = ()) -> Runner:
    return Runner(name, [PROGRAM, "deps", tree, "--offline", "--format", "json", *flags])


def unpack_tensorflow(bench: Bench) -> Path:
    archive, tree = bench.input("tf-archive"), bench.tmpfs / "tensorflow"
    tree.mkdir()
    subprocess.run(["tar", "xf", archive, "-C", tree, "--strip-components=1"], check=True)
    return tree


def write_stand_ins(tree: Path, folder: Path) -> list[str]:
    """Gives the flags that put empty macros in the place of the repositories that are loaded."""
    symbols: dict[tuple[str, str], set[str]] = {}
    for path in [*tree.glob("tensorflow/workspace?.bzl"), *tree.glob("third_party/*/*.bzl")]:
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "load":
                arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
                label, *names = map(ast.literal_eval, arguments)
                repo, _, file = label.partition("//")
                if repo not in ("", "@", "@bazel_tools", "@org_tensorflow") and repo[0] == "@":
                    symbols.setdefault((repo[1:], file), set()).update(names)
    for (repo, file), wanted in symbols.items():
        package, _, name = file.partition(":")
        (folder / repo / package / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / repo / "WORKSPACE").touch()
        (folder / repo / package / "BUILD").touch()
        (folder / repo / package / name).write_text(STAND_IN + "".join(
            f"{n} = {'struct(check = _nothing)' if n == 'versions' else '_nothing'}\n"
            for n in wanted))
    return [f"--override_repository={repo}={folder / repo}" for repo in {r for r, _ in symbols}]


def pins_of_query(output: bytes) -> dict[str, tuple[list[str], str]]:
    pins = {}
    for rule in xml.fromstring(output):
        given = {child.get("name"): child for child in rule}
        urls = [item.get("value", "") for name in ("url", "urls", "artifact_urls") if name in given
                for item in (list(given[name]) or [given[name]])]
        hashes = [given[name].get("value", "") for name in ("sha256", "artifact_sha256")
                  if name in given]
        if urls and hashes:
            pins[rule.get("name", "").removeprefix("//external:")] = (urls, hashes[0])
    return pins


def against_query(bench: Bench) -> list[Row]:
    prefix, tree = bench.input("bazel"), unpack_tensorflow(bench)
    bazel: list[str | Path] = [
        "unshare", "-rn", "env", f"JAVA_HOME={prefix}/lib/jvm", f"LD_LIBRARY_PATH={prefix}/lib",
        f"USER={os.getuid()}", prefix / "bin/bazel-real", "--batch", "--ignore_all_rc_files",
        f"--output_user_root={bench.tmpfs}/bazel", "query", "//external:*", "--output=xml",
        "--experimental_repo_remote_exec",
        *write_stand_ins(tree, bench.tmpfs / "stand-ins")]
    mine, peer = bench.race(ours(tree), Runner("bazel query", bazel, cwd=tree))

    found = {d["name"]: (d["urls"], d["sha256"]) for d in json.loads(mine.output)["dependencies"]
             if d["system"] == "bazel"}
    queried = pins_of_query(peer.output)
    assert len(found) > 100 and found == {name: queried[name] for name in found}
    # The rest are those that Bazel adds to every workspace.
    assert all(name.startswith(("remote", "android_", "bazel_j2objc", "rules_"))
               for name in queried.keys() - found.keys()), queried.keys() - found.keys()
    return [Row("`deps`", mine, peer, 20)]


def against_tensorflow(bench: Bench, jobs: dict[str, Runner], least: int) -> list[Row]:
    """Each job must find @least downloads, in three times as long as TensorFlow takes."""
    tensorflow, *timings = bench.race(ours(unpack_tensorflow(bench)), *jobs.values())
    peer = replace(tensorflow, name="3 x `deps` on TensorFlow", seconds=3 * tensorflow.seconds)
    assert all(len(json.loads(timing.output)["dependencies"]) >= least for timing in timings)
    return [Row(job, timing, peer, 1) for job, timing in zip(jobs, timings)]


def slicer(bench: Bench) -> list[Row]:
    return against_tensorflow(bench, {"`deps` on Slicer": ours(bench.input("slicer"))}, 50)


def rapids(bench: Bench) -> list[Row]:
    tree = bench.input("rapids-cmake")
    return against_tensorflow(bench, {"`deps` on rapids-cmake": ours(tree)}, 10)


def rules_python(bench: Bench) -> list[Row]:
    """The mirror must have the archive of rules_python 2.3.2, so that its extensions are run."""
    flags: list[str | Path] = ["--registry", bench.input("bazel-registry"),
                               "--mirror", bench.input("rules-python-mirror")]
    tree = bench.tmpfs / "app"
    tree.mkdir()
    (tree / "MODULE.bazel").write_text(
        'module(name = "app")\n\nbazel_dep(name = "rules_python", version = "2.3.2")\n')
    plain, recursive = against_tensorflow(bench, {
        "`deps` on a user of rules_python": ours(tree, flags=flags),
        "The same with `--recursive`": ours(tree, flags=[*flags, "--recursive"])}, 30)
    assert b"python-build-standalone" in recursive.ours.output
    return [plain, recursive]


def write_workspace(folder: Path, count: int) -> Path:
    folder.mkdir()
    (folder / "macro.bzl").write_text(
        'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
        "def library(name, version, sha256):\n"
        "    if name not in native.existing_rules().keys():\n"
        "        http_archive(name = name, sha256 = sha256, strip_prefix = name + '-' + version,\n"
        "                     urls = ['https://example.org/{}/{}.zip'.format(name, version)])\n")
    (folder / "WORKSPACE").write_text('load(":macro.bzl", "library")\n' + "".join(
        f'library("lib{i}", "1.{i}", "{i:064x}")\n' for i in range(count)))
    return folder


def growth(bench: Bench) -> list[Row]:
    large, small = bench.race(ours(write_workspace(bench.tmpfs / "large", 30000)),
                              ours(write_workspace(bench.tmpfs / "small", 3000), "10 x 3,000"))
    assert len(json.loads(large.output)["dependencies"]) == 30000
    return [Row("`deps`, 30,000 downloads", large, replace(small, seconds=10 * small.seconds), 0.8)]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "deps": against_query, "deps-slicer": slicer, "deps-rapids": rapids,
    "deps-rules-python": rules_python, "deps-growth": growth}
