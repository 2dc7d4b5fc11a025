"""The recipe format: what it means, what it refuses, and its schema."""

import json
import re

import jsonschema
import pytest
import yaml

from support import ROOT, archive_source, read_files, write_files, write_recipe

HASH = "a" * 64
SCHEMA = json.loads((ROOT / "docs/recipe.schema.json").read_text())
EVERY_KEY = ROOT / "tests/fuzz/seeds/recipe/every-key.yaml"


def line(text, **keys):
    return {"append": "log", "text": text, **keys}


@pytest.fixture
def source(tmp_path):
    return archive_source(tmp_path / "a.tgz", {"log": "start\n"})


@pytest.fixture
def applied(vc, tmp_path):
    """Applies a recipe, and gives the lines that its steps added."""
    def run(*arguments, **options):
        vc("apply", *arguments, **options)
        return (tmp_path / "a/log").read_text().splitlines()[1:]
    return run


def test_values_are_text_with_version_and_options_filled_in(tmp_path, source, applied):
    (tmp_path / "vendor.yaml").write_text(f"""
options: {{flavour: no}}
sources:
  a:
    version: 2.10
    archive: a.tgz
    sha256: {source["sha256"].upper()}
    steps:
      - append: log
        text: ${{version}} ${{flavour}} ${{arch}} ${{other}} $${{version}} $${{other}}
""")
    assert applied("--set", "arch=${version}") == [
        "2.10 no ${version} ${other} ${version} $${other}"]


@pytest.mark.parametrize("settings, expected", [
    (["os=windows"], []),
    (["os=Linux", "arch=arm64", "gpu=rocm"], ["any", "both"]),
    (["os=linux", "arch=x86_64", "gpu=cuda"], ["any"]),
])
def test_when_needs_every_option_and_any_value(tmp_path, source, applied, settings, expected):
    steps = [line("any", when={"gpu": ["cuda", "rocm"]}),
             line("both", when={"os": "linux", "arch": "aarch64"})]
    write_recipe(tmp_path / "vendor.yaml", {"a": {**source, "steps": steps}}, options={"gpu": "no"})
    assert applied(*(f"--set={s}" for s in settings)) == expected


def test_a_value_that_no_when_names_gets_a_notice(vc, tmp_path, source):
    steps = [line("x", when={"o": "yes"})]
    write_recipe(tmp_path / "vendor.yaml", {"a": {**source, "steps": steps}}, options={"o": "no"})
    assert [value for value in ("yes", "no", "true")
            if "no `when` names" in vc("apply", "--set", f"o={value}").stderr] == ["true"]


def test_extends_overrides_appends_drops_and_replaces(tmp_path, source, applied):
    steps = [line(name, name=name) for name in ("one", "two", "three")]
    steps += [line("${tone} ${version}"), line("off", name="off", when={"tone": "never"})]
    write_recipe(tmp_path / "base/base.yaml",
                 {"a": {**source, "archive": "../a.tgz", "version": "1", "steps": steps},
                  "gone": source}, options={"tone": "low", "kept": "yes"})
    own = [line("${kept}", name="two"), line("first", replaces="one")]
    write_recipe(tmp_path / "vendor.yaml", {"a": {"version": "2", "steps": own}, "gone": None},
                 extends="base/base.yaml", drop=["two", "off"], options={"tone": "high"})
    assert applied() == ["first", "three", "high 2", "yes"]
    assert not (tmp_path / "gone").exists()


def test_each_file_finds_its_own_step_files(vc, tmp_path, source):
    write_files(tmp_path, {"base/patches/x": "base", "site/x": "site", ".git/HEAD": ""})
    write_recipe(tmp_path / "base/r.yaml", {"a": {**source, "steps": [{"copy": "x", "to": "1"}]}},
                 patch_dir="patches")
    write_recipe(tmp_path / "site/r.yaml", {"a": {"steps": [{"copy": "x", "to": "2"}]}},
                 extends="../base/r.yaml")
    vc("apply", "site/r.yaml")
    assert read_files(tmp_path / "a") == {"log": "start\n", "1": "base", "2": "site"}


def test_a_source_that_changes_kind_forgets_its_pin(vc, tmp_path, source):
    write_recipe(tmp_path / "base.yaml", {"a": {"git": "nowhere", "commit": "c" * 40, "ref": "v1"}})
    write_recipe(tmp_path / "vendor.yaml", {"a": source}, extends="base")
    vc("apply")
    assert read_files(tmp_path / "a") == {"log": "start\n"}


