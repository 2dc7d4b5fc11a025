"""The Starlark language and its built-ins, as `deps` computes them."""

import re
import resource
import subprocess

import pytest

from bazel import Bazel
from support import PROGRAM, SANITIZED, write_files
from test_deps_bazel import LOAD, OPAQUE, find, urls

HELPERS = '''
def after(value, method, *arguments):
    return getattr(value, method)(*arguments), value

def updated(op, value, more):
    alias = value
    if op == "+":
        value += more
    elif op == "|":
        value |= more
    elif op == "&":
        value &= more
    elif op == "-":
        value -= more
    else:
        value ^= more
    return alias

def stored(container, index, value):
    container[index] = value
    return container

def grow(container, method, *arguments):
    for _ in container:
        getattr(container, method)(*arguments)

def diamond(order):
    low = depset([1, 2], order)
    sides = [depset(side, order, transitive = [low]) for side in ([3, 1, 7], [4, 5, 4])]
    return depset([6, 3, 8, 6], order, transitive = sides).to_list()

def takes(a, b = 2, *rest, c = 3, **more):
    return a, b, rest, c, more

Info, raw_info = provider("", init = lambda n: {"twice": 2 * n})
Plain, Other = provider(), provider()
NAN, INF, LEAST = float("nan"), float("inf"), -9223372036854775807 - 1
'''

