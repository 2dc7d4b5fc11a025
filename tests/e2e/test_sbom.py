"""`sbom` lists sources, what they declare and what was changed in them."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from support import archive_source, commit, sha256, write_files, write_recipe, write_tar

PATCH = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n"
WORKSPACE = f"""
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(name = "math", urls = ["https://github.com/O/Math/archive/v1.2.tar.gz"],
             sha256 = "{'a' * 64}", patches = ["//:carried.patch"])
http_archive(name = "curl", urls = ["https://me:hush@example.org/c url.tgz?token=hush"])
"""


@pytest.fixture
def bill(vc, tmp_path):
    tiny = write_tar(tmp_path / "tiny.tgz", {"CMakeLists.txt": "project(tiny)"})
    cmake = (
        f"FetchContent_Declare(tiny URL https://example.org/0.tgz URL_HASH SHA256={'b' * 64})\n"
        f"FetchContent_Declare(odd URL https://example.org/odd.tgz URL_HASH MD5={'c' * 32})\n"
        "FetchContent_Declare(unknown URL ${NOT_SET})\n")
    write_files(tmp_path, {"fix.patch": PATCH})
    engine = archive_source(
        tmp_path / "engine.tgz",
        {"WORKSPACE": WORKSPACE, "BUILD": "", "carried.patch": PATCH, "CMakeLists.txt": cmake},
        version="2.10", license="MIT", steps=[{"patch": "fix.patch", "why": "It ]]> \"helps\""}],
        dependencies={"curl": {"skip": True}, "math": {"steps": [{"backport": "d" * 40}]},
                      "tiny": {"vendor": "tiny", "pin": {"archive": "https://example.org/tiny.tgz",
                                                         "sha256": sha256(tiny)}}})
    pinned = {"git": "repo", "commit": commit(tmp_path / "repo", {"a": "a"}),
              "license": "MIT OR Zlib"}
    write_recipe(tmp_path / "vendor.yaml", {"engine": engine, "lib é": pinned})
    return vc("sbom", "--offline", "--mirror", tmp_path).stdout


def patches(component):
    return [(patch["type"], patch["resolves"][0]["name"])
            for patch in component["pedigree"]["patches"]]


def test_the_bill_has_pins_licences_dependencies_and_patches(tmp_path, bill):
    bom = json.loads(bill)
    parts = {component["name"]: component for component in bom["components"]}
    digest = sha256(tmp_path / "engine.tgz")
    assert parts["engine"]["purl"] == f"pkg:generic/engine@2.10?checksum=sha256:{digest}"
    assert parts["engine"]["hashes"] == [{"alg": "SHA-256", "content": digest}]
    assert parts["engine"]["licenses"] == [{"license": {"id": "MIT"}}]
    assert parts["lib é"]["licenses"] == [{"expression": "MIT OR Zlib"}]
    assert patches(parts["engine"]) == [("unofficial", "fix.patch")]
    assert sha256(tmp_path / "fix.patch") in bill
    assert (parts["math"]["purl"], parts["math"]["version"]) == ("pkg:github/o/math@v1.2", "1.2")
    assert patches(parts["math"]) == [("unofficial", "//:carried.patch"), ("backport", "d" * 40)]
    assert parts["curl"]["scope"] == "excluded"
    assert parts["odd"]["hashes"] == [{"alg": "MD5", "content": "c" * 32}]
    assert parts["tiny"]["hashes"][0]["content"] == sha256(tmp_path / "tiny.tgz")
    needs = {edge["ref"]: edge["dependsOn"] for edge in bom["dependencies"]}
    assert parts["math"]["bom-ref"] in needs[parts["engine"]["bom-ref"]]
    assert bom["compositions"] == [{"aggregate": "incomplete", "dependencies": ["source:engine"]}]


def test_the_bill_has_no_secret_and_no_local_path(tmp_path, bill):
    assert "hush" not in bill and str(tmp_path) not in bill


def test_sources_only_fetches_nothing(vc):
    bom = vc.json("sbom", "tensorflow-2.13", "--sources-only", "--offline")
    assert [c["purl"] for c in bom["components"]] == ["pkg:github/tensorflow/tensorflow@v2.13.1"]
    assert bom["compositions"][0]["aggregate"] == "unknown"
    vc("sbom", "tensorflow-2.13", "--offline", exit=3)


def test_the_bill_is_valid_cyclonedx(bill):
    folder = os.environ.get("VENDORCTL_TEST_CYCLONEDX")
    if not folder:
        pytest.skip("VENDORCTL_TEST_CYCLONEDX does not name CycloneDX's schema folder")
    schemas = {p.name: json.loads(p.read_text()) for p in Path(folder).glob("*.schema.json")}
    schema, store = schemas["bom-1.6.schema.json"], {s["$id"]: s for s in schemas.values()}
    resolver = jsonschema.RefResolver.from_schema(schema, store=store)
    jsonschema.validate(json.loads(bill), schema, resolver=resolver)
