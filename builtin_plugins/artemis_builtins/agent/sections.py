"""What a model did in a task, for its page and reports."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from artemis_builtins.agent.guidance import given
from artemis_builtins.agent.keeping import kept_with
from artemis_hookspecs import (
    N_,
    Block,
    Event,
    Facts,
    HostAPI,
    Image,
    Label,
    Messages,
    Section,
    Table,
    Task,
    TaskColumn,
    TaskRecord,
    Text,
    Tone,
)

_PURPOSES = {
    "plan": N_("Planning"),
    "act": N_("Acting"),
    "repair": N_("Repairing"),
    "judge": N_("Judging"),
    "audit": N_("Auditing the checks"),
}
_SEVERITIES = {"defect": N_("Defect"), "concern": N_("Concern")}


def columns(host: HostAPI, tasks: Sequence[Task], language: str) -> list[TaskColumn]:
    _ = host.get(Messages).translations(language).gettext
    manners, tokens = {}, {}
    for task in tasks:
        record = host.tasks.get(task.id, limit=0)
        if record.started_at:
            manners[task.id] = _(_manner(record))
            tokens[task.id] = str(_total(record, "input_tokens") + _total(record, "output_tokens"))
    group = _("Model use")
    return [
        TaskColumn(group, _("How it ran"), manners),
        TaskColumn(group, _("Tokens used"), tokens),
    ]


def _events(task: TaskRecord, kind: str) -> list[Event]:
    return [event for event in task.events if event.kind == kind]


def _total(task: TaskRecord, key: str) -> Any:
    return sum(event.data[key] for event in _events(task, "model.asked"))


def _manner(task: TaskRecord) -> str:
    if _events(task, "agent.repair"):
        return N_("Replay with repairs")
    if _events(task, "agent.replay"):
        return N_("Replay of a script")
    return N_("Script with judged checks") if task.case.steps else N_("Driven by the model")


def _numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


class TaskSections:
    def __init__(self, host: HostAPI, task: TaskRecord, language: str) -> None:
        self._host, self._task = host, task
        self._gettext = host.get(Messages).translations(language).gettext
        self._sentence = partial(host.get(Messages).sentence, language=language)
        self._ends = [step.ended_at for step in task.steps if step.ended_at]

    def all(self) -> list[Section]:
        _ = self._gettext
        sections = [
            Section("findings", _("Exploration findings"), list(self._findings())),
            Section("model", _("Model use"), list(self._use())),
            Section("repairs", _("Repairs to the script"), list(self._repairs())),
            Section("guidance", _("Guidance for the model"), list(self._guidance())),
            Section("plan", _("The model's plan"), list(self._plan())),
            Section("model-turns", _("Questions to the model"), list(self._turns())),
        ]
        return [section for section in sections if section.blocks]

    def _step_at(self, event: Event) -> str:
        """The number of the step that was open then, or else came next."""
        index = bisect_left(self._ends, event.at)
        return str(self._task.steps[index].number) if index < len(self._task.steps) else ""

    def _use(self) -> Iterator[Block]:
        _, task = self._gettext, self._task
        if not task.started_at:
            return
        asked = _events(task, "model.asked")
        facts: dict[str, str | Label] = {_("How it ran"): _(_manner(task))}
        for event in _events(task, "agent.replay"):
            facts[_("Script from task")] = Label(origin := event.data["origin"], task_id=origin)
        facts[_("Model calls")] = str(len(asked))
        if asked:
            facts[_("Models asked")] = ", ".join(dict.fromkeys(e.data["model"] for e in asked))
            facts[_("Tokens used")] = _("{input:,} in ({cached:,} cached), {output:,} out").format(
                input=_total(task, "input_tokens"),
                cached=_total(task, "cached_tokens"),
                output=_total(task, "output_tokens"),
            )
            facts[_("Time in the model")] = f"{_total(task, 'seconds'):.1f} s"
        script = kept_with(self._host, task.id) if task.verdict == "passed" else None
        if script and script.obstacle:
            facts[_("No script was kept")] = Label(_(script.obstacle), "warning")
        elif script and script.origin == task.id:
            facts[_("Steps kept as a script")] = str(len(script.moves))
        yield Facts(facts)

    def _repairs(self) -> Iterator[Block]:
        _, task = self._gettext, self._task
        resumed = [str(event.data["step"]) for event in _events(task, "agent.resumed")]
        rows = [
            [
                f"{event.data['step']}. {self._sentence(event.data['title'], kind='step')}",
                self._sentence(_(event.data["why"])),
                went_on,
            ]
            for event, went_on in zip(_events(task, "agent.repair"), [*resumed, ""], strict=False)
        ]
        if rows:
            headers = [_("Step of the script"), _("Why the model took over"), _("Went on at step")]
            yield Table(headers, rows, (3, 4, 2))

    def _guidance(self) -> Iterator[Block]:
        _ = self._gettext
        rows = [
            [each.text, each.by, _("Read by the model") if each.delivered else _("Not yet read")]
            for each in given(self._host, self._task.id)
        ]
        if rows:
            yield Table([_("What was said"), _("Said by"), _("Delivery")], rows, (5, 1.5, 1.5))

    def _plan(self) -> Iterator[Block]:
        _ = self._gettext
        for event in _events(self._task, "agent.planned"):
            steps, expectations = (_numbered(event.data[key]) for key in ("steps", "expectations"))
            yield Facts({_("Planned steps"): steps, _("Expectations"): expectations})

    def _findings(self) -> Iterator[Block]:
        _ = self._gettext
        files = {file.id: file for call in self._task.calls for file in call.evidence}
        for event in _events(self._task, "agent.found"):
            found: Mapping[str, Any] = event.data
            tone: Tone = "bad" if found["severity"] == "defect" else "warning"
            yield Text(found["title"], "heading")
            yield Facts(
                {
                    _("The model's rating"): Label(_(_SEVERITIES[found["severity"]]), tone),
                    _("What was expected"): found["expected"],
                    _("What was seen"): found["actual"],
                    _("Steps to reproduce"): _numbered(found["route"]),
                }
            )
            if picture := files.get(found["evidence"]):
                yield Image(picture.path, found["title"], picture.id)

    def _turns(self) -> Iterator[Block]:
        _ = self._gettext
        names = {file.id: file.name for file in self._task.files}
        turns: dict[str, str | Label] = {}
        for number, event in enumerate(_events(self._task, "model.asked"), 1):
            asked, step = event.data, self._step_at(event)
            shown = _("shown {file} and a picture") if asked["picture"] else _("shown {file}")
            facts = [
                _("for step {number}").format(number=step) if step else "",
                _("{input_tokens:,} + {output_tokens:,} tokens").format(**asked),
                f"{asked['seconds']:.1f} s",
                shown.format(file=names.get(asked["transcript"], "")),
            ]
            heading = f"{number}. {_(_PURPOSES[asked['purpose']])}"
            turns[heading] = f"{' · '.join(filter(None, facts))}\n{asked['reply']}"
        if turns:
            yield Facts(turns)
