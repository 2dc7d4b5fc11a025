"""`rebase` when it is killed, or the disk is full, at each system call that changes a file."""

import collections
import json
import re
import resource
import shutil
import subprocess

import pytest

from support import PROGRAM, write_files
from test_rebase import own_files, stop
from upstream import Upstream, change, lines

START = ["--to", "engine-2.0.tar.gz"]
CALLS = "/^(write|rename|mkdir|link|unlink|rmdir|fsync)(at|at2)?$"


class Rebase:
    """Takes two patches through one conflict. `phase` is the run that is to be cut short."""

    def __init__(self, vc, phase):
        self.vc, self.phase = vc, phase
        up = Upstream(vc.folder, {"a.c": lines(), "b.c": lines()})
        up.release("2.0", {"a.c": lines(n5="theirs"), "b.c": lines(n3="near")})
        up.recipe({"a.patch": change("a.c", n5="ours"),
                   "b.patch": "Why. " * 400 + "\n" + change("b.c", n5="ours")})
        shutil.rmtree(up.repo)
        self.old = own_files(vc.folder)
        self.finish()
        self.new = own_files(vc.folder)

    def resolve(self):
        stop(self.vc, *START).write_text(lines(n5="both"))

    def finish(self):
        self.resolve()
        self.vc("rebase", "--continue")

    def prepare(self):
        """Goes back to just before the phase, and gives its arguments."""
        write_files(self.vc.folder, self.old)
        shutil.rmtree(self.vc.folder / ".vendorctl-resolutions")
        if self.phase == "start":
            return ["rebase", *START]
        self.resolve()
        return ["rebase", "--continue"]

    def traced(self, *flags):
        env = {**self.vc.env, "ASAN_OPTIONS": "detect_leaks=0"}  # which cannot work under ptrace
        return subprocess.run(["strace", "-qq", "-e", f"trace={CALLS}", *flags, PROGRAM,
                               *self.prepare()], cwd=self.vc.folder, env=env, text=True,
                              capture_output=True)

    def recover(self):
        """All is old or all is new, and the rebase goes to its end and leaves no litter."""
        self.vc("check")
        now = {name: (self.vc.folder / name).read_text() for name in self.old}
        assert now in (self.old, self.new)
        assert len(list(self.vc.folder.glob(".vendorctl-resolutions/*"))) == (now == self.new)
        run = self.vc("rebase", "--continue", "--format", "json", exit=None)
        if run.returncode == 1:
            assert self.phase == "start", "the resolved file was lost"
            (self.vc.folder / json.loads(run.stdout)["unresolved"][0]).write_text(lines(n5="both"))
            self.vc("rebase", "--continue")
        elif now == self.old and self.phase == "start":
            self.finish()
        assert own_files(self.vc.folder) == self.new


@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("phase", ["start", "continue"])
def test_a_fault_at_any_call_leaves_all_old_or_all_new(vc, phase, fault):
    if subprocess.run(["strace", "-qq", "-e", "trace=none", "true"]).returncode != 0:
        pytest.skip("ptrace is not allowed here")
    rebase = Rebase(vc, phase)
    calls = collections.Counter(re.findall(r"^(\w+)\(", rebase.traced().stderr, re.M))
    rebase.recover()
    assert calls.total() > 10
    for call, count in calls.items():
        for when in range(1, count + 1):
            run = rebase.traced("-e", f"inject={call}:{fault}:when={when}")
            assert run.returncode in ((-9,) if "KILL" in fault else (0, 1, 3)), run.stderr
            rebase.recover()


@pytest.mark.parametrize("phase, size", [("start", 100), ("continue", 1000)])
def test_a_file_that_does_not_fit_changes_nothing(vc, phase, size):
    rebase = Rebase(vc, phase)
    vc(*rebase.prepare(), exit=3,
       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
    assert rebase.old.items() <= own_files(vc.folder).items()
    rebase.recover()
