"""What `deps` finds in a WORKSPACE and the files that it loads."""

import json
import xml.etree.ElementTree as xml

import pytest

from bazel import Bazel
from support import Link, sha256, write_files, write_tar

TOOLS = "@bazel_tools//tools/build_defs/repo"
LOAD = f'load("{TOOLS}:http.bzl", "http_archive", "http_file", "http_jar")\n'
MAYBE = f'load("{TOOLS}:utils.bzl", "maybe")\n'
OPAQUE = 'load("@other//:defs.bzl", "opaque")\n'
A, B = "a" * 64, "b" * 64


def find(vc, files, *flags):
    """Gives the dependencies by name, and the unresolved as "file:line: reason"."""
    files = {"WORKSPACE": files} if isinstance(files, (str, bytes)) else files
    found = vc.json("deps", write_files(vc.folder / "tree", files), "--offline", *flags)
    return ({d["name"]: d for d in found["dependencies"]},
            [f"{u['file']}:{u['line']}: {u['reason']}" for u in found["unresolved"]])


def urls(found):
    return {name: " ".join(d["urls"]) for name, d in found.items()}


def test_follows_loads_and_macros_to_the_call_that_holds_the_pin(vc):
    found, unresolved = find(vc, {
        "WORKSPACE": 'load("@//tools:deps.bzl", setup = "deps")\nsetup("lib")\n',
        "tools/BUILD": "", "tools/fix.patch": "",
        "tools/deps.bzl": 'load(":sub/forge.bzl", "forge")\n\ndef deps(name):\n'
                          f'    forge(name, "1.2", sha256 = "{A}",\n'
                          '          patches = [Label(":fix.patch")])\n',
        "tools/sub/forge.bzl": LOAD + 'load(":host.bzl", "HOST")\n'
        'def forge(name, version, **kwargs):\n'
        '    top = "{}-{v}".format(name, v = version)\n'
        '    http_archive(name = name, url = "%s/%s.zip" % (HOST, top),\n'
        '                 strip_prefix = top, **kwargs)\n',
        "tools/host.bzl": Link("sub/real.bzl"), "tools/sub/real.bzl": 'HOST = "https://h"\n'})
    assert found["lib"].items() >= {
        "system": "bazel", "kind": "archive", "urls": ["https://h/lib-1.2.zip"], "sha256": A,
        "strip_prefix": "lib-1.2", "patches": [":fix.patch"], "file": "tools/deps.bzl",
        "line": 4}.items()
    assert unresolved == []


def test_knows_bazels_own_rules(vc):
    found, unresolved = find(vc, LOAD + f"""
load("{TOOLS}:git.bzl", "git_repository", "new_git_repository")
load("{TOOLS}:java.bzl", "java_import_external")
load("{TOOLS}:jvm.bzl", "jvm_maven_import_external")
http_archive(name = "both", url = "u0", urls = ["u1"], integrity = "sha256-{'A' * 43}=")
http_file(name = "file", urls = ["f"], sha256 = "{A}")
http_jar(name = "jar", url = "j")
git_repository(name = "pinned", remote = "r", commit = "c")
new_git_repository(name = "tagged", remote = "r", tag = "v1", build_file_content = "#")
java_import_external(name = "java", jar_urls = ["a.jar"], jar_sha256 = "{A}", licenses = [],
                     srcjar_urls = ["x/s.jar"], srcjar_sha256 = "{B}")
jvm_maven_import_external(name = "maven", artifact = "g.h:id:1.0", server_urls = ["m/"])
local_repository(name = "local", path = "/elsewhere")
bind(name = "alias", actual = "@both//:x")
""")
    assert {n: (d["kind"], d["urls"] or d["git"], d["sha256"] or d["commit"] or d["ref"])
            for n, d in found.items()} == {
        "both": ("archive", ["u0", "u1"], "0" * 64), "file": ("file", ["f"], A),
        "jar": ("file", ["j"], None), "pinned": ("git", "r", "c"), "tagged": ("git", "r", "v1"),
        "java": ("file", ["a.jar"], A), "java/s.jar": ("file", ["x/s.jar"], B),
        "maven": ("file", ["m/g/h/id/1.0/id-1.0.jar"], None)}
    assert unresolved == []


