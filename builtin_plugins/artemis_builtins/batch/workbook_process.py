"""A program that reads a workbook on standard input and writes its cells as lines of JSON.

calamine holds a sheet as a full rectangle and copies a shared string into every cell that uses it,
so a file of a few kilobytes can ask for gigabytes, and Rust ends the process when it cannot have
them. Hence a process of its own, with limits. It imports nothing of the project, to start quickly.
"""

import gc
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any
from zipfile import ZipFile

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

Cell = tuple[int, int]

# Formats that change how a number is spelt: 007, "TC-"000, 1.10 and 50%.
_LITERAL = r'((?:"[^"]*"|\\.|_.|[-_ ])*)'
_SPELLING = re.compile(rf"{_LITERAL}(0+)(?:\.(0+))?(%?){_LITERAL}")
_BUILT_IN_FORMATS = {"2": "0.00", "9": "0%", "10": "0.00%"}
_SIXTEEN_DIGITS = 10**15
_UNCALCULATED = re.compile(rb"</f>\s*(?:</c>|<v\s*/>|<v></v>)")


def main() -> None:
    megabytes, seconds, unpacked_megabytes = map(int, sys.argv[1:])
    gc.disable()
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_AS: megabytes << 20, resource.RLIMIT_CPU: seconds}
        for kind, limit in {**limits, resource.RLIMIT_CORE: 0}.items():
            ceiling = resource.getrlimit(kind)[1]
            lowest = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (lowest, lowest))
    try:
        _send_workbook(sys.stdin.buffer.read(), unpacked_megabytes)
    except PasswordError:
        _send("refused", "password")
    except MemoryError:
        _send("refused", "sprawling")
    except BaseException as error:  # A panic in Rust arrives as no `Exception`.
        _send("refused", "sprawling" if "Cell limit" in str(error) else "damaged")


def _send(*record: object) -> None:
    sys.stdout.buffer.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
    sys.stdout.buffer.flush()


def _send_workbook(content: bytes, unpacked_megabytes: int) -> None:
    archive = ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    if archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > min(unpacked_megabytes * 10**6, max(16 * 10**6, 200 * len(content))):
            _send("refused", "compressed")
            return
    elif "EncryptedPackage".encode("utf-16-le") in content:
        # calamine tells this from damage only when it is given a path.
        raise PasswordError
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    parts = _Parts(archive) if archive and "xl/workbook.xml" in archive.namelist() else None
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        _send("sheet", about.name, about.visible != SheetVisibleEnum.Visible)
        formats, formulas = parts.details(about.name) if parts else ({}, {})
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
        rows = _rows(sheet, formats, formulas)
        while some := list(islice(rows, 1000)):
            _send("rows", some)
        _send("merged", sheet.merged_cell_ranges)
        del sheet
    _send("done")


def _rows(
    sheet: CalamineSheet, formats: dict[Cell, str], formulas: dict[int, dict[int, str]]
) -> Iterator[tuple[int, list[str], list[tuple[int, str]]]]:
    """Each row's number, its texts, and which of them are doubtful and why."""
    # Rows come from the top of the sheet, but columns only from the first that is in use.
    margin = [""] * sheet.start[1] if sheet.start else []
    stored: Iterable[list[Any]] = sheet.iter_rows(preserve_errors=True) if sheet.start else ()
    for number, values in enumerate(stored, 1):
        if values[0] == "" and values.count("") == len(values):
            continue
        cells: list[Any] = margin + values
        while cells[-1] == "":
            cells.pop()
        doubts = []
        for column, value in enumerate(cells):
            if (kind := type(value)) is str:
                continue
            if kind is float or kind is int:
                cells[column] = _number(value, formats.get((number, column)))
                if abs(value) >= _SIXTEEN_DIGITS:
                    doubts.append((column, "digits"))
            elif kind is bool:
                cells[column] = str(value).upper()
            else:
                cells[column] = value.value if kind is CellError else str(value)
                doubts.append((column, "error" if kind is CellError else "date"))
        yield _with_formulas(number, cells, doubts, formulas.pop(number, {}))
    for number, in_row in formulas.items():
        yield _with_formulas(number, [], [], in_row)


