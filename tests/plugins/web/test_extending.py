"""Other plugins' pages and sections, and the console inside another application."""

import html
import re
import runpy
from pathlib import Path
from typing import get_args

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.authentication import AuthCredentials, AuthenticationBackend, SimpleUser
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.routing import Mount
from starlette.testclient import TestClient

from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Caller,
    Chart,
    Facts,
    FileRef,
    Image,
    Label,
    Missing,
    Section,
    Share,
    Table,
    Text,
    WebApp,
)
from tests.support.browser import TOKEN, api_client, serving, signed_in, visiting
from tests.support.console import CONSOLE, stored_review
from tests.support.packages import plugin
from tests.support.staged_runs import contributing, picture


def test_every_kind_of_block_is_drawn(open_host, stage, tmp_path):
    task = stage.run(lambda _run: None)
    (image := tmp_path / "no-suffix").write_bytes(picture())
    (file := tmp_path / "data").write_text("<script>")
    blocks = [
        Text("**bold**", "markdown"),
        Facts({"Run": Label("this one", "bad", task.id)}),
        Table(["Column"], [["cell"]]),
        Chart([Share("Slice", 3, "good")]),
        Image(file, "not a picture"),
        BeforeAfter(Missing("none before"), Image(image, "caption", marks=[(0.5, 0.25)])),
        FileRef("页面 #1.html", file),
        Missing("nothing here"),
    ]
    assert {type(block) for block in blocks} == set(get_args(Block))
    extra = contributing(lambda _task: [Section("all", "All", blocks)])
    api = api_client(open_host(only=CONSOLE, plugins=[extra]))
    drawn = api.get(f"/tasks/{task.id}").text.partition('id="sections"')[2]
    for piece in (
        *("<strong>bold", f'{task.id}">this one', "cell</td>", "Slice", "cannot be shown"),
        *("none before", 'cx="160.0" cy="50.0"', "nothing here"),
    ):
        assert piece in drawn
    shown, offered = (html.unescape(link) for link in re.findall(r'href="(/files/.*?)"', drawn))
    assert api.get(shown).headers["content-type"] == "image/png"
    assert api.get(offered).headers["content-type"] == "application/octet-stream"
    other_path = "/".join([*shown.split("/")[:3], *offered.split("/")[3:]])
    assert api.get(other_path).status_code == 404


@pytest.mark.parametrize(
    "extensions",
    [[contributing(lambda _task: 1 / 0)], [plugin("extra", artemis_task_view=lambda: 1 / 0)]],
)
def test_a_failing_plugin_is_named_and_the_page_still_works(stage, api):
    reply = api.get(f"/tasks/{stage.run(stage.ending('passed')).id}")
    assert reply.status_code == 200
    assert "plugin 'extra'" in html.unescape(reply.text)
    assert "Click Save" in reply.text
    assert "Save review" in reply.text


@pytest.mark.parametrize("without", ["markdown", "report", "export", "scheduler", "case_files"])
def test_pages_work_without_an_optional_plugin(open_host, stage, without):
    batch, [task] = stage.batch(stage.ending("passed"))
    api = api_client(open_host(only=set(CONSOLE) - {without}))
    for path in ("/new", f"/batches/{batch.id}", f"/tasks/{task.id}"):
        assert api.get(path).status_code == 200


def test_the_manuals_plugin_adds_a_page_and_a_described_route(open_host, stage, tmp_path):
    manual = (
        Path(__file__).parents[3].joinpath("docs", "adding-pages.md").read_text(encoding="utf-8")
    )
    for language, name in (("python", "failures.py"), ("jinja", "failures.html")):
        code = re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1]
        (tmp_path / name).write_text(code, encoding="utf-8")
    names = runpy.run_path(str(tmp_path / "failures.py"))
    example = plugin(**{name: hook for name, hook in names.items() if name.startswith("artemis_")})
    task = stage.run(stage.ending("failed"))
    api = api_client(open_host(only=CONSOLE, plugins=[example]))
    drawn = api.get("/failures").text
    assert '<a href="/failures" aria-current="page">' in drawn
    assert f'href="/tasks/{task.id}"' in drawn
    assert [each["id"] for each in api.get("/api/failures").json()] == [task.id]
    assert "/api/failures" in api.get("/api/openapi.json").json()["paths"]


class Everyone(AuthenticationBackend):
    async def authenticate(self, _connection):
        return AuthCredentials(), SimpleUser("embedder's user")


@pytest.mark.parametrize("token", [None, TOKEN])
def test_the_console_works_under_a_prefix(browser, stage, host, api, token):
    _, (task, following) = stage.batch(stage.ending("failed"), stage.ending("failed"))
    outer = Starlette(
        routes=[Mount("/qa/artemis", host.get(WebApp).asgi(token))],
        middleware=[Middleware(AuthenticationMiddleware, backend=Everyone())],
    )
    with serving(outer) as address, visiting(browser, f"{address}/qa/artemis/") as context:
        page = signed_in(context, "./")
        page.get_by_role("link", name="TC-1").click()
        expect(page.locator("#stage img")).to_have_js_property("naturalWidth", 320)
        page.wait_for_load_state()
        page.keyboard.type("1f")
        page.wait_for_url(f"**/{following.id}")
        page.keyboard.press("r")
        page.get_by_role("radio", name="Blocked").check()
        page.get_by_role("button", name="Record judgement").click()
        expect(page.locator(".reverification")).to_contain_text("embedder's user")
        described = context.request.get("api/openapi.json").json()
        assert described["servers"] == [{"url": "/qa/artemis"}]
        foreign = context.request.get("api/tasks", headers={"origin": "http://elsewhere.invalid"})
        assert foreign.status == 403
    assert stored_review(api, task)["values"]["execution_accuracy"] == "通过"


class Nobody(AuthenticationBackend):
    async def authenticate(self, _connection):
        return None


def test_where_an_application_signs_people_in_no_token_is_asked_for(host):
    gated = AuthenticationMiddleware(host.get(WebApp).asgi(None), Nobody())
    reply = TestClient(gated).get("/")
    assert reply.status_code == 401
    assert "Sign in to the application" in reply.text
    assert 'name="token"' not in reply.text


def test_a_caller_can_be_the_applications_user_and_needs_a_known_role():
    user = Caller("qa", "viewer")
    assert (user.is_authenticated, user.display_name, user.identity) == (True, "qa", "qa")
    with pytest.raises(ValueError, match="administrator"):
        Caller("qa", "admin")
