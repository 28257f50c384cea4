"""Rows and files on their way into the store, many to a commit.

A spool is a folder under `journal/`, alive while its lock is held. Its log makes each entry
survive a kill at the cost of one write. Applying an entry twice changes nothing.
"""

import hashlib
import json
import os
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from io import FileIO
from operator import itemgetter
from pathlib import Path
from typing import Any

from artemis_hookspecs import StoreError
from artemis_host.blobs import Spooled
from artemis_host.core import Core
from artemis_host.masking import Mask
from artemis_host.queries import UNREACHED
from artemis_host.states import finish
from artemis_host.store import INSERT_TASK

_WORTH_REMEMBERING = 2**20

# In the order in which they are applied. The names are written to logs, so they are a format.
_STATEMENTS = {
    "task": f"{INSERT_TASK} on conflict do nothing",
    "plan": "insert into task_details values (?, ?, '[]', '[]') on conflict do nothing",
    "case": "insert into task_details values (?, ?, '[]', '[]') on conflict do update"
    ' set "case" = excluded."case" where pins = \'[]\'',
    "begin": "update tasks set status = 'running', started_at = ?2, ended_at = null, reason = ''"
    " where id = ?1 and started_at is null",
    "step": "insert into steps values (?, ?, ?, ?, ?, null, null, ?, ?, ?) on conflict do update"
    " set status = excluded.status, error = excluded.error, ended_at = excluded.ended_at",
    "picture": "update steps set after = ?3 where task_id = ?1 and number = ?2",
    "call": "insert into calls values (?1, ?2, ?3, ?4, '[]', ?5, ?6, ?6) on conflict do nothing",
    "evidence": "insert into evidence values (?, ?, ?, ?, ?, ?) on conflict do nothing",
    "checks": "update task_details set checks = ?2 where task_id = ?1",
    "end": "update tasks set status = ?2, verdict = ?3, conclusion = ?3, reason = ?4,"
    " ended_at = ?5, request = null where id = ?1 and status in ('running', 'interrupted')",
    "event": "insert into events (task_id, kind, data, at) select ?1, ?2, ?3, ?4 where not exists"
    " (select 1 from events where task_id = ?1 and kind = ?2 and data = ?3 and at = ?4)",
}


def journal_lock(batch_id: str) -> str:
    """The name of the lock that is held while another runner is writing this batch."""
    return f"the journal of {batch_id}"


class Spool:
    """`name` is `j` and then the id of the batch that it opened, if it opened one."""

    def __init__(self, core: Core, name: str, *, logged: bool) -> None:
        from msgspec.json import Encoder

        self._core = core
        self.folder = core.store.home / "journal" / name
        self._rows: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
        self._copied: dict[tuple[Path, int, str, Mask], Spooled] = {}
        self._largest = core.settings.get("limits.attachment_mb") * 2**20
        # Bound now, because the code under test may patch or fake these later.
        self._encode = Encoder(enc_hook=str.__str__).encode  # The hook takes subclasses of `str`.
        self._getpid, self._process = os.getpid, os.getpid()
        with core.store.explaining():
            self.folder.parent.mkdir(mode=0o700, exist_ok=True)
            self.folder.mkdir()
            self._log = FileIO(self.folder / "log", "a") if logged else None

    def inherited(self) -> bool:
        """Whether this is a fork, which shares the log but not the rows that will be applied."""
        return self._getpid() != self._process

    def dump(self, value: object) -> str:
        """JSON for a row. It is far faster than the store's `dump`, but needs `storable` text."""
        return self._encode(value).decode()

    def add(self, kind: str, *values: object) -> None:
        if self._log:
            self._write(self._log, [(kind, values)])
        self._rows[kind].append(values)

    def add_together(self, *entries: tuple[str, Sequence[object]]) -> None:
        """One write, so that a kill leaves all of them or none."""
        if self._log:
            self._write(self._log, entries)
        for kind, values in entries:
            self._rows[kind].append(values)

    def _write(self, log: FileIO, entries: object) -> None:
        if self.inherited():
            raise StoreError("a forked process cannot use its parent's log; open one with `join`")
        line = b"\n%b\n" % self._encode(entries)
        try:
            if log.write(line) != len(line):
                raise OSError("an entry was cut short")
        except OSError:
            with self._core.store.explaining():
                raise

    def add_file(self, content: bytes | Path, media_type: str, mask: Mask) -> Spooled:
        """Finished results may all name one file, such as a shared fixture's video."""
        if self._copied and isinstance(content, Path):
            key = content, content.stat().st_mtime_ns, media_type, mask
            if key in self._copied:
                return self._copied[key]
        spooled = self._core.blobs.spool(content, media_type, mask, self.folder, self._largest)
        if spooled[2] > _WORTH_REMEMBERING and isinstance(content, Path) and not self._log:
            self._copied[content, content.stat().st_mtime_ns, media_type, mask] = spooled
        return spooled

    def leave_out(self, task_ids: Set[str]) -> None:
        for rows in self._rows.values() if task_ids else ():
            rows[:] = [row for row in rows if row[0] not in task_ids]

    def flush(self) -> None:
        if self._rows:
            with self._core.store.write():
                _apply(self._core, self.folder, self._rows)
                self._core.store.after_commit(self._forget, first=True)

    def _forget(self) -> None:
        self._rows.clear()
        if self._log:
            self._log.truncate(0)

    def close(self) -> None:
        """What could not be applied or ended stays in the folder, for `replay`."""
        if self._log:
            self._log.close()
        if not (self.inherited() or (self._log and self._rows)):
            _end_unreached(self._core, self.folder.name)
            shutil.rmtree(self.folder, ignore_errors=True)


