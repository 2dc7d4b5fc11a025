"""A code host on loopback that takes 50 ms for each request, and the clones that it serves."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Bench, Skip, shell

SERVE = """
import sys
from gitserver import GitServer
with GitServer(sys.argv[1], allowFilter="true", allowAnySHA1InWant="true") as server:
    server.root, server.delay = sys.argv[1], float(sys.argv[2])
    print(server.url, flush=True)
    sys.stdin.read()
"""


@contextmanager
def serve(root: Path, delay: float = 0.05) -> Iterator[str]:
    """Serves the files and repositories in `root`, from a process of its own, so that it does not
    share this one's interpreter lock. Gives its URL."""
    tests = Path(__file__).parents[1] / "e2e"
    with subprocess.Popen([sys.executable, "-c", SERVE, root, str(delay)], cwd=tests,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        yield server.stdout.readline().strip()


def run(script: str, folder: Path) -> str:
    return subprocess.run(shell(script), cwd=folder, check=True, stdout=subprocess.PIPE,
                          text=True).stdout.strip()


def clone(bench: Bench, name: str) -> Path:
    path = bench.input("clones") / name
    if not path.exists():
        raise Skip(f"needs the clone {path}")
    return path.resolve()


def publish(origin: Path, repo: Path, newest: str | None = None) -> None:
    """Makes `repo` a bare clone. With `newest`, it looks as it did when that tag was made."""
    repo.parent.mkdir(parents=True, exist_ok=True)
    run(f"git clone -q --bare --shared {origin} {repo}", repo.parent)
    if newest:
        run(f"""git for-each-ref --no-merged {newest} --format='delete %(refname)' |
                git update-ref --stdin
                git update-ref HEAD {newest}^{{commit}}""", repo)


def publish_archive(repo: Path, tag: str) -> Path:
    """The archive of a tag, beside its repository, where and as GitHub has it."""
    path = repo.with_suffix("") / "archive" / f"{tag}.tar.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    top = f"{repo.stem}-{tag.removeprefix('v')}"
    run(f"git archive --prefix={top}/ {tag} | gzip -cn > {path}", repo)
    run("mkdir -p refs; ln -sfn .. refs/tags", path.parent)
    return path
