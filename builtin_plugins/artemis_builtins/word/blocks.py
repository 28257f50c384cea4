"""Draws the report's blocks."""

from collections.abc import Iterator, Sequence
from itertools import count, zip_longest
from typing import Any, assert_never

from attrs import frozen
from jinja2 import Environment

from artemis_builtins.word.markdown import paragraphs
from artemis_builtins.word.markup import TEXT_WIDTH, one_line
from artemis_builtins.word.package import Package
from artemis_builtins.word.pictures import Pictures
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Chart,
    Facts,
    FileRef,
    Image,
    Label,
    Missing,
    Report,
    Table,
    TaskReport,
    Text,
)

_EMU_PER_TWIP = 635
_EMU_PER_PIXEL = 9525
_PICTURE_GAP = 160
_TALLEST_PICTURE = 4400
# Three steps with a pair of pictures then fit a page.
_TALLEST_IN_A_SMALL_PAIR = 2650
_FACT_WIDTHS = (2300, TEXT_WIDTH - 2300)
_FACTS_KEPT_TOGETHER = 5
# Word refuses a table of more columns.
_MOST_COLUMNS = 63
# A bundle has every picture as a file. Holding them all again would double its size.
MOST_PICTURE_BYTES_IN_A_BUNDLE = 50 * 10**6


@frozen
class _Figure:
    """A picture at its size on the page, in EMU, or only a caption that says why there is none."""

    caption: str
    relationship: str = ""
    width: int = 0
    height: int = 0
    marks: Sequence[tuple[float, float]] = ()
    usual: bool = False


class BlockWriter:
    """`chapter` is the task whose blocks are being drawn, if any."""

    def __init__(self, package: Package, templates: Environment, report: Report) -> None:
        self.chapter: TaskReport | None = None
        self._package = package
        self._templates = templates
        self._bundled = report.bundled
        self._gettext = report.translations.gettext
        self._pictures = Pictures(package)
        self._drawing_ids = count(1)
        chapters = report.folders if report.batch else ()
        self.bookmarks = {task_id: f"task_{at}" for at, task_id in enumerate(chapters, 1)}
        self.xml: Any = templates.get_template("body.xml.jinja").make_module(
            {"drawing_id": self._drawing_ids.__next__, "bookmarks": self.bookmarks}
        )

    def draw(self, blocks: Sequence[Block], heading_style: str) -> Iterator[str]:
        for block, following in zip_longest(blocks, blocks[1:]):
            match block:
                case Text(style="heading"):
                    yield self.xml.paragraph(block.text, heading_style, block.tone)
                case Text(style="markdown"):
                    yield from map(self.xml.rich_paragraph, paragraphs(block.text))
                case Text():
                    style = "Code" if block.style == "code" else "Normal"
                    introduces = isinstance(following, Table) and _is_short([block.text])
                    yield self.xml.paragraph(block.text, style, block.tone, introduces)
                case Facts():
                    yield from self._facts(block)
                case Table():
                    yield from self._table(block, isinstance(following, BeforeAfter))
                case Chart():
                    yield self._chart(block)
                case Image():
                    yield self._figures([block])
                case BeforeAfter():
                    yield self._figures([block.before, block.after])
                case FileRef():
                    details = [block.evidence_id, block.sha256 and f"SHA-256 {block.sha256}"]
                    name = self._gettext("File: {name}").format(name=block.name)
                    yield self.xml.file(name, " · ".join(filter(None, details)))
                case Missing():
                    yield self.xml.paragraph(block.reason, "Caption" if block.usual else "Missing")
                case _:
                    assert_never(block)

    def _facts(self, facts: Facts) -> Iterator[str]:
        if not facts.items:
            return
        yield self.xml.table_start("Records", _FACT_WIDTHS)
        for number, (name, value) in enumerate(facts.items.items(), 1):
            cells = [Label(name, "muted"), _label(value)]
            short = _is_short(cells)
            keep = short and number < min(len(facts.items), _FACTS_KEPT_TOGETHER)
            yield self.xml.row(cells, _FACT_WIDTHS, short, keep)
        yield self.xml.table_end()

    def _table(self, table: Table, stays_with_next: bool) -> Iterator[str]:
        keep = stays_with_next and len(table.rows) <= 3
        for first in range(0, len(table.headers), _MOST_COLUMNS):
            columns = slice(first, first + _MOST_COLUMNS)
            shares = (table.widths or [1] * len(table.headers))[columns]
            widths = [int(TEXT_WIDTH * share / sum(shares)) for share in shares]
            yield self.xml.table_start("Records", widths)
            yield self.xml.header_row(table.headers[columns], widths)
            for row in table.rows:
                short = _is_short(row)
                yield self.xml.row(map(_label, row[columns]), widths, short, keep and short)
            yield self.xml.table_end(keep)

    def _chart(self, chart: Chart) -> str:
        slices = [
            (share, colour, chart.percentage(share))
            for share, colour in zip(chart.shares, chart.colours(), strict=True)
        ]
        if not slices:
            return ""
        xml = self._templates.get_template("chart.xml.jinja").render(slices=slices)
        relationship = self._package.add_xml("chart", xml, next(self._drawing_ids))
        description = ", ".join(f"{share.label} {share.count}" for share in chart.shares)
        return str(self.xml.chart(relationship, slices, one_line(description, 500)))

    def _figures(self, pictures: Sequence[Image | Missing]) -> str:
        column = TEXT_WIDTH // len(pictures)
        figures = [
            self._figure(picture, column - _PICTURE_GAP, len(pictures) > 1) for picture in pictures
        ]
        return str(self.xml.figures(figures, column, _is_short([it.caption for it in figures])))

    def _figure(self, image: Image | Missing, room: int, paired: bool) -> _Figure:
        if isinstance(image, Missing):
            return _Figure(image.reason, usual=image.usual)
        if self._bundled and self.chapter and self._pictures.size > MOST_PICTURE_BYTES_IN_A_BUNDLE:
            where = self._gettext("{name}: the picture is in this bundle, at {place}")
            place = self.chapter.file_of(image).place
            return _Figure(where.format(name=image.caption, place=place), usual=True)
        picture = self._pictures.embed(image.path)
        if picture is None:
            reason = self._gettext("{name}: the file is not a picture that can be shown here.")
            return _Figure(
                reason.format(name=image.caption or one_line(ascii(image.path.name), 99))
            )
        # Passes fill most of a batch, and are read least.
        in_a_pass = self.bookmarks and self.chapter and self.chapter.outcome == "passed"
        small = paired and (in_a_pass or picture.width > picture.height)
        tallest = _TALLEST_IN_A_SMALL_PAIR if small else _TALLEST_PICTURE
        scale = min(
            _EMU_PER_PIXEL,
            room * _EMU_PER_TWIP / picture.width,
            tallest * _EMU_PER_TWIP / picture.height,
        )
        width, height = (max(1, int(side * scale)) for side in (picture.width, picture.height))
        return _Figure(image.caption, picture.relationship, width, height, image.marks)


def _label(cell: str | Label) -> Label:
    return cell if isinstance(cell, Label) else Label(cell)


def _is_short(cells: Sequence[str | Label]) -> bool:
    """Whether a row surely fits a page. Word clips a taller one that may not be split."""
    return all(len(text) < 400 and text.count("\n") < 12 for text in map(str, cells))
