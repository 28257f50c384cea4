"""A small web service on the loopback interface that remembers what it was asked."""

import gzip
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit


class Handler(BaseHTTPRequestHandler):
    """The last part of the path picks the behaviour, and the query gives its details."""

    def handle_any(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        seen = {"method": self.command, "path": self.path, "headers": headers, "body": body}
        self.server.seen.append(SimpleNamespace(**seen))
        match url.path.rpartition("/")[2]:
            case "redirect":
                self.answer(int(query.get("status", 302)), location=query.get("to", self.path))
            case "status":
                self.answer(int(query["code"]), "出错了".encode())
            case "login":
                self.answer(303, location="echo", set_cookie="id=cookie-value; Path=/")
            case "token":
                self.answer(200, b"ok", x_auth_token="fresh-value", set_cookie="a=fresh-value")
            case "bytes":
                self.answer(200, bytes.fromhex(query["hex"]), content_type=query["type"])
            case "zeros":
                self.answer(200, gzip.compress(b"0" * int(query["size"])), content_encoding="gzip")
            case "orders":
                order = {"id": 7, "status": "已下单", **json.loads(body or "{}")}
                self.answer_json(201 if body else 200, order)
            case "drop":
                pass
            case "hang":
                self.server.closing.wait()
            case "cut" | "trickle" as kind:
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 999999\r\n\r\n")
                with suppress(OSError):
                    while kind == "trickle" and not self.server.closing.wait(0.02):
                        self.wfile.write(b".")
            case _:
                self.answer_json(200, seen | {"query": query})

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def answer_json(self, status, value):
        self.answer(status, json.dumps(value).encode(), content_type="application/json")

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"content_length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


@contextmanager
def service(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.seen, server.closing = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
