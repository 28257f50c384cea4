import json
import re
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier, Event

import docx
import pytest

from artemis_hookspecs import (
    Exports,
    Facts,
    FieldKind,
    OriginalCase,
    Records,
    ReportFormat,
    Reports,
    TaskFilter,
)
from tests.support.browser import api_client
from tests.support.console import (
    CONSOLE,
    nothing_written,
    refusal,
    running,
    save_review,
    stored_review,
)
from tests.support.packages import install, manifest, plugin

REQUEST = "00000000-0000-4000-8000-00000000000a"
BLANK = dict.fromkeys(
    ["execution_accuracy", "execution_note", "result_correctness", "result_note"], ""
)
GRADE = {"id": "grade", "label": "Grade", "kind": "choice", "options": ["A", "B"]}
REMARK = {"id": "remark", "label": "Remark", "kind": "text", "max_length": 3}


def grading(*fields, version="1.0.0"):
    return manifest("grading", version=version, workspace={"panels": [], "fields": list(fields)})


@pytest.fixture
def task(stage):
    original = OriginalCase("已登录", "点击保存", "")
    return stage.run(stage.ending("failed"), title="保存", prompt="**保存**", original=original)


def reported(host, task):
    return {s.title: s.blocks for s in host.get(Reports).contributed(host.tasks.get(task.id))}


def test_an_unsaved_review_is_blank_and_reading_it_writes_nothing(host, api, task):
    with nothing_written(host):
        snapshot = api.get(f"/api/task-extensions/{task.id}").json()
    [review] = snapshot.pop("extensions")
    assert snapshot == {
        "session_id": task.id,
        "initial_prompt": "**保存**",
        "case_title": "保存",
        "original_case": {"preconditions": "已登录", "steps": "点击保存", "expected": ""},
        "navigation": None,
        "editable": True,
    }
    assert [field["id"] for field in review.pop("workspace")["fields"]] == list(BLANK)
    assert review == {
        "plugin_id": "task-review",
        "name": "人工评审",
        "version": "1.1.0",
        "revision": 0,
        "values": BLANK,
        "history": [],
    }


def test_a_save_keeps_other_fields_and_adds_to_the_history(host, api, task):
    save_review(api, task, execution_accuracy="通过", execution_note="人工核对")
    reply = save_review(api, task, 1, execution_accuracy="")
    assert reply.json() == api.get(f"/api/task-extensions/{task.id}").json()
    review = stored_review(api, task)
    assert (review["revision"], review["values"]) == (2, BLANK | {"execution_note": "人工核对"})
    first, second = review["history"]
    assert (first["revision"], first["version"]) == (1, "1.1.0")
    assert first["values"]["execution_accuracy"] == "通过"
    assert first["fields"] == review["workspace"]["fields"]
    assert first["saved_at"] < second["saved_at"]
    assert host.get(Records).get("task_extensions", task.id)["task-review"]["revision"] == 2


def test_a_review_changes_no_other_result(host, api, task):
    assert save_review(api, task, execution_accuracy="通过", result_correctness="通过").is_success
    assert host.tasks.get(task.id) == task


def test_a_replay_returns_the_present_review_and_writes_nothing(host, api, task):
    save_review(api, task, request_id=REQUEST, execution_note="一", result_note="二")
    save_review(api, task, 1, execution_note="三")
    with nothing_written(host):
        replay = save_review(
            api, task, request_id=REQUEST.upper(), result_note="二", execution_note="一"
        )
        changed = save_review(api, task, 2, request_id=REQUEST, execution_note="四")
    assert replay.json()["extensions"][0]["revision"] == 2
    assert refusal(changed) == (409, "request_conflict")


@pytest.mark.parametrize(
    "change",
    [
        {"values": {"execution_note": 1}},
        {"values": {"execution_note": None}},
        {"values": {"execution_note": "\ud800"}},
        {"values": []},
        {"expected_revision": -1},
        {"expected_revision": "0"},
        {"expected_revision": False},
        {"request_id": "1"},
        {"request_id": REQUEST + "\n"},
        {"unknown": 1},
    ],
)
def test_a_malformed_save_is_refused_before_the_task_is_looked_up(api, change):
    body = {"values": {}, "expected_revision": 0, "request_id": REQUEST} | change
    reply = api.put("/api/task-extensions/none/task-review", content=json.dumps(body))
    assert refusal(reply) == (422, "invalid_request")


