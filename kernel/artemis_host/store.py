"""The database: connections, transactions and the schema's version."""

import json
import os
import shutil
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from weakref import WeakSet

from artemis_hookspecs import StoreError, to_plain
from artemis_host.locks import FileLocks
from artemis_host.migrations import MIGRATIONS, applied, migrate

BUSY_SECONDS = 60
# Room to move a full write-ahead log into the database, and then some to work in.
RESERVE_BYTES = 8 * 2**20

INSERT_BATCH = "insert into batches (id, title, secrets, created_at) values (?, ?, ?, ?)"
INSERT_TASK = (
    "insert into tasks (id, batch_id, case_id, title, mode, round, status, search, created_at)"
    " values (?, ?, ?, ?, ?, ?, 'queued', ?, ?)"
)

dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=to_plain).encode


def storable(text: str) -> str:
    """The text with lone surrogates, which UTF-8 cannot hold, spelt out."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class Connection(sqlite3.Connection):
    """Closes its cursors on request, before it goes back to the pool.

    A half-read cursor would hold an old snapshot open under the next thread's transaction.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(sql, parameters)
        if cursor.description:
            self._cursors.add(cursor)
        return cursor

    def close_cursors(self) -> None:
        while self._cursors:
            self._cursors.pop().close()


class _Transaction(threading.local):
    connection: Connection | None = None
    afterwards: list[Callable[[], None]] | None = None


class Store:
    """A transaction borrows a pooled connection; nested ones on its thread join it."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "artemis.db"
        self.locks = FileLocks(home / "locks")
        self._reserve = home / "reserve"
        self._idle: list[Connection] = []
        self._current = _Transaction()
        # Threads queue here instead of polling SQLite's own lock.
        self._writer = threading.Lock()
        self.closed = False
        try:
            with self.explaining():
                self._create_privately()
                self._migrate()
        except BaseException:
            self.close()
            raise

    def _create_privately(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            # A folder that holds other things keeps its mode; all that we put in it is private.
            if not any(self.home.iterdir()):
                self.home.chmod(0o700)
            self.path.touch(mode=0o600)

    def _migrate(self) -> None:
        with self.read() as connection:
            if not self._pending(connection):
                return
        with closing(self._connect()) as connection:
            # Changing the journal mode fails at once, without waiting, if another process is too.
            deadline = time.monotonic() + BUSY_SECONDS
            while True:
                try:
                    connection.execute("pragma journal_mode = wal")
                    break
                except sqlite3.OperationalError as error:
                    if "locked" not in str(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)
        with self.write() as connection:
            migrate(connection)

    def _pending(self, connection: Connection) -> bool:
        done = applied(connection)
        if newer := done - MIGRATIONS.keys():
            raise StoreError(
                f"{self.home} was written by a newer release of ARTEMIS Host (it has migration "
                f"{max(newer)}). Upgrade artemis-host to open it; nothing was changed."
            )
        return done != MIGRATIONS.keys()

    def _connect(self) -> Connection:
        connection = sqlite3.connect(
            self.path,
            timeout=BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=Connection,
        )
        connection.row_factory = sqlite3.Row
        connection.execute("pragma foreign_keys = on")
        connection.execute("pragma synchronous = full")
        # Blanking what is deleted needs as much room as that took, which a full disk lacks.
        roomy = shutil.disk_usage(self.home).free > 2**30
        connection.execute(f"pragma secure_delete = {'on' if roomy else 'fast'}")
        return connection

    def _borrow(self) -> Connection:
        if self.closed:
            raise StoreError("the host is closed")
        try:
            return self._idle.pop()
        except IndexError:
            with self.explaining():
                return self._connect()

    @property
    def in_transaction(self) -> bool:
        return self._current.connection is not None

    def read(self) -> AbstractContextManager[Connection]:
        joined = self._current.connection
        return nullcontext(joined) if joined else self._transaction(writing=False)

    def write(self) -> AbstractContextManager[Connection]:
        joined = self._current.connection
        assert not joined or self._current.afterwards is not None, "a read cannot become a write"
        return nullcontext(joined) if joined else self._transaction(writing=True)

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Connection]:
        afterwards: list[Callable[[], None]] = []
        with self._writer if writing else nullcontext():
            connection = self._current.connection = self._borrow()
            self._current.afterwards = afterwards if writing else None
            try:
                connection.execute("begin immediate" if writing else "begin")
                yield connection
                connection.execute("commit")
            except (sqlite3.DatabaseError, OSError):
                with self.explaining():
                    raise
            finally:
                self._current.connection = self._current.afterwards = None
                connection.close_cursors()
                connection.rollback()
                self._idle.append(connection)
        for callback in afterwards:
            callback()

    def value(self, query: str, *parameters: object) -> Any:
        """The one value that a query gives. Without a transaction, it is cheap enough to poll."""
        connection = self._current.connection or self._borrow()
        try:
            return connection.execute(query, parameters).fetchall()[0][0]
        finally:
            if connection is not self._current.connection:
                self._idle.append(connection)

    def after_commit(self, callback: Callable[[], None], *, first: bool = False) -> None:
        waiting = self._current.afterwards
        assert waiting is not None
        waiting.insert(0 if first else len(waiting), callback)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure of the disk or the database into a `StoreError`."""
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            advice = "Check that its disk has room and that you may write there"
            with suppress(OSError):
                if shutil.disk_usage(self.home).free < RESERVE_BYTES:
                    self._reserve.unlink(missing_ok=True)
                    advice = "The disk is full. Free some space, for example with `artemis prune`"
            if type(error) is sqlite3.DatabaseError:
                advice = f"{self.path.name} is damaged or is no database; restore a backup"
            raise StoreError(
                f"cannot use the data folder {self.home}: {error}. {advice}."
            ) from error

    def keeping_files(self) -> AbstractContextManager[None]:
        """While this is held no stored file is removed, so a backup finds all that it refers to."""
        return self.locks.hold("a backup or check of this home", BUSY_SECONDS)

    def may_remove_files(self) -> bool:
        return not self.locks.held("a backup or check of this home")

    def keep_reserve(self) -> None:
        """Set space aside, so that when the disk fills a task can still end and be deleted."""
        with self.explaining():
            if not self._reserve.exists() and shutil.disk_usage(self.home).free > 2 * RESERVE_BYTES:
                with self._reserve.open("wb") as file:
                    if sys.platform == "linux":
                        os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)
                    else:
                        file.write(bytes(RESERVE_BYTES))

    def close(self) -> None:
        self.closed = True
        while self._idle:
            self._idle.pop().close()
