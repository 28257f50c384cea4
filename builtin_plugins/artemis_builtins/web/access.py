"""Who may use the console.

A browser sends a cookie to every port of a host, so any other server on this machine can come by
ours. The cookie therefore is not the token and only allows reading. A change also needs a key that
the page keeps in local storage, which belongs to one port.
"""

import hmac
from collections.abc import Callable
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from artemis_builtins.web.addresses import own_path, prefix

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_READING = ("GET", "HEAD")


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        allowed_hosts: str,
        refuse: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._token, self._refuse = app, token, refuse
        self._hosts = {*_LOOPBACK, *allowed_hosts.lower().replace(",", " ").split()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan":
            try:
                answer = self._admit(HTTPConnection(scope))
            except HTTPException as refusal:
                is_http = scope["type"] == "http"
                answer = self._refuse(Request(scope), refusal) if is_http else WebSocketClose(1008)
        await answer(scope, receive, send)

    def _admit(self, request: HTTPConnection) -> ASGIApp:
        authority = request.headers.get("host", "").lower()
        name, port = _split(authority)
        if self._token is not None and name not in self._hosts:
            raise HTTPException(
                403, "This host name is not the console's. Add it to the setting web.allowed_hosts."
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (
            f"http://{authority}",
            f"https://{authority}",
        ):
            raise HTTPException(403, "Requests from other sites are refused.")
        if self._token is None or own_path(request).startswith("/static/"):
            return self._app

        cookie = f"artemis-{port}"
        reading_proof = _derive(self._token, f"read {port}")
        writing_key = _derive(self._token, f"write {port}")
        reading = request.scope.get("method") in _READING
        if reading and _same(request.query_params.get("token", "").strip(), self._token):
            return _sign_in(request, cookie, reading_proof, writing_key)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        # Header values arrive as Latin-1, whatever they were written in.
        if scheme.lower() == "bearer" and hmac.compare_digest(
            bearer.strip().encode("latin-1"), self._token.encode()
        ):
            return self._app
        if _same(request.cookies.get(cookie, ""), reading_proof) and (
            reading or _same(request.headers.get("x-artemis-key", ""), writing_key)
        ):
            return self._app
        raise HTTPException(
            401,
            "Open the link that `artemis serve` printed, or send `Authorization: Bearer TOKEN`.",
            {"www-authenticate": "Bearer"},
        )


def _sign_in(request: HTTPConnection, cookie: str, proof: str, key: str) -> Response:
    query = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
    # One leading slash, so that the address cannot name another site.
    target = prefix(request) + "/" + quote(own_path(request).lstrip("/"))
    response = RedirectResponse(f"{target}{'?' if query else ''}{query}#key={key}", 303)
    response.set_cookie(
        cookie,
        proof,
        path=prefix(request) or "/",
        httponly=True,
        secure=request.scope["scheme"] == "https",
    )
    return response


def _split(authority: str) -> tuple[str, str]:
    name, _, port = authority.rpartition(":")
    return (name, port) if port.isascii() and port.isdigit() else (authority, "default")


def _derive(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
