"""The errors that cross plugin boundaries. Their messages are written for the user."""

from collections.abc import Iterable

from attrs import frozen

__all__ = [
    "ArtemisError",
    "ConflictError",
    "InputError",
    "NotFoundError",
    "PluginError",
    "Problem",
    "StoreError",
    "TaskStopped",
    "ToolError",
    "UnavailableError",
]


@frozen
class Problem:
    """One thing wrong with some input. `where` is a file, line or field."""

    where: str
    message: str

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message


class ArtemisError(Exception):
    """An expected failure. The command line prints its message without a traceback."""


class InputError(ArtemisError):
    """Input was refused and nothing was stored."""

    def __init__(self, problems: str | Iterable[Problem]) -> None:
        self.problems = (Problem("", problems),) if isinstance(problems, str) else tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


class NotFoundError(InputError):
    """No task, batch, package or evidence has that id."""


class ConflictError(InputError):
    """The request does not fit the present state, such as pausing a finished task."""


class UnavailableError(ArtemisError):
    """A service, program or display is missing. The message says how to get it."""


class PluginError(ArtemisError):
    """An extension could not be loaded or its hook raised."""

    def __init__(self, plugin: str, message: str) -> None:
        self.plugin = plugin
        super().__init__(f"plugin '{plugin}': {message}")


class StoreError(ArtemisError):
    """The data folder cannot be read or written: full, damaged or from a newer release."""


class ToolError(ArtemisError):
    """A tool session got no usable reply.

    `sent` says whether the request may have reached the tool, and `replied` that the tool did
    answer, so its action is known to have stopped.
    """

    def __init__(self, code: str, message: str, *, sent: bool = True, replied: bool = False):
        self.code, self.sent, self.replied = code, sent, replied
        super().__init__(message)


class TaskStopped(BaseException):
    """Unwinds a runner whose task was cancelled or ran out of budget.

    It is no `Exception`, so that a runner's own error handling cannot swallow it.
    """
