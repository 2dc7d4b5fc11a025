"""`apply` when it is killed, when the disk is full, and beside other runs."""

import os
import random
import resource
import shutil
import subprocess
import time

import pytest

from support import (PROGRAM, SANITIZED, Exec, archive_source, read_files, write_files,
                     write_recipe)

MINE = {"d1/notes": "mine\n"}


def version(number):
    return {f"d{n % 9}/f{n}": f"{n} of {number if n % 3 else 0}\n"
            for n in range(20 * number, 20 * number + 120)}


@pytest.fixture
def recipes(tmp_path):
    """Two pins with two sets of steps each, and the tree that each gives."""
    trees = {}
    for number in (1, 2):
        files = version(number)
        source = archive_source(tmp_path / f"{number}.tgz", files)
        for doomed in ("d2", "d3"):
            path = write_recipe(tmp_path / f"{number}{doomed}.yaml",
                                {"lib": {**source, "steps": [{"delete": doomed}]}})
            trees[path] = {k: v for k, v in files.items() if not k.startswith(doomed)}
    return trees


def assert_whole(vc, out, tree):
    assert read_files(out / "lib") == tree
    assert os.listdir(out) == ["lib"]
    assert not [p for p in vc.cache.rglob("*") if ".vendorctl-" in p.name]


def test_a_kill_at_any_point_leaves_old_new_or_unfinished(vc, tmp_path, recipes):
    chance = random.Random(2)
    out = tmp_path / "out"
    old, new, *_ = recipes
    vc("apply", old, "-o", out)
    start = time.monotonic()
    vc("apply", [*recipes][2], "-o", out)
    span, old = time.monotonic() - start, [*recipes][2]
    write_files(out / "lib", MINE)

    for _ in range(40 if SANITIZED else 200):
        new, after = chance.choice([r for r in recipes if r != old]), chance.choice([*recipes])
        with vc.start("apply", new, "-o", out) as process:
            time.sleep(chance.uniform(0, span * 1.2))
            process.kill()
        if read_files(out / "lib") not in ({**recipes[old], **MINE}, {**recipes[new], **MINE}):
            assert "unfinished" in vc("status", new, "-o", out, exit=1).stdout
        if chance.random() < 0.1 and "unfinished" in vc("status", new, "-o", out, exit=1).stdout:
            shutil.rmtree(vc.cache)
        vc("apply", after, "-o", out)
        assert_whole(vc, out, {**recipes[after], **MINE})
        old = after


def test_a_kill_during_the_first_run_leaves_all_or_nothing(vc, tmp_path, recipes):
    chance = random.Random(3)
    recipe, out = next(iter(recipes)), tmp_path / "out"
    span = 0
    for _ in range(10 if SANITIZED else 40):
        with vc.start("apply", recipe, "-o", out) as process:
            time.sleep(chance.uniform(0, span))
            process.kill()
        assert not (out / "lib").exists() or read_files(out / "lib") == recipes[recipe]
        start = time.monotonic()
        vc("apply", recipe, "-o", out)
        span = max(span, time.monotonic() - start)
        assert_whole(vc, out, recipes[recipe])
        shutil.rmtree(out)


def test_a_write_that_fails_changes_nothing(vc, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    for size, options in ((10, {}), (100_000, {"exit": 3, "preexec_fn": limit})):
        files = {"a": str(size), "big": "x" * size}
        write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(tmp_path / "a.tgz", files)})
        vc("apply", "-o", "out", **options)
        assert_whole(vc, tmp_path / "out", {"a": "10", "big": "x" * 10})


def test_a_disk_that_fills_at_any_point_changes_nothing(vc, tmp_path, recipes):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    old, _, new, _ = recipes
    script = f"""
        mkdir disk && mount -t tmpfs -o size=1m none disk && {PROGRAM} apply {old} -o disk
        cp -a disk before
        for pages in $(seq 110 {9 if SANITIZED else 2} 260); do
          mount -o remount,size=$((pages * 4))k disk
          {PROGRAM} apply {new} -o disk && exit
          [ $? = 3 ] && diff -r before disk || exit 1
        done
        exit 1"""
    run = subprocess.run(["unshare", "-rm", "sh", "-ec", script], cwd=tmp_path, env=vc.env,
                         capture_output=True, text=True)
    assert run.returncode == 0 and "No space left" in run.stderr, run.stdout + run.stderr


def test_runs_on_one_folder_wait_their_turn(vc, tmp_path, recipes):
    out = tmp_path / "out"
    for process in [vc.start("apply", recipe, "-o", out) for recipe in [*recipes] * 2]:
        _, said = process.communicate()
        assert process.returncode == 0, said
    assert read_files(out / "lib") in recipes.values()
    assert os.listdir(out) == ["lib"]


def test_a_move_that_fails_is_undone(vc, tmp_path):
    """As root, permissions only count once its powers are dropped."""
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    first = {"a": "1", "gone/x": "1", "z/locked": Exec("1")}
    for files in (first, {"a": "2", "new/y": "2", "z/locked": "2"}):
        write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(tmp_path / "a.tgz", files)})
        run = subprocess.run([*powerless, PROGRAM, "apply", "-o", "out"], cwd=tmp_path, env=vc.env)
        (tmp_path / "out/lib/z").chmod(0o555)
        assert run.returncode == (0 if files is first else 3)
        assert_whole(vc, tmp_path / "out", first)
    assert not (tmp_path / "out/lib/new").exists()
