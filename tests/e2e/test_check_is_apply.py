"""On the pin, `check` fails exactly when `apply` does: seeded random recipes, sound and broken."""

import collections
import os
import random
import shutil

import pytest

from support import archive_source, commit, git, sha256, write_files, write_recipe
from upstream import diff, lines

BATCHES = int(os.environ.get("VENDORCTL_TEST_SEEDS", 3))
RECIPES_PER_BATCH = 80
STEP_KINDS = ["patch", "series", "backport", "bazel", "cmake", "copy", "delete", "replace",
              "append"]
ENTRY_KEYS = ["steps", "also", "pin", "drop_patches", "vendor", "skip"]
DECLARATIONS = ["http_archive", "git_repository", "cmake_url", "cmake_git"]
LOADS = ('load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")\n'
         'load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")\n')

# Each version of a.c. The third rewrites the second's line, and the last moves everything down.
TEXTS = [lines(), lines(n5="five"), lines(n5="FIVE"), lines(n5="FIVE", n20="twenty"),
         "top\n" * 3 + lines(n5="FIVE", n20="twenty")]
OTHER_FILES = {"pkg/BUILD": 'cc_library(\n    name = "x",\n    copts = ["-a"],\n)\n',
               "pkg/CMakeLists.txt": "add_library(x a.c)\n", "rc": "one\n", "junk/x": "x\n"}


class Library:
    """A repository with a commit for each of TEXTS, and a mirror with an archive of each."""

    def __init__(self, folder):
        self.repo = folder / "lib.git"
        self.mirror = write_files(folder / "mirror", {})
        self.commits = [commit(self.repo, {**OTHER_FILES, "a.c": text}) for text in TEXTS]
        for version, head in enumerate(self.commits):
            git(self.repo, "archive", f"--prefix=lib-{version}/", "-o", self.archive(version), head)

    def archive(self, version):
        return self.mirror / f"lib-{version}.tar.gz"

    def download(self, version):
        return {"archive": f"https://example.invalid/lib-{version}.tar.gz",
                "sha256": sha256(self.archive(version))}


