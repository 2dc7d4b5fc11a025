"""The verdicts of `check`."""

import pytest

from gitserver import GitServer
from support import Link, read_files, sha256, write_files, write_recipe, write_tar
from upstream import Upstream, change, diff, lines, results, verdicts


@pytest.fixture
def up(tmp_path):
    return Upstream(tmp_path)


def is_only_an_error(run):
    return run.stdout == "" or run.stdout.endswith("\n1 error\n")


def turns(result):
    return [(turn["commit"], turn["verdict"]) for turn in result["history"]]


@pytest.mark.parametrize("target", ["v2.0", "latest", "engine-2.0.tar.gz", "engine.git"])
def test_each_verdict_on_each_kind_of_target(vc, tmp_path, target):
    names = ["clean", "moved", "merges", "upstreamed", "partly-upstreamed", "conflict"]
    up = Upstream(tmp_path, {name: lines() for name in names})
    up.release("2.0", {"moved": "new\n" + lines(), "merges": lines(n3="near"),
                       "upstreamed": lines(n5="ours", n20="ours"),
                       "partly-upstreamed": lines(n5="ours"), "conflict": lines(n20="theirs")})
    patches = {f"{name}.patch": change(name, n5="ours", n20="ours") for name in names}
    patches["blocked.patch"] = diff(lines(n5="ours", n20="ours"), lines(n5="more", n20="ours"),
                                    "conflict")
    up.recipe(patches)
    before = read_files(tmp_path)

    found = results(vc, "--against", target, exit=1)

    assert [(r["step"], r["verdict"]) for r in found] == [(p, p[:-6]) for p in patches]
    assert {(r["source"], r["dependency"], r["against"]) for r in found} == {
        ("engine", None, target.replace("latest", "v2.0"))}
    assert [r["files"] for r in found] == [[name] for name in names + ["conflict"]]
    assert {k: v for k, v in read_files(tmp_path).items() if not k.startswith(".cache")} == before


def test_without_a_target_it_is_the_pin(vc, up):
    stale = lines(n20="stale")
    up.recipe({"a.patch": change(n5="ours"), "b.patch": diff(stale, lines(n20="fresh")),
               "c.patch": diff(lines(n20="fresh"), lines(n20="more")),
               "d.patch": diff(lines(n22="other"), lines(n22="more"))},
              upstream={"git": "nowhere", "ref": "v1.0"})
    assert verdicts(vc, exit=1) == ["clean", "conflict", "blocked", "conflict"]


