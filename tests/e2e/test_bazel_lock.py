"""What MODULE.bazel.lock decides, and when it is stale."""

import base64
import hashlib
import json

import pytest

from bazel import Bazel
from support import archive_source, read_files, sha256, write_files, write_recipe, write_tar
from test_deps_bazel import A, B, LOAD, TOOLS, find, urls
from test_deps_modules import dep, registry

HTTP = f"@{TOOLS}:http.bzl%"
UNREAD = f'archive_override(module_name = "far", urls = ["https://h/far"], sha256 = "{A}")\n'
# Stand-ins for the modules that are built into Bazel 9.0.0.
BUILT_IN = dict.fromkeys(
    "rules_license@1.0.0 buildozer@8.2.1 platforms@1.0.0 zlib@1.3.1.bcr.5 protobuf@33.4 "
    "rules_java@9.0.3 rules_cc@0.2.14 rules_python@1.7.0 rules_shell@0.6.1 "
    "apple_support@1.24.2".split(), "")


def lock(selected, losers="", extensions=None):
    files = [f"{key}/MODULE.bazel" for key in f"{selected} {losers}".split()]
    files += [f"{key}/source.json" for key in selected.split()]
    hashes = {"https://r.invalid/modules/" + file.replace("@", "/"): A for file in sorted(files)}
    return json.dumps({"lockFileVersion": 26, "registryFileHashes": hashes,
                       "moduleExtensions": extensions or {}}, indent=2)


def read(vc, root, modules, locked, **files):
    files = {"MODULE.bazel": root, "MODULE.bazel.lock": locked, ".bazelversion": "9.0.0\n", **files}
    return find(vc, files, "--registry", write_files(vc.folder / "registry", registry(modules)))


def versions(found):
    return " ".join(sorted({d["urls"][0].split("/")[-1] for d in found.values()} - {*BUILT_IN}))


def test_the_lock_gives_what_an_unread_module_asks_for(vc):
    found, unresolved = read(vc, dep("a", "1") + dep("far", "") + UNREAD,
                             {"a@1": "", "a@2": "", "b@1": ""}, lock("a@2 b@1", "a@1"))
    assert versions(found) == "a@2 b@1 far"
    assert len(unresolved) == 2 and "far may depend on others" in unresolved[0]
    # The same files are left if the root has lowered its version of a.
    assert "not certain" in unresolved[1] and unresolved[1].endswith(": a@2 (not 1)")
    assert (found["a"]["file"], found["b"]["file"]) == ("MODULE.bazel", "MODULE.bazel.lock")
    lines = (vc.folder / "tree/MODULE.bazel.lock").read_text().splitlines()
    assert "b/1/source.json" in lines[found["b"]["line"] - 1]


def test_the_lock_gives_what_an_unknown_bazel_asks_for(vc):
    found, unresolved = read(vc, dep("a", "1"), {"a@1": "", "a@2": "", "rules_cc@7": dep("a", "2")},
                             lock("a@2 rules_cc@7", "a@1"), **{".bazelversion": "42.0.0"})
    assert (versions(found), unresolved) == ("a@2 rules_cc@7", [])


STALE = {
    "a version was raised": (dep("a", "3"), "a@3", "it lacks a@3"),
    "a version was lowered": (dep("a", "1"), "a@1", "nothing asks for its a@2"),
    "a module was removed": ("", "", "nothing asks for its a@2"),
    "an override was added": (
        dep("a", "2") + 'single_version_override(module_name = "a", version = "1")', "a@1",
        "it does not select a@1"),
}


@pytest.mark.parametrize("case", STALE)
def test_a_stale_lock_decides_nothing_and_is_named(vc, case):
    root, expected, reason = STALE[case]
    found, unresolved = read(vc, root, {"a@1": "", "a@2": "", "a@3": "", **BUILT_IN},
                             lock(" ".join(["a@2", *BUILT_IN]), "a@1"))
    assert versions(found) == expected
    assert len(unresolved) == 1 and "the lock is stale" in unresolved[0] and reason in unresolved[0]


