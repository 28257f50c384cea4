"""The `artemis` fixture."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import pytest

from pytest_artemis.device import Device

if TYPE_CHECKING:
    from pytest_artemis.attempt import Attempt

ATTEMPT = pytest.StashKey["Attempt"]()


class Needs(TypedDict, total=False):
    """The keys of a case file that say what a case may use."""

    apps: Mapping[str, Sequence[str | PathLike[str]]]
    plugins: Sequence[str]
    secrets: Sequence[str]
    settings: Mapping[str, object]


class Artemis:
    """One test's record. Without `--artemis`, steps and attachments are not kept."""

    def __init__(self, attempt: "Attempt | None") -> None:
        self._attempt = attempt

    def step(self, name: str) -> AbstractContextManager[None]:
        """Record a block as a step. An exception marks it failed, and is raised as usual."""
        return self._attempt.step(str(name)) if self._attempt else nullcontext()

    def attach(
        self,
        data: bytes | bytearray | memoryview | str | PathLike[str],
        name: str = "",
        media_type: str = "",
    ) -> None:
        """Keep bytes, text or a `Path`'s content with the open step, or else with the test.

        The media type is guessed from the name if it is not given.
        """
        __tracebackhide__ = True
        content: bytes | str | Path
        if isinstance(data, bytes | str):
            content = data
        elif isinstance(data, bytearray | memoryview):
            content = bytes(data)
        elif isinstance(data, PathLike):
            content = Path(data)
        else:
            raise TypeError(f"attach takes bytes, text or a Path, not {type(data).__name__}")
        if self._attempt:
            self._attempt.attach(content, str(name), str(media_type))

    def desktop(self, **needs: Unpack[Needs]) -> Device:
        """The verbs of case files, on a desktop that lasts until the test has been torn down."""
        __tracebackhide__ = True
        return self._drive("desktop", needs)

    def android(self, serial: str = "", **needs: Unpack[Needs]) -> Device:
        """The verbs of case files, on the one connected phone or the one with this serial."""
        __tracebackhide__ = True
        return self._drive(f"android:{serial}" if serial else "android", needs)

    def tools(self, **needs: Unpack[Needs]) -> Device:
        """`call` and `expect` for the tools of the packages in `plugins`, with no screen."""
        __tracebackhide__ = True
        return self._drive("", needs)

    def _drive(self, device: str, needs: Needs) -> Device:
        __tracebackhide__ = True
        if unknown := sorted(needs.keys() - Needs.__annotations__.keys()):
            raise TypeError(f"'{unknown[0]}' is not one of {', '.join(Needs.__annotations__)}")
        if self._attempt is None:
            pytest.fail(
                "devices and tools act only with their evidence kept: run pytest with --artemis",
                pytrace=False,
            )
        return self._attempt.drive(device, needs)
