"""Pictures of windows, and whether they prove anything."""

import io
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from attrs import evolve, frozen
from PIL import Image

from artemis_builtins.cua.driver import Driver, DriverError
from artemis_builtins.cua.geometry import Box, Point
from artemis_builtins.cua.windows import Surroundings, Window, covering, hides, list_windows, pick
from artemis_hookspecs import Attachment, Role, View
from artemis_hookspecs.toolkit import Refused, attach

BLANK = "the picture is blank"


@frozen
class Picture:
    window: Window
    windows: Sequence[Window]
    """All windows at that moment, front first."""
    png: bytes
    width: int
    height: int
    driver_id: str
    popups: Sequence[Box]
    """The window's open menus."""
    dialogs: Mapping[int, bool]
    """The window's dialogs by id, and whether each is modal."""
    taken_at: str
    surroundings: Surroundings

    @cached_property
    def area(self) -> Box:
        """The part of the screen that it shows: the driver may cut a window off at the edge."""
        whole, screen = self.window.bounds, self.surroundings.screen
        visible = (screen and whole.overlap(screen)) or whole
        return min(visible, whole, key=self._distortion)

    def _distortion(self, box: Box) -> float:
        return abs(box.width / box.height - self.width / self.height)

    @property
    def scale(self) -> float:
        return self.width / self.area.width

    @property
    def modal(self) -> Window | None:
        return next((window for window in self.windows if self.dialogs.get(window.id)), None)

    @property
    def flaw(self) -> str:
        # The driver draws a window's own dialogs into its picture; other windows leave a hole.
        if any(other.id not in self.dialogs for other in covering(self.windows, self.window)):
            return "another window covers this one"
        if any(hides(overlay, self.area) for overlay in self.surroundings.overlays):
            return "another application's notification or popup covers this window"
        with Image.open(io.BytesIO(self.png)) as image:
            return BLANK if image.getcolors(1) else ""

    def looks_like(self, other: "Picture") -> bool:
        return (self.png, self.windows, self.popups) == (other.png, other.windows, other.popups)

    def require_same_place(self, window: Window) -> None:
        if window.bounds != self.window.bounds:
            message = f"'{window.title}' has moved or changed size; observe again"
            raise Refused("window_changed", message, reobserve=True)

    def to_picture(self, point: Point) -> Point:
        area, scale = self.area, self.scale
        return (point[0] - area.x) * scale, (point[1] - area.y) * scale

    def to_screen(self, point: Point) -> Point:
        area, scale = self.area, self.scale
        return area.x + point[0] / scale, area.y + point[1] / scale

    def frame(self, box: Box | None) -> list[int] | None:
        """A part of the screen in pixels of this picture, if the picture shows it."""
        if not (shown := box and box.overlap(self.area)):
            return None
        sides = (*self.to_picture(shown[:2]), shown.width * self.scale, shown.height * self.scale)
        return [round(side) for side in sides]

    def attach(self, capture_id: str, role: Role, name: str = "", **metadata: Any) -> Attachment:
        target, bounds = f"window:{self.window.id}", tuple(self.area)
        view = View(
            "desktop:local", target, capture_id, self.width, self.height, bounds, self.scale
        )
        if flaw := self.flaw:
            metadata["flaw"] = flaw
        attachment = attach(
            self.png,
            name or f"{role}.png",
            "image/png",
            kind="image",
            role=role,
            view=view,
            metadata=metadata,
        )
        return evolve(attachment, captured_at=self.taken_at)


def _fits(window: Window, screen: Box | None) -> bool:
    return screen is None or window.bounds.overlap(screen) == window.bounds


def take_picture(
    driver: Driver,
    pid: int,
    window_id: int,
    max_size: int,
    survey: Callable[[Window], Surroundings],
) -> Picture:
    def find() -> tuple[list[Window], Window]:
        windows = list_windows(driver)
        window = pick(windows, pid, window_id)
        if not window.on_screen:
            raise Refused("window_minimized", f"'{window.title}' is minimized; use activate")
        return windows, window

    windows, window = find()
    earlier = survey(window)
    try:
        reply = driver.call(
            "get_window_state",
            **window.address,
            include_accessibility_tree=False,
            max_image_dimension=max_size,
        )
        if not reply.image or reply.data.get("screenshot_frame_valid") is False:
            raise DriverError("no_picture", "the driver returned no valid picture")
    except DriverError as error:
        find()  # A window that has just closed is the likeliest cause, and the clearest.
        if "failed to launch ImageMagick" in str(error) and not _fits(window, earlier.screen):
            message = (
                f"'{window.title}' is partly off the screen, where only ImageMagick can capture "
                "it; run `sudo apt install imagemagick`, or use a larger screen"
            )
            raise Refused("capture_failed", message) from error
        message = f"'{window.title}' could not be captured: {error}"
        raise Refused("capture_failed", message, retryable=True) from error
    state, later = reply.data, survey(window)
    current = evolve(window, bounds=Box.of(state["window_bounds"]))
    return Picture(
        current,
        [current if other is window else other for other in windows],
        reply.image,
        state["screenshot_width"],
        state["screenshot_height"],
        state["capture_id"],
        [Box.of(popup["bounds"]) for popup in state.get("popups", ())],
        {dialog["window_id"]: bool(dialog.get("modal")) for dialog in state.get("dialogs", ())},
        datetime.now(UTC).isoformat(),
        # An overlay that came or went meanwhile may be in the picture.
        evolve(later, overlays=sorted({*earlier.overlays, *later.overlays})),
    )
