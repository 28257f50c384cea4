"""What the host has stored about tasks: read-only snapshots."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from attrs import field, frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.manifest import Pin
from artemis_hookspecs.receipts import CallError, EvidenceKind, Outcome, Role, View

__all__ = [
    "FINISHED",
    "UNFINISHED",
    "Batch",
    "Call",
    "Check",
    "Event",
    "Evidence",
    "Gap",
    "Judgement",
    "Quarantine",
    "Reverification",
    "Segment",
    "Source",
    "Standing",
    "Status",
    "Step",
    "Task",
    "TaskRecord",
    "Verdict",
]

Status = Literal[
    "queued", "running", "paused", "completed", "failed", "cancelled", "interrupted", "skipped"
]
"""How a run stands or ended. `completed` is not a pass; `failed` means it could not finish."""

UNFINISHED: tuple[Status, ...] = ("queued", "running", "paused")
FINISHED: tuple[Status, ...] = ("completed", "failed", "cancelled", "interrupted", "skipped")

Judgement = Literal["passed", "failed", "unverified", "blocked"]


@frozen
class Source:
    """What a call acted on, such as `Source("desktop", "desktop:local", "window:42")`."""

    kind: str
    resource: str = ""
    target: str = ""

    def covers(self, other: "Source") -> bool:
        """Whether `other` is this source. An empty `target` stands for all of the resource."""
        same_resource = (self.kind, self.resource) == (other.kind, other.resource)
        return same_resource and self.target in ("", other.target)


@frozen(kw_only=True)
class Evidence:
    """A stored file. `path` is absolute and named by the content's hash: never write to it."""

    id: str
    call_id: str | None
    """None for a file of the whole task, such as a tool's log."""
    name: str
    kind: EvidenceKind
    role: Role
    media_type: str
    sha256: str
    size: int
    path: Path
    source: Source
    view: View | None
    metadata: Mapping[str, Any]
    stored_at: datetime
    captured_at: str
    """The tool's own claim. It orders nothing."""

    @property
    def flaw(self) -> str:
        """Why this file proves nothing, if so."""
        return str(self.metadata.get("flaw") or "")

    @property
    def points(self) -> list[tuple[float, float]]:
        """Where an action went, in pixels of `view`: one point, the two ends of a drag, or none."""
        view, points = self.view, []
        for key in ("point", "to"):
            # The metadata is whatever the tool sent.
            match self.metadata.get(key):
                case [int() | float() as x, int() | float() as y] if (
                    view
                    and bool not in (type(x), type(y))
                    and min(view.width, view.height) > 0
                    and 0 <= x <= view.width
                    and 0 <= y <= view.height
                ):
                    points.append((x, y))
                case _:
                    break
        return points


@frozen(kw_only=True)
class Call:
    """One attempt at one tool, with its receipt. `outcome` is None until the tool replies."""

    id: str
    step_id: str
    package: str
    version: str
    tool: str
    arguments: Mapping[str, Any]
    effect: Literal["read", "write"]
    attempt: int
    source: Source
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Outcome | None = None
    verified: bool = False
    side_effects: Literal["none", "possible", "applied"] = "possible"
    summary: str = ""
    data: Mapping[str, Any] = field(factory=dict)
    error: CallError | None = None
    evidence: tuple[Evidence, ...] = ()

    @property
    def auxiliary(self) -> bool:
        """Whether a timeline may fold it away. A retry or a failure never is."""
        return self.effect == "read" and self.outcome == "completed" and self.attempt == 1

    @property
    def holds_secret(self) -> bool:
        """Whether a secret was masked in its data. Its pictures, which are not, may show it."""
        return any(mark in str(self.data) for mark in ("${secret.", "[secret "))

    @property
    def is_attachment(self) -> bool:
        """Whether no tool was called: it only holds a file that another runner attached."""
        return self.tool == "attach" and not self.version


@frozen(kw_only=True)
class Step:
    """A business action and every call made for it. `done` says it ran, not that it passed.

    `before` and `after` always show the same target; either is None where it was not captured.
    """

    id: str
    number: int
    name: str
    status: Literal["running", "done", "failed", "interrupted"]
    error: str
    started_at: datetime
    ended_at: datetime | None
    calls: tuple[Call, ...]
    source: Source | None
    before: Evidence | None
    after: Evidence | None


