"""A patch is never changed under another user of it."""

import shutil

import pytest

from support import Link, archive_source, read_files, sha256, write_files, write_recipe, write_tar
from upstream import change, diff, lines

FIX = change(n5="five")


def source(folder, steps):
    return {"lib": archive_source(folder / "1.tgz", {"a.c": lines()}, steps=steps)}


def gives(vc, recipe, *flags):
    shutil.rmtree(vc.folder / "fresh", ignore_errors=True)
    vc("apply", recipe, "-o", "fresh", *flags)
    return (vc.folder / "fresh/lib/a.c").read_text()


def change_patch(vc, how, recipe, *flags, **options):
    """Makes the command write the patch again."""
    if how == "rebase":
        write_tar(vc.folder / "2.tgz", {"a.c": lines(n3="near")})
        return vc("rebase", recipe, "--to", "2.tgz", *flags, **options)
    vc("apply", recipe, *flags)
    path = vc.folder / "lib/a.c"
    path.write_text(path.read_text().replace("five", "FIVE"))
    return vc("save", recipe, "--amend", "--name", "fix.patch", **options)


@pytest.mark.parametrize("how", ["rebase", "amend"])
@pytest.mark.parametrize("other", ["elsewhere", "hidden", "symlink", "series", "broken", "copy"])
def test_a_recipe_anywhere_in_the_project_keeps_its_patch(vc, tmp_path, how, other):
    write_files(tmp_path, {".git/HEAD": "", "one/fix.patch": FIX, "two/series": "../one/fix.patch",
                           "two/link.patch": Link("../one/fix.patch")})
    steps = {"symlink": [{"patch": "link.patch"}], "series": [{"series": "series"}],
             "copy": [{"copy": "../one/fix.patch", "to": "x"}]}
    ours = source(tmp_path, [{"patch": "fix.patch"}])
    write_recipe(tmp_path / "one/vendor.yaml", ours)
    write_recipe(tmp_path / (".ci/r.yml" if other == "hidden" else "two/r.yaml"),
                 {"lib": {**ours["lib"], "steps": steps.get(other, [{"patch": "../one/fix.patch"}]),
                          **({"typo": 1} if other == "broken" else {})}})
    vc.folder = tmp_path / "one"
    change_patch(vc, how, "vendor.yaml")
    assert (tmp_path / "one/fix.patch").read_text() == FIX
    assert gives(vc, "vendor.yaml") in (lines(n3="near", n5="five"), lines(n5="FIVE"))


@pytest.mark.parametrize("how", ["rebase", "amend"])
def test_a_patch_outside_the_project_may_have_other_users(vc, tmp_path, how):
    write_files(tmp_path, {"pool/fix.patch": FIX, "project/.git/HEAD": ""})
    vc.folder = tmp_path / "project"
    write_recipe(vc.folder / "vendor.yaml", source(vc.folder, [{"patch": "../pool/fix.patch"}]))
    change_patch(vc, how, "vendor.yaml")
    assert (tmp_path / "pool/fix.patch").read_text() == FIX


def with_heir(folder, own_pin, **keys):
    write_files(folder, {"fix.patch": FIX, "mine.patch": FIX})
    parent = source(folder, [{"patch": "fix.patch"}])
    write_recipe(folder / "vendor.yaml", parent)
    pin = {key: parent["lib"][key] for key in ("archive", "sha256") if own_pin}
    write_recipe(folder / "site/lts.yaml", {"lib": {**pin, **keys}}, extends="../vendor.yaml")


@pytest.mark.parametrize("how", ["rebase", "amend"])
def test_an_heir_with_its_own_pin_stops_a_change_to_what_it_inherits(vc, tmp_path, how):
    with_heir(tmp_path, own_pin=True)
    assert "lts.yaml" in change_patch(vc, how, "vendor.yaml", exit=1).stderr
    assert gives(vc, "site/lts.yaml") == lines(n5="five")


@pytest.mark.parametrize("keys", [
    {}, {"steps": [{"patch": "../mine.patch", "replaces": "fix.patch"}]},
    {"steps": [{"patch": "../mine.patch"}], "drop": ["fix.patch"]}])
