"""What an assistant does with the tools, through the SDK's client."""

import base64
import io
import json
import re
import zipfile

import pytest
from mcp.shared.exceptions import MCPError
from PIL import Image

from tests.plugins.mcp_server.conftest import PAGE, PASSWORD
from tests.support.scripted_model import in_turn, use
from tests.support.waiting import eventually


def echo(text="你好", expect="你好"):
    return [{"call": "probe.echo", "with": {"text": text}}, {"expect": {"text": expect}}]


def hang(folder):
    waiting = {"started": str(folder / "started"), "until": str(folder / "go")}
    return [{"call": "probe.hang", "with": waiting}, {"expect": {"outcome": "completed"}}]


@pytest.fixture(scope="module")
def failed(assistant):
    [task] = assistant("run_case", title="问候", id="GREET", steps=echo(expect="再见"))["tasks"]
    return task


def test_the_tools_are_those_of_the_manual_and_none_acts_for_a_person(assistant):
    tools = assistant.tools()
    assert set(tools) == set(re.findall(r"^\| `(\w+)` \|", PAGE, re.MULTILINE))
    writing = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writing == {"run_case", "run_files", "rerun", "cancel", "export_report"}
    assert "there is no tool 'reverify'" in assistant.refusal("reverify", verdict="passed")


def test_the_example_in_the_description_runs_and_screens_with_no_secret_are_seen(assistant):
    description = assistant.tools()["run_case"].description
    example, _ = json.JSONDecoder().raw_decode(description.partition("Example: ")[2])
    example["steps"] += [{"type": "${secret.PASSWORD}"}, {"press": "ctrl+a"}, {"type": "gone"}]
    answer = assistant("run_case", **example, wait=110)
    assert (answer["finished"], answer["passed"]) == (True, True)
    text, picture = assistant.result(
        "get_step", {"id": answer["tasks"][0]["id"], "number": 3}
    ).content
    assert "你好" in json.dumps(json.loads(text.text)["calls"][-1]["data"], ensure_ascii=False)
    assert min(Image.open(io.BytesIO(base64.b64decode(picture.data))).size) > 300
    again = assistant.result("get_evidence", {"id": json.loads(text.text)["picture"]})
    assert again.content[1].data == picture.data

    secret, over = ({"id": answer["tasks"][0]["id"], "number": number} for number in (4, 6))
    assert "may show a secret" in assistant.result("get_step", secret).content[1].text
    before, after = assistant("get_step", **over)["calls"][-1]["evidence"]
    shown = [assistant.result("get_evidence", {"id": each["id"]}) for each in (before, after)]
    assert [each.content[1].type for each in shown] == ["text", "image"]


def test_a_failure_is_an_answer_that_says_why(assistant, failed):
    task = assistant("get_task", id=failed["id"][:8])
    assert (task["status"], task["conclusion"], task["step_count"]) == ("completed", "failed", 2)
    assert "再见" in task["reason"]
    assert [check["outcome"] for check in task["checks"]] == ["failed"]
    assert [step["number"] for step in assistant("get_task", id=task["id"], offset=1)["steps"]] == [
        2
    ]
    [call] = assistant("get_step", id=task["id"], number=1.0)["calls"]
    assert (call["tool"], call["data"]) == ("echo", {"text": "你好"})
    assert assistant("follow", id=task["id"])["passed"] is False
    assert assistant.host.tasks.summary(task["id"]).title == "问候"


def test_a_prompt_is_explored_with_the_servers_model_and_its_findings_are_read(assistant, model):
    case = {"title": "Explore", "prompt": "Try it", "mode": "explore", "plugins": ["probe"]}
    assert "model.name" in assistant.refusal("run_case", **case)
    finding = {"title": "Parrot", "expected": "An answer", "actual": "回声", "severity": "concern"}
    model.decide = in_turn(
        use("probe_echo", text="Hi"), use("finding", **finding), use("finish", reason="Enough")
    )
    answer = assistant("run_case", **case, settings={"model.name": "scripted"})
    [found] = assistant("get_task", id=answer["tasks"][0]["id"])["events"]
    assert (answer["finished"], answer["passed"]) == (True, False)
    assert found["data"].items() >= finding.items()


