"""Kinds of panel and field that a package's `workspace` may declare."""

from collections.abc import Callable, Sequence

from attrs import frozen

from artemis_hookspecs.manifest import Field
from artemis_hookspecs.records import TaskRecord
from artemis_hookspecs.report import Block

__all__ = ["FieldKind", "PanelKind"]


@frozen
class PanelKind:
    """`blocks` gets a task and a language."""

    name: str
    blocks: Callable[[TaskRecord, str], Sequence[Block]]


@frozen
class FieldKind:
    """`validate` returns what is wrong with a filled-in value, or None."""

    name: str
    validate: Callable[[Field, str], str | None]
    format: Callable[[Field, str], str] = lambda _field, value: value
