"""Seeded random days of work on two recipes that share patches.

No line that the user wrote vanishes, one recipe's commands never change what the other gives, and
wiping the cache before each command changes nothing.
"""

import collections
import os
import random
import re
import shutil

import pytest
import yaml

from support import Vendorctl, read_files, sha256, write_files, write_recipe, write_tar
from upstream import diff, lines

BATCHES = int(os.environ.get("VENDORCTL_TEST_SEEDS", 4))
SEQUENCES_PER_BATCH = 10
MOVES_PER_SEQUENCE = 16

# Each release moves the patches' lines. The third takes one patch, and the last clashes with one.
RELEASES = [
    {"f": lines(), "g": lines(), "dir/h": "h\n", "gone": "old\n"},
    {"f": "top\n" + lines(), "g": lines(n23="near"), "dir/h": "h\n"},
    {"f": "top\n" * 2 + lines(n5="five"), "g": lines(n23="near"), "dir/h": "h2\n", "new0": "n\n"},
    {"f": "top\n" * 3 + lines(n5="five"), "g": lines(n20="theirs"), "dir": "now a file\n"},
]
PATCHES = {"one.patch": diff(lines(), lines(n5="five"), "f"),
           "two.patch": "Why.\n\n" + diff(lines(), lines(n20="twenty"), "g")}
LAYOUTS = ["beside", "elsewhere", "series", "heir"]


