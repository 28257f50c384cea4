"""A summary sheet, then a sheet for each listing. Rows go to disk as they are made."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from artemis_builtins.excel.cells import Cells, height_for
from artemis_builtins.excel.links import MOST_LINKS, Links
from artemis_builtins.excel.summary import draw_summary
from artemis_hookspecs import Cell, Listing, Report, ReportFile

MOST_ROWS = 1_048_576


def write_workbook(report: Report, file: BinaryIO) -> None:
    book = Workbook(write_only=True)
    book.properties.creator = "ARTEMIS Host"
    with ExitStack() as scratch:
        scratch.callback(_remove_scratch_files, book)
        summary = _new_sheet(book, report.translations.gettext("Summary"))

        def begin(listing: Listing, title: str) -> _Table:
            links = scratch.enter_context(TemporaryFile())
            return _Table(_new_sheet(book, title), listing.columns, links, report.bundled)

        parts = [[begin(listing, listing.title)] for listing in report.listings]
        for chapter in report.tasks():
            for listing, its_parts in zip(report.listings, parts, strict=True):
                for row in listing.rows(chapter):
                    if its_parts[-1].rows == MOST_ROWS:
                        its_parts.append(begin(listing, f"{listing.title} {len(its_parts) + 1}"))
                    its_parts[-1].append(row)
        tables = [table for its_parts in parts for table in its_parts]
        for table in tables:
            table.finish()
        draw_summary(summary, report, list(_notes(report, tables)))
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            ExcelWriter(book, archive).write_data()
            for table in tables:
                table.links.put_in_package(archive)


class _Table:
    """A sheet of rows under a frozen header."""

    def __init__(
        self, sheet: Any, columns: Sequence[tuple[str, int]], scratch: IO[bytes], relative: bool
    ) -> None:
        self._sheet, self._cells = sheet, Cells(sheet)
        self.links, self.rows = Links(sheet, scratch, relative), 0
        self._widths = [width for _header, width in columns]
        for number, width in enumerate(self._widths, 1):
            sheet.column_dimensions[get_column_letter(number)].width = width
        sheet.freeze_panes, sheet.print_title_rows = "B2", "1:1"
        self._write([self._cells.text(header, "header") for header, _width in columns])

    def append(self, row: Sequence[Cell]) -> None:
        self._write([self._cell(column, value) for column, value in enumerate(row, 1)])

    def finish(self) -> None:
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._widths))}{self.rows}"
        self.links.put_in_sheet()

    def _cell(self, column: int, value: Cell) -> Any:
        if isinstance(value, ReportFile) and not value.fault:
            linked = self.links.add(f"{get_column_letter(column)}{self.rows + 1}", value)
            return self._cells.text(value.name or value.place, "link" if linked else "plain")
        return self._cells.of(value)

    def _write(self, cells: Sequence[Any]) -> None:
        self.rows += 1
        filled = zip(cells, self._widths, strict=True)
        texts = ((cell.value, width) for cell, width in filled if cell and cell.data_type == "s")
        if height := height_for(texts):
            self._sheet.row_dimensions[self.rows].height = height
        self._sheet.append(cells)
        self._sheet.row_dimensions.pop(self.rows, None)


def _notes(report: Report, tables: Sequence[_Table]) -> Iterator[str]:
    _ = report.translations.gettext
    offset = datetime.now().astimezone().strftime("%z")
    yield _("Times are local to the exporting machine (UTC{offset}).").format(offset=offset)
    if not report.bundled:
        yield _("Links open on that machine. To share evidence, export a ZIP bundle.")
    if any(table.links.overflowed for table in tables):
        yield _("Only the first {count} files of a sheet are links.").format(count=MOST_LINKS)


def _new_sheet(book: Workbook, title: str) -> Any:
    sheet = book.create_sheet(re.sub(r"[][\\/*?:]", " ", title)[:31])
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    return sheet


def _remove_scratch_files(book: Any) -> None:
    """After a failure openpyxl would keep them, with the rows, until the process ends."""
    for sheet in book.worksheets:
        if sheet._writer:
            with suppress(Exception):
                sheet.close()
            with suppress(OSError, ValueError):
                sheet._writer.cleanup()
