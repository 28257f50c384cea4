"""Live lines while a batch runs, and its summary afterwards."""

import os
import sys
import textwrap
import threading
from contextlib import suppress

from artemis_builtins.cli_tasks import wording
from artemis_hookspecs import FINISHED, Batch, Event, HostAPI, Invocation, Scheduler, TaskFilter

_COLOURS = {"passed": 32, "failed": 31, "error": 31, "unverified": 33, "blocked": 33}


class TerminalProgress:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def run(self, invocation: Invocation, batch_id: str, jobs: int | None = None) -> Batch:
        batch = self._host.tasks.batch(batch_id)
        lines = _LiveLines(self._host, invocation, batch_id)
        invocation.note(f"Batch {batch_id}: {batch.total} task{'s' * (batch.total != 1)}")
        unsubscribe = self._host.subscribe(lines.hear)
        try:
            with suppress(KeyboardInterrupt):
                self._host.get(Scheduler).run(batch_id, jobs)
        finally:
            unsubscribe()
        return self._host.tasks.batch(batch_id)

    def summary(self, batch_id: str) -> str:
        lines = [""]
        for task in self._host.tasks.list(TaskFilter(batch_id=batch_id), oldest_first=True):
            if task.started_at or task.verdict:
                result = task.standing
                lines.append(
                    f"{_coloured(result, sys.stdout.isatty())} {wording.name(task)}  [{task.id}]"
                )
                if task.reason:
                    lines.append(textwrap.indent(task.reason, " " * 12))
        return "\n".join([*lines, "", wording.counts(self._host.tasks.batch(batch_id))])


class _LiveLines:
    def __init__(self, host: HostAPI, invocation: Invocation, batch_id: str) -> None:
        self._host, self._note, self._batch_id = host, invocation.note, batch_id
        self._labels: dict[str, str] = {}
        self._one_at_a_time = threading.Lock()

    def hear(self, event: Event) -> None:
        if event.kind.startswith("task.") and event.kind != "task.deleted":
            line = self._about_task(event)
        elif event.task_id in self._labels:
            line = self._about_step(event)
        else:
            return
        if line:
            with self._one_at_a_time:
                self._note(line)

    def _about_task(self, event: Event) -> str:
        task, status = self._host.tasks.summary(event.task_id), event.kind.removeprefix("task.")
        if task.batch_id != self._batch_id or not (task.started_at or task.verdict):
            return ""
        if status == "running":
            self._labels[task.id] = task.case_id
            return wording.name(task)
        if status in FINISHED:
            self._labels.pop(task.id, None)
            result = _coloured(task.standing, sys.stderr.isatty())
            return f"  {task.case_id}  {result} {wording.duration(task.started_at, task.ended_at)}"
        return f"  {task.case_id}  {status} {event.data.get('message', '')}".rstrip()

    def _about_step(self, event: Event) -> str:
        label, data = self._labels[event.task_id], event.data
        if event.kind == "step.started":
            return f"  {label}  {data['number']}. {textwrap.shorten(data['name'], 100)}"
        if event.kind == "resource.quarantined":
            return f"  {label}  {data['resource']} is quarantined: {data['reason']}"
        return ""


def _coloured(result: str, is_terminal: bool) -> str:
    padded = f"{result.upper():<11}"
    if is_terminal and result in _COLOURS and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_COLOURS[result]}m{padded}\x1b[0m"
    return padded
