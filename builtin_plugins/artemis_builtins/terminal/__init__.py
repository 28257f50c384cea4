"""Offers the `terminal` package: declared commands, run without a shell in a declared folder."""

from collections.abc import Iterable
from pathlib import Path

from artemis_builtins.terminal.boundary import declared_commands, declared_folder
from artemis_hookspecs import Case, HostAPI, Resource, hookimpl


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).parent / "package"]


@hookimpl
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    """Tasks compete for the working folder. Bad settings refuse the case before it is stored."""
    if name != "terminal:cwd":
        return None
    folder = declared_folder(host.settings.get("packages.terminal.cwd", case))
    declared_commands(host.settings.get("packages.terminal.commands", case))
    return Resource(f"terminal:{folder}")
