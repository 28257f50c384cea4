"""Makes a batch of the session. Under pytest-xdist, the workers write to the controller's."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any

import pytest

from artemis_hookspecs import ArtemisError, Batch, BatchLog, Case, HostAPI, Journal, StoreError
from artemis_host import Host, user_disabled, user_home
from pytest_artemis.case_files import Collection
from pytest_artemis.cases import RUNNER
from pytest_artemis.recorder import Recorder

_RUNS_NO_TESTS = (
    *("collectonly", "setuponly", "setupplan"),
    *("showfixtures", "show_fixtures_per_test", "cacheshow"),
)


def start(config: pytest.Config) -> None:
    session = Session(config)
    config.pluginmanager.register(Collection(lambda: session.host), "artemis-case-files")
    if not any(config.getoption(name, None) for name in _RUNS_NO_TESTS):
        config.pluginmanager.register(session, "artemis-session")


class Session:
    _log: BatchLog
    _recorder: Recorder

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker: dict[str, Any] = getattr(config, "workerinput", {})
        self._home = user_home(self._worker.get("artemis_home")).absolute()
        self._stack, self._open = ExitStack(), ExitStack()
        config.add_cleanup(self._stack.close)
        self._internal_error = ""
        self._summary: list[str] = []

    @cached_property
    def host(self) -> HostAPI:
        try:
            return self._stack.enter_context(Host(self._home, disable=user_disabled()))
        except ArtemisError as error:
            raise pytest.UsageError(f"--artemis: {error}") from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config, journal = self._config, self.host.get(Journal)
        self._stack.enter_context(self._open)
        title = config.option.artemis_title or f"pytest {config.rootpath.name}"
        # Only the recorder knows when no test has patched what storing needs.
        opening = journal.open(RUNNER, title, join=self._worker.get("artemis_batch"), every=None)
        try:
            self._log = self._open.enter_context(opening)
        except ArtemisError as error:
            raise pytest.UsageError(f"--artemis: {error}") from None
        recorder = Recorder(session, self.host, self._log, self._worker.get("artemis_suffix", ""))
        self._recorder = self._open.enter_context(closing(recorder))
        config.pluginmanager.register(recorder, "artemis-recorder")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        each_runs_all = self._config.option.dist == "each"
        node.workerinput["artemis_home"] = str(self._home)
        node.workerinput["artemis_batch"] = self._log.id
        node.workerinput["artemis_suffix"] = f" @{node.gateway.id}" if each_runs_all else ""

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: object) -> None:
        if error:
            self.host.tasks.recover()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed and not self._worker:
            name = report.nodeid or "."
            self._recorder.record(Case(name, name, origin=report.fspath), [report])

    def pytest_internalerror(self, excrepr: object) -> None:
        self._internal_error += str(excrepr)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        try:
            self._finish(session)
        except StoreError as error:
            self._recorder.fault = self._recorder.fault or str(error)
        if self._recorder.fault:
            session.shouldstop = f"artemis: {self._recorder.fault}"
            self._fail(session, f"not everything was stored: {self._recorder.fault}")
        return result

    def _finish(self, session: pytest.Session) -> None:
        tasks = self.host.tasks
        with self._open:
            self._recorder.close()
            if self._worker:
                return
            self._log.flush()
            tasks.recover()
            if self._internal_error or (session.exitstatus and tasks.batch(self._log.id).passed):
                reason = (
                    f"pytest ended with exit code {int(session.exitstatus)}, for no test's fault"
                )
                task = self._log.begin(Case("pytest", "The session"))
                task.end("error", reason, record=self._internal_error)
        batch = tasks.batch(self._log.id)
        if not batch.total:
            tasks.delete(batch.id)
            return
        self._summary.append(f"batch {batch.id}: {_counts(batch)}")
        if batch.counts.get("unverified") and not session.exitstatus:
            self._fail(session, "the evidence does not back every pass")
        self._summary.append(f"next: `artemis serve`, `artemis export {batch.id} -o report.docx`")

    def _fail(self, session: pytest.Session, why: str) -> None:
        self._summary.append(why)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._summary:
            terminalreporter.write_line(f"artemis: {line}")


def _counts(batch: Batch) -> str:
    return ", ".join(f"{n} {key.replace('_', ' ')}" for key, n in batch.tallies.items())
