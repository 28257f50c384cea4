"""Reads tasks and batches. Nothing here writes."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from sqlite3 import Row
from typing import Any

from attrs import evolve

from artemis_hookspecs import (
    Batch,
    Call,
    CallError,
    Case,
    Check,
    Event,
    Evidence,
    Gap,
    InputError,
    NotFoundError,
    OriginalCase,
    Pin,
    Reverification,
    Segment,
    Source,
    Step,
    Task,
    TaskFilter,
    TaskRecord,
    View,
)
from artemis_host.blobs import Blobs
from artemis_host.store import Connection, Store, moment, storable

_LARGEST = 2**60


class TaskQueries:
    def __init__(self, store: Store, blobs: Blobs) -> None:
        self._store, self._blobs, self._locks = store, blobs, store.locks

    def _row(self, db: Connection, task_id: str) -> Row:
        query = "select * from tasks where id = ?"
        row: Row | None = db.execute(query, (storable(task_id),)).fetchone()
        if row:
            return row
        raise NotFoundError(f"there is no task '{storable(task_id)}'; see `artemis tasks`")

    def summary(self, task_id: str) -> Task:
        with self._store.read() as db:
            return Task(**_task_fields(self._row(db, task_id)))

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
                raise InputError(f"several ids start with '{prefix}'; give more of it")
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
        order = "asc" if oldest_first else "desc"
        with self._store.read() as db:
            rows = db.execute(
                f"select * from tasks where {condition} order by seq {order} limit ? offset ?",
                (*values, *_page(limit, offset)),
            )
            return [Task(**_task_fields(row)) for row in rows]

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
        counts: Counter[str] = Counter()
        for status, conclusion, count in db.execute(
            "select status, conclusion, count(*) from tasks where batch_id = ? group by 1, 2",
            (row["id"],),
        ):
            counts[conclusion or ("error" if status == "failed" else status)] += count
        return Batch(
            id=row["id"],
            title=row["title"],
            created_at=moment(row["created_at"]),
            active=self._locks.held(row["id"]),
            counts=dict(counts),
            deleted=row["deleted"],
        )

    def submitted(self, task_id: str) -> tuple[Case, tuple[Pin, ...]]:
        with self._store.read() as db:
            self._row(db, task_id)
            row = db.execute("select * from task_details where task_id = ?", (task_id,)).fetchone()
        case = json.loads(row["case"])
        case["original"] = case["original"] and OriginalCase(**case["original"])
        return Case(**case), tuple(Pin(**pin) for pin in json.loads(row["pins"]))

    def evidence(self, evidence_id: str) -> Evidence:
        task_id, _, number = storable(evidence_id).rpartition("-e")
        with self._store.read() as db:
            query = "select * from evidence where task_id = ? and number = ?"
            row = db.execute(query, (task_id, number)).fetchone()
        if row is None:
            raise NotFoundError(f"there is no evidence '{storable(evidence_id)}'")
        return self._evidence(row)

    def _evidence(self, row: Row) -> Evidence:
        details = json.loads(row["details"])
        details["source"] = Source(**details["source"])
        if view := details["view"]:
            details["view"] = View(**view | {"bounds": tuple(view["bounds"])})
        return Evidence(
            id=f"{row['task_id']}-e{row['number']}",
            call_id=row["call"] and f"{row['task_id']}-c{row['call']}",
            path=self._blobs.path(row["blob"]),
            stored_at=moment(row["stored_at"]),
            **details,
        )

    def get(self, task_id: str, *, offset: int = 0, limit: int | None = None) -> TaskRecord:
        with self._store.read() as db:

            def rows(query: str) -> list[Row]:
                return db.execute(query, (task_id,)).fetchall()

            fields = _task_fields(self._row(db, task_id))
            case, pins = self.submitted(task_id)
            checks = json.loads(rows("select checks from task_details where task_id = ?")[0][0])
            loose = rows(
                "select * from evidence where task_id = ? and call is null order by number"
            )
            files = {row["number"]: self._evidence(row) for row in loose}
            footage = rows("select * from footage where task_id = ? order by started_at")
            segments = [
                Segment(
                    video.source, video.path, row["codec"], *_span(row), video.metadata, video.id
                )
                for row in footage
                if (video := files.pop(row["evidence"], None))
            ]
            events = [
                Event(row["kind"], task_id, moment(row["at"]), json.loads(row["data"]))
                for row in rows("select * from events where task_id = ? order by seq")
            ]
            return TaskRecord(
                **fields,
                case=case,
                pins=pins,
                step_count=rows("select max(number) from steps where task_id = ?")[0][0] or 0,
                steps=self._steps(db, task_id, *_page(limit, offset)),
                checks=tuple(_check(each) for each in checks),
                files=tuple(files.values()),
                segments=tuple(segments),
                gaps=tuple(
                    Gap(_source(row), row["gap_reason"], *_span(row))
                    for row in footage
                    if not row["evidence"]
                ),
                events=tuple(events),
                reverifications=tuple(
                    Reverification(**event.data, at=event.at)
                    for event in events
                    if event.kind == "task.reverified"
                ),
            )

    def _steps(self, db: Connection, task_id: str, limit: int, offset: int) -> tuple[Step, ...]:
        def rows(table: str, column: str, first: int, last: int) -> list[Row]:
            query = f"select * from {table} where task_id = ? and {column} between ? and ?"
            return db.execute(
                f"{query} order by {column}, number", (task_id, first, last)
            ).fetchall()

        # One step more than was asked for, because it tells where the last one's calls end.
        found = rows("steps", "number", offset + 1, offset + limit + 1)
        first_call = found[0]["earlier_calls"] + 1 if found else _LARGEST
        last_call = found.pop()["earlier_calls"] if len(found) > limit else _LARGEST
        evidence: dict[int, Evidence] = {}
        of_call: defaultdict[int, list[Evidence]] = defaultdict(list)
        for row in rows("evidence", "call", first_call, last_call):
            evidence[row["number"]] = self._evidence(row)
            of_call[row["call"]].append(evidence[row["number"]])
        of_step: defaultdict[int, list[Call]] = defaultdict(list)
        for row in rows("calls", "number", first_call, last_call):
            of_step[row["step"]].append(_call(row, of_call[row["number"]]))

        def picture(number: int | None) -> Evidence | None:
            if number is None:
                return None
            return evidence.get(number) or self.evidence(f"{task_id}-e{number}")

        steps = []
        for row in found:
            calls = of_step[row["number"]]
            main = [call for call in calls if call.effect == "write"] or calls
            steps.append(
                Step(
                    id=f"{task_id}-s{row['number']}",
                    number=row["number"],
                    name=row["name"],
                    status=row["status"],
                    error=row["error"],
                    started_at=moment(row["started_at"]),
                    ended_at=_maybe(row["ended_at"]),
                    calls=tuple(calls),
                    source=main[-1].source if main else None,
                    before=picture(row["before"]),
                    after=picture(row["after"]),
                )
            )
        return tuple(steps)


def _page(limit: int | None, offset: int) -> tuple[int, int]:
    limit = _LARGEST - 1 if limit is None else limit
    return min(max(limit, 0), _LARGEST - 1), min(max(offset, 0), _LARGEST)


def _condition(where: TaskFilter | None, oldest_first: bool) -> tuple[str, list[object]]:
    where = where or TaskFilter()
    parts: list[tuple[str, Sequence[object]]] = [
        ("instr(search, ?)", [storable(word)]) for word in where.text.casefold().split()[:20]
    ]
    beyond = f"seq {'>' if oldest_first else '<'} (select seq from tasks where id = ?)"
    for sql, text in (
        ("batch_id = ?", where.batch_id),
        ("case_id = ?", where.case_id),
        (beyond, where.after),
    ):
        if text is not None:
            parts.append((sql, [storable(text)]))
    for column, choices in (("status", where.status), ("conclusion", where.conclusion)):
        if choices:
            parts.append((f"{column} in ({','.join('?' * len(choices))})", choices))
    if where.before_time:
        parts.append(("created_at < ?", [where.before_time.timestamp()]))
    values = [value for _, values in parts for value in values]
    return " and ".join(sql for sql, _ in parts) or "1", values


def _task_fields(row: Row) -> dict[str, Any]:
    fields = dict(row)
    del fields["seq"], fields["search"]
    return fields | {key: _maybe(row[key]) for key in ("created_at", "started_at", "ended_at")}


def _call(row: Row, evidence: list[Evidence]) -> Call:
    request = json.loads(row["request"])
    call = Call(
        id=f"{row['task_id']}-c{row['number']}",
        step_id=f"{row['task_id']}-s{row['step']}",
        started_at=moment(row["started_at"]),
        ended_at=_maybe(row["ended_at"]),
        evidence=tuple(evidence),
        **request | {"source": Source(**request["source"])},
    )
    if row["receipt"] is None:
        return call
    receipt = json.loads(row["receipt"])
    if error := receipt["error"]:
        receipt["error"] = CallError(**error | {"resources": tuple(error["resources"])})
    target, _ = receipt.pop("target", ""), receipt.pop("from_tool", None)
    return evolve(call, source=evolve(call.source, target=target), **receipt)


def _check(data: Mapping[str, Any]) -> Check:
    video = data["video"] and tuple(map(datetime.fromisoformat, data["video"]))
    typed = {
        "source": Source(**data["source"]),
        "evidence": tuple(data["evidence"]),
        "video": video,
    }
    return Check(**{**data, **typed})


def _source(row: Row) -> Source:
    return Source(**json.loads(row["source"]))


def _span(row: Row) -> tuple[datetime, datetime]:
    return moment(row["started_at"]), moment(row["ended_at"])


def _maybe(seconds: float | None) -> datetime | None:
    return None if seconds is None else moment(seconds)
