"""In a file with mixed line ends, old lines keep theirs and new ones take their neighbour's."""

import pytest

from support import archive_source, read_files, write_files, write_recipe

PATCH = "--- a/f\n+++ b/f\n@@ -1,4 +1,5 @@\n a\n-b\n+B\n c\n-d\n+D\n+E\n"

# name: (step, before, after). | and $ stand for the two line ends.
EDITS = {
    "bazel add": ({"bazel": "f", "target": "t", "add": {"c": ["b"]}},
                  'r($  name = "t",$  c = [|    "a",|  ],$)$',
                  'r($  name = "t",$  c = [|    "a",|    "b",|  ],$)$'),
    "bazel set": ({"bazel": "f", "target": "t", "set": {"x": 1}},
                  '#$r(|  name = "t",|)$', '#$r(|  name = "t",|  x = 1,|)$'),
    "bazel remove": ({"bazel": "f", "variable": "V", "remove": ["b"]},
                     'V = [$  "a",|  "b",$  "c",|]$', 'V = [$  "a",|  "c",|]$'),
    "cmake add": ({"cmake": "f", "call": ["set", "V"], "add": ["b", "c"]},
                  "set(V$  a # first|)$", "set(V$  a # first|  b|  c|)$"),
    "cmake set": ({"cmake": "f", "call": ["f", "x"], "set": {"URL": ["b", "c"]}},
                  "f(x$  URL$    a|)$", "f(x$  URL$    b|    c|)$"),
    "append": ({"append": "f", "text": "c\nd"}, "a$b|", "a$b|c|d|"),
    "append to an open line": ({"append": "f", "text": "d\n"}, "a$b|c", "a$b|c|d|"),
    "replace a word": ({"replace": "f", "old": "b", "new": "b\nc", "count": "all"},
                       "a$b|b$", "a$b|c|b$c$"),
    "replace lines": ({"replace": "f", "old": "b\nc\n", "new": "B\n"}, "a$b|c|d$", "a$B|d$"),
    "replace across both": ({"replace": "f", "old": "a\nb\nc\nd", "new": "b\nN\nc\nD"},
                            "a$b|c$d|", "b|N|c$D|"),
    "replace from a line end": ({"replace": "f", "old": "\nb", "new": ""}, "a$b$c|", "a$c|"),
    "patch": ({"patch": "fix.patch"}, "a$b$c|d|", "a$B$c|D|E|"),
}


@pytest.mark.parametrize("ends", [("\n", "\r\n"), ("\r\n", "\n")], ids=["LF", "CRLF"])
@pytest.mark.parametrize("name", EDITS)
def test_steps_follow_the_line_ends_where_they_edit(vc, tmp_path, name, ends):
    step, *texts = EDITS[name]
    before, after = (text.replace("|", ends[0]).replace("$", ends[1]) for text in texts)
    write_files(tmp_path, {"fix.patch": PATCH})
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": archive_source(tmp_path / "a.tgz", {"f": before}, steps=[step])})
    vc("apply")
    assert read_files(tmp_path / "lib") == {"f": after}


def test_lines_are_not_appended_again_for_their_line_ends(vc, tmp_path):
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", {"f": "a\r\nb\n"}, steps=[{"append": "f", "text": "a\nb\n"}])})
    assert "already" in vc("apply", exit=1).stderr


@pytest.mark.parametrize("name, text", [
    ("WORKSPACE", 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\r\n'
                  'http_archive(\n    name = "dep",\n    url = "{url}",\n'
                  '    strip_prefix = "top",\n    sha256 = "{hash}",\n)\n'),
    ("CMakeLists.txt", "include(FetchContent)\r\nFetchContent_Declare(dep\n  URL {url}\n"
                       "  URL_HASH SHA256={hash}\n)\nFetchContent_MakeAvailable(dep)\n"),
])
def test_a_declaration_keeps_its_line_ends(vc, tmp_path, name, text):
    dep = archive_source(tmp_path / "dep.tgz", {"f": "a\n"})
    before = text.format(url=f"file://{dep['archive']}", hash=dep["sha256"])
    write_recipe(tmp_path / "vendor.yaml", {"lib": archive_source(
        tmp_path / "a.tgz", {name: before, "BUILD": ""},
        dependencies={"dep": {"steps": [{"append": "f", "text": "b"}]}})})
    vc("apply")
    after = read_files(tmp_path / "lib")[name]
    assert after.count("\n") > before.count("\n") and after.count("\r") == 1
    assert after.startswith(before[:before.index("\n") + 1])
