"""What archives may hold, and what is refused."""

import gzip
import io
import lzma
import os
import random
import subprocess
import tarfile
import zipfile

import pytest

from support import Exec, Link, read_files, sha256, write_recipe, write_tar

NOISE = random.Random(1).randbytes(150_000) * 30  # more than the writer holds in memory
FILES = {"a": "text\n", "bin/run": Exec("x"), "l": Link("../../etc"), "big": NOISE, "empty": ""}


def entry(name, data=b"", kind=tarfile.REGTYPE, **fields):
    member = tarfile.TarInfo(name)
    member.type, member.size = kind, len(data)
    for key, value in fields.items():
        setattr(member, key, value)
    return member, io.BytesIO(data)


def tar(*entries, format=tarfile.PAX_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=format) as archive:
        for member, data in entries:
            archive.addfile(member, data)
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(f"top/{name}")
            modes = {Exec: 0o100755, Link: 0o120777}
            member.external_attr = modes.get(type(content), 0o100644) << 16
            archive.writestr(member, content[0] if type(content) in modes else content,
                             zipfile.ZIP_DEFLATED)
    return out.getvalue()


def through(data, *command):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


PACKERS = {
    "tar": lambda data: data,
    "gzip": gzip.compress,
    "gzip-members": lambda data: b"".join(
        gzip.compress(data[at:at + 70_001]) for at in range(0, len(data), 70_001)),
    "gzip-padded": lambda data: gzip.compress(data) + bytes(5000),
    "xz": lambda data: lzma.compress(data, preset=0),
    "xz-blocks": lambda data: through(data, "xz", "-0", "-T2", "--block-size=100000"),
    "bzip2": lambda data: through(data, "bzip2", "-1"),
    "zstd": lambda data: through(data, "zstd"),
    "zip": lambda data: zipped(FILES),
}


@pytest.fixture
def unpack(vc, tmp_path):
    """Applies an archive's bytes. Gives the tree, or with an exit code the message."""
    def apply(data, exit=0, **keys):
        path = tmp_path / "named-wrongly.rar"
        path.write_bytes(data)
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"archive": str(path), "sha256": sha256(path), **keys}})
        said = vc("apply", "-o", "out", exit=exit, env={"LC_ALL": "C"}).stderr
        if exit:
            assert set(os.listdir(tmp_path)) <= {".cache", "vendor.yaml", path.name, "plain.tar"}
            return said
        vc("status", "-o", "out")
        return read_files(tmp_path / "out/lib")
    return apply


@pytest.fixture
def plain(tmp_path):
    return write_tar(tmp_path / "plain.tar", FILES, compression="").read_bytes()


@pytest.mark.parametrize("kind", PACKERS)
def test_the_kind_is_told_by_content(unpack, plain, kind):
    assert unpack(PACKERS[kind](plain)) == FILES


