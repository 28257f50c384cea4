"""The `WebApp` service: every plugin's routes behind one gate."""

import os
import secrets
from collections.abc import Callable
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from artemis_builtins.web.access import Gate
from artemis_builtins.web.body_limit import BodyLimit
from artemis_builtins.web.console import route_builder
from artemis_builtins.web.failures import failure_handler
from artemis_builtins.web.headers import SecurityHeaders
from artemis_builtins.web.openapi import description_route
from artemis_builtins.web.roles import Guarded
from artemis_builtins.web.server import listen, run_until_interrupted
from artemis_hookspecs import ArtemisError, AsgiApp, HostAPI, InputError, hooks


class Application:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def asgi(self, token: str | None) -> AsgiApp:
        if token is not None and not token.strip():
            raise InputError("the console's token is empty; give one, or None to do without")
        given = self._host.collect(hooks.artemis_routes, self._host)
        routes = [Guarded.of(route.value) for route in given]
        routes.append(Guarded("viewer", description_route([each.route for each in routes])))
        open_routes = [each for each in routes if each.role == "anyone"]
        fail = failure_handler(route_builder(self._host).templates)
        return SecurityHeaders(
            Starlette(
                routes=routes,
                middleware=[
                    Middleware(Gate, self._host, token, open_routes, fail),
                    Middleware(BodyLimit, refuse=fail),
                ],
                exception_handlers={ArtemisError: fail, HTTPException: fail, Exception: fail},
            )
        )

    def serve(self, port: int, ready: Callable[[str], None], path: str = "/") -> None:
        token = os.environ.get("ARTEMIS_TOKEN", "").strip() or secrets.token_urlsafe(32)
        app = self.asgi(token)
        with listen(port) as listener:
            address, bound_port = listener.getsockname()
            query = ("&" if "?" in path else "?") + urlencode({"token": token})
            link = f"http://{address}:{bound_port}{path}{query}"
            run_until_interrupted(app, listener, lambda: ready(link))
