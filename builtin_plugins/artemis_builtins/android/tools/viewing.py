"""Tools that only read: devices, the screen and the log."""

import os
import re
import time
from typing import Any

from artemis_builtins.android import display
from artemis_builtins.android.screen import Screen
from artemis_builtins.android.tools.apps import declared
from artemis_hookspecs import Attachment, CallError, Receipt
from artemis_hookspecs.plain import to_plain
from artemis_hookspecs.toolkit import Refused, attach, claim_screenshot

MAX_INLINE_LOG = 2**20


def _read(summary: str, data: dict[str, Any], *files: Attachment) -> Receipt:
    return Receipt("completed", side_effects="none", summary=summary, data=data, attachments=files)


class Viewing:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._phone = screen, screen.phone

    def devices(self) -> Receipt:
        devices = self._phone.server.devices()
        data = {"serial": self._phone.serial, "devices": to_plain(devices)}
        return _read("; ".join(map(str, devices)) or "No devices", data)

    def find_windows(self, app: str = "", title: str = "", pid: int | None = None) -> Receipt:
        window = self._screen.window(display.front(self._phone))
        matches = pid in (None, window["pid"]) and all(
            wanted.casefold() in window[key].casefold()
            for key, wanted in (("app", app), ("title", title))
        )
        found = [{**window, "focused": True}] if matches else []
        return _read(f"Windows found: {len(found)}", {"windows": found})

    def observe(self, pid: int, window_id: int, max_size: int | None = None) -> Receipt:
        screen = self._screen
        screen.require(pid, window_id)
        screen.max_size = int(max_size) if max_size else screen.max_size
        seen = screen.observe()
        if seen.window["pid"] != pid:
            # What is in front may be all that a crash has left.
            screen.require(pid, window_id)
        summary = f"Observed {seen.window['app'] or 'the screen'}"
        return _read(summary, seen.data(), seen.picture.attach(seen.id, "after"))

    def activate(self, pid: int, window_id: int) -> Receipt:
        receipt = self.observe(pid, window_id)
        if (window := receipt.data["window"])["pid"] != pid:
            message = f"'{window['app']}' is in front; use `launch` to bring an app back"
            raise Refused("activation_failed", message)
        return receipt

    def save_screenshot(self, pid: int, window_id: int, filename: str) -> Receipt:
        self._screen.require(pid, window_id)
        picture = self._screen.picture()
        name = claim_screenshot(filename)
        saved = picture.attach(self._screen.new_id(), "output", name)
        width, height = picture.size
        data = {"filename": name, "sha256": saved.sha256, "width": width, "height": height}
        return _read(f"Saved {name}", data, saved)

    def logcat(self, app: str = "", tag: str = "*", level: str = "V") -> Receipt:
        only = []
        if app:
            if not (pid := display.process_of(self._phone, declared(app)[0])):
                message = f"'{app}' is not running; leave `app` out to read why it stopped"
                raise Refused("app_not_running", message)
            only = [f"--pid={pid}"]
        # adbd logs each of our commands, and with them all that was typed.
        filters = [f"{tag}:{level}", "adbd:S", *(["*:S"] if tag != "*" else [])]
        since = self._task_start()
        options = ("-d", "-v", "threadtime", "-T", f"{since:.3f}")
        log = self._phone.run("logcat", *options, *only, *filters)
        if log.status:
            error = CallError("logcat_failed", log.words)
            return Receipt("failed", side_effects="none", error=error)
        file = attach(log.stdout, "logcat.txt", "text/plain", kind="log")
        lines = log.stdout.count(b"\n")
        summary, lost = f"Read {lines} lines of the log", self._log_start() > since
        if lost:
            summary += "; the phone has dropped earlier ones, so try `adb logcat -G 16M`"
        text = None if lost or len(log.stdout) > MAX_INLINE_LOG else log.text
        return _read(summary, {"lines": lines, "text": text}, file)

    def _log_start(self) -> float:
        """The time of the oldest line that the phone still has: its log is a ring."""
        oldest = self._phone.run("logcat", "-d", "-b", "main", "-v", "epoch", "-m", 1).text
        found = re.search(r"^ *(\d+\.\d+) ", oldest, re.MULTILINE)
        return float(found[1]) if found else 0

    def _task_start(self) -> float:
        """When the task started, by the phone's clock, which may be set to any time."""
        now = re.match(r"\d+(\.\d+)?", self._phone.run("date", "+%s.%N").text)
        if not now:
            raise Refused("logcat_failed", "the phone does not tell its time")
        return float(now[0]) - (time.time() - float(os.environ["ARTEMIS_ANDROID_SINCE"]))
