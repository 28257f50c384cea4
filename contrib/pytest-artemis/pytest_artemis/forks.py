"""Carries steps and attachments from forked processes to the one that keeps the test's task."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Literal

from attrs import Factory, define

from artemis_hookspecs import Clock, InputError, ResultFile, ResultStep, TaskLog


@define
class _Step:
    name: str
    id: str = ""
    error: str | None = None
    files: list[ResultFile] = Factory(list)

    def fail(self, message: str) -> None:
        self.error = message


class ForkedLog:
    """A nameless file that children inherit and append to."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._file = tempfile.TemporaryFile("a+b", 0, dir=folder)  # noqa: SIM115
        self._clock, self._getpid, self._parent = clock, os.getpid, os.getpid()
        self._open: ContextVar[_Step | None] = ContextVar("step", default=None)

    def in_child(self) -> bool:
        return self._getpid() != self._parent

    @contextmanager
    def step(self, name: str) -> Iterator[_Step]:
        outer, started = self._open.get(), self._clock.now()
        self._open.set(step := _Step(f"{outer.name} › {name}" if outer else name))
        try:
            yield step
        except BaseException as error:
            step.fail(str(error) or type(error).__name__)
            raise
        finally:
            self._open.set(outer)
            status: Literal["done", "failed"] = "done" if step.error is None else "failed"
            ended = self._clock.now()
            self._send(ResultStep(step.name, started, ended, status, step.error or "", step.files))

    def attach(self, data: bytes | Path, *, name: str, media_type: str) -> None:
        file = ResultFile(name, media_type, data if isinstance(data, bytes) else data.read_bytes())
        if step := self._open.get():
            step.files.append(file)
        else:
            self._send(file)

    def warn(self, message: str) -> None:
        self._send(message)

    def _send(self, entry: ResultStep | ResultFile | str) -> None:
        self._file.write(pickle.dumps(entry))

    def hand_over(self, log: TaskLog) -> None:
        if not self._file.tell():
            return
        entries = []
        self._file.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                entries.append(pickle.load(self._file))
        self._file.seek(0)
        self._file.truncate()
        steps = [entry for entry in entries if isinstance(entry, ResultStep)]
        others = [entry for entry in entries if not isinstance(entry, ResultStep)]
        for entry in [*sorted(steps, key=lambda step: step.started_at), *others]:
            try:
                if isinstance(entry, ResultStep):
                    log.add(entry)
                elif isinstance(entry, str):
                    log.warn(entry)
                else:
                    log.attach(entry.content, name=entry.name, media_type=entry.media_type)
            except InputError as error:
                log.warn(str(error))

    def close(self) -> None:
        self._file.close()
