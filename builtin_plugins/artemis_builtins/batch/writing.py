"""Writes the template, blank or with cases in it."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from artemis_builtins.batch.columns import ORIGINAL, REQUIRED, Column, Layout
from artemis_builtins.batch.grid import column_letter
from artemis_builtins.batch.importing import NOTES_HEADING
from artemis_builtins.batch.remarks import Translate
from artemis_hookspecs import MAX_ROUNDS, N_, HostAPI, Messages

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_LONGEST_CELL = 32_767
_CUT = " […]"
_LAST_ROW = 1_048_576
_LINE_HEIGHT, _TALLEST_ROW = 16, 409
# What XML cannot hold is written as _x001B_, and so text that looks like that is escaped too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

_SCRIPT_EXAMPLE = "- launch: editor\n- type: Hello\n- expect: {text: Hello}"
_NOTES = {
    "id": (N_("Required, and different for each case."), "TC-001"),
    "title": (N_("Required."), N_("Save a note")),
    "prompt": (
        N_("Required. What to do and what to check, in plain language."),
        N_("Save a note, open it again and check its text."),
    ),
    "mode": (N_("One of: {modes}. Blank means flash."), "flash"),
    "device": (N_("Blank means the default device."), "android:emulator-5554"),
    "plugins": (N_("Ids of enabled packages, separated by commas."), "files, http"),
    "rounds": (N_("How often to run the case, from 1 to 100. Blank means 1."), "3"),
    **{
        column.key: (N_("Optional. Shown to reviewers; never sent to a model."), "")
        for column in ORIGINAL
    },
}


def fitted(text: str) -> str:
    """As much of a text as a cell holds, with a mark if that is not all."""
    if len(text) * 7 <= _LONGEST_CELL or _stored_length(text) <= _LONGEST_CELL:
        return text
    text = text[:_LONGEST_CELL]
    while (excess := _stored_length(text + _CUT) - _LONGEST_CELL) > 0:
        text = text[: -max(1, excess // 7)]
    return text + _CUT


def _stored_length(text: str) -> int:
    return len(_escaped(text).encode("utf-16-le")) // 2


def _escaped(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def workbook(host: HostAPI, language: str, cases: Sequence[Any] = ()) -> bytes:
    """Each case has an attribute for each of the template's columns, and `labels`."""
    from openpyxl import Workbook

    _ = host.get(Messages).translations(language).gettext
    layout, book = Layout.of(host), Workbook(write_only=True)
    book.properties.creator = NOTES_HEADING
    _write_cases(_Sheet(book, _("Test cases")), layout, language, cases, _)
    _write_notes(_Sheet(book, _("How to fill in")), layout, language, _)
    book.save(content := io.BytesIO())
    return content.getvalue()


class _Sheet:
    def __init__(self, book: Any, title: str) -> None:
        from openpyxl.styles import Alignment, Border, Side

        self.sheet = book.create_sheet(title)
        self.sheet.page_setup.orientation = "landscape"
        self.sheet.page_setup.fitToHeight = 0
        self.sheet.sheet_properties.pageSetUpPr.fitToPage = True
        self._wrapped = Alignment(wrap_text=True, vertical="top")
        self._ruled = Border(bottom=Side("thin", "DFE2E9"))
        self._widths: list[int] = []
        self._rows = 0

    def column(self, letter: str, width: int, number_format: str = "@") -> None:
        """The format `@` keeps whatever is typed later, such as 007 or 1-2, as text."""
        self._widths.append(width)
        column = self.sheet.column_dimensions[letter]
        column.width, column.number_format, column.alignment = width, number_format, self._wrapped

    def append(self, cells: Sequence[Any], height: float) -> None:
        self._rows += 1
        self.sheet.row_dimensions[self._rows].height = min(height, _TALLEST_ROW)
        self.sheet.append(cells)

    def append_texts(self, texts: Sequence[str]) -> None:
        """LibreOffice does not fit these rows to their text, so the height is estimated."""
        lines = max(map(_wrapped_lines, texts, self._widths))
        self.append(list(map(self.text, texts)), lines * _LINE_HEIGHT + 4)

    def text(self, text: str) -> Any:
        from openpyxl.cell import WriteOnlyCell

        cell = WriteOnlyCell(self.sheet, _escaped(text) or None)
        cell.data_type, cell.number_format, cell.alignment = "s", "@", self._wrapped
        cell.border = self._ruled
        return cell

    def header(self, text: str, colour: str) -> Any:
        from openpyxl.styles import Alignment, Font, PatternFill

        cell = self.text(text)
        cell.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        cell.fill = PatternFill("solid", fgColor=colour)
        cell.alignment = Alignment(vertical="center")
        return cell


