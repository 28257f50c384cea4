"""Runs a prompt case: from its script if it has one, and otherwise with the model."""

from artemis_builtins.agent.actor import Actor
from artemis_builtins.agent.asking import Asker, Halt
from artemis_builtins.agent.course import Course
from artemis_builtins.agent.goals import Exploration, Goal, Plan
from artemis_builtins.agent.guidance import Inbox
from artemis_builtins.agent.judging import ModelJudge
from artemis_builtins.agent.keeping import Script, fingerprint, keep, script_for
from artemis_builtins.agent.replaying import replay
from artemis_hookspecs import Run, Scripts, Verdict


def run_prompt(run: Run) -> Verdict:
    asker, inbox, mode = Asker(run), Inbox(run), run.case.mode
    judge = ModelJudge(run, asker)
    course = Course(run, run.host.get(Scripts).stage(run, judge.assess))
    actor = Actor(run, course, asker, inbox)
    script = script_for(run.host, run.case) if run.setting("agent.replay") else None
    try:
        if script:
            run.note("agent.replay", origin=script.origin)
            raise replay(run, course, script.moves, actor, inbox)
        if mode == "pro":
            actor.pursue(Plan(run, course, asker, judge))
        actor.pursue((Exploration if mode == "explore" else Goal)(run, course))
    except Halt as halt:
        verdict = course.verdict(halt.outcome, halt.reason)
    if mode == "explore":
        return _of_exploration(verdict)
    if verdict.outcome != "passed":
        return verdict
    obstacle, same = course.obstacle, script is not None and course.script == script.moves
    origin = script.origin if script and same else run.task_id
    keep(run, Script(fingerprint(run.case), origin, course.script, obstacle))
    if script is None:
        return verdict
    how = "replayed" if same else "replayed and repaired"
    return course.verdict("passed", f"{how}: the script of task {script.origin}")


def _of_exploration(verdict: Verdict) -> Verdict:
    """It fails on a defect, and never passes."""
    defects = [check.description for check in verdict.checks if check.outcome == "failed"]
    count = len(verdict.checks)
    reason = f"{count or 'no'} finding{'s' * (count != 1)}; {verdict.reason}"
    return Verdict("failed" if defects else verdict.outcome, reason, verdict.checks)
