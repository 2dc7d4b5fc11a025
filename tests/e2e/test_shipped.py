"""The recipes that ship with the program."""

import subprocess

import pytest

from support import ROOT, git, read_files, write_files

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


def test_the_demos_checkout_builds_before_and_after_its_update(vc, tmp_path):
    settings = "[commit]\ngpgSign = true\n[diff]\nnoprefix = true\n"
    write_files(tmp_path, {".home/.gitconfig": settings})
    subprocess.run([DEMO / "checkout.sh", "a folder"], cwd=tmp_path, env=vc.env, check=True)
    project = tmp_path / "a folder/greeter"

    def build_and_run():
        subprocess.run("cmake -B build && cmake --build build", shell=True, cwd=project, check=True)
        return subprocess.check_output(project / "build/greeter")

    assert build_and_run() == b"HELLO, WORLD!\n"
    vc("update", "--offline", cwd=project)
    changed = git(project, "diff", "--name-only").split()
    assert changed == ["CMakeLists.txt", "patches/exclaim.patch"]
    assert build_and_run() == b"HELLO, WORLD!\n"
    assert "stdout" in (project / "build/_deps/shout-src/shout.c").read_text()


def test_the_demos_checkout_is_not_made_in_a_folder_that_exists(vc, tmp_path):
    folder = write_files(tmp_path / "mine", {"shout/shout.c": "mine\n"})
    assert subprocess.run([DEMO / "checkout.sh", folder], env=vc.env).returncode == 2
    assert read_files(folder) == {"shout/shout.c": "mine\n"}
