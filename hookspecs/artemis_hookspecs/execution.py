"""Services that run batches and child processes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Protocol

from artemis_hookspecs.cases import Case
from artemis_hookspecs.extending import Invocation
from artemis_hookspecs.records import Batch

__all__ = ["Browser", "CaseFiles", "Child", "Processes", "Progress", "Scheduler"]


class CaseFiles(Protocol):
    """Reads case files of every kind. Provided by the `case_files` plugin."""

    def suffixes(self) -> Sequence[str]: ...

    def read(self, paths: Sequence[Path]) -> Sequence[Case]:
        """The cases of all files. Raises one `InputError` with every file's problems."""


class Scheduler(Protocol):
    """Starts a batch's queued tasks as resources allow. Provided by the `scheduler` plugin."""

    def run(self, batch_id: str, jobs: int | None = None) -> Batch:
        """Run the tasks that have not started, and return when all have ended.

        `jobs` is how many may run at once. On `KeyboardInterrupt` it cancels the rest first.
        """

    def start(self, batch_id: str, jobs: int | None = None) -> None:
        """Like `run`, in the background. Closing the host cancels what is running."""

    def start_task(self, task_id: str) -> None:
        """Execute one queued task in the background."""


class Progress(Protocol):
    """Runs a batch for a command. Provided by the `cli_tasks` plugin."""

    def run(self, invocation: Invocation, batch_id: str, jobs: int | None = None) -> Batch:
        """Run it through the `Scheduler` with a line per step. Ctrl-C cancels it and returns."""

    def summary(self, batch_id: str) -> str:
        """The counts, and why each task that did not pass ended as it did."""


class Child(Protocol):
    """A supervised process and all of its descendants."""

    @property
    def pid(self) -> int: ...

    @property
    def stdin(self) -> IO[bytes]: ...

    @property
    def stdout(self) -> IO[bytes]: ...

    @property
    def stderr(self) -> IO[bytes]: ...

    def wait(self, timeout: float | None) -> int | None:
        """The process's exit status, or None if it is still running after `timeout` seconds."""

    def kill(self) -> None:
        """End the process and its descendants, and return when all are gone."""


class Processes(Protocol):
    """Starts processes that cannot outlive the host. Provided by the `processes` plugin."""

    def start(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        quiet: bool = False,
        grace: float = 0,
        scratch: Path | None = None,
        preload: Sequence[str] = (),
    ) -> Child:
        """Start a program with exactly `env`. Raises `UnavailableError` if it cannot be run.

        Its streams are unbuffered pipes that the caller drains and closes; with `quiet` they are
        the null device. Descendants live on after it exits, until `Child.kill` or the host's end.
        They then get `grace` seconds to stop by themselves, and the folder `scratch` is removed.
        A script or `-m` module of the host's interpreter may start with `preload` imported.
        """


class Browser(Protocol):
    """Finds a Chromium-family browser. Provided by the `demo` plugin."""

    def command(self, address: str, profile: Path) -> list[str]:
        """The command line that shows one page in a window and profile of its own.

        Raises `UnavailableError` if there is no such browser.
        """
