"""The sections that every task has."""

from collections.abc import Iterator

from attrs import evolve

from artemis_builtins.report.evidence import EvidenceBlocks
from artemis_builtins.report.steps import StepBlocks
from artemis_builtins.report.wording import HOST_MODES, Wording, duration, joined, lines, moment
from artemis_hookspecs import (
    Block,
    Check,
    Evidence,
    Facts,
    Label,
    Missing,
    Section,
    Table,
    TaskRecord,
    Text,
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
        if task.verdict != "passed" and not self._failed_checks_with_pictures():
            yield from self._picture_of_failed_step()

    def _picture_of_failed_step(self) -> Iterator[Block]:
        """With no picture of a failed check to show, the last that the failed step saw."""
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
                [_("Time"), _("Re-verified by"), _("Result"), _("Note")],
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
        # What a reader wants first, and would otherwise find pages later.
        for check, file in self._failed_checks_with_pictures():
            yield self._evidence.picture(file, joined(words.verdict("failed"), check.description))

    def _failed_checks_with_pictures(self) -> list[tuple[Check, Evidence]]:
        failed = [check for check in self._task.checks if check.outcome == "failed"]
        cited = {reference: check for check in failed for reference in check.evidence}
        files = self._evidence.stored.values() if cited else ()
        return [(cited[it.id], it) for it in files if it.kind == "image" and it.id in cited]

    def _references(self) -> dict[str, str]:
        """Where a reader finds each cited call and file."""
        _, cited = self._words.gettext, self._evidence.cited
        references = {}
        files = [("", file) for file in self._task.files]
        files += [
            (_("Recordings"), self._evidence.stored[it.evidence_id]) for it in self._task.segments
        ]
        for step in self._task.steps:
            for call in step.calls:
                place = _("Step {number}").format(number=step.number)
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
        own = task.mode in HOST_MODES
        items = {
            _("Mode") if own else _("Run by"): self._words.label("mode", task.mode),
            _("Read from"): "" if own else case.origin,
            _("Device"): case.device,
            _("Pinned packages"): lines(
                *(joined(f"{pin.id} {pin.version}", pin.digest[:12]) for pin in task.pins)
            ),
        }
        if case.original:
            items[_("Preconditions")] = case.original.preconditions
            items[_("Test steps")] = case.original.steps
            items[_("Expected result")] = case.original.expected
        facts = {name: value for name, value in items.items() if value}
        for name, value in case.labels.items():
            facts[f"{name} " if name in facts else name] = str(value)
        yield Facts(facts)
        script, prompt = "", case.prompt
        if case.steps:
            from artemis_builtins.report.scripts import script_and_prompt

            script, prompt = script_and_prompt(case)
        if prompt:
            yield Text(_("Prompt") if own else _("Description"), "heading")
            yield Text(prompt, "markdown")
        if script:
            yield Text(self._words.label("mode", "script"), "heading")
            yield Text(script, "code")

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
        if task.steps:
            yield from StepBlocks(self._evidence, self._words).all(task)
        elif not task.started_at:
            yield Missing(_("It has not run."))
        elif task.mode in HOST_MODES:
            yield Missing(_("No step was recorded."))

    def _recordings(self) -> Iterator[Block]:
        words, _ = self._words, self._words.gettext
        for segment in self._task.segments:
            span = moment(segment.started_at), duration(segment.started_at, segment.ended_at)
            name = joined(words.source(segment.source), *span, segment.codec)
            file = self._evidence.stored[segment.evidence_id]
            yield from self._evidence.blocks(evolve(file, name=name), excerpt=False)
        for gap in self._task.gaps:
            span = moment(gap.started_at), duration(gap.started_at, gap.ended_at)
            yield Missing(joined(_("No video"), words.source(gap.source), *span, gap.reason))

    def _files(self) -> Iterator[Block]:
        task = self._task
        for file in task.files:
            cited = file.id in self._evidence.cited
            if file.source.kind == task.mode:
                # Another runner's record and output tell why a test did not pass.
                wanted = task.verdict != "passed" or not (cited or file.kind == "log")
            else:
                # A tool's own log is long and seldom matters, unless a check rests on it.
                wanted = cited or file.kind != "log"
            yield from self._evidence.blocks(file, excerpt=wanted)
