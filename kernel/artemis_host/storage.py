"""The `Storage` service: backing up, checking and tidying a home."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from artemis_hookspecs import InputError, NotFoundError, Pin, Problem, StoreError, hooks
from artemis_host import package_files
from artemis_host.core import Core
from artemis_host.recovery import salvage
from artemis_host.spool import replay

_HEX = "[0-9a-f]"


class HomeStorage:
    def __init__(self, core: Core) -> None:
        self._core = core

    def backup(self, destination: Path) -> None:
        home, destination = self._core.store.home, destination.resolve()
        if destination.exists():
            raise InputError(f"{destination} already exists; name a new folder for the backup")
        if destination.is_relative_to(home):
            raise InputError(f"{destination} is inside the data folder; name another place")
        try:
            destination.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".backup-", dir=destination.parent) as scratch:
                copy = Path(scratch, "home")
                copy.mkdir(mode=0o700)
                # While this is held, deleting a task or package leaves its files in place.
                with self._core.store.keeping_files():
                    self._copy_to(copy)
                copy.rename(destination)
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(f"cannot write the backup {destination}: {error}") from error

    def _copy_to(self, copy: Path) -> None:
        store = self._core.store
        with closing(sqlite3.connect(copy / store.path.name)) as snapshot:
            with store.read() as db:
                db.backup(snapshot)
            names = [name for (name,) in snapshot.execute("select distinct blob from evidence")]
        for path in map(self._core.blobs.path, names):
            # A file that is already missing must not prevent saving all the rest.
            if path.exists():
                target = copy / path.relative_to(store.home)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)
        for package in self._core.packages.places():
            shutil.copytree(package, copy / "packages" / package.name)
        for folder in self._core.plugins.collect(hooks.artemis_backup_folders):
            if (store.home / folder.value).is_dir():
                shutil.copytree(store.home / folder.value, copy / folder.value, dirs_exist_ok=True)

    def check(self) -> Sequence[Problem]:
        core = self._core
        with core.store.keeping_files():
            with core.store.read() as db:
                faults = [row[0] for row in db.execute("pragma integrity_check") if row[0] != "ok"]
                faults += [
                    f"an orphan in {row[0]}" for row in db.execute("pragma foreign_key_check")
                ]
                query = "select blob, task_id, number, details from evidence group by blob"
                files = db.execute(query).fetchall()
                pins = [Pin(*row) for row in db.execute("select * from packages")]
            problems = [Problem(str(core.store.path), fault) for fault in faults]
            for blob, task_id, number, details in files:
                path, known = core.blobs.path(blob), json.loads(details)
                try:
                    with path.open("rb") as file:
                        intact = hashlib.file_digest(file, "sha256").hexdigest() == known["sha256"]
                    fault = "" if intact else "has changed"
                except OSError as error:
                    fault = f"cannot be read: {error.strerror}"
                if fault:
                    what = f"evidence {task_id}-e{number} ({known['name']})"
                    problems.append(Problem(str(path), f"{what} {fault}"))
            for pin in pins:
                place = core.packages.place(pin)
                if (
                    not (place / "plugin.json").exists()
                    or package_files.digest(place) != pin.digest
                ):
                    problems.append(
                        Problem(str(place), f"package {pin.id} {pin.version} has changed")
                    )
        return problems

    def collect_garbage(self) -> int:
        """Only names that the host itself gives are touched: a home may hold other things."""
        core = self._core
        # A spool that was cut off may refer to files that it has already moved in.
        replay(core)
        core.packages.remove_unused()
        freed = sum(
            core.blobs.remove_unreferenced([path.name for path in folder.glob(_HEX * 64 + "*")])
            for folder in core.blobs.folder.glob(_HEX * 2)
        )
        for workplace in (core.store.home / "running").glob("t" + _HEX * 12):
            try:
                if core.queries.summary(workplace.name).finished:
                    salvage(core, workplace.name)
            except NotFoundError:
                shutil.rmtree(workplace, ignore_errors=True)
        return freed
