"""The `Scheduler` service."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack

from artemis_builtins.scheduler.batch_run import BatchRun
from artemis_hookspecs import Batch, HostAPI

log = logging.getLogger("artemis_host.scheduler")


class ThreadScheduler:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._runs: set[BatchRun] = set()
        self._threads: set[threading.Thread] = set()

    def _prepare(self, batch_id: str, jobs: int | None) -> Callable[[], None]:
        """Take charge of a batch now, so that its tasks hold their place in the queue."""
        run, stack = BatchRun(self._host, batch_id, jobs), ExitStack()
        stack.enter_context(self._host.tasks.attend(batch_id))
        self._runs.add(run)
        stack.callback(self._runs.discard, run)

        def work() -> None:
            with stack:
                run.work()

        return work

    def run(self, batch_id: str, jobs: int | None = None) -> Batch:
        self._prepare(batch_id, jobs)()
        return self._host.tasks.batch(batch_id)

    def start(self, batch_id: str, jobs: int | None = None) -> None:
        self._in_background(self._prepare(batch_id, jobs))

    def start_task(self, task_id: str) -> None:
        self._host.tasks.summary(task_id)
        self._in_background(lambda: self._host.tasks.execute(task_id))

    def _in_background(self, work: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                work()
            except Exception:
                log.exception("background work stopped; what has not started stays queued")
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=guarded, daemon=True)
        self._threads.add(thread)
        thread.start()

    def close(self) -> None:
        for run in self._runs.copy():
            run.stop()
        for thread in self._threads.copy():
            thread.join()
