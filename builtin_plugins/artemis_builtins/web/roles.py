"""Keeps each route from callers who lack its role."""

from typing import Any

from starlette.datastructures import URLPath
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from artemis_hookspecs import Audience, Caller

CALLER = "artemis.caller"


def caller_of(request: HTTPConnection) -> Caller | None:
    caller: Caller | None = request.scope.get(CALLER)
    return caller


class Guarded(BaseRoute):
    def __init__(self, role: Audience, route: BaseRoute) -> None:
        self.role, self.route = role, route

    @classmethod
    def of(cls, route: BaseRoute) -> "Guarded":
        return route if isinstance(route, Guarded) else cls("administrator", route)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        return self.route.matches(scope)

    def url_path_for(self, name: str, /, **path_params: Any) -> URLPath:
        return self.route.url_path_for(name, **path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller: Caller | None = scope.get(CALLER)
        if self.role == "anyone" or (caller and caller.may(self.role)):
            await self.route.handle(scope, receive, send)
        elif scope["type"] == "http":
            yours = f"; yours is {caller.role}" if caller else ""
            raise HTTPException(403, f"This needs the role {self.role}{yours}.")
        else:
            await WebSocketClose(1008)(scope, receive, send)
