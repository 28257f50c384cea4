"""How tasks and batches read in a terminal."""

from collections.abc import Iterable
from datetime import datetime

from artemis_hookspecs import Batch, Task


def name(task: Task) -> str:
    # A framework's ids usually end in the test's name.
    title = "" if task.case_id.endswith(task.title) else f" {task.title}"
    return task.case_id + title + (f" (round {task.round})" if task.round > 1 else "")


def runner_of(tasks: Iterable[Task], modes: Iterable[str], command: str) -> str:
    """The other runner that these tasks need, or else the host's own command."""
    return min({task.mode for task in tasks}.difference(modes), default=f"`{command}`")


def counts(batch: Batch) -> str:
    parts = [f"{count} {key.replace('_', ' ')}" for key, count in batch.tallies.items()]
    return ", ".join([*parts, f"{batch.deleted} deleted"] if batch.deleted else parts)


def duration(start: datetime | None, end: datetime | None) -> str:
    return f"{(end - start).total_seconds():.1f} s" if start and end else ""


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"
