"""Runs the C unit tests, so that one command counts everything."""

import subprocess

import pytest

from support import PROGRAM, ROOT


@pytest.mark.parametrize("name", sorted(p.stem for p in ROOT.glob("tests/unit/test-*.c")))
def test_unit(name):
    run = subprocess.run([PROGRAM.parent / "tests" / name], capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout + run.stderr
