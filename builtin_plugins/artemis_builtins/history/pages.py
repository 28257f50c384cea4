"""The console's history pages."""

from pathlib import Path

from artemis_builtins.history.questions import RECENT_FAILURES, History
from artemis_builtins.history.sections import HistorySections
from artemis_hookspecs import HostAPI, InputError, Messages, Page, Task, TaskView, TaskViewPart

_TEMPLATES = Path(__file__).with_name("templates")
_COLUMNS = 40
_BATCHES_TO_CHOOSE = 100
_ROWS_OF_AN_OVERVIEW = 50
_ROWS_OF_A_COMPARISON = 500


def link_to_history(host: HostAPI, view: TaskView) -> list[TaskViewPart]:
    if len(host.tasks.standings(case_ids=[view.task.case_id], limit=2)) < 2:
        return []
    link = view.page.render(_TEMPLATES / "link.html", task=view.task)
    return [TaskViewPart("right_tools", link)]


class HistoryPages:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._history = host, History(host.tasks)

    def overview(self, page: Page) -> str:
        batches = self._host.tasks.batches(limit=_BATCHES_TO_CHOOSE)
        groups, flaky = self._history.failures(), self._history.flaky()
        return self._render(
            page,
            "overview.html",
            batches=batches,
            charted=[batch for batch in batches if batch.total][:_COLUMNS][::-1],
            flaky=flaky[:_ROWS_OF_AN_OVERVIEW],
            flaky_count=len(flaky),
            failures=groups and self._sections(page, _ROWS_OF_AN_OVERVIEW).failures(groups),
            recent_failures=RECENT_FAILURES,
        )

    def case(self, page: Page) -> str:
        history = self._history.case(_required(page, "id"))
        charted = [(task, _seconds(task)) for task in history.runs[:_COLUMNS][::-1]]
        ids = dict.fromkeys(task.batch_id for task in history.runs if task.batch_id)
        batches = {batch_id: self._host.tasks.batch(batch_id) for batch_id in ids}
        return self._render(page, "case.html", history=history, charted=charted, batches=batches)

    def comparison(self, page: Page) -> str:
        earlier = page.request.query_params.get("with")
        comparison = self._history.comparison(_required(page, "batch"), earlier)
        recent = self._host.tasks.batches(limit=_BATCHES_TO_CHOOSE)
        batches = {it.id: it for it in (*recent, comparison.later, comparison.earlier)}
        return self._render(
            page,
            "comparison.html",
            comparison=comparison,
            section=self._sections(page, _ROWS_OF_A_COMPARISON).comparison(comparison),
            batches=batches.values(),
        )

    def _sections(self, page: Page, most_rows: int) -> HistorySections:
        return HistorySections(self._host.get(Messages), page.language, most_rows)

    def _render(self, page: Page, template: str, **context: object) -> str:
        return page.render(_TEMPLATES / template, folder=str(_TEMPLATES), **context)


def _required(page: Page, name: str) -> str:
    if value := page.request.query_params.get(name):
        return value
    raise InputError(f"the address lacks `{name}`; start from the History page")


def _seconds(task: Task) -> float:
    started, ended = task.started_at, task.ended_at
    return max(0, (ended - started).total_seconds()) if started and ended else 0