def test_a_conflict_of_its_own_is_not_blocked(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs", n20="theirs")})
    up.recipe({"a.patch": change(n5="ours"), "b.patch": change(n20="ours"),
               "c.patch": change(n12="ours")})
    assert verdicts(vc, "--against", "v2.0") == ["conflict", "conflict", "clean"]


def test_an_edit_to_a_file_that_a_failed_patch_makes_is_blocked(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours") + diff(None, "new\n", "new.c")},
              [{"patch": "a.patch"}, {"replace": "new.c", "old": "new", "new": "newer"}])
    assert verdicts(vc, "--against", "v2.0") == ["conflict", "blocked"]


def test_fuzz_that_the_step_allows_is_moved(vc, up):
    up.release("2.0", {"a.c": lines(n2="near")})
    up.recipe({"a.patch": change(n5="ours")}, [{"patch": "a.patch", "fuzz": 1}])
    assert verdicts(vc, "--against", "v2.0", exit=0) == ["moved"]


@pytest.mark.parametrize("target", ["v2.0", "engine-2.0.tar.gz"])
def test_steps_follow_a_rename(vc, up, target):
    up.release("2.0", {"a.c": None, "src/main.c": lines(n29="theirs")})
    up.recipe({"a.patch": change(n5="ours")},
              [{"patch": "a.patch"}, {"replace": "a.c", "old": "line 15", "new": "fifteen"}])
    found = results(vc, "--against", target, exit=0)
    assert [(r["verdict"], r["files"]) for r in found] == [("merges", ["src/main.c"])] * 2


def test_every_kind_of_step(vc, tmp_path):
    build = 'cc_library(\n    name = "%s",\n    copts = [%s],\n)\n'
    up = Upstream(tmp_path, {"BUILD": build % ("x", '"-a", "-b"'), "junk/x": "x", "rc": "one\n",
                             "CMakeLists.txt": "add_library(x a.c)\n", "setup.py": "gast <= 4\n"})
    up.release("2.0", {"BUILD": build % ("x", '"-b", "-new"'), "junk/x": None, "rc": "one\ntwo\n",
                       "CMakeLists.txt": "add_library(x a.c b.c)\n", "setup.py": "gast\n",
                       "extra": "ours\n"})
    up.release("3.0", {"BUILD": build % ("y", '"-a"'), "CMakeLists.txt": "add_library(y a.c)\n",
                       "setup.py": "other <= 5\n", "rc": None})
    up.recipe({"extra": "ours\n"}, [
        {"bazel": "BUILD", "target": "x", "add": {"copts": ["-new"]}},
        {"bazel": "BUILD", "target": "x", "remove": {"copts": ["-a"]}},
        {"cmake": "CMakeLists.txt", "call": ["add_library", "x"], "add": ["b.c"]},
        {"replace": "setup.py", "old": "gast <= 4", "new": "gast"},
        {"append": "rc", "text": "two"}, {"delete": ["junk/**"]}, {"copy": "extra", "to": "extra"}])
    assert verdicts(vc, exit=0) == ["clean"] * 7
    assert verdicts(vc, "--against", "engine-2.0.tar.gz", exit=0) == ["upstreamed"] * 7
    assert verdicts(vc, "--against", "engine-3.0.tar.gz", exit=1)[:4] == ["conflict"] * 4


def test_several_targets_give_a_table(vc, up):
    up.release("2.0", {"a.c": lines(n5="ours")})
    up.release("3.0", {"b.c": lines(word="other")})
    up.recipe({"a.patch": change(n5="ours"),
               "b.patch": diff(lines(word="row"), lines(word="row", n9="ours"), "b.c")})
    table = vc("check", "--against", "v2.0", "--against", "engine=v3.0", exit=1).stdout
    assert [row.split() for row in table.split("\n\n")[-2].splitlines()] == [
        ["engine", "v2.0", "v3.0"], ["a.patch", "upstreamed", "upstreamed"],
        ["b.patch", "clean", "conflict"]]


def test_each_value_that_a_when_names_is_tried(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"win.patch": change(n5="ours"), "all.patch": change(n20="ours")},
              [{"patch": "win.patch", "when": {"os": "windows"}}, {"patch": "all.patch"}])
    found = results(vc, "--against", "v2.0", exit=1)
    assert [(r["step"], r["verdict"], r["options"]) for r in found] == [
        ("win.patch", "conflict", "os=windows"), ("all.patch", "clean", None)]
    assert verdicts(vc, "--against", "v2.0", "--set", "os=linux", exit=0) == ["clean"]


def test_without_the_pinned_archive_its_ref_is_the_base(vc, up):
    up.release("2.0", {"a.c": lines(n3="near")})
    up.recipe({"a.patch": change(n5="ours")}, archive="https://example.invalid/engine.tar.gz")
    for target in ("v2.0", "engine-2.0.tar.gz"):
        assert verdicts(vc, "--offline", "--against", target, exit=0) == ["merges"]

    up.recipe({"a.patch": change(n5="ours")}, archive="https://example.invalid/engine.tar.gz",
              upstream={"git": "engine.git"}, version="0.9")
    assert "three-way" in vc("check", "--offline", "--against", "v2.0", exit=3).stderr


