"""Finds what the task's tools have saved in its trace folder."""

import os
from contextlib import suppress
from pathlib import Path

from artemis_builtins.files import disk
from artemis_hookspecs.toolkit import Refused


def saved_file(trace: Path, sha256: str) -> Path:
    """The file with this checksum or, given none, the latest PNG."""
    for place in _newest_first(trace):
        with suppress(FileNotFoundError):
            if disk.checksum(place) == sha256.lower() if sha256 else place.suffix.lower() == ".png":
                return place
    wanted = f"file with the SHA-256 {sha256}" if sha256 else "picture yet"
    raise Refused("not_found", f"this task has saved no {wanted}")


def _newest_first(trace: Path) -> list[Path]:
    written = {}
    for parent, _, names in os.walk(trace):
        for place in (Path(parent, name) for name in names):
            # A recorder's working files come and go.
            with suppress(FileNotFoundError):
                if disk.describe(place)["kind"] == "file":
                    written[place] = place.stat().st_mtime_ns
    return sorted(written, key=written.__getitem__, reverse=True)
