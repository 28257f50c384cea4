"""Turns an `Operation` into a route that refuses whatever its schemas do not allow."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from artemis_builtins.web.roles import caller_of
from artemis_hookspecs import ApiCall, InputError, Operation, Problem, to_json

_MOST_PROBLEMS = 10


class OperationRoute(Route):
    def __init__(self, operation: Operation) -> None:
        self.operation = operation
        super().__init__(operation.path, self._receive, methods=[operation.method])

    async def _receive(self, request: Request) -> Response:
        return await run_in_threadpool(self._answer, request, await request.body())

    def _answer(self, request: Request, content: bytes) -> Response:
        operation = self.operation
        if unknown := sorted(request.query_params.keys() - operation.query.keys()):
            takes = ", ".join(operation.query) or "none"
            where = f"query.{unknown[0][:60]}"
            raise InputError([Problem(where, f"is no parameter; this route takes {takes}")])
        query = read_query(operation.query, request.query_params)
        body = None if operation.body is None else _checked(_parse(content), operation.body, "body")
        actor = caller.name if (caller := caller_of(request)) else ""
        result = operation.handle(ApiCall(request.path_params, query, body, actor))
        if isinstance(result, Response):
            return result
        return Response(to_json(result), operation.status, media_type="application/json")


def read_query(schemas: Mapping[str, Mapping[str, Any]], given: QueryParams) -> dict[str, Any]:
    """The declared parameters with their types and defaults. An empty one counts as absent."""
    query: dict[str, Any] = {}
    for name, schema in schemas.items():
        values = [value for value in given.getlist(name) if value]
        if not values:
            if "default" in schema:
                query[name] = schema["default"]
        elif schema.get("type") == "array":
            query[name] = values
        elif schema.get("type") == "integer":
            try:
                query[name] = int(values[-1])
            except ValueError:
                raise InputError([Problem(f"query.{name}", "must be a whole number")]) from None
        else:
            query[name] = values[-1]
    _checked(query, {"properties": schemas}, "query")
    return query


def _parse(content: bytes) -> Any:
    try:
        body = json.loads(content)
        # Python's parser lets NaN and half surrogate pairs in; neither could be stored or sent.
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError) as error:
        raise InputError([Problem("body", f"is not valid JSON: {error}")]) from error
    return body


def _checked(value: Any, schema: Mapping[str, Any], name: str) -> Any:
    try:
        errors = list(islice(Draft202012Validator(schema).iter_errors(value), _MOST_PROBLEMS))
    except RecursionError:
        raise InputError([Problem(name, "is nested too deeply")]) from None
    if errors:
        raise InputError(
            Problem(".".join([name, *map(str, error.path)]), _brief(error.message))
            for error in errors
        )
    return value


def _brief(message: str) -> str:
    """A message starts with the refused value, which may be megabytes long."""
    return message if len(message) <= 300 else f"{message[:100]} … {message[-150:]}"
