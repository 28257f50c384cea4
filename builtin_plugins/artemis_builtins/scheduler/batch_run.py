"""Works through one batch, with a thread for each task in progress."""

import threading
from contextlib import suppress

from artemis_builtins.scheduler.lanes import Lanes, Ticket
from artemis_hookspecs import ConflictError, HostAPI, InputError, TaskFilter


class BatchRun:
    def __init__(self, host: HostAPI, batch_id: str, jobs: int | None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError("jobs must be 1 or more")
        self._tasks, self._batch_id = host.tasks, batch_id
        self._lanes = Lanes(jobs or host.settings.get("run.parallel"), jobs or 1)
        self._workers: dict[Ticket, threading.Thread] = {}
        self._done: set[Ticket] = set()
        self._held: list[Ticket] = []
        self._woken = threading.Event()
        self._failure: BaseException | None = None
        self._stopping = False

    def work(self) -> None:
        unfinished = TaskFilter(batch_id=self._batch_id, status=("queued", "paused"))
        ids = [t.id for t in self._tasks.list(unfinished, oldest_first=True) if not t.started_at]
        needs = self._tasks.needs(ids)
        self._lanes.add(Ticket.of(n, task_id, needs[task_id]) for n, task_id in enumerate(ids))
        try:
            while self._workers or (not self._stopping and (self._lanes or self._held)):
                self._woken.clear()
                for ticket in self._done.copy():
                    self._done.remove(ticket)
                    self._workers.pop(ticket).join()
                if not self._stopping:
                    self._start_what_can()
                if self._workers or (self._held and not self._stopping):
                    self._woken.wait(0.2)
        except KeyboardInterrupt:
            self._tasks.control(self._batch_id, "cancel")
            raise
        finally:
            for worker in self._workers.values():
                if worker.ident:
                    worker.join()
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        """Start nothing more. What has not started stays queued."""
        self._stopping = True
        self._woken.set()

    def _start_what_can(self) -> None:
        if self._held:
            on_hold = TaskFilter(batch_id=self._batch_id, status=("paused",))
            held = {task.id for task in self._tasks.list(on_hold)}
            self._lanes.add(ticket for ticket in self._held if ticket.task_id not in held)
            self._held = [ticket for ticket in self._held if ticket.task_id in held]
        status = {ticket: self._tasks.summary(ticket.task_id).status for ticket in self._workers}
        # A task that has ended is still clearing up until its thread returns.
        running = [ticket for ticket in status if status[ticket] not in ("queued", "paused")]
        waiting = [ticket for ticket in status if status[ticket] == "queued"]
        paused = [ticket for ticket in status if status[ticket] == "paused"]
        while ticket := self._lanes.take(running, waiting, paused):
            with suppress(InputError):
                task = self._tasks.summary(ticket.task_id)
                if task.status == "paused":
                    self._held.append(ticket)
                elif task.status == "queued":
                    worker = threading.Thread(target=self._execute, args=[ticket], daemon=True)
                    self._workers[ticket] = worker
                    waiting.append(ticket)
                    worker.start()

    def _execute(self, ticket: Ticket) -> None:
        try:
            if not self._tasks.execute(ticket.task_id).finished:
                self._stopping = True  # The host is closing.
        except ConflictError:
            pass  # Someone else has taken this task.
        except BaseException as error:
            self._failure, self._stopping = self._failure or error, True
        finally:
            self._done.add(ticket)
            self._woken.set()
