"""Keeps the queue equal to the store's queued tasks.

The store is the record and the queue follows it, so a crash between the two neither loses a task
nor doubles it: a missing job is added, and a job runs only if the store still lends its task.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from artemis_builtins.farm.job_queue import JobQueue
from artemis_builtins.farm.routing import Needs, needs_of
from artemis_hookspecs import (
    UNFINISHED,
    ConflictError,
    HostAPI,
    InputError,
    NotFoundError,
    Package,
    Pin,
    Relay,
    Task,
    TaskFilter,
    UnavailableError,
)

log = logging.getLogger("artemis_host.farm")

_QUEUED = TaskFilter(status=("queued",))
_AT_ONCE = 500
_FULL_LOOK_SECONDS = 30


class Backlog:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._tasks, self._relay = host, host.tasks, host.get(Relay)
        self._address = host.settings.get("farm.database")
        self._modes = set(host.tasks.modes)
        self._lock, self._batches_lock = threading.RLock(), threading.Lock()
        self._queue: JobQueue | None = None
        self._todo: dict[str, tuple[int, Needs]] = {}
        self._doing: dict[str, int] = {}
        self._waiting: Counter[Needs] = Counter()
        self._batches: dict[str, ExitStack] = {}
        self._packages: dict[Pin, Package] = {}
        self._not_ours: set[str] = set()
        self._next_full_look = 0.0
        self.fault = "PostgreSQL: not yet connected"
        """Why the queue cannot be used, or nothing if it can."""

    def waiting(self) -> Counter[Needs]:
        return +self._waiting.copy()

    def by_needs(self) -> dict[Needs, list[str]]:
        found: dict[Needs, list[str]] = {}
        for task_id, (_, needs) in self._todo.copy().items():
            found.setdefault(needs, []).append(task_id)
        return found

    def look_again(self) -> None:
        self._next_full_look = 0

    def attend(self, batch_id: str) -> bool:
        """Mark a batch as being worked through. False if another process is doing that."""
        with self._batches_lock:
            if batch_id not in self._batches:
                stack = ExitStack()
                try:
                    if self._tasks.batch(batch_id).active:
                        return False
                    stack.enter_context(self._tasks.attend(batch_id))
                except (ConflictError, NotFoundError):
                    return False
                except InputError:
                    pass  # A secret has no value here. Workers use their own.
                self._batches[batch_id] = stack
            return True

    def follow_store(self) -> None:
        with self._batches_lock:
            for batch_id in list(self._batches):
                if not self._tasks.list(TaskFilter(batch_id=batch_id, status=UNFINISHED), limit=1):
                    self._batches.pop(batch_id).close()
        with suppress(UnavailableError):
            queued = self._queued() if self._is_behind() else None
            with self._connected() as queue:
                queue.check()
                running = {loan.task_id for loan in self._relay.loans()}
                for task_id in self._doing.keys() - running:
                    queue.remove(self._doing.pop(task_id))
            if queued is not None:
                self._match(queued)

    def _is_behind(self) -> bool:
        """Other processes submit too, and only the store shows it."""
        with self._lock:
            known = self._todo.keys() | self._not_ours
            newest = self._tasks.list(_QUEUED, limit=1)
            changed = self._tasks.count(_QUEUED) != len(known) or any(
                task.id not in known for task in newest
            )
        return changed or self._queue is None or time.monotonic() > self._next_full_look

    def _queued(self) -> list[Task]:
        self._next_full_look = time.monotonic() + _FULL_LOOK_SECONDS
        unfinished = self._tasks.list(TaskFilter(status=UNFINISHED), oldest_first=True)
        runnable = [task for task in unfinished if task.mode in self._modes]
        batches = {task.batch_id for task in runnable}
        ours = {batch_id for batch_id in batches if batch_id is None or self.attend(batch_id)}
        queued = [task for task in runnable if task.status == "queued" and task.batch_id in ours]
        self._not_ours = {t.id for t in unfinished if t.status == "queued"} - {t.id for t in queued}
        return queued

    def _match(self, queued: Sequence[Task]) -> None:
        for task_id in self._todo.keys() - {task.id for task in queued}:
            with self._connected() as queue:
                if task_id in self._todo:
                    queue.remove(self._forget(task_id))
        new = [task.id for task in queued if task.id not in self._todo]
        for start in range(0, len(new), _AT_ONCE):
            needs = dict(self._needs(new[start : start + _AT_ONCE]))
            with self._connected() as queue:
                needs = {t: needs[t] for t in needs if t not in self._todo and t not in self._doing}
                for task_id, job_id in zip(needs, queue.add(needs) if needs else (), strict=True):
                    self._remember(task_id, job_id, needs[task_id])

    def _needs(self, task_ids: Sequence[str]) -> Iterator[tuple[str, Needs]]:
        for task_id, resources in self._tasks.needs(task_ids).items():
            try:
                task = self._tasks.get(task_id, limit=0)
                for pin in set(task.pins) - self._packages.keys():
                    self._packages[pin] = self._host.packages.find(pin)
            except InputError as error:
                with suppress(NotFoundError):
                    self._relay.give_up(task_id, str(error), began=False)
                continue
            packages = [self._packages[pin] for pin in task.pins]
            yield task_id, needs_of(self._host, task.case, packages, resources)

    def _remember(self, task_id: str, job_id: int, needs: Needs) -> None:
        self._todo[task_id] = job_id, needs
        self._waiting[needs] += 1

    def _forget(self, task_id: str) -> int:
        job_id, needs = self._todo.pop(task_id)
        self._waiting[needs] -= 1
        return job_id

    def take(self, kinds: Sequence[Needs], lend: Callable[[str, Needs], bool]) -> str | None:
        """Offer `lend` the oldest tasks of these kinds, until it lends one."""
        if self.fault or not kinds:
            return None
        with suppress(UnavailableError), self._connected(reconnect=False) as queue:
            while job := queue.fetch(kinds):
                job_id, task_id, needs = job
                if task_id in self._todo:
                    self._forget(task_id)
                self._doing[task_id] = job_id
                if lend(task_id, needs):
                    return task_id
                queue.remove(self._doing.pop(task_id))
            if any(self._waiting[needs] for needs in kinds):
                raise UnavailableError("PostgreSQL: jobs are missing; the queue is being rebuilt")
        return None

    @contextmanager
    def _connected(self, reconnect: bool = True) -> Iterator[JobQueue]:
        with self._lock:
            if self._queue is None and not reconnect:
                raise UnavailableError(self.fault)
            try:
                if self._queue is None:
                    self._queue = JobQueue(self._address, self._host.home)
                    self._load(self._queue)
                    self._set_fault("")
                yield self._queue
            except UnavailableError as error:
                self._set_fault(str(error))
                self._disconnect()
                raise

    def _load(self, queue: JobQueue) -> None:
        self._todo, self._doing, self._waiting = {}, {}, Counter()
        for job_id, (task_id, needs) in queue.jobs("todo").items():
            self._remember(task_id, job_id, needs)
        running = {loan.task_id for loan in self._relay.loans()}
        for job_id, (task_id, needs) in queue.jobs("doing").items():
            if task_id in running:
                self._doing[task_id] = job_id
            elif task_id in self._todo:
                queue.remove(job_id)
            else:
                # It may have been fetched and never lent. If it has ended, `_match` removes it.
                queue.put_back(job_id)
                self._remember(task_id, job_id, needs)
        self.look_again()

    def _set_fault(self, fault: str) -> None:
        if fault != self.fault:
            facts = {"event": "queue.down" if fault else "queue.up"}
            level = logging.ERROR if fault else logging.INFO
            log.log(level, "%s", fault or "the queue is connected", extra={"facts": facts})
        self.fault = fault

    def _disconnect(self) -> None:
        queue, self._queue = self._queue, None
        if queue:
            queue.close()

    def close(self) -> None:
        with self._lock, self._batches_lock:
            self.fault = "the server is stopping"
            self._disconnect()
            while self._batches:
                self._batches.popitem()[1].close()
