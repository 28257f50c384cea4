"""File operations that either happen whole or leave the destination as it was."""

import hashlib
import os
import shutil
import stat
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
_STILL_SECONDS = 0.5


def describe(place: Path) -> dict[str, Any]:
    status = place.lstat()
    kind = KINDS.get(stat.S_IFMT(status.st_mode), "other")
    return {
        "kind": kind,
        "size": status.st_size if kind == "file" else None,
        "modified": datetime.fromtimestamp(status.st_mtime, UTC).isoformat(),
    }


def exists(place: Path) -> bool:
    """The library's own also says no when it is not allowed to look."""
    try:
        place.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def comes_to_rest(place: Path, deadline: float) -> bool:
    """Whether a file stops changing in time. Most programs name one before they fill it."""
    while True:
        before = describe(place)
        time.sleep(_STILL_SECONDS)
        if (still := describe(place) == before) or time.monotonic() >= deadline:
            return still


def checksum(place: Path) -> str:
    with place.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def rename(source: Path, destination: Path, *, overwrite: bool) -> None:
    if overwrite:
        source.replace(destination)
    else:
        # A link, unlike a rename, fails if another program took the name a moment ago.
        os.link(source, destination)
        source.unlink()


def store(content: bytes, destination: Path, *, overwrite: bool, like: Path | None) -> None:
    """Write beside the destination, then rename. The file gets the permissions of `like`."""
    draft = destination.with_name(f".artemis-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if like:
                shutil.copymode(like, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(draft, destination, overwrite=overwrite)
    finally:
        draft.unlink(missing_ok=True)
