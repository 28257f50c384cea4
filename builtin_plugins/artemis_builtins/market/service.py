"""The `Market` service."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

from attrs import evolve
from packaging.version import Version

from artemis_builtins.market import addresses, catalog
from artemis_builtins.market.fetching import fetch
from artemis_builtins.market.offers import in_use, offers, version_of
from artemis_builtins.market.origins import Origins, market_of
from artemis_hookspecs import (
    COMPATIBILITY_VERSION,
    CodedConflict,
    Grant,
    HostAPI,
    MarketListing,
    NotFoundError,
    Offer,
    Package,
    StoreError,
    Update,
)


class CatalogMarket:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._origins = host, Origins(host.home)

    def address(self) -> str:
        return self._selected(self._host.settings.get("market.address"))

    def _selected(self, address: str) -> str:
        return addresses.selected(address, self._host.settings.get("market.official_base"))

    def browse(self, catalog: str = "") -> MarketListing:
        if not (address := self._selected(catalog) if catalog else self.address()):
            advice = "name its catalog with `artemis config set market.address https://...`"
            raise CodedConflict("no_catalog", f"no market is set; {advice}")
        return self._listing(address)

    def _listing(self, address: str) -> MarketListing:
        content, packages, where = bytearray(), self._host.packages, addresses.shown(address)
        fetch(self._host.settings, address, catalog.MOST_BYTES, content.extend)
        found, problems = catalog.read(bytes(content), where, packages)
        held, market = packages.list(), market_of(where)
        enabled = {each.id: each for each in held if each.enabled}
        standing = (
            evolve(offer, asks=self._origins.asks(manifest, market, enabled.get(manifest.id)))
            for offer in offers(found.plugins, held)
            for manifest in [offer.entry.manifest]
        )
        return MarketListing(where, found.schema_version, (*standing,), (*problems,))

    def install(self, package_id: str, version: str | None = None, catalog: str = "") -> Package:
        listing = self.browse(catalog)
        return self._install(listing, choose(listing, package_id, version))

    def _install(self, listing: MarketListing, offer: Offer) -> Package:
        entry = offer.entry
        if reason := misfit(offer):
            name = f"{entry.manifest.id} {entry.manifest.version}"
            raise CodedConflict("incompatible", f"{name} cannot be installed: it {reason}")
        with self.download(entry.url, entry.sha256, entry.size) as archive:
            package = self._host.packages.install(archive, manifest=entry.manifest)
            self._origins.note(package, market_of(listing.address))
        return package

    def update(self, package_id: str, version: str | None = None, catalog: str = "") -> Update:
        packages = self._host.packages
        previous = in_use(packages.versions(package_id))
        offer = choose(listing := self.browse(catalog), package_id, version)
        if version is None and not (
            offer.recommended and version_of(offer.entry) > version_of(previous)
        ):
            return Update(previous, previous, ())
        package = self._install(listing, offer)
        # Someone may have disabled or switched it during the download.
        granted = in_use(packages.versions(package_id))
        if not granted.enabled:
            return Update(previous, package, ())
        if asks := self._origins.asks(package.manifest, market_of(listing.address), granted):
            return Update(granted, package, asks)
        package = packages.enable(package_id, package.manifest.version, replacing=granted.pin)
        return Update(granted, package, ())

    def asks(self, package: Package) -> tuple[Grant, ...]:
        enabled = self._host.packages.enabled_version(package.id)
        return self._origins.asks(package.manifest, self._origins.of(package), enabled)

    @contextmanager
    def download(self, url: str, sha256: str, size: int) -> Iterator[IO[bytes]]:
        try:
            # With no name it cannot outlive this process, however that ends.
            with TemporaryFile(dir=self._host.home) as file:
                received = fetch(self._host.settings, url, size, file.write)
                file.seek(0)
                _check(addresses.shown(url), file, received, sha256, size)
                file.seek(0)
                yield file
        except OSError as error:
            why = f"cannot keep a download in {self._host.home}: {error.strerror}"
            raise StoreError(f"{why}. Check that its disk has room.") from error


def _check(where: str, file: IO[bytes], received: int, sha256: str, size: int) -> None:
    if received < size:
        why = f"ended after {received:,} of {size:,} bytes; try again"
        raise CodedConflict("cut_off", f"{where} {why}")
    found = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
    if found != sha256:
        why = f"has the SHA-256 {found}, not {sha256}; tell its publisher"
        raise CodedConflict("wrong_hash", f"{where} {why}")


def choose(listing: MarketListing, package_id: str, version: str | None) -> Offer:
    """The version named; or the recommended one, else the newest."""
    listed = [each for each in listing.offers if each.entry.manifest.id == package_id]
    fitting = [each for each in listed if version is None or _is(each, version)]
    if fitting:
        return max(fitting, key=lambda each: (each.recommended, not misfit(each)))
    wanted = f"{package_id} {version or ''}".strip()
    known = ", ".join(each.entry.manifest.version for each in listed)
    hint = f", only {known}" if listed else "; see `artemis market list`"
    faults = [each for each in listing.problems if f"{package_id} " in each.where]
    raise NotFoundError(
        "\n".join([f"{listing.address} does not offer {wanted}{hint}", *map(str, faults)])
    )


def misfit(offer: Offer) -> str:
    manifest = offer.entry.manifest
    return {
        "other_host": f"needs ARTEMIS {manifest.artemis_version}, and this host's package "
        f"contract is {COMPATIBILITY_VERSION}",
        "other_platform": f"is for {', '.join(manifest.platforms)}, and this is {sys.platform}",
    }.get(offer.state, "")


def _is(offer: Offer, version: str) -> bool:
    try:
        return version_of(offer.entry) == Version(version)
    except ValueError:
        return False
