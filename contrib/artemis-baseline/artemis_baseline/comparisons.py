"""The comparisons in a task's record, and the baseline that a name stands for."""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from artemis_hookspecs import Call, Evidence, InputError, TaskRecord

PACKAGE = "baseline"


@frozen
class Comparison:
    """`baseline` is None if there was none yet, and `difference` unless pixels differ."""

    name: str
    step: int
    call: Call
    actual: Evidence
    baseline: Evidence | None
    difference: Evidence | None


def comparisons(task: TaskRecord) -> Iterator[Comparison]:
    for step in task.steps:
        for call in (each for each in step.calls if each.package == PACKAGE):
            parts = {file.metadata.get("part"): file for file in call.evidence}
            if actual := parts.get("actual"):
                name, others = call.arguments["name"], map(parts.get, ("baseline", "difference"))
                yield Comparison(name, step.number, call, actual, *others)


def baseline_path(folder: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise InputError(
            f"{name!r} cannot name a baseline; use up to 60 letters, digits, spaces, `.` or `-`"
        )
    return folder / f"{name}.png"
