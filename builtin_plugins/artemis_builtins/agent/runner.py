"""Runs a prompt case: from its script if it has one, and otherwise with the model."""

from attrs import evolve

from artemis_builtins.agent.actor import Actor
from artemis_builtins.agent.asking import Asker, Halt
from artemis_builtins.agent.auditing import Auditor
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
    actor, auditor = Actor(run, course, asker, inbox), Auditor(run.case, course, asker)
    script = script_for(run) if run.setting("agent.replay") else None
    try:
        if script:
            run.note("agent.replay", origin=script.origin)
            keep(run, script)
            raise replay(run, course, script.moves, actor, auditor, inbox)
        if mode == "pro":
            actor.pursue(Plan(run, course, auditor, asker, judge))
        actor.pursue((Exploration if mode == "explore" else Goal)(run, course, auditor))
    except Halt as halt:
        verdict = course.verdict(halt.outcome, halt.reason)
    if mode == "explore":
        return _of_exploration(verdict)
    if script:
        return _of_replay(run, course, script, verdict)
    # After a failure too, so that no older script passes what the model has just failed.
    if verdict.outcome in ("passed", "failed"):
        obstacle = course.obstacle
        keep(run, Script(fingerprint(run), run.task_id, run.task_id, course.script, obstacle))
    return verdict


def _of_replay(run: Run, course: Course, script: Script, verdict: Verdict) -> Verdict:
    how = "replayed"
    if verdict.outcome == "passed" and not course.amounts_to(script.moves):
        keep(run, evolve(script, origin=run.task_id, moves=course.script, obstacle=course.obstacle))
        how = "replayed and repaired"
    told = f"{how}: the script of task {script.origin}"
    return evolve(verdict, reason=f"{verdict.reason} ({told})" if verdict.reason else told)


def _of_exploration(verdict: Verdict) -> Verdict:
    """It fails on a defect, and never passes."""
    defects = [check.description for check in verdict.checks if check.outcome == "failed"]
    count = len(verdict.checks)
    reason = f"{count or 'no'} finding{'s' * (count != 1)}; {verdict.reason}"
    return Verdict("failed" if defects else verdict.outcome, reason, verdict.checks)
