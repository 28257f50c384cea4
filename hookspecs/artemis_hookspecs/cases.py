"""What a tester hands to the host."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import Factory, field, frozen

__all__ = ["MAX_ROUNDS", "MAX_TASKS", "Case", "CaseReader", "OriginalCase"]

MAX_ROUNDS = 100
MAX_TASKS = 100_000


@frozen
class OriginalCase:
    """The case as its author wrote it, for reviewers. Runners never receive it."""

    preconditions: str = ""
    steps: str = ""
    expected: str = ""


def _tuple(values: str | Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


@frozen
class Case:
    """One test case: a script (`steps`) or a `prompt`."""

    id: str
    title: str
    prompt: str = ""
    steps: Sequence[Mapping[str, Any]] = field(factory=list, kw_only=True)
    mode: str = field(
        default=Factory(lambda case: "script" if case.steps else "flash", takes_self=True),
        kw_only=True,
    )
    plugins: tuple[str, ...] = field(default=(), converter=_tuple, kw_only=True)
    """Ids of the packages that it may call."""
    device: str = field(default="", kw_only=True)
    apps: Mapping[str, Sequence[str]] = field(factory=dict, kw_only=True)
    """Every program that it may launch: a name and its command line."""
    secrets: tuple[str, ...] = field(default=(), converter=_tuple, kw_only=True)
    """Environment variables that `${secret.NAME}` stands for in tool arguments."""
    rounds: int = field(default=1, kw_only=True)
    settings: Mapping[str, Any] = field(factory=dict, kw_only=True)
    """Settings for this case alone; they win over every other layer."""
    original: OriginalCase | None = field(default=None, kw_only=True)
    labels: Mapping[str, str] = field(factory=dict, kw_only=True)
    """Facts to show with it, such as a framework's suite, tags and parameters."""
    origin: str = field(default="", kw_only=True)
    """Where it was read from, such as `cases.yaml:12`, for error messages."""


@frozen
class CaseReader:
    """Reads one kind of case file. `read` raises `InputError` listing every problem."""

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path], Sequence[Case]]
