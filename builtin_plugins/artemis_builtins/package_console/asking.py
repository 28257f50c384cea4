"""What a version asks for beyond the enabled one, with or without the `market` plugin."""

from collections.abc import Sequence

from artemis_hookspecs import Grant, HostAPI, Market, Package, UnavailableError, grants


def asks(host: HostAPI, package: Package) -> Sequence[Grant]:
    if not (enabled := host.packages.enabled_version(package.id)):
        return grants(package.manifest)
    try:
        return host.get(Market).asks(package)
    except UnavailableError:
        return grants(package.manifest, beyond=enabled.manifest)
