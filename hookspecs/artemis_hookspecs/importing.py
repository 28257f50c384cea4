"""Reading other tools' results."""

import mimetypes
import os
import stat
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Protocol

from attrs import frozen

from artemis_hookspecs.errors import InputError
from artemis_hookspecs.journal import Result, ResultFile
from artemis_hookspecs.receipts import MEDIA_TYPE
from artemis_hookspecs.records import Batch

__all__ = ["Imports", "ResultFolder", "ResultReader", "files_ending"]

_MOST_FILES = 1_000_000


@frozen
class ResultReader:
    """Reads one kind of results.

    `find` lists the files that it would read at a path, which may be a folder; their content tells
    whether these results were imported before. `read` raises `InputError`, naming the file.
    """

    title: str
    find: Callable[[Path], Sequence[Path]]
    read: Callable[[Sequence[Path]], Iterable[Result]]


def files_ending(folder: Path, *endings: str) -> list[Path]:
    """The files anywhere in a folder whose names end in one of these ways, in any case.

    Raises `OSError` if a part of it cannot be listed, since that part may hold the failures.
    """

    def refuse(error: OSError) -> None:
        raise error

    found, seen = {}, 0
    for parent, folders, names in os.walk(folder, onerror=refuse):
        if (seen := seen + len(folders) + len(names)) > _MOST_FILES:
            raise InputError(f"{folder} holds over {_MOST_FILES:,} files; name a smaller part")
        found[parent] = sorted(name for name in names if name.lower().endswith(endings))
    return [path for parent in sorted(found) for path in map(Path(parent).joinpath, found[parent])]


class ResultFolder:
    """Finds the attachments that results name, and never one outside their folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def file(self, reference: str, name: str = "", media_type: str = "") -> ResultFile:
        if not MEDIA_TYPE.fullmatch(media_type):
            media_type = mimetypes.guess_type(f"/{reference}")[0] or "application/octet-stream"
        found = self._find(reference.replace("\\", "/"))
        name = name or PureWindowsPath(reference).name
        if isinstance(found, str):
            return ResultFile(name, media_type, None, f"'{reference}' {found}")
        return ResultFile(name, media_type, found)

    def _find(self, reference: str) -> Path | str:
        try:
            path = self._folder / reference
            # Resolving is slow, and nearly every reference is the bare name of a plain file.
            status = None if "/" in reference or ":" in reference else path.lstat()
            if not (status and stat.S_ISREG(status.st_mode)):
                path = path.resolve()
                if not path.is_relative_to(self._folder):
                    return "is outside the results folder, so it was not read"
                status = path.stat()
        except (OSError, ValueError, RuntimeError):
            return "is not in the results folder"
        return path if stat.S_ISREG(status.st_mode) else "is not a file that can be read"


class Imports(Protocol):
    """Turns other tools' results into a batch. Provided by the `importing` plugin."""

    def read(self, paths: Sequence[str | Path], title: str = "") -> Batch:
        """Store the results in files and folders, all or none.

        If they hold all of an earlier batch's results, that batch is returned, with any new ones.
        """
