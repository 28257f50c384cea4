"""Waiting on conditions."""

import time
from collections.abc import Iterator


def attempts(seconds: float, interval: float = 0.02) -> Iterator[float]:
    """Yield the time spent so far: at once, then after each interval until `seconds` are up."""
    start = time.monotonic()
    yield 0
    while time.monotonic() - start < seconds:
        time.sleep(interval)
        yield time.monotonic() - start
