"""Bundles of 1 GB of evidence, against `zip -0` and `sha256sum` over the same files."""

import os
import random
import subprocess
from zipfile import ZipFile

from benchmarks.export import screenshot
from benchmarks.export_cost import export_cost, scratch_stage
from benchmarks.measure import Result, cpu_seconds, wall_seconds
from tests.support.reports import add_video

TASKS = 20
SIZE = (400, 250)
BY_HAND = (
    "zip -q -0 -r ../plain.zip evidence && sha256sum evidence/*/* >/dev/null && sync ../plain.zip"
)


def run():
    yield from bundled("video and screenshots", steps=25, video_bytes=42_500_000)
    yield from bundled("screenshots alone", steps=167, video_bytes=0)


def bundled(content, steps, video_bytes):
    with scratch_stage() as (stage, scratch):

        def play(run):
            for number in range(steps):
                picture = screenshot(f"{run.case.id} {number}", SIZE)
                call = stage.click(stage.shot("after", picture, size=SIZE))
            if video_bytes:
                add_video(run, call, random.Random(run.case.id).randbytes(video_bytes))

        batch, _tasks = stage.batch(*[play] * TASKS)
        path, home = scratch / "bundle.zip", stage.host.home
        assert sum(file.stat().st_size for file in home.glob("evidence/*/*")) >= 10**9
        os.sync()
        ours = export_cost(stage, batch, "zip", path)
        with ZipFile(path) as bundle:
            assert sum(name.endswith(".png") for name in bundle.namelist()) == TASKS * steps

        def by_hand():
            walls.append(
                wall_seconds(lambda: subprocess.run(["sh", "-c", BY_HAND], cwd=home, check=True))
            )

        walls = []
        cpu = cpu_seconds(by_hand)
        name = f"a bundle of 1 GB of {content}, over zip -0 and sha256sum"
        detail = f"{ours.cpu:.1f} against {cpu:.1f} CPU seconds"
        yield Result(name, ours.cpu / cpu, at_most=1.5, detail=detail)
        detail = f"{ours.wall:.1f} against {walls[0]:.1f} seconds, both synced to disk"
        yield Result("the same by the clock", ours.wall / walls[0], at_most=1.5, detail=detail)
        yield Result("its peak memory", ours.peak, "MB", at_most=150)