# Each line is an expression, "=>", and what repr gives for it.
VALUES = {
    "integers": r'''
7 // 2, -7 // 2, 7 % -2, -7 % 2, 6 % 3, 2 * -3 => (3, -4, -1, 1, 0, -6)
6 & 3, 6 | 3, 6 ^ 3, ~6, +6, 1 << 4, -17 >> 2, 1 >> 99 => (2, 7, 5, -7, 6, 16, -5, 0)
LEAST % -1, -1 << 63 == LEAST, abs(-3), abs(3) => (0, True, 3, 3)
int("-12"), int("+012"), int("z", 36), int(True), int(7) => (-12, 12, 35, 1, 7)
int("0x1F", 0), int("-0o17", 8), int("0b11", 0), int("0b1", 16) => (31, -15, 3, 177)
int("10", 0), int("0", 0), int("-9223372036854775808") == LEAST => (10, 0, True)
"%d %o %x %X %%" % (-10, 8, 255, 255) => "-10 10 ff FF %"
''',
    "floats": r'''
1.5 + 1, 1 - .25, 1.5 * 2, 7 / 2, 7.5 // 2, -7.5 % 2, 4.0 % 2
    => (2.5, 0.75, 3.0, 3.5, 3.0, 0.5, 0.0)
-1.5, +1.5, abs(-0.5), bool(0.0), bool(0.1), type(1e3) => (-1.5, 1.5, 0.5, False, True, "float")
1e16, 1e17, 0.0001, 1e-5, 0.1 + 0.2
    => (10000000000000000.0, 1e+17, 0.0001, 1e-05, 0.30000000000000004)
float(), float(2), float(True), float("-1.5e2"), NAN, INF, -INF
    => (0.0, 2.0, 1.0, -150.0, nan, +inf, -inf)
int(1.9), int(-1.9), "%d" % 2.5, float("8.10") < 8.2 => (1, -1, "2", True)
1 == 1.0, 1.0 == "1", True == 1.0, NAN == NAN, {1: "a"}[1.0] => (True, False, False, True, "a")
sorted([NAN, 2, INF, 1.5, -INF]) => [-inf, 1.5, 2, +inf, nan]
float((1 << 53) + 1) < (1 << 53) + 1, (1 << 53) + 1 > float(1 << 53) => (True, True)
"%e %f %g %E %G %f" % (1.5, 2, 3, 1.5, 1e20, 0)
    => "1.500000e+00 2.000000 3.0 1.500000E+00 1E+20 0.000000"
''',
    "strings": r'''
"aB c".capitalize(), "aB c".title(), "aB".lower(), "aéb".upper() => ("Ab c", "Ab C", "ab", "AéB")
"a1".isalnum(), "a1".isalpha(), "1".isdigit(), " ".isspace(), "".isdigit()
    => (True, False, True, True, False)
"a1".islower(), "1".islower(), "Ab".istitle(), "Ab".isupper() => (True, False, True, False)
"banana".count("an"), "banana".count("a", 2, -1), "ab".count("") => (2, 1, 3)
"banana".find("an"), "banana".rfind("an"), "banana".find("x"), "ab".rfind("x") => (1, 3, -1, -1)
"banana".index("a", 2), "banana".rindex("a", None, 4), "a".find("a", 1, 0) => (3, 3, -1)
"abc".startswith(("x", "ab")), "abc".endswith("b", 0, 2), "abc".endswith("x") => (True, True, False)
"v1v".removeprefix("v"), "v1v".removesuffix("v"), "a".removeprefix("b") => ("1v", "v1", "a")
" a ".strip(), "xaxx".lstrip("x"), "xaxx".rstrip("x") => ("a", "axx", "xa")
"a.b.c".partition("."), "a.b.c".rpartition(".") => (("a", ".", "b.c"), ("a.b", ".", "c"))
"a".partition("."), "a".rpartition(".") => (("a", "", ""), ("", "", "a"))
"aaa".replace("a", "b", 2), "ab".replace("", "-") => ("bba", "-a-b-")
"a.b.c".split(".", 1), "a.b.c".rsplit(".", 1) => (["a", "b.c"], ["a.b", "c"])
"a\nb\r\nc".splitlines(), "a\nb".splitlines(True) => (["a", "b", "c"], ["a\n", "b"])
"-".join(list("ab".elems())), "ab" * 2, 2 * "c", "a" * -1 => ("a-b", "abab", "cc", "")
"{} {x} {{}} {}".format(1, "b", x = [None]), "{1}{0}".format(1, 2) => ("1 [None] {} b", "21")
"%s %r" % ("a", "a"), "%s" % [1], str("a"), str((1,)) => ("a \"a\"", "[1]", "a", "(1,)")
"abcde"[1:-1], "abcde"[::-2], "abc"[-1], "abc"[5:], "abcde"[3:0:-1]
    => ("bcd", "eca", "c", "", "dcb")
"b" in "abc", "x" not in "abc", "a" < "ab", "b" >= "ab", hash("hello")
    => (True, True, True, True, 99162322)
''',
    "lists": r'''
after([1], "append", 2), after([1], "extend", (2, 3)) => ((None, [1, 2]), (None, [1, 2, 3]))
after([1], "clear"), after([1, 2], "insert", -1, 9) => ((None, []), (None, [1, 9, 2]))
after([1, 2, 3], "pop"), after([1, 2, 3], "pop", 0) => ((3, [1, 2]), (1, [2, 3]))
after([1, 2, 1], "remove", 2), [1, 2, 1].index(1, 1) => ((None, [1, 1]), 2)
stored([1] + [2], 0, 5), updated("+", [1], [2]), updated("+", (1,), (2,)) => ([5, 2], [1, 2], (1,))
[1, 2, 3][::-1], (1, 2, 3)[1:], [0] * 3, 2 in [1, 2], 9 in (1,) * 9
    => ([3, 2, 1], (2, 3), [0, 0, 0], True, False)
[1, 2] < [1, 3], [1] < [1, 0], [None] <= [None], False < True => (True, True, True, True)
all([]), all([1, 0]), any([0, ""]), any([0, 1]), bool(), len([1])
    => (True, False, False, True, False, 1)
list(), tuple({"a": 1}), reversed([1, 2]), enumerate(["a"], 1) => ([], ("a",), [2, 1], [(1, "a")])
zip([1, 2], range(5, 99)), zip(), enumerate(["a"]) => ([(1, 5), (2, 6)], [], [(0, "a")])
sorted(["bb", "a", "cc"], key = len, reverse = True) => ["bb", "cc", "a"]
min(3, 1, 2), max([3, 1]), max("a", "bb", "cc", key = len) => (1, 3, "bb")
[(a, b) for a, (b,) in [(1, [2]), (3, [4])] if a > 1] => [(3, 4)]
''',
    "ranges": r'''
list(range(3)), list(range(5, 0, -2)), len(range(2, 1)), range(9)[-1]
    => ([0, 1, 2], [5, 3, 1], 0, 8)
list(range(0, 20, 2)[1:6:2]), list(range(3)[::-1]), type(range(3)[1:])
    => ([2, 6, 10], [2, 1, 0], "range")
6 in range(0, 1 << 30, 3), 7 in range(0, 9, 3), 1 in range(3, 0, -1), "" in range(2)
    => (True, False, True, False)
range(0, 3, 2) == range(0, 4, 2), range(0) == range(5, 5), bool(range(0)) => (True, True, False)
''',
    "dicts": r'''
dict([(1, 2)], a = 3), dict({1: 2}), {1: 2} | {1: 3, 2: 4} => ({1: 2, "a": 3}, {1: 2}, {1: 3, 2: 4})
{1: 2}.get(1), {}.get(1), {}.get(1, 2), len({1: 2}), bool({}) => (2, None, 2, 1, False)
{1: 2}.keys(), {1: 2}.values(), {1: 2}.items() => ([1], [2], [(1, 2)])
after({1: 2}, "pop", 1), after({}, "pop", 1, 5), after({1: 2}, "clear")
    => ((2, {}), (5, {}), (None, {}))
after({1: 2, 3: 4}, "popitem"), after({}, "setdefault", 1, 2) => (((1, 2), {3: 4}), (2, {1: 2}))
after({1: 2}, "update", {1: 3}), updated("|", {1: 2}, {3: 4}) => ((None, {1: 3}), {1: 2, 3: 4})
{1: 2, 3: 4} == {3: 4, 1: 2}, {1: 2} == {2: 2}, (1, "a") in {(1, "a"): 0} => (True, False, True)
{n % 3: n for n in range(20)}, 1 in {1: 2}.keys() => ({0: 18, 1: 19, 2: 17}, True)
''',
    "sets": r'''
set(), set([2, 1, 2]), len(set([1])), 1 in set([1]), bool(set())
    => (set(), set([2, 1]), 1, True, False)
set([1, 2]) | set([3, 2]), set([1, 2]) & set([2]) => (set([1, 2, 3]), set([2]))
set([1, 2]) - set([2]), set([1, 2]) ^ set([3, 2]), set([1, 2]) == set([2, 1])
    => (set([1]), set([1, 3]), True)
set([1]).union([2], [3]), set([1, 2, 3]).difference([1], [2]) => (set([1, 2, 3]), set([3]))
set([1, 2]).intersection([2]), set([1]).symmetric_difference([2]) => (set([2]), set([1, 2]))
set([1]).isdisjoint([2]), set([1]).issubset([1, 2]), set([1]).issuperset([1, 2])
    => (True, True, False)
after(set([1]), "add", 2), after(set([1, 2]), "pop") => ((None, set([1, 2])), (1, set([2])))
after(set([1]), "discard", 2), after(set([1]), "remove", 1) => ((None, set([1])), (None, set()))
[updated(op, set([1, 2]), set([2, 3])) for op in "|&-^".elems()]
    => [set([1, 2, 3]), set([2]), set([1]), set([1, 3])]
''',
    "depsets": r'''
diamond("default"), diamond("postorder") == diamond("default") => ([1, 2, 3, 7, 4, 5, 6, 8], True)
diamond("preorder"), diamond("topological") => ([6, 3, 8, 1, 7, 2, 4, 5], [6, 8, 3, 7, 4, 5, 1, 2])
depset(), depset([1], order = "preorder") => (depset([]), depset([1], order = "preorder"))
bool(depset()), bool(depset([0])), type(depset()), dir(depset())
    => (False, True, "depset", ["to_list"])
depset([struct(a = 1), struct(a = 2), struct(a = 1)]).to_list() => [struct(a = 1), struct(a = 2)]
''',
    "json": r'''
json.encode([None, True, False, 1, 1.5, (), range(2), set([1])])
    => "[null,true,false,1,1.5,[],[0,1],[1]]"
json.encode({"b": struct(y = 1, x = 2), "a": {}}).replace('"', "'") => "{'a':{},'b':{'x':2,'y':1}}"
json.encode("a\"\\\n\001é") == r'"a\"\\\n\u0001é"' => True
json.decode('{"b": [1, 2.5, null, true], "a": "x"}') => {"b": [1, 2.5, None, True], "a": "x"}
json.decode("{", "other"), json.decode("", default = None) => ("other", None)
json.indent(' [1, { }, {"a\\"": [ ]}]') => "[\n\t1,\n\t{},\n\t{\n\t\t\"a\\\"\": []\n\t}\n]"
json.encode_indent([1], prefix = ">", indent = " ") => "[\n> 1\n>]"
dir(json) => ["decode", "encode", "encode_indent", "indent"]
''',
    "objects": r'''
struct(b = 1, a = 2), dir(struct(b = 1, a = 2)), struct(a = 1) == struct(a = 1)
    => (struct(a = 2, b = 1), ["a", "b"], True)
getattr(struct(a = 1), "b", 2), hasattr("", "split"), hasattr([], "split") => (2, True, False)
dir([]), dir(1) => (["append", "clear", "extend", "index", "insert", "pop", "remove"], [])
takes(1), takes(1, 4, 5, c = 6, d = 7) => ((1, 2, (), 3, {}), (1, 4, (5,), 6, {"d": 7}))
takes(*[1, 4], **{"c": 0}), print(), type(takes) => ((1, 4, (), 0, {}), None, "function")
Info(2).twice, raw_info(twice = 3).twice, Plain(a = 1).a, len({Plain: 1, Other: 2}) => (4, 3, 1, 2)
''',
}

