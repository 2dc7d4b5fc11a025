"""One recipe for several versions: `versions`, ranges, and a rebase that adds a version."""

import copy
import random

import pytest
import yaml
from support import git, read_files, sha256, write_files, write_recipe
from upstream import Upstream, change, diff, lines, results


@pytest.fixture
def up(tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="fixed", n21="theirs")})
    up.release("2.10", {"a.c": lines(n5="fixed", n21="theirs", n30="last")})
    return up


def versioned(up, steps, listed=("1.0", "2.0"), **keys):
    source = up.source(steps, **keys)
    del source["sha256"]
    source["versions"] = {name: {"sha256": sha256(up.archive(name))} for name in listed}
    return write_recipe(up.folder / "vendor.yaml", {"engine": source})


def made(vc, tmp_path, *arguments):
    folder = tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
    vc("apply", "-o", folder, *arguments)
    return (folder / "engine/a.c").read_text()


def note(**when):
    return {"append": "a.c", "text": "note\n", "when": when}


def test_set_chooses_the_pin_and_the_steps(vc, up, tmp_path):
    write_files(tmp_path, {"fix.patch": change(n5="fixed")})
    versioned(up, [{"patch": "fix.patch", "when": {"version": "<2"}}, note(version=">=2")])
    assert made(vc, tmp_path) == lines(n5="fixed")
    assert made(vc, tmp_path, "--set", "version=2.0") == lines(n5="fixed", n21="theirs") + "note\n"
    assert "which has 1.0, 2.0" in vc("apply", "--set", "version=3", exit=2).stderr


@pytest.mark.parametrize("ranges, expected", [
    ("2.0", ["2.0"]), ("2", ["2.0"]), ("<2.9", ["1.0", "2.0"]), (">=2 <2.10", ["2.0"]),
    (">= 2, < 3", ["2.0", "2.10"]), ("!=2.0", ["1.0", "2.10"]), ("<=2.0", ["1.0", "2.0"]),
    (">2.0-rc1", ["2.0", "2.10"]), (["<2", ">v2.9"], ["1.0", "2.10"])])
def test_check_tries_each_version_that_a_range_has(vc, up, ranges, expected):
    versioned(up, [note(version=ranges)], ("1.0", "2.0", "2.10"))
    assert [row["against"] for row in results(vc, exit=0)] == expected


@pytest.mark.parametrize("text", ["", "=>2", "2.x", "~2.0", "^2", "2.*", "1.0 2.0", "<", "<2 || >3",
                                  "1.0 - 2.0", "<main"])
def test_what_is_no_range_is_refused(vc, up, text):
    versioned(up, [note(version=text)])
    assert "vendor.yaml:" in vc("apply", exit=2).stderr


def test_check_fails_for_a_version_that_is_not_the_default(vc, up, tmp_path):
    write_files(tmp_path, {"a.patch": change(n21="ours")})
    versioned(up, [{"patch": "a.patch"}])
    assert [(row["against"], row["verdict"]) for row in results(vc, exit=1)] == [
        ("1.0", "clean"), ("2.0", "conflict")]
    assert len(results(vc, "--set", "version=1.0", exit=0)) == 1
    up.archive("1.0").unlink()
    rows = results(vc, "--cache", "empty", exit=3)
    assert [(row["against"], row["verdict"]) for row in rows] == [
        ("1.0", "error"), ("2.0", "conflict")]


def test_a_target_is_tried_from_one_version_with_the_steps_in_its_range(vc, up, tmp_path):
    write_files(tmp_path, {"old.patch": change(n21="ours"), "a.patch": change(n12="ours")})
    versioned(up, [{"patch": "old.patch", "when": {"version": "<2"}}, {"patch": "a.patch"},
                   note(version=">=2.10")])
    for target in ("v2.10", "latest", "engine-2.10.tar.gz"):
        assert [row["step"] for row in results(vc, "--against", target, exit=0)] == ["a.patch"]
    assert "2.10 has a step that 1.0 lacks" in vc("check", "--against", "v2.10").stderr
    assert "cannot be rebased" in vc("rebase", "--to", "v2.10", exit=1).stderr


