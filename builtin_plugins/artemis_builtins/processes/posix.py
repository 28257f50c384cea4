"""The host's side of the supervisor, on Linux and macOS."""

import io
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from selectors import EVENT_READ, DefaultSelector
from typing import IO, Any

from artemis_hookspecs import UnavailableError

assert sys.platform != "win32"

START_SECONDS = 60
KILL_SECONDS = 20


class SupervisedChild:
    """Talks to the child's keeper over a lifeline. Closing that, or dying, ends the whole tree."""

    def __init__(self, lifeline: socket.socket, streams: Sequence[IO[bytes]], grace: float) -> None:
        self.stdin, self.stdout, self.stderr = streams
        self._lifeline, self._grace = lifeline, grace
        self._reading = threading.Lock()
        self._unread = b""
        self.news: dict[str, Any] = {}
        self.ended = False

    @property
    def pid(self) -> int:
        return int(self.news["pid"])

    def hear(self, key: str, timeout: float | None) -> bool:
        """Wait until the keeper has reported `key`, or has gone."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while key not in self.news and not self.ended:
            with self._reading, DefaultSelector() as selector:
                if key in self.news or self.ended:
                    break
                selector.register(self._lifeline, EVENT_READ)
                if selector.select(max(0, min(0.05, deadline - time.monotonic()))):
                    self._read()
                elif time.monotonic() >= deadline:
                    break
        return key in self.news

    def _read(self) -> None:
        try:
            received = self._lifeline.recv(2**16)
        except ConnectionError:
            received = b""
        *lines, self._unread = (self._unread + received).split(b"\n")
        for line in lines:
            self.news |= json.loads(line)
        if not received or "gone" in self.news:
            self.ended = True
            self._lifeline.close()

    def wait(self, timeout: float | None) -> int | None:
        if self.hear("status", timeout):
            return int(self.news["status"])
        return -9 if self.ended else None

    def cut(self) -> None:
        with suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_WR)

    def kill(self) -> None:
        self.cut()
        if not (self.hear("gone", self._grace + KILL_SECONDS) and self.news["gone"]):
            raise UnavailableError(f"process {self.pid} or one of its children would not end")


class SupervisedProcesses:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._supervisor: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._children: list[SupervisedChild] = []

    def start(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        quiet: bool = False,
        grace: float = 0,
        scratch: Path | None = None,
        preload: Sequence[str] = (),
    ) -> SupervisedChild:
        request = {
            "argv": [os.fspath(part) for part in argv],
            "env": dict(env),
            "cwd": str(cwd.absolute() if cwd else Path.cwd()),
            "grace": grace,
            "scratch": scratch and str(scratch),
            "preload": list(preload),
        }
        with ExitStack() as theirs, ExitStack() as ours:
            lifeline, far_end = socket.socketpair()
            ours.enter_context(lifeline)
            descriptors, streams = [theirs.enter_context(far_end).fileno()], []
            for mode in ("wb", "rb", "rb"):
                near, far = _stream_pair(mode, quiet)
                streams.append(ours.enter_context(near))
                descriptors.append(theirs.enter_context(far).fileno())
            child = SupervisedChild(lifeline, streams, grace)
            try:
                with self._lock:
                    socket.send_fds(self._control(), [b"."], descriptors)
                    theirs.close()
                    lifeline.sendall(json.dumps(request).encode() + b"\n")
                    self._children = [each for each in self._children if not each.ended] + [child]
            except OSError as error:
                raise UnavailableError(f"cannot start {argv[0]}: {error}") from error
            if not child.hear("pid", START_SECONDS):
                child.ended = True
                cause = child.news.get("error", "the supervisor did not answer")
                raise UnavailableError(f"cannot start {argv[0]}: {cause}")
            ours.pop_all()
            for stream in streams if quiet else ():
                stream.close()
            return child

    def _control(self) -> socket.socket:
        if self._supervisor and self._supervisor[0].poll() is not None:
            self._stop_supervisor()
        if self._supervisor is None:
            control, far_end = socket.socketpair()
            inherited = ("PYTHON", "LANG", "LC_", "LD_LIBRARY_PATH", "HOME", "PATH")
            with far_end:
                module = "artemis_builtins.processes.supervisor"
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", module, str(far_end.fileno())],
                    env={k: v for k, v in os.environ.items() if k.startswith(inherited)},
                    cwd="/",
                    pass_fds=[far_end.fileno()],
                    # Pipes, so that a forked server finds its streams as it would at a cold start.
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    # Ctrl-C and a kill of the host's process group must not reach the keepers.
                    start_new_session=True,
                )
            self._supervisor = process, control
        return self._supervisor[1]

    def _stop_supervisor(self) -> None:
        if self._supervisor:
            (process, control), self._supervisor = self._supervisor, None
            with control, process:
                process.kill()

    def close(self) -> None:
        with self._lock:
            for child in self._children:
                child.cut()
            for child in self._children:
                child.hear("gone", KILL_SECONDS)
            self._stop_supervisor()


def _stream_pair(mode: str, quiet: bool) -> tuple[IO[bytes], IO[bytes]]:
    """Our end, opened with `mode`, and the child's."""
    other = "rb" if mode == "wb" else "wb"
    reading, writing = (os.devnull, os.devnull) if quiet else os.pipe()
    near, far = (writing, reading) if mode == "wb" else (reading, writing)
    return io.FileIO(near, mode), io.FileIO(far, other)
