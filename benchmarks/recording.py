"""The recorder beside `ffmpeg -f x11grab`, on the same scene, counting the X server's CPU."""

import math
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import av
import mss
import psutil
from PIL import ImageChops, ImageStat

from artemis_hookspecs import CaseFiles
from artemis_host import Host
from benchmarks.measure import Result, wall_seconds
from benchmarks.recording_stage import SCALE, cpu, performed
from tests.support.video import first_sightings, frames, luma, number_in

SECONDS, MOTION_SECONDS = 20, 15
X264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"
PLAIN = f"-vf scale=1280:-2 {X264} -b:v 1500k"
DECIMATED = f"-vf scale=1280:-2,mpdecimate -fps_mode vfr {X264} -crf 23"
CASE = """
apps: {editor: [mousepad, --disable-server]}
cases:
  - id: BENCH
    title: Type some lines
    steps:
      - launch: editor
""" + "".join(f"      - type: 第{n}行\n      - expect: 第{n}行\n" for n in range(8))


def _spent(stage, work, *processes):
    """CPU seconds of the X server and the processes, while `work` runs."""
    before = cpu(stage.x_server, *processes)
    result = work()
    return cpu(stage.x_server, *processes) - before, result


@contextmanager
def _ffmpeg(stage, options, path):
    source = f"-f x11grab -framerate 15 -video_size 1920x1080 -i {stage.environment['DISPLAY']}"
    argv = ["ffmpeg", "-v", "error", "-y", *source.split(), *options.split(), path]
    with subprocess.Popen(argv, env=stage.environment, stdin=subprocess.PIPE) as process:
        time.sleep(0.7)  # Start-up is left out, for the recorder too.
        yield psutil.Process(process.pid)
        process.communicate(b"q")


def _side_by_side(prepare, scene, rivals, folder):
    """For each rival and then the recorder: CPU beyond the scene's own, and bytes."""

    def play(stage):
        stage.page.evaluate(prepare)

        def work():
            return stage.page.evaluate(scene)

        own, figures = _spent(stage, work)[0], []
        for options in rivals:
            with _ffmpeg(stage, options, path := folder / "rival.mp4") as process:
                spent, _ = _spent(stage, work, process)
            figures.append((spent - own, path.stat().st_size))
        spent, changes = _spent(stage, work, stage.record())
        return figures, spent - own, changes

    with performed(play) as (task, (figures, spent, changes)):
        assert not task.gaps, task.gaps
        size = sum(segment.path.stat().st_size for segment in task.segments)
        seconds = (task.segments[-1].ended_at - task.segments[0].started_at).total_seconds()
        rate = sum(len(segment.details["changes"]) for segment in task.segments) / seconds
        return figures, (spent, size, seconds, rate), changes, first_sightings(task.segments, SCALE)


def _actions(folder):
    rivals = (PLAIN, DECIMATED)
    (plain, decimated), ours, changes, seen = _side_by_side("0", f"act({SECONDS})", rivals, folder)

    def versus(index, theirs, unit, scale=1):
        mine, other = (each[index] * 60 / SECONDS / scale for each in (ours, theirs))
        return {"value": other / mine, "detail": f"{mine:.2f} against {other:.2f} {unit} a minute"}

    yield Result("less CPU than ffmpeg", at_least=5, **versus(0, plain, "CPU-s"))
    yield Result("fewer bytes than ffmpeg", at_least=3, **versus(1, plain, "MB", 1e6))
    yield Result("less CPU than with mpdecimate", at_least=2.5, **versus(0, decimated, "CPU-s"))
    numbers = range(changes[0], changes[1] + 1)
    share = 100 * sum(number in seen for number in numbers) / len(numbers)
    yield Result(
        "scene changes in the video", share, "%", at_least=100, detail=f"of {len(numbers)}"
    )


def _motion(folder):
    wait = f"sleep({MOTION_SECONDS * 1000})"
    ((theirs, _),), (mine, size, seconds, rate), *_ = _side_by_side(
        "move()", wait, (PLAIN,), folder
    )
    detail = f"{mine * 60 / MOTION_SECONDS:.1f} against {theirs * 60 / MOTION_SECONDS:.1f} a minute"
    yield Result("CPU of ffmpeg's, on constant motion", mine / theirs, at_most=1, detail=detail)
    mbps, detail = size * 8 / seconds / 1e6, f"at {rate:.1f} frames a second"
    yield Result("bitrate on constant motion", mbps, "Mbps", at_most=1.5, detail=detail)


def _sharpness():
    """Each settled screen, scaled as the recorder scales it, against its last frame."""

    def play(stage):
        stage.record()
        screens = []
        with patch.dict(os.environ, stage.environment), mss.MSS() as camera:
            for action in ("type", "reload", "scroll", "dialog", "dialog", "reload"):
                stage.page.evaluate(f"Promise.resolve({action}()).then(() => sleep(900))")
                shot = camera.grab(camera.monitors[0])
                (raw := av.VideoFrame(*shot.size, "bgr0")).planes[0].update(shot.raw)
                options = {"dst_colorspace": "ITU709", "dst_color_range": "MPEG"}
                screens.append(raw.reformat(1280, 720, "yuv420p", interpolation="AREA", **options))
        return screens

    with performed(play) as (task, screens):
        last = {number_in(f, SCALE): luma(f) for s in task.segments for _, f in frames(s)}
    differences = (ImageChops.difference(luma(s), last[number_in(s, SCALE)]) for s in screens)
    decibels = [20 * math.log10(255 / ImageStat.Stat(each).rms[0]) for each in differences]
    detail = f"median {statistics.median(decibels):.1f} dB"
    yield Result(
        "worst luma PSNR of settled frames", min(decibels), "dB", at_least=38, detail=detail
    )


def _duration(folder):
    """Each run has a new host, so the recorder starts cold, as it does for `artemis run`."""
    (path := folder / "case.yaml").write_text(CASE, encoding="utf-8")

    def once(recording):
        settings = {"desktop.mode": "private", "recording.enabled": recording}
        with Host(folder / "home", settings=settings) as host:
            host.packages.enable("cua-driver")
            (case,), tasks = host.get(CaseFiles).read([path]), []
            seconds = wall_seconds(lambda: tasks.append(host.tasks.run(case)))
        assert (tasks[0].verdict, bool(tasks[0].segments)) == ("passed", recording), tasks[0].reason
        return seconds

    pairs = [(once(False), once(True)) for _ in range(5)]
    off, on = map(min, zip(*pairs, strict=True))
    detail = f"{on:.2f} against {off:.2f} s, the best of five each"
    yield Result("added to a case's duration", (on / off - 1) * 100, "%", at_most=5, detail=detail)


def run():
    with tempfile.TemporaryDirectory() as name:
        yield from _actions(Path(name))
        yield from _motion(Path(name))
        yield from _sharpness()
        yield from _duration(Path(name))
