"""Reading and steering tasks."""

from collections.abc import Callable
from typing import get_args

from attrs import evolve, frozen

from artemis_builtins.web.api.schemas import OFFSET, PAGING, record, text
from artemis_builtins.web.history import FILTERS, next_failure, task_filter
from artemis_hookspecs import (
    ApiCall,
    Batch,
    ConflictError,
    HostAPI,
    Judgement,
    Operation,
    Scheduler,
    Task,
    TaskRecord,
)

_TASK = "/api/tasks/{task_id}"


@frozen
class TaskList:
    """`next` is the `after` of the following page, or None on the last."""

    tasks: list[Task]
    next: str | None


@frozen
class Deleted:
    tasks: int


def operations(host: HostAPI) -> list[Operation]:
    tasks = host.tasks

    def list_tasks(call: ApiCall) -> TaskList:
        tasks.recover()
        where = evolve(task_filter(call.query), after=call.query.get("after"))
        limit, oldest_first = call.query["limit"], call.query["order"] == "oldest"
        found = tasks.list(
            where, limit=limit + 1, offset=call.query["offset"], oldest_first=oldest_first
        )
        return TaskList(list(found[:limit]), found[limit - 1].id if len(found) > limit else None)

    def read(call: ApiCall) -> TaskRecord:
        tasks.recover()
        offset, limit = call.query["offset"], call.query.get("limit")
        return tasks.get(call.path["task_id"], offset=offset, limit=limit)

    def start(task_id: str) -> Task:
        if (task := tasks.summary(task_id)).status != "queued":
            raise ConflictError(f"task {task_id} is {task.status}; only a queued one can start")
        if tasks.attended(task_id):
            raise ConflictError(f"task {task_id} is waiting for its turn and will start by itself")
        host.get(Scheduler).start_task(task_id)
        return task

    def rerun(call: ApiCall) -> Batch:
        scheduler = host.get(Scheduler)
        batch = tasks.rerun([call.path["task_id"]])
        scheduler.start(batch.id)
        return tasks.batch(batch.id)

    def reverify(call: ApiCall) -> Task:
        verdict, note = call.body["verdict"], call.body.get("note", "")
        return tasks.reverify(call.path["task_id"], verdict, note, call.actor)

    def find_failure(call: ApiCall) -> Task | None:
        return next_failure(tasks, tasks.summary(call.path["task_id"]), task_filter(call.query))

    def delete(call: ApiCall) -> Deleted:
        # Read first, so that a batch's id cannot delete a whole batch here.
        return Deleted(tasks.delete(tasks.summary(call.path["task_id"]).id, call.actor))

    def action(name: str, summary: str, act: Callable[[str], Task]) -> Operation:
        return Operation(
            "POST",
            f"{_TASK}/{name}",
            summary,
            lambda call: act(call.path["task_id"]),
            Task,
            role="operator",
        )

    order = {"enum": ["newest", "oldest"], "default": "newest"}
    return [
        Operation(
            "GET",
            "/api/tasks",
            "List and search tasks",
            list_tasks,
            TaskList,
            query={**FILTERS, **PAGING, "after": {"type": "string"}, "order": order},
            role="viewer",
        ),
        Operation(
            "GET",
            _TASK,
            "Read a task; `offset` and `limit` select a range of its steps",
            read,
            TaskRecord,
            query={"offset": OFFSET, "limit": {"type": "integer", "minimum": 0, "maximum": 10**9}},
            role="viewer",
        ),
        Operation("DELETE", _TASK, "Delete a task, its evidence and its reviews", delete, Deleted),
        action("start", "Start a queued task that nothing is working on", start),
        action("pause", "Hold a queued task, or pause a running one", tasks.pause),
        action("resume", "Resume a paused task", tasks.resume),
        action("cancel", "Cancel a task", tasks.cancel),
        action("skip", "Skip a task that has not started", tasks.skip),
        Operation(
            "POST",
            f"{_TASK}/rerun",
            "Run a task's case again",
            rerun,
            Batch,
            status=201,
            role="operator",
        ),
        Operation(
            "POST",
            f"{_TASK}/reverifications",
            "Record a person's judgement, which becomes the conclusion",
            reverify,
            Task,
            body=record({"verdict": {"enum": list(get_args(Judgement))}}, {"note": text(10_000)}),
            status=201,
            role="reviewer",
        ),
        Operation(
            "GET",
            f"{_TASK}/next-failure",
            "Find the next failure in a task's batch, or else in the filtered history",
            find_failure,
            Task | None,
            query=FILTERS,
            role="viewer",
        ),
    ]
