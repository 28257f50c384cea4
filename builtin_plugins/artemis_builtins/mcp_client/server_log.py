"""What a server prints besides the protocol, kept without secrets in the task's trace."""

import io
import threading
from collections import deque
from contextlib import suppress
from typing import IO

from artemis_hookspecs import Run

MAX_BYTES = 10 * 2**20
MAX_LINE = 2**20


class ServerLog:
    def __init__(self, run: Run, package_id: str, stderr: IO[bytes]) -> None:
        self._mask, self._path = run.mask, run.trace / f"{package_id}.log"
        self._last: deque[str] = deque(maxlen=3)
        self._written = 0
        self._thread = threading.Thread(target=self._follow, args=[stderr], daemon=True)
        self._thread.start()

    def _follow(self, stderr: IO[bytes]) -> None:
        with io.BufferedReader(stderr) as lines:  # type: ignore[type-var]
            while line := lines.readline(MAX_LINE):
                if len(line) == MAX_LINE and not line.endswith(b"\n"):
                    # Kept in pieces, it could part a secret, and neither half would be masked.
                    while (rest := lines.readline(MAX_LINE)) and not rest.endswith(b"\n"):
                        pass
                    line = b"[a line of over 1 MiB is left out]"
                self.add(line)

    def add(self, line: bytes) -> None:
        text = self._mask(line.decode(errors="replace")).rstrip()
        if text:
            self._last.append(text[:300])
        if self._written <= MAX_BYTES:
            self._written += len(line)
            ending = "\n" if self._written <= MAX_BYTES else "\n[the rest is past 10 MiB]\n"
            # The pipe must be drained even when the disk is full, or the server would block.
            with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
                file.write(text + ending)

    def finish(self) -> str:
        """Wait for the last lines of a server that has ended, and return them."""
        self._thread.join(2)
        return " | ".join(self._last)
