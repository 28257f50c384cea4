"""Reads tasks and batches. Nothing here writes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from sqlite3 import Row

from artemis_hookspecs import (
    PASSED_ON_RETRY,
    Batch,
    Case,
    Evidence,
    InputError,
    NotFoundError,
    Pin,
    Standing,
    Task,
    TaskFilter,
    TaskRecord,
)
from artemis_host.blobs import Blobs
from artemis_host.reading import (
    EVIDENCE_COLUMNS,
    LARGEST,
    TASK_COLUMNS,
    RecordReader,
    stored_evidence,
    submitted_case,
    task_fields,
    tuples,
)
from artemis_host.store import Connection, Store, dump, moment, storable

UNREACHED = "not run: its runner ended before reaching it"

_TASKS_AT_ONCE, _ROWS_AT_ONCE = 50, 2500
_MANY_CASES = 500
_STANDING = "coalesce(conclusion, iif(status = 'failed', 'error', status))"
# Spelt as in the index `tasks_by_start`.
_START = "ifnull(started_at, 1e99)"


class TaskQueries:
    def __init__(self, store: Store, blobs: Blobs) -> None:
        self._store, self._blobs, self._locks = store, blobs, store.locks

    def _row(self, db: Connection, task_id: str) -> Row:
        query = f"select {TASK_COLUMNS} from tasks where id = ?"
        row: Row | None = db.execute(query, (storable(task_id),)).fetchone()
        if row:
            return row
        raise _no_task(task_id)

    def summary(self, task_id: str) -> Task:
        with self._store.read() as db:
            return Task(**task_fields(self._row(db, task_id)))

    def find(self, prefix: str) -> Task | Batch:
        prefix = storable(prefix.strip())
        with self._store.read() as db:
            found = db.execute(
                "select id, 1 from tasks where id >= :p and id < :p || '~' union all"
                " select id, 0 from batches where id >= :p and id < :p || '~' limit 2",
                {"p": prefix},
            ).fetchall()
            if not found or not prefix:
                raise NotFoundError(f"there is no task or batch '{prefix}'; see `artemis tasks`")
            if len(found) > 1:
                some = " and ".join(row[0] for row in found)
                raise InputError(f"several ids start with '{prefix}', such as {some}; give more")
            return self.summary(found[0][0]) if found[0][1] else self.batch(found[0][0])

    def list(
        self,
        where: TaskFilter | None = None,
        *,
        limit: int | None = None,
        offset: int = 0,
        oldest_first: bool = False,
    ) -> Sequence[Task]:
        condition, values = _condition(where, oldest_first)
        order = _order(where, oldest_first)
        with self._store.read() as db:
            query = f"select {TASK_COLUMNS} from tasks where {condition} order by {order}"
            rows = db.execute(f"{query} limit ? offset ?", (*values, *_page(limit, offset)))
            return [Task(**task_fields(row)) for row in rows]

    def standings(
        self,
        where: TaskFilter | None = None,
        *,
        case_ids: Iterable[str] | None = None,
        limit: int | None = None,
    ) -> Sequence[Standing]:
        condition, values = _condition(where, oldest_first=False)
        order = _order(where, oldest_first=False)
        if case_ids is not None:
            wanted = [*map(storable, case_ids)]
            # The plus turns the index off: for many cases, one pass in order is faster.
            column = "+case_id" if len(wanted) > _MANY_CASES else "case_id"
            condition += f" and {column} in (select value from json_each(?))"
            values.append(dump(wanted))
        columns = f"id, case_id, title, batch_id, {_STANDING}, reason = '{PASSED_ON_RETRY}'"
        query = f"select {columns} from tasks where {condition}"
        with self._store.read() as db:
            rows = tuples(db, f"{query} order by {order} limit ?", (*values, _page(limit, 0)[0]))
        return [*map(Standing._make, rows)]

    def count(self, where: TaskFilter | None = None) -> int:
        condition, values = _condition(where, oldest_first=False)
        with self._store.read() as db:
            query = f"select count(*) from tasks where {condition}"
            return int(db.execute(query, values).fetchone()[0])

    def batch(self, batch_id: str) -> Batch:
        batch_id = storable(batch_id)
        with self._store.read() as db:
            if row := db.execute("select * from batches where id = ?", (batch_id,)).fetchone():
                return self._batch(db, row)
        raise NotFoundError(f"there is no batch '{batch_id}'; see `artemis batches`")

    def batches(self, *, limit: int | None = None, offset: int = 0) -> Sequence[Batch]:
        with self._store.read() as db:
            query = "select * from batches order by seq desc limit ? offset ?"
            return [self._batch(db, row) for row in db.execute(query, _page(limit, offset))]

    def _batch(self, db: Connection, row: Row) -> Batch:
        query = f"select {_STANDING}, count(*) from tasks where batch_id = ? group by 1"
        counts = dict(tuples(db, query, [row["id"]]))
        query = "select count(*) from tasks where batch_id = ? and reason = ?"
        query += f" and {_STANDING} = 'cancelled'"
        unreached = tuples(db, query, [row["id"], UNREACHED])[0][0] if "cancelled" in counts else 0
        return Batch(
            id=row["id"],
            title=row["title"],
            created_at=moment(row["created_at"]),
            active=self._locks.held(row["id"]),
            counts=counts,
            deleted=row["deleted"],
            unreached=unreached,
        )

    def submitted(self, task_id: str) -> tuple[Case, tuple[Pin, ...]]:
        with self._store.read() as db:
            self._row(db, task_id)
            row = db.execute("select * from task_details where task_id = ?", (task_id,)).fetchone()
        return submitted_case(row["case"], row["pins"])

    def evidence(self, evidence_id: str) -> Evidence:
        task_id, _, number = storable(evidence_id).rpartition("-e")
        with self._store.read() as db:
            query = f"select {EVIDENCE_COLUMNS} from evidence where task_id = ? and number = ?"
            row = db.execute(query, (task_id, number)).fetchone()
        if row is None:
            raise NotFoundError(f"there is no evidence '{storable(evidence_id)}'")
        return stored_evidence(row, self._blobs)

    def get(self, task_id: str, *, offset: int = 0, limit: int | None = None) -> TaskRecord:
        task_id, (limit, offset) = storable(task_id), _page(limit, offset)
        with self._store.read() as db:

            def calls_before(step: int) -> int:
                query = "select earlier_calls from steps where task_id = ? and number = ?"
                found = db.execute(query, (task_id, step)).fetchone()
                return int(found[0]) if found else LARGEST

            steps = offset + 1, offset + limit
            calls = calls_before(steps[0]) + 1, calls_before(steps[1] + 1)
            if found := RecordReader(db, self._blobs, [task_id], steps, calls).records():
                return found[task_id]
        raise _no_task(task_id)

    def records(self, task_ids: Iterable[str]) -> Iterator[TaskRecord]:
        for group in self._groups(map(storable, task_ids)):
            with self._store.read() as db:
                found = RecordReader(db, self._blobs, group).records()
            for task_id in group:
                if task_id not in found:
                    raise _no_task(task_id)
                yield found[task_id]

    def _groups(self, task_ids: Iterator[str]) -> Iterator[Sequence[str]]:
        """Short tasks are read together. Long ones are not, so that memory follows the longest."""
        query = (
            "select sum((select max(number) from steps where task_id = value))"
            " + total((select max(number) from calls where task_id = value)) from json_each(?)"
        )
        while group := [*islice(task_ids, _TASKS_AT_ONCE)]:
            if (self._store.value(query, dump(group)) or 0) <= _ROWS_AT_ONCE:
                yield group
            else:
                yield from ([task_id] for task_id in group)


def _no_task(task_id: str) -> NotFoundError:
    return NotFoundError(f"there is no task '{storable(task_id)}'; see `artemis tasks`")


def _page(limit: int | None, offset: int) -> tuple[int, int]:
    limit = LARGEST - 1 if limit is None else limit
    return min(max(limit, 0), LARGEST - 1), min(max(offset, 0), LARGEST)


def _order(where: TaskFilter | None, oldest_first: bool) -> str:
    keys = (_START, "seq") if where and where.as_started else ("seq",)
    return ", ".join(f"{key} {'asc' if oldest_first else 'desc'}" for key in keys)


def _beyond(task_id: str, as_started: bool, oldest_first: bool) -> tuple[str, list[str]]:
    sign, its = ">" if oldest_first else "<", "from tasks where id = ?"
    if not as_started:
        return f"seq {sign} (select seq {its})", [task_id]
    # The first half follows from the second, but only it can use the index.
    near = f"{_START} {sign}= (select {_START} {its})"
    return f"{near} and ({_START}, seq) {sign} (select {_START}, seq {its})", [task_id] * 2


def _condition(where: TaskFilter | None, oldest_first: bool) -> tuple[str, list[object]]:
    where = where or TaskFilter()
    parts: list[tuple[str, Sequence[object]]] = [
        ("instr(search, ?)", [storable(word)]) for word in where.text.casefold().split()[:20]
    ]
    if where.after is not None:
        parts.append(_beyond(storable(where.after), where.as_started, oldest_first))
    for sql, text in (("batch_id = ?", where.batch_id), ("case_id = ?", where.case_id)):
        if text is not None:
            parts.append((sql, [storable(text)]))
    for column, choices in (
        ("status", where.status),
        ("conclusion", where.conclusion),
        (_STANDING, where.standing),
        ("mode", where.mode),
    ):
        if choices:
            parts.append((f"{column} in ({','.join('?' * len(choices))})", choices))
    if where.before_time:
        parts.append(("created_at < ?", [where.before_time.timestamp()]))
    values = [value for _, values in parts for value in values]
    return " and ".join(sql for sql, _ in parts) or "1", values
