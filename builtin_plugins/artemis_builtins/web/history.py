"""Finding tasks: the filters of the history list, and a task's neighbours in a list."""

from collections.abc import Mapping
from typing import Any, get_args

from attrs import evolve

from artemis_hookspecs import FINISHED, Judgement, Neighbours, Status, Task, TaskFilter, Tasks

FAILURES = ("failed", "blocked", "error", "interrupted")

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


def finished_in(batch_id: str) -> TaskFilter:
    """In the order that they started. Those that never did come last, as they were queued."""
    return TaskFilter(batch_id=batch_id, status=FINISHED, as_started=True)


def neighbours_in_batch(tasks: Tasks, task: Task) -> Neighbours | None:
    if task.batch_id is None:
        return None
    finished = finished_in(task.batch_id)
    position = tasks.count(evolve(finished, after=task.id)) + 1 if task.finished else None
    later, earlier = adjacent(tasks, task, finished)
    return Neighbours("batch", position, tasks.count(finished), earlier, later)


def adjacent(tasks: Tasks, task: Task, history: TaskFilter) -> tuple[str | None, str | None]:
    """The ids before and after a task in the history list, which has the newest first."""

    def nearest(newer: bool) -> str | None:
        found = tasks.list(evolve(history, after=task.id), limit=1, oldest_first=newer)
        return found[0].id if found else None

    return nearest(newer=True), nearest(newer=False)


def next_failure(tasks: Tasks, task: Task, history: TaskFilter) -> Task | None:
    """In the task's batch, or else in the history list."""
    among = finished_in(task.batch_id) if task.batch_id else history
    failures = evolve(among, standing=FAILURES, after=task.id)
    return next(iter(tasks.list(failures, limit=1, oldest_first=bool(task.batch_id))), None)
