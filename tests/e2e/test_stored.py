"""What users have stored opens in every later release. Add cases here; never change one."""

import hashlib

from support import write_files

RECIPE = """\
format: 1
options: {loud: "yes"}
sources:
  lib:
    archive: https://example.org/lib-1.0.tar.gz
    sha256: "%s"
    exclude: [doc/**]
    ignore: [build/**]
    steps:
      - patch: a.patch
      - {bazel: BUILD, target: lib, set: {alwayslink: true}, when: {loud: "yes"}}
      - {cmake: CMakeLists.txt, call: [project], add: [C]}
      - {copy: a.patch, to: NOTES}
      - {delete: [old]}
      - {replace: a, old: x, new: y}
      - {append: a, text: z}
    dependencies:
      inner: {vendor: third_party/inner, steps: [{backport: "%s"}]}
""" % ("1" * 64, "2" * 40)

STAMP_1 = """\
{"format": 1, "options": {"loud": "yes"}, "ignore": ["build/**"],
 "pin": "ecbad8b054ac25c278eb98057bac02008fab1ae471d560a4459f7c539af9ef29",
 "steps": "83a31a1cc4fd4d5901d8d17d2641e42758187a753b15a13c0ad6f9f856e9a53a",
 "tree": "%s"}
"""


def test_a_stamp_of_format_1_still_describes_its_tree(vc, tmp_path):
    tree = hashlib.sha256(b"fa\0" + hashlib.sha256(b"y\nz\n").digest()).hexdigest()
    write_files(tmp_path, {"vendor.yaml": RECIPE, "a.patch": "Only its digest counts here.\n",
                           "lib/a": "y\nz\n", "lib/.vendorctl": STAMP_1 % tree})
    vc("status", "--offline")
    assert "up to date" in vc("apply", "--offline").stdout
