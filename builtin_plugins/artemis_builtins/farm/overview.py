"""The farm as people and monitors see it."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, get_args

from attrs import frozen

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.roster import Roster, Worker
from artemis_builtins.farm.routing import Needs, place
from artemis_hookspecs import UNFINISHED, HostAPI, Loan, Relay, TaskFilter

WorkerState = Literal["idle", "busy", "draining", "drained", "lost", "stopped"]


@frozen
class DeviceView:
    name: str
    state: Literal["free", "busy", "quarantined"]


@frozen
class WorkerView:
    name: str
    state: WorkerState
    drained: bool
    platform: str
    labels: tuple[str, ...]
    slots: int
    tasks: list[str]
    devices: list[DeviceView]
    seen_at: datetime


@frozen
class Waiting:
    """`workers` is how many could take such a task, now or once they are free."""

    needs: Needs
    tasks: int
    first: list[str]
    """The ids of up to five of them."""
    workers: int
    unavailable: list[str]
    """Workers that suit, but are drained or away, or have what it needs in quarantine."""


@frozen
class Overview:
    queue_up: bool
    workers: list[WorkerView]
    waiting: list[Waiting]


def overview(host: HostAPI, dispatcher: Dispatcher) -> Overview:
    roster, everyone = dispatcher.roster, dispatcher.roster.all()
    quarantined = dispatcher.quarantined()
    loans: dict[str, list[Loan]] = {worker.name: [] for worker in everyone}
    for loan in host.get(Relay).loans():
        loans.get(loan.holder, []).append(loan)

    def view(worker: Worker) -> WorkerView:
        name, report, own = worker.name, worker.report, loans[worker.name]
        drained, presence = name in roster.drained, roster.presence(worker)
        state: WorkerState = "busy" if own else "idle"
        if presence != "online":
            state = presence
        elif drained:
            state = "draining" if own else "drained"
        held, prefix = {resource for loan in own for resource in loan.resources}, f"{name}/"
        barred = {each for each in quarantined if each.startswith(prefix)}
        devices = [
            DeviceView(
                each.removeprefix(prefix),
                "quarantined" if each in barred else "busy" if each in held else "free",
            )
            for each in sorted({prefix + device for device in report.devices} | barred)
        ]
        tasks = [loan.task_id for loan in own]
        offer = report.platform, report.labels, report.slots
        return WorkerView(name, state, drained, *offer, tasks, devices, worker.seen_at)

    queued = sorted(dispatcher.backlog.by_needs().items(), key=lambda each: -len(each[1]))
    waiting = [waiting_for(roster, quarantined, *each) for each in queued]
    return Overview(not dispatcher.backlog.fault, [*map(view, everyone)], waiting)


def waiting_for(
    roster: Roster, quarantined: Collection[str], needs: Needs, task_ids: list[str]
) -> Waiting:
    suited = [each for each in roster.all() if place(needs, each.name, each.report)]
    unavailable = [
        each.name
        for each in suited
        if not (roster.takes_tasks(each) and place(needs, each.name, each.report, (), quarantined))
    ]
    return Waiting(needs, len(task_ids), task_ids[:5], len(suited) - len(unavailable), unavailable)


def refresh_gauges(host: HostAPI, dispatcher: Dispatcher) -> None:
    metrics, now = dispatcher.metrics, overview(host, dispatcher)
    for state in get_args(WorkerState):
        metrics.workers.labels(state).set(sum(worker.state == state for worker in now.workers))
    for status in UNFINISHED:
        metrics.tasks.labels(status).set(host.tasks.count(TaskFilter(status=(status,))))
    metrics.unplaceable.set(sum(each.tasks for each in now.waiting if not each.workers))
    metrics.quarantined.set(len(dispatcher.quarantined()))
    metrics.queue_up.set(now.queue_up)
