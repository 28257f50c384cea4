"""What this machine offers: modes, labels and the devices that are ready now."""

import hashlib
import logging
import os
import platform
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from attrs import evolve

from artemis_hookspecs import ArtemisError, Case, HostAPI, UnavailableError, WorkerReport, hooks

log = logging.getLogger("artemis_host.worker")


class Offer:
    def __init__(
        self, host: HostAPI, devices: Sequence[str] | None, labels: Sequence[str], slots: int
    ) -> None:
        self._host = host
        self._phones = {name for name in devices or () if name.startswith("android")}
        self._desktop: Mapping[str, bool] = {}
        try:
            if devices is None or "desktop" in devices:
                self._desktop = {"desktop": _desktop_is_private(host)}
        except UnavailableError:
            if devices:
                raise
        self._report = WorkerReport(
            version("artemis-host"),
            hashlib.sha256(os.fsencode(f"{platform.node()} {host.home}")).hexdigest(),
            "",
            sys.platform,
            slots,
            tuple(host.tasks.modes),
            tuple(labels),
        )
        self._fault = ""

    def report(self) -> WorkerReport:
        phones = dict.fromkeys(self._ready_phones(), False)
        return evolve(self._report, devices={**self._desktop, **phones})

    def _ready_phones(self) -> list[str]:
        """Phones come and go, and an absent one must not be sent a whole batch to fail."""
        if not self._phones:
            return []
        try:
            found = self._host.collect(hooks.artemis_devices, self._host, "android")
        except ArtemisError as error:
            if self._fault != (fault := str(error)):
                log.warning("no phone is offered: %s", fault)
            self._fault = fault
            return []
        self._fault = ""
        return sorted(each.value for each in found if self._phones & {"android", each.value})


def _desktop_is_private(host: HostAPI) -> bool:
    desktop = host.first(hooks.artemis_resource, host, Case("any", "any"), "desktop:local")
    if desktop is None:
        raise UnavailableError("no loaded plugin provides a desktop")
    return desktop.scope == "task"
