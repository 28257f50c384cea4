"""Installs, enables and pins packages. A stored package is named by its content and immutable."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING

from attrs import evolve

from artemis_hookspecs import (
    CodedConflict,
    ConflictError,
    HostAPI,
    InputError,
    Manifest,
    NotFoundError,
    Package,
    PackageSource,
    Pin,
    PluginError,
    StoreError,
    hooks,
)
from artemis_host import package_files
from artemis_host.plugins import Plugins
from artemis_host.secrets import SecretFile
from artemis_host.spelling import suggest
from artemis_host.store import Store
from artemis_host.vetting import Vetting, check_expected, check_platform, located

if TYPE_CHECKING:
    from artemis_host.strict import StrictReader


class PackageStore:
    def __init__(self, host: HostAPI, store: Store, plugins: Plugins) -> None:
        self._store, self._plugins, self._vetting = store, plugins, Vetting(host, plugins)
        self._folder = store.home / "packages"
        self.secrets = SecretFile(store)
        self._manifests: dict[str, Manifest] = {}
        self._listed: tuple[object, Sequence[Package]] = None, ()
        self._sweep()

    @property
    def reader(self) -> "StrictReader":
        return self._vetting.reader

    def read_manifest(self, folder: Path) -> Manifest:
        with located(folder / "plugin.json"):
            return self._vetting.validate(folder)

    def parse_manifest(self, content: bytes) -> Manifest:
        return self._vetting.parse_content(content)

    @contextmanager
    def unpacked(
        self, path: PackageSource, *, any_host: bool = False, durable: bool = False
    ) -> Iterator[Package]:
        with self._staged(path, durable) as staged:
            with located(_name(path) / "plugin.json"):
                manifest = self._vetting.validate(staged, any_host)
            yield Package(manifest, package_files.digest(staged), staged)

    def pack(self, package: Package, destination: Path | IO[bytes]) -> Sequence[str]:
        return package_files.pack(package.path, destination)

    def content_digest(self, package: Package) -> str:
        return package_files.digest(package.path, leaving_out="verification.json")

    def install(
        self, path: PackageSource, *, digest: str | None = None, manifest: Manifest | None = None
    ) -> Package:
        with self.unpacked(path, durable=True) as package:
            check_expected(package, digest, manifest)
            manifest, pin = package.manifest, package.pin
            check_platform(manifest, _name(path))
            self.list()  # Asks plugins for their bundled packages ahead of the transaction.
            with self._store.write() as db:
                for other in self.list():
                    if other.pin == pin:
                        return other
                    if _same_version(other, manifest) and (other.enabled or not other.bundled):
                        raise CodedConflict(
                            "version_exists",
                            f"{pin.id} {pin.version} is already installed with other content. A "
                            "version is never overwritten: give this one a new version number.",
                        )
                self._move_in(package.path, pin)
                db.execute(
                    "insert into packages values (?, ?, ?)", (pin.id, pin.version, pin.digest)
                )
        return self.pinned(pin)

    @contextmanager
    def _staged(self, source: PackageSource, durable: bool) -> Iterator[Path]:
        with self._scratch() as scratch:
            with self._store.explaining(), located(_name(source)):
                source = Path(source) if isinstance(source, str) else source
                package_files.copy(source, scratch / "package", durable=durable)
            yield scratch / "package"

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        """A folder whose lock tells `_sweep` that its owner is alive."""
        folder = self._folder / f".scratch-{uuid.uuid4().hex}"
        with ExitStack() as stack:
            stack.enter_context(self._store.locks.hold(folder.name, 1))
            with self._store.explaining():
                self._folder.mkdir(mode=0o700, exist_ok=True)
                folder.mkdir(mode=0o700)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    def _sweep(self) -> None:
        """Remove what a process left that died while it installed or removed a package."""
        for folder in self._folder.glob(".scratch-*"):
            with suppress(ConflictError, StoreError), self._store.locks.hold(folder.name, 0):
                shutil.rmtree(folder, ignore_errors=True)
                self.remove_unused()

    def _move_in(self, staged: Path, pin: Pin) -> None:
        if not self.place(pin).exists():
            staged.rename(self.place(pin))

    def place(self, pin: Pin) -> Path:
        return self._folder / f"{pin.id}-{pin.digest[:24]}"

    def places(self) -> set[Path]:
        return set(self._folder.glob("*-" + "[0-9a-f]" * 24))

    def keep(self, package: Package) -> None:
        """Make sure that the package's files are in the store. Call it in a write transaction."""
        if not self.place(package.pin).exists():
            if not package.bundled:
                raise ConflictError(f"{package.id} has just been uninstalled")
            with self._staged(package.path, durable=True) as staged:
                self._move_in(staged, package.pin)

    def pinned(self, pin: Pin) -> Package:
        place = self.place(pin)
        if pin.digest not in self._manifests:
            with located(place / "plugin.json"):
                self._manifests[pin.digest] = self._vetting.parse_folder(place)
        return Package(self._manifests[pin.digest], pin.digest, place)

    def find(self, pin: Pin) -> Package:
        for package in self.list():
            if package.pin == pin:
                return package
        if self.place(pin) in self.places() and package_files.digest(self.place(pin)) == pin.digest:
            return self.pinned(pin)
        raise NotFoundError(f"this home does not hold {pin.id} {pin.version} with that digest")

    @cached_property
    def _bundled(self) -> Sequence[Package]:
        found: dict[str, tuple[str, Package]] = {}
        for offer in self._plugins.collect(hooks.artemis_packages):
            try:
                with located(offer.value / "plugin.json"):
                    manifest = self._vetting.parse_folder(offer.value)
            except InputError as error:
                raise PluginError(offer.plugin, str(error)) from error
            if manifest.id in found:
                other = found[manifest.id][0]
                raise PluginError(offer.plugin, f"plugin '{other}' also bundles '{manifest.id}'")
            digest = package_files.digest(offer.value)
            found[manifest.id] = offer.plugin, Package(manifest, digest, offer.value, bundled=True)
        return [package for _, package in found.values()]

    def list(self) -> Sequence[Package]:
        with self._store.read() as db:
            pins = {Pin(*row) for row in db.execute("select * from packages")}
            grants = {(*row,) for row in db.execute("select * from enabled_packages")}
        state, packages = self._listed
        if state != (pins, grants):
            packages = self._listing(installed := [*self._installed(pins)], grants)
            self._listed = ({each.pin for each in installed}, grants), packages
        return [*packages]

    def _installed(self, pins: Iterable[Pin]) -> Iterator[Package]:
        for pin in pins:
            try:
                yield self.pinned(pin)
            except InputError as error:
                # Another process may have uninstalled it since the rows were read.
                if self._store.value("select count(*) from packages where digest = ?", pin.digest):
                    removal = f"artemis plugin uninstall {pin.id} --version {pin.version}"
                    raise InputError(f"{error}\nRun `{removal}`, and install it again") from None

    def _listing(
        self, installed: Sequence[Package], grants: set[tuple[str, str, bool]]
    ) -> Sequence[Package]:
        from packaging.version import Version

        def is_enabled(package: Package) -> bool:
            # A bundled package follows its extension, which the user upgrades with pip.
            return any(
                (granted, bundled) == (package.id, package.bundled)
                and (bundled or version == package.manifest.version)
                for granted, version, bundled in grants
            )

        offered = [
            package
            for package in self._bundled
            if is_enabled(package)
            or not any(_same_version(other, package.manifest) for other in installed)
        ]
        return sorted(
            (evolve(package, enabled=is_enabled(package)) for package in (*installed, *offered)),
            key=lambda package: (package.id, Version(package.manifest.version)),
        )

    def enabled(self) -> Sequence[Package]:
        if not self._store.value("select count(*) from enabled_packages"):
            return []
        return [package for package in self.list() if package.enabled]

    def versions(self, package_id: str) -> Sequence[Package]:
        """Oldest first."""
        packages = self.list()
        if found := [package for package in packages if package.id == package_id]:
            return found
        hint = suggest(package_id, (package.id for package in packages))
        raise NotFoundError(
            f"no package '{package_id}' is installed{hint}; install it with "
            f"`artemis plugin install PATH`, then `artemis plugin enable {package_id}`"
        )

    def version(self, package_id: str, version: str | None = None) -> Package:
        candidates = self.versions(package_id)
        fitting = [each for each in candidates if version in (None, each.manifest.version)]
        if not fitting:
            known = ", ".join(each.manifest.version for each in candidates)
            raise NotFoundError(f"{package_id} has no version {version}, only {known}")
        return fitting[-1]

    def enable(
        self, package_id: str, version: str | None = None, *, replacing: Pin | None = None
    ) -> Package:
        package = self.version(package_id, version)
        check_platform(self.read_manifest(package.path), package.path)
        with self._store.write() as db:
            if self.version(package_id, package.manifest.version).pin != package.pin:
                raise ConflictError(f"{package_id} has just been replaced; look at it again")
            if replacing and replacing not in (each.pin for each in self.enabled()):
                raise ConflictError(f"{package_id} has just been disabled or switched; try again")
            db.execute(
                "insert or replace into enabled_packages values (?, ?, ?)",
                (package_id, package.manifest.version, package.bundled),
            )
        return evolve(package, enabled=True)

    def disable(self, package_id: str) -> None:
        self.versions(package_id)
        with self._store.write() as db:
            db.execute("delete from enabled_packages where id = ?", (package_id,))

    def uninstall(self, package_id: str, version: str | None = None) -> Sequence[str]:
        chosen, values = "id = ? and version = coalesce(?, version)", (package_id, version)
        # A package whose files were damaged cannot be listed, but must be removable.
        if not self._store.value(f"select count(*) from packages where {chosen}", *values):
            self.version(package_id, version)
        bundled = [each for each in self._bundled if version and each.id == package_id]
        with self._store.write() as db:
            rows = db.execute(f"select version from packages where {chosen} order by rowid", values)
            removed = [each for (each,) in rows]
            db.execute(f"delete from packages where {chosen}", values)
            db.execute(f"delete from enabled_packages where {chosen} and not bundled", values)
            # A bundled package's grant names the version of that day, which pip may have changed.
            if not (version and removed):
                db.execute("delete from enabled_packages where id = ? and bundled", (package_id,))
            others = self._store.value("select count(*) from packages where id = ?", package_id)
            if not (others or bundled):
                self._forget_secrets(package_id)
        self.remove_unused()
        return removed

    def _forget_secrets(self, package_id: str) -> None:
        """A later package could take the id; it must not inherit them."""
        if self.secrets.of(package_id) and package_id in {pin.id for pin in self._in_use()}:
            raise ConflictError(
                f"unfinished tasks need the secrets of {package_id}; cancel them first"
            )
        self.secrets.forget(package_id)

    def _in_use(self) -> set[Pin]:
        with self._store.read() as db:
            rows = db.execute(
                "select distinct pins from tasks join task_details on task_id = id"
                " where status in ('queued', 'running', 'paused')"
            )
            return {Pin(**pin) for (pins,) in rows for pin in json.loads(pins)}

    def remove_unused(self) -> None:
        with self._store.write() as db:
            if not self._store.may_remove_files():
                return
            pins = [Pin(*row) for row in db.execute("select * from packages")] + [*self._in_use()]
            for place in self.places() - {self.place(pin) for pin in pins}:
                # Renamed first, so that a removal that is cut off leaves no half package.
                with self._scratch() as scratch:
                    shutil.move(place, scratch)

    def set_secret(self, package_id: str, secret_id: str, value: str | None) -> None:
        known = {s.id for package in self.versions(package_id) for s in package.manifest.secrets}
        if secret_id not in known:
            declared = ", ".join(sorted(known)) or "none"
            raise NotFoundError(f"{package_id} has no secret '{secret_id}'; it declares {declared}")
        if value and "\0" in value:
            raise InputError("a secret becomes an environment variable, which holds no NUL")
        self.secrets.set(package_id, secret_id, value)

    def secrets_set(self, package_id: str) -> frozenset[str]:
        return frozenset(self.secrets.of(package_id))


def _name(source: PackageSource) -> Path:
    return Path(source if isinstance(source, str | Path) else "the ZIP")


def _same_version(package: Package, manifest: Manifest) -> bool:
    from packaging.version import Version

    return package.id == manifest.id and Version(package.manifest.version) == Version(
        manifest.version
    )
