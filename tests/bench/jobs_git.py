"""A git source, beside a shallow fetch and checkout."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from timing import PROGRAM, Bench, Row, Runner, assert_same_tree, remove, shell

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from gitserver import GitServer  # type: ignore[import]  # noqa: E402


def commit_archive(archive: Path, repo: Path) -> str:
    """A packed repository whose one commit holds the archive's files."""
    script = f"""mkdir -p {repo}.work && cd {repo}.work && tar -xf {archive} --strip-components 1
        export GIT_DIR={repo} && git init -q --bare && mkdir -p {repo}/info
        echo '* -text -filter -ident' > {repo}/info/attributes
        git --work-tree . add -A -f
        git --work-tree . -c gc.auto=0 -c user.name=B -c user.email=b@example.org commit -qm Release
        git repack -qad && git rev-parse HEAD && rm -rf {repo}.work"""
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(shell(script), env=env, text=True).strip()


def race(bench: Bench, job: str, url: str, commit: str) -> Row:
    ours, theirs, cache = (bench.tmpfs / name for name in ("ours", "theirs", "cache"))
    recipe = bench.tmpfs / "vendor.yaml"
    recipe.write_text(f"format: 1\nsources:\n  tree: {{git: '{url}', commit: '{commit}'}}\n")
    timings = bench.race(
        Runner("vendorctl", [PROGRAM, "apply", recipe, "-o", ours, "--cache", cache],
               lambda: remove(ours, cache)),
        Runner("git fetch --depth 1, checkout",
               shell(f"git init -q {theirs} && cd {theirs} && git fetch -q --depth 1 {url} {commit}"
                     " && git checkout -q FETCH_HEAD"), lambda: remove(theirs)))
    assert_same_tree(ours / "tree", theirs)
    return Row(job, timings[0], timings[1], 2)


def git_source(bench: Bench) -> list[Row]:
    repo = bench.tmpfs / "upstream.git"
    commit = commit_archive(bench.input("tf-archive"), repo)
    with GitServer(bench.tmpfs) as server:
        return [race(bench, "A git source, local", repo.as_uri(), commit),
                race(bench, "A git source, over HTTP", f"{server.url}/{repo.name}", commit)]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {"git": git_source}
