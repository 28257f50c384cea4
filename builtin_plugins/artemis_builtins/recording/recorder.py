"""The process that records one source into its working folder, until a fault or the order to stop.

It reads JSON lines: the `Job`, then `[target, bounds]` to follow, then `null` to stop. It writes
`[kind, facts]` lines: it is `ready` or has `turned` to a target, a segment `opened` or `closed`,
the source is `unseen`, and last `stopped` or a `fault`.
"""

import json
import os
import pkgutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from artemis_builtins.recording import reasons
from artemis_builtins.recording.job import Job, now_ms
from artemis_builtins.recording.reasons import Fault
from artemis_builtins.recording.reel import Reel
from artemis_hookspecs import Capture, Frame, NoPicture, UnavailableError

POLL_SECONDS = 0.05
# After so long without a look, the last picture may be stale, and the stretch becomes a gap.
STALL_MS = 1500
# A longer wait for the byte budget is spent watching, and a change during it starts a gap. Ending
# the segment at once would never stop, since the next one's first frame makes another such wait.
BLIND_MS = 1000
# How far a source may date a picture back from the last time that it reported no change.
LATENCY_MS = 1000
LATE_MS = 200


class Orders:
    def __init__(self, lines: IO[bytes]) -> None:
        self.stop = threading.Event()
        self.follow: deque[Any] = deque(maxlen=1)
        threading.Thread(target=self._listen, args=(lines,), daemon=True).start()

    def _listen(self, lines: IO[bytes]) -> None:
        while order := json.loads(lines.readline() or "null"):
            self.follow.append(order)
        self.stop.set()


@contextmanager
def _capturing() -> Iterator[None]:
    try:
        yield
    except Fault:
        raise
    except UnavailableError as error:
        raise Fault(reasons.UNAVAILABLE, str(error)) from error
    except Exception as error:
        raise Fault(reasons.CAPTURE, reasons.described(error)) from error


class Recorder:
    def __init__(self, job: Job, orders: Orders, tell: Callable[..., None]) -> None:
        self._job, self._orders, self._tell = job, orders, tell
        self._reel = Reel(job, tell)
        self._earliest = self._alive = self._looked = now_ms()
        self._next_read = 0.0
        self._late = False
        self._unseen = ""

    def record(self, capture: Capture) -> None:
        self._alive = self._looked = now_ms()
        stopping = False
        try:
            while not stopping:
                stopping = self._orders.stop.is_set()
                self._turn(capture, stopping)
            self._reel.cut(self._alive + 1)
        except Fault as fault:
            if fault.kind in (reasons.ENCODER, reasons.DISK):
                self._reel.abandon()
            else:
                self._reel.cut(self._alive)
            raise

    def _turn(self, capture: Capture, stopping: bool) -> None:
        debt = self._reel.wait_ms(now_ms())
        self._late |= debt > LATE_MS
        watching = debt > BLIND_MS and not stopping and self._unseen != reasons.OVER_BITRATE
        wait = max(self._next_read - time.monotonic(), 0 if watching else debt / 1000)
        turning = bool(self._orders.follow)
        reading, answer = stopping or wait <= 0, None
        with _capturing():
            if reading:
                if turning:
                    capture.follow(*self._orders.follow.pop())
                answer = capture.read(0 if stopping else POLL_SECONDS)
            else:
                self._orders.stop.wait(min(wait, POLL_SECONDS))
            now = now_ms()
            if now - self._looked > STALL_MS and not self._unseen:
                self._reel.cut(self._looked)
                self._tell("unseen", reason=reasons.HELD_UP, since=self._looked)
                self._earliest = self._looked = now
            if reading and self._unseen == reasons.OVER_BITRATE:
                self._unseen, self._earliest = "", now
            self._take(answer, now, watching)
        if self._unseen != reasons.OVER_BITRATE:
            self._reel.hold(now)
        self._alive = now
        if reading:
            self._looked = now
            self._late, self._earliest = False, max(self._earliest, now - LATENCY_MS)
            if turning:
                self._tell("turned")

    def _take(self, answer: Frame | NoPicture | None, now: int, watching: bool) -> None:
        if isinstance(answer, NoPicture):
            if answer.reason != self._unseen:
                since, self._unseen = self._dated(answer.since, now), answer.reason
                self._reel.lose(since)
                self._tell("unseen", reason=answer.reason, since=since)
            self._next_read = time.monotonic() + POLL_SECONDS
        elif answer is not None:
            self._next_read, self._unseen = time.monotonic() + 1 / self._job.fps, ""
            at = self._dated(answer.at, now)
            if not watching:
                self._reel.show(answer, at, self._late)
            elif self._reel.withhold(answer, at):
                self._unseen = reasons.OVER_BITRATE
                self._tell("unseen", reason=self._unseen, since=at)

    def _dated(self, monotonic: float, now: int) -> int:
        age = time.monotonic() - monotonic
        if not age > -1:
            raise ValueError(f"the source gave the impossible time {monotonic}")
        return min(now, round(max(self._earliest, now_ms() - age * 1000)))


def _private_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Standard input and output, taken away from whatever a source prints or starts."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def main() -> None:
    incoming, outgoing = _private_streams()

    def tell(kind: str, /, **facts: object) -> None:
        outgoing.write(json.dumps([kind, facts]).encode() + b"\n")

    job = Job(**json.loads(incoming.readline()))
    sys.path += [entry for entry in job.import_path if entry not in sys.path]
    recorder, capture = Recorder(job, Orders(incoming), tell), None
    try:
        with _capturing():
            capture = pkgutil.resolve_name(job.opener)(**job.arguments)
        recorder.record(capture)
    except Fault as fault:
        tell("fault", kind=fault.kind, cause=fault.cause)
    else:
        tell("stopped")
    if capture:
        with suppress(Exception):
            capture.close()
