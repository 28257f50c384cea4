"""The desktop examples. Set EXAMPLE_ROUNDS=50 to repeat them, every second time under load."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").rglob("*.yaml"))


@pytest.fixture(params=range(int(os.environ.get("EXAMPLE_ROUNDS", "1"))))
def _every_second_round_under_load(request):
    cores = os.cpu_count() if request.param % 2 else 0
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(cores)]
    yield
    for spinner in spinners:
        with spinner:
            spinner.kill()


@pytest.mark.usefixtures("_every_second_round_under_load")
def test_the_right_examples_pass_and_the_wrong_ones_fail(artemis):
    artemis("plugin", "enable", "cua-driver")
    tasks = artemis.json("run", *EXAMPLES, "--jobs", "2", exit=1)["tasks"]
    assert {task["case_id"]: task["verdict"] for task in tasks} == {
        "CALC-1": "passed",
        "EDIT-1": "passed",
        "EDIT-2": "passed",
        "WRONG-1": "failed",
        "WRONG-2": "failed",
    }, [task["reason"] for task in tasks]
    assert all("step 3" in task["reason"] for task in tasks if task["verdict"] == "failed")
    first, second = sorted(tasks, key=lambda task: task["started_at"])[:2]
    assert second["started_at"] < first["ended_at"]