RULES = """
def _fetch(ctx, where):
    ctx.download_and_extract(where, sha256 = ctx.attr.digest, stripPrefix = ctx.name)

def _own(ctx):
    _fetch(ctx, ctx.getenv("HOST", "https://h/") + ctx.attr.version + ".zip")
    for fix in ctx.attr.fixes:
        ctx.patch(fix, 2)

own = repository_rule(_own, attrs = {
    "version": attr.string(default = "1"), "digest": attr.string(), "fixes": attr.label_list()})
shell = repository_rule(lambda ctx: ctx.execute(["./get", ctx.attr.url]),
                        attrs = {"url": attr.string(), "sha256": attr.string()})
probe = repository_rule(lambda ctx: ctx.file("BUILD", ctx.execute(["uname"]).stdout))
host = repository_rule(lambda ctx: ctx.download("https://h/" + ctx.os.name))
gated = repository_rule(lambda ctx: ctx.os.environ.get("GET") and ctx.download("https://h/x"))
locked = repository_rule(lambda ctx: ctx.download(**json.decode(ctx.read(Label("//:pin.json")))))
"""


def test_knows_a_projects_rule_by_what_it_does(vc):
    found, unresolved = find(vc, {
        "rules.bzl": RULES, "pin.json": json.dumps({"url": "https://h/locked", "sha256": B}),
        "WORKSPACE": 'load(":rules.bzl", "gated", "host", "locked", "own", "probe", "shell")\n'
                     f'own(name = "own", digest = "{A}", fixes = ["//:a.patch"])\n'
                     f'shell(name = "shell", url = "https://h/s", sha256 = "{B}")\n'
                     'probe(name = "probe")\nhost(name = "host")\ngated(name = "gated")\n'
                     'locked(name = "locked")\n'})
    assert urls(found) == {"own": "https://h/1.zip", "shell": "https://h/s",
                           "locked": "https://h/locked"}
    assert found["own"].items() >= {"sha256": A, "strip_prefix": "own",
                                    "patches": ["//:a.patch"]}.items()
    assert [line.split(": ")[0] for line in unresolved] == ["WORKSPACE:5", "WORKSPACE:6"]


@pytest.mark.parametrize("more, said", [
    ('if ctx.getenv("MORE"):\n        _get(ctx, "two")', "x may also download two"),
    ('if "MORE" in ctx.os.environ:\n        _get(ctx, ctx.os.environ["MORE"])', "environment"),
    ('ctx.execute(["curl", "two"])', "x runs a program"),
    ('if ctx.getenv("LOUD"):\n        ctx.execute(["echo"])', None),
])
def test_a_rules_further_download_is_not_passed_over(vc, more, said):
    found, unresolved = find(vc, {
        "WORKSPACE": 'load(":r.bzl", "own")\nown(name = "x")\n',
        "r.bzl": 'def _get(ctx, url):\n    ctx.download(url)\n'
                 f'def _own(ctx):\n    _get(ctx, ctx.getenv("URL", "one"))\n    {more}\n'
                 'own = repository_rule(_own)\n'})
    assert urls(found) == {"x": "one"}
    assert [said in line for line in unresolved] == [True] * bool(said)