def test_tasks_are_found_and_run_again(assistant, failed):
    [again] = assistant("rerun", id=failed["batch_id"])["tasks"]
    found = assistant("list_tasks", text="问候", conclusion=["failed"], limit=1, case_id=None)
    assert (found["total"], [task["id"] for task in found["tasks"]]) == (2, [again["id"]])
    assert assistant("list_tasks", batch_id=failed["batch_id"][:8])["tasks"] == [failed]


def test_files_run_with_the_homes_settings_and_the_runs_own(assistant, tmp_path):
    cases = [
        {"id": "A", "title": "A", "steps": echo()},
        {"id": "B", "title": "B", "steps": echo() * 2},
    ]
    (file := tmp_path / "用例.json").write_text(json.dumps({"cases": cases}))
    assistant.host.settings.save("run.max_steps", 3)
    try:
        assert assistant("describe_host")["settings"]["run.max_steps"]["value"] == 3
        limited = assistant("run_files", paths=[str(file)])
        lifted = assistant("run_files", paths=[str(file)], settings={"run.max_steps": 4})
    finally:
        assistant.host.settings.save("run.max_steps", None)
    assert (limited["passed"], [task["case_id"] for task in limited["tasks"]]) == (
        False,
        ["B", "A"],
    )
    assert (lifted["passed"], lifted["counts"]) == (True, {"passed": 2})


def test_a_long_task_is_followed_and_outlives_a_call_that_gave_up(assistant, tmp_path):
    started = assistant("run_case", title="Slow", steps=hang(tmp_path), wait=0)
    assert (started["finished"], started["passed"], "note" in started) == (False, False, False)
    eventually((tmp_path / "started").exists)
    batch = {"id": started["batch_id"]}
    with pytest.raises(MCPError):
        assistant.result("follow", batch, read_timeout_seconds=0.2)
    heard = []

    async def hear(_progress, _total, message):
        heard.append(message)
        (tmp_path / "go").touch()

    result = assistant.result("follow", batch, progress_callback=hear)
    assert json.loads(result.content[0].text)["passed"]
    assert heard[0] == "0 of 1 ended; MCP running, step 1"


def test_a_running_task_is_cancelled(assistant):
    started = assistant("run_case", title="Waits", steps=[*echo(), {"wait": 600}], wait=0)
    task = {"id": started["tasks"][0]["id"]}
    eventually(lambda: assistant("get_task", **task)["step_count"] == 3)
    answer = assistant("cancel", **task)
    assert (answer["finished"], answer["tasks"][0]["status"]) == (True, "cancelled")


def test_long_results_come_in_parts(assistant):
    text = "".join(f"第{number}行\r\n" for number in range(4000))
    steps = [{"call": "probe.attach", "with": {"text": text}}, *echo(text, "第1行")]
    task = assistant("run_case", title="Long", steps=steps)["tasks"][0]["id"]
    assert len(assistant.result("get_step", {"id": task, "number": 2}).content[0].text) < 40_000
    [file] = assistant("get_step", id=task, number=1)["calls"][0]["evidence"]
    first = assistant("get_evidence", id=file["id"])
    rest = assistant("get_evidence", id=file["id"], offset=first["next_offset"])
    assert (first["text"] + rest["text"], rest["next_offset"]) == (text, None)


