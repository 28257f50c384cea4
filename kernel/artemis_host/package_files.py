"""Copies a package's files out of a folder or ZIP, refusing whatever could land elsewhere."""

import hashlib
import io
import os
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from artemis_hookspecs import InputError

MAX_FILES = 50_000
MAX_BYTES = 2**30
_CLUTTER = {"__pycache__", "__MACOSX", ".DS_Store", ".git", ".venv"}
_CLUTTER |= {".pytest_cache", ".ruff_cache", ".mypy_cache"}


class _Entry(NamedTuple):
    name: PurePosixPath
    size: int
    mode: int
    open: Callable[[], IO[bytes]]


def copy(source: Path, destination: Path) -> None:
    with ExitStack() as stack:
        try:
            if source.is_dir():
                entries = _checked(_folder_entries(source))
            else:
                entries = _checked(_zip_entries(stack.enter_context(zipfile.ZipFile(source))))
            for entry in entries:
                target = destination / entry.name
                target.parent.mkdir(parents=True, exist_ok=True)
                with entry.open() as reader, target.open("xb") as writer:
                    shutil.copyfileobj(reader, writer)
                target.chmod(0o700 if entry.mode & stat.S_IXUSR else 0o600)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise InputError(f"is neither a folder nor a readable ZIP file: {error}") from error
        except (FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(f"{error.strerror}: {error.filename}") from error


def digest(folder: Path) -> str:
    total = hashlib.sha256()
    for entry in sorted(_folder_entries(folder), key=lambda each: str(each.name)):
        with entry.open() as file:
            total.update(os.fsencode(entry.name) + b"\0")
            total.update(hashlib.file_digest(file, "sha256").digest())  # type: ignore[call-overload]
    return total.hexdigest()


def _folder_entries(folder: Path) -> Iterator[_Entry]:
    if not (folder / "plugin.json").exists():
        raise InputError("has no plugin.json")
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in _CLUTTER]
        for name in set(folders + files) - _CLUTTER:
            path = Path(parent, name)
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode):
                relative = PurePosixPath(path.relative_to(folder).as_posix())
                yield _Entry(relative, status.st_size, status.st_mode, partial(io.FileIO, path))


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    named = [(info.filename.replace("\\", "/"), info) for info in archive.infolist()]
    files = [(PurePosixPath(name), info) for name, info in named if not name.endswith("/")]
    files = [(name, info) for name, info in files if _CLUTTER.isdisjoint(name.parts)]
    for name, _ in files:
        if not name.parts or name.is_absolute() or ".." in name.parts or ":" in str(name):
            raise InputError(f"'{name}' would be written outside the package")
    wrapped = len({name.parts[0] for name, _ in files}) == 1 and len(files[0][0].parts) > 1
    for name, info in files:
        inner = PurePosixPath(*name.parts[wrapped:])
        yield _Entry(inner, info.file_size, info.external_attr >> 16, partial(archive.open, info))


def _checked(entries: Iterator[_Entry]) -> list[_Entry]:
    found: dict[str, _Entry] = {}
    size = 0
    for entry in entries:
        if stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
            raise InputError(f"'{entry.name}' is a link or special file; packages hold plain files")
        key = unicodedata.normalize("NFC", str(entry.name)).casefold()
        if found.setdefault(key, entry) is not entry:
            raise InputError(f"'{found[key].name}' and '{entry.name}' collide on some systems")
        size += entry.size
        if len(found) > MAX_FILES or size > MAX_BYTES:
            raise InputError(f"holds more than {MAX_FILES:,} files or 1 GiB")
    if "plugin.json" not in {str(entry.name) for entry in found.values()}:
        raise InputError("has no plugin.json")
    return list(found.values())