def test_a_source_below_the_top_of_its_repository(vc, tmp_path):
    up = Upstream(tmp_path, {"lib/a.c": lines()})
    landed = up.commit({"lib/a.c": lines(n5="ours")})
    up.release("2.0", {"lib/a.c": lines(n5="later")})
    up.recipe({"a.patch": change(n5="ours")}, strip_prefix="engine-${version}/lib")
    [result] = results(vc, "--against", "v2.0", "--history")
    assert turns(result) == [(landed, "upstreamed")]


def test_patches_that_upstream_took_together(vc, up):
    up.release("2.0", {"a.c": lines(n5="more")})
    up.recipe({"a.patch": change(n5="ours"), "b.patch": diff(lines(n5="ours"), lines(n5="more"))})
    assert verdicts(vc, "--against", "engine-2.0.tar.gz", exit=0) == ["upstreamed"] * 2


@pytest.mark.parametrize("kind", ["patch", "backport", "cherry-picked"])
def test_history_knows_a_change_that_content_does_not_show(vc, up, kind):
    if kind == "cherry-picked":
        up.git("checkout", "-q", "-b", "side")
        picked = up.commit({"a.c": lines(n5="ours")}, "On a branch")
        up.git("checkout", "-q", "main")
    landed = up.commit({"a.c": lines(n5="ours")})
    up.release("2.0", {"a.c": lines(n5="ours, improved")})
    up.git("checkout", "-q", "-b", "undone", landed)
    up.git("revert", "--no-edit", landed)
    up.release("2.1", {"a.c": lines(n5="something else")})
    step = ({"patch": "a.patch"} if kind == "patch"
            else {"backport": landed if kind == "backport" else picked})
    up.recipe({"a.patch": change(n5="ours")}, [step])
    assert verdicts(vc, "--against", "v2.0", "--against", "v2.1", "--against", "v2.1^") == [
        "upstreamed", "conflict", "clean"]


def test_fixed_by_until_it_is_reverted(vc, up):
    fix = up.commit({"b.c": lines(word="row", n9="fixed")})
    up.release("2.0")
    up.git("revert", "--no-edit", fix)
    undone = up.git("rev-parse", "HEAD")
    up.release("3.0")
    up.recipe({"a.patch": change(n5="workaround")}, [{"patch": "a.patch", "fixed_by": fix}])
    assert verdicts(vc) == ["clean"]
    assert verdicts(vc, "--against", "v2.0", "--against", "engine-2.0.tar.gz", "--against", "v3.0",
                    exit=0) == ["upstreamed", "upstreamed", "clean"]
    [result] = results(vc, "--against", "v3.0", "--history")
    assert turns(result) == [(fix, "upstreamed"), (undone, "clean")]


def test_fixed_by_in_another_source(vc, up, tmp_path):
    fix = up.commit({"b.c": "fixed\n"})
    up.release("2.0")
    write_files(tmp_path, {"a.patch": change(n5="workaround")})
    other = {"archive": "engine-1.0.tar.gz", "sha256": sha256(up.archive("1.0")),
             "steps": [{"patch": "a.patch", "fixed_by": {"in": "engine", "commit": fix}}]}
    write_recipe(tmp_path / "vendor.yaml", {"engine": up.source([]), "other": other})
    assert verdicts(vc) == ["clean"]
    assert verdicts(vc, "--against", "engine=v2.0") == ["upstreamed"]
    assert verdicts(vc, "--against", "engine=v1.0", "--against", "engine=v2.0", "--only", "other") \
        == ["clean", "upstreamed"]


