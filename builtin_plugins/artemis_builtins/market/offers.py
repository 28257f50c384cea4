"""How a catalog's entries stand beside this host and its packages."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from artemis_hookspecs import COMPATIBILITY_VERSION, CatalogEntry, Offer, Package


def offers(entries: Iterable[CatalogEntry], packages: Sequence[Package]) -> Iterator[Offer]:
    newest_first = sorted(entries, key=version_of, reverse=True)
    by_id = sorted(newest_first, key=lambda entry: entry.manifest.id)
    for package_id, group in groupby(by_id, lambda entry: entry.manifest.id):
        yield from _of_one([*group], [each for each in packages if each.id == package_id])


def in_use(versions: Sequence[Package]) -> Package:
    """The version that an update starts from: the enabled one, or else the newest."""
    return next((each for each in versions if each.enabled), versions[-1])


def version_of(item: CatalogEntry | Package) -> Version:
    return Version(item.manifest.version)


def _of_one(entries: Sequence[CatalogEntry], held: Sequence[Package]) -> Iterator[Offer]:
    current = version_of(in_use(held)) if held else None
    fitting = [
        entry
        for entry in entries
        if not _misfit(entry) and (current is None or version_of(entry) >= current)
    ]
    # A preview is taken unasked only where nothing else would do.
    stable_in_use = current is not None and not any(
        entry.preview and version_of(entry) == current for entry in entries
    )
    stable = [entry for entry in fitting if not entry.preview]
    best = next(iter(stable if stable or stable_in_use else fitting), None)
    for entry in entries:
        state: Literal["available", "update", "installed"] = "available"
        if any(version_of(each) == version_of(entry) for each in held):
            state = "installed"
        elif current is not None and version_of(entry) > current:
            state = "update"
        yield Offer(entry, _misfit(entry) or state, entry is best)


def _misfit(entry: CatalogEntry) -> Literal["other_host", "other_platform"] | None:
    if COMPATIBILITY_VERSION not in SpecifierSet(entry.manifest.artemis_version):
        return "other_host"
    return None if sys.platform in entry.manifest.platforms else "other_platform"
