"""Turns the ordinary MCP result of a version 1 package into a result envelope."""

import base64
import mimetypes
from pathlib import Path

from mcp import types

from artemis_hookspecs import CallError, Receipt, to_plain
from artemis_hookspecs.toolkit import attach


def envelope(result: types.CallToolResult, trace: Path) -> object:
    texts, attachments = [], []
    for block in result.content:
        item = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(item, types.TextContent | types.TextResourceContents):
            texts.append(item.text)
        elif isinstance(item, types.ResourceLink):
            texts.append(str(item.uri))
        else:
            data = item.blob if isinstance(item, types.BlobResourceContents) else item.data
            media_type = item.mime_type or "application/octet-stream"
            name = "result" + (mimetypes.guess_extension(media_type) or "")
            attachments.append(
                attach(
                    base64.b64decode(data),
                    name,
                    media_type,
                    kind="image" if media_type.startswith("image/") else "file",
                    trace=trace,
                )
            )
    text, structured = "\n".join(texts), result.structured_content
    return to_plain(
        Receipt(
            "unknown" if result.is_error else "completed",
            summary=text,
            data=structured if isinstance(structured, dict) else {},
            error=CallError("tool_error", text) if result.is_error else None,
            attachments=tuple(attachments),
        )
    )