def test_history_names_every_turn(vc, up):
    up.commit({"a.c": "moves it\n" + lines()})
    landed = up.commit({"a.c": lines(n5="ours")}, "Take the fix")
    up.commit({"b.c": "unrelated\n"})
    reverted = up.commit({"a.c": lines()})
    broke = up.commit({"a.c": lines(n5="theirs")})
    mended = up.commit({"a.c": lines(n3="near")})
    up.commit({"a.c": None, "moved.c": lines(n3="near")})
    up.git("checkout", "-q", "-b", "side")
    up.commit({"moved.c": lines(n3="near", n5="ours")})
    up.git("checkout", "-q", "main")
    up.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    merged = up.git("rev-parse", "HEAD")
    up.recipe({"a.patch": change(n5="ours")})

    [result] = results(vc, "--against", "main", "--history", exit=0)

    assert turns(result) == [(landed, "upstreamed"), (reverted, "clean"), (broke, "conflict"),
                             (mended, "merges"), (merged, "upstreamed")]
    assert result["history"][0]["subject"] == "Take the fix"
    assert results(vc, "--against", "main")[0]["history"] == []


def test_history_starts_where_the_pin_left_the_targets_branch(vc, up):
    up.git("checkout", "-q", "-b", "stable")
    up.release("1.1", {"a.c": lines(n25="stable")})
    up.git("checkout", "-q", "main")
    broke = up.commit({"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours"), "b.patch": diff(lines(n5="ours"), lines(n5="more"))},
              version="1.1", sha256=sha256(up.archive("1.1")))
    assert [turns(r) for r in results(vc, "--against", "main", "--history")] == [
        [(broke, "conflict")], [(broke, "blocked")]]


def test_a_conflicting_backport_names_what_it_needs(vc, up):
    up.commit({"a.c": lines(n25="unrelated")})
    needed = up.commit({"a.c": lines(n25="unrelated", n5="first")})
    wanted = up.commit({"a.c": lines(n25="unrelated", n5="second")})
    up.recipe(steps=[{"backport": wanted}])
    [result] = results(vc, exit=1)
    assert (result["step"], result["verdict"], result["needs"]) == (wanted, "conflict", [needed])
    up.recipe(steps=[{"backport": needed}, {"backport": wanted}])
    assert verdicts(vc, exit=0) == ["clean", "clean"]


@pytest.mark.parametrize("flags, status, message", [
    (["--against", "v9"], 2, "v9"),
    (["--against", "0" * 40], 2, "0000"),
    (["--against", "./absent.tar.gz"], 2, "absent.tar.gz"),
    (["--against", "engin=v1.0"], 2, "engine"),
    (["--against", "engine="], 2, "empty"),
    (["--against", "engine-1.0.tar.gz", "--history"], 2, "no history"),
    (["--against", "v1.0", "--offline", "--upstream", "engine=https://example.invalid/x"], 3, ""),
    (["--fail-on", "conflicts"], 2, "no verdict"),
])
def test_a_wrong_target_is_an_error_and_no_other_verdict(vc, up, flags, status, message):
    up.recipe({"a.patch": change(n5="ours")})
    run = vc("check", *flags, exit=status)
    assert is_only_an_error(run) and message in run.stderr


def test_an_upstream_on_a_server_and_then_from_the_cache(vc, up, tmp_path):
    landed = up.commit({"a.c": lines(n5="ours")})
    up.release("2.0", {"a.c": lines(n5="later")})
    with GitServer(tmp_path) as server:
        up.recipe({"a.patch": change(n5="ours")},
                  upstream={"git": f"{server.url}/engine.git", "ref": "v1.0"})
        [online] = results(vc, "--against", "latest", "--history")
    assert turns(online) == [(landed, "upstreamed")]
    assert results(vc, "--against", "v2.0", "--history", "--offline") == [online]
    vc("check", "--against", "main", "--cache", "empty", exit=3)


def test_a_broken_archive_is_an_error(vc, up, tmp_path):
    up.recipe({"a.patch": change(n5="ours")})
    write_tar(tmp_path / "unsafe.tar.gz", {"a.c": lines(), "../../x": ""})
    write_files(tmp_path, {"cut.tar.gz": up.archive("1.0").read_bytes()[:200]})
    for name in ("unsafe.tar.gz", "cut.tar.gz"):
        for flags in (["--against", name], ["--source", f"engine={name}"]):
            run = vc("check", *flags, exit=None)
            assert run.returncode != 0 and is_only_an_error(run) and name in run.stderr


