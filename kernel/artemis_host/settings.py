"""Layered settings."""

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from artemis_hookspecs import (
    Case,
    InputError,
    Manifest,
    PackageSetting,
    PluginError,
    Problem,
    Setting,
    hooks,
)
from artemis_host.launching import SETTING_TYPES, as_text
from artemis_host.packages import PackageStore
from artemis_host.plugins import Plugins
from artemis_host.spelling import suggest
from artemis_host.store import Store


def _check_apps(text: str) -> str | None:
    try:
        apps = json.loads(text)
    except (ValueError, RecursionError):
        apps = None
    fit = isinstance(apps, dict) and all(
        argv and isinstance(argv, list) and all(isinstance(part, str) for part in argv)
        for argv in apps.values()
    )
    return None if fit else 'JSON such as {"editor": ["mousepad"]}'


KERNEL_SETTINGS = (
    Setting("timeouts.start", 30.0, "Seconds for a package's server to start", minimum=0.01),
    Setting("timeouts.tool", 60.0, "Seconds for a call whose tool declares none", minimum=0.01),
    Setting("timeouts.close", 15.0, "Seconds for a package's server to exit", minimum=0.01),
    Setting("timeouts.cancel", 5.0, "Seconds a cancelled task's action may finish in", minimum=0),
    Setting("run.timeout", 3600.0, "Seconds a task may run, pauses excluded", minimum=0.01),
    Setting("run.max_steps", 20_000, "Steps a task may take", minimum=1),
    Setting("run.retries", 2, "Further attempts at a call that was not executed", minimum=0),
    Setting(
        "run.apps",
        "{}",
        "Programs any case may launch, as JSON: name to command line",
        check=_check_apps,
    ),
    Setting("limits.attachment_mb", 1024, "Largest file that a tool may attach", minimum=1),
)

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


class LayeredSettings:
    def __init__(
        self, store: Store, plugins: Plugins, packages: PackageStore, given: Mapping[str, object]
    ) -> None:
        self._store, self._packages, self._given = store, packages, dict(given)
        self._declared = {setting.key: setting for setting in KERNEL_SETTINGS}
        for key, each in plugins.named(hooks.artemis_settings, lambda s: s.key).items():
            if key in self._declared or key.startswith("packages."):
                raise PluginError(each.plugin, f"the setting '{key}' belongs to the kernel")
            self._declared[key] = each.value
        # A package may be installed after the host opens, so its settings are checked on use.
        for key, value in given.items():
            if not key.startswith("packages."):
                _convert(self._setting(key), value, key)

    def declared(self) -> Sequence[Setting]:
        packages = sorted(self._packages.list(), key=lambda package: package.enabled)
        of_packages = [
            _package_setting(package.manifest, each)
            for package in packages
            for each in package.manifest.settings
        ]
        found = self._declared | {setting.key: setting for setting in of_packages}
        return [found[key] for key in sorted(found)]

    def _setting(self, key: str) -> Setting:
        if key in self._declared:
            return self._declared[key]
        known = {setting.key: setting for setting in self.declared()}
        if key not in known:
            raise InputError(
                f"there is no setting '{key}'{suggest(key, known)}; see `artemis config list`"
            )
        return known[key]

    def _lookup(self, setting: Setting, case: Case | None) -> tuple[str, Any]:
        key = setting.key
        variable = "ARTEMIS_" + re.sub(r"\W", "_", key).upper()
        if case and key in case.settings:
            if not setting.per_case:
                raise InputError(f"a case cannot set {key}; run `artemis config set {key} VALUE`")
            return "case", _convert(setting, case.settings[key], key)
        if key in self._given:
            return "host", _convert(setting, self._given[key], key)
        if os.environ.get(variable):
            return "environment", _convert(setting, os.environ[variable], variable)
        with self._store.read() as db:
            saved = db.execute("select value from settings where key = ?", (key,)).fetchone()
        if saved:
            return "saved", _convert(setting, json.loads(saved[0]), key)
        return "default", setting.default

    def get(self, key: str, case: Case | None = None) -> Any:
        return self._lookup(self._setting(key), case)[1]

    def origin(self, key: str) -> str:
        return self._lookup(self._setting(key), None)[0]

    def save(self, key: str, value: object) -> None:
        setting = self._setting(key)
        with self._store.write() as db:
            db.execute("delete from settings where key = ?", (key,))
            if value is not None:
                checked = json.dumps(_convert(setting, value, key))
                db.execute("insert into settings values (?, ?)", (key, checked))

    def placeholders(self, manifest: Manifest, case: Case) -> dict[str, str]:
        """The values of `${device}` and `${settings.ID}` for one case."""
        values = {"device": case.device}
        for each in manifest.settings:
            setting = _package_setting(manifest, each)
            layer, value = self._lookup(setting, case)
            if each.required and layer == "case":
                # Required settings are a package's scope, such as its folder or its commands.
                granted_in, granted = self._lookup(setting, None)
                if granted_in != "default" and granted != value:
                    raise InputError(
                        f"{setting.key} is fixed at {granted!r} ({granted_in}), so a case cannot "
                        "change it; unset it there to leave it to the cases"
                    )
            text = "" if layer == "default" and each.default in (None, "") else as_text(value)
            if each.required and not text:
                raise InputError(
                    f"{manifest.id} needs its setting '{each.id}' ({each.label}); run "
                    f"`artemis config set {setting.key} VALUE`"
                )
            values[f"settings.{each.id}"] = text
        return values

    def apps(self, case: Case) -> dict[str, Sequence[str]]:
        return {**json.loads(self.get("run.apps", case)), **case.apps}


def _package_setting(manifest: Manifest, setting: PackageSetting) -> Setting:
    kind = SETTING_TYPES[setting.type]
    default = kind(setting.default) if setting.default else kind()
    return Setting(f"packages.{manifest.id}.{setting.id}", default, setting.label)


def _convert(setting: Setting, value: Any, where: str) -> Any:
    converted = _typed(setting, value, where)
    if expected := setting.check(converted):
        # Not quoted, because an address is often refused for the password in it.
        raise InputError([Problem(where, f"must be {expected}")])
    return converted


def _typed(setting: Setting, value: Any, where: str) -> Any:
    def refuse(expected: str) -> InputError:
        return InputError([Problem(where, f"must be {expected}, not {value!r}")])

    kind = type(setting.default)
    if kind is bool:
        if str(value).strip().lower() not in _TRUTH:
            raise refuse("true or false")
        return _TRUTH[str(value).strip().lower()]
    if kind is str:
        text = os.fspath(value) if isinstance(value, os.PathLike) else value
        if not isinstance(text, str) or (setting.choices and text not in setting.choices):
            raise refuse(f"one of {', '.join(setting.choices)}" if setting.choices else "text")
        return text
    try:
        number: Any = kind(str(value))
    except ValueError:
        raise refuse("a whole number" if kind is int else "a number") from None
    if not math.isfinite(float(str(number))) or abs(number) > 2**53:
        raise refuse("a number of ordinary size")
    if setting.minimum is not None and number < setting.minimum:
        raise refuse(f"at least {setting.minimum}")
    return number
