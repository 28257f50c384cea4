"""What a version asks for beyond the enabled one, with or without the `market` plugin."""

from collections.abc import Sequence

from artemis_hookspecs import Grant, HostAPI, Market, Package, UnavailableError, grants


def enabled_version(host: HostAPI, package_id: str) -> Package | None:
    return next((each for each in host.packages.enabled() if each.id == package_id), None)


def asks(host: HostAPI, package: Package) -> Sequence[Grant]:
    if not (enabled := enabled_version(host, package.id)):
        return grants(package.manifest)
    try:
        return host.get(Market).asks(package)
    except UnavailableError:
        return grants(package.manifest, beyond=enabled.manifest)