def repeated(url):
    guard = ('def guarded(**kwargs):\n'
             '    if kwargs["name"] not in native.existing_rules().keys():\n'
             '        http_archive(**kwargs)\n')
    calls = [f'{rule}name = "{name}", url = "{url(version)}", build_file_content = "#")\n'
             for rule, name, version in [
                 *(("http_archive(", name, 1) for name in "abcd"), ("http_archive(", "a", 2),
                 ("maybe(http_archive, ", "b", 2), ("guarded(", "c", 2), ("http_archive(", "d", 2)]]
    return {"BUILD": "", "guard.bzl": LOAD + guard, "empty.bzl": "X = 1\n",
            "WORKSPACE": LOAD + MAYBE + 'load(":guard.bzl", "guarded")\n' + "".join(calls[:-1])
            + 'load(":empty.bzl", "X")\n' + calls[-1]}


def test_a_repeated_name_means_what_bazel_takes_it_to(vc):
    assert urls(find(vc, repeated(str))[0]) == {"a": "2", "b": "1", "c": "1", "d": "1"}


@pytest.mark.parametrize("version", ["5.4.1", "7.7.1"])
def test_bazel_fetches_the_same_of_a_repeated_name(vc, version):
    bazel = Bazel(version, vc.folder / "bazel")
    url = {v: f"file://{write_tar(vc.folder / f'{v}.tar.gz', {'v': str(v)}, '')}" for v in (1, 2)}
    found, _ = find(vc, repeated(url.get))
    fetched = bazel.fetch(vc.folder / "tree", *found)
    assert urls(found) == {n: url[int((path / "v").read_text())] for n, path in fetched.items()}


@pytest.mark.parametrize("body, line, reason", [
    ("opaque()", 4, "opaque() may download"),
    ('opaque.deps(name = "x")', 4, 'opaque.deps(name = "x")'),
    ('maybe(opaque, name = "x")', 4, "@other"),
    ('http_archive(name = "x", url = "u/" + opaque)', 4, "the URL of x"),
    ('http_archive(name = "x", urls = ["u", opaque])', 4, "the URL of x"),
    ('http_archive(name = "x", url = "u", sha256 = opaque["x"])', 4, "the hash of x"),
    ('http_archive(name = "x", url = "u", strip_prefix = "%s" % opaque)', 4, "the prefix of x"),
    ('http_archive(name = opaque, url = "u")', 4, "the name of"),
    ('http_archive(name = "x", **opaque)', 4, "@other"),
    ('if opaque:\n        http_archive(name = "x", url = "u")', 5, "whether x"),
    ('if opaque:\n        return\n    http_archive(name = "x", url = "u")', 6, "whether x"),
    ('[http_archive(name = "x", url = "u") for _ in opaque]', 4, "whether x"),
    ('opaque or http_archive(name = "x", url = "u")', 4, "whether x"),
    ('u = "1"\n    if opaque:\n        u = "2"\n    http_archive(name = "x", url = u)', 7, "URL"),
    ('u = ["1"]\n    if opaque:\n        u.append("2")\n    http_archive(name = "x", urls = u)', 7,
     "URL"),
    ('for i in range(1 << 40):\n        if opaque:\n            break\n'
     '    http_archive(name = "x", url = str(i))', 7, "URL"),
    ('http_archive(name = "x", url = {}["u"])', 4, "no key u"),
    ('fail("too old")', 4, "too old"),
    ("deps()", 4, "recursion"),
    ("undefined()", 4, "`undefined` is not defined"),
])
def test_what_is_not_known_is_listed_and_never_guessed(vc, body, line, reason):
    found, unresolved = find(vc, {
        "WORKSPACE": LOAD + 'load(":a.bzl", "deps")\ndeps()\nhttp_file(name = "next", url = "u")\n',
        "a.bzl": f"{LOAD[:-1]}; {MAYBE}{OPAQUE}def deps():\n    {body}\n"})
    assert list(found) == ["next"]
    assert any(u.startswith(f"a.bzl:{line}: ") and reason in u for u in unresolved), unresolved


