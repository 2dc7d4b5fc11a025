"""`mirror record` with real Bazel."""

import shutil
import subprocess

import pytest

from bazel import Bazel
from gitserver import GitServer
from recording import record, recorded, replay, serving, settings
from server import Server
from support import Exec, commit, sha256, write_files, write_tar
from test_mirror_bazel import library, write_module

RULES = """
def _fetch(ctx):
    # Only a program knows the URL.
    url = ctx.execute(["printf", ctx.attr.start]).stdout
    ctx.download_and_extract(url + "/unseen.tar.gz", sha256 = ctx.attr.sha256, stripPrefix = "top")

fetch = repository_rule(_fetch, attrs = {"start": attr.string(), "sha256": attr.string()})

def _join(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        inputs = ctx.files.srcs,
        outputs = [out],
        command = 'cat "$@" > ' + out.path,
        use_default_shell_env = True,
        arguments = [file.path for file in ctx.files.srcs],
    )
    return [DefaultInfo(files = depset([out]))]

join = rule(_join, attrs = {"srcs": attr.label_list(allow_files = True)})
"""


def write_project(tmp_path, bazel, web, forge):
    www = tmp_path / "www"
    shutil.copytree(bazel.registry, www / "central")
    bazel.registry = None
    bazel.flags.remove("--lockfile_mode=off")
    write_module(www, web.url, "mod")
    unseen = write_tar(www / "unseen.tar.gz", library("unseen"))
    pin = commit(tmp_path / "repos/repo", library("repo"))
    commit(tmp_path / "repos/repo", {"name": "later\n"})
    return write_files(tmp_path / "app", {
        "rules.bzl": RULES,
        ".bazelrc": f"common --registry={web.url}/registry --registry={web.url}/central\n",
        "BUILD": 'load(":rules.bzl", "join")\n'
                 'join(name = "names", srcs = ["@mod//:name", "@unseen//:name", "@repo//:name"])\n',
        "MODULE.bazel": f"""
bazel_dep(name = "mod", version = "1.0")
fetch = use_repo_rule("//:rules.bzl", "fetch")
fetch(name = "unseen", start = "{web.url}", sha256 = "{sha256(unseen)}")
git = use_repo_rule("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
git(name = "repo", remote = "{forge.url}/repo", commit = "{pin}")
"""})


@pytest.mark.parametrize("version", ["7.7.1", "9.0.0"])
def test_bazel_builds_from_a_recording_and_leaves_its_lock(vc, tmp_path, version):
    bazel = Bazel(version, tmp_path / "bazel", bzlmod=True)
    # Only Bazel may get its libraries, so it is started by a script, as Bazelisk would.
    exports = " ".join(f"{name}={value}" for name, value in bazel.environment.items())
    launcher = write_files(tmp_path / "bin", {
        "bazel": Exec(f'#!/bin/sh\n{exports} exec {bazel.program} "$@"\n')})
    vc.env["PATH"] = f"{launcher}:{vc.env['PATH']}"
    arguments = ("build", "//:names", "--spawn_strategy=local",
                 "--action_env=LD_LIBRARY_PATH")

    def check_and_forget():
        assert (app / "bazel-bin/names").read_text() == "mod, patched\nunseen\nrepo\n"
        assert (app / "MODULE.bazel.lock").read_text() == lock
        for cache in ("output", "repository-cache"):
            subprocess.run(["chmod", "-Rf", "u+w", bazel.folder / cache])
            shutil.rmtree(bazel.folder / cache, ignore_errors=True)

    with Server(root=tmp_path / "www") as web, GitServer(tmp_path / "repos") as forge:
        app = write_project(tmp_path, bazel, web, forge)
        # Its output base and its repository cache now hide every download.
        bazel(app, *arguments, loopback=True)
        lock = (app / "MODULE.bazel.lock").read_text()
        record(vc, "env", "bazel", *bazel.command(*arguments, "--symlink_prefix=/")[1:], cwd=app)
        check_and_forget()
    assert f"{web.url}/unseen.tar.gz" in recorded(vc)["files"]
    vc("mirror", "verify", "m")

    replay(vc, launcher / "bazel", *bazel.command(*arguments)[1:], cwd=app)
    check_and_forget()
    with serving(vc) as url:
        bazel(app, *arguments, rc=settings(vc, url, "bazel", "url.bazelrc"), loopback=True)
    check_and_forget()
    bazel(app, *arguments, rc=settings(vc, "m", "bazel", "m.bazelrc"))
    check_and_forget()
