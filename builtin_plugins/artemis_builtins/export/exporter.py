"""The `Exports` service."""

import os
from collections.abc import Sequence
from pathlib import Path

from artemis_builtins.export.files import out_of_room, replacing
from artemis_hookspecs import (
    ArtemisError,
    Contribution,
    HostAPI,
    InputError,
    Locks,
    PluginError,
    ReportFormat,
    Reports,
    hooks,
)

# How long an export waits for its turn behind others of the same task or batch.
_PATIENCE_SECONDS = 3600


class Exporter:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._locks = host.get(Locks)
        self._formats = {it.value.name: it for it in host.collect(hooks.artemis_report_formats)}

    def formats(self) -> Sequence[ReportFormat]:
        return [offered.value for offered in self._formats.values()]

    def task(
        self, task_id: str, format: str, *, to: str | Path, language: str | None = None
    ) -> Path:
        return self._write(self._host.tasks.summary(task_id).id, self._named(format), to, language)

    def batch(
        self, batch_id: str, format: str, *, to: str | Path, language: str | None = None
    ) -> Path:
        return self._write(self._host.tasks.batch(batch_id).id, self._named(format), to, language)

    def packing(self, task_id: str) -> bool:
        task = self._host.tasks.summary(task_id)
        return any(self._locks.held(_lock(it)) for it in (task.id, task.batch_id) if it)

    def _named(self, name: str) -> Contribution[ReportFormat]:
        if name not in self._formats:
            known = ", ".join(self._formats) or "none, as no plugin that writes one is enabled"
            raise InputError(f"there is no format '{name}'; the formats are: {known}")
        return self._formats[name]

    def _write(
        self, subject: str, format: Contribution[ReportFormat], to: str | Path, language: str | None
    ) -> Path:
        # A link is written through, as any program that opens it would.
        destination = Path(os.path.realpath(Path(to).expanduser()))
        with self._locks.hold(_lock(subject), _PATIENCE_SECONDS):
            report = self._host.get(Reports).build(subject, language)
            with replacing(destination) as file:
                try:
                    format.value.write(report, file)
                except Exception as error:
                    if isinstance(error, ArtemisError) or out_of_room(error):
                        raise
                    problem = f"writing {format.value.name} failed: {type(error).__name__}: {error}"
                    raise PluginError(format.plugin, problem) from error
        return destination


def _lock(task_or_batch_id: str) -> str:
    return f"export-{task_or_batch_id}"
