"""The Cua Driver's process, and what its replies mean."""

import base64
import json
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from attrs import frozen

from artemis_builtins.cua.binary import driver_binary, driver_environment
from artemis_hookspecs.toolkit import Refused

MAX_REPLY = 256 * 2**20
"""Bytes in one line. The largest picture fits, unless it is noise."""


class DriverError(Exception):
    """The driver failed. Unless `refused`, it may have sent input first."""

    def __init__(self, code: str, message: str, *, refused: bool = False) -> None:
        super().__init__(message)
        self.code, self.refused = code, refused


@frozen
class Reply:
    data: Mapping[str, Any]
    image: bytes


def read_reply(result: Mapping[str, Any]) -> Reply:
    data = result.get("structuredContent") or {}
    blocks = {block["type"]: block for block in result.get("content", ())}
    refused = data.get("status") == "refused" or data.get("effect") in ("refused", "none")
    if refused or result.get("isError"):
        code = data.get("refusal", data).get("code", "driver_error")
        refused |= code in ("permission_denied", "screenshot_context_missing")
        raise DriverError(code, blocks.get("text", {}).get("text", code), refused=refused)
    if not data:
        raise DriverError("driver_error", "the driver's reply is empty")
    return Reply(data, base64.b64decode(blocks.get("image", {}).get("data", "")))


class Driver:
    """Starts the driver on first use, and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, tool: str, **arguments: object) -> Reply:
        if self._process is None or self._process.poll() is not None:
            self._start()
        return read_reply(self._request("tools/call", {"name": tool, "arguments": arguments}))

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError):
                self._process.communicate()
            self._process = None

    def _start(self) -> None:
        self.close()
        try:
            self._process = subprocess.Popen(
                [driver_binary(), "mcp", "--direct", "--no-overlay"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=driver_environment(),
            )
        except OSError as error:
            raise Refused("desktop_unavailable", f"{error}; run `artemis doctor`") from error
        client = {"name": "artemis", "version": "1"}
        self._request(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client},
        )

    def _request(self, method: str, params: Mapping[str, object]) -> Any:
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
            while line := process.stdout.readline(MAX_REPLY + 1):
                if len(line) > MAX_REPLY:
                    raise ValueError(f"it is over {MAX_REPLY >> 20} MiB")
                message = json.loads(line)
                if "error" in message:
                    raise DriverError("driver_error", message["error"]["message"])
                if "result" in message:
                    return message["result"]
        except (ValueError, TypeError, KeyError) as error:
            # What it prints next would be taken for the answer to the next request.
            process.kill()
            process.wait()
            cause = f"the driver's reply cannot be read: {error}"
            raise DriverError("driver_error", cause) from error
        raise DriverError("driver_exited", f"the driver exited with status {process.wait()}")
