"""SIGKILL at seeded random moments. Set KILL_MOMENTS=200 for the full run."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter

import pytest

from artemis_hookspecs import Resources, Scheduler, Storage, TaskFilter
from tests.support.packages import install_probe
from tests.support.waiting import eventually

CASES, STEPS = 4, 5

# The real command, with a listener that passes on each thing the host has acknowledged.
HOST = """
import json, os, sys
from artemis_host.cli import main
from tests.support.packages import plugin

def acknowledge(host, event):
    os.write(1, json.dumps([event.kind, event.task_id, dict(event.data)]).encode() + b"\\n")

sys.exit(main(sys.argv[1:], plugins=[plugin(artemis_event=acknowledge)]))
"""


def write_cases(path, effects, slow_case=None):
    def steps(case):
        yield {"call": "probe.spawn"}
        for step in range(STEPS):
            pause = 600 if (case, step) == (slow_case, 2) else 0.004
            line = {
                "path": str(effects),
                "line": f"C{case}-{step}",
                "before": 0.004,
                "after": pause,
            }
            yield {"call": "probe.append", "with": line}
        yield {"expect": {"outcome": "completed"}}

    cases = [{"id": f"C{n}", "title": "Appends", "steps": list(steps(n))} for n in range(CASES)]
    path.write_text(json.dumps({"cases": cases}))
    return path


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILL_MOMENTS", "6"))))
def test_a_kill_loses_nothing_and_repeats_nothing(
    seed, host, open_host, artemis, tmp_path, pytestconfig
):
    chance, effects = random.Random(seed), tmp_path / "effects"
    effects.touch()
    install_probe(host, declare={"cancellation": chance.choice(["none", "confirmed"])})
    command = [sys.executable, "-c", HOST, "run", write_cases(tmp_path / "cases.json", effects)]
    process = artemis.start(
        program=command, env={"PYTHONPATH": str(pytestconfig.rootpath)}, stderr=subprocess.DEVNULL
    )
    # Counting events spreads the kills over the whole run on any machine; the sleep then moves
    # each off the event, into a commit, a copy, a server's start or the tool's own work.
    events_in_a_run = CASES * (3 + 4 * (STEPS + 1) + 2)
    heard = [process.stdout.readline() for _ in range(chance.randrange(1, events_in_a_run - 8))]
    time.sleep(chance.choice([0.002, 0.01, 0.03]) * chance.random())
    process.kill()
    process.wait()
    heard = [
        json.loads(line) for line in heard + process.stdout.readlines() if line.startswith('["')
    ]
    eventually(lambda: not artemis.survivors(), "no process survives")

    host = open_host()
    [batch] = host.tasks.batches()
    tasks = {task.id: host.tasks.get(task.id) for task in host.tasks.list(oldest_first=True)}
    calls = {call.id: call for task in tasks.values() for call in task.calls}
    assert len(tasks) == CASES
    assert {task.status for task in tasks.values()} <= {"completed", "interrupted", "queued"}
    assert batch.passed == all(task.status == "completed" for task in tasks.values())
    assert all(
        (task.verdict == "passed") == (task.status == "completed") for task in tasks.values()
    )
    assert all(call.outcome in ("completed", "unknown") for call in calls.values())
    for kind, task_id, data in heard:
        if kind == "step.ended":
            assert tasks[task_id].steps[data["number"] - 1].status == data["status"]
        elif kind == "call.ended" and (call := calls[data["id"]]).tool == "append":
            assert call.evidence[0].path.read_text() == call.arguments["line"]
        elif kind == "task.completed":
            assert tasks[task_id].verdict == "passed"
    assert host.get(Storage).check() == []
    recorded = {call.arguments.get("line"): call.outcome for call in calls.values()}
    done = set(effects.read_text().split())
    assert {line for line, outcome in recorded.items() if line and outcome == "completed"} <= done
    assert done <= recorded.keys()

    unsure = "unknown" in [call.outcome for call in calls.values()]
    careful = (
        host.packages.enabled()[0].manifest.capabilities.tools["append"].cancellation == "none"
    )
    assert bool(host.get(Resources).quarantined()) == (unsure and careful)
    if unsure and careful:
        host.get(Resources).release("file:probe", "checked", "test")
    finished = host.get(Scheduler).run(batch.id)
    interrupted = batch.counts.get("interrupted", 0)
    assert (finished.counts["passed"], finished.passed) == (CASES - interrupted, not interrupted)
    assert set(Counter(effects.read_text().split()).values()) == {1}


def test_killed_in_the_third_of_four_cases(host, artemis, tmp_path):
    effects = tmp_path / "effects"
    install_probe(host, declare={"cancellation": "confirmed"})
    process = artemis.start("run", write_cases(tmp_path / "cases.json", effects, slow_case=2))
    eventually(lambda: effects.exists() and "C2-2" in effects.read_text())
    process.kill()
    process.wait()

    statuses = [task["status"] for task in reversed(artemis.json("tasks"))]
    assert statuses == ["completed", "completed", "interrupted", "queued"]
    [batch] = host.tasks.batches()
    summary = artemis("show", batch.id).stdout
    assert "2 passed, 1 interrupted, 1 not run" in summary
    assert f"artemis resume {batch.id}" in summary
    [cut] = host.tasks.list(TaskFilter(status=["interrupted"]))
    steps = host.tasks.get(cut.id).steps
    assert [step.status for step in steps] == ["done"] * 3 + ["interrupted"]
    assert steps[-1].calls[0].outcome == "unknown"
    assert "C3-0" not in effects.read_text()

    resumed = artemis.json("resume", batch.id, exit=1)
    assert [task["verdict"] for task in resumed["tasks"]] == ["passed", "passed", None, "passed"]
    assert set(Counter(effects.read_text().split()).values()) == {1}
    artemis("reverify", cut.id, "failed", "--note", "the line was written")
    artemis("delete", cut.id)


def test_a_secret_in_the_trace_does_not_survive_recovery(host, artemis, tmp_path):
    install_probe(host)
    steps = [
        {"call": "probe.attach", "with": {"text": "${secret.PIN}"}},
        {"call": "probe.hang", "with": {"started": str(tmp_path / "started")}},
    ]
    (tmp_path / "c.json").write_text(
        json.dumps({"cases": [{"id": "A", "title": "a", "steps": steps, "rounds": 2}]})
    )
    process = artemis.start("run", "c.json", env={"PIN": "8841-2290-77"})
    eventually((tmp_path / "started").exists)
    process.kill()
    process.wait()
    assert host.tasks.recover() == 1
    assert "PIN has no value" in artemis("resume", host.tasks.batches()[0].id, exit=2).stderr
    assert host.tasks.batches()[0].counts == {"interrupted": 1, "queued": 1}
    assert [p for p in host.home.rglob("*") if p.is_file() and b"8841-2290" in p.read_bytes()] == []


def test_a_kill_while_a_batch_is_stored_or_a_task_recovered_leaves_no_half(host, artemis, tmp_path):
    def killed_in(module, function, *args):
        """Dies inside a transaction, on its way out of one of the kernel's functions."""
        program = (
            f"import os, sys, artemis_host.{module} as module, artemis_host.cli as cli\n"
            f"real = module.{function}\n"
            f"module.{function} = lambda *args: (real(*args), os.kill(os.getpid(), 9))\n"
            "cli.main(sys.argv[1:])"
        )
        artemis(*args, program=[sys.executable, "-c", program], exit=-9)

    install_probe(host)
    cases = write_cases(tmp_path / "cases.json", effects := tmp_path / "effects", slow_case=0)
    killed_in("submission", "claim", "run", cases)
    assert (host.tasks.list(), host.tasks.batches()) == ([], [])

    process = artemis.start("run", cases)
    eventually(lambda: effects.exists() and "C0-2" in effects.read_text())
    process.kill()
    process.wait()
    killed_in("states", "quarantine", "tasks")
    assert host.tasks.recover() == 1
    assert [each.resource for each in host.get(Resources).quarantined()] == ["file:probe"]


def test_a_task_killed_while_paused_is_interrupted(host, artemis, tmp_path):
    install_probe(host)
    steps = [{"call": "probe.spawn"}, {"wait": 600}]
    (tmp_path / "c.json").write_text(
        json.dumps({"cases": [{"id": "A", "title": "a", "steps": steps}]})
    )
    process = artemis.start("run", "c.json")
    [task] = eventually(
        lambda: [t for t in host.tasks.list() if host.tasks.get(t.id).step_count == 2]
    )
    host.tasks.pause(task.id)
    eventually(lambda: host.tasks.summary(task.id).status == "paused")
    process.kill()
    process.wait()
    assert (host.tasks.recover(), host.tasks.summary(task.id).status) == (1, "interrupted")
