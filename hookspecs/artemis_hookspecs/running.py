"""What runners, tool providers and recorders see of a running task."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from attrs import frozen

from artemis_hookspecs.cases import Case
from artemis_hookspecs.manifest import Package, Tool
from artemis_hookspecs.receipts import EvidenceKind
from artemis_hookspecs.records import Call, Evidence, Gap, Segment, Verdict

if TYPE_CHECKING:
    from artemis_hookspecs.services import HostAPI

__all__ = [
    "OpenStep",
    "Refusal",
    "Resource",
    "Run",
    "Runner",
    "ServerCommand",
    "ToolSession",
]


class OpenStep(Protocol):
    @property
    def id(self) -> str: ...

    def fail(self, message: str) -> None:
        """Mark the step as failed when it ends."""


@frozen
class ServerCommand:
    """A package's `mcp` entry with everything expanded. `env` holds its secrets."""

    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: Path


class Run(Protocol):
    """A task in progress. Use it from the runner's thread.

    Other threads may call `attach`, `warn`, `note`, `add_footage`, `mask` and `cancelled`.
    """

    @property
    def host(self) -> "HostAPI": ...

    @property
    def task_id(self) -> str: ...

    @property
    def case(self) -> Case:
        """The case, without its `original`."""

    @property
    def packages(self) -> Mapping[str, Package]:
        """The pinned packages, by id."""

    @property
    def trace(self) -> Path:
        """Where tools write files. What is left there at the end is kept as the task's files."""

    @property
    def resumes(self) -> int:
        """How often the task has resumed. When it grows, earlier observations are void."""

    def setting(self, key: str) -> Any:
        """A setting's value for this task."""

    def remaining(self) -> float:
        """Seconds left of the task's time budget."""

    def cancelled(self) -> bool:
        """Whether the task has been asked to stop, for long waits outside `call` and `wait`."""

    def step(self, name: str) -> AbstractContextManager[OpenStep]:
        """Group the calls inside as one step. An exception marks it failed. Steps do not nest."""

    def tools(self, package: str) -> Mapping[str, Tool]:
        """A package's callable tools."""

    def call(self, package: str, tool: str, arguments: Mapping[str, Any] | None = None) -> Call:
        """Record a call, send it once, and return it with its receipt and evidence.

        Refusals, timeouts and crashes come back as outcomes. `${secret.NAME}` in an argument is
        replaced on the way to the tool, and a secret in the reply is replaced by that reference.
        Blocks while the task is paused; raises `TaskStopped` if it is cancelled or over budget.
        """

    def wait(self, seconds: float) -> None:
        """Sleep, but pause and stop as `call` does."""

    def attach(
        self, data: bytes | Path, *, name: str, media_type: str, kind: EvidenceKind = "file"
    ) -> Evidence:
        """Keep a file with the task. Raises `InputError` past `limits.attachment_mb`."""

    def warn(self, message: str) -> None:
        """Record a fault that does not stop the task. The same text is recorded once."""

    def note(self, kind: str, **data: object) -> None:
        """Add an event of your own kind, such as `recording.scope`, to the task's history."""

    def add_footage(self, footage: Segment | Gap) -> None:
        """Keep a finished video, which is copied, or record why there is none."""

    def mask(self, text: str) -> str:
        """The text without this task's secrets."""

    def reveal(self, value: Any) -> Any:
        """Text or plain data with its secrets back in place.

        Decide checks on this, because a masked word is neither absent nor different. Never cut
        it short for a message, or show it to a model: part of a secret cannot be masked again.
        """

    def defer(self, cleanup: Callable[[], object]) -> None:
        """Call `cleanup` when the task ends, last deferred first. A pause does not."""

    def environment(self, resource: str) -> Mapping[str, str]:
        """Open one of the task's resources, by name, and return the variables that lead to it."""

    def server_command(self, package: Package) -> ServerCommand:
        """How to start a package's MCP server, with the environment of its resources."""


@frozen
class Runner:
    """Runs the cases of one mode.

    `prepare` sees each case before anything is stored. It raises `InputError`, or returns the
    case with the `plugins` and `secrets` that it will need.
    """

    mode: str
    run: Callable[[Run], Verdict]
    prepare: Callable[["HostAPI", Case], Case] = lambda _host, case: case


class ToolSession(Protocol):
    """One package's tools, open for one task."""

    def tools(self) -> Mapping[str, Tool]:
        """The tools on offer. Asked only of version 1 packages, which declare none."""

    def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        timeout: float,
        abandon: Callable[[], bool],
    ) -> object:
        """Send one request and return the result envelope as plain data, unchecked.

        Raises `ToolError` on a crash, after `timeout` seconds, or once `abandon()` is true.
        """

    def close(self, timeout: float) -> None:
        """End the session in good order, on pause and when the task ends."""

    def kill(self) -> None:
        """End it at once. Returns only when nothing that it started is still running."""


@frozen
class Refusal:
    code: str
    message: str


@frozen
class Resource:
    """What stands behind a resource name such as `desktop:local`, for one task.

    `key` is what gets locked and quarantined. A `user` lock holds across all of the user's homes
    on this machine and a `home` lock within one; a `task` resource is private to its task, needs
    no lock and lasts through a pause. `open` is called before a tool first uses the resource, and
    returns the environment variables that lead to it; it cleans up through `Run.defer`.
    """

    key: str
    scope: Literal["task", "home", "user"] = "home"
    open: Callable[[Run], Mapping[str, str]] = lambda _run: {}
