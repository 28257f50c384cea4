"""Pressing keys, typing and setting values."""

import math
import re
import time
from collections.abc import Sequence

from artemis_builtins.cua.action import Action
from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.tools.pointer import Pointer, describe
from artemis_builtins.cua.waiting import attempts
from artemis_hookspecs import CallError, Receipt
from artemis_hookspecs.readback import Arrival, Field, arrival, plain_spaces, typeable
from artemis_hookspecs.toolkit import Refused, confirmed, delivered

KEYS = (
    *("enter", "tab", "escape", "space", "backspace", "delete", "insert", "home", "end"),
    *("pageup", "pagedown", "up", "down", "left", "right"),
    *(f"f{number}" for number in range(1, 13)),
)
ALIASES = {"return": "enter", "esc": "escape", "del": "delete", " ": "space"}
QUIET_SECONDS = 3
"""A field that has not changed for this long has taken all that it will."""
BUSY_SECONDS = 60


def judge(text: str, before: Sequence[Control], after: Sequence[Control]) -> Arrival:
    old = {each.handle: each for each in before if each.editable and each.value is not None}
    touched = [
        (contents(was), contents(now))
        for now in after
        if (was := old.get(now.handle)) and (now.focused or was.focused or now.value != was.value)
    ]
    return arrival(text, touched)


def contents(control: Control) -> Field:
    return Field(control.value or "", control.selection, control.secret)


def incomplete(message: str) -> Receipt:
    # It never quotes the field: part of a secret would escape masking.
    error = CallError("text_incomplete", message, reobserve=True)
    return Receipt("partial", side_effects="applied", error=error)


def holds(control: Control, value: str) -> bool:
    if control.role in ("slider", "spinbutton") and control.value and value:
        try:
            return math.isclose(float(control.value), float(value), rel_tol=0, abs_tol=1e-6)
        except ValueError:
            pass
    shown = plain_spaces(control.value or "")
    if control.secret:
        return len(shown) >= len(value) > 0 or shown == value
    return value in (control.value, shown) or (value, control.value) == ("", "\n")