def test_each_version_needs_its_own_pin(vc, up, tmp_path):
    source = {"version": "1.0", "git": "engine.git", "commit": up.git("rev-parse", "v1.0").strip(),
              "versions": {"1.0": {}, "2.0": {"ref": "v2.0"}}}
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    assert "2.0 needs its own `commit`" in vc("apply", exit=2).stderr


def test_several_sources_each_have_their_own_option(vc, up, tmp_path):
    source = yaml.safe_load(versioned(up, []).read_text())["sources"]["engine"]
    write_recipe(tmp_path / "vendor.yaml", {"engine": source, "other": dict(source)})
    vc("apply", "--set", "other.version=2.0")
    assert (tmp_path / "engine/a.c").read_text() == lines()
    assert "theirs" in (tmp_path / "other/a.c").read_text()
    assert ".version" in vc("apply", "--set", "version=2.0", exit=2).stderr


def test_an_option_called_version_is_still_compared_as_a_text(vc, up, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"engine": up.source([note(version="next")])},
                 options={"version": "next"})
    assert made(vc, tmp_path) == lines() + "note\n"


def test_a_child_that_names_a_version_has_that_one_alone(vc, up, tmp_path):
    versioned(up, [note(version=">=2")])
    write_recipe(tmp_path / "two.yaml", {"engine": {"version": "2.0"}}, extends="vendor.yaml")
    write_recipe(tmp_path / "one.yaml", {"engine": {"version": "1.0"}}, extends="vendor.yaml")
    assert [row["against"] for row in results(vc, "two.yaml", exit=0)] == ["pin"]
    # What builds on it has its steps, whatever the pin.
    own = {"version": "2.10", "sha256": sha256(up.archive("2.10"))}
    write_recipe(tmp_path / "mine.yaml", {"engine": own}, extends="one.yaml")
    assert made(vc, tmp_path, "mine.yaml").endswith("last\n")
    write_recipe(tmp_path / "mine.yaml", {"engine": own}, extends="vendor.yaml")
    assert made(vc, tmp_path, "mine.yaml").endswith("last\nnote\n")
    write_recipe(tmp_path / "mine.yaml", {"engine": {"version": "2.10"}}, extends="vendor.yaml")
    assert "not under `versions`" in vc("apply", "mine.yaml", exit=2).stderr
    vc("rebase", "two.yaml", "--to", "v2.10")
    assert made(vc, tmp_path, "two.yaml").endswith("last\nnote\n")


PATCHES = {"taken.patch": change(n5="fixed"), "near.patch": change(n20="ours"),
           "plain.patch": change(n12="plain")}
OURS = {"n5": "fixed", "n20": "ours", "n12": "plain"}


@pytest.mark.parametrize("form", ["steps", "series", "inherited", "git"])
def test_rebase_adds_a_version_and_keeps_the_old_ones(vc, up, tmp_path, form):
    write_files(tmp_path, {**PATCHES, "series": "".join(f"{name}\n" for name in PATCHES)})
    up.recipe(PATCHES, [{"series": "series"}] if form == "series" else None)
    if form == "inherited":
        (tmp_path / "vendor.yaml").rename(tmp_path / "parent.yaml")
        write_files(tmp_path, {"vendor.yaml": "format: 1\nextends: parent.yaml\n"})
    if form == "git":
        write_recipe(tmp_path / "vendor.yaml", {"engine": {
            "version": "1.0", "git": "engine.git", "commit": up.git("rev-parse", "v1.0").strip(),
            "ref": "v1.0", "steps": [{"patch": name} for name in PATCHES]}})
    before = {name: (tmp_path / name).read_text() for name in [*PATCHES, "series"]}
    vc("rebase", "--to", "v2.0", "--add-version")
    up.release("3.0", {"a.c": lines(n5="fixed", n21="theirs", n20="ours", n13="new")})
    vc("rebase", "--to", "v3.0")
    assert {name: (tmp_path / name).read_text() for name in before} == before
    assert made(vc, tmp_path) == lines(**OURS, n21="theirs", n13="new")
    assert made(vc, tmp_path, "--set", "version=2.0") == lines(**OURS, n21="theirs")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(**OURS)
    assert {row["verdict"] for row in results(vc, exit=0)} == {"clean"}
    assert "already" in vc("rebase", "--to", "v2.0", exit=2).stderr


