"""macOS. Written from its documentation and not yet run."""

import re
import subprocess

from artemis_builtins.cua.systems.portable import System
from artemis_builtins.cua.windows import list_windows


def ask_launch_services(*query: str) -> str:
    return subprocess.check_output(["/usr/bin/lsappinfo", *query], text=True).strip()


class Darwin(System):
    select_all_modifier = "meta"
    meta_key = "cmd"

    def active_window(self) -> int | None:
        """The front window of the front application."""
        answer = ask_launch_services("info", "-only", "pid", ask_launch_services("front"))
        pid = re.search(r'pid"? ?= ?(\d+)', answer)
        for window in list_windows(self._driver):
            if pid and window.pid == int(pid[1]) and window.on_screen:
                return window.id
        return None
