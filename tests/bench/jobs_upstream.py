"""Jobs that wait for a code host: the CI job, `outdated` and `update`. Each starts with an empty
cache. Every https URL is rewritten to the loopback server."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from forge import clone, publish, publish_archive, run, serve
from jobs_check import assert_same_answers, each_patch
from timing import PROGRAM, Bench, Row, Runner, assert_same_tree, remove, shell

HOST = "github.com"


@dataclass(frozen=True)
class Patched:
    """A dependency of TensorFlow 2.13, with the patches that TensorFlow carries for it."""

    name: str
    project: str
    tag: str
    patches: list[str]

    @property
    def library(self) -> str:
        return self.project.partition("/")[2]

    def repo(self, www: Path) -> Path:
        return www / HOST / f"{self.project}.git"

    def url(self, tag: str) -> str:
        return f"https://{HOST}/{self.project}/archive/{tag}.tar.gz"

    def copy_patches(self, bench: Bench, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        copies = [folder / Path(patch).name for patch in self.patches]
        for patch, copy in zip(self.patches, copies):
            text = (bench.input("tf-tree") / "third_party" / patch).read_text()
            copy.write_text(text.removesuffix("\n") + "\n")  # git insists on the last one
        return copies


ONEDNN = Patched("mkl_dnn_acl_compatible", "oneapi-src/oneDNN", "v2.7.3", [
    f"mkl_dnn/onednn_acl_{name}.patch" for name in
    ("threadcap", "fixed_format_kernels", "depthwise_convolution", "threadpool_scheduler")])
PROTOBUF = Patched("protobuf", "protocolbuffers/protobuf", "v3.21.9", ["protobuf/protobuf.patch"])
NSYNC = Patched("nsync", "google/nsync", "1.25.0", ["nsync.patch"])


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def ours(bench: Bench, url: str, folder: Path, *words: str,
         before: Callable[[], object] = lambda: None) -> Runner:
    cache = bench.tmpfs / "cache"

    def start_cold() -> None:
        remove(cache)
        before()
    return Runner("vendorctl", [PROGRAM, *words, "--format", "json", "--cache", cache,
                                "--rewrite", f"https://={url}/"], start_cold, folder, exits=(0, 1))


def check_latest(bench: Bench, dependency: Patched, newest: str) -> list[Row]:
    www, folder = bench.tmpfs / "www", bench.tmpfs / dependency.name
    publish(clone(bench, dependency.library), dependency.repo(www), newest)
    archive = publish_archive(dependency.repo(www), dependency.tag)
    patches = dependency.copy_patches(bench, folder)
    (folder / "vendor.yaml").write_text(json.dumps({"format": 1, "sources": {"lib": {
        "archive": dependency.url(dependency.tag), "sha256": sha256(archive),
        "steps": [{"patch": patch.name} for patch in patches]}}}))
    latest = r"grep -E '^v?[0-9.]+$' | sed 's/^v\?\(.*\)/\1 &/' | sort -V | tail -1 | cut -d' ' -f2"
    verdicts = each_patch(patches, "git apply --recount --check -R $p", "git apply --recount $p")
    with serve(www) as url:
        origin = f"{url}/{HOST}/{dependency.project}.git"
        plain = f"""git clone -q --filter=blob:none --no-checkout {origin} clone; cd clone
            git checkout -q $(git tag | {latest}); {verdicts}"""
        tuned = f"""tag=$(git ls-remote --tags --refs {origin} | sed 's|.*/||' | {latest})
            git clone -q --depth 1 --filter=blob:none --no-checkout -b $tag {origin} clone; cd clone
            sed -n 's|^[-+]\\{{3\\}} [ab]\\(/[^\\t]*\\).*|\\1|p' {' '.join(map(str, patches))} |
              git sparse-checkout set --no-cone --stdin
            git checkout -q; {verdicts}"""
        own, *peers = bench.race(
            ours(bench, url, folder, "check", "--against", "latest"),
            *(Runner(name, shell(script), lambda: remove(folder / "clone"), folder)
              for name, script in (("blobless clone, `git apply`", plain),
                                   ("the same, shallow and sparse", tuned))))
    for peer in peers:
        assert_same_answers(own, peer)
    job = f"`check --against latest`: {dependency.library} {dependency.tag} to {newest}"
    return [Row(job, own, peer, goal) for peer, goal in zip(peers, (3, 1))]


def ci_job(bench: Bench) -> list[Row]:
    return check_latest(bench, ONEDNN, "v2.7.5") + check_latest(bench, NSYNC, "1.26.0")


def outdated(bench: Bench) -> list[Row]:
    """Each clone stands for several libraries, which are pinned to different ones of its tags."""
    www, folder = bench.tmpfs / "www", bench.tmpfs / "project"
    clones = sorted(bench.input("clones").iterdir())
    declarations, projects = [], []
    for number in range(100):
        origin = clones[number % len(clones)].resolve()
        projects.append(f"{HOST}/owner{number}/{clones[number % len(clones)].name}")
        publish(origin, www / f"{projects[-1]}.git")
        tags = run(r"git tag --sort=-creatordate | grep -E '^v?[0-9][0-9.-]+$'", origin).split()
        tag = tags[min(number // len(clones), len(tags) - 1)]
        declarations.append(f"FetchContent_Declare(lib{number} GIT_REPOSITORY "
                            f"https://{projects[-1]}.git GIT_TAG {tag})\n")
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text("".join(declarations))
    with serve(www) as url:
        (folder / "urls").write_text("".join(f"{url}/{project}.git\n" for project in projects))
        own, peer = bench.race(
            ours(bench, url, folder, "outdated"),
            Runner("`git ls-remote`, eight at a time",
                   shell("xargs -P 8 -n 1 git ls-remote --tags < urls"), cwd=folder))
    sources = json.loads(own.output)["sources"]
    assert len(sources) == 100 and sum(source["unknown"] is None for source in sources) >= 90
    assert all(f"refs/tags/{tag}\n".encode() in peer.output
               for source in sources for tag in source["newer"])
    return [Row("`outdated`: 100 dependencies", own, peer, 2)]


def write_checkout(bench: Bench, dependency: Patched, folder: Path, archive: Path) -> list[Path]:
    """A git checkout that pins `archive`: TensorFlow's for oneDNN, and else a small one. Gives the
    dependency's patches in it."""
    if dependency is ONEDNN:
        shutil.copytree(bench.input("tf-tree"), folder, symlinks=True)
        patches = [folder / "third_party" / patch for patch in dependency.patches]
    else:
        patches = dependency.copy_patches(bench, folder)
        (folder / "BUILD").touch()
        (folder / "WORKSPACE").write_text(f"""\
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
http_archive(
    name = "{dependency.name}",
    urls = ["{dependency.url(dependency.tag)}"],
    sha256 = "{sha256(archive)}",
    strip_prefix = "{dependency.library}-{dependency.tag.removeprefix('v')}",
    patches = {json.dumps([f'//:{patch.name}' for patch in patches])},
    patch_args = ["-p1"],
)
""")
    run("git init -q; git add -Af; git -c gc.auto=0 commit -qm Start", folder)
    return patches


