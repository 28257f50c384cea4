"""The report document. Every format draws these blocks, so a new section reaches them all."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from gettext import NullTranslations
from itertools import cycle
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal, Protocol

from attrs import field, frozen

from artemis_hookspecs.records import Batch, Call, Evidence, Source, Task, TaskRecord
from artemis_hookspecs.services import HostAPI

__all__ = [
    "PALETTE",
    "STANDINGS",
    "BeforeAfter",
    "Block",
    "Cell",
    "Chart",
    "Download",
    "Exports",
    "Facts",
    "FileRef",
    "Folder",
    "Image",
    "Label",
    "Listing",
    "Missing",
    "Packing",
    "Player",
    "Report",
    "ReportFile",
    "ReportFormat",
    "Reports",
    "Section",
    "Share",
    "Table",
    "TaskColumn",
    "TaskReport",
    "Text",
    "Tone",
    "VideoTime",
    "is_visual",
    "shown_arguments",
]

Tone = Literal["plain", "good", "bad", "warning", "muted"]
"""A hint for colour. The words must say the same without it; only a pass is `good`."""

STANDINGS: Mapping[str, Tone] = {
    "failed": "bad",
    "error": "bad",
    "interrupted": "warning",
    "blocked": "warning",
    "unverified": "warning",
    "completed": "warning",
    "cancelled": "muted",
    "running": "muted",
    "paused": "muted",
    "queued": "muted",
    "passed": "good",
    "skipped": "muted",
}
"""The keys of `Batch.counts`, in the order in which they need a reader's attention."""

PALETTE = Path(__file__).with_name("theme") / "palette.css"
"""The style sheet that gives pages their type and each `Tone` its colours, light and dark."""

_HANDLES = frozenset({"capture_id", "pid", "snapshot_id", "token", "window", "window_id"})
_SHADES: Mapping[Tone, Sequence[str]] = {
    "good": ("16A34A", "86EFAC"),
    "bad": ("DC2626", "7F1D1D", "FCA5A5"),
    "warning": ("F59E0B", "B45309", "FCD34D", "FB923C"),
    "muted": ("94A3B8", "475569", "CBD5E1", "1E293B", "E2E8F0"),
    "plain": ("2563EB", "0D9488", "7C3AED", "93C5FD", "DB2777"),
}


def is_visual(subject: Call | Source) -> bool:
    """Whether it is on a screen."""
    if isinstance(subject, Source):
        return subject.kind in ("desktop", "android", "visual")
    return is_visual(subject.source) or any(file.view for file in subject.evidence)


def shown_arguments(call: Call) -> Mapping[str, Any]:
    """Without the handles that tie a call on a screen to an observation: they tell nothing."""
    if not is_visual(call):
        return call.arguments
    return {name: value for name, value in call.arguments.items() if name not in _HANDLES}


@frozen
class Text:
    """Plain text, or Markdown where a format can draw it. `step` marks a step's heading."""

    text: str
    style: Literal["plain", "heading", "code", "markdown"] = "plain"
    tone: Tone = "plain"
    step: int = 0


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

    def colours(self) -> list[str]:
        """A colour for each share, as RRGGBB. Shares of one tone get different shades of it."""
        shades = {tone: cycle(colours) for tone, colours in _SHADES.items()}
        return [next(shades[share.tone]) for share in self.shares]

    def percentage(self, share: Share) -> str:
        """Never 0% for some, nor 100% for nearly all."""
        total = sum(each.count for each in self.shares)
        if share.count in (0, total):
            return "100%" if share.count else "0%"
        part = 100 * share.count / total
        if 1 <= part <= 99:
            return f"{part:.0f}%"
        return "<1%" if part < 1 else ">99%"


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
    """Says that something is not there, and why. It is `usual` if that is no fault."""

    reason: str
    usual: bool = False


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
class TaskColumn:
    """A value for each task, by its id, for summaries. A task that is left out is blank."""

    group: str
    label: str
    values: Mapping[str, str]


@frozen
class ReportFile:
    """A file of a task. `place` is its path in a folder or bundle, and is valid on any system.

    `evidence` is None for a file that a plugin's section shows. One with a `fault` is not packed.
    `content` is set for some small files: the very bytes that were checked against the hash.
    """

    name: str
    path: Path
    place: str
    evidence: Evidence | None = None
    fault: str = ""
    content: bytes | None = field(default=None, repr=False)


@frozen
class VideoTime:
    """Where a call starts in a video segment."""

    evidence_id: str
    seconds: float


