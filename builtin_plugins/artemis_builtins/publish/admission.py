"""What a package must prove, and say of its origin, before it is listed."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.version import Version

from artemis_hookspecs import InputError, Package, Packages, Verification

RECORD, PROVENANCE = "verification.json", "provenance.json"
_MOST_BYTES = 2**20
_CHECK = "run `artemis check PATH --live --record`"


def verification(packages: Packages, package: Package) -> Verification:
    manifest = package.manifest
    if not (package.path / RECORD).exists():
        raise InputError(f"it has no {RECORD}; {_CHECK}")
    record = _json(package.path / RECORD)
    content = packages.content_digest(package)
    subject = {"id": package.id, "version": manifest.version, "content": content}
    if record.get("package") != subject or not isinstance(runs := record.get("platforms"), dict):
        raise InputError(f"its {RECORD} is about other content; {_CHECK}")
    platforms: list[str] = []
    verified: list[str] = []
    unverified: list[str] = []
    for platform in dict.fromkeys(manifest.platforms):
        match runs.get(platform):
            case {"failed": failed} if failed:
                raise InputError(f"its {RECORD} has failed checks on {platform}; mend it, {_CHECK}")
            case {"live": bool(live), "passed": list(passed), "not_run": dict(not_run)} if passed:
                verified += (f"{platform}: {check}" for check in passed)
                if live:
                    platforms.append(platform)
                else:
                    unverified.append(f"{platform}: no tool was seen to work")
                unverified += (f"{platform}: {check}: {why}" for check, why in not_run.items())
            case _:
                unverified.append(f"{platform}: not yet run")
    if not verified:
        raise InputError(f"its {RECORD} has no passed check; {_CHECK}")
    return Verification((*platforms,), (*verified,), (*unverified,))


def origin(package: Package) -> Mapping[str, Any]:
    """The `upstream` and `adapter_revision` of an adapted package; nothing for original work."""
    version = Version(package.manifest.version)
    adapted = re.fullmatch(r"artemis\.(\d+)", version.local or "")
    if not (package.path / PROVENANCE).exists():
        if adapted:
            raise InputError(f"{version} adapts others' work, so it needs a {PROVENANCE}")
        return {}
    stated = _json(package.path / PROVENANCE)
    if not isinstance(upstream := stated.get("upstream"), dict):
        upstream = {}
    if blank := [key for key in ("name", "version", "source", "license") if not upstream.get(key)]:
        raise InputError(f"fill in the upstream's {', '.join(blank)} in {PROVENANCE}")
    if adapted:
        for fault in _disagreements(stated, version, int(adapted[1])):
            raise InputError(f"{PROVENANCE} {fault}")
    return {key: stated[key] for key in ("upstream", "adapter_revision") if key in stated}


def _disagreements(stated: Mapping[str, Any], version: Version, revision: int) -> Iterator[str]:
    upstream = stated["upstream"]
    if str(upstream["version"]).removeprefix("v") != version.public:
        yield f"names the upstream version {upstream['version']}, and the package {version.public}"
    if stated.get("adapter_revision") != revision:
        yield f"needs the adapter_revision {revision}, as in {version}"
    if not any(key.endswith("sha256") and value for key, value in upstream.items()):
        yield "must pin what was adapted; give the upstream's sha256"


def _json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size <= _MOST_BYTES:
            data = json.loads(path.read_bytes())
            json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
            if isinstance(data, dict):
                return data
    except (OSError, ValueError, RecursionError):
        pass
    raise InputError(f"its {path.name} must be a JSON object of at most 1 MiB")