def test_the_manuals_package_takes_the_manuals_request(host, api, task):
    manual = Path(__file__).parents[3].joinpath("docs", "review.md").read_text(encoding="utf-8")
    package, request = re.findall(r"```json\n(.*?)```", manual, re.DOTALL)
    install(host, json.loads(package))
    api.put(f"/api/task-extensions/{task.id}/triage", content=request)
    assert stored_review(api, task, "triage")["values"] == {"cause": "Lab", "note": ""}


class SlowFormat:
    def __init__(self):
        self.started, self.finish = Event(), Event()
        formats = [ReportFormat("slow", ".slow", "text/plain", self._write)]
        self.plugin = plugin(artemis_report_formats=lambda: formats)

    def _write(self, _report, _file):
        self.started.set()
        self.finish.wait(60)


def test_refusals_come_in_their_stated_order(open_host, stage, api, task, tmp_path):
    wrong = {"revision": 9, "execution_accuracy": "也许"}
    save_review(api, task, request_id=REQUEST, execution_note="一")
    gone = stage.run(lambda _run: None)
    stage.host.tasks.delete(gone.id)
    assert refusal(api.get(f"/api/task-extensions/{gone.id}")) == (404, "not_found")
    assert refusal(save_review(api, gone, plugin="absent", **wrong)) == (404, "not_found")
    with running(stage) as (unfinished, _):
        absent = save_review(api, unfinished, plugin="absent", **wrong)
        assert refusal(absent) == (409, "plugin_not_enabled")
        assert refusal(save_review(api, unfinished, **wrong)) == (409, "task_not_terminal")
        assert api.get(f"/api/task-extensions/{unfinished.id}").json()["editable"] is False

    slow = SlowFormat()
    exports = open_host(only=CONSOLE, plugins=[slow.plugin]).get(Exports)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(exports.task, task.id, "slow", to=tmp_path / "report.slow")
        try:
            assert slow.started.wait(60)
            assert save_review(api, task, request_id=REQUEST, execution_note="一").is_success
            reused = save_review(api, task, request_id=REQUEST, **wrong)
            assert refusal(reused) == (409, "request_conflict")
            assert refusal(save_review(api, task, **wrong)) == (409, "export_in_progress")
        finally:
            slow.finish.set()
    assert refusal(save_review(api, task, **wrong)) == (409, "revision_conflict")
    assert refusal(save_review(api, task, **wrong | {"revision": 1})) == (409, "invalid_value")
    assert stored_review(api, task)["revision"] == 1


def test_values_are_checked_against_the_declaration_in_code_points(host, api, task):
    install(host, grading(GRADE, REMARK))
    for values in ({"grade": "C"}, {"remark": "😀😀😀😀"}, {"other": ""}):
        assert refusal(save_review(api, task, plugin="grading", **values)) == (409, "invalid_value")
    assert save_review(api, task, plugin="grading", remark="😀😀😀", grade="").is_success
    assert stored_review(api, task)["revision"] == 0


def test_tasks_that_never_ran_can_be_reviewed_once_ended(stage, api):
    _, (skipped, cancelled, held) = stage.batch(None, None, None, ran=0)
    stage.host.tasks.skip(skipped.id)
    stage.host.tasks.cancel(cancelled.id)
    stage.host.tasks.pause(held.id)
    codes = [save_review(api, each).status_code for each in (skipped, cancelled, held)]
    assert codes == [200, 200, 409]


def test_navigation_runs_over_a_batchs_finished_tasks(stage, api):
    _, tasks = stage.batch(*[lambda _run: None] * 4, ran=1)
    stage.host.tasks.skip(tasks[2].id)
    stage.host.tasks.skip(tasks[3].id)
    stage.run(lambda _run: None)
    ids = [task.id for task in tasks]
    assert [api.get(f"/api/task-extensions/{id}").json()["navigation"] for id in ids] == [
        {"scope": "batch", "position": 1, "total": 3, "previous": None, "next": ids[2]},
        {"scope": "batch", "position": None, "total": 3, "previous": ids[0], "next": ids[2]},
        {"scope": "batch", "position": 2, "total": 3, "previous": ids[0], "next": ids[3]},
        {"scope": "batch", "position": 3, "total": 3, "previous": ids[2], "next": None},
    ]


