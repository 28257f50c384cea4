from datetime import timedelta

import psutil
import pytest

from artemis_hookspecs import Check, InputError, Verdict
from tests.support.video import account, first_sightings, warnings
from tests.support.waiting import eventually

PAUSED, UNUSED = "the task was paused", "it had not been used since the task resumed"


def needing_video(first, last):
    check = Check(
        "seen", "passed", last.source, (last.id,), video=(first.started_at, last.ended_at)
    )
    return Verdict("passed", checks=(check,))


def test_recording_is_off_until_it_is_switched_on(host, studio):
    assert host.settings.get("recording.enabled") is False

    task = studio.task(lambda take: needing_video(*[take.call("panel")] * 2), enabled=False)

    assert (task.segments, task.gaps, studio.panel.recorders()) == ((), (), [])
    assert (task.verdict, task.checks[0].detail) == (
        "unverified",
        "the video that it needs was not recorded",
    )


def test_video_starts_before_the_first_use_and_leaves_nothing_behind(studio):
    task = studio.task(
        lambda take: needing_video(take.show(studio.panel, 1), take.show(studio.panel, 2))
    )

    assert account(task) == [[0, 1, 2]]
    assert (task.verdict, task.files, warnings(task)) == ("passed", (), [])
    assert task.segments[0].started_at <= task.calls[0].started_at
    assert not psutil.pid_exists(*studio.panel.recorders())
    assert not [*studio.host.home.glob("running/*")]


def test_a_source_that_is_reserved_but_not_used_is_not_recorded(studio):
    def play(take):
        take.call("kiosk", "idle")
        take.show(studio.panel, 1)

    task = studio.task(play, ("panel", "kiosk"))

    assert (account(task, "kiosk:1"), studio.kiosk.recorders()) == ([], [])


def test_a_source_is_still_recorded_while_another_is_used(studio):
    def play(take):
        take.show(studio.panel, 1)
        take.show(studio.kiosk, 7)
        studio.panel.set(2)
        eventually(studio.panel.was_seen)

    task = studio.task(play, ("panel", "kiosk"))

    assert (account(task), account(task, "kiosk:1")) == ([[0, 1, 2]], [[0, 7]])


def test_frames_carry_the_times_at_which_the_screen_changed(studio):
    def play(take):
        for number, idle in enumerate((0, 0.7, 0.1, 0), 1):
            take.run.wait(idle)
            take.show(studio.panel, number)

    task = studio.task(play)

    seen, (segment,) = first_sightings(task.segments), task.segments
    for number, call in enumerate(task.calls, 1):
        assert call.started_at.timestamp() - 0.002 <= seen[number] <= call.ended_at.timestamp()
    changes = [segment.started_at.timestamp() + ms / 1000 for ms in segment.details["changes"]]
    assert changes == pytest.approx([*seen.values()], abs=0.0005)


def test_a_pause_ends_the_segment_and_the_next_use_starts_another(studio):
    def play(take):
        first = take.show(studio.panel, 1)
        take.show(studio.kiosk, 7)
        take.pause()
        assert not psutil.pid_exists(*studio.panel.recorders())
        studio.panel.set(2)
        return needing_video(first, take.show(studio.panel, 3))

    task = studio.task(play, ("panel", "kiosk"))

    assert account(task) == [[0, 1], PAUSED, UNUSED, [2, 3]]
    assert account(task, "kiosk:1") == [[0, 7], PAUSED, UNUSED]
    assert (task.verdict, warnings(task)) == ("unverified", [])
    assert task.checks[0].detail.endswith(PAUSED)


def test_cancelling_keeps_what_was_recorded(studio):
    def play(take):
        take.show(studio.panel, 1)
        studio.host.tasks.cancel(take.run.task_id)
        take.run.wait(60)

    task = studio.host.tasks.run(studio.case(play))

    assert (task.status, account(task)) == ("cancelled", [[0, 1]])


def test_a_long_recording_is_stored_as_it_goes_without_a_seam(studio):
    def play(take):
        first = take.show(studio.panel, 1)
        eventually(lambda: take.record().segments)
        return needing_video(first, take.show(studio.panel, 2))

    task = studio.task(play, segment_seconds=1)

    videos = account(task)
    assert (task.verdict, task.gaps, videos[-1][-1]) == ("passed", (), 2)
    assert len(videos) > 1
    assert all(s.ended_at - s.started_at < timedelta(seconds=4.1) for s in task.segments)


def test_a_new_size_starts_a_segment_and_losing_sight_is_a_gap_but_no_fault(studio):
    def play(take):
        take.show(studio.panel, 1)
        take.show(studio.panel, 2, size=(401, 641))
        take.show(studio.panel, 3, unseen="the lid was shut")
        take.show(studio.panel, 4)

    task = studio.task(play)

    assert account(task) == [[0, 1], [2], "the lid was shut", [4]]
    sizes = [(each.details["width"], each.details["height"]) for each in task.segments]
    assert (sizes, warnings(task)) == ([(480, 320), (400, 640), (480, 320)], [])


def test_a_tasks_own_settings_win_and_its_screenshots_keep_their_size(studio):
    studio.host.settings.save("recording.long_edge", 400)
    saved = studio.task(lambda take: take.show(studio.panel, 1) and None)
    own = studio.task(lambda take: take.show(studio.panel, 1) and None, long_edge=240)

    assert [task.segments[0].details["width"] for task in (saved, own)] == [400, 240]
    assert own.steps[0].after.view.width == 480


@pytest.mark.parametrize(("key", "value"), [("fps", 0), ("codec", "vp9"), ("long_edge", 10)])
def test_unusable_settings_are_refused_before_a_task_is_stored(studio, key, value):
    with pytest.raises(InputError, match=f"recording.{key}"):
        studio.task(lambda take: None, **{key: value})
