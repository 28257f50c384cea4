"""Gives a running test the devices and tools that it asks for."""

import os
from typing import TYPE_CHECKING

from attrs import evolve

from artemis_hookspecs import ArtemisError, Case, HostAPI, Performed, Scripts, Stage, TaskLog
from pytest_artemis.cases import RUNNER
from pytest_artemis.device import StepFailed

if TYPE_CHECKING:
    from pytest_artemis.fixture import Needs


class Driver:
    def __init__(self, host: HostAPI, *, record: bool) -> None:
        self._host = host
        self._settings = {"recording.enabled": True} if record else {}

    def with_options(self, case: Case) -> Case:
        return evolve(case, settings={**case.settings, **self._settings})

    def stage(self, log: TaskLog, device: str, needs: "Needs") -> Stage:
        __tracebackhide__ = True
        case = Case(
            log.id,
            "",
            mode=RUNNER,
            device=device,
            plugins=needs.get("plugins", ()),
            secrets=needs.get("secrets", ()),
            apps={name: _words(name, line) for name, line in needs.get("apps", {}).items()},
            settings={
                key: os.fspath(value) if isinstance(value, os.PathLike) else value
                for key, value in needs.get("settings", {}).items()
            },
        )
        try:
            scripts = self._host.get(Scripts)
            if device:
                package = scripts.devices()[scripts.device_of(case)]
                case = evolve(case, plugins=(package, *case.plugins))
            return scripts.stage(log.drive(self.with_options(case)))
        except ArtemisError as error:
            refusal = Performed(title=device or "using tools", ending="blocked", reason=str(error))
            raise StepFailed(refusal) from None


def _words(app: str, line: object) -> list[str]:
    __tracebackhide__ = True
    if not isinstance(line, list | tuple) or not line:
        raise TypeError(f"the app '{app}' must be a list: a program, then its arguments")
    return [str(word) for word in line]