# Bazel stops at each of these.
MISTAKES = r'''
1 // 0 => division by zero
1.0 % 0 => division by zero
1 << -1 => cannot be negative
1.0 | 1 => does not take float and int
~1.0 => does not take float
abs("a") => wants a number
int("09", 0) => cannot read
int("0x0x1", 16) => cannot read
int("1", 37) => cannot read
int("--1") => cannot read
int(1, 10) => cannot read this int
int(NAN) => must be finite
"%d" % INF => must be finite
float("1x") => cannot read
float("1e999") => cannot read
float([]) => cannot read this list
"a".index("b") => does not hold
"a".split("") => separator is empty
"a".partition("") => separator is empty
"a".splitlines(1) => True or False
"a".startswith(1) => a string is needed
"a".find(1) => wants a string
"a".find() => needs `sub`
"a".lower(1) => does not take these
"".join([1]) => join takes strings
"%s %s" % 1 => too few
"%s" % (1, 2) => too many
"%d" % "a" => does not suit
"{".format() => no partner
"{a}".format() => no value for {a}
"{} {0}".format(1) => both {} and {0}
[].pop() => out of range
[1].index(2) => does not hold
[1].remove(2) => does not hold
[1]["a"] => cannot index
[1][::0] => cannot be zero
[1]["a":] => must be integers
{}[1:] => has no slices
stored((1,), 0, 1) => cannot be changed
grow([1], "append", 1) => in a loop over it
grow({1: 2}, "clear") => in a loop over it
[1] < ["a"] => cannot compare
len(1) => has no length
list(1) => cannot loop
range(1, 2, 0) => cannot be zero
{}["a"] => has no key a
{[]: 1} => cannot be a key
{1: 1, 1.0: 2} => a key twice
{}.popitem() => is empty
dict([1, 2], [3]) => one argument at most
dict([(1,)]) => made of pairs
updated("|", {}, [(1, 2)]) => does not take dict and list
set([[]]) => cannot be a key
set().pop() => is empty
set().remove(1) => does not hold
set() + set() => does not take set and set
depset(order = "x") => has no order
depset(transitive = [[1]]) => takes depsets
json.decode("[1") => of the JSON is wrong
json.encode({1: 2}) => must be a string
json.encode(NAN) => cannot be JSON
json.indent("[") => is not JSON
json.indent('"') => is not JSON
struct().a => has no `a`
getattr(1, "a") => has no `a`
takes() => needs `a`
takes(1, a = 2) => twice
takes(1, **{1: 2}) => must be strings
takes(1, **[]) => needs a dict
takes(1, c = 1, **{"c": 2}) => given twice
stored(1, 2, 3, 4) => too many arguments
stored(1, 2, 3, d = 4) => has no parameter
(1)() => cannot be called
fail("no\nmore") => would fail here: no
'''

