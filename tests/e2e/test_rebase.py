"""`rebase`."""

import shutil

import pytest
import yaml

from server import Server
from support import read_files, sha256, write_files, write_recipe
from upstream import Upstream, change, diff, lines, results, verdicts


@pytest.fixture
def up(tmp_path):
    return Upstream(tmp_path)


def own_files(folder):
    return {name: content for name, content in read_files(folder).items()
            if not name.startswith((".cache", "engine", "out", ".vendorctl-resolutions"))}


def pinned(folder, name="vendor.yaml"):
    return yaml.safe_load((folder / name).read_text())["sources"]["engine"]


def applied(vc, recipe="vendor.yaml"):
    shutil.rmtree(vc.folder / "out", ignore_errors=True)
    vc("apply", recipe, "-o", "out")
    return read_files(vc.folder / "out/engine")


def stop(vc, *flags):
    """Runs into a conflict, and gives the one file to resolve."""
    [path] = vc.json("rebase", *flags, exit=1)["unresolved"]
    return vc.folder / path


def three_patches(up):
    up.release("2.0", {"a.c": lines(n3="near", n20="taken")})
    write_files(up.folder / "patches", {
        "merges.patch": "From: Someone\n\nWhy we need it.\n\n" + change(n5="ours"),
        "taken.patch": change(n20="taken"), "clean.patch": change(n12="ours")})
    text = f"""# Our engine.
format: 1
patch_dir: patches
sources:
  engine:
    version: "1.0"  # bump with care
    archive: engine-${{version}}.tar.gz
    sha256: {sha256(up.archive("1.0"))}
    upstream: {{git: engine.git, ref: "v${{version}}"}}
    steps:
      # the important one
      - patch: merges.patch
      - patch: taken.patch
      - patch: clean.patch  # stays
"""
    (up.folder / "vendor.yaml").write_text(text)
    return text, lines(n3="near", n5="ours", n12="ours", n20="taken")


@pytest.mark.parametrize("target", ["v2.0", "2.0", "latest", "engine-2.0.tar.gz"])
def test_moves_the_pin_refreshes_and_drops(vc, up, tmp_path, target):
    text, expected = three_patches(up)
    vc("rebase", "--to", target)
    assert (tmp_path / "vendor.yaml").read_text() == (
        text.replace('"1.0"', '"2.0"').replace("      - patch: taken.patch\n", "")
        .replace(sha256(up.archive("1.0")), sha256(up.archive("2.0"))))
    patches = read_files(tmp_path / "patches")
    assert patches["merges.patch"].startswith("From: Someone\n\nWhy we need it.\n\n")
    assert patches["clean.patch"] == change(n12="ours")
    assert verdicts(vc) == ["clean", "clean"]
    assert applied(vc)["a.c"] == expected


@pytest.mark.parametrize("name", ["two.yaml", "other/two.yaml"])
def test_as_shares_the_unchanged_patches(vc, up, tmp_path, name):
    _, expected = three_patches(up)
    before = own_files(tmp_path)
    vc("rebase", "--to", "v2.0", "--as", name)
    after = own_files(tmp_path)
    assert before.items() <= after.items()
    assert after.keys() - before.keys() == {name, "patches/for-v2.0/merges.patch"}
    assert "# the important one" in after[name] and applied(vc, name)["a.c"] == expected
    assert "already" in vc("rebase", "--to", "v2.0", "--as", name, exit=2).stderr


def test_a_patch_that_another_recipe_shares_is_not_written_over(vc, up, tmp_path):
    three_patches(up)
    shutil.copy(tmp_path / "vendor.yaml", tmp_path / "old.yaml")
    vc("rebase", "--to", "v2.0")
    assert verdicts(vc, "old.yaml") == ["clean"] * 3 and verdicts(vc) == ["clean"] * 2


def test_an_inherited_recipe_is_left_alone(vc, up, tmp_path):
    _, expected = three_patches(up)
    write_files(tmp_path, {"site/site.yaml": "format: 1\nextends: ../vendor.yaml\n"})
    before = own_files(tmp_path)
    vc("rebase", "site/site.yaml", "--to", "v2.0")
    assert {k: v for k, v in own_files(tmp_path).items() if not k.startswith("site/")} == {
        k: v for k, v in before.items() if not k.startswith("site/")}
    assert applied(vc, "site/site.yaml")["a.c"] == expected