class Author:
    """Writes one random recipe into a folder, and notes what it used."""

    def __init__(self, library, folder, chance):
        self.library, self.folder, self.chance = library, folder, chance
        self.used = set()
        self.count = 0

    def slips(self):
        return self.chance.random() < 0.1

    def right_or(self, right, *wrong):
        return self.chance.choice(wrong) if self.slips() else right

    def version(self):
        return self.chance.randrange(len(TEXTS))

    def file(self, text):
        self.count += 1
        write_files(self.folder, {f"{self.count}.txt": text})
        return f"{self.count}.txt"

    def patch_text(self):
        if self.chance.random() < 0.5:
            return diff(lines(), lines(**{f"n{self.chance.randint(9, 30)}": "ours"}))
        version = self.chance.randrange(1, len(TEXTS))
        return self.right_or(diff(TEXTS[version - 1], TEXTS[version]),
                             diff("x\n", "y\n", "absent.c"), "@@ cut short")

    def step(self):
        kind = self.chance.choice(STEP_KINDS)
        self.used.add(kind)
        step = getattr(self, f"{kind}_step")()
        if kind != "series" and self.chance.random() < 0.15:
            step["fixed_by"] = self.right_or(self.chance.choice(self.library.commits), "f" * 40)
        return step

    def patch_step(self):
        return {"patch": self.file(self.patch_text())}

    def series_step(self):
        return {"series": self.file("".join(f"{self.file(self.patch_text())}\n" for _ in "12"))}

    def backport_step(self):
        return {"backport": self.right_or(self.chance.choice(self.library.commits[1:]), "e" * 40)}

    def bazel_step(self):
        change = self.chance.choice([{"add": {"copts": [self.chance.choice(["-a", "-b"])]}},
                                     {"remove": {"copts": [self.right_or("-a", "-z")]}}])
        return {"bazel": self.right_or("pkg/BUILD", "a.c"), "target": self.right_or("x", "y"),
                **change}

    def cmake_step(self):
        change = self.chance.choice([{"add": "b.c"}, {"remove": self.right_or("a.c", "z.c")}])
        return {"cmake": "pkg/CMakeLists.txt", "call": ["add_library", self.right_or("x", "y")],
                **change}

    def copy_step(self):
        return {"copy": self.file("copied\n"), "to": self.right_or("new.txt", "rc/below", "junk")}

    def delete_step(self):
        return {"delete": self.right_or("junk/**", "nothing/**")}

    def replace_step(self):
        return {"replace": "a.c", "old": self.right_or("line 12", "line 1", "absent"),
                "new": self.chance.choice(["twelve", "line 13"])}

    def append_step(self):
        return {"append": self.right_or("rc", "absent"), "text": self.right_or("two", "one")}

    def steps(self):
        return [self.step() for _ in range(self.chance.randint(0, 3))]

    def declaration(self, name, files):
        """Adds a download called `name` to the build files in `files`."""
        kind, version = self.chance.choice(DECLARATIONS), self.version()
        self.used.add(kind)
        url, digest = self.library.download(version).values()
        digest = self.right_or(digest, digest, "0" * 64)
        repo, head = self.library.repo, self.library.commits[version]
        if kind.startswith("cmake"):
            where = (f"URL {url} URL_HASH SHA256={digest}" if kind == "cmake_url"
                     else f"GIT_REPOSITORY {repo} GIT_TAG {head}")
            files["CMakeLists.txt"] += f"FetchContent_Declare({name} {where})\n"
            return
        more = self.right_or("", 'patch_cmds = ["true"], ', 'build_file_content = "", ')
        if self.chance.random() < 0.5:
            files[f"{name}.patch"] = self.patch_text()
            more += f'patches = ["//:{name}.patch"], patch_args = ["-p1"], '
        where = (f'urls = ["{url}"], sha256 = "{digest}", strip_prefix = "lib-{version}"'
                 if kind == "http_archive" else f'remote = "{repo}", commit = "{head}"')
        files["WORKSPACE"] += f'{kind}(name = "{name}", {more}{where})\n'

    def entry(self, name, files):
        self.declaration(name, files)
        keys = self.chance.sample(ENTRY_KEYS, self.chance.randint(1, 3))
        self.used.update(keys)
        entry = {"upstream": {"git": str(self.library.repo)}}
        if "steps" in keys:
            entry["steps"] = self.steps()
        if "also" in keys:
            self.declaration(f"{name}_twin", files)
            entry["also"] = [self.right_or(f"{name}_twin", "undeclared")]
        if "pin" in keys:
            entry["pin"] = self.chance.choice([self.library.download(self.version()),
                                               {"commit": self.library.commits[self.version()]}])
        if "drop_patches" in keys and (f"{name}.patch" in files or self.slips()):
            entry["drop_patches"] = [f"{name}.patch"]
        if "vendor" in keys:
            entry["vendor"] = self.right_or(f"vendored/{name}", "vendored", "pkg")
        if "skip" in keys:
            entry["skip"] = True
        return entry

    def application(self):
        files = {**OTHER_FILES, "a.c": TEXTS[self.version()], "BUILD": "", "WORKSPACE": LOADS,
                 "CMakeLists.txt": ""}
        names = ["codec", "zip"][:self.chance.randint(1, 2)]
        entries = {self.right_or(name, name, f"{name}s"): self.entry(name, files) for name in names}
        return archive_source(self.folder / "app.tgz", files, dependencies=entries)

    def pinned_library(self):
        version = self.version()
        head = self.library.commits[version]
        if self.chance.random() < 0.5:
            return {"git": str(self.library.repo), "commit": head}
        source = self.library.download(version)
        return {**source, "sha256": self.right_or(source["sha256"], "1" * 64),
                "upstream": {"git": str(self.library.repo), "ref": head},
                **self.right_or({}, {"strip_prefix": "absent"}, {"include": ["absent/**"]},
                                {"exclude": ["junk"]})}

    def recipe(self):
        if self.chance.random() < 0.5:
            source = {"upstream": {"git": str(self.library.repo)}, **self.application()}
        else:
            source = self.pinned_library()
        sources = {"main": {**source, "steps": self.steps()}}
        if self.chance.random() < 0.2:
            sources["plain"] = self.pinned_library()
        write_recipe(self.folder / "vendor.yaml", sources)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_check_fails_exactly_when_apply_does(vc, tmp_path, batch):
    library = Library(tmp_path)
    seen = collections.defaultdict(set)
    for seed in range(batch * RECIPES_PER_BATCH, (batch + 1) * RECIPES_PER_BATCH):
        folder = tmp_path / str(seed)
        author = Author(library, folder, random.Random(seed))
        author.recipe()
        check, apply = (vc(command, "--offline", "--mirror", library.mirror, cwd=folder, exit=None)
                        for command in ("check", "apply"))
        assert (check.returncode == 0) == (apply.returncode == 0), \
            f"seed {seed}\ncheck: {check.stdout}{check.stderr}\napply: {apply.stderr}"
        seen[apply.returncode == 0] |= author.used
        shutil.rmtree(folder)

    # The comparison means little unless each feature is in recipes that pass and that fail.
    assert seen[False] == {*STEP_KINDS, *ENTRY_KEYS, *DECLARATIONS}
    assert len(seen[True]) >= len(seen[False]) - 3
