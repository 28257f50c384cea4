"""The HTTP client under the providers' libraries: what may leave by it, and how much come back."""

import os
from contextlib import aclosing
from typing import Any

import httpx2

from artemis_builtins.models.endpoints import URL_KEY, Endpoint
from artemis_hookspecs import ModelError

MAX_REPLY_BYTES = 16 * 2**20
# The caller times each attempt as a whole, so reading needs no close limit of its own.
_TIMEOUT = httpx2.Timeout(3600, connect=10)


class _BoundedClient(httpx2.AsyncClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        options["stream"] = True
        body = bytearray()
        async with aclosing(await super().send(request, **options)) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    message = f"the model's reply is over {MAX_REPLY_BYTES // 2**20} MiB"
                    raise ModelError("cut_off", f"{message}; set model.max_tokens")
        response.headers.pop("content-encoding", None)
        return httpx2.Response(
            response.status_code, headers=response.headers, content=bytes(body), request=request
        )


def connect(endpoint: Endpoint) -> httpx2.AsyncClient:
    try:
        # A proxy cannot reach this machine, and could read a plain request.
        is_direct = endpoint.is_local or not endpoint.is_encrypted
        direct = httpx2.AsyncHTTPTransport() if is_direct else None
        # A redirect would carry the key elsewhere.
        http = _BoundedClient(timeout=_TIMEOUT, follow_redirects=False, transport=direct)
    except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
        advice = "check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE"
        # A proxy's address may hold its password.
        cause = error if isinstance(error, ImportError | OSError) else "an unusable proxy"
        message = f"no connection to {endpoint.url} can be made ({cause}); {advice}"
        raise ModelError("unavailable", message) from None
    if endpoint.key_variable == URL_KEY:
        http.event_hooks["request"].append(_drop_headers_of_providers)
    return http


async def _drop_headers_of_providers(request: httpx2.Request) -> None:
    """The libraries send these to any address. They name an account, or hold a gateway's key."""
    for name in ("OpenAI-Organization", "OpenAI-Project"):
        request.headers.pop(name, None)
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        for line in os.environ.get(variable, "").splitlines():
            name, _, value = map(str.strip, line.partition(":"))
            if request.headers.get(name) == value:
                del request.headers[name]
