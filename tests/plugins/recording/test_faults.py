import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image

from artemis_hookspecs import Check, Verdict
from tests.support.browser import api_client
from tests.support.packages import plugin
from tests.support.video import Studio, account, first_sightings, number_in, warnings
from tests.support.waiting import eventually

MISSING = "video of panel:1 is missing: "


def mishap(name):
    return f"tests.support.panel:{name}"


def kinds(entries):
    """An account or warnings, without the causes that libraries word."""
    return [
        each.removeprefix(MISSING).partition(": ")[0] if isinstance(each, str) else each
        for each in entries
    ]


def gave_up(take):
    return any(event.kind == "recording.failed" for event in take.record().events)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("crash", "the recorder stopped unexpectedly"),
        ("break_the_encoder", "the encoder failed"),
        ("limit_files", "the disk is full"),
    ],
)
def test_a_fault_in_mid_run_is_one_alert_and_a_gap_and_then_recording_goes_on(studio, name, kind):
    def play(take):
        first = take.show(studio.panel, 1)
        for number in (2, 3):
            take.until_filmed(number - 1)
            last = take.show(studio.panel, number, run=mishap(name))
            eventually(lambda number=number: len(studio.panel.recorders()) == number)
            eventually(studio.panel.was_seen)
        take.until_filmed(3)
        span = first.started_at, last.ended_at
        return Verdict(
            "passed", checks=(Check("seen", "passed", last.source, (last.id,), video=span),)
        )

    task = studio.task(play)

    assert kinds(account(task)) == [[0, 1], kind, [2], kind, [3]]
    assert (kinds(warnings(task)), task.files, task.verdict) == ([kind], (), "unverified")


def test_a_full_disk_is_one_alert_however_many_sources_it_stops(studio):
    def play(take):
        take.call("panel")
        take.call("kiosk")

    task = studio.task(play, ("panel", "kiosk"), reserve_mb=10**9, retries=0)

    assert kinds(account(task)) == kinds(account(task, "kiosk:1")) == ["the disk is full"]
    assert ["the disk is full" in each for each in warnings(task)] == [True]


def test_after_an_encoder_breaks_down_the_next_one_is_used(studio):
    def play(take):
        take.show(studio.panel, 1)
        take.until_filmed(1)
        take.show(studio.panel, 2, run=mishap("break_the_encoder"))

    first, second = studio.task(play, codec="hevc").segments

    assert first.details["encoder"] != second.details["encoder"]
    assert second.codec == "hevc" or first.details["encoder"] in second.details["fallback"]


def test_with_no_encoder_that_starts_the_task_goes_on_without_video(studio):
    studio.panel.set(run=mishap("spoil_h264"))

    task = studio.task(lambda take: take.call("panel") and None, codec="h264", retries=0)

    assert kinds(account(task)) == kinds(warnings(task)) == ["the encoder failed"]
    assert task.files == ()


def test_restarts_are_bounded_and_a_pause_brings_no_second_alert(studio):
    def play(take):
        take.show(studio.panel, 1)
        studio.panel.set(broken="the cable is out")
        eventually(lambda: gave_up(take))
        assert len(studio.panel.recorders()) == 3
        assert [gap.reason for gap in take.in_progress()] == ["capturing failed: the cable is out"]
        take.pause(0)
        studio.panel.set(broken="the cable is still out")
        take.call("panel")

    task = studio.task(play, retries=2)

    assert account(task)[:2] == [[0, 1], "capturing failed: the cable is out"]
    assert warnings(task) == [f"{MISSING}capturing failed: the cable is out"]


def test_a_source_that_cannot_be_captured_says_why_and_is_not_tried_again(studio):
    studio.panel.set(unavailable="it needs a permission")

    task = studio.task(lambda take: take.call("panel") and take.run.wait(0.4))

    assert account(task) == ["it cannot be captured: it needs a permission"]
    assert (len(studio.panel.recorders()), len(warnings(task))) == (1, 1)
    (gap,) = task.gaps
    assert gap.started_at <= task.calls[0].started_at < task.calls[0].ended_at <= gap.ended_at


def test_a_source_without_a_supplier_or_with_a_faulty_one_is_a_gap(open_host, tmp_path):
    def artemis_frame_source(source):
        if source.resource == "kiosk:1":
            raise KeyError("oops")

    studio = Studio(
        open_host, tmp_path, plugin("faulty", artemis_frame_source=artemis_frame_source)
    )
    studio.panel.resource = studio.kiosk.resource = "elsewhere"

    task = studio.task(lambda t: t.call("panel") and t.call("kiosk") and None, ("panel", "kiosk"))

    assert account(task) == ["it cannot be captured: no plugin supplies its frames"]
    assert "plugin 'faulty'" in account(task, "kiosk:1")[0]


