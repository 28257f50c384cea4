"""Writes a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from artemis_hookspecs import ArtemisError, InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def out_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


@contextmanager
def replacing(destination: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `destination` only if the block ends without an error."""
    draft = destination.parent / f".artemis-{secrets.token_hex(8)}.part"
    try:
        if destination.exists() and not destination.is_file():
            raise InputError(f"cannot write {destination}: it is not a file; give a file's name")
        draft.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`: its files ignore the umask, and a report is for sharing.
        file = draft.open("x+b")
        try:
            with file:
                if destination.exists():
                    shutil.copymode(destination, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        problem = f"cannot write {destination}: {error.strerror or error}"
        if out_of_room(error):
            raise ArtemisError(f"{problem}; free some space or choose another disk") from error
        advice = "choose another place, or close the file if a program has it open"
        raise InputError(f"{problem}; {advice}") from error
