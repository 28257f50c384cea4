"""File operations that either happen whole or leave the destination as it was."""

import hashlib
import os
import shutil
import stat
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}


def describe(place: Path) -> dict[str, Any]:
    status = place.lstat()
    kind = KINDS.get(stat.S_IFMT(status.st_mode), "other")
    return {
        "kind": kind,
        "size": status.st_size if kind == "file" else None,
        "modified": datetime.fromtimestamp(status.st_mtime, UTC).isoformat(),
    }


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
