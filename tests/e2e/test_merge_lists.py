"""Lists in Bazel and CMake files are merged by their items where their lines conflict."""

import pytest

from upstream import Upstream, diff, results


def target(name="a", rule="cc_library", **attributes):
    """A list is written one item to a line. An item with a quote or a # is written as it is."""
    text = f'{rule}(\n    name = "{name}",\n'
    for key, value in attributes.items():
        if isinstance(value, list):
            items = (item if '"' in item or "#" in item else f'"{item}",' for item in value)
            value = "[\n" + "".join(f"        {item}\n" for item in items) + "    ]"
        text += f"    {key} = {value},\n"
    return text + ")\n"


def srcs(*items):
    return target(srcs=list(items))


def stacked(head, *items):
    return f"{head}\n" + "".join(f"  {item}\n" for item in items) + ")\n"


def select(**branches):
    entries = "".join(f'        ":{key}": {value},\n' for key, value in branches.items())
    return "select({\n" + entries + "    })"


def prepare(vc, path, base, step, upstream):
    """Gives what `check` says of the step on upstream's release."""
    up = Upstream(vc.folder, {path: base})
    up.release("2.0", {path: upstream})
    up.recipe({"a.patch": diff(base, step, path)})
    [result] = results(vc, "--against", "v2.0")
    return result


def rebased(vc, path):
    """The file after a rebase, or as the rebase proposes it."""
    if vc("rebase", "--to", "v2.0", exit=None).returncode != 0:
        [proposal] = vc.folder.glob(f"vendor.yaml.rebase/*/{path}")
        return proposal.read_bytes().decode().rpartition(">>>>>>> our change\n")[2]
    vc("apply", "-o", "out")
    return (vc.folder / "out/engine" / path).read_bytes().decode()


OTHERS = "".join("\n" + target(f"other{n}", hdrs=[f"other{n}.h"]) for n in range(4))

