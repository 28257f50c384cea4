"""A tool session on the MCP SDK's client."""

import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar, cast

from mcp import ClientSession, types
from mcp.client import session
from mcp.shared.exceptions import MCPError

from artemis_builtins.mcp_client.dispatcher import BlockingDispatcher
from artemis_builtins.mcp_client.server_log import ServerLog
from artemis_hookspecs import Child, Package, Run, Tool, ToolError, to_plain
from artemis_hookspecs.toolkit import plain_receipt

T = TypeVar("T")

# With no handler at all, Python would print the SDK's warnings, and any secret in them.
logging.getLogger("mcp").addHandler(logging.NullHandler())
session.logger.addHandler(logging.NullHandler())  # It is not under `mcp`.


class McpSession:
    def __init__(self, run: Run, package: Package, child: Child) -> None:
        self._run, self._package, self._child = run, package, child
        self._log = ServerLog(run, package.id, child.stderr)
        run.defer(self.kill)
        self._dispatcher = BlockingDispatcher(
            child, self._log, run.setting("limits.reply_mb") * 2**20
        )
        # The kernel checks results against the package's own contract.
        self._client = ClientSession(
            dispatcher=cast(Any, self._dispatcher), validate_tool_results=False
        )
        self._prepare(self._greet())

    async def _greet(self) -> None:
        # The older handshake first: hand-written servers may stall or exit on the newer one.
        try:
            await self._client.initialize()
        except MCPError:
            await self._client.discover()

    async def _list_tools(self) -> dict[str, Tool]:
        tools: dict[str, Tool] = {}
        page = None
        while True:
            listed = await self._client.list_tools(params=page)
            tools |= {t.name: Tool(t.description or "", t.input_schema) for t in listed.tools}
            if not listed.next_cursor:
                return tools
            page = types.PaginatedRequestParams(cursor=listed.next_cursor)

    def _prepare(self, request: Coroutine[Any, Any, T]) -> T:
        try:
            timeout = min(self._run.setting("timeouts.start"), self._run.remaining())
            return self._complete(request, timeout, self._run.cancelled)
        except ToolError as error:
            self.kill()
            message = f"{self._package.id} did not start: {error}"
            raise ToolError("start_failed", message, sent=False) from error

    @property
    def version(self) -> str:
        """What the server called its version when it was greeted."""
        return info.version if (info := self._client.server_info) else ""

    def tools(self) -> Mapping[str, Tool]:
        return self._prepare(self._list_tools())

    def call(
        self, tool: str, arguments: Mapping[str, Any], timeout: float, abandon: Callable[[], bool]
    ) -> object:
        result = self._complete(self._client.call_tool(tool, dict(arguments)), timeout, abandon)
        if self._package.manifest.capabilities is None:
            return to_plain(plain_receipt(result, self._run.trace))
        if result.structured_content is None:
            said = " ".join(each.text for each in result.content if each.type == "text")
            message = f"the reply has no result envelope in structuredContent: {said}"
            raise ToolError("malformed_result", self._run.mask(message)[:2000], replied=True)
        envelope = result.structured_content
        if (
            result.is_error
            and isinstance(envelope, dict)
            and envelope.get("outcome") == "completed"
        ):
            message = "the reply is marked isError, but its envelope says completed"
            raise ToolError("malformed_result", message, replied=True)
        return envelope

    def _complete(
        self, request: Coroutine[Any, Any, T], timeout: float, abandon: Callable[[], bool]
    ) -> T:
        try:
            return self._dispatcher.complete(request, timeout, abandon)
        except EOFError:
            status = self._child.wait(1)
            self.kill()
            how = "closed its output" if status is None else f"exited with status {status}"
            message = f"the server {how}: {self._log.finish()}".removesuffix(": ")
            raise ToolError("crashed", message) from None
        except MCPError as error:
            raise ToolError("protocol_error", f"the server said: {error}", replied=True) from None
        except (ValueError, RuntimeError) as error:
            message = f"the reply is not valid MCP ({type(error).__name__})"
            raise ToolError("malformed_result", message, replied=True) from None

    def close(self, timeout: float) -> None:
        self._close_pipes()
        if self._child.wait(timeout) is None:
            self.kill()
            self._run.warn(f"{self._package.id} did not exit within {timeout:g} s and was killed")

    def _close_pipes(self) -> None:
        self._child.stdin.close()
        self._child.stdout.close()

    def kill(self) -> None:
        try:
            self._child.kill()
        finally:
            self._close_pipes()
        self._log.finish()
