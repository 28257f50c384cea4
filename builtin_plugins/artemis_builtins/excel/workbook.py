"""A summary sheet, then a sheet for each listing. Rows go to disk as they are made."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from artemis_builtins.excel.cells import MOST_LINKS, Cells, height_for
from artemis_builtins.excel.summary import draw_summary
from artemis_hookspecs import Cell, Listing, Report

MOST_ROWS = 1_048_576
_MOST_LINES = 12


def write_workbook(report: Report, file: BinaryIO) -> None:
    _ = report.translations.gettext
    book = Workbook(write_only=True)
    book.properties.creator = "ARTEMIS Host"
    try:
        summary = _new_sheet(book, _("Summary"))
        tables = [_Table(book, listing, report.bundled) for listing in report.listings]
        for chapter in report.tasks():
            for table in tables:
                for row in table.listing.rows(chapter):
                    table.append(row)
        for table in tables:
            table.finish()
        offset = datetime.now().astimezone().strftime("%z")
        notes = [_("Times are local to the exporting machine (UTC{offset}).").format(offset=offset)]
        if not report.bundled:
            notes.append(_("Links open on that machine. To share evidence, export a ZIP bundle."))
        if any(table.cells.links > MOST_LINKS for table in tables):
            notes.append(
                _("Only the first {count} files of a sheet are links.").format(count=MOST_LINKS)
            )
        draw_summary(summary, report, notes)
        # `Workbook.save` would leave its ZIP open after a failure.
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            ExcelWriter(book, archive).write_data()
    finally:
        _remove_scratch_files(book)


class _Table:
    """A listing's sheet, and as many more as its rows need."""

    def __init__(self, book: Workbook, listing: Listing, relative_links: bool) -> None:
        self.listing, self._book, self._relative_links = listing, book, relative_links
        self._sheets = 0
        self._begin()

    def append(self, row: Sequence[Cell]) -> None:
        if self._rows == MOST_ROWS:
            self.finish()
            self._begin()
        self._write([self.cells.of(value) for value in row])

    def _write(self, cells: Sequence[Any]) -> None:
        self._rows += 1
        filled = zip(cells, self.listing.columns, strict=True)
        texts = ((it.value, width) for it, (_name, width) in filled if it and it.data_type == "s")
        if height := height_for(texts, _MOST_LINES):
            self._sheet.row_dimensions[self._rows].height = height
        self._sheet.append(cells)
        self._sheet.row_dimensions.pop(self._rows, None)

    def _begin(self) -> None:
        columns = self.listing.columns
        self._sheets += 1
        title = self.listing.title + (f" {self._sheets}" if self._sheets > 1 else "")
        sheet = self._sheet = _new_sheet(self._book, title)
        self.cells, self._rows = Cells(sheet, self._relative_links), 0
        for number, (_header, width) in enumerate(columns, 1):
            sheet.column_dimensions[get_column_letter(number)].width = width
        sheet.freeze_panes, sheet.print_title_rows = "B2", "1:1"
        self._write([self.cells.text(header, "header") for header, _width in columns])

    def finish(self) -> None:
        last = get_column_letter(len(self.listing.columns))
        self._sheet.auto_filter.ref = f"A1:{last}{self._rows}"


def _new_sheet(book: Workbook, title: str) -> Any:
    sheet = book.create_sheet(re.sub(r"[][\\/*?:]", " ", title)[:28])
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
