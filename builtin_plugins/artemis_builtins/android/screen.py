"""The phone's screen during one tool session, and what the caller was last shown of it."""

import itertools
import secrets
from typing import Any

from attrs import frozen

from artemis_builtins.android import display
from artemis_builtins.android.adb import Phone
from artemis_builtins.android.hierarchy import Control, Hierarchy, read_hierarchy
from artemis_builtins.android.pictures import Picture, take_picture
from artemis_hookspecs.toolkit import Refused

WINDOW_ID = 1
"""A phone has one window, its screen. The `pid` beside it is that of the app in front."""
_ATTEMPTS = 2


@frozen
class Observation:
    id: str
    window: dict[str, Any]
    picture: Picture
    hierarchy: Hierarchy

    def controls(self) -> dict[str, Control]:
        return {f"{self.id}:{index}": each for index, each in enumerate(self.hierarchy.controls)}

    def data(self) -> dict[str, Any]:
        picture, hierarchy = self.picture, self.hierarchy
        return {
            "window": self.window,
            "snapshot_id": self.id,
            "capture_id": self.id,
            "width": picture.size[0],
            "height": picture.size[1],
            "bounds": [0, 0, *picture.image.size],
            "rotation": picture.rotation,
            "focused": True,
            "truncated": hierarchy.truncated,
            "degraded": bool(hierarchy.lack),
            **({"degraded_reason": hierarchy.lack} if hierarchy.lack else {}),
            "flaw": picture.flaw,
            "controls": [self._describe(*entry) for entry in self.controls().items()],
        }

    def _describe(self, token: str, control: Control) -> dict[str, Any]:
        described: dict[str, Any] = {"token": token, "role": control.role}
        for key in ("name", "id", "focused"):
            if getattr(control, key):
                described[key] = getattr(control, key)
        for key in ("value", "text", "checked", "selected", "parent"):
            if getattr(control, key) is not None:
                described[key] = getattr(control, key)
        if not control.enabled:
            described["enabled"] = False
        if box := self.picture.shown(control.box):
            (x, y), (right, bottom) = map(self.picture.to_picture, (box[:2], box[2:]))
            described["frame"] = [x, y, right - x, bottom - y]
        return described


class Screen:
    def __init__(self, phone: Phone) -> None:
        self.phone = phone
        self.latest: Observation | None = None
        self.max_size: int | None = None
        self._session, self._numbers = secrets.token_hex(3), itertools.count(1)

    def new_id(self) -> str:
        return f"{self._session}-{next(self._numbers)}"

    def picture(self) -> Picture:
        return take_picture(self.phone, self.max_size)

    def window(self, front: display.Front) -> dict[str, Any]:
        pid = display.process_of(self.phone, front.app) or display.SYSTEM_PID
        return {"pid": pid, "window_id": WINDOW_ID, "app": front.app, "title": front.title}

    def require(self, pid: int, window_id: int) -> None:
        if window_id != WINDOW_ID or not display.is_running(self.phone, pid):
            message = f"process {pid} has no window {window_id}; its app has stopped or crashed"
            raise Refused("window_not_found", message)

    def observe(self) -> Observation:
        """The picture kept follows the controls, since reading them waits for a still screen."""
        self.latest = None
        picture = self.picture()
        for _ in range(_ATTEMPTS):
            earlier, hierarchy, picture = picture, read_hierarchy(self.phone), self.picture()
            if not hierarchy.failure and not self._held_still(earlier, hierarchy, picture):
                hierarchy = Hierarchy(failure="the screen changed while its controls were read")
            if not hierarchy.failure:
                break
        self.latest = Observation(self.new_id(), self.window(picture.front), picture, hierarchy)
        return self.latest

    def _held_still(self, earlier: Picture, hierarchy: Hierarchy, picture: Picture) -> bool:
        """Whether controls that were read between two pictures describe the second."""
        if picture.rotation not in (None, hierarchy.rotation) or earlier.front != picture.front:
            return False
        # A blinking cursor changes the pixels too, so then the controls themselves decide.
        return earlier.image == picture.image or hierarchy.agrees_with(read_hierarchy(self.phone))

    def captured(self, capture_id: str) -> Observation:
        """The observation whose pixels the caller is using."""
        if not self.latest or self.latest.id != capture_id:
            message = f"'{capture_id}' is not the latest capture; observe again"
            raise Refused("stale_capture", message, reobserve=True)
        if flaw := self.latest.picture.flaw:
            raise Refused("unusable_capture", flaw, reobserve=True)
        return self.latest

    def control(self, token: str) -> tuple[Observation, Control]:
        if not self.latest or not (control := self.latest.controls().get(token)):
            message = f"'{token}' is not from the latest observation; observe again"
            raise Refused("stale_token", message, reobserve=True)
        if not control.enabled:
            raise Refused("control_disabled", "the control is disabled", reobserve=True)
        return self.latest, control
