"""A task that another runner is running now."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from attrs import evolve

from artemis_hookspecs import (
    Case,
    Check,
    ConflictError,
    Ending,
    InputError,
    ResultFile,
    ResultStep,
    Status,
    TaskStopped,
    Verdict,
)
from artemis_host import verdicts
from artemis_host.core import Core
from artemis_host.execution import wind_up
from artemis_host.journal_rows import ENDINGS, TaskRows
from artemis_host.run import Stop, TaskRun
from artemis_host.submission import adopt, pin

if TYPE_CHECKING:
    from artemis_host.journal import JournalBatch

_End = tuple[Status, str, Verdict | None]


class LoggedStep:
    def __init__(self, task: "JournalTask", name: str) -> None:
        self.task, self.name = task, name
        self.number, self.started = 0, 0.0
        self.error: str | None = None
        self.outer: LoggedStep | None = None

    @property
    def id(self) -> str:
        return f"{self.task.id}-s{self.number}"

    def fail(self, message: str) -> None:
        self.error = message

    def __enter__(self) -> Self:
        self.task.enter(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and self.error is None:
            self.error = str(error) or type(error).__name__
        status = "done" if self.error is None else "failed"
        self.task.leave(self, "interrupted" if isinstance(error, KeyboardInterrupt) else status)


class JournalTask:
    def __init__(self, core: Core, batch: "JournalBatch", rows: TaskRows, case: Case) -> None:
        self._core, self._batch, self._rows, self._case = core, batch, rows, case
        self.id, self._now = rows.task_id, batch.now
        self._unfinished: dict[int, LoggedStep] = {}
        self._run: TaskRun | None = None
        self._driver: int | None = None
        self._ended = False
        rows.begin(self._now())

    def _refuse_if_ended(self) -> None:
        if self._ended:
            raise ConflictError(f"task {self.id} has ended")

    def _writing(self) -> AbstractContextManager[object]:
        self._refuse_if_ended()
        return self._beside(self._run) if self._run else self._batch.writing

    @contextmanager
    def _beside(self, run: TaskRun) -> Iterator[None]:
        """The run writes straight to the store, so numbers are shared with it and used at once."""
        rows, store = self._rows, self._core.store
        with self._batch.writing, store.write():
            query = "select coalesce(max(number), 0) from evidence where task_id = ?"
            rows.steps, rows.calls = run.ledger.steps, run.ledger.calls
            rows.files = store.value(query, self.id)
            yield
            run.ledger.steps, run.ledger.calls = rows.steps, rows.calls
            self._batch.flush()

    def _open_step(self) -> LoggedStep | None:
        step = self._batch.open_step.get()
        return step if step and step.task is self and step.number in self._unfinished else None

    def step(self, name: str) -> LoggedStep:
        return LoggedStep(self, name)

    def enter(self, step: LoggedStep) -> None:
        with self._batch.writing, self._writing():
            if outer := self._open_step():
                step.outer, step.name = outer, f"{outer.name} › {step.name}"
            self._rows.steps += 1
            step.number, step.started = self._rows.steps, self._now()
            self._rows.write_step(step.number, step.name, "running", "", step.started, None)
            self._unfinished[step.number] = step
            self._batch.open_step.set(step)
            self._batch.flush_if_due()

    def leave(self, step: LoggedStep, status: str) -> None:
        self._batch.open_step.set(step.outer)
        with self._batch.writing:
            # The task's end, on another thread, may have closed it.
            if not self._ended and step.number in self._unfinished:
                with self._writing():
                    self._close(step, status)

    def _close(self, step: LoggedStep, status: str) -> None:
        del self._unfinished[step.number]
        span = step.started, self._now()
        self._rows.write_step(step.number, step.name, status, step.error or "", *span)

    def add(self, step: ResultStep) -> None:
        with self._writing():
            self._rows.add_step(step)

    def attach(self, data: bytes | Path, *, name: str, media_type: str) -> None:
        rows = self._rows
        with self._writing():
            step, now = self._open_step(), self._now()
            # Another thread's file would be numbered in the middle of one of the run's calls.
            if self._driver not in (None, threading.get_ident()):
                step = None
            if step and step.number != rows.steps:
                # Calls are read in the order of their steps, so the step appears once more.
                rows.steps += 1
                rows.write_step(rows.steps, step.name, "done", "", now, now)
            rows.attach(ResultFile(name, media_type, data), rows.steps if step else None, now)
            self._batch.flush_if_due()

    def warn(self, message: str) -> None:
        with self._writing():
            self._rows.warn(message, self._now())

    def drive(self, case: Case) -> TaskRun:
        if self._run or self._ended:
            raise ConflictError(f"task {self.id} already has its run, or has ended")
        core, names = self._core, ("plugins", "device", "apps", "secrets", "settings")
        case = evolve(self._case, **{name: getattr(case, name) for name in names})
        ready = pin(core, {each.id: each for each in core.packages.enabled()}, case)
        self._batch.flush()
        adopt(core, self.id, ready)
        run = TaskRun(core, self.id)
        if not run.admission.join():
            raise TaskStopped("it was cancelled")
        run.ledger.steps, run.ledger.calls = self._rows.steps, self._rows.calls
        self._run, self._driver, self._rows.mask = run, threading.get_ident(), run.ledger.mask
        run.begin()
        return run

    def end(
        self, ending: Ending, reason: str = "", *, record: str = "", checks: Sequence[Check] = ()
    ) -> None:
        if ending not in ENDINGS:
            raise InputError(f"a task ends as one of {', '.join(ENDINGS)}, not {ending!r}")
        if run := self._run:
            self._end_run(run, ending, reason, record, checks)
        else:
            with self._batch.writing:
                self._rows.end(*self._conclude(ending, reason, record, checks), self._now())
                self._retire()
        self._batch.flush_if_due()

    def _end_run(
        self, run: TaskRun, ending: Ending, reason: str, record: str, checks: Sequence[Check]
    ) -> None:
        """Whatever goes wrong, the run's tools are closed and its resources are freed."""
        self._refuse_if_ended()
        end: _End = "interrupted", "its result could not be recorded", None
        try:
            end = self._conclude(ending, reason, record, checks)
            if isinstance(stop := run.stopped, Stop):
                end = stop.status, str(stop), Verdict(stop.verdict) if stop.verdict else None
        finally:
            try:
                wind_up(self._core, run, *end)
            finally:
                run.admission.release()
                self._retire()

    def _conclude(self, ending: Ending, reason: str, record: str, checks: Sequence[Check]) -> _End:
        rows, (status, outcome) = self._rows, ENDINGS[ending]
        with self._writing():
            for step in list(self._unfinished.values()):
                self._close(step, "interrupted")
            content = record.encode("utf-8", "backslashreplace")
            file = ResultFile(f"{self._case.mode}.txt", "text/plain; charset=utf-8", content)
            own = rows.cite(file, outcome, self._now())
        if self._run:
            self._run.let_go()
        if not outcome:
            return status, reason, None
        claimed = Verdict(outcome, reason, tuple(checks))
        verdict = verdicts.checked(self._core, self.id, claimed, rows.mask, own)
        return status, verdict.reason, verdict

    def _retire(self) -> None:
        with self._batch.writing:
            self._ended = True
            self._batch.ended(self.id)
