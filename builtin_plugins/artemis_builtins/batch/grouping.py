"""Sorts the rows of another tool's sheet into cases, their further steps, and what is no case."""

import re
from collections.abc import Iterator

from artemis_builtins.batch.grid import Grid, Row, header_key
from artemis_builtins.batch.mapping import SheetMapping
from artemis_builtins.batch.remarks import SheetRemark, Translate
from artemis_builtins.batch.synonyms import SERIAL_NUMBERS, recognised

_CONTENT = ("description", "preconditions", "steps", "data", "expected", "prompt")
_NOT_TESTS = ("precondition", "testset", "testplan", "testexecution")
_SECTION_TITLE = re.compile(
    r"[一二三四五六七八九十]+[、.．].*|第.{1,3}(章|节|部分).*|【[^】]*】|.*模块"
)
_TOTALS = re.compile(r"(用例)?([合总總小共][计計]|[总總][数數]|汇总|统计)|(grand|sub)?totals?|sum")
_FIGURE = re.compile(r"共?\s*[\d.,]+\s*(%|[条條个個项項]|cases?|tests?)?|=.*")


class Grouping:
    """Every row but the header ends up in one of `cases` or in `skipped`."""

    def __init__(self, grid: Grid, mapping: SheetMapping, translate: Translate) -> None:
        self.grid, self.mapping, self._translate = grid, mapping, translate
        self.cases: list[list[Row]] = []
        self.skipped: list[SheetRemark] = []
        self.shared_preconditions: dict[str, str] = {}
        self._at = {name: column.position - 1 for name, column in mapping.fields.items()}
        self._headers = {name: column.header for name, column in mapping.fields.items()}
        self._body = [row for row in grid.rows if row.number > mapping.header_row]
        self._has_ids = any(self.text(row, "id") for row in self._body)
        self._ids_count_rows = header_key(self._headers.get("id", "")) in SERIAL_NUMBERS
        self._sort()

    def text(self, row: Row, name: str) -> str:
        return row.text(self._at.get(name))

    def own(self, rows: list[Row], name: str) -> Iterator[str]:
        """A field's text in each row, giving a merged cell's only once."""
        for row in rows:
            merged = row is not rows[0] and self._at.get(name) in row.inherited
            yield "" if merged else self.text(row, name)

    def _sort(self) -> None:
        current: list[Row] | None = None
        for row in self.grid.rows:
            if row.number == self.mapping.header_row:
                continue
            if reason := self._not_a_case(row):
                self.skipped.append(self.grid.remark(f"{reason}: {row.excerpt()}", row))
                # A page break's header may stand between two steps.
                if current and not (self._is_header(row) or self._continues(current[0], row)):
                    current = None
            elif current and self._continues(current[0], row):
                current.append(row)
            else:
                self.cases.append(current := [row])

    def _is_header(self, row: Row) -> bool:
        alike = sum(self.text(row, name) == header for name, header in self._headers.items())
        return alike >= min(2, len(self._headers)) and (alike > 2 or recognised(row) >= alike > 0)

    def _not_a_case(self, row: Row) -> str:
        _, title = self._translate, self.text(row, "title")
        if row.number < self.mapping.header_row:
            return _("above the header")
        if self._is_header(row):
            return _("the header again")
        if (kind := header_key(self.text(row, "kind"))) in _NOT_TESTS:
            if kind == "precondition" and (key := self.text(row, "id")):
                self.shared_preconditions[key] = self.text(row, "description") or title
            return _("of the type '{kind}', not a test").format(kind=self.text(row, "kind"))
        filled = row.filled()
        content = [self._at[name] for name in _CONTENT if name in self._at]
        if filled and filled[0] not in content and _is_totals(row, filled):
            return _("a row of totals")
        if any(at in content for at in filled):
            # A step's cell may be merged with its neighbour; a heading starts at the left edge.
            starts_left = filled[0] == self.mapping.columns[0].position - 1
            return _("a section heading") if row.banner and starts_left else ""
        if self._at.get("title") not in filled:
            shares_content = self.text(row, "id") and any(at in row.inherited for at in content)
            if shares_content and self._at.get("id") in filled:
                return ""
            return _("a section heading") if len(filled) == 1 else _("no title or steps")
        alone = len(filled) == 1 and not self.text(row, "id")
        if alone and (row.banner or self._has_ids or _SECTION_TITLE.fullmatch(title[:100])):
            return _("a section heading")
        return ""

    def _continues(self, first: Row, row: Row) -> bool:
        case_id, title = self.text(row, "id"), self.text(row, "title")
        if title and title != self.text(first, "title"):
            return False
        if self._has_ids and not self._ids_count_rows:
            return case_id in ("", self.text(first, "id"))
        if not title:
            return "title" in self._at or (
                self._has_ids and case_id in ("", self.text(first, "id"))
            )
        # With no ids to go by, the same title may well be another case, as in another module.
        step = self.text(row, "step_number")
        return (
            self._at["title"] in row.inherited
            or (step.isdecimal() and step.lstrip("0") not in ("", "1"))
            or (self._has_ids and case_id in ("", self.text(first, "id")))
        )


def _is_totals(row: Row, filled: list[int]) -> bool:
    label, *figures = filled
    return bool(figures and _TOTALS.fullmatch(header_key(row.raw(label)))) and all(
        _FIGURE.fullmatch(row.text(at)[:100]) for at in figures
    )
