"""Recording tasks that another runner ran: a test framework, a results file, your own code."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol

from attrs import frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.records import Batch, Check, Task
from artemis_hookspecs.running import OpenStep, Run

__all__ = [
    "PASSED_ON_RETRY",
    "BatchLog",
    "Ending",
    "Journal",
    "Result",
    "ResultFile",
    "ResultStep",
    "TaskLog",
]

Ending = Literal["passed", "failed", "unverified", "blocked", "error", "skipped", "interrupted"]
"""The first four are verdicts. With the others the task has a status and no verdict."""

PASSED_ON_RETRY = "it passed only when it was run again"
"""The reason to give a pass whose failed attempts are no tasks, for the history to count them."""


@frozen
class ResultFile:
    """An attachment. With no `content`, it is shown as missing for the reason in `missing`."""

    name: str
    media_type: str
    content: bytes | Path | None
    missing: str = ""


@frozen
class ResultStep:
    name: str
    started_at: datetime
    ended_at: datetime
    status: Literal["done", "failed", "interrupted"] = "done"
    error: str = ""
    files: Sequence[ResultFile] = ()


@frozen(kw_only=True)
class Result:
    """One finished run of one case. A case that comes again is its next round."""

    case: Case
    runner: str
    """Who ran it, such as `junit`. It becomes the task's mode and the source of its evidence."""
    ending: Ending
    record: ResultFile
    """The runner's own account of the result, which the verdict cites."""
    started_at: datetime
    ended_at: datetime
    reason: str = ""
    steps: Sequence[ResultStep] = ()
    files: Sequence[ResultFile] = ()
    warnings: Sequence[str] = ()


class TaskLog(Protocol):
    """One task in progress. Any thread may call `step`, `attach` and `warn`."""

    @property
    def id(self) -> str: ...

    def step(self, name: str) -> AbstractContextManager[OpenStep]:
        """Record a step. An exception marks it failed.

        The timeline is flat: a step inside another follows it, named `outer › inner`.
        """

    def add(self, step: ResultStep) -> None:
        """Record a step that has already ended."""

    def attach(self, data: bytes | Path, *, name: str, media_type: str) -> None:
        """Keep a file with this thread's open step or, outside any, with the task.

        A `Path` that cannot be read, or a file over `limits.attachment_mb`, is shown as missing.
        """

    def warn(self, message: str) -> None: ...

    def drive(self, case: Case) -> Run:
        """Use tools in this task: pin `case.plugins`, wait for their resources, return the `Run`.

        `case` also gives `device`, `apps`, `secrets` and `settings`. Call it once. The run's steps
        join this timeline, and `end` closes it.
        """

    def end(
        self,
        ending: Ending,
        reason: str = "",
        *,
        record: str = "",
        checks: Sequence[Check] = (),
    ) -> None:
        """End the task. `record` is the runner's own account, which the verdict cites.

        A pass with no record and no check is `unverified`. `checks` are those made through
        `drive`; they are held to their evidence like any runner's, and can lower a pass.
        """


class BatchLog(Protocol):
    """Writes to one batch. Tasks are known by case id and round, in every process alike.

    What a method recorded survives a kill once it has returned. It reaches the database, readers
    and the disk when the log is flushed. Listeners hear of warnings and ended tasks then.

    While it is open the host cannot delete the batch, and can pause or cancel only a task that it
    executes or drives. A forked child that writes gets `StoreError`; it opens its own with `join`.
    """

    @property
    def id(self) -> str: ...

    def plan(self, cases: Iterable[Case]) -> None:
        """Queue the rounds of each case that lack a task.

        One never begun is `cancelled` when the batch's first log closes, or its process dies.
        """

    def begin(self, case: Case, round: int | None = None) -> TaskLog:
        """Start a case's task, planned or not. By default, the first round not yet begun.

        A task that is not ended when the log closes, or its process dies, is `interrupted`.
        """

    def execute(self, case: Case, round: int | None = None) -> Task:
        """Have the host run an ordinary case, on this thread, as one of this batch's tasks."""

    def flush(self) -> None: ...


class Journal(Protocol):
    """Records what other runners did. Provided by the kernel."""

    def store(
        self, results: Iterable[Result], title: str = "", *, key: str = "", extend: bool = False
    ) -> Batch:
        """Store finished results as one batch: all of them, or none.

        If a batch with this `key` exists and has not grown, it is returned and `results` is not
        read. With `extend`, a batch whose tasks are all among `results` gains the others, and is
        returned instead. A result is known by its case's id, its start, its ending and its record.
        """

    def open(
        self, runner: str, title: str = "", *, join: str | None = None, every: float | None = 0.5
    ) -> AbstractContextManager[BatchLog]:
        """Start a batch, or with `join` write to one that another process has open.

        The log is flushed by the first write after `every` seconds, by `flush`, and at the end.
        """
