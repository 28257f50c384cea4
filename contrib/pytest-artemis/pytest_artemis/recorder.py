"""Makes a task of each test that this process runs."""

import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import TypeVar

import pytest

from artemis_hookspecs import (
    BatchLog,
    Case,
    Clock,
    ConflictError,
    HostAPI,
    InputError,
    StoreError,
    Task,
    UnavailableError,
)
from pytest_artemis import endings
from pytest_artemis.allure_calls import AllureCalls
from pytest_artemis.attempt import Attempt
from pytest_artemis.case_files import CaseItem
from pytest_artemis.cases import plan
from pytest_artemis.driving import Driver
from pytest_artemis.fixture import ATTEMPT
from pytest_artemis.forks import ForkedLog
from pytest_artemis.patches import Patches

T = TypeVar("T")

_FLUSH_SECONDS = 2.0


class Recorder:
    """`suffix` tells this process's tasks from those of others that run the same tests."""

    def __init__(self, session: pytest.Session, host: HostAPI, log: BatchLog, suffix: str) -> None:
        self._session, self._log, self._suffix = session, log, suffix
        self._stack = ExitStack()
        self._driver = Driver(host, record=session.config.option.artemis_record)
        self._forked = self._stack.enter_context(closing(ForkedLog(host.home, host.get(Clock))))
        self._patches = Patches()
        self._monotonic, self._flushed_at = time.monotonic, float("-inf")
        self._planned: dict[pytest.Item, tuple[Case, int]] = {}
        self._item: pytest.Item | None = None
        self._attempt: Attempt | None = None
        self._starts = 0
        self._reports: list[endings.Report] = []
        self._executed = False
        self._interruption = "pytest stopped before it ended"
        self.fault = ""

    @contextmanager
    def _storing(self) -> Iterator[None]:
        """Tests that cannot be recorded are not run."""
        try:
            yield
        except StoreError as error:
            self.fault = self.fault or str(error)
            self._session.shouldstop = f"artemis: {self.fault}"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        # What was patched for good, as gevent does, is not a test's doing.
        self._patches = Patches()
        if allure := sys.modules.get("allure_commons"):
            allure.plugin_manager.register(listener := AllureCalls(lambda: self._attempt))
            self._stack.callback(allure.plugin_manager.unregister, listener)
        self._planned = plan(session.items, self._suffix)
        with self._storing():
            self._log.plan(case for case, round_ in self._planned.values() if round_ == 1)
        return (yield)

    def record(self, case: Case, reports: list[endings.Report], round_: int | None = None) -> None:
        """Add a task for something that has ended."""
        with self._storing():
            attempt = self._begin(case, round_)
            for report in reports:
                attempt.add(report)
            attempt.end()

    def _begin(self, case: Case, round_: int | None = None) -> Attempt:
        log = _preferring(round_, partial(self._log.begin, case))
        return Attempt(log, self._driver, self._forked, self._patches)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._item, self._starts = item, 0
        self._start(item)
        # After an interruption the task stays open, for the fixtures that are yet to be torn down.
        result = yield
        self._end()
        self._item = None
        return result

    def pytest_runtest_logstart(self) -> None:
        self._starts += 1
        if self._item and self._starts > 1:
            earlier = len(self._attempt.sections) if self._attempt else 0
            self._end()
            self._start(self._item)
            if self._attempt:
                self._attempt.sections_before = earlier

    def _start(self, item: pytest.Item) -> None:
        if item not in self._planned:
            self._planned |= plan([item], self._suffix)
        case, round_ = self._planned[item]
        self._reports, self._executed = [], False
        with self._storing():
            if isinstance(item, CaseItem):
                item.execute = partial(self._execute, case, round_)
            else:
                self._attempt = item.stash[ATTEMPT] = self._begin(case)
            due = self._monotonic() - self._flushed_at >= _FLUSH_SECONDS
            if due and not self._patches.active():
                self._log.flush()
                self._flushed_at = self._monotonic()

    def _execute(self, case: Case, round_: int) -> Task:
        self._executed = True
        try:
            return _preferring(round_, partial(self._log.execute, self._driver.with_options(case)))
        except (InputError, UnavailableError) as refusal:
            _preferring(round_, partial(self._log.begin, case)).end("blocked", str(refusal))
            raise

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._attempt:
            with self._storing():
                self._attempt.add(report)
        elif self._item:
            self._reports.append(report)

    def pytest_exception_interact(self, call: "pytest.CallInfo[object]") -> None:
        if self._attempt and call.excinfo:
            self._attempt.raised(call.excinfo.value)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interruption = f"pytest was interrupted: {excinfo.value}".removesuffix(": ")

    def _end(self, interruption: str = "") -> None:
        item, attempt, self._attempt = self._item, self._attempt, None
        if item and attempt:
            del item.stash[ATTEMPT]
            with self._storing():
                attempt.end(interruption)
        elif isinstance(item, CaseItem) and not interruption:
            case, round_ = self._planned[item]
            after = [report for report in self._reports if report.when == "teardown"]
            if not self._executed:
                self.record(case, self._reports, round_)
            elif any(map(endings.went_wrong, after)):
                self.record(Case(f"{item.nodeid} (teardown)", case.title), after)

    def close(self) -> None:
        with self._stack:
            self._end(self._interruption)
            self._item = None


def _preferring(round_: int | None, start: Callable[[int | None], T]) -> T:
    """An earlier attempt, here or in a worker that crashed, may have taken the round."""
    with suppress(ConflictError):
        return start(round_)
    return start(None)
