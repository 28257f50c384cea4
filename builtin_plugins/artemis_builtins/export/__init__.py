"""Writes a task's or a batch's report to a file, in any format that a plugin offers."""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from artemis_builtins.export import command
from artemis_builtins.export.cache import SIZE_SETTING, Cache
from artemis_builtins.export.jobs import Jobs
from artemis_hookspecs import Command, Console, Event, Exports, HostAPI, Service, Setting, hookimpl

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@hookimpl
def artemis_settings() -> list[Setting]:
    about = "Megabytes of downloaded reports to keep. The latest is kept whatever its size."
    return [Setting(SIZE_SETTING, 2000, about, minimum=0)]


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_services() -> list[Service]:
    def build(host: HostAPI) -> Exports:
        from artemis_builtins.export.exporter import Exporter

        return Exporter(host)

    return [Service(Exports, build), Service(Jobs, Jobs)]


@hookimpl
def artemis_commands() -> list[Command]:
    return [Command("export", "Write a task's or a batch's report", command.run, command.arguments)]


@hookimpl
def artemis_routes(host: HostAPI) -> list["BaseRoute"]:
    from artemis_builtins.export.api import operations

    return [host.get(Console).api(evolve(it, role="viewer")) for it in operations(host)]


@hookimpl
def artemis_event(host: HostAPI, event: Event) -> None:
    if event.kind == "task.deleted":
        Cache(host).forget(event.task_id)
