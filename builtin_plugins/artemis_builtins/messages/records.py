"""Which texts of a task's record are the host's own, and so are translated."""

from attrs import evolve

from artemis_builtins.messages.templates import Templates
from artemis_hookspecs import Call, Event, Step, TaskRecord

_TOLD_IN = {"task.warning": "message", "resource.quarantined": "reason"}


class RecordWording:
    def __init__(self, task: TaskRecord, templates: Templates) -> None:
        self._task, self._templates = task, templates
        written = (step.get("name") for step in task.case.steps)
        self._written = {name for name in written if isinstance(name, str)}
        self._kept = frozenset(it for it in self._written if templates.translate(it, "step") != it)

    def record(self) -> TaskRecord:
        task, said = self._task, self._said
        return evolve(
            task,
            reason=said(task.reason),
            steps=tuple(map(self._step, task.steps)),
            checks=tuple(
                evolve(it, description=self._name(it.description), detail=said(it.detail))
                for it in task.checks
            ),
            gaps=tuple(evolve(gap, reason=said(gap.reason)) for gap in task.gaps),
            events=tuple(map(self._event, task.events)),
        )

    def _said(self, text: str) -> str:
        return self._templates.translate(text, "sentence", self._kept)

    def _name(self, name: str) -> str:
        if name in self._written:
            return name
        # Without a package no verb was carried out: `click the link` is another runner's name.
        as_step = self._templates.translate(name, "step") if self._task.pins else name
        return self._said(name) if as_step == name else as_step

    def _step(self, step: Step) -> Step:
        name, error = self._name(step.name), self._said(step.error)
        calls = tuple(map(self._call, step.calls))
        if (name, error, calls) == (step.name, step.error, step.calls):
            return step
        return evolve(step, name=name, error=error, calls=calls)

    def _call(self, call: Call) -> Call:
        summary = self._name(call.summary)
        if call.error is None and summary == call.summary:
            return call
        error = call.error and evolve(call.error, message=self._said(call.error.message))
        return evolve(call, summary=summary, error=error)

    def _event(self, event: Event) -> Event:
        if (key := _TOLD_IN.get(event.kind)) and isinstance(event.data.get(key), str):
            return evolve(event, data={**event.data, key: self._said(event.data[key])})
        return event
