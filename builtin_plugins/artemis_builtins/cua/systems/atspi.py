"""The accessibility bus, with many requests in flight at once."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from dbus_fast.errors import AuthError, DBusError, InvalidAddressError

T = TypeVar("T")
Node = tuple[str, str]
"""An accessible object: its application's name on the bus, and its path."""

PREFIX = "org.a11y.atspi."
PROPERTIES = "org.freedesktop.DBus.Properties"
REGISTRY = ("org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root")
DAEMON = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
NULL_PATH = "/org/a11y/atspi/null"
TIME_LIMIT = 15
# The library drops the connection if the socket's buffer fills.
IN_FLIGHT = 64


class Bus:
    """Every request answers None if the object has gone or lacks the interface."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._connection: MessageBus | None = None
        self._room = asyncio.Semaphore(IN_FLIGHT)

    def run(self, work: Coroutine[Any, Any, T], seconds: float = TIME_LIMIT) -> T | None:
        """The work's result, or None if there is no bus or the application does not answer."""

        async def connected() -> T:
            async with asyncio.timeout(seconds):
                if not (self._connection and self._connection.connected):
                    await self._connect()
                return await work

        with suppress(OSError, EOFError, AuthError, DBusError, InvalidAddressError):
            return self._loop.run_until_complete(connected())
        work.close()
        return None

    async def call(self, node: Node, method: str, signature: str = "", *body: object) -> Any:
        interface, _, member = method.rpartition(".")
        return await self._send(node, PREFIX + interface, member, signature, *body)

    async def get(self, node: Node, name: str) -> Any:
        interface, _, member = name.rpartition(".")
        variant = await self._send(node, PROPERTIES, "Get", "ss", PREFIX + interface, member)
        return variant and variant.value

    async def get_all(self, node: Node, interface: str) -> dict[str, Any]:
        variants = await self._send(node, PROPERTIES, "GetAll", "s", PREFIX + interface)
        return {name: variant.value for name, variant in (variants or {}).items()}

    async def set_number(self, node: Node, number: float) -> None:
        value = Variant("d", number)
        await self._send(node, PROPERTIES, "Set", "ssv", PREFIX + "Value", "CurrentValue", value)

    async def children(self, node: Node) -> list[Node]:
        return [tuple(child) for child in await self.call(node, "Accessible.GetChildren") or ()]

    async def applications(self, pid: int) -> list[Node]:
        return [
            node
            for node in await self.children(REGISTRY)
            if pid
            == await self._send(DAEMON, DAEMON[0], "GetConnectionUnixProcessID", "s", node[0])
        ]

    async def _connect(self) -> None:
        session = await MessageBus().connect()
        reply = await session.call(
            Message("org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus", "GetAddress")
        )
        session.disconnect()
        if reply.message_type != MessageType.METHOD_RETURN:
            raise ConnectionError("the session has no accessibility bus")
        self._connection = await MessageBus(bus_address=reply.body[0]).connect()

    async def _send(
        self, node: Node, interface: str, member: str, signature: str, *body: object
    ) -> Any:
        assert self._connection
        if not node[0]:
            return None
        message = Message(*node, interface, member, signature=signature, body=list(body))
        async with self._room:
            reply = await self._connection.call(message)
        if reply.message_type != MessageType.METHOD_RETURN or not reply.body:
            return None
        return reply.body[0] if len(reply.body) == 1 else reply.body
