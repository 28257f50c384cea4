"""What changed between two batches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from artemis_builtins.history.runs import FAILING, CaseKey, by_case
from artemis_hookspecs import STANDINGS, UNFINISHED, Batch, Standing, TaskFilter, Tasks

_URGENCY = {key: rank for rank, key in enumerate(STANDINGS)}
_NOT_RUN = ("cancelled", "interrupted", *UNFINISHED)


@frozen
class CaseChange:
    """`before` and `now` are keys of `Batch.counts`, or None where a batch lacks the case."""

    case_id: str
    title: str
    before: str | None
    before_task_id: str | None
    now: str | None
    task_id: str | None


@frozen
class Comparison:
    """`unconfirmed` cases failed before, or passed and are still there, and now did neither.

    `absent` counts those that only the earlier batch has and that did not fail in it, and `other`
    those that neither passed nor failed in either.
    """

    earlier: Batch
    later: Batch
    newly_failing: Sequence[CaseChange]
    still_failing: Sequence[CaseChange]
    unconfirmed: Sequence[CaseChange]
    fixed: Sequence[CaseChange]
    passing: int
    absent: int
    other: int


def compare(tasks: Tasks, earlier: Batch, later: Batch) -> Comparison:
    before, now = (_results(tasks, batch) for batch in (earlier, later))
    kinds = defaultdict(list)
    for case in now | before:
        kinds[_kind(_place(before.get(case))[0], _place(now.get(case))[0])].append(case)

    def changes(kind: str) -> list[CaseChange]:
        return [
            CaseChange(*it, *_place(before.get(it)), *_place(now.get(it))) for it in kinds[kind]
        ]

    return Comparison(
        earlier,
        later,
        newly_failing=changes("newly_failing"),
        still_failing=changes("still_failing"),
        unconfirmed=changes("unconfirmed"),
        fixed=changes("fixed"),
        passing=len(kinds["passing"]),
        absent=len(kinds["absent"]),
        other=len(kinds["other"]),
    )


def baseline(cases: Collection[CaseKey], newest_first: Iterable[Standing]) -> str | None:
    """The latest batch that ran half of these cases, so not a rerun of a few; else the most."""
    shared: dict[str, set[CaseKey]] = defaultdict(set)
    for run in newest_first:
        if run.batch_id and run.key not in _NOT_RUN and (case := (run.case_id, run.title)) in cases:
            shared[run.batch_id].add(case)
            if 2 * len(shared[run.batch_id]) >= len(cases):
                return run.batch_id
    return max(shared, key=lambda batch_id: len(shared[batch_id]), default=None)


def _results(tasks: Tasks, batch: Batch) -> dict[CaseKey, Standing]:
    """Each case's worst round, as that is what keeps a batch from passing."""
    runs = reversed(tasks.standings(TaskFilter(batch_id=batch.id)))
    return {case: min(its, key=lambda it: _URGENCY[it.key]) for case, its in by_case(runs).items()}


def _kind(before: str | None, now: str | None) -> str:
    if now in FAILING:
        return "still_failing" if before in FAILING else "newly_failing"
    if now == "passed":
        return "fixed" if before in FAILING else "passing"
    if before in FAILING or (before == "passed" and now):
        return "unconfirmed"
    return "other" if now else "absent"


def _place(run: Standing | None) -> tuple[str | None, str | None]:
    return (run.key, run.task_id) if run else (None, None)
