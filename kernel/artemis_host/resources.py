"""The `Resources` service: what is in use, and what is quarantined."""

from collections.abc import Mapping, Sequence

from artemis_hookspecs import InputError, NotFoundError, Quarantine
from artemis_host.core import Core
from artemis_host.locks import device_locks
from artemis_host.store import moment, storable


class ResourceRegister:
    def __init__(self, core: Core) -> None:
        self._core = core

    def quarantined(self, *, include_released: bool = False) -> Sequence[Quarantine]:
        with self._core.store.read() as db:
            query = "select * from quarantine where released_at is null or ? order by seq desc"
            return [
                Quarantine(
                    row["resource"],
                    row["task_id"],
                    row["reason"],
                    moment(row["since"]),
                    row["released_at"] and moment(row["released_at"]),
                    row["released_by"],
                    row["note"],
                )
                for row in db.execute(query, (include_released,))
            ]

    def in_use(self) -> Mapping[str, str]:
        with self._core.store.read() as db:
            rows = db.execute(
                "select resource, id from tasks cross join claims on task_id = id"
                " where (status = 'running' or status = 'paused'"
                " and exists (select 1 from loans where loans.task_id = id)) and shared"
            )
            return dict(rows.fetchall())

    def release(self, resource: str, note: str, by: str) -> None:
        if not note.strip():
            raise InputError("releasing a resource needs a note that says what was checked")
        core, note, by = self._core, storable(note), storable(by)
        with core.store.write() as db:
            barred = {each.resource: each for each in self.quarantined()}
            if resource not in barred:
                others = f"; these are: {', '.join(barred)}" if barred else ""
                raise NotFoundError(f"{storable(resource)} is not quarantined{others}")
            db.execute(
                "update quarantine set released_at = ?, released_by = ?, note = ?"
                " where resource = ? and released_at is null",
                (core.clock.seconds(), by, note, resource),
            )
            device_locks().mark(resource, "")
            task_id = barred[resource].task_id
            exists = db.execute("select 1 from tasks where id = ?", (task_id,)).fetchone()
            tell = core.events.record if exists else core.events.announce
            tell("resource.released", task_id, resource=resource, note=note, by=by)
