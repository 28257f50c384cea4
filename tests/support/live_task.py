"""Calls a bundled package's tools from test code, inside one real running task."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

from artemis_hookspecs import Case, Runner, Verdict, hookimpl
from artemis_host import Host


class LiveTask:
    """`task.read(path="a.txt")` returns the recorded `Call` of the tool `read`."""

    def __init__(self, package):
        self._package = package
        self._requests = SimpleQueue()

    def __getattr__(self, tool):
        def call(**arguments):
            reply = Future()
            self._requests.put((tool, arguments, reply))
            return reply.result(timeout=120)

        return call

    def _serve(self, run):
        for tool, arguments, reply in iter(self._requests.get, None):
            with run.step(tool):
                reply.set_result(run.call(self._package, tool, arguments))
        return Verdict("unverified")


def package_settings(package, **settings):
    return {f"packages.{package}.{key}": value for key, value in settings.items()}


class Remote:
    """An extension that runs live tasks, one after another."""

    @hookimpl
    def artemis_runners(self):
        return [Runner("live", lambda run: self._task._serve(run))]

    @contextmanager
    def task(self, host, package, **settings):
        self._task = LiveTask(package)
        values = package_settings(package, **settings)
        case = Case("LIVE", "Live", "live", mode="live", plugins=package, settings=values)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(host.tasks.execute, host.tasks.enqueue(case).id)
            try:
                yield self._task
            finally:
                self._task._requests.put(None)
                running.result()


@contextmanager
def live_task(home, package, secrets=None, **settings):
    with Host(home, plugins=[remote := Remote()]) as host:
        host.packages.enable(package)
        for name, value in (secrets or {}).items():
            host.packages.set_secret(package, name, value)
        with remote.task(host, package, **settings) as task:
            yield task


def ending(call):
    return call.outcome, call.error.code if call.error else None


def evidence(call):
    """The content of a call's evidence, by name."""
    return {item.name: item.path.read_bytes() for item in call.evidence}
