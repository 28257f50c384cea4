"""The `Journal` service: batches of tasks that another runner ran."""

import hashlib
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from itertools import count

from attrs import evolve

from artemis_hookspecs import (
    MAX_ROUNDS,
    MAX_TASKS,
    Batch,
    Case,
    ConflictError,
    InputError,
    NotFoundError,
    Result,
    Runner,
    Task,
)
from artemis_host.admission import claim
from artemis_host.core import Core
from artemis_host.journal_rows import RunKey, TaskRows, add_task
from artemis_host.journal_task import JournalTask, LoggedStep
from artemis_host.spool import Spool, journal_lock
from artemis_host.store import INSERT_BATCH, dump, storable
from artemis_host.submission import adopt, check_named, new_id, prepare_all


def _derived(kind: str, *parts: object) -> str:
    return kind + hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


@contextmanager
def _spool(core: Core, name: str, *, logged: bool) -> Iterator[Spool]:
    core.store.keep_reserve()
    with core.store.locks.hold(name, 1), closing(Spool(core, name, logged=logged)) as spool:
        yield spool


class JournalService:
    def __init__(self, core: Core, runners: Mapping[str, Runner]) -> None:
        self._core, self._runners = core, runners

    def store(
        self, results: Iterable[Result], title: str = "", *, key: str = "", extend: bool = False
    ) -> Batch:
        core = self._core
        with suppress(NotFoundError):
            return core.queries.batch(self._batch_id(key))
        with _spool(core, new_id("j"), logged=False) as spool:
            tasks: list[tuple[str, Case, RunKey]] = []
            for result in results:
                if len(tasks) == MAX_TASKS:
                    raise InputError(f"a batch holds at most {MAX_TASKS:,} tasks")
                task_id, case = new_id("t"), _as_run_by(result.runner, result.case)
                tasks.append((task_id, case, TaskRows(spool, task_id, case).add_result(result)))
            with core.store.write():
                # Another process may have stored the same results meanwhile.
                batch_id, now = self._batch_id(key), core.clock.seconds()
                with suppress(NotFoundError):
                    return core.queries.batch(batch_id)
                earlier = self._batch_among([run for *_, run in tasks]) if extend else None
                if earlier is None:
                    self._add_batch(batch_id, title, now)
                batch_id, known = earlier or (batch_id, [])
                _add_tasks(spool, batch_id, tasks, known, now)
        return core.queries.batch(batch_id)

    def _batch_id(self, key: str) -> str:
        """A batch that has gained tasks since is not the key's any more."""
        has_grown = (
            "select exists (select 1 from batches join tasks on batch_id = batches.id"
            " where batches.id = ? and tasks.created_at > batches.created_at)"
        )
        batch_id = _derived("b", key) if key else new_id("b")
        while self._core.store.value(has_grown, batch_id):
            batch_id = _derived("b", batch_id)
        return batch_id

    def _batch_among(self, runs: Sequence[RunKey]) -> tuple[str, list[RunKey]] | None:
        """The largest batch whose every task is one of these runs, and those runs."""
        query = (
            "select distinct id, batch_id, blob, case_id, started_at, status, verdict"
            " from evidence cross join tasks on id = task_id"
            " where blob in (select value from json_each(?)) and batch_id is not null"
        )
        given, found = Counter(runs), defaultdict(list)
        with self._core.store.read() as db:
            for _, batch_id, *run in db.execute(query, [dump([run.record for run in runs])]):
                if (key := RunKey(*run)) in given:
                    found[batch_id].append(key)
        for batch_id, known in sorted(found.items(), key=lambda item: -len(item[1])):
            batch = self._core.queries.batch(batch_id)
            if len(known) == batch.total + batch.deleted and Counter(known) <= given:
                return batch_id, known
        return None

    def _add_batch(self, batch_id: str, title: str, now: float) -> None:
        with self._core.store.write() as db:
            db.execute(INSERT_BATCH, (batch_id, storable(title), "[]", now))

    @contextmanager
    def open(
        self, runner: str, title: str = "", *, join: str | None = None, every: float | None = 0.5
    ) -> Iterator["JournalBatch"]:
        core = self._core
        with ExitStack() as stack:
            batch_id = core.queries.batch(join).id if join else new_id("b")
            if not join:
                stack.enter_context(core.store.locks.hold(batch_id, 1))
                stack.enter_context(core.store.locks.hold(journal_lock(batch_id), 1))
                self._add_batch(batch_id, title, core.clock.seconds())
            name = new_id("j") if join else f"j{batch_id}"
            spool = stack.enter_context(_spool(core, name, logged=True))
            batch = JournalBatch(core, self._runners, spool, batch_id, runner, every)
            yield stack.enter_context(closing(batch))


