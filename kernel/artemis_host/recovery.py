"""Finds tasks whose process has died. Nothing of theirs is ever run again."""

import shutil
from contextlib import suppress

from artemis_hookspecs import ConflictError, PluginError, StoreError, hooks
from artemis_host.core import Core
from artemis_host.ledger import Ledger
from artemis_host.masking import Mask
from artemis_host.spool import replay
from artemis_host.states import finish


def recover(core: Core) -> int:
    replay(core)
    with core.store.read() as db:
        started = db.execute(
            "select id from tasks where status in ('running', 'paused') and started_at is not null"
            " and not exists (select 1 from loans where task_id = id)"
        ).fetchall()
    dead = [task_id for (task_id,) in started if not core.store.locks.held(task_id)]
    return sum(_interrupt(core, task_id) for task_id in dead)


def _interrupt(core: Core, task_id: str) -> bool:
    with core.store.write() as db:
        # It may have ended, and even been deleted, between the read and the look at its lock.
        query = "select 1 from tasks where id = ? and status in ('running', 'paused')"
        if not db.execute(query, (task_id,)).fetchone():
            return False
        finish(core, task_id, "interrupted", "the process that ran it ended unexpectedly")
    salvage(core, task_id)
    return True


def salvage(core: Core, task_id: str) -> None:
    """Keep what was left in an ended task's trace: video, and files that can hold no secret."""
    # With no room to copy them, the files stay where they are for `collect_garbage` to retry.
    with suppress(ConflictError, StoreError, OSError), core.store.locks.hold(task_id, 1):
        _salvage(core, task_id)


def _salvage(core: Core, task_id: str) -> None:
    ledger = Ledger(core, task_id, Mask({}, []))
    if ledger.trace.exists():
        task = core.queries.summary(task_id)
        try:
            for each in core.plugins.collect(hooks.artemis_salvage, core.host, task, ledger.trace):
                ledger.add_footage(each.value)
        except PluginError as error:
            core.events.record("task.warning", task_id, message=str(error))
        if not (ledger.workplace / "has-secrets").exists():
            ledger.keep_leftovers()
    shutil.rmtree(ledger.workplace, ignore_errors=True)
