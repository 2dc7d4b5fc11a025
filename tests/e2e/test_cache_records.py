"""A record in the cache only saves time, whoever has written it."""

import hashlib
import os
import struct

import pytest

from support import archive_source, write_recipe


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a file to another user")
def test_another_users_landmarks_are_not_followed(vc):
    files = {"large": bytes(13 << 20), "small": "old\n"}
    write_recipe(vc.folder / "vendor.yaml", {"lib": archive_source(vc.folder / "a.tgz", files)})
    vc("apply", "-o", "out")
    records = list(vc.cache.glob("*/landmarks-*/*"))
    if not records:
        pytest.skip("only a build with ISA-L notes landmarks")

    # Keep the files' places and the mark's, and spoil the inflater's state. A digest follows.
    body = records[0].read_bytes()[:-32]
    state = 8 + 16 * struct.unpack_from("=Q", body)[0] + 16
    body = body[:state] + b"\x7f" * (len(body) - state)
    records[0].write_bytes(body + hashlib.sha256(body).digest())
    os.chown(records[0], 5001, 5001)

    (vc.folder / "out/lib/small").write_text("new\n")
    assert "-old\n+new\n" in vc("diff", "-o", "out").stdout
