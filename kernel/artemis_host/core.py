"""The kernel's parts that every task operation needs."""

import threading
from pathlib import Path

from attrs import Factory, frozen

from artemis_hookspecs import HostAPI
from artemis_host.blobs import Blobs
from artemis_host.events import Events, HostClock
from artemis_host.packages import PackageStore
from artemis_host.plugins import Plugins
from artemis_host.queries import TaskQueries
from artemis_host.settings import LayeredSettings
from artemis_host.store import Store


@frozen
class Core:
    host: HostAPI
    plugins: Plugins
    store: Store
    clock: HostClock
    events: Events
    blobs: Blobs
    packages: PackageStore
    settings: LayeredSettings
    queries: TaskQueries
    closing: threading.Event = Factory(threading.Event)

    def workplace(self, task_id: str) -> Path:
        """Holds a task's trace folder and staged files while it is in progress."""
        return self.store.home / "running" / task_id
