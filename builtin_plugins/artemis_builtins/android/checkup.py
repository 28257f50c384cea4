"""`artemis android check`: harmless actions in a phone's Settings app, run as ordinary cases."""

import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from artemis_builtins.android import PACKAGE
from artemis_builtins.android.adb import Interrupted, Phone, Server
from artemis_builtins.android.frames import ScreenCapture
from artemis_builtins.android.screenrecord import FIRST_FRAME_SECONDS, RecordingFault
from artemis_builtins.android.text_entry import INSTALL_ADVICE, has_input_method
from artemis_hookspecs import (
    ArtemisError,
    Call,
    Case,
    Frame,
    HostAPI,
    Invocation,
    Resources,
    UnavailableError,
)

SETTINGS_APP = "com.android.settings"
OLDEST_API_LEVEL = 24
Step = Mapping[str, Any]
_LAUNCH: Step = {"launch": "settings"}


@frozen
class Result:
    name: str
    outcome: Literal["passed", "failed", "not run"]
    detail: str


class _NotRun(Exception):
    """The phone lacks something that the check needs."""


class _Failed(Exception):
    """The check ran, and what it looked for did not happen."""


class Checkup:
    """Each check returns what it saw."""

    _phone: Phone
    _seen: Mapping[str, Any]

    def __init__(self, own: HostAPI, scratch: HostAPI, serial: str) -> None:
        self._own, self._scratch, self._serial = own, scratch, serial

    def checks(self) -> list[tuple[str, str, Callable[[], str]]]:
        """Each check's name, the one that must have passed before it, and the check."""
        return [
            ("Connection", "", self._connect),
            ("Launch", "Connection", self._launch),
            ("Screenshot", "Launch", self._screenshot),
            ("Controls", "Screenshot", self._controls),
            ("Swipe", "Controls", self._swipe),
            ("Tap and type", "Controls", lambda: self._type("a1 '%s' $x&;")),
            ("Chinese text", "Tap and type", self._type_chinese),
            ("Home key", "Launch", self._home),
            ("Stop and logcat", "Launch", self._stop),
            ("Recording", "Connection", self._record),
        ]

    def _run(self, title: str, *steps: Step) -> list[Call]:
        case = Case(
            "CHECK",
            title,
            steps=steps,
            device=f"android:{self._phone.serial}",
            apps={"settings": [SETTINGS_APP]},
            settings={"android.server": self._phone.server.address},
        )
        task = self._scratch.tasks.run(case)
        if task.verdict != "passed":
            raise _Failed(task.reason)
        return [call for step in task.steps for call in step.calls]

    def _connect(self) -> str:
        server = Server(self._own.settings.get("android.server"))
        device = server.ready(self._serial or self._own.settings.get("android.serial"))
        for each in self._own.get(Resources).quarantined():
            if each.resource == f"android:{device.serial}":
                raise UnavailableError(f"{each.resource} is quarantined: {each.reason}")
        self._phone = Phone(server, device.serial)
        if (level := self._phone.api_level()) < OLDEST_API_LEVEL:
            raise _Failed(f"API level {level}; Android 7 or later is needed")
        self._scratch.packages.enable(PACKAGE)
        return f"{device.serial}, {device.model}, API level {level}"

    def _launch(self) -> str:
        launch = {"call": "android.launch", "with": {"app": "settings"}}
        self._seen = self._run("Launch", launch, {"expect": {"outcome": "completed"}})[0].data
        return SETTINGS_APP

    def _screenshot(self) -> str:
        if fault := self._seen.get("capture_failed") or self._seen["flaw"]:
            raise _Failed(fault)
        if self._seen["rotation"] is None:
            raise _Failed("the phone does not tell its rotation")
        return "{width}x{height}, turned {rotation} degrees".format_map(self._seen)

    def _controls(self) -> str:
        if self._seen["degraded"]:
            raise _Failed(self._seen["degraded_reason"])
        return f"{len(self._seen['controls'])} controls"

    def _swipe(self) -> str:
        still_there = {"expect": {"title": self._seen["window"]["title"]}}
        calls = self._run("Swipe", _LAUNCH, {"scroll": "down"}, still_there)
        before, after = (
            [(control.get("name"), control.get("frame")) for control in call.data["controls"]]
            for call in (calls[0], calls[-1])
        )
        if before == after:
            raise _Failed("the list did not move")
        return "the list moved"

    def _type(self, text: str) -> str:
        ids = [control.get("id", "") for control in self._seen["controls"]]
        if not (search := next((each for each in ids if "search" in each.lower()), None)):
            raise _NotRun("Settings has no search box to type into")
        field = {"role": "textbox", "focused": True}
        tap = {"click": {"id": search, "index": 1}}
        typed = {"expect": {**field, "value": text}}
        self._run("Type", _LAUNCH, tap, {"wait": field}, {"type": text}, typed)
        return f"{text} was read back from the search box"

    def _type_chinese(self) -> str:
        if not has_input_method(self._phone):
            raise _NotRun(INSTALL_ADVICE)
        return self._type("你好，世界")

    def _home(self) -> str:
        left = {"expect": {"data": {"windows[0].app": {"not_equals": SETTINGS_APP}}}}
        self._run("Home", _LAUNCH, {"press": "Home"}, {"call": "android.find_windows"}, left)
        return "Settings was left"

    def _stop(self) -> str:
        stop = {"call": "android.stop", "with": {"app": "settings"}}
        logged = {"expect": {"data": {"lines": {"at_least": 1}}}}
        calls = self._run("Stop", stop, {"call": "android.logcat"}, logged)
        return f"{calls[-1].data['lines']} lines"

    def _record(self) -> str:
        long_edge, deadline = 1280, time.monotonic() + 2 * FIRST_FRAME_SECONDS
        address, serial = self._phone.server.address, self._phone.serial
        with closing(ScreenCapture(address, serial, long_edge)) as capture:
            while not isinstance(answer := capture.read(1), Frame):
                if answer and time.monotonic() > deadline:
                    raise _Failed(answer.reason)
        return f"screenrecord gave a frame of {answer.picture.width}x{answer.picture.height}"


def check(invocation: Invocation) -> int:
    # A home of its own, so that the user's history and enabled packages stay as they are.
    (parent := invocation.host.home / "android-checks").mkdir(0o700, exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-"), dir=parent))
    checkup = Checkup(invocation.host, invocation.open_host(home), invocation.args.serial)
    results: dict[str, Result] = {}
    for name, earlier, attempt in checkup.checks():
        try:
            if earlier and results[earlier].outcome != "passed":
                raise _NotRun(f"it needs '{earlier}'")
            invocation.note(f"Checking: {name}")
            results[name] = Result(name, "passed", attempt())
        except _NotRun as reason:
            results[name] = Result(name, "not run", str(reason))
        except (_Failed, ArtemisError, Interrupted, RecordingFault) as error:
            results[name] = Result(name, "failed", str(error))
    outcomes = [each.outcome for each in results.values()]
    lines = [f"{each.outcome:<8} {each.name:<16} {each.detail}" for each in results.values()]
    counts = ", ".join(f"{outcomes.count(each)} {each}" for each in ("passed", "failed", "not run"))
    lines.append(f"\n{counts}. The pictures are in the data folder {home}")
    invocation.show({"checks": list(results.values()), "home": home}, "\n".join(lines))
    return int("failed" in outcomes)
