"""Checks a prompt case before it is stored, and works out what it is granted."""

import re
from collections.abc import Mapping

from attrs import evolve

from artemis_builtins.agent.asking import model_for
from artemis_builtins.agent.tools import offers_tools
from artemis_hookspecs import Case, HostAPI, InputError, Scripts, hooks

MAX_PROMPT = 40_000


def prepare(host: HostAPI, case: Case) -> Case:
    if case.steps:
        raise InputError(f"a case with `steps` runs in the mode `script`, not `{case.mode}`")
    if not isinstance(case.prompt, str) or not case.prompt.strip():
        raise InputError(f"the mode `{case.mode}` needs a prompt")
    if len(case.prompt) > MAX_PROMPT:
        raise InputError(f"the prompt is over {MAX_PROMPT:,} characters; split the case")
    model_for(host, case)
    model_for(host, case, judging=True)
    secrets = re.findall(r"\$\{secret\.([A-Za-z_]\w*)\}", case.prompt, re.ASCII)
    case = evolve(case, secrets=tuple(dict.fromkeys([*case.secrets, *secrets])))
    return _with_devices(host, case)


def app_homes(scripts: Scripts, case: Case) -> Mapping[str, str]:
    """The kind of device on which each application that the case may launch runs."""
    return {
        name: scripts.device_of(Case(case.id, case.title, apps={name: command}))
        for name, command in scripts.apps(case).items()
    }


def _with_devices(host: HostAPI, case: Case) -> Case:
    """A case that only lists packages with tools gets those. Any other gets a device too."""
    scripts = host.get(Scripts)
    packages, start, homes = scripts.devices(), scripts.device_of(case), app_homes(scripts, case)
    enabled = {package.id: package.manifest for package in host.packages.enabled()}
    listed = [device for device, package in packages.items() if package in case.plugins]
    others = set(case.plugins) - set(packages.values())
    has_tools = any(each not in enabled or offers_tools(enabled[each]) for each in others)
    if not (listed or case.apps or case.device):
        if has_tools:
            return case
        if packages[start] not in enabled:
            raise InputError(
                "it names no device or tools, and no device is enabled; run `artemis plugin enable "
                f"{packages['android']}` for a phone or `artemis plugin enable "
                f"{packages['desktop']}` for a desktop, or name the packages that it uses"
            )
    if start not in packages:
        raise InputError(f"there is no device '{start}'; use one of: {', '.join(packages)}")
    devices = list(dict.fromkeys([start, *listed, *(homes[name] for name in case.apps)]))
    if devices == ["desktop"] and not has_tools and "desktop" not in homes.values():
        _refuse_empty_desktop(host, case)
    plugins = dict.fromkeys([*case.plugins, *(packages[device] for device in devices)])
    return evolve(case, plugins=tuple(plugins), device=case.device or start)


def _refuse_empty_desktop(host: HostAPI, case: Case) -> None:
    desktop = host.first(hooks.artemis_resource, host, case, "desktop:local")
    if desktop and desktop.scope == "task":
        raise InputError(
            "it would start on an empty private desktop; declare a program under `apps` or with "
            """`artemis config set run.apps '{"editor": ["mousepad"]}'`, or use the windows """
            "that you have open with `--desktop current`"
        )
