"""The recipes that ship with the program."""

import subprocess

import pytest

from support import ROOT, read_files

DEMO = ROOT / "recipes/demo"


@pytest.mark.parametrize("archive", sorted(DEMO.rglob("*.tar.gz")), ids=lambda path: path.name)
def test_the_demos_archives_hold_its_readable_sources(tmp_path, archive):
    subprocess.run(["tar", "xf", archive, "-C", tmp_path], check=True)
    [folder] = tmp_path.iterdir()
    assert read_files(folder) == read_files(DEMO / folder.name), "run recipes/demo/pack.sh"


def test_the_demo_builds_with_cmake_and_shows_every_change(vc, tmp_path):
    vc("apply", "demo", "--offline")
    subprocess.run("cmake -B build && cmake --build build", shell=True, cwd=tmp_path / "demo",
                   check=True)
    assert subprocess.check_output(tmp_path / "demo/build/greeter") == b"Hello, world\nGOODBYE!\n"
    vc("status", "demo")


def test_the_demo_edits_its_bazel_file(vc, tmp_path):
    vc("apply", "demo", "--offline")
    assert 'copts = ["-Wall", "-DGREETER_GOODBYE"]' in (tmp_path / "demo/BUILD.bazel").read_text()
