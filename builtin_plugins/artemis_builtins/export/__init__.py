"""Writes a task's or a batch's report to a file, in any format that a plugin offers."""

from artemis_builtins.export import command
from artemis_hookspecs import Command, Exports, HostAPI, Service, hookimpl


@hookimpl
def artemis_services() -> list[Service]:
    def build(host: HostAPI) -> Exports:
        from artemis_builtins.export.exporter import Exporter

        return Exporter(host)

    return [Service(Exports, build)]


@hookimpl
def artemis_commands() -> list[Command]:
    return [Command("export", "Write a task's or a batch's report", command.run, command.arguments)]
