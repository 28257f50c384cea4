"""Captures on X11, where the Damage extension says when and where to look."""

import os
import select
import time
from collections.abc import Sequence
from typing import Any

from Xlib import X, display, error
from Xlib.ext import composite, damage

from artemis_builtins.screen.canvas import Canvas
from artemis_builtins.screen.monitors import Monitors
from artemis_builtins.screen.windows import NO_WINDOW_YET, WINDOW_HIDDEN, window_id
from artemis_hookspecs import Frame, NoPicture, UnavailableError

# Damage can fall silent, and misses what is drawn past the X server, so it is not all we trust.
FULL_LOOK_SECONDS = 2
EVERYWHERE = range(-(2**15), 2**15)
BAND_BYTES = 2**18
_RESHAPING = (X.ConfigureNotify, X.MapNotify, X.UnmapNotify, X.DestroyNotify)


class Watcher:
    """A connection that hears which rows of one drawable were drawn on."""

    def __init__(self, *extensions: str) -> None:
        wayland = UnavailableError(
            "Wayland does not let programs record the screen; log in with X11 or use a private "
            "desktop"
        )
        if os.environ.get("XDG_SESSION_TYPE") == "wayland" or os.environ.get("WAYLAND_DISPLAY"):
            raise wayland
        try:
            self.display: Any = display.Display()
        except error.DisplayError as cause:
            raise UnavailableError(str(cause)) from cause
        if self.display.query_extension("XWAYLAND"):
            raise wayland
        if self.display.screen().root_depth not in (24, 32):
            raise UnavailableError("the X display does not have 24-bit colour")
        for name in extensions:
            if not self.display.has_extension(name):
                raise UnavailableError(f"the X server lacks the {name} extension")
        # Requests about a window that has just closed fail, and that is no fault.
        self.display.set_error_handler(lambda *_: None)
        self._drawn = getattr(self.display.extension_event, "DamageNotify", None)
        if self._drawn:
            self.display.damage_query_version()
        self._damage: int | None = None
        self._full_look_at = 0.0
        self.reshaped = False

    def watch(self, window: Any) -> None:
        if self._damage:
            self.display.damage_destroy(self._damage)
        window.change_attributes(event_mask=X.StructureNotifyMask)
        if self._drawn:
            self._damage = window.damage_create(damage.DamageReportBoundingBox)
        self.look_everywhere()

    def look_everywhere(self) -> None:
        self._full_look_at = 0

    def dirty_rows(self, timeout: float) -> range | None:
        self.reshaped, due = False, time.monotonic() >= self._full_look_at
        if not (due or self.display.pending_events()):
            select.select([self.display], [], [], timeout)
        if not (due or self.display.pending_events()):
            return None if self._drawn else EVERYWHERE
        # Drawing inside an area that was reported is not reported again until a reset. So reset
        # until no event slips in between, or else take all of the next look as dirty.
        events, settled = self._events(), False
        for _ in range(3):
            if self._damage:
                self.display.damage_subtract(self._damage)
            self.display.sync()
            events += (more := self._events())
            if settled := not more:
                break
        areas = [event.area for event in events if event.type == self._drawn]
        self.reshaped = any(event.type in _RESHAPING for event in events)
        if due or self.reshaped or not settled:
            self._full_look_at = time.monotonic() + FULL_LOOK_SECONDS if settled else 0
            return EVERYWHERE
        if not areas:
            return None
        return range(min(area.y for area in areas), max(area.y + area.height for area in areas))

    def _events(self) -> list[Any]:
        return [self.display.next_event() for _ in range(self.display.pending_events())]


class ScreenCapture:
    def __init__(self) -> None:
        self._watcher = Watcher()
        self._watcher.watch(self._watcher.display.screen().root)
        self._monitors = Monitors()
        self._window: Sequence[float] = ()

    def read(self, timeout: float) -> Frame | None:
        rows = self._watcher.dirty_rows(timeout)
        if self._watcher.reshaped:
            self._monitors.close()
            self._monitors = Monitors()
            self._monitors.follow(self._window)
        return self._monitors.look(rows) if rows else None

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        self._window = bounds
        if self._monitors.follow(bounds):
            self._watcher.look_everywhere()

    def close(self) -> None:
        self._monitors.close()
        self._watcher.display.close()


class WindowCapture:
    """Reads the window's own off-screen picture, in which no other window can appear."""

    def __init__(self) -> None:
        self._watcher = Watcher("Composite")
        self._watcher.display.composite_query_version()
        self._window: Any = None
        self._canvas: Canvas | None = None
        self._seen, self._failures = time.monotonic(), 0

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        number = window_id(target)
        if number is None or (self._window and self._window.id == number):
            return
        if self._window:
            self._window.change_attributes(event_mask=X.NoEventMask)
            self._window.composite_unredirect_window(composite.RedirectAutomatic)
        self._window = self._watcher.display.create_resource_object("window", number)
        self._window.composite_redirect_window(composite.RedirectAutomatic)
        self._watcher.watch(self._window)
        self._canvas = None

    def read(self, timeout: float) -> Frame | NoPicture | None:
        if not self._window:
            return NoPicture(self._seen, NO_WINDOW_YET)
        rows = self._watcher.dirty_rows(timeout)
        try:
            frame = self._look(rows) if rows else None
        except error.XError:
            self._canvas = None
            self._watcher.look_everywhere()
            if not self._viewable():
                return NoPicture(self._seen, WINDOW_HIDDEN)
            # A window that changes size while it is read fails too, but not for ever.
            self._failures += 1
            if self._failures > 20:
                raise
            return None
        self._seen, self._failures = time.monotonic(), 0
        return frame

    def _viewable(self) -> bool:
        try:
            return bool(self._window.get_attributes().map_state == X.IsViewable)
        except error.XError:
            return False

    def _look(self, rows: range) -> Frame | None:
        at, shape = time.monotonic(), self._window.get_geometry()
        # Video has even sides. Leaving out a row is sharper than scaling by a hair.
        width, height = max(1, shape.width & ~1), max(1, shape.height & ~1)
        canvas = self._canvas
        if changed := not canvas or (canvas.width, canvas.height) != (width, height):
            canvas, rows = Canvas(width, height), EVERYWHERE
        assert canvas
        pixmap, border = self._window.composite_name_window_pixmap(), shape.border_width
        try:
            last, band = min(height, rows.stop), max(1, BAND_BYTES // (width * 4))
            for top in range(max(0, rows.start), last, band):
                box = border, border + top, width, min(band, last - top)
                data = pixmap.get_image(*box, X.ZPixmap, 0xFFFFFFFF).data
                changed |= canvas.paint(top, bytearray(data))
        finally:
            pixmap.free()
        self._canvas = canvas
        return Frame(at, canvas.picture, "window", f"window:{self._window.id}") if changed else None

    def close(self) -> None:
        self._watcher.display.close()
