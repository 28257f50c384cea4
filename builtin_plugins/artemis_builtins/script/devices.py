"""Where a case starts if it names no device: on Android, unless something says otherwise."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from artemis_builtins.script.schema import DEVICES, VERBS
from artemis_builtins.script.steps import Position, kind_of, parse
from artemis_hookspecs import Case, HostAPI

_ANDROID_APP = re.compile(r"[a-z]\w*(\.\w+)+(/[\w.$]+)?(?<!\.exe)", re.IGNORECASE | re.ASCII)


def apps_of(host: HostAPI, case: Case) -> Mapping[str, Sequence[str]]:
    return {**json.loads(host.settings.get("run.apps", case)), **case.apps}


def usual_device(host: HostAPI) -> str:
    enabled = {package.id for package in host.packages.enabled()}
    # A case that is meant for a phone must not go to the desktop because a package broke.
    enabled |= {fault.id for fault in host.packages.faults() if fault.enabled}
    return "android" if DEVICES["android"] in enabled else "desktop"


def device_of(host: HostAPI, case: Case, steps: Sequence[Mapping[str, Any]] = ()) -> str:
    if case.device:
        return kind_of(case.device)
    apps = apps_of(host, case)
    whole = [raw for raw in steps if not VERBS.keys().isdisjoint(raw)]
    # Steps that follow a `device` step say nothing about the start.
    early = (step for step in parse(whole, Position("")) if step.visual and not step.device)
    first = next(early, None)
    if first and first.verb == "window":
        return "desktop"
    if first and first.verb == "launch":
        return _home_of(apps.get(first.body["app"], ()))
    listed = {device for device, package in DEVICES.items() if package in case.plugins}
    for hint in (listed, *({_home_of(app) for app in each.values()} for each in (case.apps, apps))):
        if len(hint) == 1:
            return hint.pop()
    return usual_device(host)


def _home_of(command: Sequence[str]) -> str:
    is_id = command and _ANDROID_APP.fullmatch(command[0])
    return "android" if is_id and not shutil.which(command[0]) else "desktop"
