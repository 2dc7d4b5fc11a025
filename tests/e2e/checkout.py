"""A project's own checkout, and the code host that its dependencies come from."""

import base64
import json
import os
import subprocess

import pytest

from support import PROGRAM, commit, git, sha256, write_files
from upstream import lines

HTTP = 'load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
CMAKE = "cmake_minimum_required(VERSION 3.24)\nproject(app NONE)\ninclude(FetchContent)\n"
AUTHOR = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
          for key, value in (("NAME", "Bot"), ("EMAIL", "bot@example.org"))}


class Library:
    """github.com/acme/NAME, with an archive for each release. It starts with v1.0."""

    def __init__(self, folder, name="dep", files=None):
        self.name = name
        self.home = folder / "forge/acme" / name
        self.repo = self.home.with_suffix(".git")
        self.release("1.0", files or {"a.c": lines()})

    def archive(self, version):
        return self.home / f"archive/refs/tags/v{version}.tar.gz"

    def url(self, version):
        return f"https://github.com/acme/{self.name}/archive/refs/tags/v{version}.tar.gz"

    def commit(self, files, subject="Change"):
        return commit(self.repo, files, subject)

    def release(self, version, files=None):
        head = self.commit(files or {}, f"Release {version}")
        git(self.repo, "tag", f"v{version}")
        self.archive(version).parent.mkdir(parents=True, exist_ok=True)
        git(self.repo, "archive", f"--prefix={self.name}-{version}/", "-o", self.archive(version),
            "HEAD")
        return head

    def bazel(self, *patches, version="1.0", name=None):
        more = f"    patches = {json.dumps([f'//:{p}' for p in patches])},\n" if patches else ""
        return (f'http_archive(\n    name = "{name or self.name}",\n'
                f'    urls = ["{self.url(version)}"],\n'
                f'    sha256 = "{sha256(self.archive(version))}",\n'
                f'    strip_prefix = "{self.name}-{version}",\n'
                + (f'    patch_args = ["-p1"],\n{more}' if patches else "") + ")\n")

    def cmake(self, *patches, version="1.0", name=None):
        files = " ".join(f"${{CMAKE_CURRENT_LIST_DIR}}/{p}" for p in patches)
        return (f"FetchContent_Declare({name or self.name}\n  URL {self.url(version)}\n"
                f"  URL_HASH SHA256={sha256(self.archive(version))}"
                + (f"\n  PATCH_COMMAND git apply {files}" if patches else "") + ")\n")

    def publish(self, registry, version, patches=None, needs=""):
        """Makes a release a version of the module NAME."""
        home = registry / "modules" / self.name
        module = f'module(name = "{self.name}", version = "{version}")\n{needs}'
        write_files(registry, {"bazel_registry.json": "{}"})
        write_files(home / version, {"MODULE.bazel": module,
                                     **{f"patches/{k}": v for k, v in (patches or {}).items()}})
        write_files(home / version, {"source.json": json.dumps({
            "url": f"file://{self.archive(version)}", "integrity": integrity(self.archive(version)),
            "strip_prefix": f"{self.name}-{version}", "patch_strip": 1,
            "patches": {k: integrity(home / version / "patches" / k) for k in patches or {}}})})
        versions = sorted(path.name for path in home.iterdir() if path.is_dir())
        write_files(home, {"metadata.json": json.dumps({"versions": versions})})


def integrity(path):
    return "sha256-" + base64.b64encode(bytes.fromhex(sha256(path))).decode()


class Checkout:
    """The git checkout `app`. Calling it runs vendorctl there, offline but for the code host."""

    def __init__(self, vc, files, *flags):
        self.vc = vc
        self.root = vc.folder / "app"
        self.flags = ("--offline", "--rewrite", f"https://github.com/={vc.folder}/forge/", *flags)
        commit(self.root, files, "Start")

    def __call__(self, *arguments, env=AUTHOR, **options):
        return self.vc(*arguments, *self.flags, cwd=self.root, env=env, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def is_killed_at(self, call, number, *arguments):
        """Runs it until the system call of that name and number. False if it ends before that."""
        run = subprocess.run(
            ["strace", "-f", "-o", os.devnull, f"-etrace={call}",
             f"-einject={call}:signal=KILL:when={number}", PROGRAM, *arguments, *self.flags],
            cwd=self.root, capture_output=True,
            env={**self.vc.env, "ASAN_OPTIONS": "detect_leaks=0"})  # it cannot work under ptrace
        return run.returncode != 0

    def git(self, *arguments):
        return git(self.root, *arguments)

    def read(self, path):
        return (self.root / path).read_text()

    def changed(self):
        """All that differs from the last commit, ignored files too."""
        status = self.git("status", "--porcelain=v1", "-uall", "--ignored", "-z")
        return sorted(entry.split(maxsplit=1)[1] for entry in status.split("\0") if entry)

    def declared(self, name):
        [found] = [d for d in self.json("deps")["dependencies"] if d["name"] == name]
        return found

    def files_of(self, name, path="a.c"):
        """A file of a dependency as the build gets it."""
        assert {row["verdict"] for row in self.json("check", "--only", name)["results"]} <= {
            "clean", "moved"}
        return (self.edit(name) / path).read_text()

    def edit(self, name):
        return self.root / self("edit", "--dependency", name).stdout.strip()


def workspace(vc, *declarations, files=None):
    return Checkout(vc, {"WORKSPACE": HTTP + "".join(declarations), "BUILD": "", **(files or {})})


def cmake_project(vc, *declarations, files=None):
    return Checkout(vc, {"CMakeLists.txt": CMAKE + "".join(declarations), **(files or {})})


def both_systems(test):
    """Runs a test with `project(vc, library, {patch: text})` for Bazel, and for CMake."""
    def bazel(vc, library, patches):
        return workspace(vc, library.bazel(*patches), files=patches)

    def cmake(vc, library, patches):
        return cmake_project(vc, library.cmake(*patches), files=patches)
    return pytest.mark.parametrize("project", [bazel, cmake])(test)
