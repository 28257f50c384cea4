"""Refuses a request body that is too large, in the shape of every other error."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

MOST_MIB = 8
_MOST_BYTES = MOST_MIB * 1024 * 1024


class BodyLimit:
    """Starlette counts the bytes, but answers in plain text if the length was declared."""

    def __init__(self, app: ASGIApp, refuse: Callable[[Request, Exception], Response]) -> None:
        self._app, self._refuse = RequestBodyLimitMiddleware(app, _MOST_BYTES), refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = self._app
        if scope["type"] == "http":
            request = Request(scope)
            declared = request.headers.get("content-length", "")
            if declared.isdecimal() and int(declared) > _MOST_BYTES:
                answer = self._refuse(request, HTTPException(413))
        await answer(scope, receive, send)
