"""`patch`, `diff` and `save`, beside quilt and git, and how the patch engine grows."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from jobs_apply import Contest, debian, tensorflow
from timing import PROGRAM, Bench, Row, Runner, Timing, assert_same_tree, remove, shell


def run(script: str, folder: Path) -> None:
    subprocess.run(shell(script), cwd=folder, check=True)


def long_series(bench: Bench) -> list[Row]:
    rows = []
    for package in ("freeimage", "cron"):
        source = debian(bench, package)
        patches = bench.input("debian") / f"debian-bookworm-{package}/debian/patches"
        run(f"rm -rf clean; mkdir clean; tar xf {source.archive} --strip-components=1 -C clean",
            bench.tmpfs)
        ours, quilt = bench.race(
            Runner("vendorctl", [PROGRAM, "patch", *source.patches],
                   lambda: run("rm -rf ours; cp -a clean ours", bench.tmpfs), bench.tmpfs / "ours"),
            Runner("`quilt push -a`", ["env", f"QUILT_PATCHES={patches}", "quilt", "--quiltrc=-",
                                       "push", "-aq"],
                   lambda: run("rm -rf quilt; cp -a clean quilt", bench.tmpfs),
                   bench.tmpfs / "quilt"))
        assert_same_tree(bench.tmpfs / "ours", bench.tmpfs / "quilt")
        rows.append(Row(f"`patch`, {len(source.patches)} patches ({package})", ours, quilt, 10))
    return rows


def one_edit(bench: Bench) -> list[Row]:
    contest = Contest(bench.tmpfs, tensorflow(bench))
    ours = f"{PROGRAM} -q --cache cache"
    edited = "tensorflow/core/framework/tensor.cc"
    run(f"""{ours} apply -o ours >/dev/null; cp vendor.yaml start.yaml; cp -a ours/tensorflow git
        cd git; git init -q; git add -f .; sleep 1; git update-index -q --refresh
        git -c user.name=x -c user.email=x@example.org -c gc.auto=0 commit -qm x
        echo '// edited' | tee -a {edited} >> ../ours/tensorflow/{edited}""", bench.tmpfs)
    git = contest.runner("`git diff`", ["git", "-C", "git", "diff", "--abbrev=12"])
    diff, peer = bench.race(contest.ours("diff"), git, rounds=3 * bench.rounds)
    assert diff.output == peer.output

    def unsave() -> None:
        run(f"""cp start.yaml vendor.yaml; rm -f x.patch; {ours} apply --force -o ours >/dev/null
            sleep 0.1; {ours} status -o ours >/dev/null
            echo '// edited' >> ours/tensorflow/{edited}""", bench.tmpfs)

    command = [*contest.ours("save").command, "--name", "x.patch"]
    save, again = bench.race(Runner("vendorctl", command, unsave, bench.tmpfs), git)
    assert (bench.tmpfs / "x.patch").read_bytes() == again.output
    return [Row("`diff` after a one-file edit", diff, peer, 1),
            Row("`save` after a one-file edit", save, again, 1)]


def hunk(line: int, context: str, old: str, new: str) -> str:
    around = f" {context}\n" * 3
    return f"@@ -{line - 3},7 +{line - 3},7 @@\n{around}-{old}\n+{new}\n{around}"


def many_patches(scale: int) -> tuple[str, str, list[str]]:
    return "x\nx\nx\n0\nx\nx\nx\n", f"x\nx\nx\n{100 * scale}\nx\nx\nx\n", [
        hunk(4, "x", str(n), str(n + 1)) for n in range(100 * scale)]


def many_hunks(scale: int) -> tuple[str, str, list[str]]:
    """Each hunk is further from where it says than the one before."""
    def text(word: str) -> str:
        return "".join("x\n" * 50 + f"{word} {n}\n" + "x\n" * 50 for n in range(1000 * scale))
    return text("old"), text("new"), [
        "".join(hunk(4 + 20 * n, "x", f"old {n}", f"new {n}") for n in range(1000 * scale))]


def repeated_lines(scale: int) -> tuple[str, str, list[str]]:
    """A long hunk that almost fits at every line, and does at the far end."""
    same, context = "the same line again\n", " the same line again\n" * 1000
    before, after = (same * 1_000_000 * scale + word + same * 1000 for word in ("old\n", "new\n"))
    return before, after, [f"@@ -2,2001 +2,2001 @@\n{context}-old\n+new\n{context}"]


def growth_runner(folder: Path, before: str, after: str, bodies: list[str]) -> Runner:
    (folder / "tree").mkdir(parents=True)
    (folder / "before").write_text(before)
    (folder / "after").write_text(after)
    for number, body in enumerate(bodies):
        (folder / str(number)).write_text("--- a/f\n+++ b/f\n" + body)
    return Runner("vendorctl", [PROGRAM, "patch", "-d", "tree", *map(str, range(len(bodies)))],
                  lambda: shutil.copy(folder / "before", folder / "tree/f"), folder)


def growth(bench: Bench) -> list[Row]:
    """The peer is vendorctl on a tenth of the input, times ten."""
    rows = []
    for job, make in (("1,000 patches", many_patches), ("10,000 hunks", many_hunks),
                      ("200 MB of repeated lines", repeated_lines)):
        folders = {scale: bench.tmpfs / f"x{scale}" for scale in (1, 10)}
        tenth, whole = bench.race(*(growth_runner(folders[s], *make(s)) for s in folders))
        run("cmp after tree/f", folders[10])
        remove(*folders.values())
        rows.append(Row(f"Growth: `patch`, {job}", whole,
                        Timing("a tenth, times ten", tenth.seconds * 10, 0, b""), 0.8))
    return rows


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "long-series": long_series, "one-edit": one_edit, "patch-growth": growth}