def _apply(core: Core, folder: Path, rows: Mapping[str, Sequence[Sequence[Any]]]) -> None:
    with core.store.write() as db:
        for kind, statement in _STATEMENTS.items():
            # A table's pages are visited once: `tasks` is in order of arrival, the rest by task.
            given, arriving = rows.get(kind, ()), kind in ("task", "begin", "end")
            db.executemany(statement, given if arriving else sorted(given, key=itemgetter(0)))
        core.blobs.keep_all(folder, {row[3] for row in rows.get("evidence", ())})
        if core.events.heard():
            for task_id, kind, data, _ in rows.get("event", ()):
                core.events.announce(kind, task_id, **json.loads(data))


def _end_unreached(core: Core, spool: str) -> None:
    """Nothing will run what another runner planned, once the spool that opened its batch closes."""
    query = "select id from tasks where batch_id = ? and status = 'queued'"
    if core.store.value(f"select exists ({query})", batch_id := spool.removeprefix("j")):
        with core.store.write() as db:
            for (task_id,) in db.execute(query, (batch_id,)).fetchall():
                finish(core, task_id, "cancelled", UNREACHED)


def replay(core: Core) -> None:
    """Apply and remove the spools of processes that have died."""
    spools = core.store.home / "journal"
    # Those that opened a batch have longer names, and come last.
    for name in sorted(os.listdir(spools), key=len) if spools.exists() else ():  # noqa: PTH208
        if name.startswith("j") and not core.store.locks.held(name):
            # With no room to apply it, a spool waits for the next recovery.
            with suppress(StoreError), core.store.write():
                _replay(core, spools / name)
                _end_unreached(core, name)


def _replay(core: Core, folder: Path) -> None:
    rows: defaultdict[str, list[Sequence[Any]]] = defaultdict(list)
    with suppress(FileNotFoundError), (folder / "log").open("rb") as log:
        for line in log:
            # A line that was cut short was never acknowledged.
            with suppress(ValueError):
                for kind, values in json.loads(line):
                    rows[kind].append(values)
    for name in {row[3] for row in rows.get("evidence", ())}:
        _drop_if_damaged(folder / name)
    _apply(core, folder, _without_the_deleted(core, rows))
    with core.store.write() as db:
        # A recovery that missed this spool, or had no room for it, may have ended their tasks.
        db.executemany(
            "update steps set status = 'interrupted' where task_id = ?1 and status = 'running'"
            " and (select ended_at from tasks where id = ?1) is not null",
            {(row[0],) for row in rows.get("step", ())},
        )
    core.store.after_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def _drop_if_damaged(path: Path) -> None:
    """After a power cut it may be, and it would replace the good copy that other tasks cite."""
    with suppress(FileNotFoundError):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if not path.name.startswith(digest):
            path.unlink()


def _without_the_deleted(
    core: Core, rows: Mapping[str, Sequence[Sequence[Any]]]
) -> dict[str, list[Sequence[Any]]]:
    def exists(table: str, key: str) -> bool:
        return bool(core.store.value(f"select count(*) from {table} where id = ?", key))

    new = {row[0] for row in rows.get("task", ()) if exists("batches", row[1])}
    named = {row[0] for each in rows.values() for row in each}
    kept = {task_id for task_id in named if task_id in new or exists("tasks", task_id)}
    return {kind: [row for row in each if row[0] in kept] for kind, each in rows.items()}
