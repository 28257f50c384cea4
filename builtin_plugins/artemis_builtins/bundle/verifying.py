"""`artemis verify`. Nothing is unpacked, and no file is read past the size that the index gives."""

import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from attrs import frozen

from artemis_builtins.bundle.checksums import CHECKSUMS, FORMAT, INDEX, VERSION, checksum_lines
from artemis_hookspecs import InputError
from artemis_hookspecs.archives import listing_size

_NAME_IS_UTF8 = 1 << 11
_LARGEST_LISTING = 64 * 2**20
_LARGEST_INDEX = 10**9
# A real index shrinks to about a twentieth.
_HIGHEST_RATIO = 200
# What `zipfile` raises on a damaged or encrypted entry.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@frozen
class Verification:
    intact: bool
    files: int
    index_sha256: str | None
    changed: Sequence[str] = ()
    missing: Sequence[str] = ()
    added: Sequence[str] = ()

    def describe(self) -> str:
        if self.intact:
            return f"All {self.files} files match the index.\nIndex SHA-256: {self.index_sha256}"
        faults = {"changed": self.changed, "missing": self.missing, "added": self.added}
        lines = [
            f"{fault}: {name if name.isprintable() else repr(name)}"
            for fault, names in faults.items()
            for name in names
        ]
        if not self.files:
            lines.append("Without a readable index, the other files cannot be checked.")
        return "\n".join([*lines, "The bundle is not as it was exported."])


def verify(path: Path) -> Verification:
    no_zip = InputError(f"{path} is not a ZIP file, or is cut short; fetch it again")
    try:
        if listing_size(path) > _LARGEST_LISTING:
            raise InputError(
                f"{path} lists more files than can be checked here, which is about 500,000; "
                f"unpack it and run `sha256sum --check {CHECKSUMS}`"
            )
        archive = ZipFile(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; name a bundle's ZIP") from error
    except _UNREADABLE as error:
        raise no_zip from error
    with archive:
        # In a bundle that is cut short, `zipfile` finds the Word or Excel report, which are ZIPs.
        if INDEX not in archive.NameToInfo and all(it.header_offset for it in archive.infolist()):
            raise no_zip
        _refuse_unbounded(archive, path)
        return _verify(archive)


def _refuse_unbounded(archive: ZipFile, path: Path) -> None:
    """With other methods, or entries that share their bytes, a small ZIP can be endless."""
    entries = archive.infolist()
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
        raise InputError(
            f"{path} was packed again with a method other than Deflate; use the original"
        )
    if sum(entry.compress_size for entry in entries) > path.stat().st_size:
        raise InputError(f"{path} lists more data than it holds; fetch it again")


def _verify(archive: ZipFile) -> Verification:
    # Some programs list folders. One that holds data is not a folder.
    members = [it for it in archive.infolist() if it.file_size or not it.filename.endswith("/")]
    names = _from_the_top([_name(entry) for entry in members])
    entries = dict(zip(names, members, strict=True))
    if INDEX not in entries and CHECKSUMS in entries:
        return Verification(False, 0, None, missing=[INDEX])
    index = _read(archive, entries[INDEX]) if INDEX in entries else b""
    listed = _listed_files(index, archive)
    if listed is None:
        if CHECKSUMS in entries:
            return Verification(False, 0, None, changed=[INDEX])
        raise InputError(
            f"{archive.filename} is not an evidence bundle: it has no {INDEX} of one at its top; "
            "make one with `artemis export ID --format zip`"
        )
    digest = hashlib.sha256(index).hexdigest()
    changed = [
        name
        for name in listed
        if name in entries and not _is(archive, entries[name], *listed[name])
    ]
    if CHECKSUMS in entries:
        changed += _disagreeing(_read(archive, entries[CHECKSUMS]), listed, digest)
    expected = dict.fromkeys([*listed, INDEX, CHECKSUMS], 1)
    missing = [name for name in expected if name not in entries]
    # A second entry of one name is an addition, which an unpacker may well prefer.
    added = list(Counter(names) - Counter(expected))
    intact = not (changed or missing or added)
    return Verification(intact, len(expected), digest, changed, missing, added)


def _name(entry: ZipInfo) -> str:
    """Programs that pack it again may not say that a name is UTF-8 or, on Chinese Windows, GBK."""
    for encoding in () if entry.flag_bits & _NAME_IS_UTF8 else ("utf-8", "gbk"):
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode(encoding)
    return entry.filename


def _from_the_top(names: list[str]) -> list[str]:
    """A file manager packs the folder itself, and not only what it holds."""
    top, slash, _rest = names[0].partition("/") if names else ("", "", "")
    wrapped = slash and all(name.startswith(f"{top}/") for name in names)
    return [name.removeprefix(f"{top}/") for name in names] if wrapped else names


def _disagreeing(checksums: bytes, listed: Mapping[str, tuple[str, int]], digest: str) -> list[str]:
    """Which of the index and the list of checksums is not what the other says."""
    digests = {name: sha256 for name, (sha256, _size) in listed.items()} | {INDEX: digest}
    if checksums == checksum_lines(digests):
        return []
    of_index = [line for line in checksums.splitlines() if line.endswith(f"  {INDEX}".encode())]
    return [INDEX if of_index and not of_index[0].startswith(digest.encode()) else CHECKSUMS]


def _listed_files(index: bytes, archive: ZipFile) -> dict[str, tuple[str, int]] | None:
    def without_tasks(value: dict[str, object]) -> object:
        # Keeping every step would take many times the index's size.
        return None if "id" in value else value

    try:
        content = json.loads(index, object_hook=without_tasks)
        if content["format"] != FORMAT:
            return None
        if content["version"] > VERSION:
            raise InputError(f"{archive.filename} is from a newer release; upgrade artemis-host")
        listed = {name: (it["sha256"], it["size"]) for name, it in content["files"].items()}
        checksum_lines({name: digest for name, (digest, _size) in listed.items()})
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
    return listed


def _read(archive: ZipFile, entry: ZipInfo) -> bytes:
    if entry.file_size > min(_LARGEST_INDEX, 10**6 + _HIGHEST_RATIO * entry.compress_size):
        raise InputError(
            f"{archive.filename}: {entry.filename} would unpack to {entry.file_size:,} bytes, "
            f"which is over 1 GB or {_HIGHEST_RATIO} times its packed size; it is not checked"
        )
    try:
        with archive.open(entry) as content:
            return content.read(entry.file_size + 1)
    except _UNREADABLE:
        return b""


def _is(archive: ZipFile, entry: ZipInfo, sha256: str, size: int) -> bool:
    if entry.file_size != size:
        return False
    digest = hashlib.sha256()
    try:
        with archive.open(entry) as content:
            while chunk := content.read(1 << 20):
                digest.update(chunk)
    except _UNREADABLE:
        return False
    return digest.hexdigest() == sha256
