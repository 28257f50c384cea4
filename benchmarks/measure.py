"""What every benchmark shares. A benchmark is a module with `run() -> Iterable[Result]`."""

import resource
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """A measured figure. With neither bound it is only reported."""

    name: str
    value: float
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""

    @property
    def met(self):
        too_high = self.at_most is not None and self.value > self.at_most
        return not too_high and not (self.at_least is not None and self.value < self.at_least)


def wall_seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cpu_seconds(work):
    """User and system time of this process, and of the children that ended meanwhile."""

    def used():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    start = used()
    work()
    return used() - start
