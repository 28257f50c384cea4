"""Who deleted tasks and changed tokens. Other acts are recorded with the task that they concern."""

import json
import os
from collections import deque
from pathlib import Path

from attrs import frozen

from artemis_hookspecs import Caller, Clock, Event, HostAPI, to_plain

FOLDER = "access"


@frozen
class Act:
    at: str
    by: str
    action: str
    """`task.deleted`, `token.created` or `token.revoked`."""
    subject: str


def folder(host: HostAPI) -> Path:
    return host.home / FOLDER


def note(host: HostAPI, by: str, action: str, subject: str) -> None:
    folder(host).mkdir(mode=0o700, exist_ok=True)
    act = Act(host.get(Clock).now().isoformat(timespec="seconds"), by, action, subject)
    with (folder(host) / "audit.jsonl").open("a", encoding="utf-8") as file:
        # The line break comes first, so that a line cut off by a crash cannot spoil the next.
        file.write("\n" + json.dumps(to_plain(act)))
        file.flush()
        os.fsync(file.fileno())


def note_deletion(host: HostAPI, event: Event, caller: Caller | None) -> None:
    # In a home that nobody shares, a deleted task leaves nothing behind.
    if folder(host).exists() or (caller and caller.name != "console"):
        note(host, caller.name if caller else event.data["by"], event.kind, event.task_id)


def latest(host: HostAPI, count: int) -> list[Act]:
    """Newest first."""
    path = folder(host) / "audit.jsonl"
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as file:
        lines = deque((line for line in file if line.rstrip().endswith('"}')), count)
    return [Act(**json.loads(line)) for line in reversed(lines)]
