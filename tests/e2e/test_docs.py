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
    env = {**vc.env, **identity, "PATH": f"{PROGRAM.parent}:{vc.env['PATH']}",
           "VENDORCTL_OFFLINE": "1"}
    run = subprocess.run(["bash", "-exo", "pipefail", "-c", script_of(page)], cwd=folder, env=env,
                         stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))],
                         ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]
