"""`mirror record` with real pip and Go."""

import io
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from recording import all_text, record, recorded, replay, serving, settings
from server import Server, content
from support import read_files, tool_prefixes, write_files

PIP = (sys.executable, "-m", "pip", "download", "-q")


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def wheel(name, version, *needs):
    info = f"{name}-{version}.dist-info"
    return zipped({
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
                            + "".join(f"Requires-Dist: {need}\n" for need in needs),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": ""})


def page(*links):
    return content("".join(f'<a href="{link}">x</a>' for link in links).encode(),
                   headers={"Content-Type": "text/html"})


@pytest.fixture
def index():
    """Gives the URL of an index with `top`, which needs an older `low` from another host."""
    with Server() as server, Server() as files:
        server.add("/files/top-1.0%2Bcpu-py3-none-any.whl", wheel("top", "1.0+cpu", "low<2"))
        server.add("/simple/top/", page("../../files/top-1.0%2Bcpu-py3-none-any.whl"))
        server.add("/simple/low/", page(*(
            files.add(f"/low-{version}-py3-none-any.whl", wheel("low", version))
            + "?a=b&amp;signature=secret-2" for version in ("1.0", "2.0"))))
        yield f"{server.url}/simple"
        assert all("secret-2" in request.path for request in files.requests)


def run(vc, *command, env):
    """Gives what a program other than vendorctl has printed."""
    return subprocess.run(command, cwd=vc.folder, env={**vc.env, **env}, check=True, text=True,
                          stdout=subprocess.PIPE).stdout


@pytest.mark.parametrize("way", ["environment", "file", "flag"])
def test_pip_downloads_the_same_from_a_recording(vc, tmp_path, index, way):
    private = index.replace("://", "://user:secret-1@")
    if way == "file":
        write_files(tmp_path / ".home",
                    {".config/pip/pip.conf": f"; ours\n[global]\nindex_url = {private}\n"})
    flags = ["--index-url", index] if way == "flag" else []
    said = record(vc, *PIP, *flags, "-d", "first", "top",
                  env={"PIP_INDEX_URL": private} if way == "environment" else {})
    assert sorted(read_files(tmp_path / "first")) == ["low-1.0-py3-none-any.whl",
                                                      "top-1.0+cpu-py3-none-any.whl"]
    assert "secret-" not in all_text(vc) + said.stdout + said.stderr

    replay(vc, *PIP, *flags, "-d", "second", "top")
    with serving(vc) as url:
        for name, location in {"third": url, "fourth": "m"}.items():
            run(vc, *PIP, "-d", name, "top",
                env={"PIP_CONFIG_FILE": settings(vc, location, "pip", "pip.conf")})
    for name in ("second", "third", "fourth"):
        assert read_files(tmp_path / name) == read_files(tmp_path / "first")


def test_a_package_that_pip_has_already_is_named(vc, tmp_path, index):
    run(vc, *PIP, "--index-url", index, "low", env={})
    record(vc, *PIP, "low", env={"PIP_INDEX_URL": index}, exit=1)
    assert "had it already" in recorded(vc)["gaps"]["low"]


def publish(www, module, version, needs=""):
    """Gives the line that requires it."""
    escaped = "".join(f"!{c.lower()}" if c.isupper() else c for c in module)
    text = f"module {module}\ngo 1.20\n{needs}"
    write_files(www / escaped / "@v", {
        "list": f"{version}\n", f"{version}.mod": text,
        f"{version}.info": json.dumps({"Version": version}),
        f"{version}.zip": zipped({f"{module}@{version}/go.mod": text,
                                  f"{module}@{version}/a.go": "package a\n"})})
    return f"require {module} {version}\n"


def test_go_downloads_the_same_from_a_recording(vc, tmp_path):
    go = tool_prefixes("go/bin/go")[0]
    www = tmp_path / "www"
    needs = publish(www, "example.org/Top", "v1.2.0", publish(www, "example.org/low", "v0.3.0"))
    write_files(tmp_path, {"go.mod": f"module app\ngo 1.16\n{needs}"})
    vc.env |= {"GOFLAGS": "-modcacherw", "GOTOOLCHAIN": "local", "GOTELEMETRY": "off"}
    command = (go, "mod", "download", "all", "example.org/low@latest")

    def downloaded(folder):
        return sorted(path.name for path in (tmp_path / folder / "cache").rglob("*.zip"))

    with Server() as empty, Server(root=www) as proxy:
        online = {"GOPROXY": f"{empty.url},{proxy.url}/,off", "GOSUMDB": "off",
                  "GOMODCACHE": str(tmp_path / "warm")}
        run(vc, *command, env=online)
        record(vc, *command, env=online)
    shutil.rmtree(www)
    vc("mirror", "verify", "m")
    replay(vc, *command, env={"GOMODCACHE": str(tmp_path / "second")})
    with serving(vc) as url:
        for name, location in {"third": url, "fourth": "m"}.items():
            run(vc, *command, env={"GOENV": settings(vc, location, "go", "go.env"),
                                   "GOMODCACHE": str(tmp_path / name)})
    for name in ("warm", "second", "third", "fourth"):
        assert downloaded(name) == ["v0.3.0.zip", "v1.2.0.zip"]
