"""An installation, a Debian package and a tarball each work wherever they are put."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import PROGRAM, ROOT, SANITIZED, tool_prefixes

pytestmark = pytest.mark.skipif(SANITIZED, reason="packages are made from ordinary builds")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_installation(vc, prefix):
    """Runs it through a symlink, as from ~/bin."""
    link = vc.folder / "link"
    link.symlink_to(prefix / "bin/vendorctl")
    options = {"cwd": vc.folder, "env": vc.env}
    recipes = json.loads(run(link, "list", "--format", "json", **options))["recipes"]
    assert {Path(recipe["path"]) for recipe in recipes} == {
        prefix / "share/vendorctl/recipes" / path.name for path in ROOT.glob("recipes/*.yaml")}
    run(link, "apply", "demo", **options)
    assert "Hello, world" in (vc.folder / "demo/greeter.c").read_text()
    run(prefix / "share/vendorctl/recipes/demo/checkout.sh", "try", **options)
    assert "1 updated" in run(link, "-C", "try/greeter", "update", "--offline", **options)
    for pattern in ("man/man1/vendorctl-add.1", "man/man5/vendorctl-recipe.5", "zsh/*/_vendorctl",
                    "bash-completion/completions/vendorctl", "vendorctl/recipe.schema.json",
                    "cmake/Vendorctl/VendorctlConfig.cmake"):
        assert list(prefix.glob(f"share/{pattern}")), pattern


def test_an_installation_can_be_moved(vc, tmp_path):
    run("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "first")
    check_installation(vc, (tmp_path / "first").rename(tmp_path / "moved here"))


def test_the_debian_package_names_all_that_it_loads(vc, tmp_path):
    run("cpack", "--config", PROGRAM.parent / "CPackConfig.cmake", cwd=tmp_path)
    [package] = tmp_path.glob("vendorctl_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(f"lib{name}" in depends for name in ("archive", "curl", "git2", "glib", "yaml"))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installation(vc, tmp_path / "root/usr")


def test_the_tarball_carries_conda_forges_libraries(vc, tmp_path):
    [conda] = tool_prefixes("libraries")
    checkout, unpacked = tmp_path / "checkout", tmp_path / "unpacked"
    shutil.copytree(ROOT, checkout, ignore=lambda folder, names: [
        name for name in names
        if Path(folder) == ROOT and name.startswith(("build", ".", "tensorflow"))])
    # The commands of docs/install.md, but not optimised, which is quicker to build.
    run("micromamba", "run", "-p", conda, "bash", "-ec", """
        CFLAGS="$CFLAGS -O0" cmake -B build -G Ninja -DVENDORCTL_BUNDLE=ON -DCMAKE_BUILD_TYPE=None
        cmake --build build --target package""", cwd=checkout)
    [tarball] = checkout.glob("build/vendorctl-*.tar.gz")
    shutil.unpack_archive(tarball, unpacked)
    shutil.rmtree(checkout)
    [prefix] = unpacked.iterdir()
    check_installation(vc, prefix)

    # These load libgit2 and libcurl too.
    loaded = set()
    for location in (tmp_path, "http://127.0.0.1:1/a.tgz"):
        trace = subprocess.run([prefix / "bin/vendorctl", "add", location], text=True, cwd=tmp_path,
                               env={**vc.env, "LD_DEBUG": "libs"}, capture_output=True).stderr
        loaded |= {os.path.realpath(line.split("calling init: ")[1])
                   for line in trace.splitlines() if "calling init: " in line}
    carried = {Path(path).name.split(".")[0] for path in loaded if path.startswith(str(prefix))}
    others = {Path(path).name.split(".")[0] for path in loaded if not path.startswith(str(prefix))}
    assert {"libcurl", "libgit2", "libglib-2"} <= carried
    assert {name for name in others if not name.startswith("ld-")} <= {
        "libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}
