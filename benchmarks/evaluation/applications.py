"""The applications under test. Each tells what was done to it by a way that no model sees."""

import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from artemis_hookspecs import Browser

PAGE = Path(__file__).with_name("apps.html").read_text("utf-8")


def application(host, scenario, bug, folder):
    """A context that gives its command line, and a function for the facts that it recorded."""
    if scenario.name == "editor":
        return _editor(bug, folder)
    return _web_page(host, scenario.name, bug, folder)


@contextmanager
def _editor(bug, folder):
    receipt = folder / "receipt.txt"
    receipt.write_text(f"Tea 28\nCup 12\nTray 35\nTotal {57 if bug else 75}\n", "utf-8")

    def facts():
        return {"last_line": receipt.read_text("utf-8").strip().rpartition("\n")[2].strip()}

    yield ["mousepad", "--disable-server", str(receipt)], facts


@contextmanager
def _web_page(host, name, bug, folder):
    facts, path = {}, f"/{secrets.token_hex(8)}"
    page = PAGE.replace("TASK", json.dumps({"name": name, "bug": bug})).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == path else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page if self.path == path else b"")

        def do_POST(self):
            if self.path == path:
                facts.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            address = f"http://127.0.0.1:{server.server_port}{path}"
            yield host.get(Browser).command(address, folder / "profile"), facts.copy
        finally:
            server.shutdown()
