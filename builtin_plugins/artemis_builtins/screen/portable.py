"""Captures for Windows and macOS, which look at every frame since nothing says when to."""

import ctypes
import sys
import time
from collections.abc import Sequence

import av
from PIL import ImageGrab

from artemis_builtins.screen.monitors import Monitors
from artemis_builtins.screen.windows import NO_WINDOW_YET, WINDOW_HIDDEN, window_id
from artemis_hookspecs import Frame, NoPicture, UnavailableError


def _require_permission() -> None:
    """Without it, macOS gives pictures of the bare wallpaper and reports no error."""
    if sys.platform == "darwin":
        graphics = ctypes.CDLL("/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics")
        graphics.CGPreflightScreenCaptureAccess.restype = ctypes.c_bool
        if not graphics.CGPreflightScreenCaptureAccess():
            raise UnavailableError(
                "allow Screen Recording for this program in System Settings, under Privacy & "
                "Security, and start it again"
            )


class Metronome:
    def __init__(self, fps: int) -> None:
        self._interval, self._next = 1 / fps, 0.0

    def due(self, timeout: float) -> bool:
        """Wait for the next beat. With no time to wait, it is due at once."""
        wait = self._next - time.monotonic()
        time.sleep(max(0, min(wait, timeout)))
        if wait > timeout > 0:
            return False
        self._next = time.monotonic() + self._interval
        return True


class ScreenCapture:
    def __init__(self, fps: int) -> None:
        _require_permission()
        self._metronome, self._monitors = Metronome(fps), Monitors()

    def read(self, timeout: float) -> Frame | None:
        return self._monitors.look() if self._metronome.due(timeout) else None

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        self._monitors.follow(bounds)

    def close(self) -> None:
        self._monitors.close()


class WindowCapture:
    def __init__(self, fps: int) -> None:
        _require_permission()
        self._metronome, self._seen = Metronome(fps), time.monotonic()
        self._window: int | None = None

    def read(self, timeout: float) -> Frame | NoPicture | None:
        if self._window is None:
            return NoPicture(self._seen, NO_WINDOW_YET)
        if not self._metronome.due(timeout):
            return None
        at = time.monotonic()
        try:
            image = ImageGrab.grab(window=self._window)
        except (OSError, ValueError):
            return NoPicture(self._seen, WINDOW_HIDDEN)
        self._seen = at
        picture = av.VideoFrame.from_bytes(image.convert("RGBA").tobytes(), *image.size)
        return Frame(at, picture, "window", f"window:{self._window}")

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        self._window = window_id(target) or self._window

    def close(self) -> None:
        pass
