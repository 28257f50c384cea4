"""Kinds of panel and field that a package's `workspace` may declare."""

from collections.abc import Callable, Sequence

from attrs import field, frozen

from artemis_hookspecs.manifest import Field, Panel
from artemis_hookspecs.records import TaskRecord
from artemis_hookspecs.report import Block
from artemis_hookspecs.services import HostAPI

__all__ = ["FieldKind", "PanelKind"]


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
    """`validate` returns what is wrong with a filled-in value, or None.

    A field with `options` is drawn as buttons and any other as text. `format` is for reports.
    """

    name: str
    validate: Callable[[Field, str], str | None]
    format: Callable[[Field, str], str] = lambda _field, value: value
