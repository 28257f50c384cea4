"""Allure's tree of steps as a flat timeline."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from artemis_builtins.allure.format import Details, Pair, Step
from artemis_hookspecs import InputError, ResultFile, ResultFolder, ResultStep

Span = tuple[datetime, datetime]

_DEEPEST = 100
_LONGEST_PREFIX = 500
_YEAR_3000 = 32_503_680_000_000
_STATUSES: dict[str | None, Literal["done", "failed", "interrupted"]] = {
    "passed": "done",
    "failed": "failed",
    "broken": "failed",
}


def span(step: Step, otherwise: datetime) -> Span:
    start, stop = step.start, step.stop
    if not (start and 0 < start < _YEAR_3000):
        return otherwise, otherwise
    started = datetime.fromtimestamp(start / 1000, UTC)
    known = stop and start < stop < _YEAR_3000
    return started, datetime.fromtimestamp(stop / 1000, UTC) if stop and known else started


def status_of(step: Step) -> str | None:
    return step.status and step.status.lower()


def message(details: Details | None) -> str:
    return (details.message or details.trace or "").strip() if details else ""


def attachments(step: Step, folder: ResultFolder) -> list[ResultFile]:
    return [
        folder.file(each.source or "", each.name or "", each.type or "")
        for each in step.attachments or ()
    ]


def shown(parameters: Sequence[Pair] | None) -> list[Pair]:
    return [each for each in parameters or () if (each.mode or "").lower() != "hidden"]


def spelt(parameters: Sequence[Pair]) -> str:
    return ", ".join(f"{each.name}={each.value}" for each in parameters)


def flatten(
    steps: Sequence[Step] | None,
    folder: ResultFolder,
    at: datetime,
    prefix: str = "",
    depth: int = 1,
) -> list[ResultStep]:
    if steps and depth > _DEEPEST:
        raise InputError(f"its steps are nested more than {_DEEPEST} deep")
    flat = []
    for step in steps or ():
        name, (started, at) = prefix + (step.name or "?"), span(step, at)
        given = step.parameters and spelt(shown(step.parameters))
        status, error = _STATUSES.get(status_of(step)), message(step.status_details)
        if not step.status and step.attachments and not step.steps:
            status = "done"  # The JavaScript writers wrap each attachment in such a step.
        elif status is None:
            status, error = "interrupted", error or f"its status is {step.status or 'not recorded'}"
        files = attachments(step, folder) if step.attachments else ()
        title = f"{name} ({given})" if given else name
        flat.append(
            ResultStep(title, started, at, status, "" if status == "done" else error, files)
        )
        if step.steps:
            flat += flatten(step.steps, folder, started, f"{name[-_LONGEST_PREFIX:]} › ", depth + 1)
    return flat
