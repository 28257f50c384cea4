"""What a command costs before it does anything, and what a host costs while it does nothing."""

import os
import statistics
import subprocess
import sys
import threading
import time

import psutil

from artemis_hookspecs import Scheduler
from artemis_host import Host
from benchmarks.measure import Result, cpu_seconds, scratch_folder
from tests.support.packages import (
    Functions,
    InProcessTools,
    attachment,
    completed,
    install,
    manifest,
    passing,
)

BARE = ["-c", "import pluggy, attrs, cattrs, sqlite_utils, importlib_metadata"]
TASKS, BATCH = 5000, 250
IDLE_SECONDS = 20


def run():
    with scratch_folder() as scratch:
        home = scratch / "home"
        yield from _many_tasks(home)
        yield from _commands(home)
        yield _idle_server(home)


def _commands(home):
    commands = {"--help": ["--help"], "tasks": ["--home", home, "tasks"]}
    lines = {name: ["-m", "artemis_host", *line] for name, line in commands.items()} | {"": BARE}
    costs = {name: [] for name in lines}
    for _ in range(15):
        for name, line in lines.items():
            work = lambda line=line: subprocess.check_output([sys.executable, *line])  # noqa: E731
            costs[name].append(cpu_seconds(work) * 1000)
    bare = statistics.median(costs.pop(""))
    for name, values in costs.items():
        cost = statistics.median(values)
        about = f"`artemis {name}`, against importing the kernel's dependencies"
        yield Result(about, cost / bare, at_most=2, detail=f"{cost:.0f} against {bare:.0f} CPU-ms")


def _idle_server(home):
    command = [sys.executable, "-m", "artemis_host", "--home", home, "serve", "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            server.stdout.readline()
            time.sleep(2)
            before = sum(server.cpu_times()[:2])
            time.sleep(IDLE_SECONDS)
            used = sum(server.cpu_times()[:2]) - before
        finally:
            server.terminate()
    return Result("of a core, for an idle server", used / IDLE_SECONDS * 100, "%", at_most=0.3)


def _many_tasks(home):
    def save(trace):
        return completed(attachments=[attachment(trace, os.urandom(2000), "a.bin", "a/b")])

    functions, process, samples = Functions(), psutil.Process(), []
    case = functions.case(lambda run: passing(run.call("notes", "save")), plugins=["notes"])
    with Host(home, plugins=[functions, InProcessTools("notes", save=save)]) as host:
        install(host, manifest(tools={"save": {"effect": "write"}}))
        for _ in range(TASKS // BATCH):
            assert host.get(Scheduler).run(host.tasks.submit([case] * BATCH).id).passed
            samples.append(
                (process.memory_info().rss / 1e6, threading.active_count(), process.num_fds())
            )
    names = (("memory", "MB", 5), ("threads", "", 0), ("open files", "", 2))
    for (name, unit, most), early, late in zip(names, samples[1], samples[-1], strict=True):
        about = f"more {name} after {TASKS:,} tasks than after {2 * BATCH}"
        yield Result(about, late - early, unit, at_most=most, detail=f"{early:.0f} to {late:.0f}")
