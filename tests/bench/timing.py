"""What the benchmarks share. Each jobs_*.py has `JOBS: dict[str, Callable[[Bench], list[Row]]]`."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

PROGRAM = os.environ.get("VENDORCTL", "vendorctl")


class Skip(Exception):
    """A job's input or peer is not here."""


@dataclass(frozen=True)
class Runner:
    """A timed command, and what is done untimed before each run of it."""

    name: str
    command: list[str | Path]
    before: Callable[[], object] = lambda: None
    cwd: Path | None = None
    exits: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    peak_mb: float
    output: bytes


@dataclass(frozen=True)
class Row:
    """One line of the table. The goal is the least ratio of the peer's time to ours."""

    job: str
    ours: Timing
    peer: Timing
    goal: float


def run_once(runner: Runner) -> Timing:
    runner.before()
    with open(os.memfd_create("out"), "w+b") as out, open(os.memfd_create("err"), "w+b") as err:
        start = time.perf_counter()
        process = subprocess.Popen(runner.command, cwd=runner.cwd, stdin=subprocess.DEVNULL,
                                   stdout=out, stderr=err)
        process.wait()
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if process.returncode not in runner.exits:
            raise RuntimeError(f"{runner.name}: exit {process.returncode}: {err.read()[-2000:]!r}")
        return Timing(runner.name, seconds, 0, out.read())


def peak_mb(runner: Runner) -> float:
    """Measured by time(1), because a direct child would start with this process's own peak."""
    with NamedTemporaryFile("r") as report:
        run_once(replace(runner, command=["time", "-qf", "%M", "-o", report.name, *runner.command]))
        return int(report.read()) * 1024 / 1e6


@dataclass(frozen=True)
class Bench:
    """A job's empty folders on tmpfs and on disk, and the real inputs named on the command line."""

    tmpfs: Path
    disk: Path
    inputs: dict[str, Path]
    rounds: int

    def input(self, name: str) -> Path:
        if name not in self.inputs:
            raise Skip(f"needs --input {name}=PATH")
        return self.inputs[name]

    def race(self, *runners: Runner, rounds: int | None = None) -> list[Timing]:
        """Runs them in turn, once to warm up and then in rounds. Gives each one's median."""
        peaks = [peak_mb(runner) for runner in runners]
        runs = [[run_once(runner) for runner in runners] for _ in range(rounds or self.rounds)]
        return [Timing(own[0].name, statistics.median(t.seconds for t in own), peak, own[-1].output)
                for peak, own in zip(peaks, zip(*runs))]


def fastest(*timings: Timing) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def shell(script: str) -> list[str | Path]:
    return ["bash", "-o", "pipefail", "-ec", script]


def remove(*paths: Path) -> None:
    subprocess.run(["rm", "-rf", *paths], check=True)


def assert_same_tree(left: Path, right: Path) -> None:
    subprocess.run(["diff", "-rq", "--no-dereference", "-x", ".vendorctl", "-x", ".git",
                    "-x", ".pc", left, right], check=True)
