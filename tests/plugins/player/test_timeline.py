"""Footage is added here as another recorder would add it, at times that the tests choose."""

from datetime import timedelta

import pytest

from artemis_hookspecs import Gap, Segment, Source
from tests.support.browser import api_client
from tests.support.panel import coded
from tests.support.video import Studio, pictured


@pytest.fixture
def studio(open_host, tmp_path):
    return Studio(open_host, tmp_path, **{"recording.enabled": False})


def act(take, target="window:1", bounds=(100, 50, 240, 160), **metadata):
    def reply(trace):
        return pictured(trace, "panel:1", coded(0), target, bounds, **metadata)

    return take.call("panel", "act", reply)


def add_video(take, start, end, target="", **details):
    (path := take.run.trace / "video.mp4").write_bytes(f"{start}".encode())
    source = Source("other", "panel:1", target)
    take.run.add_footage(Segment(source, path, "h264", start, end, details))


def ms(count):
    return timedelta(milliseconds=count)


def timeline_of(studio, play, **query):
    task = studio.task(play)
    return api_client(studio.host).get(f"/api/tasks/{task.id}/replay", params=query).json()


@pytest.mark.parametrize(("captured", "shown"), [(60, 60), (150, 0)])
def test_a_change_that_was_captured_a_frame_after_its_step_is_that_steps(studio, captured, shown):
    def play(take):
        end = act(take).ended_at
        add_video(take, end - ms(1), end + ms(900), changes=[0, 1 + captured])

    timeline = timeline_of(studio, play)

    video = next(span for span in timeline["lanes"][0]["spans"] if span["video"])
    assert timeline["steps"][0]["after"] == {"time": video["start"] + 1 + shown, "reason": ""}


def test_a_change_that_follows_the_next_action_is_not(studio):
    def play(take):
        end, second = act(take).ended_at, act(take)
        add_video(
            take, end - ms(1), end + ms(9000), changes=[0, (second.started_at - end) // ms(1) + 4]
        )

    first, second = timeline_of(studio, play)["steps"]

    assert first["after"]["time"] <= second["before"]["time"]


@pytest.mark.parametrize(
    "elsewhere", [{"target": "window:2"}, {"target": "screen:2", "bounds": [800, 0, 800, 600]}]
)
def test_video_of_another_window_or_monitor_is_not_shown_for_a_step(studio, elsewhere):
    def play(take):
        call = act(take, point=[1, 1])
        add_video(take, call.started_at, call.ended_at + ms(900), **elsewhere)

    (step,) = timeline_of(studio, play)["steps"]

    assert (step["after"]["reason"], step["marks"]) == ("another window was being recorded", [])


@pytest.mark.parametrize(
    ("details", "point", "drawn"),
    [
        ({"bounds": [0, 0, 800, 600]}, [240, 200], [[[0.275, 0.25]]]),
        ({"target": "window:1"}, [240, 80], [[[0.5, 0.25]]]),
        ({}, [481, 80], []),
        ({}, ["12", "34"], []),
        ({}, [True, True], []),
        ({}, [10**400, 1], []),
        ({}, "9f3a11c2", []),
    ],
)
def test_an_actions_point_is_placed_through_its_windows_bounds(studio, details, point, drawn):
    def play(take):
        call = act(take, point=point)
        add_video(take, call.started_at, call.ended_at + ms(900), **details)

    (step,) = timeline_of(studio, play)["steps"]

    assert [mark["points"] for mark in step["marks"]] == drawn


def test_every_moment_is_video_or_has_a_reason_in_the_readers_language(studio):
    def play(take):
        take.run.wait(0.01)
        start = act(take).started_at
        add_video(take, start, start + ms(300))
        gap = "the disk is full: No space left", start + ms(300), start + ms(400)
        take.run.add_footage(Gap(Source("other", "panel:1"), *gap))
        add_video(take, start + ms(500), start + ms(90_000))
        take.record().segments[1].path.unlink()

    timeline = timeline_of(studio, play, language="zh")

    spans = timeline["lanes"][0]["spans"]
    assert [span["start"] for span in spans] == [0, *(span["end"] for span in spans[:-1])]
    assert spans[-1]["end"] == timeline["duration"]
    assert [span["reason"] for span in spans] == [
        "首次使用此来源时才开始录制",
        "",
        "磁盘空间不足：No space left",
        "这段时间没有录制",
        "录像文件丢失或已损坏",
    ]


def test_a_task_without_video_has_no_player(studio):
    task = studio.task(lambda take: act(take) and None)

    assert "video-replay" not in api_client(studio.host).get(f"/tasks/{task.id}").text


def test_only_video_is_served_as_video_and_only_frames_that_exist(studio):
    def play(take):
        take.run.wait(0.01)
        call = act(take)
        add_video(take, call.started_at, call.ended_at + ms(900))

    api, task = api_client(studio.host), studio.task(play)
    (segment,) = task.segments

    part = api.get(f"/api/video/{segment.evidence_id}", headers={"range": "bytes=0-9"})

    assert (part.status_code, part.content) == (206, segment.path.read_bytes()[:10])
    assert api.get(f"/api/video/{task.steps[0].after.id}").status_code == 404
    undecodable = (segment.ended_at - task.started_at) // ms(1) - 10
    for resource, time in (("panel:1", 0), ("panel:1", undecodable), ("panel:1", 10**9), ("x", 0)):
        query = {"resource": resource, "time": time}
        assert api.get(f"/api/tasks/{task.id}/frame", params=query).status_code == 404
    assert api.get(f"/api/tasks/{task.id}/replay?language=xx").status_code == 422
