"""Which packages a home offers, and why others that it should offer are left out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import evolve

from artemis_hookspecs import InputError, Package, PackageFault, Pin, hooks
from artemis_host import package_files
from artemis_host.plugins import Plugins
from artemis_host.store import Store
from artemis_host.vetting import Vetting, located

Grants = set[tuple[str, str, bool]]


class Contents(NamedTuple):
    packages: Sequence[Package]
    faults: Sequence[PackageFault]


class PackageListing:
    def __init__(
        self, store: Store, plugins: Plugins, vetting: Vetting, pinned: Callable[[Pin], Package]
    ) -> None:
        self._store, self._plugins, self._vetting, self._pinned = store, plugins, vetting, pinned
        self._last: tuple[object, Contents] = None, Contents((), ())

    def read(self) -> Contents:
        with self._store.read() as db:
            pins = {Pin(*row) for row in db.execute("select * from packages")}
            grants: Grants = {(*row,) for row in db.execute("select * from enabled_packages")}
        state, contents = self._last
        if state != (pins, grants):
            installed = self._installed(pins, grants)
            contents = Contents(
                self._merged(installed.packages, grants),
                [*installed.faults, *self.bundled.faults, *self._withdrawn(grants)],
            )
            # Only sound packages count as read, so a damaged one is tried again each time.
            self._last = ({each.pin for each in installed.packages}, grants), contents
        return contents

    @cached_property
    def bundled(self) -> Contents:
        offers: dict[str, list[tuple[str, Package]]] = {}
        faults = []
        for offer in self._plugins.collect(hooks.artemis_packages):
            try:
                with located(offer.value / "plugin.json"):
                    manifest = self._vetting.identify(offer.value)
                digest = package_files.digest(offer.value)
            except (InputError, OSError) as error:
                problem = f"plugin '{offer.plugin}' bundles an unreadable package: {error}"
                faults.append(PackageFault("", problem, "Install that extension again"))
            else:
                package = Package(manifest, digest, offer.value, bundled=True)
                offers.setdefault(package.id, []).append((offer.plugin, package))
        for name, rivals in offers.items():
            if len(rivals) > 1:
                plugins = " and ".join(f"'{plugin}'" for plugin, _ in rivals)
                problem = f"the plugins {plugins} each bundle '{name}'"
                faults.append(PackageFault(name, problem, "Leave one out with --disable"))
        return Contents([each[0][1] for each in offers.values() if len(each) == 1], faults)

    def _installed(self, pins: set[Pin], grants: Grants) -> Contents:
        packages, faults = [], []
        for pin in sorted(pins, key=lambda pin: (pin.id, pin.version)):
            try:
                packages.append(self._pinned(pin))
            except InputError as error:
                # Another process may have uninstalled it since the rows were read.
                if self._store.value("select count(*) from packages where digest = ?", pin.digest):
                    removal = f"artemis plugin uninstall {pin.id} --version {pin.version}"
                    problem = f"{pin.id} {pin.version} is damaged: {error}"
                    remedy = f"Install it again, or run `{removal}`"
                    enabled = (pin.id, pin.version, False) in grants
                    faults.append(PackageFault(pin.id, problem, remedy, enabled))
        return Contents(packages, faults)

    def _withdrawn(self, grants: Grants) -> Iterator[PackageFault]:
        offered = {each.id for each in self.bundled.packages}
        for name in sorted({name for name, _, bundled in grants if bundled} - offered):
            problem = f"{name} is enabled, but no loaded extension offers it"
            remedy = f"Bring its extension back, or run `artemis plugin disable {name}`"
            yield PackageFault(name, problem, remedy, enabled=True)

    def _merged(self, installed: Sequence[Package], grants: Grants) -> Sequence[Package]:
        from packaging.version import Version

        def release(package: Package) -> tuple[str, Version]:
            return package.id, Version(package.manifest.version)

        def is_enabled(package: Package) -> bool:
            # A bundled package follows its extension, which the user upgrades with pip.
            return any(
                (granted, bundled) == (package.id, package.bundled)
                and (bundled or version == package.manifest.version)
                for granted, version, bundled in grants
            )

        held = set(map(release, installed))
        offered = [p for p in self.bundled.packages if is_enabled(p) or release(p) not in held]
        return sorted(
            (evolve(each, enabled=is_enabled(each)) for each in (*installed, *offered)), key=release
        )