def test_a_fix_that_upstream_took_stays_for_an_heir_with_its_own_pin(vc, tmp_path, keys):
    with_heir(tmp_path, own_pin=True, **keys)
    write_tar(tmp_path / "2.tgz", {"a.c": lines(n5="five")})
    assert "--as" in vc("rebase", "--to", "2.tgz", exit=1).stderr
    vc("rebase", "--to", "2.tgz", "--as", "new.yaml")
    assert gives(vc, "site/lts.yaml") == lines(n5="five")


def test_an_heir_without_a_pin_moves_along_and_is_named(vc, tmp_path):
    with_heir(tmp_path, own_pin=False)
    assert "lts.yaml" in change_patch(vc, "rebase", "vendor.yaml").stderr
    assert gives(vc, "site/lts.yaml") == lines(n3="near", n5="five")


def test_amend_does_not_break_a_patch_for_another_value_of_when(vc, tmp_path):
    write_files(tmp_path, {"fix.patch": change(n20="twenty"), "loud.patch": FIX})
    steps = [{"patch": "loud.patch", "when": {"loud": "yes"}}, {"patch": "fix.patch"}]
    write_recipe(tmp_path / "vendor.yaml", source(tmp_path, steps), options={"loud": "no"})
    said = change_patch(vc, "amend", "vendor.yaml", "--set", "loud=yes", exit=1).stderr
    assert "other values" in said
    assert gives(vc, "vendor.yaml") == lines(n20="twenty")


def test_rebase_with_set_serves_the_other_values_too(vc, tmp_path):
    write_files(tmp_path, {"fix.patch": FIX, "loud.patch": change(n20="loud")})
    steps = [{"patch": "fix.patch", "when": {"loud": "no"}},
             {"patch": "loud.patch", "when": {"loud": "yes"}}]
    write_recipe(tmp_path / "vendor.yaml", source(tmp_path, steps), options={"loud": "no"})
    change_patch(vc, "rebase", "vendor.yaml", "--set", "loud=yes")
    assert gives(vc, "vendor.yaml") == lines(n3="near", n5="five")


def mail(number, *diffs):
    return (f"From {str(number) * 40} Mon Sep 17 00:00:00 2001\n"
            f"From: Author {number} <a@example.org>\nSubject: [PATCH] Change {number}\n\n"
            f"Why {number}.\n---\n{''.join(diffs)}-- \n2.39.0\n\n")


def outline(path):
    """The authors, reasons and added lines of a patch, in order."""
    return [line for line in path.read_text().splitlines()
            if line.startswith(("From: ", "Why ")) or (line[:1] == "+" and line[:3] != "+++")]


@pytest.fixture
def mails(tmp_path):
    """The third mail rewrites the first one's line."""
    versions = [lines(), lines(n5="five"), lines(n5="five", n20="twenty"),
                lines(n5="FIVE", n20="twenty")]
    text = "".join(mail(n, diff(versions[n - 1], versions[n])) for n in (1, 2, 3))
    write_files(tmp_path, {"fix.patch": text})
    write_recipe(tmp_path / "vendor.yaml", source(tmp_path, [{"patch": "fix.patch"}]))
    return tmp_path / "fix.patch"


@pytest.mark.parametrize("name", ["a.c", "renamed.c"])
def test_rebase_keeps_each_mail_with_its_own_change(vc, tmp_path, mails, name):
    before = outline(mails)
    write_tar(tmp_path / "2.tgz", {name: "top\n" + lines(n3="near", n22="near")})
    vc("rebase", "--to", "2.tgz")
    assert outline(mails) == before
    vc("apply")
    assert read_files(tmp_path / "lib") == {
        name: "top\n" + lines(n3="near", n22="near", n5="FIVE", n20="twenty")}


def test_rebase_takes_out_only_the_mail_that_upstream_took(vc, tmp_path, mails):
    before = outline(mails)
    write_tar(tmp_path / "2.tgz", {"a.c": lines(n20="twenty")})
    assert "upstream has" in vc("rebase", "--to", "2.tgz").stderr
    assert outline(mails) == before[:3] + before[6:]


