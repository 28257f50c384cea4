"""The host as a library inside someone else's program."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.authentication import AuthCredentials, AuthenticationBackend
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.routing import Mount
from starlette.testclient import TestClient

from artemis_hookspecs import Caller, Case, WebApp, Workspace
from tests.support.browser import chromium, serving, visiting
from tests.support.console import CONSOLE, save_review
from tests.support.reports import word_text
from tests.support.video import Studio
from tests.support.waiting import eventually

MANUAL = (Path(__file__).parents[1] / "docs/embedding.md").read_text("utf-8")
*SCRIPTS, PORTAL = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)

GUEST = """
import asyncio, logging, os, signal, sys, threading, warnings

def surroundings():
    root, named = logging.root, logging.root.manager.loggerDict.values()
    tuned = [
        each.name for each in named if isinstance(each, logging.Logger)
        and (each.level or not each.propagate or each.disabled
             or any(not isinstance(h, logging.NullHandler) for h in each.handlers))
    ]
    return {
        "signals": {number: signal.getsignal(number) for number in signal.valid_signals()},
        "logging": (root.level, root.handlers[:], root.manager.disable, logging.getLoggerClass()),
        "loggers": tuned,
        "process": (os.getcwd(), dict(os.environ), sys.stdout, sys.stderr, sys.excepthook),
        "threads": [each.name for each in threading.enumerate() if not each.daemon],
    }

async def main():
    before = surroundings()
    from artemis_hookspecs import Case, Exports, Journal, Scheduler, WebApp
    from artemis_host import Host

    steps = [
        {"launch": "editor"},
        {"call": "files.list"},
        {"expect": {"outcome": "completed"}},
    ]
    settings = {"packages.files.root": os.getcwd(), "recording.enabled": True}
    case = Case("TC-1", "All of it", steps=steps, apps={"editor": ["mousepad", "--disable-server"]})
    with Host("home", settings=settings) as host:
        for package in ("files", "cua-driver", "task-review"):
            host.packages.enable(package)
        task = host.tasks.run(case)
        assert (task.verdict, bool(task.segments)) == ("passed", True), task.reason
        batch = host.tasks.submit([Case("TC-2", "Waits", steps=[{"wait": 0}])])
        assert host.get(Scheduler).run(batch.id).counts == {"unverified": 1}
        with host.get(Journal).open("guest") as log:
            log.begin(Case("TC-3", "Own")).end("failed", record="no")
        for format in host.get(Exports).formats():
            host.get(Exports).task(task.id, format.name, to=f"{format.name}{format.suffix}")
        host.get(WebApp).asgi(None)
        during = surroundings()
    for key, value in surroundings().items():
        assert value == before[key], (key, value)
        assert key == "threads" or during[key] == value, (key, during[key])

asyncio.run(main())
"""


def run_silently(code, folder):
    (folder / "guest.py").write_text(code, "utf-8")
    result = subprocess.run(
        [sys.executable, "guest.py"], cwd=folder, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("number", range(len(SCRIPTS)))
def test_the_manuals_examples_run_and_print_nothing(number, tmp_path):
    run_silently(SCRIPTS[number], tmp_path)


def test_inside_a_running_event_loop_it_works_and_leaves_the_process_as_it_was(tmp_path):
    run_silently(GUEST, tmp_path)


def test_mounted_in_fastapi_it_saves_a_review_plays_a_video_and_downloads_a_report(
    open_host, tmp_path, monkeypatch
):
    def play(take):
        with take.run.step("Show"):
            take.show(studio.panel, 1)
            take.run.wait(1)
            take.show(studio.panel, 2)

    studio = Studio(lambda **options: open_host(tmp_path / "qa-home", **options), tmp_path)
    studio.host.packages.enable("task-review")
    task = studio.task(play)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QA_PASSWORD", "made-up")
    Path("portal.py").write_text(PORTAL, "utf-8")
    tester = {"http_credentials": {"username": "tester", "password": "made-up"}}
    with serving(runpy.run_path("portal.py")["app"]) as address, chromium() as browser:
        with visiting(browser, address) as stranger:
            video = f"/qa/api/evidence/{task.segments[0].evidence_id}"
            assert [stranger.request.get(path).status for path in ("/qa/", video)] == [401, 401]
        with visiting(browser, f"{address}/qa/", **tester) as context:
            page, missing = context.new_page(), []
            page.on("response", lambda reply: reply.status == 404 and missing.append(reply.url))
            page.goto("./")
            expect(page.locator(".brand")).to_have_text("Shop QA")
            page.get_by_role("link", name=task.case_id).click()
            page.wait_for_load_state()

            page.locator("video-replay [data-part=play]").click()
            played = "videos => videos.some(video => video.videoWidth && video.played.length)"
            eventually(lambda: page.locator("video").evaluate_all(played), "the video has played")

            page.keyboard.press("]")
            page.get_by_label("用例执行准确性备注").fill("人工核对")
            expect(page.locator(".review-status")).to_have_text("Saved")
            expect(page.locator(".review-author")).to_have_text("Last saved by tester")

            page.get_by_text("Download", exact=True).click()
            with page.expect_download() as download:
                page.get_by_role("link", name=".docx").click()
            assert "人工核对" in word_text(str(download.value.path()))
    assert missing == []
    [[review]] = studio.host.get(Workspace).reviews([task.id])
    assert (review.values["execution_note"], review.history[0].updated_by) == ("人工核对", "tester")


class RoleInHeader(AuthenticationBackend):
    async def authenticate(self, conn):
        role = conn.headers.get("x-role")
        return (AuthCredentials(), Caller(f"a {role}", role)) if role else None


def test_the_embedders_roles_hold_and_its_anonymous_visitors_are_refused(open_host):
    host = open_host(only=CONSOLE)
    host.packages.enable("task-review")
    task = host.tasks.run(Case("TC-1", "Waits", steps=[{"wait": 0}]))
    outer = Starlette(
        routes=[Mount("/qa", host.get(WebApp).asgi(None))],
        middleware=[Middleware(AuthenticationMiddleware, backend=RoleInHeader())],
    )
    stranger, viewer, reviewer = (
        TestClient(outer, base_url="http://testserver/qa", headers={"x-role": role})
        for role in ("", "viewer", "reviewer")
    )
    saves = [save_review(each, task, execution_note="好") for each in (stranger, viewer, reviewer)]
    assert [reply.status_code for reply in saves] == [401, 403, 200]
    read = viewer.get(f"/api/task-extensions/{task.id}").json()
    assert read["editable"] is False
    assert read["extensions"][0]["history"][0]["updated_by"] == "a reviewer"
    pages = [each.get(f"/tasks/{task.id}").text for each in (viewer, reviewer)]
    assert [" readonly></textarea>" in page for page in pages] == [True, False]
    assert reviewer.delete(f"/api/tasks/{task.id}").status_code == 403
