"""Where the driver's program is, and how it is to be started."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

DRIVER_VERSION = "0.37.0"
ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "CUA_DRIVER_RS_TELEMETRY_ENABLED": "false",
    "CUA_DRIVER_RS_UPDATE_CHECK": "false",
    # By default it turns the screen reader on in the user's settings, and leaves it on.
    "CUA_DRIVER_RS_A11Y_ADVERTISE_MODE": "none",
    "CUA_DRIVER_RS_SESSION_IDLE_TTL_SECS": "604800",
    # The adapter waits for the window to settle itself.
    "CUA_DRIVER_WINDOW_CHANGE_TIMEOUT_MS": "0",
    "CUA_DRIVER_POLICY_FILE": str(Path(__file__).with_name("package") / "driver-policy.yaml"),
    # It warns on every action that the overlay, which is switched off, is not there.
    "CUA_LOG": "platform_linux::overlay=error",
}


def driver_binary() -> Path:
    # Importing the wheel's package would load its native library, which is not needed.
    spec = find_spec("cua_driver")
    if not (spec and spec.origin):
        raise FileNotFoundError("the cua-driver wheel is not installed; not every machine has one")
    name = "cua-driver.exe" if sys.platform == "win32" else "cua-driver"
    return Path(spec.origin).with_name("bin") / name


def driver_environment() -> dict[str, str]:
    return os.environ | ENVIRONMENT
