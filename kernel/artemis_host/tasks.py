"""The `Tasks` service: submitting, controlling and deleting tasks."""

import json
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import get_args

from attrs import evolve

from artemis_hookspecs import (
    UNFINISHED,
    Batch,
    Case,
    ConflictError,
    Control,
    InputError,
    Judgement,
    Runner,
    Task,
    TaskFilter,
    TaskRecord,
)
from artemis_host.core import Core
from artemis_host.execution import execute
from artemis_host.queries import UNREACHED, TaskQueries
from artemis_host.recovery import recover
from artemis_host.secrets import check_set
from artemis_host.spool import journal_lock
from artemis_host.states import finish, set_status
from artemis_host.store import storable
from artemis_host.submission import add_batch, add_single, in_rounds, prepare_all


class TaskService(TaskQueries):
    def __init__(self, core: Core, runners: Mapping[str, Runner]) -> None:
        super().__init__(core.store, core.blobs)
        self._core, self._runners = core, runners
        self.modes = tuple(runners)
        self._executing = 0
        self._idle = threading.Condition()

    def submit(self, cases: Iterable[Case], title: str = "") -> Batch:
        ready = prepare_all(self._core, self._runners, cases)
        return self.batch(add_batch(self._core, title, in_rounds(ready)))

    def enqueue(self, case: Case) -> Task:
        if isinstance(case, Case) and case.rounds != 1:
            raise InputError(f"case {case.id} has {case.rounds} rounds; submit it as a batch")
        [ready] = prepare_all(self._core, self._runners, [case])
        return self.summary(add_single(self._core, ready))

    def execute(self, task_id: str) -> Task:
        with self._idle:
            if self._core.closing.is_set():
                return self.summary(task_id)
            self._executing += 1
        try:
            execute(self._core, task_id, self._runners.get(self.summary(task_id).mode))
            return self.summary(task_id)
        finally:
            with self._idle:
                self._executing -= 1
                self._idle.notify_all()

    def stop_all(self) -> None:
        """Cancel what this host is running and wait for it. Queued tasks stay queued."""
        with self._idle:
            self._core.closing.set()
            self._core.events.wake()
            self._idle.wait_for(lambda: not self._executing)

    def run(self, case: Case) -> TaskRecord:
        return self.get(self.execute(self.enqueue(case).id).id)

    @contextmanager
    def attend(self, batch_id: str) -> Iterator[None]:
        self.batch(batch_id)
        # Or each task would end as blocked, and the batch could never be resumed.
        names = self._store.value("select secrets from batches where id = ?", batch_id)
        check_set(json.loads(names))
        with ExitStack() as stack:
            stack.callback(self._core.events.wake)
            try:
                stack.enter_context(self._locks.hold(batch_id, 0.5))
            except ConflictError:
                raise ConflictError(f"batch {batch_id} is already being run") from None
            query = "select distinct mode from tasks where batch_id = ? and ended_at is null"
            with self._store.read() as db:
                modes = {mode for (mode,) in db.execute(query, (batch_id,))}
            if foreign := sorted(modes - self._runners.keys()):
                raise ConflictError(
                    f"batch {batch_id} needs '{foreign[0]}', which no plugin here runs; "
                    "run its cases again with that runner"
                )
            yield

    def attended(self, task_id: str) -> bool:
        task = self.summary(task_id)
        return not task.finished and any(map(self._locks.held, {task.id, task.batch_id or task.id}))

    def cut_off(self, task: Task) -> bool:
        if task.status != "queued" or task.batch_id is None:
            return (task.standing, task.reason) == ("cancelled", UNREACHED)
        return not (self._locks.held(task.batch_id) or self._locks.held(task.id))

    def needs(self, task_ids: Sequence[str]) -> Mapping[str, Mapping[str, bool]]:
        query = "select resource, shared from claims where task_id = ?"
        with self._store.read() as db:
            return {
                task_id: {key: bool(shared) for key, shared in db.execute(query, (task_id,))}
                for task_id in task_ids
            }

    @contextmanager
    def _changing(self, task_id: str, verb: str) -> Iterator[Task]:
        if not self._store.in_transaction:
            self.recover()
        with self._store.write():
            task = self.summary(task_id)
            if task.finished:
                raise ConflictError(f"cannot {verb} task {task_id}: it has ended as {task.status}")
            if task.request == "cancel" and verb != "cancel":
                raise ConflictError(f"cannot {verb} task {task_id}: it is being cancelled")
            # Only a task that the host runs, or whose tools it drives, can be reached.
            if not task.started_at or (
                task.mode not in self._runners and not self.submitted(task_id)[1]
            ):
                self._refuse_if_journalled(task.batch_id, verb)
            yield task

    def _refuse_if_journalled(self, batch_id: str | None, verb: str) -> None:
        if batch_id and self._locks.held(journal_lock(batch_id)):
            raise ConflictError(
                f"cannot {verb} this: another program is running batch {batch_id}; stop it there"
            )

    def _ask(self, task_id: str, request: str | None) -> None:
        with self._store.write() as db:
            db.execute("update tasks set request = ? where id = ?", (request, task_id))
            self._store.after_commit(self._core.events.wake)

    def pause(self, task_id: str) -> Task:
        with self._changing(task_id, "pause") as task:
            if task.status == "queued":
                set_status(self._core, task_id, "paused")
            else:
                self._ask(task_id, "pause" if task.status == "running" else None)
            return self.summary(task_id)

    def resume(self, task_id: str) -> Task:
        with self._changing(task_id, "resume") as task:
            if task.started_at:
                self._ask(task_id, "resume" if task.status == "paused" else None)
            elif task.status == "paused":
                set_status(self._core, task_id, "queued")
            return self.summary(task_id)

    def cancel(self, task_id: str) -> Task:
        with self._changing(task_id, "cancel") as task:
            if task.started_at:
                self._ask(task_id, "cancel")
            else:
                finish(self._core, task_id, "cancelled", "it was cancelled before it started")
            return self.summary(task_id)

    def skip(self, task_id: str) -> Task:
        with self._changing(task_id, "skip") as task:
            if task.started_at:
                raise ConflictError(f"cannot skip task {task_id}: it has started; cancel it")
            finish(self._core, task_id, "skipped", "it was skipped")
            return self.summary(task_id)

    def control(self, batch_id: str, verb: Control) -> Sequence[Task]:
        self.recover()
        self._refuse_if_journalled(batch_id, verb)
        changed = []
        unfinished = TaskFilter(batch_id=self.batch(batch_id).id, status=UNFINISHED)
        with self._store.write():
            for task in self.list(unfinished, oldest_first=True):
                with suppress(ConflictError):
                    changed.append(getattr(self, verb)(task.id))
        return changed

    def rerun(self, task_ids: Iterable[str]) -> Batch:
        self.recover()
        tasks = [self.summary(task_id) for task_id in task_ids]
        ready = prepare_all(self._core, self._runners, [self._again(task) for task in tasks])
        more = f" and {len(tasks) - 1} more" if len(tasks) > 1 else ""
        planned = [(task.round, each) for task, each in zip(tasks, ready, strict=True)]
        return self.batch(add_batch(self._core, f"Rerun of {tasks[0].case_id}{more}", planned))

    def _again(self, task: Task) -> Case:
        case = self.submitted(task.id)[0]
        if task.mode in self._runners and not task.finished:
            raise ConflictError(
                f"task {task.id} is still {task.status}, and would run twice; "
                "resume or cancel it first"
            )
        if task.mode not in self._runners and not (case.steps or case.prompt):
            raise InputError(
                f"case {case.id}: it was run by {task.mode}, not by the host; run it there again"
            )
        return evolve(case, rounds=1)

    def reverify(self, task_id: str, verdict: Judgement, note: str, by: str) -> Task:
        if verdict not in get_args(Judgement):
            raise InputError(f"a verdict is one of {', '.join(get_args(Judgement))}")
        self.recover()
        with self._store.write() as db:
            if not self.summary(task_id).finished:
                raise ConflictError(f"task {task_id} has not ended, so it cannot be re-verified")
            db.execute("update tasks set conclusion = ? where id = ?", (verdict, task_id))
            self._core.events.record(
                "task.reverified", task_id, verdict=verdict, note=storable(note), by=storable(by)
            )
            return self.summary(task_id)

    def delete(self, task_or_batch_id: str, by: str = "") -> int:
        self.recover()
        blobs: set[str] = set()
        with self._store.write() as db:
            target = self.find(task_or_batch_id)
            batch_id = target.batch_id if isinstance(target, Task) else target.id
            self._refuse_if_journalled(batch_id, "delete")
            tasks = (
                [target] if isinstance(target, Task) else self.list(TaskFilter(batch_id=target.id))
            )
            for task in tasks:
                if not task.finished and (task.started_at or self.attended(task.id)):
                    raise ConflictError(f"task {task.id} is {task.status}; cancel it first")
                query = "select blob from evidence where task_id = ?"
                blobs.update(blob for (blob,) in db.execute(query, (task.id,)))
                db.execute("delete from tasks where id = ?", (task.id,))
                self._core.events.announce("task.deleted", task.id, by=by, title=task.title)
            db.execute(
                "update batches set deleted = deleted + ? where id = ?", (len(tasks), batch_id)
            )
            if batch_id and not self.list(TaskFilter(batch_id=batch_id), limit=1):
                db.execute("delete from batches where id = ?", (batch_id,))
        self._blobs.remove_unreferenced(blobs)
        for task in tasks:
            shutil.rmtree(self._core.workplace(task.id), ignore_errors=True)
        return len(tasks)

    def recover(self) -> int:
        return recover(self._core)
