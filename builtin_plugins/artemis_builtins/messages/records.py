"""Which texts of a task's record are the host's own, and so are translated."""

from collections.abc import Collection

from attrs import evolve

from artemis_builtins.messages.templates import Templates
from artemis_hookspecs import Call, Event, SentenceKind, Step, Task, TaskRecord

_TOLD_IN = {"task.warning": "message", "resource.quarantined": "reason"}


def kind_of_reason(task: Task, modes: Collection[str]) -> SentenceKind:
    """`modes` are the host's. Why a test failed or was skipped is for its own runner to say."""
    its_own = task.status in ("failed", "skipped") or task.verdict == "failed"
    return "frame" if its_own and task.mode not in modes else "sentence"


class RecordWording:
    def __init__(self, task: TaskRecord, templates: Templates, modes: Collection[str]) -> None:
        self._task, self._templates, self._modes = task, templates, modes
        self._ran_here = task.mode in modes
        written = (step.get("name") for step in task.case.steps)
        self._written = {name for name in written if isinstance(name, str)}
        self._kept = frozenset(it for it in self._written if templates.translate(it, "step") != it)

    def record(self) -> TaskRecord:
        task, said = self._task, self._said
        return evolve(
            task,
            reason=said(task.reason, kind_of_reason(task, self._modes)),
            steps=tuple(map(self._step, task.steps)),
            checks=tuple(
                evolve(it, description=self._name(it.description), detail=said(it.detail))
                for it in task.checks
            ),
            gaps=tuple(evolve(gap, reason=said(gap.reason)) for gap in task.gaps),
            events=tuple(map(self._event, task.events)),
        )

    def _said(self, text: str, kind: SentenceKind = "sentence") -> str:
        return self._templates.translate(text, kind, self._kept)

    def _either(self, text: str, kind: SentenceKind) -> str:
        translated = self._said(text, kind)
        return self._said(text) if translated == text else translated

    def _name(self, name: str) -> str:
        if name in self._written:
            return name
        # Without a package no verb was carried out: `click the link` is another runner's name.
        return self._either(name, "step") if self._task.pins else self._said(name)

    def _step(self, step: Step) -> Step:
        # Another runner's step is the host's only where it had the host call a tool.
        if self._ran_here or not all(call.is_attachment for call in step.calls):
            name, error = self._name(step.name), self._said(step.error)
        else:
            name, error = self._said(step.name, "frame"), step.error
        calls = tuple(map(self._call, step.calls))
        if (name, error, calls) == (step.name, step.error, step.calls):
            return step
        return evolve(step, name=name, error=error, calls=calls)

    def _call(self, call: Call) -> Call:
        summary = self._either(call.summary, "summary")
        if call.error is None and summary == call.summary:
            return call
        kind: SentenceKind = "frame" if call.is_attachment else "sentence"
        error = call.error and evolve(call.error, message=self._said(call.error.message, kind))
        return evolve(call, summary=summary, error=error)

    def _event(self, event: Event) -> Event:
        if (key := _TOLD_IN.get(event.kind)) and isinstance(text := event.data.get(key), str):
            say = self._either if self._ran_here or self._task.pins else self._said
            return evolve(event, data={**event.data, key: say(text, "frame")})
        return event