def _wrapped_lines(text: str, width: int) -> int:
    # A Chinese character is three bytes and about two letters wide.
    lengths = ((len(line) + len(line.encode())) / 2 for line in text.split("\n"))
    return sum(1 + int(length * 1.1 // width) for length in lengths)


def _colour(column: Column) -> str:
    return "2F46BD" if column in REQUIRED else "2B6E4F" if column in ORIGINAL else "586074"


def _write_cases(
    page: _Sheet, layout: Layout, language: str, cases: Sequence[Any], _: Translate
) -> None:
    letters = {column: column_letter(at) for at, column in enumerate(layout.columns)}
    for column, letter in letters.items():
        page.column(letter, column.width, "General" if column.key == "rounds" else "@")
    cells = {column.key: f"{letter}2:{letter}{_LAST_ROW}" for column, letter in letters.items()}
    for key, rule in _rules(layout, language, _):
        rule.add(cells[key])
        page.sheet.data_validations.append(rule)
    page.sheet.freeze_panes = "A2"
    page.sheet.print_title_rows = "1:1"
    page.append([page.header(each.header(language), _colour(each)) for each in letters], 24)
    for case in cases:
        own = [getattr(case, column.key) for column in letters if column not in layout.labels]
        page.append_texts([*own, *(case.labels.get(each.chinese, "") for each in layout.labels)])


def _modes(layout: Layout, language: str) -> list[str]:
    return ["探索" if (mode, language) == ("explore", "zh") else mode for mode in layout.modes]


def _rules(layout: Layout, language: str, _: Translate) -> Iterator[tuple[str, Any]]:
    from openpyxl.worksheet.datavalidation import DataValidation

    # Several plugins may be named in one cell, so their list only makes suggestions.
    for key, options in (("mode", _modes(layout, language)), ("plugins", layout.packages)):
        # Excel calls a file with a longer list damaged.
        if 0 < len(listed := ",".join(options)) <= 255:
            rule = DataValidation("list", f'"{listed}"', allow_blank=True)
            rule.showErrorMessage, rule.error = key == "mode", _("Choose from the list.")
            yield key, rule
    rule = DataValidation("whole", "1", str(MAX_ROUNDS), allow_blank=True, operator="between")
    rule.showErrorMessage, rule.error = True, _(_NOTES["rounds"][0])
    yield "rounds", rule


def _write_notes(page: _Sheet, layout: Layout, language: str, _: Translate) -> None:
    from openpyxl.styles import Font

    for letter, width in zip("ABC", (18, 70, 46), strict=True):
        page.column(letter, width)
    page.sheet.sheet_view.showGridLines = False
    heading = page.header(f"{NOTES_HEADING} · {_('How to fill in')}", "FFFFFF")
    heading.font = Font(name="Calibri", size=15, bold=True)
    page.sheet.merged_cells.add("A1:C1")
    page.append([heading], 30)
    headers = (_("Column"), _("Meaning"), _("Example"))
    page.append([page.header(text, "586074") for text in headers], 24)
    modes = ", ".join(_modes(layout, language))
    rows = [
        (column.header(language), _(note).format(modes=modes), example and _(example))
        for column in layout.columns
        if column not in layout.labels
        for note, example in [_NOTES[column.key]]
    ]
    scripts = _(
        "With the mode script, the prompt holds the steps as YAML, as in a case file. The programs "
        "that `launch` may start come from the setting run.apps."
    )
    importing = _(
        "Write one case in each row of the first sheet. A file with any mistake is refused whole, "
        "and every mistake is listed. Check it on the console's Sheets page, or with the command."
    )
    rows += [
        (_("Scripts"), scripts, _SCRIPT_EXAMPLE),
        (_("Importing"), importing, "artemis batch check cases.xlsx\nartemis run cases.xlsx"),
    ]
    for row in rows:
        page.append_texts(row)
