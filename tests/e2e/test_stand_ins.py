"""Trees made with --source."""

import pytest

from support import archive_source, read_files, write_files, write_recipe, write_tar


@pytest.fixture(autouse=True)
def recipe(tmp_path):
    source = archive_source(tmp_path / "pin.tgz", {"f": "pin\n"}, strip_prefix="top")
    write_recipe(tmp_path / "vendor.yaml", {"lib": source})


@pytest.mark.parametrize("files", [
    {"top-2/f": "1\n"}, {"docs/x": "", "top/f": "1\n", "z": ""}, {"f": "1\n"}])
def test_a_stand_in_is_stripped_like_the_pin(vc, tmp_path, files):
    vc("apply", "--source", f"lib={write_tar(tmp_path / 'b.tgz', files, prefix='')}")
    assert read_files(tmp_path / "lib") == {"f": "1\n"}


def test_diff_finds_the_stand_in_again_but_does_not_trust_it(vc, tmp_path):
    stand_in = write_tar(tmp_path / "b.tgz", {"f": "1\n", "g": "0\n"})
    vc("apply", "--source", "lib=b.tgz")
    write_files(tmp_path, {"lib/f": "2\n"})
    assert "-1\n+2\n" in vc("diff").stdout
    write_tar(stand_in, {"f": "1\n", "g": "3\n"})
    write_files(tmp_path, {"lib/g": "2\n"})
    assert "has changed in the source" in vc("diff", exit=1).stderr
