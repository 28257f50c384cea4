"""Operating-system file locks. Holding one is the only sign of life that the host trusts."""

import hashlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from weakref import WeakSet

from artemis_hookspecs import ConflictError, StoreError

_OPEN: WeakSet[IO[bytes]] = WeakSet()


def _disown() -> None:
    """A forked child shares its parent's locks, and would keep a dead parent looking alive."""
    for file in list(_OPEN):
        file.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, name: str) -> Path:
        return self._folder / hashlib.sha256(name.encode()).hexdigest()[:32]

    @contextmanager
    def hold(self, name: str, timeout: float) -> Iterator[None]:
        path, deadline = self._path(name), time.monotonic() + timeout
        while True:
            with _open(path) as file:
                # The last holder may have removed the file between our opening and locking it.
                if _try_lock(file, shared=False) and _is_at(file, path):
                    try:
                        yield
                    finally:
                        # A forked child that exits unwinds this too.
                        if not file.closed:
                            with suppress(OSError):
                                path.unlink()
                    return
            if time.monotonic() >= deadline:
                raise ConflictError(f"{name} is in use")
            time.sleep(0.01)

    def mark(self, name: str, text: str) -> None:
        """Leave a note for whoever comes next, or with no text remove it. It outlives us."""
        path = self._path(name).with_suffix(".note")
        if text:
            with _open(path) as file:
                file.truncate(0)
                file.write(os.fsencode(text))
        else:
            path.unlink(missing_ok=True)

    def marked(self, name: str) -> str:
        path = self._path(name).with_suffix(".note")
        return path.read_text("utf-8", "replace") if path.exists() else ""

    def held(self, name: str) -> bool:
        # A shared lock, so that two who ask at once do not mistake each other for the holder.
        try:
            with self._path(name).open("rb") as file:
                return not _try_lock(file, shared=True)
        except FileNotFoundError:
            return False


def device_locks() -> FileLocks:
    """This user's locks on physical devices, in one place whatever the home."""
    if given := os.environ.get("ARTEMIS_DEVICE_LOCKS"):
        folder = Path(given)
    elif sys.platform == "win32":
        folder = Path(tempfile.gettempdir(), "artemis-locks")
    else:
        folder = Path(f"/tmp/artemis-locks-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid != os.getuid():
            raise StoreError(f"{folder} belongs to another user; have it removed")
    return FileLocks(folder)


def _open(path: Path) -> IO[bytes]:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        _OPEN.add(file := path.open("ab", buffering=0))
        return file
    except OSError as error:
        raise StoreError(f"cannot create a lock in {path.parent}: {error.strerror}") from error


def _try_lock(file: IO[bytes], *, shared: bool) -> bool:
    import portalocker

    try:
        kind = portalocker.LOCK_SH if shared else portalocker.LOCK_EX
        portalocker.lock(file, kind | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        return False
    return True


def _is_at(file: IO[bytes], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
