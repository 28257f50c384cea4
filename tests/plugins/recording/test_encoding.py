from itertools import pairwise

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st

from artemis_builtins.recording.budget import ByteBudget
from artemis_hookspecs import hooks
from tests.support.panel import GROUND
from tests.support.video import account, frames, warnings
from tests.support.waiting import eventually


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_both_codecs_give_a_plain_mp4_of_the_true_length_and_colour(studio, codec):
    def play(take):
        take.show(studio.panel, 1)
        take.show(studio.panel, 2)
        take.run.wait(0.3)

    task = studio.task(play, codec=codec)

    (segment,) = task.segments
    assert (account(task), segment.codec, segment.details["fallback"]) == ([[0, 1, 2]], codec, "")
    usual_kbps = {"h264": 1500, "hevc": 1000}[codec]
    assert (segment.details["fps"], segment.details["bitrate_kbps"]) == (15, usual_kbps)
    data = segment.path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert b"moof" not in data
    with av.open(segment.path) as video:
        assert video.streams.video[0].codec_context.name == codec
        length = (segment.ended_at - segment.started_at).total_seconds()
        assert video.duration / 1e6 == pytest.approx(length, abs=0.0011)
    *_, (_, last) = frames(segment)
    assert last.to_image().getpixel((240, 200)) == pytest.approx(GROUND, abs=3)


def test_auto_takes_hardware_hevc_or_says_why_it_could_not(studio):
    (segment,) = studio.task(lambda take: take.show(studio.panel, 1) and None).segments
    found = studio.host.collect(hooks.artemis_diagnose, studio.host)
    (diagnosis,) = (each.value for each in found if each.plugin == "recording")

    encoder, fallback = segment.details["encoder"], segment.details["fallback"]
    if segment.codec == "hevc":
        assert (encoder.startswith("hevc_"), fallback) == (True, "")
    else:
        assert fallback.startswith("no hardware H.265 encoder works here (hevc_nvenc: ")
    assert diagnosis.ok
    assert diagnosis.detail.startswith(encoder)


def test_an_encoder_that_refuses_to_start_gives_way_to_the_next(studio):
    studio.panel.set(5, size=(480, 12))  # x265 takes nothing so low.

    task = studio.task(lambda take: take.call("panel") and None, codec="hevc")

    (segment,) = task.segments
    assert (segment.codec, task.gaps, warnings(task)) == ("h264", (), [])
    assert "libx265: " in segment.details["fallback"]


def test_a_picture_that_has_not_changed_is_not_a_change(studio):
    def play(take):
        for _ in range(3):
            take.show(studio.panel, 1, size=(482, 322))

    studio.panel.set(1, size=(482, 322))
    (segment,) = studio.task(play).segments

    assert segment.details["changes"] == [0]


def test_constant_motion_keeps_to_the_frame_rate(studio):
    def play(take):
        studio.panel.set(size=(64, 64), noise=True)
        take.call("panel")
        eventually(lambda: any(len(s.details["changes"]) > 5 for s in take.in_progress()))

    (segment,) = studio.task(play, fps=10).segments

    # The last look is taken when the task ends, whenever that is.
    assert min(b - a for a, b in pairwise(segment.details["changes"][:-1])) >= 99


def test_over_the_bitrate_frames_are_dropped_and_none_is_blurred(studio):
    def play(take):
        studio.panel.set(size=(160, 120), noise=True)
        take.call("panel")
        eventually(lambda: any(s.details["thinned"] for s in take.in_progress()))

    (segment,) = studio.task(play, bitrate_kbps=200).segments

    with av.open(segment.path) as video:
        sizes = {round(p.pts * p.time_base * 1000): p.size for p in video.demux() if p.size}
    changed = [sizes[ms] for ms in segment.details["changes"]]
    assert min(changed[1:]) > 0.8 * max(changed[1:])
    seconds = (segment.ended_at - segment.started_at).total_seconds()
    assert sum(changed[:-2]) <= 25_000 * (2 + 0.8 * seconds)


def test_a_change_that_the_bitrate_has_no_room_for_is_a_gap(studio):
    def play(take):
        take.show(studio.panel, 1)
        # One frame of noise puts the budget in debt for long.
        studio.panel.set(noise=True)
        eventually(lambda: take.record().segments)
        studio.panel.set(2)

    task = studio.task(play, bitrate_kbps=50)

    _, gap, after = account(task)
    assert (gap, after) == ("the picture changed more than the bitrate allows", [2])
    assert warnings(task) == []


def test_a_still_screen_has_no_gap_however_low_the_bitrate(studio):
    def play(take):
        take.show(studio.panel, 1)
        take.run.wait(1.6)

    studio.panel.set(1)
    assert account(studio.task(play, bitrate_kbps=1)) == [[1]]


@given(st.lists(st.tuples(st.integers(67, 20_000), st.integers(100, 180_000)), min_size=1))
def test_no_minute_is_over_the_bitrate(pattern):
    budget, now, sent = ByteBudget(1500, 0), 0, []
    for idle, size in (pattern * 150)[:150]:
        now += idle
        now += budget.wait_ms(now)
        budget.spend(size, now)
        sent.append((now, size))

    for start, _ in sent:
        assert sum(size for at, size in sent if start <= at < start + 60_000) * 8 <= 1500 * 60_000
