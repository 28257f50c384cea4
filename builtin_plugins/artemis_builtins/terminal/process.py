"""Runs one program to its end or its deadline, with bounded output."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil
from attrs import frozen


class Output:
    """A pipe that is read up to the moment when the program ended.

    A background process may hold the pipe open for ever, so its end of file cannot be waited for.
    Closing writes a marker into the pipe instead: all that the program wrote comes before it.
    """

    def __init__(self, limit: int) -> None:
        self.content = bytearray()
        self.overflowed = False
        self._limit = limit
        self._marker = os.urandom(32)
        self._complete = threading.Event()
        reading, self.descriptor = os.pipe()
        threading.Thread(target=self._drain, args=(reading,), daemon=True).start()

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *_error: object) -> None:
        # The program shares this end of the pipe, and may have made it non-blocking.
        while not self._mark():
            time.sleep(0.001)
        os.close(self.descriptor)
        self._complete.wait()

    def _mark(self) -> bool:
        try:
            return bool(os.write(self.descriptor, self._marker))
        except BlockingIOError:
            return False

    def _drain(self, reading: int) -> None:
        held = b""
        while not self._complete.is_set():
            held, marker, _ = (held + os.read(reading, 65536)).partition(self._marker)
            # The last bytes could be the start of the marker.
            certain = len(held) if marker else max(0, len(held) - len(self._marker))
            room = self._limit - len(self.content)
            self.content += held[: min(certain, room)]
            self.overflowed |= certain > room
            held = held[certain:]
            if marker:
                self._complete.set()
        # Left unread, the pipe would block a background process; closed, it would kill it.
        while os.read(reading, 65536):
            pass
        os.close(reading)


@frozen
class Ended:
    exit_code: int | None
    """None if the program was stopped at its deadline."""
    seconds: float
    stdout: Output
    stderr: Output


def execute(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes,
    timeout: float,
    limit: int,
) -> Ended:
    """Raises `OSError` or `ValueError` only if the program did not start."""
    with Output(limit) as stdout, Output(limit) as stderr:
        started = time.monotonic()
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=stdout.descriptor,
            stderr=stderr.descriptor,
            # It cannot prompt on the user's terminal, and its children can be stopped as a group.
            start_new_session=True,
        )
        if stdin:
            threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        try:
            exit_code = process.wait(timeout)
        except subprocess.TimeoutExpired:
            exit_code = None
            _stop(process)
        return Ended(exit_code, time.monotonic() - started, stdout, stderr)


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with suppress(OSError), pipe:  # A program need not read its input.
        pipe.write(content)


def _stop(process: "subprocess.Popen[bytes]") -> None:
    family = []
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        family = [parent, *parent.children(recursive=True)]
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
