"""Exporting many distinct screenshots to Word, against plain python-docx `add_picture`."""

import os
import random
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path
from zipfile import ZipFile

from PIL import Image

from artemis_hookspecs import Exports
from artemis_host import Host
from benchmarks.measure import Result, cpu_seconds
from tests.support.staged_runs import REPORTING, staged

# Noise does not compress, so each picture takes 100 kB.
SIZE = (240, 140)


def screenshot(seed):
    noise, content = random.Random(seed).randbytes(SIZE[0] * SIZE[1] * 3), BytesIO()
    Image.frombytes("RGB", SIZE, noise).save(content, "PNG", compress_level=0)
    return content.getvalue()


def task_of(stage, steps):
    def play(_run):
        for number in range(steps):
            stage.click(stage.shot("after", screenshot(number), size=SIZE, point=[9, 9]))

    task = stage.run(play)
    assert task.step_count == steps, task.reason
    return task


def export(home, task_id, path):
    """CPU seconds from reading the store to the finished file, and the process's peak in MB."""
    with Host(home, only=REPORTING) as host:
        seconds = cpu_seconds(lambda: host.get(Exports).task(task_id, "docx", to=path))
    # Unlike `ru_maxrss`, this does not start from the parent's peak.
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return seconds, int(peak[1]) * 1024 / 1e6


def measured(stage, task, path):
    """The median of three exports, each in a fresh process."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        runs = [fresh.submit(export, stage.host.home, task.id, path).result() for _ in range(3)]
    with ZipFile(path) as package:
        assert sum("/media/" in name for name in package.namelist()) == task.step_count
    return sorted(runs)[1]


def add_pictures(task, path):
    import docx

    document = docx.Document()
    table = document.add_table(0, 2)
    for step in task.steps:
        name, picture = table.add_row().cells
        name.text = step.name
        picture.paragraphs[0].add_run().add_picture(str(step.after.path))
    document.save(str(path))


def run():
    with (
        tempfile.TemporaryDirectory(prefix=".bench-", dir=os.curdir) as scratch,
        staged(Path(scratch).resolve()) as stage,
    ):
        path, task = Path(scratch, "report.docx").resolve(), task_of(stage, 1000)
        ours, _peak = measured(stage, task, path)
        theirs = cpu_seconds(lambda: add_pictures(task, path))
        detail = f"{ours:.2f} against {theirs:.1f} CPU seconds"
        name = "Word with 1,000 screenshots, times faster than add_picture"
        yield Result(name, theirs / ours, at_least=30, detail=detail)

        seconds, peak = measured(stage, task_of(stage, 10_000), path)
        name, detail = "10,000 screenshots, over 1,000", f"{seconds:.1f} CPU seconds"
        yield Result(name, seconds / ours, at_most=12, detail=detail)
        yield Result("peak memory with 10,000 screenshots", peak, "MB", at_most=300)
