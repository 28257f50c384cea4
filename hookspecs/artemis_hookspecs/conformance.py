"""The checks behind `artemis check`, and what they are given to work with."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from attrs import field, frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.manifest import Package
from artemis_hookspecs.records import TaskRecord
from artemis_hookspecs.services import HostAPI

__all__ = ["CheckFailed", "ConformanceCheck", "NotRun", "Trial"]


class CheckFailed(Exception):
    """The check ran and the package fell short. Say what was seen and what to change."""


class NotRun(Exception):
    """The check could not be exercised, so nothing is claimed. Say what it would take."""


class Trial(Protocol):
    """One package under test, enabled in a data folder of its own."""

    @property
    def package(self) -> Package: ...

    @property
    def host(self) -> HostAPI:
        """The trial's host. It has the user's settings, but for those of packages."""

    @property
    def user_host(self) -> HostAPI:
        """The user's own host. Only read from it."""

    @property
    def device(self) -> str:
        """What `--device` named, such as `android:R58M`, or empty."""

    @property
    def scratch(self) -> Path:
        """A folder that the package may write to; `${scratch}` in its examples."""

    def run(self, case: Case) -> TaskRecord:
        """Run a case with the package, the trial's device and the examples' settings.

        Raises `NotRun` if it is refused, or needs a resource that the user has in quarantine.
        """

    def shared(self, make: Callable[["Trial"], Any]) -> Any:
        """What `make` returns, made once for all checks. Its `close`, if any, is called last."""


@frozen
class ConformanceCheck:
    """`run` returns what it saw, or raises `CheckFailed` or `NotRun`.

    An `UnavailableError` counts as not run, and any other exception as failed.
    """

    id: str
    """A group, a dot and a name, such as `file.overwrite`."""
    title: str
    run: Callable[[Trial], str]
    live: bool = field(default=True, kw_only=True)
    """Whether it starts the package's programs, which only `--live` allows."""
    needs: str = field(default="", kw_only=True)
    """The id of a check that must have passed. That one is run first."""
