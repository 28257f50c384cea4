"""Catalogs of packages: reading them, installing from them and publishing them."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Literal, Protocol

from attrs import frozen

from artemis_hookspecs.errors import Problem
from artemis_hookspecs.manifest import Manifest, Package
from artemis_hookspecs.packages import Grant

__all__ = [
    "Catalog",
    "CatalogEntry",
    "Market",
    "MarketListing",
    "Offer",
    "Publisher",
    "Release",
    "Update",
    "Verification",
]


@frozen
class Verification:
    """The platforms on which a version was really run, and which checks were and were not made."""

    platforms: tuple[str, ...] = ()
    verified: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()


@frozen
class CatalogEntry:
    """One version: its plugin.json, and the HTTPS address, SHA-256 and size of its ZIP."""

    manifest: Manifest
    url: str
    sha256: str
    size: int
    preview: bool = False
    verification: Verification = Verification()


@frozen
class Catalog:
    """An index of packages. Its schema_version, from 2 to 5, is its channel."""

    schema_version: int
    plugins: tuple[CatalogEntry, ...]


@frozen
class Offer:
    """A catalog's entry as it stands for this host.

    `recommended` marks the version that installing or updating takes when none is named.
    `asks` is what it would be granted beyond the enabled version, if there is one.
    """

    entry: CatalogEntry
    state: Literal["available", "update", "installed", "other_host", "other_platform"]
    recommended: bool
    asks: tuple[Grant, ...] = ()


@frozen
class MarketListing:
    """The catalog at `address`, by id and newest first. `problems` names its bad entries."""

    address: str
    schema_version: int
    offers: tuple[Offer, ...]
    problems: tuple[Problem, ...]


@frozen
class Update:
    """`package` is installed. If it `asks` for more, `previous` stays enabled in its place."""

    previous: Package
    package: Package
    asks: tuple[Grant, ...]


class Market(Protocol):
    """Reads catalogs and installs from them. Provided by the `market` plugin.

    `catalog` is an address to use in place of the configured one. A refusal is a `CodedConflict`
    whose code is one of `no_catalog`, `insecure`, `unreachable`, `untrusted`, `cut_off`,
    `too_large`, `bad_catalog`, `incompatible`, `wrong_hash`, `other_content` or `version_exists`.
    """

    def address(self) -> str:
        """The catalog that the settings select, or empty."""

    def browse(self, catalog: str = "") -> MarketListing: ...

    def install(self, package_id: str, version: str | None = None, catalog: str = "") -> Package:
        """Download, check and store a version. It stays disabled."""

    def update(self, package_id: str, version: str | None = None, catalog: str = "") -> Update:
        """Install a version and, unless it asks for more, let it replace the enabled one."""

    def asks(self, package: Package) -> tuple[Grant, ...]:
        """What a version would be granted beyond the enabled one, if there is one.

        That includes its `origin`, if it came from a market that the enabled one did not.
        """

    def download(self, url: str, sha256: str, size: int) -> AbstractContextManager[IO[bytes]]:
        """A nameless temporary file with exactly these bytes, fetched over HTTPS."""


@frozen
class Release:
    """A published version, the folder that holds its files, and the indexes that list it."""

    entry: CatalogEntry
    tag: str
    folder: Path
    indexes: tuple[str, ...]


class Publisher(Protocol):
    """Writes a market as a static folder. Provided by the `publish` plugin."""

    def verification(self, package: Package) -> Verification:
        """What a package's record proves.

        Raises `InputError` if it has none, or one of other content or with a failed check.
        """

    def publish(
        self,
        sources: Iterable[str | Path],
        site: str | Path,
        base_url: str,
        *,
        preview: bool = False,
        online: bool = False,
        tag: str = "",
    ) -> Sequence[Release]:
        """Release folders or ZIPs into `site`, read them back, and only then list them.

        With `online` they are also read back from `base_url`. A `tag` must be `ID-vVERSION`.
        """

    def delist(
        self, site: str | Path, package_id: str, version: str | None = None
    ) -> Sequence[str]:
        """Take one version or all out of the indexes, and name those. The files stay."""
