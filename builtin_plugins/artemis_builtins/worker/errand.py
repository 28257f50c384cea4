"""One task, from its assignment until the server has all of its record.

The worker's own store is the outbox: the task runs at its own pace, and is deleted only once the
server has said that it is complete there.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from artemis_builtins.worker.link import Away, Link, Refused
from artemis_hookspecs import (
    ArtemisError,
    Assignment,
    ConflictError,
    Cursor,
    HostAPI,
    InputError,
    Records,
    Relay,
    Wish,
)

log = logging.getLogger("artemis_host.worker")

T = TypeVar("T")

NAMESPACE = "worker"
_EVERY_SECONDS = 0.25
# Video is sent file by file, so short files make it show while the task runs.
_LIVE_VIDEO = {"recording.segment_seconds": 10}


class Errand(threading.Thread):
    """With no assignment, it only delivers what an earlier run of the worker left."""

    def __init__(
        self, host: HostAPI, link: Link, task_id: str, assignment: Assignment | None = None
    ) -> None:
        super().__init__(name=f"artemis-{task_id}", daemon=True)
        self._host, self._link, self._relay = host, link, host.get(Relay)
        self._task_id, self._assignment = task_id, assignment
        self.wish: Wish = "run"
        self._obeying = threading.Lock()
        self._ended, self._leaving = threading.Event(), threading.Event()
        self._execution = threading.Thread(target=self._execute, daemon=True)

    def obey(self, wish: Wish | None = None) -> None:
        tasks = self._host.tasks
        with self._obeying, suppress(InputError):  # It is not stored yet, or has ended.
            self.wish = wish or self.wish
            act = {"run": tasks.resume, "pause": tasks.pause, "cancel": tasks.cancel}[self.wish]
            act(self._task_id)

    def leave(self) -> None:
        """Cancel the task, and deliver it only if the server answers at once."""
        self._leaving.set()
        self.obey("cancel")

    def run(self) -> None:
        try:
            try:
                self._begin()
            except (ArtemisError, OSError) as error:
                self._give_back(error, began=False)
                return
            try:
                self._deliver()
            except Refused:
                raise
            except (ArtemisError, OSError) as error:
                self._give_back(error, began=True)
        except (Away, Refused) as error:
            self._log("task.kept", f"stays in this home, undelivered: {error}", logging.WARNING)
        finally:
            if self._execution.is_alive():
                self.obey("cancel")
                self._execution.join()

    def _begin(self) -> None:
        is_new = self._assignment is not None and self._borrow(self._assignment)
        self._host.get(Records).update(NAMESPACE, self._task_id, "borrowed", lambda _: True)
        if is_new:
            self.obey()
            self._log("task.started", "started")
            self._execution.start()
        else:
            self._relay.give_up(self._task_id, "the worker stopped before it began", began=False)
            self._ended.set()

    def _borrow(self, assignment: Assignment) -> bool:
        defaults = {**_LIVE_VIDEO, **assignment.defaults}
        settings = {key: value for key, value in defaults.items() if not self._is_set_here(key)}
        settings |= assignment.settings
        fetch = partial(self._link.package, self._task_id)
        try:
            self._persist(partial(self._relay.borrow, assignment.papers, settings, fetch))
        except ConflictError:
            return False  # It has been here before, and is never run twice.
        return True

    def _is_set_here(self, key: str) -> bool:
        try:
            return self._host.settings.origin(key) != "default"
        except InputError:
            return False

    def _execute(self) -> None:
        try:
            self._host.tasks.execute(self._task_id)
        except Exception as error:
            log.exception("task %s could not be run to its end", self._task_id)
            with suppress(ArtemisError):
                self._relay.give_up(self._task_id, str(error))
        finally:
            self._ended.set()

    def _deliver(self) -> None:
        cursor = Cursor()
        sent: Mapping[str, Any] = {}

        def send() -> bool:
            nonlocal cursor, sent
            changes = self._relay.changes(self._task_id, cursor)
            if changes.rows == sent and not self._ended.is_set():
                return False
            stored = self._link.deliver(self._task_id, changes)
            if changes.rows == sent and stored.cursor == cursor and not stored.settled:
                raise Away("it has not taken the end of the task")
            cursor, sent = stored.cursor, changes.rows
            return stored.settled

        while not self._persist(send):
            self._ended.wait(_EVERY_SECONDS)
        self.obey("cancel")
        self._ended.wait()
        task = self._host.tasks.summary(self._task_id)
        self._host.tasks.delete(self._task_id)
        self._log("task.delivered", f"delivered: {task.verdict or task.status}")

    def _give_back(self, error: Exception, began: bool) -> None:
        self._log("task.given_back", f"is given back: {error}", logging.ERROR)
        self._persist(partial(self._link.give_back, self._task_id, str(error), began))

    def _persist(self, request: Callable[[], T]) -> T:
        """Repeat a request until it is answered, or the worker is stopping."""
        seconds = _EVERY_SECONDS
        while True:
            try:
                return request()
            except (Away, Refused) as error:
                # A file that was damaged on the way is refused, and then sent again.
                is_final = isinstance(error, Refused) and error.status != 422
                if is_final or self._leaving.is_set():
                    raise
                if seconds == _EVERY_SECONDS:
                    self._log("task.waiting", f"waits on this disk: {error}", logging.WARNING)
                seconds = min(2 * seconds, 60 if isinstance(error, Refused) else 3)
                self._leaving.wait(seconds)

    def _log(self, event: str, what: str, level: int = logging.INFO) -> None:
        facts = {"event": event, "task": self._task_id}
        log.log(level, "task %s %s", self._task_id, what, extra={"facts": facts})