@pytest.mark.parametrize("kind", PACKERS)
@pytest.mark.parametrize("lost", ["half", "end"])
def test_a_cut_off_archive_is_refused(unpack, plain, kind, lost):
    data = PACKERS[kind](plain)
    end = {"tar": plain.rindex(b"top/empty"), "gzip-padded": -5003, "zip": -30}.get(kind, -3)
    assert "cut off" in unpack(data[:len(data) // 2 if lost == "half" else end], exit=1)


def test_a_web_page_is_no_archive(unpack):
    assert "not a zip or tar" in unpack(b"<html>Please log in</html>\n" * 40, exit=2)


def test_links_under_a_stripped_prefix(unpack):
    data = tar(entry("./top/other", b"o"), entry("./top/sub/a", b"x", mode=0o755),
               entry("./top/sub/hard", kind=tarfile.LNKTYPE, linkname="./top/sub/a"),
               entry("./top/sub/out", kind=tarfile.LNKTYPE, linkname="top/other"),
               entry("./top/sub/soft", kind=tarfile.SYMTYPE, linkname="top/sub/a"))
    assert unpack(data, strip_prefix="top/sub/", exclude=["a"]) == {
        "hard": Exec("x"), "out": "o", "soft": Link("top/sub/a")}


def test_the_later_of_two_equal_names_wins(unpack):
    data = tar(entry("t/a", kind=tarfile.SYMTYPE, linkname="../../victim"), entry("t/b", b"1"),
               entry("t/hard", kind=tarfile.LNKTYPE, linkname="t/b"), entry("t/a", b"2"),
               entry("t/b", b"3"))
    assert unpack(data) == {"a": "2", "b": "3", "hard": "1"}


@pytest.mark.parametrize("names, tree", [
    (["a/x", "a/y", "b/z"], None), (["a/x", "top"], None), (["only"], None),
    (["._a", "a/x", "__MACOSX/a/._x"], ["x"]), (["./a/b/x"], ["b/x"])])
def test_only_a_single_top_folder_is_stripped(unpack, names, tree):
    assert sorted(unpack(tar(*(entry(name) for name in names)))) == (tree or names)


def test_a_wrong_prefix_names_the_right_one(unpack):
    assert '"v2"' in unpack(tar(entry("v2/x")), exit=2, strip_prefix="v1")


def test_include_and_exclude(unpack):
    data = tar(*(entry(f"t/{name}") for name in ["src/a.c", "src/test/b.c", "doc/c", "LICENSE"]))
    assert sorted(unpack(data, include=["src", "LIC*"], exclude=["**/test/**"])) == [
        "LICENSE", "src/a.c"]


def test_no_odd_permission_or_git_folder_survives(unpack, tmp_path):
    data = tar(entry("t/ro", kind=tarfile.DIRTYPE, mode=0o555), entry("t/ro/f", mode=0o6755),
               entry("t/.git/config"), entry("t/sub/.GIT/hooks/x"), entry("t/.vendorctl", b"x"))
    assert unpack(data) == {"ro/f": Exec("")}
    lib = tmp_path / "out/lib"
    assert sorted(os.listdir(lib)) == [".vendorctl", "ro"]
    assert (lib / "ro/f").stat().st_mode & 0o7700 == (lib / "ro").stat().st_mode & 0o7700 == 0o700


NAMES = ["caf\u00e9", "cafe\u0301 apart", "\u65e5\u672c/" + "\u00fc" * 100]


@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_names_keep_their_bytes_in_a_tar(unpack, format):
    names = [*NAMES, "latin-\udce9"]
    data = tar(*(entry(f"t/{name}") for name in names),
               entry("t/l", kind=tarfile.SYMTYPE, linkname=NAMES[1]), format=format)
    assert unpack(data) == {**dict.fromkeys(names, ""), "l": Link(NAMES[1])}


def test_names_keep_their_bytes_in_a_zip(unpack):
    files = {**dict.fromkeys(NAMES, "x"), **{f"many/{n}": str(n) for n in range(300)}}
    assert unpack(zipped(files)) == files


def test_paths_longer_than_the_systems_limit(vc, tmp_path):
    (tmp_path / "a.tar").write_bytes(tar(entry("t/" + ("d" * 200 + "/") * 30 + "f", b"deep")))
    write_recipe(tmp_path / "vendor.yaml",
                 {"lib": {"archive": "a.tar", "sha256": sha256(tmp_path / "a.tar")}})
    vc("apply")
    vc("status")
    found = subprocess.check_output(["find", "lib", "-name", "f", "-size", "4c"], cwd=tmp_path)
    assert len(found) > 6000


@pytest.mark.parametrize("entries, says", [
    ([entry("t/../../evil")], ".."),
    ([entry("/tmp/evil")], "absolute"),
    ([entry("t/l", kind=tarfile.SYMTYPE, linkname="../../.."), entry("t/l/evil")], "symlink"),
    ([entry("t/l/x"), entry("t/l", kind=tarfile.SYMTYPE, linkname="..")], "symlink"),
    ([entry("t/h", kind=tarfile.LNKTYPE, linkname="../../vendor.yaml")], "hard link"),
    ([entry("t/h", kind=tarfile.LNKTYPE, linkname="/etc/hostname")], "hard link"),
    ([entry("t/null", kind=tarfile.CHRTYPE)], "device"),
    ([entry("t/pipe", kind=tarfile.FIFOTYPE)], "FIFO"),
    ([entry("t/" + "d/" * 300 + "f")], "limit"),
])
def test_unsafe_entries_are_refused_with_nothing_written(unpack, entries, says):
    assert says in unpack(tar(entry("t/fine", b"x"), *entries), exit=1)


def test_a_size_past_the_limit_is_refused_from_its_header(unpack):
    member = tarfile.TarInfo("t/huge")
    member.size = 1 << 40
    assert "limit" in unpack(gzip.compress(member.tobuf() + bytes(1 << 20)), exit=1)
