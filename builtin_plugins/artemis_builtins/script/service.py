"""The `Scripts` service."""

from collections.abc import Mapping, Sequence

from artemis_builtins.script.devices import apps_of, device_of
from artemis_builtins.script.prepare import prepare
from artemis_builtins.script.schema import DEVICES
from artemis_builtins.script.stage import Stage
from artemis_builtins.script.writing import case_file
from artemis_hookspecs import Assess, Case, HostAPI, Run


class ScriptService:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def devices(self) -> Mapping[str, str]:
        return dict(DEVICES)

    def device_of(self, case: Case) -> str:
        return device_of(self._host, case)

    def apps(self, case: Case) -> Mapping[str, Sequence[str]]:
        return apps_of(self._host, case)

    def prepare(self, case: Case) -> Case:
        return prepare(self._host, case)

    def stage(self, run: Run, assess: Assess | None = None) -> Stage:
        return Stage(run, assess)

    def case_file(self, cases: Sequence[Case]) -> str:
        return case_file(cases)
