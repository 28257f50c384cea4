"""The timeline of one task."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from artemis_builtins.report.evidence import EXCERPT_LENGTH, EvidenceBlocks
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
    Text,
    Tone,
)

_VISUAL_SOURCES = ("desktop", "android", "visual")
_ARGUMENTS_LENGTH = 600
# No step or call is `good`: that it ran says nothing about the case.
_STEP_TONES: Mapping[str, Tone] = {"failed": "bad", "interrupted": "warning"}
_CALL_TONES: Mapping[str | None, Tone] = {"completed": "plain", "failed": "bad"}


class StepBlocks:
    def __init__(self, evidence: EvidenceBlocks, words: Wording) -> None:
        self._evidence = evidence
        self._words = words

    def of(self, step: Step) -> Iterator[Block]:
        words, _ = self._words, self._words.gettext
        tone = _STEP_TONES.get(step.status)
        number = _("Step {number}").format(number=step.number)
        yield Text(joined(number, step.name), "heading", tone or "plain")
        state = words.label("step", step.status)
        took = step.ended_at and duration(step.started_at, step.ended_at)
        overview = joined(words.source(step.source), state, took)
        yield Text(lines(overview, step.error), tone=tone or "muted")
        if step.calls:
            yield Table(
                [_("Source"), _("Action"), _("Result"), _("Duration")],
                [self._row(list(calls)) for _key, calls in groupby(step.calls, _repeat_key)],
                widths=(9.5, 46, 34.5, 10),
            )
        if step.before or step.after:
            before = self._picture(step.before, _("Before"))
            yield BeforeAfter(before, self._picture(step.after, _("After")))
        elif step.source and step.source.kind in _VISUAL_SOURCES:
            yield Missing(_("No before or after picture was captured."))
        yield from self._outputs(step)

    def _row(self, repeats: Sequence[Call]) -> list[str | Label]:
        words, _ = self._words, self._words.gettext
        call = repeats[-1]
        action = joined(
            f"{call.package}.{call.tool}" + (f" × {len(repeats)}" if len(repeats) > 1 else ""),
            call.attempt > 1 and _("Attempt {number}").format(number=call.attempt),
        )
        arguments = ", ".join(f"{name}: {_json(value)}" for name, value in call.arguments.items())
        verified = call.outcome == "completed" and call.verified
        outcome = words.label("outcome", "verified" if verified else call.outcome)
        error = call.error and joined(call.error.code, call.error.message)
        result = lines(outcome, words.shortened(call.summary, EXCERPT_LENGTH), error)
        return [
            words.source(call.source),
            lines(action, words.shortened(arguments, _ARGUMENTS_LENGTH)),
            Label(result, _CALL_TONES.get(call.outcome, "warning")),
            duration(repeats[0].started_at, call.ended_at),
        ]

    def _picture(self, file: Evidence | None, role: str) -> Image | Missing:
        if file is None:
            reason = self._words.gettext("{name}: no picture was captured.")
            return Missing(reason.format(name=role))
        return self._evidence.picture(file, role)

    def _outputs(self, step: Step) -> Iterator[Block]:
        paired = {file.id for file in (step.before, step.after) if file}
        folded = 0
        for call in step.calls:
            visual = call.source.kind in _VISUAL_SOURCES or any(f.view for f in call.evidence)
            if call.data and not visual:
                yield Text(self._words.shortened(_data(call.data), EXCERPT_LENGTH), "code")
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


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _data(data: Mapping[str, object]) -> str:
    return "\n".join(
        f"{name}: {value.rstrip() if isinstance(value, str) else _json(value)}"
        for name, value in data.items()
    )
