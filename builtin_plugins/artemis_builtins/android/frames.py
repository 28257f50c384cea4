"""The phone's frames for the recorder, from one run of `screenrecord` after another."""

import time
from collections.abc import Sequence

from artemis_builtins.android import display, gaps
from artemis_builtins.android.adb import Interrupted, Phone, Server, Unreachable
from artemis_builtins.android.screenrecord import Ended, RecordingFault, Screenrecord
from artemis_hookspecs import Frame, NoPicture

TIME_LIMIT = 180
"""The longest run that every version of screenrecord allows."""
LOOK_SECONDS = 1
"""How often the rotation is read, and a phone that has gone is looked for."""


class ScreenCapture:
    def __init__(
        self, server: str, serial: str, long_edge: int, time_limit: int = TIME_LIMIT
    ) -> None:
        self._phone = Phone(Server(server), serial)
        self._long_edge, self._time_limit = long_edge, time_limit
        self._run: Screenrecord | None = None
        self._rotation: int | None = None
        self._looked_at = self._next_start = 0.0
        self._vouched = time.monotonic()
        self._gap: NoPicture | None = None

    def read(self, timeout: float) -> Frame | NoPicture | None:
        asked_at = time.monotonic()
        try:
            frame = self._next_frame(timeout)
        except (Unreachable, Interrupted) as loss:
            self._next_start = time.monotonic() + LOOK_SECONDS
            return self._stop(f"{gaps.AWAY}: {loss}")
        except Ended as end:
            return self._stop(str(end))
        if frame:
            self._gap = None
        self._vouched = frame.at if frame else asked_at
        return frame or self._gap

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        """A phone has one screen."""

    def close(self) -> None:
        if self._run:
            self._run.close()
            self._run = None

    def _next_frame(self, timeout: float) -> Frame | None:
        if not self._run:
            if (wait := self._next_start - time.monotonic()) > 0:
                time.sleep(min(wait, timeout))
                return None
            self._run = self._start()
        elif time.monotonic() - self._looked_at > LOOK_SECONDS:
            self._require_same_rotation()
        try:
            return self._run.newest(timeout)
        except RecordingFault:
            # Some versions give up when the screen turns.
            self._require_same_rotation()
            raise

    def _require_same_rotation(self) -> None:
        self._looked_at = time.monotonic()
        # screenrecord would keep its first canvas, and shrink the turned screen to fit.
        if display.rotation(self._phone) != self._rotation:
            raise Ended(gaps.TURNED)

    def _start(self) -> Screenrecord:
        self._rotation, self._looked_at = display.rotation(self._phone), time.monotonic()
        if not (size := display.natural_size(self._phone)):
            raise RecordingFault("the phone does not tell the size of its screen")
        scale = min(1, self._long_edge / max(size))
        # Hardware encoders want sides that are multiples of 8.
        width, height = (max(8, int(side * scale) // 8 * 8) for side in size)
        sides = (height, width) if self._rotation in (90, 270) else (width, height)
        return Screenrecord(self._phone, sides, self._time_limit)

    def _stop(self, reason: str) -> NoPicture:
        self.close()
        self._gap = NoPicture(self._gap.since if self._gap else self._vouched, reason)
        return self._gap
