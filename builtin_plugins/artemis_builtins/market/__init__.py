"""Reads catalogs of packages over HTTPS, and installs and updates from them."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path

from artemis_hookspecs import N_, Command, HostAPI, Invocation, Market, Service, Setting, hookimpl


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    for key, about in (
        ("market.address", N_("The HTTPS address of the market's catalog")),
        ("market.official_base", N_("The HTTPS folder that holds the official catalogs")),
    ):
        yield Setting(key, "", about, check=_check_address, per_case=False)
    yield Setting(
        "market.ca_file",
        "",
        N_("A PEM file of certificates to trust for the market, besides the system's"),
        check=_check_path,
        per_case=False,
    )
    yield Setting(
        "market.timeout", 30.0, N_("Seconds to wait for the market"), minimum=0.01, per_case=False
    )


@hookimpl
def artemis_services() -> Iterable[Service]:
    yield Service(Market, _market)


@hookimpl
def artemis_backup_folders() -> Iterable[str]:
    from artemis_builtins.market.origins import FOLDER

    yield FOLDER


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    yield Path(__file__).with_name("locale")


@hookimpl
def artemis_commands() -> Iterable[Command]:
    yield Command("market", "Install from a catalog, or publish one")
    yield Command("market list", "List a catalog's packages", _later("listing"), _search)
    yield Command("market show", "Show what a version asks for and proves", _later("show"), _entry)
    yield Command("market install", "Install a package, disabled", _later("install"), _entry)
    yield Command("market update", "Update installed packages", _later("update"), _any_entry)


def _check_address(address: str) -> str | None:
    if not address:
        return None
    from artemis_builtins.market.addresses import is_secure

    return None if is_secure(address) else "an https:// address with no user name or password"


def _check_path(path: str) -> str | None:
    return None if not path or Path(path).is_absolute() else "the file's whole path"


def _market(host: HostAPI) -> Market:
    from artemis_builtins.market.service import CatalogMarket

    return CatalogMarket(host)


def _later(name: str) -> Callable[[Invocation], int | None]:
    def run(invocation: Invocation) -> int | None:
        from artemis_builtins.market import commands

        status: int | None = getattr(commands, name)(invocation)
        return status

    return run


def _catalog(parser: ArgumentParser) -> None:
    parser.add_argument("--catalog", default="", metavar="URL", help="default: market.address")


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", default="", help="part of an id, name or description")
    _catalog(parser)


def _version(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--version", dest="package_version", metavar="V", help="default: the recommended one"
    )
    _catalog(parser)


def _entry(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID")
    _version(parser)


def _any_entry(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="default: every enabled package")
    _version(parser)