def test_black_video_is_never_stored_but_a_black_start_is_kept(studio):
    studio.panel.set(black=True)
    black = studio.task(lambda take: take.call("panel") and None)
    lit = studio.task(lambda take: take.show(studio.panel, 1) and None)

    assert account(black) == kinds(warnings(black)) == ["the capture showed only black"]
    assert (black.files, account(lit)) == ((), [[0, 1]])


def test_an_empty_file_is_a_gap(studio):
    task = studio.task(lambda t: t.show(studio.panel, 1, run=mishap("empty_the_video")) and None)

    assert kinds(account(task)) == kinds(warnings(task)) == ["the video file was damaged"]
    assert task.files == ()


def test_a_file_with_an_impossible_duration_keeps_only_what_is_sound(studio):
    def play(take):
        for number in range(1, 6):
            take.show(studio.panel, number)
        take.show(studio.panel, 6, run=mishap("mistime_the_video"))

    task = studio.task(play)

    video, gap = kinds(account(task))
    assert video in ([0], [0, 1], [0, 1, 2])
    assert [gap] == kinds(warnings(task)) == ["the video file was damaged"]
    assert task.segments[0].ended_at < task.calls[3].ended_at


@pytest.mark.parametrize("skew", [86_400, float("nan")])
def test_a_frame_from_an_impossible_time_is_refused(studio, skew):
    def play(take):
        take.show(studio.panel, 1)
        studio.panel.set(2, skew=skew)
        eventually(lambda: gave_up(take))

    task = studio.task(play, retries=0)

    assert kinds(account(task)) == [[0, 1], "capturing failed"]
    assert "impossible time" in task.gaps[0].reason


def test_what_a_source_prints_does_no_harm(studio):
    task = studio.task(lambda take: take.show(studio.panel, 1, run=mishap("chatter")) and None)

    assert (account(task), warnings(task)) == ([[0, 1]], [])


def test_a_stretch_in_which_the_recorder_could_not_look_is_a_gap_and_a_hung_one_is_ended(studio):
    def play(take):
        take.show(studio.panel, 1)
        (recorder,) = studio.panel.recorders()
        os.kill(recorder, signal.SIGSTOP)
        take.run.wait(1.6)
        os.kill(recorder, signal.SIGCONT)
        take.show(studio.panel, 2)
        take.until_filmed(2)
        os.kill(recorder, signal.SIGSTOP)

    task = studio.task(play)

    first, held_up, second, hung = account(task)
    assert (first, held_up, second[-1]) == ([0, 1], "the recorder was held up", 2)
    assert hung == "the recorder stopped unexpectedly: it did not answer"
    assert not psutil.pid_exists(*studio.panel.recorders())


KILLED_TASK = """
import sys, time
from pathlib import Path
from artemis_host import Host
from tests.support.video import Studio

home = Path(sys.argv[1])
studio = Studio(lambda **options: Host(home, **options), home.parent)

def play(take):
    for number in range(1, 6):
        take.show(studio.panel, number)
    print(take.run.task_id, *studio.panel.recorders(), flush=True)
    time.sleep(600)

studio.task(play, codec=sys.argv[2])
"""


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_after_a_kill_every_change_older_than_half_a_second_plays(open_host, home, codec):
    argv = [sys.executable, "-c", KILLED_TASK, home, codec]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]) as process:
        try:
            task_id, recorder = process.stdout.readline().decode().split()
            time.sleep(0.5)
            # On a busy machine, the half second is the recorder's own.
            polled = (home.parent / "panel.seen").stat().st_mtime
            eventually(lambda: (home.parent / "panel.seen").stat().st_mtime > polled + 0.02)
        finally:
            process.kill()
    eventually(lambda: not psutil.pid_exists(int(recorder)), "the recorder has died with its task")

    host = open_host()
    task = host.tasks.get(task_id)

    assert account(task) == [[0, 1, 2, 3, 4, 5], "the task's process ended unexpectedly"]
    assert (task.status, task.files) == ("interrupted", ())
    assert task.gaps[0].ended_at >= task.ended_at
    api, path = api_client(host), f"/api/tasks/{task_id}"
    last = {
        "resource": "panel:1",
        "time": api.get(f"{path}/replay").json()["steps"][-1]["after"]["time"],
    }
    assert number_in(Image.open(io.BytesIO(api.get(f"{path}/frame", params=last).content))) == 5
    assert first_sightings(task.segments)[5] <= task.calls[-1].ended_at.timestamp()
