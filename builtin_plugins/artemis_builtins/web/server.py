"""Runs the application on a loopback socket."""

import asyncio
import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cached_property
from threading import Thread

import uvicorn
from starlette.types import Receive, Scope, Send

from artemis_hookspecs import STOPPING, AsgiApp, InputError


class _Server(uvicorn.Server):
    """Sleeps until it is stopped, where uvicorn's own loop would wake ten times a second."""

    def __init__(self, app: AsgiApp) -> None:
        async def told(scope: Scope, receive: Receive, send: Send) -> None:
            await app({**scope, STOPPING: self._stopped}, receive, send)

        super().__init__(
            uvicorn.Config(
                told,
                log_config=None,
                access_log=False,
                lifespan="off",
                ws="none",
                timeout_graceful_shutdown=3,
            )
        )
        self.stopping: Future[None] = Future()

    @cached_property
    def _stopped(self) -> asyncio.Future[None]:
        return asyncio.wrap_future(self.stopping)

    async def main_loop(self) -> None:
        await self._stopped


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"cannot listen on port {port}: {error}. Choose another with --port N, or a free one "
            "with --port 0"
        ) from error
    # Connections inherit this. Without it, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_until_interrupted(app: AsgiApp, listener: socket.socket, ready: Callable[[], None]) -> None:
    server = _Server(app)
    # Off the main thread uvicorn leaves the caller's signal handlers alone.
    thread = Thread(target=server.run, args=([listener],), name="artemis-web", daemon=True)
    thread.start()
    try:
        ready()
        while thread.is_alive():
            time.sleep(60)  # Unlike a join, Ctrl+C ends this on Windows too.
    finally:
        server.stopping.set_result(None)
        thread.join()