def test_doubt_ends_with_its_branch(vc):
    found, unresolved = find(vc, {"WORKSPACE": 'load(":a.bzl", "deps")\ndeps()\n',
                                  "a.bzl": LOAD + OPAQUE + """
UNUSED = opaque(1)
def deps():
    if opaque:
        fail("too old")
    for x in [1, 2]:
        if opaque:
            continue
    http_archive(name = "x", url = "u", build_file_content = opaque.replace("a", "b"))
"""})
    assert (urls(found), unresolved) == ({"x": "u"}, [])


@pytest.mark.parametrize("files, message", [
    ({"a.bzl": "def f(:\n"}, "a.bzl:1: expected a name"),
    ({"a.bzl": "x = 1\ny = “a”\n"}, "a.bzl:2: unexpected byte 0xe2"),
    ({"a.bzl": "f = 1\n".encode("utf-16")}, "UTF-16"),
    ({"a.bzl": "# old\rf = 1\r"}, "bare CR"),
    ({"a.bzl": "g = 1\n"}, "WORKSPACE:2: :a.bzl does not define `f`"),
    ({}, "WORKSPACE:2: //:a.bzl is not there"),
    ({"a.bzl": 'load(":b.bzl", "f")\n', "b.bzl": 'load(":a.bzl", "f")\n'}, "cycle"),
])
def test_a_broken_file_hides_only_its_own_downloads(vc, files, message):
    found, unresolved = find(vc, {
        "WORKSPACE": LOAD + 'load(":a.bzl", "f")\nf()\nhttp_file(name = "x", url = "u")\n',
        **files})
    assert list(found) == ["x"] and message in "\n".join(unresolved)


@pytest.mark.parametrize("save", [
    lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip,
    lambda text: text.replace("\n", " \t\n"), lambda text: text.replace("    ", "\t")])
def test_reads_files_as_people_save_them(vc, save):
    found, unresolved = find(vc, {
        "WORKSPACE.bazel": save('load(":a.bzl", "f")\nf()\n'), "WORKSPACE": "not read(",
        "a.bzl": save(LOAD + 'def f():\n    """Café.\n    """\n\n'
                      '    http_file(name = "x", url = "é")\n')})
    assert (urls(found), found["x"]["line"], unresolved) == ({"x": "é"}, 6, [])


def test_follows_loads_into_folders_of_the_tree(vc):
    found, unresolved = find(vc, {
        "WORKSPACE": 'workspace(name = "top")\nlocal_repository(name = "sub", path = "./x/sub/")\n'
                     'load("@sub//:deps.bzl", "deps")\ndeps()\n',
        "url.bzl": 'URL = "u"\n',
        "x/sub/deps.bzl": LOAD + 'load("@top//:url.bzl", "URL")\n'
        'def deps():\n    http_file(name = "x", url = URL)\n'})
    assert (found["x"]["file"], found["x"]["urls"], unresolved) == ("x/sub/deps.bzl", ["u"], [])


def test_recursive_follows_loads_into_patched_downloads(vc):
    rules = write_tar(vc.folder / "rules.tar.gz", {
        "deps.bzl": LOAD + MAYBE + 'load("@alias//:v.bzl", "V")\ndef deps():\n'
        '    [maybe(http_file, n, url = n + V) for n in ("ours", "theirs")]\n',
        "v.bzl": 'V = "1"\n'})
    broken = write_files(vc.folder, {"broken.zip": "no archive"}) / "broken.zip"
    files = {"v.patch": '--- v.bzl\n+++ v.bzl\n@@ -1 +1 @@\n-V = "1"\n+V = "2"\n', "BUILD": "",
             "WORKSPACE": LOAD + f"""\
http_archive(name = "rules", url = "file://{rules}", sha256 = "{sha256(rules)}",
             strip_prefix = "top", patches = ["//:v.patch"], repo_mapping = {{"@alias": "@rules"}})
http_archive(name = "gone", url = "file://{broken}", sha256 = "{sha256(broken)}")
http_file(name = "ours", url = "ours")
load("@rules//:deps.bzl", "deps")
load("@gone//:deps.bzl", "more")
deps()
more()
"""}
    found, unresolved = find(vc, files)
    assert "theirs" not in found and "--recursive" in unresolved[0]
    found, unresolved = find(vc, files, "--recursive")
    assert (found["ours"]["urls"], found["theirs"]["urls"]) == (["ours"], ["theirs2"])
    assert found["theirs"]["via"] == "rules"
    assert len(unresolved) == 1 and "@gone cannot be had" in unresolved[0]