def test_a_lock_of_an_older_bazel_is_stale(vc):
    found, unresolved = read(vc, dep("rules_cc", "0.1"), {"rules_cc@0.1": "", **BUILT_IN},
                             lock("rules_cc@0.1"))
    assert urls(found) == {"rules_cc": "https://h/rules_cc@0.2.14"}
    assert len(unresolved) == 1 and "Bazel 9.0.0 needs rules_cc@0.2.14" in unresolved[0]


def test_a_lock_that_is_off_or_broken_is_not_used(vc):
    modules, locked = {"a@1": "", "a@2": ""}, lock("a@2", "a@1")
    found, unresolved = read(vc, dep("a", "1"), modules, "{\n<<<<<<< ours\n" + locked)
    assert versions(found) == "a@1" and unresolved[0].startswith("MODULE.bazel.lock:2: ")
    found, unresolved = read(vc, dep("a", "1"), modules, locked,
                             **{".bazelrc": "common --lockfile_mode=off\n"})
    assert (versions(found), unresolved) == ("a@1", [])


def usages_digest(version):
    """For a root with no name whose one tag is `ext.tool(version = ...)`."""
    tag = {"tagName": "tool", "attributeValues": {"version": version}, "devDependency": False,
           "location": {"file": "<builtin>", "line": 0, "column": 0}}
    usage = {"extensionBzlFile": "@rules//:ext.bzl", "extensionName": "ext", "proxies": [],
             "tags": [tag], "repoOverrides": {}}
    text = json.dumps({"extensionUsages": {"<root>": usage}, "extensionUniqueName": "rules++ext",
                       "abridgedModules": [{"name": "", "version": "", "key": "<root>"}],
                       "repoMappings": {}, "repoOverrides": {}}, separators=(",", ":"))
    return base64.b64encode(hashlib.sha256(text.encode("utf-16le")).digest()).decode()


def uses(version):
    return (dep("rules", "1") + 'ext = use_extension("@rules//:ext.bzl", "ext")\n'
            f'ext.tool(version = "{version}")\nuse_repo(ext, "tool")\n')


def spec(rule, **attributes):
    return {"repoRuleId": rule, "attributes": attributes}


TOOL = {"tool": spec(HTTP + "http_archive", url="https://h/tool-1", sha256=B,
                     patches=["@@//:fix.patch"])}


def read_record(vc, root, specs, inputs=(), hosts=None, **files):
    result = {"usagesDigest": usages_digest("1"), "recordedInputs": list(inputs)}
    record = {host: {**result, "generatedRepoSpecs": made}
              for host, made in (hosts or {"general": specs}).items()}
    locked = lock(" ".join(["rules@1", *BUILT_IN]), "", {"@@rules+//:ext.bzl%ext": record})
    return read(vc, root, {"rules@1": "", **BUILT_IN}, locked, **{"fix.patch": "", **files})


def test_the_record_of_an_extension_gives_its_downloads(vc):
    found, unresolved = read_record(vc, uses("1"), TOOL | {
        "own": spec("@@rules+//:own.bzl%own", urls=["https://h/own"], sha256=A),
        "vague": spec("@@rules+//:own.bzl%own", urls=["https://h/{version}"], sha256=A)})
    assert found["tool"].items() >= {
        "urls": ["https://h/tool-1"], "sha256": B, "patches": ["@@//:fix.patch"],
        "file": "MODULE.bazel.lock", "canonical_name": "rules++ext+tool"}.items()
    assert found["own"]["rule"] == "own" and "vague" not in found
    assert len(unresolved) == 1 and "ext calls rules that may download" in unresolved[0]


def test_each_host_in_a_record_counts(vc):
    read_record(vc, uses("1"), None, hosts={
        f"os:{host}": {"tool": spec(HTTP + "http_file", url=f"https://h/{host}", sha256=A)}
        for host in ("linux", "osx")})
    listed = vc.json("deps", "./tree", "--offline", "--registry", "registry")["dependencies"]
    assert [d["urls"] for d in listed if d["name"] == "tool"] == [["https://h/linux"],
                                                                  ["https://h/osx"]]


