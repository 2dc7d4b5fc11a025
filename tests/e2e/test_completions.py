"""The completion scripts, in the real shells."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from support import write_files

CASES = [
    ("vendorctl comp", "completions"),
    ("vendorctl completions z", "zsh"),
    ("vendorctl -q apply --dry", "--dry-run"),
    ("vendorctl apply --offline oned", "onednn-2.7"),
    ("vendorctl apply mi", "mine.yaml"),
    ("vendorctl list --format j", "json"),
    ("vendorctl patch --r", "--reverse"),  # not --registry or --rewrite, which do nothing there
    ("vendorctl schema --h", "--help"),
]


@pytest.fixture
def env(vc, tmp_path):
    write_files(tmp_path, {"mine.yaml": "", "recipes/$(touch${IFS}ran).yaml": "",
                           "bash": vc("completions", "bash").stdout,
                           "zsh/_vendorctl": vc("completions", "zsh").stdout})
    yield {**vc.env, "TERM": "dumb"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("typed, expected", CASES)
def test_bash_completes(tmp_path, env, typed, expected):
    script = (f". ./bash; COMP_WORDS=({typed}); COMP_CWORD={len(shlex.split(typed)) - 1}; "
              '_vendorctl; echo "${COMPREPLY[@]}"')
    assert subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=env,
                                   text=True).split() == [expected]


def test_zsh_completes(tmp_path, env):
    write_files(tmp_path, {".zshrc": """
fpath=($PWD/zsh $fpath); autoload compinit; compinit -uD
show() { print "<<$BUFFER>>"; BUFFER= }; zle -N show; bindkey '^G' show
print '<<ready>>'
"""})
    ours, theirs = pty.openpty()

    def answer():
        text = ""
        while not (found := re.search("<<(.*)>>", text)):
            assert select.select([ours], [], [], 60)[0], text
            text += os.read(ours, 4096).decode()
        return found[1]

    with subprocess.Popen(["zsh", "-d", "-i"], cwd=tmp_path, env={**env, "ZDOTDIR": str(tmp_path)},
                          stdin=theirs, stdout=theirs, stderr=theirs,
                          start_new_session=True) as shell:
        try:
            assert answer() == "ready"
            for typed, expected in CASES:
                os.write(ours, f"{typed}\t\a".encode())
                assert answer().split()[-1] == expected
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


def test_another_shell_is_refused(vc):
    assert "bash or zsh" in vc("completions", "csh", exit=2).stderr
