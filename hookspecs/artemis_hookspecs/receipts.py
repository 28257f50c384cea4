"""The result envelope that a tool returns in MCP `structuredContent`."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen

__all__ = [
    "MEDIA_TYPE",
    "Attachment",
    "CallError",
    "EvidenceKind",
    "Outcome",
    "Receipt",
    "Role",
    "View",
]

MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(;[ -~]*)?", re.ASCII)

Outcome = Literal["completed", "failed", "partial", "not_executed", "unknown"]
EvidenceKind = Literal["image", "log", "file", "response"]
Role = Literal["before", "after", "output"]


@frozen
class View:
    """What a picture shows: which target of which resource, at what size and place."""

    resource: str
    target: str
    capture_id: str
    width: int
    height: int
    bounds: tuple[float, ...] = ()
    scale: float = 1.0


@frozen
class Attachment:
    """A file that a tool wrote; `path` is relative to the task's trace folder.

    The host understands three `metadata` keys: `point` and `to`, the `[x, y]` on the picture
    where an action started and ended, and `flaw`, a reason why the file proves nothing (such as
    a covered or blank capture).
    """

    kind: EvidenceKind
    path: str
    media_type: str
    sha256: str
    role: Role = "output"
    captured_at: str = ""
    metadata: Mapping[str, Any] = field(factory=dict)
    view: View | None = None


@frozen
class CallError:
    """Why a call did not complete.

    With outcome `unknown`, `resources` names those on which the action may still be running;
    the host quarantines them.
    """

    code: str
    message: str = ""
    retryable: bool = False
    reobserve: bool = False
    resources: tuple[str, ...] = ()


@frozen
class Receipt:
    """What one call did. `verified` concerns the action, never the case."""

    outcome: Outcome
    verified: bool = False
    side_effects: Literal["none", "possible", "applied"] = "possible"
    summary: str = ""
    data: Mapping[str, Any] = field(factory=dict)
    error: CallError | None = None
    attachments: tuple[Attachment, ...] = ()
    contract: int = 1
