"""Carries out a script, one timeline step for each of its steps."""

from itertools import zip_longest

from artemis_builtins.script.stage import Stage
from artemis_builtins.script.steps import Position, kind_of, parse
from artemis_hookspecs import Check, Run, Verdict


def run_script(run: Run) -> Verdict:
    stage, steps = Stage(run), parse(run.case.steps, Position(kind_of(run.case.device)))
    checks: list[Check] = []
    for number, (step, following) in enumerate(zip_longest(steps, steps[1:]), 1):
        performed = stage.record(step, following)
        checks += [performed.check] if performed.check else []
        if performed.ending:
            reason = f"step {number} ({step.title}): {performed.reason}"
            return Verdict(performed.ending, reason, tuple(checks))
    if not checks:
        return Verdict("unverified", "every step ran, but the case has no `expect`")
    return Verdict("passed", checks=tuple(checks))
