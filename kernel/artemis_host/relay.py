"""The `Relay` service: tasks that run in another home than the one that keeps them."""

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from attrs import evolve

from artemis_hookspecs import (
    FINISHED,
    Case,
    Changes,
    ConflictError,
    Cursor,
    InputError,
    Loan,
    NotFoundError,
    Pin,
    Resource,
    Stored,
    Task,
    Verdict,
    Wish,
    to_plain,
)
from artemis_host import replication, verdicts
from artemis_host.admission import claim
from artemis_host.blobs import Staged
from artemis_host.core import Core
from artemis_host.masking import Mask
from artemis_host.states import finish, quarantine, set_status
from artemis_host.store import INSERT_BATCH, Connection, dump, storable
from artemis_host.submission import queue, stored, task_row

_LOANS = "select loans.*, status, request from tasks cross join loans on task_id = id where "


class TaskRelay:
    def __init__(self, core: Core) -> None:
        self._core = core

    def lend(
        self, task_id: str, holder: str, resources: Sequence[str], terms: Mapping[str, Any]
    ) -> bool:
        core = self._core
        try:
            with core.store.locks.hold(task_id, 0), core.store.write() as db:
                if core.queries.summary(task_id).status != "queued":
                    return False
                values = task_id, holder, dump(resources), dump(terms), dump(Cursor())
                db.execute("insert into loans values (?, ?, ?, ?, ?, 0)", values)
                claim(db, task_id, map(Resource, resources))
                set_status(core, task_id, "running")
                core.events.record("task.lent", task_id, holder=holder)
        except (ConflictError, NotFoundError):
            return False
        return True

    def _row(self, task_id: str) -> sqlite3.Row:
        with self._core.store.read() as db:
            row: sqlite3.Row | None = db.execute(_LOANS + "id = ?", [storable(task_id)]).fetchone()
        if row is None:
            raise NotFoundError(f"there is no lent task '{storable(task_id)}'")
        return row

    def loan(self, task_id: str) -> Loan:
        return _loan(self._row(task_id))

    def loans(self, holder: str | None = None) -> Sequence[Loan]:
        query = _LOANS + "status in ('running', 'paused') and holder = coalesce(?, holder)"
        with self._core.store.read() as db:
            return [_loan(row) for row in db.execute(query, (holder,))]

    def give_up(self, task_id: str, reason: str, *, began: bool = True) -> None:
        core, reason = self._core, storable(reason)
        with core.store.write() as db:
            if core.queries.summary(task_id).finished:
                return
            if began:
                self._quarantine(task_id, reason)
                finish(core, task_id, "interrupted", reason)
            else:
                finish(core, task_id, "failed", reason, Verdict("blocked"))
                db.execute("update loans set settled = 1 where task_id = ?", (task_id,))

    def _quarantine(self, task_id: str, reason: str) -> None:
        query = "select max(resources) from loans where task_id = ?"
        for resource in json.loads(self._core.store.value(query, task_id) or "[]"):
            quarantine(self._core, resource, task_id, reason)

    def store(
        self, task_id: str, rows: Mapping[str, Any], files: Path, namespaces: Collection[str] = ()
    ) -> Stored:
        core = self._core
        with _refusing_malformed():
            replication.check(rows)
            if not self._follows(task_id, rows):
                return self._position(task_id)
            wanted = {row["blob"]: json.loads(row["details"])["size"] for row in rows["evidence"]}
            staged, missing = self._gather(wanted, files)
        if missing:
            return evolve(self._position(task_id), missing=missing)
        try:
            with core.store.write() as db, _refusing_malformed():
                # A file that was in the store a moment ago may have gone with another task.
                kept = all(name in staged or core.blobs.path(name).exists() for name in wanted)
                if kept and self._follows(task_id, rows):
                    for name, each in staged.items():
                        each.path.replace(files / name)
                    core.blobs.keep_all(files, staged)
                    self._apply(db, task_id, rows)
                    replication.write_records(db, task_id, rows, namespaces)
        finally:
            for each in staged.values():
                each.path.unlink(missing_ok=True)
                (files / each.sha256).unlink(missing_ok=True)
        return self._position(task_id)

    def _position(self, task_id: str) -> Stored:
        loan = self.loan(task_id)
        return Stored(loan.cursor, loan.settled)

    def _follows(self, task_id: str, rows: Mapping[str, Any]) -> bool:
        row = self._row(task_id)
        # Nothing may look as if it were still running in a task that has ended here.
        in_time = row["status"] not in FINISHED or rows["state"]["status"] in FINISHED
        return in_time and not row["settled"] and rows["since"] == json.loads(row["cursor"])

    def _gather(
        self, wanted: Mapping[str, int], folder: Path
    ) -> tuple[dict[str, Staged], dict[str, int]]:
        blobs = self._core.blobs
        new = [name for name, size in wanted.items() if _size(blobs.path(name)) != size]
        # A file is sent once, but kept once for each of its media types.
        if sum(wanted[n] for n in new) - sum({n[:64]: wanted[n] for n in new}.values()) > 2**30:
            raise InputError("over 1 GiB of these files are copies under other media types")
        arrived = {name: _size(folder / name[:64]) for name in new}
        if short := {n[:64]: max(arrived[n], 0) for n in new if arrived[n] < wanted[n]}:
            return {}, short
        staged = {}
        with ExitStack() as copies:
            for name in new:
                with (path := folder / name[:64]).open("rb") as file:
                    staged[name] = copy = blobs.stage(file, "", Mask({}, []), folder)
                copies.callback(copy.path.unlink)
                if (copy.sha256, copy.size) != (path.name, wanted[name]):
                    path.unlink()
                    raise InputError(f"the file {path.name} does not have that hash and size")
            copies.pop_all()
        return staged, {}

    def _apply(self, db: Connection, task_id: str, rows: Mapping[str, Any]) -> None:
        core, state = self._core, rows["state"]
        task, since = core.queries.summary(task_id), self._position(task_id).cursor
        known = core.store.value("select max(number) from steps where task_id = ?", task_id) or 0
        if task.finished:
            self._note_late_replies(db, task_id, since, rows)
        settled = state["status"] in FINISHED and not rows["more"]
        db.execute(
            "update loans set cursor = ?, settled = ? where task_id = ?",
            (dump(replication.write(db, task_id, since, rows)), settled, task_id),
        )
        # Steps and video are timed by the borrower's clock, so the task must be too.
        query = "update tasks set started_at = coalesce(?, started_at) where id = ?"
        db.execute(query, (state["started_at"], task_id))
        for row in rows["events"]:
            if row["kind"] == "resource.quarantined":
                self._quarantine(task_id, str(json.loads(row["data"])["reason"]))
        if settled:
            self._settle(db, task, state)
        elif not task.finished and state["status"] in {"running", "paused"} - {task.status}:
            # If the wish was taken back while it travelled, the opposite must now travel.
            query = "update tasks set request = ? where id = ? and request is null"
            db.execute(query, ("resume" if state["status"] == "paused" else "pause", task_id))
            set_status(core, task_id, state["status"])
        # Rows that cannot be read back are refused here, and so never break a page or a report.
        for step in core.queries.get(task_id, offset=since.steps).steps:
            about = {"number": step.number, "name": step.name}
            if step.number > known:
                core.events.announce("step.started", task_id, **about)
            if step.status != "running":
                core.events.announce(
                    "step.ended", task_id, **about, status=step.status, error=step.error
                )

    def _note_late_replies(
        self, db: Connection, task_id: str, since: Cursor, rows: Mapping[str, Any]
    ) -> None:
        query = "select number from calls where task_id = ? and number > ? and number <= ?"
        for (number,) in db.execute(
            query, (task_id, since.calls, since.calls + len(rows["calls"]))
        ):
            outcome = json.loads(rows["calls"][number - since.calls - 1]["receipt"])["outcome"]
            if outcome != "unknown":
                message = f"call {number} was recorded as unknown; its reply, {outcome}, came later"
                self._core.events.record("task.warning", task_id, message=message)

    def _settle(self, db: Connection, task: Task, state: Mapping[str, Any]) -> None:
        core, status, reason = self._core, state["status"], storable(state["reason"])
        holder = self._row(task.id)["holder"]
        if task.finished:
            ending = f"{status}, {state['verdict']}" if state["verdict"] else status
            message = (
                f"{holder} came back, and what it had recorded was added. "
                f"There the task ended as {ending}. Here it stays {task.status}"
            )
            core.events.record("task.warning", task.id, message=storable(message))
        else:
            verdict = None
            if status == "cancelled" and task.request != "cancel":
                reason = f"{holder} cancelled it as it stopped, or when its token was revoked"
            elif state["verdict"] == "blocked":
                reason = f"on {holder}: {reason}"
            if state["verdict"]:
                query = "update task_details set checks = ? where task_id = ?"
                db.execute(query, (state["checks"], task.id))
                checks = core.queries.get(task.id, limit=0).checks
                claimed = Verdict(state["verdict"], reason, checks)
                verdict = verdicts.checked(core, task.id, claimed, Mask({}, []))
            if status == "interrupted":
                self._quarantine(task.id, reason)
            finish(core, task.id, status, verdict.reason if verdict else reason, verdict)
        query = "update tasks set ended_at = max(started_at, coalesce(?, ended_at)) where id = ?"
        db.execute(query, (state["ended_at"], task.id))

    def papers(self, task_id: str) -> Mapping[str, Any]:
        core = self._core
        with core.store.read():
            task, (case, pins) = core.queries.summary(task_id), core.queries.submitted(task_id)
            secrets = core.store.value(
                "select max(secrets) from batches where id = ?", task.batch_id
            )
        return {
            "id": task.id,
            "round": task.round,
            "case": to_plain(evolve(case, original=None)),
            "pins": to_plain(pins),
            "batch_secrets": json.loads(secrets or "[]"),
        }

    def borrow(
        self,
        papers: Mapping[str, Any],
        settings: Mapping[str, Any],
        fetch: Callable[[Pin], IO[bytes]],
    ) -> None:
        core, task_id, case = self._core, papers["id"], Case(**papers["case"])
        if not re.fullmatch(r"t[0-9a-f]{12}", task_id):
            raise InputError(f"'{task_id}' is not a task's id")
        case = evolve(case, settings={**settings, **case.settings})
        for pin in (Pin(**each) for each in papers["pins"]):
            self._obtain(pin, fetch)
        core.store.keep_reserve()
        with core.store.write() as db:
            if core.store.value("select count(*) from tasks where id = ?", task_id):
                raise ConflictError(f"task {task_id} is in this home already")
            # A batch of its own, so that it masks what the lender's other cases may have typed.
            batch_id, now = f"b{task_id[1:]}", core.clock.seconds()
            db.execute(INSERT_BATCH, (batch_id, case.title, dump(papers["batch_secrets"]), now))
            row = task_row(task_id, batch_id, case, papers["round"], now)
            queue(core, db, row, (stored(case), dump(papers["pins"])))

    def _obtain(self, pin: Pin, fetch: Callable[[Pin], IO[bytes]]) -> None:
        packages, store = self._core.packages, self._core.store
        try:
            package = packages.find(pin)
            with store.write():
                packages.keep(package)
        except NotFoundError:
            if packages.place(pin).exists():
                raise InputError(f"{packages.place(pin)} has changed; remove it") from None
            with fetch(pin) as archive, packages.unpacked(archive) as package:
                if package.pin != pin:
                    raise InputError(
                        f"the copy of {pin.id} {pin.version} does not have the pinned digest"
                    ) from None
                with store.write():
                    # Like a bundled package, it lies outside the store and is copied in.
                    packages.keep(evolve(package, bundled=True))

    def changes(self, task_id: str, since: Cursor) -> Changes:
        return replication.read(self._core, task_id, since)


def _loan(row: sqlite3.Row) -> Loan:
    status, request = row["status"], row["request"]
    wish: Wish = "run"
    if status in FINISHED or request == "cancel":
        wish = "cancel"
    elif request == "pause" or (status == "paused" and request != "resume"):
        wish = "pause"
    resources, terms = tuple(json.loads(row["resources"])), json.loads(row["terms"])
    position = Cursor(**json.loads(row["cursor"])), bool(row["settled"])
    return Loan(row["task_id"], row["holder"], resources, terms, wish, *position)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else -1


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    try:
        yield
    except (
        *(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError),
        *(sqlite3.IntegrityError, sqlite3.ProgrammingError),
    ) as error:
        raise InputError(f"the changes are malformed: {error!r:.300}") from error
