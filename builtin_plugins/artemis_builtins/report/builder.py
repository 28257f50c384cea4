"""The `Reports` service."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from attrs import asdict, evolve, fields

from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.evidence import EvidenceBlocks, files_of
from artemis_builtins.report.footage import video_times
from artemis_builtins.report.listings import Listings
from artemis_builtins.report.places import folder_of, placed_files, shown_files
from artemis_builtins.report.summary import batch_summary, column_sections, task_summary
from artemis_builtins.report.task import OWN_SECTIONS, TaskSections
from artemis_builtins.report.wording import Wording
from artemis_hookspecs import (
    STANDINGS,
    Batch,
    Clock,
    Contribution,
    HostAPI,
    Image,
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

_Listed = tuple[Task, TaskRecord, str]
"""A task as the summary has it, its record and its folder."""

_GROUP_BYTES, _STEP_BYTES = 2**21, 2**11
_TASK_FIELDS = tuple(field.name for field in fields(Task))
_task_values = attrgetter(*_TASK_FIELDS)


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
        batch = self._host.tasks.batch(batch_id)
        words = Wording(self._host.get(Messages), language)
        return self._of_plugins(batch, self._tasks_of(batch), words)

    def fingerprint(self, task_or_batch_id: str, language: str | None = None) -> str:
        digest = hashlib.sha256()
        for each in self._inputs(task_or_batch_id, Wording(self._host.get(Messages), language)):
            digest.update(ascii(each).encode())
        return digest.hexdigest()

    def _inputs(self, task_or_batch_id: str, words: Wording) -> Iterator[object]:
        subject = self._host.tasks.find(task_or_batch_id)
        tasks = self._tasks_of(subject) if isinstance(subject, Batch) else [subject]
        yield subject, words.language, time.tzname, time.timezone, self._columns(tasks, words)
        if isinstance(subject, Batch):
            yield self._of_plugins(subject, tasks, words)
        for record in self._host.tasks.records(task.id for task in tasks):
            sections = self._contributed(record, words)
            files = (*files_of(record), *record.segments, *shown_files(sections))
            yield record, sections, [_state(file.path) for file in files]

    def _tasks_of(self, batch: Batch) -> list[Task]:
        urgency = list(STANDINGS)
        submitted = self._host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True)
        return sorted(submitted, key=lambda task: urgency.index(task.standing))

    def _of_task(self, task: TaskRecord, words: Wording) -> Report:
        clean, folder = Cleaner(words), folder_of(task)
        return Report(
            title=clean.text(words.case_title(task)),
            language=words.language,
            batch=None,
            summary=[clean.section(section) for section in task_summary(words.record(task), words)],
            tasks=lambda: self._chapters([(_summary_of(task), task, folder)], words),
            translations=words.translations,
            folders={task.id: folder},
            listings=Listings([task], self._columns([task], words), words).all(),
        )

    def _of_batch(self, batch: Batch, words: Wording) -> Report:
        clean, tasks = Cleaner(words), self._tasks_of(batch)
        listed_at = self._host.get(Clock).now()
        # Counted from the same read as the table, so that they agree while the batch runs.
        counts = dict(Counter(task.standing for task in tasks))
        batch = evolve(batch, title=clean.text(batch.title), counts=counts)
        columns = self._columns(tasks, words)
        overview, *cases = clean.own(
            [*batch_summary(batch, tasks, words), *column_sections(columns, tasks, words)]
        )
        folders = {task.id: folder_of(task) for task in tasks}

        def chapters() -> Iterator[TaskReport]:
            listed = (
                (task, _as_listed(record, task, listed_at), folders[task.id])
                for task, record in zip(tasks, self._host.tasks.records(folders), strict=True)
            )
            for group in _in_groups(listed):
                yield from self._chapters(group, words)

        return Report(
            title=batch.title or words.gettext("Batch {id}").format(id=batch.id),
            language=words.language,
            batch=batch,
            summary=[overview, *self._of_plugins(batch, tasks, words), *cases],
            tasks=chapters,
            translations=words.translations,
            folders=folders,
            listings=Listings(tasks, columns, words).all(),
        )

    def _chapters(self, group: Sequence[_Listed], words: Wording) -> list[TaskReport]:
        """One kind of work at a time is much faster, as it stays in the processor's caches."""
        added = [self._contributed(record, words) for _, record, _ in group]
        checked = [
            self._evidence(it[1], sections, words)
            for it, sections in zip(group, added, strict=True)
        ]
        return [self._chapter(*parts, words) for parts in zip(group, added, checked, strict=True)]

    def _evidence(
        self, record: TaskRecord, contributed: Sequence[Section], words: Wording
    ) -> EvidenceBlocks:
        videos = [self._host.tasks.evidence(segment.evidence_id) for segment in record.segments]
        shown = {block.path for block in shown_files(contributed) if isinstance(block, Image)}
        return EvidenceBlocks(record, videos, shown, words)

    def _chapter(
        self,
        listed: _Listed,
        contributed: Sequence[Section],
        evidence: EvidenceBlocks,
        words: Wording,
    ) -> TaskReport:
        (task, record, folder), clean = listed, Cleaner(words)
        own = clean.own([*TaskSections(words.record(record), evidence, words)])
        files = placed_files(folder, evidence, contributed, clean)
        return TaskReport(
            task=clean.task(task),
            sections=[*own, *map(_apart_from_own, contributed)],
            title=clean.text(words.case_title(task)),
            standing=words.standing(task),
            outcome=task.standing,
            record=record,
            files=files,
            video=video_times(words.record(record), files, words),
        )

    def _of_plugins(self, batch: Batch, tasks: Sequence[Task], words: Wording) -> list[Section]:
        def clean(section: Section) -> Section:
            section = Cleaner(words).section(section)
            if any(shown_files([section])):
                raise ValueError("a batch's section holds no picture or file; add it to a task")
            own = section.id.startswith(("summary", "cases"))
            return evolve(section, id=f"added-{section.id}") if own else section

        offered = self._host.collect(
            hooks.artemis_batch_sections, self._host, batch, tasks, words.language
        )
        return _cleaned(offered, clean, "section")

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


def _in_groups(listed: Iterable[_Listed]) -> Iterator[list[_Listed]]:
    """Small tasks go together. A large one ends its group, so that memory follows the largest."""
    group, size = [], 0
    for task, record, folder in listed:
        group.append((task, record, folder))
        size += (10 + record.step_count) * _STEP_BYTES + sum(it.size for it in files_of(record))
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    yield group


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


def _summary_of(task: Task) -> Task:
    return Task(**dict(zip(_TASK_FIELDS, _task_values(task), strict=True)))


def _as_listed(record: TaskRecord, task: Task, listed_at: datetime) -> TaskRecord:
    """A task's record with the result that the summary has, even if it has moved on since."""
    if _task_values(record) == _task_values(task):
        return record
    return evolve(
        record,
        **asdict(task),
        checks=record.checks if task.finished else (),
        reverifications=tuple(it for it in record.reverifications if it.at <= listed_at),
    )


def _state(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
