"""Writes a file or a folder whole or not at all, through a hidden draft beside it."""

import errno
import hashlib
import io
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from artemis_builtins.export.folders import DiskFolder
from artemis_hookspecs import ArtemisError, Folder, HostAPI, InputError, Locks

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Lists what an export wrote into a folder, which is all that the next one may replace.
_INVENTORY = ".artemis-files.json"
_LEFT_BY_FILE_MANAGERS = (".DS_Store", "Thumbs.db", "desktop.ini")


def out_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


class _CountedFile(io.FileIO):
    """A new file that tells how much is written. `tempfile` would ignore the umask."""

    def __init__(self, path: Path, wrote: Callable[[int], None]) -> None:
        super().__init__(path, "x+")
        self._wrote = wrote

    def write(self, content: Any) -> int:
        self._wrote(len(content))
        return super().write(content)


class Drafts:
    def __init__(self, host: HostAPI) -> None:
        self._locks = host.get(Locks)
        # Only this home's locks can tell whether a draft is still being written.
        self._prefix = f".artemis-{hashlib.sha256(os.fsencode(host.home)).hexdigest()[:8]}-"

    @contextmanager
    def file(self, destination: Path, wrote: Callable[[int], None]) -> Iterator[BinaryIO]:
        with _explained(destination):
            if destination.exists() and not destination.is_file():
                raise InputError(
                    f"cannot write {destination}: it is not a file; give a file's name"
                )
            with self._draft(destination.parent) as draft:
                with io.BufferedRandom(_CountedFile(draft, wrote), 1 << 16) as file:
                    if destination.exists():
                        shutil.copymode(destination, draft)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(destination)

    @contextmanager
    def folder(self, destination: Path, wrote: Callable[[int], None]) -> Iterator[Folder]:
        """An existing folder stays, as it may be a mount point or hold other things too."""
        with _explained(destination):
            if (exists := destination.exists()) and not destination.is_dir():
                raise InputError(f"cannot write {destination}: it is a file; give a folder's name")
            self.remove_abandoned(destination.parent)
            with self._draft(destination if exists else destination.parent) as draft:
                (new := draft / "new").mkdir(parents=True)
                yield (folder := DiskFolder(new, wrote))
                folder.flush()
                (new / _INVENTORY).write_text(json.dumps(sorted(folder.places)), encoding="ascii")
                if destination.exists():
                    _exchange(new, destination, draft / "old")
                else:
                    new.rename(destination)

    def remove_abandoned(self, folder: Path) -> None:
        """Remove what killed exports have left."""
        for draft in folder.glob(f"{self._prefix}*.part"):
            if not self._locks.held(draft.name):
                _remove(draft)

    @contextmanager
    def _draft(self, folder: Path) -> Iterator[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        self.remove_abandoned(folder)
        draft = folder / f"{self._prefix}{secrets.token_hex(6)}.part"
        with self._locks.hold(draft.name, 10):
            try:
                yield draft
            finally:
                _remove(draft)


def _exchange(new: Path, destination: Path, old: Path) -> None:
    written = set[str]()
    with suppress(FileNotFoundError, ValueError, TypeError):
        written = set(map(str, json.loads((destination / _INVENTORY).read_bytes())))
    arriving = sorted(new.iterdir(), key=_order_of_arrival)
    ours = {it.name for it in arriving} | {place.partition("/")[0] for place in written}
    leaving = [it for it in destination.iterdir() if it.name in ours]
    leaving.sort(key=_order_of_arrival, reverse=True)
    for present in leaving:
        name = present.name
        for place in _files_in(present, f"{name}/") if present.is_dir() else [name]:
            if place not in written and not place.endswith((_INVENTORY, *_LEFT_BY_FILE_MANAGERS)):
                raise InputError(
                    f"cannot write {destination}: {place} is not from an earlier export and "
                    "would be lost; move it or choose another folder"
                )
    old.mkdir()
    moves = [(it, old / it.name) for it in leaving]
    moves += [(it, destination / it.name) for it in arriving]
    done = []
    try:
        for source, target in moves:
            done.append((source.rename(target), source))
    except BaseException:
        for target, source in reversed(done):
            target.rename(source)
        raise


def _order_of_arrival(path: Path) -> tuple[bool, bool]:
    """The start page leaves first and comes last, so that a half-changed folder has none."""
    return path.name != _INVENTORY, path.is_file()


def _files_in(folder: str | Path, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_in(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _explained(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot write {destination}: {error.strerror or error}"
        if out_of_room(error):
            raise ArtemisError(f"{problem}; free some space or choose another disk") from error
        advice = "choose another place, or close the file if a program has it open"
        raise InputError(f"{problem}; {advice}") from error
