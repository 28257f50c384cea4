"""The MCP server of the `http` package."""

import os
import re
import ssl
import time
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from json import dumps
from pathlib import Path
from typing import Any

import anyio
import httpx2

from artemis_builtins.http import RESOURCE
from artemis_builtins.http.addresses import Addresses
from artemis_builtins.http.exchange import READING_METHODS, Connection, Exchange, Stopped
from artemis_builtins.http.results import response_data, response_evidence
from artemis_hookspecs import CallError, InputError, Outcome, Receipt
from artemis_hookspecs.toolkit import Refused, ToolServer

MEGABYTE = 2**20
# These would send the request to another site, or make its length or its method a lie.
RESERVED_HEADERS = re.compile(
    r"host|content-length|transfer-encoding|x-http-method(-override)?|x-method-override"
    r"|x-(original|rewrite)-url"
)


class Http:
    @cached_property
    def _connection(self) -> Connection:
        try:
            addresses = Addresses(os.environ["ARTEMIS_HTTP_BASE_URLS"])
        except InputError as error:
            raise Refused("bad_setting", str(error)) from None
        max_bytes = int(float(os.environ["ARTEMIS_HTTP_MEGABYTES"]) * MEGABYTE)
        return Connection(addresses, _tls(os.environ["ARTEMIS_HTTP_CA_FILE"]), max_bytes)

    def get(self, url: str, method: str = "GET", **options: Any) -> Receipt:
        if method not in READING_METHODS:
            raise Refused("invalid_arguments", f"{method} may change things; use `send`")
        return self._request(method, url, None, **options)

    def send(self, url: str, method: str = "POST", **options: Any) -> Receipt:
        given = {kind: options.pop(kind) for kind in ("json", "form", "text") if kind in options}
        if len(given) > 1:
            raise Refused("invalid_arguments", "give at most one of `json`, `form` and `text`")
        body = _body(*given.popitem()) if given else None
        return self._request(method, url, body, **options)

    def _request(
        self,
        method: str,
        url: str,
        body: tuple[str, str] | None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout_seconds: float = 30,
        follow_redirects: bool = True,
        expect_status: int | Sequence[int] = (),
    ) -> Receipt:
        # Results repeat the address as the step spelt it, so the host can mask a secret in it.
        url = self._connection.addresses.complete(url)
        target = self._target(url, query or {})
        request = httpx2.Request(
            method,
            target,
            headers=self._headers(target, headers or {}, body[0] if body else None),
            content=body[1] if body else None,
        )
        exchange, stopped, started = Exchange(self._connection), None, time.monotonic()
        try:
            anyio.run(partial(exchange.perform, request, timeout_seconds, follow=follow_redirects))
        except Stopped as error:
            stopped = error
        seconds = round(time.monotonic() - started, 3)
        line = f"{method} {url}"
        if stopped and not exchange.responses and not exchange.unanswered:
            retryable = stopped.code == "cannot_connect"
            raise Refused(stopped.code, f"{line}: {stopped}", retryable=retryable)

        data = {"method": method, "url": url, "duration_seconds": seconds} | response_data(exchange)
        writes = method not in READING_METHODS
        if stopped:
            outcome, failure = _cut_short(exchange, stopped, line, writes=writes)
        else:
            outcome, failure = _judged(exchange.responses[-1].status_code, expect_status, line)
        return Receipt(
            outcome,
            side_effects="possible" if writes else "none",
            summary=f"{line} → {data.get('status', 'no answer')}",
            data=data,
            error=failure,
            attachments=response_evidence(exchange, line),
        )

    def _target(self, url: str, query: Mapping[str, Any]) -> httpx2.URL:
        addresses = self._connection.addresses
        try:
            target = httpx2.URL(url)
            target = target.copy_merge_params(query) if query else target
            allowed = addresses.allow(target)
        except (httpx2.InvalidURL, ValueError):
            raise Refused("invalid_url", f"'{url}' is not a valid address") from None
        if not allowed:
            raise Refused(
                "address_not_declared",
                f"'{url}' is not under packages.http.base_urls ({addresses}), "
                "or holds a user name or a hidden '..'",
            )
        return target

    def _headers(
        self, target: httpx2.URL, given: Mapping[str, str], content_type: str | None
    ) -> dict[bytes, bytes]:
        headers = {"accept": "*/*", "accept-encoding": "gzip", "user-agent": "artemis-host"}
        if content_type:
            headers["content-type"] = content_type
        token = os.environ.get("ARTEMIS_HTTP_TOKEN")
        if token and target.origin == self._connection.addresses.first.origin:
            headers["authorization"] = f"Bearer {token}"
        headers |= {name.lower(): value for name, value in given.items()}
        for name, value in headers.items():
            if RESERVED_HEADERS.fullmatch(name):
                raise Refused("invalid_header", f"a step cannot set the header '{name}'")
            if not re.fullmatch(r"[a-z0-9!#$%&'*+.^_`|~-]+", name):
                raise Refused("invalid_header", f"'{name}' is not a valid header name")
            if re.search(r"[\0-\x08\n-\x1f\x7f]", value):
                raise Refused("invalid_header", f"'{name}' holds a line break or control character")
        # An empty value removes a header, so that a step can try a request without the token.
        encoded = {name.encode(): value.encode().strip() for name, value in headers.items()}
        return {name: value for name, value in encoded.items() if value}


def _tls(ca_file: str) -> ssl.SSLContext:
    try:
        context = httpx2.create_ssl_context()
        if ca_file:
            if not (path := Path(ca_file).expanduser()).is_absolute():
                raise OSError("it must be an absolute path or start with ~")
            context.load_verify_locations(path)
    except (OSError, RuntimeError) as error:
        message = f"cannot load packages.http.ca_file ('{ca_file}') or SSL_CERT_FILE: {error}"
        raise Refused("bad_setting", message) from None
    return context


def _body(kind: str, value: Any) -> tuple[str, str]:
    """The content type and the content."""
    if kind == "json":
        return "application/json", dumps(value, ensure_ascii=False)
    if kind == "form":
        return "application/x-www-form-urlencoded", str(httpx2.QueryParams(value))
    return "text/plain; charset=utf-8", value


def _cut_short(
    exchange: Exchange, stopped: Stopped, line: str, *, writes: bool
) -> tuple[Outcome, CallError | None]:
    message = f"{line}: {stopped}"
    if exchange.unanswered and exchange.unanswered not in READING_METHODS:
        message += ". The server may still act on it; check before sending it again"
        return "unknown", CallError(stopped.code, message, reobserve=True, resources=(RESOURCE,))
    return "partial" if writes else "failed", CallError(stopped.code, message)


def _judged(
    status: int, expect_status: int | Sequence[int], line: str
) -> tuple[Outcome, CallError | None]:
    expected = expect_status if isinstance(expect_status, Sequence) else [expect_status]
    if (status in expected) if expected else (status < 400):
        return "completed", None
    wanted = " or ".join(map(str, expected)) or "a status below 400"
    return "failed", CallError("unexpected_status", f"{line} answered {status}, not {wanted}")


def main() -> None:
    http = Http()
    server = ToolServer()
    server.tool(http.get)
    server.tool(http.send)
    server.run()


if __name__ == "__main__":
    main()
