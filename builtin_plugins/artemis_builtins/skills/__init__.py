"""Refuses a package whose Skills need something that is missing, and names it."""

from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import HostAPI, Manifest, Problem, hookimpl


@hookimpl
def artemis_validate_manifest(host: HostAPI, manifest: Manifest, folder: Path) -> Iterable[Problem]:
    from artemis_builtins.skills.requirements import unmet, unreadable

    return [*unreadable(manifest, folder), *unmet(host, manifest)]
