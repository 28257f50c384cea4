"""What there is to say about a sheet, a row or a cell, in the reader's language."""

from collections.abc import Callable, Iterable

from attrs import frozen

from artemis_hookspecs import InputError, Problem

Translate = Callable[[str], str]


@frozen
class SheetRemark:
    """`sheet` is empty for a CSV file. `row` and `column` are as a spreadsheet shows them."""

    sheet: str
    row: int | None
    column: str
    header: str
    message: str

    def problem(self, file: str) -> Problem:
        return Problem(locate(file, self.sheet, self.row, self.column, self.header), self.message)


def locate(file: str, sheet: str, row: int | None, column: str = "", header: str = "") -> str:
    place = f"sheet '{sheet}', " if sheet else ""
    if row:
        place += f"row {row}, "
    if column:
        place += f"column {column} ({header}), " if header else f"column {column}, "
    return f"{file}: {place[:-2]}" if place else file


class Unreadable(Exception):
    """The file cannot be read as rows at all."""

    def __init__(self, message: str, sheet: str = "", row: int | None = None) -> None:
        self.remark = SheetRemark(sheet, row, "", "", message)
        super().__init__(message)


def refuse(file: str, errors: Iterable[SheetRemark]) -> None:
    if problems := [error.problem(file) for error in errors]:
        raise InputError(problems)


def excerpt(text: str, limit: int = 60) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
