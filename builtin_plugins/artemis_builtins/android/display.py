"""What the phone's window manager says: rotation, size, and what is in front."""

import re

from attrs import field, frozen

from artemis_builtins.android.adb import Phone
from artemis_builtins.android.hierarchy import Box

SYSTEM_PID = 1
"""Stands for a window whose process is not known, such as the notification shade."""
_KEYBOARD = re.compile(
    r"InsetsSource .*type=(?:ime|ITYPE_IME) frame=\[(\d+),(\d+)\]\[(\d+),(\d+)\].* visible=(\w+)"
)


@frozen
class Front:
    """The window that takes input. Both names are empty while windows change places."""

    app: str
    title: str
    keyboard: Box | None = field(default=None, eq=False)
    """Where the on-screen keyboard lies over it. Android tells from version 11 on."""


def rotation(phone: Phone) -> int | None:
    """Degrees from the phone's natural position, if it says."""
    found = re.search(r"\borientation=([0-3])\b", phone.run("dumpsys", "display").text)
    return int(found[1]) * 90 if found else None


def natural_size(phone: Phone) -> tuple[int, int] | None:
    # An override is listed last, and wins.
    sizes = re.findall(r"size: (\d+)x(\d+)", phone.run("wm", "size").text)
    return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None


def front(phone: Phone) -> Front:
    # Android 10 moved the focus from the second section to the first.
    for section in ("displays", "windows"):
        text = phone.run("dumpsys", "window", section).text
        if found := re.search(r"mCurrentFocus=Window\{\w+ u\d+ (.+)\}", text):
            app, slash, activity = found[1].partition("/")
            if slash:
                return Front(app, activity, _keyboard(text))
            behind = re.search(r"mFocusedApp=.* u\d+ ([\w.]+)/", text)
            return Front(behind[1] if behind else "", found[1], _keyboard(text))
    return Front("", "")


def _keyboard(displays: str) -> Box | None:
    found = _KEYBOARD.search(displays)
    return Box(*map(int, found.groups()[:4])) if found and found[5] == "true" else None


def process_of(phone: Phone, package: str) -> int | None:
    found = re.match(r"\d+", phone.run("pidof", package).text) if package else None
    return int(found[0]) if found else None


def is_running(phone: Phone, pid: int) -> bool:
    return pid == SYSTEM_PID or phone.run("test", "-d", f"/proc/{pid}").status == 0
