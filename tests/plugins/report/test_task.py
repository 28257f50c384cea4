"""What a report says about one task."""

from datetime import UTC, datetime, timedelta

import pytest
from attrs import evolve

from artemis_hookspecs import (
    CallError,
    Case,
    Chart,
    Check,
    Event,
    Facts,
    Image,
    Journal,
    OriginalCase,
    Receipt,
    Reports,
    Result,
    ResultFile,
    ResultStep,
    Source,
    Table,
    Text,
    Verdict,
    time_paused,
)
from tests.plugins.report.reading import cells, only, sections
from tests.support.staged_runs import picture


def test_conclusion_status_verdict_and_every_reverification_stay_apart(stage):
    task = stage.run(stage.ending("failed", "it says Error"))
    stage.host.tasks.reverify(task.id, "blocked", "the server was down", "first")
    stage.host.tasks.reverify(task.id, "passed", "fine on a second look", "second")
    report = sections(stage, task, "zh")
    facts = {name: str(value) for name, value in report["result"][0].items.items()}
    expected = {"结论": "通过", "执行状态": "已完成", "自动判定": "不通过", "人工复验": "通过"}
    assert facts.items() >= {**expected, "原因": "it says Error"}.items()
    assert [row[1:] for row in cells(report["reverifications"][0])] == [
        ["first", "阻塞", "the server was down"],
        ["second", "通过", "fine on a second look"],
    ]


def test_a_task_that_did_not_pass_has_no_ring_of_passed_checks(stage):
    task = stage.run(stage.ending("passed"))
    assert only(Chart, stage.host.get(Reports).build(task.id).summary[0].blocks)
    stage.host.tasks.reverify(task.id, "failed", "the total is wrong", "me")
    assert not only(Chart, stage.host.get(Reports).build(task.id).summary[0].blocks)


def test_a_script_is_shown_whole_even_if_it_never_ran(stage):
    case = stage.case(None, steps=[{"type": "你好"}, {"click": {"name": "007"}}])
    script = sections(stage, stage.host.tasks.enqueue(case))["case"][-1]
    assert script == Text("- {type: 你好}\n- {click: {name: '007'}}", "code")


@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ("- wait: 0  # a sheet's cell", ["- wait: 0  # a sheet's cell"]),
        ("steps:\n- wait: 0", ["steps:\n- wait: 0"]),
        ("- Wait a moment", ["- Wait a moment", "- {wait: 0}"]),
    ],
)
def test_a_script_that_was_written_as_the_prompt_is_shown_once(stage, prompt, shown):
    task = stage.host.tasks.enqueue(stage.case(None, prompt=prompt, steps=[{"wait": 0}]))
    texts = only(Text, sections(stage, task)["case"])
    assert [text.text for text in texts if text.style != "heading"] == shown


def test_another_runners_task_names_it_and_has_its_steps_as_rows(stage):
    now, shot = datetime.now(UTC), ResultFile("shot", "image/png", picture())
    lost = ResultFile("page.html", "text/html", None, "it is not in the folder")
    steps = [
        ResultStep("Open\0", now, now),
        ResultStep("Pay", now, now, "failed", "No", [shot, lost]),
    ]
    result = Result(
        case=Case("shop.pay", "Pays", labels={"suite": "Shop"}, origin="1-result.json"),
        runner="allure",
        ending="failed",
        record=ResultFile("result.json", "application/json", b"{}"),
        started_at=now,
        ended_at=now,
        steps=steps,
    )
    batch = stage.host.get(Journal).store([result])
    [task], report = stage.host.tasks.list(), stage.host.get(Reports).build(batch.id)
    assert only(Facts, report.summary[0].blocks)[0].items["Run by"] == "Allure"
    shown = sections(stage, task, "zh")
    facts = {"执行框架": "Allure", "来源文件": "1-result.json", "suite": "Shop"}
    assert shown["case"] == [Facts(facts)]
    assert cells(shown["checks"][0])[0][:3] == ["Allure 记录的结果", "不通过", "Allure"]
    rows, _heading, error, image, missing = shown["steps"]
    assert [row[1] for row in cells(rows)] == ["Open<U+0000>", "Pay"]
    assert (error.text, image.path) == ("No", only(Image, shown["result"])[0].path)
    assert "it is not in the folder" in missing.reason


