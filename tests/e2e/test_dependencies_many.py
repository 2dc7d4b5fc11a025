"""A long list of `dependencies:` is carried out in groups, with the result of one at a time."""

import random

import pytest

from support import commit, git, read_files
from test_dependencies import CARRIED, LOAD, V1, V2, Project

COUNT = 14
MACRO = '''
def fetch(name, url, sha256, strip_prefix, patches = []):
    http_archive(name = name, urls = [url], sha256 = sha256, strip_prefix = strip_prefix,
                 patches = patches)
'''


@pytest.fixture
def project(vc):
    return Project(vc)


def mark(name):
    return {"append": "a.c", "text": f"{name}\n"}


def declare(project, style, name, carries):
    """The file that declares it, and the text."""
    patches = '    patches = ["//:b.patch"],\n' if carries else ""
    if style == "call":
        return "WORKSPACE", project.bazel(patches, name)
    if style == "shared":
        return "WORKSPACE", project.bazel("    patches = COMMON,\n", name)
    if style == "macro":
        return "WORKSPACE", (f'fetch(\n    name = "{name}",\n    url = "{project.v1["archive"]}",\n'
                             f'    sha256 = "{project.v1["sha256"]}",\n'
                             f'    strip_prefix = "lib-1",\n{patches})\n')
    return "CMakeLists.txt", project.cmake(name)


@pytest.mark.parametrize("seed", range(12))
def test_each_of_many_entries_changes_its_own_declaration_and_no_other(project, seed):
    rng = random.Random(seed)
    files = {"WORKSPACE": LOAD + 'load("//:fetch.bzl", "fetch")\nCOMMON = ["//:b.patch"]\n',
             "fetch.bzl": LOAD + MACRO, "CMakeLists.txt": "", "b.patch": CARRIED}
    entries, expected = {}, {}
    for name in (f"lib{number}" for number in range(COUNT)):
        style = rng.choice(["call", "shared", "macro", "cmake"])
        carries = style == "shared" or (style != "cmake" and rng.random() < 0.4)
        file, text = declare(project, style, name, carries)
        files[file] += text
        entry = {}
        if rng.random() < 0.4:
            entry["pin"] = project.v2
        if carries and (entry or rng.random() < 0.3):
            entry["drop_patches"], carries = ["b.patch"], False
        if rng.random() < 0.6:
            entry["steps"] = [mark(name)]
        if style != "macro" and rng.random() < 0.2:
            entry["vendor"] = f"third_party/{name}"
        if entry:
            entries[name] = entry
        expected[name] = entry, carries
    project.apply(files, dict(rng.sample(list(entries.items()), len(entries))))

    declared = project.declared()
    for name, (entry, carries) in expected.items():
        pinned = {**(V2 if "pin" in entry else V1), **({"b.c": "B\n"} if carries else {})}
        result = {**pinned, "a.c": pinned["a.c"] + (f"{name}\n" if "steps" in entry else "")}
        if "vendor" in entry:
            assert name not in declared
            assert read_files(project.out / entry["vendor"]).items() >= result.items()
            continue
        assert declared[name]["sha256"] == entry.get("pin", project.v1)["sha256"]
        assert [patch.rpartition("/")[2].lstrip(":") for patch in declared[name]["patches"]] == (
            ["b.patch"] * carries + [f"{name}.patch"] * ("steps" in entry))
        if "steps" in entry:
            assert f"+{name}\n" in (project.out / f"third_party/vendorctl/{name}.patch").read_text()
    project.vc("check", "--offline", "--mirror", project.mirror)


def many(project):
    names = [f"lib{number}" for number in range(COUNT)]
    files = {"WORKSPACE": LOAD + "".join(project.bazel(name=name) for name in names)}
    return files, {name: {"steps": [mark(name)]} for name in names}


def test_what_was_done_is_said_in_the_order_of_the_recipe(project):
    files, entries = many(project)
    entries["lib7"]["pin"] = project.v2
    said = [line.split(": ")[1] for line in project.apply(files, entries).splitlines()
            if line.startswith("WORKSPACE:")]
    assert said == sorted([*entries, "lib7"], key=lambda name: int(name[3:]))


def test_one_failing_entry_among_many_is_named_by_apply_and_by_check(project):
    files, entries = many(project)
    entries["lib9"]["steps"] = [{"replace": "a.c", "old": "absent", "new": "x"}]
    said = project.apply(files, entries, exit=1)
    assert "dependency lib9" in said and "together" not in said
    results = project.vc.json("check", "--offline", "--mirror", project.mirror, exit=1)["results"]
    assert [row["dependency"] for row in results if row["verdict"] != "clean"] == ["lib9"]


def test_two_entries_for_one_declaration_come_one_after_the_other(project):
    files, entries = many(project)
    entries["lib8"] = {"pin": project.v2}
    entries["bazel:lib8"] = {"steps": [{"replace": "a.c", "old": "zero", "new": "ZERO"}]}
    project.apply(files, entries)
    assert project.declared()["lib8"]["sha256"] == project.v2["sha256"]
    assert "+ZERO\n" in (project.out / "third_party/vendorctl/lib8.patch").read_text()


def test_clones_that_move_side_by_side_each_get_their_own_commit(project):
    repo = project.vc.folder / "upstream"
    commits = [commit(repo, {"a.c": f"{number}\n"}) for number in range(COUNT + 1)]
    git(repo, "tag", "start", commits[0])
    files = {"CMakeLists.txt": "".join(
        f"FetchContent_Declare(lib{number} GIT_REPOSITORY {repo.as_uri()} GIT_TAG {commits[0]}"
        " GIT_SHALLOW ON)\n" for number in range(COUNT))}
    project.apply(files, {f"lib{number}": {"pin": {"commit": commits[number + 1]}}
                          for number in range(COUNT)})
    assert [d["commit"] for d in project.declared().values()] == commits[1:]
    lines = (project.out / "CMakeLists.txt").read_text().splitlines()
    assert len({len(line.split()) for line in lines if "Declare" in line}) == 1


def test_a_line_that_many_entries_need_is_added_once(project):
    names = [f"lib{number}" for number in range(COUNT)]
    calls = "".join(project.bazel(name=name) for name in names)
    body = "".join(f"    {line}\n" for line in calls.splitlines())
    files = {"MODULE.bazel": 'ext = use_extension("//:ext.bzl", "ext")\n'
                             f'use_repo(ext, {", ".join(map(repr, names))})\n',
             "ext.bzl": f"{LOAD}def _impl(ctx):\n{body}ext = module_extension(_impl)\n"}
    entries = {name: {"steps": [mark(name)]} for name in names[:7]}
    entries.update({name: {"vendor": f"third_party/{name}"} for name in names[7:]})
    project.apply(files, entries)
    assert (project.out / "ext.bzl").read_text().count("local.bzl") == 1
    assert list(project.declared()) == names[:7]


def test_each_of_many_moves_renews_its_own_comment(project):
    names = [f"lib{number}" for number in range(COUNT)]
    old, new = project.publish("lib-1.0", V1), project.publish("lib-1.1", V2)
    text = "".join(project.bazel(name=name, pin=old, prefix="lib-1.0") for name in names)
    project.apply({"WORKSPACE": LOAD + text.replace('"lib-1.0",', '"lib-1.0",  # 1.0')},
                  {name: {"pin": new} for name in names[1:]})
    comments = [line.partition("# ")[2]
                for line in (project.out / "WORKSPACE").read_text().splitlines() if "#" in line]
    assert comments == ["1.0"] + ["1.1"] * (COUNT - 1)
