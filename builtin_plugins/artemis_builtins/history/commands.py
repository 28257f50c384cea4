"""`artemis history`."""

from artemis_builtins.history.comparing import Comparison
from artemis_builtins.history.questions import CaseHistory, History
from artemis_hookspecs import Invocation

_LONGEST_REASON = 80


def case(invocation: Invocation) -> None:
    history = History(invocation.host.tasks).case(invocation.args.case_id)
    invocation.show(history, lambda: _runs(invocation, history))


def flaky(invocation: Invocation) -> None:
    cases = History(invocation.host.tasks).flaky(invocation.args.batch)
    headers = "CASE", "TITLE", "FAILED", "RUNS, OLDEST FIRST", "LAST RUN"
    rows = (
        (it.case_id, it.title, f"{it.failures}/{len(it.passes)}", it.marks, it.task_id)
        for it in cases
    )
    invocation.show(
        cases, lambda: invocation.table(headers, rows) if cases else "No case is flaky."
    )


def compare(invocation: Invocation) -> None:
    args = invocation.args
    comparison = History(invocation.host.tasks).comparison(args.batch, args.earlier)
    invocation.show(comparison, lambda: _changes(invocation, comparison))


def failures(invocation: Invocation) -> None:
    groups = History(invocation.host.tasks).failures(invocation.args.batch)
    rows = ((len(it.tasks), len(it.case_ids), it.tasks[0].id, it.pattern) for it in groups)
    headers, none = (
        ("TASKS", "CASES", "FOR EXAMPLE", "REASON"),
        "There is no failure with a reason.",
    )
    invocation.show(groups, lambda: invocation.table(headers, rows) if groups else none)


def _runs(invocation: Invocation, history: CaseHistory) -> str:
    rows = [
        (
            task.id,
            task.batch_id or "",
            task.round,
            f"{(task.started_at or task.created_at).astimezone():%Y-%m-%d %H:%M}",
            task.standing,
            task.reason.strip().partition("\n")[0][:_LONGEST_REASON],
        )
        for task in history.runs
    ]
    lines = [invocation.table(("TASK", "BATCH", "ROUND", "WHEN", "RESULT", "REASON"), rows)]
    if history.total > len(rows):
        lines.append(f"These are the latest {len(rows)} of {history.total} runs.")
    if history.flaky:
        lines.append(f"It is flaky: {history.flaky.marks}")
    return "\n".join(lines)


def _changes(invocation: Invocation, comparison: Comparison) -> str:
    kinds = {
        "newly failing": comparison.newly_failing,
        "still failing": comparison.still_failing,
        "not confirmed": comparison.unconfirmed,
        "fixed": comparison.fixed,
    }
    rows = [
        (kind, it.case_id, it.title, it.before or "-", it.now or "-", it.task_id or "")
        for kind, changes in kinds.items()
        for it in changes
    ]
    counts = {kind: len(changes) for kind, changes in kinds.items()} | {
        "otherwise passing": comparison.passing,
        "with no result in either": comparison.other,
        "not in this batch": comparison.absent,
    }
    totals = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count) or "no cases"
    lines = [f"{comparison.later.id} compared with {comparison.earlier.id}: {totals}"]
    if comparison.later.deleted or comparison.earlier.deleted:
        lines.append("Tasks were deleted from one of the two, so the comparison is incomplete.")
    if rows:
        lines.append(invocation.table(("CHANGE", "CASE", "TITLE", "EARLIER", "NOW", "TASK"), rows))
    return "\n".join(lines)
