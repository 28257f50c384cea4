"""Downloads that may be asked for again."""

import os
import re
from contextlib import suppress
from pathlib import Path

from artemis_builtins.export.drafts import Drafts
from artemis_hookspecs import Batch, HostAPI, NotFoundError, Task

SIZE_SETTING = "export.cache_mb"
_ENTRY = re.compile(r"\w+\.(task|\d+)\.[0-9a-f]{24}\.[0-9a-f]{16,}")


class Cache:
    """An entry is named `<task or batch>.<its deleted tasks>.<variant>.<fingerprint>`."""

    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self.folder = host.home / "export-cache"

    def entry(self, subject: Task | Batch, variant: str, fingerprint: str) -> Path:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return self.folder / f"{_owner(subject)}.{variant}.{fingerprint}"

    def use(self, entry: Path) -> bool:
        """Whether it is there. It becomes the last to be evicted."""
        try:
            os.utime(entry)
        except FileNotFoundError:
            return False
        return True

    def tidy(self, keep: Path) -> None:
        """Remove what is superseded, holds a deleted task, or is beyond the size limit."""
        room = self._host.settings.get(SIZE_SETTING) * 10**6
        entries = []
        for entry in self._entries():
            with suppress(FileNotFoundError):
                entries.append(
                    (entry == keep, (status := entry.stat()).st_mtime, status.st_size, entry)
                )
        for kept, _used, size, entry in sorted(entries, reverse=True):
            superseded = entry.stem == keep.stem
            if self._is_orphan(entry) or (not kept and (superseded or size > room)):
                _discard(entry)
            else:
                room -= size

    def forget(self, task_id: str) -> None:
        """A deleted task's batch is no longer known, so every batch's entries go with its own."""
        Drafts(self._host).remove_abandoned(self.folder)
        for entry in self._entries():
            subject, deleted, *_rest = entry.name.split(".")
            if subject == task_id or deleted != "task":
                _discard(entry)

    def _entries(self) -> list[Path]:
        return [path for path in self.folder.glob("*") if _ENTRY.fullmatch(path.name)]

    def _is_orphan(self, entry: Path) -> bool:
        try:
            subject = self._host.tasks.find(entry.name.partition(".")[0])
        except NotFoundError:
            return True
        return not entry.name.startswith(f"{_owner(subject)}.")


def _owner(subject: Task | Batch) -> str:
    return f"{subject.id}.{subject.deleted if isinstance(subject, Batch) else 'task'}"


def _discard(entry: Path) -> None:
    # Windows keeps a file that is being sent. The next tidying takes it.
    with suppress(OSError):
        entry.unlink()
