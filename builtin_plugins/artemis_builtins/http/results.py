"""An exchange as a step sees it: data to check, and the response as evidence."""

import json
import mimetypes
import re
from typing import Any

import httpx2

from artemis_builtins.http.exchange import Exchange
from artemis_hookspecs import Attachment
from artemis_hookspecs.toolkit import attach

MAX_TEXT_BYTES = 2**20
MAX_JSON_DEPTH = 50
CREDENTIAL_HEADER = re.compile(
    r"cookie|authorization|authentication-info|token|secret|password|api-?key|session|(^|-)auth$"
)


def response_data(exchange: Exchange) -> dict[str, Any]:
    if not exchange.responses:
        return {"text": None}
    *earlier, last = exchange.responses
    data: dict[str, Any] = {
        "status": last.status_code,
        "headers": _headers(last),
        "redirects": [response.headers["location"] for response in earlier],
        "text": None,
    }
    if (body := exchange.body) is None:
        return data
    # Long text is left out, not shortened: a check on part of it could pass wrongly.
    data["size"] = len(body)
    if len(body) > MAX_TEXT_BYTES:
        return data
    try:
        text = body.decode(last.encoding or "utf-8").removeprefix("\ufeff")
        text.encode()  # Some codecs yield lone surrogates, which JSON cannot carry.
    except (LookupError, ValueError):
        return data
    data["text"] = text
    if text and _media_type(last).endswith(("/json", "+json")):
        data |= _parsed(text)
    return data


def response_evidence(exchange: Exchange, request_line: str) -> tuple[Attachment, ...]:
    """The status lines and headers of every response, and the last body as it came."""
    if not exchange.responses:
        return ()
    lines = [request_line]
    for response in exchange.responses:
        lines += ["", f"{response.http_version} {response.status_code} {response.reason_phrase}"]
        lines += [f"{name}: {value}" for name, value in _headers(response).items()]
    last = exchange.responses[-1]
    about = {"request": request_line, "status": last.status_code}
    files = [("\n".join([*lines, ""]).encode(), "response-headers.txt", "text/plain")]
    if exchange.body:
        media_type = _media_type(last)
        name = f"response{mimetypes.guess_extension(media_type) or '.bin'}"
        files.append((exchange.body, name, media_type))
    return tuple(attach(*file, kind="response", metadata=about) for file in files)


def _headers(response: httpx2.Response) -> dict[str, str]:
    return {
        name: "[withheld]" if CREDENTIAL_HEADER.search(name) else value
        for name, value in response.headers.items()
    }


def _media_type(response: httpx2.Response) -> str:
    named = re.match(r"[\w.+-]{1,100}/[\w.+-]{1,100}", response.headers.get("content-type", ""))
    return named[0].lower() if named else "application/octet-stream"


def _parsed(text: str) -> dict[str, Any]:
    too_deep = {"json_error": f"nested more than {MAX_JSON_DEPTH} levels deep"}
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        return too_deep
    except ValueError as error:
        return {"json_error": str(error)}
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        if not nests:
            return {"json": value}
        level = [item for nest in nests for item in (nest.values() if type(nest) is dict else nest)]
    return too_deep
