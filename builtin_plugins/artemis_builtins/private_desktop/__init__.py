"""Gives each task a desktop of its own on Linux, so that it disturbs nobody."""

import json
import os
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from artemis_hookspecs import (
    Case,
    Diagnosis,
    HostAPI,
    Processes,
    Resource,
    Run,
    Setting,
    UnavailableError,
    hookimpl,
)

PACKAGES = {
    "Xvfb": "xvfb",
    "dbus-daemon": "dbus",
    "openbox": "openbox",
    "/usr/share/dbus-1/services/org.a11y.Bus.service": "at-spi2-core",
}
STOP_SECONDS = 3


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [
        Setting(
            "desktop.size", "1280x800", "Width and height of a private desktop", check=check_size
        )
    ]


@hookimpl
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    if name != "desktop:local":
        return None
    has_choice = any(setting.key == "desktop.mode" for setting in host.settings.declared())
    mode = host.settings.get("desktop.mode", case) if has_choice else "private"
    diagnosis = diagnose()
    if mode == "current" or (mode == "auto" and not diagnosis.ok):
        return None
    if not diagnosis.ok:
        raise UnavailableError(f"no private desktop: {diagnosis.detail}. {diagnosis.remedy}")
    size = host.settings.get("desktop.size", case)
    return Resource("desktop:private", "task", lambda run: start(run, size))


@hookimpl
def artemis_diagnose() -> Iterable[Diagnosis]:
    return [diagnose()]


def diagnose() -> Diagnosis:
    name = "Private desktops"
    if sys.platform != "linux":
        return Diagnosis(name, False, "they need Linux", "Use `--desktop current`")
    missing = {
        part: package
        for part, package in PACKAGES.items()
        if not (Path(part).exists() if Path(part).is_absolute() else shutil.which(part))
    }
    if missing:
        remedy = f"Run `sudo apt install {' '.join(missing.values())}`"
        return Diagnosis(name, False, f"missing {', '.join(missing)}", remedy)
    return Diagnosis(name, True, "Xvfb, D-Bus, Openbox and the accessibility bus are installed")


def check_size(size: str) -> str | None:
    sides = size.split("x")
    if len(sides) != 2 or not all(
        side.isascii() and side.isdigit() and len(side) < 5 and 320 <= int(side) <= 8192
        for side in sides
    ):
        return "a size like 1280x800, each side from 320 to 8192"
    return None


def start(run: Run, size: str) -> Mapping[str, str]:
    processes = run.host.get(Processes)
    folder = Path(tempfile.mkdtemp(prefix="artemis-desktop-"))
    run.defer(lambda: shutil.rmtree(folder, ignore_errors=True))
    program = Path(__file__).with_name("session.py")
    session = processes.start(
        [sys.executable, "-I", "-S", str(program), str(folder), size],
        env={"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8"},
        grace=STOP_SECONDS,
        scratch=folder,
    )

    def stop() -> None:
        session.stdin.close()
        session.wait(STOP_SECONDS)
        session.kill()
        session.stdout.close()
        session.stderr.close()

    run.defer(stop)
    if not (line := session.stdout.readline()):
        session.kill()
        cause = session.stderr.read().decode(errors="replace").strip()
        raise UnavailableError(f"the private desktop did not start: {cause}")
    variables: dict[str, str] = json.loads(line)
    # Tools installed with `pip install --user` must still be found from the private HOME.
    return variables | {"PYTHONUSERBASE": site.getuserbase()}
