import random
import time
from contextlib import ExitStack, closing

import pytest
from PIL import Image, ImageChops, ImageStat

from artemis_builtins.android import screenrecord
from artemis_builtins.android.frames import ScreenCapture
from artemis_hookspecs import Frame, NoPicture
from tests.support.android.screens import NOTES
from tests.support.android.video import encoder
from tests.support.waiting import eventually


@pytest.fixture
def capture(bench, device):
    with ExitStack() as stack:
        yield lambda long_edge=1280, **options: stack.enter_context(
            closing(ScreenCapture(bench.address, device.serial, long_edge, **options))
        )
    eventually(lambda: not device.recordings, "screenrecord has stopped")


def next_answer(capture, kind):
    return eventually(lambda: isinstance(answer := capture.read(0.05), kind) and answer)


def shows(frame, picture):
    return max(ImageStat.Stat(ImageChops.difference(frame.picture.to_image(), picture)).mean) < 4


def test_a_frame_has_the_time_of_its_arrival_and_not_that_of_its_reading(capture, device):
    source = capture()
    assert shows(next_answer(source, Frame), device.picture())
    assert source.read(0.2) is None

    changed_at = time.monotonic()
    device.start(NOTES)
    frame = next_answer(source, Frame)
    # It is handed over only after the stream has been quiet for a while.
    assert changed_at < frame.at <= time.monotonic() - screenrecord.QUIET_SECONDS
    assert shows(frame, device.picture())


def test_recording_goes_on_past_the_time_limit_with_a_gap_that_says_so(capture):
    source = capture(time_limit=1)
    first = next_answer(source, Frame)
    gap = next_answer(source, NoPicture)
    assert "time limit: 1 s" in gap.reason
    assert first.at <= gap.since < next_answer(source, Frame).at


def test_a_turned_screen_is_recorded_at_its_new_size(capture, device):
    source = capture(long_edge=320)
    picture = next_answer(source, Frame).picture
    assert (picture.width, picture.height) == (176, 320)

    device.rotation = 1
    assert "turned" in next_answer(source, NoPicture).reason
    picture = next_answer(source, Frame).picture
    assert (picture.width, picture.height) == (320, 176)


def test_a_phone_that_is_away_is_a_gap_until_it_returns(capture, bench, device):
    source = capture()
    next_answer(source, Frame)
    device.transport.go_offline()
    assert "offline" in next_answer(source, NoPicture).reason
    bench.replug(device)
    assert shows(next_answer(source, Frame), device.picture())


def test_half_a_frame_is_never_shown(capture, device):
    def stall_in_mid_frame(stream):
        device.faults.clear()
        encode = encoder(device.size)
        stream.write(encode(device.picture()))
        noise = encode(
            Image.frombytes("RGB", device.size, random.Random(0).randbytes(360 * 640 * 3))
        )
        stream.write(noise[: len(noise) // 2])
        return stream.closed.wait(60) and ""

    device.faults = {"screenrecord": stall_in_mid_frame}
    source = capture()
    assert shows(next_answer(source, Frame), device.picture())
    assert "damaged" in eventually(lambda: source.read(0.05)).reason
    assert shows(next_answer(source, Frame), device.picture())


def one_frame(device):
    return encoder(device.size)(device.picture())


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        (lambda _device: "", "status 0 and sent no picture"),
        (lambda _device: (218, "ERROR: unable to create codec"), "unable to create codec"),
        (lambda _device: "Usage: screenrecord [options]", "no picture|not video"),
        (one_frame, "status 0 after .* of 180 s"),
    ],
)
def test_empty_output_and_an_early_end_are_faults(capture, device, output, fault):
    device.faults = {"screenrecord": lambda _stream: output(device)}
    with pytest.raises(screenrecord.RecordingFault, match=fault):
        next_answer(capture(), ())


def test_a_run_that_stays_silent_or_outlasts_its_limit_is_a_fault(capture, device, monkeypatch):
    def hang(stream):
        stream.write(first)
        return stream.closed.wait(60) and ""

    device.faults = {"screenrecord": hang}
    first = one_frame(device)
    source = capture(time_limit=1)
    next_answer(source, Frame)
    monkeypatch.setattr(screenrecord, "SLACK_SECONDS", 0)
    with pytest.raises(screenrecord.RecordingFault, match="past its limit"):
        next_answer(source, ())

    first = b""
    monkeypatch.setattr(screenrecord, "FIRST_FRAME_SECONDS", 0.1)
    monkeypatch.setattr(screenrecord, "SLACK_SECONDS", 60)
    with pytest.raises(screenrecord.RecordingFault, match="sent no picture"):
        next_answer(capture(), ())
