"""The report's blocks as HTML. Jinja's macros are too slow for this on a large batch."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any, assert_never

from artemis_builtins.html.task_files import TaskFiles
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Chart,
    Facts,
    FileRef,
    Image,
    Label,
    Missing,
    Table,
    TaskReport,
    Text,
)

_LONGEST_BADGE = 20
# Its circumference is 100, so that a dash's length is a percentage.
_RADIUS = 15.9


class Blocks:
    """`pages` has each task's address from the top, and `standings` the word to filter it by."""

    def __init__(
        self,
        pages: Mapping[str, str],
        prose: Callable[[str], str],
        files: TaskFiles | None = None,
        standings: Mapping[str, str] | None = None,
    ) -> None:
        self._pages, self._prose, self._files = pages, prose, files
        self._standings = standings or {}
        self._root = files.root if files else ""

    def draw(self, blocks: Iterable[Block], citing: bool = False) -> str:
        """With `citing`, a line in a table that ends in an id leads to that file or call."""
        return "\n".join([self._block(block, citing) for block in blocks])

    def task(self, chapter: TaskReport, player: str) -> str:
        parts = []
        for number, section in enumerate(chapter.sections, 1):
            if section.id == "steps":
                beside = player and f'<div id="player">{player}</div>'
                steps = f'<div class="steps">{self._steps(section.blocks)}</div>'
                content = f'<div class="timeline">{beside}{steps}</div>'
            else:
                content = self.draw(section.blocks, citing=section.id == "checks")
            start = _section_start(number, section.id, section.title)
            parts.append(f"{start}\n{content}\n</section>")
        return "\n".join(parts)

    def _steps(self, blocks: Sequence[Block]) -> str:
        """A card for each step's heading and the blocks that follow it."""
        parts, end = [], ""
        for block in blocks:
            if isinstance(block, Text) and block.step:
                parts.append(
                    f'{end}<article id="step-{block.step}" class="step {block.tone}">'
                    f'<h3><a href="#step-{block.step}">{escape(block.text)}</a></h3>'
                )
                end = "</article>"
            else:
                parts.append(self._block(block))
        return "\n".join(parts) + end

    def _block(self, block: Block, citing: bool = False) -> str:
        match block:
            case Text():
                return self._text(block)
            case Table():
                return self._table(block, citing)
            case Facts():
                return self._facts(block)
            case BeforeAfter():
                return f'<div class="pair">{self.draw([block.before, block.after])}</div>'
            case Image():
                return self._image(block)
            case FileRef():
                return self._file(block)
            case Missing():
                look = "lines quiet" if block.usual else "missing"
                return f'<p class="{look}">{escape(block.reason)}</p>'
            case Chart():
                return _chart(block)
            case _:
                assert_never(block)

    def _text(self, text: Text) -> str:
        if text.style == "plain":
            return f'<p class="lines {text.tone}">{escape(text.text)}</p>'
        if text.style == "heading":
            return f'<h3 class="{text.tone}">{escape(text.text)}</h3>'
        if text.style == "code":
            return f"<pre>\n{escape(text.text)}</pre>"
        return f'<div class="prose">{self._prose(text.text)}</div>'

    def _facts(self, facts: Facts) -> str:
        cell = self._cell
        pairs = [f"{_term(name)}{cell(value)}</dd>" for name, value in facts.items.items()]
        return f"<dl>{''.join(pairs)}</dl>"

    def _table(self, table: Table, citing: bool) -> str:
        cell = self._citations if citing else self._cell
        head = _table_head(tuple(table.headers), tuple(table.widths))
        if not citing and table.rows and (rows := _plain_rows(table.rows)):
            return f"{head}{rows}</tbody></table>"
        rows = "\n".join(
            [
                f"{self._row_start(row[0])}<td>{'</td><td>'.join(map(cell, row))}</td></tr>"
                for row in table.rows
            ]
        )
        return f"{head}{rows}</tbody></table>"

    def _row_start(self, first: str | Label) -> str:
        if isinstance(first, Label) and first.task_id in self._standings:
            return f'<tr data-standing="{escape(self._standings[first.task_id])}">'
        return "<tr>"

    def _cell(self, cell: str | Label) -> str:
        if isinstance(cell, str):
            return escape(cell)
        if cell.task_id in self._pages:
            return _link(cell.text, self._root + self._pages[cell.task_id])
        if cell.tone == "plain":
            return escape(cell.text)
        badge = " badge" if len(cell.text) < _LONGEST_BADGE and "\n" not in cell.text else ""
        return f'<span class="{cell.tone}{badge}">{escape(cell.text)}</span>'

    def _citations(self, cell: str | Label) -> str:
        if isinstance(cell, Label) or self._files is None:
            return self._cell(cell)
        return "\n".join(_link(line, address) for line, address in self._files.citations(cell))

    def _image(self, image: Image) -> str:
        address, size = self._files.picture(image) if self._files else ("", None)
        caption, picture = escape(image.caption), ""
        if address:
            room = ' width="{}" height="{}"'.format(*size) if size else ""
            rings = "".join(f'<circle cx="{x:.2%}" cy="{y:.2%}" r="9"/>' for x, y in image.marks)
            marks = rings and f'<svg aria-hidden="true">{rings}</svg>'
            name = caption or address.rpartition("/")[2]
            picture = f'<img src="{address}" alt="{name}"{room} loading="lazy">{marks}'
            picture = f'<a href="{address}">{picture}</a>'
        return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>"

    def _file(self, file: FileRef) -> str:
        address = self._files.link(file) if self._files else ""
        details = escape(f"{file.evidence_id} {file.sha256 and f'SHA-256 {file.sha256}'}")
        link = _link(file.name or address.rpartition("/")[2], address)
        return f'<p class="file">{link} <code>{details}</code></p>'


