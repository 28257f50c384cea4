"""The timeline of one task."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import groupby

from artemis_builtins.report.calls import (
    call_action,
    call_arguments,
    call_outcome,
    call_output,
    call_reply,
)
from artemis_builtins.report.evidence import EvidenceBlocks
from artemis_builtins.report.wording import Wording, duration, joined, lines
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Call,
    Evidence,
    Image,
    Label,
    Missing,
    Step,
    Table,
    TaskRecord,
    Text,
    Tone,
    is_visual,
    time_paused,
)

# No step is `good`: that it ran says nothing about the case.
_STEP_TONES: Mapping[str, Tone] = {"failed": "bad", "interrupted": "warning"}


class StepBlocks:
    def __init__(self, evidence: EvidenceBlocks, words: Wording) -> None:
        self._evidence = evidence
        self._words = words

    def all(self, task: TaskRecord) -> Iterator[Block]:
        steps = task.steps
        if any(not call.is_attachment for step in steps for call in step.calls):
            for step in steps:
                yield from self._in_full(step, time_paused(task, step))
            return
        # Another runner's steps have no calls to show, so most need no more than a row.
        yield self._overview(steps)
        for step in steps:
            if step.calls or step.error:
                yield self._heading(step)
                if step.error:
                    yield Text(step.error, "code")
                yield from self._attachments(step)

    def _overview(self, steps: Sequence[Step]) -> Table:
        label, _ = self._words.label, self._words.gettext
        done = label("step", "done")
        rows: list[Sequence[str | Label]] = [
            (
                str(step.number),
                step.name,
                done
                if step.status == "done"
                else Label(label("step", step.status), _STEP_TONES.get(step.status, "muted")),
                duration(step.started_at, step.ended_at),
            )
            for step in steps
        ]
        return Table((_("Step"), _("Name"), _("Result"), _("Duration")), rows, (8, 62, 17, 13))

    def _heading(self, step: Step) -> Text:
        number = self._words.gettext("Step {number}").format(number=step.number)
        tone = _STEP_TONES.get(step.status, "plain")
        return Text(joined(number, step.name), "heading", tone, step.number)

    def _attachments(self, step: Step) -> Iterator[Block]:
        for call in (call for call in step.calls if call.is_attachment):
            if call.error:
                yield Missing(call.error.message)
            for file in call.evidence:
                yield from self._evidence.blocks(file, excerpt=True)

    def _in_full(self, step: Step, paused: timedelta) -> Iterator[Block]:
        words, _ = self._words, self._words.gettext
        tone, calls = (
            _STEP_TONES.get(step.status),
            [it for it in step.calls if not it.is_attachment],
        )
        yield self._heading(step)
        state = words.label("step", step.status)
        took = step.ended_at and duration(step.started_at + paused, step.ended_at)
        pause = paused and _("paused for {time}").format(
            time=duration(step.started_at, step.started_at + paused)
        )
        overview = joined(words.source(step.source), state, took, pause)
        yield Text(lines(overview, step.error), tone=tone or "muted")
        if calls:
            yield Table(
                [_("Source"), _("Action"), _("Result"), _("Duration")],
                [self._row(list(repeats)) for _key, repeats in groupby(calls, _repeat_key)],
                widths=(9.5, 36, 44.5, 10),
            )
            yield from self._pictures(step)
            yield from self._outputs(step, calls)
        yield from self._attachments(step)

    def _pictures(self, step: Step) -> Iterator[Block]:
        _ = self._words.gettext
        before: Image | Missing = Missing(_("Before: no earlier picture of this view."), usual=True)
        if step.before:
            before = self._evidence.picture(step.before, _("Before"))
        if step.before or step.after:
            yield BeforeAfter(before, self._picture(step.after, _("After")))
        elif step.source and is_visual(step.source):
            yield Missing(_("No before or after picture was captured."))

    def _row(self, repeats: Sequence[Call]) -> list[str | Label]:
        words, call = self._words, repeats[-1]
        outcome = call_outcome(call, words)
        return [
            words.source(call.source),
            lines(call_action(call, words, len(repeats)), call_arguments(call, words)),
            Label(lines(outcome.text, call_reply(call, words)), outcome.tone),
            duration(repeats[0].started_at, call.ended_at),
        ]

    def _picture(self, file: Evidence | None, role: str) -> Image | Missing:
        if file is None:
            reason = self._words.gettext("{name}: no picture was captured.")
            return Missing(reason.format(name=role))
        return self._evidence.picture(file, role)

    def _outputs(self, step: Step, calls: Sequence[Call]) -> Iterator[Block]:
        paired = {file.id for file in (step.before, step.after) if file}
        folded = 0
        for call in calls:
            visual = is_visual(call)
            if output := call_output(call, self._words):
                yield Text(output, "code")
            uneventful = visual and call.outcome == "completed" and call.attempt == 1
            for file in call.evidence:
                if file.id in paired:
                    continue
                if uneventful and self._is_passing_glance(file):
                    folded += 1
                else:
                    yield from self._evidence.blocks(file, excerpt=not visual)
        if folded:
            note = self._words.ngettext(
                "{count} more picture of this step is kept with the task.",
                "{count} more pictures of this step are kept with the task.",
                folded,
            )
            yield Text(note.format(count=folded), tone="muted")

    def _is_passing_glance(self, file: Evidence) -> bool:
        """Whether it is a sound picture taken on the way, with no mark and no check on it."""
        cited = not self._evidence.cited.isdisjoint((file.id, file.call_id))
        asked_for = file.kind != "image" or file.role == "output"
        marked = "point" in file.metadata
        return not (cited or asked_for or marked or file.flaw or self._evidence.fault(file))


def _repeat_key(call: Call) -> object:
    """Equal for auxiliary calls that would read the same. A retry or failure stands alone."""
    if not call.auxiliary:
        return call.id
    return call.package, call.tool, call.arguments, call.source, call.summary, call.verified
