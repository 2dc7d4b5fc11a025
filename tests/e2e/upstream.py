"""An upstream project with a history, and recipes that pin it, for check, rebase and outdated."""

import difflib

from support import commit, git, sha256, write_files, write_recipe


def lines(count=30, word="line", **changed):
    """Numbered lines, of which `n5="five"` changes the fifth; None takes it out."""
    texts = (changed.get(f"n{n}", f"{word} {n}") for n in range(1, count + 1))
    return "".join(f"{text}\n" for text in texts if text is not None)


def diff(old, new, path="a.c"):
    """A plain patch. None stands for no file."""
    return "".join(difflib.unified_diff(
        (old or "").splitlines(True), (new or "").splitlines(True),
        "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"))


def change(path="a.c", **changed):
    """A patch that changes some of the numbered lines."""
    return diff(lines(), lines(**changed), path)


class Upstream:
    """The repository `engine`, whose tag v1.0 is the pin. Each tag is also an archive."""

    def __init__(self, folder, files=None):
        self.folder = folder
        self.repo = folder / "engine.git"
        self.release("1.0", files or {"a.c": lines(), "b.c": lines(word="row")})

    def commit(self, files, subject="Change"):
        return commit(self.repo, files, subject)

    def git(self, *arguments, **options):
        return git(self.repo, *arguments, **options)

    def archive(self, version):
        return self.folder / f"engine-{version}.tar.gz"

    def release(self, version, files=None):
        head = self.commit(files or {}, f"Release {version}")
        self.git("tag", f"v{version}")
        self.git("archive", f"--prefix=engine-{version}/", "-o", self.archive(version), "HEAD")
        return head

    def source(self, steps, **keys):
        return {"version": "1.0", "archive": "engine-${version}.tar.gz",
                "sha256": sha256(self.archive("1.0")),
                "upstream": {"git": self.repo.name, "ref": "v${version}"}, "steps": steps, **keys}

    def recipe(self, patches=None, steps=None, **keys):
        """Writes the patches, and vendor.yaml with `steps`, or else a step for each patch."""
        write_files(self.folder, patches or {})
        steps = steps or [{"patch": name} for name in patches or {}]
        return write_recipe(self.folder / "vendor.yaml", {"engine": self.source(steps, **keys)})


def results(vc, *arguments, exit=None, **options):
    return vc.json("check", *arguments, exit=exit, **options)["results"]


def verdicts(vc, *arguments, **options):
    return [result["verdict"] for result in results(vc, *arguments, **options)]
