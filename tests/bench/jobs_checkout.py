"""Work on a dependency in a project's own checkout, and a distribution's series on a new version.
The peer is git, used as a person would use it. All downloads are at hand."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from forge import clone, publish, publish_archive, run
from jobs_apply import Contest, debian
from jobs_check import BACKPORTS
from jobs_upstream import NSYNC, ONEDNN, Patched, write_checkout
from timing import PROGRAM, Bench, Row, Runner, remove, shell

COMMIT_ALL = "git add -Af; git -c gc.auto=0 commit -qm"


class Checkout:
    def __init__(self, bench: Bench, dependency: Patched) -> None:
        self.www, self.folder, self.work = (bench.tmpfs / name for name in ("www", "app", "work"))
        remove(self.www, self.folder, self.work)
        self.repo = dependency.repo(self.www)
        publish(clone(bench, dependency.library), self.repo)
        self.archive = publish_archive(self.repo, dependency.tag)
        self.patches = write_checkout(bench, dependency, self.folder, self.archive)

    def command(self, *words: str) -> list[str | Path]:
        return [PROGRAM, *words, "--offline", "--rewrite", f"https://={self.www}/"]

    def ours(self, *words: str, before: str = "") -> Runner:
        reset = "git checkout -q .; git clean -fdq; rm -rf .git/vendorctl*; "
        return Runner("vendorctl", self.command(*words), lambda: run(reset + before, self.folder),
                      self.folder)


def edit_and_save(bench: Bench, job: str, dependency: Patched) -> list[Row]:
    app = Checkout(bench, dependency)
    edit = ["edit", "--dependency", dependency.name]
    by_hand = f"""mkdir {app.work}; cd {app.work}; tar xf {app.archive} --strip-components=1
        for p in {' '.join(map(str, app.patches))}; do patch -s -p1 -i $p; done
        git init -q; {COMMIT_ALL} Start"""
    edits = bench.race(app.ours(*edit), Runner("`tar`, `patch`, `git commit`", shell(by_hand),
                                               lambda: remove(app.work)))
    change = "echo Changed >> {}/LICENSE"
    run(change.format(app.work), app.folder)
    opened = f"$({' '.join(map(str, app.command(*edit, '-q')))})"
    saves = bench.race(app.ours("save", "--name", "more", before=change.format(opened)),
                       Runner("`git diff`, which wires nothing in", ["git", "diff"], cwd=app.work))
    assert b"+Changed" in saves[1].output and "more.patch" in run("git diff", app.folder)
    return [Row(f"`edit`: {job}", edits[0], edits[1], 2),
            Row(f"`save`: {job}", saves[0], saves[1], 1)]


def backport(bench: Bench) -> Row:
    """vendorctl is given the fix, and finds the commit that it needs. The peer is told both."""
    app = Checkout(bench, ONEDNN)
    by_hand = f"""git clone -q --shared -b {ONEDNN.tag} {app.repo} {app.work}; cd {app.work}
        git cherry-pick {' '.join(BACKPORTS)}; git format-patch -2"""
    ours, peer = bench.race(
        app.ours("backport", "--commit", f"mkl_dnn_v1={BACKPORTS[1]}"),
        Runner("`git clone`, `git cherry-pick`", shell(by_hand), lambda: remove(app.work)))
    assert all(commit[:12].encode() in ours.output for commit in BACKPORTS)
    return Row("`backport`: oneDNN in TensorFlow", ours, peer, 2)


def sbom(bench: Bench, job: str, dependency: Patched) -> Row:
    app = Checkout(bench, dependency)
    ours, deps = bench.race(app.ours("sbom"), replace(app.ours("deps"), name="`deps` alone"))
    assert json.loads(ours.output)["components"]
    return Row(f"`sbom`: {job}", ours, deps, 0.5)


def checkout(bench: Bench) -> list[Row]:
    small, large = "nsync in a small project", "oneDNN in TensorFlow"
    return [*edit_and_save(bench, small, NSYNC), *edit_and_save(bench, large, ONEDNN),
            backport(bench), sbom(bench, "a small project", NSYNC),
            sbom(bench, "TensorFlow", ONEDNN)]


def series(bench: Bench, package: str) -> Row:
    """Debian 12's patches on Debian 13's version. Both sides go on after a conflict."""
    old, folder = debian(bench, package), bench.tmpfs / package
    new = next(path for path in (bench.input("debian") / f"debian-trixie-{package}").glob(
        "*.orig.tar.*") if path.suffix != ".asc")
    Contest(folder, old)
    by_hand = f"""mkdir work; cd work; git init -q -b patched
        tar xf {old.archive} --strip-components=1; {COMMIT_ALL} Old; git branch new
        for p in {' '.join(map(str, old.patches))}; do
          patch -s -p1 --no-backup-if-mismatch -i $p; {COMMIT_ALL} $p
        done
        git checkout -q new; git rm -qr .; tar xf {new} --strip-components=1; {COMMIT_ALL} New
        git rebase -q new patched || until git rebase --skip; do :; done"""
    ours, peer = bench.race(
        Runner("vendorctl", [PROGRAM, "check", "--against", new, "--format", "json",
                             "--cache", "cache"], lambda: remove(folder / "cache"), folder, (0, 1)),
        Runner("unpack, `git rebase`", shell(by_hand), lambda: remove(folder / "work"), folder))
    assert len(json.loads(ours.output)["results"]) == len(old.patches)
    return Row(f"Merging a series: {package}, {len(old.patches)} patches", ours, peer, 2)


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "checkout": checkout,
    "series": lambda bench: [series(bench, name) for name in ("sysstat", "grub2")]}
