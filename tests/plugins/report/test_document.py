from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from attrs import evolve

from artemis_builtins import recording
from artemis_hookspecs import (
    BeforeAfter,
    CallError,
    Case,
    Chart,
    Check,
    Facts,
    FileRef,
    Gap,
    Image,
    Journal,
    Missing,
    OriginalCase,
    PluginError,
    Receipt,
    Reports,
    Result,
    ResultFile,
    ResultStep,
    Section,
    Segment,
    Source,
    Table,
    TaskColumn,
    Text,
    Verdict,
    VideoTime,
)
from tests.support.packages import plugin
from tests.support.reports import add_video
from tests.support.staged_runs import contributing, picture, staged


@pytest.fixture
def stage(tmp_path):
    with staged(tmp_path) as stage:
        yield stage


def sections(stage, task, language=None):
    [chapter] = stage.host.get(Reports).build(task.id, language).tasks()
    return {section.id: section.blocks for section in chapter.sections}


def only(kind, blocks):
    return [block for block in blocks if isinstance(block, kind)]


def cells(table):
    return [[str(cell) for cell in row] for row in table.rows]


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


def test_a_file_carries_its_content_only_if_it_is_small_and_intact(stage):
    contents = {"small": b"a", "large": bytes(5 * 2**20), "damaged": b"b"}
    with stage.host.get(Journal).open("mine") as batch:
        task = batch.begin(Case("A", ""))
        for name, content in contents.items():
            task.attach(content, name=name, media_type="application/octet-stream")
    stage.host.tasks.get(task.id).files[-1].path.write_bytes(b"c")
    [chapter] = stage.host.get(Reports).build(task.id).tasks()
    kept = {file.name: file.content for file in chapter.files.values()}
    assert kept == {"small": b"a", "large": None, "damaged": None}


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


def test_a_check_leads_to_the_picture_that_it_rests_on(stage):
    task = stage.run(stage.ending("passed"))
    report, step = sections(stage, task), task.steps[0]
    assert cells(report["checks"][0]) == [
        ["It says Saved", "Passed", "Desktop", f"Step 1 · after.png · {step.after.id}"]
    ]
    [pair] = only(BeforeAfter, report["steps"])
    assert (pair.before.path, pair.after.path) == (step.before.path, step.after.path)
    assert (pair.before.marks, pair.after.marks) == ([(0.25, 0.75)], [])


def test_the_picture_behind_a_failed_check_follows_the_checks(stage):
    failed, passed = stage.run(stage.ending("failed")), stage.run(stage.ending("passed"))
    [image] = only(Image, sections(stage, failed)["checks"])
    assert image.caption == f"Failed · It says Saved · {failed.steps[0].after.id}"
    assert not only(Image, sections(stage, passed)["checks"])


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


def test_absent_and_flawed_pictures_are_stated_and_not_replaced(stage):
    def play(_run):
        stage.click(stage.shot("after", picture(), flaw="it was covered", point="nonsense"))
        stage.click()

    steps = sections(stage, stage.run(play))["steps"]
    [pair] = only(BeforeAfter, steps)
    assert pair.before == Missing("Before: no earlier picture of this view.", usual=True)
    assert "Not valid as evidence: it was covered" in pair.after.caption
    assert steps[-1] == Missing("No before or after picture was captured.")


def test_lost_and_damaged_files_are_stated_in_the_step_and_the_check(stage):
    task = stage.run(stage.ending("passed"))
    for file in task.calls[0].evidence:
        file.path.unlink()
    task.steps[0].after.path.write_bytes(picture("red"))
    report = sections(stage, task)
    [pair] = only(BeforeAfter, report["steps"])
    assert "missing" in pair.before.reason
    assert "damaged" in pair.after.reason
    assert "damaged" in cells(report["checks"][0])[0][3]


def test_pictures_from_waiting_are_counted_unless_a_check_cites_them(stage):
    def play(run):
        with run.step("Wait"):
            calls = [
                stage.call("observe", Receipt("completed", attachments=(shot,)))
                for shot in [stage.shot("after", picture(it)) for it in ("red", "tan", "blue")]
            ]
        return Verdict("passed", "", (Check("Red", "passed", calls[0].source, (calls[0].id,)),))

    task = stage.run(play)
    steps = sections(stage, task)["steps"]
    assert [image.evidence_id for image in only(Image, steps)] == [task.calls[0].evidence[0].id]
    assert steps[-1].text == "1 more picture of this step is kept with the task."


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


def test_video_is_referred_to_and_its_gaps_are_explained(stage, tmp_path):
    def play(run):
        source, start = Source("desktop", "desktop:stage"), datetime.now(UTC)
        span = start, start + timedelta(seconds=90)
        (tmp_path / "a.mp4").write_bytes(b"video")
        run.add_footage(Segment(source, tmp_path / "a.mp4", "h264", *span))
        run.add_footage(Gap(source, "the disk was full", *span))

    task = stage.run(play)
    video, gap = sections(stage, task)["recordings"]
    assert video.name.endswith("1 min 30 s · h264")
    assert (video.path, video.evidence_id) == (task.segments[0].path, task.segments[0].evidence_id)
    assert gap.reason.endswith("the disk was full")


