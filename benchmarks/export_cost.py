"""What the benchmarks of exports share."""

import secrets
import sqlite3
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from multiprocessing import get_context
from typing import NamedTuple

from artemis_hookspecs import Batch, Exports
from artemis_host import Host
from benchmarks.measure import cpu_seconds, peak_megabytes, scratch_folder
from tests.support.staged_runs import REPORTING, staged


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak: float
    """Of the whole process, in MB."""


@contextmanager
def scratch_stage():
    with scratch_folder() as scratch, staged(scratch) as stage:
        yield stage, scratch


def export_cost(stage, subject, format, path=None):
    """From reading the store to the finished file, in a fresh process. No `path` is a download."""
    kind = "batch" if isinstance(subject, Batch) else "task"
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(_export, stage.host.home, kind, subject.id, format, path).result()


def _export(home, kind, subject_id, format, path):
    with Host(home, only=[*REPORTING, "workspace", "task_review", "markdown"]) as host:

        def export():
            if path:
                getattr(host.get(Exports), kind)(subject_id, format, to=path)
            else:
                host.get(Exports).download(subject_id, format)

        start = time.perf_counter()
        cpu, wall = cpu_seconds(export), time.perf_counter() - start
    return Cost(cpu, wall, peak_megabytes())


def batch_of_copies(stage, play, count):
    """One task is run and its rows are copied: running every one would take too long."""
    batch, [task] = stage.batch(play)
    with closing(sqlite3.connect(stage.host.home / "artemis.db")) as db, db:
        db.execute("create temp table copies (copy)")
        ids = [(f"t{secrets.token_hex(6)}",) for _ in range(count - 1)]
        db.executemany("insert into copies values (?)", ids)
        for table in ("tasks", "task_details", "steps", "calls", "evidence"):
            key = "id" if table == "tasks" else "task_id"
            columns = [row[1] for row in db.execute(f"pragma table_info({table})")]
            changed = {key: "copy", "seq": "null", "case_id": "'TC-' || copy"}
            changed["checks"] = "replace(checks, :id, copy)"
            values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
            query = f"insert into {table} select {values} from copies, {table} where {key} = :id"
            db.execute(query, {"id": task.id})
    return stage.host.tasks.batch(batch.id)
