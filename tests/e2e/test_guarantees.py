"""Promises and limits of docs/guarantees.md that belong to no one command."""

import itertools
import shutil
import subprocess

import pytest

from checkout import Library, both_systems
from support import PROGRAM, commit, git, read_files, write_files, write_recipe
from upstream import change, lines


@both_systems
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_an_update_that_is_cut_short_is_finished_or_undone(vc, tmp_path, project, fault):
    if subprocess.run(["strace", "-qq", "-e", "trace=none", "true"]).returncode != 0:
        pytest.skip("ptrace is not allowed here")
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = project(vc, dep, {"a.patch": change(n5="five")})
    old = read_files(app.root)
    app("update")
    new = read_files(app.root)
    assert len(app.changed()) == 2

    log, outcomes = tmp_path / "log", set()
    next_commands = itertools.cycle([["check"], ["outdated"], ["update", "--dry-run"]])
    for call in ("fsync", "rename"):
        for when in itertools.count(1):
            app.git("checkout", ".")
            subprocess.run(["strace", "-fo", log, f"-etrace={call}",
                            f"-einject={call}:{fault}:when={when}", PROGRAM, "update", *app.flags],
                           cwd=app.root, capture_output=True,
                           env={**vc.env, "ASAN_OPTIONS": "detect_leaks=0"})
            if not any(word in log.read_text() for word in ("INJECTED", "SIGKILL")):
                break
            app(*next(next_commands))
            assert read_files(app.root) in (old, new)
            outcomes.add(read_files(app.root) == new)
    assert outcomes == {False, True}


@both_systems
def test_update_keeps_uncommitted_edits_and_needs_no_cache(vc, tmp_path, project):
    dep = Library(tmp_path)
    dep.release("2.0", {"a.c": lines(n3="three")})
    app = project(vc, dep, {"a.patch": change(n5="five")})
    [build_file] = {"WORKSPACE", "CMakeLists.txt"} & set(read_files(app.root))
    edits = {build_file: app.read(build_file) + "# mine\n", "a.patch": change(n5="mine")}
    app("outdated")
    results = []
    for _ in ("warm", "empty"):
        write_files(app.root, edits)
        results.append((app("update").stdout, read_files(app.root)))
        shutil.rmtree(vc.cache)
    assert results[0] == results[1]
    assert app.read(build_file).endswith("# mine\n")
    assert app.files_of("dep") == lines(n3="three", n5="mine")


def test_more_submodules_than_the_limit_are_refused(vc, tmp_path):
    inner, outer = tmp_path / "inner", tmp_path / "outer"
    pinned = commit(inner, {"f": "f\n"})
    names = [f"m{number}" for number in range(2001)]
    commit(outer, {".gitmodules": "".join(
        f'[submodule "{name}"]\npath = {name}\nurl = ../inner\n' for name in names)})
    git(outer, "update-index", "--index-info",
        input="".join(f"160000 {pinned}\t{name}\n" for name in names))
    head = git(outer, "commit-tree", "-m", "Many", git(outer, "write-tree"))
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": {"git": "outer", "commit": head, "submodules": True}})
    assert "more than 2000 submodules" in vc("apply", exit=1).stderr
