"""What a report is made of. Every format draws these blocks, so a new section reaches them all."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Literal

from attrs import frozen

__all__ = [
    "PALETTE",
    "BeforeAfter",
    "Block",
    "Chart",
    "Facts",
    "FileRef",
    "Image",
    "Label",
    "Missing",
    "Section",
    "Share",
    "Table",
    "Text",
    "Tone",
]

Tone = Literal["plain", "good", "bad", "warning", "muted"]
"""A hint for colour. The words must say the same without it; only a pass is `good`."""

PALETTE = Path(__file__).with_name("theme") / "palette.css"
"""The style sheet that gives pages their type and each `Tone` its colours, light and dark."""

_SHADES: Mapping[Tone, Sequence[str]] = {
    "good": ("16A34A", "86EFAC"),
    "bad": ("DC2626", "7F1D1D", "FCA5A5"),
    "warning": ("F59E0B", "B45309", "FCD34D", "FB923C"),
    "muted": ("94A3B8", "475569", "CBD5E1", "1E293B", "E2E8F0"),
    "plain": ("2563EB", "0D9488", "7C3AED", "93C5FD", "DB2777"),
}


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
