"""The Workers page, its API and the metrics."""

from pathlib import Path

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.overview import Overview, overview, refresh_gauges
from artemis_builtins.farm.routing import PLATFORMS
from artemis_hookspecs import ApiCall, Console, HostAPI, Operation, Page


def console_routes(host: HostAPI, dispatcher: Dispatcher) -> list[BaseRoute]:
    console = host.get(Console)

    def draw(page: Page) -> str:
        return page.render(
            Path(__file__).with_name("templates") / "workers.html",
            farm=overview(host, dispatcher),
            fault=dispatcher.backlog.fault,
            task_of=host.tasks.summary,
            every_platform=len(PLATFORMS),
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