def test_a_resolved_conflict_goes_into_the_mail_that_had_it(vc, tmp_path, mails):
    before = outline(mails)
    write_tar(tmp_path / "2.tgz", {"a.c": lines(n20="theirs")})
    [path] = vc.json("rebase", "--to", "2.tgz", exit=1)["unresolved"]
    (tmp_path / path).write_text(lines(n5="FIVE", n20="both"))
    vc("rebase", "--continue")
    assert outline(mails) == [line.replace("twenty", "both") for line in before]


def test_amend_folds_edits_into_the_last_mail(vc, tmp_path, mails):
    before = outline(mails)
    vc("apply")
    write_files(tmp_path, {"lib/a.c": lines(n5="FIVE", n20="twenty", n28="mine")})
    vc("save", "--amend")
    assert outline(mails) == [*before, "+mine"]


def test_export_gives_each_mail_a_file(vc, tmp_path, mails):
    vc("export", "--as", "series", "--to", "out")
    files = sorted((tmp_path / "out").rglob("*.patch"))
    assert len(files) == 3 and sum(map(outline, files), []) == outline(mails)


def test_save_gives_its_step_a_when_if_it_builds_on_one(vc, tmp_path):
    write_files(tmp_path, {"loud.patch": FIX})
    steps = [{"patch": "loud.patch", "when": {"loud": "yes"}}]
    write_recipe(tmp_path / "vendor.yaml", source(tmp_path, steps), options={"loud": "no"})
    vc("apply", "--set", "loud=yes")
    write_files(tmp_path, {"lib/a.c": lines(n5="FIVE")})
    assert "`when`" in vc("save", "--name", "louder.patch").stderr
    assert gives(vc, "vendor.yaml") == lines()
    assert gives(vc, "vendor.yaml", "--set", "loud=yes") == lines(n5="FIVE")


@pytest.mark.parametrize("how", ["option", "url", "file"])
def test_other_ways_to_name_a_patch_count_as_a_use(vc, tmp_path, how):
    write_files(tmp_path, {"fix.patch": FIX, "plain.patch": FIX})
    ours = source(tmp_path, [{"patch": "fix.patch"}])
    write_recipe(tmp_path / "vendor.yaml", ours)
    digest = {"sha256": sha256(tmp_path / "fix.patch")}
    other = {"option": {**ours["lib"], "steps": [{"patch": "${which}.patch"}]},
             "url": {**ours["lib"], "steps": [{"patch": f"file://{tmp_path}/fix.patch", **digest}]},
             "file": {"file": "fix.patch", **digest}}[how]
    write_recipe(tmp_path / "other.yaml", {"lib": other}, options={"which": "plain"})
    change_patch(vc, "amend", "vendor.yaml")
    assert (tmp_path / "fix.patch").read_text() == FIX


def test_an_heir_is_found_through_a_symlink(vc, tmp_path):
    with_heir(tmp_path, own_pin=True)
    heir = tmp_path / "site/lts.yaml"
    heir.write_text(heir.read_text().replace("vendor.yaml", "current.yaml"))
    write_files(tmp_path, {"current.yaml": Link("vendor.yaml")})
    assert "lts.yaml" in change_patch(vc, "amend", "vendor.yaml", exit=1).stderr


def test_a_last_mail_with_no_diff_stays(vc, tmp_path, mails):
    mails.write_text(mails.read_text() + mail(4))
    before = outline(mails)
    change_patch(vc, "rebase", "vendor.yaml")
    assert outline(mails) == before and "near" in mails.read_text()


def test_a_series_stays_for_a_recipe_that_drops_all_of_its_patches(vc, tmp_path):
    write_files(tmp_path, {"fix.patch": FIX, "series": "fix.patch\n"})
    ours = source(tmp_path, [{"series": "series"}])
    write_recipe(tmp_path / "vendor.yaml", ours)
    write_recipe(tmp_path / "other.yaml", {"lib": {**ours["lib"], "drop": ["fix.patch"]}})
    write_tar(tmp_path / "2.tgz", {"a.c": lines(n5="five")})
    vc("rebase", "--to", "2.tgz")
    assert gives(vc, "other.yaml") == lines()
