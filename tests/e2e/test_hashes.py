"""`sha512` and `integrity`, wherever a recipe takes `sha256`."""

import base64
import hashlib
import json

import jsonschema
import pytest
import yaml

from server import Server
from support import archive_source, read_files, write_files, write_recipe, write_tar
from upstream import Upstream, change, lines, verdicts

KINDS = [["sha512"], ["sha256-"], ["sha384-"], ["sha512-"], ["sha256", "sha512"],
         ["sha512", "sha384-"], ["sha256", "sha512", "sha512-"], ["sha512", "sha1-"]]
each_kind = pytest.mark.parametrize("kinds", KINDS, ids="+".join)
PATCH = change(n5="five").encode()


def hashes(data, kinds):
    """A recipe's keys. A kind that ends in a dash is an `integrity`."""
    keys = {}
    for kind in kinds:
        digest = hashlib.new(kind.rstrip("-"), data).digest()
        if kind.endswith("-"):
            keys["integrity"] = kind + base64.b64encode(digest).decode()
        else:
            keys[kind] = digest.hex()
    return keys


def written(path, *keys):
    node = yaml.safe_load(path.read_text())["sources"]
    for key in keys:
        node = node[key]
    return {key: node[key] for key in ("sha256", "sha512", "integrity") if key in node}


def packed(folder, files):
    return write_tar(folder / "packed.tar.gz", files).read_bytes()


@pytest.fixture
def server():
    with Server() as running:
        yield running


def everything(vc, server, kinds):
    """A recipe with each thing that has a hash."""
    def pin(name, key, data):
        return {key: server.add(f"/{name}", data), **hashes(data, kinds)}

    workspace = ('load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
                 f'http_archive(name = "dep", urls = ["{server.url}/old.tar.gz"], '
                 f'sha256 = "{"1" * 64}", strip_prefix = "top")\n')
    app = packed(vc.folder, {"a.c": lines(), "WORKSPACE": workspace, "BUILD": ""})
    return write_recipe(vc.folder / "vendor.yaml", {
        "app": {**pin("app", "archive", app),
                "steps": [pin("fix", "patch", PATCH), {**pin("note", "copy", b"n\n"), "to": "n"}],
                "dependencies": {"dep": {"pin": pin("dep", "archive",
                                                    packed(vc.folder, {"d": "d\n"}))}}},
        "one": pin("one", "file", b"1\n")})


@each_kind
def test_each_download_is_fetched_once_and_then_had_offline_or_from_a_mirror(vc, server, kinds):
    recipe = everything(vc, server, kinds)
    jsonschema.validate(yaml.safe_load(recipe.read_text()), json.loads(vc("schema").stdout))
    assert "on trust" not in vc("apply", "-o", "first").stderr
    tree = read_files(vc.folder / "first")
    assert (tree["app/a.c"], tree["app/n"], tree["one/one"]) == (lines(n5="five"), "n\n", "1\n")
    assert hashlib.sha256(server.replies["/dep"][0]).hexdigest() in tree["app/WORKSPACE"]
    vc("status", "-o", "first")
    vc("check")
    vc("fetch")
    vc("mirror", "add", "mirror", "vendor.yaml")
    vc("mirror", "verify", "mirror", "vendor.yaml", "--cache", "cold")
    assert "notice" not in vc("apply", "-o", "second", "--offline").stderr
    vc("apply", "-o", "third", "--offline", "--cache", "colder", "--mirror", "mirror")
    assert read_files(vc.folder / "second") == read_files(vc.folder / "third") == tree
    assert sorted(server.paths()) == ["/app", "/dep", "/fix", "/note", "/one"]


@pytest.mark.parametrize("name", ["app", "fix", "note", "dep", "one"])
@pytest.mark.parametrize("kind", ["sha256", "sha512", "sha384-"])
def test_one_wrong_hash_among_right_ones_is_refused_even_for_a_current_tree(vc, server, name, kind):
    kinds = ["sha256", "sha512", "sha384-"]
    recipe = everything(vc, server, kinds)
    vc("apply")
    wrong = hashes(b"other", [kind])
    [right] = hashes(server.replies[f"/{name}"][0], [kind]).values()
    recipe.write_text(recipe.read_text().replace(right, *wrong.values()))
    vc("status", exit=1)
    assert "hash mismatch" in vc("apply", exit=1).stderr


@pytest.mark.parametrize("keys, message", [
    (hashes(b"", ["md5-"]), "too weak"),
    (hashes(b"", ["sha1-"]), "too weak"),
    ({"md5": "0" * 32}, "unknown key"),
    ({"sha512": "0" * 64}, "128 hex digits"),
    ({"integrity": "sha512-" + "0" * 128}, "base64"),
    ({**hashes(b"", ["sha256"]), **hashes(b"x", ["sha256-"])}, "different content"),
    ({}, "`sha256` is missing"),
])
def test_hashes_that_pin_nothing_are_refused(vc, keys, message):
    write_recipe(vc.folder / "vendor.yaml", {"lib": {"archive": "lib.tar.gz", **keys}})
    assert message in vc("apply", exit=2).stderr


