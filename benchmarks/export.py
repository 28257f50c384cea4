"""Exporting many distinct screenshots to Word, against plain python-docx `add_picture`."""

import random
from io import BytesIO
from zipfile import ZipFile

from PIL import Image

from benchmarks.export_cost import export_cost, scratch_stage
from benchmarks.measure import Result, cpu_seconds

# Noise does not compress, so each picture takes 100 kB.
SIZE = (240, 140)


def screenshot(seed, size=SIZE):
    noise, content = random.Random(seed).randbytes(size[0] * size[1] * 3), BytesIO()
    Image.frombytes("RGB", size, noise).save(content, "PNG", compress_level=0)
    return content.getvalue()


def task_of(stage, steps):
    def play(_run):
        for number in range(steps):
            stage.click(stage.shot("after", screenshot(number), size=SIZE, point=[9, 9]))

    task = stage.run(play)
    assert task.step_count == steps, task.reason
    return task


def measured(stage, task, path):
    """The median of three exports."""
    runs = [export_cost(stage, task, "docx", path) for _ in range(3)]
    with ZipFile(path) as package:
        assert sum("/media/" in name for name in package.namelist()) == task.step_count
    return sorted((run.cpu, run.peak) for run in runs)[1]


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
    with scratch_stage() as (stage, scratch):
        path, task = scratch / "report.docx", task_of(stage, 1000)
        ours, _peak = measured(stage, task, path)
        theirs = cpu_seconds(lambda: add_pictures(task, path))
        detail = f"{ours:.2f} against {theirs:.1f} CPU seconds"
        name = "Word with 1,000 screenshots, times faster than add_picture"
        yield Result(name, theirs / ours, at_least=30, detail=detail)

        seconds, peak = measured(stage, task_of(stage, 10_000), path)
        name, detail = "10,000 screenshots, over 1,000", f"{seconds:.1f} CPU seconds"
        yield Result(name, seconds / ours, at_most=12, detail=detail)
        yield Result("peak memory with 10,000 screenshots", peak, "MB", at_most=300)
