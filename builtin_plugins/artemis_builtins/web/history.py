"""Finding tasks: the filters of the history list, and a task's neighbours in a list."""

from collections.abc import Mapping
from typing import Any, get_args

from attrs import evolve

from artemis_hookspecs import FINISHED, Judgement, Neighbours, Status, Task, TaskFilter, Tasks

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


def neighbours_in_batch(tasks: Tasks, task: Task) -> Neighbours | None:
    if task.batch_id is None:
        return None
    where, _ = _surrounding_list(task, TaskFilter())
    earlier = tasks.count(evolve(where, after=task.id))
    previous, following = adjacent(tasks, task, where)
    position = earlier + 1 if task.finished else None
    return Neighbours("batch", position, tasks.count(where), previous, following)


def adjacent(tasks: Tasks, task: Task, history: TaskFilter) -> tuple[str | None, str | None]:
    """The ids before and after a task: in its batch, or else in the history list."""
    where, oldest_first = _surrounding_list(task, history)

    def nearest(direction: bool) -> str | None:
        found = tasks.list(evolve(where, after=task.id), limit=1, oldest_first=direction)
        return found[0].id if found else None

    return nearest(not oldest_first), nearest(oldest_first)


def next_failure(tasks: Tasks, task: Task, history: TaskFilter) -> Task | None:
    where, oldest_first = _surrounding_list(task, history)
    while later := tasks.list(evolve(where, after=task.id), limit=200, oldest_first=oldest_first):
        if found := next(filter(is_failure, later), None):
            return found
        task = later[-1]
    return None


def _surrounding_list(task: Task, history: TaskFilter) -> tuple[TaskFilter, bool]:
    """The list that a task is stepped through, and whether it has the oldest first."""
    if task.batch_id is None:
        return history, False
    return TaskFilter(batch_id=task.batch_id, status=FINISHED), True
