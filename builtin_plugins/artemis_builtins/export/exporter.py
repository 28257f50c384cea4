"""The `Exports` service."""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NoReturn
from zipfile import ZipFile

from attrs import evolve

from artemis_builtins.export.cache import Cache
from artemis_builtins.export.drafts import Drafts, out_of_room
from artemis_builtins.export.folders import ZipFolder
from artemis_hookspecs import (
    ArtemisError,
    Batch,
    ConflictError,
    Contribution,
    Download,
    HostAPI,
    InputError,
    Locks,
    Messages,
    Packing,
    PluginError,
    Records,
    Report,
    ReportFormat,
    Reports,
    Task,
    TaskFilter,
    TaskReport,
    hooks,
)

Progress = Callable[[Packing], None] | None

# How long an export waits for its turn behind others of the same task or batch.
_PATIENCE_SECONDS = 3600
_WAIT_SECONDS = 0.25


class _Meter:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._done = self._total = self._size = 0

    def tell(self) -> None:
        if self._progress:
            self._progress(Packing(self._done, self._total, self._size))

    def wrote(self, size: int) -> None:
        self._size += size
        self.tell()

    def watching(self, report: Report) -> Report:
        def tasks() -> Iterator[TaskReport]:
            for done, chapter in enumerate(report.tasks(), 1):
                yield chapter
                self._done = max(self._done, done)
                self.tell()

        self._total = len(report.folders)
        self.tell()
        return evolve(report, tasks=tasks)


class _NothingToWrite(Exception):
    """Leaves a write transaction with nothing written."""


