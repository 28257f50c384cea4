"""What sets the modes apart: their instructions, their own tools and how they end."""

from collections.abc import Iterable
from typing import Any

from attrs import evolve

from artemis_builtins.agent import instructions, tools
from artemis_builtins.agent.asking import Asker, Halt, Purpose, Slip
from artemis_builtins.agent.auditing import Auditor
from artemis_builtins.agent.consulting import case_text, consult
from artemis_builtins.agent.course import Course, Deed
from artemis_builtins.agent.judging import ModelJudge
from artemis_builtins.agent.moves import Move
from artemis_builtins.agent.showing import Shown, call_of, cited_ids, one_line
from artemis_builtins.agent.translating import Translator
from artemis_hookspecs import Check, ModelTool, Run, Source

Arguments = dict[str, Any]


class Goal:
    """Flash: act and check as the case says."""

    purpose: Purpose = "act"
    instructions = instructions.FLASH
    label = ""
    """What the names of its steps start with."""

    def __init__(self, run: Run, course: Course, auditor: Auditor) -> None:
        self._run, self._course, self._translator = run, course, Translator(course)
        self._auditor = auditor
        self._reminders: set[str] = set()

    def tools(self, *, screen: bool, results: bool) -> Iterable[ModelTool]:
        return [*tools.checking(screen=screen, results=results, planned=False), tools.FINISH]

    def briefing(self) -> str:
        """Its part of what each turn shows."""
        return ""

    def use(self, tool: str, given: Arguments) -> bool:
        """Whether it went well and left the screen as it was. Raises `Halt` to end the task."""
        if tool == "finish":
            raise self._finish(given["outcome"], one_line(given["reason"], 600))
        if tool == "remember":
            return not self._course.perform(self._translator.remember(given), self.label).ending
        return self._check(tool, given)

    def _check(self, tool: str, given: Arguments) -> bool:
        move = self._translator.check(tool, one_line(given.pop("claim"), tools.MAX_CLAIM), given)
        return not self._course.perform(move, self.label).ending

    def _unchecked(self) -> list[str]:
        if not (checks := self._course.checks):
            return ["any result that the case expects"]
        undecided = [f"{c.description} ({c.detail})" for c in checks if c.outcome != "passed"]
        return undecided + ["the effect of the last action"] * self._course.acted_last

    def _finish(self, outcome: str, reason: str) -> Halt:
        course = self._course
        if outcome == "blocked":
            return Halt("blocked", f"the model could not run the case: {reason}")
        if outcome == "failed":
            if (proof := course.proof) is None:
                return Halt("unverified", f"the model has no evidence, but says failed: {reason}")
            source, ids = call_of(proof).source, cited_ids(proof)
            course.report(Check(reason, "failed", source, ids, "the model's own account"))
            return Halt("failed", reason)
        if unchecked := "; ".join(self._unchecked()):
            self._remind("unchecked", f"saying so is not a pass; check first: {unchecked}")
            return Halt("unverified", f"the model says passed, but never showed: {unchecked}")
        if gap := self._auditor.gap():
            self._remind("gap", gap)
            return Halt("unverified", gap)
        return Halt("passed", "")

    def _remind(self, kind: str, reminder: str) -> None:
        """The model gets one chance to make up for each kind of lack."""
        if kind not in self._reminders:
            self._reminders.add(kind)
            raise Slip(reminder)


class Plan(Goal):
    """Pro: the expectations are fixed before acting, and a judge examines each."""

    instructions = instructions.PRO

    def __init__(
        self, run: Run, course: Course, auditor: Auditor, asker: Asker, judge: ModelJudge
    ) -> None:
        super().__init__(run, course, auditor)
        self._judge = judge
        question = Shown(case_text(run.case))
        plan = consult(asker, "plan", instructions.PLAN, tools.PLAN, lambda: question)
        self._steps = [one_line(step, 300) for step in plan["steps"]]
        self._claims = [*dict.fromkeys(" ".join(each.split()) for each in plan["expectations"])]
        self._met: set[str] = set()
        run.note("agent.planned", steps=self._steps, expectations=self._claims)

    def tools(self, *, screen: bool, results: bool) -> Iterable[ModelTool]:
        return [*tools.checking(screen=screen, results=results, planned=True), tools.FINISH]

    def briefing(self) -> str:
        expectations = (
            f"{number}. {claim} ({'met' if claim in self._met else 'to be checked'})"
            for number, claim in enumerate(self._claims, 1)
        )
        steps = (f"- {step}" for step in self._steps)
        return "\n".join(["# Plan", *steps, "Expectations:", *expectations])

    def _check(self, tool: str, given: Arguments) -> bool:
        if not 1 <= (number := given.pop("expectation")) <= len(self._claims):
            raise Slip(f"the plan has no expectation {number}")
        claim = self._claims[number - 1]
        move = self._translator.check(tool, claim, given)
        met = not self._course.perform(move).ending and (tool == "judge" or self._confirm(move))
        self._met |= {claim} if met else set()
        return met

    def _confirm(self, exact: Move) -> bool:
        course, claim = self._course, exact.step["name"]
        if course.last_seen is None:
            return False
        with self._run.step(one_line(f"judge {claim}", 200)) as step:
            check, suffices = self._judge.examine(claim, course.last_seen, exact.action)
            if check.outcome != "passed":
                step.fail(check.detail)
        course.log(f"judge {claim}", "ok" if check.outcome == "passed" else check.detail)
        course.add_check(evolve(check, step_id=step.id))
        if check.outcome == "passed" and not suffices:
            course.script.append(judged := course.aimed(Move({"judge": claim}, exact.checks)))
            course.deeds.append(Deed(judged.action, "ok", is_check=True))
        return check.outcome == "passed"

    def _unchecked(self) -> list[str]:
        return [claim for claim in self._claims if claim not in self._met]

    def _finish(self, outcome: str, reason: str) -> Halt:
        halt = super()._finish(outcome, reason)
        tried = {check.description for check in self._course.checks}
        for claim in self._claims:
            if claim not in tried:
                self._course.report(Check(claim, "unverified", Source("other"), (), "not checked"))
        return halt


class Exploration(Goal):
    """Explore: findings, each with what was on show and the steps that led there."""

    instructions = instructions.EXPLORE

    def tools(self, *, screen: bool, results: bool) -> Iterable[ModelTool]:
        return tools.EXPLORING

    def use(self, tool: str, given: Arguments) -> bool:
        if tool == "finish":
            raise Halt("unverified", one_line(given["reason"], 600))
        course, title = self._course, one_line(given["title"], 200)
        if (proof := course.proof) is None:
            raise Slip("a finding needs a result or a sound picture; `launch` or `look` first")
        if any(check.description == title for check in course.checks):
            raise Slip("that finding is on record already")
        with self._run.step(f"finding: {title}") as step:
            pass
        course.log(f"finding: {title}", "recorded")
        ids = cited_ids(proof)
        expected, actual = (one_line(given[key], 1000) for key in ("expected", "actual"))
        test = self._translator.check("judge", expected, {})
        course.report(
            Check(
                title,
                "failed" if given["severity"] == "defect" else "unverified",
                call_of(proof).source,
                ids,
                f"expected: {expected}; saw: {actual}",
                step.id,
            )
        )
        self._run.note(
            "agent.found",
            **given | {"title": title, "expected": expected, "actual": actual},
            evidence=ids[-1],
            obstacle=course.obstacle,
            route=[move.title for move in course.script],
            steps=[move.step for move in (*course.script, course.aimed(test))],
        )
        return True
