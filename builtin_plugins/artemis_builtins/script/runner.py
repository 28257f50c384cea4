"""Carries out a script, one timeline step for each of its steps."""

from typing import Any

from artemis_builtins.script.endings import Ended, incomplete
from artemis_builtins.script.references import fill
from artemis_builtins.script.results import MISSING, look_up, mismatches, names_outcome, show
from artemis_builtins.script.scalars import typed
from artemis_builtins.script.steps import Step, describe, parse
from artemis_hookspecs import Call, Check, Run, Verdict


class Script:
    _last_call: Call

    def __init__(self, run: Run) -> None:
        self._run = run
        self._steps = parse(run.case.steps)
        self._saved: dict[str, Any] = {}
        self._checks: list[Check] = []

    def run(self) -> Verdict:
        for number, step in enumerate(self._steps, 1):
            with self._run.step(step.title) as open_step:
                try:
                    self._perform(step, number, open_step.id)
                except Ended as ending:
                    open_step.fail(ending.reason)
                    reason = f"step {number} ({step.title}): {ending.reason}"
                    return Verdict(ending.outcome, reason, tuple(self._checks))
        if not self._checks:
            return Verdict("unverified", "every step ran, but the case has no `expect`")
        return Verdict("passed", checks=tuple(self._checks))

    def _perform(self, step: Step, number: int, step_id: str) -> None:
        if step.verb == "call":
            self._call(step, self._steps[number] if number < len(self._steps) else None)
        elif step.checks_call:
            self._check_result(step, step_id)
        elif not step.visual:
            self._run.wait(step.body["seconds"])
        else:
            raise Ended("blocked", f"`{step.verb}` is not available")

    def _call(self, step: Step, following: Step | None) -> None:
        package, tool = step.tool
        arguments = fill(step.arguments, self._saved)
        if declared := self._run.tools(package).get(tool):
            arguments = typed(arguments, declared.parameters)
        call = self._last_call = self._run.call(package, tool, arguments)
        foreseen = following and following.checks_call and names_outcome(following.body, call)
        if call.outcome != "completed" and not foreseen:
            raise incomplete(call, failed="failed")
        self._save_from_result(step)

    def _check_result(self, step: Step, step_id: str) -> None:
        call = self._last_call
        detail = "; ".join(mismatches(step.body, call, self._saved))
        self._checks.append(
            Check(
                step.name or f"{call.package}.{call.tool}: {describe(step.body)}",
                "failed" if detail else "passed",
                call.source,
                (call.id,),
                detail,
                step_id,
            )
        )
        if detail:
            raise Ended("failed", detail)
        self._save_from_result(step)

    def _save_from_result(self, step: Step) -> None:
        for name, path in step.save.items():
            self._saved[name] = look_up(self._last_call.data, path)
            if self._saved[name] is MISSING:
                seen = show(self._last_call.data)
                raise Ended("failed", f"expected a value at {path} to save, saw {seen}")
