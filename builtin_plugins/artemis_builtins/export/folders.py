"""The two kinds of `Folder`: on disk, and in a ZIP."""

import hashlib
import io
import stat
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

_CHUNK = 1 << 20
_NO_NAMES = frozenset({"", ".", ".."})


class DiskFolder:
    """`places` lists what was added."""

    def __init__(self, root: Path, wrote: Callable[[int], None]) -> None:
        self._root, self._wrote = root, wrote
        self._made = {""}
        self.places: list[str] = []

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        parent = _checked(place).rpartition("/")[0]
        if parent not in self._made:
            (self._root / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        self.places.append(place)
        with io.BufferedWriter(io.FileIO(f"{self._root}/{place}", "x")) as file:
            return _copy(content, file, self._wrote)


class ZipFolder:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        if place in self._archive.NameToInfo:
            raise FileExistsError(f"{place} was added twice")
        entry = ZipInfo(_checked(place), time.localtime()[:6])
        entry.compress_type = ZIP_DEFLATED if compress else ZIP_STORED
        entry.external_attr = (stat.S_IFREG | 0o644) << 16
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        # Knowing the size, `zipfile` uses ZIP64 only for the entries that need it.
        entry.file_size = source.seek(0, io.SEEK_END)
        source.seek(0)
        with self._archive.open(entry, "w") as file:
            return _copy(source, file, lambda _size: None)


def _copy(content: bytes | IO[bytes], target: IO[bytes], wrote: Callable[[int], None]) -> str:
    digest = hashlib.sha256()
    if not isinstance(content, bytes):
        content.seek(0)
    for chunk in (
        [content] if isinstance(content, bytes) else iter(lambda: content.read(_CHUNK), b"")
    ):
        digest.update(chunk)
        wrote(target.write(chunk))
    return digest.hexdigest()


def _checked(place: str) -> str:
    if "\\" in place or ":" in place or not _NO_NAMES.isdisjoint(place.split("/")):
        raise ValueError(f"{place!r} is not a plain relative path")
    return place