def race_update(bench: Bench, job: str, dependency: Patched, newest: str) -> Row:
    www, project, work = (bench.tmpfs / name for name in ("www", "project", "work"))
    publish(clone(bench, dependency.library), dependency.repo(www), newest)
    old, new = (publish_archive(dependency.repo(www), tag) for tag in (dependency.tag, newest))
    patches = write_checkout(bench, dependency, project, old)
    originals = dependency.copy_patches(bench, bench.tmpfs / "patches")
    with serve(www) as url:
        def unpack(tag: str) -> str:
            return (f"curl -fsS -o ../{tag}.tgz {dependency.url(tag).replace('https:/', url)}; "
                    f"sha256sum ../{tag}.tgz; tar xf ../{tag}.tgz --strip-components=1; "
                    f"git add -Af; git commit -qm {tag}")
        script = f"""mkdir -p {work}/tree; cd {work}/tree; git init -q -b patched
            git config gc.auto 0
            {unpack(dependency.tag)}; git branch new
            for p in {' '.join(map(str, originals))}; do
              git apply --recount --index $p; git commit -qm $p
            done
            git checkout -q new; git rm -qr .; {unpack(newest)}
            git rebase -q new patched; git format-patch -q -o .. new"""
        own, peer = bench.race(
            ours(bench, url, project, "update", "--only", dependency.name,
                 before=lambda: run("git checkout -q .", project)),
            Runner("download, unpack, `git rebase`", shell(script), lambda: remove(work)))
    assert sha256(new) in run("git diff", project)
    run(f"""mkdir {work}/ours; cd {work}/ours; tar xf {new} --strip-components=1
            for p in {' '.join(map(str, patches))}; do patch -s -p1 -i $p; done
            find . -name '*.orig' -delete""", project)
    assert_same_tree(work / "ours", work / "tree")
    remove(www, project, work)
    return Row(f"`update`: {job}", own, peer, 5)


def update(bench: Bench) -> list[Row]:
    return [race_update(bench, "protobuf, 1 patch", PROTOBUF, "v3.21.12"),
            race_update(bench, "oneDNN in TensorFlow, 4 patches", ONEDNN, "v2.7.5")]


JOBS: dict[str, Callable[[Bench], list[Row]]] = {
    "ci-job": ci_job, "outdated": outdated, "update": update}
