"""Settings, services, commands and diagnoses that plugins contribute."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from attrs import frozen

if TYPE_CHECKING:
    from artemis_hookspecs.services import HostAPI

__all__ = ["Command", "Contribution", "Diagnosis", "Invocation", "Service", "Setting"]

T = TypeVar("T")


@frozen
class Contribution(Generic[T]):
    plugin: str
    value: T


@frozen
class Setting:
    """A dotted key with a default, whose type is the setting's type."""

    key: str
    default: str | int | float | bool
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    check: Callable[[Any], str | None] = lambda _value: None
    """Given an unfit value, says what it must be, such as `a size like 1280x800`."""
    per_case: bool = True
    """Whether a case may set it. Say False for what a file must not choose, like an address."""


@frozen
class Service:
    """What `host.get(protocol)` returns. It is built on first use; import heavy libraries then.

    If it has a `close` method, the host calls that when it closes.
    """

    protocol: type[Any]
    build: Callable[["HostAPI"], object]


class Invocation(Protocol):
    """One use of the command line."""

    @property
    def args(self) -> Namespace: ...

    @property
    def json(self) -> bool:
        """Whether `--json` was given."""

    @property
    def home(self) -> Path:
        """The chosen data folder, which need not exist yet."""

    @property
    def host(self) -> "HostAPI":
        """The host on the chosen data folder, opened on first use."""

    def open_host(
        self,
        home: Path,
        *,
        plugins: Iterable[object] = (),
        settings: Mapping[str, object] | None = None,
    ) -> "HostAPI":
        """A host with a data folder, plugins or settings of its own. It ends with the command."""

    def show(self, data: object, text: str | Callable[[], str]) -> None:
        """Print the result on standard output: `data` with `--json`, otherwise `text`."""

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
        """Rows as aligned text, for `show`."""

    def note(self, text: str) -> None:
        """Print progress or advice on standard error."""


@frozen
class Command:
    """An `artemis` command. `run` returns the exit status, or None for 0.

    A name of two words, such as `plugin list`, joins the group of the first word. A command with
    no `run` only describes its group.
    """

    name: str
    help: str
    run: Callable[[Invocation], int | None] | None = None
    arguments: Callable[[ArgumentParser], object] = lambda _parser: None


@frozen
class Diagnosis:
    """One line of `artemis doctor`. Only a `required` one that is not `ok` makes it exit 1."""

    name: str
    ok: bool
    detail: str
    remedy: str = ""
    required: bool = False
