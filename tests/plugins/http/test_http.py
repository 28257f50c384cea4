import socket
import ssl
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from artemis_hookspecs import Case, InputError, Resources
from artemis_host import Host
from tests.plugins.http.service import service
from tests.support.live_task import ending, evidence, live_task, package_settings

TOKEN = "package-token-4711"


def certified(folder):
    folder.mkdir()
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    argv = ["openssl", *request.split(), *files.split()]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("http")
    with ExitStack() as stack:
        first, second, undeclared = (stack.enter_context(service()) for _ in range(3))
        trusted = stack.enter_context(service(certified(folder / "trusted")))
        untrusted = stack.enter_context(service(certified(folder / "untrusted")))
        # Bound but not listening: it refuses connections, and nothing else can take the port.
        (deaf := stack.enter_context(socket.socket())).bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in ("http_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            patch.setenv(name, undeclared.url)
        task = live_task(
            folder / "home",
            "http",
            {"token": TOKEN},
            base_urls=f"{first.url}/api/, {second.url} {trusted.url},{untrusted.url},{down}",
            ca_file=str(folder / "trusted/cert.pem"),
            max_megabytes=2,
        )
        yield SimpleNamespace(
            http=stack.enter_context(task),
            first=first,
            second=second,
            undeclared=undeclared,
            trusted=trusted,
            untrusted=untrusted,
            down=down,
        )


@pytest.fixture
def http(world):
    world.first.seen.clear()
    world.second.seen.clear()
    yield world.http
    assert world.undeclared.seen == []


def test_a_response_is_data_and_evidence(http, world):
    call = http.get(url="/搜索?a=1", query={"词": "a&b c", "n": ["1", "2"]})
    assert (ending(call), call.side_effects) == (("completed", None), "none")
    assert (call.data["status"], call.data["headers"]["content-type"]) == (200, "application/json")
    assert call.data["json"]["query"] == {"a": "1", "词": "a&b c", "n": "2"}
    assert world.first.seen[0].path.startswith("/api/%E6%90%9C%E7%B4%A2?")
    files = evidence(call)
    assert files["response.json"].decode() == call.data["text"]
    assert b"HTTP/1.0 200 OK\n" in files["response-headers.txt"]
    assert {item.kind for item in call.evidence} == {"response"}


@pytest.mark.parametrize(
    ("arguments", "content_type", "body"),
    [
        ({"json": {"名": [1, None]}}, "application/json", '{"名": [1, null]}'),
        ({"json": None}, "application/json", "null"),
        ({"form": {"a": "1&2"}}, "application/x-www-form-urlencoded", "a=1%262"),
        ({"text": "<文/>", "headers": {"Content-Type": "text/xml"}}, "text/xml", "<文/>"),
        ({}, None, ""),
    ],
)
def test_a_write_sends_its_body_once(http, world, arguments, content_type, body):
    call = http.send(url="echo", method="PUT", **arguments)
    assert (call.outcome, call.effect, call.verified) == ("completed", "write", False)
    (seen,) = world.first.seen
    assert (seen.method, seen.headers.get("content-type"), seen.body) == ("PUT", content_type, body)


def test_an_error_status_fails_the_call_unless_it_is_expected(http):
    call = http.get(url="status?code=500")
    assert (ending(call), call.data["text"]) == (("failed", "unexpected_status"), "出错了")
    assert http.get(url="status?code=404", expect_status=404).outcome == "completed"
    assert http.send(url="status?code=200", expect_status=[201, 204]).outcome == "failed"


@pytest.mark.parametrize(
    "url",
    [
        "{undeclared}/api/",
        "//{undeclared_host}/api/",
        "{first}/",
        "{first}/api2",
        "{first}/api%2Fecho",
        "{first}/api/../admin",
        "../admin",
        "%2e%2e/admin",
        "%252e%252e/admin",
        "..%2Fadmin",
        "..%5Cadmin",
        "..\\admin",
        "..;/admin",
        "．．/admin",
        "http://{first_host}@{undeclared_host}/api/",
        "http://user:word@{first_host}/api/",
        "https://{first_host}/api/",
        "ftp://{first_host}/api/",
    ],
)
def test_an_undeclared_address_is_neither_requested_nor_redirected_to(http, world, url):
    origins = {"first": world.first.url, "undeclared": world.undeclared.url}
    url = url.format(**origins, **{f"{k}_host": v.partition("//")[2] for k, v in origins.items()})
    assert ending(http.get(url=url)) == ("not_executed", "address_not_declared")
    assert world.first.seen == []
    location = url.replace("．", "%EF%BC%8E")
    redirected = http.get(url="redirect", query={"to": location})
    assert ending(redirected) == ("failed", "redirect_not_allowed")
    assert len(world.first.seen) == 1


@pytest.mark.parametrize("url", ["", "?a=../b", "a..b/..c", "a%2Fb", "100%25", "orders:batch"])
def test_odd_addresses_under_the_base_are_allowed(http, world, url):
    assert http.get(url=url).outcome == "completed"
    assert [seen.path for seen in world.first.seen] == [f"/api/{url}"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"url": "a\r\nb"}, "invalid_url"),
        ({"url": "echo", "headers": {"A": "1\r\nB: 2"}}, "invalid_header"),
        ({"url": "echo", "headers": {"名": "1"}}, "invalid_header"),
        ({"url": "echo", "headers": {"Host": "other"}}, "invalid_header"),
        ({"url": "echo", "headers": {"X-HTTP-Method-Override": "PUT"}}, "invalid_header"),
        ({"url": "echo", "json": 1, "text": "1"}, "invalid_arguments"),
    ],
)
def test_a_malformed_request_is_not_sent(http, world, arguments, code):
    assert ending(http.send(**arguments)) == ("not_executed", code)
    assert world.first.seen == []


