"""The routes that workers call. They belong to one release, so they are not in OpenAPI."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from anyio import CapacityLimiter, to_thread
from cattrs import BaseValidationError, Converter
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.intake import Intake
from artemis_hookspecs import (
    Callers,
    Console,
    HostAPI,
    InputError,
    Orders,
    WorkerReport,
    to_plain,
)
from artemis_hookspecs.web import STOPPING

T = TypeVar("T")
Handler = Callable[[str, Request], Awaitable[Response]]

_LARGEST_REPORT = 2**18


class WorkerApi:
    def __init__(self, host: HostAPI, dispatcher: Dispatcher) -> None:
        self._host, self._dispatcher = host, dispatcher
        self._intake, self._converter = Intake(host, dispatcher), Converter()
        # Workers get few threads, so that a person's save waits behind few commits. Under load
        # their requests queue here, and each then carries more steps.
        self._storing, self._ordering = CapacityLimiter(1), CapacityLimiter(4)
        self._files, self._storing_files = CapacityLimiter(4), CapacityLimiter(2)

    def routes(self) -> list[BaseRoute]:
        task = "/api/farm/tasks/{task_id}"
        return [
            self._route("POST", "/api/farm/orders", self._orders),
            self._route("GET", f"{task}/packages/{{digest}}", self._package),
            self._route("PUT", f"{task}/files/{{name}}/{{offset:int}}", self._file),
            self._route("POST", f"{task}/changes", self._changes),
            self._route("POST", f"{task}/give-back", self._give_back),
        ]

    def _route(self, method: str, path: str, handle: Handler) -> BaseRoute:
        callers = self._host.get(Callers)

        async def respond(request: Request) -> Response:
            caller = callers.current()
            assert caller is not None
            try:
                return await handle(caller.name, request)
            except ClientDisconnect:
                return Response(status_code=400)

        return self._host.get(Console).allow("worker", Route(path, respond, methods=[method]))

    async def _orders(self, name: str, request: Request) -> Response:
        if len(body := await request.body()) > _LARGEST_REPORT:
            raise InputError("a worker's report is at most 256 KiB; give it fewer labels")
        try:
            report = self._converter.structure(json.loads(body), WorkerReport)
            # Half a surrogate pair could not be shown, and would break the list of workers.
            json.dumps(to_plain(report), ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError, BaseValidationError) as error:
            raise InputError(
                "the body is not a worker's report; is it the same release?"
            ) from error
        orders, worker = await _in(self._ordering, self._dispatcher.orders, name, report)
        if orders == Orders() and report.patient and not report.leaving:
            # The wait ends with an empty answer, so no task is given to a worker that has died.
            seconds = min(self._dispatcher.roster.lost_after / 4, 15)
            news = [bell := asyncio.wrap_future(worker.bell), request.scope.get(STOPPING, bell)]
            await asyncio.wait(news, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        self._dispatcher.roster.done_waiting(worker)
        return JSONResponse(to_plain(orders))

    async def _package(self, name: str, request: Request) -> Response:
        task_id, digest = request.path_params["task_id"], request.path_params["digest"]
        return FileResponse(await _in(self._files, self._intake.package, name, task_id, digest))

    async def _file(self, name: str, request: Request) -> Response:
        where = (request.path_params[key] for key in ("task_id", "name", "offset"))
        data = await request.body()
        return JSONResponse(await _in(self._files, self._intake.append, name, *where, data))

    async def _changes(self, name: str, request: Request) -> Response:
        task_id, body = request.path_params["task_id"], await request.body()
        # Checking a large file must not hold up the steps of every other worker.
        lane = self._storing_files if self._intake.uploaded(task_id) else self._storing
        return JSONResponse(to_plain(await _in(lane, self._intake.store, name, task_id, body)))

    async def _give_back(self, name: str, request: Request) -> Response:
        task_id, body = request.path_params["task_id"], await request.body()
        reason, began = body.decode(errors="replace"), "began" in request.query_params
        await _in(self._files, self._intake.give_back, name, task_id, reason, began)
        return JSONResponse({})


async def _in(lane: CapacityLimiter, work: Callable[..., T], *arguments: object) -> T:
    return await to_thread.run_sync(partial(work, *arguments), limiter=lane)
