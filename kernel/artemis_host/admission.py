"""Grants resources to tasks in order, and keeps quarantined ones from them."""

import re
from collections.abc import Iterable
from contextlib import ExitStack

from artemis_hookspecs import (
    Case,
    ConflictError,
    Package,
    Resource,
    Task,
    UnavailableError,
    hooks,
)
from artemis_host.core import Core
from artemis_host.launching import resource_names
from artemis_host.locks import device_locks
from artemis_host.recovery import recover
from artemis_host.states import quarantine, set_status
from artemis_host.store import Connection


def resolve(core: Core, case: Case, packages: Iterable[Package]) -> dict[str, Resource]:
    """What stands behind each resource name of a case's packages."""
    found: dict[str, Resource] = {}
    for package in packages:
        values = core.settings.placeholders(package.manifest, case)
        for name in resource_names(package.manifest, values):
            if name not in found:
                physical = name.startswith(("desktop:", "android:"))
                found[name] = core.plugins.first(
                    hooks.artemis_resource, core.host, case, name
                ) or Resource(name, "user" if physical else "home")
    return found


def claim(db: Connection, task_id: str, resources: Iterable[Resource]) -> None:
    db.execute("delete from claims where task_id = ?", (task_id,))
    db.executemany(
        "insert or replace into claims"
        " select id, ?, ?, seq, coalesce(batch_id, id) from tasks where id = ?",
        [(each.key, each.scope != "task", task_id) for each in resources],
    )


class Admission:
    """One task's place in the queue, and its locks while it runs."""

    def __init__(self, core: Core, task_id: str, resources: Iterable[Resource]) -> None:
        self._core, self._task_id = core, task_id
        self._resources = list(resources)
        self._shared = sorted({(r.key, r.scope) for r in self._resources if r.scope != "task"})
        self._held = ExitStack()

    def acquire(self) -> bool:
        """Wait until the task is running. False if it was cancelled, or the host is closing.

        Raises `UnavailableError` if a resource is quarantined.
        """
        core = self._core
        while not core.closing.is_set():
            task = core.queries.summary(self._task_id)
            if task.finished or task.request == "cancel":
                return False
            if _wants_to_run(task) and self._try():
                return True
            core.events.wait()
        return False

    def join(self) -> bool:
        """Like `acquire`, for a task that has been running without resources."""
        query = "update tasks set status = ?, request = nullif(request, 'resume') where id = ?"
        with self._core.store.write() as db:
            db.execute(query, ("paused", self._task_id))
            wish = "update tasks set request = 'resume' where id = ? and request is not 'cancel'"
            db.execute(wish, (self._task_id,))
        try:
            return self.acquire()
        finally:
            with self._core.store.write() as db:
                db.execute(query, ("running", self._task_id))

    def step_aside(self) -> None:
        """Mark the task as paused, and free its resources."""
        with self._core.store.write() as db:
            # If the pause was taken back while the task was closing its tools, go straight on.
            query = "update tasks set request = 'resume' where id = ? and request is null"
            db.execute(query, (self._task_id,))
            set_status(self._core, self._task_id, "paused")
        self.release()

    def release(self) -> None:
        self._held.close()
        self._core.events.wake()

    def _try(self) -> bool:
        core = self._core
        if self._shared:
            recover(core)
        if not self._is_next():
            return False
        with ExitStack() as locks:
            try:
                for key, scope in self._shared:
                    place = device_locks() if scope == "user" else core.store.locks
                    locks.enter_context(place.hold(f"resource {key}", 0))
            except ConflictError:
                return False
            for key in (key for key, scope in self._shared if scope == "user"):
                if why := device_locks().marked(key):
                    quarantine(core, key, self._task_id, why)
            with core.store.write() as db:
                if not (_wants_to_run(core.queries.summary(self._task_id)) and self._is_next()):
                    return False
                claim(db, self._task_id, self._resources)
                set_status(core, self._task_id, "running")
            self._held = locks.pop_all()
            return True

    def _is_next(self) -> bool:
        with self._core.store.read() as db:
            for key, _ in self._shared:
                query = "select reason from quarantine where resource = ? and released_at is null"
                if barred := db.execute(query, (key,)).fetchone():
                    raise UnavailableError(_quarantine_advice(key, barred[0]))
                if db.execute(
                    "select 1 from tasks cross join claims on task_id = id"
                    " where status = 'running' and resource = ?",
                    (key,),
                ).fetchone():
                    return False
                # Earlier tasks go first, unless they are held or nobody is there to run them.
                earlier = db.execute(
                    "select distinct owner from claims"
                    " cross join tasks on id = task_id where resource = ?"
                    " and claims.seq < (select seq from tasks where id = ?)"
                    " and (status = 'queued' or request = 'resume')",
                    (key, self._task_id),
                )
                if any(self._core.store.locks.held(row[0]) for row in earlier):
                    return False
        return True


def _wants_to_run(task: Task) -> bool:
    return task.status == "queued" or task.request == "resume"


def _quarantine_advice(key: str, reason: str) -> str:
    shown = key if re.fullmatch(r"[\w:@./-]+", key) else f'"{key}"'
    return (
        f"{key} is quarantined: {reason}. Check it, then run "
        f'`artemis resource release {shown} --note "what you checked"`'
    )