@frozen
class Check:
    """One expectation. `evidence` holds ids of this task's files, or of calls for their receipt."""

    description: str
    outcome: Literal["passed", "failed", "unverified"]
    source: Source
    evidence: tuple[str, ...] = ()
    detail: str = ""
    step_id: str = ""
    video: tuple[datetime, datetime] | None = None
    """A stretch that must be on video of the source's resource, without a gap, for a pass."""


@frozen
class Verdict:
    """A runner's judgement. The kernel lowers a pass that the evidence does not back."""

    outcome: Judgement
    reason: str = ""
    checks: tuple[Check, ...] = ()


@frozen
class Reverification:
    """A person's judgement. The latest is the task's conclusion; all stay on record."""

    verdict: Judgement
    note: str
    by: str
    at: datetime


@frozen
class Segment:
    """A stretch of video of one source. Its time 0 is `started_at`."""

    source: Source
    path: Path
    codec: str
    started_at: datetime
    ended_at: datetime
    details: Mapping[str, Any] = field(factory=dict)
    """The recorder's own facts, such as the picture's size or why this codec was used."""
    evidence_id: str = ""
    """Set once it is stored."""


@frozen
class Gap:
    """A stretch with no video of a source, and why."""

    source: Source
    reason: str
    started_at: datetime
    ended_at: datetime


@frozen
class Event:
    """Something that has been committed.

    Kinds: `task.<status>`, `task.reverified`, `task.deleted`, `task.warning`, `step.started`,
    `step.ended`, `call.started`, `call.ended`, `resource.quarantined`, `resource.released`.
    """

    kind: str
    task_id: str
    at: datetime
    data: Mapping[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class Task:
    """One run of one case."""

    id: str
    case_id: str
    title: str
    status: Status
    verdict: Judgement | None
    conclusion: Judgement | None
    """The latest human re-verification, else the verdict."""
    reason: str
    """Why the task ended as it did."""
    batch_id: str | None
    round: int
    mode: str
    request: Literal["pause", "resume", "cancel"] | None
    """What a running or paused task has been asked to do at its next call."""
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status in FINISHED

    @property
    def standing(self) -> str:
        """Its key in `Batch.counts`."""
        return self.conclusion or ("error" if self.status == "failed" else self.status)


class Standing(NamedTuple):
    """A task's `standing` and little more: cheap enough to read by the hundred thousand."""

    task_id: str
    case_id: str
    title: str
    batch_id: str | None
    key: str
    retried: bool = False
    """Whether its reason is `PASSED_ON_RETRY`."""


@frozen(kw_only=True)
class TaskRecord(Task):
    """One consistent read of everything about a task."""

    case: Case
    pins: tuple[Pin, ...]
    step_count: int
    steps: tuple[Step, ...]
    checks: tuple[Check, ...]
    files: tuple[Evidence, ...]
    """Evidence that belongs to no call."""
    segments: tuple[Segment, ...]
    gaps: tuple[Gap, ...]
    events: tuple[Event, ...]
    """Its history: every event but those of steps and calls."""
    reverifications: tuple[Reverification, ...]

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(call for step in self.steps for call in step.calls)


@frozen(kw_only=True)
class Batch:
    id: str
    title: str
    created_at: datetime
    active: bool
    """Whether a live process is working through it. If not, its queued tasks were cut off."""
    counts: Mapping[str, int]
    """Tasks by conclusion; those without one, by status (`error` for the status `failed`)."""
    deleted: int = 0
    """How many of its tasks were deleted. They are in no count."""
    unreached: int = 0
    """How many are `cancelled` because another runner ended before it reached them."""

    @property
    def tallies(self) -> Mapping[str, int]:
        """`counts` for people: verdicts first, and `not_run` for tasks cut off or unreached."""
        not_run = Counter(cancelled=self.unreached)
        not_run["queued"] = 0 if self.active else self.counts.get("queued", 0)
        read = Counter(self.counts) - not_run + Counter(not_run=not_run.total())
        return {key: read[key] for key in (*get_args(Judgement), *sorted(read)) if read[key]}

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def passed(self) -> bool:
        """Some task passed, and every other one passed or was skipped. None was deleted."""
        return set(self.counts) - {"skipped"} == {"passed"} and not self.deleted


@frozen
class Quarantine:
    """A resource on which an action may still be running. No task gets it until released."""

    resource: str
    task_id: str
    reason: str
    since: datetime
    released_at: datetime | None = None
    released_by: str = ""
    note: str = ""
