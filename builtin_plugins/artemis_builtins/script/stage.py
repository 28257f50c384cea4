"""Carries out steps one at a time, and keeps what each leaves for the next."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import evolve

from artemis_builtins.script.actions import perform, picture_name
from artemis_builtins.script.conditions import Condition
from artemis_builtins.script.endings import Ended, Misfit, incomplete
from artemis_builtins.script.observation import Observation, sight_of
from artemis_builtins.script.prepare import checked_step
from artemis_builtins.script.references import fill, leaves
from artemis_builtins.script.results import (
    MISSING,
    Mismatch,
    look_up,
    mismatches,
    names_outcome,
    show,
)
from artemis_builtins.script.scalars import typed
from artemis_builtins.script.schema import DEVICES
from artemis_builtins.script.screen import Closed, Screen
from artemis_builtins.script.secrecy import UNSAID
from artemis_builtins.script.selectors import selector_for
from artemis_builtins.script.steps import Position, Step, describe, kind_of
from artemis_builtins.script.watching import watch
from artemis_hookspecs import (
    Assess,
    Call,
    Check,
    Judge,
    OpenStep,
    Performed,
    Run,
    Sight,
    UnavailableError,
)


class Stage:
    _last_call: Call

    def __init__(self, run: Run, assess: Assess | None = None) -> None:
        self._run, self._assess = run, assess
        self._position = Position(kind_of(run.case.device))
        self._saved: dict[str, Any] = {}
        self._check: Check | None = None
        self._foregone = False
        self._number = 0
        self._screens = {
            device: Screen(run, package, takes_front=device == "android")
            for device, package in DEVICES.items()
        }

    @property
    def device(self) -> str:
        return self._position.device

    def perform(self, step: Mapping[str, Any], within: OpenStep | None = None) -> Performed:
        position = evolve(self._position, saved=frozenset(self._saved))
        parsed = position.read(checked_step(self._run, step, position))
        if within:
            return self._attempt(parsed, within.id)
        return self.record(parsed)

    def record(self, step: Step, following: Step | None = None) -> Performed:
        """As a step of the timeline. The `following` one may foresee that its call goes wrong."""
        with self._run.step(step.title) as open_step:
            performed = self._attempt(step, open_step.id, following)
            if performed.ending:
                open_step.fail(performed.reason)
            return performed

    def look(self, *, fresh: bool = False) -> Sight | None:
        try:
            seen = self._screens[self.device].latest(fresh=fresh)
        except Closed:
            return None
        except Ended as ending:
            raise UnavailableError(ending.reason) from None
        return sight_of(seen)

    def selector(self, sight: Sight, index: int, *, by_words: bool = True) -> Mapping[str, Any]:
        seen = Observation(sight.call)
        return selector_for(seen, seen.controls[index], by_words=by_words)

    def _attempt(self, step: Step, step_id: str, following: Step | None = None) -> Performed:
        self._number += 1
        self._check, self._foregone, ending = None, False, None
        try:
            self._perform(step, following, step_id)
        except Ended as ended:
            ending = ended
        self._position = self._position.after(step)
        return Performed(
            title=step.title,
            ending=ending.outcome if ending else None,
            reason=ending.reason if ending else "",
            check=self._check,
            foregone=self._foregone,
            call=self._last_call if step.verb == "call" else None,
            misfit=isinstance(ending, Misfit),
            unclear=bool(ending and ending.unclear),
        )

    def _perform(self, step: Step, following: Step | None, step_id: str) -> None:
        if step.verb == "call":
            for screen in self._screens.values():
                screen.disturb()
            self._call(step, following)
        elif step.verb == "device":
            self._screens[step.device].disturb()
        elif step.verb == "judge":
            self._judge(step, step_id)
        elif step.checks_call:
            self._check_result(step, step_id)
        elif not step.visual:
            self._run.wait(step.body["seconds"])
            for screen in self._screens.values():
                screen.age()
        else:
            self._use_screen(step, step_id)

    def _use_screen(self, step: Step, step_id: str) -> None:
        screen = self._screens[step.device]
        body = fill(step.body, self._saved, keep_types=False)
        for at, text in leaves(body):
            if at[-1] in ("text", "name", "title", "id") and text == "":
                raise Ended("failed", f"expected a saved value for `{at[-1]}`, but it is empty")
        timeout = self._run.setting("script.timeout") if step.timeout is None else step.timeout
        if step.verb == "expect":
            self._check_screen(step, body, timeout, step_id)
        elif step.verb == "wait":
            if unmet := watch(screen, body, timeout, settle=0).unmet:
                raise Misfit("failed" if unmet.certain else "blocked", unmet.reason)
        elif step.verb == "screenshot":
            screen.save_picture(picture_name(body["name"], self._number))
        else:
            perform(screen, step.verb, body, timeout)

    def _check_screen(self, step: Step, condition: Condition, timeout: float, step_id: str) -> None:
        settle = condition.get("for", self._run.setting("script.settle"))
        screen = self._screens[step.device]
        sighting = watch(screen, condition, timeout, settle)
        call, picture, unmet = sighting.seen.call, sighting.seen.picture, sighting.unmet
        check = Check(
            step.name or step.title,
            "passed" if unmet is None else "failed" if unmet.certain else "unverified",
            call.source,
            (call.id, picture.id) if picture else (call.id,),
            unmet.reason if unmet else "",
            step_id,
            _video(step, screen.input_at or call.started_at, call),
        )
        self._foregone = sighting.foregone
        self._record(check)
        for name, part in step.save.items():
            value = getattr(sighting.control, part)
            if value is None or (value.endswith("\ufffd") and not sighting.seen.complete):
                raise Ended("unverified", "the control has no value that can be read whole to save")
            self._saved[name] = self._run.mask(value)

    def _judge(self, step: Step, step_id: str) -> None:
        self._assess = self._assess or self._run.host.get(Judge).open(self._run)
        claim = fill(step.body["claim"], self._saved, keep_types=False)
        evidence: Call | Sight
        if step.checks_call:
            evidence = self._last_call
        else:
            # A model is asked once, so the application first gets its time to react.
            self._run.wait(self._run.setting("script.settle"))
            evidence = sight_of(self._screens[step.device].observe())
        self._record(evolve(self._assess(claim, evidence), step_id=step_id))

    def _record(self, check: Check) -> None:
        self._check = check
        if check.outcome != "passed":
            raise Ended(check.outcome, check.detail)

    def _call(self, step: Step, following: Step | None) -> None:
        package, tool = step.tool
        arguments = fill(step.arguments, self._run.reveal(self._saved))
        if declared := self._run.tools(package).get(tool):
            arguments = typed(arguments, declared.parameters)
        call = self._last_call = self._run.call(package, tool, arguments)
        foreseen = following and following.checks_call and names_outcome(following.body, call)
        if call.outcome != "completed" and not foreseen:
            raise incomplete(call, failed="failed")
        self._save_from_result(step)

    def _check_result(self, step: Step, step_id: str) -> None:
        call = self._last_call
        found = self._mismatches(step, call)
        disproved = any(mismatch.certain for mismatch in found)
        self._record(
            Check(
                step.name or f"{call.package}.{call.tool}: {describe(step.body)}",
                "failed" if disproved else "unverified" if found else "passed",
                call.source,
                (call.id, *(file.id for file in call.evidence if file.source == call.source)),
                "; ".join(mismatch.reason for mismatch in found),
                step_id,
                _video(step, call.started_at, call),
            )
        )
        self._save_from_result(step)

    def _mismatches(self, step: Step, call: Call) -> list[Mismatch]:
        reveal = self._run.reveal
        real = evolve(
            call,
            arguments=reveal(call.arguments),
            summary=reveal(call.summary),
            data=reveal(call.data),
            error=call.error and evolve(call.error, message=reveal(call.error.message)),
        )
        # Decided on the real text, but explained with the masked one, which is safe to cut short.
        if not (found := list(mismatches(reveal(step.body), real, reveal(self._saved)))):
            return []
        reasons = "; ".join(each.reason for each in mismatches(step.body, call, self._saved))
        return [Mismatch(reasons or UNSAID, any(each.certain for each in found))]

    def _save_from_result(self, step: Step) -> None:
        for name, path in step.save.items():
            self._saved[name] = look_up(self._last_call.data, path)
            if self._saved[name] is MISSING:
                seen = show(self._last_call.data)
                raise Ended("failed", f"expected a value at {path} to save, saw {seen}")


def _video(step: Step, start: datetime, last: Call) -> tuple[datetime, datetime] | None:
    return (start, last.ended_at or start) if step.body.get("video") else None
