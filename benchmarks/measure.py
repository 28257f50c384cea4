"""What every benchmark shares. A benchmark is a module with `run() -> Iterable[Result]`."""

import os
import re
import resource
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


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


def cpu_so_far(pid):
    """Seconds, from the process's CPU clock on Linux; `psutil` counts only in hundredths."""
    return time.clock_gettime(~pid << 3 | 2)


def peak_megabytes(pid="self"):
    """Unlike `ru_maxrss`, this does not start from the parent's peak."""
    return peak_in(Path(f"/proc/{pid}/status").read_text())


def peak_in(status):
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6


@contextmanager
def scratch_folder():
    """Not in the system's temporary folder, which may be in memory, where a commit is free."""
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=os.curdir) as name:
        yield Path(name).resolve()