def test_the_reading_tool_cannot_write(http, world):
    assert http.get(url="echo", method="DELETE").outcome == "not_executed"
    assert http.get(url="echo", method="HEAD").data["text"] == ""
    assert [seen.method for seen in world.first.seen] == ["HEAD"]


def test_credentials_stay_with_their_origin(http, world):
    assert http.send(url="login").data["redirects"] == ["echo"]
    assert world.first.seen[-1].headers["cookie"] == "id=cookie-value"
    own = {"X-Custom": "mine", "Cookie": "own=1"}
    http.get(url="redirect?to=echo", headers=own)
    sent = world.first.seen[-1].headers
    assert [sent["authorization"], sent["x-custom"], sent["cookie"]] == [
        f"Bearer {TOKEN}",
        *own.values(),
    ]
    http.get(url="echo", headers={"Authorization": ""})
    assert "authorization" not in world.first.seen[-1].headers

    http.get(url="redirect", query={"to": f"{world.second.url}/echo"}, headers=own)
    http.get(url=f"{world.second.url}/echo")
    assert [set(seen.headers) for seen in world.second.seen] == [
        {"host", "accept", "accept-encoding", "user-agent"}
    ] * 2


def test_credentials_that_a_server_hands_out_are_withheld(http, world):
    call = http.get(url=f"{world.trusted.url}/token")
    assert (
        call.data["headers"]["set-cookie"] == call.data["headers"]["x-auth-token"] == "[withheld]"
    )
    assert "fresh-value" not in repr((call, evidence(call)))


def test_a_write_is_redirected_only_within_its_server(http, world):
    assert http.send(url="redirect?status=307&to=echo", text="x").data["json"]["body"] == "x"
    away = http.send(url=f"redirect?status=307&to={world.second.url}/echo", text="x")
    assert ending(away) == ("partial", "redirect_not_allowed")
    assert world.second.seen == []


def test_a_read_does_not_stand_in_for_a_write_whose_address_has_moved(http, world):
    moved = http.send(url="redirect?status=301&to=orders", json={"count": 2})
    assert (ending(moved), len(world.first.seen)) == (("partial", "redirect_not_allowed"), 1)
    assert http.get(url="redirect?status=301&to=orders").data["status"] == 200


def test_redirects_are_bounded_and_can_be_inspected(http, world):
    assert ending(http.get(url="redirect")) == ("failed", "too_many_redirects")
    assert len(world.first.seen) == 11
    call = http.get(url=f"redirect?to={world.undeclared.url}", follow_redirects=False)
    assert (call.data["status"], call.data["headers"]["location"]) == (302, world.undeclared.url)