def test_a_version_in_between_changes_no_other(vc, up, tmp_path):
    up.recipe(PATCHES)
    vc("rebase", "--to", "v2.10", "--add-version")
    vc("rebase", "--to", "v2.0", "--set", "version=1.0")
    assert made(vc, tmp_path) == lines(**OURS, n21="theirs", n30="last")
    assert made(vc, tmp_path, "--set", "version=2.0") == lines(**OURS, n21="theirs")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(**OURS)


def test_a_stop_remembers_that_a_version_is_added(vc, up, tmp_path):
    up.recipe({"clash.patch": change(n21="ours")})
    vc("rebase", "--to", "v2.0", "--add-version", exit=1)
    vc("rebase", "--skip")
    assert made(vc, tmp_path) == lines(n5="fixed", n21="theirs")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(n21="ours")
    vc("rebase", "--to", "v2.10", "--set", "version=1.0", exit=1)


def test_a_stop_goes_on_from_the_version_that_it_began_with(vc, up, tmp_path):
    up.release("2.11", {"a.c": lines(n5="fixed", n21="theirs", n12="clash")})
    write_files(tmp_path, {"a.patch": change(n12="ours")})
    versioned(up, [{"patch": "a.patch"}])
    vc("rebase", "--to", "v2.11", "--set", "version=2.0", exit=1)
    assert "--set version=2.0" in vc("rebase", "--skip", exit=2).stderr
    vc("rebase", "--skip", "--set", "version=2.0")
    assert made(vc, tmp_path) == lines(n12="ours")


def test_a_patch_that_is_named_for_the_version_gets_a_successor(vc, up, tmp_path):
    write_files(tmp_path, {"p-1.0.patch": change(n20="ours")})
    versioned(up, [{"patch": "p-${version}.patch", "name": "p"}], ["1.0"])
    vc("rebase", "--to", "v2.0")
    assert made(vc, tmp_path) == lines(n5="fixed", n20="ours", n21="theirs")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(n20="ours")


def test_update_adds_the_newest_version(vc, up, tmp_path):
    write_files(tmp_path, PATCHES)
    versioned(up, [{"patch": name} for name in PATCHES], ["1.0"])
    vc("update")
    assert made(vc, tmp_path) == lines(**OURS, n21="theirs", n30="last")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(**OURS)


def test_a_saved_patch_keeps_to_the_version_that_it_fits(vc, up, tmp_path):
    versioned(up, [])
    vc("apply", "--set", "version=2.0")
    write_files(tmp_path, {"engine/a.c": lines(n5="fixed", n21="mine")})
    vc("save", "--name", "mine.patch")
    assert diff("theirs\n", "mine\n").splitlines()[-1] in (tmp_path / "mine.patch").read_text()
    assert made(vc, tmp_path) == lines()
    assert made(vc, tmp_path, "--set", "version=2.0") == lines(n5="fixed", n21="mine")
    vc("check")


def test_fetch_and_a_mirror_take_every_version(vc, up, tmp_path):
    versioned(up, [])
    vc("mirror", "add", "m", "vendor.yaml")
    stored = set(read_files(tmp_path / "m").values())
    assert {up.archive("1.0").read_bytes(), up.archive("2.0").read_bytes()} <= stored


def test_a_step_that_names_a_version_goes_along_to_the_next(vc, up, tmp_path):
    versioned(up, [note(version="2.0")], version="2.0")
    assert len(results(vc, "--against", "v2.10", exit=0)) == 1
    vc("update")
    assert made(vc, tmp_path).endswith("last\nnote\n")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines()
    up.recipe(steps=[note(version="1.0")])
    vc("rebase", "--to", "v2.0")
    assert made(vc, tmp_path).endswith("note\n")