class Keyboard:
    def __init__(self, desktop: Desktop, pointer: Pointer) -> None:
        self._desktop, self._pointer = desktop, pointer

    def press_key(
        self, pid: int, window_id: int, key: str, modifiers: Sequence[str] = ()
    ) -> Receipt:
        name = ALIASES.get(key.lower(), key.lower())
        # Ctrl+S is how people write ctrl+s; only a capital letter alone asks for Shift.
        held = modifiers or (["shift"] if len(key) == 1 and key.isupper() else [])
        if name not in KEYS and not (len(key) == 1 and key.isascii() and key.isprintable()):
            known = f"use one ASCII character or one of {', '.join(KEYS)}"
            raise Refused("invalid_key", f"there is no key {key!r}; {known}")
        action = Action(self._desktop, self._desktop.window(pid, window_id))

        def act() -> Receipt:
            self._press(action, name, *held)
            return delivered(f"Pressed {'+'.join([*modifiers, key])}")

        return action.perform(act)

    def type_text(self, pid: int, window_id: int, text: str) -> Receipt:
        text = typeable(text)
        action = Action(self._desktop, self._desktop.window(pid, window_id))
        return action.perform(lambda: self._type_and_read(action, text))

    def set_value(self, pid: int, window_id: int, token: str, value: str) -> Receipt:
        value, system = typeable(value), self._desktop.system
        _, seen = self._desktop.control(self._desktop.window(pid, window_id), token)
        if not (seen.editable or seen.role in ("slider", "spinbutton", "combobox")):
            if not seen.enabled:
                raise Refused("control_disabled", f"{describe(seen)} is disabled", reobserve=True)
            raise Refused("not_settable", f"{describe(seen)} has no value that can be set")
        if "\n" in value and not seen.multiline:
            raise Refused("invalid_text", f"{describe(seen)} takes a single line")
        action, control, point = self._pointer.reach(pid, window_id, token)

        def act() -> Receipt:
            if not system.assign(action.window, control, value):
                if not control.editable or "\t" in value:
                    raise Refused("not_settable", f"{describe(control)} does not take this value")
                if not control.focused:
                    self._pointer.press(action, point)
                self._await_focus(action, control)
                self._press(action, "a", system.select_all_modifier)
                if value:
                    self._type(action, value)
                else:
                    self._press(action, "backspace")
            return self._read_value(action, control, value)

        return action.perform(act)

    def _press(self, action: Action, key: str, *modifiers: str) -> None:
        meta = self._desktop.system.meta_key
        held = [meta if modifier == "meta" else modifier for modifier in modifiers]
        action.send("press_key", key=key, modifiers=held)

    def _type(self, action: Action, text: str) -> None:
        system, window = self._desktop.system, action.window
        burst = system.typing_burst

        def send(part: str) -> None:
            for start in range(0, len(part), burst):
                if start and system.active_window() != window.id:
                    message = (
                        f"'{window.title}' lost the focus, so typing stopped; "
                        "the last of what was typed may have reached another window"
                    )
                    raise Refused("activation_failed", message, reobserve=True)
                action.send("type_text", text=part[start : start + burst])

        system.with_keys(window, text, send)

    def _await_focus(self, action: Action, control: Control) -> None:
        for _ in attempts(QUIET_SECONDS):
            if (now := self._desktop.system.reread(action.before, control)) and now.focused:
                return
        message = f"{describe(control)} did not take the focus, so nothing was typed"
        raise Refused("control_unreachable", message, reobserve=True)

    def _read_value(self, action: Action, control: Control, value: str) -> Receipt:
        done, last, changed = f"Set {describe(control)}", control.value, time.monotonic()
        for _ in attempts(BUSY_SECONDS):
            now = self._desktop.system.reread(action.before, control)
            if now is None or now.value is None:
                return delivered(f"{done}; it cannot be read back")
            if holds(now, value):
                return delivered(f"{done}; it is hidden") if now.secret else confirmed(done)
            if now.value != last:
                last, changed = now.value, time.monotonic()
            elif time.monotonic() - changed > QUIET_SECONDS:
                break
        return incomplete(f"{describe(control)} holds something else than the value given")

    def _type_and_read(self, action: Action, text: str) -> Receipt:
        """Tab and Enter may move the focus or submit, so what precedes them is read back first."""
        arrivals: set[Arrival] = set()
        rest = text
        while rest:
            fields = list(self._desktop.system.read_tree(action.before))
            multiline = any(field.focused and field.multiline for field in fields)
            piece = re.split("\t" if multiline else "[\t\n]", rest, maxsplit=1)[0] or rest[0]
            rest = rest[len(piece) :]
            self._type(action, piece)
            if piece == "\t" or (piece == "\n" and not multiline):
                arrivals.add("unconfirmed")
                continue
            arrivals.add(self._await_text(action, piece, fields))
            if "lost" in arrivals:
                unsent = f"; the last {len(rest)} were not sent" if rest else ""
                return incomplete(f"the field did not take all {len(text)} characters{unsent}")
        done = f"Typed {len(text)} character{'s' * (len(text) != 1)}"
        if arrivals == {"exact"}:
            return confirmed(f"{done} and read them back")
        return delivered(f"{done}; unconfirmed, as no field shows exactly this text")

    def _await_text(self, action: Action, text: str, before: Sequence[Control]) -> Arrival:
        last, changed = None, time.monotonic()
        for _ in attempts(BUSY_SECONDS):
            after = [c for c in self._desktop.system.read_tree(action.before) if c.editable]
            judged, values = judge(text, before, after), [field.value for field in after]
            if values != last:
                last, changed = values, time.monotonic()
                if judged == "exact":
                    break
            elif judged != "lost" or time.monotonic() - changed > QUIET_SECONDS:
                break
        return judged
