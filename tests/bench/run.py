"""Times vendorctl beside its peers and prints one table. docs/speed.md has the method."""

import argparse
import importlib
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Bench, Row, Skip


def all_jobs() -> dict[str, Callable[[Bench], list[Row]]]:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("jobs_*.py"))
    return {name: job for module in modules
            for name, job in importlib.import_module(module).JOBS.items()}


def line(row: Row) -> str:
    ratio = row.peer.seconds / row.ours.seconds
    return (f"| {row.job} | {row.ours.seconds:.3f} | {row.ours.peak_mb:.0f} | {row.peer.name} "
            f"| {row.peer.seconds:.3f} | {ratio:.2f} | {row.goal:.3g} "
            f"| {'met' if ratio >= row.goal else 'MISSED'} |")


def main() -> None:
    jobs = all_jobs()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(jobs)}")
    parser.add_argument("--input", action="append", default=[], metavar="NAME=PATH")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--tmpfs", default="/dev/shm")
    parser.add_argument("--disk", default="/var/tmp")
    options = parser.parse_args()
    inputs = {name: Path(path).resolve()
              for name, _, path in (pair.partition("=") for pair in options.input)}

    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Bench", f"GIT_{role}_EMAIL": "bench@example.org"}
    print("| Job | vendorctl, s | MB | Peer | Peer, s | Ratio | Goal | |\n" + "|---" * 8 + "|")
    failed = []
    for name in options.jobs or jobs:
        with (TemporaryDirectory(dir=options.tmpfs) as tmpfs,
              TemporaryDirectory(dir=options.disk) as disk):
            os.environ["VENDORCTL_CACHE"] = f"{tmpfs}/cache"
            try:
                for row in jobs[name](Bench(Path(tmpfs), Path(disk), inputs, options.rounds)):
                    print(line(row), flush=True)
            except Skip as reason:
                print(f"skipped {name}: {reason}", file=sys.stderr)
            except Exception:
                traceback.print_exc()
                failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