@pytest.mark.parametrize("text, limit", [
    ("[0 for a in range(1 << 40) if not a]", "limit"),
    ('x = "ab" * (1 << 40)', "MiB"),
    ("x = list(range(1 << 40))", "steps"),
    ('x = ["a"]\n' + "x = [x, x]\n" * 60 + "str(x)", "limit"),
    ("x = []\nx.append(x)\nstr(x)", "nesting"),
    ("x = " + "[" * 100000, "nested"),
    ("x = a" + ".b" * 100000, "nested"),
    ("x = " + "not " * 100000, "nested"),
    ("".join(f"def f{i}(): f{i + 1}()\n" for i in range(2000)) + "f0()", "nesting"),
], ids=range(9))
def test_refuses_starlark_past_a_limit(vc, text, limit):
    said = vc("deps", write_files(vc.folder / "tree", {"WORKSPACE": text}), exit=1).stderr
    assert "WORKSPACE:" in said and limit in said


def test_common_idioms_stay_far_from_the_limits_at_scale(vc):
    """Were any of them quadratic, it would pass the limit on steps or memory."""
    found, _ = find(vc, {"WORKSPACE": 'load(":a.bzl", "f")\nf()\n', "a.bzl": LOAD + """
def f():
    text, items, table = "", [], {}
    for i in range(60000):
        text += "piece"
        items = items + [i]
        table[i] = i
    for i in range(60000):
        items.append(items.pop(0) + items.pop())
        items.append(table.popitem()[0])
    for i in range(10000):
        if "r%d" % i not in native.existing_rules().keys():
            http_file(name = "r%d" % i, url = str(len(text) + len(items) + len(table)))
"""})
    assert len(found) == 10000 and found["r9999"]["urls"] == ["360000"]


EXPRESSIONS = r"""
-7 // 2, -7 % 2, 7 % -2, 1 << 4 | 3 & 6 ^ 1, ~5, 0x1f + 0o17, 2 * 3 + 4 * -5, 1 - 2 - 3
not 1 == 2, 1 if [] else 2, "" or "b" and "c", 3 not in [1, 2], "bc" in "abcd", (1, 2) < (1, 3)
"abcdef"[1:-1], "abcdef"[::-2], [1, 2, 3, 4][-3:], [1, 2, 3][5:0:-1], "abc"[-1], (1,) + (2,)
"ab" * 2
"%s %r %d %x%%" % ("a", "b", -3, 255), "%s" % [1, None], "{1}{0}{k}{{}}".format(1, 2, k = True)
"a.b.c".split(".", 1), "a.b.c".rsplit(".", 1), "a..".split("."), "a\nb\n".splitlines()
"-".join(["a", "b"])
"a=b=c".partition("="), "a=b=c".rpartition("="), "a".rpartition("="), "aXa".replace("a", "bb", 1)
"ab".replace("", "-")
" a ".strip(), "xxaxx".lstrip("x"), "xxaxx".rstrip("x"), "v1".removeprefix("v")
"a.zip".removesuffix(".zip")
"aB c".upper(), "aB c".lower(), "aB c".title(), "aB".capitalize(), "12".isdigit(), "a1".islower()
"".isalpha()
"abab".find("b", 2), "abab".rfind("a"), "abab".count("ab"), "abab".index("ba"), "a".find("z")
"ab".elems()[1]
"abc".startswith(("x", "ab")), "abc".endswith("b", 0, 2), r"a\n\"", '\101\t', len("a" + 'b')
hash("abc")
[x * y for x in range(1, 4) if x != 2 for y in (1, 10)]
{k: v for k, v in [("a", 1), ("b", 2), ("a", 3)]}
sorted(["b", "C", "a"], key = lambda s: s.lower(), reverse = True), min(3, 1, 2), max(["a", "bb"])
zip([1, 2], "ab".elems()), enumerate(["a"], 1), reversed([1, 2]), list(range(5, 0, -2)), any([0, 1])
all([])
dict([(1, 2)], a = 3), {"a": 1} | {"a": 2, "b": 3}, {(1, "a"): 2}[(1, "a")], {"a": 1}.get("b", 2)
{1: 2}.items()
int("-12"), int("ff", 16), int(True), bool([]), type(()), type({}), struct(a = 1).a
dir(struct(b = 1, a = 2))[:2]
getattr(struct(), "a", 5), hasattr("", "split"), Label("//a/b").name, Label("//a/b:c/d").package
arguments(1), arguments(1, 2, 3, c = 4, z = 5), arguments(*[1, 2], **{"c": 3}), mutated(), loops()
closure()
""".strip().splitlines()

