"""The `Publisher` service: admit all, release all, read all back, and only then list them."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from packaging.version import Version

from artemis_builtins.publish import admission, release
from artemis_builtins.publish.channels import CHANNELS
from artemis_builtins.publish.release import Candidate
from artemis_builtins.publish.site import Site, opened, sha256_of
from artemis_hookspecs import (
    CatalogEntry,
    CodedConflict,
    HostAPI,
    InputError,
    Market,
    NotFoundError,
    Package,
    Problem,
    Release,
    Verification,
    refuse_private_files,
    to_plain,
)


class FolderPublisher:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._packages = host, host.packages

    def verification(self, package: Package) -> Verification:
        return admission.verification(self._packages, package)

    def publish(
        self,
        sources: Iterable[str | Path],
        site: str | Path,
        base_url: str,
        *,
        preview: bool = False,
        online: bool = False,
        tag: str = "",
    ) -> Sequence[Release]:
        if not re.fullmatch(r"https://[^\s/@?#]+(/[^\s?#]*)?", base_url):
            raise InputError(f"'{base_url}' must be the folder's https:// address, with no query")
        with ExitStack() as stack:
            candidates = self._admit(stack, [*map(Path, sources)], Path(site), preview, tag)
            target = stack.enter_context(opened(Path(site).absolute()))
            drafts = [self._draft(target, each) for each in candidates]
            releases = [
                self._release(target, each, folder, base_url, preview)
                for each, folder in zip(candidates, drafts, strict=True)
            ]
            for each, released in zip(candidates, releases, strict=True):
                if online:
                    self._read_back_online(each, released)
                # The file's own keys: an old host would refuse those that it does not know.
                manifest = json.loads((each.package.path / "plugin.json").read_bytes())
                for channel in (one for one in CHANNELS if one.file in released.indexes):
                    target.put(channel, to_plain(released.entry) | {"manifest": manifest})
            target.save_indexes()
        return releases

    def _admit(
        self, stack: ExitStack, sources: Sequence[Path], site: Path, preview: bool, tag: str
    ) -> list[Candidate]:
        if not sources:
            raise InputError("name at least one package to publish")
        found: dict[tuple[str, Version], Candidate] = {}
        problems: list[Problem] = []
        for source in sources:
            if site.resolve().is_relative_to(source.resolve()):
                raise InputError(f"{site} is inside the package {source}; name a folder outside it")
            package = stack.enter_context(self._packages.unpacked(source, any_host=True))
            try:
                candidate = self._candidate(package, preview, tag)
                key = package.id, Version(package.manifest.version)
                if found.setdefault(key, candidate).package.digest != package.digest:
                    raise InputError(f"another package here is {candidate.tag} too")
            except InputError as error:
                problems.append(Problem(str(source), str(error)))
        if problems:
            raise InputError(problems)
        return [*found.values()]

    def _candidate(self, package: Package, preview: bool, tag: str) -> Candidate:
        manifest = package.manifest
        if manifest.version != manifest.version.strip():
            raise InputError("its version names files, so remove the spaces around it")
        if not any(channel.lists(manifest) for channel in CHANNELS):
            raise InputError(f"no index is for the hosts {manifest.artemis_version}")
        refuse_private_files(package)
        candidate = Candidate(package, self.verification(package), admission.origin(package))
        if not (preview or candidate.verification.platforms):
            raise InputError(
                "its record proves no platform; check it with --live, with examples in "
                "conformance.json of which one completes, or publish it with --preview"
            )
        if tag not in ("", candidate.tag):
            raise InputError(f"its tag is {candidate.tag}, not {tag}")
        return candidate

    def _draft(self, site: Site, candidate: Candidate) -> Path:
        folder, manifest = (
            release.draft(self._packages, site, candidate),
            candidate.package.manifest,
        )
        release.read_back(self._packages, folder, candidate)
        sha256 = sha256_of(folder / candidate.archive)
        # An index may list a version whose files are kept elsewhere.
        for channel in CHANNELS:
            for entry in site.listed(channel, manifest.id, manifest.version):
                if str(entry.get("sha256")).lower() != sha256:
                    raise release.overwriting(candidate)
        return folder

    def _release(
        self, site: Site, candidate: Candidate, draft: Path, base_url: str, preview: bool
    ) -> Release:
        manifest = candidate.package.manifest
        folder = site.releases(manifest.id) / manifest.version
        if draft != folder:
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(folder)
        archive = folder / candidate.archive
        entry = CatalogEntry(
            manifest,
            f"{base_url.rstrip('/')}/{quote(archive.relative_to(site.folder).as_posix())}",
            sha256_of(archive),
            archive.stat().st_size,
            preview or Version(manifest.version).is_prerelease,
            candidate.verification,
        )
        indexes = (*(channel.file for channel in CHANNELS if channel.lists(manifest)),)
        return Release(entry, candidate.tag, folder, indexes)

    def _read_back_online(self, candidate: Candidate, released: Release) -> None:
        market, address = self._host.get(Market), released.entry.url.rpartition("/")[0]
        for name in (candidate.archive, admission.PROVENANCE, release.SUMS):
            url, path = f"{address}/{quote(name)}", released.folder / name
            try:
                with market.download(url, sha256_of(path), path.stat().st_size):
                    pass
            except CodedConflict as error:
                advice = f"No index was changed. Upload {released.folder}, then publish again."
                raise CodedConflict(error.code, f"{error}\n{advice}") from error

    def delist(
        self, site: str | Path, package_id: str, version: str | None = None
    ) -> Sequence[str]:
        if not any(Path(site, channel.file).exists() for channel in CHANNELS):
            raise NotFoundError(f"{site} holds no catalog")
        with opened(Path(site)) as target:
            listing = [each for each in CHANNELS if target.listed(each, package_id, version)]
            if not listing:
                raise NotFoundError(f"{site} does not list {package_id} {version or ''}".strip())
            for channel in listing:
                target.unlist(channel, package_id, version)
            target.save_indexes()
        return [channel.file for channel in listing]
