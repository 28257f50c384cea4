"""Changes of a task's status, and what they mean for its steps, calls and resources."""

import json

from artemis_hookspecs import FINISHED, CallError, Receipt, Status, Verdict
from artemis_host.core import Core
from artemis_host.store import dump


def set_status(core: Core, task_id: str, status: Status) -> None:
    with core.store.write() as db:
        db.execute(
            "update tasks set status = ?1, request = nullif(request, ?4),"
            " started_at = coalesce(started_at, case ?1 when 'running' then ?2 end) where id = ?3",
            (status, core.clock.seconds(), task_id, "pause" if status == "paused" else "resume"),
        )
        core.events.record(f"task.{status}", task_id)


def finish(
    core: Core, task_id: str, status: Status, reason: str, verdict: Verdict | None = None
) -> None:
    """End a task, closing whatever it left open. An ended task is never changed again."""
    with core.store.write() as db:
        if core.queries.summary(task_id).status in FINISHED:
            return
        now, outcome = core.clock.seconds(), verdict.outcome if verdict else None
        unanswered = "select * from calls where task_id = ? and receipt is null"
        for call in db.execute(unanswered, (task_id,)).fetchall():
            request = json.loads(call["request"])
            message = f"{request['package']}.{request['tool']} was sent, but no reply was recorded"
            receipt = Receipt(
                "unknown",
                side_effects="possible" if request["effect"] == "write" else "none",
                error=CallError("interrupted", message, reobserve=True),
            )
            db.execute(
                "update calls set receipt = ? where task_id = ? and number = ?",
                (dump(receipt_fields(receipt)), task_id, call["number"]),
            )
            for resource in json.loads(call["at_risk"]):
                quarantine(core, resource, task_id, message)
        db.execute(
            "update steps set status = 'interrupted' where task_id = ? and status = 'running'",
            (task_id,),
        )
        db.execute(
            "update tasks set status = ?, request = null, verdict = ?, conclusion = ?, reason = ?,"
            " ended_at = ? where id = ?",
            (status, outcome, outcome, reason, now, task_id),
        )
        if status == "interrupted":
            # The moment of death is unknown; the last sign of life is the honest end.
            db.execute(
                "update tasks set ended_at = max(started_at, coalesce((select max(coalesce("
                "ended_at, started_at)) from calls where task_id = ?1), 0), coalesce((select max("
                "coalesce(ended_at, started_at)) from steps where task_id = ?1), 0)) where id = ?1",
                (task_id,),
            )
        if verdict and verdict.checks:
            query = "update task_details set checks = ? where task_id = ?"
            db.execute(query, (dump(verdict.checks), task_id))
        db.execute("delete from claims where task_id = ?", (task_id,))
        core.events.record(f"task.{status}", task_id, verdict=outcome, reason=reason)


def quarantine(core: Core, resource: str, task_id: str, reason: str) -> None:
    with core.store.write() as db:
        query = "select 1 from quarantine where resource = ? and released_at is null"
        if not db.execute(query, (resource,)).fetchone():
            db.execute(
                "insert into quarantine (resource, task_id, reason, since) values (?, ?, ?, ?)",
                (resource, task_id, reason, core.clock.seconds()),
            )
            core.events.record("resource.quarantined", task_id, resource=resource, reason=reason)


def receipt_fields(receipt: Receipt) -> dict[str, object]:
    """What is stored of a receipt. Its attachments become evidence rows."""
    names = ("outcome", "verified", "side_effects", "summary", "data", "error")
    return {name: getattr(receipt, name) for name in names}