def _with_formulas(
    number: int, cells: list[str], doubts: list[tuple[int, str]], formulas: dict[int, str]
) -> tuple[int, list[str], list[tuple[int, str]]]:
    for column, formula in formulas.items():
        cells += [""] * (column + 1 - len(cells))
        cells[column] = f"={formula}"
        doubts.append((column, "formula"))
    return number, cells, doubts


def _number(value: float, number_format: str | None) -> str:
    # A spreadsheet shows 15 digits. Any further ones come from the binary form, not the author.
    shown = f"{value:.15g}"
    if not (spelling := number_format and _SPELLING.fullmatch(number_format)):
        return str(int(Decimal(shown))) if value % 1 == 0 else shown
    before, digits, decimals, percent, after = spelling.groups("")
    width = len(digits) + (len(decimals) + 1 if decimals else 0)
    figure = f"{Decimal(shown) * (100 if percent else 1):0{width}.{len(decimals)}f}"
    return _literal(before) + figure + percent + _literal(after)


def _literal(code: str) -> str:
    return re.sub(r'"([^"]*)"|\\(.)|_.', lambda match: match[1] or match[2] or "", code)


class _Parts:
    """What calamine leaves out of an .xlsx: number formats, and formulas with no stored result."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._formats: dict[str, str] = {}
        if "xl/styles.xml" in archive.namelist():
            styles = self._root("xl/styles.xml")
            custom = styles.iterfind("{*}numFmts/*")
            codes = _BUILT_IN_FORMATS | {f.get("numFmtId"): f.get("formatCode") for f in custom}
            for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                if _SPELLING.fullmatch(code := codes.get(style.get("numFmtId")) or ""):
                    self._formats[str(index)] = code
        links = {e.get("Id"): e.get("Target") for e in self._root("xl/_rels/workbook.xml.rels")}
        self._paths = {
            sheet.get("name"): "xl/" + links[link].lstrip("/").removeprefix("xl/")
            for sheet in self._root("xl/workbook.xml").iterfind("{*}sheets/*")
            for key, link in sheet.items()
            if key.endswith("}id") and link in links
        }

    def _root(self, path: str) -> Any:
        from xml.etree.ElementTree import fromstring

        return fromstring(self._archive.read(path))

    def details(self, sheet: str) -> tuple[dict[Cell, str], dict[int, dict[int, str]]]:
        from xml.etree.ElementTree import iterparse

        formats: dict[Cell, str] = {}
        formulas: dict[int, dict[int, str]] = {}
        if self._paths.get(sheet) not in self._archive.namelist():
            return formats, formulas
        content = self._archive.read(self._paths[sheet])
        # Parsing every cell again would treble the time, and few sheets have either.
        styled = any(f's="{style}"'.encode() in content for style in self._formats)
        if not (styled or _UNCALCULATED.search(content)):
            return formats, formulas
        number = 0
        for _event, row in iterparse(io.BytesIO(content)):
            if not row.tag.endswith("}row"):
                continue
            number, column, space = int(row.get("r", number + 1)), -1, row.tag.removesuffix("row")
            for cell in row:
                column = _column(reference) if (reference := cell.get("r")) else column + 1
                if code := self._formats.get(cell.get("s", "")):
                    formats[number, column] = code
                formula = cell.findtext(f"{space}f")
                if formula and not cell.findtext(f"{space}v") and cell.get("t", "n") == "n":
                    formulas.setdefault(number, {})[column] = formula
            row.clear()
        return formats, formulas


def _column(reference: str) -> int:
    number = 0
    for letter in reference.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


if __name__ == "__main__":
    main()
