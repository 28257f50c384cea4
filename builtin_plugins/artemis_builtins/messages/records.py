"""Which texts of a task's record are the host's own, and so are translated."""

from collections.abc import Set

from attrs import evolve

from artemis_builtins.messages.templates import Templates
from artemis_hookspecs import Call, Event, SentenceKind, Step, TaskRecord

_TOLD_IN = {"task.warning": "message", "resource.quarantined": "reason"}
# With the other outcomes, the words are usually the host's: a timeout, a crash or a refusal.
_ANSWERED = ("completed", "failed", "partial")


class RecordWording:
    """`ran_here` unless another runner ran it. `outsiders` are its packages with no catalog."""

    def __init__(
        self, task: TaskRecord, templates: Templates, ran_here: bool, outsiders: Set[str]
    ) -> None:
        self._task, self._templates = task, templates
        self._ran_here, self._outsiders = ran_here, outsiders
        self._checked = {check.step_id for check in task.checks}
        written = (step.get("name") for step in task.case.steps)
        self._written = {name for name in written if isinstance(name, str)}
        answers = (it.error.message for it in task.calls if it.error and self._is_outsiders(it))
        self._kept = frozenset(
            text
            for text in (*self._written, *answers)
            if any(templates.translate(text, kind) != text for kind in ("step", "sentence"))
        )

    def record(self) -> TaskRecord:
        task, said = self._task, self._said
        return evolve(
            task,
            reason=said(task.reason, "sentence" if self._reason_is_ours() else "frame"),
            steps=tuple(map(self._step, task.steps)),
            checks=tuple(
                evolve(it, description=self._name(it.description), detail=said(it.detail))
                for it in task.checks
            ),
            gaps=tuple(evolve(gap, reason=said(gap.reason)) for gap in task.gaps),
            events=tuple(map(self._event, task.events)),
        )

    def _is_outsiders(self, call: Call) -> bool:
        return call.package in self._outsiders and call.outcome in _ANSWERED

    def _is_ours(self, step: Step) -> bool:
        """Another runner's step is, where it had the host call a tool or make a check."""
        own = self._ran_here or step.id in self._checked
        return own or not all(call.is_attachment for call in step.calls)

    def _reason_is_ours(self) -> bool:
        errors = (step.error for step in self._task.steps if step.error and self._is_ours(step))
        return self._ran_here or self._task.reason.endswith(tuple(errors))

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
        if self._is_ours(step):
            name, error = self._name(step.name), self._said(step.error)
        else:
            name, error = self._said(step.name, "frame"), step.error
        calls = tuple(map(self._call, step.calls))
        if (name, error, calls) == (step.name, step.error, step.calls):
            return step
        return evolve(step, name=name, error=error, calls=calls)

    def _call(self, call: Call) -> Call:
        if self._is_outsiders(call):
            return call
        summary = self._either(call.summary, "summary")
        if call.error is None and summary == call.summary:
            return call
        error = call.error and evolve(call.error, message=self._said(call.error.message))
        return evolve(call, summary=summary, error=error)

    def _event(self, event: Event) -> Event:
        if (key := _TOLD_IN.get(event.kind)) and isinstance(text := event.data.get(key), str):
            said = self._said(text, "sentence" if self._ran_here or self._task.pins else "frame")
            return evolve(event, data={**event.data, key: said})
        return event
