"""History's pages and report sections, in a home of 100,000 tasks."""

import random
import statistics
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from artemis_hookspecs import Case, Journal, Reports, ResultFile
from artemis_hookspecs import Result as Outcome
from artemis_host import Host
from benchmarks.measure import Result, cpu_seconds
from tests.support.browser import api_client

BATCHES, CASES = 50, 2000


def outcomes(chance):
    """One case in twenty fails half of its runs."""
    now, record = datetime.now(UTC), ResultFile("result.txt", "text/plain", b"recorded")
    for number in range(CASES):
        failed = number % 20 == 0 and chance.random() < 0.5
        yield Outcome(
            case=Case(f"shop.suite_{number % 50}#test_{number}", f"test_{number}"),
            runner="junit",
            ending="failed" if failed else "passed",
            reason=f"expected 3, got {number}" if failed else "",
            record=record,
            started_at=now,
            ended_at=now,
        )


def run():
    with tempfile.TemporaryDirectory() as scratch, Host(Path(scratch, "home")) as host:
        chance, client = random.Random(0), api_client(host)
        for night in range(BATCHES):
            batch = host.get(Journal).store(outcomes(chance), f"Night {night}")

        def page(path, **query):
            return lambda: client.get(path, params=query).raise_for_status()

        for name, work in {
            "the History page": page("/history"),
            "one case": page("/history/case", id="shop.suite_0#test_0"),
            "two batches compared": page("/history/compare", batch=batch.id),
            "a batch's sections": lambda: host.get(Reports).contributed_to_batch(batch.id),
        }.items():
            seconds = statistics.median(cpu_seconds(work) for _ in range(3))
            yield Result(f"{name}, of 100,000 tasks", seconds, "CPU s", at_most=1)