def test_a_series_loses_the_lines_of_what_upstream_took(vc, up, tmp_path):
    _, expected = three_patches(up)
    up.recipe({"patches/series": "# ours\nmerges.patch\ntaken.patch\nclean.patch -p1\n"},
              [{"series": "patches/series"}])
    vc("rebase", "--to", "v2.0")
    assert (tmp_path / "patches/series").read_text() == "# ours\nmerges.patch\nclean.patch -p1\n"
    assert applied(vc)["a.c"] == expected


def test_steps_that_a_when_leaves_out_come_along(vc, up):
    up.release("2.0", {"a.c": lines(n3="near")})
    up.recipe({"win.patch": change(n5="ours")}, [{"patch": "win.patch", "when": {"os": "windows"}}])
    vc("rebase", "--to", "v2.0")
    assert verdicts(vc) == ["clean"]


def test_urls_and_prefixes_that_spell_out_the_version(vc, up, tmp_path):
    up.release("2.0", {"a.c": "new\n" + lines()})
    with Server() as server:
        urls = [server.add(f"/{v}/engine-{v}.tar.gz", up.archive(v).read_bytes())
                for v in ("1.0", "2.0")]
        write_recipe(tmp_path / "vendor.yaml", {"engine": {
            "archive": urls[0], "sha256": sha256(up.archive("1.0")), "strip_prefix": "engine-1.0",
            "upstream": {"git": "engine.git", "ref": "v1.0"}}})
        vc("rebase", "--to", "v2.0")
    assert pinned(tmp_path) == {
        "archive": urls[1], "sha256": sha256(up.archive("2.0")), "strip_prefix": "engine-2.0",
        "upstream": {"git": "engine.git", "ref": "v2.0"}}


def test_a_version_is_enough_without_an_upstream(vc, up, tmp_path):
    up.release("2.0", {"version.h": "VERSION 2.0\n"})
    source = up.source([{"append": "a.c", "text": "// ours, on ${version}"}])
    del source["upstream"]
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    vc("rebase", "--to", "2.0")
    assert applied(vc)["a.c"].endswith("// ours, on 2.0\n")


def test_an_archive_of_any_name_is_pinned_where_it_is(vc, up, tmp_path):
    three_patches(up)
    up.archive("2.0").rename(tmp_path / "next.tgz")
    vc("rebase", "--to", "next.tgz")
    assert (pinned(tmp_path)["version"], pinned(tmp_path)["archive"]) == ("2.0", "next.tgz")


def test_a_single_file(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n3="near")})
    write_files(tmp_path, {"1.0/a.c": lines(), "2.0/a.c": lines(n3="near"),
                           "a.patch": change(n5="ours")})
    write_recipe(tmp_path / "vendor.yaml", {"engine": {
        "version": "1.0", "file": "${version}/a.c", "sha256": sha256(tmp_path / "1.0/a.c"),
        "upstream": {"git": "engine.git", "ref": "v${version}"}, "steps": [{"patch": "a.patch"}]}})
    assert verdicts(vc, "--against", "v2.0", "--against", "2.0/a.c") == ["merges", "merges"]
    vc("rebase", "--to", "2.0")
    assert applied(vc) == {"a.c": lines(n3="near", n5="ours")}


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
def test_a_recipe_keeps_the_form_that_it_was_saved_in(vc, up, tmp_path, saved):
    text, _ = three_patches(up)
    vc("rebase", "--to", "v2.0", "--as", "plain.yaml")
    write_files(tmp_path, {"vendor.yaml": saved(text)})
    vc("rebase", "--to", "v2.0", "--as", "saved.yaml")
    files = own_files(tmp_path)
    assert files["saved.yaml"] == saved(files["plain.yaml"])


def test_a_git_source_gets_a_commit(vc, up, tmp_path):
    fix = up.commit({"a.c": lines(n5="fix")})
    released = up.release("2.0", {"a.c": None, "new.c": lines(n5="fix")})
    write_recipe(tmp_path / "vendor.yaml", {"engine": {
        "git": "engine.git", "commit": up.git("rev-parse", "v1.0"), "ref": "v1.0",
        "steps": [{"backport": fix}, {"replace": "a.c", "old": "line 15", "new": "ours"}]}})
    vc("rebase", "--to", "v2.0")
    assert pinned(tmp_path) == {"git": "engine.git", "commit": released, "ref": "v2.0",
                                "steps": [{"replace": "new.c", "old": "line 15", "new": "ours"}]}