FUNCTIONS = """
def arguments(a, b = "b", *rest, c = None, **more):
    return a, b, rest, c, more

def mutated():
    a = [1, 2]
    same, longer, other = a, a + [3], a + [4]
    a += [5]
    longer[0] = 9
    other.insert(1, other.pop())
    other.remove(1)
    d = {"x": 1, "y": 2}
    d["x"] += d.setdefault("z", 7) + d.pop("y")
    d.update({"w": 0}, y = 1)
    return same, longer, other, d

def loops():
    seen = []
    for i, (a, b) in enumerate([(1, 2), (3, 4), (5, 6), (7, 8)]):
        if i == 0:
            continue
        elif i == 3:
            break
        else:
            seen.append(a + b)
    return seen

def closure():
    x = [1]
    def add(y): return x[0] + y
    x[0] = 2
    return add(1)
"""


def test_computes_what_bazel_computes(vc):
    bazel = Bazel("6.5.0", vc.folder / "bazel")
    calls = "".join(f'    http_file(name = "e{i}", urls = [repr([{text}])])\n'
                    for i, text in enumerate(EXPRESSIONS))
    found, unresolved = find(vc, {"WORKSPACE": 'load(":a.bzl", "f")\nf()\n', "BUILD": "",
                                  "a.bzl": f"{LOAD}{FUNCTIONS}def f():\n{calls}"})
    rules = xml.fromstring(bazel(vc.folder / "tree", "query", "--output=xml",
                                 " + ".join(f"//external:{name}" for name in found)).stdout)
    assert (unresolved, len(found)) == ([], len(EXPRESSIONS))
    assert urls(found) == {
        rule.get("name").split(":")[1]: rule.find("list[@name='urls']")[0].get("value")
        for rule in rules}


@pytest.mark.parametrize("width, heads", [
    (120, "NAME SYSTEM KIND VERSION NOTES DECLARED AT"), (80, "NAME VERSION NOTES DECLARED AT"),
    (65, "NAME VERSION NOTES"), (20, "NAME NOTES")])
def test_a_narrow_table_keeps_names_whole(vc, width, heads):
    names = [f"com_example_{n}_a_rather_long_library_name" for n in range(3)]
    tree = write_files(vc.folder / "tree", {"WORKSPACE": LOAD + "".join(
        f'http_archive(name = "{name}", url = "https://h/{name}.zip", sha256 = "{A}")\n'
        for name in names)})
    lines = vc("deps", tree, env={"COLUMNS": str(width)}).stdout.splitlines()[:4]
    assert lines[0].split() == heads.split()
    assert [line.split()[0] for line in lines[1:]] == names
    assert max(map(len, lines)) <= max(width, len(names[0] + "  NOTES"))
