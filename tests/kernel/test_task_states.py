"""Whatever people do to tasks, in whatever order, the states follow the rules."""

import itertools
import tempfile
import threading
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, rule

from artemis_hookspecs import FINISHED, ConflictError, Verdict
from artemis_host import Host
from tests.support.packages import Functions, install, manifest
from tests.support.waiting import eventually

ALLOWED = {
    "queued": {"running", "paused", "cancelled", "skipped"},
    "running": {"paused", "completed", "cancelled"},
    "paused": {"queued", "running", "cancelled", "skipped"},
}


class TaskStates(RuleBasedStateMachine):
    tasks = Bundle("tasks")

    def __init__(self):
        super().__init__()
        self.folder, self.functions = tempfile.TemporaryDirectory(), Functions()
        self.host = Host(Path(self.folder.name, "home"), only=[], plugins=[self.functions])
        install(self.host, manifest("rig", {"act": {}}, resources=["file:rig"]))
        self.may_end, self.threads, self.ended, self.entered = {}, {}, {}, []

    @rule(target=tasks)
    def submit(self):
        may_end = threading.Event()

        def run(run):
            self.entered.append(run.task_id)
            while not may_end.is_set():
                run.wait(0.002)
            return Verdict("failed")

        task_id = self.host.tasks.enqueue(self.functions.case(run, plugins=["rig"])).id
        self.may_end[task_id] = may_end
        return task_id

    @rule(task_id=tasks)
    def execute(self, task_id):
        if task_id not in self.threads:
            self.threads[task_id] = threading.Thread(target=self.host.tasks.execute, args=[task_id])
            self.threads[task_id].start()

    @rule(task_id=tasks)
    def let_end(self, task_id):
        self.may_end[task_id].set()

    @rule(task_id=tasks, verb=st.sampled_from(["pause", "resume", "cancel", "skip"]))
    def control(self, task_id, verb):
        try:
            task = getattr(self.host.tasks, verb)(task_id)
        except ConflictError:
            task = self.host.tasks.summary(task_id)
            assert task.finished or task.request == "cancel" or (verb == "skip" and task.started_at)
            return
        if verb in ("cancel", "skip"):
            eventually(lambda: self.host.tasks.summary(task_id).finished)
        elif verb == "pause":
            eventually(lambda: self.host.tasks.summary(task_id).status != "running")

    @rule(task_id=tasks)
    def reverify(self, task_id):
        if self.host.tasks.summary(task_id).finished:
            assert self.host.tasks.reverify(task_id, "passed", "", "").conclusion == "passed"

    @invariant()
    def the_rules_hold(self):
        assert self.host.tasks.recover() == 0
        tasks = self.host.tasks.list()
        assert sum(task.status == "running" for task in tasks) <= 1
        assert len(self.entered) == len(set(self.entered))
        for task in map(self.host.tasks.get, (task.id for task in tasks)):
            history = [e.kind[5:] for e in task.events if e.kind != "task.reverified"]
            assert all(new in ALLOWED[old] for old, new in itertools.pairwise(history)), history
            assert history[-1] == task.status
            assert (task.verdict is not None) == (task.status == "completed")
            assert (task.ended_at is not None) == (task.status in FINISHED)
            if task.finished:
                end = (task.status, task.verdict, task.ended_at)
                assert self.ended.setdefault(task.id, end) == end

    def teardown(self):
        try:
            for task_id, may_end in self.may_end.items():
                may_end.set()
                self.control(task_id, "resume")
            for task_id in self.threads:
                eventually(
                    lambda id=task_id: self.host.tasks.summary(id).finished, "no task is stuck"
                )
        finally:
            self.host.close()
            self.folder.cleanup()


TestTaskStates = TaskStates.TestCase
TestTaskStates.settings = settings(max_examples=25, stateful_step_count=30)
