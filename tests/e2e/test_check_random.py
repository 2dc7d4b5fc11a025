"""`check` and `rebase` beside real `git cherry-pick`, on seeded random histories."""

import itertools
import os
import random

import pytest

from support import read_files, write_recipe
from upstream import Upstream, diff, verdicts

SEEDS = int(os.environ.get("VENDORCTL_TEST_SEEDS", 30))
APPLIES = {"clean", "moved", "merges"}
BEYOND_GIT = {"merges", "review", "probably-upstreamed"}


class Editor:
    """Random changes. No line is ever written twice, so that each has one right place."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.numbers = itertools.count()

    def text(self, count):
        return [f"text number {next(self.numbers)}\n" for _ in range(count)]

    def change(self, files, reshapes):
        name = self.chance.choice(sorted(files))
        rows = files[name].splitlines(True)
        roll = self.chance.random() if reshapes else 1
        if roll < 0.12:
            return {name: None, f"moved/{next(self.numbers)}.c": files[name]}
        if roll < 0.16 and len(files) > 1:
            return {name: None}
        for _ in range(self.chance.randint(1, 2)):
            at = self.chance.randint(0, len(rows))
            rows[at:at + self.chance.randint(0, 2)] = self.text(self.chance.randint(1, 2))
        return {name: "".join(rows)}


def cherry_pick(up, commit):
    """What git makes of it: "applies", "empty" or "fails". Only the first moves HEAD."""
    up.git("cherry-pick", "--no-commit", commit, check=False)
    outcome = ("fails" if up.git("ls-files", "--unmerged")
               else "applies" if up.git("diff", "--cached", "--name-only") else "empty")
    up.git(*(["commit", "-qm", "Picked"] if outcome == "applies" else ["reset", "-q", "--hard"]))
    return outcome


@pytest.mark.parametrize("seed", range(SEEDS))
def test_agrees_with_cherry_pick(vc, tmp_path, seed):
    editor = Editor(seed)
    chance = editor.chance
    up = Upstream(tmp_path, {f"{name}.c": "".join(editor.text(40)) for name in "ab"})
    up.git("checkout", "-q", "-b", "ours")
    ours = [up.commit(editor.change(read_files(up.repo), False)) for _ in range(4)]
    patches = {f"{n}.patch": up.git("format-patch", "--stdout", "-1", commit) + "\n"
               for n, commit in enumerate(ours)}
    up.recipe(patches, [{"patch": name} if chance.random() < 0.7 else {"backport": commit}
                        for name, commit in zip(patches, ours)])

    up.git("checkout", "-q", "main")
    for _ in range(chance.randint(1, 5)):
        up.commit(editor.change(read_files(up.repo), True))
    taken = [commit for commit in ours
             if chance.random() < 0.25 and cherry_pick(up, commit) != "fails"]
    up.release("2.0")
    up.git("checkout", "-q", "--detach")
    expected = [cherry_pick(up, commit) for commit in ours]

    for target in ("v2.0", "engine-2.0.tar.gz"):
        for commit, outcome, verdict in zip(ours, expected, verdicts(vc, "--against", target)):
            if outcome == "fails" and verdict in BEYOND_GIT:
                return  # From here on, git works on another tree.
            if outcome == "fails" and commit in taken and verdict == "upstreamed":
                expected[ours.index(commit)] = "fails, but is there"
            elif outcome != "fails, but is there":
                assert verdict in {"applies": APPLIES, "empty": {"upstreamed"},
                                   "fails": {"conflict", "blocked", "partly-upstreamed"}}[outcome]

    vc("rebase", "--to", "v2.0", exit=int("fails" in expected))
    if "fails" not in expected:
        vc("apply", "-o", "out")
        assert read_files(tmp_path / "out/engine") == read_files(up.repo)
        assert len(verdicts(vc, exit=0)) == expected.count("applies")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_crowded_merge_has_just_the_lines_that_both_sides_want(vc, tmp_path, seed):
    """The file is so short that the changes often touch, where git gives up."""
    editor = Editor(seed)
    base = {"a.c": "".join(editor.text(8))}
    ours, theirs = (editor.change(base, False)["a.c"] for _ in range(2))
    up = Upstream(tmp_path, base)
    up.release("2.0", {"a.c": theirs})
    up.recipe({"a.patch": diff(base["a.c"], ours)})
    old, ours, theirs = (text.splitlines() for text in (base["a.c"], ours, theirs))
    if vc("rebase", "--to", "v2.0", "--accept-proposals", exit=None).returncode != 0:
        assert [line for line in old if line not in ours or line not in theirs]
        return
    vc("apply", "-o", "out")
    result = (tmp_path / "out/engine/a.c").read_text().splitlines()
    kept = set(ours) & set(theirs)
    assert set(ours) - set(old) <= set(result) <= kept | ({*ours, *theirs} - set(old))
    assert kept <= set(result) and len(result) == len(set(result))
    for side in (ours, theirs):
        assert [row for row in result if row in side] == [row for row in side if row in result]


def edited_in_places(rng, text, word):
    """Some lines changed, added or removed, and now and then a long block moved."""
    text = list(text)
    for _ in range(rng.randint(1, 8)):
        at = rng.randrange(len(text))
        text[at:at + rng.choice([0, 1, 3, 90])] = [f"{word} {at}\n"] * rng.randint(1, 3)
    if rng.random() < 0.3:
        at = rng.randrange(len(text) - 1500)
        text[at:at + 1500] = text[at + 400:at + 1500] + text[at:at + 400]
    return "".join(text)


@pytest.mark.parametrize("seed", range(SEEDS // 3))
def test_large_files_merge_as_in_git(vc, tmp_path, seed):
    rng = random.Random(seed)
    base = [rng.choice([f"int field_{n} = {n * n};\n"] * 4 + ["}\n"]) for n in range(9000)]
    up = Upstream(tmp_path, {"a.c": "".join(base)})
    fix = up.commit({"a.c": edited_in_places(rng, base, "fix")})
    up.git("checkout", "-q", "-b", "other", "v1.0")
    pinned = up.commit({"a.c": edited_in_places(rng, base, "other")})
    # cherry-pick has another kind of diff, which sees long moved blocks in its own way.
    for name, commit in (("base", "v1.0"), ("fix", fix)):
        (up.repo / name).write_text(up.git("show", f"{commit}:a.c") + "\n")
    up.git("merge-file", "a.c", "base", "fix", check=False)
    expected = (up.repo / "a.c").read_text()
    write_recipe(tmp_path / "vendor.yaml", {
        "engine": {"git": "engine.git", "commit": pinned, "steps": [{"backport": fix}]}})
    conflict = "<<<<<<<" in expected
    vc("apply", "-o", "out", exit=None if conflict else 0)
    assert conflict or (tmp_path / "out/engine/a.c").read_text() == expected


def test_a_large_file_with_a_late_nul_still_merges_as_text(vc, tmp_path):
    def text(first="first", last="last"):
        body = "".join(f"int field_{n};\n" for n in range(9000))
        return f"{first}\n{body}\0\nbefore\n{last}\n"
    up = Upstream(tmp_path, {"a.c": text()})
    fix = up.commit({"a.c": text(last="fixed")})
    up.git("checkout", "-q", "-b", "other", "v1.0")
    pinned = up.commit({"a.c": text(first="other")})
    write_recipe(tmp_path / "vendor.yaml", {
        "engine": {"git": "engine.git", "commit": pinned, "steps": [{"backport": fix}]}})
    vc("apply", "-o", "out")
    assert (tmp_path / "out/engine/a.c").read_text() == text("other", "fixed")