def test_a_mirror_that_was_filled_by_sha256_serves_a_sha512(vc, server):
    everything(vc, server, ["sha256"])
    vc("mirror", "add", "mirror", "vendor.yaml")
    text = (vc.folder / "vendor.yaml").read_text()
    for [data] in server.replies.values():
        text = text.replace("sha256: " + hashlib.sha256(data).hexdigest(),
                            "sha512: " + hashlib.sha512(data).hexdigest())
    write_files(vc.folder, {"vendor.yaml": text})
    vc("apply", "--offline", "--cache", "cold", "--mirror", "mirror")
    assert (vc.folder / "app/a.c").read_text() == lines(n5="five")


@pytest.mark.parametrize("kinds", [["sha256"], ["sha512"]])
def test_a_new_url_with_an_old_hash_is_asked_online_and_never_listed_in_a_mirror(vc, server, kinds):
    old, new = packed(vc.folder, {"f": "1\n"}), packed(vc.folder, {"f": "2\n"})
    recipe = vc.folder / "vendor.yaml"
    write_recipe(recipe, {"lib": {"archive": server.add("/1/a.tgz", old), **hashes(old, kinds)}})
    vc("mirror", "add", "mirror", recipe)
    write_recipe(recipe, {"lib": {"archive": server.add("/2/a.tgz", new), **hashes(old, kinds)}})
    assert "by its hash alone" in vc("apply", "--offline").stderr
    vc("mirror", "add", "mirror", recipe, "--offline")
    said = vc("mirror", "add", "other", recipe, "--offline", exit=None)
    assert said.returncode != 0 and "never seen" in said.stdout + said.stderr
    assert "hash mismatch" in vc("fetch", "--mirror", "mirror", exit=1).stderr


@each_kind
@pytest.mark.parametrize("inherited", [False, True])
def test_rebase_writes_each_hash_in_its_kind(vc, server, kinds, inherited):
    upstream = Upstream(vc.folder)
    upstream.release("2.0", {"a.c": lines(n20="new")})
    old, new = (upstream.archive(version).read_bytes() for version in ("1.0", "2.0"))
    server.add("/engine-1.0.tar.gz", old)
    server.add("/engine-2.0.tar.gz", new)
    source = {"version": "1.0", "archive": server.url + "/engine-${version}.tar.gz",
              **hashes(old, kinds)}
    recipe = write_recipe(vc.folder / "vendor.yaml", {"engine": source})
    if inherited:
        recipe.rename(vc.folder / "base.yaml")
        write_recipe(recipe, {}, extends="base.yaml")
    vc("rebase", "--to", "2.0")
    assert written(recipe, "engine") == hashes(new, kinds)
    assert "notice" not in vc("apply", "--offline").stderr
    assert (vc.folder / "engine/a.c").read_text() == lines(n20="new")


def test_rebase_writes_the_pin_of_a_dependency_in_its_kind(vc, server):
    recipe = everything(vc, server, ["sha512", "sha384-"])
    newer = packed(vc.folder, {"d": "newer\n"})
    vc("rebase", "--to", "dep=" + server.add("/dep-2.tar.gz", newer))
    assert written(recipe, "app", "dependencies", "dep", "pin") == hashes(
        newer, ["sha512", "sha384-"])
    vc("apply", "--offline", "--only", "app")


def test_a_remote_patch_that_is_amended_loses_all_its_hashes(vc, server):
    step = {"patch": server.add("/fix.patch", PATCH), **hashes(PATCH, ["sha512", "sha384-"])}
    recipe = Upstream(vc.folder).recipe(steps=[step])
    vc("apply")
    write_files(vc.folder, {"engine/a.c": lines(n5="five", n6="six")})
    vc("save", "--amend")
    assert written(recipe, "engine", "steps", 0) == {}
    assert verdicts(vc) == ["clean"]


def test_a_hash_takes_the_place_of_all_inherited_ones(vc):
    write_recipe(vc.folder / "base.yaml", {"lib": archive_source(vc.folder / "1.tgz", {"f": "1"})})
    newer = write_tar(vc.folder / "2.tgz", {"f": "2"}).read_bytes()
    write_recipe(vc.folder / "vendor.yaml",
                 {"lib": {"archive": "2.tgz", **hashes(newer, ["sha512"])}}, extends="base.yaml")
    vc("apply")
    assert read_files(vc.folder / "lib") == {"f": "2"}


def test_exports_and_the_bill_give_the_hash_that_the_recipe_has(vc, server):
    data = packed(vc.folder, {"a.c": lines()})
    step = {"patch": server.add("/fix.patch", PATCH), **hashes(PATCH, ["sha512"])}
    write_recipe(vc.folder / "vendor.yaml", {"lib": {
        "archive": "packed.tar.gz", **hashes(data, ["sha512", "sha1-"]), "steps": [step]}})
    vc("export", "--as", "bazel", "--to", "b")
    vc("export", "--as", "cmake", "--to", "c")
    digits, integrity = hashes(data, ["sha512", "sha512-"]).values()
    assert f'integrity = "{integrity}"' in (vc.folder / "b/repositories.bzl").read_text()
    assert f"URL_HASH SHA512={digits}\n" in (vc.folder / "c/vendored.cmake").read_text()
    [component] = json.loads(vc("sbom").stdout)["components"]
    assert component["hashes"] == [{"alg": "SHA-512", "content": digits},
                                   {"alg": "SHA-1", "content": hashlib.sha1(data).hexdigest()}]
    assert component["pedigree"]["patches"][0]["resolves"][0]["id"] == "sha512:" + step["sha512"]
