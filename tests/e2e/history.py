"""A recipe whose tree is a git repository, and the inputs that its tests share."""

import shutil

import yaml

from support import archive_source, git, read_files, write_files, write_recipe

TEXT = "".join(f"line {n}\n" for n in range(1, 41))
FILES = {name: TEXT for name in "abcdef"}
ANN = "Ann Author <ann@example.org>"


def diff(path, number, new):
    """Changes one line of TEXT, away from its ends."""
    def context(numbers):
        return "".join(f" line {n}\n" for n in numbers)
    return (f"--- a/{path}\n+++ b/{path}\n@@ -{number - 3},7 +{number - 3},7 @@\n"
            f"{context(range(number - 3, number))}-line {number}\n+{new}\n"
            f"{context(range(number + 1, number + 4))}")


def mail(subject, change, author=ANN):
    return (f"From {'1' * 40} Mon Sep 17 00:00:00 2001\nFrom: {author}\n"
            f"Date: Tue, 3 Mar 2020 10:20:30 -0130\nSubject: [PATCH 1/2] {subject}\n\n"
            f"More words.\n---\n\n{change}")


def log(tree, form="%an <%ae>|%ad|%B"):
    """What each commit after the first says, oldest first."""
    return [entry.strip() for entry in
            git(tree, "log", "--reverse", "-z", "--date=raw", f"--format={form}").split("\0")[1:-1]]


def reorder(tree, *positions):
    """Keeps just the commits at these positions, in this order."""
    ids = log(tree, "%H")
    git(tree, "reset", "-q", "--hard", "pin")
    for position in positions:
        git(tree, "cherry-pick", ids[position])


def commit_edit(tree, path, old, new, *options):
    assert old in (tree / path).read_text()
    (tree / path).write_text((tree / path).read_text().replace(old, new))
    git(tree, "commit", "-qa", *options)


def commit_files(tree, files, subject="Change"):
    write_files(tree, files)
    git(tree, "add", "-A")
    git(tree, "commit", "-q", "--allow-empty", "-m", subject)


class Project:
    """A recipe with the source `lib`, applied with --git. `steps` may be the recipe's own text."""

    def __init__(self, vc, steps=(), patches=None, files=FILES, top=None, **keys):
        self.vc, self.root, self.tree = vc, vc.folder, vc.folder / "lib"
        self.patches = write_files(self.root / "patches", patches or {})
        source = archive_source(self.root / "lib.tgz", files, **keys)
        if not isinstance(steps, str):
            source["steps"] = list(steps)
        self.recipe = write_recipe(self.root / "vendor.yaml", {"lib": source},
                                   patch_dir="patches", **(top or {}))
        if isinstance(steps, str):
            self.recipe.write_text(f"{self.recipe.read_text()}    steps:\n{steps}")
        vc("apply", "--git")

    def steps(self):
        return yaml.safe_load(self.recipe.read_text())["sources"]["lib"]["steps"]

    def written(self):
        return self.recipe.read_text(), read_files(self.patches)

    def save(self):
        """Saves the commits, and asserts that a new tree gets the same history."""
        saved = self.vc.json("save", "--commits")
        self.vc("status")
        shutil.rmtree(self.root / "again", ignore_errors=True)
        self.vc("apply", "--git", "-o", "again")
        form = "%T|%an <%ae>|%ad|%B"
        assert log(self.root / "again/lib", form) == log(self.tree, form)
        assert read_files(self.root / "again/lib") == read_files(self.tree)
        return saved

    def refusal(self, *arguments):
        before = self.written()
        words = self.vc(*(arguments or ("save", "--commits")), exit=1).stderr
        assert self.written() == before
        return words
