"""Installs, enables and pins packages. A stored package is named by its content and immutable."""

import filecmp
import json
import shutil
import stat
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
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
    PackageFault,
    PackageSource,
    Pin,
    StoreError,
)
from artemis_host import package_files
from artemis_host.package_listing import PackageListing
from artemis_host.plugins import Plugins
from artemis_host.secrets import SecretFile
from artemis_host.spelling import suggest
from artemis_host.store import Store
from artemis_host.vetting import Vetting, check_expected, check_platform, located

if TYPE_CHECKING:
    from artemis_host.strict import StrictReader


class PackageStore:
    def __init__(self, host: HostAPI, store: Store, plugins: Plugins) -> None:
        self._store, self._vetting = store, Vetting(host, plugins)
        self._folder = store.home / "packages"
        self.secrets = SecretFile(store)
        self._manifests: dict[str, Manifest] = {}
        self._listing = PackageListing(store, plugins, self._vetting, self.pinned)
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
                stored = {Pin(*row) for row in db.execute("select * from packages")}
                if pin not in stored:
                    bundled = [each for each in self.list() if each.bundled]
                    for each in bundled:
                        if each.pin == pin:
                            return each
                    _check_unclaimed(
                        pin, [*stored, *(each.pin for each in bundled if each.enabled)]
                    )
                    db.execute(
                        "insert into packages values (?, ?, ?)", (pin.id, pin.version, pin.digest)
                    )
                with self._store.explaining():
                    self._move_in(package.path, pin)
        return next((each for each in self.enabled() if each.pin == pin), None) or self.pinned(pin)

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
        if self.place(pin).exists():
            _mend(self.place(pin), staged)
        else:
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
                manifest = self._vetting.parse_folder(place)
                if (manifest.id, manifest.version) != (pin.id, pin.version):
                    raise InputError("its id or version was changed after it was installed")
            self._manifests[pin.digest] = manifest
        return Package(self._manifests[pin.digest], pin.digest, place)

    def find(self, pin: Pin) -> Package:
        for package in self.list():
            if package.pin == pin:
                return package
        if self.place(pin) in self.places() and package_files.digest(self.place(pin)) == pin.digest:
            return self.pinned(pin)
        raise NotFoundError(f"this home does not hold {pin.id} {pin.version} with that digest")

    def list(self) -> Sequence[Package]:
        return [*self._listing.read().packages]

    def faults(self) -> Sequence[PackageFault]:
        return [*self._listing.read().faults]

    def enabled(self) -> Sequence[Package]:
        if not self._store.value("select count(*) from enabled_packages"):
            return []
        return [package for package in self.list() if package.enabled]

    def enabled_version(self, package_id: str) -> Package | None:
        return next((each for each in self.enabled() if each.id == package_id), None)

    def versions(self, package_id: str) -> Sequence[Package]:
        """Oldest first."""
        packages = self.list()
        if found := [package for package in packages if package.id == package_id]:
            return found
        for fault in self.faults():
            if fault.id == package_id:
                raise NotFoundError(str(fault))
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
        if package_id not in (fault.id for fault in self.faults()):
            self.versions(package_id)
        with self._store.write() as db:
            db.execute("delete from enabled_packages where id = ?", (package_id,))

    def uninstall(self, package_id: str, version: str | None = None) -> Sequence[str]:
        chosen, values = "id = ? and version = coalesce(?, version)", (package_id, version)
        # A package whose files were damaged cannot be listed, but must be removable.
        if not self._store.value(f"select count(*) from packages where {chosen}", *values):
            self.version(package_id, version)
        bundled = [
            each for each in self._listing.bundled.packages if version and each.id == package_id
        ]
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


def _check_unclaimed(pin: Pin, taken: Sequence[Pin]) -> None:
    from packaging.version import Version

    if any(each.id == pin.id and Version(each.version) == Version(pin.version) for each in taken):
        raise CodedConflict(
            "version_exists",
            f"{pin.id} {pin.version} is already installed with other content. A "
            "version is never overwritten: give this one a new version number.",
        )


def _mend(stored: Path, staged: Path) -> None:
    """Restore lost or changed files from a copy of the same digest.

    A digest ignores the executable bit, which Windows lacks. So a file gains it here, and a copy
    that came through Windows does not take it away.
    """
    for file in [each for each in staged.rglob("*") if each.is_file()]:
        kept = stored / file.relative_to(staged)
        if not (kept.is_file() and filecmp.cmp(file, kept, shallow=False)):
            kept.parent.mkdir(parents=True, exist_ok=True)
            file.replace(kept)
        elif file.stat().st_mode & stat.S_IXUSR:
            shutil.copymode(file, kept)
