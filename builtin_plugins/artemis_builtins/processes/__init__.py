"""Child processes that cannot outlive their task or the host."""

import sys
from collections.abc import Iterable

from artemis_hookspecs import HostAPI, Processes, Service, hookimpl


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Processes, _build)]


def _build(_host: HostAPI) -> Processes:
    if sys.platform == "win32":
        from artemis_builtins.processes.windows import JobProcesses

        return JobProcesses()
    else:  # noqa: RET505 - the type checker only skips another platform's code in a branch
        from artemis_builtins.processes.posix import SupervisedProcesses

        return SupervisedProcesses()
