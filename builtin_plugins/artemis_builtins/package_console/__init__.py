"""The console's Plugins pages: installed packages, the market, and installing a folder or ZIP."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from artemis_builtins.package_console.uploads import Uploads
from artemis_hookspecs import N_, Console, HostAPI, NavigationLink, Service, hookimpl

if TYPE_CHECKING:
    from starlette.routing import BaseRoute


@hookimpl
def artemis_services() -> Iterable[Service]:
    yield Service(Uploads, lambda host: Uploads(host.home))


@hookimpl
def artemis_catalogs() -> Iterable[Path]:
    yield Path(__file__).with_name("locale")


@hookimpl
def artemis_navigation() -> Iterable[NavigationLink]:
    yield NavigationLink(N_("Plugins"), "/plugins", 700, role="administrator")


@hookimpl
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    from artemis_builtins.package_console.api import operations
    from artemis_builtins.package_console.pages import PackagePages

    console, pages = host.get(Console), PackagePages(host)
    return [
        console.static("package_console", Path(__file__).with_name("static")),
        console.page("/plugins", pages.installed),
        console.page("/plugins/installed/{package_id}", pages.package),
        console.page("/plugins/market", pages.market),
        console.page("/plugins/market/{package_id}", pages.offer),
        console.page("/plugins/advanced", pages.advanced),
        *map(console.api, operations(host)),
    ]
