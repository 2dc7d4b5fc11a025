"""What a person sees and can do when `rebase` stops."""

import json
import shutil
from pathlib import Path

import pytest

from support import Exec, git, read_files, write_files, write_recipe
from test_rebase import applied, own_files, pinned, stop
from upstream import Upstream, change, diff, lines, results, verdicts

BASE, OURS, THEIRS, BOTH = (f"call({first}a, b{last});"
                            for last in ("", ", 3") for first in ("", "1, "))
MEMORY = ".vendorctl-resolutions"
REMEMBERED = "the same clash was resolved before"


@pytest.fixture
def up(tmp_path):
    return Upstream(tmp_path)


def proposing(folder, **theirs):
    """Both sides add an argument in line 5."""
    up = Upstream(folder, {"a.c": lines(n5=BASE), "b.c": lines(n5=BASE)})
    up.release("2.0", {"a.c": lines(n5=THEIRS, **theirs), "b.c": lines(n5=THEIRS)})
    up.recipe({"a.patch": "Why.\n\n" + diff(lines(n5=BASE), lines(n5=OURS))})
    return up


def actions(report):
    return [(result["action"], result["verdict"]) for result in report["results"]]


def test_a_proposal_is_written_out_and_shown_beside_the_old_patch(vc, tmp_path):
    proposing(tmp_path)
    before = own_files(tmp_path)
    text = vc("rebase", "--to", "v2.0", exit=1).stdout
    assert before.items() <= own_files(tmp_path).items()
    [folder] = [path for path in (tmp_path / "vendor.yaml.rebase").iterdir() if path.is_dir()]
    assert read_files(folder) == {"a.c": lines(n5=BOTH)}
    assert Path(f"{folder}.old.patch").read_text() == before["a.patch"]
    assert f"-{THEIRS}\n+{BOTH}\n" in Path(f"{folder}.proposed.patch").read_text()
    assert text.index(f"+{OURS}") < text.index(f"+{BOTH}")

    [result] = vc.json("rebase", "--continue")["results"]
    [doubt] = result["proposals"]
    assert result["verdict"] == "review" and doubt["rule"] in text and doubt["why"] in text
    assert applied(vc) == {"a.c": lines(n5=BOTH), "b.c": lines(n5=THEIRS)}
    assert not (tmp_path / MEMORY).exists()


@pytest.mark.parametrize("flags", [[], ["--accept-proposals"]])
def test_continue_takes_the_proposed_files_as_they_then_are(vc, tmp_path, flags):
    proposing(tmp_path)
    stop(vc, "--to", "v2.0").write_text(lines(n5="edited"))
    vc("rebase", "--continue", *flags)
    assert applied(vc)["a.c"] == lines(n5="edited")


def test_a_new_or_changed_proposal_stops_again(vc, tmp_path):
    up = proposing(tmp_path)
    up.recipe({"b.patch": diff(lines(n5=BASE), lines(n5=OURS), "b.c")},
              [{"patch": "a.patch"}, {"patch": "b.patch"}])
    stop(vc, "--to", "v2.0")
    assert stop(vc, "--continue").name == "b.c"
    write_files(tmp_path, {"b.patch": diff(lines(n5=BASE), lines(n5="call(2, a, b);"), "b.c")})
    assert stop(vc, "--continue").read_text() == lines(n5="call(2, a, b, 3);")
    vc("rebase", "--continue")


def test_a_proposal_that_could_not_be_printed_is_not_taken(vc, tmp_path):
    proposing(tmp_path)
    with open("/dev/full", "w") as full:
        vc("rebase", "--to", "v2.0", stdout=full, exit=3)
    assert "not known" in vc("rebase", "--skip", exit=2).stderr
    assert stop(vc, "--continue").read_text() == lines(n5=BOTH)
    vc("rebase", "--continue")


