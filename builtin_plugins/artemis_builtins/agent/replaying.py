"""Runs a kept script, and hands a step that no longer fits to the model."""

from collections.abc import Iterable, Mapping, Sequence

from artemis_builtins.agent import instructions, tools
from artemis_builtins.agent.actor import Actor
from artemis_builtins.agent.asking import Halt, Purpose, Slip
from artemis_builtins.agent.auditing import Auditor
from artemis_builtins.agent.course import Course
from artemis_builtins.agent.goals import Arguments, Goal
from artemis_builtins.agent.guidance import Inbox
from artemis_builtins.agent.moves import Move
from artemis_builtins.agent.showing import one_line
from artemis_hookspecs import N_, ModelTool, Performed, Run

_STEPS_SHOWN = 30
_CHANGED_TOOL = {"unknown_tool", "invalid_arguments", "package_not_pinned"}


class Resumed(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


class Repair(Goal):
    """The model may act and skip actions. Every check that is left still runs as it was written."""

    purpose: Purpose = "repair"
    instructions = instructions.REPAIR
    label = "repair: "

    def __init__(
        self, run: Run, course: Course, auditor: Auditor, script: Sequence[Move], at: int, why: str
    ) -> None:
        super().__init__(run, course, auditor)
        self._script, self._at, self._why = script, at, why
        ahead = (index for index in range(at, len(script)) if script[index].checks)
        self._furthest = next(ahead, len(script))

    def tools(self, *, screen: bool, results: bool) -> Iterable[ModelTool]:
        offered = super().tools(screen=screen, results=results)
        return [*(tool for tool in offered if tool.name in ("remember", "finish")), tools.RESUME]

    def briefing(self) -> str:
        ahead = self._script[self._at : self._at + _STEPS_SHOWN]
        return "\n".join(
            [
                "# Script (data)",
                f"It stopped before step {self._at + 1}: {one_line(self._why, 600)}",
                *(
                    f"{number}. {one_line(f'{move.title} {move.action}', 400)}"
                    for number, move in enumerate(ahead, self._at + 1)
                ),
            ]
        )

    def use(self, tool: str, given: Arguments) -> bool:
        if tool == "resume":
            if not self._at < given["step"] <= self._furthest + 1:
                limits = f"from {self._at + 1} to {self._furthest + 1}"
                raise Slip(f"resume at a step {limits}; no check can be skipped")
            raise Resumed(given["step"] - 1)
        if tool == "finish" and given["outcome"] == "passed":
            raise Slip("only the script's checks can pass the case; `resume` it")
        saved = {name for move in self._course.script for name in move.step.get("save", ())}
        saved -= set(self._script[self._at].step.get("save", ()))
        if tool == "remember" and given["name"] in saved:
            raise Slip("that value is kept already; replacing it would change the script's checks")
        return super().use(tool, given)


def replay(
    run: Run, course: Course, script: Sequence[Move], actor: Actor, auditor: Auditor, inbox: Inbox
) -> Halt:
    at = 0
    while at < len(script):
        following = script[at + 1] if at + 1 < len(script) else None
        why = (
            N_("a person gave guidance") if inbox.waiting() else _try(course, script[at], following)
        )
        if not why:
            at += 1
            continue
        run.note("agent.repair", step=at + 1, title=script[at].title, why=why)
        try:
            actor.pursue(Repair(run, course, auditor, script, at, why))
        except Resumed as resumed:
            at = resumed.position
            course.log(f"resume at step {at + 1}", "ok")
            run.note("agent.resumed", step=at + 1)
    # The checks are the same, but they may hold with no thanks to what the repair did or skipped.
    gap = "" if course.amounts_to(script) else auditor.gap()
    return Halt("unverified", f"after a repair, {gap}") if gap else Halt("passed", "")


def _try(course: Course, move: Move, following: Move | None) -> str:
    """Why the model must take over, if so."""
    expected = following.step.get("expect") if following else None
    foreseen = expected.get("outcome", "") if isinstance(expected, Mapping) else ""
    try:
        performed = course.perform(move, foreseen=foreseen)
    except Slip as slip:
        return str(slip)
    if performed.ending is None:
        return ""
    if _is_repairable(performed, following):
        return performed.reason
    raise Halt(performed.ending, f"{move.title}: {performed.reason}")


def _is_repairable(performed: Performed, following: Move | None) -> bool:
    """A check that failed has ended the task already, so one that is left could not be decided."""
    if (call := performed.call) is None:
        return performed.misfit or performed.check is not None
    if call.error and call.error.code in _CHANGED_TOOL:
        return True
    is_checked = following is not None and following.checks == "result"
    return not is_checked and call.side_effects == "none"
