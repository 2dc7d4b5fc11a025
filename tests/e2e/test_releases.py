"""Which releases are newer than a pin, and what `latest` and a version stand for."""

import pytest
import yaml

from gitserver import GitServer
from support import sha256, write_recipe
from upstream import Upstream, change, results


@pytest.fixture
def up(tmp_path):
    return Upstream(tmp_path)


def tag(up, *names):
    """Makes a commit for each tag, and gives the last."""
    for name in names:
        head = up.commit({"version": name})
        up.git("tag", name)
    return head


def pin(up, **keys):
    write_recipe(up.folder / "vendor.yaml", {"engine": keys})


def pin_archive(up, url, **keys):
    pin(up, archive=url, sha256=sha256(up.archive("1.0")), **keys)


def pin_ref(up, ref):
    pin_archive(up, "engine-1.0.tar.gz", upstream={"git": "engine.git", "ref": ref})


def newer(vc, *arguments):
    """The newer releases, or why they are not known."""
    [source] = vc.json("outdated", *arguments)["sources"]
    return source["unknown"] or source["newer"]


def source(up):
    return yaml.safe_load((up.folder / "vendor.yaml").read_text())["sources"]["engine"]


def test_latest_is_no_stray_tag_and_no_numbered_pre_release(vc, up):
    tag(up, "2.0", "v1.1", "v1.2", "v2.0.0-3")
    up.recipe({"a.patch": change(n5="ours")})
    assert [row["against"] for row in results(vc, "--against", "latest")] == ["v1.2"]


def test_latest_stays_with_the_package_of_a_deleted_tag(vc, up):
    tag(up, "tools-0.2", "v1.1")
    pin(up, git="engine.git", commit=up.commit({}), ref="tools-0.1")
    vc("rebase", "--to", "latest")
    assert source(up)["ref"] == "tools-0.2"


def test_releases_are_followed_to_a_new_name_on_another_branch(vc, up):
    up.git("checkout", "-q", "-b", "old")
    tag(up, "Engine_1_1_1w")
    up.git("checkout", "-q", "main")
    tag(up, "engine-3.0.0")
    pin_ref(up, "Engine_1_1_1w")
    assert newer(vc) == ["engine-3.0.0"]


def test_what_proves_nothing_is_not_known(vc, up):
    tag(up, "motor-2.0")
    for ref, reason in [("v1.0", "motor-2.0 is named in another way"), ("main", "branch main"),
                        ("v0.9", "no tag or branch v0.9"), ("1" * 40, "no commit 1111")]:
        pin_ref(up, ref)
        assert reason in newer(vc)
    pin_ref(up, "v1.0")
    assert "motor-2.0" in vc("rebase", "--to", "latest", exit=2).stderr
    up.git("tag", "-d", "v1.0", "motor-2.0")
    pin(up, git="engine.git", commit=up.commit({}))
    assert "no release tags" in newer(vc)


def test_a_commit_is_behind_the_releases_that_contain_it(vc, up):
    up.git("branch", "side")
    pin(up, git="engine.git", commit=up.commit({"b.c": "new\n"}))
    assert "past the newest release, v1.0" in vc("outdated").stdout and newer(vc) == []
    tag(up, "v1.1", "v1.2")
    up.git("checkout", "-q", "side")
    tag(up, "v1.3")
    assert newer(vc) == ["v1.1", "v1.2"]


def test_the_commit_of_a_release_counts_as_that_release(vc, up):
    up.git("checkout", "-q", "-b", "side")
    pin(up, git="engine.git", commit=tag(up, "v1.0.1"))
    up.git("tag", "v1.0.2")
    assert newer(vc) == []
    up.git("checkout", "-q", "main")
    tag(up, "v1.1")
    assert newer(vc) == ["v1.1"]


def test_the_name_of_an_archive_finds_its_tag(vc, up):
    up.release("2.0")
    pin_archive(up, "engine-1.0.tar.gz")
    assert "--upstream engine=REPO" in newer(vc)
    assert newer(vc, "--upstream", "engine=engine.git") == ["v2.0"]
    up.git("tag", "-d", "v1.0")
    assert "version 1.0" in newer(vc, "--upstream", "engine=engine.git")


def test_usual_tags_cost_one_listing(vc, up, tmp_path):
    tag(up, "v1.1", "v1.2-rc1", "tools-0.1")
    with GitServer(tmp_path) as server:
        pin_archive(up, "engine-1.0.tar.gz",
                    upstream={"git": f"{server.url}/engine.git", "ref": "v1.1"})
        assert newer(vc) == []
        assert len(server.requests) == 2  # the greeting, and the list


@pytest.mark.parametrize("target", ["1.14.0", "1.14", "latest"])
def test_a_version_finds_its_tag_under_a_new_name(vc, up, target):
    pin(up, git="engine.git", commit=tag(up, "release-1.12.1"), ref="release-1.12.1")
    head = tag(up, "tools-1.14.0", "v1.14.0")
    vc("rebase", "--to", target)
    assert (source(up)["ref"], source(up)["commit"]) == ("v1.14.0", head)


@pytest.mark.parametrize("kind", ["short id", "branch"])
def test_a_short_id_or_a_branch_gives_the_url_of_a_full_commit(vc, up, tmp_path, kind):
    head = up.commit({"b.c": "new\n"})
    (tmp_path / "engine/archive").mkdir(parents=True)
    for ref in ("v1.0", head):
        up.git("archive", "--prefix=top/", "-o", tmp_path / f"engine/archive/{ref}.tar.gz", ref)
    pin(up, archive="https://github.com/o/engine/archive/v1.0.tar.gz",
        sha256=sha256(tmp_path / "engine/archive/v1.0.tar.gz"), into="out")
    vc("rebase", "--to", head[:9] if kind == "short id" else "main", "--offline",
       "--rewrite", f"https://github.com/o/={tmp_path}/", "--upstream", "engine=engine.git")
    assert source(up)["archive"] == f"https://github.com/o/engine/archive/{head}.tar.gz"


def test_a_new_url_comes_from_a_plain_folder_by_a_rewrite(vc, up, tmp_path):
    up.release("2.0")
    pin_archive(up, "https://example.invalid/engine-1.0.tar.gz", into="out")
    url = "https://example.invalid/engine-2.0.tar.gz"
    move = ["rebase", "--to", url, "--offline", "--mirror", tmp_path]
    said = vc(*move, exit=3).stderr
    assert "--rewrite URL=FILE" in said and "plain folder" not in said
    vc(*move, "--rewrite", f"{url}={up.archive('2.0')}")
    assert (source(up)["archive"], source(up)["sha256"]) == (url, sha256(up.archive("2.0")))
