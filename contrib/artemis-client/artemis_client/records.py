"""What the API returns. Keys that a newer host adds are ignored."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from attrs import frozen

Judgement = Literal["passed", "failed", "unverified", "blocked"]
Status = Literal[
    "queued", "running", "paused", "completed", "failed", "cancelled", "interrupted", "skipped"
]

UNFINISHED = frozenset({"queued", "running", "paused"})


@frozen
class Evidence:
    id: str
    name: str
    media_type: str
    sha256: str
    size: int


@frozen
class Call:
    package: str
    tool: str
    outcome: Literal["completed", "failed", "partial", "not_executed", "unknown"] | None
    summary: str
    evidence: tuple[Evidence, ...]


@frozen
class Step:
    number: int
    name: str
    status: Literal["running", "done", "failed", "interrupted"]
    error: str
    calls: tuple[Call, ...]


@frozen
class Task:
    """`completed` is no pass. `conclusion` is a person's latest judgement, else the verdict."""

    id: str
    case_id: str
    title: str
    round: int
    batch_id: str | None
    status: Status
    verdict: Judgement | None
    conclusion: Judgement | None
    reason: str
    started_at: datetime | None
    ended_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.status not in UNFINISHED


@frozen
class TaskRecord(Task):
    steps: tuple[Step, ...]
    files: tuple[Evidence, ...]
    """Evidence that belongs to no call."""


@frozen
class Batch:
    id: str
    title: str
    active: bool
    """Whether a live process is working through it."""
    counts: Mapping[str, int]
    deleted: int

    @property
    def unfinished(self) -> int:
        return sum(count for key, count in self.counts.items() if key in UNFINISHED)

    @property
    def passed(self) -> bool:
        """As for `artemis run`: some passed, the others were skipped, and none was deleted."""
        return self.counts.keys() - {"skipped"} == {"passed"} and not self.deleted


@frozen
class TaskPage:
    tasks: tuple[Task, ...]
    next: str | None


@frozen
class Export:
    id: str
    state: Literal["packing", "ready", "failed", "cancelled"]
    error: str
