"""Finding tasks: the filters of the history list, and a task's neighbours in a list."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from attrs import evolve

from artemis_hookspecs import Judgement, Neighbours, Status, Task, TaskFilter, Tasks

FILTERS: Mapping[str, Mapping[str, Any]] = {
    "q": {
        "type": "string",
        "maxLength": 200,
        "description": "Text in the id, case id, title or prompt. One character is enough.",
    },
    "status": {"type": "array", "items": {"enum": list(get_args(Status))}},
    "conclusion": {"type": "array", "items": {"enum": list(get_args(Judgement))}},
    "case_id": {"type": "string"},
    "batch_id": {"type": "string"},
}


def task_filter(query: Mapping[str, Any]) -> TaskFilter:
    return TaskFilter(
        text=query.get("q", "").strip(),
        status=query.get("status", ()),
        conclusion=query.get("conclusion", ()),
        case_id=query.get("case_id"),
        batch_id=query.get("batch_id"),
    )


def is_failure(task: Task) -> bool:
    if task.conclusion:
        return task.conclusion in ("failed", "blocked")
    return task.status in ("failed", "interrupted")


def in_execution_order(tasks: Tasks, batch_id: str) -> list[Task]:
    """A batch's tasks as they started. Those that never did come last, as they were queued."""
    queued = tasks.list(TaskFilter(batch_id=batch_id), oldest_first=True)
    return sorted(queued, key=lambda task: (task.started_at is None, task.started_at or 0))


def neighbours_in_batch(tasks: Tasks, task: Task) -> Neighbours | None:
    if task.batch_id is None:
        return None
    earlier, later = _finished_around(task, in_execution_order(tasks, task.batch_id))
    return Neighbours(
        "batch",
        len(earlier) + 1 if task.finished else None,
        len(earlier) + task.finished + len(later),
        earlier[-1].id if earlier else None,
        later[0].id if later else None,
    )


def adjacent(tasks: Tasks, task: Task, history: TaskFilter) -> tuple[str | None, str | None]:
    """The ids before and after a task in the history list, which has the newest first."""

    def nearest(newer: bool) -> str | None:
        found = tasks.list(evolve(history, after=task.id), limit=1, oldest_first=newer)
        return found[0].id if found else None

    return nearest(newer=True), nearest(newer=False)


def next_failure(tasks: Tasks, task: Task, history: TaskFilter) -> Task | None:
    """In the task's batch, or else in the history list."""
    if task.batch_id is not None:
        _, rest = _finished_around(task, in_execution_order(tasks, task.batch_id))
        return next(filter(is_failure, rest), None)
    while later := tasks.list(evolve(history, after=task.id), limit=200):
        if found := next(filter(is_failure, later), None):
            return found
        task = later[-1]
    return None


def _finished_around(task: Task, ordered: Sequence[Task]) -> tuple[list[Task], list[Task]]:
    place = next((index for index, each in enumerate(ordered) if each.id == task.id), len(ordered))
    return (
        [each for each in ordered[:place] if each.finished],
        [each for each in ordered[place + 1 :] if each.finished],
    )
