"""Windows. Written from its documentation and not yet run."""

import sys

from artemis_builtins.cua.systems.portable import System

assert sys.platform == "win32"

import win32api  # noqa: E402
import win32con  # noqa: E402
import win32gui  # noqa: E402


class Win32(System):
    meta_key = "win"

    def active_window(self) -> int | None:
        return win32gui.GetForegroundWindow() or None

    def release_mouse(self) -> None:
        if win32api.GetAsyncKeyState(win32con.VK_LBUTTON) & 0x8000:
            win32api.mouse_event(win32con.MOUSEEVENTF_LEFTUP, 0, 0, 0, 0)
