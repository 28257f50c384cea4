"""A farm on loopback: eight real workers against one, and one server under simulated ones."""

import asyncio
import resource
import statistics
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
from attrs import evolve

from artemis_hookspecs import Case, Cursor, Relay, TaskFilter
from artemis_host import Host
from benchmarks.farm_simulation import Client, SimulatedWorker
from benchmarks.measure import Result
from tests.support.farm import OWNER, Lab
from tests.support.packages import install_probe
from tests.support.postgres import Postgres

TASKS, WAIT = 16, 5
SECONDS = 10
BURST = 200


def waiting(number, seconds):
    arguments = {"path": "/dev/null", "line": "done", "after": seconds}
    return Case(f"W-{number}", "Waits", steps=[{"call": "probe.append", "with": arguments}])


@contextmanager
def farm(postgres):
    with (
        tempfile.TemporaryDirectory() as folder,
        Lab(Path(folder), postgres.empty_database()) as lab,
    ):
        install_probe(lab.host)
        lab.host.packages.enable("task-review")
        lab.serve()
        yield lab


def batch_seconds(lab, count, seconds):
    start = time.perf_counter()
    task_ids = lab.submit(*(waiting(number, seconds) for number in range(count)))
    while lab.host.tasks.count(TaskFilter(status=("queued", "running"))):
        time.sleep(0.05)
    taken = time.perf_counter() - start
    assert {lab.host.tasks.summary(each).status for each in task_ids} == {"completed"}
    return taken


def scaling(postgres):
    with farm(postgres) as lab:
        names = [f"w{number}" for number in range(8)]
        for name in names:
            lab.worker(name)
        lab.await_idle(*names)
        batch_seconds(lab, 8, 1)  # Each worker fetches the package and loads its libraries.
        eight = batch_seconds(lab, TASKS, WAIT)
        for name in names[1:]:
            lab.api.post(f"/api/workers/{name}/drain")
        one = batch_seconds(lab, TASKS, WAIT)
    detail = f"{TASKS} tasks that wait {WAIT} s: {one:.1f} s against {eight:.1f} s"
    yield Result("8 workers finish a batch sooner than one", one / eight, at_least=7, detail=detail)


def real_rows(folder):
    """What a real task of one step, one call and one file sends."""
    with Host(folder / "template") as host:
        install_probe(host)
        steps = [{"call": "probe.attach", "with": {"text": "一二三四五" * 20}}]
        task = host.tasks.run(Case("T", "Template", steps=steps))
        return host.get(Relay).changes(task.id, Cursor()).rows


async def save_reviews(port, task_ids, stop):
    """Goes round the tasks with twenty saves a second. Returns the 95th percentile in ms."""
    client, waits = Client(port, OWNER), []
    while time.perf_counter() < stop:
        revision, position = divmod(len(waits), len(task_ids))
        body = {"values": {"execution_accuracy": ("通过", "")[revision % 2]}}
        body |= {"expected_revision": revision, "request_id": str(uuid.uuid4())}
        start = time.perf_counter()
        await client.ask("PUT", f"/api/task-extensions/{task_ids[position]}/task-review", body)
        waits.append(1000 * (time.perf_counter() - start))
        await asyncio.sleep(0.05)
    return statistics.quantiles(waits, n=20)[-1]


def to_review(lab):
    cases = (evolve(waiting(n, 0), settings={"farm.labels": "nobody"}) for n in range(20))
    return [lab.host.tasks.cancel(task_id).id for task_id in lab.submit(*cases)]


def intake(lab, rows, workers, steps_a_second, picture_bytes=0):
    """Steps stored a second, review saves' p95, and the server's share of one core."""
    reviewed = to_review(lab)
    lab.submit(*(waiting(number, 0) for number in range(workers)))
    simulated = [SimulatedWorker(lab.port, lab.token(f"s{n}"), rows) for n in range(workers)]
    server = psutil.Process(lab.server.pid)

    async def load():
        await asyncio.gather(*(worker.take_task() for worker in simulated))
        server.cpu_percent()
        start = time.perf_counter()
        stop = start + SECONDS
        sending = (worker.send(steps_a_second, picture_bytes, stop) for worker in simulated)
        p95, *_ = await asyncio.gather(save_reviews(lab.port, reviewed, stop), *sending)
        return time.perf_counter() - start, p95, server.cpu_percent()

    seconds, p95, share = asyncio.run(load())
    stored = sum(lab.host.tasks.get(each.task_id, limit=0).step_count for each in simulated)
    for each in simulated:
        lab.host.get(Relay).give_up(each.task_id, "the benchmark is over", began=False)
    return stored / seconds, p95, share


def idle(lab, rows, workers):
    simulated = [SimulatedWorker(lab.port, lab.token(f"s{n}"), rows) for n in range(workers)]
    server = psutil.Process(lab.server.pid)

    async def wait():
        for start in range(0, workers, 50):
            await asyncio.gather(*(each.report() for each in simulated[start : start + 50]))
        server.cpu_percent()
        # Each is answered once in this time, as in a farm at rest.
        await asyncio.gather(*(each.report(patient=True) for each in simulated))
        share, megabytes = server.cpu_percent(), server.memory_info().rss / 2**20
        lab.submit(*(waiting(number, 0) for number in range(BURST)))
        start = time.perf_counter()
        await asyncio.gather(*(each.take_task() for each in simulated[:BURST]))
        return share, megabytes, BURST / (time.perf_counter() - start)

    return asyncio.run(wait())


def capacity(postgres):
    with farm(postgres) as lab:
        rows = real_rows(lab.folder)
        at_rest = asyncio.run(save_reviews(lab.port, to_review(lab), time.perf_counter() + 4))
        rate, p95, share = intake(lab, rows, 50, 60)
        detail = f"each with a call and its receipt; 3,000 a second offered; {share:.0f}% of a core"
        yield Result("steps from 50 workers", rate, "/s", at_least=2000, detail=detail)
        detail = f"{at_rest:.0f} ms with no worker"
        yield Result("a review save meanwhile, p95", p95, "ms", at_most=100, detail=detail)
        rate, p95, share = intake(lab, rows, 50, 60, picture_bytes=50_000)
        detail = f"saturated; review saves {p95:.0f} ms; {share:.0f}% of a core"
        yield Result("steps that each bring a new 50 kB picture", rate, "/s", detail=detail)
        share, megabytes, starts = idle(lab, rows, 1000)
        yield Result("1,000 idle workers, of a core", share, "%", detail=f"{megabytes:.0f} MB")
        yield Result(f"tasks given to {BURST} of them that ask at once", starts, "/s")


def run():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with Postgres(syncing=True) as postgres:
        yield from capacity(postgres)
        yield from scaling(postgres)