def heading(chapter: TaskReport) -> str:
    standing = chapter.standing
    badge = f'<span class="badge {standing.tone}" id="conclusion">{escape(standing.text)}</span>'
    return f"<h1>{escape(chapter.title)} {badge}</h1>"


def contents(chapter: TaskReport) -> str:
    return _contents(tuple([section.title for section in chapter.sections]))


@lru_cache(64)
def _contents(titles: Sequence[str]) -> str:
    return "\n".join(_link(title, f"#section-{at}") for at, title in enumerate(titles, 1))


@lru_cache(64)
def _section_start(number: int, section_id: str, title: str) -> str:
    attributes = f'id="section-{number}" data-section="{escape(section_id)}"'
    return f"<section {attributes}><h2>{escape(title)}</h2>"


@lru_cache(256)
def _term(name: str) -> str:
    return f"<dt>{escape(name)}</dt><dd>"


@lru_cache(64)
def _table_head(headers: Sequence[str], widths: Sequence[float]) -> str:
    columns = "".join(f'<col width="{width / sum(widths):.1%}">' for width in widths)
    cells = "".join(f"<th>{escape(header)}</th>" for header in headers)
    return f"<table>{columns}<thead><tr>{cells}</tr></thead><tbody>\n"


def _plain_rows(rows: Sequence[Sequence[Any]]) -> str:
    """All cells escaped in one pass, or nothing if any is a `Label`. No cell holds NUL or CR."""
    try:
        text = escape("\r".join(map("\0".join, rows)))
    except TypeError:
        return ""
    cells = text.replace("\0", "</td><td>").replace("\r", "</td></tr>\n<tr><td>")
    return f"<tr><td>{cells}</td></tr>"


def _link(text: str, address: str) -> str:
    return f'<a href="{escape(address)}">{escape(text)}</a>' if address else escape(text)


def _chart(chart: Chart) -> str:
    legend = "".join(
        f'<li><svg viewBox="0 0 1 1" aria-hidden="true"><path d="M0 0h1v1H0z" fill="#{colour}"/>'
        f"</svg><span>{escape(share.label)}</span> <b>{share.count}</b> "
        f'<span class="quiet">{escape(chart.percentage(share))}</span></li>'
        for share, colour in zip(chart.shares, chart.colours(), strict=True)
    )
    ring = f'<svg viewBox="-21 -21 42 42" aria-hidden="true">{"".join(_arcs(chart))}</svg>'
    return f'<div class="chart">{ring}<ul>{legend}</ul></div>'


def _arcs(chart: Chart) -> Iterator[str]:
    total, start = sum(share.count for share in chart.shares) or 1, 0.0
    for share, colour in zip(chart.shares, chart.colours(), strict=True):
        length = 100 * share.count / total
        dashes = f"0 {start:.3f} {length:.3f} 100"
        yield f'<circle r="{_RADIUS}" stroke="#{colour}" stroke-dasharray="{dashes}"/>'
        start += length
