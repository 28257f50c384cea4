"""What recording adds to a pytest session, against what allure-pytest adds."""

import os
import statistics
import subprocess
import sys
from functools import partial
from itertools import count

from artemis_host import Host
from benchmarks.measure import Result, cpu_seconds, scratch_folder, wall_seconds
from tests.support.pytest_plugin import install

TESTS, STEPS, ROUNDS = 500, 20, 9
SUITE = f"""
import contextlib, os, pytest
{{imports}}

@pytest.mark.parametrize("number", range({TESTS}))
def test_steps(number{{fixture}}):
    for step in range({STEPS}):
        with {{step}}(f"step {{{{step}}}}"):
            data = os.urandom(10240)
            {{attach}}
"""
# For each side: its options, and the parts of its suite.
SIDES = {
    "bare": ([], "", "", "contextlib.nullcontext", "pass"),
    "allure": (
        ["-p", "allure_pytest", "--alluredir={out}"],
        *("import allure", "", "allure.step"),
        "allure.attach(data, 'data', 'application/octet-stream', 'bin')",
    ),
    "ours": (
        ["-p", "artemis", "--artemis"],
        *("", ", artemis", "artemis.step"),
        "artemis.attach(data, 'data', 'application/octet-stream')",
    ),
}


def run():
    with scratch_folder() as folder:
        numbers = count()
        # Every side gets its bytecode from the first round, which is not counted.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        environment = os.environ | install(folder / "site") | cached
        (folder / "pytest.ini").touch()
        (folder / "test_one.py").write_text("def test_one(): pass")
        for side, (_, *parts) in SIDES.items():
            words = dict(zip(("imports", "fixture", "step", "attach"), parts, strict=True))
            (folder / f"test_{side}.py").write_text(SUITE.format(**words))

        def session(*options):
            """Returns CPU seconds, wall seconds and the folder that it may have written to."""
            out = folder / f"out-{next(numbers)}"
            command = [sys.executable, "-m", "pytest", *(each.format(out=out) for each in options)]
            env = environment | {"ARTEMIS_HOME": str(out)}
            work = partial(subprocess.run, command, cwd=folder, env=env, capture_output=True)
            if "--artemis" in options:
                Host(out, only=[]).close()  # A data folder is made once, not for each session.
            os.sync()  # No side pays for writing out another's files.
            wall = []
            cpu = cpu_seconds(lambda: wall.append(wall_seconds(lambda: work(check=True))))
            return cpu, wall[0], out

        rounds = [
            {side: session(f"test_{side}.py", *SIDES[side][0]) for side in SIDES}
            for _ in range(ROUNDS + 1)
        ][1:]
        with Host(rounds[-1]["ours"][2], only=[]) as host:
            tasks = [host.tasks.get(task.id) for task in host.tasks.list()]
        kept = [file for task in tasks for call in task.calls for file in call.evidence]
        assert sum(file.path.stat().st_size for file in kept) == TESTS * STEPS * 10240
        assert len(list(rounds[-1]["allure"][2].glob("*-attachment.bin"))) == TESTS * STEPS
        starts = [
            (session("test_one.py")[0], session("test_one.py", "-p", "artemis")[0])
            for _ in range(15)
        ]
    for index, (clock, bound) in enumerate((("CPU", 1), ("wall", None))):
        bare, allure, ours = (statistics.median(r[side][index] for r in rounds) for side in SIDES)
        detail = f"{ours - bare:.2f} s against {allure - bare:.2f} s, on top of {bare:.2f} s"
        name = f"{clock} time added to {TESTS} tests of {STEPS} steps, over allure-pytest's"
        yield Result(name, (ours - bare) / (allure - bare), at_most=bound, detail=detail)
    without, loaded = map(statistics.median, zip(*starts, strict=True))
    detail = f"{loaded * 1e3:.0f} ms against {without * 1e3:.0f} ms"
    name = "a one-test session with the plugin loaded but no --artemis, over one without it"
    yield Result(name, loaded / without, at_most=1.1, detail=detail)
