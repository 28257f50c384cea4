"""A person's words on their way to a running task, through the store."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from artemis_builtins.agent.modes import MODES, NAMESPACE
from artemis_hookspecs import (
    Clock,
    ConflictError,
    Guidance,
    HostAPI,
    InputError,
    Records,
    Run,
    TaskRecord,
    hooks,
    to_plain,
)

MAX_LENGTH = 2000
MAX_ENTRIES = 100
_KEY = "guidance"


def give(host: HostAPI, task_id: str, text: str, by: str) -> Guidance:
    text, by = (each.strip().encode(errors="replace").decode() for each in (text, by))
    if not 0 < len(text) <= MAX_LENGTH:
        raise InputError(f"guidance is from 1 to {MAX_LENGTH:,} characters long")
    guidance = Guidance(text, by, host.get(Clock).now())

    def add(entries: list[Any] | None) -> list[Any]:
        task = host.tasks.get(task_id, limit=0)
        if task.mode not in MODES:
            raise ConflictError(f"task {task_id} runs as `{task.mode}`, with no model to guide")
        if task.finished:
            raise ConflictError(f"cannot guide task {task_id}: it has ended as {task.status}")
        if is_remote(host, task):
            raise ConflictError(f"task {task_id} is for a farm's worker, where guidance cannot go")
        if len(entries or ()) >= MAX_ENTRIES:
            raise ConflictError(f"a task takes guidance at most {MAX_ENTRIES} times")
        return [*(entries or ()), to_plain(guidance)]

    # Whoever steers a task can use all that its case declares.
    case = host.tasks.get(task_id, limit=0).case
    if objections := host.collect(hooks.artemis_validate_case, host, case):
        raise InputError(each.value for each in objections)
    host.tasks.recover()
    host.get(Records).update(NAMESPACE, task_id, _KEY, add)
    return guidance


def is_remote(host: HostAPI, task: TaskRecord) -> bool:
    """Whether a worker has it, or will get it."""
    with suppress(InputError):  # The farm's plugin is disabled.
        if host.settings.get("farm.database"):
            return True
    return any(event.kind == "task.lent" for event in task.events)


def given(host: HostAPI, task_id: str) -> list[Guidance]:
    entries = host.get(Records).get(NAMESPACE, task_id).get(_KEY, ())
    return [Guidance(**{**each, "at": datetime.fromisoformat(each["at"])}) for each in entries]


class Inbox:
    """The task's end. It masks the secrets that only the task knows."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.read: list[str] = []
        run.defer(lambda: self.waiting() and self._mark(len(self.read)))

    def waiting(self) -> bool:
        return len(given(self._run.host, self._run.task_id)) > len(self.read)

    def take(self) -> list[str]:
        """What has come since the last time."""
        if not self.waiting():
            return []
        new = [entry["text"] for entry in self._mark(MAX_ENTRIES)[len(self.read) :]]
        self.read += new
        return new

    def _mark(self, delivered: int) -> list[dict[str, Any]]:
        run = self._run

        def mark(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
            return [
                {**entry, "text": run.mask(entry["text"]), "delivered": index < delivered}
                for index, entry in enumerate(entries)
            ]

        return list(run.host.get(Records).update(NAMESPACE, run.task_id, _KEY, mark))