@frozen
class TaskReport:
    """`standing` is the task's conclusion or, if it has none, how its run stands.

    `outcome` is the same as a key of `Batch.counts`. `files` are keyed by evidence id, or else by
    path. `video` has an entry for each call on a screen, by id. `record` is as it was stored, so
    its text is not clean.
    """

    task: Task
    sections: Sequence[Section]
    title: str
    standing: Label
    outcome: str
    record: TaskRecord
    files: Mapping[str, ReportFile]
    video: Mapping[str, VideoTime | Missing]

    def file_of(self, block: Image | FileRef) -> ReportFile:
        return self.files.get(str(block.path)) or self.files[block.evidence_id]

    def intact_files(self) -> Iterable[ReportFile]:
        """One for each place: identical pictures of one source share theirs."""
        return {file.place: file for file in self.files.values() if not file.fault}.values()


Cell = str | Label | ReportFile | int | float | datetime | None


@frozen
class Listing:
    """A table across all tasks, with typed cells. `columns` are headers and their widths."""

    title: str
    columns: Sequence[tuple[str, int]]
    rows: Callable[[TaskReport], Iterable[Sequence[Cell]]]


@frozen
class Report:
    """A task's or a batch's document. `tasks` reads one task at a time, each time it is called.

    Its text is valid in XML, and no piece of it is too long for a spreadsheet's cell.
    `translations` are for a format's own words. `folders` has each task's place, by id, in the
    order of `tasks`. `listings` say again what the sections say, as rows to sort and filter; the
    first has one row for each task. `bundled` tells a format that its file will lie beside the
    tasks' folders.
    """

    title: str
    language: str
    batch: Batch | None
    summary: Sequence[Section]
    tasks: Callable[[], Iterable[TaskReport]]
    translations: NullTranslations = field(factory=NullTranslations)
    folders: Mapping[str, str] = field(factory=dict)
    listings: Sequence[Listing] = ()
    bundled: bool = False


class Folder(Protocol):
    """Takes the files of a format that has several, for a folder on disk or a ZIP."""

    def add(self, place: str, content: bytes | IO[bytes], *, compress: bool = False) -> str:
        """Add a file, once, at a relative path such as `a/b.png`. Returns its SHA-256.

        A stream must be seekable, and is read from its start.
        """


@frozen
class ReportFormat:
    """A format has `write`, for one file, or `fill`, for several, which are packed as a ZIP.

    `title` names it in menus, through the message catalog. With `unpacked`, an export to a path
    is a folder, and only a download is a ZIP. With `in_bundles`, evidence bundles include it.
    """

    name: str
    suffix: str
    media_type: str
    write: Callable[[Report, BinaryIO], None] | None = None
    fill: Callable[[HostAPI, Report, Folder], None] | None = field(default=None, kw_only=True)
    title: str = field(default="", kw_only=True)
    unpacked: bool = field(default=False, kw_only=True)
    in_bundles: bool = field(default=False, kw_only=True)

    def __attrs_post_init__(self) -> None:
        if (self.write is None) == (self.fill is None):
            raise ValueError(f"the format '{self.name}' needs either `write` or `fill`")


class Player(Protocol):
    """The video player, for pages that open from disk. Provided by the `player` plugin."""

    def assets(self) -> Sequence[Path]:
        """Style sheets and classic scripts, which a page links in this order."""

    def html(self, task: TaskRecord, language: str, addresses: Mapping[str, str]) -> str:
        """Trusted markup, with its data, for the element `#player`; empty without footage.

        `addresses` has the URL of every intact file, by evidence id. The page fires `step` on
        that element and listens for `reach`, as the console's does.
        """


class Reports(Protocol):
    """Builds the document. Provided by the `report` plugin. `language` defaults to the setting."""

    def build(self, task_or_batch_id: str, language: str | None = None) -> Report: ...

    def fingerprint(self, task_or_batch_id: str, language: str | None = None) -> str:
        """A hash of all that `build` would read. Files count by their size and time of change."""

    def contributed(self, task: TaskRecord, language: str | None = None) -> Sequence[Section]:
        """Only the sections that plugins add to a task."""

    def contributed_to_batch(self, batch_id: str, language: str | None = None) -> Sequence[Section]:
        """Only the sections that plugins add to a batch."""


@frozen
class Packing:
    """How far an export is: `done` of `total` tasks are read, and `size` bytes written."""

    done: int = 0
    total: int = 0
    size: int = 0


@frozen
class Download:
    """A file in the cache, and the name to offer it under. Send it at once; never write to it."""

    path: Path
    name: str
    media_type: str


class Exports(Protocol):
    """Writes report files. Provided by the `export` plugin. A failure leaves no partial file.

    `progress` is called often, on the exporting thread. An `ArtemisError` from it cancels.
    """

    def formats(self) -> Sequence[ReportFormat]: ...

    def task(
        self,
        task_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Path: ...

    def batch(
        self,
        batch_id: str,
        format: str,
        *,
        to: str | Path,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Path: ...

    def download(
        self,
        task_or_batch_id: str,
        format: str,
        *,
        language: str | None = None,
        progress: Callable[[Packing], None] | None = None,
    ) -> Download:
        """The report as one file, which is written only if the cache has none that is current."""

    def packing(self, task_id: str) -> bool:
        """Whether a report that holds this task is being written, in any process."""
