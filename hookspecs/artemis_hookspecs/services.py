"""The host, and the services that the kernel supplies: `host.get(Records)`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, ParamSpec, Protocol, TypeVar

from attrs import frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.errors import PluginError, Problem
from artemis_hookspecs.extending import Contribution, Setting
from artemis_hookspecs.packages import Packages
from artemis_hookspecs.records import (
    Batch,
    Event,
    Evidence,
    Judgement,
    Quarantine,
    Standing,
    Status,
    Task,
    TaskRecord,
)

__all__ = [
    "Clock",
    "Control",
    "HostAPI",
    "Locks",
    "Records",
    "Resources",
    "Settings",
    "Storage",
    "TaskFilter",
    "Tasks",
]

T = TypeVar("T")
P = ParamSpec("P")

Control = Literal["pause", "resume", "cancel", "skip"]


@frozen(kw_only=True)
class TaskFilter:
    """Which tasks to list. `text` is looked for in the id, case id, title and prompt."""

    text: str = ""
    batch_id: str | None = None
    case_id: str | None = None
    status: Sequence[Status] = ()
    conclusion: Sequence[Judgement] = ()
    standing: Sequence[str] = ()
    """Keys of `Batch.counts`."""
    mode: Sequence[str] = ()
    as_started: bool = False
    """Order by start instead of by submission. Tasks that never started count as the newest."""
    after: str | None = None
    """Only tasks that follow this one in the order asked for."""
    before_time: datetime | None = None
    """Only tasks submitted before this time."""


class Tasks(Protocol):
    """Submit, run, control and read tasks. Unknown ids raise `NotFoundError`."""

    @property
    def modes(self) -> Sequence[str]:
        """The modes that this host can run."""

    def submit(self, cases: Iterable[Case], title: str = "") -> Batch:
        """Queue every case's first round, then every second, and so on; or raise and store none."""

    def enqueue(self, case: Case) -> Task:
        """Store one queued task that belongs to no batch."""

    def execute(self, task_id: str) -> Task:
        """Wait for a queued task's turn and resources, then run it on this thread.

        It returns unfinished only if the host is closed while it waits.
        """

    def run(self, case: Case) -> TaskRecord:
        """Enqueue and execute one case."""

    def attend(self, batch_id: str) -> AbstractContextManager[None]:
        """Mark a batch as being worked through, so that later tasks wait for its queued ones."""

    def attended(self, task_id: str) -> bool:
        """Whether a live process is running the task, or will when its turn comes."""

    def cut_off(self, task: Task) -> bool:
        """Whether people read it as not run: queued in a batch that nothing runs, or unreached."""

    def needs(self, task_ids: Sequence[str]) -> Mapping[str, Mapping[str, bool]]:
        """For each task, its resources' keys and whether other tasks compete for each."""

    def pause(self, task_id: str) -> Task:
        """Hold a queued task, or have a running one free its resources before its next call."""

    def resume(self, task_id: str) -> Task: ...

    def cancel(self, task_id: str) -> Task:
        """End a task that has not started, or ask a started one to stop."""

    def skip(self, task_id: str) -> Task:
        """End a task that has not started as `skipped`."""

    def control(self, batch_id: str, verb: Control) -> Sequence[Task]:
        """Do one of those four, in one commit, to each task of a batch that allows it."""

    def rerun(self, task_ids: Iterable[str]) -> Batch:
        """Submit finished tasks' cases again, one round each, with today's packages."""

    def reverify(self, task_id: str, verdict: Judgement, note: str, by: str) -> Task:
        """Append a person's judgement to a finished task."""

    def delete(self, task_or_batch_id: str, by: str = "") -> int:
        """Delete tasks that are not in progress, with all that only they refer to."""

    def recover(self) -> int:
        """Mark as `interrupted` the tasks whose process has died. Writes only if there are any."""

    def find(self, prefix: str) -> Task | Batch:
        """The task or batch whose id starts with `prefix`."""

    def summary(self, task_id: str) -> Task: ...

    def get(self, task_id: str, *, offset: int = 0, limit: int | None = None) -> TaskRecord:
        """Everything about a task. `offset` and `limit` select a range of its steps."""

    def records(self, task_ids: Iterable[str]) -> Iterator[TaskRecord]:
        """What `get` gives for each, in order. It is several times faster for many short tasks."""

    def evidence(self, evidence_id: str) -> Evidence: ...

    def list(
        self,
        where: TaskFilter | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        oldest_first: bool = False,
    ) -> Sequence[Task]:
        """Tasks in the order they were submitted, newest first."""

    def standings(
        self,
        where: TaskFilter | None = None,
        *,
        case_ids: Iterable[str] | None = None,
        limit: int | None = None,
    ) -> Sequence[Standing]:
        """How the tasks that `list` would give stand, newest first; perhaps only of some cases."""

    def count(self, where: TaskFilter | None = None) -> int: ...

    def batch(self, batch_id: str) -> Batch: ...

    def batches(self, *, limit: int | None = None, offset: int = 0) -> Sequence[Batch]:
        """Batches, newest first."""