# The file, the verdict, and the base, the step, upstream and the result.
MERGED = {
    "both add at one place": (
        "BUILD", "merges", srcs("a.c", "z.c"), srcs("a.c", "m.c", "z.c"),
        srcs("a.c", "k.c", "p.c", "z.c"), srcs("a.c", "k.c", "m.c", "p.c", "z.c")),
    "upstream sorted labels": (
        "sub/BUILD.bazel", "merges", target(deps=["@x//:x", ":b", "//p:q"]),
        target(deps=["@x//:x", "//r", ":b", "//p:q", ":a"]),
        target(deps=[":b", "//p:q", "@x//:x"]),
        target(deps=[":a", ":b", "//p:q", "//r", "@x//:x"])),
    "upstream joined the list": (
        "z.BUILD", "merges", srcs("a.c", "b.c", "d.c"), srcs("a.c", "c.c", "d.c"),
        target(srcs='["a.c", "b.c", "d.c"]'), target(srcs='["a.c", "c.c", "d.c"]')),
    "upstream wrapped the list": (
        "BUILD", "merges", target(srcs='["b.c"]'), target(srcs='["b.c", "c.c"]'),
        srcs("a.c", "b.c"), srcs("a.c", "b.c", "c.c")),
    "upstream moved the target": (
        "BUILD", "merges", srcs("a.c") + OTHERS, srcs("a.c", "b.c") + OTHERS,
        OTHERS + srcs("a.c"), OTHERS + srcs("a.c", "b.c")),
    "upstream has one item under another spelling": (
        "sub/BUILD", "partly-upstreamed", target(deps=[":a"]), target(deps=[":a", ":b", ":d"]),
        target(deps=[":a", ":c", "//sub:b"]), target(deps=[":a", ":c", ":d", "//sub:b"])),
    "upstream removed one item too": (
        "BUILD", "partly-upstreamed", srcs("a.c", "b.c", "c.c", "d.c"), srcs("a.c", "d.c"),
        target(srcs='["a.c", "c.c", "d.c"]'), target(srcs='["a.c", "d.c"]')),
    "comments come along": (
        "BUILD", "merges", srcs("a.c", "z.c"), srcs("a.c", "# Why.", '"m.c",  # ours', "z.c"),
        srcs("a.c", "# Theirs.", "p.c", "z.c"),
        srcs("a.c", "# Why.", '"m.c",  # ours', "# Theirs.", "p.c", "z.c")),
    "a comment breaks a joined list": (
        "BUILD", "merges", srcs("a.c", "z.c"), srcs("a.c", '"m.c",  # ours', "z.c"),
        target(srcs='["a.c", "z.c"]'),
        target(srcs='["a.c",\n        "m.c",  # ours\n        "z.c"]')),
    "an item is commented out": (
        "BUILD", "merges", srcs("z.c", "m.c", "a.c"), srcs("z.c", '# "m.c",', "a.c"),
        srcs("a.c", '"m.c",  # theirs', "z.c"), srcs("a.c", '# "m.c",', "z.c")),
    "a branch of a select": (
        "BUILD", "merges", target(deps=select(x='[":a"]', y='[":a"]')),
        target(deps=select(x='[":a"]', y='[":a", ":c"]')),
        target(deps='[":z"] + ' + select(y='[":a", ":b"]', x='[":a"]')),
        target(deps='[":z"] + ' + select(y='[":a", ":b", ":c"]', x='[":a"]'))),
    "symbols of a load": (
        "defs.bzl", "merges", 'load(":z.bzl", "a")\n', 'load(":z.bzl", "a", "b")\n',
        'load(":z.bzl", "a", "c")\n', 'load(":z.bzl", "a", "b", "c")\n'),
    "an option and its argument are one item": (
        "BUILD", "review", target(copts='["-O2"]'), target(copts='["-O2", "-include", "a.h"]'),
        target(copts='["-O2", "-include", "b.h"]'),
        target(copts='["-O2", "-include", "b.h", "-include", "a.h"]')),
    "keyword arguments": (
        "MODULE.bazel", "review", 'f(name = "a", x = 1)\n', 'f(name = "a", x = 2, y = 3)\n',
        'f(name = "a", x = 1, z = 4, **more)\n', 'f(name = "a", x = 2, z = 4, y = 3, **more)\n'),
    "entries of a variable": (
        "defs.bzl", "review", 'X = {"a": 1}\n', 'X = {"a": 1, "b": 2}\n',
        'X = {\n  "a": 1,\n  "c": 3,\n}\n', 'X = {\n  "a": 1,\n  "c": 3,\n  "b": 2,\n}\n'),
    "a term of a sum": (
        "BUILD", "review", target(deps='[":a"]'), target(deps='[":a"] + if_x([":x"])'),
        target(deps='[":a", ":b"]'), target(deps='[":a", ":b"] + if_x([":x"])')),
    "upstream now has a glob": (
        "BUILD", "review", target(srcs='["a.c"]'), target(srcs='["a.c", "x/b.c"]'),
        target(srcs='["a.c"] + glob(["x/*"])'), target(srcs='["a.c", "x/b.c"] + glob(["x/*"])')),
    "upstream added a like label": (
        "BUILD", "review", target(deps=[":a"]), target(deps=[":a", "@z//:zlib"]),
        target(deps=[":a", "//third:zlib"]), target(deps=[":a", "//third:zlib", "@z//:zlib"])),
    "upstream renamed the repository of a new label": (
        "BUILD", "review", target(deps='[":a"]') + 'X = "@old//:x"\n',
        target(deps='[":a", "@old//:y"]') + 'X = "@old//:x"\n',
        target(deps='[":a", ":b"]') + 'X = "@new//:x"\n',
        target(deps='[":a", ":b", "@old//:y"]') + 'X = "@new//:x"\n'),
    "sources of a CMake target": (
        "CMakeLists.txt", "merges", "add_library(a STATIC b.c z.c)\n",
        "add_library(a STATIC a.c b.c m.c)\n",
        stacked("add_library(a SHARED", "b.c", "k.c", "z.c"),
        stacked("add_library(a SHARED", "a.c", "b.c", "k.c", "m.c")),
    "an item stays under its keyword": (
        "x.cmake", "review", "target_link_libraries(a PUBLIC p PRIVATE q)\n",
        "target_link_libraries(a PUBLIC p ZLIB PRIVATE q)\n",
        "target_link_libraries(a PRIVATE q r PUBLIC p)\n",
        "target_link_libraries(a PRIVATE q r PUBLIC p ZLIB)\n"),
    "a command is known by its condition": (
        "CMakeLists.txt", "review", "if(A)\n  set(S a)\nelse()\n  set(S a)\nendif()\n",
        "if(A)\n  set(S a)\nelse()\n  set(S a c)\nendif()\n",
        "if(A)\n  set(S a)\nelse()\n  set(S a b)\nendif()\n",
        "if(A)\n  set(S a)\nelse()\n  set(S a b c)\nendif()\n"),
    "a CMake comment swallows nothing": (
        "CMakeLists.txt", "merges", stacked("add_executable(a", "a.c", "z.c"),
        stacked("add_executable(a", "a.c", "m.c # ours", "z.c"), "add_executable(a a.c z.c)\n",
        "add_executable(a a.c\n  m.c # ours\n  z.c)\n"),
}


