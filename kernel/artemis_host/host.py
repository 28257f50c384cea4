"""Composes the kernel and its plugins around one data folder."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

from artemis_hookspecs import (
    Clock,
    Contribution,
    Event,
    Journal,
    Locks,
    Packages,
    PluginError,
    Records,
    Relay,
    Resources,
    Runner,
    Settings,
    Storage,
    StoreError,
    Tasks,
    UnavailableError,
    hooks,
)
from artemis_host.blobs import Blobs
from artemis_host.core import Core
from artemis_host.events import Events, HostClock
from artemis_host.packages import PackageStore
from artemis_host.plugins import Plugins, blame
from artemis_host.queries import TaskQueries
from artemis_host.records import TaskRecords
from artemis_host.resources import ResourceRegister
from artemis_host.settings import LayeredSettings
from artemis_host.store import Store
from artemis_host.tasks import TaskService

T = TypeVar("T")
P = ParamSpec("P")


class Host:
    """A data folder and a set of plugins. See `artemis_hookspecs.HostAPI` for its methods.

    Every installed extension loads, or just those in `only`, except those in `disable`.
    `plugins` adds modules or objects of your own. `settings` win over saved ones.
    """

    def __init__(
        self,
        home: str | os.PathLike[str],
        *,
        only: Iterable[str] | None = None,
        disable: Iterable[str] = (),
        plugins: Iterable[object] = (),
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self._open(home, Plugins(only=only, disable=disable, extra=plugins), settings)

    def _open(
        self, home: str | os.PathLike[str], loaded: Plugins, settings: Mapping[str, object] | None
    ) -> None:
        self._plugins = loaded
        self.home = Path(home).expanduser().resolve()
        self.plugins: Sequence[str] = loaded.names
        self._offered = loaded.named(hooks.artemis_services, lambda each: _name(each.protocol))
        runners = loaded.named(hooks.artemis_runners, lambda runner: runner.mode)
        for hook in (
            hooks.artemis_field_kinds,
            hooks.artemis_panel_kinds,
            hooks.artemis_report_formats,
        ):
            loaded.named(hook, lambda contribution: str(contribution.name))  # type: ignore[attr-defined]
        self._building = threading.RLock()
        with ExitStack() as stack:
            store, clock = Store(self.home), HostClock()
            stack.callback(store.close)
            blobs, packages = Blobs(store), PackageStore(self, store, loaded)
            core = self._core = Core(
                host=self,
                plugins=loaded,
                store=store,
                clock=clock,
                events=Events(self, loaded, store, clock),
                blobs=blobs,
                packages=packages,
                settings=LayeredSettings(store, loaded, packages, settings or {}),
                queries=TaskQueries(store, blobs),
            )
            modes = {mode: each.value for mode, each in runners.items()}
            self._tasks = TaskService(core, modes)
            self.tasks: Tasks = self._tasks
            self.packages: Packages = packages
            self.settings: Settings = core.settings
            self._services: dict[str, object] = {}
            self._own = _kernel_services(core, modes)
            for name in self._own.keys() & self._offered.keys():
                raise PluginError(self._offered[name].plugin, f"{name} belongs to the kernel")
            self._stack = stack.pop_all()
        try:
            self.tasks.recover()
        except BaseException:
            self.close()
            raise

    def get(self, protocol: Callable[..., T]) -> T:
        name = _name(protocol)
        if name not in self._services:
            if name in self._own:
                # Not under the lock, which a plugin's slow factory may hold.
                return cast(T, self._services.setdefault(name, self._own[name]()))
            with self._building:
                if name not in self._services:
                    self._services[name] = self._build(name, protocol)
        return cast(T, self._services[name])

    def _build(self, name: str, protocol: object) -> object:
        if name not in self._offered:
            about = " ".join((protocol.__doc__ or "").strip().split("\n\n")[0].split())
            raise UnavailableError(f"no loaded plugin provides {name}. {about}".strip())
        if self._core.store.closed:
            raise StoreError("the host is closed")
        offer = self._offered[name]
        with blame(offer.plugin, f"building {name}", UnavailableError):
            service = offer.value.build(self)
        if close := getattr(service, "close", None):
            self._stack.callback(close)
        return service

    def collect(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Sequence[Contribution[T]]:
        return self._plugins.collect(hook, *args, **kwargs)

    def gather(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> tuple[Sequence[Contribution[T]], Sequence[PluginError]]:
        return self._plugins.gather(hook, *args, **kwargs)

    def first(self, hook: Callable[P, T | None], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        return self._plugins.first(hook, *args, **kwargs)

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        return self._core.events.subscribe(listener)

    def close(self) -> None:
        """Cancel running tasks, then close the services and the store."""
        try:
            self._tasks.stop_all()
        finally:
            self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _name(protocol: Any) -> str:
    return f"{protocol.__module__}.{protocol.__qualname__}"


def _kernel_services(core: Core, modes: Mapping[str, Runner]) -> dict[str, Callable[[], object]]:
    """The annotations hold each to its Protocol. Most commands never import the last three."""
    records: Records = TaskRecords(core)
    resources: Resources = ResourceRegister(core)
    locks: Locks = core.store.locks
    clock: Clock = core.clock

    def journal() -> Journal:
        from artemis_host.journal import JournalService

        return JournalService(core, modes)

    def relay() -> Relay:
        from artemis_host.relay import TaskRelay

        return TaskRelay(core)

    def storage() -> Storage:
        from artemis_host.storage import HomeStorage

        return HomeStorage(core)

    builders: dict[object, Callable[[], object]] = {
        Tasks: lambda: core.host.tasks,
        Packages: lambda: core.packages,
        Settings: lambda: core.settings,
        Records: lambda: records,
        Resources: lambda: resources,
        Locks: lambda: locks,
        Clock: lambda: clock,
        Journal: journal,
        Relay: relay,
        Storage: storage,
    }
    return {_name(protocol): build for protocol, build in builders.items()}
