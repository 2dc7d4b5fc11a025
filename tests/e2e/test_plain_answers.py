"""Verdicts, notices and hints that must not mislead someone who has read only the manual."""

import pytest

from checkout import Library, cmake_project
from importing import change as one_line
from support import archive_source, write_files, write_recipe, write_tar
from test_import import DEBIAN, write_debian, write_module
from upstream import Upstream, change, lines, verdicts


def test_a_clash_is_a_conflict_even_if_upstream_has_another_hunk(vc, tmp_path):
    upstream = Upstream(tmp_path)
    upstream.recipe({"p.patch": change(n5="five", n25="ours")})
    upstream.release("2.0", {"a.c": lines(n5="five", n25="theirs")})
    upstream.release("3.0", {"a.c": lines(n5="five")})
    assert verdicts(vc, "--against", "v2.0", "--fail-on", "conflict", exit=1) == ["conflict"]
    assert verdicts(vc, "--against", "v3.0", "--fail-on", "conflict", exit=0) == [
        "partly-upstreamed"]


@pytest.mark.parametrize("line, verdict", [("theirs", "conflict"),
                                           ("line 25", "partly-upstreamed")])
def test_so_it_is_on_the_pin(vc, tmp_path, line, verdict):
    upstream = Upstream(tmp_path, {"a.c": lines(n5="five", n25=line)})
    upstream.recipe({"p.patch": change(n5="five", n25="ours")})
    assert verdicts(vc, exit=1) == [verdict]


def test_so_is_an_edit_at_which_rebase_stops(vc, tmp_path):
    build = 'cc_library(name = "x", srcs = [{}"b.c", "c.c"])\n'
    upstream = Upstream(tmp_path, {"BUILD": build.format('"a.c", ')})
    upstream.recipe(steps=[{"bazel": "BUILD", "target": "x", "remove": {"srcs": ["a.c", "b.c"]}}])
    upstream.release("2.0", {"BUILD": build.format("")})
    assert verdicts(vc, "--against", "v2.0", "--fail-on", "conflict", exit=1) == ["conflict"]
    vc("rebase", "--to", "v2.0", exit=1)


def test_a_copy_is_upstreamed_only_if_upstream_has_its_file(vc, tmp_path):
    write_files(tmp_path, {"new": "new\n", "a.patch": one_line("a", "old", "new")})
    steps = [{"patch": "a.patch"}, {"copy": "new", "to": "a"}, {"copy": "new", "to": "b"}]
    write_recipe(tmp_path / "vendor.yaml", {"engine": archive_source(
        tmp_path / "e.tar.gz", {"a": "old\n", "b": "new\n"}, steps=steps)})
    assert verdicts(vc) == ["clean", "clean", "upstreamed"]
    vc("apply", "--git")
    vc("status")
    vc("export", "--as", "series", "--to", "out")
    assert len((tmp_path / "out/series").read_text().split()) == 1


def test_a_registry_needs_its_module_file_even_if_upstream_has_the_same(vc, tmp_path):
    home = write_module(tmp_path)
    write_files(home, {"1.10/MODULE.bazel": "upstream's"})
    assert set(verdicts(vc, home, "--offline")) == {"clean"}


def test_among_packages_each_is_named_and_no_temporary_folder_is(vc, tmp_path):
    write_debian(tmp_path / "empty", {**DEBIAN, "debian/patches/series": ""}, False)
    write_debian(tmp_path / "hollow", {**DEBIAN, "debian/patches/fix.patch": ""}, False)
    write_debian(tmp_path / "bad", {**DEBIAN, "debian/patches/fix.patch": one_line("a", "x", "y")},
                 False)
    write_debian(tmp_path / "gone", {**DEBIAN, "debian/patches/series": "gone.patch\n"}, False)
    run = vc("check", *(f"{name}/e.dsc" for name in ("empty", "hollow", "bad", "gone")), exit=None)
    assert "notice: empty/e.dsc: debian/patches/series: this series lists no patch" in run.stderr
    assert "notice: hollow/e.dsc: debian/patches/series:2: fix.patch was skipped" in run.stderr
    assert "/vendorctl-" not in run.stdout + run.stderr


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.mark.parametrize("command", [("deps",), ("mirror", "add", "../mirror", ".")])
def test_every_reader_of_a_checkout_settles_a_change_that_was_cut_short(vc, library, command):
    app = cmake_project(vc, library.cmake("p.patch"), files={"p.patch": change(n9="ours")})
    library.release("1.1", {"a.c": lines(n7="theirs")})
    half_written = 0
    for number in range(1, 50):
        app.git("checkout", "-q", ".")
        if not app.is_killed_at("rename", number, "update"):
            break
        half_written += any("vendorctl-batch" in path for path in app.changed())
        app(*command)
        assert app.changed() in ([], ["CMakeLists.txt", "p.patch"])
    assert half_written > 0


