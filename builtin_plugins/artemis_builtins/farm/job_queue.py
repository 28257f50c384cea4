"""The queue in PostgreSQL, through procrastinate's job manager.

Its worker loop is not used: the server fetches jobs for workers, which have no database access.
Nor are its locks: a job that no worker suits would hold back every later one with the same lock.
"""

import asyncio
import hashlib
import json
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from platform import node
from typing import Any, TypeVar, cast

import anyio
import psycopg
from anyio.from_thread import start_blocking_portal
from cattrs import Converter
from procrastinate import PsycopgConnector
from procrastinate.exceptions import ProcrastinateException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager

from artemis_builtins.farm.routing import Needs
from artemis_hookspecs import UnavailableError, to_plain

T = TypeVar("T")

_PATIENCE = 10
# With an SQL_ASCII database, as one made under the C locale is, psycopg would handle only ASCII.
_TEXT: dict[str, Any] = {"client_encoding": "utf8"}


class JobQueue:
    """One connection's life. After `UnavailableError`, close it and open another."""

    def __init__(self, address: str, home: Path) -> None:
        self._converter = Converter()
        # A backup holds the same address, and opening it must not touch the live farm's jobs.
        self._name = "artemis." + hashlib.sha256(os.fsencode(f"{node()}:{home}")).hexdigest()[:16]
        prepare(address)
        with ExitStack() as stack:
            # On Windows, psycopg cannot use the default event loop.
            options = {"loop_factory": asyncio.SelectorEventLoop}
            self._portal = stack.enter_context(start_blocking_portal(backend_options=options))
            connector = PsycopgConnector(
                conninfo=address, kwargs=_TEXT, min_size=1, max_size=1, timeout=2
            )
            stack.callback(self._portal.call, connector.close_async)
            self._call(connector.open_async)
            self._manager = JobManager(connector)
            self.close = stack.pop_all().close

    def _call(self, query: Callable[[], Awaitable[T]]) -> T:
        async def bounded() -> T:
            with anyio.fail_after(_PATIENCE):
                return await query()

        try:
            return self._portal.call(bounded)
        except (ProcrastinateException, psycopg.Error, TimeoutError) as error:
            raise _unavailable(error.__cause__ or error) from error

    def check(self) -> None:
        if not self._call(self._manager.check_connection_async):
            raise UnavailableError("PostgreSQL: the queue's tables are gone")

    def jobs(self, status: str) -> dict[int, tuple[str, Needs]]:
        found = self._call(lambda: self._manager.list_jobs_async(task=self._name, status=status))
        return {cast(int, job.id): self._read(job) for job in found}

    def _read(self, job: Job) -> tuple[str, Needs]:
        arguments: Mapping[str, Any] = job.task_kwargs
        return arguments["task_id"], self._converter.structure(
            json.loads(arguments["needs"]), Needs
        )

    def _queue(self, needs: Needs) -> str:
        # It becomes part of a notification channel's name, which leaves it 40 characters.
        return hashlib.sha256(f"{self._name} {needs!r}".encode()).hexdigest()[:32]

    def add(self, tasks: Mapping[str, Needs]) -> list[int]:
        jobs = [
            Job(
                queue=self._queue(needs),
                lock=None,
                queueing_lock=f"{self._name}.{task_id}",
                task_name=self._name,
                # As ASCII: one label that the database's encoding lacks would fail all the jobs.
                task_kwargs={"task_id": task_id, "needs": json.dumps(to_plain(needs))},
            )
            for task_id, needs in tasks.items()
        ]
        added = self._call(lambda: self._manager.batch_defer_jobs_async(jobs))
        return [cast(int, job.id) for job in added]

    def fetch(self, kinds: Iterable[Needs]) -> tuple[int, str, Needs] | None:
        """The oldest job of these kinds. It becomes `doing`."""
        # No worker id: liveness is judged by the server, so that it does not depend on PostgreSQL.
        queues, nobody = [*map(self._queue, kinds)], cast(int, None)
        job = self._call(lambda: self._manager.fetch_job(queues, nobody))
        return (cast(int, job.id), *self._read(job)) if job else None

    def put_back(self, job_id: int) -> None:
        long_ago = datetime.fromtimestamp(0, UTC)
        self._call(lambda: self._manager.retry_job_by_id_async(job_id, long_ago))

    def remove(self, job_id: int) -> None:
        self._call(lambda: self._manager.finish_job_by_id_async(job_id, Status.SUCCEEDED, True))


def prepare(address: str) -> None:
    """Creates the tables. A plain connection also says why it fails, which a pool does not."""
    try:
        with psycopg.connect(address, connect_timeout=_PATIENCE, **_TEXT) as connection:
            if connection.execute("select to_regclass('procrastinate_jobs')").fetchone() == (None,):
                connection.execute(SchemaManager.get_schema())
    except psycopg.ProgrammingError as error:
        if error.sqlstate:
            raise _unavailable(error) from error
        # The parser's own message would quote the address, with any password in it.
        raise UnavailableError("farm.database is no address like postgresql://HOST/NAME") from None
    except psycopg.Error as error:
        raise _unavailable(error) from error


def _unavailable(cause: BaseException) -> UnavailableError:
    return UnavailableError(f"PostgreSQL: {' '.join(str(cause).split()) or 'no answer'}")
