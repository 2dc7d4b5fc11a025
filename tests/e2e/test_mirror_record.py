"""`mirror record` with real CMake, git and curl, and what `verify` and `prune` make of it."""

import shutil
import signal
import subprocess
import time

import pytest

from cmake import CMake, each_cmake
from gitserver import GitServer
from recording import all_text, index, record, recorded, replay, serving, settings
from server import Server, certificate, content, cut, redirect, status
from support import commit, git, sha256, write_files, write_recipe, write_tar


@pytest.fixture
def web(tmp_path):
    with Server(root=tmp_path / "www") as server:
        yield server


@pytest.fixture
def forge(tmp_path):
    with GitServer(tmp_path / "repos", allowAnySHA1InWant="true") as server:
        yield server


def download(vc, url, *more):
    """A command that has CMake download the URL to `got`."""
    write_files(vc.folder, {"get.cmake": f"""
        file(DOWNLOAD "${{URL}}" got STATUS status {" ".join(more)})
        if(NOT status MATCHES "^0")
          message(FATAL_ERROR "${{status}}")
        endif()"""})
    return "cmake", f"-DURL={url}", "-P", "get.cmake"


def write_project(tmp_path, web, forge):
    """The URLs come from a program, so no reader can know them."""
    early, late = (write_tar(tmp_path / f"www/{name}.tar.gz", {"f": name})
                   for name in ("early", "late"))
    write_files(tmp_path / "www", {"plain": "plain"})
    inner = commit(tmp_path / "repos/inner", {"f": "inner"})
    lib = tmp_path / "repos/lib"
    commit(lib, {"f": "lib", ".gitmodules": '[submodule "s"]\npath = s\nurl = ../inner\n'})
    git(lib, "update-index", "--add", "--cacheinfo", f"160000,{inner},s")
    git(lib, "commit", "-qm", "Submodule")
    git(lib, "tag", "-am", "One", "v1")
    commit(lib, {"f": "later"})
    write_files(tmp_path / "app", {"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.24)
        project(app NONE)
        include(FetchContent)
        include(ExternalProject)
        execute_process(COMMAND printf {web.url} OUTPUT_VARIABLE web)
        execute_process(COMMAND printf {forge.url} OUTPUT_VARIABLE forge)
        file(DOWNLOAD ${{web}}/plain ${{CMAKE_BINARY_DIR}}/out/plain)
        FetchContent_Declare(early URL ${{web}}/gone.tar.gz ${{web}}/early.tar.gz
                             URL_HASH SHA256={sha256(early)})
        FetchContent_Declare(lib GIT_REPOSITORY ${{forge}}/lib GIT_TAG v1 GIT_SHALLOW TRUE)
        FetchContent_MakeAvailable(early lib)
        configure_file(${{early_SOURCE_DIR}}/f out/early COPYONLY)
        configure_file(${{lib_SOURCE_DIR}}/f out/lib COPYONLY)
        configure_file(${{lib_SOURCE_DIR}}/s/f out/inner COPYONLY)
        ExternalProject_Add(late URL ${{web}}/late.tar.gz URL_HASH SHA256={sha256(late)}
          DOWNLOAD_DIR ${{CMAKE_SOURCE_DIR}}/downloads CONFIGURE_COMMAND "" INSTALL_COMMAND ""
          BUILD_COMMAND cp <SOURCE_DIR>/f ${{CMAKE_BINARY_DIR}}/out/late)
        """})


def build(folder):
    return "sh", "-c", f"cmake -GNinja -S app -B {folder} && cmake --build {folder}"


def check_built(tmp_path, folder):
    for name in ("plain", "early", "lib", "inner", "late"):
        assert (tmp_path / folder / "out" / name).read_text() == name
    shutil.rmtree(tmp_path / "app/downloads")


@each_cmake
def test_cmake_builds_from_a_recording_with_no_network(vc, tmp_path, web, forge, which):
    cmake = CMake(which)
    write_project(tmp_path, web, forge)
    folder = str(shutil.which(cmake.program)).rpartition("/")[0]
    vc.env["PATH"] = f"{folder}:{vc.env['PATH']}"
    # A folder of downloads that an earlier build has filled must hide none of them.
    write_files(tmp_path / "app/downloads",
                {"late.tar.gz": (tmp_path / "www/late.tar.gz").read_bytes()})
    assert "5 stored" in record(vc, *build("first")).stdout
    check_built(tmp_path, "first")
    shutil.rmtree(tmp_path / "www")
    shutil.rmtree(tmp_path / "repos")
    vc("mirror", "verify", "m")
    asked = len(web.requests) + len(forge.requests)

    replay(vc, *build("second"))
    check_built(tmp_path, "second")
    assert git(tmp_path / "second/_deps/lib-src", "describe") == "v1"
    with serving(vc) as url:
        cmake.build(tmp_path / "app", tmp_path / "third", "-C",
                    settings(vc, url, "cmake", "url.cmake"), isolated=False)
    check_built(tmp_path, "third")
    assert len(web.requests) + len(forge.requests) == asked + 1  # the URL that never had a file
    cmake.build(tmp_path / "app", tmp_path / "fourth", "-C", settings(vc, "m", "cmake", "m.cmake"))
    check_built(tmp_path, "fourth")


@pytest.mark.parametrize("command", [("-S", "app", "-B", "old"), ("--build", "old")])
def test_a_build_folder_from_before_is_refused(vc, tmp_path, web, forge, command):
    write_project(tmp_path, web, forge)
    CMake().build(tmp_path / "app", tmp_path / "old", isolated=False)
    assert "new build folder" in " ".join(record(vc, "cmake", *command, exit=1).stderr.split())
    assert "incomplete" in vc("mirror", "verify", "m", exit=1).stdout


def test_a_file_that_is_there_with_its_hash_is_recorded_too(vc, tmp_path, web):
    write_files(tmp_path, {"got": "text"})
    url = web.add("/a", b"text")
    record(vc, *download(vc, url, "EXPECTED_HASH", f"SHA256={sha256(tmp_path / 'got')}"))
    assert list(recorded(vc)["files"]) == [url]


def test_a_failed_build_keeps_its_files_and_is_incomplete(vc, web):
    url = web.add("/a", b"text")
    fails = " ".join(download(vc, url)) + "; exit 7"
    assert "status 7" in record(vc, "sh", "-c", fails, exit=1).stdout
    assert "status 7" in vc("mirror", "verify", "m", exit=1).stdout
    assert "1 present" in record(vc, *download(vc, url)).stdout
    assert web.paths() == ["/a"]
    vc("mirror", "verify", "m", "--name", "job")
    assert "it has job" in vc("mirror", "verify", "m", "--name", "other", exit=2).stderr


def test_a_stopped_recording_keeps_its_files_and_is_incomplete(vc, tmp_path, web):
    waits = " ".join(download(vc, web.add("/a", b"text"))) + "; touch ready; exec sleep 60"
    with vc.start("mirror", "record", "m", "--", "sh", "-c", waits) as process:
        while not (tmp_path / "ready").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 1
    assert len(recorded(vc)["files"]) == 1 and "143" in recorded(vc)["gaps"]["the command"]


def test_a_command_that_downloads_nothing_proves_nothing(vc):
    assert "not seen to download" in record(vc, "true", exit=1).stdout
    assert "no program" in record(vc, "no-such-program", exit=2).stderr


def test_the_command_gets_the_users_environment_and_input(vc, tmp_path):
    said = record(vc, "sh", "-c", 'echo "[$TZ]"; cat', exit=1, env={"TZ": "Asia/Tokyo"},
                  stdin=(write_files(tmp_path, {"in": "typed"}) / "in").open()).stdout
    assert said.startswith("[Asia/Tokyo]\ntyped")


def test_secrets_reach_their_host_but_not_the_mirror(vc, web):
    with Server() as other:
        web.add("/a", redirect(other.add("/b", b"text") + "?X-Amz-Signature=secret-4"))
        url = web.url.replace("://", "://user:secret-1@") + "/a?token=secret-2&v=1"
        run = record(vc, *download(vc, url, "HTTPHEADER", '"Private-Token: secret-3"'),
                     flags=["-v"])
    assert web.requests[0].headers["Private-Token"] == "secret-3"
    assert web.requests[0].headers["Authorization"] and "secret-2" in web.requests[0].path
    assert not {"Private-Token", "Authorization"} & set(other.requests[0].headers)
    assert "secret-" not in all_text(vc) + run.stdout + run.stderr
    replay(vc, *download(vc, url.replace("secret-2", "another")))
    assert (vc.folder / "got").read_text() == "text"


def test_the_server_answers_only_its_own_command(vc, web):
    url = web.add("/a", b"text")
    script = f"""
        server=${{VENDORCTL_SERVER%/*/cmake/}}
        curl -s -o /dev/null -w '%{{http_code}} ' "$server/{"0" * 32}/cmake/{url}"
        curl -s -o /dev/null -w '%{{http_code}} ' --proxy "$server" {url}"""
    assert record(vc, "sh", "-c", script, exit=1).stdout.startswith("403 407")
    assert not web.requests


def test_any_program_is_recorded_over_http_and_named_over_https(vc, tmp_path, web):
    trusted = certificate(tmp_path)
    with Server(tls=trusted) as secure:
        plain = f"curl -sf {web.add('/a', b'plain ')}"
        both = ("sh", "-c", f"{plain} && curl -sf --cacert {trusted} {secure.add('/b', b'secure')}")
        said = record(vc, *both, exit=1).stdout
        assert said.startswith("plain secure") and "127.0.0.1" in said and "HTTPS" in said
        vc("mirror", "verify", "m", exit=1)
        record(vc, *both, flags=["--skip", "127.0.0.1"])
    web.add("/a", status(500))
    assert replay(vc, "sh", "-c", plain).stdout == "plain "


def test_a_cut_download_reaches_the_tool_whole(vc, web):
    data = bytes(range(256)) * 1000
    record(vc, *download(vc, web.add("/a", cut(data, 100_000), content(data))))
    assert (vc.folder / "got").read_bytes() == data and len(web.requests) == 2


def test_a_download_that_changes_on_the_way_fails(vc, web):
    url = web.add("/a", cut(b"a" * 200_000, 100_000), content(b"b" * 200_000))
    assert "changed while" in record(vc, *download(vc, url), exit=1).stderr


def test_a_file_stays_as_first_seen_unless_forced(vc, web):
    command = download(vc, web.add("/latest", b"one", b"two"))
    record(vc, *command)
    vc("mirror", "record", "m", "--name", "same", "--", *command)
    assert (vc.folder / "got").read_text() == "one"
    vc("mirror", "record", "m", "--name", "new", "--force", "--", *command)
    assert "other content" in vc("mirror", "verify", "m", "--name", "job", exit=1).stdout
    vc("mirror", "verify", "m", "--name", "new")


def test_prune_keeps_recordings_until_they_are_forgotten(vc, tmp_path, web, forge):
    archive = write_tar(tmp_path / "www/own.tar.gz", {"f": "own"})
    pin = commit(tmp_path / "repos/own", {"f": "own"})
    commit(tmp_path / "repos/lib", {"f": "lib"})
    write_recipe(tmp_path / "vendor.yaml", {
        "own": {"archive": f"{web.url}/own.tar.gz", "sha256": sha256(archive)},
        "clone": {"git": f"{forge.url}/own", "commit": pin}})
    vc("mirror", "add", "m")
    assert index(vc)["format"] == 1
    record(vc, "sh", "-c", " ".join(download(vc, web.add("/a", b"recorded text")))
           + f" && git clone -q {forge.url}/lib")
    assert index(vc)["format"] == 2
    before = all_text(vc)
    vc("mirror", "prune", "m", "vendor.yaml")
    vc("mirror", "prune", "m")
    assert all_text(vc) == before
    vc("mirror", "prune", "m", "--forget", "job")
    assert "recorded text" not in all_text(vc) and not list(tmp_path.glob("m/git/repos/*/*"))
    assert index(vc)["format"] == 1
    vc("mirror", "verify", "m", "vendor.yaml")


def test_verify_misses_what_a_recording_has_lost(vc, tmp_path, forge):
    commit(tmp_path / "repos/lib", {"f": "lib"})
    record(vc, "git", "clone", "-q", f"{forge.url}/lib")
    assert vc.json("mirror", "verify", "m")["present"][0]["size"] > 1000
    shutil.rmtree(tmp_path / "m/git")
    assert "/lib" in vc("mirror", "verify", "m", exit=1).stdout


GIT_JOBS = {
    "clone": "git clone -q {url} c",
    "shallow": "git clone -q --depth 1 --branch side {url} c",
    "commit": "git init -q c && git -C c fetch -q --depth 1 {url} {hidden} "
              "&& git -C c checkout -q FETCH_HEAD",
    "twice": "git clone -q --single-branch {url} c && git -C c fetch -q origin refs/pull/1/head "
             "&& git -C c checkout -q FETCH_HEAD",
    "listing": "git ls-remote --symref {url} HEAD 'refs/tags/*' && git init -q c "
               "&& git -C c -c user.name=a -c user.email=b commit -q --allow-empty -m x",
}


@pytest.mark.parametrize("origin", ["version 2", "version 0", "folder"])
@pytest.mark.parametrize("job", GIT_JOBS)
def test_git_gets_the_same_from_the_origin_the_recorder_and_the_mirror(vc, tmp_path, job, origin):
    lib = tmp_path / "repos/lib"
    commit(lib, {"f": "one\n" * 100})
    git(lib, "tag", "-am", "One", "v1")
    for number in range(40):  # so that git packs its request
        git(lib, "tag", "-am", "More", f"v1.{number}")
    git(lib, "checkout", "-qb", "side")
    commit(lib, {"f": "one\n" * 100 + "side\n"})
    hidden = commit(lib, {"f": "one\n" * 100 + "hidden\n"})
    git(lib, "update-ref", "refs/pull/1/head", hidden)
    git(lib, "reset", "-q", "--hard", "HEAD~")
    git(lib, "checkout", "-q", "main")
    git(lib, "gc", "-q")
    with GitServer(lib.parent, version=0 if origin == "version 0" else 2,
                   allowAnySHA1InWant="true") as forge:
        url = f"{forge.url}/lib"
        script = ("rm -rf c && " + GIT_JOBS[job].format(url=url, hidden=hidden)
                  + " && git -C c fsck && git -C c log -1 --format=%T && git -C c status -sb")
        expected = subprocess.run(script, shell=True, cwd=tmp_path, env=vc.env, text=True,
                                  check=True, stdout=subprocess.PIPE).stdout
        flags = ["--rewrite", f"{url}={lib}", "--offline"] if origin == "folder" else []
        assert record(vc, "sh", "-c", script, flags=flags).stdout.startswith(expected)
    assert replay(vc, "sh", "-c", script).stdout == expected
    vc("mirror", "verify", "m")


def test_git_is_recorded_under_the_users_own_rewriting_and_over_ssh(vc, tmp_path):
    commit(tmp_path / "repos/lib", {"f": "lib"})
    write_files(tmp_path / ".home", {".gitconfig": (
        '[url "git@example.org:"]\ninsteadOf = https://example.org/\n'
        f'[core]\nsshCommand = "f() {{ cd {tmp_path}/repos; eval \\"$2\\"; }}; f"\n')})
    script = ("rm -rf a b; git clone -q https://example.org/lib a && "
              "git clone -q git@example.org:lib b")
    record(vc, "sh", "-c", script)
    assert set(recorded(vc)["clones"]) == {"https://example.org/lib", "git@example.org:lib"}
    shutil.rmtree(tmp_path / "repos")
    replay(vc, "sh", "-c", script)
    assert (tmp_path / "b/f").read_text() == "lib"


def test_a_replay_names_what_it_was_asked_for_in_vain(vc, web):
    record(vc, *download(vc, web.add("/a", b"text")))
    assert f"{web.url}/b" in replay(vc, *download(vc, web.add("/b", b"text")), exit=1).stderr
    assert web.paths() == ["/a"]
