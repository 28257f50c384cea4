"""For the author of a tool package: an MCP server that returns correct result envelopes.

This module runs in the package's own process; the host never imports it.
"""

import atexit
import base64
import hashlib
import itertools
import json
import mimetypes
import os
import re
import sys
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
from artemis_hookspecs.receipts import (
    Attachment,
    CallError,
    EvidenceKind,
    Outcome,
    Receipt,
    Role,
    View,
)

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


def delivered(summary: str) -> Receipt:
    """The receipt for input that was sent, and whose effect is not known."""
    return Receipt("completed", summary=summary)


def confirmed(summary: str) -> Receipt:
    """The receipt for an action whose effect was read back."""
    return Receipt("completed", verified=True, side_effects="applied", summary=summary)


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


def plain_receipt(result: types.CallToolResult, trace: Path, reads: bool = False) -> Receipt:
    """An ordinary MCP result as a receipt, with its text, pictures and files attached."""
    texts, files = [], []
    for block in result.content:
        item = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(item, types.TextContent | types.TextResourceContents):
            texts.append(item.text)
        elif isinstance(item, types.ResourceLink):
            texts.append(str(item.uri))
        else:
            data = item.blob if isinstance(item, types.BlobResourceContents) else item.data
            files.append((base64.b64decode(data), item.mime_type or "application/octet-stream"))
    text, structured = "\n".join(texts), result.structured_content
    if text:
        files.append((text.encode(errors="backslashreplace"), "text/plain"))
    attachments = tuple(
        attach(
            content,
            "result" + (mimetypes.guess_extension(media_type) or ""),
            media_type,
            kind="image" if media_type.startswith("image/") else "file",
            trace=trace,
        )
        for content, media_type in files
    )
    # An error does not say how far a writing tool got.
    failure: Outcome = "failed" if reads else "unknown"
    return Receipt(
        failure if result.is_error else "completed",
        side_effects="none" if reads else "possible",
        summary=text,
        data=structured if isinstance(structured, dict) else {},
        error=CallError("tool_error", text) if result.is_error else None,
        attachments=attachments,
    )


def declared_manifest(package: Path | None = None) -> Any:
    """The `plugin.json` of the package that this process serves, as plain data."""
    if package is None and "ARTEMIS_PACKAGE" not in os.environ:
        raise SystemExit("The host starts this server; try it with `artemis check DIR --live`.")
    folder = package or Path(os.environ["ARTEMIS_PACKAGE"])
    return json.loads((folder / "plugin.json").read_bytes())


class ToolServer:
    """Serves plain functions as the tools that the package's `plugin.json` declares.

    The host has checked the arguments against the declaration, and sends one call at a time.
    """

    def __init__(self, package: Path | None = None) -> None:
        self._manifest = declared_manifest(package)
        self._declared = self._manifest["capabilities"]["tools"]
        self._functions: dict[str, Callable[..., Receipt]] = {}
        if package is None:
            atexit.register(self._remind)

    def _remind(self) -> None:
        sys.stderr.write("The script ended without reaching `server.run()`.\n")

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
            receipt = self._functions[name](**arguments)
            if not isinstance(receipt, Receipt):
                raise TypeError(f"{name} must return a Receipt, not {type(receipt).__name__}")
            json.dumps(to_plain(receipt), allow_nan=False)
            return receipt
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
        atexit.unregister(self._remind)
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
