"""HTTP on loopback: a server around one function, and a client."""

import json
import sys
import threading
from http.cookiejar import DefaultCookiePolicy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests


def new_client():
    """It keeps its connections for the next request, and takes no proxy, password or cookie along."""
    client = requests.Session()
    client.trust_env = False
    client.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    return client


class Request(NamedTuple):
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body or "null")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)

    def respond(self):
        request = Request(self.command, self.path, self.headers, self.read_body())
        self.server.requests.append(request)
        status, body, *given = self.server.answer(request)
        headers = dict(*given)
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
            headers.setdefault("Content-Type", "application/json; charset=utf-8")
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    """`answer` takes a request and returns a status, a body and perhaps headers."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests = []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *args):
        # Tests kill clients in mid-request.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*args)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