@pytest.mark.parametrize("version, pins, reason", [
    ("2", "old", "its tags or the modules that use it have changed"),
    ("1", "new", "pins.txt has changed")])
def test_a_stale_record_gives_no_downloads(vc, version, pins, reason):
    inputs = [f"FILE:@@//pins.txt {hashlib.sha256(b'old').hexdigest()}"]
    found, unresolved = read_record(vc, uses(version), TOOL, inputs, **{"pins.txt": pins})
    assert "tool" not in found
    assert f"is stale: {reason}" in unresolved[0] and "may download something" in unresolved[1]


def test_a_record_that_an_unread_module_may_explain_is_listed_with_that_doubt(vc):
    found, unresolved = read_record(vc, uses("2") + dep("far", "") + UNREAD, TOOL)
    assert "tool" in found and "not known whether that record is current" in unresolved[1]


@pytest.mark.parametrize("release", ["7.7.1", "9.0.0"])
def test_a_record_that_bazel_wrote_is_current_until_a_tag_changes(vc, release):
    bazel = Bazel(release, vc.folder / "bazel", bzlmod=True)
    bazel.flags.remove("--lockfile_mode=off")
    tool = write_tar(vc.folder / "tool.tgz", {"BUILD": ""})
    rules = write_tar(vc.folder / "rules.tgz", {
        "BUILD": "", "MODULE.bazel": 'module(name = "rules")\n', "ext.bzl": LOAD
        + 'ext = module_extension(lambda ctx: http_archive(\n'
        f'    name = "tool", url = "file://{tool}",\n'
        f'    sha256 = "{sha256(tool)}", strip_prefix = "top"),\n'
        '    tag_classes = {"tool": tag_class(\n'
        '    {"version": attr.string(), "more": attr.string_list_dict(), "on": attr.bool()})})\n'})
    integrity = "sha256-" + base64.b64encode(bytes.fromhex(sha256(rules))).decode()
    own = 'own = use_extension(":ext.bzl", "ext")\nown.tool(version = "0")\n'
    home = write_files(vc.folder / "registry", registry(
        {"rules@1": own}, url=f"file://{rules}", integrity=integrity, strip_prefix="top"))
    more = ('dev = use_extension("@rules//:ext.bzl", "ext", dev_dependency = True)\n'
            'dev.tool(on = True, more = {"é\\n": ["@@a", "<b>"]})\next.tool()\n')
    tree = write_files(vc.folder / "tree", {"MODULE.bazel": uses("1") + more, "BUILD": ""})
    bazel(tree, "query", "@tool//:*", f"--registry=file://{home}")

    found, unresolved = find(vc, {}, "--registry", home)
    assert (found["tool"]["sha256"], unresolved) == (sha256(tool), [])
    found, unresolved = find(vc, {"MODULE.bazel": uses("2") + more}, "--registry", home)
    assert "tool" not in found and "is stale" in unresolved[0]


def test_a_step_goes_to_the_projects_download_and_not_to_a_namesake_in_the_lock(vc):
    path = write_tar(vc.folder / "tool.tgz", {"a": "one\n"})
    read_record(vc, uses("1").replace('use_repo(ext, "tool")', "")
                + f'use_repo_rule("{TOOLS}:http.bzl", "http_archive")(name = "tool",\n'
                f'    url = "file://{path}", sha256 = "{sha256(path)}", strip_prefix = "top")\n',
                TOOL)
    files = {"BUILD": "", **read_files(vc.folder / "tree")}
    for name, exit in ("rules++ext+tool", 1), ("tool", 0):
        write_recipe(vc.folder / "vendor.yaml", {"app": archive_source(
            vc.folder / "app.tgz", files, into="out",
            dependencies={name: {"pin": {"archive": f"file://{path}", "sha256": sha256(path)},
                                 "steps": [{"append": "a", "text": "two"}]}})})
        vc("apply", "--offline", "--registry", "registry", exit=exit)
    assert "tool.patch" in (vc.folder / "out/MODULE.bazel").read_text()