def test_each_patch_of_a_series_is_a_step(vc, tmp_path, source):
    def creates(path):
        return f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n"
    write_files(tmp_path, {"q/series": "one.patch\n# no\nsub/two.patch -p0\nthree.patch\n",
                           "q/one.patch": creates("b/one"), "q/sub/two.patch": creates("two")})
    write_recipe(tmp_path / "vendor.yaml",
                 {"a": {**source, "drop": "three.patch", "steps": [{"series": "q/series"}]}})
    vc("apply")
    assert sorted(read_files(tmp_path / "a")) == ["log", "one", "two"]


def test_names_are_looked_up_nearest_first(vc, tmp_path, source):
    write_recipe(tmp_path / "recipes/both.yaml", {"a": source}, description="here")
    write_recipe(tmp_path / "site/both.yaml", {"a": source}, description="hidden")
    write_recipe(tmp_path / "site/demo.yml", {}, description="wraps\nit", extends="demo")
    write_files(tmp_path, {"site/broken.yaml": "sourcez: {}"})
    env = {"VENDORCTL_RECIPES": f"nowhere:{tmp_path}/site"}
    found = {r["name"]: r for r in vc.json("list", env=env)["recipes"]}
    assert found["both"]["description"] == "here"
    assert (found["demo"]["sources"], found["demo"]["shipped"]) == (["demo"], False)
    assert found["tensorflow-2.13"]["shipped"]
    run = vc("list", env=env)
    assert re.search(r"^demo +wraps it$", run.stdout, re.M) and "broken.yaml:1" in run.stderr
    assert 'did you mean "both"' in vc("apply", "bath", exit=2).stderr


@pytest.mark.parametrize("save", [
    lambda text: b"\xef\xbb\xbf" + text.encode(),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "  \n").rstrip().encode(),
    lambda text: f"---\n{text}...\n".encode(),
    lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode(),
])
def test_files_as_people_save_them_mean_the_same(tmp_path, source, applied, save):
    path = write_recipe(tmp_path / "vendor.yaml", {"a": {**source, "steps": [line("é/😀")]}})
    path.write_bytes(save(path.read_text()))
    assert applied() == ["é/😀"]


def bomb(levels):
    return "- &a0 [x, x]\n" + "".join(f"- &a{i + 1} [*a{i}, *a{i}]\n" for i in range(levels))


@pytest.mark.parametrize("text, message", [
    ("", ":1: the recipe has no `sources`"),
    ("- a", ":1: this is not a recipe"),
    ("format: 2\nfuture: key", ":1: this vendorctl reads `format: 1`"),
    ("format: 1\nSources: {}", ':2: unknown key "Sources"\nhint: did you mean "sources"'),
    ("sources:\n  a: {}\n  a: {}", ':3: the key "a" is repeated'),
    ("sources:\n\ta: {}", "indent with spaces"),
    ("sources: {a: {archive: x-${version}}}", "in quotes"),
    ("sources: {a: {exclude: [!x y]}}", "starts with ! in quotes"),
    ("sources: {a: {exclude: [*a]}}", "starts with * in quotes"),
    ("format: 1\n---\nformat: 1", ":2: a second YAML document"),
    ("format: 1".encode("utf-16"), "UTF-16"),
    (b"format: 1\ndescription: caf\xe9 x\n", ":2: invalid trailing UTF-8"),
    ('description: "\\0"', "NUL"),
    ("extends: vendor.yaml", ":1: `extends` goes in a circle"),
    ("extends: dmeo", ':1: there is no recipe called "dmeo"\nhint: did you mean "demo"'),
    ("extends: demo\ndrop: [fix-greting.patch]", 'did you mean "fix-greeting.patch"'),
    ("extends: demo\nsources: {b: {file: b, sha256: %s, into: demo}}" % HASH, "is the folder of"),
    ("sources: {..: {file: b, sha256: %s}}" % HASH, "no folder inside the output"),
    pytest.param("a: " + "[" * 100000, "nested deeper than the limit", id="deep"),
    pytest.param(bomb(40), "more values than the limit", id="aliases"),
    pytest.param("#" * (17 << 20), "limit of 16 MiB", id="big"),
    pytest.param("options: {a: %s}\nsources: {a: {version: '%s'}}" % ("x" * 9000, "${a}" * 9000),
                 "limit of 16 MiB", id="filled"),
])
def test_a_bad_file_is_refused_with_its_cause(vc, tmp_path, text, message):
    write_files(tmp_path, {"vendor.yaml": text})
    assert message in vc("apply", exit=2).stderr


