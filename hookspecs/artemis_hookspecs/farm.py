"""Running a task in one home and keeping its record in another."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from attrs import field, frozen

from artemis_hookspecs.manifest import Pin

__all__ = [
    "Assignment",
    "Changes",
    "Cursor",
    "Loan",
    "Orders",
    "Relay",
    "Stored",
    "Wish",
    "WorkerReport",
]

Wish = Literal["run", "pause", "cancel"]


@frozen
class Loan:
    """A task that `holder` runs in another home, on `resources`. `terms` are the lender's notes."""

    task_id: str
    holder: str
    resources: tuple[str, ...]
    terms: Mapping[str, Any]
    wish: Wish
    """What the holder should do now. Once the task has ended here, that is `cancel`."""
    cursor: "Cursor"
    settled: bool
    """Whether the holder's last changes are stored. No more are taken."""


@frozen
class Cursor:
    """How many of a task's rows of each kind are stored for good."""

    steps: int = 0
    calls: int = 0
    evidence: int = 0
    footage: int = 0
    events: int = 0


@frozen
class Changes:
    """What follows a cursor. `rows` is JSON that only the same release can read."""

    rows: Mapping[str, Any]
    files: Mapping[str, Path]
    """The files that the rows refer to, by SHA-256."""


@frozen
class Stored:
    """Where the record stands. If any file is `missing`, the changes were not stored."""

    cursor: Cursor
    settled: bool = False
    missing: Mapping[str, int] = field(factory=dict)
    """For each SHA-256, how many bytes of that file have arrived."""


class Relay(Protocol):
    """Lends tasks to other homes, and borrows theirs. Provided by the kernel.

    The lender calls `lend`, `papers` and `store`; the borrower `borrow` and `changes`. A lent task
    needs no live process in the lender's home: it runs until `store` or `give_up` ends it.
    """

    def lend(
        self, task_id: str, holder: str, resources: Sequence[str], terms: Mapping[str, Any]
    ) -> bool:
        """Mark a queued task as running elsewhere. False if it is not queued, or is taken."""

    def loan(self, task_id: str) -> Loan:
        """Raises `NotFoundError` for a task that was never lent."""

    def loans(self, holder: str | None = None) -> Sequence[Loan]:
        """The loans of tasks that have not ended: all, or one holder's."""

    def papers(self, task_id: str) -> Mapping[str, Any]:
        """What `borrow` needs, as JSON: the id, case and pins. No secret's value is in it."""

    def store(
        self, task_id: str, rows: Mapping[str, Any], files: Path, namespaces: Collection[str] = ()
    ) -> Stored:
        """Store a lent task's changes in one commit, if they follow its cursor; else do nothing.

        The folder `files` holds files named by their SHA-256, which is checked; those that are
        used or wrong are removed. A verdict is held to the evidence that is stored here. After
        `give_up`, changes are taken once the borrower's task has ended, and the status stays.
        The task's `Records` in `namespaces` come with its last changes, and replace none here.
        """

    def give_up(self, task_id: str, reason: str, *, began: bool = True) -> None:
        """End a task as `interrupted`, and quarantine its loan's resources.

        One that is known not to have begun ends as `blocked` instead, with no quarantine.
        """

    def borrow(
        self,
        papers: Mapping[str, Any],
        settings: Mapping[str, Any],
        fetch: Callable[[Pin], IO[bytes]],
    ) -> None:
        """Queue a task here under the lender's id and pins, with `settings` beneath its case's.

        `fetch` gives the ZIP of a package that this home lacks. Its digest is checked, and it is
        kept without being installed. Raises `ConflictError` if the task is here already.
        """

    def changes(self, task_id: str, since: Cursor) -> Changes:
        """The next part of a task's record: up to a hundred steps, and any that is still open."""


@frozen
class WorkerReport:
    """What a worker tells the farm's server each time it asks for orders."""

    release: str
    machine: str
    """The same for every run of a worker in one home."""
    session: str
    """New with each run, and after each answer that brings a task. A server repeats a task only to
    the session that it was given to, so even one restored from a backup cannot give it twice."""
    platform: str
    slots: int
    modes: tuple[str, ...]
    labels: tuple[str, ...] = ()
    devices: Mapping[str, bool] = field(factory=dict)
    """`desktop` or `android:SERIAL`, and whether each task gets one of its own."""
    tasks: Mapping[str, Wish] = field(factory=dict)
    """The tasks that it holds, and the last wish that it heard for each."""
    quarantined: tuple[str, ...] = ()
    """Tasks that left a resource quarantined in its home."""
    patient: bool = False
    """Whether the server may hold its answer back until there is news."""
    leaving: bool = False


@frozen
class Assignment:
    task_id: str
    papers: Mapping[str, Any]
    defaults: Mapping[str, Any]
    """The server's settings, for those that the worker has not set itself."""
    settings: Mapping[str, Any]
    """Settings that lead the task to the device that was chosen for it."""


@frozen
class Orders:
    """The server's answer to a `WorkerReport`."""

    assignments: tuple[Assignment, ...] = ()
    wishes: Mapping[str, Wish] = field(factory=dict)
    released: Mapping[str, tuple[str, str]] = field(factory=dict)
    """Tasks whose quarantine has been lifted, with the note and who did it."""
