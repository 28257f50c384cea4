"""A system as far as the driver alone can tell. Each operating system refines it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from artemis_builtins.cua.controls import Control, Tree
from artemis_builtins.cua.driver import Driver, Reply
from artemis_builtins.cua.pictures import Picture
from artemis_builtins.cua.systems.driver_tree import read_driver_tree
from artemis_builtins.cua.windows import Surroundings, Window


class System(ABC):
    select_all_modifier = "ctrl"
    meta_key = "super"
    typing_burst = 8
    """Characters sent between two looks at the focus: the most that can reach another window."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    @abstractmethod
    def active_window(self) -> int | None:
        """The id of the window that has the keyboard."""

    def send(self, picture: Picture, tool: str, arguments: Mapping[str, Any]) -> Reply:
        """Have the driver confirm that the window is in front, and send it input."""
        address = picture.window.address
        return self._driver.call(tool, **address, **arguments, delivery_mode="foreground")

    def surroundings(self, window: Window) -> Surroundings:
        return Surroundings()

    def read_tree(self, picture: Picture) -> Tree:
        return read_driver_tree(self._driver, picture.window)

    def reread(self, picture: Picture, control: Control) -> Control | None:
        """The control as it is now, or None if it has gone."""
        return next((now for now in self.read_tree(picture) if now.handle == control.handle), None)

    def assign(self, window: Window, control: Control, value: str) -> bool:
        """Set a value without the keyboard. False if that is impossible, and nothing changed."""
        tree = read_driver_tree(self._driver, window)
        for now in tree:
            if now.handle == control.handle and now.handle.token:
                self._driver.call(
                    "set_value", pid=window.pid, element_token=now.handle.token, value=value
                )
                return True
        return False

    def scroll_into_view(self, control: Control) -> bool:
        """Ask the application to show a control. False if it cannot."""
        return False

    def with_keys(self, window: Window, text: str, send: Callable[[str], object]) -> None:
        """Call `send` with successive parts of `text`, while the keyboard can produce each."""
        send(text)

    def refresh_tree(self, window: Window) -> None:  # noqa: B027
        """Ask an application that reports changes late to report them now."""

    def catch_up(self, window: Window) -> None:  # noqa: B027
        """Wait until the application has taken all input sent so far, where that can be known."""

    def release_mouse(self) -> None:  # noqa: B027
        """Release a button that an interrupted drag left held, where that is possible."""
