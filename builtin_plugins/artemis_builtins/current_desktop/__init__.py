"""Lets a task use the desktop that the user is sitting at, one task at a time."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable

from artemis_hookspecs import (
    Case,
    Diagnosis,
    HostAPI,
    Resource,
    Run,
    Setting,
    UnavailableError,
    hookimpl,
)

SESSION_VARIABLES = re.compile(
    r"DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|XDG_\w+|XMODIFIERS|(GTK|QT)_IM_MODULE"
)


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    description = "Where desktop cases run; `auto` is private wherever that can be had"
    return [Setting("desktop.mode", "auto", description, ("auto", "private", "current"))]


@hookimpl(trylast=True)
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    if name != "desktop:local":
        return None
    mode = host.settings.get("desktop.mode", case)
    if mode == "private":
        raise UnavailableError("no private desktop: the plugin 'private_desktop' is disabled")
    if sys.platform != "linux":
        return Resource("desktop:local", "user", browser_profiles)
    if not (diagnosis := diagnose()).ok:
        raise UnavailableError(f"no desktop: {diagnosis.detail}. {diagnosis.remedy}")
    variables = {
        key: value for key, value in os.environ.items() if SESSION_VARIABLES.fullmatch(key)
    }
    return Resource(
        display_key(os.environ["DISPLAY"]), "user", lambda run: variables | browser_profiles(run)
    )


def browser_profiles(run: Run) -> dict[str, str]:
    """A folder in which the task's browsers keep their data, away from the user's."""
    folder = tempfile.mkdtemp(prefix="artemis-browsers-")
    run.defer(lambda: shutil.rmtree(folder, ignore_errors=True))
    return {"ARTEMIS_BROWSER_PROFILES": folder}


@hookimpl
def artemis_diagnose() -> Iterable[Diagnosis]:
    return [diagnose()]


def display_key(display: str) -> str:
    """The same for every spelling of one X server, whose screens share a keyboard and mouse."""
    machine, _, number = display.rpartition(":")
    return f"desktop:{machine.removeprefix('unix').rstrip('/')}:{number.partition('.')[0]}"


def diagnose() -> Diagnosis:
    name = "Current desktop"
    if sys.platform != "linux":
        return Diagnosis(name, True, f"not yet run on {sys.platform}")
    private = (
        "use `--desktop private`, which needs `sudo apt install xvfb dbus openbox at-spi2-core`"
    )
    if os.environ.get("WAYLAND_DISPLAY"):
        return Diagnosis(name, False, "it runs on Wayland", f"Log in with X11, or {private}")
    if not (display := os.environ.get("DISPLAY")):
        return Diagnosis(name, False, "DISPLAY is not set", f"Set it, or {private}")
    return Diagnosis(name, True, f"X display {display}")
