"""`check`, beside scripts of `git apply`, of tar and patch, and of `git log`."""

import json
from collections.abc import Callable
from pathlib import Path

from forge import clone, run
from jobs_apply import Contest, tensorflow
from timing import PROGRAM, Bench, Row, Runner, Timing, remove, shell

APPLIES = ("clean", "moved")

# oneDNN's fix for stack unwinding, and the commit that it needs on v2.7.3.
BACKPORTS = ("54c3d053175c3fa02ad02aad7dc504baf4f859db", "2ae24507835242a8d217b40fde629ef671b904de")


def each_patch(patches: list[Path], there: str, apply: str) -> str:
    """A script that says for each patch whether it is there already, applies or fails."""
    return (f"for p in {' '.join(map(str, patches))}; do if {there} >/dev/null 2>&1; "
            f"then echo upstreamed; elif {apply} >/dev/null 2>&1; then echo applies; "
            "else echo fails; fi; done")


def assert_same_answers(ours: Timing, peer: Timing) -> None:
    """The peers have no base, so a patch that upstream took between other changes fails there.
    Nor do they merge, so either answer goes with `merges` and `review`."""
    verdicts = [result["verdict"] for result in json.loads(ours.output)["results"]]
    for verdict, answer in zip(verdicts, peer.output.decode().split(), strict=True):
        if verdict == "upstreamed":
            assert answer != "applies", (verdicts, peer)
        elif verdict not in ("merges", "review"):
            assert answer == ("applies" if verdict in APPLIES else "fails"), (verdicts, peer)


def check(folder: Path, *flags: str, before: Callable[[], object] = lambda: None) -> Runner:
    return Runner("vendorctl", [PROGRAM, "check", "--format", "json", "--cache", "cache", *flags],
                  before, folder, exits=(0, 1))


def against_ref(bench: Bench) -> list[Row]:
    source, folder = tensorflow(bench), bench.tmpfs
    Contest(folder, source)
    recipe = json.loads((folder / "vendor.yaml").read_text())
    recipe["sources"][source.name]["upstream"] = {"git": "upstream.git", "ref": "old"}
    (folder / "vendor.yaml").write_text(json.dumps(recipe))
    git = "git --git-dir upstream.git -c gc.auto=0"
    run(f"{git} init -q --bare", folder)
    for tag, archive in (("old", source.archive), ("new", bench.input("tf-next-archive"))):
        run(f"""mkdir tree; tar xf {archive} --strip-components=1 -C tree
                {git} --work-tree tree add -A -f; {git} --work-tree tree commit -qm {tag}
                {git} tag {tag}; rm -rf tree""", folder)
    run(f"{git} gc -q", folder)

    script = (f"export GIT_DIR=upstream.git GIT_INDEX_FILE={folder}/index; git read-tree new; "
              + each_patch(source.patches, "git apply --cached --check -R $p",
                           "git apply --cached $p"))
    ours, peer = bench.race(check(folder, "--against", "new"),
                            Runner("git apply --cached", shell(script), cwd=folder))
    assert_same_answers(ours, peer)
    return [Row("check against a git ref", ours, peer, 10)]


def against_archive(bench: Bench) -> list[Row]:
    source, folder = tensorflow(bench), bench.tmpfs
    Contest(folder, source)
    run(f"""mkdir tree; tar xf {bench.input('tf-next-archive')} -C tree
            tar czf new.tar.gz -C tree $(ls tree); rm -rf tree""", folder)
    patch = "patch -sf -p1 --no-backup-if-mismatch -i $p"
    script = ("mkdir tree; tar xf new.tar.gz --strip-components=1 -C tree; cd tree; "
              + each_patch(source.patches, f"{patch} --dry-run -R -F0",
                           f"{{ {patch} --dry-run && {patch}; }}"))
    ours, peer = bench.race(
        check(folder, "--against", "new.tar.gz", before=lambda: remove(folder / "cache")),
        Runner("tar and patch", shell(script), lambda: remove(folder / "tree"), folder))
    assert_same_answers(ours, peer)
    return [Row("check against a tar.gz, empty cache", ours, peer, 4)]


def history(bench: Bench) -> list[Row]:
    """The goal is a time, so the peer is a clock. git's own answer is the test."""
    onednn, folder = clone(bench, "oneDNN"), bench.tmpfs
    (folder / "vendor.yaml").write_text(json.dumps({"format": 1, "sources": {"onednn": {
        "git": str(onednn), "commit": run("git rev-parse v2.7.3^{commit}", onednn),
        "steps": [{"backport": commit} for commit in BACKPORTS]}}}))
    ours, limit = bench.race(check(folder, "--against", "v3.7", "--history"),
                             Runner("the limit of 2 s", ["sleep", "2"]), rounds=3)
    for result in json.loads(ours.output)["results"]:
        landed = [turn["commit"] for turn in result["history"] if turn["verdict"] == "upstreamed"]
        assert landed == [result["step"]]
        run(f"git merge-base --is-ancestor {landed[0]} v3.7", onednn)
    return [Row("check --history, oneDNN v2.7.3 to v3.7", ours, limit, 1)]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "check-ref": against_ref, "check-archive": against_archive, "check-history": history}
