"""What only an administrator's case may do: declare programs, and reach past its own task."""

import json
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from artemis_hookspecs import N_, Case, HostAPI, InputError, Problem, Setting

# Named one by one, because any other setting could be a program, a folder or an address.
_HARMLESS = (
    "timeouts.*, run.timeout, run.max_steps, run.retries, script.timeout, script.settle, "
    "recording.enabled, recording.fps, recording.long_edge, recording.scope, desktop.size, "
    "android.serial, agent.max_steps, agent.timeout, agent.replay, "
    "farm.platform, farm.labels, farm.lock"
)
_VARIABLES = "packages.terminal.variables"
SETTINGS = (
    Setting(
        "access.case_settings",
        _HARMLESS,
        N_("Settings that anyone's case may change, separated by commas; * matches any text"),
        per_case=False,
    ),
    Setting(
        "access.case_secrets",
        "",
        N_("Environment variables that anyone's case may use as secrets, separated by commas"),
        per_case=False,
    ),
)


def objections(host: HostAPI, case: Case) -> Iterator[Problem]:
    def listed(name: str, setting: str) -> bool:
        patterns = host.settings.get(setting).replace(",", " ").split()
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    declared = json.loads(host.settings.get("run.apps"))
    for name, command in case.apps.items():
        if declared.get(name) != list(command):
            yield Problem(
                f"apps.{name}",
                "only an administrator declares programs; ask for it in the setting run.apps "
                f"(declared: {', '.join(declared) or 'none'})",
            )
    for key in case.settings:
        # A misspelt key is left to the kernel, which suggests the right one.
        if not listed(key, "access.case_settings") and _is_declared(host, key):
            yield Problem(
                f"settings.{key}",
                "only an administrator's case may set this; remove it, or ask for it in the "
                "setting access.case_settings",
            )
    if "terminal" in case.plugins and not listed(_VARIABLES, "access.case_settings"):
        with suppress(InputError):  # It is another package of that name.
            if "*" in host.settings.get(_VARIABLES):
                yield Problem(
                    "plugins.terminal",
                    "a variable such as BASH_ENV starts any program, so only an administrator's "
                    f"case may set any; ask for the setting {_VARIABLES} to name those that "
                    "steps need, or to be `none`",
                )
    for name in case.secrets:
        if not listed(name, "access.case_secrets"):
            yield Problem(
                f"secrets.{name}",
                "only an administrator's case may use this variable; ask for it in the setting "
                "access.case_secrets",
            )


def _is_declared(host: HostAPI, key: str) -> bool:
    return any(setting.key == key for setting in host.settings.declared())
