"""For the author of a tool package: an MCP server that returns correct result envelopes.

This module runs in the package's own process; the host never imports it.
"""

import hashlib
import itertools
import json
import os
import re
import traceback
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from artemis_hookspecs.plain import to_plain
from artemis_hookspecs.receipts import Attachment, CallError, EvidenceKind, Receipt, Role, View

ToolFunction = TypeVar("ToolFunction", bound=Callable[..., Receipt])

# What no common file system accepts, so that an exported task opens everywhere.
_UNPORTABLE_NAME = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE
)


class Refused(Exception):
    """Raise it before a tool has done anything; the call is then `not_executed`."""

    def __init__(
        self, code: str, message: str, *, retryable: bool = False, reobserve: bool = False
    ) -> None:
        super().__init__(message)
        self.error = CallError(code, message, retryable, reobserve)


def attach(
    data: bytes,
    name: str,
    media_type: str,
    *,
    kind: EvidenceKind = "file",
    role: Role = "output",
    view: View | None = None,
    metadata: Mapping[str, Any] | None = None,
    trace: Path | None = None,
) -> Attachment:
    """Write a file into the task's trace folder, under a name that overwrites nothing."""
    trace = trace or Path(os.environ["ARTEMIS_TRACE"])
    for number in itertools.count():
        # A folder of its own keeps the file's name as it is, whatever was written before.
        folder = trace / f"{os.getpid()}-{datetime.now(UTC):%H%M%S%f}-{number}"
        if not folder.exists():
            break
    folder.mkdir()
    path = folder / Path(name).name
    path.write_bytes(data)
    return Attachment(
        kind=kind,
        path=path.relative_to(trace).as_posix(),
        media_type=media_type,
        sha256=hashlib.sha256(data).hexdigest(),
        role=role,
        captured_at=datetime.now(UTC).isoformat(),
        metadata=metadata or {},
        view=view,
    )


def claim_screenshot(filename: str) -> str:
    """The name, ending in `.png`, for a screenshot that a caller wants saved; once per task.

    Raises `Refused` with `invalid_filename` or `file_exists`.
    """
    name = filename if filename.lower().endswith(".png") else f"{filename}.png"
    if _UNPORTABLE_NAME.search(filename) or len(name.encode()) > 255:
        raise Refused("invalid_filename", f"{filename!r} is not a plain file name like a.png")
    key = hashlib.sha256(name.casefold().encode()).hexdigest()
    try:
        # An empty folder outlasts a pause, and is no file of the task.
        Path(os.environ["ARTEMIS_TRACE"], "screenshots", key).mkdir(parents=True)
    except FileExistsError:
        message = f"this task already has a screenshot '{name}'; choose another name"
        raise Refused("file_exists", message) from None
    return name


class ToolServer:
    """Serves plain functions as the tools that the package's `plugin.json` declares.

    The host has checked the arguments against the declaration, and sends one call at a time.
    """

    def __init__(self, package: Path | None = None) -> None:
        folder = package or Path(os.environ["ARTEMIS_PACKAGE"])
        self._manifest = json.loads((folder / "plugin.json").read_text(encoding="utf-8-sig"))
        self._declared = self._manifest["capabilities"]["tools"]
        self._functions: dict[str, Callable[..., Receipt]] = {}

    def tool(self, function: ToolFunction) -> ToolFunction:
        """Register a function or bound method under its own name."""
        if function.__name__ not in self._declared:
            raise ValueError(f"plugin.json declares no tool '{function.__name__}'")
        self._functions[function.__name__] = function
        return function

    def call(self, name: str, arguments: Mapping[str, Any]) -> Receipt:
        try:
            if name not in self._functions:
                raise Refused("unknown_tool", f"this server has no tool '{name}'")
            return self._functions[name](**arguments)
        except Refused as refusal:
            return Receipt("not_executed", side_effects="none", error=refusal.error)
        except Exception as error:
            traceback.print_exc()
            crash = CallError("tool_error", f"{type(error).__name__}: {error}")
            if self._declared[name].get("effect") == "read":
                return Receipt("failed", side_effects="none", error=crash)
            return Receipt("unknown", error=crash)

    def run(self) -> None:
        """Serve on standard input and output until the host closes them."""
        anyio.run(self._serve)

    async def _serve(self) -> None:
        server = Server(
            self._manifest["id"],
            version=self._manifest["version"],
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, _context: object, _params: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=name,
                description=self._declared[name].get("description", ""),
                input_schema=self._declared[name].get("parameters", {"type": "object"}),
            )
            for name in self._functions
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        receipt = await anyio.to_thread.run_sync(self.call, params.name, params.arguments or {})
        text = receipt.error.message if receipt.error else receipt.summary
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)],
            structured_content=to_plain(receipt),
            is_error=receipt.outcome != "completed",
        )
