"""The health route of every console, and the further routes of a farm's."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.farm.room import need_room
from artemis_builtins.farm.service import farm_of
from artemis_hookspecs import Console, HostAPI, StoreError


def routes(host: HostAPI) -> list[BaseRoute]:
    dispatcher = farm.serve() if (farm := farm_of(host)) else None

    def health(_request: Request) -> Response:
        parts = {"store": True} | ({"queue": not dispatcher.backlog.fault} if dispatcher else {})
        try:
            host.tasks.list(limit=1)
            if dispatcher:
                need_room(host)
        except StoreError:
            parts["store"] = False
        return JSONResponse(parts, 200 if all(parts.values()) else 503)

    found = [host.get(Console).allow("anyone", Route("/health", health))]
    if dispatcher:
        from artemis_builtins.farm.console import console_routes
        from artemis_builtins.farm.worker_api import WorkerApi

        found += [*WorkerApi(host, dispatcher).routes(), *console_routes(host, dispatcher)]
    return found
