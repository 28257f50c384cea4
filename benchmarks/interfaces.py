"""Everyday jobs through each interface, at the usual size and at ten times it, in CPU time."""

import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

from artemis_hookspecs import CaseFiles, TaskFilter
from artemis_host import Host
from benchmarks import interfaces_shop as shop
from benchmarks.interfaces_users import Command, Http, Mcp, Page, Python
from benchmarks.measure import Result, scratch_folder
from tests.support.packages import install, manifest

SIZES = ((50, 100), (500, 1000))
"""Cases in the batch, and steps in the long task."""
USERS = {"Python": Python, "command line": Command, "HTTP": Http, "page": Page, "MCP": Mcp}

FLAT, LINEAR = 2, 15
NOTICEABLE_MS = 2
"""A job that costs less than this more at the larger size has not grown, whatever the ratio."""
ONCE, REPEATED = False, True
JOBS = {
    "submit_batch": (LINEAR, ONCE),
    "run_batch": (LINEAR, ONCE),
    "list_tasks": (FLAT, REPEATED),
    "search_tasks": (FLAT, REPEATED),
    "open_batch": (FLAT, REPEATED),
    "open_long_task": (FLAT, REPEATED),
    "read_long_task": (LINEAR, REPEATED),
    "next_to_review": (FLAT, REPEATED),
    "save_review": (FLAT, REPEATED),
    "next_failure": (FLAT, REPEATED),
    "export_batch": (LINEAR, ONCE),
    "delete_batch": (LINEAR, ONCE),
    "prune": (LINEAR, ONCE),
}
MEMORY = "peak memory, MB"


def prepare(folder, cases, steps):
    """A home with one long task, and a file of short cases."""
    with Host(home := folder / f"home-{cases}", plugins=[shop]) as host:
        tools = {"click": {"effect": "write"}}
        install(host, manifest("shop", tools, targets=["api"], resources=["api:shop"]))
        host.packages.enable("task-review")
        [case] = host.get(CaseFiles).read([shop.write_cases(folder / "LONG.json", 1, steps)])
        long = host.tasks.run(case)
        assert long.step_count >= steps - 1, long.reason
    return home, shop.write_cases(folder / f"SHOP{cases}.json", cases, 2), long.id


def work(kind, home, cases, long):
    """What each job costs one user, in CPU-ms. Of one that can be repeated, the least."""
    costs, own = {}, shutil.copytree(home, home.with_name(f"{home.name}-{kind.__name__}"))
    with kind(own, cases, long) as user:
        user.open()

        def cost(job):
            start = user.cpu()
            getattr(user, job)()
            return (user.cpu() - start) * 1000

        for job, (_, repeated) in JOBS.items():
            if hasattr(user, job):
                times = [cost(job)]
                while repeated and (len(times) < 3 or (len(times) < 15 and sum(times) < 150)):
                    times.append(cost(job))
                costs[job] = min(times)
            if job == "run_batch":
                with Host(user.home, only=[]) as host:
                    counts = host.tasks.batch(user.batch).counts
                    assert counts.keys() == {"passed", "failed", "unverified"}, counts
                    middle = {"offset": sum(counts.values()) // 2, "limit": 1}
                    user.task = host.tasks.list(TaskFilter(batch_id=user.batch), **middle)[0].id
        return costs | {MEMORY: user.peak()}


def measure(folder):
    """For each interface, its costs at each size. Every one has a fresh process and home."""
    homes = [prepare(folder, *size) for size in SIZES]
    path = os.pathsep.join([str(folder / "site"), os.getcwd()])  # noqa: PTH109
    with (
        patch.dict(os.environ, PYTHONPATH=path),
        patch.object(sys, "path", [str(folder / "site"), *sys.path]),
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        return {
            name: [fresh.submit(work, kind, *home).result() for home in homes]
            for name, kind in USERS.items()
        }


def run():
    with scratch_folder() as folder:
        shop.publish(folder)
        costs = measure(folder)
    missed = []
    print(f"  {'CPU-ms: usual, 10x, ratio':<25}" + "".join(f"{name:>22} " for name in costs))
    for job, (most, _) in (JOBS | {MEMORY: (FLAT, ONCE)}).items():
        cells, label = [], job.replace("_", " ")
        for name, (usual, large) in costs.items():
            if job not in usual:
                cells.append(f"{'-':>22} ")
                continue
            few, many = usual[job], large[job]
            if grew := many > max(most * few, few + NOTICEABLE_MS):
                missed.append(Result(f"{label}, {name}", many / few, at_most=most))
            figures = "".join(f"{n:8.{1 if n < 100 else 0}f}" for n in (few, many))
            cells.append(f"{figures}{many / few:5.1f}x{'!' if grew else ' '}")
        print(f"  {label:<20}≤{most:>2}x {''.join(cells)}", flush=True)
    return [*missed, Result("jobs that grow faster than they need to", len(missed), "", at_most=0)]
