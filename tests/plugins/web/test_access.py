import re
import signal
import socket
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from starlette.routing import WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from artemis_hookspecs import InputError, Receipt, WebApp
from tests.support.browser import TOKEN, api_client
from tests.support.console import refusal
from tests.support.packages import plugin
from tests.support.staged_runs import picture
from tests.support.waiting import eventually

CHANGE = {"url": "/api/settings/language", "json": {"value": "zh"}}


@pytest.fixture
def stranger(api):
    return TestClient(api.app, base_url=api.base_url, follow_redirects=False)


def test_every_page_and_operation_needs_the_token(api, stranger):
    paths = api.get("/api/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path]]
    routes += [("get", path) for path in ("/", "/tasks/x", "/files/a/b/c", "/api/openapi.json")]
    assert len(routes) > 30
    for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": "Bearer"}):
        replies = {stranger.request(*route, headers=headers).status_code for route in routes}
        assert replies == {401}
    assert "That token cannot sign in" in stranger.get("/?token=错").text


def test_the_cookie_is_not_the_token_and_allows_no_change_by_itself(stranger):
    reply = stranger.get(f"/batches?page=1&token={TOKEN}")
    target, _, key = reply.headers["location"].partition("#key=")
    assert (reply.status_code, target) == (303, "/batches?page=1")
    assert TOKEN not in str(reply.headers)
    assert "HttpOnly" in reply.headers["set-cookie"]
    cookie = stranger.cookies["artemis-8420"]
    assert key not in stranger.get("/").text
    assert stranger.get("/api/tasks").status_code == 200
    for headers in ({}, {"x-artemis-key": cookie}, {"authorization": f"Bearer {cookie}"}):
        assert stranger.put(**CHANGE, headers=headers).status_code == 401
    assert stranger.put(**CHANGE, headers={"x-artemis-key": key}).status_code == 200
    assert stranger.get("/", headers={"host": "127.0.0.1:8421"}).status_code == 401


def test_signing_in_never_leads_to_another_site(stranger):
    for path in ("//elsewhere.invalid/", "/%5Celsewhere.invalid/"):
        target = stranger.get(f"{stranger.base_url}{path}?token={TOKEN}").headers["location"]
        assert not re.match(r"/[/\\]", target)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "elsewhere.invalid"},
        {"host": "127.0.0.1.elsewhere.invalid:8420"},
        {"host": ""},
        {"origin": "http://elsewhere.invalid"},
        {"origin": "http://127.0.0.1:8421"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(host, api, headers):
    assert refusal(api.get("/", headers=headers)) == (403, "forbidden")
    assert refusal(api.put(**CHANGE, headers=headers)) == (403, "forbidden")
    assert host.settings.get("language") == "auto"


def test_a_host_name_can_be_allowed(host):
    host.settings.save("web.allowed_hosts", "qa.invalid, Lab.invalid")
    headers = {"host": "lab.invalid", "origin": "https://lab.invalid"}
    assert api_client(host).put(**CHANGE, headers=headers).status_code == 200


def test_an_empty_token_is_refused(host):
    with pytest.raises(InputError, match="token is empty"):
        host.get(WebApp).asgi("")


async def greet(socket):
    await socket.accept()
    await socket.send_text("hello")


@pytest.mark.parametrize(
    "extensions", [[plugin(artemis_routes=lambda: [WebSocketRoute("/socket", greet)])]]
)
def test_a_plugins_socket_is_behind_the_gate_too(api, stranger):
    with api.websocket_connect("ws://127.0.0.1/socket") as socket:
        assert socket.receive_text() == "hello"
    with pytest.raises(WebSocketDisconnect), stranger.websocket_connect("ws://127.0.0.1/socket"):
        pass


def test_pages_and_refusals_carry_a_strict_policy(api, stranger):
    for reply in (api.get("/"), api.get("/absent"), stranger.get("/")):
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert "unsafe" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"


def test_an_attachment_can_never_run_as_a_page(stage, api):
    def play(run):
        script = b"<script>alert(1)</script>"
        files = (
            stage.file(script, "页面.html", "text/html"),
            stage.file(script, "drawing.svg", "image/svg+xml"),
            stage.shot("after", picture()),
        )
        with run.step("Attach"):
            stage.call("click", Receipt("completed", attachments=files))

    sent = [api.get(f"/api/evidence/{file.id}") for file in stage.run(play).calls[0].evidence]
    assert [
        (reply.headers["content-type"], reply.headers["content-disposition"].partition(";")[0])
        for reply in sent
    ] == [*[("application/octet-stream", "attachment")] * 2, ("image/png", "inline")]
    assert all("sandbox" in reply.headers["content-security-policy"] for reply in sent)


def test_a_body_past_the_limits_is_refused(api):
    megabyte = b" " * 2**20
    for body in (megabyte * 8 + b"1", iter([megabyte] * 9)):
        assert refusal(api.post("/api/tasks", content=body)) == (413, "too_large")
    for body in (b"[" * 10**6, b'{"prompt": NaN}', b"\xff", b"", b"1" * 5000):
        assert refusal(api.post("/api/tasks", content=body)) == (422, "invalid_request")
    assert len(api.post("/api/tasks", json={"prompt": "x" * 10**6}).content) < 500


@pytest.mark.parametrize("token", ["", "chosen token"])
def test_serve_listens_on_loopback_and_prints_a_link_that_signs_in(artemis, token):
    process = artemis.start("serve", "--port", 0, env={"ARTEMIS_TOKEN": token})
    link = process.stdout.readline().strip()
    listening = [c.laddr for c in psutil.Process(process.pid).net_connections() if not c.raddr]
    assert listening == [("127.0.0.1", urlsplit(link).port)]
    with httpx2.Client(base_url=link.partition("?")[0], trust_env=False) as client:
        assert client.get("/api/tasks").status_code == 401
        if token:
            assert client.get("/api/tasks", headers={"authorization": f"Bearer {token}"}).is_success
        assert "No tasks yet" in client.get(link, follow_redirects=True).text
    process.send_signal(signal.SIGINT if token else signal.SIGTERM)
    assert process.wait(60) == 0
    assert "Traceback" not in process.stderr.read()


def test_serve_says_what_to_do_about_a_port_in_use(artemis):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in artemis("serve", "--port", taken.getsockname()[1], exit=2).stderr


def test_serve_writes_no_token_to_the_journal(artemis, tmp_path):
    with (journal := tmp_path / "journal").open("w") as stream:
        named = {"JOURNAL_STREAM": f"{journal.stat().st_dev}:{journal.stat().st_ino}"}
        artemis.start("serve", "--port", 0, env=named, stdout=stream)
    eventually(journal.read_text, "the address is printed")
    assert urlsplit(journal.read_text().strip())[2:4] == ("/", "")
