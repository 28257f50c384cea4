"""Turns rows into records, for many tasks at once: each table is asked only once."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from artemis_hookspecs import (
    Call,
    CallError,
    Case,
    Check,
    Event,
    Evidence,
    Gap,
    OriginalCase,
    Pin,
    Reverification,
    Segment,
    Source,
    Step,
    TaskRecord,
    View,
)
from artemis_host.blobs import Blobs
from artemis_host.store import Connection, dump

LARGEST = 2**60
TASK_COLUMNS = (
    "id, case_id, title, status, verdict, conclusion, reason, batch_id, round, mode, request,"
    " created_at, started_at, ended_at"
)
EVIDENCE_COLUMNS = "task_id, number, call, blob, details, stored_at"

Span = tuple[int, int]
_EVERY: Span = 1, LARGEST
_AMONG = "in (select value from json_each(?))"
_moment = datetime.fromtimestamp


def tuples(db: Connection, query: str, values: Sequence[object]) -> list[Any]:
    """Rows as plain tuples, which are much cheaper to make and unpack."""
    cursor = db.execute(query, values)
    cursor.row_factory = None
    return cursor.fetchall()


def task_fields(row: Sequence[Any]) -> dict[str, Any]:
    return {
        "id": row[0],
        "case_id": row[1],
        "title": row[2],
        "status": row[3],
        "verdict": row[4],
        "conclusion": row[5],
        "reason": row[6],
        "batch_id": row[7],
        "round": row[8],
        "mode": row[9],
        "request": row[10],
        "created_at": _moment(row[11], UTC),
        "started_at": _maybe(row[12]),
        "ended_at": _maybe(row[13]),
    }


def submitted_case(case: str, pins: str) -> tuple[Case, tuple[Pin, ...]]:
    fields = json.loads(case)
    fields["original"] = fields["original"] and OriginalCase(**fields["original"])
    return Case(**fields), () if pins == "[]" else tuple(Pin(**pin) for pin in json.loads(pins))


def stored_evidence(row: Sequence[Any], blobs: Blobs) -> Evidence:
    task_id, number, call, blob, text, stored_at = row
    details = json.loads(text)
    details["source"] = Source(**details["source"])
    if view := details["view"]:
        details["view"] = View(**view | {"bounds": tuple(view["bounds"])})
    return Evidence(
        id=f"{task_id}-e{number}",
        call_id=call and f"{task_id}-c{call}",
        path=blobs.path(blob),
        stored_at=_moment(stored_at, UTC),
        **details,
    )


class RecordReader:
    """Use it within one transaction. `steps` and `calls` are the first and last number to read."""

    def __init__(
        self,
        db: Connection,
        blobs: Blobs,
        task_ids: Sequence[str],
        steps: Span = _EVERY,
        calls: Span = _EVERY,
    ) -> None:
        self._db, self._blobs, self._ids = db, blobs, dump(list(task_ids))
        # Calls repeat: every attachment of another runner has the same request and receipt.
        self._call_fields = cache(_call_fields)
        in_span = "between ? and ? order by task_id"
        self._steps = self._by_task(
            "task_id, number, name, status, error, started_at, ended_at, before, after",
            "steps",
            f"and number {in_span}, number",
            *steps,
        )
        self._calls = self._by_task(
            "task_id, step, number, request, receipt, started_at, ended_at",
            "calls",
            f"and number {in_span}, number",
            *calls,
        )
        self._of_calls = self._by_task(
            EVIDENCE_COLUMNS, "evidence", f"and call {in_span}, call, number", *calls
        )
        self._loose = self._by_task(
            EVIDENCE_COLUMNS, "evidence", "and call is null order by task_id, number"
        )
        self._footage = self._by_task(
            "task_id, source, evidence, codec, gap_reason, started_at, ended_at",
            "footage",
            "order by started_at",
        )
        self._events = self._by_task("task_id, kind, at, data", "events", "order by seq")

    def records(self) -> dict[str, TaskRecord]:
        """By id. A task that does not exist is left out."""
        query = (
            f'select {TASK_COLUMNS}, "case", pins, checks,'
            " (select max(number) from steps where task_id = tasks.id)"
            f" from tasks join task_details on task_id = id where id {_AMONG}"
        )
        return {row[0]: self._record(row) for row in tuples(self._db, query, [self._ids])}

    def _by_task(
        self, columns: str, table: str, rest: str, *values: int
    ) -> Mapping[str, Sequence[Any]]:
        query, found = (
            f"select {columns} from {table} where task_id {_AMONG} {rest}",
            defaultdict(list),
        )
        for row in tuples(self._db, query, [self._ids, *values]):
            found[row[0]].append(row)
        return found

    def _record(self, row: Sequence[Any]) -> TaskRecord:
        task_id, (case_text, pins_text, checks, step_count) = row[0], row[-4:]
        case, pins = submitted_case(case_text, pins_text)
        files = {it[1]: stored_evidence(it, self._blobs) for it in self._loose[task_id]}
        segments, gaps = [], []
        for _task, source, number, codec, reason, start, end in self._footage[task_id]:
            span = _moment(start, UTC), _moment(end, UTC)
            if not number:
                gaps.append(Gap(Source(**json.loads(source)), reason, *span))
            elif video := files.pop(number, None):
                segments.append(
                    Segment(video.source, video.path, codec, *span, video.metadata, video.id)
                )
        events = [
            Event(kind, task_id, _moment(at, UTC), {} if data == "{}" else json.loads(data))
            for _task, kind, at, data in self._events[task_id]
        ]
        return TaskRecord(
            **task_fields(row),
            case=case,
            pins=pins,
            step_count=step_count or 0,
            steps=self._timeline(task_id),
            checks=tuple(map(_check, json.loads(checks))),
            files=tuple(files.values()),
            segments=tuple(segments),
            gaps=tuple(gaps),
            events=tuple(events),
            reverifications=tuple(
                [
                    Reverification(**it.data, at=it.at)
                    for it in events
                    if it.kind == "task.reverified"
                ]
            ),
        )

    def _timeline(self, task_id: str) -> tuple[Step, ...]:
        evidence: dict[int, Evidence] = {}
        of_call: dict[int, list[Evidence]] = {}
        for row in self._of_calls[task_id]:
            evidence[row[1]] = stored_evidence(row, self._blobs)
            of_call.setdefault(row[2], []).append(evidence[row[1]])
        of_step: dict[int, list[Call]] = {}
        for _task, step, number, request, receipt, start, end in self._calls[task_id]:
            call = Call(
                id=f"{task_id}-c{number}",
                step_id=f"{task_id}-s{step}",
                started_at=_moment(start, UTC),
                ended_at=_maybe(end),
                evidence=tuple(of_call.get(number, ())),
                **self._call_fields(request, receipt),
            )
            of_step.setdefault(step, []).append(call)
        steps = []
        for _task, number, name, status, error, start, end, before, after in self._steps[task_id]:
            calls = of_step.get(number, ())
            main = calls and ([call for call in calls if call.effect == "write"] or calls)
            steps.append(
                Step(
                    id=f"{task_id}-s{number}",
                    number=number,
                    name=name,
                    status=status,
                    error=error,
                    started_at=_moment(start, UTC),
                    ended_at=None if end is None else _moment(end, UTC),
                    calls=tuple(calls),
                    source=main[-1].source if main else None,
                    before=before and (evidence.get(before) or self._picture(task_id, before)),
                    after=after and (evidence.get(after) or self._picture(task_id, after)),
                )
            )
        return tuple(steps)

    def _picture(self, task_id: str, number: int) -> Evidence:
        """One that a call outside the span took."""
        query = f"select {EVIDENCE_COLUMNS} from evidence where task_id = ? and number = ?"
        return stored_evidence(tuples(self._db, query, [task_id, number])[0], self._blobs)


def _call_fields(request: str, receipt: str | None) -> Mapping[str, Any]:
    fields: dict[str, Any] = json.loads(request)
    if receipt is not None:
        fields |= json.loads(receipt)
        fields["source"]["target"] = fields.pop("target", "")
        fields.pop("from_tool", None)
        if error := fields["error"]:
            fields["error"] = CallError(**error | {"resources": tuple(error["resources"])})
    fields["source"] = Source(**fields["source"])
    return fields


def _check(fields: dict[str, Any]) -> Check:
    fields["source"], fields["evidence"] = Source(**fields["source"]), tuple(fields["evidence"])
    fields["video"] = fields["video"] and tuple(map(datetime.fromisoformat, fields["video"]))
    return Check(**fields)


def _maybe(seconds: float | None) -> datetime | None:
    return None if seconds is None else _moment(seconds, UTC)
