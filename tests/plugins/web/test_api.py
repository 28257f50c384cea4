import io
import os
import re
import subprocess
from base64 import b64encode
from pathlib import Path

import docx
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from artemis_hookspecs import Verdict, WebApp
from tests.support.browser import TOKEN
from tests.support.console import nothing_written, refusal
from tests.support.waiting import eventually

CASES = "cases:\n  - {id: W-1, title: 等待, steps: [{wait: 0}]}\n"


def listed(api, **query):
    return [task["case_id"] for task in api.get("/api/tasks", params=query).json()["tasks"]]


def settled(host, batch_id):
    eventually(lambda: not host.tasks.batch(batch_id).active, "the batch has ended")
    return host.tasks.batch(batch_id).counts


def test_tasks_are_searched_filtered_and_paged(stage, api):
    for outcome, title in (("passed", "保存便签"), ("failed", "删除便签"), ("passed", "100%_")):
        stage.run(stage.ending(outcome), title=title)
    assert listed(api, q="删") == ["TC-2"]
    assert listed(api, q="便签") == ["TC-2", "TC-1"]
    assert listed(api, q="%") == ["TC-3"]
    assert listed(api, q="便签", conclusion="passed") == ["TC-1"]
    assert listed(api, status=["running", "queued"]) == []
    after = api.get("/api/tasks?limit=2&order=oldest").json()["next"]
    assert listed(api, after=after, order="oldest") == ["TC-3"]
    assert api.get("/api/tasks?limit=3").json()["next"] is None
    for query in ("limit=0", "limit=many", "status=green", "offset=" + "9" * 30):
        assert refusal(api.get(f"/api/tasks?{query}")) == (422, "invalid_request")


def test_a_case_file_starts_a_batch_with_the_chosen_options(host, api):
    upload = {"filename": "../用例.YAML", "content": b64encode(CASES.encode()).decode()}
    options = {"encoding": "base64", "plugins": ["stage"], "mode": "staged"}
    reply = api.post("/api/batches", json=upload | options)
    assert reply.status_code == 201
    assert settled(host, reply.json()["id"]) == {"unverified": 1}
    case = host.tasks.get(host.tasks.list()[0].id).case
    assert (case.mode, case.plugins) == ("script", ("stage",))
    assert case.origin.startswith("../用例.YAML:")


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("batches", {"filename": "坏.yaml", "content": CASES.replace("wait", "wiat")}, "坏.yaml:2"),
        ("batches", {"filename": "a.exe", "content": CASES}, ".yaml"),
        ("batches", {"filename": "a.yaml", "content": "!", "encoding": "base64"}, "base64"),
        ("tasks", {"prompt": " \n"}, "is empty"),
        ("tasks", {"prompt": "保存"}, "flash"),
    ],
)
def test_a_refused_start_names_its_cause_and_stores_nothing(host, api, path, body, cause):
    with nothing_written(host):
        reply = api.post(f"/api/{path}", json=body)
    assert refusal(reply) == (422, "invalid_request")
    assert cause in reply.json()["detail"]["message"]
    assert "upload" not in reply.text


def test_a_batch_is_continued_rerun_and_deleted(stage, host, api):
    batch, tasks = stage.batch(
        stage.ending("passed"), stage.ending("failed"), lambda _: 1 / 0, ran=1
    )
    path = f"/api/batches/{batch.id}"
    assert api.post(f"{path}/continue").is_success
    assert settled(host, batch.id) == {"passed": 1, "failed": 1, "error": 1}
    assert refusal(api.post(f"{path}/continue")) == (409, "conflict")
    again = api.post(f"{path}/rerun", json={"tasks": "failures"}).json()
    assert settled(host, again["id"]) == {"failed": 1, "error": 1}
    assert settled(host, api.post(f"/api/tasks/{tasks[0].id}/rerun").json()["id"]) == {"passed": 1}
    assert refusal(api.delete(f"/api/tasks/{batch.id}")) == (404, "not_found")
    assert api.delete(path).json() == {"tasks": 3}
    assert len(api.get("/api/batches").json()) == 2


