"""Takes in what a worker sends about its own tasks."""

import hashlib
import json
import logging
import re
import shutil
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.room import Quota, need_room
from artemis_hookspecs import (
    ConflictError,
    Event,
    HostAPI,
    InputError,
    Loan,
    NotFoundError,
    Relay,
    Stored,
)

log = logging.getLogger("artemis_host.farm")

_MOST_REFUSALS = 3
_LARGEST_CHANGES = 512 * 2**20


class Intake:
    def __init__(self, host: HostAPI, dispatcher: Dispatcher) -> None:
        self._host, self._relay, self._dispatcher = host, host.get(Relay), dispatcher
        self._uploads = host.home / "farm" / "uploads"
        self._namespaces = host.settings.get("farm.records").replace(",", " ").split()
        self._refusals: Counter[str] = Counter()
        self._quota = Quota(host)
        self._sweep()
        host.subscribe(self._hear)

    def _hear(self, event: Event) -> None:
        if event.kind == "task.deleted":
            self._forget(event.task_id)

    def _forget(self, task_id: str) -> None:
        shutil.rmtree(self._uploads / task_id, ignore_errors=True)
        self._quota.forget(task_id)

    def _sweep(self) -> None:
        """Remove what was uploaded for tasks that are complete or deleted."""
        for folder in self._uploads.glob("*"):
            try:
                if not self._relay.loan(folder.name).settled:
                    continue
            except NotFoundError:
                pass
            shutil.rmtree(folder, ignore_errors=True)

    def _own(self, worker: str, task_id: str) -> Loan:
        """Another worker's task looks the same as none at all."""
        try:
            if (loan := self._relay.loan(task_id)).holder == worker:
                self._dispatcher.hear_of(task_id)
                return loan
        except NotFoundError:
            pass
        raise NotFoundError(f"{worker} was not given a task of that id")

    def _file(self, loan: Loan, name: str) -> Path:
        if loan.settled:
            raise ConflictError(f"the record of task {loan.task_id} is complete")
        if not re.fullmatch(r"[0-9a-f]{64}", name):
            raise InputError("a file is named by its SHA-256")
        (self._uploads / loan.task_id).mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._uploads / loan.task_id / name

    def _charge(self, loan: Loan, size: int) -> None:
        if limit := self._quota.spend(loan.task_id, size):
            reason = f"{loan.holder} sent over {limit}, and keeps the rest on its own disk"
            self._dispatcher.give_up(loan, reason)
            shutil.rmtree(self._uploads / loan.task_id, ignore_errors=True)
            raise ConflictError(reason)

    def package(self, worker: str, task_id: str, digest: str) -> Path:
        loan = self._own(worker, task_id)
        for pin in self._host.tasks.get(task_id, limit=0).pins:
            if pin.digest == digest:
                if not (archive := self._file(loan, digest).with_suffix(".zip")).exists():
                    draft = archive.with_name(uuid.uuid4().hex)
                    self._host.packages.pack(self._host.packages.find(pin), draft)
                    draft.replace(archive)
                return archive
        raise NotFoundError(f"task {task_id} does not pin that package")

    def append(self, worker: str, task_id: str, name: str, offset: int, data: bytes) -> int:
        """Write part of a file, unless that would leave a hole. Returns how much has arrived."""
        path = self._file(loan := self._own(worker, task_id), name)
        need_room(self._host, len(data))
        self._charge(loan, len(data))
        path.touch()
        if offset <= path.stat().st_size:
            with path.open("r+b") as file:
                file.seek(offset)
                file.write(data)
            self._dispatcher.metrics.uploaded.inc(len(data))
        return path.stat().st_size

    def uploaded(self, task_id: str) -> int:
        """The bytes of a task's files that are not yet stored."""
        size = 0
        for path in (self._uploads / task_id[:64]).glob("?" * 64) if task_id.isalnum() else ():
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    def store(self, worker: str, task_id: str, body: bytes) -> Stored:
        loan, metrics = self._own(worker, task_id), self._dispatcher.metrics
        if loan.settled:
            return Stored(loan.cursor, settled=True)
        # Each file is copied as it is checked.
        need_room(self._host, len(body) + self.uploaded(task_id))
        self._charge(loan, len(body))
        try:
            with metrics.storing.time():
                rows = self._rows(loan, body)
                stored = self._relay.store(task_id, rows, self._uploads / task_id, self._namespaces)
        except InputError as error:
            self._refusals[task_id] += 1
            if self._refusals[task_id] == _MOST_REFUSALS:
                self._dispatcher.give_up(loan, f"what {worker} sent cannot be stored: {error}")
            raise
        self._refusals.pop(task_id, None)
        metrics.steps.inc(max(stored.cursor.steps - loan.cursor.steps, 0))
        if stored.settled:
            self._forget(task_id)
            task = self._host.tasks.summary(task_id)
            standing = task.conclusion or task.status
            metrics.delivered.labels(standing).inc()
            facts = {"event": "task.delivered", "task": task_id, "worker": worker}
            facts |= {"status": task.status, "verdict": task.verdict or ""}
            log.info("task %s came from %s: %s", task_id, worker, standing, extra={"facts": facts})
            self._dispatcher.roster.ring(worker)
        return stored

    def _rows(self, loan: Loan, body: bytes) -> Any:
        """Changes that are too long for one request come as a file, which the body then names."""
        try:
            if not isinstance(rows := json.loads(body), str):
                return rows
            path = self._file(loan, rows)
            if path.stat().st_size > _LARGEST_CHANGES:
                raise InputError("a hundred steps' calls and replies are over 512 MiB")
            content = path.read_bytes()
            path.unlink()  # Or it could be stored again and again without being counted.
            if hashlib.sha256(content).hexdigest() != rows:
                raise InputError("the changes that were sent as a file do not have its hash")
            return json.loads(content)
        except (ValueError, RecursionError, FileNotFoundError) as error:
            raise InputError(f"the changes cannot be read: {type(error).__name__}") from error

    def give_back(self, worker: str, task_id: str, reason: str, began: bool) -> None:
        loan = self._own(worker, task_id)
        if began or loan.cursor.events:
            self._dispatcher.give_up(loan, f"{worker} cannot deliver it: {reason[:2000]}")
        else:
            self._relay.give_up(task_id, f"{worker} cannot run it: {reason[:2000]}", began=False)
        self._dispatcher.roster.ring(worker)
