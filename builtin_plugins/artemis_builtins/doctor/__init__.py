"""`artemis doctor`: what works on this machine, and how to mend the rest."""

import platform
import shutil
from collections.abc import Iterable

from artemis_hookspecs import Command, Diagnosis, HostAPI, Invocation, Resources, hookimpl, hooks

_LOW_DISK_BYTES = 2**30


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [Command("doctor", "Check this machine and say how to mend what is missing", _doctor)]


@hookimpl(tryfirst=True)
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    system = f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    yield Diagnosis("Python", True, system)
    free = shutil.disk_usage(host.home).free
    yield Diagnosis(
        "Data folder",
        free > _LOW_DISK_BYTES,
        f"{host.home} ({free / 2**30:.1f} GiB free)",
        "Free some space, for example with `artemis prune --older-than 30`",
    )
    enabled = [package.id for package in host.packages.enabled()]
    yield Diagnosis(
        "Packages",
        bool(enabled),
        f"enabled: {', '.join(enabled) or 'none'}",
        "See `artemis plugin list`, and enable what cases need with `artemis plugin enable ID`",
    )
    for fault in host.packages.faults():
        yield Diagnosis("Unusable package", False, fault.problem, fault.remedy, fault.enabled)
    for each in host.get(Resources).quarantined():
        remedy = "Check it, then see `artemis resource release --help`"
        yield Diagnosis("Quarantine", False, f"{each.resource}: {each.reason}", remedy)


def _doctor(invocation: Invocation) -> int:
    host = invocation.host
    found = [each.value for each in host.collect(hooks.artemis_diagnose, host)]
    width = max(len(each.name) for each in found)
    lines = []
    for each in found:
        mark = "ok" if each.ok else "FAIL" if each.required else "note"
        lines.append(f"{mark:<4}  {each.name:<{width}}  {each.detail}")
        if each.remedy and not each.ok:
            lines.append(f"{'':<{width + 8}}{each.remedy}")
    invocation.show(found, "\n".join(lines))
    return int(any(each.required and not each.ok for each in found))
