"""The desktop's top-level windows."""

from collections.abc import Sequence
from typing import Any

from attrs import frozen

from artemis_builtins.cua.driver import Driver, DriverError
from artemis_builtins.cua.geometry import Box, Point
from artemis_hookspecs.toolkit import Refused

# Windows that only touch, by their borders or shadows, do not cover each other.
BORDER = 8


@frozen
class Window:
    pid: int
    id: int
    app: str
    title: str
    bounds: Box
    on_screen: bool

    @property
    def address(self) -> dict[str, int]:
        return {"pid": self.pid, "window_id": self.id}

    @property
    def identity(self) -> dict[str, Any]:
        return {**self.address, "app": self.app, "title": self.title}


@frozen
class Surroundings:
    """What a window's picture and input depend on, beyond the list of windows."""

    screen: Box | None = None
    overlays: Sequence[Box] = ()
    """Other applications' unlisted windows in front of it, such as notifications."""

    def require_clear(self, point: Point) -> None:
        # The pointer would stop at the screen's edge, on whatever is there.
        if self.screen and not self.screen.contains(point):
            message = "that point is off the screen; move the window onto it"
            raise Refused("control_unreachable", message, reobserve=True)
        if any(overlay.contains(point) for overlay in self.overlays):
            message = "another application's notification or popup is in the way"
            raise Refused("window_covered", message, reobserve=True)


def list_windows(driver: Driver) -> list[Window]:
    """Every window, front first. `pid` is 0 for one that names no owner."""
    try:
        rows = driver.call("list_windows").data["windows"]
    except DriverError as error:
        raise Refused("desktop_unavailable", f"cannot list windows: {error}") from error
    return [
        Window(
            row.get("pid") or 0,
            row["window_id"],
            row.get("app_name") or "",
            row.get("title") or "",
            Box.of(row["bounds"]),
            row["is_on_screen"],
        )
        for row in sorted(rows, key=lambda row: row.get("z_index") or 0, reverse=True)
    ]


def pick(windows: Sequence[Window], pid: int, window_id: int) -> Window:
    for window in windows:
        if (window.pid, window.id) == (pid, window_id):
            return window
    raise Refused(
        "window_not_found",
        f"process {pid} has no window {window_id}; it may have closed. Use find_windows",
    )


def covering(windows: Sequence[Window], window: Window) -> list[Window]:
    """The windows in front that hide part of `window`."""
    return [
        other
        for other in windows[: windows.index(window)]
        if other.on_screen and hides(other.bounds, window.bounds)
    ]


def hides(front: Box, back: Box) -> bool:
    shared = front.overlap(back)
    return shared is not None and min(shared.width, shared.height) > BORDER
