"""Evidence files, named by their content."""

import errno
import hashlib
import io
import mimetypes
import mmap
import os
import stat
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from attrs import frozen

from artemis_host.masking import Mask
from artemis_host.store import Store

_SMALL = 2**20
_FEW = 32

Spooled = tuple[str, str, int, Mapping[str, object]]
"""A file's name, hash, size and marks."""


@frozen
class Staged:
    """A private copy of a file, not yet in the store."""

    path: Path
    name: str
    sha256: str
    size: int
    original_sha256: str
    marks: Mapping[str, object]
    """Metadata that says how masking a secret changed the file, if it did."""


class Blobs:
    """Files enter and leave only inside a write transaction, so neither can race the other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.folder = store.home / "evidence"

    def path(self, name: str) -> Path:
        return self.folder / f"{name[:2]}/{name}"

    def stage(self, source: IO[bytes], media_type: str, mask: Mask, scratch: Path) -> Staged:
        with self._store.explaining():
            path, original, size = _copy(source, scratch)
            sha256 = original
            marks: dict[str, object] = {}
            pixels = media_type.startswith(("image/", "video/")) and "svg" not in media_type
            if mask.active and size and not pixels:
                with (
                    path.open("rb") as file,
                    mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
                ):
                    binary = content.find(b"\0") >= 0
                    masked = mask.bytes(content, keep_length=binary)
                if masked is not None:
                    marks["masked"] = True
                    if binary:
                        marks["flaw"] = "a secret in it was overwritten, which may have damaged it"
                    path.unlink()
                    path, sha256, size = _copy(io.BytesIO(masked), scratch)
            return Staged(path, sha256 + _suffix(media_type), sha256, size, original, marks)

    def spool(
        self, content: bytes | Path, media_type: str, mask: Mask, folder: Path, largest: int
    ) -> Spooled:
        """Put a file where `keep_all` will find it. `OSError` means that it cannot be taken."""
        size = _size_of(content) if isinstance(content, Path) else len(content)
        if size > largest:
            raise OSError(errno.EFBIG, "it is larger than limits.attachment_mb")
        if isinstance(content, Path) and size <= _SMALL:
            with io.FileIO(content) as small:
                content = small.readall()
        if isinstance(content, Path) or mask.active:
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as file:
                staged = self.stage(file, media_type, mask, folder)
            with self._store.explaining():
                staged.path.replace(folder / staged.name)
            return staged.name, staged.sha256, staged.size, staged.marks
        sha256 = hashlib.sha256(content).hexdigest()
        name = sha256 + _suffix(media_type)
        try:
            with io.FileIO(f"{folder}/{name}", "x") as copy:
                written = 0
                while written < len(content):
                    written += copy.write(content[written:])
        except FileExistsError:
            pass
        except BaseException:
            with self._store.explaining():
                (folder / name).unlink(missing_ok=True)
                raise
        return name, sha256, len(content), {}

    def keep_all(self, folder: Path, names: Collection[str]) -> None:
        """Like `keep`, for many spooled files. Those that were moved before are left alone."""
        waiting = set(os.listdir(folder)).intersection(names) if names else set()  # noqa: PTH208
        if not waiting:
            return
        _sync_all(folder, waiting)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        for shelf in (shelves := {name[:2] for name in waiting}) - set(os.listdir(self.folder)):  # noqa: PTH208
            (self.folder / shelf).mkdir()
        source, target = str(folder), str(self.folder)
        for name in waiting:
            os.replace(f"{source}/{name}", f"{target}/{name[:2]}/{name}")  # noqa: PTH105
        if sys.platform != "win32":
            _sync_all(self.folder, {".", *shelves})

    def keep(self, staged: Staged) -> None:
        """Move a staged file into the store, within the transaction that refers to it."""
        target = self.path(staged.name)
        if not target.parent.exists():
            self.folder.mkdir(mode=0o700, exist_ok=True)
            target.parent.mkdir()
            _sync_folder(self.folder)
        # Replacing an identical file also mends one that was damaged.
        staged.path.replace(target)
        _sync_folder(target.parent)

    def remove_unreferenced(self, names: Iterable[str]) -> int:
        freed = 0
        with self._store.write() as db:
            for name in names if self._store.may_remove_files() else ():
                used = db.execute("select 1 from evidence where blob = ?", (name,)).fetchone()
                if not used and (path := self.path(name)).exists():
                    freed += path.stat().st_size
                    path.unlink()
        return freed


def _size_of(path: Path) -> int:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "it is not a plain file")
    return status.st_size


@cache
def _suffix(media_type: str) -> str:
    name = media_type.partition(";")[0]
    # Python's first guess for XML is `.xsl`.
    return ".xml" if name == "application/xml" else mimetypes.guess_extension(name) or ""


def _sync_all(folder: Path, names: Collection[str]) -> None:
    if sys.platform == "linux" and len(names) > _FEW:
        import ctypes

        # One pass over the file system costs far less than a wait for each of many files.
        with _opened(folder) as descriptor:
            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return
    for name in names:
        with _opened(folder / name) as descriptor:
            os.fsync(descriptor)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _copy(source: IO[bytes], folder: Path) -> tuple[Path, str, int]:
    digest = hashlib.sha256()
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
        try:
            while chunk := source.read(2**20):
                digest.update(chunk)
                copy.write(chunk)
            copy.flush()
            os.fsync(copy.fileno())
        except OSError:
            Path(copy.name).unlink()
            raise
        return Path(copy.name), digest.hexdigest(), copy.tell()


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        _sync_all(folder, ["."])
