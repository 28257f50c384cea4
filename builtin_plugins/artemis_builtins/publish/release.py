"""One version's files: the ZIP, `provenance.json` and `SHA256SUMS.txt`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from artemis_builtins.publish.admission import PROVENANCE
from artemis_builtins.publish.site import Site, sha256_of, write_json, write_text
from artemis_hookspecs import CodedConflict, InputError, Package, Packages, Verification

SUMS = "SHA256SUMS.txt"


@frozen
class Candidate:
    """A package that may be listed."""

    package: Package
    verification: Verification
    origin: Mapping[str, Any]

    @property
    def tag(self) -> str:
        return f"{self.package.id}-v{self.package.manifest.version}"

    @property
    def archive(self) -> str:
        return f"{self.package.id}-{self.package.manifest.version}.zip"


def draft(packages: Packages, site: Site, candidate: Candidate) -> Path:
    """The folder of its files: a draft, or the release that this very content already has."""
    package, version = candidate.package, candidate.package.manifest.version
    if folder := site.released(package.id, version):
        if _released_digest(folder) != package.digest:
            raise overwriting(candidate)
        return folder
    (folder := site.drafts / candidate.tag).mkdir()
    with (folder / candidate.archive).open("wb") as file:
        names = packages.pack(package, file)
        file.flush()
        os.fsync(file.fileno())
    archive = {"name": candidate.archive, "sha256": sha256_of(folder / candidate.archive)}
    provenance = {
        "id": package.id,
        "version": version,
        "tag": candidate.tag,
        "digest": package.digest,
        "license": package.manifest.license,
        **candidate.origin,
        "archive": archive,
        "files": {name: sha256_of(package.path / name) for name in names},
    }
    write_json(folder / PROVENANCE, provenance)
    write_text(folder / SUMS, _sums(folder, candidate))
    return folder


def read_back(packages: Packages, folder: Path, candidate: Candidate) -> None:
    """The files fit their checksums, and the ZIP unpacks to the package that was verified."""
    try:
        if (folder / SUMS).read_bytes() != _sums(folder, candidate).encode():
            raise InputError(f"the files do not fit {SUMS}")
        with packages.unpacked(folder / candidate.archive, any_host=True) as unpacked:
            if unpacked.digest != candidate.package.digest:
                raise InputError(f"{candidate.archive} holds other content")
    except (InputError, OSError) as error:
        advice = "No index was changed; restore that folder from a backup"
        raise InputError(f"{folder} does not read back: {error}. {advice}.") from error


def overwriting(candidate: Candidate) -> CodedConflict:
    return CodedConflict(
        "version_exists",
        f"{candidate.tag} is already published with other content. A version is never overwritten: "
        "raise its number, or for a change to an adapter alone the N of +artemis.N.",
    )


def _sums(folder: Path, candidate: Candidate) -> str:
    return "".join(
        f"{sha256_of(folder / name)}  {name}\n" for name in (candidate.archive, PROVENANCE)
    )


def _released_digest(folder: Path) -> object:
    try:
        return json.loads((folder / PROVENANCE).read_bytes())["digest"]
    except (OSError, ValueError, RecursionError, LookupError, TypeError):
        return None