def test_a_server_that_is_down_was_not_reached_and_is_tried_again(http, world):
    call = http.send(url=f"{world.down}/orders")
    assert (ending(call), call.error.retryable) == (("not_executed", "cannot_connect"), True)
    assert call.attempt > 1


def test_an_answered_write_is_not_repeated_when_what_follows_fails(http, world):
    assert ending(http.send(url=f"redirect?to={world.down}/")) == ("partial", "cannot_connect")
    assert ending(http.send(url="redirect?to=drop")) == ("partial", "no_answer")
    assert ending(http.send(url="cut")) == ("partial", "incomplete_response")
    assert [seen.method for seen in world.first.seen] == ["POST", "POST", "GET", "POST"]


def test_certificates_are_checked(http, world):
    call = http.send(url=f"{world.untrusted.url}/orders")
    assert (ending(call), call.attempt) == (("not_executed", "tls_failed"), 1)
    assert world.untrusted.seen == []


def test_a_trickling_response_ends_at_the_deadline(http):
    http.get(url="echo")  # The first request also loads libraries, within its own deadline.
    call = http.get(url="trickle", timeout_seconds=1.5)
    assert (ending(call), call.data["text"]) == (("failed", "incomplete_response"), None)


def test_bodies_are_bounded_after_decompression(http):
    long = http.get(url=f"zeros?size={2**20 + 1}")
    assert (long.outcome, long.data["text"]) == ("completed", None)
    assert evidence(long)["response.bin"] == b"0" * (2**20 + 1)
    huge = http.get(url=f"zeros?size={3 * 2**20}")
    assert ending(huge) == ("failed", "response_too_large")
    assert list(evidence(huge)) == ["response-headers.txt"]


@pytest.mark.parametrize(
    "body", ["{", "NaN", "1e999", '"\\ud800"', "[" * 51 + "]" * 51, "[" * 5000]
)
def test_json_that_cannot_be_carried_is_reported_and_kept_as_text(http, body):
    call = http.get(url="bytes", query={"hex": body.encode().hex(), "type": "application/json"})
    assert (call.outcome, call.data["text"]) == ("completed", body)
    assert call.data["json_error"]
    assert "json" not in call.data


def test_text_follows_the_declared_charset(http):
    query = {"hex": "中文".encode("gbk").hex(), "type": "text/html; charset=gbk"}
    assert http.get(url="bytes", query=query).data["text"] == "中文"
    binary = http.get(url="bytes", query=query | {"type": "application/pdf"})
    assert binary.data["text"] is None
    assert evidence(binary)["response.pdf"] == "中文".encode("gbk")


def sending(base_urls, **arguments):
    steps = [
        {"call": "http.get", "with": {"url": "echo"}},
        {"call": "http.send", "with": arguments},
        {"expect": {"data": {"status": 200}}},
    ]
    return Case("H", "HTTP", steps=steps, settings=package_settings("http", base_urls=base_urls))


@pytest.mark.parametrize(("silence", "timeout"), [("drop", 60), ("hang", 1.5)])
def test_an_unanswered_write_is_unknown_and_quarantines_the_server(tmp_path, silence, timeout):
    with service() as server, Host(tmp_path) as host:
        host.packages.enable("http")
        task = host.tasks.run(sending(server.url, url=silence, timeout_seconds=timeout))
        assert [ending(call) for call in task.calls[1:]] == [("unknown", "no_answer")]
        assert task.verdict != "passed"
        assert [held.resource for held in host.get(Resources).quarantined()] == [
            f"api:{server.url}"
        ]
        assert host.tasks.run(sending(f"{server.url}/v2/", url="echo")).verdict == "blocked"
        assert [seen.method for seen in server.seen] == ["GET", "POST"]


@pytest.mark.parametrize(
    "address", ["127.0.0.1:80", "http://", "http://a:hunter2@127.0.0.1", "http://127.0.0.1/?a=1"]
)
def test_a_bad_base_address_refuses_the_case(tmp_path, address):
    with Host(tmp_path) as host:
        host.packages.enable("http")
        with pytest.raises(InputError, match="address 1 must look like") as refusal:
            host.tasks.enqueue(sending(address, url="echo"))
        assert "hunter2" not in str(refusal.value)
