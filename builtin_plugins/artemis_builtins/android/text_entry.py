"""The two ways that text gets into a phone: key events, and uiautomator2's input method."""

import base64
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from artemis_builtins.android.action import Action, Failed
from artemis_builtins.android.adb import Interrupted, Phone, Unreachable
from artemis_hookspecs.readback import typeable
from artemis_hookspecs.toolkit import Refused

_PACKAGE = "com.github.uiautomator"
INPUT_METHOD = f"{_PACKAGE}/.AdbKeyboard"
INSTALL_ADVICE = (
    "install the input method of uiautomator2 on the phone: "
    "`adb install app-uiautomator.apk`, a file in that PyPI package's `assets` folder"
)
_KEYS = {"\n": "KEYCODE_ENTER", "\t": "KEYCODE_TAB"}
_COMMIT = "ADB_KEYBOARD_INPUT_TEXT"
# Just after the switch: nothing received the text, or the input method has no field yet.
_NOT_BOUND = ("result=0", f'result=-1, data="{_COMMIT}"')
_PIECE = 200
_BIND_SECONDS = 5


def has_input_method(phone: Phone) -> bool:
    return INPUT_METHOD in phone.run("ime", "list", "-s", "-a").text.split()


class Entry:
    """A text and its way in. Making one sends nothing, and refuses what cannot be typed whole."""

    def __init__(self, phone: Phone, text: str, *, into_field: bool) -> None:
        self.text = typeable(text)
        # Even ASCII goes this way into a field: a Pinyin keyboard would compose key events.
        wanted = bool(self.text) and (into_field or not self.text.isascii())
        self._by_input_method = wanted and has_input_method(phone)
        if not (self._by_input_method or self.text.isascii()):
            message = f"adb types only ASCII; for other text, {INSTALL_ADVICE}"
            raise Refused("unicode_unavailable", message)

    def send(self, action: Action, checked: Callable[[str], AbstractContextManager[None]]) -> None:
        """A line that Enter or Tab follows is typed within `checked`, which may stop the key."""
        with ExitStack() as stack:
            if self._by_input_method:
                stack.enter_context(_input_method(action))
            for line, key in re.findall(r"([^\n\t]*)([\n\t]?)", self.text):
                if key:
                    with checked(line):
                        self._type(action, line)
                    action.input("keyevent", _KEYS[key])
                else:
                    self._type(action, line)

    def _type(self, action: Action, line: str) -> None:
        for start in range(0, len(line), _PIECE):
            piece = line[start : start + _PIECE]
            if self._by_input_method:
                _commit(action, piece)
            else:
                # `input text` turns %s into a space, and has no escape for it.
                for part in re.split(r"(?<=%)(?=s)", piece):
                    action.input("text", part)


@contextmanager
def _input_method(action: Action) -> Iterator[None]:
    """Use the input method, then give the user's own keyboard back."""
    phone = action.phone
    own = phone.run("settings", "get", "secure", "default_input_method").text.strip()
    enabled = INPUT_METHOD in phone.run("ime", "list", "-s").text.split()
    try:
        for verb in ("enable", "set"):
            if (output := action.send("ime", verb, INPUT_METHOD)).status:
                raise Failed("input_rejected", f"the input method did not start: {output.words}")
        yield
    finally:
        # A phone that has gone is reported by whatever was under way.
        with suppress(Unreachable, Interrupted):
            if "/" in own:
                phone.run("ime", "set", own)
            if not enabled:
                phone.run("ime", "disable", INPUT_METHOD)


def _commit(action: Action, text: str) -> None:
    # Addressed to the package, or else any app on the phone could listen in.
    command = ("am", "broadcast", "-a", _COMMIT, "-p", _PACKAGE, "--es", "text")
    deadline = time.monotonic() + _BIND_SECONDS
    while True:
        output = action.send(*command, base64.b64encode(text.encode()).decode())
        unbound = output.text.rstrip().endswith(_NOT_BOUND)
        if "result=-1" in output.text and not unbound:
            action.note_effect()
            return
        if not unbound or time.monotonic() > deadline:
            message = f"the input method did not take the text; is a field focused? {output.words}"
            raise Failed("input_rejected", message)
        time.sleep(0.1)
