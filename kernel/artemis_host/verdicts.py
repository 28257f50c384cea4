"""Holds a runner's verdict to the evidence that its task really has."""

import json
from typing import get_args

from attrs import evolve

from artemis_hookspecs import Check, Judgement, NotFoundError, Source, Verdict
from artemis_host.core import Core
from artemis_host.masking import Mask
from artemis_host.store import dump


def checked(
    core: Core, task_id: str, verdict: Verdict, mask: Mask, own: tuple[Check, ...] = ()
) -> Verdict:
    """The verdict as it may be recorded: never better than its checks, and without secrets.

    `own` are checks that the kernel made itself.
    """
    if not isinstance(verdict, Verdict) or verdict.outcome not in get_args(Judgement):
        raise TypeError(f"a runner must return a Verdict with a known outcome, not {verdict!r}")
    checks = (*(_checked(core, task_id, check, mask) for check in verdict.checks), *own)
    outcome, reason = verdict.outcome, mask.text(verdict.reason)
    if outcome == "passed":
        lacking = [check for check in checks if check.outcome != "passed"]
        if lacking:
            worst = min(lacking, key=lambda check: check.outcome != "failed")
            outcome = "failed" if worst.outcome == "failed" else "unverified"
            reason = f"{worst.description}: {worst.detail}".removesuffix(": ")
        elif not checks:
            outcome, reason = "unverified", "nothing was checked"
    dump(checks)  # What cannot be stored is the runner's fault, and must fail as such.
    return Verdict(outcome, reason, checks)


def _checked(core: Core, task_id: str, check: Check, mask: Mask) -> Check:
    well_formed = isinstance(check.source, Source) and isinstance(check.evidence, tuple | list)
    if not well_formed or check.outcome not in ("passed", "failed", "unverified"):
        raise TypeError(
            f"a check needs a known outcome, a Source and a tuple of ids, not {check!r}"
        )
    if check.outcome == "passed":
        objections = (_objection(core, task_id, check.source, cited) for cited in check.evidence)
        objection = next(filter(None, objections), "") if check.evidence else "it cites no evidence"
        if objection := objection or _missing_video(core, task_id, check):
            check = evolve(check, outcome="unverified", detail=objection)
    return evolve(check, description=mask.text(check.description), detail=mask.text(check.detail))


def _missing_video(core: Core, task_id: str, check: Check) -> str:
    if check.video is None:
        return ""
    (reached, end), resource = check.video, Source(check.source.kind, check.source.resource)
    task = core.queries.get(task_id, limit=0)
    for gap in task.gaps:
        if resource.covers(gap.source) and gap.started_at < end and gap.ended_at > reached:
            return f"the video that it needs has a gap: {gap.reason}"
    for segment in task.segments:
        if resource.covers(segment.source) and segment.started_at <= reached <= segment.ended_at:
            reached = segment.ended_at
            if reached >= end:
                return ""
    return "the video that it needs was not recorded"


def _objection(core: Core, task_id: str, source: Source, cited: str) -> str:
    """Why the cited file or call cannot back a pass, if so."""
    if not cited.startswith(f"{task_id}-"):
        return f"{cited} is not evidence of this task"
    call_id: str | None = cited
    actual: Source | None = None
    if cited.startswith(f"{task_id}-e"):
        try:
            evidence = core.queries.evidence(cited)
        except NotFoundError:
            return f"{cited} is not evidence of this task"
        if evidence.flaw or not evidence.path.is_file():
            return f"{cited} proves nothing: {evidence.flaw or 'its file is missing'}"
        call_id, actual = evidence.call_id, evidence.source
    if call_id:
        with core.store.read() as db:
            call = db.execute(
                "select request, receipt from calls where task_id = ? and number = ?",
                (task_id, call_id.removeprefix(f"{task_id}-c")),
            ).fetchone()
        if call is None:
            return f"{cited} is not evidence of this task"
        receipt = json.loads(call["receipt"] or "{}")
        if receipt.get("outcome", "unknown") == "unknown":
            return f"{cited} proves nothing: the outcome of its call is unknown"
        if not receipt["from_tool"]:
            return f"{cited} proves nothing: it never reached the tool ({receipt['error']['code']})"
        asked = Source(**json.loads(call["request"])["source"])
        actual = actual or evolve(asked, target=receipt["target"])
    assert actual is not None
    if not source.covers(actual):
        return f"{cited} comes from {_named(actual)}, but the check is about {_named(source)}"
    return ""


def _named(source: Source) -> str:
    return f"{source.resource or source.kind} {source.target}".strip()
