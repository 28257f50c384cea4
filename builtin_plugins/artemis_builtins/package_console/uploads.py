"""ZIPs that arrive in pieces, because one request is small and a package need not be."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from artemis_hookspecs import ConflictError, InputError, NotFoundError, StoreError

MOST_BYTES = 2**30
MOST_AT_ONCE = 4


class Uploads:
    """Each is a file with no name, so none outlives the console."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._files: dict[str, IO[bytes]] = {}

    def add(self, upload_id: str, offset: int, piece: bytes) -> int:
        """Returns the size so far. The offset 0 starts afresh."""
        with self._lock:
            try:
                if offset == 0:
                    self._start(upload_id)
                if (file := self._files.get(upload_id)) is None or file.tell() != offset:
                    raise ConflictError("a piece of the upload is missing; send the file again")
                if offset + len(piece) > MOST_BYTES:
                    self._drop(upload_id)
                    raise InputError("the ZIP is larger than 1 GiB")
                file.write(piece)
                file.flush()
            except OSError as error:
                self._drop(upload_id)
                why = f"cannot keep an upload in {self._folder}: {error.strerror}"
                raise StoreError(f"{why}. Check that its disk has room.") from error
            return file.tell()

    def _start(self, upload_id: str) -> None:
        self._drop(upload_id)
        if len(self._files) == MOST_AT_ONCE:
            self._drop(next(iter(self._files)))
        self._files[upload_id] = TemporaryFile(dir=self._folder)  # noqa: SIM115

    def _drop(self, upload_id: str) -> None:
        with suppress(KeyError, OSError):
            self._files.pop(upload_id).close()

    @contextmanager
    def taken(self, upload_id: str) -> Iterator[IO[bytes]]:
        with self._lock:
            file = self._files.pop(upload_id, None)
        if file is None:
            raise NotFoundError("there is no such upload; send the file again")
        with file:
            yield file

    def close(self) -> None:
        with self._lock:
            for upload_id in [*self._files]:
                self._drop(upload_id)
