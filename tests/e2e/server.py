"""A web server on loopback that can be told to misbehave.

    with Server() as server:
        url = server.add("/a.tar.gz", status(503), cut(data, 100), data)

Each request for a path takes its next reply, and the last one stays. A reply is bytes, or a
function of the request. Paths with no reply are served from `root`, if there is one.
"""

import http.server
import ssl
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: object


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def send(self, code, body=b"", headers=None):
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def start(self):
        """The first byte that the request asks for."""
        return int(self.headers.get("Range", "bytes=0-")[len("bytes="):].split("-")[0])

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.begin(Request(self.command, self.path, self.headers))
        (reply if callable(reply) else content(reply))(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = answer

    def log_message(self, *_):
        pass


def content(data, ranges=True, headers=None, until=None):
    """The data, or with `until` only that much of what is announced."""
    def reply(handler):
        start, more = handler.start() if ranges else 0, dict(headers or {})
        if 0 < len(data) <= start:
            return handler.send(416, headers={"Content-Range": f"bytes */{len(data)}"})
        if start:
            more["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        handler.send(206 if start else 200, data[start:until],
                     {"Content-Length": len(data) - start, **more})
        handler.close_connection |= until is not None
    return reply


def cut(data, until, **options):
    return content(data, until=until, **options)


def stall(data, until):
    def reply(handler):
        cut(data, until)(handler)
        handler.server.closing.wait()
    return reply


def status(code, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda handler: handler.send(code, b"no", named)


def redirect(url, code=302):
    return status(code, Location=url)


def certificate(folder):
    """A self-signed certificate for loopback, with its key. Trust it through SSL_CERT_FILE."""
    path = Path(folder, "loopback.pem")
    if not path.exists():
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", path, "-out", path,
                        "-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"],
                       check=True, capture_output=True)
    return path


class Server(http.server.ThreadingHTTPServer):
    """`requests` is the log, and `peak` the most requests that sat out `delay` at once."""

    request_queue_size = 256

    def __init__(self, root=None, delay=0.0, tls=None, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        self.root, self.delay = root, delay
        self.replies, self.requests = {}, []
        self.waiting = self.peak = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls)
            self.socket = context.wrap_socket(self.socket, server_side=True,
                                              do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def add(self, path, *replies):
        """Gives the URL. The path "*" stands for all that have no replies of their own."""
        self.replies[path] = list(replies)
        return self.url + path

    def paths(self):
        return [request.path for request in self.requests]

    def begin(self, request):
        path = request.path.split("?")[0]
        with self.lock:
            self.requests.append(request)
            self.waiting += 1
            self.peak = max(self.peak, self.waiting)
        time.sleep(self.delay)
        with self.lock:
            self.waiting -= 1
            replies = self.replies.get(path) or self.replies.get("*")
            if replies:
                return replies.pop(0) if len(replies) > 1 else replies[0]
        file = self.root and Path(self.root, urllib.parse.unquote(path).lstrip("/"))
        return file.read_bytes() if file and file.is_file() else status(404)

    def handle_error(self, *_):
        """Clients that hang up are part of the tests."""
