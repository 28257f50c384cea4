"""The course of every action: check, picture, send once, observe."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from attrs import evolve

from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.driver import DriverError
from artemis_builtins.cua.geometry import Point
from artemis_builtins.cua.pictures import Picture
from artemis_builtins.cua.waiting import attempts
from artemis_builtins.cua.windows import Window, covering
from artemis_hookspecs import Attachment, CallError, Receipt
from artemis_hookspecs.toolkit import Refused

FOLLOW_SECONDS = 5


class Action:
    """Making one brings its window to the front, or refuses."""

    def __init__(self, desktop: Desktop, window: Window) -> None:
        self._desktop, self.window = desktop, window
        self._sent = self._doubted = False
        self._marks: dict[str, Any] = {}
        if desktop.latest:
            time.sleep(max(0, desktop.latest.tree.deaf_until - time.monotonic()))
        self.before = desktop.picture(window)
        if dialog := self.before.modal:
            raise Refused(
                "blocked_by_dialog",
                f"the dialog '{dialog.title}' (window {dialog.id}) takes this window's input",
                reobserve=True,
            )
        in_front = not covering(self.before.windows, self.before.window)
        if not in_front or desktop.system.active_window() != window.id:
            desktop.bring_forward(window)
            self.before = desktop.picture(window)

    def aim(self, mark: str, point: Point) -> Point:
        """Check that a point of the screen is the window's own; return it in picture pixels."""
        before = self.before
        before.require_same_place(self.window)
        before.surroundings.require_clear(point)
        in_menu = any(popup.contains(point) for popup in before.popups)
        others = covering(before.windows, before.window)
        if not in_menu and any(other.bounds.contains(point) for other in others):
            raise Refused("window_covered", "another window is in the way", reobserve=True)
        x, y = before.to_picture(point)
        if before.area.contains(point):
            self._marks[mark] = [round(x), round(y)]
        return x, y

    def send(self, tool: str, **arguments: Any) -> None:
        try:
            reply = self._desktop.system.send(self.before, tool, arguments)
        except DriverError as error:
            if error.refused and not self._sent:
                if error.code == "foreground_unavailable":
                    raise Refused("activation_failed", str(error), retryable=True) from error
                raise Refused(error.code, str(error), reobserve=True) from error
            raise
        self._sent = True
        self._doubted |= reply.data.get("effect") in ("suspected_noop", "partial")

    def perform(self, act: Callable[[], Receipt]) -> Receipt:
        """Run `act` and add the pictures and the new observation to its receipt."""
        desktop = self._desktop
        desktop.system.release_mouse()
        try:
            receipt = act()
        except Refused as refusal:
            if not self._sent:
                raise
            receipt = Receipt("partial", error=evolve(refusal.error, retryable=False))
        except DriverError as error:
            desktop.system.release_mouse()
            receipt = Receipt("unknown", error=CallError(error.code, str(error), reobserve=True))
        desktop.latest = None
        desktop.known_windows = {window.id for window in self.before.windows}
        before = self.before.attach(desktop.new_id(), "before", **self._marks)
        # Where the result was read back, there is no reaction left to wait for.
        unlike = None if receipt.verified else self.before
        receipt = conclude(desktop, self.window, receipt, before, unlike)
        # The driver also doubts input that closes or replaces its window, which is an effect.
        stayed = receipt.data.get("window", {}).get("window_id") == self.window.id
        if self._doubted and stayed and receipt.outcome == "completed" and not receipt.verified:
            doubt = "the driver doubts that the input reached the window"
            cause = CallError("suspected_noop", doubt, reobserve=True)
            return evolve(receipt, outcome="unknown", error=cause)
        return receipt


def conclude(
    desktop: Desktop,
    window: Window,
    receipt: Receipt,
    before: Attachment | None = None,
    unlike: Picture | None = None,
) -> Receipt:
    """Add the observation of the window that the user now faces. Input is over: never refuse."""
    attachments = [before] if before else []
    facing: Window | None = window
    data: dict[str, Any] = {}
    after = None
    for _ in attempts(FOLLOW_SECONDS):
        if facing is None:
            break
        desktop.system.catch_up(facing)
        try:
            picture = desktop.still_picture(facing, unlike)
            observation = None if desktop.successor(picture) else desktop.observe(picture)
        except Refused as refusal:
            data = {"closed": True} if refusal.error.code == "window_not_found" else {}
            facing = front_window(desktop, window.pid)
            continue
        picture = observation.picture if observation else picture
        if facing.id == window.id:
            after = picture
        if (facing := desktop.successor(picture)) or not observation:
            continue
        if picture is not after and after:
            attachments.append(after.attach(desktop.new_id(), "after"))
        attachments.append(
            picture.attach(observation.id, "after" if picture is after else "output")
        )
        data = observation.data()
    return evolve(receipt, data=data, attachments=tuple(attachments))


def front_window(desktop: Desktop, pid: int) -> Window | None:
    with suppress(Refused):
        return next(
            (each for each in desktop.windows() if each.pid == pid and each.on_screen), None
        )
    return None
