"""Records the steps and attachments of tests that were written for Allure."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pluggy

from pytest_artemis.attempt import Attempt

_hookimpl = pluggy.HookimplMarker("allure")


class AllureCalls:
    def __init__(self, attempt: Callable[[], Attempt | None]) -> None:
        self._attempt = attempt
        self._steps: dict[str, AbstractContextManager[None]] = {}

    @_hookimpl
    def start_step(self, uuid: str, title: str) -> None:
        if attempt := self._attempt():
            self._steps[uuid] = attempt.step(str(title))
            self._steps[uuid].__enter__()

    @_hookimpl
    def stop_step(self, uuid: str, exc_type: Any, exc_val: Any, exc_tb: Any) -> None:
        if step := self._steps.pop(uuid, None):
            step.__exit__(exc_type, exc_val, exc_tb)

    @_hookimpl
    def attach_data(self, body: object, name: str | None, attachment_type: object) -> None:
        self._attach(body if isinstance(body, bytes) else str(body), name, attachment_type)

    @_hookimpl
    def attach_file(self, source: str, name: str | None, attachment_type: object) -> None:
        self._attach(Path(source), name, attachment_type)

    def _attach(self, data: bytes | str | Path, name: str | None, kind: object) -> None:
        if attempt := self._attempt():
            attempt.attach(data, str(name or ""), str(getattr(kind, "mime_type", kind) or ""))