def test_accept_proposals_is_remembered_and_reported(vc, tmp_path):
    up = proposing(tmp_path, n20="theirs")
    up.recipe({"first.patch": change(n20="ours")}, [{"patch": "first.patch"}, {"patch": "a.patch"}])
    [doubt] = results(vc, "--against", "v2.0")[1]["proposals"]
    stop(vc, "--to", "v2.0", "--accept-proposals").write_text(lines(n5=THEIRS, n20="both"))
    text = vc("rebase", "--continue").stdout
    assert f"a.patch (review)\n    proposed for a.c:5: {doubt['rule']}; {doubt['why']}\n" in text
    assert applied(vc)["a.c"] == lines(n5=BOTH, n20="both")


def test_the_proposed_parts_of_a_conflict_are_shown_too(vc, tmp_path):
    up = proposing(tmp_path, n20="theirs")
    up.recipe({"a.patch": diff(lines(n5=BASE), lines(n5=OURS, n20="ours"))
               + diff(lines(n5=BASE), lines(n5=OURS), "b.c")})
    report = vc.json("rebase", "--to", "v2.0", exit=1)
    [marked], [offered] = report["unresolved"], report["proposal"]["files"]
    assert [doubt["file"] for doubt in report["results"][0]["proposals"]] == ["a.c", "b.c"]
    assert report["proposal"]["proposed"]["text"].count(f"+{BOTH}") == 2
    text = vc("rebase", "--continue", exit=1).stdout
    assert "proposed for b.c:5" in text and text.count(f"+{BOTH}") == 2
    Path(marked).write_text(lines(n5=BOTH, n20="both"))
    Path(offered).write_text(lines(n5="edited"))
    vc("rebase", "--continue")
    assert applied(vc) == {"a.c": lines(n5=BOTH, n20="both"), "b.c": lines(n5="edited")}


def test_keep_turns_a_proposal_into_its_conflict(vc, tmp_path):
    proposing(tmp_path)
    stop(vc, "--to", "v2.0")
    path = stop(vc, "--keep")
    assert f"<<<<<<< upstream\n{THEIRS}\n" in path.read_text() and stop(vc, "--continue") == path
    assert "no proposal" in vc("rebase", "--keep", exit=2).stderr
    path.write_text(lines(n5="by hand"))
    vc("rebase", "--continue")
    assert applied(vc)["a.c"] == lines(n5="by hand")


def test_a_conflict_that_an_earlier_release_wrote_out_is_still_taken(vc, tmp_path):
    """That release had no rule for it, and its request has no answers."""
    proposing(tmp_path)
    stop(vc, "--to", "v2.0")
    stop(vc, "--keep").write_text(lines(n5="by hand"))
    path = tmp_path / "vendor.yaml.rebase/request.json"
    request = json.loads(path.read_text())
    del request["answers"]
    path.write_text(json.dumps(request))
    vc("rebase", "--continue")
    assert applied(vc)["a.c"] == lines(n5="by hand")


@pytest.mark.parametrize("new", [None, "new.yaml"])
def test_skip_leaves_a_patch_of_a_series_out_over_later_stops(vc, up, tmp_path, new):
    up.release("2.0", {"a.c": lines(n5="theirs", n20="theirs")})
    up.recipe({"1.patch": change(n5="ours"), "2.patch": change(n20="ours"),
               "3.patch": change(n12="ours"), "series": "1.patch\n2.patch\n3.patch\n"},
              [{"series": "series"}])
    before = own_files(tmp_path)
    stop(vc, "--to", "v2.0", *(["--as", new] if new else []))
    stop(vc, "--skip").write_text(lines(n5="theirs", n20="both"))
    assert actions(vc.json("rebase", "--continue"))[:2] == [
        ("skipped", "conflict"), ("refreshed", "conflict")]
    assert applied(vc, new or "vendor.yaml")["a.c"] == lines(n5="theirs", n12="ours", n20="both")
    assert (before.items() <= own_files(tmp_path).items()) == bool(new)


