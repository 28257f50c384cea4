"""Which market a package came from. An id alone does not say whose package it is."""

from pathlib import Path

from artemis_builtins.market.addresses import shown
from artemis_hookspecs import Grant, Manifest, Package, grants

FOLDER = "market"


def market_of(catalog: str) -> str:
    """The catalogs of one folder are the channels of one market."""
    folder = shown(catalog).rpartition("/")[0]
    return shown(catalog) if folder == "https:/" else folder


class Origins:
    """One file for each content. If it is lost, the next update only waits for a grant."""

    def __init__(self, home: Path) -> None:
        self._folder = home / FOLDER

    def note(self, package: Package, market: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / package.digest).write_text(market, "utf-8")

    def of(self, package: Package) -> str:
        try:
            return (self._folder / package.digest).read_text("utf-8", "replace")
        except FileNotFoundError:
            return ""

    def asks(self, manifest: Manifest, market: str, enabled: Package | None) -> tuple[Grant, ...]:
        if enabled is None:
            return ()
        moved = [Grant("origin", market)] if market and market != self.of(enabled) else []
        return (*moved, *grants(manifest, beyond=enabled.manifest))
