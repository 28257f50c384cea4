"""A worker's run: report, carry out the orders, and report again."""

import logging
import random
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from attrs import evolve

from artemis_builtins.worker.errand import NAMESPACE, Errand
from artemis_builtins.worker.link import Away, Link, Refused
from artemis_builtins.worker.offer import Offer
from artemis_hookspecs import (
    Assignment,
    ConflictError,
    HostAPI,
    InputError,
    Locks,
    Orders,
    Records,
    Resources,
    WorkerReport,
)

log = logging.getLogger("artemis_host.worker")


class Shift:
    def __init__(self, host: HostAPI, link: Link, offer: Offer) -> None:
        self._host, self._link, self._offer = host, link, offer
        self._resources = host.get(Resources)
        self._errands: dict[str, Errand] = {}
        self._connected: bool | None = None
        self._session = uuid.uuid4().hex

    def work(self) -> None:
        """Until interrupted, or refused by the server."""
        host = self._host
        if any(
            s.key == "farm.database" and host.settings.get(s.key) for s in host.settings.declared()
        ):
            raise InputError("this is a server's home (farm.database); give the worker its own")
        with ExitStack() as stack:
            try:
                stack.enter_context(host.get(Locks).hold("a farm's worker", 2))
            except ConflictError:
                raise ConflictError(
                    f"another worker uses {host.home}; give each a --home"
                ) from None
            stack.callback(self._leave)
            for task in host.tasks.list(oldest_first=True):
                if host.get(Records).get(NAMESPACE, task.id):
                    self._start(task.id)
            while True:
                self._turn()

    def _turn(self) -> None:
        try:
            orders = self._link.orders(self._report())
        except Away as error:
            self._note_connection(
                False, f"cannot reach {self._link.address}, and keeps trying: {error}"
            )
            # Spread out, so that a server that comes back is not met by every worker at once.
            time.sleep(random.uniform(0.2, 1))
            return
        except Refused as error:
            advice = {
                401: "the server does not know this worker's token; it may have been revoked",
                404: "the server is no farm; set farm.database there and start it again",
            }
            raise InputError(advice.get(error.status, str(error))) from error
        self._note_connection(True, f"takes tasks from {self._link.address}")
        self._carry_out(orders)

    def _note_connection(self, connected: bool, what: str) -> None:
        if connected != self._connected:
            facts = {"event": "server.reached" if connected else "server.away"}
            level = logging.INFO if connected else logging.WARNING
            log.log(level, "the worker %s", what, extra={"facts": facts})
        self._connected = connected

    def _report(self) -> WorkerReport:
        self._errands = {key: each for key, each in self._errands.items() if each.is_alive()}
        quarantined = {each.task_id for each in self._resources.quarantined()}
        return evolve(
            self._offer.report(),
            session=self._session,
            tasks={task_id: errand.wish for task_id, errand in self._errands.items()},
            quarantined=tuple(quarantined),
            patient=bool(self._connected),
        )

    def _carry_out(self, orders: Orders) -> None:
        for entry in self._resources.quarantined() if orders.released else ():
            if entry.task_id in orders.released:
                self._resources.release(entry.resource, *orders.released[entry.task_id])
        for task_id, wish in orders.wishes.items():
            self._errands[task_id].obey(wish)
        for assignment in orders.assignments:
            self._start(assignment.task_id, assignment)
        if orders.assignments:
            self._session = uuid.uuid4().hex

    def _start(self, task_id: str, assignment: Assignment | None = None) -> None:
        self._errands[task_id] = Errand(self._host, self._link, task_id, assignment)
        self._errands[task_id].start()

    def _leave(self) -> None:
        report = evolve(self._report(), leaving=True)
        for errand in self._errands.values():
            errand.leave()
        if self._connected:
            with suppress(Away, Refused):
                self._link.orders(report)
        for errand in self._errands.values():
            errand.join()


@contextmanager
def narrating(note: Callable[[str], None]) -> Iterator[None]:
    """Say what the worker does, unless `--log` already shows it."""

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(self.format(record))

    with ExitStack() as stack:
        if not logging.getLogger().handlers:
            log.addHandler(handler := Notes())
            log.setLevel(logging.INFO)
            stack.callback(log.removeHandler, handler)
        yield
