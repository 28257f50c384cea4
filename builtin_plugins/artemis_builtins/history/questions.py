"""What the pages, the API, the commands and the report ask of the store."""

from collections.abc import Sequence
from functools import cached_property

from attrs import frozen

from artemis_builtins.history.comparing import Comparison, baseline, compare
from artemis_builtins.history.failures import FailureGroup, like_failures
from artemis_builtins.history.flakiness import FlakyCase, flakiness, flaky_cases
from artemis_builtins.history.runs import MOST_TASKS, CaseKey, by_case
from artemis_hookspecs import Batch, InputError, NotFoundError, Standing, Task, TaskFilter, Tasks

RECENT_FAILURES = 1000
MOST_RUNS = 200


@frozen
class CaseHistory:
    """`runs` are the latest of `total`, newest first. `flaky` is about the latest title."""

    case_id: str
    total: int
    runs: Sequence[Task]
    flaky: FlakyCase | None


class BatchPast:
    """A batch among what was submitted before it. Later tasks never change its answers."""

    def __init__(self, tasks: Tasks, batch: Batch) -> None:
        self._tasks, self._batch = tasks, batch
        self._own = tasks.standings(TaskFilter(batch_id=batch.id))
        self._cases: set[CaseKey] = {(run.case_id, run.title) for run in self._own}

    @cached_property
    def _earlier(self) -> Sequence[Standing]:
        if not self._own:
            return ()
        before, ids = TaskFilter(after=self._own[-1].task_id), {it for it, _title in self._cases}
        return self._tasks.standings(before, case_ids=ids, limit=MOST_TASKS)

    def comparison(self) -> Comparison | None:
        earlier = baseline(self._cases, self._earlier)
        return compare(self._tasks, self._tasks.batch(earlier), self._batch) if earlier else None

    def flaky(self) -> list[FlakyCase]:
        found = flaky_cases([*self._own, *self._earlier])
        return [case for case in found if (case.case_id, case.title) in self._cases]


class History:
    """A batch is named by its id or the start of it."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks

    def case(self, case_id: str) -> CaseHistory:
        where = TaskFilter(case_id=case_id)
        if not (runs := self._tasks.list(where, limit=MOST_RUNS)):
            raise NotFoundError(f"no task has the case id '{case_id}'; see `artemis tasks`")
        latest = next(iter(by_case(self._tasks.standings(where, limit=MOST_TASKS)).values()), ())
        return CaseHistory(case_id, self._tasks.count(where), runs, flakiness(latest))

    def case_of(self, task_id: str) -> CaseHistory:
        return self.case(self._tasks.summary(task_id).case_id)

    def flaky(self, batch: str | None = None) -> list[FlakyCase]:
        if batch:
            return BatchPast(self._tasks, self._batch(batch)).flaky()
        return flaky_cases(self._tasks.standings(limit=MOST_TASKS))

    def comparison(self, later: str, earlier: str | None = None) -> Comparison:
        batch = self._batch(later)
        if earlier:
            return compare(self._tasks, self._batch(earlier), batch)
        if found := BatchPast(self._tasks, batch).comparison():
            return found
        raise NotFoundError(f"no batch before {batch.id} has any of its cases; name one to compare")

    def failures(self, batch: str | None = None) -> list[FailureGroup]:
        batch_id, limit = (self._batch(batch).id, None) if batch else (None, RECENT_FAILURES)
        failed = self._tasks.list(TaskFilter(batch_id=batch_id, conclusion=["failed"]), limit=limit)
        broken = self._tasks.list(TaskFilter(batch_id=batch_id, status=["failed"]), limit=limit)
        both = {task.id: task for task in (*failed, *broken)}.values()
        return like_failures(sorted(both, key=lambda it: it.created_at, reverse=True)[:limit])

    def _batch(self, prefix: str) -> Batch:
        found = self._tasks.find(prefix)
        if not isinstance(found, Batch):
            raise InputError(f"{found.id} is a task; name a batch, as `artemis batches` lists them")
        return found
