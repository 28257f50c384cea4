"""A web server of the check's own, which sees from outside what a package really did."""

import json
import threading
from contextlib import suppress
from http import HTTPMethod
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

READING_METHODS = ("GET", "HEAD", "OPTIONS")


class Request(NamedTuple):
    method: str
    path: str
    body: bytes


class Reply(NamedTuple):
    status: int
    body: bytes = b""
    media_type: str = "application/json"


class LoopbackServer:
    """Listens on a free port of this machine. A subclass says how to answer."""

    def __init__(self) -> None:
        self.closing = threading.Event()
        answer = self.answer

        def handle(handler: BaseHTTPRequestHandler) -> None:
            body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
            reply = answer(Request(handler.command, handler.path, body))
            # Callers are killed in mid-request on purpose.
            with suppress(ConnectionError):
                handler.send_response_only(reply.status)
                handler.send_header("Content-Type", f"{reply.media_type}; charset=utf-8")
                handler.send_header("Content-Length", str(len(reply.body)))
                handler.end_headers()
                handler.wfile.write(b"" if handler.command == "HEAD" else reply.body)

        methods = {f"do_{method}": handle for method in HTTPMethod}
        quiet = {"log_message": lambda *_: None}
        handler = type("Handler", (BaseHTTPRequestHandler,), methods | quiet)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def close(self) -> None:
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class PracticeService(LoopbackServer):
    """`${server}` in a package's examples. It notes every request."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        super().__init__()

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        status, path = 200, request.path.partition("?")[0]
        if path == "/slow":
            self.closing.wait()
        elif (code := path.removeprefix("/status/")) in map(str, range(200, 600)):
            status = int(code)
        content = {"method": request.method, "path": request.path, "greeting": "你好"}
        return Reply(status, json.dumps(content, ensure_ascii=False).encode())
