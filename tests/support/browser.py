"""A real server on loopback, and a real Chromium that is signed in to it.

Import the fixtures that you need into a `conftest.py`. They ask for a fixture named `host`.
"""

import shutil
import socket
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from starlette.testclient import TestClient

from artemis_hookspecs import WebApp

TOKEN = "token-for-tests"
AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
WIDE, NARROW = {"width": 1440, "height": 900}, {"width": 390, "height": 800}
PATIENCE_MS = 30_000


def api_client(host):
    """Calls the application in process, with the token."""
    app, headers = host.get(WebApp).asgi(TOKEN), {"authorization": f"Bearer {TOKEN}"}
    return TestClient(app, base_url="http://127.0.0.1:8420", headers=headers)


@contextmanager
def serving(app):
    """Yields the address at which an ASGI application answers."""
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH; install the package `chromium`"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def visiting(browser, address, **options):
    """A browser profile. It fails if a script throws, or anything breaks the security policy."""
    faults = []

    def heard(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def asked(request):
        if not request.url.removeprefix("blob:").startswith(address):
            faults.append(f"a request left the console: {request.url}")

    options = {"viewport": WIDE, "locale": "en-US", **options}
    with browser.new_context(base_url=address, **options) as context:
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", heard)
        context.on("request", asked)
        yield context
    assert faults == []


def signed_in(context, path="/"):
    page = context.new_page()
    page.goto(f"{path}?token={TOKEN}")
    return page


def serious_violations(page):
    """What axe-core finds serious or critical on the page as it stands."""
    assert AXE.exists(), "axe-core is missing; run `npm ci`"
    page.evaluate(AXE.read_text(encoding="utf-8"))
    # Preloading would fetch the style sheets again, which the security policy refuses.
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (violation["id"], node["html"][:120], node["failureSummary"])
        for violation in found
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


# Playwright keeps an event loop running on this thread, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def api(host):
    return api_client(host)


@pytest.fixture
def address(host):
    with serving(host.get(WebApp).asgi(TOKEN)) as served:
        yield served


@pytest.fixture
def page(browser, address):
    with visiting(browser, address) as context:
        yield signed_in(context)
