"""Which phone a case runs on."""

import re
from collections.abc import Mapping

from artemis_builtins.android.adb import Server
from artemis_hookspecs import Case, HostAPI, InputError, Resource, Run


def phone_resource(host: HostAPI, case: Case) -> Resource:
    """A phone that is named need not be connected until its task first uses it."""
    server = Server(host.settings.get("android.server", case))
    kind, _, named = case.device.partition(":")
    serial = (named if kind == "android" else "") or host.settings.get("android.serial", case)
    if not re.fullmatch(r"[!-~]{0,200}", serial):
        raise InputError(f"{serial[:200]!r} is no serial; see `artemis android devices`")
    serial = serial or server.ready().serial

    def connect(run: Run) -> Mapping[str, str]:
        # adb also finds a phone by other names, under which it would not be locked.
        server.ready(serial)
        started = host.tasks.summary(run.task_id).started_at
        assert started
        return {
            "ARTEMIS_ANDROID_SERVER": server.address,
            "ARTEMIS_ANDROID_SERIAL": serial,
            "ARTEMIS_ANDROID_SINCE": str(started.timestamp()),
        }

    return Resource(f"android:{serial}", "user", connect)
