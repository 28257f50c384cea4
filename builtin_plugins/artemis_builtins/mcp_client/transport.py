"""JSON-RPC lines over a supervised child's pipes.

The SDK's own stdio transport starts the process itself, leaves its children running and reads a
reply of any size.
"""

import json
import os
import re
import sys
from contextlib import suppress
from itertools import chain, islice

import anyio
import anyio.to_thread
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from artemis_builtins.mcp_client.server_log import ServerLog
from artemis_hookspecs import Child

# Noise printed with no newline puts the reply in the middle of a line.
_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result|error|method)"')


class PipeTransport:
    def __init__(self, child: Child, log: ServerLog, max_bytes: int) -> None:
        self._input, self._output = child.stdin.fileno(), child.stdout.fileno()
        self._log, self._max_bytes = log, max_bytes
        self.overflowed = False
        if sys.platform != "win32":
            os.set_blocking(self._input, False)

    async def receive(self, messages: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        pending = bytearray()
        with messages, suppress(anyio.BrokenResourceError, OSError):
            while chunk := await self._read():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    if message := self._parse(bytes(pending) + end):
                        await messages.send(message)
                    pending.clear()
                pending += rest
                if len(pending) > self._max_bytes:
                    self.overflowed = True
                    return

    async def transmit(self, messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with messages, suppress(OSError):
            async for each in messages:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
                data = memoryview(line.encode())
                while data:
                    data = data[await self._write(data) :]

    def _parse(self, line: bytes) -> SessionMessage | None:
        later_starts = (match.start() for match in _MESSAGE_START.finditer(line, 1))
        for at in chain([0], islice(later_starts, 20)):
            with suppress(ValueError, RecursionError):
                data = json.loads(line[at:].decode(errors="replace"))
                message = types.jsonrpc_message_adapter.validate_python(data, by_name=False)
                if at:
                    self._log.add(line[:at])
                return SessionMessage(message)
        self._log.add(line)
        return None

    async def _read(self) -> bytes:
        if sys.platform == "win32":
            return await anyio.to_thread.run_sync(
                os.read, self._output, 2**16, abandon_on_cancel=True
            )
        await anyio.wait_readable(self._output)
        return os.read(self._output, 2**16)

    async def _write(self, data: memoryview) -> int:
        if sys.platform == "win32":
            return await anyio.to_thread.run_sync(
                os.write, self._input, data, abandon_on_cancel=True
            )
        try:
            return os.write(self._input, data)
        except BlockingIOError:
            await anyio.wait_writable(self._input)
            return 0