def test_a_gaps_reason_is_translated_by_the_catalog_of_whoever_gave_it(tmp_path):
    def play(run):
        add_video(run, stage.click(), b"video")
        stage.click()

    catalog = Path(recording.__file__).with_name("locale")
    with staged(tmp_path, plugin("extra", artemis_catalogs=lambda: [catalog])) as stage:
        [chapter] = stage.host.get(Reports).build(stage.run(play).id, "zh").tasks()
    [gap] = [block for it in chapter.sections if it.id == "recordings" for block in it.blocks][1:]
    for missing in (gap, chapter.video[chapter.record.calls[1].id]):
        assert "编码" in missing.reason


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


def test_a_batch_is_drawn_one_task_at_a_time(tmp_path):
    read = []
    with staged(tmp_path, contributing(lambda task: read.append(task.case_id))) as stage:
        batch, _tasks = stage.batch(None, None, ran=0)
        next(iter(stage.host.get(Reports).build(batch.id).tasks()))
    assert read == ["TC-1"]


def contributed(folder, make):
    with staged(folder, contributing(lambda _task: make())) as stage:
        *_own, last = sections(stage, stage.run(lambda _run: None)).values()
        return last


def test_text_is_cleaned_and_each_change_is_announced(tmp_path):
    texts = ["\x1b[31mred\x1b[0m", "a\x00b\ufffec\ud800d\x1b", "one\r\ntwo", "😀" * 40_000 + "end"]
    others = [Facts({"\x1b[1mx": 1, "\x1b[2mx": 2}), Image(Path("nowhere.png"))]
    *cleaned, long, facts, image = contributed(
        tmp_path, lambda: [Section("extra", "Extra", [*map(Text, texts), *others])]
    )
    assert [text.text for text in cleaned] == [
        "red [colour codes removed]",
        "a<U+0000>b<U+FFFE>c<U+D800>d<U+001B>",
        "one\ntwo",
    ]
    assert "[… 24003 characters left out …]" in long.text
    assert long.text.endswith("end")
    assert len(long.text.encode("utf-16-le")) // 2 <= 32_767
    assert list(facts.items.values()) == ["1", "2"]
    assert image == Missing("nowhere.png: the file is missing.")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: [Text("loose")], "expected a Section"),
        (lambda: [Section("s", "S", ["text"])], "expected a block"),
        (lambda: [Section("s", "S", [Table(["a"], [["1", "2"]])])], "one cell for each header"),
        (lambda: [Section("s", "S", [Text("a", tone="pink")])], "'pink' is not one of"),
    ],
)
def test_a_faulty_section_fails_the_report_and_names_its_plugin(tmp_path, make, cause):
    with pytest.raises(PluginError, match=f"plugin 'extra'.*{cause}"):
        contributed(tmp_path, make)


def test_a_step_that_failed_without_a_check_shows_its_picture_with_the_result(stage):
    def play(run):
        with run.step("Click Pay") as step:
            stage.call(
                "observe", Receipt("completed", attachments=(stage.shot("after", picture()),))
            )
            step.fail("there is no such button")
        return Verdict("blocked")

    task = stage.run(play)
    [shown] = only(Image, sections(stage, task)["result"])
    assert shown.evidence_id == task.calls[0].evidence[0].id
    assert shown.caption.startswith("Step failed · Step 1 · Click Pay")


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


def test_a_call_is_placed_only_in_sound_video_of_its_own_source(stage):
    def play(run):
        call = stage.click()
        add_video(run, evolve(call, source=Source("android", "android:1")), b"phone", lead=9)
        add_video(run, call, b"desktop")

    task = stage.run(play)
    [own] = [segment for segment in task.segments if segment.source.kind == "desktop"]
    report = stage.host.get(Reports).build(task.id)
    assert [it.video for it in report.tasks()] == [
        {task.calls[0].id: VideoTime(own.evidence_id, 2)}
    ]
    own.path.write_bytes(b"damaged")
    [chapter] = report.tasks()
    assert "damaged" in chapter.video[task.calls[0].id].reason
    assert len(only(FileRef, sections(stage, task)["recordings"])) == 1


def test_added_columns_are_in_the_summary_in_tables_that_fit_a_page(tmp_path):
    def columns(tasks):
        return [TaskColumn("Owners", f"c{n}", {tasks[0].id: f"{n}\0"}) for n in range(5)] + faulty

    with staged(tmp_path, plugin("extra", artemis_report_columns=columns)) as stage:
        faulty, (batch, _tasks) = [], stage.batch(print, print, ran=0)
        section = stage.host.get(Reports).build(batch.id).summary[-1]
        assert (section.title, [len(it.headers) for it in section.blocks]) == ("Owners", [5, 2])
        assert cells(section.blocks[1]) == [["TC-1 · Staged", "4<U+0000>"], ["TC-2 · Staged", ""]]
        faulty.append("text")
        with pytest.raises(PluginError, match=r"plugin 'extra'.*expected a TaskColumn"):
            stage.host.get(Reports).build(batch.id)


def test_a_picture_that_was_kept_as_a_file_is_drawn_unless_a_section_draws_it(tmp_path):
    def play(run):
        run.attach(picture(), name="diff.png", media_type="image/png", kind="file")

    added = []
    with staged(tmp_path, contributing(lambda _task: added)) as stage:
        task = stage.run(play)
        assert [type(it) for it in sections(stage, task)["files"]] == [FileRef, Image]
        added.append(Section("diff", "Difference", [Image(task.files[0].path)]))
        assert [type(it) for it in sections(stage, task)["files"]] == [FileRef]
