"""Spells what another runner reports as the rows that the host's own tasks have."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from artemis_hookspecs import (
    MEDIA_TYPE,
    CallError,
    Case,
    Check,
    Ending,
    InputError,
    Judgement,
    Receipt,
    Result,
    ResultFile,
    ResultStep,
    Source,
    Status,
    Verdict,
)
from artemis_host.masking import Mask
from artemis_host.spool import Spool
from artemis_host.states import receipt_fields
from artemis_host.store import dump, storable
from artemis_host.submission import stored, task_row

ENDINGS: dict[Ending, tuple[Status, Judgement | None]] = {
    "passed": ("completed", "passed"),
    "failed": ("completed", "failed"),
    "unverified": ("completed", "unverified"),
    "blocked": ("completed", "blocked"),
    "error": ("failed", None),
    "skipped": ("skipped", None),
    "interrupted": ("interrupted", None),
}
_NO_SECRETS = Mask({}, ())
_ATTACHED = dump(receipt_fields(Receipt("completed", side_effects="none")) | {"from_tool": False})


class RunKey(NamedTuple):
    """Equal for copies of one result. `record` is the name of that stored file."""

    record: str
    case_id: str
    started_at: float
    status: Status
    verdict: Judgement | None


def add_task(
    spool: Spool, task_id: str, batch_id: str, case: Case, round_: int, kind: str, now: float
) -> None:
    details = stored(case)
    spool.add("task", *task_row(task_id, batch_id, case, round_, now))
    spool.add(kind, task_id, details)


@cache
def _attach_request(runner: str) -> str:
    names = {"package": runner, "version": "", "tool": "attach", "arguments": {}}
    return dump(names | {"effect": "write", "attempt": 1, "source": Source(runner)})


@cache
def _kind(media_type: str) -> str:
    """Empty if it is no media type."""
    if not MEDIA_TYPE.fullmatch(media_type):
        return ""
    if re.match(r"image/(png|jpeg|gif|webp|bmp|tiff)\b", media_type):
        return "image"
    return "log" if media_type.startswith("text/plain") else "file"


class TaskRows:
    def __init__(self, spool: Spool, task_id: str, case: Case) -> None:
        self._spool, self.task_id, self._runner = spool, task_id, case.mode
        secrets = {name: value for name in case.secrets if (value := os.environ.get(name))}
        self.mask = Mask(secrets, ()) if secrets else _NO_SECRETS
        self.steps = self.calls = self.files = 0
        self._record = ""

    def add_result(self, result: Result) -> RunKey:
        started, ended = result.started_at.timestamp(), result.ended_at.timestamp()
        self.begin(started)
        for step in result.steps:
            self.add_step(step)
        for file in result.files:
            self.attach(file, None, ended)
        for warning in result.warnings:
            self.warn(warning, ended)
        status, outcome = ENDINGS[result.ending]
        checks = self.cite(result.record, outcome, ended)
        if outcome == "passed" and not checks:
            outcome = "unverified"
        self.end(status, result.reason, outcome and Verdict(outcome, "", checks), ended)
        return RunKey(self._record, storable(result.case.id), started, status, outcome)

    def begin(self, at: float) -> None:
        self._spool.add("begin", self.task_id, at)

    def write_step(
        self, number: int, name: str, status: str, error: str, start: float, end: float | None
    ) -> None:
        name, error = self.mask.text(name), error and self.mask.text(error)
        self._spool.add("step", self.task_id, number, name, status, error, self.calls, start, end)

    def add_step(self, step: ResultStep) -> None:
        self.steps += 1
        ended = step.ended_at.timestamp()
        self.write_step(
            self.steps, step.name, step.status, step.error, step.started_at.timestamp(), ended
        )
        for file in step.files:
            self.attach(file, self.steps, ended)

    def attach(self, file: ResultFile, step: int | None, at: float) -> str:
        """Returns the name that the file is kept under. With none, it is shown as missing."""
        receipt, call = _ATTACHED, self.calls + 1 if step else None
        details, missing = None, file.missing
        try:
            details = None if file.content is None else self._spooled(file, file.content)
        except OSError as error:
            unread = f"{file.content} cannot be read: " if isinstance(file.content, Path) else ""
            missing = f"{unread}{error.strerror}"
        if details is None:
            message = self.mask.text(f"the attachment '{file.name}' is missing: {missing}")
            self.warn(message, at)
            failure = Receipt("failed", False, "none", error=CallError("evidence_missing", message))
            receipt = dump(receipt_fields(failure) | {"from_tool": False})
        entries: list[tuple[str, Sequence[object]]] = []
        if step:
            self.calls += 1
            request = _attach_request(self._runner)
            entries.append(("call", (self.task_id, step, call, request, receipt, at)))
        if details:
            self.files += 1
            entries.append(("evidence", (self.task_id, self.files, call, *details, at)))
            if step and _kind(file.media_type) == "image":
                entries.append(("picture", (self.task_id, step, self.files)))
        self._spool.add_together(*entries)
        return details[0] if details else ""

    def _spooled(self, file: ResultFile, content: bytes | Path) -> tuple[str, str]:
        if not (kind := _kind(file.media_type)):
            raise InputError(f"{file.media_type!r}, given for '{file.name}', is no media type")
        if isinstance(content, str):
            raise InputError(f"'{file.name}' is given as text; give its bytes, or a Path")
        name, sha256, size, marks = self._spool.add_file(content, file.media_type, self.mask)
        return name, self._spool.dump(
            {
                "name": self.mask.text(file.name),
                "kind": kind,
                "role": "output",
                "media_type": file.media_type,
                "sha256": sha256,
                "size": size,
                "source": {"kind": self._runner},
                "view": None,
                "metadata": marks,
                "captured_at": "",
            }
        )

    def warn(self, message: str, at: float) -> None:
        data = self._spool.dump({"message": self.mask.text(message)})
        self._spool.add("event", self.task_id, "task.warning", data, at)

    def cite(self, record: ResultFile, outcome: Judgement | None, at: float) -> tuple[Check, ...]:
        """Keep the runner's own record, and return the check that rests on it, if any."""
        self._record = self.attach(record, None, at) if record.content else ""
        if not self._record or outcome is None or outcome == "blocked":
            return ()
        about, cited = f"The result that {self._runner} recorded", f"{self.task_id}-e{self.files}"
        return (Check(about, outcome, Source(self._runner), (cited,)),)

    def end(self, status: Status, reason: str, verdict: Verdict | None, at: float) -> None:
        outcome, reason = verdict and verdict.outcome, self.mask.text(reason)
        if verdict and verdict.checks:
            self._spool.add("checks", self.task_id, self._spool.dump(verdict.checks))
        self._spool.add("end", self.task_id, status, outcome, reason, at)
        data = self._spool.dump({"verdict": outcome, "reason": reason})
        self._spool.add("event", self.task_id, f"task.{status}", data, at)
