"""Clicking, dragging and scrolling."""

import math
import time

from artemis_builtins.cua.action import Action
from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.geometry import Box, Point
from artemis_builtins.cua.waiting import attempts
from artemis_hookspecs import Receipt
from artemis_hookspecs.toolkit import Refused, delivered

SCROLL_SECONDS = 3
DOUBLE_CLICK_SECONDS = 0.5
DOUBLE_CLICK_PIXELS = 8


def describe(control: Control) -> str:
    # A name is never cut: part of a secret would escape masking.
    return f"{control.role} '{control.name}'" if 0 < len(control.name) <= 80 else control.role


class Pointer:
    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop
        self._last_click: tuple[Point, float] = ((0, 0), -math.inf)

    def click(
        self, pid: int, window_id: int, token: str, button: str = "left", count: int = 1
    ) -> Receipt:
        action, control, point = self.reach(pid, window_id, token)

        def act() -> Receipt:
            # Quick clicks on a button count one by one; elsewhere they would become a double click.
            self.press(action, point, button, count, apart=control.role != "button")
            return delivered(f"Clicked {describe(control)}")

        return action.perform(act)

    def click_at(
        self,
        pid: int,
        window_id: int,
        capture_id: str,
        x: float,
        y: float,
        button: str = "left",
        count: int = 1,
    ) -> Receipt:
        action = self._aim(pid, window_id, capture_id, point=(x, y))

        def act() -> Receipt:
            self.press(action, (x, y), button, count)
            return delivered(f"Clicked at {x:g}, {y:g}")

        return action.perform(act)

    def drag(
        self,
        pid: int,
        window_id: int,
        capture_id: str,
        x: float,
        y: float,
        to_x: float,
        to_y: float,
        duration_ms: int = 300,
    ) -> Receipt:
        action = self._aim(pid, window_id, capture_id, point=(x, y), to=(to_x, to_y))

        def act() -> Receipt:
            self._keep_apart((x, y))
            action.send("drag", from_x=x, from_y=y, to_x=to_x, to_y=to_y, duration_ms=duration_ms)
            return delivered(f"Dragged from {x:g}, {y:g} to {to_x:g}, {to_y:g}")

        return action.perform(act)

    def scroll(
        self,
        pid: int,
        window_id: int,
        capture_id: str,
        x: float,
        y: float,
        direction: str,
        amount: int = 3,
    ) -> Receipt:
        action = self._aim(pid, window_id, capture_id, point=(x, y))

        def act() -> Receipt:
            action.send("scroll", x=x, y=y, direction=direction, amount=amount)
            return delivered(f"Turned the wheel {direction} by {amount}")

        return action.perform(act)

    def reach(self, pid: int, window_id: int, token: str) -> tuple[Action, Control, Point]:
        """Begin an action on a control: as it is now, in view, and with the point to click."""
        desktop = self._desktop
        window = desktop.window(pid, window_id)
        observation, seen = desktop.control(window, token)
        action = Action(desktop, window)
        if action.before.png != observation.picture.png:
            action.before = desktop.still_picture(window)
        control = self._current(action, seen)
        if not control.box and desktop.system.scroll_into_view(control):
            for _ in attempts(SCROLL_SECONDS):
                action.before = desktop.still_picture(window)
                earlier, control = control, self._current(action, seen)
                if control.box and control.box == earlier.box:
                    break
        areas = (*action.before.popups, action.before.area)
        parts = [part for area in areas if control.box and (part := control.box.overlap(area))]
        if not parts:
            message = f"{describe(control)} is out of view; scroll to it first"
            if action.before.area != window.bounds:
                message += ", or move its window wholly onto the screen"
            raise Refused("control_unreachable", message, reobserve=True)
        largest = max(parts, key=lambda part: part.width * part.height)
        return action, control, action.aim("point", largest.centre)

    def press(
        self, action: Action, point: Point, button: str = "left", count: int = 1, apart: bool = True
    ) -> None:
        if apart:
            self._keep_apart(point)
        before = action.before
        # With the capture's id the driver checks the window again, but refuses a menu beyond it.
        inside = Box(0, 0, before.width, before.height).contains(point)
        binding = {"capture_id": before.driver_id} if inside else {}
        action.send("click", x=point[0], y=point[1], button=button, count=count, **binding)
        self._last_click = (point, time.monotonic())

    def _keep_apart(self, point: Point) -> None:
        last_point, last_time = self._last_click
        if math.dist(point, last_point) <= DOUBLE_CLICK_PIXELS:
            time.sleep(max(0, last_time + DOUBLE_CLICK_SECONDS - time.monotonic()))

    def _current(self, action: Action, seen: Control) -> Control:
        system = self._desktop.system
        control = system.reread(action.before, seen)
        if control and control.name.strip() != seen.name:
            # The listed name may be drawn from its children, which only a whole read gives.
            rows = system.read_tree(action.before)
            if not any((row.handle, row.name) == (seen.handle, seen.name) for row in rows):
                control = None
        if control is None:
            message = f"{describe(seen)} has gone or changed; observe again"
            raise Refused("stale_token", message, reobserve=True)
        if not control.enabled:
            raise Refused("control_disabled", f"{describe(seen)} is disabled", reobserve=True)
        control.name = seen.name
        return control

    def _aim(self, pid: int, window_id: int, capture_id: str, **points: Point) -> Action:
        window = self._desktop.window(pid, window_id)
        picture = self._desktop.seen(window, capture_id).picture
        for x, y in points.values():
            if not Box(0, 0, picture.width, picture.height).contains((x, y)):
                size = f"{picture.width}x{picture.height}"
                raise Refused("out_of_bounds", f"{x:g}, {y:g} is outside the {size} picture")
        if flaw := picture.flaw:
            raise Refused(
                "unusable_capture",
                f"{flaw}; use activate, or wait until it is clear",
                reobserve=True,
            )
        action = Action(self._desktop, window)
        for mark, point in points.items():
            action.aim(mark, picture.to_screen(point))
        return action
