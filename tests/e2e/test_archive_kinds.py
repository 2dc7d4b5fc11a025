"""The rarer kinds of archive, how archives end, and their empty folders."""

import bz2
import gzip
import lzma
import os
import struct
import subprocess
import tarfile

import pytest

from support import Exec, Link, read_files, sha256, write_files, write_recipe
from test_archives import entry, tar, through

FILES = {"a": "text\n" * 3000, "bin/run": Exec("x"), "l": Link("a"), "empty": "", "caf\u00e9": "c"}
COMPRESSORS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zst": lambda data: through(data, "zstd"),
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "lz": lambda data: through(data, "lzip"),
    "lz4": lambda data: through(data, "lz4"),
    "Z": lambda data: through(data, "compress", "-f"),
}
THREE = tar(*(entry(f"t/{n}", b"x") for n in "123"), format=tarfile.USTAR_FORMAT)


@pytest.fixture
def pin(tmp_path):
    """Writes an archive and a recipe that pins it."""
    def write(name, data, **keys):
        (tmp_path / name).write_bytes(data)
        write_recipe(tmp_path / "vendor.yaml",
                     {"lib": {"archive": name, "sha256": sha256(tmp_path / name), **keys}})
    return write


@pytest.fixture
def pack(tmp_path):
    """Runs a program beside the folder `top`, and gives the file `out` that it makes."""
    def run(*command):
        subprocess.run(command, cwd=tmp_path / "src", check=True, stdout=subprocess.DEVNULL,
                       env={**os.environ, "LC_ALL": "C.UTF-8"})
        out, = (tmp_path / "src").glob("out*")
        return out.read_bytes()
    write_files(tmp_path / "src/top", FILES)
    (tmp_path / "src/top/objects").mkdir()
    return run


def rpm(payload):
    def header(size):
        return struct.pack(">IIII", 0x8EADE801, 0, 1, size) + bytes(16 + size)
    return b"\xed\xab\xee\xdb".ljust(96, b"\0") + header(5) + bytes(3) + header(3) + payload


def ar(*members):
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode()
        + data + b"\n" * (len(data) % 2) for name, data in members)


def bsdtar(format):
    return ["bsdtar", "-cf", "out", "--format", format, "top"]


