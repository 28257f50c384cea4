"""The host's clock, and events that listeners hear once they are committed."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime

from artemis_hookspecs import Event, HostAPI, hooks
from artemis_host.plugins import Plugins
from artemis_host.store import Store, dump, moment

log = logging.getLogger("artemis_host")
log.addHandler(logging.NullHandler())


class HostClock:
    def __init__(self) -> None:
        self._last = 0.0
        # Kept here, so that a test which freezes or fakes time does not move the record's.
        self._time = time.time
        self._lock = threading.Lock()

    def seconds(self) -> float:
        with self._lock:
            self._last = max(self._time(), self._last + 2e-6)
            return self._last

    def now(self) -> datetime:
        return moment(self.seconds())


class Events:
    def __init__(self, host: HostAPI, plugins: Plugins, store: Store, clock: HostClock) -> None:
        self._host, self._plugins, self._store, self._clock = host, plugins, store, clock
        self._listeners: dict[object, Callable[[Event], None]] = {}
        self._change = threading.Condition()

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        key = object()
        self._listeners[key] = listener

        def unsubscribe() -> None:
            self._listeners.pop(key, None)

        return unsubscribe

    def record(self, kind: str, task_id: str, **data: object) -> None:
        """Keep an event in the task's history, and announce it."""
        with self._store.write() as db:
            db.execute(
                "insert into events (task_id, kind, data, at) values (?, ?, ?, ?)",
                (task_id, kind, dump(data), self._clock.seconds()),
            )
            self.announce(kind, task_id, **data)
            self._store.after_commit(self.wake)

    def announce(self, kind: str, task_id: str, **data: object) -> None:
        """Tell the listeners when the present transaction has been committed."""
        if self.heard():
            event = Event(kind, task_id, self._clock.now(), data)
            self._store.after_commit(lambda: self._deliver(event))

    def heard(self) -> bool:
        return bool(self._listeners) or self._plugins.implements(hooks.artemis_event)

    def _deliver(self, event: Event) -> None:
        for plugin, call in self._plugins.each(hooks.artemis_event, self._host, event):
            try:
                call()
            except Exception:
                log.warning("plugin '%s' failed on %s", plugin, event.kind, exc_info=True)
        for listener in list(self._listeners.values()):
            try:
                listener(event)
            except Exception:
                log.warning("%r failed on %s", listener, event.kind, exc_info=True)

    def wake(self) -> None:
        with self._change:
            self._change.notify_all()

    def wait(self, seconds: float = 0.1) -> None:
        """Sleep until a task changes in this host. Other processes are noticed by the timeout."""
        with self._change:
            self._change.wait(seconds)
