"""Fixtures for a host with the console, on which tests stage real tasks."""

import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from queue import Empty, SimpleQueue

import pytest

from artemis_hookspecs import Verdict
from tests.support.packages import install
from tests.support.staged_runs import MANIFEST, REPORTING, Stage
from tests.support.waiting import eventually

CONSOLE = (
    *REPORTING,
    *("web", "markdown", "workspace", "task_review", "scheduler", "case_files", "script"),
)


@pytest.fixture
def extensions():
    """Further plugins for the host. Override or parametrize it."""
    return []


@pytest.fixture
def stage(open_host, extensions):
    stage = Stage()
    stage.host = open_host(only=CONSOLE, plugins=[stage, *extensions])
    install(stage.host, MANIFEST)
    stage.host.packages.enable("task-review")
    return stage


@pytest.fixture
def host(stage):
    return stage.host


@contextmanager
def running(stage, **options):
    """Yields a running task and a function that gives it a play. It ends with the block."""
    plays = SimpleQueue()

    def obey(run):
        while True:
            try:
                play = plays.get_nowait()
            except Empty:
                run.wait(0.02)
                continue
            if play is None:
                return Verdict("unverified")
            play(run)

    tasks = stage.host.tasks
    task = tasks.enqueue(stage.case(obey, **options))
    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(tasks.execute, task.id)
        try:
            eventually(lambda: tasks.summary(task.id).started_at, "the task has started")
            yield task, plays.put
        finally:
            plays.put(None)
            if tasks.summary(task.id).status == "paused":
                tasks.cancel(task.id)
            ended.result()


@contextmanager
def nothing_written(host):
    """Fails if any connection commits a change to the store during the block."""
    [path] = host.home.glob("*.db")
    with closing(sqlite3.connect(path)) as db:
        before = db.execute("pragma data_version").fetchone()
        yield
        assert db.execute("pragma data_version").fetchone() == before, "the store was written to"


def save_review(api, task, revision=0, plugin="task-review", request_id=None, **values):
    body = {"values": values, "expected_revision": revision}
    body["request_id"] = request_id or str(uuid.uuid4())
    return api.put(f"/api/task-extensions/{task.id}/{plugin}", json=body)


def stored_review(api, task, plugin="task-review"):
    extensions = api.get(f"/api/task-extensions/{task.id}").json()["extensions"]
    return next(each for each in extensions if each["plugin_id"] == plugin)


def refusal(response):
    return response.status_code, response.json()["detail"]["code"]