class Exporter:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._locks, self._drafts, self._cache = host.get(Locks), Drafts(host), Cache(host)
        self._formats = {it.value.name: it for it in host.collect(hooks.artemis_report_formats)}

    def formats(self) -> Sequence[ReportFormat]:
        return [offered.value for offered in self._formats.values()]

    def format_of(self, path: Path) -> str:
        formats = self.formats()
        matching = [it for it in formats if path.name.lower().endswith(it.suffix)]
        longest = max((len(it.suffix) for it in matching), default=0)
        fitting = [it.name for it in matching if len(it.suffix) == longest]
        if len(fitting) != 1:
            named = (
                f"{it.name} ({'a folder, or ' * bool(it.unpacked)}{it.suffix})" for it in formats
            )
            raise InputError(
                f"cannot tell the format from '{path}'; end it in a format's suffix, or give "
                f"`artemis export` a --format: {', '.join(named) or 'none is enabled'}"
            )
        return fitting[0]

    def task(
        self,
        task_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Progress = None,
    ) -> Path:
        task = self._host.tasks.summary(task_id)
        return self._export(task, self._named(format), to, language, _Meter(progress))

    def batch(
        self,
        batch_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Progress = None,
    ) -> Path:
        batch = self._host.tasks.batch(batch_id)
        return self._export(batch, self._named(format), to, language, _Meter(progress))

    def download(
        self,
        task_or_batch_id: str,
        format: str,
        *,
        language: str | None = None,
        progress: Progress = None,
    ) -> Download:
        subject, chosen = self._host.tasks.find(task_or_batch_id), self._named(format)
        meter, cache = _Meter(progress), self._cache
        if language in (None, "auto"):
            language = self._host.get(Messages).choose()
        variant = _digest(format, language)
        with self._turn(subject, meter):
            subject = self._host.tasks.find(subject.id)
            fingerprint = self._fingerprint(subject, language)
            entry = cache.entry(subject, variant, fingerprint)
            try:
                if not cache.use(entry):
                    report = self._report(subject, language, meter)
                    # It gets its fingerprint only if nothing changed while it was written.
                    unproven = cache.entry(subject, variant, secrets.token_hex(8))
                    with self._drafts.file(unproven, meter.wrote) as file:
                        self._write(chosen, report, file)
                    unchanged = self._fingerprint(subject, language) == fingerprint
                    entry = _renamed(unproven, entry) if unchanged else unproven
            finally:
                cache.tidy(keep=entry)
        if not entry.exists():
            raise ConflictError("a task was deleted while the report was packed; ask for it again")
        return Download(entry, _file_name(subject, chosen.value), chosen.value.media_type)

    def packing(self, task_id: str) -> bool:
        task = self._host.tasks.summary(task_id)
        return any(self._locks.held(_lock(it)) for it in (task.id, task.batch_id) if it)

    def _named(self, name: str) -> Contribution[ReportFormat]:
        if name not in self._formats:
            known = ", ".join(self._formats) or "none, as no plugin that writes one is enabled"
            raise InputError(f"there is no format '{name}'; the formats are: {known}")
        return self._formats[name]

    def _export(
        self,
        subject: Task | Batch,
        format: Contribution[ReportFormat],
        to: str | Path,
        language: str | None,
        meter: _Meter,
    ) -> Path:
        # A link is written through, as any program that opens it would.
        destination = Path(os.path.realpath(Path(to).expanduser()))
        fill = format.value.fill
        with self._turn(subject, meter):
            report = self._report(subject, language, meter)
            if fill and format.value.unpacked and destination.suffix.lower() != ".zip":
                with self._drafts.folder(destination, meter.wrote) as folder, _blaming(format):
                    fill(self._host, report, folder)
            else:
                with self._drafts.file(destination, meter.wrote) as file:
                    self._write(format, report, file)
        return destination

    def _report(self, subject: Task | Batch, language: str | None, meter: _Meter) -> Report:
        return meter.watching(self._host.get(Reports).build(subject.id, language))

    def _write(self, format: Contribution[ReportFormat], report: Report, file: BinaryIO) -> None:
        with _blaming(format):
            if format.value.write:
                format.value.write(report, file)
            elif format.value.fill:
                with ZipFile(file, "w") as archive:
                    format.value.fill(self._host, report, ZipFolder(archive))

    @contextmanager
    def _turn(self, subject: Task | Batch, meter: _Meter) -> Iterator[None]:
        with ExitStack() as turn:
            for _attempt in range(int(_PATIENCE_SECONDS / _WAIT_SECONDS)):
                with suppress(ConflictError):
                    turn.enter_context(self._locks.hold(_lock(subject.id), _WAIT_SECONDS))
                    break
                meter.tell()
            else:
                raise ConflictError(f"another export of {subject.id} has not ended in an hour")
            self._await_saves(subject)
            yield

    def _await_saves(self, subject: Task | Batch) -> None:
        """Let a review save commit that asked `packing` just before the lock was taken.

        It asked inside its write transaction, and the next one begins only when that has ended.
        """

        def leave(_stored: object) -> NoReturn:
            raise _NothingToWrite

        tasks: Sequence[Task | Batch] = [subject]
        if isinstance(subject, Batch):
            tasks = self._host.tasks.list(TaskFilter(batch_id=subject.id), limit=1)
        for task in tasks:
            with suppress(_NothingToWrite):
                self._host.get(Records).update("export", task.id, "turn", leave)

    def _fingerprint(self, subject: Task | Batch, language: str | None) -> str:
        return _digest(self._host.get(Reports).fingerprint(subject.id, language), self._renderers)

    @cached_property
    def _renderers(self) -> object:
        """What draws a report: the loaded plugins, the releases that supply them, and where."""
        from importlib_metadata import entry_points

        supplied = {it.dist.name: it.dist for it in entry_points(group="artemis_host") if it.dist}
        releases = sorted((name, release.version) for name, release in supplied.items())
        return sorted(self._host.plugins), releases, self._host.home


@contextmanager
def _blaming(format: Contribution[ReportFormat]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, ArtemisError) or out_of_room(error):
            raise
        problem = f"writing {format.value.name} failed: {type(error).__name__}: {error}"
        raise PluginError(format.plugin, problem) from error


def _renamed(source: Path, target: Path) -> Path:
    # Deleting a task may have removed it already.
    with suppress(FileNotFoundError):
        source.replace(target)
    return target


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]


def _file_name(subject: Task | Batch, format: ReportFormat) -> str:
    title = subject.title if isinstance(subject, Batch) else f"{subject.case_id} {subject.title}"
    return "-".join([*re.findall(r"\w+", title[:60]), subject.id[:8]]) + format.suffix


def _lock(task_or_batch_id: str) -> str:
    return f"export-{task_or_batch_id}"
