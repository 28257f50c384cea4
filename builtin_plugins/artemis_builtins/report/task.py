"""The sections that every task has."""

import sys
from collections.abc import Iterator

import yaml
from attrs import evolve

from artemis_builtins.report.evidence import EvidenceBlocks
from artemis_builtins.report.steps import StepBlocks
from artemis_builtins.report.wording import Wording, duration, joined, lines, moment
from artemis_hookspecs import (
    Block,
    Facts,
    Label,
    Missing,
    Section,
    Table,
    TaskRecord,
    Text,
    to_plain,
)

OWN_SECTIONS = (
    *("result", "reverifications", "checks", "case"),
    *("warnings", "steps", "recordings", "files"),
)


class TaskSections:
    def __init__(self, task: TaskRecord, evidence: EvidenceBlocks, words: Wording) -> None:
        self._task = task
        self._words = words
        self._evidence = evidence

    def __iter__(self) -> Iterator[Section]:
        _ = self._words.gettext
        reverification = self._words.label("layer", "reverification")
        sections = [
            (_("Result"), self._result()),
            (reverification, self._reverifications()),
            (_("Checks"), self._checks()),
            (_("Case"), self._case()),
            (_("Warnings"), self._warnings()),
            (_("Steps"), self._steps()),
            (_("Recordings"), self._recordings()),
            (_("Files"), self._files()),
        ]
        for section_id, (title, blocks) in zip(OWN_SECTIONS, sections, strict=True):
            if content := list(blocks):
                yield Section(section_id, title, content)

    def _result(self) -> Iterator[Block]:
        task, words, _ = self._task, self._words, self._words.gettext
        latest = task.reverifications[-1].verdict if task.reverifications else None
        human = words.verdict(latest) if latest else Label(_("Not re-verified"), "muted")
        items: dict[str, str | Label] = {
            words.label("layer", "conclusion"): words.verdict(task.conclusion),
            words.label("layer", "status"): words.label("status", task.status),
            words.label("layer", "verdict"): words.verdict(task.verdict),
            _("Reason"): task.reason,
            words.label("layer", "reverification"): human,
            _("Started"): moment(task.started_at),
            _("Duration"): duration(task.started_at, task.ended_at),
            _("Task ID"): task.id,
        }
        yield Facts({name: value for name, value in items.items() if value})
        if task.verdict != "passed" and all(check.outcome != "failed" for check in task.checks):
            yield from self._picture_of_failed_step()

    def _picture_of_failed_step(self) -> Iterator[Block]:
        """With no failed check to show, the last that the failed step saw."""
        words, failed = self._words, [it for it in self._task.steps if it.status == "failed"]
        for step in failed[-1:]:
            seen = (file for call in step.calls for file in call.evidence if file.kind == "image")
            if picture := step.after or [step.before, *seen][-1]:
                number = words.gettext("Step {number}").format(number=step.number)
                about = joined(words.label("step", step.status), number, step.name)
                yield self._evidence.picture(picture, about)

    def _reverifications(self) -> Iterator[Block]:
        words, _ = self._words, self._words.gettext
        if history := self._task.reverifications:
            yield Table(
                [_("Time"), _("Reviewer"), _("Result"), _("Note")],
                [[moment(it.at), it.by, words.verdict(it.verdict), it.note] for it in history],
                widths=(26, 16, 13, 45),
            )

    def _checks(self) -> Iterator[Block]:
        task, words, _ = self._task, self._words, self._words.gettext
        if not task.checks:
            if task.started_at:
                yield Text(_("No check was recorded."), tone="warning")
            return
        references = self._references()
        rows: list[list[str | Label]] = []
        for check in task.checks:
            cited = [
                references.get(it) or _("{name}: not among this task's evidence.").format(name=it)
                for it in check.evidence
            ]
            rows.append(
                [
                    lines(check.description, check.detail),
                    words.verdict(check.outcome),
                    words.source(check.source),
                    lines(*cited) or Label(_("No evidence cited"), "warning"),
                ]
            )
        headers = [_("Check"), _("Result"), _("Source"), _("Evidence")]
        yield Table(headers, rows, widths=(34, 11.5, 9.5, 45))
        yield from self._pictures_of_failures()

    def _pictures_of_failures(self) -> Iterator[Block]:
        """What a reader wants first, and would otherwise find pages later."""
        failed = [check for check in self._task.checks if check.outcome == "failed"]
        cited = {reference: check for check in failed for reference in check.evidence}
        for call in self._task.calls:
            for file in call.evidence:
                if file.kind == "image" and file.id in cited:
                    about = joined(self._words.verdict("failed"), cited[file.id].description)
                    yield self._evidence.picture(file, about)

    def _references(self) -> dict[str, str]:
        """Where a reader finds each cited call and file."""
        _, cited = self._words.gettext, self._evidence.cited
        references = {}
        files = [("", file) for file in self._task.files]
        files += [
            (_("Recordings"), self._evidence.stored[it.evidence_id]) for it in self._task.segments
        ]
        for step in self._task.steps:
            place = _("Step {number}").format(number=step.number)
            for call in step.calls:
                files += [(place, file) for file in call.evidence]
                if call.id in cited:
                    references[call.id] = joined(place, f"{call.package}.{call.tool}", call.id)
        for place, file in files:
            if file.id in cited:
                name, fault = joined(place, file.name, file.id), self._evidence.fault(file)
                references[file.id] = fault.format(name=name) if fault else name
        return references

    def _case(self) -> Iterator[Block]:
        task, case, _ = self._task, self._task.case, self._words.gettext
        items = {
            _("Mode"): self._words.label("mode", task.mode),
            _("Device"): case.device,
            _("Pinned packages"): lines(
                *(joined(f"{pin.id} {pin.version}", pin.digest[:12]) for pin in task.pins)
            ),
        }
        if case.original:
            items[_("Preconditions")] = case.original.preconditions
            items[_("Test steps")] = case.original.steps
            items[_("Expected result")] = case.original.expected
        yield Facts({name: value for name, value in items.items() if value})
        if case.prompt:
            yield Text(_("Prompt"), "heading")
            yield Text(case.prompt, "markdown")
        if case.steps:
            yield Text(self._words.label("mode", "script"), "heading")
            yield Text(lines(*(f"- {_in_one_line(step)}" for step in case.steps)), "code")

    def _warnings(self) -> Iterator[Block]:
        _ = self._words.gettext
        for event in self._task.events:
            if event.kind == "task.warning":
                yield Text(joined(moment(event.at), event.data.get("message")), tone="warning")
            elif event.kind == "resource.quarantined":
                about = event.data.get("resource"), event.data.get("reason")
                text = joined(moment(event.at), _("Resource quarantined"), *about)
                yield Text(text, tone="warning")

    def _steps(self) -> Iterator[Block]:
        task, _ = self._task, self._words.gettext
        if not task.steps:
            yield Missing(_("No step was recorded.") if task.started_at else _("It has not run."))
        steps = StepBlocks(self._evidence, self._words)
        for step in task.steps:
            yield from steps.of(step)

    def _recordings(self) -> Iterator[Block]:
        words, _ = self._words, self._words.gettext
        for segment in self._task.segments:
            span = moment(segment.started_at), duration(segment.started_at, segment.ended_at)
            name = joined(words.source(segment.source), *span, segment.codec)
            file = self._evidence.stored[segment.evidence_id]
            yield from self._evidence.blocks(evolve(file, name=name), excerpt=False)
        for gap in self._task.gaps:
            span = moment(gap.started_at), duration(gap.started_at, gap.ended_at)
            yield Missing(
                joined(_("No video"), words.source(gap.source), *span, words.no_video(gap))
            )

    def _files(self) -> Iterator[Block]:
        for file in self._task.files:
            # A tool's own log is long and seldom matters, unless a check rests on it.
            wanted = file.kind != "log" or file.id in self._evidence.cited
            yield from self._evidence.blocks(file, excerpt=wanted)


def _in_one_line(step: object) -> str:
    return yaml.safe_dump(
        to_plain(step),
        default_flow_style=True,
        allow_unicode=True,
        sort_keys=False,
        width=sys.maxsize,
    ).strip()