def test_flags_for_a_recipe_are_not_ignored_in_silence(vc, library):
    app = cmake_project(vc, library.cmake())
    for command in ("deps", "."), ("mirror", "add", "../mirror", "."):
        said = app(*command, "--set", "a=b", "--only", "x").stderr
        assert "--set is ignored" in said and "--only is ignored" in said


def test_a_new_mirror_takes_the_checkout_and_an_old_one_is_repaired(vc, tmp_path, library):
    app = cmake_project(vc, library.cmake())
    app("mirror", "add", "../mirror")
    app("mirror", "verify", "../mirror", ".")
    library.release("1.1")
    app("update")
    assert "only repairs" in app("mirror", "add", "../mirror").stderr
    app("mirror", "verify", "../mirror", ".", exit=1)


def test_import_names_the_recipe_and_counts_each_patch(vc, tmp_path):
    debian = {**DEBIAN, "debian/patches/series": "fix.patch\nmore.patch\n",
              "debian/patches/more.patch": one_line("a", "new", "newer")}
    said = vc("import", write_debian(tmp_path / "in", debian, False), "--recipe", "r/x.yaml").stdout
    assert said == "added engine to r/x.yaml, with 3 steps\n"


def test_a_package_where_a_recipe_is_wanted_suggests_import(vc, tmp_path):
    for package in write_module(tmp_path), write_debian(tmp_path / "in", DEBIAN, False):
        for command in ("rebase", "--to", "v2"), ("apply",):
            assert "vendorctl import" in vc(*command, package, exit=2).stderr


def test_a_tarball_that_cannot_be_found_is_asked_for(vc, tmp_path):
    vc("import", write_debian(tmp_path / "in", DEBIAN, False))
    assert "`--to FILE`" in vc("rebase", "--offline", "--to", "v2.5", exit=3).stderr


def test_offline_the_hint_for_a_new_archive_works(vc, tmp_path):
    source = archive_source(tmp_path / "old.tar.gz", {"a": "old\n"}, version="1.0")
    source["archive"] = "https://engine.invalid/engine-${version}.tar.gz"
    write_recipe(tmp_path / "vendor.yaml", {"engine": source})
    rebase = "rebase", "--offline", "--to", "engine=2.0"
    url = "https://engine.invalid/engine-2.0.tar.gz"
    assert f"--rewrite {url}=FILE" in vc(*rebase, exit=3).stderr
    vc(*rebase, "--rewrite", f"{url}={write_tar(tmp_path / 'new.tar.gz', {'a': 'new'})}")


def test_a_pin_that_moves_part_of_the_way_is_not_called_held_back(vc, library):
    app = cmake_project(vc, library.cmake("p.patch"), files={"p.patch": change(n9="ours")})
    library.release("1.1")
    library.release("1.2", {"a.c": lines(n9="theirs")})
    said = app("update").stdout
    assert "Not updated to the newest:" in said and "Held back" not in said
    assert "Held back:" in app("update").stdout


def test_a_dependency_with_no_steps_is_named_once(vc, tmp_path, library):
    source = archive_source(tmp_path / "app.tar.gz", {"CMakeLists.txt": library.cmake()},
                            dependencies={"dep": {"drop_patches": ["none.patch"]}})
    write_recipe(tmp_path / "vendor.yaml", {"app": source})
    said = vc("check", "--offline", "--rewrite", f"https://github.com/={tmp_path}/forge/", exit=1)
    assert "conflict: app/dep against pin" in said.stdout
