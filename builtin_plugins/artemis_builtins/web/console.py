"""The `Console` service: what this plugin and others build their routes with."""

from collections.abc import Callable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.web.history import neighbours_in_batch
from artemis_builtins.web.operations import OperationRoute
from artemis_builtins.web.rendering import Templates
from artemis_builtins.web.roles import Guarded
from artemis_builtins.web.stored_files import FOREVER
from artemis_hookspecs import (
    Audience,
    Console,
    HostAPI,
    Neighbours,
    Operation,
    Page,
    Task,
)

# Windows takes these from its registry, where scripts are often listed as plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class RouteBuilder:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self.templates = Templates(host)

    def page(
        self, path: str, draw: Callable[[Page], str], role: Audience = "administrator"
    ) -> BaseRoute:
        def respond(request: Request) -> Response:
            return HTMLResponse(draw(self.templates.page(request)))

        return self.allow(role, Route(path, respond))

    def api(self, operation: Operation) -> BaseRoute:
        return self.allow(operation.role, OperationRoute(operation))

    def static(self, plugin: str, folder: Path) -> BaseRoute:
        files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.*")}

        def respond(request: Request) -> Response:
            if (path := files.get(request.path_params["name"])) is None:
                raise HTTPException(404)
            return FileResponse(path, headers=FOREVER, media_type=_MEDIA_TYPES.get(path.suffix))

        return self.allow("anyone", Route(f"/static/{{edition}}/{plugin}/{{name:path}}", respond))

    def allow(self, role: Audience, route: BaseRoute) -> BaseRoute:
        return Guarded(role, route)

    def batch_neighbours(self, task: Task) -> Neighbours | None:
        return neighbours_in_batch(self._host.tasks, task)


def route_builder(host: HostAPI) -> RouteBuilder:
    console = host.get(Console)
    assert isinstance(console, RouteBuilder)
    return console
