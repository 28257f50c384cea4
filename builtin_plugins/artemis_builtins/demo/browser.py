"""Finds a Chromium-family browser, and starts it apart from the user's own."""

import os
import shutil
import sys
from pathlib import Path

from artemis_hookspecs import UnavailableError

_COMMANDS = (
    *("chromium", "google-chrome", "google-chrome-stable", "microsoft-edge", "brave-browser"),
    "chromium-browser",
)
_ON_MACOS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
_ON_WINDOWS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_WINDOWS_ROOTS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_QUIET = (
    *("--no-first-run", "--no-default-browser-check", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--disable-features=Translate"),
    *("--disable-gpu", "--disable-dev-shm-usage", "--force-renderer-accessibility"),
    *("--password-store=basic", "--use-mock-keychain"),
)

REMEDY = (
    "install Chromium, Chrome, Edge or Brave (on Debian: `sudo apt-get install chromium`), "
    "or name one with `artemis demo --browser PATH` or ARTEMIS_DEMO_BROWSER"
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


class InstalledBrowser:
    def __init__(self, chosen: str) -> None:
        self.path = find_browser(chosen)

    def command(self, address: str, profile: Path) -> list[str]:
        # The browser refuses to start its sandbox as root.
        root = sys.platform == "linux" and os.geteuid() == 0
        as_root = ("--no-sandbox", "--test-type") if root else ()
        return [self.path, f"--app={address}", f"--user-data-dir={profile}", *_QUIET, *as_root]
