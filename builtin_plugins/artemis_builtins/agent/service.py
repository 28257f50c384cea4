"""The `Prompts` service."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from artemis_builtins.agent.guidance import give, given
from artemis_builtins.agent.keeping import kept_with, overruled
from artemis_builtins.agent.modes import MODES
from artemis_hookspecs import Case, ConflictError, Guidance, HostAPI, Scripts, TaskRecord


class PromptService:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def guide(self, task_id: str, text: str, by: str = "") -> Guidance:
        return give(self._host, task_id, text, by)

    def guidance(self, task_id: str) -> Sequence[Guidance]:
        return given(self._host, task_id)

    def compile(self, task_id: str) -> Sequence[Case]:
        task = self._host.tasks.get(task_id, limit=0)
        refusal = f"task {task.id} ({task.case_id}) has no script"
        if task.mode not in MODES:
            raise ConflictError(f"{refusal} to compile: it did not run from a prompt")
        if task.mode == "explore":
            if not (cases := self._reproductions(task)):
                raise ConflictError(f"{refusal}: it has no finding that a script can reproduce")
            return cases
        if (task.verdict, task.conclusion) != ("passed", "passed"):
            standing = task.verdict if task.conclusion == "passed" else task.conclusion
            raise ConflictError(f"{refusal}: it is {standing or task.status}, not passed")
        if (script := kept_with(self._host, task.id)) is None:
            raise ConflictError(f"{refusal}: none is kept with it; run the case again")
        if other := overruled(self._host, task.case_id, script):
            raise ConflictError(f"{refusal}: a person overruled its checks in task {other.id}")
        if script.obstacle:
            raise ConflictError(f"{refusal}: {script.obstacle}")
        return [self._scripted(task.case, [move.step for move in script.moves])]

    def _reproductions(self, task: TaskRecord) -> list[Case]:
        findings = [event.data for event in task.events if event.kind == "agent.found"]
        return [
            self._scripted(
                evolve(task.case, id=f"{task.case_id}-{number}", title=found["title"], prompt=""),
                found["steps"],
            )
            for number, found in enumerate(findings, 1)
            if not found["obstacle"]
        ]

    def _scripted(self, case: Case, steps: Sequence[Mapping[str, Any]]) -> Case:
        launched = {step["launch"] for step in steps if "launch" in step}
        declared = self._host.get(Scripts).apps(case)
        apps = {name: declared[name] for name in declared if name in {*launched, *case.apps}}
        named_first = [dict(sorted(step.items(), key=_is_not_name)) for step in steps]
        # Its steps bring the packages that they use.
        return evolve(case, mode="script", steps=named_first, apps=apps, plugins=(), origin="")


def _is_not_name(entry: tuple[str, Any]) -> bool:
    return entry[0] != "name"
