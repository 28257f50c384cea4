"""Offers the `android` package: a phone's screen, keys and log, through the user's adb server."""

from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import (
    ArtemisError,
    Case,
    Command,
    ConformanceCheck,
    Diagnosis,
    FrameSource,
    HostAPI,
    Invocation,
    Package,
    Resource,
    Run,
    Setting,
    Source,
    hookimpl,
)

PACKAGE = "android"
RESOURCE = "android:device"
"""The task's phone. What is locked and quarantined is `android:<serial>`."""


@hookimpl
def artemis_packages() -> Iterable[Path]:
    yield Path(__file__).with_name("package")


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    yield Path(__file__).with_name("locale")


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    yield Setting("android.server", "127.0.0.1:5037", "Host and port of a running adb server")
    yield Setting("android.serial", "", "The phone for cases that name none; empty: the only one")


def _is_phone_of(case: Case, name: str) -> bool:
    """Other packages reach the same phone by declaring `android:${device}`."""
    return name == RESOURCE or (
        name == f"android:{case.device}" and case.device.partition(":")[0] == "android"
    )


@hookimpl
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    if not _is_phone_of(case, name):
        return None
    from artemis_builtins.android.selection import phone_resource

    return phone_resource(host, case)


@hookimpl
def artemis_devices(host: HostAPI, kind: str) -> Iterable[str]:
    if kind != "android":
        return []
    from artemis_builtins.android.adb import Server

    found = Server(host.settings.get("android.server")).devices()
    return [f"android:{each.serial}" for each in found if each.state == "ready"]


@hookimpl
def artemis_frame_source(run: Run, source: Source) -> FrameSource | None:
    if not _is_phone_of(run.case, source.resource):
        return None
    variables = run.environment(source.resource)
    arguments = {
        "server": variables["ARTEMIS_ANDROID_SERVER"],
        "serial": variables["ARTEMIS_ANDROID_SERIAL"],
        "long_edge": run.setting("recording.long_edge"),
    }
    return FrameSource("artemis_builtins.android.frames:ScreenCapture", arguments)


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    if PACKAGE not in (package.id for package in host.packages.enabled()):
        return [Diagnosis("Android", False, "not enabled", "Run `artemis plugin enable android`")]
    from artemis_builtins.android.adb import Server

    try:
        server = Server(host.settings.get("android.server"))
        return [Diagnosis("Android", True, str(server.ready(host.settings.get("android.serial"))))]
    except ArtemisError as error:
        return [Diagnosis("Android", False, str(error))]


@hookimpl
def artemis_conformance_checks(package: Package) -> Iterable[ConformanceCheck]:
    if package.id != PACKAGE:
        return []
    from artemis_builtins.android.checkup import checks

    return checks()


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("android", "List Android phones")
    yield Command("android devices", "List the phones that adb sees, with their states", _devices)


def _devices(invocation: Invocation) -> None:
    from artemis_builtins.android.adb import Server

    devices = Server(invocation.host.settings.get("android.server")).devices()
    rows = [(each.serial, each.state, each.model, each.advice) for each in devices]
    table = invocation.table(("Serial", "State", "Model", "To do"), rows)
    invocation.show(devices, table if rows else "No phones. Connect one and turn on USB debugging.")
