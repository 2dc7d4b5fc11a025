"""The flags of a .bazelrc that change what is downloaded: each is followed or named."""

import pytest

from support import write_files
from test_bazel_lock import lock, read, versions
from test_deps_bazel import A, LOAD, find
from test_deps_modules import dep, registry

MODULES = {"a@1": "", "a@2": "", "b@1": ""}
DEV = 'bazel_dep(name = "b", version = "1", dev_dependency = True)\n'
RAISE = 'single_version_override(module_name = "a", version = "2")\n'


def with_rc(vc, rc, root=dep("a", "1"), **files):
    found, unresolved = find(
        vc, {"MODULE.bazel": root, ".bazelrc": rc, ".bazelversion": "7.7.1",
             "local/MODULE.bazel": dep("b", "1"), **files},
        "--registry", write_files(vc.folder / "registry", registry(MODULES)))
    return versions(found), unresolved


@pytest.mark.parametrize("rc, expected", [
    ("common --override_module=a=%workspace%/local", "b@1"),
    ("build --override_module 'a=local'#it's ours", "b@1"),
    ("common --config=x\nbuild:x --config y\ncommon:y --override_module=a=local", "b@1"),
    ("import more.rc", "b@1"),
    ("build --override_module=a=\ncommon --override_module=a=local", "a@1"),
    ("# common --override_module=a=local\ntry-import /absent", "a@1")])
def test_a_module_that_a_flag_overrides_is_read_from_its_folder(vc, rc, expected):
    more = {"more.rc": "common --override_module=a=local\n"}
    assert with_rc(vc, rc, dep("a", "1"), **more) == (expected, [])


def test_a_module_from_outside_the_tree_is_unresolved(vc):
    found, [entry] = with_rc(vc, "\ncommon \\\n --override_module=a=/src/a")
    assert found == "" and entry.startswith(".bazelrc:2: the module a may depend on others")


@pytest.mark.parametrize("rc, release, expected", [
    ("common --ignore_dev_dependency", "7.7.1", "a@1"),
    ("common --ignore_dev_dependency=yes", "6.5.0", "a@2"),
    ("common --ignore_dev_dependency --noignore_dev_dependency", "7.7.1", "a@2 b@1"),
    ("build --ignore_dev_dependency=false\ncommon --ignore_dev_dependency", "7.7.1", "a@2 b@1")])
def test_what_is_for_development_can_be_ignored(vc, rc, release, expected):
    root = dep("a", "1") + DEV + RAISE
    assert with_rc(vc, rc, root, **{".bazelversion": release}) == (expected, [])


@pytest.mark.parametrize("rc", [
    "build --override_repository=a~=/src/a", "common --inject_repository=x=/src/x",
    "build:mine --override_module=a=local", "query --ignore_dev_dependency",
    "common:ci --registry=https://r.invalid", "common --registry=https://r.invalid",
    "import /etc/team.bazelrc", "import %workspace%/absent.rc",
    "# ours\rcommon --override_module=a=local\r"])
def test_a_flag_that_is_not_followed_is_named(vc, rc):
    found, [entry] = with_rc(vc, rc)
    assert found == "a@1" and entry.startswith(".bazelrc:1: ")
    text = vc("deps", "./tree", "--offline", "--registry", vc.folder / "registry").stdout
    assert "a flag in .bazelrc is not followed (1)" in text


def test_the_default_registry_may_be_replaced_by_a_copy(vc):
    assert with_rc(vc, "common --registry=https://bcr.bazel.build/") == ("a@1", [])


def test_a_workspace_gets_the_flags_too(vc):
    found, [entry] = find(vc, {
        "WORKSPACE": LOAD + f'http_archive(name = "x", url = "https://h/x", sha256 = "{A}")',
        ".bazelrc": "build --override_repository=x=/src/x"})
    assert list(found) == ["x"] and "--override_repository=x=/src/x" in entry


def test_a_config_that_every_build_gets_can_turn_the_lock_off(vc):
    found, unresolved = read(vc, dep("a", "1"), MODULES, lock("a@2", "a@1"),
                             **{".bazelrc": "build --config=x\nbuild:x --lockfile_mode off\n"})
    assert (versions(found), unresolved) == ("a@1", [])
