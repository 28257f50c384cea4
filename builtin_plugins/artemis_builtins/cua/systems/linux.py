"""Linux: X11 for windows and keys, AT-SPI for controls.

The driver's own tree has no ids, no focus, no position for static text and no value for a
browser's fields, so it could not read typed text back.
"""

from collections.abc import Callable, Mapping
from typing import Any

from artemis_builtins.cua.controls import Control, Tree
from artemis_builtins.cua.driver import Driver, Reply
from artemis_builtins.cua.pictures import Picture
from artemis_builtins.cua.systems import atspi_editing, atspi_tree
from artemis_builtins.cua.systems.atspi import Bus
from artemis_builtins.cua.systems.portable import System
from artemis_builtins.cua.systems.x11 import Display
from artemis_builtins.cua.systems.x11_keymap import with_keys
from artemis_builtins.cua.windows import Surroundings, Window, list_windows, pick
from artemis_hookspecs.toolkit import Refused


def from_window_corner(picture: Picture, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The driver counts from the window's corner, even where it cut that off the picture."""
    left, top = picture.to_picture(picture.window.bounds[:2])
    corner = {"x": left, "from_x": left, "to_x": left, "y": top, "from_y": top, "to_y": top}
    return {
        name: value - corner[name] if name in corner else value for name, value in arguments.items()
    }


class Linux(System):
    typing_burst = 1

    def __init__(self, driver: Driver) -> None:
        super().__init__(driver)
        self._display = Display()
        self._bus = Bus()
        self._pages: dict[int, list[Control]] = {}

    def active_window(self) -> int | None:
        return self._display.active_window()

    def surroundings(self, window: Window) -> Surroundings:
        return Surroundings(self._display.screen(), self._display.overlays(window.id, window.pid))

    def send(self, picture: Picture, tool: str, arguments: Mapping[str, Any]) -> Reply:
        """After input to a window, the driver looks at the focus, and dies of an X error if that
        input closed a menu or dialog just then. Input that can close one goes to the screen
        instead, and the driver's checks are made here.
        """
        if tool in ("drag", "scroll"):
            return super().send(picture, tool, from_window_corner(picture, arguments))
        window = picture.window
        focused = self.active_window() == window.id
        if tool == "click" or not focused:
            window = pick(list_windows(self._driver), **window.address)
        if not focused or self.active_window() != window.id:
            raise Refused("activation_failed", f"'{window.title}' lost the focus", retryable=True)
        on_screen = {name: value for name, value in arguments.items() if name != "capture_id"}
        if tool == "click":
            picture.require_same_place(window)
            x, y = picture.to_screen((arguments["x"], arguments["y"]))
            self.surroundings(window).require_clear((x, y))
            on_screen |= {"x": round(x), "y": round(y)}
        return self._driver.call(tool, **on_screen, scope="desktop")

    def read_tree(self, picture: Picture) -> Tree:
        tree = self._bus.run(atspi_tree.read_window(self._bus, picture))
        if tree is None:
            return Tree(degraded=True)
        self._pages[picture.window.id] = [part for part in tree if part.role == "document"]
        return tree

    def refresh_tree(self, window: Window) -> None:
        for page in self._pages.get(window.id, ()):
            self._bus.run(atspi_tree.refresh_positions(self._bus, page), seconds=1)

    def reread(self, picture: Picture, control: Control) -> Control | None:
        return self._bus.run(atspi_tree.reread(self._bus, control))

    def assign(self, window: Window, control: Control, value: str) -> bool:
        return self._bus.run(atspi_editing.assign(self._bus, control, value)) is not False

    def scroll_into_view(self, control: Control) -> bool:
        return bool(self._bus.run(atspi_editing.scroll_into_view(self._bus, control)))

    def with_keys(self, window: Window, text: str, send: Callable[[str], object]) -> None:
        with_keys(self._display, window.id, text, send)

    def catch_up(self, window: Window) -> None:
        self._display.ping(window.id)

    def release_mouse(self) -> None:
        self._display.release_mouse()
