"""Generated from the route table of a server with every plugin."""

import re
from typing import get_args

import pytest
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route
from starlette.testclient import TestClient

from artemis_hookspecs import CallerRole, Console, Operation, hooks
from tests.support.browser import api_client
from tests.support.packages import plugin

ALLOWED = {
    "viewer": {"viewer", "reviewer", "operator", "administrator"},
    "reviewer": {"reviewer", "operator", "administrator"},
    "operator": {"operator", "administrator"},
    "administrator": {"administrator"},
    "worker": {"worker"},
}


def outsiders_routes(host):
    console, plain = host.get(Console), lambda _request: PlainTextResponse("in")
    return [
        Route("/raw", plain),
        Mount("/mounted", routes=[Route("/", plain)]),
        console.page("/undeclared", lambda _page: "in"),
        console.api(Operation("GET", "/api/undeclared", "Names no role", lambda _call: "in", str)),
    ]


@pytest.fixture
def host(open_host, postgres):
    settings = {"farm.database": postgres.empty_database()}
    return open_host(plugins=[plugin(artemis_routes=outsiders_routes)], settings=settings)


@pytest.fixture
def table(host):
    """The role of each method and path."""
    roles = {("GET", "/api/openapi.json"): "viewer"}
    for each in host.collect(hooks.artemis_routes, host):
        route = getattr(each.value, "route", each.value)
        path = route.path + "/" * isinstance(route, Mount)
        for method in getattr(route, "methods", None) or ["GET"]:
            roles[method, path] = getattr(each.value, "role", "administrator")
    return roles


def test_every_route_refuses_a_missing_token_and_each_role_that_lacks_the_right(host, table):
    owner = api_client(host)
    headers = {None: {}}
    for role in get_args(CallerRole):
        token = owner.post("/api/tokens", json={"name": role, "role": role}).json()["token"]
        headers[role] = {"authorization": f"Bearer {token}"}
    wrong = []
    with TestClient(owner.app, base_url=owner.base_url) as client:
        for (method, path), needed in table.items():
            for role in headers if needed != "anyone" else ():
                due = 401 if role is None else None if role in ALLOWED[needed] else 403
                # The least role is let in. Administrators' routes would change this server.
                if due or role == needed != "administrator":
                    address = re.sub(r"\{[^}]+\}", "0", path)
                    status = client.request(method, address, headers=headers[role]).status_code
                    if (status if status in (401, 403) else None) != due:
                        wrong.append((method, path, role, status))
        assert client.get("/raw", headers=headers["administrator"]).text == "in"
    assert len(table) > 100
    assert wrong == []


def test_each_role_has_the_documented_rights_and_no_more(table):
    def paths(role, writing=False):
        return {
            path
            for (method, path), needed in table.items()
            if needed == role and not (writing and method in ("GET", "HEAD"))
        }

    assert {path for path in paths("anyone") if not path.startswith("/static/")} == {"/health"}
    assert paths("viewer", True) == {"/api/exports", "/api/exports/{export_id}", "/api/sign-out"}
    assert paths("reviewer") == {
        "/api/task-extensions/{session_id}/{plugin_id}",
        "/api/tasks/{task_id}/reverifications",
    }
    assert all(
        re.match("/api/(tasks|batches|sheets|resources|workers)", each)
        for each in paths("operator", True)
    )
    assert all(path.startswith("/api/farm/") for path in paths("worker"))
    guarded = r"(/api)?/(settings|packages|market|tokens|audit|access|raw|mounted|undeclared)"
    for (method, path), needed in table.items():
        if re.match(guarded, path) or (method == "DELETE" and "/exports/" not in path):
            assert needed == "administrator", path
