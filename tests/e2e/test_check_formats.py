"""What `check` prints."""

import json
import re
import xml.etree.ElementTree as xml
from urllib.parse import unquote

import pytest

from support import archive_source, write_recipe
from upstream import Upstream, change, diff, lines

NAME = 'a "<b>" & ]]> |`c`|, 100%: ü.patch'
NASTY = "]]></failure> ``` \x1b[31m \x01 \uffff %0A ::error::no"


@pytest.fixture
def check(vc, tmp_path):
    up = Upstream(tmp_path)
    up.release("2.0", {"a.c": lines(n12="taken", n20=NASTY).encode().replace(b"%0A", b"%0A\xff")})
    up.recipe({"fine.patch": change(n28="ours"), "taken.patch": change(n12="taken"),
               NAME: "Why.\n\n" + change(n3="ours", n20="our line")})
    return lambda *flags: vc("check", "--against", "v2.0", *flags, exit=1).stdout


LINE = 13  # of the hunk that fails


def test_text_shows_both_changes(check):
    text = check()
    assert f"{NAME}:{LINE}: conflict" in text and "\x1b" not in text
    assert re.search(r"a\.c:20: our change\n +- line 20\n +\+ our line\n"
                     r".*a\.c:20: upstream's change\n +- line 20\n +\+ \]\]>", text)
    assert text.endswith("\n1 clean, 1 upstreamed, 1 conflict\n")
    assert "\x1b[32m+ our line\x1b[0m" in check("--color", "always")


def test_json_has_the_place_and_the_lines(check):
    result = json.loads(check("--format", "json"))["results"][2]
    assert (result["step"], result["file"], result["line"]) == (NAME, NAME, LINE)
    [clash] = result["conflicts"]
    assert (clash["line"], clash["base"], clash["step"]) == (20, ["line 20"], ["our line"])


def test_junit_has_a_case_for_each_step(check):
    [suite] = xml.fromstring(check("--format", "junit"))
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert [case.get("name") for case in suite.iter("testcase")] == [
        "fine.patch", "taken.patch", NAME]
    [failure] = suite.iter("failure")
    assert failure.get("message").startswith(f"{NAME}:{LINE}") and "]]></failure>" in failure.text
    [suite] = xml.fromstring(check("--format", "junit", "--fail-on", "conflict,upstreamed"))
    assert suite.get("failures") == "2"


def test_sarif_points_at_the_hunk(check):
    [run] = json.loads(check("--format", "sarif"))["runs"]
    note, error = run["results"]
    assert [(r["ruleId"], r["level"]) for r in (note, error)] == [
        ("upstreamed", "note"), ("conflict", "error")]
    assert run["tool"]["driver"]["rules"][error["ruleIndex"]]["id"] == "conflict"
    place = error["locations"][0]["physicalLocation"]
    assert re.fullmatch(r"[\w.%]+", place["artifactLocation"]["uri"], re.ASCII)
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) == (NAME, LINE)


def test_github_gets_one_line_for_each_annotation(check):
    notice, error, summary = check("--format", "github").splitlines()
    assert notice.startswith("::notice file=taken.patch,") and not summary.startswith("::")
    file, line, message = re.fullmatch(r"::error file=([^:,]*),line=(\d+),title=[^:,]*::(.*)",
                                       error).groups()
    assert (unquote(file), int(line)) == (NAME, LINE)
    assert " %0A" in unquote(message) and "\n+ our line\n" in unquote(message)


def test_markdown_keeps_its_table_and_fences_whole(check):
    text = check("--format", "markdown")
    rows = [row for row in text.splitlines() if row.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [3] * 5
    assert "<b>" not in text.split("````diff\n")[0] and text.endswith("\n````\n")


@pytest.mark.parametrize("form", ["text", "json", "markdown", "junit", "sarif", "github"])
def test_every_format_says_why_a_result_is_only_proposed(vc, tmp_path, form):
    up = Upstream(tmp_path, {"a.c": lines(n5="call(a, b);")})
    up.release("2.0", {"a.c": lines(n5="call(a, b, 3);")})
    up.recipe({"a.patch": diff(lines(n5="call(a, b);"), lines(n5="call(1, a, b);"))})
    call = ("check", "--against", "v2.0")
    [result] = vc.json(*call, exit=1)["results"]
    [doubt] = result["proposals"]
    assert (result["verdict"], doubt["file"], doubt["line"]) == ("review", "a.c", 5)
    text = vc(*call, "--format", form, exit=1).stdout
    assert all(part in text for part in ("review", doubt["rule"], doubt["why"]))
    vc(*call, "--format", form, "--fail-on", "conflict,probably-upstreamed")


def test_steps_with_one_name_stay_apart(vc, tmp_path):
    steps = [{"replace": name, "old": "absent", "new": str(n)}
             for n, name in enumerate(["f", "f", "f (2)", "f"])]
    write_recipe(tmp_path / "vendor.yaml", {
        "lib": archive_source(tmp_path / "a.tgz", {"f": "a\n", "f (2)": "a\n"}, steps=steps)})
    cases = xml.fromstring(vc("check", "--format", "junit", exit=1).stdout).iter("testcase")
    assert [case.get("name") for case in cases] == [
        "replace f", "replace f (2)", "replace f (2) (2)", "replace f (3)"]
    [run] = json.loads(vc("check", "--format", "sarif", exit=1).stdout)["runs"]
    assert len({result["partialFingerprints"]["step/v1"] for result in run["results"]}) == 4
