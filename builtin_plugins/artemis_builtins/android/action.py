"""The course of every action: check, picture, send once, observe."""

import re
from collections.abc import Callable
from typing import Any

from attrs import evolve

from artemis_builtins.android import RESOURCE, display
from artemis_builtins.android.adb import Interrupted, Output, Unreachable
from artemis_builtins.android.hierarchy import Control, read_hierarchy
from artemis_builtins.android.pictures import Picture, Point
from artemis_builtins.android.screen import Observation, Screen
from artemis_hookspecs import Attachment, CallError, Receipt
from artemis_hookspecs.toolkit import Refused

_SECURITY_ADVICE = "; on some phones, turn on 'USB debugging (Security settings)'"


class Failed(Exception):
    """The phone answered that it did not do something."""

    def __init__(self, code: str, message: str, *, reobserve: bool = False) -> None:
        super().__init__(message)
        self.error = CallError(code, message, reobserve=reobserve)


class Action:
    """Making one sends nothing. Without a `pid`, it is not aimed at what is on the screen."""

    def __init__(self, screen: Screen, pid: int | None = None) -> None:
        self._screen, self.phone, self._pid = screen, screen.phone, pid
        self._before: Picture | None = None
        self._marks: dict[str, Any] = {}
        self._sent = self._accepted = False
        self.facts: dict[str, Any] = {}
        """Added to the receipt's data, however the action ends."""

    @classmethod
    def on(cls, screen: Screen, pid: int, window_id: int, seen: Observation | None) -> "Action":
        """An action on the app in front, which must still be as it was `seen`."""
        screen.require(pid, window_id)
        action = cls(screen, pid)
        now = action._before = screen.picture()
        if seen and now.geometry != seen.picture.geometry:
            message = "the screen has turned or changed size; observe again"
            raise Refused("window_changed", message, reobserve=True)
        if (seen and now.front != seen.picture.front) or screen.window(now.front)["pid"] != pid:
            message = f"'{now.front.app or now.front.title}' is in front now; observe again"
            raise Refused("window_covered", message, reobserve=True)
        return action

    def aim(self, mark: str, point: Point) -> Point:
        assert self._before
        self._marks[mark] = self._before.to_picture(point)
        return point

    def aim_at(self, seen: Observation, control: Control) -> Point:
        assert self._before
        if not (box := self._before.shown(control.box)):
            if self._before.front.keyboard:
                message = "the keyboard covers the control; close it with the key Back"
                raise Refused("window_covered", message, reobserve=True)
            raise Refused("control_unreachable", "the control is off the screen", reobserve=True)
        # Reading the controls again is slow, and needless while the screen looks the same.
        if seen.picture.flaw or seen.picture.image != self._before.image:
            then, now = seen.hierarchy, read_hierarchy(self.phone)
            context = then.context(next(i for i, c in enumerate(then.controls) if c is control))
            places = (at for at, each in enumerate(now.controls) if each == control)
            if not any(now.context(at) == context for at in places):
                message = "the control or what is around it has changed or gone; observe again"
                raise Refused("stale_token", message, reobserve=True)
        return self.aim("point", box.centre)

    def send(self, *argv: object, timeout: float = 60) -> Output:
        self._screen.latest = None
        try:
            output = self.phone.run(*argv, timeout=timeout)
        except Interrupted:
            self._sent = True
            raise
        self._sent = True
        return output

    def input(self, *arguments: object) -> None:
        output = self.send("input", *arguments)
        # Older versions report a failure with status 0.
        if output.status or re.search(rb"Error|Exception|Unknown", output.stdout + output.stderr):
            advice = _SECURITY_ADVICE if b"INJECT_EVENTS" in output.stderr + output.stdout else ""
            raise Failed("input_rejected", f"the phone rejected the input: {output.words}{advice}")
        self.note_effect()

    def note_effect(self) -> None:
        """From here on, a failure leaves the action partly done."""
        self._accepted = True

    def perform(
        self, act: Callable[[], Receipt], judge: Callable[[Observation], Receipt] | None = None
    ) -> Receipt:
        """Run `act`, observe, and let `judge` improve on the receipt from what is seen."""
        files: list[Attachment] = []
        try:
            try:
                receipt = act()
            except Failed as failure:
                receipt = Receipt("partial" if self._accepted else "failed", error=failure.error)
            receipt = self._conclude(receipt, judge, files)
        except (Unreachable, Interrupted) as loss:
            if not self._sent:
                raise
            message = f"{loss}; look at the phone before going on"
            error = CallError(loss.code, message, reobserve=True, resources=(RESOURCE,))
            receipt = Receipt("unknown", error=error)
        if self._before:
            files.insert(0, self._before.attach(self._screen.new_id(), "before", **self._marks))
        return evolve(receipt, data={**self.facts, **receipt.data}, attachments=tuple(files))

    def _conclude(
        self,
        receipt: Receipt,
        judge: Callable[[Observation], Receipt] | None,
        files: list[Attachment],
    ) -> Receipt:
        try:
            seen = self._screen.observe()
        except Refused as refusal:
            # The input is over, so this is no refusal: the receipt just has no observation.
            return evolve(receipt, data={"capture_failed": refusal.error.message})
        files.append(seen.picture.attach(seen.id, "after"))
        pid = self._pid
        if pid and pid != seen.window["pid"] and not display.is_running(self.phone, pid):
            return evolve(receipt, data={"closed": True})
        if judge and receipt.outcome == "completed":
            receipt = judge(seen)
        return evolve(receipt, data=seen.data())
