"""The farm as people and monitors see it."""

from datetime import datetime
from typing import Literal, get_args

from attrs import frozen

from artemis_builtins.farm.dispatcher import Dispatcher
from artemis_builtins.farm.roster import Worker
from artemis_builtins.farm.routing import Needs, place
from artemis_hookspecs import HostAPI, Loan, Relay, Resources, TaskFilter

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
    workers: int


@frozen
class Overview:
    queue_up: bool
    workers: list[WorkerView]
    waiting: list[Waiting]


def overview(host: HostAPI, dispatcher: Dispatcher) -> Overview:
    roster, everyone = dispatcher.roster, dispatcher.roster.all()
    quarantined = {entry.resource for entry in host.get(Resources).quarantined()}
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

    able = [worker for worker in everyone if roster.takes_tasks(worker)]
    waiting = [
        Waiting(
            needs, count, sum(bool(place(needs, w.name, w.report, (), quarantined)) for w in able)
        )
        for needs, count in dispatcher.backlog.waiting().most_common()
    ]
    return Overview(not dispatcher.backlog.fault, [*map(view, everyone)], waiting)


def refresh_gauges(host: HostAPI, dispatcher: Dispatcher) -> None:
    metrics, now = dispatcher.metrics, overview(host, dispatcher)
    for state in get_args(WorkerState):
        metrics.workers.labels(state).set(sum(worker.state == state for worker in now.workers))
    for status in ("queued", "running", "paused"):
        metrics.tasks.labels(status).set(host.tasks.count(TaskFilter(status=(status,))))
    metrics.unplaceable.set(sum(each.tasks for each in now.waiting if not each.workers))
    metrics.quarantined.set(len(host.get(Resources).quarantined()))
    metrics.queue_up.set(now.queue_up)
