"""Finds a Chromium-family browser."""

import os
import shutil
from pathlib import Path

from artemis_hookspecs import UnavailableError

_COMMANDS = (
    *("chromium", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"),
    "chromium-browser",
)
_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")

REMEDY = (
    "install Chromium, Chrome, Edge or Brave (on Debian: `sudo apt-get install chromium`), "
    "or name one with `artemis demo --browser PATH`"
)


def find_browser(chosen: str) -> str:
    """The path of `chosen`, or with none chosen, of the first browser that is installed."""
    roots = [os.environ[name] for name in _WINDOWS_ROOTS if name in os.environ]
    usual = [
        *_COMMANDS,
        *(f"/Applications/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS),
        *(str(Path(root, place)) for root in roots for place in _ON_WINDOWS),
    ]
    found = [path for name in ([chosen] if chosen else usual) if (path := shutil.which(name))]
    if not found:
        missing = f"the browser '{chosen}' was not found" if chosen else "no browser was found"
        raise UnavailableError(f"{missing}; {REMEDY}")
    return str(Path(found[0]).absolute())