class Settings(Protocol):
    """Layers, weakest first: default, saved in the home, environment, `Host(settings=)`, case.

    A package's settings have the keys `packages.<package id>.<setting id>`.
    """

    def declared(self) -> Sequence[Setting]: ...

    def get(self, key: str, case: Case | None = None) -> Any: ...

    def origin(self, key: str) -> str:
        """The layer that the value comes from: `default`, `saved`, `environment` or `host`."""

    def save(self, key: str, value: object) -> None:
        """Check a value, or its spelling as text, and keep it in the home. None removes it."""


class Records(Protocol):
    """JSON values that plugins keep with a task. They are deleted with it."""

    def get(self, namespace: str, task_id: str) -> Mapping[str, Any]:
        """All of a task's values in a namespace, by key."""

    def of_batch(self, namespace: str, batch_id: str) -> Mapping[str, Mapping[str, Any]]:
        """What `get` gives for each of a batch's tasks that has any value, by task id."""

    def update(self, namespace: str, task_id: str, key: str, change: Callable[[Any], Any]) -> Any:
        """Replace a value (None if absent) by `change(value)` in one write transaction.

        If `change` raises, nothing is written. It may read from the host and must be quick.
        """


class Resources(Protocol):
    def quarantined(self, *, include_released: bool = False) -> Sequence[Quarantine]: ...

    def in_use(self) -> Mapping[str, str]:
        """The id of the task that holds each resource."""

    def release(self, resource: str, note: str, by: str) -> None:
        """Lift a quarantine, after a person has checked the resource."""


class Locks(Protocol):
    """Locks across threads and processes in one home. A dead process holds none."""

    def hold(self, name: str, timeout: float) -> AbstractContextManager[None]:
        """Raises `ConflictError` if the lock is not free within `timeout` seconds."""

    def held(self, name: str) -> bool: ...


class Storage(Protocol):
    def backup(self, destination: Path) -> None:
        """Write a consistent copy of the home, without secrets, to a new folder."""

    def check(self) -> Sequence[Problem]:
        """Check the database, and every stored file against its hash."""

    def collect_garbage(self) -> int:
        """Remove files that nothing refers to. Returns the bytes freed."""


class Clock(Protocol):
    def now(self) -> datetime:
        """The time in UTC. It never runs backwards within a host."""


class HostAPI(Protocol):
    """The host as plugins see it. Every method is synchronous and thread-safe."""

    @property
    def home(self) -> Path: ...

    @property
    def tasks(self) -> Tasks: ...

    @property
    def packages(self) -> Packages: ...

    @property
    def settings(self) -> Settings: ...

    @property
    def plugins(self) -> Sequence[str]:
        """Names of the loaded extensions."""

    def get(self, protocol: Callable[..., T]) -> T:
        """The service for a Protocol. Raises `UnavailableError` naming its usual provider."""

    def collect(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Sequence[Contribution[T]]:
        """Call a hook from `artemis_hookspecs.hooks` and gather what every plugin returns.

        Raises `PluginError`, naming the plugin, if an implementation raises.
        """

    def gather(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> tuple[Sequence[Contribution[T]], Sequence[PluginError]]:
        """Like `collect`, but a plugin that raises loses only its own part."""

    def first(self, hook: Callable[P, T | None], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        """Call a first-result hook."""

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Hear this host's events until the returned function is called."""

    def close(self) -> None:
        """For whoever opened it: cancel running tasks, then close the services and the store."""
