"""The report's blocks as HTML. Jinja's macros are too slow for this on a large batch."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import assert_never

from markupsafe import Markup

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

    def draw(self, blocks: Iterable[Block], citing: bool = False) -> Markup:
        """With `citing`, a line in a table that ends in an id leads to that file or call."""
        return Markup("\n".join([self._block(block, citing) for block in blocks]))

    def steps(self, blocks: Sequence[Block]) -> Markup:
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
        return Markup("\n".join(parts) + end)

    def _block(self, block: Block, citing: bool = False) -> str:
        match block:
            case Text():
                return self._text(block)
            case Table():
                return self._table(block, citing)
            case Facts():
                items = block.items.items()
                pairs = [f"<dt>{escape(name)}</dt><dd>{self._cell(it)}</dd>" for name, it in items]
                return f"<dl>{''.join(pairs)}</dl>"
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

    def _table(self, table: Table, citing: bool) -> str:
        whole, cell = sum(table.widths), self._citations if citing else self._cell
        columns = "".join([f'<col width="{width / whole:.1%}">' for width in table.widths])
        headers = "".join([f"<th>{escape(header)}</th>" for header in table.headers])
        rows = "\n".join(
            [
                f"{self._row_start(row[0])}<td>{'</td><td>'.join(map(cell, row))}</td></tr>"
                for row in table.rows
            ]
        )
        return f"<table>{columns}<thead><tr>{headers}</tr></thead><tbody>\n{rows}</tbody></table>"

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