@pytest.mark.parametrize("keys, message, in_schema", [
    ({"sha265": HASH}, 'did you mean "sha256"', True),
    ({"sha256": "abc"}, "takes 64 hex digits", True),
    ({"git": "x", "commit": "c" * 40}, "`git` does not go with `archive`", True),
    ({"into": "../x"}, "stays inside", True),
    ({"into": "/x"}, "stays inside", True),
    ({"into": "."}, "stays inside", True),
    ({"into": "x/.git"}, "stays inside", True),
    ({"steps": {"patch": "x"}}, "takes a list", True),
    ({"steps": [{"pach": "x"}]}, 'did you mean "patch"', True),
    ({"steps": [{"why": "x"}]}, "a step needs one of", True),
    ({"steps": [{"patch": "x", "copy": "y"}]}, "start each step", True),
    ({"steps": [{"patch": "x", "strip": -1}]}, "a whole number", True),
    ({"steps": [{"copy": "x"}]}, "`to` is missing", True),
    ({"steps": [{"backport": "main"}]}, "a commit id", True),
    ({"steps": [{"replace": "x", "old": "a", "new": "", "count": 0}]}, "above 0", True),
    ({"dependencies": {"d": {"skip": "maybe"}}}, "true or false", True),
    ({"dependencies": {"d": {"vendor": "../d"}}}, "stays inside", True),
    ({"dependencies": {"d": {"pin": {"archive": "x"}}}}, "needs its `sha256`", False),
    ({"archive": "x-${version}.tgz"}, "has no `version`", False),
    ({"steps": [{"patch": "http://127.0.0.1:1/x"}]}, "needs its `sha256`", False),
    ({"steps": [{"bazel": "BUILD", "add": {}}]}, "`target` or `variable`", False),
    ({"steps": [{"series": "none"}]}, "no series file", False),
    ({"steps": [line("x", when={"arc": "x"})]}, 'did you mean "arch"', False),
    ({"steps": [line("x", replaces="y")]}, "no earlier step", False),
    ({"steps": [line("x", fixed_by={"in": "b", "commit": "c" * 40})]}, "no source", False),
])
def test_a_bad_value_is_refused_with_its_line(vc, tmp_path, keys, message, in_schema):
    path = write_recipe(tmp_path / "vendor.yaml", {"a": {"archive": "x", "sha256": HASH, **keys}})
    stderr = vc("apply", exit=2).stderr
    assert message in stderr and re.search(r"vendor\.yaml:\d+: ", stderr)
    valid = jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(path.read_text()))
    assert valid != in_schema


@pytest.mark.parametrize("flag", ["only=dmeo", "source=dmeo=.", "upstream=shuot=.", "set=oz=x"])
def test_a_flag_that_names_nothing_is_refused(vc, flag):
    assert "did you mean" in vc("apply", "demo", f"--{flag}", exit=2).stderr


def test_too_many_mixes_are_refused(vc, tmp_path, source):
    options = {f"o{i}": "no" for i in range(11)}
    steps = [line("x", when={name: "yes"}) for name in options]
    write_recipe(tmp_path / "vendor.yaml", {"a": {**source, "steps": steps}}, options=options)
    assert "limit of 1024" in vc("fetch", exit=2).stderr
    vc("fetch", "--set", "o0=yes")


def test_the_published_schema_is_the_loaders(vc):
    assert vc.json("schema") == SCHEMA, "run: vendorctl schema > docs/recipe.schema.json"
    jsonschema.Draft7Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("path", [EVERY_KEY, *ROOT.glob("recipes/*.yaml")], ids=lambda p: p.stem)
def test_loader_and_schema_both_accept(vc, path):
    jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)
    listed = vc.json("list", env={"VENDORCTL_RECIPES": str(path.parent)})["recipes"]
    assert str(path) in [recipe["path"] for recipe in listed]


def test_the_manual_has_every_key():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema.get("properties", ())
        if isinstance(schema, (dict, list)):
            for part in schema.values() if isinstance(schema, dict) else schema:
                yield from keys(part)
    manual = "".join((ROOT / f"man/vendorctl-{page}.5").read_text() for page in ("recipe", "steps"))
    documented = {word for words in re.findall(r"Cm (.*)", manual) for word in words.split()}
    assert set(keys(SCHEMA)) <= documented
