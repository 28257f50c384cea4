"""Gives workers their tasks and wishes, and gives up the tasks of those that fall silent."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from artemis_builtins.farm.backlog import Backlog
from artemis_builtins.farm.metrics import Metrics
from artemis_builtins.farm.roster import Roster, Worker
from artemis_builtins.farm.routing import Needs, Placing, place
from artemis_hookspecs import (
    Assignment,
    CodedConflict,
    HostAPI,
    Loan,
    NotFoundError,
    Orders,
    Relay,
    Resources,
    Wish,
    WorkerReport,
)

log = logging.getLogger("artemis_host.farm")

# These describe the server or one machine, so they mean nothing, or the wrong thing, on a worker.
_STAYING = (
    *("access.", "farm.", "market.", "web."),
    *("android.", "desktop.mode", "model.", "agent.judge_model"),
)


class Dispatcher:
    def __init__(self, host: HostAPI) -> None:
        self._host, self._relay, self._resources = host, host.get(Relay), host.get(Resources)
        self._release = version("artemis-host")
        self.roster, self.backlog, self.metrics = Roster(host), Backlog(host), Metrics()
        self._heard: dict[str, float] = {}
        self._watched = time.monotonic()
        self._assigning = threading.Lock()

    def hear_of(self, task_id: str) -> None:
        self._heard[task_id] = time.monotonic()

    def orders(self, name: str, report: WorkerReport) -> tuple[Orders, Worker]:
        if report.release != self._release:
            raise CodedConflict(
                "other_release",
                f"the server runs artemis-host {self._release} and this worker {report.release}; "
                "install the same on both",
            )
        worker = self.roster.hear(name, report)
        loans = {loan.task_id: loan for loan in self._relay.loans(name)}
        for task_id in loans.keys() & report.tasks.keys():
            self.hear_of(task_id)
        # An answer that was lost is repeated, but only to the very session that it was meant for.
        due = [
            loan
            for loan in loans.values()
            if loan.task_id not in report.tasks and loan.terms["session"] == report.session
        ]
        if report.leaving:
            for loan in due:
                self._relay.give_up(loan.task_id, f"{name} stopped before it began", began=False)
            return Orders(), worker
        if not due and len(loans) < report.slots and self.roster.takes_tasks(worker):
            due = self._assign(worker)
        wishes = _changed_wishes(report, loans)
        return Orders(tuple(map(self._assignment, due)), wishes, self._released(worker)), worker

    def _assign(self, worker: Worker) -> list[Loan]:
        """One task at a time, so that a batch spreads over the workers that are free."""
        waiting = self.backlog.waiting()
        # While PostgreSQL hangs, workers must still be heard.
        if not waiting or not self._assigning.acquire(timeout=1):
            return []
        try:
            loans = self._relay.loans(worker.name)
            # A lock is the one resource that other workers' tasks can hold.
            busy = _held(self._relay.loans() if any(each.lock for each in waiting) else loans)
            placings = _placings(worker, waiting, loans, busy, self.quarantined())

            def lend(task_id: str, needs: Needs) -> bool:
                terms = {"session": worker.report.session, "settings": placings[needs].settings}
                return self._relay.lend(task_id, worker.name, placings[needs].resources, terms)

            task_id = self.backlog.take(list(placings), lend)
        finally:
            self._assigning.release()
        if task_id is None:
            return []
        facts = {"event": "task.assigned", "task": task_id, "worker": worker.name}
        log.info("task %s went to %s", task_id, worker.name, extra={"facts": facts})
        return [self._relay.loan(task_id)]

    def _assignment(self, loan: Loan) -> Assignment:
        papers = self._relay.papers(loan.task_id)
        return Assignment(loan.task_id, papers, self._defaults(papers), loan.terms["settings"])

    def _defaults(self, papers: Mapping[str, Any]) -> dict[str, Any]:
        settings = self._host.settings
        of_its_packages = tuple(f"packages.{pin['id']}." for pin in papers["pins"])
        return {
            key: settings.get(key)
            for key in (setting.key for setting in settings.declared() if setting.per_case)
            if key.startswith(of_its_packages) or not key.startswith((*_STAYING, "packages."))
            if settings.origin(key) != "default"
        }

    def quarantined(self) -> set[str]:
        return {entry.resource for entry in self._resources.quarantined()}

    def _released(self, worker: Worker) -> dict[str, tuple[str, str]]:
        if not worker.report.quarantined:
            return {}
        entries = [
            entry
            for entry in self._resources.quarantined(include_released=True)
            if entry.task_id in worker.report.quarantined
            and entry.resource.startswith(f"{worker.name}/")
            # Until a task is delivered, nobody has heard of the quarantine that it left there.
            and (entry.task_id not in worker.report.tasks or self._is_delivered(entry.task_id))
        ]
        barred = {entry.task_id for entry in entries if entry.released_at is None}
        return {e.task_id: (e.note, e.released_by) for e in entries if e.task_id not in barred}

    def _is_delivered(self, task_id: str) -> bool:
        try:
            return self._relay.loan(task_id).settled
        except NotFoundError:
            return False

    def watch(self) -> None:
        """Give up silent tasks, and wake the workers for which there is news."""
        loans = self._relay.loans()
        self._give_up_silent(loans)
        by_holder: dict[str, dict[str, Loan]] = {}
        for loan in loans:
            by_holder.setdefault(loan.holder, {})[loan.task_id] = loan
        waiting = Counter() if self.backlog.fault else self.backlog.waiting()
        busy, quarantined = _held(loans), self.quarantined() if waiting else set()
        for worker in self.roster.all():
            own = by_holder.get(worker.name, {})
            if worker.bell.done():
                continue
            if _changed_wishes(worker.report, own) or self._released(worker):
                self.roster.ring(worker.name)
            elif self.roster.takes_tasks(worker) and (
                placings := _placings(worker, waiting, own.values(), busy, quarantined)
            ):
                waiting -= Counter([next(iter(placings))])
                self.roster.ring(worker.name)

    def _give_up_silent(self, loans: Sequence[Loan]) -> None:
        now, limit = time.monotonic(), self.roster.lost_after
        if now - self._watched > limit / 2:
            self._heard.clear()  # It was the server that stood still.
        self._watched = now
        for task_id in self._heard.copy().keys() - {loan.task_id for loan in loans}:
            self._heard.pop(task_id, None)
        for loan in loans:
            if now - self._heard.setdefault(loan.task_id, now) > limit:
                self.give_up(loan, f"the worker {loan.holder} sent no word of it for {limit:g} s")

    def give_up(self, loan: Loan, reason: str) -> None:
        if self._host.tasks.summary(loan.task_id).finished:
            return
        self._relay.give_up(loan.task_id, reason)
        self.metrics.lost.inc()
        facts = {"event": "task.lost", "task": loan.task_id, "worker": loan.holder}
        log.warning("task %s is interrupted: %s", loan.task_id, reason, extra={"facts": facts})


def _held(loans: Collection[Loan]) -> set[str]:
    return {resource for loan in loans for resource in loan.resources}


def _placings(
    worker: Worker,
    waiting: Collection[Needs],
    own: Collection[Loan],
    busy: set[str],
    quarantined: set[str],
) -> dict[Needs, Placing]:
    if len(own) >= worker.report.slots:
        return {}
    return {
        needs: placing
        for needs in waiting
        if (placing := place(needs, worker.name, worker.report, busy, quarantined))
    }


def _changed_wishes(report: WorkerReport, loans: Mapping[str, Loan]) -> dict[str, Wish]:
    """A task that is no longer on loan has ended here, and must stop there."""
    wishes: dict[str, Wish] = {t: loans[t].wish if t in loans else "cancel" for t in report.tasks}
    return {task_id: wish for task_id, wish in wishes.items() if wish != report.tasks[task_id]}