# These have a value in Bazel, but it cannot be known here.
UNKNOWN = r'''
opaque + 1.0
[opaque] == [1]
[opaque] < [1]
[1][opaque:]
opaque[1:]
1 in [opaque]
(1, opaque) in {}
struct(a = opaque) in {}
any([opaque])
sorted([1, opaque])
max([1], key = opaque)
zip([1], opaque)
"a".startswith((opaque,))
"%d" % opaque
dict(opaque)
dict([opaque])
dict(**opaque)
(lambda d: (d.update(**opaque), d))({})[1]
after([1], "extend", opaque)[1]
after([opaque], "remove", 1)[1]
stored([1], opaque, 2)
len(set([opaque]))
after(set(), "add", (opaque,))[1]
after(set(), "update", opaque)[1]
updated("-", set([1]), opaque)
depset([opaque]).to_list()
depset(transitive = [opaque]).to_list()
depset(order = "topological", transitive = [depset([1, 2])]).to_list()
json.encode({"a": [opaque]})
json.encode_indent([opaque])
json.encode(Label("//:a"))
json.decode("99999999999999999999", 0)
9223372036854775807 + 1
0xffffffffffffffffe
LEAST // -1
1 << 64
int("99999999999999999999")
int(1e30)
"%f" % 0.0000005
"%x" % -1
dir(Label("//:a"))
Label("//:a") < Label("//:b")
str(takes)
'''