@pytest.mark.parametrize("name", MERGED)
def test_items_are_merged(vc, name):
    path, verdict, base, step, upstream, result = MERGED[name]
    assert prepare(vc, path, base, step, upstream)["verdict"] == verdict
    assert rebased(vc, path) == result


def test_new_lines_end_as_upstreams_do(vc):
    path, _, *texts = MERGED["comments come along"]
    base, step, upstream, result = (text.replace("\n", "\r\n") for text in texts)
    assert prepare(vc, path, base, step, upstream)["verdict"] == "merges"
    assert rebased(vc, path) == result


# The file, and the base, the step and upstream.
LEFT_TO_LINES = {
    "the removed item was renamed": (
        "BUILD", srcs("a.c", "m.c", "z.c"), srcs("a.c", "z.c"),
        target(srcs='["a.c", "z.c", "zz/m.cc"]')),
    "the removed item moved to another target": (
        "BUILD", srcs("a.c", "m.c", "z.c"), srcs("a.c", "z.c"),
        target(srcs='["a.c", "z.c"]') + target("b", srcs=["m.c"])),
    "the step moves an item that upstream removed": (
        "BUILD", target(srcs='["a.h"]', hdrs='["b.h", "m.h"]'),
        target(srcs='["a.h", "m.h"]', hdrs='["b.h"]'),
        target(srcs='["a.h", "c.c"]', hdrs='["b.h"]')),
    "it moves to another target, and upstream removed it": (
        "BUILD", target(srcs='["a.c", "m.c"]') + OTHERS + target("b", srcs='["b.c"]'),
        target(srcs='["a.c"]') + OTHERS + target("b", srcs='["b.c", "m.c"]'),
        srcs("a.c") + OTHERS + target("b", srcs='["b.c"]')),
    "the new item is in a branch": (
        "BUILD", target(deps='[":a"]'), target(deps='[":a", ":b"]'),
        target(deps='[":a"] + ' + select(x='[":b"]'))),
    "both set one value": (
        "BUILD", target(size='"small"'), target(size='"medium"'), target(size='"large"')),
    "both add one keyword": (
        "BUILD", 'f(name = "a")\n', 'f(name = "a", x = 1)\n', 'f(name = "a", x = 2)\n'),
    "the target was renamed": (
        "BUILD", srcs("a.c"), srcs("a.c", "b.c"), target("b", srcs='["a.c"]')),
    "the step reorders": (
        "BUILD", target(copts=["-a", "-b"]), target(copts=["-b", "-a"]),
        target(copts='["-a", "-b", "-c"]')),
    "the command is there twice": (
        "CMakeLists.txt", "target_sources(a PRIVATE a.c)\n", "target_sources(a PRIVATE a.c b.c)\n",
        "target_sources(a PRIVATE a.c c.c)\ntarget_sources(a PRIVATE d.c)\n"),
    "the step puts a keyword before old items": (
        "CMakeLists.txt", "target_link_libraries(a b c)\n",
        "target_link_libraries(a b PRIVATE c)\n", "target_link_libraries(a b d c)\n"),
    "upstream does not parse": (
        "BUILD", srcs("a.c"), srcs("a.c", "b.c"), target(srcs='["a.c" @X@ ]')),
    "it is no build file": (
        "BUILD.gn", srcs("a.c"), srcs("a.c", "b.c"), target(srcs='["a.c"]')),
}


@pytest.mark.parametrize("name", LEFT_TO_LINES)
def test_what_is_unclear_needs_a_person(vc, name):
    result = prepare(vc, *LEFT_TO_LINES[name])
    assert result["verdict"] in ("conflict", "review", "probably-upstreamed")
    assert "changed a list" not in str(result)


def test_a_conflict_that_remains_shows_the_merged_list_beside_it(vc):
    prepare(vc, "BUILD", srcs("a.c") + OTHERS + 'V = "old"\n',
            srcs("a.c", "b.c") + OTHERS + 'V = "ours"\n',
            target(srcs='["a.c", "c.c"]') + OTHERS + 'V = "theirs"\n')
    [path] = vc.json("rebase", "--to", "v2.0", exit=1)["unresolved"]
    assert (vc.folder / path).read_text() == (
        target(srcs='["a.c", "b.c", "c.c"]') + OTHERS + '<<<<<<< upstream\nV = "theirs"\n'
        '||||||| base\nV = "old"\n=======\nV = "ours"\n>>>>>>> our change\n')
