"""Moves a package's files between folders and ZIPs, refusing whatever could land elsewhere."""

import errno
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
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from artemis_hookspecs import InputError
from artemis_hookspecs.archives import listing_size

MAX_FILES = 50_000
MAX_BYTES = 2**30
MAX_LISTING = 16 * 2**20
MAX_DEPTH = 64
MAX_PATH = 1000
_CLUTTER = {"__pycache__", "__MACOSX", ".DS_Store", ".git", ".venv"}
_CLUTTER |= {".pytest_cache", ".ruff_cache", ".mypy_cache"}
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
# Faults of what is being read or of its names. Any other is the disk's.
_BAD_INPUT = {errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.EACCES, errno.ELOOP}
_BAD_INPUT |= {errno.ENAMETOOLONG, errno.EINVAL}
_TOO_LARGE = f"holds more than {MAX_FILES:,} files or folders, or 1 GiB"
_UNIX = 3


class _Entry(NamedTuple):
    name: PurePosixPath
    size: int
    mode: int
    open: Callable[[], IO[bytes]]


def copy(source: Path | IO[bytes], destination: Path, *, durable: bool) -> None:
    with ExitStack() as stack:
        try:
            if isinstance(source, Path) and not stat.S_ISREG(source.stat().st_mode):
                entries = _checked(_folder_entries(source))
            else:
                entries = _checked(_zip_entries(stack.enter_context(_opened(source))))
            for entry in entries:
                target = destination / entry.name
                target.parent.mkdir(parents=True, exist_ok=True)
                with entry.open() as reader, target.open("xb") as writer:
                    shutil.copyfileobj(reader, writer)
                    if durable:
                        writer.flush()
                        os.fsync(writer.fileno())
                target.chmod(0o700 if entry.mode & stat.S_IXUSR else 0o600)
        except _UNREADABLE as error:
            raise InputError(f"is neither a folder nor a readable ZIP file: {error}") from error
        except OSError as error:
            if error.errno not in _BAD_INPUT:
                raise
            raise InputError(f"{error.strerror}: {error.filename or 'a damaged ZIP'}") from error


def pack(folder: Path, destination: Path | IO[bytes]) -> list[str]:
    entries = _in_order(folder)
    for name in (str(entry.name) for entry in entries):
        if not name.isprintable() or {":", "\\"} & {*name}:
            raise InputError(f"{name!r} cannot be a name in a ZIP; rename it")
    with zipfile.ZipFile(destination, "w") as archive:
        for entry in entries:
            info = zipfile.ZipInfo(str(entry.name))
            info.create_system, info.compress_type = _UNIX, zipfile.ZIP_DEFLATED
            mode = 0o755 if entry.mode & stat.S_IXUSR else 0o644
            info.external_attr = (stat.S_IFREG | mode) << 16
            with entry.open() as reader, archive.open(info, "w") as writer:
                shutil.copyfileobj(reader, writer)
    return [str(entry.name) for entry in entries]


def digest(folder: Path, leaving_out: str = "") -> str:
    total = hashlib.sha256()
    for entry in (each for each in _in_order(folder) if str(each.name) != leaving_out):
        with entry.open() as file:
            total.update(os.fsencode(entry.name) + b"\0")
            total.update(hashlib.file_digest(file, "sha256").digest())  # type: ignore[call-overload]
    return total.hexdigest()


def _in_order(folder: Path) -> list[_Entry]:
    return sorted(_folder_entries(folder), key=lambda each: str(each.name))


def _folder_entries(folder: Path) -> Iterator[_Entry]:
    def refuse(error: OSError) -> None:
        raise error

    if not (folder / "plugin.json").exists():
        raise InputError("has no plugin.json")
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name not in _CLUTTER]
        for name in set(folders + files) - _CLUTTER:
            path = Path(parent, name)
            status = path.lstat()
            if not stat.S_ISDIR(status.st_mode):
                relative = PurePosixPath(path.relative_to(folder).as_posix())
                yield _Entry(relative, status.st_size, status.st_mode, partial(io.FileIO, path))


def _opened(source: Path | IO[bytes]) -> zipfile.ZipFile:
    if listing_size(source) > MAX_LISTING:
        raise InputError(_TOO_LARGE)
    # Neither says how its names are spelt: macOS writes UTF-8, and Chinese Windows writes GBK.
    try:
        return zipfile.ZipFile(source, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        try:
            return zipfile.ZipFile(source, metadata_encoding="gbk")
        except UnicodeDecodeError:
            raise InputError("has names that are not UTF-8; use `artemis plugin pack`") from None


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[_Entry]:
    if len(archive.infolist()) > 2 * MAX_FILES:
        raise InputError(_TOO_LARGE)
    named = [(info.filename.replace("\\", "/"), info) for info in archive.infolist()]
    files = [(PurePosixPath(name), info) for name, info in named if not name.endswith("/")]
    files = [(name, info) for name, info in files if _CLUTTER.isdisjoint(name.parts)]
    for name, info in files:
        # Windows drops the dots and spaces that end a name, so ".. " climbs as ".." does.
        if (
            not name.parts
            or name.is_absolute()
            or ":" in str(name)
            or not all(part.strip(". ") for part in name.parts)
        ):
            raise InputError(f"'{name}' would be written outside the package")
        if info.flag_bits & 1:
            raise InputError(f"'{name}' has a password; make the ZIP without one")
        # The other methods are unpacked in one piece, whatever size their entry declares.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"'{name}' is not compressed with Deflate; use `artemis plugin pack`")
    levels = zip(*(name.parent.parts for name, _ in files), strict=False)
    wrapping = len([*takewhile(lambda folders: len(set(folders)) == 1, levels)])
    for name, info in files:
        inner = PurePosixPath(*name.parts[wrapping:])
        yield _Entry(inner, info.file_size, info.external_attr >> 16, partial(archive.open, info))


def _checked(entries: Iterator[_Entry]) -> list[_Entry]:
    found: list[_Entry] = []
    spellings: dict[str, str] = {}
    size = 0
    for entry in entries:
        if stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
            raise InputError(f"'{entry.name}' is a link or special file; packages hold plain files")
        if len(entry.name.parts) > MAX_DEPTH or len(str(entry.name)) > MAX_PATH:
            raise InputError(f"has a path of more than {MAX_DEPTH} levels or {MAX_PATH} characters")
        _claim(entry.name, spellings)
        found.append(entry)
        size += entry.size
        if max(len(found), len(spellings) - len(found)) > MAX_FILES or size > MAX_BYTES:
            raise InputError(_TOO_LARGE)
    if "plugin.json" not in {str(entry.name) for entry in found}:
        raise InputError("has no plugin.json")
    return found


def _claim(name: PurePosixPath, spellings: dict[str, str]) -> None:
    """Notes a file and its folders under the names that Windows and macOS would tell apart."""
    key = spelling = ""
    for depth, part in enumerate(name.parts, 1):
        is_file = depth == len(name.parts)
        key += unicodedata.normalize("NFC", part).casefold().rstrip(". ") + "/"
        spelling += part if is_file else f"{part}/"
        if key in spellings and (is_file or spellings[key] != spelling):
            raise InputError(f"'{spellings[key]}' and '{spelling}' collide on some systems")
        spellings[key] = spelling
