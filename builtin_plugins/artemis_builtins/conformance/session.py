"""A real task whose calls come from the checks, so that they take the path of any other call."""

from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from artemis_builtins.conformance.waiting import eventually
from artemis_hookspecs import (
    Call,
    CheckFailed,
    HostAPI,
    NotRun,
    Run,
    Runner,
    TaskRecord,
    Verdict,
    hookimpl,
)

T = TypeVar("T")

MODE = "conformance"
TURN_SECONDS = 30


class Session:
    def __init__(self, host: HostAPI, package_id: str, task_id: str) -> None:
        self._host, self._package_id, self.task_id = host, package_id, task_id
        self._work: SimpleQueue[Callable[[Run], None] | None] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1)
        self.step = ""
        """The name under which the next calls are recorded."""

    def start(self) -> None:
        self._ended: Future[Any] = self._thread.submit(self._host.tasks.execute, self.task_id)

    def serve(self, run: Run) -> Verdict:
        while True:
            try:
                work = self._work.get(timeout=0.1)
            except Empty:
                run.wait(0)
                continue
            if work is None:
                return Verdict("unverified", "it was run for a conformance check")
            work(run)

    def submit(self, function: Callable[[Run], T]) -> Future[T]:
        """Have the task's own thread do something. It never finishes if the task ends first."""
        result: Future[T] = Future()

        def work(run: Run) -> None:
            try:
                result.set_result(function(run))
            except Exception as error:
                result.set_exception(error)

        self._work.put(work)
        return result

    def admitted(self, timeout: float) -> bool:
        """Whether the task has got its resources, or ended, within the time."""
        return bool(wait([self.submit(id), self._ended], timeout, FIRST_COMPLETED).done)

    def do(self, function: Callable[[Run], T]) -> T:
        if not self.admitted(TURN_SECONDS):
            raise NotRun("another task is using its resources; try again when that has ended")
        wait([result := self.submit(function), self._ended], return_when=FIRST_COMPLETED)
        if result.done():
            return result.result()
        task = self._ended.result()
        raise (NotRun if task.verdict == "blocked" else CheckFailed)(task.reason)

    def calling(self, tool: str, arguments: Mapping[str, Any]) -> Callable[[Run], Call]:
        def call(run: Run) -> Call:
            with run.step(self.step or tool):
                return run.call(self._package_id, tool, arguments)

        return call

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Call:
        return self.do(self.calling(tool, arguments))

    def pause_and_resume(self) -> None:
        tasks = self._host.tasks
        tasks.pause(self.task_id)
        eventually(lambda: tasks.summary(self.task_id).status != "running", TURN_SECONDS)
        tasks.resume(self.task_id)
        self.do(lambda run: run.wait(0))

    def close(self) -> TaskRecord:
        self._work.put(None)
        if self._host.tasks.summary(self.task_id).status == "queued":
            self._host.tasks.cancel(self.task_id)
        self._thread.shutdown()
        return self._host.tasks.get(self.task_id)


class SessionRunner:
    """An extension of the trial's host alone."""

    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}

    @hookimpl
    def artemis_runners(self) -> list[Runner]:
        return [Runner(MODE, lambda run: self.sessions[run.task_id].serve(run))]
