"""Commands that run, list and control tasks."""

from collections.abc import Iterable

from artemis_builtins.cli_tasks import controlling, listing, running
from artemis_builtins.cli_tasks.progress import TerminalProgress
from artemis_hookspecs import Command, Progress, Service, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [*running.COMMANDS, *listing.COMMANDS, *controlling.COMMANDS]


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Progress, TerminalProgress)]
