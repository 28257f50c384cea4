"""Checks a real phone with harmless actions in its Settings app, run as ordinary cases."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

from artemis_builtins.android.adb import Interrupted, Phone, Server
from artemis_builtins.android.frames import ScreenCapture
from artemis_builtins.android.screenrecord import FIRST_FRAME_SECONDS, RecordingFault
from artemis_builtins.android.text_entry import INSTALL_ADVICE, has_input_method
from artemis_hookspecs import Call, Case, CheckFailed, ConformanceCheck, Frame, NotRun, Trial

SETTINGS_APP = "com.android.settings"
OLDEST_API_LEVEL = 24
Step = Mapping[str, Any]
_LAUNCH: Step = {"launch": "settings"}

_INPUT_ADVICE = "Unlock the phone; some also need 'USB debugging (Security settings)' turned on"
_ADVICE = {
    "connection": "See `artemis android devices`",
    "launch": "Unlock the phone, and see that Settings opens by hand",
    "screenshot": "Wake and unlock the phone, and try `adb exec-out screencap -p`",
    "controls": "Stop other automation, such as Appium, and try `adb shell uiautomator dump`",
    "swipe": _INPUT_ADVICE,
    "typing": "Switch the phone's keyboard to plain English",
    "chinese": "Allow uiautomator2's input method in the phone's keyboard settings",
    "home": _INPUT_ADVICE,
    "stop": "Allow logging in the developer options, and try `adb shell am force-stop` by hand",
    "recording": "Try `adb shell screenrecord`; if this phone has none, leave recording off",
}


class Checkup:
    """Each check returns what it saw."""

    _phone: Phone
    _seen: Mapping[str, Any]

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def _run(self, title: str, *steps: Step) -> list[Call]:
        device, apps = f"android:{self._phone.serial}", {"settings": [SETTINGS_APP]}
        task = self._trial.run(Case("CHECK", title, steps=steps, device=device, apps=apps))
        if task.verdict != "passed":
            raise CheckFailed(task.reason)
        return [call for step in task.steps for call in step.calls]

    def connect(self) -> str:
        settings = self._trial.host.settings
        server = Server(settings.get("android.server"))
        kind, _, named = self._trial.device.partition(":")
        device = server.ready(
            (named if kind == "android" else "") or settings.get("android.serial")
        )
        self._phone = Phone(server, device.serial)
        if (level := self._phone.api_level()) < OLDEST_API_LEVEL:
            raise CheckFailed(f"API level {level}; Android 7 or later is needed")
        return f"{device.serial}, {device.model}, API level {level}"

    def launch(self) -> str:
        launch = {"call": "android.launch", "with": {"app": "settings"}}
        self._seen = self._run("Launch", launch, {"expect": {"outcome": "completed"}})[0].data
        return SETTINGS_APP

    def screenshot(self) -> str:
        if fault := self._seen.get("capture_failed") or self._seen["flaw"]:
            raise CheckFailed(fault)
        if self._seen["rotation"] is None:
            raise CheckFailed("the phone does not tell its rotation")
        return "{width}x{height}, turned {rotation} degrees".format_map(self._seen)

    def controls(self) -> str:
        if self._seen["degraded"]:
            raise CheckFailed(self._seen["degraded_reason"])
        return f"{len(self._seen['controls'])} controls"

    def swipe(self) -> str:
        still_there = {"expect": {"title": self._seen["window"]["title"]}}
        calls = self._run("Swipe", _LAUNCH, {"scroll": "down"}, still_there)
        before, after = (
            [(control.get("name"), control.get("frame")) for control in call.data["controls"]]
            for call in (calls[0], calls[-1])
        )
        if before == after:
            raise CheckFailed("the list did not move")
        return "the list moved"

    def _type(self, text: str) -> str:
        ids = [control.get("id", "") for control in self._seen["controls"]]
        if not (search := next((each for each in ids if "search" in each.lower()), None)):
            raise NotRun("Settings has no search box to type into")
        field = {"role": "textbox", "focused": True}
        tap = {"click": {"id": search, "index": 1}}
        typed = {"expect": {**field, "value": text}}
        self._run("Type", _LAUNCH, tap, {"wait": field}, {"type": text}, typed)
        return f"{text} was read back from the search box"

    def type_symbols(self) -> str:
        return self._type("a1 '%s' $x&;")

    def type_chinese(self) -> str:
        if not has_input_method(self._phone):
            raise NotRun(INSTALL_ADVICE)
        return self._type("你好，世界")

    def home(self) -> str:
        left = {"expect": {"data": {"windows[0].app": {"not_equals": SETTINGS_APP}}}}
        self._run("Home", _LAUNCH, {"press": "Home"}, {"call": "android.find_windows"}, left)
        return "Settings was left"

    def stop(self) -> str:
        stop = {"call": "android.stop", "with": {"app": "settings"}}
        logged = {"expect": {"data": {"lines": {"at_least": 1}}}}
        calls = self._run("Stop", stop, {"call": "android.logcat"}, logged)
        return f"{calls[-1].data['lines']} lines"

    def record(self) -> str:
        long_edge, deadline = 1280, time.monotonic() + 2 * FIRST_FRAME_SECONDS
        address, serial = self._phone.server.address, self._phone.serial
        with closing(ScreenCapture(address, serial, long_edge)) as capture:
            while not isinstance(answer := capture.read(1), Frame):
                if answer and time.monotonic() > deadline:
                    raise CheckFailed(answer.reason)
        return f"screenrecord gave a frame of {answer.picture.width}x{answer.picture.height}"


def checks() -> Iterator[ConformanceCheck]:
    yield _check("connection", "A phone is ready", Checkup.connect, "common.start")
    yield _check("launch", "Settings opens", Checkup.launch, "android.connection")
    yield _check("screenshot", "The screen is pictured", Checkup.screenshot, "android.launch")
    yield _check("controls", "Controls are listed", Checkup.controls, "android.screenshot")
    yield _check("swipe", "A swipe moves the list", Checkup.swipe, "android.controls")
    yield _check("typing", "A tap and text arrive", Checkup.type_symbols, "android.controls")
    yield _check("chinese", "Chinese text arrives", Checkup.type_chinese, "android.typing")
    yield _check("home", "The Home key leaves the app", Checkup.home, "android.launch")
    yield _check("stop", "The app stops, and the log is read", Checkup.stop, "android.launch")
    yield _check("recording", "A frame is recorded", Checkup.record, "android.launch")


def _check(name: str, title: str, method: Callable[[Checkup], str], needs: str) -> ConformanceCheck:
    def run(trial: Trial) -> str:
        try:
            return method(trial.shared(Checkup))
        except (CheckFailed, Interrupted, RecordingFault) as error:
            raise CheckFailed(f"{error}. {_ADVICE[name]}") from error

    return ConformanceCheck(f"android.{name}", title, run, needs=needs)
