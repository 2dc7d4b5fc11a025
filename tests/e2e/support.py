"""Small inputs for the tests, and a way to run the program on them."""

import hashlib
import io
import json
import os
import subprocess
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("VENDORCTL", ROOT / "build/vendorctl"))
SANITIZED = bool(os.environ.get("VENDORCTL_TEST_SANITIZERS"))
SANITIZER_EXIT = 99


class Exec(NamedTuple):
    """In a dict of files: an executable."""

    content: object
    kind: str = "exec"


class Link(NamedTuple):
    """In a dict of files: a symlink."""

    target: str
    kind: str = "link"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def write_files(root, files):
    """Files are {path: text, bytes, Exec or Link}."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif isinstance(content, Exec):
            path.write_bytes(as_bytes(content.content))
            path.chmod(0o755)
        else:
            path.write_bytes(as_bytes(content))
    return root


def read_files(root):
    """The reverse of write_files, less the stamp and .git. Content that is UTF-8 comes as text."""
    files = {}
    for entry in os.scandir(root):
        if entry.name in (".vendorctl", ".git"):
            continue
        if entry.is_symlink():
            files[entry.name] = Link(os.readlink(entry))
        elif entry.is_dir():
            files.update({f"{entry.name}/{k}": v for k, v in read_files(entry).items()})
        else:
            content = Path(entry).read_bytes()
            try:
                content = content.decode()
            except UnicodeDecodeError:
                pass
            files[entry.name] = Exec(content) if entry.stat().st_mode & 0o100 else content
    return files


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def write_tar(path, files, prefix="top/", compression="gz"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, f"w:{compression}") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(prefix + name)
            if isinstance(content, Link):
                member.type, member.linkname, content = tarfile.SYMTYPE, content.target, b""
            elif isinstance(content, Exec):
                member.mode, content = 0o755, content.content
            member.size = len(as_bytes(content))
            tar.addfile(member, io.BytesIO(as_bytes(content)))
    return path


def archive_source(path, files, **keys):
    """Packs the files, and gives a recipe's source that pins them."""
    write_tar(path, files)
    return {"archive": str(path), "sha256": sha256(path), **keys}


def write_recipe(path, sources, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump({"format": 1, **keys, "sources": sources}, sort_keys=False))
    return path


def git(repo, *arguments, **options):
    """Real git, untouched by this machine's settings. Gives its output."""
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.run(["git", "-C", repo, *identity, *map(str, arguments)], env=env, text=True,
                          stdout=subprocess.PIPE, **{"check": True, **options}).stdout.strip()


def commit(repo, files, subject="Change"):
    """Commits the files (None deletes one), making the repository if need be. Gives the id."""
    if not (repo / ".git").exists():
        repo.mkdir(parents=True, exist_ok=True)
        git(repo, "init", "-q", "-b", "main")
    for name in files:
        (repo / name).unlink(missing_ok=True)
    write_files(repo, {name: content for name, content in files.items() if content is not None})
    git(repo, "add", "-A", "-f")
    git(repo, "commit", "-q", "--allow-empty", "-m", subject)
    return git(repo, "rev-parse", "HEAD")


def tool_prefixes(pattern):
    """The conda prefixes under VENDORCTL_TEST_TOOLS that match, such as bazel-*. Skips if none."""
    tools = os.environ.get("VENDORCTL_TEST_TOOLS")
    found = sorted(Path(tools).glob(pattern)) if tools else []
    if not found:
        pytest.skip(f"no {pattern} under VENDORCTL_TEST_TOOLS")
    return found


class Vendorctl:
    """Runs the program in a test's folder, with a private cache and home."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / ".cache"
        self.env = {
            **{k: v for k, v in os.environ.items() if k in ("PATH", "G_SLICE")},
            **{f"{s}SAN_OPTIONS": f"exitcode={SANITIZER_EXIT}" for s in ("A", "UB")},
            "TSAN_OPTIONS": f"exitcode={SANITIZER_EXIT} suppressions={ROOT}/tests/tsan.supp",
            "HOME": str(folder / ".home"),
            "VENDORCTL_CACHE": str(self.cache),
        }

    def start(self, *arguments, env=None, **options):
        options = {"cwd": self.folder, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "errors": "surrogateescape", **options}
        return subprocess.Popen([PROGRAM, *map(str, arguments)],
                                env={**self.env, **(env or {})}, **options)

    def __call__(self, *arguments, exit=0, **options):
        """Asserts the exit code; with exit=None, only that the program did not crash."""
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode in ((0, 1, 2, 3) if exit is None else (exit,)), f"{out}{err}"
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)
