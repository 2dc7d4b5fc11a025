"""Real git behind a web server or sshd, on loopback."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

from server import Server


class GitServer(Server):
    """Serves the repositories in a folder through `git http-backend`.

    `posts` logs each request's body with the size of its answer. `spoil` may change an answer.
    Plain files are served from `root`, if that is set.
    """

    def __init__(self, folder, version=2, spoil=None, tls=None, **settings):
        super().__init__(tls=tls)
        self.folder, self.version, self.spoil, self.posts = folder, version, spoil, []
        self.settings = [f"uploadpack.{key}={value}" for key, value in settings.items()]
        self.add("*", self.backend)

    def backend(self, handler):
        path, _, query = handler.path.partition("?")
        if self.root and not query and Path(self.root, path.lstrip("/")).is_file():
            return handler.send(200, Path(self.root, path.lstrip("/")).read_bytes())
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_HTTP_EXPORT_ALL": "1",
               "GIT_PROJECT_ROOT": str(self.folder), "PATH_INFO": path, "QUERY_STRING": query,
               "REQUEST_METHOD": handler.command,
               "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
               "HTTP_CONTENT_ENCODING": handler.headers.get("Content-Encoding", ""),
               "GIT_PROTOCOL": handler.headers.get("Git-Protocol", "") if self.version else ""}
        settings = [word for setting in self.settings for word in ("-c", setting)]
        output = subprocess.run(["git", *settings, "http-backend"], input=handler.body, env=env,
                                capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        if self.spoil:
            body = self.spoil(handler.body, body)
        if handler.command == "POST":
            self.posts.append((handler.body, len(body)))
        handler.send(int(headers.pop("Status", "200")[:3]), body, headers)

    def sent(self):
        return sum(size for _, size in self.posts)


def make_key(path, kind="ed25519"):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text()


@contextlib.contextmanager
def sshd(folder, home):
    """Gives the port. `home` gets a key that logs in, and a known_hosts that has the server."""
    host_key = make_key(folder / "host")
    (folder / "authorized").write_text(make_key(home / ".ssh/id_rsa", "rsa"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (home / ".ssh/known_hosts").write_text(f"[127.0.0.1]:{port} {host_key}")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    options = {"ListenAddress": f"127.0.0.1:{port}", "HostKey": folder / "host",
               "AuthorizedKeysFile": folder / "authorized", "PidFile": folder / "pid",
               "StrictModes": "no", "PasswordAuthentication": "no",
               "KbdInteractiveAuthentication": "no", "SetEnv": f"HOME={home}"}
    (folder / "config").write_text("".join(f"{key} {value}\n" for key, value in options.items()))
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "config"]) as process:
        try:
            while not (folder / "pid").exists():
                assert process.poll() is None, "sshd did not start"
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()
