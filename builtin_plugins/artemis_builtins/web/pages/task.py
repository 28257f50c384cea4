"""A task's page, and the parts of it that load later."""

from collections.abc import Sequence

from artemis_builtins.web.api.downloads import report_formats
from artemis_builtins.web.api.schemas import OFFSET
from artemis_builtins.web.history import FILTERS, adjacent, neighbours_in_batch, task_filter
from artemis_builtins.web.operations import read_query
from artemis_builtins.web.pages.sections import contributed
from artemis_builtins.web.rendering import TEMPLATES
from artemis_hookspecs import (
    HostAPI,
    Messages,
    Page,
    Resources,
    Step,
    TaskRecord,
    TaskView,
    TaskViewPart,
    hooks,
)

STEPS_AT_ONCE = 50
_STEP = {"step": {"type": "integer", "minimum": 1, "maximum": 10**9}}


class TaskPages:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._tasks = host, host.tasks

    def view(self, page: Page) -> str:
        wanted = read_query(_STEP, page.request.query_params).get("step")
        task = self._read(page, offset=0)
        focus = min(wanted or (1 if task.finished else task.step_count), task.step_count)
        if focus > STEPS_AT_ONCE:
            task = self._read(page, offset=(focus - 1) // STEPS_AT_ONCE * STEPS_AT_ONCE)

        filters = read_query(FILTERS, page.request.query_params)
        place = neighbours_in_batch(self._tasks, task)
        around = (
            (place.previous, place.next)
            if place
            else adjacent(self._tasks, task, task_filter(filters))
        )
        previous, following = (other and page.url(f"/tasks/{other}", **filters) for other in around)
        parts, errors = self._parts(TaskView(page, task, previous, following))
        replaced = [section for part in parts for section in part.replaces]
        # Findings need every step. A long task shows its first screen without waiting for them.
        whole = len(task.steps) == task.step_count
        return page.render(
            TEMPLATES / "task.html",
            task=self._worded(page, task),
            batch=self._tasks.batch(task.batch_id) if task.batch_id else None,
            quarantined=self._quarantined(task),
            wanted=wanted and focus,
            filters=filters,
            place=place,
            previous_url=previous,
            next_url=following,
            parts=parts,
            errors=errors,
            replaced=replaced,
            findings=self._findings(page, task, replaced) if whole else None,
            formats=report_formats(self._host),
            at_once=STEPS_AT_ONCE,
        )

    def steps(self, page: Page) -> str:
        offset = read_query({"offset": OFFSET}, page.request.query_params)["offset"]
        task = self._worded(page, self._read(page, offset))
        return page.render(TEMPLATES / "steps.html", task=task, at_once=STEPS_AT_ONCE)

    def findings(self, page: Page) -> str:
        task = self._tasks.get(page.request.path_params["task_id"])
        findings = self._findings(page, task, page.request.query_params.getlist("without"))
        return page.render(
            TEMPLATES / "findings.html", task=self._worded(page, task), findings=findings
        )

    def _read(self, page: Page, offset: int) -> TaskRecord:
        self._tasks.recover()
        task_id = page.request.path_params["task_id"]
        return self._tasks.get(task_id, offset=offset, limit=STEPS_AT_ONCE)

    def _worded(self, page: Page, task: TaskRecord) -> TaskRecord:
        return self._host.get(Messages).worded(task, page.language)

    def _quarantined(self, task: TaskRecord) -> list[str]:
        """The quarantined resources that an unfinished task is waiting for."""
        if task.status not in ("queued", "paused"):
            return []
        held = [entry.resource for entry in self._host.get(Resources).quarantined()]
        needed = self._tasks.needs([task.id]).get(task.id, {}) if held else {}
        return [resource for resource in held if resource in needed]

    def _parts(self, view: TaskView) -> tuple[list[TaskViewPart], list[str]]:
        parts, failures = self._host.gather(hooks.artemis_task_view, self._host, view)
        return [part.value for part in parts], list(map(str, failures))

    def _findings(self, page: Page, task: TaskRecord, without: Sequence[str]) -> dict[str, object]:
        # A check cites files and calls. Each leads to the step that holds it.
        cited: dict[str, object] = {file.id: (None, file) for file in task.files}
        for step in task.steps:
            for call in step.calls:
                cited[call.id] = (step.number, call)
                cited.update((file.id, (step.number, file)) for file in call.evidence)
        named_by_checks = {check.step_id for check in task.checks if check.outcome != "passed"}
        return {
            **contributed(self._host, lambda it: it.contributed(task, page.language), without),
            "cited": cited,
            "numbers": {step.id: step.number for step in task.steps},
            "troubled": [
                step for step in task.steps if _had_trouble(step) and step.id not in named_by_checks
            ],
        }


def _had_trouble(step: Step) -> bool:
    return step.status in ("failed", "interrupted") or any(
        call.outcome not in ("completed", None) and not call.is_attachment for call in step.calls
    )
