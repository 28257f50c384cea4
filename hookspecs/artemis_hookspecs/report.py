"""The report document. Every format draws these blocks, so a new section reaches them all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from gettext import NullTranslations
from pathlib import Path
from typing import BinaryIO, Literal, Protocol

from attrs import field, frozen

from artemis_hookspecs.records import Batch, Task, TaskRecord

__all__ = [
    "BeforeAfter",
    "Block",
    "Chart",
    "Exports",
    "Facts",
    "FileRef",
    "Image",
    "Label",
    "Missing",
    "Report",
    "ReportFormat",
    "Reports",
    "Section",
    "Share",
    "Table",
    "TaskReport",
    "Text",
    "Tone",
]

Tone = Literal["plain", "good", "bad", "warning", "muted"]
"""A hint for colour. The words must say the same without it; only a pass is `good`."""


@frozen
class Text:
    """Plain text, or Markdown where a format can draw it."""

    text: str
    style: Literal["plain", "heading", "code", "markdown"] = "plain"
    tone: Tone = "plain"


@frozen
class Label:
    """A value in `Facts` or a `Table` that has a tone or leads to a task. `str` gives its text."""

    text: str
    tone: Tone = "plain"
    task_id: str = ""

    def __str__(self) -> str:
        return self.text


@frozen
class Facts:
    items: Mapping[str, str | Label]


@frozen
class Table:
    """Every row has a cell for each header. `widths` are relative; by default they are equal."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str | Label]]
    widths: Sequence[float] = ()


@frozen
class Share:
    label: str
    count: int
    tone: Tone = "muted"


@frozen
class Chart:
    """The parts of a whole, drawn with their labels and counts."""

    shares: Sequence[Share]


@frozen
class Image:
    """A picture on disk. `evidence_id` is set where it is a task's stored evidence.

    `marks` are the points where an action started and ended, as `(x, y)` fractions of the
    picture's width and height. Formats draw them over the picture and leave its pixels alone.
    """

    path: Path
    caption: str = ""
    evidence_id: str = ""
    marks: Sequence[tuple[float, float]] = ()


@frozen
class FileRef:
    name: str
    path: Path
    sha256: str = ""
    evidence_id: str = ""


@frozen
class Missing:
    """Says that something expected is not there, and why."""

    reason: str


@frozen
class BeforeAfter:
    """Two pictures of one target, side by side. Captions and reasons say which is which."""

    before: Image | Missing
    after: Image | Missing


Block = Text | Facts | Table | Chart | Image | BeforeAfter | FileRef | Missing


@frozen
class Section:
    id: str
    title: str
    blocks: Sequence[Block]


@frozen
class TaskReport:
    """`standing` is the task's conclusion or, if it has none, how its run stands."""

    task: Task
    sections: Sequence[Section]
    title: str
    standing: Label


@frozen
class Report:
    """A task's or a batch's document. `tasks` reads one task at a time, each time it is called.

    Its text is valid in XML, and no piece of it is too long for a spreadsheet's cell.
    `translations` are for a format's own words.
    """

    title: str
    language: str
    batch: Batch | None
    summary: Sequence[Section]
    tasks: Callable[[], Iterable[TaskReport]]
    translations: NullTranslations = field(factory=NullTranslations)


@frozen
class ReportFormat:
    name: str
    suffix: str
    media_type: str
    write: Callable[[Report, BinaryIO], None]


class Reports(Protocol):
    """Builds the document. Provided by the `report` plugin. `language` defaults to the setting."""

    def build(self, task_or_batch_id: str, language: str | None = None) -> Report: ...

    def contributed(self, task: TaskRecord, language: str | None = None) -> Sequence[Section]:
        """Only the sections that plugins add to a task."""


class Exports(Protocol):
    """Writes report files. Provided by the `export` plugin. A failure leaves no partial file."""

    def formats(self) -> Sequence[ReportFormat]: ...

    def task(
        self, task_id: str, format: str, *, to: str | Path, language: str | None = None
    ) -> Path: ...

    def batch(
        self, batch_id: str, format: str, *, to: str | Path, language: str | None = None
    ) -> Path: ...

    def packing(self, task_id: str) -> bool:
        """Whether a report that holds this task is being written, in any process."""