class Day:
    """One sequence, in a folder of its own."""

    def __init__(self, folder, archives, seed, cold):
        self.chance, self.cold = random.Random(seed), cold
        self.vc = Vendorctl(folder)
        self.project = write_files(folder / "project", {".git/HEAD": "", **PATCHES})
        shutil.copytree(archives, self.project / "in")
        self.written, self.log, self.seen = [], [], collections.Counter()
        self.layout = self.chance.choice(LAYOUTS)
        self.recipes = self.write_recipes()
        for name in self.recipes:
            write_files(self.project / f"place-{name}", RELEASES[0])
            self.run("apply", self.recipes[name], "-o", name)
        self.gives = {name: self.result_of(name) for name in self.recipes}

    def write_recipes(self):
        def source(up, steps):
            return {"lib": {"archive": f"{up}in/0.tgz", "ignore": ["*.o"], "steps": steps,
                            "sha256": sha256(self.project / "in/0.tgz")}}

        def steps(up):
            if self.layout == "series":
                return [{"series": "series"}]
            return [{"patch": up + name} for name in PATCHES]

        write_files(self.project, {"series": "one.patch\ntwo.patch\n"})
        write_recipe(self.project / "a.yaml", source("", steps("")), options={"extra": "no"})
        if self.layout == "heir":
            write_recipe(self.project / "b.yaml", source("", []), extends="a.yaml")
            return {"a": "a.yaml", "b": "b.yaml"}
        up, path = ("../", "sub/b.yaml") if self.layout == "elsewhere" else ("", "b.yaml")
        write_recipe(self.project / path, source(up, steps(up)), options={"extra": "no"})
        return {"a": "a.yaml", "b": path}

    def run(self, *arguments):
        if self.cold:
            shutil.rmtree(self.vc.cache, ignore_errors=True)
        done = self.vc(*arguments, cwd=self.project, exit=None)
        said = (done.stdout + done.stderr).replace(str(self.vc.folder), "")
        if arguments[0] != "cache":
            self.log.append((*arguments, done.returncode, re.sub(r"-\d{8}-\d{6}-\d+", "", said)))
        flags = [word for word in arguments if word in ("--in-place", "--force", "--amend")]
        self.seen[(arguments[0], *flags, done.returncode)] += 1
        return done.returncode

    def result_of(self, name):
        """What the recipe gives in an empty folder, or None if it fails."""
        fresh = self.vc.folder / "fresh"
        shutil.rmtree(fresh, ignore_errors=True)
        done = self.vc("apply", self.recipes[name], "-o", fresh, cwd=self.project, exit=None)
        return read_files(fresh) if done.returncode == 0 else None

    def edit(self, name):
        tree = self.project / self.chance.choice([f"{name}/lib", f"{name}/lib", f"place-{name}"])
        path = tree / self.chance.choice(["f", "f", "g", "g", "gone", "new0", "new1", "x.o"])
        old = path.read_text().splitlines(keepends=True) if path.exists() else []
        line = f"mine-{len(self.written)}-\n"
        old.insert(self.chance.randint(0, len(old)), line)
        path.write_text("".join(old))
        self.written.append(line)

    def remove_file(self, name):
        path = self.project / name / "lib/dir/h"
        if path.is_file():
            path.unlink()

    def change_recipe(self, name):
        path = self.project / self.recipes[name]
        recipe = yaml.safe_load(path.read_text())
        steps = recipe["sources"]["lib"].setdefault("steps", [])
        own = [step for step in steps if "append" in step or "delete" in step]
        kind = self.chance.choice(["add", "add", "remove", "option"])
        if kind == "option":
            recipe["options"] = {"extra": self.chance.choice(["yes", "no"])}
        elif kind == "remove" and own:
            steps.remove(self.chance.choice(own))
        else:
            when = self.chance.choice([{}, {"when": {"extra": "yes"}}])
            text = f"step {len(self.log)}"
            steps.append({"append": self.chance.choice("fg"), "text": text, **when})
        path.write_text(yaml.safe_dump(recipe, sort_keys=False))

    def command(self, name, kind):
        recipe, out = self.recipes[name], ["-o", name]
        force = ["--force"] if self.chance.random() < 0.3 else []
        if kind == "apply":
            self.run("apply", recipe, *out, *force)
        elif kind == "in place":
            self.run("apply", recipe, "--in-place", f"place-{name}", *force)
        elif kind == "save":
            self.run("save", recipe, *out, "--name", f"saved-{len(self.log)}.patch")
        elif kind == "amend":
            self.run("save", recipe, *out, "--amend", "--name", self.chance.choice([*PATCHES]))
        elif kind == "rebase":
            if self.run("rebase", recipe, "--to", f"in/{self.chance.randint(1, 3)}.tgz") != 0:
                self.run("rebase", recipe, "--abort")
        elif kind == "clean":
            self.run("cache", "clean")
        else:
            self.run(kind, recipe, *out)

    def move(self):
        name, other = self.chance.sample(["a", "b"], 2)
        kind = self.chance.choice(["edit"] * 5 + ["recipe", "apply", "in place", "amend"] * 2
                                  + ["save", "rebase", "rebase", "remove", "clean", "status"]
                                  + ["diff"])
        moves = {"edit": self.edit, "recipe": self.change_recipe, "remove": self.remove_file}
        if kind in moves:
            moves[kind](name)
        else:
            self.command(name, kind)
        if not self.cold:
            self.check(name, other, kind)

    def check(self, name, other, kind):
        # A stamp's own copy of a file does not count as a place where the user could find it.
        everything = "".join(text for text in read_files(self.project).values()
                             if isinstance(text, str))
        assert not [line for line in self.written if line not in everything], self.log
        if kind not in ("recipe", "save", "amend", "rebase"):
            return
        before = self.gives[other]
        self.gives = {each: self.result_of(each) for each in self.recipes}
        inherits_new_step = self.layout == "heir" and name == "a" and kind in ("recipe", "save")
        assert inherits_new_step or self.gives[other] == before, self.log

    def state(self):
        """Every file, stamps too. What was set aside comes without the time in its name."""
        folders = self.project.rglob(".vendorctl-discarded/*")
        aside = [(str(folder.parent.relative_to(self.project)), sorted(read_files(folder).items()))
                 for folder in folders if folder.is_dir()]
        files = {str(path.relative_to(self.project)): path.read_bytes()
                 for path in self.project.rglob("*")
                 if path.is_file() and ".vendorctl-discarded" not in path.parts}
        return files, sorted(aside)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_nothing_is_lost_or_shared_and_the_cache_decides_nothing(tmp_path, batch):
    for number, files in enumerate(RELEASES):
        write_tar(tmp_path / f"in/{number}.tgz", files)
    seen = collections.Counter()
    for seed in range(batch * SEQUENCES_PER_BATCH, (batch + 1) * SEQUENCES_PER_BATCH):
        warm, cold = (Day(tmp_path / f"{seed}-{name}", tmp_path / "in", seed, name == "cold")
                      for name in ("warm", "cold"))
        for day in (warm, cold):
            for _ in range(MOVES_PER_SEQUENCE):
                day.move()
        assert cold.log == warm.log, f"seed {seed}"
        assert cold.state() == warm.state(), f"seed {seed}"
        seen += warm.seen
        for day in (warm, cold):
            shutil.rmtree(day.vc.folder)

    # The comparison means little unless commands both work and refuse.
    assert {key[-1] for key in seen} >= {0, 1}
    assert len({key[0] for key in seen if key[-1] == 0}) >= 4
