"""Carries the MCP client's requests over a child's pipes, on the calling thread.

The SDK's own stdio transport starts the process itself, leaves its children running and reads a
reply of any size. Its event loop would also cost more than the ledger does, and a task makes only
one call at a time.
"""

import json
import re
import time
from collections import deque
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any, TypeVar

from mcp import types
from mcp.shared.dispatcher import coerce_request_id
from mcp.shared.exceptions import MCPError
from pydantic_core import from_json, to_json

from artemis_builtins.mcp_client.pipes import Pipes
from artemis_builtins.mcp_client.server_log import ServerLog
from artemis_hookspecs import Child, ToolError

T = TypeVar("T")

_POLL_SECONDS = 0.05
# Noise printed with no newline puts the reply in the middle of a line.
_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result|error|method)"')


class BlockingDispatcher:
    def __init__(self, child: Child, log: ServerLog, max_bytes: int) -> None:
        self._child, self._log, self._max_bytes = child, log, max_bytes
        self._pipes = Pipes(child)
        self._ids = count(1)
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()

    def complete(
        self, request: Coroutine[Any, Any, T], timeout: float, abandon: Callable[[], bool]
    ) -> T:
        """Run one of the client's requests. As nothing here suspends, it needs no event loop."""
        self._timeout, self._abandon = timeout, abandon
        self._deadline = time.monotonic() + timeout
        self._next_look = time.monotonic() + _POLL_SECONDS
        try:
            request.send(None)
        except StopIteration as finished:
            return finished.value  # type: ignore[no-any-return]
        request.close()
        raise ToolError("provider_failed", "this release of mcp needs an event loop")

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: object = None
    ) -> dict[str, Any]:
        request_id = next(self._ids)
        self._send(id=request_id, method=method, params=params)
        while True:
            message = self._parse(self._next_line())
            if isinstance(message, types.JSONRPCRequest):
                refusal = {"error": {"code": types.METHOD_NOT_FOUND, "message": "Method not found"}}
                self._send(id=message.id, **{"result": {}} if message.method == "ping" else refusal)
            elif isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                is_ours = message.id is not None and coerce_request_id(message.id) == request_id
                if isinstance(message, types.JSONRPCError):
                    if is_ours:
                        raise MCPError(message.error.code, message.error.message)
                    self._log.add(message.error.message.encode(errors="replace"))
                elif is_ours:
                    return message.result

    async def notify(
        self, method: str, params: Mapping[str, Any] | None, opts: object = None
    ) -> None:
        self._send(method=method, params=params)

    def _send(self, **fields: object) -> None:
        given = {key: value for key, value in fields.items() if value is not None}
        self._pipes.send(to_json({"jsonrpc": "2.0", **given}) + b"\n")

    def _next_line(self) -> bytes:
        exited = False
        while not self._lines:
            now = time.monotonic()
            if now >= self._deadline:
                raise ToolError("timeout", f"no reply within {self._timeout:.3g} s")
            if now >= self._next_look:
                if self._abandon():
                    raise ToolError("cancelled", "the task was cancelled before the reply came")
                self._next_look, exited = now + _POLL_SECONDS, self._child.wait(0) is not None
            chunk = self._pipes.receive(min(_POLL_SECONDS, self._deadline - now))
            # A grandchild can hold a dead server's pipe open, so the end of it may never come.
            if chunk == b"" or (chunk is None and exited):
                raise EOFError
            *ends, rest = (chunk or b"").split(b"\n")
            for end in ends:
                if line := bytes(self._partial + end).strip():
                    self._lines.append(line)
                self._partial.clear()
            self._partial += rest
            if len(self._partial) > self._max_bytes:
                raise ToolError("reply_too_large", "the reply is larger than limits.reply_mb")
        return self._lines.popleft()

    def _parse(self, line: bytes) -> types.JSONRPCMessage | None:
        later_starts = (match.start() for match in _MESSAGE_START.finditer(line, 1))
        for at in chain([0], islice(later_starts, 20)):
            with suppress(ValueError, RecursionError):
                message = types.jsonrpc_message_adapter.validate_python(
                    _decode(line[at:]), by_name=False
                )
                if at:
                    self._log.add(line[:at])
                return message
        self._log.add(line)
        return None


def _decode(text: bytes) -> object:
    try:
        return from_json(text)
    except ValueError:
        # One stray byte or lone surrogate in a tool's text must not lose its whole receipt.
        return json.loads(text.decode(errors="replace"))
