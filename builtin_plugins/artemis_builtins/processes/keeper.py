"""Watches one child, and ends all its descendants when the host says so or dies."""

import ctypes
import json
import os
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress
from selectors import EVENT_READ, DefaultSelector
from typing import NoReturn

import psutil

assert sys.platform != "win32"

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def adopt_orphans() -> None:
    """Even a daemon that forks twice and starts its own session then stays our descendant."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


class _Keeper:
    def __init__(self, pid: int, lifeline: socket.socket) -> None:
        self._pid, self._lifeline = pid, lifeline
        self._exited = False

    def tell(self, **news: object) -> None:
        with suppress(OSError):
            self._lifeline.sendall(json.dumps(news).encode() + b"\n")

    def reap(self) -> bool:
        """Collect those that have exited. Returns whether any descendant is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self._exited = True
                    self.tell(status=os.waitstatus_to_exitcode(ended[1]))
        except ChildProcessError:
            return False
        return True

    def watch(self) -> None:
        signals, wakeup = socket.socketpair()
        wakeup.setblocking(False)
        signal.set_wakeup_fd(wakeup.fileno(), warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, lambda *_: None)
        with signals, wakeup, DefaultSelector() as selector:
            selector.register(signals, EVENT_READ)
            selector.register(self._lifeline, EVENT_READ)
            while True:
                self.reap()
                ready = [key.fileobj for key, _ in selector.select()]
                if self._lifeline in ready or set(signals.recv(4096)) - {signal.SIGCHLD}:
                    signal.set_wakeup_fd(-1)
                    return

    def end(self, sent: signal.Signals, seconds: float) -> bool:
        """Returns whether every descendant went in time."""
        deadline = time.monotonic() + seconds
        if not self._exited or sys.platform != "linux":
            # The whole group at once, so that none of it can act on another's death.
            with suppress(OSError):
                os.killpg(self._pid, sent)
        signalled: set[psutil.Process] = set()
        while self.reap():
            if time.monotonic() > deadline:
                return False
            for process in set(psutil.Process().children(recursive=True)) - signalled:
                signalled.add(process)
                with suppress(psutil.Error):
                    process.send_signal(sent)
            time.sleep(0.005)
        return True


def keep(
    pid: int, lifeline: socket.socket, error: str, grace: float, scratch: str | None
) -> NoReturn:
    keeper, gone = _Keeper(pid, lifeline), False
    try:
        if error:
            keeper.tell(error=error)
        else:
            keeper.tell(pid=pid)
            keeper.watch()
    finally:
        try:
            gone = bool(grace and keeper.end(signal.SIGTERM, grace)) or keeper.end(
                signal.SIGKILL, 10
            )
            if scratch:
                shutil.rmtree(scratch, ignore_errors=True)
        finally:
            keeper.tell(gone=gone)
            os._exit(0)