KINDS = {
    **{f"tar.{name}": (bsdtar("gnutar"), compress) for name, compress in COMPRESSORS.items()},
    "v7.tar": (["tar", "-cf", "out", "--format", "v7", "top"], bytes),
    "7z": (bsdtar("7zip"), bytes),
    "p7zip.7z": (["7z", "a", "-snl", "out.7z", "top"], bytes),
    "xar": (bsdtar("xar"), bytes),
    "iso": (bsdtar("iso9660"), bytes),
    "odc.cpio": (bsdtar("odc"), bytes),
    "cpio.gz": (bsdtar("newc"), gzip.compress),
    "rpm": (bsdtar("newc"), lambda data: rpm(lzma.compress(data))),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_gives_the_same_tree(vc, tmp_path, pin, pack, kind):
    command, wrap = KINDS[kind]
    os.link(tmp_path / "src/top/a", tmp_path / "src/top/hard")
    os.link(tmp_path / "src/top/a", tmp_path / "src/top/bin/harder")
    pin("download", wrap(pack(*command)), steps=[{"append": "hard", "text": "more\n"}])
    assert "notice" not in vc("apply", env={"PATH": ""}).stderr
    vc("check")
    assert read_files(tmp_path / "lib") == {
        **FILES, "hard": FILES["a"] + "more\n", "bin/harder": FILES["a"]}
    assert (tmp_path / "lib/objects").is_dir()


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_refused_when_it_is_cut_off(vc, pin, pack, kind):
    command, wrap = KINDS[kind]
    data = wrap(pack(*command))
    pin("download", data[:len(data.rstrip(b"\0")) * 9 // 10])
    assert "cut off" in vc("apply", exit=1).stderr
    assert "cut off" in vc("check", exit=1).stderr


def test_a_cab_file(vc, tmp_path, pin, pack):
    pin("a.cab", pack("gcab", "-cz", "out", "top/a", "top/empty"))
    vc("apply")
    assert read_files(tmp_path / "lib") == {"a": FILES["a"], "empty": ""}


@pytest.mark.parametrize("ending", COMPRESSORS)
@pytest.mark.parametrize("content", ["", "\0" * 2000, "line\n" * 200_000], ids=len)
def test_a_single_compressed_file_loses_its_ending(vc, tmp_path, pin, ending, content):
    pin(f"notes.txt.{ending}", COMPRESSORS[ending](content.encode()))
    vc("apply")
    vc("check")
    assert read_files(tmp_path / "lib") == {"notes.txt": content}


@pytest.mark.parametrize("name", ["a.tar.gz", "a.tgz", "download"])
def test_a_compressed_web_page_does_not_pass_for_an_archive(vc, pin, name):
    pin(name, gzip.compress(b"<html>Please log in</html>\n" * 40))
    assert "not a zip or tar" in vc("apply", exit=2).stderr


def test_ar_gives_its_members_without_its_tables(vc, tmp_path, pin):
    tables = ("/", bytes(4)), ("//", b"a-name-that-is-long.o/\n\n")
    pin("a.ar", ar(*tables, ("/0", b"1"), ("b/", b"22")))
    vc("apply")
    assert read_files(tmp_path / "lib") == {"a-name-that-is-long.o": "1", "b": "22"}


DEB = [("debian-binary", b"2.0\n"), ("control.tar", b"c"), ("data.tar.xz", b"d")]


@pytest.mark.parametrize("data, says", [
    (ar(*DEB[:2]), "cut off"), (ar(*DEB)[:-2], "cut off"),
    (ar(("a/", b"1"), ("b/", b"2"))[:-30], "cut off"),
    (ar(("a/", b"1"), ("a/", b"2")), "two files")], ids=["deb", "data", "header", "twice"])
def test_ar_loses_no_member_silently(vc, pin, data, says):
    pin("a.deb", data)
    assert says in vc("apply", exit=1).stderr


@pytest.mark.parametrize("options, says", [
    (["-tzip", "-mm=Deflate64"], "compression method"), (["-tzip", "-psecret"], "encrypted"),
    (["-t7z", "-psecret"], "encrypted"), (["-t7z", "-psecret", "-mhe"], "encrypted")])
def test_what_cannot_be_read_is_named(vc, pin, pack, options, says):
    pin("download", pack("7z", "a", *options, "out", "top/a"))
    said = vc("apply", exit=1).stderr
    assert says in said and "damaged" not in said


def test_check_reads_the_files_of_a_large_zip(vc, tmp_path, pin, pack):
    (tmp_path / "src/top/noise").write_text(os.urandom(5_000_000).hex())
    pin("a.zip", pack("7z", "a", "-tzip", "-mm=Deflate64", "-mx1", "out", "top/noise"))
    assert "compression method" in vc("check", exit=1).stderr


def test_export_refuses_a_kind_that_the_build_would_misread(vc, pin, pack):
    pin("a.cpio", pack(*bsdtar("newc")))
    assert "(cpio)" in vc("export", "--as", "bazel", "--to", "out", exit=1).stderr


@pytest.mark.parametrize("name, data, key", [
    ("notes.gz", gzip.compress(b"x"), "file"), ("libz.a", ar(("z.o/", b"1")), "file"),
    ("z-1.0.deb", ar(*DEB), "archive"), ("z-1.0.gz", gzip.compress(THREE), "archive")],
    ids=["bare", "library", "deb", "tar"])
def test_add_leaves_single_files_whole(vc, tmp_path, name, data, key):
    (tmp_path / name).write_bytes(data)
    vc("add", name)
    assert f"  {key}: " in (tmp_path / "vendor.yaml").read_text()


@pytest.mark.parametrize("ending", ["gz", "xz", "bz2", "zst", "lzma", "lz"])
def test_a_missing_end_marker_is_told_by_every_command(vc, tmp_path, pin, ending):
    name = f"a-1.tar.{ending}"
    pin(name, COMPRESSORS[ending](THREE[:2048]))
    for command in ["apply"], ["check"], ["deps"], ["add", name]:
        assert vc(*command).stderr.count(f"{name}: the tar has no end marker") == 1, command
    assert sorted(read_files(tmp_path / "lib")) == ["1", "2"]


def test_a_header_cannot_ask_for_gigabytes_of_memory(vc, pin):
    packed = COMPRESSORS["lzma"](THREE)
    pin("a.tar.lzma", packed[:1] + struct.pack("<I", 3 << 30) + packed[5:])
    assert "limit of 1,600 MiB" in vc("apply", exit=1).stderr


@pytest.mark.parametrize("wrap", [bytes, COMPRESSORS["Z"]], ids=["plain", "Z"])
def test_a_missing_end_marker_is_refused_where_nothing_vouches_for_the_length(vc, pin, wrap):
    pin("a.tar", wrap(THREE[:2048]))
    assert "no end marker" in vc("apply", exit=1).stderr


@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_no_cut_of_a_tar_passes_silently(vc, pin, format):
    data = tar(entry("t/a", b"x"), entry("t/" + "n" * 200, b"y" * 600), format=format)
    end = data.rindex(b"y") // 512 * 512 + 512
    for length in range(512, end + 512, 256):
        pin("a.tgz", gzip.compress(data[:length]))
        assert "cut off" in vc("apply", "--dry-run", exit=None).stderr, length
    pin("a.tgz", gzip.compress(data[:end + 512]))
    assert "cut off" not in vc("apply").stderr


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_entries_after_the_end_marker_are_refused(vc, pin, wrap):
    pin("a.tar", wrap(THREE) + wrap(tar(entry("t/4"))))
    assert "more entries follow" in vc("apply", exit=1).stderr


def test_a_tar_whose_first_name_looks_like_a_magic_number(vc, tmp_path, pin):
    pin("a.tar", tar(entry("BZh91/a", b"x")))
    vc("apply")
    assert read_files(tmp_path / "lib") == {"a": "x"}


@pytest.mark.parametrize("litter", [".DS_Store", "._top", "./._.", "__MACOSX/top/._a"])
@pytest.mark.parametrize("first", [True, False])
def test_the_litter_of_macos_does_not_hide_the_top_folder(vc, tmp_path, pin, litter, first):
    entries = [entry(litter, b"junk"), entry("top/a", b"x")]
    pin("a.tar", tar(*(entries if first else reversed(entries))))
    vc("apply")
    assert read_files(tmp_path / "lib") == {"a": "x"}


def folder(name):
    return entry(name, kind=tarfile.DIRTYPE)


def empty_folders(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*")
                  if path.is_dir() and not os.listdir(path))


HOLLOW = tar(folder("t"), folder("t/src"), entry("t/src/a", b"x"), folder("t/src/gen"),
             folder("t/obj"), folder("t/deep"), folder("t/deep/er"), folder("t/src"))


@pytest.mark.parametrize("keys, folders", [
    ({}, ["deep/er", "obj", "src/gen"]),
    ({"strip_prefix": "t/src"}, ["gen"]),
    ({"exclude": ["deep/**", "obj/**"]}, ["src/gen"]),
    ({"include": ["src/a", "obj"]}, ["obj"]),
    ({"steps": [{"copy": "vendor.yaml", "to": "obj"}]}, ["deep/er", "src/gen"])])
@pytest.mark.parametrize("flags", [[], ["--source", "lib=a.tar"]])
def test_empty_folders_are_kept(vc, tmp_path, pin, keys, folders, flags):
    pin("a.tar", HOLLOW, **keys)
    vc("apply", *flags)
    assert empty_folders(tmp_path / "lib") == folders


def test_empty_folders_are_no_part_of_the_stamp(vc, tmp_path, pin):
    pin("a.tar", HOLLOW)
    vc("apply")
    (tmp_path / "lib/obj").rmdir()
    vc("status")
