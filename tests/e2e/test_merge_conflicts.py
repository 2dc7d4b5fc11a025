"""What lies between a conflict's markers, and what is left outside them."""

import re

import pytest

from support import archive_source, write_files, write_recipe, write_tar
from test_merge_rules import patch_of

MARKED = re.compile(
    r"<<<<<<< upstream\n(.*?)\|{7} base\n.*?=======\n(.*?)>>>>>>> our change\n", re.S)


def stop_at(vc, name, base, step, upstream):
    """Gives the report of the stop, and the marked file."""
    write_files(vc.folder, {"a.patch": patch_of({name: base}, {name: step})})
    write_tar(vc.folder / "2.tgz", {"README": "", name: upstream})
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(
        vc.folder / "1.tgz", {"README": "", name: base}, steps=[{"patch": "a.patch"}])})
    report = vc.json("rebase", "--to", "2.tgz", exit=1)
    [path] = report["unresolved"]
    return report, (vc.folder / path).read_text()


def rule(tools):
    return f'go_proto_library(\n    name = "api",\n    tools = {tools},\n    proto = ":p",\n)\n'


def naming(value):
    return ("void f()\n{\n  auto make_name = [&all](Part* " + value + ") {\n"
            f"    if ({value}->GetName().empty())\n    {{\n"
            '      return "mesh" + to_string(all.size());\n    }\n    else\n    {\n'
            f"      return {value}->GetName();\n    }}\n  }};\n\n"
            "  std::string name = make_name(part);\n  use(name);\n}\n")


# The file's name, and its text in the base, the step and upstream.
REWRITTEN = {
    "both wrap a list": (
        "BUILD", rule('["@io_old_rules_go//proto:grpc"]'),
        rule('[\n        "@io_old_rules_go//proto:plain",\n'
             '        "@io_old_rules_go//proto:grpc_v2",\n    ]'),
        rule('[\n        "@go//proto:plain",\n        "@go//proto:grpc_v2",\n    ]')),
    "both make a function of a line": (
        "a.cc", 'void f()\n{\n  std::string name = "mesh" + to_string(all.size());\n'
        "  use(name);\n}\n", naming("part"), naming("given")),
    "the step makes a branch of two lines": (
        "CMakeLists.txt",
        "top()\nadd_library(z SHARED ${SRCS} ${ASMS} ${DLL_SRCS} ${HDRS})\n"
        "add_library(zstatic STATIC ${SRCS} ${ASMS} ${HDRS})\nmark(z DLL)\nend()\n",
        "top()\nadd_library(z ${SRCS} ${ASMS} ${HDRS})\nif (SHARED_LIBS)\n"
        "    target_sources(z PRIVATE ${DLL_SRCS})\n    mark(z DLL)\nendif()\nend()\n",
        "top()\nadd_library(z SHARED ${SRCS} ${DLL_SRCS} ${HDRS})\n"
        "add_library(zstatic STATIC ${SRCS} ${HDRS})\nmark(z DLL)\nend()\n"),
}


@pytest.mark.parametrize("case", REWRITTEN)
def test_either_side_of_a_conflict_in_a_rewritten_block_is_whole(vc, case):
    name, base, step, upstream = REWRITTEN[case]
    report, marked = stop_at(vc, name, base, step, upstream)
    assert MARKED.sub(r"\1", marked) == upstream
    assert MARKED.sub(r"\2", marked) == step
    assert report["proposal"] is None


def test_an_edited_line_next_to_a_conflict_stays_outside_it(vc):
    _, marked = stop_at(vc, "a.c", "open(file);\nint limit = 1;\n",
                        "open(file, 0);\nint limit = 2;\n", "open(file);\nint limit = 3;\n")
    assert marked.startswith("open(file, 0);\n<<<<<<< upstream\nint limit = 3;\n")