def test_a_folder_that_became_a_symlink_is_a_conflict(vc, up):
    up.release("2.0", {"lib": Link("elsewhere")})
    up.recipe({"a.patch": diff(None, "new\n", "lib/new.c"), "b.patch": change(n5="ours")})
    assert verdicts(vc, "--against", "v2.0", exit=1) == ["conflict", "clean"]


def test_against_a_target_only_the_files_of_steps_are_read(vc, up, tmp_path):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    blob = up.git("rev-parse", "v1.0:b.c")
    (up.repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    write_files(tmp_path, {"a.patch": change(n5="ours")})
    write_recipe(tmp_path / "vendor.yaml", {"engine": {
        "git": "engine.git", "commit": up.git("rev-parse", "v1.0"),
        "steps": [{"patch": "a.patch"}]}})
    assert verdicts(vc, "--against", "v1.0", exit=0) == ["clean"]
    assert verdicts(vc, "--against", "v2.0", "--history", exit=1) == ["conflict"]
    assert vc("check", exit=3).stderr == vc("apply", exit=3).stderr


def test_missing_history_is_an_error(vc, up, tmp_path):
    up.commit({"a.c": lines(n5="ours")})
    up.release("2.0", {"a.c": lines(n5="later")})
    up.git("clone", "-q", "--depth", "1", f"file://{up.repo}", tmp_path / "shallow")
    up.recipe({"a.patch": change(n5="ours")})
    run = vc("check", "--against", "v2.0", "--upstream", "engine=shallow", exit=3)
    assert is_only_an_error(run)


def test_an_unnamed_target_must_be_for_one_source(vc, up, tmp_path):
    write_files(tmp_path, {"a.patch": change(n5="ours")})
    source = up.source([{"patch": "a.patch"}])
    write_recipe(tmp_path / "vendor.yaml", {"one": source, "two": dict(source)})
    assert "one=v1.0" in vc("check", "--against", "v1.0", exit=2).stderr
    assert [r["source"] for r in results(vc, "--against", "v1.0", "--only", "two")] == ["two"]


def test_fail_on_picks_the_verdicts(vc, up):
    up.release("2.0", {"a.c": lines(n5="ours")})
    up.release("3.0", {"a.c": lines(word="other")})
    up.recipe({"a.patch": change(n5="ours")})
    vc("check", "--against", "v2.0")
    vc("check", "--against", "v2.0", "--fail-on", "moved, Upstreamed", exit=1)
    vc("check", "--against", "engine-3.0.tar.gz", "--fail-on", "upstreamed")
    vc("check", "--against", "engine-3.0.tar.gz", "--fail-on", "none")


def test_outdated_lists_newer_releases_with_verdicts(vc, up):
    up.git("tag", "v0.9")
    up.release("1.9")
    up.release("1.10", {"a.c": lines(n5="theirs")})
    up.release("2.0-rc1")
    up.recipe({"a.patch": change(n5="ours")})
    report = vc.json("outdated")
    assert report["sources"][0]["newer"] == ["v1.9", "v1.10"]
    assert [(r["against"], r["verdict"]) for r in report["results"]] == [
        ("v1.9", "clean"), ("v1.10", "conflict")]
    assert "v1.10  1 conflict; failing: a.patch" in vc("outdated").stdout


def test_outdated_for_a_bare_commit_and_for_no_upstream(vc, up, tmp_path):
    pinned = up.release("1.1")
    write_recipe(tmp_path / "vendor.yaml", {
        "engine": {"git": "engine.git", "commit": pinned},
        "plain": {"archive": "engine-1.0.tar.gz", "sha256": sha256(up.archive("1.0"))}})
    assert "up to date" in vc("outdated").stdout
    up.release("1.2")
    engine, plain = vc.json("outdated")["sources"]
    assert engine["newer"] == ["v1.2"] and "upstream" in plain["unknown"]


@pytest.mark.parametrize("kind", ["patch", "backport", "fixed_by"])
def test_a_revert_within_other_work_counts(vc, up, kind):
    fix = up.commit({"a.c": lines(n5="ours")})
    up.release("2.0", {"a.c": lines(n5="reworked")})
    up.release("2.1", {"a.c": lines(n28="other work")})
    up.release("3.0", {"a.c": lines(n5="theirs", n28="other work")})
    up.recipe({"a.patch": change(n5="ours"), "b.patch": change(n15="workaround")},
              [{"patch": {"patch": "a.patch"}, "backport": {"backport": fix},
                "fixed_by": {"patch": "b.patch", "fixed_by": fix}}[kind]])
    assert verdicts(vc, "--against", "v2.0", "--against", "v2.1", "--against", "v3.0") \
        == ["upstreamed", "clean", "clean" if kind == "fixed_by" else "conflict"]


def test_history_follows_a_fix_in_another_source(vc, up, tmp_path):
    fix = up.commit({"b.c": "fixed\n"})
    reverted = up.commit({"b.c": lines(word="row")})
    up.commit({"a.c": lines(n5="not the tree that the step is for")})
    again = up.commit({"b.c": "fixed\n"})
    write_files(tmp_path, {"a.patch": change(n5="workaround")})
    step = {"patch": "a.patch", "fixed_by": {"in": "engine", "commit": fix}}
    write_recipe(tmp_path / "vendor.yaml", {"engine": up.source([]), "other": up.source([step])})
    [result] = results(vc, "--against", "engine=main", "--history")
    assert turns(result) == [(fix, "upstreamed"), (reverted, "clean"), (again, "upstreamed")]


def test_without_a_ref_the_pin_is_the_one_tag_of_its_version(vc, up):
    broke = up.commit({"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours")}, upstream={"git": "engine.git"})
    assert turns(results(vc, "--against", "main", "--history")[0]) == [(broke, "conflict")]
    up.git("tag", "tools-1.0")
    assert "ref: TAG" in vc("check", "--against", "main", "--history", exit=2).stderr