def test_a_step_whose_range_ends_is_named(vc, up, tmp_path):
    versioned(up, [note(version="<2.5")])
    assert "its range does not have 2.10" in vc("rebase", "--to", "v2.10").stderr
    assert made(vc, tmp_path).endswith("last\n")


def test_a_step_that_would_come_back_is_refused(vc, up, tmp_path):
    write_files(tmp_path, {"a.patch": change(n30="a"), "b.patch": change(n12="b")})
    versioned(up, [{"patch": "a.patch"},
                   {"patch": "b.patch", "replaces": "a.patch", "when": {"version": "<2.5"}}])
    assert "cannot be rebased" in vc("rebase", "--to", "v2.10", exit=1).stderr
    up.recipe({"taken.patch": change(n5="fixed")})
    vc("rebase", "--to", "v2.0", "--add-version")
    write_recipe(tmp_path / "two.yaml", {"engine": {"version": "2.0"}}, extends="vendor.yaml")
    assert "taken.patch" in vc("rebase", "two.yaml", "--to", "v2.10", exit=1).stderr


def test_versions_that_differ_in_a_suffix_are_two(vc, up, tmp_path):
    up.release("1.0+dfsg", {"a.c": lines(n21="theirs")})
    up.recipe({"near.patch": change(n20="ours")})
    vc("rebase", "--to", "1.0+dfsg", "--add-version")
    assert made(vc, tmp_path) == lines(n20="ours", n21="theirs")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines(n20="ours")


def test_a_step_with_the_version_in_its_name_gets_a_successor(vc, up, tmp_path):
    write_files(tmp_path, {"p-1.0.patch": change(n20="ours")})
    up.recipe(steps=[{"patch": "p-${version}.patch"}])
    vc("rebase", "--to", "v2.0", "--add-version")
    vc("rebase", "--to", "v2.10")
    assert made(vc, tmp_path) == lines(n5="fixed", n20="ours", n21="theirs", n30="last")
    vc("check")


@pytest.mark.parametrize("seed", range(8))
def test_no_change_to_one_version_reaches_another(vc, tmp_path, seed):
    """Each version is upstream's lines with our words. Upstream changes the line after one of
    ours, or takes ours."""
    pick = random.Random(seed)
    up = Upstream(tmp_path)
    patches = {f"p{n}.patch": change(**{f"n{n}": "ours"}) for n in (4, 14, 24)}
    write_files(tmp_path, {**patches, "series": "".join(f"{name}\n" for name in patches)})
    up.recipe(patches, [{"series": "series"}] if seed % 2 else None)
    theirs = {"1.0": {}}
    ours = {"1.0": {f"n{n}": "ours" for n in (4, 14, 24)}}
    for turn in range(6):
        base = pick.choice(sorted(ours))
        chosen = ["--set", f"version={base}"] if turn > 0 else []
        line = pick.choice(sorted(ours[base]) or ["n4"])
        action = pick.choice(["add", "amend", "drop"]) if turn > 0 and ours[base] else "add"
        out = tmp_path / f"work-{turn}"
        if action == "add":
            new = f"{pick.randrange(5)}.{turn + 1}"
            theirs[new], ours[new] = dict(theirs[base]), dict(ours[base])
            if line in ours[new] and pick.random() < 0.3:
                theirs[new][line] = ours[new].pop(line)
            else:
                theirs[new][f"n{int(line[1:]) + 1}"] = f"theirs {turn}"
            up.release(new, {"a.c": lines(**theirs[new])})
            vc("rebase", "--to", up.archive(new), "--add-version", *chosen)
        else:
            vc("apply", "--git", "-o", out, *chosen)
            tree = out / "engine"
            position = sorted(ours[base], key=lambda name: int(name[1:])).index(line)
            later = git(tree, "rev-list", "--reverse", "pin..").split()
            git(tree, "reset", "-q", "--hard", later[position] + "^" * (action == "drop"))
            old = ours[base].pop(line)
            if action == "amend":
                ours[base][line] = f"{old} {turn}"
                rows = (tree / "a.c").read_text().splitlines(True)
                rows[int(line[1:]) - 1] = f"{old} {turn}\n"
                (tree / "a.c").write_text("".join(rows))
                git(tree, "commit", "-qa", "--amend", "--no-edit")
            for commit in later[position + 1:]:
                git(tree, "cherry-pick", commit)
            vc("save", "--commits", "-o", out)
        for version in ours:
            assert made(vc, tmp_path, "--set", f"version={version}") == lines(
                **{**theirs[version], **ours[version]}), (turn, action, version)


