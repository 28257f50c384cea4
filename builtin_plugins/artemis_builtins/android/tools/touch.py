"""Taps, long presses and swipes."""

import time
from datetime import UTC, datetime

from artemis_builtins.android.action import Action, Failed
from artemis_builtins.android.pictures import Point
from artemis_builtins.android.screen import Screen
from artemis_hookspecs import Receipt
from artemis_hookspecs.toolkit import Refused, delivered

LONG_PRESS_MS = 800
TICK = 0.1
"""The share of the screen that one unit of `amount` scrolls."""
EDGE = 0.05
# Slow enough that the content stops with the finger, rather than flying on.
SCROLL_MS = 600
_FINGER = {"up": (0, 1), "down": (0, -1), "left": (1, 0), "right": (-1, 0)}


class Touch:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def click(self, pid: int, window_id: int, token: str, **how: int | str) -> Receipt:
        seen, control = self._screen.control(token)
        action = Action.on(self._screen, pid, window_id, seen)
        point = action.aim_at(seen, control)
        # A name is never cut: part of a secret would escape masking.
        what = f"{control.role} '{control.name}'" if 0 < len(control.name) <= 80 else control.role
        return action.perform(lambda: _taps(action, point, what, how))

    def click_at(
        self, pid: int, window_id: int, capture_id: str, x: float, y: float, **how: int | str
    ) -> Receipt:
        seen = self._screen.captured(capture_id)
        action = Action.on(self._screen, pid, window_id, seen)
        point = action.aim("point", seen.picture.to_screen(x, y))
        return action.perform(lambda: _taps(action, point, f"({x}, {y})", how))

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
        hold: bool = False,
    ) -> Receipt:
        seen = self._screen.captured(capture_id)
        start, end = seen.picture.to_screen(x, y), seen.picture.to_screen(to_x, to_y)
        action = Action.on(self._screen, pid, window_id, seen)
        gesture, summary = "draganddrop" if hold else "swipe", f"Dragged to ({to_x}, {to_y})"
        return _move(action, gesture, start, end, duration_ms, summary)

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
        seen = self._screen.captured(capture_id)
        start, size = seen.picture.to_screen(x, y), seen.picture.image.size
        end = list(start)
        for axis, sign in enumerate(_FINGER[direction]):
            room = (size[axis] - start[axis] if sign > 0 else start[axis]) - size[axis] * EDGE
            if sign and room < size[axis] * EDGE:
                # So short a swipe would be a tap.
                message = f"({x}, {y}) is too near the edge to scroll {direction} from"
                raise Refused("out_of_bounds", message)
            end[axis] += sign * round(min(room, size[axis] * TICK * amount))
        action = Action.on(self._screen, pid, window_id, seen)
        return _move(action, "swipe", start, (end[0], end[1]), SCROLL_MS, f"Scrolled {direction}")


def _move(action: Action, gesture: str, start: Point, end: Point, ms: int, summary: str) -> Receipt:
    points = *action.aim("point", start), *action.aim("to", end)

    def act() -> Receipt:
        action.input(gesture, *points, int(ms))
        return delivered(summary)

    return action.perform(act)


def _taps(action: Action, point: Point, what: str, how: dict[str, int | str]) -> Receipt:
    count, pause = int(how.get("count", 1)), int(how.get("interval_ms", 0)) / 1000
    hold = int(how.get("hold_ms", LONG_PRESS_MS if how.get("button") == "right" else 0))
    taps: list[dict[str, object]] = [
        {"number": number, "outcome": "not_executed"} for number in range(1, count + 1)
    ]
    if count > 1:
        action.facts["sub_actions"] = taps
    for tap in taps:
        if tap is not taps[0]:
            time.sleep(pause)
        tap |= {"outcome": "unknown", "at": datetime.now(UTC).isoformat()}
        try:
            action.input(*(("swipe", *point, *point, hold) if hold else ("tap", *point)))
        except Failed:
            tap["outcome"] = "failed"
            raise
        tap["outcome"] = "completed"
    times = f" {count} times" if count > 1 else ""
    return delivered(f"{'Long-pressed' if hold else 'Tapped'} {what}{times}")
