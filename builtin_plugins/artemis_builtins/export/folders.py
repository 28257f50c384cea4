"""The two kinds of `Folder`: on disk, and in a ZIP."""

import hashlib
import io
import stat
import time
from collections.abc import Callable, Container
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

_CHUNK = 1 << 20
_NO_NAMES = frozenset({"", ".", ".."})


class DiskFolder:
    """`places` has what was added. Bytes wait for `flush`, as files are made faster in a row."""

    def __init__(self, root: Path, wrote: Callable[[int], None]) -> None:
        self._root, self._wrote = root, wrote
        self._made = {""}
        self._waiting: list[tuple[str, bytes]] = []
        self._waiting_bytes = 0
        self.places: set[str] = set()

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        self.places.add(_checked(place, self.places))
        if not isinstance(content, bytes):
            with self._new_file(place) as file:
                return _copy(content, file, self._wrote)
        self._waiting.append((place, content))
        self._waiting_bytes += len(content)
        if self._waiting_bytes >= _CHUNK:
            self.flush()
        return hashlib.sha256(content).hexdigest()

    def flush(self) -> None:
        for place, content in self._waiting:
            with self._new_file(place) as file:
                file.write(content)
        self._wrote(self._waiting_bytes)
        self._waiting, self._waiting_bytes = [], 0

    def _new_file(self, place: str) -> IO[bytes]:
        if (parent := place.rpartition("/")[0]) not in self._made:
            (self._root / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        return io.BufferedWriter(io.FileIO(f"{self._root}/{place}", "x"))


class ZipFolder:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        entry = ZipInfo(_checked(place, self._archive.NameToInfo), time.localtime()[:6])
        entry.compress_type = ZIP_DEFLATED if compress else ZIP_STORED
        entry.external_attr = (stat.S_IFREG | 0o644) << 16
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        # Knowing the size, `zipfile` uses ZIP64 only for the entries that need it.
        entry.file_size = source.seek(0, io.SEEK_END)
        with self._archive.open(entry, "w") as file:
            return _copy(source, file, lambda _size: None)


def _copy(source: IO[bytes], target: IO[bytes], wrote: Callable[[int], None]) -> str:
    digest = hashlib.sha256()
    source.seek(0)
    while chunk := source.read(_CHUNK):
        digest.update(chunk)
        wrote(target.write(chunk))
    return digest.hexdigest()


def _checked(place: str, taken: Container[str]) -> str:
    if place in taken:
        raise FileExistsError(f"{place} was added twice")
    if "\\" in place or ":" in place or not _NO_NAMES.isdisjoint(place.split("/")):
        raise ValueError(f"{place!r} is not a plain relative path")
    return place
