"""Runs the commands of the manual. A page's `sh` blocks run in order in one empty folder, and a
block marked `file=NAME` writes that file."""

import re
import shlex
import subprocess

import pytest

from support import PROGRAM, ROOT


def script_of(page):
    parts = []
    for info, body in re.findall(r"^```([^\n]*)\n(.*?)^```$", page.read_text(), re.M | re.S):
        if named := re.search(r"\bfile=(\S+)", info):
            name = shlex.quote(named[1])
            parts.append(f'mkdir -p "$(dirname {name})"; printf %s {shlex.quote(body)} > {name}\n')
        elif info == "sh":
            parts.append(body)
    return "".join(parts)


@pytest.mark.parametrize("page", [p for p in sorted(ROOT.glob("docs/*.md")) if script_of(p)],
                         ids=lambda page: page.name)
def test_the_commands_of_a_page_work(vc, tmp_path, page):
    folder = tmp_path / "work"
    folder.mkdir()
    identity = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
                for key, value in (("NAME", "Test"), ("EMAIL", "test@example.org"))}
    env = {**vc.env, **identity, "VENDORCTL_OFFLINE": "1"}
    run = subprocess.run(["bash", "-exo", "pipefail", "-c", script_of(page)], cwd=folder, env=env,
                         stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


def test_the_readme_opens_with_what_its_demo_prints(vc, tmp_path):
    blocks = re.findall(r"^```console\n(.*?)^```$", (ROOT / "README.md").read_text(), re.M | re.S)
    [demo] = [block for block in blocks if "checkout.sh" in block]
    script = re.sub(r"^\$ ", "", demo, flags=re.M).replace("./dev run", shlex.quote(str(PROGRAM)))
    run = subprocess.run(["sh", "-ec", script.replace("/tmp/demo", str(tmp_path / "demo"))],
                         cwd=ROOT, env={**vc.env, "VENDORCTL_OFFLINE": "1"}, text=True,
                         capture_output=True)
    assert (run.returncode, run.stderr) == (0, "")
    made, _, printed = run.stdout.partition("\n")
    assert made.startswith("Made ")
    assert printed == re.sub(r"^\n?\$ .*\n", "", blocks[0], flags=re.M)
    assert re.findall(r"^\$ vendorctl (.*)", blocks[0], re.M) == re.findall(r"greeter (.*)", demo)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))],
                         ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_each_guarantee_names_tests_that_exist():
    rows = re.findall(r"^\| \*\*.*\|(.*)\|$", (ROOT / "docs/guarantees.md").read_text(), re.M)
    named = [re.findall(r"`(\w+)`", row) for row in rows]
    assert rows and all(named)
    assert not [name for names in named for name in names
                if not (ROOT / f"tests/e2e/test_{name}.py").exists()]
