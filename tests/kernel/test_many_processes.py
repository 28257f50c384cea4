import itertools
import subprocess
import sys

from tests.support.packages import manifest, write_package

WORKER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from artemis_host import Host
from artemis_hookspecs import Verdict
from tests.support.packages import Functions, InProcessTools, completed

home, marks, *packages = sys.argv[1:]
functions = Functions()
tools = [InProcessTools(name, act=lambda trace: completed()) for name in "abc"]

def use(run):
    held = [Path(marks, name) for name in run.packages]
    for mark in held:
        mark.touch(exist_ok=False)
    for _ in range(3):
        with run.step("work"):
            run.attach(os.urandom(8), name="x", media_type="text/plain")
            assert all(run.call(name, "act").outcome == "completed" for name in run.packages)
    for mark in held:
        mark.unlink()
    return Verdict("unverified")

sys.stdin.readline()
with Host(home, only=[], plugins=[functions, *tools]) as host, ThreadPoolExecutor(16) as pool:
    for folder in packages:
        host.packages.enable(host.packages.install(folder).id)
    needs = [["a"], ["b"], ["c"], ["b", "a"], ["a", "c"], [], [], []] * 4
    list(pool.map(lambda plugins: host.tasks.run(functions.case(use, plugins=plugins)), needs))
"""


def test_four_processes_of_sixteen_threads_never_share_a_resource(
    home, tmp_path, open_host, pytestconfig
):
    folders = [
        write_package(tmp_path, manifest(n, {"act": {}}, resources=[f"file:{n}"])) for n in "abc"
    ]
    (marks := tmp_path / "marks").mkdir()
    command = [sys.executable, "-c", WORKER, home, marks, *folders]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": pytestconfig.rootpath}
    workers = [subprocess.Popen(command, text=True, **pipes) for _ in range(4)]
    for worker in workers:  # They race to create the store, too.
        worker.stdin.write("go\n")
        worker.stdin.flush()
    assert [(worker.communicate()[1], worker.returncode) for worker in workers] == [("", 0)] * 4

    host = open_host()
    tasks = [host.tasks.get(task.id) for task in host.tasks.list()]
    assert [(t.status, t.reason, len(t.files)) for t in tasks] == [("completed", "", 3)] * 128
    for name in "abc":
        users = sorted((t for t in tasks if name in t.case.plugins), key=lambda t: t.started_at)
        assert all(a.ended_at <= b.started_at for a, b in itertools.pairwise(users))
