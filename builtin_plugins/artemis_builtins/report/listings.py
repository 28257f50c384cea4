"""The report as flat tables, one row for each task, check, call, file and further detail."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import zip_longest

from artemis_builtins.report.calls import (
    call_action,
    call_arguments,
    call_outcome,
    call_output,
    call_reply,
)
from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.evidence import excerpt_of, flaw_of
from artemis_builtins.report.wording import Wording, have_long_ids, joined, lines
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Call,
    Cell,
    Chart,
    Evidence,
    Facts,
    FileRef,
    Image,
    Label,
    Listing,
    Missing,
    Table,
    Task,
    TaskColumn,
    TaskReport,
    Text,
    VideoTime,
    time_paused,
)

Rows = Iterator[Sequence[Cell]]
_LISTED_SECTIONS = ("result", "checks", "steps", "files")


class Listings:
    def __init__(
        self, tasks: Sequence[Task], columns: Sequence[TaskColumn], words: Wording
    ) -> None:
        self._id_width = 60 if have_long_ids(tasks) else 14
        self._columns, self._words, self._clean = columns, words, Cleaner(words)

    def all(self) -> list[Listing]:
        words, _ = self._words, self._words.gettext
        labels = [column.label for column in self._columns]
        added = [
            it.label if labels.count(it.label) == 1 else joined(it.group, it.label)
            for it in self._columns
        ]
        cases = {
            _("Case title"): 32,
            words.label("layer", "conclusion"): 14,
            words.label("layer", "status"): 18,
            words.label("layer", "verdict"): 18,
            words.label("layer", "reverification"): 24,
            _("Reason"): 50,
            _("Started"): 20,
            _("Seconds"): 11,
            _("Mode"): 12,
        }
        checks = {_("Check"): 44, _("Result"): 12, _("Details"): 44, _("Source"): 11}
        checks |= {_("Evidence ID"): 21, _("File"): 26}
        steps = {_("Step"): 8, _("Name"): 38, _("Step status"): 14, _("Source"): 11}
        steps |= {_("Action"): 24, _("Arguments"): 36, _("Result"): 18, _("Details"): 46}
        steps |= {_("Started"): 20, _("Seconds"): 11, _("Before"): 14, _("After"): 14}
        steps |= {_("Video"): 42, _("Video time"): 13, _("Call ID"): 21}
        files = {_("Evidence ID"): 21, _("Step"): 8, _("Source"): 11, _("File"): 26}
        files |= {_("Media type"): 16, _("Bytes"): 11, _("Note"): 50, "SHA-256": 66}
        files |= {_("Path in a bundle"): 64}
        details = {_("Section"): 20, _("Name"): 26, _("Content"): 90}
        return [
            self._listing(_("Cases"), [*cases.items(), *((it, 24) for it in added)], self._case),
            self._listing(_("Checks"), checks.items(), self._checks),
            self._listing(_("Steps"), steps.items(), self._steps),
            self._listing(_("Evidence"), files.items(), self._files),
            self._listing(_("Details"), details.items(), self._details),
        ]

    def _listing(
        self, title: str, columns: Iterable[tuple[str, int]], rows: Callable[[TaskReport], Rows]
    ) -> Listing:
        def with_task(chapter: TaskReport) -> Rows:
            task = chapter.task
            case = Label(task.case_id, task_id=task.id)
            return ([case, task.round, *row, task.id] for row in rows(chapter))

        _ = self._words.gettext
        first = [(_("Case ID"), self._id_width), (_("Round"), 9)]
        return Listing(title, [*first, *columns, (_("Task ID"), 16)], with_task)

    def _case(self, chapter: TaskReport) -> Rows:
        task, words, judged = chapter.task, self._words, chapter.record.reverifications
        yield [
            task.title,
            chapter.standing,
            words.label("status", task.status),
            words.verdict(task.verdict),
            words.verdict(judged[-1].verdict) if judged else None,
            self._clean.text(words.record(chapter.record).reason),
            task.started_at,
            _seconds(task.started_at, task.ended_at),
            words.label("mode", task.mode),
            *(column.values.get(task.id, "") for column in self._columns),
        ]

    def _checks(self, chapter: TaskReport) -> Rows:
        words, text = self._words, self._clean.text
        for check in words.record(chapter.record).checks:
            about = text(check.description), words.verdict(check.outcome), text(check.detail)
            source = text(words.source(check.source))
            for cited in check.evidence:
                yield [*about, source, text(cited), chapter.files.get(cited)]
            if not check.evidence:
                yield [*about, source, Label(words.gettext("No evidence cited"), "warning"), None]

    def _steps(self, chapter: TaskReport) -> Rows:
        words, text = self._words, self._clean.text

        def picture(file: Evidence | None) -> Cell:
            return chapter.files[file.id] if file else None

        for step in words.record(chapter.record).steps:
            about = step.number, text(step.name), words.label("step", step.status)
            if not step.calls:
                took = _seconds(step.started_at + time_paused(chapter.record, step), step.ended_at)
                yield [*about, *[None] * 4, text(step.error), step.started_at, took, *[None] * 5]
            for call in step.calls:
                last = call is step.calls[-1]
                reply = lines(
                    call_reply(call, words), call_output(call, words), last and step.error
                )
                action: list[Cell] = [None, None, None]
                if not call.is_attachment:
                    shown = call_action(call, words), call_arguments(call, words)
                    action = [*map(text, shown), call_outcome(call, words)]
                yield [
                    *about,
                    text(words.source(call.source)),
                    *action,
                    text(reply),
                    call.started_at,
                    _seconds(call.started_at, call.ended_at),
                    picture(step.before),
                    picture(step.after),
                    *self._video(chapter, call),
                    call.id,
                ]

    def _video(self, chapter: TaskReport, call: Call) -> tuple[Cell, Cell]:
        match chapter.video.get(call.id):
            case VideoTime(evidence_id, seconds):
                return chapter.files[evidence_id], seconds
            case Missing(reason) if chapter.record.segments or chapter.record.gaps:
                return Label(reason, "muted"), None
        return None, None

    def _files(self, chapter: TaskReport) -> Rows:
        words, text = self._words, self._clean.text
        steps = {call.id: step.number for step in chapter.record.steps for call in step.calls}
        for file in chapter.files.values():
            if (stored := file.evidence) is None:
                continue
            note: Cell = None
            if stored.flaw:
                note = Label(text(flaw_of(stored, words)), "warning")
            elif not file.fault:
                note = text(excerpt_of(stored, words))
            yield [
                stored.id,
                steps.get(stored.call_id or ""),
                text(words.source(stored.source)),
                file,
                text(stored.media_type),
                stored.size,
                note,
                stored.sha256,
                None if file.fault else file.place,
            ]

    def _details(self, chapter: TaskReport) -> Rows:
        """Every section that no other listing holds, and so all that plugins add."""
        for section in chapter.sections:
            if section.id in _LISTED_SECTIONS:
                continue
            heading = ""
            for block, following in zip_longest(section.blocks, section.blocks[1:]):
                if isinstance(block, Text) and block.style == "heading":
                    heading = block.text
                    if isinstance(following, Text) and following.style != "heading":
                        continue
                for name, content in self._pairs(block, chapter):
                    yield [section.title, name or heading, content]

    def _pairs(self, block: Block, chapter: TaskReport) -> Iterator[tuple[str, Cell]]:
        match block:
            case Text():
                yield "", Label(block.text, block.tone)
            case Facts():
                yield from block.items.items()
            case Table():
                for row in block.rows:
                    yield from zip(block.headers, row, strict=True)
            case Chart():
                yield from ((share.label, share.count) for share in block.shares)
            case BeforeAfter():
                yield from self._pairs(block.before, chapter)
                yield from self._pairs(block.after, chapter)
            case Image():
                yield block.caption, chapter.file_of(block)
            case FileRef():
                yield block.name, chapter.file_of(block)
            case Missing():
                yield "", Label(block.reason, "warning")


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return round((end - start).total_seconds(), 3) if start and end else None