def test_conflicts_wait_in_a_work_folder(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n5="theirs"), "b.c": None})
    up.recipe({"a.patch": "Why.\n\n" + change(n5="ours"),
               "b.patch": diff(lines(word="row"), lines(word="row", n9="ours"), "b.c"),
               "c.patch": diff(lines(n5="ours"), lines(n5="ours", n8="ours"))},
              upstream={"git": "nowhere", "ref": "v${version}"})
    before = own_files(tmp_path)

    first = stop(vc, "--to", "v2.0", "--upstream", "engine=engine.git")
    assert "<<<<<<< upstream\ntheirs\n" in first.read_text()
    assert stop(vc, "--continue") == first
    assert "--abort" in vc("rebase", "--to", "v2.0", exit=2).stderr
    first.write_text(lines(n5="both"))
    second = stop(vc, "--continue")
    assert second.name == "b.c" and before.items() <= own_files(tmp_path).items()
    second.unlink()
    vc("rebase", "--continue")

    assert own_files(tmp_path).keys() == before.keys()
    assert [r["step"] for r in results(vc)] == ["a.patch", "c.patch"]
    assert (tmp_path / "a.patch").read_text().startswith("Why.\n")
    assert applied(vc) == {"a.c": lines(n5="both", n8="ours")}


def test_abort_leaves_everything_as_it_was(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n3="near", n20="theirs")})
    up.recipe({"a.patch": change(n5="ours"), "b.patch": change(n20="ours")})
    before = own_files(tmp_path)
    stop(vc, "--to", "v2.0")
    vc("rebase", "--abort")
    assert own_files(tmp_path) == before
    for flag in ("--abort", "--continue"):
        assert "no rebase" in vc("rebase", flag, exit=2).stderr


def test_a_resolved_backport_or_edit_becomes_a_patch(vc, up, tmp_path):
    up.git("checkout", "-q", "-b", "side")
    fix = up.commit({"a.c": lines(n5="fix")}, "Fix the fifth")
    up.git("checkout", "-q", "main")
    up.release("2.0", {"a.c": lines(n5="theirs"), "b.c": "other\n"})
    up.recipe(steps=[{"backport": fix, "why": "It crashes"},
                     {"replace": "b.c", "old": "row 9", "new": "ours"}])
    stop(vc, "--to", "v2.0", "--as", "two.yaml").write_text(lines(n5="both"))
    stop(vc, "--continue").write_text("other\nours\n")
    vc("rebase", "--continue")
    first, second = pinned(tmp_path, "two.yaml")["steps"]
    assert first["why"] == "It crashes" and list(second) == ["patch"]
    assert "\nSubject: [PATCH] Fix the fifth\n" in (tmp_path / first["patch"]).read_text()
    assert applied(vc, "two.yaml") == {"a.c": lines(n5="both"), "b.c": "other\nours\n"}


def test_a_step_can_be_changed_in_place_of_its_files(vc, up):
    up.release("2.0", {"b.c": "other\n"})
    up.recipe(steps=[{"replace": "b.c", "old": "row 9", "new": "ours"}])
    stop(vc, "--to", "v2.0")
    up.recipe(steps=[{"replace": "b.c", "old": "other", "new": "ours"}])
    vc("rebase", "--continue")
    assert applied(vc)["b.c"] == "ours\n"


@pytest.mark.parametrize("flags", [["--to", "v9"], ["--to", "./engine.git"], [], ["--continue"],
                                   ["--to", "v1.0", "--to", "v2.0"], ["--abort", "--as", "x"]])
def test_a_wrong_call_changes_nothing(vc, up, tmp_path, flags):
    three_patches(up)
    before = own_files(tmp_path)
    vc("rebase", *flags, exit=2)
    assert own_files(tmp_path) == before


def test_continue_may_repeat_the_call_but_not_change_it(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours")})
    call = ("--to", "v2.0", "--as", "two.yaml")
    stop(vc, *call).write_text(lines(n5="both"))
    for other in (("--to", "v1.0"), ("--as", "three.yaml")):
        assert "another rebase" in vc("rebase", *other, "--continue", exit=2).stderr
    vc("rebase", *call, "--continue")
    assert (tmp_path / "two.yaml").exists()
