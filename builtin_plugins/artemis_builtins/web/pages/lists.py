"""The pages that list tasks and batches."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

from attrs import evolve, frozen

from artemis_builtins.web.api.downloads import report_formats
from artemis_builtins.web.history import FILTERS, finished_in, task_filter
from artemis_builtins.web.operations import read_query
from artemis_builtins.web.pages.sections import contributed
from artemis_builtins.web.pictures import Shot, step_pictures
from artemis_builtins.web.rendering import TEMPLATES
from artemis_hookspecs import (
    Batch,
    HostAPI,
    Page,
    Resources,
    Step,
    Task,
    TaskFilter,
    UnavailableError,
    Workspace,
)

T = TypeVar("T")

_ROWS = 50
_PAGE = {"page": {"type": "integer", "minimum": 1, "maximum": 10**7, "default": 1}}
_RECENT_STEPS = 5


@frozen
class Listing(Generic[T]):
    rows: Sequence[T]
    number: int
    offset: int
    more: bool


@frozen
class Progress:
    """A running task, with its last step and its latest picture."""

    task: Task
    step: Step | None
    shot: Shot | None


class ListPages:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._tasks = host, host.tasks

    def history(self, page: Page) -> str:
        self._tasks.recover()
        filters = read_query(FILTERS, page.request.query_params)
        return page.render(TEMPLATES / "history.html", **self._found(page, filters))

    def batches(self, page: Page) -> str:
        self._tasks.recover()
        return page.render(TEMPLATES / "batches.html", listing=_listing(page, self._tasks.batches))

    def batch(self, page: Page) -> str:
        self._tasks.recover()
        batch = self._tasks.batch(page.request.path_params["batch_id"])
        filters = read_query(FILTERS, page.request.query_params)
        finished, modes = finished_in(batch.id), self._tasks.modes
        to_review = evolve(finished, status=[it for it in finished.status if it != "skipped"])
        reviewed = self._reviewed(batch)
        # One more than were reviewed, so that the first which was not is among them.
        earliest = self._tasks.list(to_review, limit=len(reviewed or ()) + 1, oldest_first=True)
        waiting = [task for task in earliest if task.id not in (reviewed or ())]
        count = self._tasks.count
        return page.render(
            TEMPLATES / "batch.html",
            batch=batch,
            finished=count(to_review),
            repeatable=modes and count(evolve(finished, mode=modes)) == count(finished),
            reviewed=reviewed,
            first=(waiting or earliest)[:1],
            formats=report_formats(self._host),
            **self._found(page, filters, batch.id),
        )

    def batch_sections(self, page: Page) -> str:
        batch = self._tasks.batch(page.request.path_params["batch_id"])
        findings = contributed(
            self._host, lambda reports: reports.contributed_to_batch(batch.id, page.language)
        )
        return page.render(TEMPLATES / "batch_sections.html", findings=findings)

    def _reviewed(self, batch: Batch) -> Collection[str] | None:
        """Without skipped tasks, which nobody is asked to review."""
        try:
            reviewed = self._host.get(Workspace).reviewed(batch.id)
        except UnavailableError:
            return None
        if reviewed:
            skipped = self._tasks.standings(TaskFilter(batch_id=batch.id, status=["skipped"]))
            return set(reviewed) - {task.task_id for task in skipped}
        return reviewed

    def queue(self, page: Page) -> str:
        tasks = self._tasks
        tasks.recover()
        running = tasks.list(TaskFilter(status=["running"]), oldest_first=True)
        # Tests that another runner planned do not wait for this host.
        waiting = TaskFilter(status=["queued", "paused"], mode=self._host.tasks.modes)
        listing = _listing(page, lambda **rows: tasks.list(waiting, oldest_first=True, **rows))
        batches = map(tasks.batch, dict.fromkeys(t.batch_id for t in listing.rows if t.batch_id))
        quarantined = {entry.resource for entry in self._host.get(Resources).quarantined()}
        needs = tasks.needs([task.id for task in listing.rows]) if quarantined else {}
        return page.render(
            TEMPLATES / "queue.html",
            running=[self._progress(task) for task in running],
            listing=listing,
            total=tasks.count(waiting),
            batches=list(batches),
            blocked={task: sorted(quarantined & keys.keys()) for task, keys in needs.items()},
        )

    def _found(
        self, page: Page, filters: Mapping[str, Any], batch_id: str | None = None
    ) -> dict[str, object]:
        where = task_filter(filters)
        if batch_id:
            where = evolve(where, batch_id=batch_id)
        listing = _listing(
            page, lambda **rows: self._tasks.list(where, oldest_first=bool(batch_id), **rows)
        )
        if listing.rows and not listing.more:
            total: int | None = listing.offset + len(listing.rows)
        else:
            # Counting a search's matches would read every task, where listing stops at a page.
            total = None if where.text else self._tasks.count(where)
        return {"filters": filters, "listing": listing, "total": total}

    def _progress(self, task: Task) -> Progress:
        count = self._tasks.get(task.id, limit=0).step_count
        steps = self._tasks.get(task.id, offset=max(0, count - _RECENT_STEPS)).steps
        shots = [shot for step in steps for shot in step_pictures(step).values() if shot]
        return Progress(task, steps[-1] if steps else None, shots[-1] if shots else None)


def _listing(page: Page, read: Callable[..., Sequence[T]]) -> Listing[T]:
    number = read_query(_PAGE, page.request.query_params)["page"]
    offset = (number - 1) * _ROWS
    rows = read(limit=_ROWS + 1, offset=offset)
    return Listing(rows[:_ROWS], number, offset, len(rows) > _ROWS)