def test_a_step_that_builds_on_a_skipped_one_shows_its_clash(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"1.patch": change(n5="ours"), "2.patch": diff(lines(n5="ours"), lines(n5="more"))})
    stop(vc, "--to", "v2.0")
    [clash] = vc.json("rebase", "--skip", exit=1)["results"][1]["conflicts"]
    assert (clash["upstream"], clash["base"], clash["step"]) == (["theirs"], ["ours"], ["more"])
    vc("rebase", "--skip")
    assert not pinned(vc.folder).get("steps")


@pytest.mark.parametrize("flags", [["--skip"], ["--keep"], ["--skip", "--continue"]])
def test_there_is_nothing_to_answer_without_a_stop(vc, up, flags):
    up.recipe({"a.patch": change(n5="ours")})
    vc("rebase", *flags, exit=2)


def causes(vc, *flags):
    report = vc.json("rebase", *flags, exit=1)
    vc("rebase", "--abort")
    return [clash["cause"] for clash in report["results"][-1]["conflicts"]]


@pytest.mark.parametrize("target", ["v2.0", "engine-2.0.tar.gz"])
def test_each_clash_names_the_commit_that_caused_it(vc, up, target):
    up.commit({"a.c": lines(n5="tried")}, "Try")
    up.commit({"a.c": lines()}, "Undo")
    fifth = up.commit({"a.c": lines(n5="theirs")}, "Change the fifth")
    up.git("checkout", "-q", "-b", "side")
    last = up.commit({"a.c": lines(n5="theirs", n20=None)}, "Remove the twentieth")
    up.git("checkout", "-q", "main")
    up.commit({"a.c": "top\n" + lines(n5="theirs")}, "Add a line")
    up.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    up.release("2.0", {"a.c": "top\n" + lines(n5="theirs", n20=None, n28="other")})
    earlier = lines(n12="one\ntwo\nthree")
    up.recipe({"1.patch": diff(lines(), earlier),
               "2.patch": diff(earlier, lines(n5="ours", n12="one\ntwo\nthree", n20="ours"))})
    assert causes(vc, "--to", target) == [{"commit": fifth, "subject": "Change the fifth"},
                                          {"commit": last, "subject": "Remove the twentieth"}]
    assert ("<<<<<<< upstream\n      theirs\n    ||||||| base\n      line 5\n    =======\n"
            f"      ours\n    >>>>>>> our change\n    caused by {fifth[:12]} Change the fifth\n"
            ) in vc("rebase", "--to", target, exit=1).stdout


