"""docs/architecture.md tells the truth about the folders and the types."""

import re

from support import ROOT


def layer(path):
    return path.relative_to(ROOT).parts[1]


def test_each_folder_uses_only_those_below_it():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| ((?:`lib/\w+`,? )+)\|", page, re.MULTILINE)
    depth = {name: n for n, row in enumerate(rows) for name in re.findall(r"lib/(\w+)", row)}
    assert set(depth) == {path.name for path in (ROOT / "lib").iterdir()}
    upward = [(str(path), used) for path in ROOT.glob("lib/**/*.[ch]")
              for used in re.findall(r'#include "(\w+)/', path.read_text())
              if used != layer(path) and depth[used] <= depth[layer(path)]]
    assert not upward


def test_every_type_that_a_job_names_is_explained():
    page = (ROOT / "docs/architecture.md").read_text()
    code = "".join(re.sub(r"(?s)/\*.*?\*/", "", path.read_text())
                   for path in ROOT.glob("lib/jobs/**/*.[ch]"))
    assert set(re.findall(r"\bVc[A-Z]\w+", code)) == set(re.findall(r"`(Vc\w+)`", page))


def test_the_library_never_prints_or_exits_and_starts_programs_in_one_place():
    calls = r"\b(printf|puts|g_print|g_printerr|exit|system|popen|fork|g_spawn\w*|execv\w*) \("
    found = [path.name for path in ROOT.glob("lib/**/*.c")
             if re.search(calls,
                          re.sub(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", path.read_text()))]
    assert found == ["process.c"]
