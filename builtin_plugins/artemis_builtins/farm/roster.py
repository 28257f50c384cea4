"""The workers that have reported since the server started, and which of them are drained."""

import logging
import threading
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from datetime import datetime
from typing import Literal
from urllib.parse import quote, unquote

from attrs import Factory, define

from artemis_hookspecs import Clock, CodedConflict, HostAPI, NotFoundError, WorkerReport

log = logging.getLogger("artemis_host.farm")

Presence = Literal["online", "lost", "stopped"]


@define
class Worker:
    name: str
    report: WorkerReport
    seen_at: datetime
    heard: float
    bell: Future[None] = Factory(Future)
    """Done once the worker has been told to ask again."""


class Roster:
    def __init__(self, host: HostAPI) -> None:
        self._clock = host.get(Clock)
        self.lost_after: float = host.settings.get("farm.lost_after")
        self._marks = host.home / "farm" / "drained"
        self.drained = {unquote(path.name) for path in self._marks.glob("*")}
        self._workers: dict[str, Worker] = {}
        self._lock = threading.Lock()

    def all(self) -> list[Worker]:
        return sorted(self._workers.copy().values(), key=lambda worker: worker.name)

    def presence(self, worker: Worker) -> Presence:
        if worker.report.leaving:
            return "stopped"
        return "online" if time.monotonic() - worker.heard < self.lost_after else "lost"

    def takes_tasks(self, worker: Worker) -> bool:
        return self.presence(worker) == "online" and worker.name not in self.drained

    def hear(self, name: str, report: WorkerReport) -> Worker:
        with self._lock:
            known = self._workers.get(name)
            was_online = known and self.presence(known) == "online"
            if known and was_online and known.report.machine != report.machine:
                raise CodedConflict(
                    "name_in_use",
                    f"another worker is using the token of {name}; each needs its own",
                )
            worker = self._workers[name] = Worker(name, report, self._clock.now(), time.monotonic())
        if bool(was_online) == report.leaving:
            what = "left" if report.leaving else "joined"
            facts = {"event": f"worker.{what}", "worker": name}
            log.info("worker %s %s", name, what, extra={"facts": facts})
        return worker

    def ring(self, name: str) -> None:
        if worker := self._workers.get(name):
            self.done_waiting(worker)

    def done_waiting(self, worker: Worker) -> None:
        with suppress(InvalidStateError):
            worker.bell.set_result(None)

    def drain(self, name: str, drained: bool, by: str) -> Worker:
        if name not in self._workers:
            raise NotFoundError(f"no worker named '{name}' has reported since the server started")
        self._marks.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark = self._marks / quote(name, safe="")
        if drained:
            mark.touch()
            self.drained.add(name)
        else:
            mark.unlink(missing_ok=True)
            self.drained.discard(name)
        what = "drained" if drained else "resumed"
        facts = {"event": f"worker.{what}", "worker": name, "by": by}
        log.info("%s %s worker %s", by, what, name, extra={"facts": facts})
        return self._workers[name]
