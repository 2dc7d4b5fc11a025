"""Git pins as a source and in a mirror, beside git's own fetch."""

from collections.abc import Callable
from pathlib import Path

from forge import clone, publish, run, serve
from timing import PROGRAM, Bench, Row, Runner, assert_same_tree, remove, shell

# As TensorFlow Lite 2.13 pins them.
CLONED = {"eigen": "b0f877f8e01e90a5b0f3a79d46ea234899f8b499", "flatbuffers": "v23.1.21"}
# What those two download in turn, which the peer does not fetch either.
SKIPS = ["--skip", "*.tgz", "--skip", "google*"]


def commit_archive(archive: Path, repo: Path) -> str:
    """A packed repository whose one commit holds the archive's files."""
    script = f"""mkdir -p {repo}.work && cd {repo}.work && tar -xf {archive} --strip-components 1
        export GIT_DIR={repo} && git init -q --bare && mkdir -p {repo}/info
        echo '* -text -filter -ident' > {repo}/info/attributes
        git --work-tree . add -A -f
        git --work-tree . -c gc.auto=0 commit -qm Release
        git repack -qad && git rev-parse HEAD && rm -rf {repo}.work"""
    return run(script, repo.parent)


def race(bench: Bench, job: str, url: str, commit: str) -> Row:
    ours, theirs, cache = (bench.tmpfs / name for name in ("ours", "theirs", "cache"))
    recipe = bench.tmpfs / "vendor.yaml"
    recipe.write_text(f"format: 1\nsources:\n  tree: {{git: '{url}', commit: '{commit}'}}\n")
    timings = bench.race(
        Runner("vendorctl", [PROGRAM, "apply", recipe, "-o", ours, "--cache", cache],
               lambda: remove(ours, cache)),
        Runner("git fetch --depth 1, checkout",
               shell(f"git init -q {theirs} && cd {theirs} && git fetch -q --depth 1 {url} {commit}"
                     " && git checkout -q FETCH_HEAD"), lambda: remove(theirs)))
    assert_same_tree(ours / "tree", theirs)
    return Row(job, timings[0], timings[1], 2)


def git_source(bench: Bench) -> list[Row]:
    repo = bench.tmpfs / "upstream.git"
    commit = commit_archive(bench.input("tf-archive"), repo)
    with serve(bench.tmpfs, delay=0) as url:
        return [race(bench, "A git source, local", repo.as_uri(), commit),
                race(bench, "A git source, over HTTP", f"{url}/{repo.name}", commit)]


def mirror_pin(bench: Bench, name: str, ref: str) -> Row:
    """CMake clones a git pin, so the mirror needs the commit with all its history."""
    www, project, mirror, theirs, cache = (
        bench.tmpfs / folder for folder in ("www", name, "mirror", "theirs", "cache"))
    publish(clone(bench, name), www / f"{name}.git")
    commit = run(f"git rev-parse {ref}^{{commit}}", www / f"{name}.git")
    project.mkdir()
    with serve(www) as url:
        (project / "CMakeLists.txt").write_text(
            f"FetchContent_Declare({name} GIT_REPOSITORY {url}/{name}.git GIT_TAG {commit})\n")
        ours, peer = bench.race(
            Runner("vendorctl", [PROGRAM, "mirror", "add", mirror, project, "--cache", cache,
                                 "--rewrite", f"https://={url}/", "--rewrite", f"http://={url}/",
                                 "--rewrite", f"{url}={url}", *SKIPS],
                   lambda: remove(mirror, cache), exits=(0, 1)),
            Runner("`git fetch`", shell(f"git init -q --bare {theirs}; cd {theirs}; "
                                        f"git fetch -q {url}/{name}.git {commit}"),
                   lambda: remove(theirs)), rounds=min(bench.rounds, 3))
    objects = f"git rev-list --objects {commit} | sha256sum"
    assert run(objects, next(mirror.rglob("HEAD")).parent) == run(objects, theirs)
    return Row(f"`mirror add` of a git pin: {name}", ours, peer, 1)


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "git": git_source,
    "mirror-git": lambda bench: [mirror_pin(bench, *pin) for pin in CLONED.items()]}
