"""One session's view of the desktop: it observes, and knows which observation is the latest."""

import itertools
import secrets
from functools import cached_property

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.driver import Driver, DriverError
from artemis_builtins.cua.observations import Observation
from artemis_builtins.cua.pictures import Picture, take_picture
from artemis_builtins.cua.systems import open_system
from artemis_builtins.cua.systems.portable import System
from artemis_builtins.cua.waiting import attempts
from artemis_builtins.cua.windows import Window, covering, list_windows, pick
from artemis_hookspecs.toolkit import Refused

DEFAULT_MAX_SIZE = 2560
ACTIVATION_SECONDS = 3
STILL_SECONDS = 0.05
"""A window that has not changed for this long has finished drawing."""
REACTION_SECONDS = 0.25
"""How long a window is given to react at all."""
ANIMATION_SECONDS = 1.0


class Desktop:
    def __init__(self) -> None:
        self.driver = Driver()
        self.max_sizes: dict[int, int] = {}
        self.latest: Observation | None = None
        self.known_windows: set[int] | None = None
        """The windows that were open before the last action."""
        session = secrets.token_hex(3)
        self._ids = (f"{session}-{number}" for number in itertools.count(1))

    @cached_property
    def system(self) -> System:
        return open_system(self.driver)

    def new_id(self) -> str:
        return next(self._ids)

    def windows(self) -> list[Window]:
        # With no display the driver lists no windows; opening the system says what is wrong.
        _ = self.system
        return list_windows(self.driver)

    def window(self, pid: int, window_id: int) -> Window:
        return pick(self.windows(), pid, window_id)

    def picture(self, window: Window) -> Picture:
        self.system.refresh_tree(window)
        max_size = self.max_sizes.get(window.id, DEFAULT_MAX_SIZE)
        return take_picture(self.driver, window.pid, window.id, max_size, self.system.surroundings)

    def still_picture(self, window: Window, unlike: Picture | None = None) -> Picture:
        """A picture once the window has stopped changing, and had time to differ from `unlike`."""
        picture, since = None, 0.0
        for elapsed in attempts(ANIMATION_SECONDS):
            previous, picture = picture, self.picture(window)
            if previous is None or not picture.looks_like(previous):
                since = elapsed
            elif elapsed - since >= (
                REACTION_SECONDS if unlike and picture.looks_like(unlike) else STILL_SECONDS
            ):
                break
        assert picture
        return picture

    def observe(self, picture: Picture) -> Observation:
        """Read the controls that go with a picture, which is retaken if the window has changed."""
        self.latest, focus = None, self.system.active_window()
        for _ in range(2):
            tree = self.system.read_tree(picture)
            earlier, picture = picture, self.picture(picture.window)
            if picture.looks_like(earlier):
                break
        self.latest = Observation(
            self.new_id(), picture, tree, (focus, self.system.active_window())
        )
        return self.latest

    def seen(self, window: Window, capture_id: str, code: str = "stale_capture") -> Observation:
        """The observation with this id, if it is the latest and the window is still as it was."""
        latest = self.latest
        if not latest or latest.id != capture_id or latest.picture.window.id != window.id:
            message = "that is not from the latest observation of this window; observe again"
            raise Refused(code, message, reobserve=True)
        if window.on_screen:
            latest.picture.require_same_place(window)
        return latest

    def control(self, window: Window, token: str) -> tuple[Observation, Control]:
        observation = self.seen(window, token.partition(":")[0], "stale_token")
        if not (control := observation.controls().get(token)):
            raise Refused("stale_token", f"no control has the token '{token}'", reobserve=True)
        return observation, control

    def bring_forward(self, window: Window) -> None:
        """Return only once this very window has the keyboard."""
        windows = self.windows()
        hidden = covering(windows, pick(windows, window.pid, window.id))
        if window.on_screen and not hidden and self.system.active_window() == window.id:
            return
        try:
            self.driver.call("bring_to_front", **window.address)
        except DriverError as error:
            raise Refused("activation_failed", str(error), retryable=True) from error
        for _ in attempts(ACTIVATION_SECONDS):
            now = self.window(window.pid, window.id)
            if now.on_screen and self.system.active_window() == window.id:
                self.system.catch_up(window)
                self.still_picture(window)
                return
        message = f"'{window.title}' did not come to the front, so no input was sent"
        raise Refused("activation_failed", message, retryable=True)

    def successor(self, picture: Picture) -> Window | None:
        """The window of the same application that has taken over from the pictured one."""
        if picture.modal or self.known_windows is None:
            return picture.modal
        for window in picture.windows[: picture.windows.index(picture.window)]:
            new = window.id not in self.known_windows
            if new and window.on_screen and window.pid == picture.window.pid:
                return window
        return None
