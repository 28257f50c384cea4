"""A synchronous tool session over the asynchronous MCP client."""

import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from concurrent.futures import wait
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal
from mcp import ClientSession, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.message import SessionMessage

from artemis_builtins.mcp_client import plain_results
from artemis_builtins.mcp_client.server_log import ServerLog
from artemis_builtins.mcp_client.transport import PipeTransport
from artemis_hookspecs import Child, Package, Run, Tool, ToolError

T = TypeVar("T")

_POLL_SECONDS = 0.05

# With no handler at all, Python would print the SDK's warnings, and any secret in them.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class McpSession:
    def __init__(self, portal: BlockingPortal, run: Run, package: Package, child: Child) -> None:
        self._portal, self._run, self._package, self._child = portal, run, package, child
        self._log = ServerLog(run, package.id, child.stderr)
        limit = run.setting("limits.reply_mb") * 2**20
        self._transport = PipeTransport(child, self._log, limit)
        self._stack = ExitStack()
        self._stack.enter_context(child.stdout)
        self._stack.enter_context(child.stdin)
        run.defer(self.kill)
        self._session = self._stack.enter_context(
            portal.wrap_async_context_manager(self._connect())
        )
        self._prepare(self._greet)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[ClientSession]:
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](1)
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage](1)
        async with anyio.create_task_group() as pumps, incoming, outgoing:
            pumps.start_soon(self._transport.receive, received)
            pumps.start_soon(self._transport.transmit, to_send)
            # The kernel checks results against the package's own contract.
            async with ClientSession(incoming, outgoing, validate_tool_results=False) as session:
                yield session
            pumps.cancel_scope.cancel()

    async def _greet(self) -> None:
        # The older handshake first: hand-written servers may stall or exit on the newer one.
        try:
            await self._session.initialize()
        except ConnectionClosedError:
            raise
        except MCPError:
            await self._session.discover()

    async def _list_tools(self) -> dict[str, Tool]:
        tools: dict[str, Tool] = {}
        page = None
        while True:
            listed = await self._session.list_tools(params=page)
            tools |= {t.name: Tool(t.description or "", t.input_schema) for t in listed.tools}
            if not listed.next_cursor:
                return tools
            page = types.PaginatedRequestParams(cursor=listed.next_cursor)

    def _prepare(self, request: Callable[[], Awaitable[T]]) -> T:
        try:
            timeout = min(self._run.setting("timeouts.start"), self._run.remaining())
            return self._await(request, timeout, self._run.cancelled)
        except ToolError as error:
            self.kill()
            message = f"{self._package.id} did not start: {error}"
            raise ToolError("start_failed", message, sent=False) from error

    def tools(self) -> Mapping[str, Tool]:
        return self._prepare(self._list_tools)

    def call(
        self, tool: str, arguments: Mapping[str, Any], timeout: float, abandon: Callable[[], bool]
    ) -> object:
        try:
            json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
        except ValueError as error:
            message = f"the arguments cannot be sent as JSON: {type(error).__name__}"
            raise ToolError("invalid_arguments", message, sent=False, replied=True) from None
        result = self._await(partial(self._call_tool, tool, dict(arguments)), timeout, abandon)
        if self._package.manifest.capabilities is None:
            return plain_results.envelope(result, self._run.trace)
        if result.structured_content is None:
            said = " ".join(each.text for each in result.content if each.type == "text")
            message = f"the reply has no result envelope in structuredContent: {said}"
            raise ToolError("malformed_result", self._run.mask(message)[:2000], replied=True)
        return result.structured_content

    async def _call_tool(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return await self._session.call_tool(tool, arguments)

    def _await(
        self, request: Callable[[], Awaitable[T]], timeout: float, abandon: Callable[[], bool]
    ) -> T:
        deadline, exited = time.monotonic() + timeout, False
        future = self._portal.start_task_soon(request)
        try:
            while not wait([future], min(_POLL_SECONDS, deadline - time.monotonic())).done:
                if time.monotonic() >= deadline:
                    raise ToolError("timeout", f"no reply within {timeout:.3g} s")
                if abandon():
                    raise ToolError("cancelled", "the task was cancelled before the reply came")
                # A grandchild can hold a dead server's pipe open. One more round lets a reply that
                # was written just before the exit arrive.
                if exited:
                    raise self._crash()
                exited = self._child.wait(0) is not None
            return future.result()
        except ConnectionClosedError:
            raise self._crash() from None
        except MCPError as error:
            raise ToolError("protocol_error", f"the server said: {error}", replied=True) from None
        except (ValueError, RuntimeError) as error:
            message = f"the reply is not valid MCP ({type(error).__name__})"
            raise ToolError("malformed_result", message, replied=True) from None
        finally:
            future.cancel()

    def _crash(self) -> ToolError:
        if self._transport.overflowed:
            return ToolError("reply_too_large", "the reply is larger than limits.reply_mb")
        status = self._child.wait(1)
        self.kill()
        how = "closed its output" if status is None else f"exited with status {status}"
        return ToolError("crashed", f"the server {how}: {self._log.finish()}".removesuffix(": "))

    def close(self, timeout: float) -> None:
        self._stack.close()
        if self._child.wait(timeout) is None:
            self.kill()
            self._run.warn(f"{self._package.id} did not exit within {timeout:g} s and was killed")

    def kill(self) -> None:
        try:
            self._child.kill()
        finally:
            self._stack.close()
            self._log.finish()