def test_queued_tasks_are_steered(stage, host, api):
    batch, (first, _) = stage.batch(None, None, ran=0)
    with host.tasks.attend(batch.id):
        assert refusal(api.post(f"/api/tasks/{first.id}/start")) == (409, "conflict")
    for action, status in (("pause", "paused"), ("resume", "queued"), ("skip", "skipped")):
        assert api.post(f"/api/tasks/{first.id}/{action}").json()["status"] == status
    assert refusal(api.post(f"/api/tasks/{first.id}/start")) == (409, "conflict")
    counts = api.post(f"/api/batches/{batch.id}/cancel").json()["counts"]
    assert counts == {"skipped": 1, "cancelled": 1}
    alone = host.tasks.enqueue(stage.case(stage.ending("passed")))
    assert f"/api/tasks/{alone.id}/start" in api.get("/queue").text
    api.post(f"/api/tasks/{alone.id}/start")
    eventually(lambda: host.tasks.summary(alone.id).verdict == "passed")


def test_the_next_failure_follows_the_conclusion(stage, host, api):
    plays = (stage.ending("failed"), lambda _run: Verdict("unverified"), lambda _run: 1 / 0)
    _, (first, overruled, _, crashed) = stage.batch(stage.ending("passed"), *plays)
    host.tasks.reverify(overruled.id, "passed", "", "tester")
    assert api.get(f"/api/tasks/{first.id}/next-failure").json()["id"] == crashed.id
    assert api.get(f"/api/tasks/{crashed.id}/next-failure").json() is None


def test_a_report_is_downloaded_in_the_language_asked_for(stage, api, tmp_path, monkeypatch):
    batch, [task] = stage.batch(stage.ending("failed"), title="夜间/回归")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for path in (f"tasks/{task.id}", f"batches/{batch.id}"):
        reply = api.get(f"/api/{path}/export/docx?language=zh")
        assert "不通过" in "".join(docx.Document(io.BytesIO(reply.content)).element.itertext())
        for wrong in ("pdf", "docx?language=xx"):
            assert refusal(api.get(f"/api/{path}/export/{wrong}")) == (422, "invalid_request")
    assert list(scratch.iterdir()) == []


def test_a_task_whose_process_died_is_never_listed_as_running(artemis, api, tmp_path):
    (tmp_path / "slow.yaml").write_text(CASES.replace("wait: 0", "wait: 200"), encoding="utf-8")
    process = artemis.start("run", "slow.yaml")
    eventually(lambda: listed(api, status="running"), "the other process's task is listed")
    process.kill()
    process.wait()
    assert listed(api, status="interrupted") == ["W-1"]


def test_the_manuals_examples_run(host, address, tmp_path):
    manual = Path(__file__).parents[3].joinpath("docs", "http-api.md").read_text(encoding="utf-8")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL))
    environment = os.environ | {"ARTEMIS_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
    command = ["sh", "-ec", script.replace("http://127.0.0.1:8420", address)]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True)
    [task] = eventually(lambda: host.tasks.list())
    assert task.case_id == "WAIT-1"


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_schemathesis_finds_no_server_error(stage, host, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    batch, [task] = stage.batch(stage.ending("failed"))
    real = {
        "task_id": task.id,
        "session_id": task.id,
        "batch_id": batch.id,
        "evidence_id": host.tasks.get(task.id).calls[0].evidence[0].id,
        "plugin_id": "task-review",
        "package_id": "stage",
        "key": "run.parallel",
    }
    schema = schemathesis.openapi.from_asgi("/api/openapi.json", host.get(WebApp).asgi(None))
    schema.validate()
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
    operations = [result.ok() for result in schema.get_all_operations()]

    @settings(max_examples=10, phases=[Phase.generate])
    @given(data=st.data())
    def exercise(operation, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if data.draw(st.integers(0, 3)) < 3:
            case.path_parameters = {k: real.get(k, v) for k, v in case.path_parameters.items()}
        case.call_and_validate(checks=checks)

    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        has_input = operation.body or operation.query
        if has_input or mode == schemathesis.GenerationMode.POSITIVE:
            exercise(operation)
