"""What each of the Plugins pages is drawn from."""

import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from attrs import frozen

from artemis_builtins.package_console.asking import asks
from artemis_hookspecs import (
    COMPATIBILITY_VERSION,
    CodedConflict,
    HostAPI,
    InputError,
    Market,
    MarketListing,
    NotFoundError,
    Offer,
    Package,
    PackageSetting,
    Page,
    Publisher,
    UnavailableError,
    Verification,
    grants,
)

_TEMPLATES = Path(__file__).with_name("templates")


@frozen
class SettingField:
    """`origin` is empty, and `fault` says why, if the stored value no longer fits."""

    declared: PackageSetting
    key: str
    value: str
    origin: str
    fault: str = ""


@frozen
class Installed:
    """One package: the version in use or else the newest, and all of them, newest first."""

    package: Package
    versions: Sequence[Package]
    unset: int
    """How many required settings and secrets have no value."""


class PackagePages:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._packages = host, host.packages

    def installed(self, page: Page) -> str:
        groups = groupby(self._packages.list(), lambda package: package.id)
        entries = [self._installed([*versions]) for _, versions in groups]
        entries.sort(key=lambda each: (not each.package.enabled, each.package.bundled))
        return self._render(page, "installed.html", entries=entries, faults=self._packages.faults())

    def _installed(self, versions: Sequence[Package]) -> Installed:
        package = next((each for each in versions if each.enabled), versions[-1])
        given = self._packages.secrets_set(package.id)
        unset = sum(each.declared.required and not each.value for each in self._fields(package))
        unset += sum(each.required and each.id not in given for each in package.manifest.secrets)
        return Installed(package, versions[::-1], unset)

    def package(self, page: Page) -> str:
        package_id = page.request.path_params["package_id"]
        entry = self._installed(self._packages.versions(package_id))
        version = page.request.query_params.get("version") or entry.package.manifest.version
        package = self._packages.version(package_id, version)
        return self._render(
            page,
            "package.html",
            package=package,
            versions=entry.versions,
            enabled=self._packages.enabled_version(package_id),
            asks=asks(self._host, package),
            fields=self._fields(package),
            secrets_set=self._packages.secrets_set(package_id),
            verification=self._verification(package),
        )

    def market(self, page: Page) -> str:
        listing, refusal = self._browse()
        groups = groupby(listing.offers if listing else (), lambda offer: offer.entry.manifest.id)
        offers = [_foremost([*versions]) for _, versions in groups]
        return self._render(
            page,
            "market.html",
            listing=listing,
            refusal=refusal,
            offers=sorted(offers, key=lambda each: (not _fits(each), each.state != "update")),
        )

    def offer(self, page: Page) -> str:
        listing, _ = self._browse()
        if listing is None:
            return self.market(page)
        package_id, asked = page.request.path_params["package_id"], page.request.query_params
        versions = [each for each in listing.offers if each.entry.manifest.id == package_id]
        if not versions:
            raise NotFoundError(f"the market does not offer {package_id}")
        named = [each for each in versions if each.entry.manifest.version == asked.get("version")]
        return self._render(
            page,
            "offer.html",
            offer=_foremost(named or versions),
            versions=versions,
            enabled=self._packages.enabled_version(package_id),
        )

    def advanced(self, page: Page) -> str:
        return self._render(page, "advanced.html")

    def _browse(self) -> tuple[MarketListing | None, CodedConflict | None]:
        try:
            return self._host.get(Market).browse(), None
        except CodedConflict as refusal:
            return None, refusal

    def _fields(self, package: Package) -> list[SettingField]:
        return [self._field(package, declared) for declared in package.manifest.settings]

    def _field(self, package: Package, declared: PackageSetting) -> SettingField:
        key, settings = f"packages.{package.id}.{declared.id}", self._host.settings
        try:
            value, origin = settings.get(key), settings.origin(key)
        except InputError as error:
            return SettingField(declared, key, "", "", str(error))
        if origin == "default":
            value = "" if declared.default is None else declared.default
        text = str(value).lower() if isinstance(value, bool) else str(value)
        return SettingField(declared, key, text, origin)

    def _verification(self, package: Package) -> Verification:
        try:
            return self._host.get(Publisher).verification(package)
        except (InputError, UnavailableError):
            return Verification()

    def _market_address(self) -> str | None:
        """None if this host has no market at all."""
        try:
            return self._host.get(Market).address()
        except UnavailableError:
            return None

    def _render(self, page: Page, template: str, **context: object) -> str:
        return page.render(
            _TEMPLATES / template,
            folder=str(_TEMPLATES),
            grants=grants,
            platform=sys.platform,
            contract=COMPATIBILITY_VERSION,
            market_address=self._market_address(),
            settings=self._host.settings,
            **context,
        )


def _foremost(versions: Sequence[Offer]) -> Offer:
    return max(versions, key=lambda each: (each.recommended, _fits(each)))


def _fits(offer: Offer) -> bool:
    return not offer.state.startswith("other")
