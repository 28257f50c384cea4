"""The first sheet: the report's summary, with its chart."""

from collections.abc import Iterator, Sequence
from typing import Any

from openpyxl.chart import DoughnutChart, Reference
from openpyxl.chart.marker import DataPoint

from artemis_builtins.excel.cells import Cells, height_for
from artemis_hookspecs import Block, Cell, Chart, Facts, Label, Missing, Report, Table, Text

_WIDTHS = {"A": 40, "B": 48, "C": 24, "D": 24}
_HEADING_HEIGHT = 28


def draw_summary(sheet: Any, report: Report, notes: Sequence[str]) -> None:
    cells, rows = Cells(sheet), 0
    sheet.sheet_view.showGridLines = False
    for letter, width in _WIDTHS.items():
        sheet.column_dimensions[letter].width = width

    def append(*row: Cell, look: str = "") -> None:
        nonlocal rows
        rows += 1
        if look:
            sheet.row_dimensions[rows].height = _HEADING_HEIGHT
        elif len(row) == 1:
            sheet.merged_cells.add(f"A{rows}:B{rows}")
            sheet.row_dimensions[rows].height = height_for(
                [(str(row[0]), _WIDTHS["A"] + _WIDTHS["B"])]
            )
        elif row:
            texts = zip(map(str, row), _WIDTHS.values(), strict=False)
            sheet.row_dimensions[rows].height = height_for(texts)
        sheet.append([cells.text(str(it), look) if look else cells.of(it) for it in row])

    append(report.title, look="title")
    # The tables of cases are the next sheet.
    for section in (it for it in report.summary if not it.id.startswith("cases")):
        append()
        append(section.title, look="section")
        for block in section.blocks:
            if isinstance(block, Chart) and block.shares and section.id == "summary":
                append()
                sheet.add_chart(_doughnut(sheet, block, rows + 1), "C2")
            for row in _rows(block):
                append(*row)
    append()
    for note in notes:
        append(Label(note, "muted"))


def _rows(block: Block) -> Iterator[Sequence[Cell]]:
    match block:
        case Text():
            yield [Label(block.text, block.tone)]
        case Facts():
            yield from ([Label(name, "muted"), value] for name, value in block.items.items())
        case Chart():
            yield from ((Label(it.label, it.tone), it.count) for it in block.shares)
            yield []
        case Table():
            yield [Label(header, "muted") for header in block.headers]
            yield from block.rows
            yield []
        case Missing():
            yield [Label(block.reason, "warning")]


def _doughnut(sheet: Any, block: Chart, first_row: int) -> DoughnutChart:
    chart, last_row = DoughnutChart(holeSize=55), first_row + len(block.shares) - 1
    chart.add_data(Reference(sheet, 2, first_row, 2, last_row))
    chart.set_categories(Reference(sheet, 1, first_row, 1, last_row))
    chart.width, chart.height = 11, 7
    for number, colour in enumerate(block.colours()):
        point: Any = DataPoint(idx=number)
        point.graphicalProperties.solidFill = colour
        chart.series[0].dPt.append(point)
    return chart