def _add_tasks(
    spool: Spool,
    batch_id: str,
    tasks: Iterable[tuple[str, Case, RunKey]],
    known: Sequence[RunKey],
    now: float,
) -> None:
    """`known` are the runs that the batch has already."""
    rounds, unmatched, copies = Counter(run.case_id for run in known), Counter(known), set()
    for task_id, case, run in tasks:
        if unmatched.get(run):
            unmatched[run] -= 1
            copies.add(task_id)
        else:
            rounds[run.case_id] = round_ = rounds.get(run.case_id, 0) + 1
            add_task(spool, task_id, batch_id, case, round_, "case", now)
    spool.leave_out(copies)
    spool.flush()


def _as_run_by(runner: str, case: Case) -> Case:
    check_named(case)
    return case if case.mode == runner else evolve(case, mode=runner)


class JournalBatch:
    def __init__(
        self,
        core: Core,
        runners: Mapping[str, Runner],
        spool: Spool,
        batch_id: str,
        runner: str,
        every: float | None,
    ) -> None:
        self._core, self._runners, self._spool = core, runners, spool
        self.id, self._runner, self._every = batch_id, runner, every
        self.writing = threading.RLock()
        self.open_step: ContextVar[LoggedStep | None] = ContextVar("step", default=None)
        self._begun: set[str] = set()
        self._planned: dict[str, Case] = {}
        self._open: dict[str, JournalTask] = {}
        self._locks: dict[str, ExitStack] = {}
        self._flushed_at = 0.0
        # Some tests move the wall clock below Python, where binding a function is no defence.
        self._monotonic = time.monotonic
        self._origin = core.clock.seconds() - self._monotonic()

    def now(self) -> float:
        return self._origin + self._monotonic()

    def plan(self, cases: Iterable[Case]) -> None:
        with self.writing:
            for case in [_as_run_by(self._runner, case) for case in cases]:
                for number in range(1, min(case.rounds, MAX_ROUNDS) + 1):
                    task_id = _derived("t", self.id, case.id, number)
                    add_task(self._spool, task_id, self.id, case, number, "plan", self.now())
                    self._planned[task_id] = case
            self.flush()

    def _next(self, case: Case, round_: int | None, kind: str) -> str:
        query = "select count(started_at) from tasks where id = ?"
        for number in count(round_ or 1):
            task_id = _derived("t", self.id, case.id, number)
            if task_id not in self._begun and not self._core.store.value(query, task_id):
                break
            if round_:
                raise ConflictError(f"round {round_} of case {case.id} has already begun")
        if self._planned.pop(task_id, None) is not case:
            add_task(self._spool, task_id, self.id, case, number, kind, self.now())
        self._begun.add(task_id)
        return task_id

    def begin(self, case: Case, round: int | None = None) -> JournalTask:
        case = _as_run_by(self._runner, case)
        with self.writing:
            task_id = self._next(case, round, "case")
            rows = TaskRows(self._spool, task_id, case)
            task = self._open[task_id] = JournalTask(self._core, self, rows, case)
            self.flush_if_due()
            return task

    def execute(self, case: Case, round: int | None = None) -> Task:
        core = self._core
        [ready] = prepare_all(core, self._runners, [case])
        with self.writing:
            task_id = self._next(ready.case, round, "plan")
            self.flush()
        with core.store.write() as db:
            adopt(core, task_id, ready)
            claim(db, task_id, ready.resources)
        return core.host.tasks.execute(task_id)

    def ended(self, task_id: str) -> None:
        del self._open[task_id]

    def flush_if_due(self) -> None:
        if self._every is not None and self.now() - self._flushed_at >= self._every:
            self.flush()

    def flush(self) -> None:
        # A forked child must not use the database connections that it inherited.
        if self._spool.inherited():
            return
        with self.writing:
            # Whoever sees a task running must also see its lock held.
            for task_id in self._open.keys() - self._locks.keys():
                self._locks[task_id] = ExitStack()
                self._locks[task_id].enter_context(self._core.store.locks.hold(task_id, 5))
            self._spool.flush()
            for task_id in self._locks.keys() - self._open.keys():
                self._locks.pop(task_id).close()
            self._flushed_at = self.now()

    def close(self) -> None:
        try:
            for task in [] if self._spool.inherited() else list(self._open.values()):
                task.end("interrupted", "its runner stopped before it ended")
            self.flush()
        finally:
            while self._locks:
                self._locks.popitem()[1].close()
