"""The life of a package, and what enabling one grants."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Literal, Protocol

from attrs import frozen

from artemis_hookspecs.errors import InputError
from artemis_hookspecs.manifest import Manifest, Package, Pin

__all__ = [
    "Grant",
    "PackageFault",
    "PackageSource",
    "Packages",
    "grant_lines",
    "grants",
    "refuse_private_files",
]

PackageSource = str | Path | IO[bytes]
"""The path of a folder or ZIP, or an open ZIP."""


@frozen
class PackageFault:
    """Why a package is not listed. `id` is empty if not even that can be read."""

    id: str
    problem: str
    remedy: str
    enabled: bool = False

    def __str__(self) -> str:
        return f"{self.problem}. {self.remedy}"


@frozen
class Grant:
    """One thing that enabling a package allows. `subject` names it, and `detail` bounds it."""

    kind: Literal[
        "origin",
        "program",
        "variable",
        "boundary",
        "any_tool",
        "writing_tool",
        "reading_tool",
        "target",
        "resource",
        "secret",
        "setting",
        "open_setting",
        "skill",
        "panel",
        "field",
    ]
    subject: str
    detail: str = ""


def grants(manifest: Manifest, *, beyond: Manifest | None = None) -> list[Grant]:
    """What enabling a package grants, less what the version `beyond` has been granted."""
    held = set(_declared(beyond)) if beyond else set()
    held |= {Grant("reading_tool", g.subject, g.detail) for g in held if g.kind == "writing_tool"}
    # No case may change a required setting that the user has set.
    fixed = {each.id for each in beyond.settings if each.required} if beyond else set()
    return [each for each in dict.fromkeys(_declared(manifest)) if each not in held] + [
        Grant("open_setting", s.id) for s in manifest.settings if s.id in fixed and not s.required
    ]


_HEADINGS = {
    "origin": "Comes from another source",
    "program": "Runs, with your rights",
    "variable": "Its environment",
    "boundary": "Its commands'",
    "any_tool": "Any tool that its server offers",
    "writing_tool": "Tools that write",
    "reading_tool": "Tools that read",
    "target": "Acts on",
    "resource": "Resources",
    "secret": "Secrets",
    "setting": "Default settings",
    "open_setting": "Settings that cases may now change",
    "skill": "Skills, which models read",
    "panel": "Panels",
    "field": "Review fields",
}


def grant_lines(granted: Iterable[Grant]) -> list[str]:
    """Grants as indented lines of English, for the command line."""
    kinds: dict[str, list[str]] = {}
    for each in granted:
        text = f"{each.subject} ({each.detail})" if each.detail else each.subject
        heading = _HEADINGS[each.kind]
        if each.kind == "boundary":
            heading, text = f"{heading} {each.subject}", each.detail
        kinds.setdefault(heading, []).append(" ".join(text.splitlines()))
    return [f"  {heading}: {'; '.join(texts)}" for heading, texts in kinds.items()] or ["  Nothing"]


def _declared(manifest: Manifest) -> Iterator[Grant]:
    capabilities, workspace = manifest.capabilities, manifest.workspace
    tools = capabilities.tools if capabilities else {}
    if server := manifest.mcp:
        yield Grant("program", " ".join(map(_word, (server.command, *server.args))))
        yield from (Grant("variable", name, value) for name, value in server.env.items())
        if not capabilities:
            yield Grant("any_tool", "*")
    if boundary := capabilities and capabilities.boundary:
        rights = boundary.permissions
        yield Grant("boundary", "host", boundary.host)
        yield Grant("boundary", "cwd", boundary.cwd)
        for right in (rights,) if isinstance(rights, str) else rights:
            yield Grant("boundary", "permissions", right)
    yield from (Grant("writing_tool", name) for name in tools if tools[name].effect == "write")
    yield from (Grant("reading_tool", name) for name in tools if tools[name].effect == "read")
    yield from (Grant("target", name) for name in manifest.targets)
    for resources in (manifest.resources, *(tool.resources for tool in tools.values())):
        yield from (Grant("resource", name) for name in resources)
    yield from (Grant("secret", each.id, each.env) for each in manifest.secrets)
    # A default can be a scope, such as the folder that the tools may write to.
    for setting in (each for each in manifest.settings if each.default not in (None, "")):
        yield Grant("setting", setting.id, json.dumps(setting.default, ensure_ascii=False))
    yield from (Grant("skill", each.id) for each in manifest.skills)
    if workspace:
        yield from (Grant("panel", each.id, each.kind) for each in workspace.panels)
        yield from (Grant("field", each.id, each.kind) for each in workspace.fields)


def _word(text: str) -> str:
    """Quoted only where two command lines could otherwise read alike."""
    return text if text.split() == [text] and '"' not in text else json.dumps(text)


_PRIVATE = r"\.env(\.(?!example|sample|template).+)?|\.netrc|\.pypirc|id_(rsa|ecdsa|ed25519)"


def refuse_private_files(package: Package) -> None:
    """Raises `InputError` if a package that is to be handed on has a file named as keys are."""
    for path in package.path.rglob("*"):
        if re.fullmatch(_PRIVATE, path.name) and path.is_file():
            name = path.relative_to(package.path).as_posix()
            raise InputError(f"'{name}' usually holds secrets; move it out of the package")


class Packages(Protocol):
    def read_manifest(self, folder: Path) -> Manifest:
        """Validate a folder's `plugin.json`. Raises `InputError` with every problem."""

    def parse_manifest(self, content: bytes) -> Manifest:
        """A manifest without its files, for any host. Its types, id and versions are checked."""

    def unpacked(
        self, path: PackageSource, *, any_host: bool = False
    ) -> AbstractContextManager[Package]:
        """A validated, temporary copy of a folder or ZIP, for any platform. Nothing is stored.

        With `any_host`, one whose `artemis_version` excludes this host is held only to the rules
        of `parse_manifest`, and not refused.
        """

    def pack(self, package: Package, destination: Path | IO[bytes]) -> Sequence[str]:
        """Write a package's files as a ZIP, and return their names.

        The same files give the same bytes, whatever their dates and owners.
        """

    def content_digest(self, package: Package) -> str:
        """The digest that a verification record names: of every file but that record."""

    def install(
        self, path: PackageSource, *, digest: str | None = None, manifest: Manifest | None = None
    ) -> Package:
        """Store a folder or ZIP. It stays disabled, and a version is never overwritten.

        Installing the same files again mends the stored copy.

        If it has another `digest` or `manifest` than those given, nothing is stored and
        `CodedConflict` is raised with the code `other_content`.
        """

    def enable(
        self, package_id: str, version: str | None = None, *, replacing: Pin | None = None
    ) -> Package:
        """Grant a package what it declares. The default version is the newest.

        Raises `ConflictError` if `replacing` is given and is no longer enabled.
        """

    def disable(self, package_id: str) -> None: ...

    def uninstall(self, package_id: str, version: str | None = None) -> Sequence[str]:
        """Remove one version or all, and with the last one the package's secrets.

        Returns the versions removed. Unfinished tasks keep the one that they pinned.
        """

    def list(self) -> Sequence[Package]:
        """Every installed or bundled version that can be read."""

    def faults(self) -> Sequence[PackageFault]:
        """The packages that `list` leaves out: damaged ones, and enabled ones that have gone."""

    def enabled(self) -> Sequence[Package]: ...

    def enabled_version(self, package_id: str) -> Package | None: ...

    def versions(self, package_id: str) -> Sequence[Package]:
        """One package's versions, oldest first. Raises `NotFoundError` if there is none."""

    def version(self, package_id: str, version: str | None = None) -> Package:
        """One version, by default the newest. Raises `NotFoundError`."""

    def find(self, pin: Pin) -> Package:
        """Exactly the package that a task pinned, even if it has since been uninstalled.

        Raises `NotFoundError` if this home does not hold those files.
        """

    def set_secret(self, package_id: str, secret_id: str, value: str | None) -> None:
        """Store or remove a secret. It cannot be read back."""

    def secrets_set(self, package_id: str) -> frozenset[str]:
        """Ids of the secrets that have a value."""
