"""Pictures, files and video in a report."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from attrs import evolve

from artemis_builtins import recording
from artemis_hookspecs import (
    BeforeAfter,
    Case,
    Check,
    FileRef,
    Gap,
    Image,
    Journal,
    Missing,
    Receipt,
    Reports,
    Section,
    Segment,
    Source,
    Verdict,
    VideoTime,
)
from tests.plugins.report.reading import cells, only, sections
from tests.support.packages import plugin
from tests.support.reports import add_video
from tests.support.staged_runs import contributing, picture, staged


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


def test_a_picture_that_was_kept_as_a_file_is_drawn_unless_a_section_draws_it(tmp_path):
    def play(run):
        run.attach(picture(), name="diff.png", media_type="image/png", kind="file")

    added = []
    with staged(tmp_path, contributing(lambda _task: added)) as stage:
        task = stage.run(play)
        assert [type(it) for it in sections(stage, task)["files"]] == [FileRef, Image]
        added.append(Section("diff", "Difference", [Image(task.files[0].path)]))
        assert [type(it) for it in sections(stage, task)["files"]] == [FileRef]
