"""The report document: what all formats say about a task or a batch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from gettext import NullTranslations
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

from attrs import field, frozen

from artemis_hookspecs.blocks import FileRef, Image, Label, Missing, Section, Tone
from artemis_hookspecs.records import Batch, Call, Evidence, Source, Step, Task, TaskRecord

__all__ = [
    "STANDINGS",
    "Cell",
    "Listing",
    "Report",
    "ReportFile",
    "Reports",
    "TaskColumn",
    "TaskReport",
    "VideoTime",
    "is_visual",
    "shown_arguments",
    "time_paused",
]

STANDINGS: Mapping[str, Tone] = {
    "failed": "bad",
    "error": "bad",
    "interrupted": "warning",
    "blocked": "warning",
    "unverified": "warning",
    "completed": "warning",
    "cancelled": "muted",
    "running": "muted",
    "paused": "muted",
    "queued": "muted",
    "passed": "good",
    "skipped": "muted",
}
"""The keys of `Batch.counts`, in the order in which they need a reader's attention."""

_HANDLES = frozenset({"capture_id", "pid", "snapshot_id", "token", "window", "window_id"})


def is_visual(subject: Call | Source) -> bool:
    """Whether it is on a screen."""
    if isinstance(subject, Source):
        return subject.kind in ("desktop", "android", "visual")
    return is_visual(subject.source) or any(file.view for file in subject.evidence)


def shown_arguments(call: Call) -> Mapping[str, Any]:
    """Without the handles that tie a call on a screen to an observation: they tell nothing."""
    if not is_visual(call):
        return call.arguments
    return {name: value for name, value in call.arguments.items() if name not in _HANDLES}


def time_paused(task: TaskRecord, step: Step) -> timedelta:
    """How much of an ended step its task spent paused. That is no part of the step's duration."""
    start, end, paused = step.started_at, step.ended_at, timedelta()
    if end and any(event.kind == "task.paused" for event in task.events):
        turns = [it for it in task.events if it.kind in ("task.paused", "task.running")]
        for (kind, since), (_, until) in pairwise([*((it.kind, it.at) for it in turns), ("", end)]):
            if kind == "task.paused":
                paused += max(min(until, end) - max(since, start), timedelta())
    return paused


@frozen
class TaskColumn:
    """A value for each task, by its id, for summaries. A task that is left out is blank."""

    group: str
    label: str
    values: Mapping[str, str]


@frozen
class ReportFile:
    """A file of a task. `place` is its path in a folder or bundle, and is valid on any system.

    `evidence` is None for a file that a plugin's section shows. One with a `fault` is not packed.
    `content` is set for some small files: the very bytes that were checked against the hash.
    """

    name: str
    path: Path
    place: str
    evidence: Evidence | None = None
    fault: str = ""
    content: bytes | None = field(default=None, repr=False)


@frozen
class VideoTime:
    """Where a call starts in a video segment."""

    evidence_id: str
    seconds: float


@frozen
class TaskReport:
    """`standing` is the task's conclusion or, if it has none, how its run stands.

    `outcome` is the same as a key of `Batch.counts`. `files` are keyed by evidence id, or else by
    path. `video` has an entry for each call on a screen, by id. `record` is as it was stored, so
    its text is not clean.
    """

    task: Task
    sections: Sequence[Section]
    title: str
    standing: Label
    outcome: str
    record: TaskRecord
    files: Mapping[str, ReportFile]
    video: Mapping[str, VideoTime | Missing]

    def file_of(self, block: Image | FileRef) -> ReportFile:
        return self.files.get(str(block.path)) or self.files[block.evidence_id]

    def intact_files(self) -> Iterable[ReportFile]:
        """One for each place: identical pictures of one source share theirs."""
        return {file.place: file for file in self.files.values() if not file.fault}.values()


Cell = str | Label | ReportFile | int | float | datetime | None


@frozen
class Listing:
    """A table across all tasks, with typed cells. `columns` are headers and their widths."""

    title: str
    columns: Sequence[tuple[str, int]]
    rows: Callable[[TaskReport], Iterable[Sequence[Cell]]]


@frozen
class Report:
    """A task's or a batch's document. `tasks` reads a few tasks at a time, whenever it is called.

    Its text is valid in XML, and no piece of it is too long for a spreadsheet's cell.
    `translations` are for a format's own words. `folders` has each task's place, by id, in the
    order of `tasks`. `listings` say again what the sections say, as rows to sort and filter; the
    first has one row for each task. `bundled` tells a format that its file will lie beside the
    tasks' folders.
    """

    title: str
    language: str
    batch: Batch | None
    summary: Sequence[Section]
    tasks: Callable[[], Iterable[TaskReport]]
    translations: NullTranslations = field(factory=NullTranslations)
    folders: Mapping[str, str] = field(factory=dict)
    listings: Sequence[Listing] = ()
    bundled: bool = False


class Reports(Protocol):
    """Builds the document. Provided by the `report` plugin. `language` defaults to the setting."""

    def build(self, task_or_batch_id: str, language: str | None = None) -> Report: ...

    def fingerprint(self, task_or_batch_id: str, language: str | None = None) -> str:
        """A hash of all that `build` would read. Files count by their size and time of change."""

    def contributed(self, task: TaskRecord, language: str | None = None) -> Sequence[Section]:
        """Only the sections that plugins add to a task."""

    def contributed_to_batch(self, batch_id: str, language: str | None = None) -> Sequence[Section]:
        """Only the sections that plugins add to a batch."""
