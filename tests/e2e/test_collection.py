"""check, outdated, fetch and status with many operands, and failures that hide no other result."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support import archive_source, git, read_files, sha256, write_files, write_recipe, write_tar
from upstream import Upstream, change, lines, results

ALL = ["fine/vendor.yaml", "bare/vendor.yaml", "clash/vendor.yaml", "gone/vendor.yaml", "bad.yaml"]


@pytest.fixture
def collection(tmp_path):
    for name, patches in [("fine", {"a.patch": change(n20="ours")}), ("bare", {}),
                          ("clash", {"a.patch": change(n5="ours")}),
                          ("gone", {"a.patch": change(n20="ours")})]:
        (tmp_path / name).mkdir()
        up = Upstream(tmp_path / name)
        up.release(f"{len(name)}.0", {"a.c": lines(n5="theirs")})
        up.recipe(patches, into=f"{name}-tree")
    shutil.rmtree(tmp_path / "gone/engine.git")
    (tmp_path / "gone/engine-1.0.tar.gz").unlink()
    write_files(tmp_path, {"bad.yaml": "sources: ["})


def overview(report):
    return [(entry["operand"].split("/")[0], entry["result"]) for entry in report["packages"]]


def test_latest_is_each_packages_own_and_the_worst_comes_first(vc, collection):
    report = vc.json("check", *ALL, "--against", "latest", exit=2)
    assert overview(report) == [("bad.yaml", "error"), ("gone", "error"), ("clash", "conflict"),
                                ("fine", "clean"), ("bare", "no steps")]
    assert [(row["operand"], row["against"]) for row in report["results"]][2:] == [
        ("clash/vendor.yaml", "v5.0"), ("fine/vendor.yaml", "v4.0")]


@pytest.mark.parametrize("form", ["text", "markdown", "junit", "sarif", "github"])
def test_every_format_has_the_table(vc, collection, form):
    run = vc("check", *ALL, "--against", "latest", "--format", form, "--fail-on", "none", exit=2)
    text = run.stdout
    if form == "sarif":
        text = json.dumps(json.loads(text)["runs"][0]["properties"]["packages"])
    elif form == "junit":
        suite = ElementTree.fromstring(text)[0]
        assert (suite.get("tests"), suite.get("failures")) == ("4", "2")
        text = suite.find("system-out").text
    table = text[max(text.find("PACKAGE"), 0):]
    places = [table.index(name) for name in ("bad.yaml", "gone/", "clash/", "fine/", "bare/")]
    assert places == sorted(places)
    assert "bad.yaml:" in run.stderr and "gone/engine" in run.stderr


def test_the_exit_status_is_that_of_one_operand_alone(vc, collection):
    vc("check", *ALL[:3])
    vc("check", *ALL[:3], "--against", "latest", exit=1)
    vc("check", *ALL[:4], exit=3)


def test_a_named_target_is_for_the_recipes_that_have_the_name(vc, collection, tmp_path):
    write_recipe(tmp_path / "other.yaml", {"other": archive_source(
        tmp_path / "o.tar.gz", {"f": "x\n"}, steps=[{"append": "f", "text": "y"}])})
    rows = results(vc, ALL[0], "other.yaml", "--against", "engine=v4.0", exit=0)
    assert [row["against"] for row in rows] == ["v4.0", "pin"]
    assert "engin" in vc("check", ALL[0], "other.yaml", "--against", "engin=v4.0", exit=2).stderr
    assert "nothing" in vc("check", ALL[0], "other.yaml", "--set", "nothing=1", exit=2).stderr


def test_outdated_goes_on_and_sorts(vc, collection):
    report = vc.json("outdated", *ALL, exit=2)
    assert overview(report) == [("bad.yaml", "error"), ("gone", "error"), ("clash", "held back"),
                                ("fine", "outdated"), ("bare", "outdated")]
    assert {entry["operand"] for entry in report["sources"]} == set(ALL[:4])
    assert "engine 1.0 to v5.0 (1 conflict)" in vc("outdated", *ALL[:3]).stdout


def test_fetch_goes_on(vc, collection):
    assert overview(vc.json("fetch", *ALL[:4], exit=3)) == [
        ("gone", "error"), ("fine", "fetched"), ("bare", "fetched"), ("clash", "fetched")]


def test_status_goes_on_and_sorts(vc, collection, tmp_path):
    git(tmp_path, "init", "-q")
    for recipe in ALL[:2]:
        vc("apply", recipe)
    vc("status", *ALL[:2])
    write_files(tmp_path, {"bare-tree/a.c": "mine\n"})
    assert overview(vc.json("status", *ALL[:3], "bad.yaml", exit=2)) == [
        ("bad.yaml", "error"), ("bare", "edited"), ("clash", "absent"), ("fine", "current")]
    assert "edited   a.c" in vc("status", *ALL[:3], exit=1).stdout


def test_one_source_or_target_that_fails_hides_no_other(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="theirs")})
    write_files(tmp_path, {"a.patch": change(n20="ours")})
    good = up.source([{"patch": "a.patch"}])
    write_recipe(tmp_path / "vendor.yaml", {
        "gone": {**good, "archive": "gone.tar.gz", "sha256": "0" * 64, "upstream": {"git": "no"}},
        "unread": {**good, "steps": [{"patch": "no.patch"}]}, "good": good})
    for flags in ([], ["--against", "latest"]):
        assert [(row["source"], row["verdict"]) for row in results(vc, *flags)] == [
            ("gone", "error"), ("unread", "error"), ("good", "clean")]
    rows = results(vc, "--only", "good", "--against", "v9", "--against", "v2.0", exit=2)
    assert [(row["against"], row["verdict"]) for row in rows] == [
        ("v9", "error"), ("v2.0", "clean")]


def test_a_checkout_is_one_of_the_operands(vc, collection, tmp_path):
    def declare(name, archive):
        return (f"FetchContent_Declare({name} URL file://{archive} URL_HASH SHA256="
                f"{sha256(archive) if archive.exists() else '0' * 64}\n"
                "  PATCH_COMMAND patch -p1 -i ${CMAKE_SOURCE_DIR}/a.patch)\n")
    write_files(tmp_path / "app", {"a.patch": change(n20="ours"), "CMakeLists.txt": (
        declare("lost", tmp_path / "no.tar.gz")
        + declare("found", tmp_path / "fine/engine-1.0.tar.gz"))})
    rows = results(vc, ALL[0], "app", "--allow-read", tmp_path, exit=3)
    assert [(row["operand"], row["dependency"], row["verdict"]) for row in rows] == [
        ("app", "lost", "error"), ("app", "found", "clean"), (ALL[0], None, "clean")]
    for flag, pair in [("--set", "typo=1"), ("--source", "typo=x"), ("--set", "PYPI_SOURCE=x")]:
        assert pair.split("=")[0] in vc("check", ALL[0], "app", flag, pair, exit=2).stderr


def test_what_the_cache_keeps_of_an_archive_changes_no_verdict(vc, tmp_path):
    files = {"a.c": lines(), "b.c": lines(), "empty": ""}
    source = archive_source(tmp_path / "e.tar.gz", files, steps=[{"patch": "a.patch"}])
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    for patch, verdict in [(change(n5="x"), "clean"), (change("b.c", n5="x"), "clean"),
                           (change("c.c", n5="x"), "conflict"), (change(n5="x"), "clean")] * 2:
        write_files(tmp_path, {"a.patch": patch})
        assert [row["verdict"] for row in results(vc)] == [verdict]
    write_tar(tmp_path / "e.tar.gz", {**files, "more": "x"})
    assert vc("check", "--cache", "empty", exit=None).returncode == vc("check", exit=1).returncode


def write_easyconfig(up, name, patches, extra=""):
    write_files(up.folder, {**patches, name: f"""name = 'engine'
