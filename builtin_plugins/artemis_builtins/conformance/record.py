"""`verification.json`: what was checked of exactly this content, on each platform."""

import json
import platform
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from artemis_builtins.conformance.results import Result
from artemis_hookspecs import InputError, Package, Packages

FILE = "verification.json"
NOT_YET_RUN = "not yet run"


def subject(packages: Packages, package: Package) -> dict[str, str]:
    """What a record is about. The record itself is no part of the content."""
    content = packages.content_digest(package)
    return {"id": package.id, "version": package.manifest.version, "content": content}


def read(path: Path) -> tuple[object, Mapping[str, Any]] | None:
    """A record's subject and runs, or None if the file is no record."""
    try:
        record = json.loads(path.read_bytes())
        return record["package"], dict(record["platforms"])
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return None


def save(
    path: Path, packages: Packages, package: Package, results: Sequence[Result], live: bool
) -> None:
    """Replace this platform's entry. Those of others stay while the content is the same."""
    about = subject(packages, package)
    this_run = {
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "machine": platform.machine(),
        "python": platform.python_version(),
        "artemis_host": version("artemis-host"),
        "live": live,
        "passed": [each.id for each in results if each.outcome == "passed"],
        "failed": {each.id: each.detail for each in results if each.outcome == "failed"},
        "not_run": {each.id: each.detail for each in results if each.outcome == "not_run"},
    }
    platforms: dict[str, Any] = dict.fromkeys(package.manifest.platforms, NOT_YET_RUN)
    if (earlier := read(path)) and earlier[0] == about:
        platforms |= earlier[1]
    platforms[sys.platform] = this_run
    text = json.dumps({"package": about, "platforms": platforms}, ensure_ascii=False, indent=2)
    try:
        path.write_bytes(f"{text}\n".encode(errors="backslashreplace"))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
