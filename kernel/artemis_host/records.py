"""The `Records` service: what plugins keep with a task."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from artemis_host.core import Core
from artemis_host.store import storable


class TaskRecords:
    def __init__(self, core: Core) -> None:
        self._core = core

    def get(self, namespace: str, task_id: str) -> Mapping[str, Any]:
        # Most tasks have none, and a report asks for each: this needs no transaction.
        has_none = (
            "select count(*) from tasks where id = ?1 and not exists"
            " (select 1 from automation_records where session_id = ?1 and namespace = ?2)"
        )
        if self._core.store.value(has_none, storable(task_id), namespace):
            return {}
        query = "select key, value from automation_records where session_id = ? and namespace = ?"
        with self._core.store.read() as db:
            self._core.queries.summary(task_id)
            return {
                key: json.loads(value) for key, value in db.execute(query, (task_id, namespace))
            }

    def of_batch(self, namespace: str, batch_id: str) -> Mapping[str, Mapping[str, Any]]:
        query = (
            "select session_id, key, value from automation_records join tasks"
            " on id = session_id where namespace = ? and batch_id = ?"
        )
        found: dict[str, dict[str, Any]] = {}
        with self._core.store.read() as db:
            for task_id, key, value in db.execute(query, (namespace, storable(batch_id))):
                found.setdefault(task_id, {})[key] = json.loads(value)
        return found

    def update(self, namespace: str, task_id: str, key: str, change: Callable[[Any], Any]) -> Any:
        with self._core.store.write() as db:
            value = change(self.get(namespace, task_id).get(key))
            db.execute(
                "insert or replace into automation_records values (?, ?, ?, ?)",
                (task_id, namespace, key, json.dumps(value)),
            )
        return value
