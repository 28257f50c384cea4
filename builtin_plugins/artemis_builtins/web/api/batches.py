"""Reading and steering batches."""

from artemis_builtins.web.api.schemas import PAGING, record
from artemis_builtins.web.api.tasks import Deleted
from artemis_builtins.web.history import FAILURES
from artemis_hookspecs import (
    FINISHED,
    ApiCall,
    Batch,
    ConflictError,
    Control,
    HostAPI,
    Operation,
    Scheduler,
    TaskFilter,
)

_BATCH = "/api/batches/{batch_id}"


def operations(host: HostAPI) -> list[Operation]:
    tasks = host.tasks

    def list_batches(call: ApiCall) -> list[Batch]:
        tasks.recover()
        return list(tasks.batches(limit=call.query["limit"], offset=call.query["offset"]))

    def read(call: ApiCall) -> Batch:
        tasks.recover()
        return tasks.batch(call.path["batch_id"])

    def carry_on(call: ApiCall) -> Batch:
        batch = read(call)
        if batch.active or not batch.counts.get("queued"):
            raise ConflictError(f"batch {batch.id} is already running, or has no queued tasks")
        host.get(Scheduler).start(batch.id)
        return read(call)

    def control(verb: Control, summary: str) -> Operation:
        def act(call: ApiCall) -> Batch:
            tasks.control(read(call).id, verb)
            return read(call)

        return Operation("POST", f"{_BATCH}/{verb}", summary, act, Batch, role="operator")

    def rerun(call: ApiCall) -> Batch:
        scheduler = host.get(Scheduler)
        standing = () if call.body["tasks"] == "all" else FAILURES
        where = TaskFilter(batch_id=read(call).id, status=FINISHED, standing=standing)
        chosen = [task.id for task in tasks.list(where, oldest_first=True)]
        if not chosen:
            raise ConflictError("this batch has no such tasks to run again")
        batch = tasks.rerun(chosen)
        scheduler.start(batch.id)
        return tasks.batch(batch.id)

    def delete(call: ApiCall) -> Deleted:
        return Deleted(tasks.delete(read(call).id, call.actor))

    return [
        Operation(
            "GET",
            "/api/batches",
            "List batches",
            list_batches,
            list[Batch],
            query=PAGING,
            role="viewer",
        ),
        Operation("GET", _BATCH, "Read a batch's counts", read, Batch, role="viewer"),
        Operation("DELETE", _BATCH, "Delete a batch and its tasks", delete, Deleted),
        Operation(
            "POST",
            f"{_BATCH}/continue",
            "Continue a cut-off batch",
            carry_on,
            Batch,
            role="operator",
        ),
        control("pause", "Pause a batch's running tasks, and hold its queued ones"),
        control("resume", "Resume a batch's paused tasks"),
        control("cancel", "Cancel a batch's unfinished tasks"),
        Operation(
            "POST",
            f"{_BATCH}/rerun",
            "Run a batch's finished tasks again, as a new batch",
            rerun,
            Batch,
            body=record({"tasks": {"enum": ["all", "failures"]}}),
            status=201,
            role="operator",
        ),
    ]