def test_a_successor_keeps_the_bounds_of_its_step(vc, up, tmp_path):
    up.release("2.1", {"a.c": lines(n5="fixed", n21="theirs", n1="first")})
    up.recipe({"near.patch": change(n20="ours")},
              [{"patch": "near.patch", "when": {"version": "<2.5"}}])
    vc("rebase", "--to", "v2.0", "--add-version")
    vc("rebase", "--to", "v2.1")
    assert "ours" in made(vc, tmp_path)
    assert "left out" in vc("rebase", "--to", "v2.10").stderr
    assert made(vc, tmp_path) == lines(n5="fixed", n21="theirs", n30="last")


def test_a_drop_takes_no_namesake_of_other_options(vc, up, tmp_path):
    up.recipe({"linux/fix.patch": change(n5="fixed"), "mac/fix.patch": change(n12="mac")},
              [{"patch": "linux/fix.patch", "when": {"os": "linux"}},
               {"patch": "mac/fix.patch", "when": {"os": "darwin"}}])
    assert "its own `name`" in vc("rebase", "--to", "v2.0", "--add-version", exit=2).stderr


def test_an_edit_that_breaks_other_options_is_not_written(vc, up, tmp_path):
    recipe = up.recipe({"p.patch": change(n20="ours"), "r.patch": change(n12="mac")}, [
        {"patch": "p.patch"}, {"patch": "r.patch", "replaces": "p.patch", "when": {"os": "macos"}}])
    before = recipe.read_text()
    assert "nothing is written" in vc("rebase", "--to", "v2.0", "--add-version", exit=2).stderr
    assert recipe.read_text() == before


@pytest.mark.parametrize("own", [{"steps": [note(version="2.0")]},
                                 {"versions": {"2.0": {"drop": "a.patch"}}}])
def test_a_new_default_takes_no_change_from_a_child(vc, up, tmp_path, own):
    write_files(tmp_path, {"a.patch": change(n12="ours")})
    versioned(up, [{"patch": "a.patch"}], version="2.0")
    write_recipe(tmp_path / "child.yaml", {"engine": own}, extends="vendor.yaml")
    expected = made(vc, tmp_path, "child.yaml")
    assert "child.yaml:" in vc("rebase", "--to", "v2.10", exit=1).stderr
    write_recipe(tmp_path / "child.yaml", {"engine": {**own, "version": "2.0"}},
                 extends="vendor.yaml")
    vc("rebase", "--to", "v2.10")
    assert made(vc, tmp_path, "child.yaml") == expected


def test_a_step_of_another_source_that_names_the_version_is_pointed_out(vc, up, tmp_path):
    source = yaml.safe_load(versioned(up, []).read_text())["sources"]["engine"]
    other = {**copy.deepcopy(source), "steps": [note(**{"engine.version": "1.0"})]}
    write_recipe(tmp_path / "vendor.yaml", {"engine": source, "other": other})
    assert "depends on the version of engine" in vc("rebase", "--to", "engine=v2.10").stderr


def test_a_backport_is_for_the_version_that_it_was_tried_on(vc, up, tmp_path):
    versioned(up, [], version="2.0")
    vc("backport", "--commit", "v2.10")
    assert made(vc, tmp_path).endswith("last\n")
    assert made(vc, tmp_path, "--set", "version=1.0") == lines()
