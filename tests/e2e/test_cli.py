"""The command line, and the manual pages that describe it."""

import re

import pytest

from support import ROOT

COMMANDS = sorted(path.stem for path in ROOT.glob("cmd/commands/*.c"))


def flags(text):
    return set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", text, re.MULTILINE))


def documented(page):
    return set(re.findall(r"(?:Fl|Fl \w ,) \\?-([\w-]+)", (ROOT / "man" / page).read_text()))


def opening(page):
    """The start of DESCRIPTION, up to and with the first example."""
    text = (ROOT / "man" / page).read_text().split(".Sh DESCRIPTION\n")[1]
    found = re.match(r"(.*?)^\.Bd -literal[^\n]*\n(.*?)^\.Ed", text, re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no example"
    return found[1], found[2]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_page_with_the_same_flags(vc, command):
    own, common = map(flags, vc(command, "--help").stdout.split("\nCommon flags", 1))
    assert own <= documented(f"vendorctl-{command}.1")
    assert common <= documented("vendorctl.1")


def test_help_and_the_manual_put_the_commands_in_the_same_groups(vc):
    groups = [set(re.findall(r"^  (\w+) ", part, re.MULTILINE))
              for part in vc("--help").stdout.split("\n\n")[1:-1]]
    lists = [set(re.findall(r"^\.It Xr vendorctl-(\w+) 1", part, re.MULTILINE))
             for part in (ROOT / "man/vendorctl.1").read_text().split(".El\n")]
    assert groups == [names for names in lists if names]
    assert sorted(name for group in groups for name in group) == COMMANDS
    assert "update" in groups[0]
    assert not flags(vc("--help").stdout) - {"version"}


def test_a_common_flag_is_shown_only_where_it_matters_and_is_accepted_everywhere(vc):
    assert flags(vc("list", "--help").stdout) == {"format", "chdir", "help"}
    assert {"offline", "mirror", "set"} <= flags(vc("apply", "--help").stdout)
    idle = ["--offline", "--mirror", "m", "--rewrite", "a=b", "--source", "a=b", "--only", "a",
            "--upstream", "a=b", "--registry", "r", "--allow-read", ".", "--set", "a=b", "-j2",
            "--cache", "c", "-qv", "--color", "never"]
    assert vc("list", *idle).stdout == vc("list").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_with_flags_that_it_explains(vc, command):
    text = vc(command, "--help").stdout
    calls = re.search(r"^Example:\n((?:  .+\n)+)", text, re.MULTILINE)[1]
    assert calls.split()[:2] == ["vendorctl", command]
    assert set(re.findall(r" --(\w[\w-]*)", calls)) <= flags(text)


@pytest.mark.parametrize("page", sorted(path.name for path in ROOT.glob("man/*")))
def test_each_page_opens_with_a_few_words_and_an_example(page):
    words, example = opening(page)
    assert 0 < len(words.split()) <= 80
    assert not re.search(r"^\.(Sh|Ss|Bl) ", words, re.MULTILINE)
    if page.endswith(".1"):
        assert page.removesuffix(".1").replace("-", " ") in example


@pytest.mark.parametrize("arguments, says", [
    ([], "--help"), (["aply"], '"apply"'), (["apply", "--forse"], "--force"),
    (["apply", "-o"], "needs a value"), (["apply", "-j0"], "number"), (["apply", "-x"], "-x"),
    (["apply", "a", "b"], "too many"), (["apply", "--set", "x"], '"="'),
    (["apply", "--format", "xml"], "json"), (["-C", "nowhere", "list"], "nowhere"),
    (["apply", "--force=yes"], "no value")])
def test_a_wrong_call_says_what_to_try(vc, arguments, says):
    assert says in vc(*arguments, exit=2).stderr


def test_results_that_cannot_be_written_are_a_failure(vc):
    with open("/dev/full", "w") as full:
        vc("--help", stdout=full, exit=3)
