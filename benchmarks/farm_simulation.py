"""Workers that make a real worker's requests and run nothing, so that many fit in one process."""

import asyncio
import hashlib
import json
import os
import random
import sys
import time
from importlib.metadata import version

from artemis_hookspecs import Cursor, WorkerReport, to_plain


class Client:
    """HTTP over one connection. A full client would cost more than the server that it loads."""

    def __init__(self, port, token):
        self._port, self._token, self._streams, self._used = port, token, None, 0

    async def ask(self, method, path, body=b""):
        # The server closes a connection that has been idle for five seconds.
        if time.monotonic() - self._used > 2:
            if self._streams:
                self._streams[1].close()
            self._streams = await asyncio.open_connection("127.0.0.1", self._port)
        reader, writer = self._streams
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        writer.write(
            f"{method} {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n"
            f"authorization: Bearer {self._token}\r\ncontent-length: {len(body)}\r\n\r\n".encode()
            + body
        )
        head = await reader.readuntil(b"\r\n\r\n")
        content = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        assert head.startswith(b"HTTP/1.1 200"), content
        self._used = time.monotonic()
        return json.loads(content)


class SimulatedWorker:
    def __init__(self, port, token, rows):
        self._client, self._rows, self.task_id = Client(port, token), rows, None
        self._offer = version("artemis-host"), "machine", "session", sys.platform, 1, ("script",)

    async def report(self, patient=False):
        report = to_plain(WorkerReport(*self._offer, patient=patient))
        return await self._client.ask("POST", "/api/farm/orders", report)

    async def take_task(self):
        while not (given := (await self.report())["assignments"]):
            await asyncio.sleep(0.1)
        self.task_id = given[0]["task_id"]

    async def send(self, steps_a_second, picture_bytes, stop):
        """Like a real worker: what has piled up, a page at most, then a quarter second's rest."""
        cursor, start = to_plain(Cursor()), time.perf_counter()
        path = f"/api/farm/tasks/{self.task_id}"
        await asyncio.sleep(random.uniform(0.02, 0.25))
        while (now := time.perf_counter()) < stop:
            due = int((now - start) * steps_a_second) - cursor["steps"]
            count = min(due, 10 if picture_bytes else 100)
            pictures = [os.urandom(picture_bytes) for _ in range(count * bool(picture_bytes))]
            files = {hashlib.sha256(picture).hexdigest(): picture for picture in pictures}
            changes = self._changes(cursor, count, files)
            stored = await self._client.ask("POST", f"{path}/changes", changes)
            for sha256 in stored["missing"]:
                await self._client.ask("PUT", f"{path}/files/{sha256}/0", files[sha256])
            if stored["missing"]:
                stored = await self._client.ask("POST", f"{path}/changes", changes)
            cursor = stored["cursor"]
            await asyncio.sleep(0.25)

    def _changes(self, cursor, count, files):
        [step], [call], [file] = (self._rows[table] for table in ("steps", "calls", "evidence"))
        numbers = range(cursor["steps"] + 1, cursor["steps"] + count + 1)
        details = json.loads(file["details"]) | {"kind": "image", "media_type": "image/png"}
        evidence = [
            file
            | {"call": number, "blob": f"{sha256}.png"}
            | {"details": json.dumps(details | {"sha256": sha256, "size": len(files[sha256])})}
            for number, sha256 in zip(numbers, files, strict=False)
        ]
        return {
            **self._rows,
            "since": cursor,
            "steps": [step | {"earlier_calls": number - 1} for number in numbers],
            "calls": [call | {"step": number} for number in numbers],
            "evidence": evidence,
            "events": [],
            "state": self._rows["state"] | {"status": "running", "verdict": None, "ended_at": None},
        }
