"""The OpenAPI document, written from the routes' operations and the types that they return."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import attrs
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.web.addresses import prefix
from artemis_builtins.web.operations import OperationRoute
from artemis_hookspecs.schemas import Schema, reply_schema

_REFUSALS = {
    "401": "The token is missing or wrong.",
    "403": "The token's role is too low, or the Host or Origin header is foreign.",
    "404": "Nothing has that id.",
    "409": "The request does not fit the present state; `code` says why.",
    "422": "The request is malformed; nothing was stored.",
    "429": "Too many wrong tokens came from this address.",
}


@attrs.frozen
class FailureDetail:
    code: str
    message: str


@attrs.frozen
class Failure:
    detail: FailureDetail


def description_route(routes: Sequence[BaseRoute]) -> Route:
    def respond(request: Request) -> Response:
        return JSONResponse(_document(routes, prefix(request) or "/"))

    return Route("/api/openapi.json", respond)


def _document(routes: Sequence[BaseRoute], server: str) -> Schema:
    named: Schema = {}
    paths: dict[str, Schema] = {}
    for route in routes:
        if isinstance(route, OperationRoute):
            methods = paths.setdefault(route.path_format, {})
            methods[route.operation.method.lower()] = _operation(route, named)
    return {
        "openapi": "3.1.0",
        "info": {"title": "ARTEMIS Host", "version": version("artemis-host")},
        "servers": [{"url": server}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": named,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: OperationRoute, named: Schema) -> Schema:
    operation = route.operation
    result = (
        {"*/*": {}} if operation.returns is bytes else _json(reply_schema(operation.returns, named))
    )
    failure = _json(reply_schema(Failure, named))
    described: Schema = {
        "summary": operation.summary,
        "x-role": operation.role,
        "parameters": [
            *(
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in route.param_convertors
            ),
            *({"name": name, "in": "query", "schema": s} for name, s in operation.query.items()),
        ],
        "responses": {
            str(operation.status): {"description": "Done.", "content": result},
            **{code: {"description": why, "content": failure} for code, why in _REFUSALS.items()},
        },
    }
    if operation.body is not None:
        described["requestBody"] = {"required": True, "content": _json(operation.body)}
        described["responses"]["413"] = {"description": "The body is over the size limit."}
    return described


def _json(schema: Mapping[str, Any]) -> Schema:
    return {"application/json": {"schema": schema}}
