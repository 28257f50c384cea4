"""Keys and text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from artemis_builtins.android.action import Action, Failed
from artemis_builtins.android.adb import Phone
from artemis_builtins.android.hierarchy import Control, Hierarchy, read_hierarchy
from artemis_builtins.android.screen import Observation, Screen
from artemis_builtins.android.text_entry import Entry
from artemis_hookspecs import CallError, Receipt
from artemis_hookspecs.readback import Field, arrival
from artemis_hookspecs.toolkit import Refused, confirmed, delivered

KEYS = {
    **{name: name.upper() for name in ("back", "home", "menu", "search", "enter", "tab")},
    **{name: name.upper() for name in ("escape", "space", "insert")},
    **{name: f"DPAD_{name.upper()}" for name in ("up", "down", "left", "right")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
    "recents": "APP_SWITCH",
    "volumeup": "VOLUME_UP",
    "volumedown": "VOLUME_DOWN",
    "wake": "WAKEUP",
    "backspace": "DEL",
    "delete": "FORWARD_DEL",
    "end": "MOVE_END",
    "pageup": "PAGE_UP",
    "pagedown": "PAGE_DOWN",
}
CHORD_API_LEVEL = 33
MAX_CLEARED = 1000
SECRET_LENGTH = 128
"""How many characters are cleared from a field whose value cannot be read."""
_KEYS_AT_ONCE = 100


class Keyboard:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen

    def press_key(
        self, pid: int, window_id: int, key: str, modifiers: Sequence[str] = ()
    ) -> Receipt:
        arguments = self._key_arguments(key, modifiers)
        action = Action.on(self._screen, pid, window_id, None)

        def act() -> Receipt:
            action.input(*arguments)
            return delivered(f"Pressed {'+'.join([*modifiers, key])}")

        return action.perform(act)

    def _key_arguments(self, key: str, modifiers: Sequence[str]) -> list[str]:
        character = len(key) == 1 and key.isascii() and key.isprintable()
        if character and not modifiers:
            return ["text", key]
        if not (code := key.upper() if character and key.isalnum() else KEYS.get(key.lower())):
            named = ", ".join(name for name in KEYS if not name[1].isdigit())
            message = f"'{key}' is no key of a phone; use a letter, a digit, F1 to F12, {named}"
            raise Refused("invalid_key", message)
        if not modifiers:
            return ["keyevent", f"KEYCODE_{code}"]
        if self._screen.phone.api_level() < CHORD_API_LEVEL:
            raise Refused("invalid_key", "keys with modifiers need Android 13 or later")
        held = [f"KEYCODE_{name.upper()}_LEFT" for name in modifiers]
        return ["keycombination", *held, f"KEYCODE_{code}"]

    def type_text(self, pid: int, window_id: int, text: str) -> Receipt:
        self._screen.require(pid, window_id)
        field = read_hierarchy(self._screen.phone).focused_field
        entry = Entry(self._screen.phone, text, into_field=field is not None)
        action = Action.on(self._screen, pid, window_id, None)
        summary = f"Typed {len(entry.text)} characters"

        def act() -> Receipt:
            entry.send(action, _Lines(action.phone, field).checked)
            return delivered(f"{summary}, not read back")

        def judge(seen: Observation) -> Receipt:
            old, new = field.value if field else None, _value_now(seen.hierarchy, field)
            if old is None or new is None:
                return delivered(f"{summary}, not read back")
            return _judge_typing(old, entry.text, new, summary)

        return action.perform(act, judge)

    def set_value(self, pid: int, window_id: int, token: str, value: str) -> Receipt:
        seen, control = self._screen.control(token)
        if control.role != "textbox":
            message = f"only a textbox can be set on a phone; click or drag this {control.role}"
            raise Refused("not_settable", message)
        if len(control.value or "") > MAX_CLEARED:
            message = f"the field holds more than {MAX_CLEARED} characters, too many to clear"
            raise Refused("not_settable", message)
        entry = Entry(self._screen.phone, value, into_field=True)
        action = Action.on(self._screen, pid, window_id, seen)
        point = action.aim_at(seen, control)
        unread = delivered("Set the value, not read back")

        def act() -> Receipt:
            action.input("tap", *point)
            field = read_hierarchy(action.phone).focused_field
            # An opening keyboard may move the field, but never sideways.
            if (
                not field
                or not _is_same_field(control, field)
                or field.box.left != control.box.left
            ):
                raise Failed("focus_failed", "the tap did not focus the field; nothing was typed")
            _clear(action, SECRET_LENGTH if field.value is None else len(field.value))
            entry.send(action, _Lines(action.phone, field, cleared=True).checked)
            return unread

        def judge(after: Observation) -> Receipt:
            new = _value_now(after.hierarchy, control)
            if new == entry.text:
                return confirmed("Set the value")
            if new is None:
                return unread
            if entry.text or control.names_hint:
                return _differs(new)
            return delivered("Sent the delete keys; the text still shown may be the field's hint")

        return action.perform(act, judge)


class _Lines:
    """Reads each line back before its Enter or Tab, which may send it and leave nothing to read."""

    def __init__(self, phone: Phone, field: Control | None, cleared: bool = False) -> None:
        self._phone, self._field, self._cleared = phone, field, cleared
        self._first, self._multiline = True, False

    @contextmanager
    def checked(self, line: str) -> Iterator[None]:
        if line and not self._first and not self._multiline:
            previous, now = self._field, read_hierarchy(self._phone)
            self._field = now.focused_field
            # Where Enter only adds a line, one reading at the end does for all the rest.
            self._multiline = "\n" in (_value_now(now, previous) or "")
        alone, self._first = self._first and self._cleared, False
        yield
        field = self._field
        if line and field and field.value is not None and not self._multiline:
            new = _value_now(read_hierarchy(self._phone), field)
            if new is None or (alone and new == line):
                return
            if error := (
                _differs(new) if alone else _judge_typing(field.value, line, new, "")
            ).error:
                message = f"{error.message}, so the Enter or Tab after it was not pressed"
                raise Failed(error.code, message, reobserve=True)


def _clear(action: Action, length: int) -> None:
    """The cursor may be anywhere, so delete as many characters on each side of it."""
    keys = ["KEYCODE_DEL", "KEYCODE_FORWARD_DEL"] * length
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        action.input("keyevent", *keys[start : start + _KEYS_AT_ONCE])


def _is_same_field(one: Control, other: Control) -> bool:
    return (one.id, one.name, one.secret) == (other.id, other.name, other.secret)


def _value_now(hierarchy: Hierarchy, field: Control | None) -> str | None:
    now = hierarchy.focused_field
    return now.value if field and now and _is_same_field(field, now) else None


def _judge_typing(old: str, text: str, new: str, summary: str) -> Receipt:
    judged = arrival(text, [(Field(old), Field(new))])
    if judged == "exact":
        return confirmed(summary)
    # Enter and Tab may send the text or move on, so the field need not hold it.
    submitted = text[-1] in "\n\t" and (new in ("", old) or text.rstrip("\n\t") in new)
    if judged == "unconfirmed" or submitted:
        return delivered(f"{summary}; the field does not confirm it")
    return _differs(new)


def _differs(value: str) -> Receipt:
    # The value is left to the observation: part of a secret would not be masked in a message.
    message = f"the field does not hold what was sent; it has {len(value)} characters"
    return Receipt("partial", error=CallError("text_mismatch", message, reobserve=True))
