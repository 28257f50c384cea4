"""A real HTTPS server on loopback that serves a folder, and packages to publish into it."""

import hashlib
import io
import json
import ssl
import sys
import zipfile
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import trustme

from artemis_hookspecs import Publisher
from tests.support.packages import write_package


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(OSError):
            self.server.faults.get(self.path, SimpleHTTPRequestHandler.do_GET)(self)

    def log_message(self, *_):
        pass


class Site:
    """`faults` maps a path to a function of the request handler, which answers in its place."""

    def __init__(self, folder, server, scheme):
        self.folder, self.faults, self.asked = folder, server.faults, server.asked
        self.url = f"{scheme}://127.0.0.1:{server.server_port}"
        self.catalog = f"{self.url}/catalog-v4.json"

    def publish(self, host, content, files=None, **options):
        folder = verified(host, write_package(self.folder.parent, content, files))
        [release] = host.get(Publisher).publish([folder], self.folder, self.url, **options)
        return release

    def entry(self, content, files=None, **keys):
        """Writes a ZIP by hand, and returns an entry for it."""
        archive = zipped({"plugin.json": json.dumps(content), **(files or {})})
        sha256 = hashlib.sha256(archive).hexdigest()
        (self.folder / f"{sha256}.zip").write_bytes(archive)
        url = f"{self.url}/{sha256}.zip"
        return {"manifest": content, "url": url, "sha256": sha256, "size": len(archive), **keys}

    def offer(self, *entries, channel=4, name="catalog-v4.json"):
        (self.folder / name).write_text(json.dumps({"schema_version": channel, "plugins": entries}))


@contextmanager
def serving_folder(folder, authority=None):
    folder.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.faults, server.asked = {}, []
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        (thread := Thread(target=server.serve_forever, args=[0.01])).start()
        try:
            yield Site(folder, server, "https" if authority else "http")
        finally:
            server.shutdown()
            thread.join()


@pytest.fixture
def site(host, tmp_path, monkeypatch):
    """A market that `host` is set to use, with the only certificate that it trusts."""
    authority, certificate = trustme.CA(), tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(certificate)
    # Loading the system's certificates would take longer than all the rest of a test.
    (nothing := tmp_path / "no-certificates").touch()
    monkeypatch.setenv("SSL_CERT_FILE", str(nothing))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving_folder(tmp_path / "site", authority) as served:
        host.settings.save("market.address", served.catalog)
        host.settings.save("market.ca_file", str(certificate))
        yield served


def redirect(target):
    def answer(handler):
        handler.send_response(302)
        handler.send_header("location", target)
        handler.end_headers()

    return answer


def sending(content, declared=None):
    def answer(handler):
        handler.send_response(200)
        if declared is not None:
            handler.send_header("content-length", str(declared))
        handler.end_headers()
        handler.wfile.write(content)

    return answer


def zipped(entries):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def verified(host, folder, **run):
    """Gives a folder a record in the shape of `artemis check --record`, without the wait."""
    run = {"live": True, "passed": ["common.manifest"], "failed": {}, "not_run": {}, **run}
    with host.packages.unpacked(folder, any_host=True) as package:
        subject = {"id": package.id, "version": package.manifest.version}
        subject["content"] = host.packages.content_digest(package)
    record = {"package": subject, "platforms": {sys.platform: run}}
    (folder / "verification.json").write_text(json.dumps(record))
    return folder


def stored(host):
    """What has been installed, and every file and folder in the package store."""
    installed = [each.pin for each in host.packages.list() if not each.bundled]
    return installed, sorted(host.home.glob("packages/*"))
