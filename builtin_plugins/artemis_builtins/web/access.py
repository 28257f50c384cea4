"""Who may use the console.

A browser sends a cookie to every port of a host, so any other server on this machine can come by
ours. The cookie therefore is not the token and only allows reading. A change also needs a key that
the page keeps in local storage, which belongs to one port.
"""

import hmac
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import parse_qs, quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from artemis_builtins.web.addresses import own_path, prefix
from artemis_builtins.web.attempts import Attempts
from artemis_builtins.web.callers import CurrentCaller
from artemis_builtins.web.roles import CALLER
from artemis_hookspecs import N_, Caller, Callers, HostAPI, Proofs, Tokens, UnavailableError

log = logging.getLogger("artemis_host.web")

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_READING = ("GET", "HEAD")
_LONGEST_FORM = 4096


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        host: HostAPI,
        token: str | None,
        open_routes: Sequence[BaseRoute],
        refuse: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._open_routes, self._refuse = app, open_routes, refuse
        self._own = None if token is None else Proofs.of(token)
        allowed_hosts = host.settings.get("web.allowed_hosts")
        self._hosts = {*_LOOPBACK, *allowed_hosts.lower().replace(",", " ").split()}
        self._attempts = Attempts()
        callers = host.get(Callers)
        assert isinstance(callers, CurrentCaller)
        self._callers = callers
        self._named: Tokens | None = None
        with suppress(UnavailableError):
            self._named = host.get(Tokens)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] != "lifespan":
            try:
                answer = await self._admit(HTTPConnection(scope), receive)
            except HTTPException as refusal:
                is_http = scope["type"] == "http"
                answer = self._refuse(Request(scope), refusal) if is_http else WebSocketClose(1008)
        with self._callers.being(scope.get(CALLER)):
            await answer(scope, receive, send)

    async def _admit(self, request: HTTPConnection, receive: Receive) -> ASGIApp:
        scope = request.scope
        self._check_site(request)
        if any(route.matches(scope)[0] == Match.FULL for route in self._open_routes):
            return self._app
        if self._own is None:
            user = scope.get("user")
            if not getattr(user, "is_authenticated", True):
                raise HTTPException(401, N_("Sign in to the application that holds this console."))
            scope[CALLER] = _owner(request)
            return self._app
        if typed := await _typed_token(request, receive):
            holder = self._identify(request, (proofs := Proofs.of(typed)).cookie)
            if holder and holder.may("viewer"):
                return _sign_in(request, proofs)
        if (proof := _proof(request)) and (caller := self._identify(request, proof)):
            scope[CALLER] = caller
            return self._app
        advice = (
            "This token is wrong or has been revoked. Sign in again, or ask for a new one."
            if typed or proof
            else "Open the link from `artemis serve`, or send `Authorization: Bearer TOKEN`."
        )
        raise HTTPException(401, advice, {"www-authenticate": "Bearer"})

    def _check_site(self, request: HTTPConnection) -> None:
        authority = request.headers.get("host", "").lower()
        if self._own is not None and _split(authority)[0] not in self._hosts:
            raise HTTPException(
                403, "This host name is not the console's. Add it to the setting web.allowed_hosts."
            )
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (
            f"http://{authority}",
            f"https://{authority}",
        ):
            raise HTTPException(403, "Requests from other sites are refused.")

    def _identify(self, request: HTTPConnection, proof: str) -> Caller | None:
        assert self._own is not None
        address = request.client.host if request.client else ""
        self._attempts.allow(address, proof)
        if hmac.compare_digest(proof.encode(), self._own.cookie.encode()):
            caller: Caller | None = _owner(request)
        else:
            caller = self._named.identify(proof) if self._named else None
        if caller:
            self._attempts.succeeded(address, proof)
        else:
            self._attempts.failed(address, proof)
            facts = {"event": "token.refused", "address": address}
            log.info("refused a token from %s", address, extra={"facts": facts})
        return caller


def _owner(request: HTTPConnection) -> Caller:
    """Whoever has the console's own token, or was let in by the application that mounts it."""
    user = request.scope.get("user")
    if isinstance(user, Caller):
        return user
    return Caller(getattr(user, "display_name", "") or "console", "administrator")


async def _typed_token(request: HTTPConnection, receive: Receive) -> str:
    """The token of a sign-in link, or of the form, which is posted to the page that was wanted."""
    method, headers = request.scope.get("method"), request.headers
    if method in _READING:
        return request.query_params.get("token", "").strip()
    is_form = headers.get("content-type") == "application/x-www-form-urlencoded"
    length = headers.get("content-length", "")
    is_short = length.isdecimal() and len(length) < 9 and int(length) <= _LONGEST_FORM
    is_signed = "authorization" in headers or "x-artemis-key" in headers
    if method != "POST" or not is_form or not is_short or is_signed:
        return ""
    form = parse_qs((await Request(request.scope, receive).body()).decode("latin-1"))
    return form.get("token", [""])[0].strip()


def _proof(request: HTTPConnection) -> str:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        # Header values arrive as Latin-1, whatever they were written in.
        return Proofs.of(bearer.strip().encode("latin-1").decode(errors="replace")).cookie
    cookie = request.cookies.get(_cookie_name(request), "")[:100]
    reading = request.scope.get("method") in _READING
    return (
        cookie
        if reading or Proofs(request.headers.get("x-artemis-key", "")).cookie == cookie
        else ""
    )


def _sign_in(request: HTTPConnection, proofs: Proofs) -> Response:
    query = urlencode([item for item in request.query_params.multi_items() if item[0] != "token"])
    # One leading slash, so that the address cannot name another site.
    target = prefix(request) + "/" + quote(own_path(request).lstrip("/"))
    response = RedirectResponse(f"{target}{'?' if query else ''}{query}#key={proofs.key}", 303)
    response.set_cookie(
        _cookie_name(request),
        proofs.cookie,
        path=prefix(request) or "/",
        httponly=True,
        secure=request.scope["scheme"] == "https",
    )
    return response


def sign_out(request: Request) -> Response:
    response = JSONResponse({})
    response.delete_cookie(_cookie_name(request), path=prefix(request) or "/")
    return response


def _cookie_name(request: HTTPConnection) -> str:
    return f"artemis-{_split(request.headers.get('host', ''))[1]}"


def _split(authority: str) -> tuple[str, str]:
    name, _, port = authority.rpartition(":")
    return (name, port) if port.isascii() and port.isdigit() else (authority, "default")
