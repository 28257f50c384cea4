"""Commands that look after a home: quarantine, deleting, backup and integrity."""

from collections.abc import Iterable

from artemis_builtins.maintenance import keeping, quarantine
from artemis_hookspecs import Command, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [*quarantine.COMMANDS, *keeping.COMMANDS]
