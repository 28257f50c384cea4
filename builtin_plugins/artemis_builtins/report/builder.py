"""The `Reports` service."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, fields

from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.evidence import EvidenceBlocks, files_of
from artemis_builtins.report.footage import video_times
from artemis_builtins.report.listings import Listings
from artemis_builtins.report.places import folder_of, placed_files, shown_files
from artemis_builtins.report.summary import batch_summary, column_sections, task_summary
from artemis_builtins.report.task import OWN_SECTIONS, TaskSections
from artemis_builtins.report.wording import STANDINGS, Wording, standing
from artemis_hookspecs import (
    Batch,
    Clock,
    Contribution,
    HostAPI,
    Messages,
    PluginError,
    Report,
    Section,
    Task,
    TaskColumn,
    TaskFilter,
    TaskRecord,
    TaskReport,
    hooks,
)

T = TypeVar("T")

_TASK_FIELDS = tuple(field.name for field in fields(Task))


class ReportBuilder:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def build(self, task_or_batch_id: str, language: str | None = None) -> Report:
        words = Wording(self._host.get(Messages), language)
        subject = self._host.tasks.find(task_or_batch_id)
        if isinstance(subject, Batch):
            return self._of_batch(subject, words)
        return self._of_task(self._host.tasks.get(subject.id), words)

    def contributed(self, task: TaskRecord, language: str | None = None) -> Sequence[Section]:
        return self._contributed(task, Wording(self._host.get(Messages), language))

    def contributed_to_batch(self, batch_id: str, language: str | None = None) -> Sequence[Section]:
        return []

    def fingerprint(self, task_or_batch_id: str, language: str | None = None) -> str:
        digest = hashlib.sha256()
        for each in self._inputs(task_or_batch_id, Wording(self._host.get(Messages), language)):
            digest.update(ascii(each).encode())
        return digest.hexdigest()

    def _inputs(self, task_or_batch_id: str, words: Wording) -> Iterator[object]:
        subject = self._host.tasks.find(task_or_batch_id)
        tasks = self._tasks_of(subject) if isinstance(subject, Batch) else [subject]
        yield subject, words.language, time.tzname, time.timezone, self._columns(tasks, words)
        for task in tasks:
            record = self._host.tasks.get(task.id)
            sections = self._contributed(record, words)
            files = (*files_of(record), *record.segments, *shown_files(sections))
            yield record, sections, [_state(file.path) for file in files]

    def _tasks_of(self, batch: Batch) -> list[Task]:
        urgency = list(STANDINGS)
        submitted = self._host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True)
        return sorted(submitted, key=lambda task: urgency.index(standing(task)))

    def _of_task(self, task: TaskRecord, words: Wording) -> Report:
        clean = Cleaner(words)
        return Report(
            title=clean.text(words.case_title(task)),
            language=words.language,
            batch=None,
            summary=[clean.section(section) for section in task_summary(task, words)],
            tasks=lambda: [self._chapter(task, words)],
            translations=words.translations,
            folders={task.id: folder_of(task)},
            listings=Listings(self._columns([task], words), words).all(),
        )

    def _of_batch(self, batch: Batch, words: Wording) -> Report:
        clean, tasks = Cleaner(words), self._tasks_of(batch)
        listed_at = self._host.get(Clock).now()
        # Counted from the same read as the table, so that they agree while the batch runs.
        counts = dict(Counter(map(standing, tasks)))
        batch = evolve(batch, title=clean.text(batch.title), counts=counts)
        columns = self._columns(tasks, words)
        summary = *batch_summary(batch, tasks, words), *column_sections(columns, tasks, words)
        return Report(
            title=batch.title or words.gettext("Batch {id}").format(id=batch.id),
            language=words.language,
            batch=batch,
            summary=[clean.section(section) for section in summary],
            tasks=lambda: (self._chapter(self._as_listed(it, listed_at), words) for it in tasks),
            translations=words.translations,
            folders={task.id: folder_of(task) for task in tasks},
            listings=Listings(columns, words).all(),
        )

    def _as_listed(self, task: Task, listed_at: datetime) -> TaskRecord:
        """A task's record with the result that the summary has, even if it has moved on since."""
        record, listed = self._host.tasks.get(task.id), _task_values(task)
        if _task_values(record) == listed:
            return record
        return evolve(
            record,
            **listed,
            checks=record.checks if task.finished else (),
            reverifications=tuple(it for it in record.reverifications if it.at <= listed_at),
        )

    def _chapter(self, record: TaskRecord, words: Wording) -> TaskReport:
        clean = Cleaner(words)
        videos = [self._host.tasks.evidence(segment.evidence_id) for segment in record.segments]
        evidence = EvidenceBlocks(record, videos, words)
        own = [clean.section(section) for section in TaskSections(record, evidence, words)]
        contributed = self._contributed(record, words)
        files = placed_files(record, evidence, contributed, clean)
        values = _task_values(record)
        for name in ("case_id", "title", "reason", "mode"):
            values[name] = clean.text(values[name])
        return TaskReport(
            task=Task(**values),
            sections=[*own, *map(_apart_from_own, contributed)],
            title=clean.text(words.case_title(record)),
            standing=words.standing(record),
            outcome=standing(record),
            record=record,
            files=files,
            video=video_times(record, files, words),
        )

    def _contributed(self, task: TaskRecord, words: Wording) -> list[Section]:
        offered = self._host.collect(
            hooks.artemis_report_sections, host=self._host, task=task, language=words.language
        )
        return _cleaned(offered, Cleaner(words).section, "section")

    def _columns(self, tasks: Sequence[Task], words: Wording) -> list[TaskColumn]:
        offered = self._host.collect(
            hooks.artemis_report_columns, host=self._host, tasks=tasks, language=words.language
        )
        return _cleaned(offered, Cleaner(words).column, "column")


def _cleaned(offered: Iterable[Contribution[T]], clean: Callable[[T], T], kind: str) -> list[T]:
    values = []
    for each in offered:
        try:
            values.append(clean(each.value))
        except Exception as error:
            raise PluginError(each.plugin, f"its report {kind} cannot be drawn: {error}") from error
    return values


def _apart_from_own(section: Section) -> Section:
    """Formats know the host's sections by their ids."""
    return evolve(section, id=f"added-{section.id}") if section.id in OWN_SECTIONS else section


def _task_values(task: Task) -> dict[str, Any]:
    return {name: getattr(task, name) for name in _TASK_FIELDS}


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
