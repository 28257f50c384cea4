"""A batch's summary and lists."""

from pathlib import Path

import pytest

from artemis_hookspecs import (
    BeforeAfter,
    Case,
    Chart,
    FileRef,
    Journal,
    Missing,
    PluginError,
    Receipt,
    Reports,
    Section,
    TaskColumn,
    Text,
)
from tests.plugins.report.reading import cells, only, sections
from tests.support.packages import plugin
from tests.support.staged_runs import contributing, staged


def summary(stage, batch):
    report = stage.host.get(Reports).build(batch.id)
    overview, cases = report.summary
    return [text.text for text in only(Text, overview.blocks)], cells(cases.blocks[0]), report


def test_the_case_list_has_the_first_line_of_a_reason_and_the_task_all_of_it(stage):
    with stage.host.get(Journal).open("mine") as batch:
        (task := batch.begin(Case("A", ""))).end("failed", "no total\nat line 3", record="x")
    _texts, [row], _report = summary(stage, batch)
    assert row[2] == "no total …"
    assert sections(stage, task)["result"][0].items["Reason"] == "no total\nat line 3"


def test_a_batchs_added_section_follows_its_summary_and_holds_no_file(tmp_path):
    blocks = [Text("a\0")]
    extra = plugin("extra", artemis_batch_sections=lambda: [Section("cases", "Mine", blocks)])
    with staged(tmp_path, extra) as stage:
        batch, _tasks = stage.batch(print, ran=0)
        _summary, added, _cases = stage.host.get(Reports).build(batch.id).summary
        assert added == Section("added-cases", "Mine", [Text("a<U+0000>")])
        blocks.append(FileRef("Here", Path(__file__)))
        with pytest.raises(PluginError, match=r"plugin 'extra'.*no picture or file"):
            stage.host.get(Reports).build(batch.id)


def test_a_non_visual_result_has_a_summary_and_its_native_file(stage):
    def play(run):
        body = stage.file("订单".encode() * 2000, "body.txt", "text/plain", "response")
        with run.step("Ask"):
            stage.call("request", Receipt("completed", data={"status": 200}, attachments=(body,)))

    task = stage.run(play)
    steps, file = sections(stage, task)["steps"], task.calls[0].evidence[0]
    assert only(FileRef, steps) == [FileRef("body.txt", file.path, file.sha256, file.id)]
    data, excerpt = [text.text for text in only(Text, steps) if text.style == "code"]
    assert data == "status: 200"
    assert excerpt.startswith("订单订单")
    assert excerpt.endswith("12000 bytes in all]")
    assert not only(Missing | BeforeAfter, steps)


def test_a_batch_puts_failures_first_and_counts_as_the_host_does(stage):
    outcomes = ["passed", "unverified", "failed", "passed"]
    batch, _tasks = stage.batch(*map(stage.ending, outcomes), lambda _run: 1 / 0)
    texts, rows, report = summary(stage, batch)
    assert texts == ["The batch did not pass", "2 of 5 tasks passed."]
    assert [row[1] for row in rows][:3] == ["Failed", "Could not finish", "Unverified"]
    assert [chapter.title for chapter in report.tasks()] == [row[0] for row in rows]
    assert report.batch.counts == stage.host.tasks.batch(batch.id).counts
    [chart] = only(Chart, report.summary[0].blocks)
    assert [share.count for share in chart.shares] == [1, 1, 1, 2]


def test_a_cut_off_batch_names_what_never_ran_and_passes_only_when_whole(stage):
    batch, tasks = stage.batch(*[stage.ending("passed")] * 3, ran=1)
    texts, rows, _report = summary(stage, batch)
    assert texts[0] == "The batch was cut off and did not pass"
    assert "2 tasks never ran: TC-2, TC-3" in texts
    assert [row[2] for row in rows] == ["It never ran.", "It never ran.", ""]
    with stage.host.tasks.attend(batch.id):
        assert summary(stage, batch)[0] == ["The batch is still running", "1 of 3 tasks passed."]
        for task in tasks[1:]:
            stage.host.tasks.execute(task.id)
    assert summary(stage, batch)[0][0] == "The batch passed"


def test_deleting_the_failure_does_not_make_a_batch_pass(stage):
    batch, tasks = stage.batch(stage.ending("passed"), stage.ending("failed"))
    stage.host.tasks.delete(tasks[1].id)
    headline, _passes, note = summary(stage, batch)[0]
    assert headline == "The batch did not pass"
    assert note == "1 more task was deleted, so this report is incomplete."


def test_a_batch_is_drawn_a_few_tasks_at_a_time(tmp_path):
    read = []
    with staged(tmp_path, contributing(lambda task: read.append(task.case_id))) as stage:
        batch, _tasks = stage.batch(*[None] * 150, ran=0)
        next(iter(stage.host.get(Reports).build(batch.id).tasks()))
    assert 0 < len(read) < 150


def test_added_columns_are_in_the_summary_in_tables_that_fit_a_page(tmp_path):
    def columns(tasks):
        return [TaskColumn("Owners", f"c{n}", {tasks[0].id: f"{n}\0"}) for n in range(5)] + faulty

    with staged(tmp_path, plugin("extra", artemis_report_columns=columns)) as stage:
        faulty, (batch, _tasks) = [], stage.batch(print, print, ran=0)
        section = stage.host.get(Reports).build(batch.id).summary[-1]
        *tables, note = section.blocks
        assert (section.title, [len(it.headers) for it in tables]) == ("Owners", [5, 2])
        assert cells(tables[1]) == [["TC-1 · Staged", "4<U+0000>"]]
        assert note.text == "1 task has nothing filled in."
        faulty.append("text")
        with pytest.raises(PluginError, match=r"plugin 'extra'.*expected a TaskColumn"):
            stage.host.get(Reports).build(batch.id)
