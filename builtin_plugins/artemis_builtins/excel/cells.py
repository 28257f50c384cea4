"""Typed, styled cells. Text is always text, never a formula or an error value."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import Any

from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill

from artemis_hookspecs import Cell, Label, ReportFile

# A spreadsheet reads `_x0041_` as "A" unless its first underscore is spelt in the same way.
_LOOKS_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_LINE_HEIGHT = 17
_TALLEST_ROW = 409  # Excel allows no more.
_INK = "1E3A5F"
_LOOKS: Mapping[str, Mapping[str, Any]] = {
    "plain": {},
    "good": {"colour": "15803D", "bold": True},
    "bad": {"colour": "B91C1C", "bold": True},
    "warning": {"colour": "B45309", "bold": True},
    "muted": {"colour": "5B6675"},
    "link": {"colour": "1D4ED8", "underline": "single"},
    "number": {"align": "left"},
    "seconds": {"format": "0.000", "align": "left"},
    "time": {"format": "yyyy-mm-dd hh:mm:ss", "align": "left"},
    "header": {"colour": "FFFFFF", "bold": True, "fill": _INK},
    "section": {"colour": _INK, "bold": True, "size": 13},
    "title": {"colour": _INK, "bold": True, "size": 18},
}


def height_for(texts_and_widths: Iterable[tuple[str, int]]) -> int | None:
    """The points that wrapped text needs, or None for one line. Not every program works it out."""
    count = 1
    for text, width in texts_and_widths:
        if 2 * len(text) > width or "\n" in text:
            # In this encoding a Chinese character takes two bytes, as it takes two columns.
            lengths = (len(line.encode("gb18030")) for line in text.split("\n"))
            count = max(count, sum(max(length - 1, 0) // width + 1 for length in lengths))
    return min(count * _LINE_HEIGHT, _TALLEST_ROW) if count > 1 else None


class Cells:
    """Makes the cells of one sheet."""

    def __init__(self, sheet: Any) -> None:
        self._sheet = sheet
        self._styles: dict[str, Any] = {}

    def of(self, value: Cell) -> Any:
        match value:
            case None | "":
                return None
            case str():
                return self.text(value)
            case Label():
                return self.text(value.text, value.tone)
            case ReportFile():
                return self.text(value.fault, "warning") if value.fault else self.text(value.name)
            case datetime():
                # A spreadsheet's time has no zone. The summary names the one that is used.
                return self._cell(value.astimezone().replace(tzinfo=None), "time")
        return self._cell(value, "seconds" if isinstance(value, float) else "number")

    def text(self, text: str, look: str = "plain") -> Any:
        cell = self._cell(_LOOKS_ESCAPED.sub("_x005F_", text) if "_x" in text else text, look)
        cell.data_type = "s"
        return cell

    def _cell(self, value: str | float | datetime, look: str) -> Any:
        if look not in self._styles:
            self._styles[look] = self._styled(**_LOOKS[look])._style
        cell: Any = WriteOnlyCell(self._sheet, value)
        # Assigning a font or an alignment would hash it again for every cell.
        cell._style = copy(self._styles[look])
        return cell

    def _styled(
        self,
        colour: str = "1F2937",
        fill: str = "",
        format: str = "General",
        align: str = "general",
        size: int = 11,
        **font: Any,
    ) -> Any:
        cell = WriteOnlyCell(self._sheet)
        cell.font = Font(name="Calibri", size=size, color=colour, **font)
        cell.alignment = Alignment(horizontal=align, vertical="top", wrap_text=size == 11)
        cell.number_format = format
        if fill:
            cell.fill = PatternFill("solid", fgColor=fill)
        return cell