def test_no_commit_is_named_without_a_history_that_shows_it(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.release("3.0", {"a.c": lines(n5="not in that tag")})
    up.archive("3.0").rename(up.archive("2.0"))
    up.recipe({"a.patch": change(n5="ours")})
    assert causes(vc, "--to", "engine-2.0.tar.gz") == [None]
    shutil.rmtree(up.repo)
    assert causes(vc, "--to", "engine-2.0.tar.gz") == [None]


def recipe_in(up, name, patch):
    """Another recipe of the same upstream, with a patch of its own."""
    path = up.folder / name
    write_files(path.parent, {f"{path.stem}.patch": patch})
    source = up.source([{"patch": f"{path.stem}.patch"}],
                       upstream={"git": str(up.repo), "ref": "v${version}"},
                       archive=f"{up.folder}/engine-${{version}}.tar.gz")
    return write_recipe(path, {"engine": source})


def resolve(vc, recipe, text, **options):
    [path] = vc.json("rebase", recipe, "--to", "v2.0", exit=1, **options)["unresolved"]
    Path(path).write_text(text)
    vc("rebase", recipe, "--continue", **options)


@pytest.mark.parametrize("layout", ["one folder", "siblings", "from inside", "git"])
def test_a_resolution_comes_back_as_a_proposal(vc, up, tmp_path, layout):
    up.release("2.0", {"a.c": lines(n5="theirs", n20="other")})
    up.release("3.0", {"a.c": "new\n" * 4 + lines(n5="theirs", n12="later")})
    names = ("one.yaml", "two.yaml") if layout == "one folder" else ("a/one.yaml", "b/two.yaml")
    one, two = (recipe_in(up, name, patch) for name, patch in zip(names, (
        change(n5="ours", n20="ours"), change(n5="ours", n28="ours"))))
    if layout == "git":
        git(tmp_path, "init", "-q")
    inside = layout in ("from inside", "git")
    resolve(vc, one, lines(n5="both\nof them", n20="twenty"),
            cwd=one.parent if inside else tmp_path)
    vc.env["VENDORCTL_CACHE"] = str(tmp_path / ".cache-2")

    cwd = two.parent if inside else tmp_path
    assert verdicts(vc, two, "--against", "v3.0", cwd=cwd, exit=1) == ["review"]
    [result] = vc.json("rebase", two, "--to", "v3.0", cwd=cwd, exit=1)["results"]
    assert (result["verdict"], result["proposals"][0]["rule"]) == ("review", REMEMBERED)
    vc("rebase", two, "--continue", cwd=cwd)
    expected = "new\n" * 4 + lines(n5="both\nof them", n12="later", n28="ours")
    assert applied(vc, two)["a.c"] == expected


@pytest.fixture
def three(up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    return [recipe_in(up, f"r{n}.yaml", change(n5="ours")) for n in range(3)]


def test_only_a_finished_rebase_records_and_a_later_one_replaces(vc, tmp_path, three):
    stop(vc, three[0], "--to", "v2.0").write_text(lines(n5="given up"))
    vc("rebase", three[0], "--abort")
    assert not (tmp_path / MEMORY).exists()
    resolve(vc, three[0], lines(n5="first"))
    resolve(vc, three[1], lines(n5="second"))
    assert stop(vc, three[2], "--to", "v2.0").read_text() == lines(n5="second")
    shutil.rmtree(tmp_path / MEMORY)
    assert "<<<<<<<" in stop(vc, three[2], "--continue").read_text()


def test_files_that_a_person_has_resolved_win_over_a_newer_resolution(vc, three):
    stop(vc, three[0], "--to", "v2.0").write_text(lines(n5="mine"))
    resolve(vc, three[1], lines(n5="other"))
    vc("rebase", three[0], "--continue")
    assert applied(vc, three[0])["a.c"] == lines(n5="mine")


@pytest.mark.parametrize("edits, verdict", [
    ({"n5": "both", "n20": "more"}, "review"), ({"n5": "both", "n6": "more"}, "conflict"),
    ({"n5": "theirs", "n20": "ours"}, "conflict")])
def test_edits_outside_the_clash_are_not_repeated(vc, up, three, edits, verdict):
    resolve(vc, three[0], lines(**edits))
    other = recipe_in(up, "other.yaml", change(n5="ours", n28="ours"))
    [result] = results(vc, other, "--against", "v2.0")
    assert result["verdict"] == verdict
    assert verdict == "conflict" or "not repeated" in result["message"]


@pytest.mark.parametrize("edits", [{"n5": "both", "n6": "more"}, {"n5": "theirs", "n20": "ours"}])
def test_the_same_step_gets_a_resolution_that_went_beyond_the_clash(vc, three, edits):
    resolve(vc, three[0], lines(**edits))
    for recipe in three[1:]:
        assert stop(vc, recipe, "--to", "v2.0").read_text() == lines(**edits)
        assert actions(vc.json("rebase", recipe, "--continue")) == [("refreshed", "review")]


def test_a_conflict_about_a_whole_file_is_remembered(vc, up):
    up.release("2.0", {"a.c": None})
    one, two = (recipe_in(up, name, change(n5="ours")) for name in ("one.yaml", "two.yaml"))
    stop(vc, one, "--to", "v2.0").unlink()
    vc("rebase", one, "--continue")
    report = vc.json("rebase", two, "--to", "v2.0", "--accept-proposals")
    assert actions(report) == [("dropped", "probably-upstreamed")]


@pytest.mark.parametrize("answer", ["drop", "edit", "keep"])
def test_a_step_that_is_probably_upstreamed_is_dropped_or_kept(vc, tmp_path, three, answer):
    resolve(vc, three[0], lines(n5="theirs"))
    report = vc.json("rebase", three[1], "--to", "v2.0", exit=1)
    assert actions(report) == [("stopped", "probably-upstreamed")]
    if answer != "drop":
        path = stop(vc, three[1], "--keep") if answer == "keep" else Path(report["unresolved"][0])
        path.write_text(lines(n5="both"))
    vc("rebase", three[1], "--continue")
    assert bool(pinned(tmp_path, three[1]).get("steps")) == (answer != "drop")
    assert applied(vc, three[1])["a.c"] == lines(n5="theirs" if answer == "drop" else "both")


def test_a_damaged_resolution_or_a_symlink_is_passed_over(vc, tmp_path, three):
    resolve(vc, three[0], lines(n5="both"))
    [path] = (tmp_path / MEMORY).iterdir()
    kept = path.rename(tmp_path / "elsewhere").read_text()
    path.write_text("damaged\n\ntext\n")
    assert verdicts(vc, three[1], "--against", "v2.0") == ["conflict"]
    path.unlink()
    path.symlink_to(tmp_path / "elsewhere")
    assert verdicts(vc, three[1], "--against", "v2.0") == ["conflict"]
    resolve(vc, three[1], lines(n5="other"))
    assert (tmp_path / "elsewhere").read_text() == kept


def test_history_and_outdated_know_proposals(vc, tmp_path):
    up = proposing(tmp_path)
    up.release("3.0", {"a.c": lines(n5="all new")})
    [result] = results(vc, "--against", "v3.0", "--history")
    assert [(turn["subject"], turn["verdict"]) for turn in result["history"]] == [
        ("Release 2.0", "review"), ("Release 3.0", "conflict")]
    [doubt] = results(vc, "--against", "v2.0")[0]["proposals"]
    assert f"a.patch (review): a.c:5: {doubt['rule']}; {doubt['why']}\n" in vc("outdated").stdout


def test_continue_names_a_marker_that_is_left(vc, up):
    up.release("2.0", {"a.c": lines(n5="theirs")})
    up.recipe({"a.patch": change(n5="ours")})
    file = stop(vc, "--to", "v2.0")
    file.write_text(lines(n5="both\n" + file.read_text().splitlines()[-26]))
    assert "a.c:6: your edits are kept" in vc("rebase", "--continue", exit=1).stderr


def test_of_equal_files_in_a_renamed_folder_each_is_followed_to_its_own(vc, tmp_path):
    up = Upstream(tmp_path, {f"v1/{system}/run": lines() for system in ("bsd", "linux", "sun")})
    up.git("mv", "v1", "v2")
    up.release("2.0")
    up.recipe({"a.patch": change("v1/linux/run", n5="ours")})
    vc("rebase", "--to", "v2.0")
    assert applied(vc) == {"v2/bsd/run": lines(), "v2/linux/run": lines(n5="ours"),
                           "v2/sun/run": lines()}


def test_a_file_put_at_its_new_path_keeps_upstreams_mode(vc, tmp_path):
    up = Upstream(tmp_path, {"old.sh": Exec(lines())})
    up.git("rm", "-q", "old.sh")
    up.release("2.0", {"new.sh": Exec(lines(word="row"))})
    up.recipe({"a.patch": change("old.sh", n5="ours")})
    file = stop(vc, "--to", "v2.0")
    assert "the step will create it" in file.read_text()
    file.unlink()
    file.with_name("new.sh").write_text(lines(word="row", n5="ours"))
    vc("rebase", "--continue")
    assert applied(vc) == {"new.sh": Exec(lines(word="row", n5="ours"))}