def test_secrets_and_what_is_for_reviewers_are_withheld(assistant, tmp_path):
    case = {"id": "S", "title": "Signs in", "steps": echo("${secret.PASSWORD}")}
    case["original"] = {"expected": "for reviewers"}
    (file := tmp_path / "case.json").write_text(json.dumps({"cases": [case]}))
    assistant.host.settings.save("run.apps", json.dumps({"db": ["psql", PASSWORD]}))
    started = assistant("run_files", paths=[str(file)])
    task = started["tasks"][0]["id"]
    assistant.host.tasks.reverify(task, "blocked", "for reviewers", "Tester")
    record = assistant("get_task", id=task)
    told = [started, record, assistant("get_step", id=task, number=1), assistant("describe_host")]
    told += [assistant("get_evidence", id=each["id"]) for each in record["files"]]
    assert "${secret.PASSWORD}" in json.dumps(told)
    assert not re.search(f"{PASSWORD}|for reviewers", json.dumps(told))
    assert record["conclusion"] == "blocked"


def test_a_report_replaces_nothing_by_accident(assistant, failed, tmp_path):
    report = {"id": failed["id"], "format": "docx", "path": str(tmp_path / "报告.docx")}
    (tmp_path / "报告.docx").write_text("mine")
    assert "exists" in assistant.refusal("export_report", **report)
    source = report | {"path": str(tmp_path / "main.py"), "overwrite": True}
    assert "must end in .docx" in assistant.refusal("export_report", **source)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    written = assistant("export_report", **report, overwrite=True)["path"]
    assert "问候" in zipfile.ZipFile(written).read("word/document.xml").decode()
    assistant("export_report", id=failed["batch_id"], format="html", path=str(tmp_path / "site"))
    assert (tmp_path / "site/index.html").exists()
    (tmp_path / "mine.zip").write_text("mine")
    for name in ("site", "mine.zip"):
        again = report | {"format": "html", "path": str(tmp_path / name)}
        assert "exists" in assistant.refusal("export_report", **again)


def test_the_host_describes_what_a_case_can_use(assistant):
    described = assistant("describe_host")
    enabled = {package["id"]: package["enabled"] for package in described["packages"]}
    assert (enabled["probe"], enabled["files"], "script" in described["modes"]) == (
        True,
        False,
        True,
    )
    assert described["formats"]["docx"] == ".docx"
    assert (
        "path"
        in assistant("describe_host", package="files")["tools"]["read"]["parameters"]["required"]
    )


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("run_case", {"title": "T"}, "either `steps` or `prompt`"),
        ("run_case", {"title": "T", "prompt": " \n"}, "prompt: "),
        ("run_case", {"title": "T", "stpes": []}, "'stpes' was unexpected"),
        ("run_case", {"title": "T", "steps": [{"clik": "Save"}]}, "click"),
        ("run_case", {"title": "T", "steps": [{"call": "files.list"}]}, "plugin enable files"),
        ("run_case", {"title": "T", "steps": echo(), "settings": {"model.url": ""}}, "cannot set"),
        ("run_case", {"title": "T" * 10**6, "steps": echo()}, "is too long"),
        ("run_files", {"paths": ["missing.yaml"]}, "missing.yaml: cannot be read"),
        ("run_files", {"paths": ["a\0.yaml"]}, "paths.0: "),
        ("follow", {"id": "t0000"}, "t0000"),
        ("follow", {"id": "t", "wait": -1}, "wait: "),
        ("get_evidence", {"id": "../artemis.db"}, "artemis.db"),
        ("describe_host", {"package": "nothing"}, "there are "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_explained_briefly_and_stores_nothing(tool, arguments, told, assistant):
    before = assistant.host.tasks.count()
    refusal = assistant.refusal(tool, **arguments)
    assert told in refusal
    assert (len(refusal) < 1000, assistant.host.tasks.count()) == (True, before)


def test_the_wrong_kind_of_id_or_number_is_explained(assistant, failed):
    assert "is a batch" in assistant.refusal("get_task", id=failed["batch_id"])
    assert "has 2 steps" in assistant.refusal("get_step", id=failed["id"], number=3)
    assert "docx" in assistant.refusal("export_report", id=failed["id"], format="pdf", path="a.pdf")
