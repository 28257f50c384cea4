"""Decides which waiting task may start next."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping

from attrs import frozen

# Tasks that share no resource may still share an application's data or a server, so those with
# private resources, and those with none, take turns unless the user asks for more jobs.
_PRIVATE, _NONE = "private resources", "no resources"


@frozen(order=True)
class Ticket:
    position: int
    task_id: str
    lanes: frozenset[str]

    @classmethod
    def of(cls, position: int, task_id: str, needs: Mapping[str, bool]) -> "Ticket":
        lanes = {key if shared else _PRIVATE for key, shared in needs.items()}
        return cls(position, task_id, frozenset(lanes or {_NONE}))


class Lanes:
    def __init__(self, at_once: int, per_private_lane: int) -> None:
        self._at_once, self._per_private_lane = at_once, per_private_lane
        # Only the first of the tasks with the same lanes can be next, however long the batch is.
        self._queues: dict[frozenset[str], deque[Ticket]] = {}

    def __bool__(self) -> bool:
        return any(self._queues.values())

    def add(self, tickets: Iterable[Ticket]) -> None:
        touched = set()
        for ticket in tickets:
            self._queues.setdefault(ticket.lanes, deque()).append(ticket)
            touched.add(ticket.lanes)
        for lanes in touched:
            self._queues[lanes] = deque(sorted(self._queues[lanes]))

    def take(
        self, running: list[Ticket], waiting: list[Ticket], paused: list[Ticket]
    ) -> Ticket | None:
        """`waiting` tasks have a thread but no resources yet; they hold back only later tasks.

        `paused` ones keep their turn in the lanes that no lock guards, as they can resume at once.
        """
        kept = Counter(lane for each in paused for lane in each.lanes & {_PRIVATE, _NONE})
        passed_over: list[Ticket] = []
        for ticket in sorted(queue[0] for queue in self._queues.values() if queue):
            ahead = running + [each for each in waiting if each < ticket]
            if len(ahead) >= self._at_once:
                return None
            load = kept + Counter(lane for each in ahead + passed_over for lane in each.lanes)
            if all(load[lane] < self._width(lane) for lane in ticket.lanes):
                return self._queues[ticket.lanes].popleft()
            passed_over.append(ticket)
        return None

    def _width(self, lane: str) -> int:
        return self._per_private_lane if lane in (_PRIVATE, _NONE) else 1