def test_a_build_file_that_upstream_broke_is_a_conflict(vc, tmp_path):
    up = Upstream(tmp_path, {"BUILD": 'cc_library(name = "x")\n'})
    broke = up.commit({"BUILD": "cc_library(\n"})
    mended = up.release("2.0", {"BUILD": 'cc_library(name = "x", srcs = [])\n'})
    up.recipe(steps=[{"bazel": "BUILD", "target": "x", "add": {"deps": [":b"]}}])
    assert turns(results(vc, "--against", "v2.0", "--history")[0]) \
        == [(broke, "conflict"), (mended, "clean")]
    write_files(tmp_path / "broken", {"BUILD": "cc_library(\n"})
    assert "BUILD:" in vc("check", "--source", "engine=broken", exit=2).stderr


def test_a_backport_whose_lines_upstream_moved_is_upstreamed(vc, up):
    fix = up.commit({"a.c": lines(n3="line 3\nfree (p);")})
    up.release("2.0", {"a.c": lines(n25="line 25\nfree (p);")})
    up.recipe(steps=[{"backport": fix}])
    assert verdicts(vc, "--against", "v1.0", "--against", "v2.0") == ["clean", "upstreamed"]


def test_a_tag_that_moved_is_noticed_with_and_without_a_target(vc, up, tmp_path):
    pinned = up.commit({"b.c": "later\n"})
    write_files(tmp_path, {"a.patch": change(n5="ours")})
    write_recipe(tmp_path / "vendor.yaml", {"engine": {
        "git": "engine.git", "ref": "v1.0", "commit": pinned, "steps": [{"patch": "a.patch"}]}})
    for flags in ((), ("--against", "main")):
        assert vc("check", *flags).stderr.count("tag v1.0 has moved") == 1
