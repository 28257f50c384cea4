"""What to know about a ZIP from someone else before `zipfile` opens it."""

import zipfile
from pathlib import Path
from typing import IO


def listing_size(source: Path | IO[bytes]) -> int:
    """The bytes of its list of files, or 0 if it is no ZIP.

    `zipfile` reads the whole list into ten times as much memory, whatever count the ZIP states.
    """
    if isinstance(source, Path):
        with source.open("rb") as file:
            return listing_size(file)
    # `zipfile` has no public way to ask, and another parser could disagree with it.
    end = zipfile._EndRecData(source)  # type: ignore[attr-defined]
    return int(end[zipfile._ECD_SIZE]) if end else 0  # type: ignore[attr-defined]
