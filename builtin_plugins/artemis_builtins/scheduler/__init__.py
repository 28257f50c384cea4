"""Runs a batch's tasks: in parallel on different resources, in order on the same one."""

from collections.abc import Iterable

from artemis_hookspecs import HostAPI, Scheduler, Service, Setting, hookimpl, hooks


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [Setting("run.parallel", 4, "Tasks on different resources at once", minimum=1)]


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Scheduler, _build)]


def _build(host: HostAPI) -> Scheduler:
    from artemis_builtins.scheduler.service import ThreadScheduler

    return host.first(hooks.artemis_scheduler, host) or ThreadScheduler(host)
