import base64

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from artemis_builtins.package_console.api import operations
from artemis_hookspecs import WebApp
from tests.support.browser import api_client
from tests.support.console import refusal
from tests.support.market import stored, zipped
from tests.support.packages import install, manifest

SECRET = {"secrets": [{"id": "key", "label": "Key", "env": "KEY"}]}
OURS = r"^/api/(market|package-|packages/)"


def piece(api, upload, offset, content):
    body = {"offset": offset, "content": base64.b64encode(content).decode()}
    return api.put(f"/api/package-uploads/{upload}", json=body)


def test_a_lost_or_abandoned_upload_installs_and_leaves_nothing(host, api):
    before = sorted(host.home.iterdir())
    archive = zipped({"plugin.json": "{}"})
    assert piece(api, "a", 0, archive[:50]).json() == 50
    assert refusal(piece(api, "a", 60, archive[60:])) == (409, "conflict")
    for later in "bcde":
        piece(api, later, 0, archive[:50])
    assert sorted(host.home.iterdir()) == before
    assert refusal(api.post("/api/package-uploads/a/install")) == (404, "not_found")
    assert refusal(api.post("/api/package-uploads/e/install")) == (422, "invalid_request")
    assert stored(host) == ([], [])


def test_a_secret_is_never_sent_back_not_even_in_a_refusal(host, api):
    install(host, manifest(**SECRET))
    put = lambda value: api.put("/api/packages/notes/secrets/key", json={"value": value})  # noqa: E731
    replies = [put("hunter2" * 2000), put(["hunter2"]), put("hunter2\0"), put("hunter2")]
    assert [each.status_code for each in replies] == [422, 422, 422, 200]
    replies += map(api.get, ("/plugins", "/plugins/installed/notes", "/api/packages/notes/grants"))
    assert [each.url for each in replies if "hunter2" in each.text] == []
    assert put(None).json() == []


def test_a_value_that_a_new_version_cannot_take_is_shown_and_can_be_reset(host, api):
    install(host, manifest(settings=[{"id": "n", "label": "N"}]))
    host.settings.save("packages.notes.n", "many")
    install(host, manifest(version="2", settings=[{"id": "n", "label": "N", "type": "integer"}]))
    assert "must be a whole number" in api.get("/plugins/installed/notes").text
    assert api.put("/api/settings/packages.notes.n", json={"value": None}).status_code == 200


def test_a_markets_package_of_the_same_id_is_shown_to_be_anothers(host, site, api):
    install(host, manifest())
    site.offer(site.entry(manifest(version="2.0")))
    assert "Comes from another source" in api.get("/plugins/market/notes").text
    assert not api.post("/api/market/notes/update").json()["package"]["enabled"]
    page = api.get("/plugins/installed/notes?version=2.0").text
    assert "Comes from another source" in page
    assert "Grant and switch" in page
    [asked] = api.get("/api/packages/notes/grants").json()["asks"]
    assert (asked["kind"], asked["subject"]) == ("origin", site.url)


def test_only_an_administrator_gets_in(host, api, command):
    token = command.json("token", "create", "tester", "--role", "operator")["token"]
    headers = {"authorization": f"Bearer {token}"}
    assert api.get("/api/tasks", headers=headers).status_code == 200
    pages = ("", "/installed/terminal", "/market", "/market/terminal", "/advanced")
    requests = [("GET", f"/plugins{path}") for path in pages]
    requests += [(each.method, each.path) for each in operations(host)]
    statuses = {each: api.request(*each, headers=headers).status_code for each in requests}
    assert {*statuses.values()} == {403}, statuses
    assert 'href="/plugins"' not in api.get("/", headers=headers).text


def test_the_pages_work_without_the_market_and_the_publisher(open_host, tmp_path):
    host = open_host(tmp_path / "bare", only=["web", "messages", "package_console"])
    api = api_client(host)
    assert "No plugins yet" in api.get("/plugins").text
    install(host, manifest())
    for path in ("/plugins", "/plugins/advanced", "/plugins/installed/notes"):
        assert "/plugins/market" not in api.get(path).raise_for_status().text
    assert refusal(api.get("/api/market")) == (409, "unavailable")


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_schemathesis_finds_no_server_error(host, site, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site.offer(site.entry(manifest(version="2.0", **SECRET)), {})
    install(host, manifest(**SECRET))
    real = {"package_id": "notes", "secret_id": "key", "upload_id": "one"}
    schema = schemathesis.openapi.from_asgi("/api/openapi.json", host.get(WebApp).asgi(None))
    schema.validate()
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    ours = [each.ok() for each in schema.include(path_regex=OURS).get_all_operations()]
    assert len(ours) >= len(operations(host))

    @settings(max_examples=12, phases=[Phase.generate])
    @given(data=st.data())
    def exercise(operation, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if data.draw(st.integers(0, 3)) < 3:
            case.path_parameters = {name: real[name] for name in case.path_parameters or {}}
        if isinstance(case.body, dict) and isinstance(case.body.get("path"), str):
            case.body["path"] = f"{tmp_path}/x{case.body['path']}"
        case.call_and_validate(checks=checks)

    for operation in sorted(ours, key=lambda each: each.method == "delete"):
        if operation.body or operation.query or mode == schemathesis.GenerationMode.POSITIVE:
            exercise(operation)
