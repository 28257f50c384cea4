"""Kinds of panel and field that a package's `workspace` may declare, and people's reviews."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from attrs import field, frozen

from artemis_hookspecs.blocks import Block
from artemis_hookspecs.manifest import Field, Panel, WorkspaceDeclaration
from artemis_hookspecs.records import TaskRecord
from artemis_hookspecs.services import HostAPI

__all__ = ["FieldKind", "PanelKind", "Review", "ReviewRevision", "Workspace"]


@frozen
class PanelKind:
    """`blocks` gets the host, a task and a language. If it raises, the panel shows the error."""

    name: str
    blocks: Callable[[HostAPI, TaskRecord, str], Sequence[Block]]
    heading: Callable[[Panel, TaskRecord], str] = field(
        default=lambda panel, _task: panel.title, kw_only=True
    )
    reads_steps: bool = field(default=True, kw_only=True)
    """False lets a long task's page open without reading all of its steps."""


@frozen
class FieldKind:
    """`validate` returns what is wrong with a filled-in value, or None. Raising refuses it too.

    A field with `options` is drawn as buttons and any other as text. `format` is for reports.
    """

    name: str
    validate: Callable[[Field, str], str | None]
    format: Callable[[Field, str], str] = lambda _field, value: value
    example: str = field(default="", kw_only=True)
    """A valid value. An empty field hints at it, and `artemis check` fills it in."""


@frozen
class ReviewRevision:
    """One save, with the declarations that held then. It is never migrated."""

    revision: int
    saved_at: str
    version: str
    fields: Sequence[Mapping[str, Any]]
    values: Mapping[str, str]
    request_id: str
    updated_by: str = ""
    """The `actor` of the request."""


@frozen
class Review:
    """An enabled package's declaration, and its review of one task. `""` is an unfilled value."""

    plugin_id: str
    name: str
    version: str
    workspace: WorkspaceDeclaration
    revision: int
    values: Mapping[str, str]
    history: Sequence[ReviewRevision]


class Workspace(Protocol):
    """Reads reviews, which only people write. Provided by the `workspace` plugin."""

    def reviews(self, task_ids: Iterable[str]) -> Iterator[Sequence[Review]]:
        """For each task in turn, one for every enabled package that has a workspace."""

    def reviewed(self, batch_id: str) -> Collection[str] | None:
        """The ids of a batch's tasks with a field filled in, or None if there is none to fill."""
