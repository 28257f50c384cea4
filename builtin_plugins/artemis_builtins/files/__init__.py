"""Offers the `files` package: reading, writing and keeping files under a declared root."""

from collections.abc import Iterable
from pathlib import Path

from artemis_builtins.files.root import declared_root
from artemis_hookspecs import Case, HostAPI, Resource, hookimpl


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).parent / "package"]


@hookimpl
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    """Tasks compete for the folder itself, however their settings spell it."""
    if name != "files:root":
        return None
    return Resource(f"file:{declared_root(host.settings.get('packages.files.root', case))}")
