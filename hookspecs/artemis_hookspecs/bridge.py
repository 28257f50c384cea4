"""Gives an ordinary MCP server's results an envelope: `python -m artemis_hookspecs.bridge COMMAND`.

It runs in the package's own process, and passes every other message on as it is.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from mcp import types

from artemis_hookspecs.plain import to_plain
from artemis_hookspecs.toolkit import declared_manifest, plain_receipt

# A longer line is passed on in pieces, for the host to refuse.
_MAX_LINE = 2**26


def _messages(stream: IO[bytes]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    while line := stream.readline(_MAX_LINE):
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        yield line, message if isinstance(message, dict) else {}


def _forward_requests(server: IO[bytes], called: dict[str, str]) -> None:
    # Our own stream: Python cannot exit while a thread waits on that of `sys.stdin`.
    with suppress(OSError), server, open(0, "rb", closefd=False) as host:
        for line, message in _messages(host):
            if message.get("method") == "tools/call":
                called[repr(message["id"])] = message["params"]["name"]
            server.write(line)
            server.flush()


def main(command: list[str]) -> int | str:
    declared = declared_manifest()["capabilities"]["tools"]
    trace = Path(os.environ["ARTEMIS_TRACE"])
    if not (program := shutil.which(command[0])):
        return f"'{command[0]}' was not found; install it, or mend `mcp` in plugin.json"
    server = subprocess.Popen(
        [program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert server.stdout is not None
    called: dict[str, str] = {}
    threading.Thread(target=_forward_requests, args=[server.stdin, called], daemon=True).start()
    for line, message in _messages(server.stdout):
        if "result" in message and (tool := called.pop(repr(message.get("id")), None)):
            # A result that is not valid MCP goes on unchanged, and the host reports it.
            with suppress(ValueError):
                result = types.CallToolResult.model_validate(message["result"])
                receipt = plain_receipt(result, trace, declared[tool].get("effect") == "read")
                message["result"] |= {"content": [], "structuredContent": to_plain(receipt)}
                line = json.dumps(message).encode() + b"\n"
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
    return server.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
