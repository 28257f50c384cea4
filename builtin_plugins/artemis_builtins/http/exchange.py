"""One request and its redirects, with a record of how far it got."""

import ssl
from collections import defaultdict
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

import anyio
import httpx2
from attrs import define, field, frozen

from artemis_builtins.http.addresses import Addresses

MAX_REDIRECTS = 10
READING_METHODS = ("GET", "HEAD", "OPTIONS")
HEADERS_FOR_ANY_SERVER = ("host", "accept", "accept-encoding", "accept-language", "user-agent")


class Stopped(Exception):
    """The exchange ended without a whole, final response."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@frozen
class Connection:
    """What the requests of one task share."""

    addresses: Addresses
    tls: ssl.SSLContext
    max_bytes: int
    # A jar for each origin, since one jar would share cookies between the ports of a host.
    cookies: defaultdict[httpx2.Origin, httpx2.Cookies] = field(
        factory=lambda: defaultdict(httpx2.Cookies)
    )


@define
class Exchange:
    connection: Connection
    responses: list[httpx2.Response] = field(factory=list)
    body: bytes | None = None
    """The last response's body, if all of it came."""
    unanswered: str | None = None
    """The method of a request that went out and has had no answer."""

    async def perform(self, request: httpx2.Request, timeout: float, *, follow: bool) -> None:
        try:
            # One deadline for everything: a timeout on each read would let a trickle go on.
            with anyio.fail_after(timeout):
                await self._follow(request, follow)
        except (TimeoutError, httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            raise self._explain(error, timeout) from None

    async def _follow(self, request: httpx2.Request, follow: bool) -> None:
        origin, own_cookie = request.url.origin, request.headers.get("cookie")
        # Connections are not kept: a write into one that the server had just closed would be
        # an unknown outcome, for no fault of the server.
        async with httpx2.AsyncClient(
            verify=self.connection.tls,
            trust_env=False,
            timeout=None,
            limits=httpx2.Limits(max_keepalive_connections=0),
        ) as client:
            while True:
                async with aclosing(await self._send(client, request)) as response:
                    if not (follow and response.has_redirect_location):
                        self.body = await self._read(response)
                        return
                    request = self._redirected(request, response.next_request)
                # The library fills this header from its own jar, which ignores ports.
                request.headers.pop("cookie", None)
                if own_cookie and request.url.origin == origin:
                    request.headers["cookie"] = own_cookie

    async def _send(self, client: httpx2.AsyncClient, request: httpx2.Request) -> httpx2.Response:
        async def trace(event: str, _details: Mapping[str, Any]) -> None:
            if event.endswith("send_request_headers.started"):
                self.unanswered = request.method

        request.extensions = {"trace": trace}
        jar = self.connection.cookies[request.url.origin]
        jar.set_cookie_header(request)
        response = await client.send(request, stream=True)
        self.unanswered = None
        self.responses.append(response)
        jar.extract_cookies(response)
        return response

    def _redirected(self, last: httpx2.Request, request: httpx2.Request | None) -> httpx2.Request:
        location = self.responses[-1].headers["location"]
        addresses = self.connection.addresses
        if request is None or not addresses.allow(request.url):
            raise Stopped(
                "redirect_not_allowed",
                f"it redirects to {location}, which is not under packages.http.base_urls "
                f"({addresses}); declare that address, or give `follow_redirects: false`",
            )
        if len(self.responses) > MAX_REDIRECTS:
            raise Stopped("too_many_redirects", f"it redirects more than {MAX_REDIRECTS} times")
        if self.responses[-1].status_code == 301 and request.method != last.method:
            message = f"it has moved to {location}, and a 301 would turn the write into a GET"
            raise Stopped("redirect_not_allowed", f"{message}; send it to that address")
        if request.url.origin == last.url.origin:
            return request
        if request.method not in READING_METHODS:
            message = f"it redirects to another server, {location}; a write is not taken there"
            raise Stopped("redirect_not_allowed", message)
        # Any header of the step's could be a credential, whatever its name.
        for name in set(request.headers).difference(HEADERS_FOR_ANY_SERVER):
            del request.headers[name]
        return request

    async def _read(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > self.connection.max_bytes:
                message = (
                    f"the body is over {self.connection.max_bytes} bytes and was not kept; "
                    "raise packages.http.max_megabytes"
                )
                raise Stopped("response_too_large", message)
        return bytes(body)

    def _explain(self, error: Exception, timeout: float) -> Stopped:
        cause: BaseException = error
        while not isinstance(cause, ssl.SSLError) and (
            deeper := cause.__cause__ or cause.__context__
        ):
            cause = deeper
        late = isinstance(error, TimeoutError)
        detail = f"the {timeout:g} s of `timeout_seconds` ran out" if late else str(cause)
        detail = detail or "the connection was closed"
        if isinstance(error, httpx2.ProtocolError | httpx2.InvalidURL):
            # These quote what they could not parse, escaped so that a secret would not be masked.
            detail = "the connection was closed, or what came is not valid HTTP"
        if self.unanswered:
            return Stopped("no_answer", f"it was sent, but no answer came: {detail}")
        if isinstance(cause, ssl.SSLError) and isinstance(error, httpx2.ConnectError):
            advice = "for a private authority, set packages.http.ca_file"
            return Stopped("tls_failed", f"no secure connection: {detail}; {advice}")
        if not self.responses or isinstance(error, httpx2.ConnectError):
            return Stopped("cannot_connect", f"cannot connect: {detail}")
        return Stopped("incomplete_response", f"the response broke off: {detail}")
