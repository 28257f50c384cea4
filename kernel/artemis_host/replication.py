"""Reads a task's rows since a cursor, and writes them into another home's store."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any

from attrs import asdict

from artemis_hookspecs import FINISHED, UNFINISHED, Changes, Cursor
from artemis_host.core import Core
from artemis_host.store import Connection

PAGE_STEPS = 100

_NONE = type(None)
_TEXT, _WHOLE, _TIME = (str,), (int,), (int, float)
_COLUMNS: Mapping[str, Mapping[str, tuple[type, ...]]] = {
    "steps": {
        "name": _TEXT,
        "status": _TEXT,
        "error": _TEXT,
        "before": (int, _NONE),
        "after": (int, _NONE),
        "earlier_calls": _WHOLE,
        "started_at": _TIME,
        "ended_at": (*_TIME, _NONE),
    },
    "calls": {
        "step": _WHOLE,
        "request": _TEXT,
        "receipt": (str, _NONE),
        "started_at": _TIME,
        "ended_at": (*_TIME, _NONE),
    },
    "evidence": {"call": (int, _NONE), "blob": _TEXT, "details": _TEXT, "stored_at": _TIME},
    "footage": {
        "source": _TEXT,
        "evidence": (int, _NONE),
        "codec": (str, _NONE),
        "gap_reason": (str, _NONE),
        "started_at": _TIME,
        "ended_at": _TIME,
    },
    "events": {"kind": _TEXT, "data": _TEXT, "at": _TIME},
}
_STATE = {
    "status": _TEXT,
    "verdict": (str, _NONE),
    "reason": _TEXT,
    "checks": _TEXT,
    "started_at": (*_TIME, _NONE),
    "ended_at": (*_TIME, _NONE),
}
_LARGEST = 2**34
_NUMBERED = ("steps", "calls", "evidence")

Row = Mapping[str, Any]


def read(core: Core, task_id: str, since: Cursor) -> Changes:
    with core.store.read() as db:

        def after(table: str, condition: str = "1", limit: int = -1) -> list[Row]:
            query = f"select {', '.join(_COLUMNS[table])} from {table} where task_id = ?"
            if table in _NUMBERED:
                query += f" and number > ? and {condition} order by number limit {limit}"
            else:
                query += " order by rowid limit -1 offset ?"
            return [dict(row) for row in db.execute(query, (task_id, getattr(since, table)))]

        core.queries.summary(task_id)
        steps = after("steps", limit=PAGE_STEPS + 1)
        more = len(steps) > PAGE_STEPS
        last_call = steps.pop()["earlier_calls"] if more else _LARGEST
        # Each kind stops before the first row that refers to something on a later page.
        query = "select min(number) from evidence where task_id = ? and call > ?"
        beyond = db.execute(query, (task_id, last_call)).fetchone()[0] or _LARGEST
        evidence = after("evidence", f"number < {beyond}")
        state = db.execute(
            f"select {', '.join(_STATE)} from tasks join task_details on task_id = id where id = ?",
            (task_id,),
        ).fetchone()
        is_last = state["status"] in FINISHED and not more
        query = "select namespace, key, value from automation_records where session_id = ?"
        rows = {
            "since": asdict(since),
            "steps": steps,
            "calls": after("calls", f"number <= {last_call}"),
            "evidence": evidence,
            "footage": [*takewhile(lambda row: (row["evidence"] or 0) < beyond, after("footage"))],
            "events": [] if more else after("events"),
            "records": [list(row) for row in db.execute(query, (task_id,))] if is_last else [],
            "state": dict(state),
            "more": more,
        }
    return Changes(rows, {row["blob"][:64]: core.blobs.path(row["blob"]) for row in evidence})


def check(rows: Mapping[str, Any]) -> None:
    """Raises `ValueError`, `TypeError` or `KeyError` if the rows are not as `read` gives them."""
    parts = [(rows[table], columns) for table, columns in _COLUMNS.items()]
    for given, columns in (*parts, ([rows["state"]], _STATE)):
        for row in given:
            for column, kinds in columns.items():
                if (kind := type(value := row[column])) not in kinds:
                    raise TypeError(f"{column} cannot be {kind.__name__}")
                if kind in _TIME and not 0 <= value < _LARGEST:
                    raise ValueError(f"{column} is out of range")
    for row in rows["evidence"]:
        named = re.fullmatch(r"([0-9a-f]{64})(\.[\w+~%-]{1,30})?", row["blob"], re.ASCII)
        if not named or named[1] != json.loads(row["details"])["sha256"]:
            raise ValueError("a file is not named by its hash")
    for row in rows["events"]:
        data = {**json.loads(row["data"])}
        if row["kind"] == "task.warning" and type(data["message"]) is not str:
            raise TypeError("a warning's message is not text")
    if {row["status"] for row in rows["steps"]} - {"running", "done", "failed", "interrupted"}:
        raise ValueError("a step has an unknown status")
    if rows["state"]["status"] not in (*UNFINISHED, *FINISHED):
        raise ValueError("the task has an unknown status")
    if rows["state"]["verdict"] == "passed" and rows["state"]["status"] != "completed":
        raise ValueError("only a completed task can have passed")


def write(db: Connection, task_id: str, since: Cursor, rows: Mapping[str, Any]) -> Cursor:
    """Rows are numbered here, from the cursor on, so none that is stored for good can change."""
    for table, columns in _COLUMNS.items():
        given: Sequence[Row] = rows[table]
        if table == "events":
            given = [row for row in given if _is_the_runs_own(row["kind"])]
        names, values = ["task_id", *columns], [[task_id, *map(row.get, columns)] for row in given]
        if table in _NUMBERED:
            names.append("number")
            for number, each in enumerate(values, getattr(since, table) + 1):
                each.append(number)
        if table == "calls":
            # The other home's names for resources mean nothing here; the loan has ours.
            names, values = [*names, "at_risk"], [[*each, "[]"] for each in values]
        marks = ", ".join("?" * len(names))
        query = f"insert or replace into {table} ({', '.join(names)}) values ({marks})"
        db.executemany(query, values)
    return Cursor(
        since.steps + len([*takewhile(lambda row: row["status"] != "running", rows["steps"])]),
        since.calls + len([*takewhile(lambda row: row["receipt"] is not None, rows["calls"])]),
        since.evidence + len(rows["evidence"]),
        since.footage + len(rows["footage"]),
        since.events + len(rows["events"]),
    )


def write_records(
    db: Connection, task_id: str, rows: Mapping[str, Any], namespaces: Collection[str]
) -> None:
    for namespace, key, value in rows["records"]:
        if namespace in namespaces:
            query = "insert or ignore into automation_records values (?, ?, ?, ?)"
            db.execute(query, (task_id, namespace, key, json.dumps(json.loads(value))))


def _is_the_runs_own(kind: str) -> bool:
    """Statuses, judgements and quarantines are recorded by the home that keeps the task."""
    return kind == "task.warning" or not kind.startswith(("task.", "step.", "call.", "resource."))