def rows(table):
    return [line.split(" => ") for line in table.strip().replace("\n    =>", " =>").split("\n")]


def compute(vc, expressions):
    """Gives the repr of each that is known, by its index; and all that is unresolved."""
    calls = [f' http_archive(name = "{i}", url = "https://h/a", strip_prefix = repr(({text})))\n'
             for i, text in enumerate(expressions)]
    macros = LOAD + OPAQUE + HELPERS + "def f():\n" + "".join(calls)
    found, unresolved = find(vc, {"WORKSPACE": 'load(":a.bzl", "f")\nf()\n', "a.bzl": macros})
    return {int(name): d["strip_prefix"] for name, d in found.items()}, unresolved


@pytest.mark.parametrize("topic", VALUES)
def test_computes_values(vc, topic):
    expressions, expected = zip(*rows(VALUES[topic]))
    assert compute(vc, expressions) == (dict(enumerate(expected)), [])


def test_real_bazel_gives_the_same_values(tmp_path):
    expressions, expected = zip(*[row for table in VALUES.values() for row in rows(table)])
    lines = [f'print("value:", repr(({text})))\n' for text in expressions]
    tree = write_files(tmp_path / "tree", {"MODULE.bazel": "", "BUILD": 'load(":a.bzl", "Info")\n',
                                           "a.bzl": HELPERS + "".join(lines)})
    said = Bazel("9.0.0", tmp_path, bzlmod=True)(tree, "query", "//:*").stderr
    assert re.findall("value: (.*)", said) == list(expected)


@pytest.mark.parametrize("expression, message", rows(MISTAKES))
def test_says_where_bazel_would_stop(vc, expression, message):
    _, unresolved = compute(vc, [expression])
    assert message in unresolved[0]


@pytest.mark.parametrize("expression", UNKNOWN.strip().split("\n"))
def test_what_cannot_be_known_is_unresolved(vc, expression):
    values, unresolved = compute(vc, [expression])
    assert values == {}
    assert len(unresolved) == 1 and "the prefix of 0 is not known" in unresolved[0]


def test_frees_what_is_no_longer_used_and_keeps_the_rest(vc):
    """In all this makes more values than the limit of 512 MiB would hold."""
    macros = LOAD + """
def litter():
    for _ in range(30):
        waste = [("x" * 100 + str(i)) * 600 for i in range(6)]
    return [len(waste)]

def counter(start):
    seen = [start + "!"]
    return lambda: (litter(), seen)[1][0]

def f():
    table = {"k%d" % i: [counter("v%d" % i)] for i in range(10)}
    for key in sorted(table, key = lambda k: (litter(), k)):
        urls = ["https://h/" + key + "/" + table.pop(key).pop()() + str(litter()[0])]
        http_file(name = key, urls = urls)
"""
    found, _ = find(vc, {"WORKSPACE": 'load(":a.bzl", "f")\nf()\n', "a.bzl": macros})
    assert urls(found) == {f"k{i}": f"https://h/k{i}/v{i}!6" for i in range(10)}
    if not SANITIZED:
        limit = (150 << 20,) * 2
        subprocess.run([PROGRAM, "deps", vc.folder / "tree", "--offline", "--cache", vc.cache],
                       check=True, capture_output=True,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, limit))
