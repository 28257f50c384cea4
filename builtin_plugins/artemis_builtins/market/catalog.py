"""Reads a catalog entry by entry, so that a bad one hides no other."""

import json
import re
from collections import defaultdict
from typing import Any

from packaging.version import Version

from artemis_builtins.market.addresses import is_secure
from artemis_hookspecs import (
    Catalog,
    CatalogEntry,
    CodedConflict,
    InputError,
    Packages,
    Problem,
    Verification,
)

MOST_BYTES = 16 * 2**20
MOST_ENTRIES = 5000
LARGEST_ZIP = 2**30


def read(content: bytes, where: str, packages: Packages) -> tuple[Catalog, list[Problem]]:
    channel, listed = _outline(content, where)
    problems: list[Problem] = []
    versions: dict[tuple[str, Version], list[CatalogEntry]] = defaultdict(list)
    for number, data in enumerate(listed):
        try:
            entry = _entry(data, packages)
        except InputError as error:
            problems.append(Problem(_place(number, data), "; ".join(map(str, error.problems[:3]))))
        else:
            versions[entry.manifest.id, Version(entry.manifest.version)].append(entry)
    entries = []
    for (package_id, version), (first, *others) in versions.items():
        if all((each.sha256, each.manifest) == (first.sha256, first.manifest) for each in others):
            entries.append(first)
        else:
            problems.append(Problem(f"{package_id} {version}", "is listed twice, and differently"))
    return Catalog(channel, tuple(entries)), problems


def _outline(content: bytes, where: str) -> tuple[int, list[Any]]:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        why = f"is not JSON ({error}); the address must name a file such as catalog-v4.json"
        raise CodedConflict("bad_catalog", f"{where} {why}") from None
    match data:
        case {"schema_version": int(channel), "plugins": list(listed)} if 2 <= channel <= 5:
            if len(listed) > MOST_ENTRIES:
                raise CodedConflict("too_large", f"{where} has over {MOST_ENTRIES:,} entries")
            return channel, listed
    why = "is no catalog: it needs a `schema_version` from 2 to 5, and a list of `plugins`"
    raise CodedConflict("bad_catalog", f"{where} {why}")


def _entry(data: Any, packages: Packages) -> CatalogEntry:
    if not isinstance(data, dict):
        raise InputError("must be an object")
    try:
        json.dumps(data, ensure_ascii=False).encode()
        manifest = packages.parse_manifest(
            json.dumps(data.get("manifest"), ensure_ascii=False).encode()
        )
    except (UnicodeError, RecursionError):
        raise InputError("holds broken text, or is nested too deeply") from None
    except InputError as error:
        raise InputError(
            Problem(f"manifest.{each.where}".rstrip("."), each.message) for each in error.problems
        ) from None
    url, sha256, size = data.get("url"), data.get("sha256"), data.get("size")
    if not (isinstance(url, str) and is_secure(url)):
        raise InputError("url: must be an https:// address with no user name")
    if not (isinstance(sha256, str) and re.fullmatch("[0-9a-fA-F]{64}", sha256)):
        raise InputError("sha256: must be 64 hexadecimal digits")
    if type(size) is not int or not 0 < size <= LARGEST_ZIP:
        raise InputError("size: must be a number of bytes, up to 1 GiB")
    if not isinstance(preview := data.get("preview", False), bool):
        raise InputError("preview: must be true or false")
    verification = _verification(data.get("verification", {}))
    return CatalogEntry(manifest, url, sha256.lower(), size, preview, verification)


def _verification(data: Any) -> Verification:
    if isinstance(data, dict):
        lists = [data.get(key, []) for key in ("platforms", "verified", "unverified")]
        if all(isinstance(texts, list) and {*map(type, texts)} <= {str} for texts in lists):
            return Verification(*map(tuple, lists))
    raise InputError("verification: platforms, verified and unverified must be lists of text")


def _place(number: int, data: Any) -> str:
    match data:
        case {"manifest": {"id": str(package_id), "version": str(version)}}:
            if (name := f"{package_id} {version}").isprintable():
                return f"plugins[{number}] ({name[:100]})"
    return f"plugins[{number}]"
