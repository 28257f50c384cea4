"""The `Scheduler` of a farm's home. Any process may submit; only the server dispatches."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from artemis_hookspecs import (
    UNFINISHED,
    Batch,
    ConflictError,
    Event,
    HostAPI,
    Locks,
    PluginError,
    Scheduler,
    TaskFilter,
    UnavailableError,
)

if TYPE_CHECKING:
    from artemis_builtins.farm.dispatcher import Dispatcher

log = logging.getLogger("artemis_host.farm")

_SERVER = "the farm's server"
_TICK = 0.25


class Farm:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._dispatcher: Dispatcher | None = None
        self._stack = ExitStack()
        self._closing, self._store_changed = threading.Event(), threading.Event()
        # A backup leaves this folder out.
        if not (folder := host.home / "farm").exists():
            with host.get(Locks).hold("the farm's folder", 60):
                if not folder.exists():
                    self._hold_earlier_tasks()
                    folder.mkdir(mode=0o700)

    def _hold_earlier_tasks(self) -> None:
        """What a restored home, or one that was no farm, has queued may have run since."""
        tasks = self._host.tasks
        queued = tasks.list(TaskFilter(status=("queued",)))
        held = [task for task in queued if not tasks.attended(task.id)]
        for batch_id in {task.batch_id for task in held if task.batch_id}:
            tasks.control(batch_id, "pause")
        for task in (task for task in held if not task.batch_id):
            tasks.pause(task.id)
        if held:
            message = "%d tasks were queued before this home was a farm's, or was restored; %s"
            log.warning(message, len(held), "they are paused until someone resumes them")

    def run(self, batch_id: str, jobs: int | None = None) -> Batch:
        tasks = self._host.tasks
        self.start(batch_id)
        unfinished = TaskFilter(batch_id=batch_id, status=UNFINISHED)
        try:
            while tasks.list(unfinished, limit=1) and not self._closing.is_set():
                time.sleep(_TICK)
        except KeyboardInterrupt:
            tasks.control(batch_id, "cancel")
            raise
        return tasks.batch(batch_id)

    def start(self, batch_id: str, jobs: int | None = None) -> None:
        self._need_server(f"batch {self._host.tasks.batch(batch_id).id}")
        if self._dispatcher:
            self._dispatcher.backlog.attend(batch_id)

    def start_task(self, task_id: str) -> None:
        self._need_server(f"task {self._host.tasks.summary(task_id).id}")

    def _need_server(self, subject: str) -> None:
        if not self._host.get(Locks).held(_SERVER):
            raise UnavailableError(
                f"{subject} is queued for this farm's workers, and runs once `artemis serve` "
                "is started in this home; `artemis cancel` withdraws it"
            )

    def serve(self) -> "Dispatcher":
        """Become the home's one server, until the host closes."""
        if self._dispatcher:
            return self._dispatcher
        try:
            from artemis_builtins.farm.dispatcher import Dispatcher
        except ImportError as error:
            raise UnavailableError(
                f"a farm needs {error.name}; run `pip install 'artemis-host[farm]'`"
            ) from error
        try:
            self._stack.enter_context(self._host.get(Locks).hold(_SERVER, 2))
        except ConflictError:
            raise PluginError("farm", "another server is running this home's farm") from None
        dispatcher = self._dispatcher = Dispatcher(self._host)
        self._stack.callback(dispatcher.backlog.close)
        self._stack.callback(self._host.subscribe(self._hear))
        # Two threads, so that a wait for PostgreSQL never delays a pause or a cancellation.
        self._repeat(dispatcher.backlog.follow_store, self._store_changed, 2 * _TICK)
        self._repeat(dispatcher.watch, self._closing, _TICK)
        return dispatcher

    def _hear(self, event: Event) -> None:
        if event.kind.startswith("task."):
            self._store_changed.set()

    def _repeat(self, work: Callable[[], None], woken: threading.Event, seconds: float) -> None:
        def repeat() -> None:
            while not self._closing.is_set():
                try:
                    work()
                except Exception:
                    log.exception("the farm's upkeep failed, and will be tried again")
                    self._closing.wait(5)
                # However many events there are, it runs at most ten times a second.
                self._closing.wait(0.1)
                if woken.wait(seconds - 0.1) and woken is not self._closing:
                    woken.clear()

        thread = threading.Thread(target=repeat, name="artemis-farm", daemon=True)
        thread.start()
        self._stack.callback(thread.join)

    def close(self) -> None:
        self._closing.set()
        self._store_changed.set()
        self._stack.close()


def farm_of(host: HostAPI) -> Farm | None:
    """A process stays what it was when it first asked, whatever happens to the setting."""
    try:
        scheduler = host.get(Scheduler)
    except UnavailableError:
        return None
    return scheduler if isinstance(scheduler, Farm) else None
