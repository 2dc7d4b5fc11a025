"""The command line, and the manual pages that describe it."""

import re

import pytest

from support import ROOT

COMMANDS = sorted(path.stem for path in ROOT.glob("cmd/commands/*.c"))


def flags(text):
    return set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", text, re.MULTILINE))


def documented(page):
    return set(re.findall(r"(?:Fl|Fl \w ,) \\?-([\w-]+)", (ROOT / "man" / page).read_text()))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_page_with_the_same_flags(vc, command):
    own, common = map(flags, vc(command, "--help").stdout.split("Flags of every command"))
    assert f"\n  {command} " in vc("--help").stdout
    assert own <= documented(f"vendorctl-{command}.1")
    assert common <= documented("vendorctl.1")
    assert f"Xr vendorctl-{command} 1" in (ROOT / "man/vendorctl.1").read_text()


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