def test_the_case_its_pins_and_warnings_are_shown(stage):
    original = OriginalCase(expected="It is saved")
    task = stage.run(lambda run: run.warn("No recorder"), prompt="**Save**", original=original)
    report = sections(stage, task)
    assert Text("**Save**", "markdown") in report["case"]
    assert report["case"][0].items["Pinned packages"].startswith("stage 1.2.3")
    assert report["case"][0].items["Expected result"] == "It is saved"
    assert report["warnings"][0].text.endswith("No recorder")


def test_retries_and_failures_each_have_a_row_and_no_call_reads_as_a_pass(stage):
    def play(run):
        later = CallError("busy", "try later", retryable=True)
        busy = Receipt("not_executed", side_effects="none", error=later)
        lost = Receipt("failed", error=CallError("gone"))
        with run.step("Save"):
            stage.call("click", busy, Receipt("completed"))
            for reply in (Receipt("completed"), Receipt("completed"), lost, lost):
                stage.call("observe", reply)
            stage.call("click", Receipt("completed", verified=True))

    [table] = only(Table, sections(stage, stage.run(play))["steps"])
    assert [row[1:3] for row in cells(table)] == [
        ["stage.click", "Not executed\nbusy · try later"],
        ["stage.click · Attempt 2", "Action executed"],
        ["stage.observe × 2", "Action executed"],
        ["stage.observe", "Action failed\ngone"],
        ["stage.observe", "Action failed\ngone"],
        ["stage.click", "Effect verified"],
    ]
    assert "good" not in {row[2].tone for row in table.rows}


def test_a_call_on_a_screen_shows_its_sub_actions_and_not_its_handles(stage):
    taps = [{"outcome": "completed"}, {"outcome": "completed"}, {"outcome": "not_executed"}]

    def play(run):
        with run.step("Tap"):
            stage.call("click", Receipt("completed", data={"sub_actions": taps}), pid=7, count=3)
            stage.call("request", Receipt("completed"), pid=7)

    [calls] = only(Table, sections(stage, stage.run(play))["steps"])
    assert [row[1:3] for row in cells(calls)] == [
        ["stage.click\ncount: 3", "Action executed\nAction executed × 2 · Not executed × 1"],
        ["stage.request\npid: 7", "Action executed"],
    ]


def test_a_pause_is_stated_apart_from_its_steps_duration(stage):
    task = stage.run(stage.ending("passed"))
    [step], minute = task.steps, timedelta(minutes=1)
    turns = {-3: "paused", -2: "running", 1: "paused", 4: "running", 7: "paused"}
    events = [
        Event(f"task.{kind}", task.id, step.started_at + n * minute) for n, kind in turns.items()
    ]
    long_step = evolve(step, ended_at=step.started_at + 8 * minute)
    assert time_paused(evolve(task, events=tuple(events)), long_step) == 4 * minute
    assert not time_paused(task, long_step)


def test_the_hosts_sentences_are_chinese_in_sections_and_listings_but_not_in_the_record(stage):
    def play(run):
        with run.step("click Save") as step:
            step.fail("it was cancelled")
        return Verdict("passed", checks=(Check("expect 合计", "passed", Source("api")),))

    batch, _tasks = stage.batch(play)
    report = stage.host.get(Reports).build(batch.id, "zh")
    [chapter] = report.tasks()
    rows = [[*listing.rows(chapter)] for listing in report.listings]
    # The summary does not read the case, so it cannot tell a generated title from a given name.
    verbs = {repr(report.summary): "expect", repr(chapter.sections): "检查", repr(rows): "检查"}
    for shown, verb in verbs.items():
        assert f"{verb} 合计：该检查没有引用任何证据" in shown
        assert not any(each in shown for each in ("it cites", "click Save", "it was cancelled"))
    assert chapter.record.reason == chapter.task.reason == "expect 合计: it cites no evidence"
