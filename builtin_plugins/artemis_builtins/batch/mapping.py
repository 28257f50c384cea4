"""Chooses which column of another tool's sheet stands for which field."""

from collections.abc import Mapping, Sequence

from attrs import field, frozen

from artemis_builtins.batch.columns import OPTIONAL
from artemis_builtins.batch.grid import (
    HEADER_SEARCH_ROWS,
    Grid,
    Row,
    column_letter,
    find_header,
    header_key,
)
from artemis_builtins.batch.remarks import Translate, Unreadable, excerpt
from artemis_builtins.batch.synonyms import FIELDS, SYNONYMS, recognised


@frozen
class Choice:
    """What the user set. A column is a header, a letter, a position from 1, or "" for none."""

    sheet: str | None = None
    header_row: int | None = None
    columns: Mapping[str, str | int] = field(factory=dict)


@frozen
class SheetColumn:
    position: int
    letter: str
    header: str


@frozen
class SheetMapping:
    """How one sheet was read. `fields` holds the column of each field that has one."""

    sheet: str
    used: bool
    header_row: int
    columns: Sequence[SheetColumn]
    fields: Mapping[str, SheetColumn]
    labels: Sequence[SheetColumn] = ()
    """The columns that the setting `sheets.labels` keeps."""

    def at(self, name: str) -> int | None:
        return self.fields[name].position - 1 if name in self.fields else None


def choose(grid: Grid, choice: Choice | None, _: Translate) -> SheetMapping:
    """With no choice, the sheet was left out. With no sheet in it, it is used if it has cases."""
    header = _header(grid, choice or Choice(), _)
    body = [row for row in grid.rows if row.number > header.number]
    in_use = {at for row in body for at in row.filled()}
    columns = {
        at: SheetColumn(at + 1, column_letter(at), excerpt(header.text(at)))
        for at in sorted({*header.filled(), *in_use})
    }
    wanted = choice.columns if choice else {}
    given = {name: _find(column, columns, header) for name, column in wanted.items() if column}
    if choice and (missing := [str(wanted[name]) for name, at in given.items() if at is None]):
        # A mapping for the whole file need not fit its cover page.
        if choice.sheet is not None:
            raise Unreadable(missing_columns(missing, list(columns.values()), _), grid.name)
        choice = None
    chosen = {name: at for name, at in given.items() if at is not None}
    fields = _guess(header, body, chosen, [name for name in FIELDS if name not in wanted])
    has_cases = len(fields) > 1 and bool(fields.keys() & {"title", "steps", "prompt"})
    used = choice is not None and (
        choice.sheet is not None or ((has_cases or bool(chosen)) and not grid.hidden)
    )
    by_field = {name: columns[fields[name]] for name in FIELDS if name in fields}
    return SheetMapping(grid.name, used, header.number, list(columns.values()), by_field)


def missing_columns(names: Sequence[str], columns: Sequence[SheetColumn], _: Translate) -> str:
    known = ", ".join(f"{each.letter} {each.header}".strip() for each in columns)
    message = _("has no column '{name}'; its columns are: {columns}")
    return message.format(name=excerpt("', '".join(names)), columns=excerpt(known, 400))


def _header(grid: Grid, choice: Choice, _: Translate) -> Row:
    if choice.header_row is not None:
        # Row 0, or an empty one, says that the sheet has no header.
        rows = (row for row in grid.rows if row.number == choice.header_row)
        return next(rows, Row(choice.header_row, []))
    named = {header_key(name) for name in choice.columns.values() if isinstance(name, str)} - {""}

    def score(row: Row) -> int:
        return recognised(row) + 2 * len(named.intersection(map(header_key, row.cells)))

    top = grid.rows[:HEADER_SEARCH_ROWS]
    return find_header(top, score) or next((row for row in top if len(row.filled()) > 1), top[0])


def _find(wanted: str | int, columns: Mapping[int, SheetColumn], header: Row) -> int | None:
    if isinstance(wanted, int):
        return wanted - 1 if wanted - 1 in columns else None
    matches = (
        *(at for at in columns if header.text(at) == wanted),
        *(at for at in columns if header_key(header.raw(at)) == (header_key(wanted) or None)),
        *(at for at, column in columns.items() if column.letter == wanted.upper()),
    )
    return matches[0] if matches else None


def _guess(
    header: Row, body: Sequence[Row], chosen: Mapping[str, int], names: Sequence[str]
) -> dict[str, int]:
    fields = dict(chosen)
    keys = {at: header_key(header.raw(at)) for at in header.filled()}

    def unlikely(name: str, at: int) -> bool:
        """Of several columns, an empty one holds no ids and one of numbers holds no steps."""
        texts = filter(None, (row.text(at) for row in body))
        if name == "id":
            return not any(texts)
        return name == "steps" and {text.isdecimal() for text in texts} == {True}

    for name in names:
        # Elsewhere "执行模式" means manual or automated, and "Device" a model of phone.
        if name in (column.key for column in OPTIONAL) and "prompt" not in fields:
            continue
        ranked = [
            (unlikely(name, at), SYNONYMS[name].index(key), at)
            for at, key in keys.items()
            if key in SYNONYMS[name] and at not in fields.values()
        ]
        if ranked:
            fields[name] = min(ranked)[2]
    return fields
