"""The diffstat of a mail that a rebase writes again."""

from support import commit, git, write_recipe


def text(*words):
    return "".join(f"{word}\n" for word in words)


def rebase(vc, ours, upstream):
    """Moves a mail that makes the files `ours` over a commit that makes `upstream`."""
    repo = vc.folder / "repo"
    old = commit(repo, {"a": text(*range(20)), "src/b": text("b"), "gone": text("gone")})
    commit(repo, ours, "Ours")
    mail = git(repo, "format-patch", "--stdout", "-1") + "\n"
    (vc.folder / "ours.patch").write_text(mail)
    git(repo, "reset", "-q", "--hard", old)
    commit(repo, upstream)
    git(repo, "tag", "v2")
    write_recipe(vc.folder / "vendor.yaml",
                 {"lib": {"git": str(repo), "commit": old, "steps": [{"patch": "ours.patch"}]}})
    said = vc("rebase", "--to", "v2", "--accept-proposals").stdout
    assert "refreshed" in said and f"moved lib from {old} to v2" in said
    return mail, (vc.folder / "ours.patch").read_text()


def diffstat(mail):
    return mail.partition("\n---\n")[2].partition("\n\n")[0]


def test_a_part_that_upstream_took_leaves_the_diffstat(vc):
    changed = text(*range(5), "x", "y", *range(6, 20))
    _, new = rebase(vc, {"a": changed, "src/b": text("B"), "gone": None}, {"src/b": text("B")})
    git(vc.folder / "repo", "am", vc.folder / "ours.patch")
    assert diffstat(new).strip() == git(vc.folder / "repo", "diff", "--stat", "HEAD^")
    assert "vendorctl" not in new


def test_a_diffstat_that_is_still_right_stays(vc):
    old, new = rebase(vc, {"a": text(*range(5), "x", *range(6, 20)), "gone": None},
                      {"a": text(*range(7), "u", *range(8, 20))})
    assert " u\n" in new and diffstat(new) == diffstat(old) and "delete mode" in diffstat(new)
