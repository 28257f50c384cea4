"""Errors as JSON for the API and as a page for people."""

from collections.abc import Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from artemis_builtins.web.addresses import own_path
from artemis_builtins.web.body_limit import MOST_MIB
from artemis_builtins.web.rendering import TEMPLATES, Templates
from artemis_builtins.web.roles import caller_of
from artemis_hookspecs import (
    ArtemisError,
    CodedConflict,
    ConflictError,
    InputError,
    NotFoundError,
    UnavailableError,
)

_HTTP_CODES = {
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    429: "too_many_attempts",
}


def failure_handler(templates: Templates) -> Callable[[Request, Exception], Response]:
    def respond(request: Request, error: Exception) -> Response:
        status, code, message = _describe(error)
        headers = error.headers if isinstance(error, HTTPException) else None
        if own_path(request).startswith("/api/") or (status == 403 and not caller_of(request)):
            # Only the console's scripts send this; a program reads the same words everywhere.
            message = templates.problem(message, request.headers.get("x-artemis-language", "en"))
            return JSONResponse({"detail": {"code": code, "message": message}}, status, headers)
        template = TEMPLATES / ("sign_in.html" if status in (401, 429) else "failure.html")
        # Where an application does the signing in, no token is asked for, and none would work.
        by_token = status == 429 or "www-authenticate" in (headers or ())
        page = templates.page(request)
        html = page.render(template, status=status, message=message, by_token=by_token)
        return HTMLResponse(html, status, headers)

    return respond


def _describe(error: Exception) -> tuple[int, str, str]:
    match error:
        case HTTPException(status_code=413):
            return 413, "too_large", f"The request is over {MOST_MIB} MiB. Send a smaller one."
        case HTTPException():
            return error.status_code, _HTTP_CODES.get(error.status_code, "refused"), error.detail
        case NotFoundError():
            return 404, "not_found", str(error)
        case CodedConflict():
            return 409, error.code, str(error)
        case ConflictError():
            return 409, "conflict", str(error)
        case UnavailableError():
            return 409, "unavailable", str(error)
        case InputError():
            return 422, "invalid_request", str(error)
        case ArtemisError():
            return 500, "host_error", str(error)
    return 500, "internal_error", "The console failed unexpectedly. Its log has the cause."
