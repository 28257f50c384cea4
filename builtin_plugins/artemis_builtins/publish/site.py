"""A market's folder: release files that never change, and indexes that are replaced whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import portalocker
from packaging.version import Version

from artemis_builtins.publish.channels import CHANNELS, Channel
from artemis_hookspecs import ConflictError, InputError

Entry = dict[str, Any]
_PATIENCE_SECONDS = 60


class Site:
    """Use it through `opened`, which keeps other publishers out."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.drafts = folder, folder / ".drafts"
        self.indexes = {channel: _read_index(folder, channel) for channel in CHANNELS}

    def releases(self, package_id: str) -> Path:
        return self.folder / "releases" / package_id

    def released(self, package_id: str, version: str) -> Path | None:
        """The folder of this version, however it was spelt."""
        folders = self.releases(package_id).glob("*")
        return next((each for each in folders if _same_version(each.name, version)), None)

    def listed(self, channel: Channel, package_id: str, version: str | None) -> list[Entry]:
        return [each for each in self.indexes[channel]["plugins"] if _is(each, package_id, version)]

    def unlist(self, channel: Channel, package_id: str, version: str | None) -> None:
        entries = self.indexes[channel]["plugins"]
        entries[:] = [each for each in entries if not _is(each, package_id, version)]

    def put(self, channel: Channel, entry: Entry) -> None:
        entries, manifest = self.indexes[channel]["plugins"], entry["manifest"]
        for place, other in enumerate(entries):
            if _is(other, manifest["id"], manifest["version"]):
                entries[place] = entry
                return
        entries.append(entry)

    def save_indexes(self) -> None:
        # All are drafted before any is replaced, so that a full disk changes none.
        for channel, index in self.indexes.items():
            write_json(self.drafts / channel.file, index)
        for channel in self.indexes:
            (self.drafts / channel.file).replace(self.folder / channel.file)


@contextmanager
def opened(folder: Path) -> Iterator[Site]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with portalocker.Lock(folder / ".lock", timeout=_PATIENCE_SECONDS):
            site = Site(folder)
            shutil.rmtree(site.drafts, ignore_errors=True)
            site.drafts.mkdir()
            try:
                yield site
            finally:
                shutil.rmtree(site.drafts, ignore_errors=True)
    except portalocker.LockException as error:
        raise ConflictError(f"another publisher is writing to {folder}; try again") from error
    except OSError as error:
        raise InputError(f"cannot publish to {folder}: {error}") from error


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, ensure_ascii=False, indent=2) + "\n")


def write_text(path: Path, text: str) -> None:
    with path.open("wb") as file:
        # Half a surrogate pair in someone else's entry goes back as the JSON escape that it was.
        file.write(text.encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_index(folder: Path, channel: Channel) -> dict[str, Any]:
    path = folder / channel.file
    try:
        index = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {"schema_version": channel.schema_version, "plugins": []}
    except (ValueError, RecursionError):
        index = None
    match index:
        case {"schema_version": channel.schema_version, "plugins": list()}:
            return dict(index)
    raise InputError(
        f"{path} is not a catalog with the schema_version {channel.schema_version}, so nothing "
        "was changed; restore it, or remove it and publish its packages again"
    )


def _is(entry: object, package_id: str, version: str | None) -> bool:
    match entry:
        case {"manifest": {"id": listed_id, "version": str(listed)}} if listed_id == package_id:
            return version is None or _same_version(listed, version)
    return False


def _same_version(one: str, other: str) -> bool:
    try:
        return Version(one) == Version(other)
    except ValueError:
        return one == other
