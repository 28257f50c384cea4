"""Reads a file far enough to tell that it is whole."""

import mimetypes
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from PIL import Image, UnidentifiedImageError

MOST_UNPACKED = 256 * 2**20


def _archive(path: Path, member: str = "") -> None:
    with ZipFile(path) as archive:
        if member and member not in archive.namelist():
            raise ValueError(f"it has no {member}")
        entries = archive.infolist()
        encrypted = any(entry.flag_bits & 1 for entry in entries)
        if encrypted or sum(entry.file_size for entry in entries) > MOST_UNPACKED:
            return
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} in it is damaged")


def _office(path: Path) -> None:
    with path.open("rb") as file:
        # A document with a password is a compound file, not a ZIP.
        if file.read(4) != b"\xd0\xcf\x11\xe0":
            _archive(path, "[Content_Types].xml")


def _pdf(path: Path) -> None:
    with path.open("rb") as file:
        if b"%PDF-" not in file.read(1024):
            raise ValueError("it does not start as one")
        file.seek(max(0, path.stat().st_size - 1024))
        if b"%%EOF" not in file.read():
            raise ValueError("its end is missing")


def _picture(path: Path, format: str) -> None:
    try:
        with Image.open(path, formats=[format]) as picture:
            picture.load()
    except UnidentifiedImageError:
        raise ValueError("it does not start as one") from None


_READERS: Mapping[str, Callable[[Path], None]] = {
    ".zip": _archive,
    **dict.fromkeys((".docx", ".xlsx", ".pptx"), _office),
    ".pdf": _pdf,
    ".png": partial(_picture, format="PNG"),
    **dict.fromkeys((".jpg", ".jpeg"), partial(_picture, format="JPEG")),
}


def fault(path: Path, name: str, media_type: str) -> str:
    """What is wrong with the file; empty if nothing is, or its format is not one of ours."""
    by_type = mimetypes.guess_extension(media_type.partition(";")[0].strip())
    suffix = next((each for each in (Path(name).suffix.lower(), by_type) if each in _READERS), None)
    if not suffix:
        return ""
    try:
        _READERS[suffix](path)
    except (NotImplementedError, Image.DecompressionBombError):
        pass  # Beyond what can be read here, which is no sign of damage.
    except (OSError, ValueError, EOFError, SyntaxError, BadZipFile, zlib.error) as error:
        return f"is not a whole {suffix} file ({error})"
    return ""
