"""The `bazel` step."""

import ast
import random

import pytest

from support import read_files, write_files

RECIPE = """\
format: 1
sources:
  lib:
    archive: unused.tar.gz
    sha256: "{zeros}"
    steps:
{steps}
"""


def run_steps(vc, text, *steps, exit=0):
    """Gives the file after the steps, which are YAML maps less their braces; and the messages."""
    tree = write_files(vc.folder / "tree", {"pkg/BUILD": text})
    lines = "\n".join(f"      - {{bazel: pkg/BUILD, {step}}}" for step in steps)
    (vc.folder / "vendor.yaml").write_text(RECIPE.format(zeros="0" * 64, steps=lines))
    (tree / ".vendorctl").unlink(missing_ok=True)
    run = vc("apply", "--in-place", tree, exit=exit)
    return read_files(tree)["pkg/BUILD"], run.stderr


def rule(attributes):
    return f'# Über\ncc_library(\n    name = "a",\n{attributes})\n'


LAYOUTS = [
    ('[]', '["x"]'),
    ('["a"]', '["a", "x"]'),
    ('["a",]', '["a", "x",]'),
    ("['a','b']", "['a','b','x']"),
    ('[ "a" ]', '[ "a", "x" ]'),
    ('[\n  "a",\n]', '[\n  "a",\n  "x",\n]'),
    ('[\n\t"a"  # ], "why"\n]', '[\n\t"a",  # ], "why"\n\t"x"\n]'),
    ('["a",\n     "b"]', '["a",\n     "b",\n     "x"]'),
    ('[\n  "a", "b",\n]', '[\n  "a", "b",\n  "x",\n]'),
    ('[\n  # none\n]', '[\n  # none\n  "x",\n]'),
    ('["a"] + select({":c": ["b"]})', '["a", "x"] + select({":c": ["b"]})'),
    ('select({":c": ["b"]}) + (["a"])', 'select({":c": ["b"]}) + (["a", "x"])'),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_add_follows_the_layout_and_remove_undoes_it(vc, line_end):
    def file(column):
        return "".join(f"V{i} = {pair[column]}\n" for i, pair in enumerate(LAYOUTS)) \
            .replace("\n", line_end)

    def steps(verb):
        return [f"variable: V{i}, {verb}: [x]" for i in range(len(LAYOUTS))]

    assert run_steps(vc, file(0), *steps("add"))[0] == file(1)
    assert run_steps(vc, file(1), *steps("remove"))[0] == file(0)


SELECT = ('    copts = ["-a"] + select({\n        ":win": ["-w"],\n'
          '        "//conditions:default": ["-w", "-d"],\n    }),\n')


@pytest.mark.parametrize("before, step, after", [
    ("", "add: {deps: [':b'], copts: [-a, -b]}",
     '    deps = [":b"],\n    copts = [\n        "-a",\n        "-b",\n    ],\n'),
    ("    **rest\n", "add: {deps: ':b'}", '    deps = [":b"],\n    **rest\n'),
    ("    deps = DEPS,\n", "add: {deps: [b]}", '    deps = DEPS + ["b"],\n'),
    ("    deps = A if c else B,\n", "add: {deps: [b]}", '    deps = (A if c else B) + ["b"],\n'),
    ("    deps = None,\n", "add: {deps: [b]}", '    deps = ["b"],\n'),
    ('    deps = [":b", "//c"],\n', "add: {deps: ['//pkg:b', '//c:c', d, d]}",
     '    deps = [":b", "//c", "d"],\n'),
    ('    copts = ["-include", "a.h"],\n', "add: {copts: [-include, b.h]}",
     '    copts = ["-include", "a.h", "-include", "b.h"],\n'),
    ('    copts = ["-include", "a.h", "-include", "b.h"],\n', "remove: {copts: [-include, a.h]}",
     '    copts = ["-include", "b.h"],\n'),
    ('    env = {"A": "1"},\n', "add: {env: {B: '2'}}", '    env = {"A": "1", "B": "2"},\n'),
    ('    env = {"A": "1", "B": "2"},\n', "remove: {env: [A]}", '    env = {"B": "2"},\n'),
    ("    linkstatic = 1,\n", "remove: [linkstatic]", ""),
    ('    srcs = if_cuda(["x"]) + glob(["*"], exclude = ["x"]),\n', "remove: {srcs: [x]}",
     '    srcs = if_cuda([]) + glob(["*"], exclude = ["x"]),\n'),
    (SELECT, "remove: {copts: [-w]}", SELECT.replace('"-w", ', "").replace('"-w"', "")),
    (SELECT, "remove: {copts: [-w]}, branch: ':win'", SELECT.replace('["-w"]', "[]")),
    (SELECT, "add: {copts: [-a, -x]}, branch: '//pkg:win'", SELECT.replace('w"]', 'w", "-x"]')),
    (SELECT, "add: {copts: [-x]}, branch: ':arm'",
     SELECT.replace('        "//c', '        ":arm": ["-x"],\n        "//c')),
    (SELECT, "set: {copts: [-x]}, branch: ':win'", SELECT.replace('["-w"]', '["-x"]')),
    ('    copts = ["-a"],\n', "add: {copts: [-x]}, branch: ':arm'",
     '    copts = ["-a"] + select({\n        ":arm": ["-x"],\n'
     '        "//conditions:default": [],\n    }),\n'),
    ("    linkstatic = False,  # why\n", "set: {linkstatic: true}, branch: ':arm'",
     '    linkstatic = select({\n        ":arm": True,\n'
     '        "//conditions:default": False,\n    }),  # why\n'),
    ("    a = 1,  # why\n", "set: {a: true, b: -3, c: '3', d: 2.10, e: 007, f: 'false', g: no}",
     '    a = True,  # why\n    b = -3,\n    c = "3",\n    d = "2.10",\n    e = "007",\n'
     '    f = "false",\n    g = "no",\n'),
])
def test_edits_a_target(vc, before, step, after):
    other = 'cc_library(name = "ab", deps = [":a"], copts = ["-w"])\n'
    assert run_steps(vc, other + rule(before), f"target: a, {step}")[0] == other + rule(after)


def test_the_rest_of_a_step_follows_a_renamed_target(vc):
    text = run_steps(vc, 'f(name = "a")\n', "target: a, set: {name: b}, add: {deps: [x]}")[0]
    assert text == 'f(name = "b", deps = ["x"])\n'


@pytest.mark.parametrize("before, step, after", [
    ('V = ["a"]\nV += ["b"]\n', "remove: [b], add: [c]", 'V = ["a", "c"]\nV += []\n'),
    ('def f():\n    V = "1.0"\n', "set: '1.1'", 'def f():\n    V = "1.1"\n'),
    ('V = []\ndef f():\n    V = []\n', "add: a", 'V = ["a"]\ndef f():\n    V = []\n'),
    ('V = {"a": ["b"]}', "add: {a: [c]}, set: {d: 1}", 'V = {"a": ["b", "c"], "d": 1}'),
    ('\ufeffV = ["a"]', "add: {V: [b]}", '\ufeffV = ["a", "b"]'),
])
def test_edits_a_variable(vc, before, step, after):
    assert run_steps(vc, before, f"variable: V, {step}")[0] == after


def test_a_change_that_is_there_is_skipped_with_a_notice(vc):
    text = rule("    deps = ['b'],\n    alwayslink = True,\n")
    step = "target: a, add: {deps: [b]}, set: {alwayslink: true}"
    after, messages = run_steps(vc, text, step)
    assert after == text and "already" in messages


@pytest.mark.parametrize("text, step, exit, message", [
    ('r(name = "core")', "target: cor, add: {deps: [b]}", 1, "did you mean core?"),
    ('r(name = "a")\nr(name = "a")', "target: a, add: {deps: [b]}", 1, "line 2 has another"),
    ("V = []", "variable: W, add: [b]", 1, "no variable called W"),
    (rule('    deps = ["b"],\n'), "target: a, remove: {deps: [c]}", 1, 'BUILD:4: deps has no "c"'),
    (rule('    deps = ["b"],\n'), "target: a, remove: {deps: [b, c]}", 1, 'no "c"'),
    (rule('    deps = ["b"],\n'), "target: a, add: {deps: [b]}, remove: {deps: [c]}", 1, 'no "c"'),
    (rule(SELECT), "target: a, remove: {copts: [-d]}, branch: ':win'", 1, 'no "-d"'),
    (rule('    cmd = "x",\n'), "target: a, add: {cmd: [y]}", 1, "not a list"),
    ('V = ["a"]\nV += ["b"]\n', "variable: V, set: [c]", 1, "several places"),
    (rule(""), "target: a, add: [b]", 2, "names the attribute"),
    (rule(""), "target: a, set: {'x = 1, y': 2}", 2, "cannot be an attribute"),
    ("V = [\n\n", "variable: V, add: [b]", 2, "pkg/BUILD:"),
    ("V = []".encode("utf-16"), "variable: V, add: [b]", 2, "UTF-16"),
])
def test_refuses_and_changes_nothing(vc, text, step, exit, message):
    after, messages = run_steps(vc, text, step, exit=exit)
    assert after == text and message in messages


@pytest.mark.parametrize("quote", "\"'")
def test_values_stay_text(vc, quote):
    after, _ = run_steps(vc, f"V = [{quote}a{quote}]",
                         r'''variable: V, add: ["\"] + x('\\", "1\n2\t${x}", "é#"]''')
    assert ast.literal_eval(after[4:]) == ["a", "\"] + x('\\", "1\n2\t${x}", "é#"]


def test_random_layouts_keep_their_meaning(vc):
    rng = random.Random(1)
    gaps = ["", " ", "\n", "\n    ", "  # a, comment]\n  ", "\n  # another\n"]
    text, steps, expected = "", [], {}
    for i in range(300):
        items = [f"i{n}" for n in range(rng.randint(1, 5))]
        body = ",".join(f'{rng.choice(gaps)}"{item}"{rng.choice(gaps[:5] + [""] * 9)}'
                        for item in items)
        text += f'V{i} = [{body}{rng.choice(["", ","])}{rng.choice(gaps)}]\n'
        gone = rng.sample(items, rng.randint(1, len(items)))
        steps.append(f"variable: V{i}, remove: {gone}, add: [x, y]")
        expected[f"V{i}"] = [item for item in items if item not in gone] + ["x", "y"]
    after, _ = run_steps(vc, text, *steps)
    assert {s.targets[0].id: ast.literal_eval(s.value) for s in ast.parse(after).body} == expected
    assert after.count("# another") == text.count("# another")