version = '1.0'
source_urls = ['file://{up.folder}']
sources = [SOURCE_TAR_GZ]
patches = {list(patches)}
checksums = ['{sha256(up.archive("1.0"))}']
{extra}"""})


def test_packages_of_other_systems_need_no_recipe(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="theirs")})
    write_easyconfig(up, "fine.eb", {"fine.patch": change(n20="ours")},
                     "postinstallpatches = ['late.patch']")
    write_easyconfig(up, "clash.eb", {"clash.patch": change(n5="ours")})
    write_files(tmp_path, {"code.eb": "import os\n"})
    before = read_files(tmp_path).keys()
    flags = ["fine.eb", "clash.eb", "code.eb", "--upstream", f"engine={up.repo}"]
    report = vc.json("check", *flags, "--against", "latest", exit=2)
    assert overview(report) == [
        ("code.eb", "error"), ("clash.eb", "conflict"), ("fine.eb", "clean")]
    assert [row["file"] for row in report["results"]] == ["code.eb", "clash.patch", "fine.patch"]
    assert report["packages"][2]["details"].endswith("1 left out")
    assert "left out" in vc("check", "fine.eb", "--set", "PYPI_SOURCE=x").stderr
    assert overview(vc.json("outdated", *flags, exit=2))[1:] == [
        ("clash.eb", "held back"), ("fine.eb", "outdated")]
    assert {name for name in read_files(tmp_path).keys() - before if "/" not in name} == set()


def test_an_imported_recipe_can_be_rebased(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n5="theirs")})
    write_easyconfig(up, "e.eb", {"a.patch": change(n6="ours")})
    vc("import", "e.eb")
    vc("rebase", "--to", "2.0", "--add-version")
    vc("apply")
    assert (tmp_path / "engine/a.c").read_text() == lines(n5="theirs", n6="ours")
    assert (tmp_path / "a.patch").read_text() == change(n6="ours")
