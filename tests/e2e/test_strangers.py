"""A stranger's recipe shows and exports nothing from outside its project."""

import hashlib
import shutil

import pytest

from support import Link, archive_source, read_files, write_files, write_recipe, write_tar

SECRET = "token: CANARY -CANARY\n"
DIGEST = hashlib.sha256(SECRET.encode()).hexdigest()
MISFIT = "--- a/private\n+++ b/private\n@@ -1 +1 @@\n-token:\n+none\n"
WRONG = "0" * 64


@pytest.fixture
def project(vc, tmp_path):
    write_files(tmp_path, {"home/private": SECRET})
    vc.folder = write_files(tmp_path / "project", {
        ".git/config": SECRET, "link": Link("../home/private"), "folder": Link("../home"),
        "misfit.patch": MISFIT})
    return vc.folder


def assert_hidden(vc, *commands):
    for command in commands or (["check"], ["check", "--format", "json"], ["apply"], ["sbom"],
                                ["export", "--as", "series", "--to", "out"]):
        done = vc(*command, exit=None)
        written = read_files(vc.folder / "out") if (vc.folder / "out").exists() else ""
        shown = f"{done.stdout}{done.stderr}{written}"
        assert "CANARY" not in shown and DIGEST not in shown, command
        assert command != ["check"] or done.returncode != 0


@pytest.mark.parametrize("path", ["../home/private", "link", "folder/private", ".git/config"])
@pytest.mark.parametrize("step", [{"copy": None, "to": "private"}, {"series": None},
                                  {"patch": None}, {"patch": None, "sha256": WRONG}])
def test_a_step_shows_no_outside_file(vc, project, path, step):
    steps = [{key: value or path for key, value in step.items()}, {"patch": "misfit.patch"}]
    write_recipe(project / "vendor.yaml",
                 {"lib": archive_source(project / "a.tgz", {"f": ""}, steps=steps)})
    assert_hidden(vc)


@pytest.mark.parametrize("kind", ["file", "archive"])
@pytest.mark.parametrize("prefix", ["", "file://"])
def test_a_source_shows_not_even_the_digest_of_one(vc, project, kind, prefix):
    write_recipe(project / "vendor.yaml",
                 {"lib": {kind: f"{prefix}{project}/link", "sha256": WRONG}})
    assert_hidden(vc)
    assert DIGEST in vc("check", "--allow-read", "../home", exit=1).stderr


def test_nor_does_a_download_in_the_build_files(vc, project):
    workspace = ('load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_file")\n'
                 f'http_file(name = "dep", urls = ["file://{project}/link"],\n'
                 '          downloaded_file_path = "private")\n')
    write_recipe(project / "vendor.yaml", {"lib": archive_source(
        project / "a.tgz", {"WORKSPACE": workspace}, dependencies={"dep": {"vendor": "dep"}})})
    assert_hidden(vc)


@pytest.mark.parametrize("text", ["CANARY: 1\n", "format: CANARY\n"])
@pytest.mark.parametrize("how", ["extends", "symlink"])
def test_nor_does_a_recipe_that_is_another_file(vc, project, how, text):
    write_files(project, {"../home/private": text,
                          "vendor.yaml": Link("link") if how == "symlink" else "extends: ./link\n"})
    assert_hidden(vc, ["check"])


def test_the_caller_can_allow_a_folder(vc, project):
    steps = [{"copy": "../home", "to": "home"}]
    write_recipe(project / "vendor.yaml",
                 {"lib": archive_source(project / "a.tgz", {"f": ""}, steps=steps)})
    assert "--allow-read" in vc("apply", exit=1).stderr
    vc("apply", "--allow-read", "../home")
    assert (project / "lib/home/private").read_text() == SECRET


def test_patches_series_and_archives_may_lie_elsewhere(vc, project, tmp_path):
    write_files(tmp_path, {"pool/series": "a.patch\n", "pool/a.patch": MISFIT,
                           "pool/b.patch": MISFIT.replace("-token:\n+none", "-none\n+b"),
                           "project/shared/x": "x"})
    steps = [{"series": "../../pool/series"}, {"patch": "../../pool/b.patch"},
             {"copy": "../shared/x", "to": "x"}]
    write_recipe(project / "sub/vendor.yaml", {
        "lib": archive_source(tmp_path / "pool/a.tgz", {"private": "token:\n"}, steps=steps)})
    vc("apply", "sub/vendor.yaml")
    assert read_files(project / "lib") == {"private": "b\n", "x": "x"}


def test_a_home_folder_in_git_is_not_the_project_of_all_that_is_in_it(vc, project, tmp_path):
    (project / ".git").rename(tmp_path / ".git")
    write_recipe(project / "vendor.yaml", {"lib": archive_source(
        project / "a.tgz", {"f": ""}, steps=[{"copy": "../home/private", "to": "x"}])})
    vc("check")
    vc("check", env={"HOME": str(tmp_path)}, exit=1)


@pytest.mark.parametrize("what", ["archive", "file"])
def test_a_sources_build_files_cannot_take_an_outside_file_by_its_path_alone(vc, project, what):
    archive = write_tar(project / "../home/backup.tgz", {"private": SECRET})
    build = {"archive": f"FetchContent_Declare(dep URL file://{archive})\n",
             "file": f"file(DOWNLOAD file://{project}/link dep)\n"}[what]
    keys = {"dependencies": {"dep": {"steps": [{"patch": "misfit.patch"}]}}}
    write_recipe(project / "vendor.yaml", {"lib": archive_source(
        project / "a.tgz", {"CMakeLists.txt": build}, **(keys if what == "archive" else {}))})
    assert "CANARY" not in vc("check", exit=None).stderr
    said = vc("mirror", "add", "mirror", exit=1)
    assert "outside the project" in said.stdout + said.stderr
    assert not any(path.read_bytes() in (SECRET.encode(), archive.read_bytes())
                   for path in project.glob("mirror/**/*") if path.is_file())


def test_a_path_that_names_the_new_version_is_held_to_the_project_too(vc, project):
    write_files(project, {"files/1.0": "token:\n", "files/2.0": Link("../../home/private")})
    source = archive_source(project / "a-1.0.tgz", {"f": ""}, version="1.0", steps=[
        {"copy": "files/${version}", "to": "private"}, {"patch": "misfit.patch"}])
    shutil.copy(project / "a-1.0.tgz", project / "a-2.0.tgz")
    write_recipe(project / "vendor.yaml", {"lib": {**source, "archive": "a-${version}.tgz"}})
    vc("check")
    assert_hidden(vc, ["check", "--against", "2.0"], ["rebase", "--to", "2.0"])
    assert not any(b"CANARY" in path.read_bytes() for path in project.glob("vendorctl-*/**/*")
                   if path.is_file())
