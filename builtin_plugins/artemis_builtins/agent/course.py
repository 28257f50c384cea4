"""What a task has done so far: its checks, what is on show, and the script that it amounts to."""

import json
from collections import deque
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from artemis_builtins.agent.asking import Halt, Slip
from artemis_builtins.agent.moves import Move
from artemis_builtins.agent.showing import one_line, quoted
from artemis_hookspecs import (
    N_,
    Call,
    Check,
    InputError,
    Judgement,
    Performed,
    Run,
    Scripts,
    Sight,
    Stage,
    UnavailableError,
    Verdict,
)

_HISTORY = 30
_PASSIVE = {"wait", "expect", "judge", "device", "window", "scroll"}


@frozen
class Deed:
    """A step that was tried, as the auditor reads it."""

    what: str
    result: str
    is_check: bool


class Course:
    def __init__(self, run: Run, stage: Stage) -> None:
        self._run, self.stage = run, stage
        self._checks: list[Check] = []
        self._after_call = False
        self._incomplete: tuple[Move, Performed] | None = None
        self._unclear: set[str] = set()
        self._obstacle = ""
        self.script: list[Move] = []
        self.deeds: list[Deed] = []
        self.acted_last = False
        """Whether an action has come since the last check, and left something to check."""
        self.history: deque[str] = deque(maxlen=_HISTORY)
        self.count = 0
        self.on_show: Sight | Call | None = None
        self.last_seen: Sight | Call | None = None
        """What is on show, or was before its window closed."""
        self.remark = ""
        """Why nothing is on show."""

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(self._checks)

    @property
    def obstacle(self) -> str:
        """Why `script` would not do again what was done, if so."""
        self._settle(None)
        return self._obstacle

    @property
    def proof(self) -> Sight | Call | None:
        """What can back a report of a defect. A blank or covered picture cannot."""
        seen = self.last_seen
        return None if isinstance(seen, Sight) and seen.flaw else seen

    def amounts_to(self, script: Sequence[Move]) -> bool:
        return not self.obstacle and self.script == script

    def verdict(self, outcome: Judgement, reason: str) -> Verdict:
        return Verdict(outcome, reason, self.checks)

    def perform(self, move: Move, label: str = "", *, foreseen: str = "") -> Performed:
        """One step of the timeline. Raises `Slip` if it cannot be tried, `Halt` if a check fails.

        `foreseen` is an outcome of its call that the next step expects.
        """
        if move.action in self._unclear:
            raise Slip("that action may have happened already; find out before you repeat it")
        move = self.aimed(move)
        performed = self._on_timeline(move, label + move.title, foreseen)
        self.log(move.summary, performed.reason or "ok")
        self._after_call |= move.verb == "call"
        self._keep(move, performed)
        self._account_for(move, performed)
        if performed.check and move.checks:
            self.add_check(performed.check)
        elif move.checks and performed.ending == "failed" and self.last_seen:
            raise Halt("failed", f"{move.title}: {performed.reason}")
        return performed

    def look(self) -> None:
        with self._run.step("look at the screen"):
            self._observe(fresh=True)

    def log(self, what: str, result: str) -> None:
        self.count += 1
        self.history.append(f"{self.count}. {one_line(what, 400)} => {one_line(result, 400)}")

    def add_check(self, check: Check) -> None:
        """One that could not be decided gives way to a later one of the same claim."""
        self.report(check, replacing=True)
        if check.outcome == "failed":
            raise Halt("failed", f"{check.description}: {check.detail}")

    def report(self, check: Check, *, replacing: bool = False) -> None:
        if replacing:
            undecided = (check.description, "unverified")
            self._checks = [c for c in self._checks if (c.description, c.outcome) != undecided]
        self._checks.append(check)

    def aimed(self, move: Move) -> Move:
        """A check as it is kept. Raises `Slip` if what it is about is not at hand."""
        if not move.checks:
            return move
        if move.checks == "screen":
            source = self.stage.device
        elif isinstance(self.on_show, Call):
            source = self.on_show.package
        else:
            raise Slip("no tool result is on show")
        if move.source not in ("", source):
            raise Slip(f"that check is about {move.source}, but {source} is in use")
        move = evolve(move, source=source)
        if move.checks == "result" or not self._after_call:
            return move
        # After a call, a case file has to say that a check means the screen.
        body = move.step[move.verb]
        if isinstance(body, str):
            body = {"claim" if move.verb == "judge" else "text": body}
        return evolve(move, step={**move.step, move.verb: {**body, "screen": True}})

    def _on_timeline(self, move: Move, title: str, foreseen: str) -> Performed:
        with self._run.step(title) as step:
            try:
                performed = self.stage.perform(move.step, step)
            except InputError as error:
                raise Slip(one_line("; ".join(str(error).splitlines()), 400)) from None
            if performed.call and performed.call.outcome == foreseen:
                performed = evolve(performed, ending=None)
            if performed.ending:
                step.fail(performed.reason)
            if performed.call and not (move.by_position and isinstance(self.on_show, Sight)):
                self.on_show = self.last_seen = performed.call
            elif not self._concerns_result(move):
                self._observe()
        return performed

    def _concerns_result(self, move: Move) -> bool:
        body = move.step[move.verb]
        if move.verb == "wait":
            return not isinstance(self.on_show, Sight) and not isinstance(body, Mapping)
        return move.checks == "result" or (move.verb == "expect" and "data" in body)

    def _observe(self, *, fresh: bool = False) -> None:
        try:
            self.on_show = self.stage.look(fresh=fresh)
            self.remark = "" if self.on_show else self._open_windows()
        except UnavailableError as error:
            self.on_show = self.last_seen = None
            self.remark = f"It cannot be observed: {quoted(str(error))}"
        self.last_seen = self.on_show or self.last_seen
        if self.on_show and fresh:
            self._unclear.clear()

    def _open_windows(self) -> str:
        package = self._run.host.get(Scripts).devices()[self.stage.device]
        windows = self._run.call(package, "find_windows").data.get("windows", ())
        titles = [window.get("title") for window in windows]
        return f"No window is in use. Open windows: {quoted(titles, 2000)}"

    def _keep(self, move: Move, performed: Performed) -> None:
        if performed.unclear:
            self._unclear.add(move.action)
        elif self._found_out(move, performed):
            self._unclear.clear()
        self._settle(move)
        if performed.call and performed.call.outcome != "completed":
            self._incomplete = move, performed
        elif performed.unclear:
            self._obstacle = N_("an action had an unclear outcome")
        elif not performed.ending:
            self.script.append(move)
            if move.by_position:
                self._obstacle = N_("an action was aimed at a position, not at a control")
            elif "[secret " in json.dumps(move.step):
                self._obstacle = N_("a step depends on a secret that is not the case's own")
            if move.verb not in ("call", "wait", "expect", "judge") or move.checks == "screen":
                self._after_call = False

    def _found_out(self, move: Move, performed: Performed) -> bool:
        if performed.call:
            return performed.call.effect == "read"
        return move.verb in _PASSIVE and isinstance(self.on_show, Sight)

    def _account_for(self, move: Move, performed: Performed) -> None:
        result = performed.reason or "ok"
        if move.checks:
            self.acted_last &= bool(performed.ending)
            result += "; it held before the last action too" * performed.foregone
        elif move.verb not in _PASSIVE and not performed.misfit:
            closed = self.on_show is None and self.last_seen is not None
            self.acted_last = not closed
            result += "; no window was left" * closed
        # A check's name is the acting model's claim about it, and would only mislead.
        what = f"on {move.source}: {move.action}" if move.checks else quoted(move.step, 10**6)
        self.deeds.append(Deed(what, result, bool(move.checks)))

    def _settle(self, following: Move | None) -> None:
        """A call that did not complete belongs in the script only if that was expected."""
        if self._incomplete is None:
            return
        (move, performed), self._incomplete = self._incomplete, None
        if following and following.checks == "result" and following.verb == "expect":
            self.script.append(move)
        elif performed.unclear or (following and following.checks == "result"):
            self._obstacle = N_("an action had an unclear outcome")
