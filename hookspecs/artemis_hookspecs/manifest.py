"""Packages and their `plugin.json`. The classes mirror the file's keys one for one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

__all__ = [
    "COMPATIBILITY_VERSION",
    "Boundary",
    "Capabilities",
    "Field",
    "Manifest",
    "McpServer",
    "Package",
    "PackageSecret",
    "PackageSetting",
    "Panel",
    "PanelWidth",
    "Pin",
    "Skill",
    "SkillRequirements",
    "Tool",
    "WorkspaceDeclaration",
]

COMPATIBILITY_VERSION = "2.4.0"
"""What `artemis_version` is checked against. It is not the release number."""


@frozen
class Tool:
    """A tool's declaration. The defaults are the cautious ones."""

    description: str = ""
    parameters: Mapping[str, Any] = field(factory=lambda: {"type": "object"})
    effect: Literal["read", "write"] = "write"
    resources: tuple[str, ...] = ()
    observation: Literal["none", "text", "image", "file"] = "none"
    auto_observe: bool = False
    screenshot: bool = False
    recording: bool = False
    timeout_seconds: float | None = None
    cancellation: Literal["none", "best_effort", "confirmed"] = "none"
    retry: Literal["never", "if_not_executed"] = "never"
    idempotent: bool = False


@frozen
class Boundary:
    """Where a terminal package's commands run, and with what rights."""

    host: str
    cwd: str
    permissions: str | tuple[str, ...]


@frozen
class Capabilities:
    kind: Literal["visual", "terminal", "api", "file", "other"]
    tools: Mapping[str, Tool]
    boundary: Boundary | None = None


@frozen
class McpServer:
    command: str
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(factory=dict)
    transport: Literal["stdio"] = "stdio"


@frozen
class SkillRequirements:
    tools: tuple[str, ...] = ()
    platforms: tuple[str, ...] = ()
    artemis_version: str = ""


@frozen
class Skill:
    id: str
    path: str
    requires: SkillRequirements = SkillRequirements()


@frozen
class PackageSetting:
    id: str
    label: str
    type: Literal["string", "integer", "number", "boolean"] = "string"
    default: Any = None
    required: bool = False


@frozen
class PackageSecret:
    id: str
    label: str
    env: str
    required: bool = False


@frozen
class PanelWidth:
    preferred: int
    minimum: int
    maximum: int


@frozen
class Panel:
    id: str
    title: str
    side: Literal["left", "right"]
    kind: str
    width: PanelWidth


@frozen
class Field:
    id: str
    label: str
    kind: str
    options: tuple[str, ...] = ()
    description: str = ""
    max_length: int = 2000
    report: bool = True


@frozen
class WorkspaceDeclaration:
    panels: tuple[Panel, ...] = ()
    fields: tuple[Field, ...] = ()


@frozen
class Manifest:
    schema_version: int
    id: str
    name: str
    version: str
    artemis_version: str
    platforms: tuple[Literal["win32", "linux", "darwin"], ...]
    targets: tuple[Literal["android", "desktop", "terminal", "api", "file"], ...]
    description: str = ""
    license: str = ""
    homepage: str = ""
    mcp: McpServer | None = None
    skills: tuple[Skill, ...] = ()
    resources: tuple[str, ...] = ()
    settings: tuple[PackageSetting, ...] = ()
    secrets: tuple[PackageSecret, ...] = ()
    capabilities: Capabilities | None = None
    workspace: WorkspaceDeclaration | None = None

    @property
    def executable(self) -> bool:
        """Whether a case can use it, as opposed to a package that only adds panels."""
        return bool(self.mcp or self.skills or (self.capabilities and self.capabilities.tools))


@frozen
class Pin:
    """The exact package that a task was submitted with."""

    id: str
    version: str
    digest: str


@frozen
class Package:
    manifest: Manifest
    digest: str
    path: Path
    enabled: bool = False
    bundled: bool = False

    @property
    def id(self) -> str:
        return self.manifest.id

    @property
    def pin(self) -> Pin:
        return Pin(self.id, self.manifest.version, self.digest)
