"""A child's standard input and output, never waited on for longer than asked."""

import os
import queue
import select
import sys
import threading
from contextlib import suppress

from artemis_hookspecs import Child

_CHUNK = 2**18

if sys.platform != "win32":

    class Pipes:
        def __init__(self, child: Child) -> None:
            self._input, self._output = child.stdin.fileno(), child.stdout.fileno()
            self._unsent = memoryview(b"")
            os.set_blocking(self._input, False)

        def send(self, data: bytes) -> None:
            """What does not fit in the pipe goes out during `receive`."""
            self._unsent = memoryview(bytes(self._unsent) + data if self._unsent else data)
            self._flush()

        def _flush(self) -> None:
            try:
                self._unsent = self._unsent[os.write(self._input, self._unsent) :]
            except BlockingIOError:
                pass
            except BrokenPipeError:
                self._unsent = memoryview(b"")

        def receive(self, timeout: float) -> bytes | None:
            """None if nothing has come yet, and empty at the end of the output."""
            poll = select.poll()
            poll.register(self._output, select.POLLIN)
            if self._unsent:
                poll.register(self._input, select.POLLOUT)
            ready = dict(poll.poll(timeout * 1000))
            if self._input in ready:
                self._flush()
            return os.read(self._output, _CHUNK) if self._output in ready else None

else:

    class Pipes:
        """Windows cannot poll a pipe, so threads do the waiting. Not yet run."""

        def __init__(self, child: Child) -> None:
            self._child, self._writing = child, threading.Lock()
            self._received: queue.Queue[bytes] = queue.Queue()
            threading.Thread(target=self._read, daemon=True).start()

        def _read(self) -> None:
            with suppress(OSError, ValueError):
                while chunk := self._child.stdout.read(_CHUNK):
                    self._received.put(chunk)
            self._received.put(b"")

        def send(self, data: bytes) -> None:
            # Taken here and released by the thread, so that messages keep their order.
            if self._writing.acquire(timeout=5):
                threading.Thread(target=self._write, args=[data], daemon=True).start()

        def _write(self, data: bytes) -> None:
            with suppress(OSError, ValueError):
                while data:
                    data = data[self._child.stdin.write(data) :]
            self._writing.release()

        def receive(self, timeout: float) -> bytes | None:
            try:
                return self._received.get(timeout=timeout)
            except queue.Empty:
                return None
