"""Offers the `http` package: requests to declared base addresses."""

from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import Case, HostAPI, Resource, hookimpl

RESOURCE = "http:service"


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).parent / "package"]


@hookimpl
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    """Tasks compete for the servers themselves, however their settings spell them."""
    if name != RESOURCE:
        return None
    from artemis_builtins.http.addresses import Addresses

    addresses = Addresses(host.settings.get("packages.http.base_urls", case))
    return Resource(f"api:{','.join(addresses.servers)}")
