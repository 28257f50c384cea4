"""A started application: its command line, and which processes are its own."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from artemis_hookspecs.toolkit import Refused

BROWSERS = re.compile(
    r"(chromium|chrome|google[- ]chrome|microsoft[- ]edge|msedge|brave|vivaldi|opera)\b",
    re.IGNORECASE,
)
BROWSER_FLAGS = ("--force-renderer-accessibility", "--no-first-run", "--no-default-browser-check")
# Each makes one toolkit expose its controls, or use X11, without changing the user's settings.
TOOLKIT_VARIABLES = {
    "ACCESSIBILITY_ENABLED": "1",
    "GNOME_ACCESSIBILITY": "1",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "GDK_BACKEND": "x11",
    "QT_QPA_PLATFORM": "xcb",
}
MARKER = "ARTEMIS_LAUNCH"


def browser_flags(argv: Sequence[str]) -> list[str]:
    """With the user's profile, a test would act as the user, in a browser that is already open."""
    profiles = os.environ.get("ARTEMIS_BROWSER_PROFILES")
    if not profiles or any(word.startswith("--user-data-dir") for word in argv):
        return [*BROWSER_FLAGS]
    return [*BROWSER_FLAGS, f"--user-data-dir={Path(profiles, Path(argv[0]).stem)}"]


class Program:
    def __init__(self, argv: Sequence[str]) -> None:
        self.name = Path(argv[0]).stem
        folder = Path(os.environ.get("ARTEMIS_APPS_CWD", "."))
        is_bare = Path(argv[0]).name == argv[0]
        if not (path := shutil.which(argv[0] if is_bare else str(folder / argv[0]))):
            advice = "install it"
            if sys.platform == "linux" and re.fullmatch(r"[\w.+-]+", argv[0]):
                advice += f" (on Debian or Ubuntu, try `sudo apt install {argv[0]}`)"
            message = f"the program '{argv[0]}' was not found; {advice} or correct its path"
            raise Refused("program_missing", message)
        self.is_browser = bool(BROWSERS.match(self.name))
        self._marker = secrets.token_hex(8)
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ARTEMIS_")}
        if sys.platform == "linux":
            environment |= TOOLKIT_VARIABLES
        flags = browser_flags(argv) if self.is_browser else []
        # A file, not a pipe: the application outlives this process when its task is paused.
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                [path, *flags, *argv[1:]],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                env=environment | {MARKER: self._marker},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise Refused("program_missing", f"cannot start '{argv[0]}': {error}") from error

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def owns(self, pid: int) -> bool:
        """Whether a process descends from this one, even through a launcher that has exited."""
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return False
            if sys.platform != "win32" and os.getsid(pid) == self._process.pid:
                return True
            return process.environ().get(MARKER) == self._marker
        return False

    def is_instance(self, pid: int) -> bool:
        """Whether a process runs the same program, and so may open a window on its behalf."""
        with suppress(psutil.Error):
            name = Path(psutil.Process(pid).name()).stem
            return name == self.name or (self.is_browser and bool(BROWSERS.match(name)))
        return False

    def running(self) -> bool:
        return self.status is None or any(map(self.owns, psutil.pids()))

    def last_words(self) -> str:
        if self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - 2000)):
            self._output.readline()  # The rest of a secret would escape masking.
        return self._output.read().decode(errors="replace").strip()
