"""The Workers page, its API and metrics, and the notice on a task that no worker can take."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.overview import Overview, overview, refresh_gauges, waiting_for
from artemis_builtins.farm.routing import PLATFORMS, needs_of
from artemis_hookspecs import (
    ApiCall,
    Console,
    HostAPI,
    NotFoundError,
    Operation,
    Page,
    Task,
    TaskView,
    TaskViewPart,
)

_TEMPLATES = Path(__file__).with_name("templates")
_FOR_NEEDS = {"needs_template": str(_TEMPLATES / "needs.html"), "every_platform": len(PLATFORMS)}


def why_it_waits(host: HostAPI, dispatcher: Dispatcher, view: TaskView) -> Iterator[TaskViewPart]:
    task = view.task
    resources = host.tasks.needs([task.id])[task.id]
    needs = needs_of(host, task.case, map(host.packages.find, task.pins), resources)
    group = waiting_for(dispatcher.roster, dispatcher.quarantined(), needs, [task.id])
    if not group.workers:
        html = view.page.render(_TEMPLATES / "unplaced.html", group=group, **_FOR_NEEDS)
        yield TaskViewPart("player", html)


def console_routes(host: HostAPI, dispatcher: Dispatcher) -> list[BaseRoute]:
    console = host.get(Console)

    def tasks_of(task_ids: Iterable[str]) -> Iterator[Task]:
        for task_id in task_ids:
            with suppress(NotFoundError):
                yield host.tasks.summary(task_id)

    def draw(page: Page) -> str:
        return page.render(
            _TEMPLATES / "workers.html",
            farm=overview(host, dispatcher),
            fault=dispatcher.backlog.fault,
            tasks_of=tasks_of,
            **_FOR_NEEDS,
        )

    def metrics(_request: Request) -> Response:
        refresh_gauges(host, dispatcher)
        return Response(
            generate_latest(dispatcher.metrics.registry), media_type=CONTENT_TYPE_LATEST
        )

    def draining(verb: str, summary: str) -> Operation:
        def handle(call: ApiCall) -> Overview:
            dispatcher.roster.drain(call.path["name"], verb == "drain", call.actor)
            return overview(host, dispatcher)

        path = f"/api/workers/{{name}}/{verb}"
        return Operation("POST", path, summary, handle, Overview, role="operator")

    operations = [
        Operation(
            "GET",
            "/api/workers",
            "List workers, their devices, and what waits for them",
            lambda _call: overview(host, dispatcher),
            Overview,
            role="viewer",
        ),
        draining("drain", "Let a worker finish its tasks, and give it no more"),
        draining("resume", "Give a drained worker tasks again"),
    ]
    return [
        console.page("/workers", draw, "viewer"),
        console.allow("viewer", Route("/metrics", metrics)),
        *map(console.api, operations),
    ]