def test_a_rerun_inherits_no_review_and_deleting_removes_it(host, api, task):
    save_review(api, task, execution_note="一")
    batch = host.tasks.rerun([task.id])
    [again] = host.tasks.list(TaskFilter(batch_id=batch.id))
    host.tasks.execute(again.id)
    assert stored_review(api, again)["values"] == BLANK
    save_review(api, again, execution_note="二")
    with closing(sqlite3.connect(next(host.home.glob("*.db")))) as db:
        for path, left in ((f"tasks/{task.id}", 1), (f"batches/{batch.id}", 0)):
            api.delete(f"/api/{path}")
            assert db.execute("select count(*) from automation_records").fetchone() == (left,)


def test_a_new_declaration_migrates_nothing(host, api, task):
    install(host, grading(GRADE, REMARK))
    save_review(api, task, plugin="grading", grade="B", remark="旧")
    history = stored_review(api, task, "grading")["history"]
    install(host, grading(GRADE | {"options": ["A"]}, version="2.0.0"))
    review = stored_review(api, task, "grading")
    assert (review["values"], review["history"]) == ({"grade": "B"}, history)
    assert reported(host, task)["Grading"] == [Facts({"Grade": "B"})]
    save_review(api, task, 1, plugin="grading", grade="A")
    host.packages.enable("grading", "1.0.0")
    assert stored_review(api, task, "grading")["values"] == {"grade": "A", "remark": "旧"}


def test_reports_hold_the_latest_reportable_fields_of_enabled_packages(host, api, task, tmp_path):
    def in_word():
        path = host.get(Exports).task(task.id, "docx", to=tmp_path / f"{uuid.uuid4()}.docx")
        return "".join(docx.Document(path).element.itertext())

    install(host, grading(GRADE, GRADE | {"id": "again"}, REMARK | {"report": False}))
    assert "用例执行准确性备注" in in_word()
    save_review(api, task, execution_note="人工核对")
    save_review(api, task, plugin="grading", grade="A", remark="私")
    assert "人工核对" in in_word()
    assert reported(host, task)["Grading"] == [Facts({"Grade (grade)": "A", "Grade (again)": ""})]
    host.packages.disable("task-review")
    assert "用例执行准确性" not in in_word()


STARS = FieldKind(
    "stars",
    lambda _field, value: None if value in "12345" else "must be 1 to 5",
    lambda _field, value: "★" * int(value),
)


@pytest.mark.parametrize("extensions", [[plugin(artemis_field_kinds=lambda: [STARS])]])
def test_an_extension_adds_a_kind_of_field(host, api, task):
    install(host, grading({"id": "score", "label": "Score", "kind": "stars"}))
    assert "must be 1 to 5" in save_review(api, task, plugin="grading", score="9").text
    save_review(api, task, plugin="grading", score="3")
    assert reported(host, task)["Grading"] == [Facts({"Score": "★★★"})]


def test_twenty_concurrent_writers_lose_no_accepted_save(open_host, api, task):
    clients = [api, api_client(open_host(only=CONSOLE))]
    start = Barrier(20)

    def write(writer):
        client = clients[writer % 2]
        start.wait()
        revision = 0
        while True:
            reply = save_review(client, task, revision, execution_note=f"writer {writer}")
            if reply.is_success:
                return reply.json()["extensions"][0]["revision"], f"writer {writer}"
            assert refusal(reply) == (409, "revision_conflict")
            revision = stored_review(client, task)["revision"]

    with ThreadPoolExecutor(20) as threads:
        accepted = sorted(threads.map(write, range(20)))
    history = stored_review(api, task)["history"]
    assert [(entry["revision"], entry["values"]["execution_note"]) for entry in history] == accepted
    assert [revision for revision, _ in accepted] == list(range(1, 21))


def test_a_save_can_leave_earlier_saves_out_of_its_reply(api, task):
    def save(revision, query=""):
        body = {"values": {"result_note": str(revision)}, "expected_revision": revision}
        path = f"/api/task-extensions/{task.id}/task-review{query}"
        [review] = api.put(path, json={**body, "request_id": str(uuid.uuid4())}).json()[
            "extensions"
        ]
        assert all(entry["fields"] == review["workspace"]["fields"] for entry in review["history"])
        return [entry["revision"] for entry in review["history"]]

    assert [save(0), save(1, "?history=latest"), save(2)] == [[1], [2], [1, 2, 3]]
