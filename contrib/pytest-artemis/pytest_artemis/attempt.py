"""One run of one test, written to its task as it goes."""

import mimetypes
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Protocol

import pytest

from artemis_hookspecs import Check, Ending, InputError, OpenStep, TaskLog
from pytest_artemis import endings
from pytest_artemis.device import Device, StepFailed

if TYPE_CHECKING:
    from pytest_artemis.driving import Driver
    from pytest_artemis.fixture import Needs
    from pytest_artemis.forks import ForkedLog
    from pytest_artemis.patches import Patches


class _Writer(Protocol):
    def step(self, name: str) -> AbstractContextManager[OpenStep]: ...

    def attach(self, data: bytes | Path, *, name: str, media_type: str) -> None: ...

    def warn(self, message: str) -> None: ...


class _Step:
    def __init__(self, step: AbstractContextManager[OpenStep]) -> None:
        self._step = step

    def __enter__(self) -> None:
        self._step.__enter__()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, pytest.skip.Exception):
            kind = error = traceback = None
        self._step.__exit__(kind, error, traceback)


class Attempt:
    def __init__(
        self, log: TaskLog, driver: "Driver", forked: "ForkedLog", patches: "Patches"
    ) -> None:
        self._log, self._driver, self._forked, self._patches = log, driver, forked, patches
        self._reports: list[endings.Report] = []
        self._checks: list[Check] = []
        self._devices: dict[str, Device] = {}
        self._failure: StepFailed | None = None
        self._ended = False
        self.sections: Sequence[tuple[str, str]] = ()
        """The output so far. pytest repeats that of earlier phases, and of earlier attempts."""
        self.sections_before = 0

    @property
    def _writer(self) -> _Writer:
        return self._forked if self._forked.in_child() else self._log

    def step(self, name: str) -> AbstractContextManager[None]:
        # A thread may outlive its test.
        return nullcontext() if self._ended else _Step(self._writer.step(name))

    def attach(self, data: bytes | str | Path, name: str, media_type: str) -> None:
        if self._ended:
            return
        name = name or ("attachment" if isinstance(data, bytes | str) else data.name)
        media_type = media_type if "/" in media_type else _guess(name, data)
        try:
            if isinstance(data, str):
                data = data.encode("utf-8", "backslashreplace")
            elif not isinstance(data, bytes) and self._patches.active():
                # The host could not copy it out of a faked file system.
                data = data.read_bytes()
            self._writer.attach(data, name=name, media_type=media_type)
        except (OSError, InputError) as error:
            # The test must end as it would without --artemis.
            self._writer.warn(f"the attachment '{name}' is missing: {error}")

    def drive(self, device: str, needs: "Needs") -> Device:
        __tracebackhide__ = True
        if self._forked.in_child():
            pytest.fail("a forked process cannot use devices or tools", pytrace=False)
        if not self._devices:
            self._devices[device] = Device(
                self._driver.stage(self._log, device, needs), self._checks
            )
        elif needs or device not in self._devices:
            pytest.fail(
                "a test says once what it needs: use the device that the first call returned. For "
                'both kinds, add plugins=["android"] to artemis.desktop() and call .device()',
                pytrace=False,
            )
        return self._devices[device]

    def raised(self, error: BaseException) -> None:
        if isinstance(error, StepFailed):
            self._failure = self._failure or error

    def add(self, report: endings.Report) -> None:
        self._reports.append(report)
        name = endings.subtest_name(report)
        if not name:
            self.sections = report.sections
        if name or (endings.went_wrong(report) and report.when in ("setup", "teardown")):
            with self._writer.step(name or str(report.when)) as step:
                if endings.went_wrong(report):
                    step.fail(endings.message(report))
                if name:
                    self._keep_output(report.sections[len(self.sections) :])

    def _keep_output(self, sections: Sequence[tuple[str, str]]) -> None:
        for stream in ("stdout", "stderr", "log"):
            parts = (text for title, text in sections if title.startswith(f"Captured {stream}"))
            if output := ("\n" if stream == "log" else "").join(parts):
                self.attach(output, f"{stream}.txt", "text/plain; charset=utf-8")

    def end(self, interruption: str = "") -> None:
        self._forked.hand_over(self._log)
        self._keep_output(self.sections[self.sections_before :])
        self._ended = True
        ending, reason = self._ending(interruption)
        self._log.end(ending, reason, record=endings.account(self._reports), checks=self._checks)

    def _ending(self, interruption: str) -> tuple[Ending, str]:
        ending, reason = endings.ending(self._reports)
        if interruption and ending not in ("failed", "error"):
            return "interrupted", interruption
        if ending == "failed" and (failure := self._failure):
            self._checks += [failure.check] if failure.check else []
            wrong = [report for report in self._reports if endings.went_wrong(report)]
            if len(wrong) == 1:
                return failure.verdict, str(failure)
        return ending, reason


def _guess(name: str, data: bytes | str | Path) -> str:
    source = name if isinstance(data, bytes | str) else data.name
    guessed = mimetypes.guess_type(name)[0] or mimetypes.guess_type(source)[0]
    if isinstance(data, str):
        return f"{guessed or 'text/plain'}; charset=utf-8"
    return guessed or "application/octet-stream"
