"""The cases under one sheet's header, and the mistakes in its cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from textwrap import dedent

from attrs import evolve

from artemis_builtins.batch.columns import BY_HEADER, OPTIONAL, ORIGINAL, REQUIRED, Layout
from artemis_builtins.batch.grid import Grid, Row, column_letter, header_key, plain, tidy
from artemis_builtins.batch.remarks import SheetRemark, Translate, excerpt, locate
from artemis_builtins.batch.script_cells import looks_like_script, slip_in
from artemis_hookspecs import MAX_ROUNDS, Case, HostAPI, InputError, OriginalCase, hooks

_ORIGINAL_KEYS = tuple(column.key for column in ORIGINAL)
_ONLY_FOR_PEOPLE = ("title", *_ORIGINAL_KEYS)
_MAY_GO_ON = ("prompt", *_ORIGINAL_KEYS)
_MOST_STRAY_CELLS_NAMED = 3
_PLUGIN_ID = re.compile(r"[^\s,;、]+")
# Three zeros after a comma or a point may be a thousand.
_ROUNDS = re.compile(r"([0-9]{1,4})(?:[.,]0{0,2})?")
_UNPARSED = re.compile("not valid YAML|must be a list")
_Options = tuple[str, str, tuple[str, ...], int]


def _device(text: str) -> str:
    """`Android：AB12` is `android:AB12`; a serial keeps its case."""
    kind, colon, serial = (part.strip() for part in plain(text).partition(":"))
    if kind.casefold() in ("default", "none", "默认", "无", "-", "/"):
        return ""
    return (kind.casefold() if kind.casefold() in ("android", "desktop") else kind) + colon + serial


def named_columns(row: Row) -> int:
    return len({BY_HEADER.get(header_key(cell)) for cell in row.cells if cell} - {None})


def could_be_case(row: Row) -> bool:
    """It has the cells that a case needs, and is neither a header nor a cover's `Version: 2`."""
    texts = [text for text in map(tidy, row.cells) if text]
    return (
        len(texts) >= len(REQUIRED)
        and not texts[0].endswith((":", "："))
        and named_columns(row) < len(REQUIRED)
    )


class Book:
    """What all sheets of one file share."""

    def __init__(self, host: HostAPI, name: str, translate: Translate) -> None:
        self.host, self.name, self.translate = host, name, translate
        self.layout = Layout.of(host)
        self.modes = self.layout.mode_spellings()
        # Other runners may need what only the command line gives later, such as a model.
        runners = (each.value for each in host.collect(hooks.artemis_runners))
        self.script = next((runner for runner in runners if runner.mode == "script"), None)
        self.packages: dict[str, None] = {}  # Those that scripts call.
        self.cases: list[Case] = []
        self.errors: list[SheetRemark] = []
        self.warnings: list[SheetRemark] = []
        self.first_use: dict[str, tuple[str, int]] = {}


class Table:
    def __init__(self, book: Book, grid: Grid, header: Row) -> None:
        self._book, self._grid, self._header = book, grid, header
        self._at: dict[str, int] = {}
        self._errors: list[SheetRemark] = []
        self._correct_options: dict[tuple[str, ...], _Options] = {}
        self._read_header()
        self._labels = {it.key: it.chinese for it in book.layout.labels if it.key in self._at}
        # A column that the sheet lacks is read from the end of a row's padding.
        self._padding = [""] * (max(self._at.values(), default=0) + 1)
        self._required, self._optional, self._original = (
            itemgetter(*(self._at.get(column.key, -1) for column in columns))
            for columns in (REQUIRED, OPTIONAL, ORIGINAL)
        )

    def read(self) -> None:
        groups = list(self._rows_by_case())
        # Without the required columns it is some other sheet, and every row would be wrong too.
        if all(column.key in self._at for column in REQUIRED):
            self._check_unnamed_columns(groups)
            self._book.cases += map(self._case, groups)
        self._book.errors += sorted(self._errors, key=lambda e: (e.row, len(e.column), e.column))

    def _remark(self, message: str, row: Row, column: int) -> SheetRemark:
        return self._grid.remark(message, row, column, self._header.raw(column))

    def _error(self, message: str, row: Row, key: str) -> None:
        self._errors.append(self._remark(message, row, self._at[key]))

    def _read_header(self) -> None:
        _, layout = self._book.translate, self._book.layout
        for at in self._header.filled():
            column = layout.column(self._header.raw(at))
            if column is None:
                message = _(
                    "is not one of the template's columns; correct or delete it, name it in the "
                    "setting sheets.labels to keep it, or use `artemis batch convert`"
                )
            elif column.key in self._at:
                message = _("repeats column {column}; delete one of them").format(
                    column=column_letter(self._at[column.key])
                )
            elif column not in layout.columns:
                message = _(
                    "needs an enabled package that shows the original case; run "
                    "`artemis plugin enable task-review`, or delete the column"
                )
            else:
                self._at[column.key] = at
                continue
            self._errors.append(self._remark(message, self._header, at))
        for column in REQUIRED:
            if column.key not in self._at:
                message = _(
                    "lacks the column {column}; add it, or use `artemis batch convert` for "
                    "another tool's sheet"
                ).format(column=f"{column.chinese} ({column.english})")
                self._errors.append(self._grid.remark(message, self._header))

    def _rows_by_case(self) -> Iterator[list[Row]]:
        """A case is one row, or all the rows that its id's cell is merged over."""
        _, header, id_at = self._book.translate, self._header, self._at.get("id")
        group: list[Row] = []
        for row in self._grid.rows:
            if row is header:
                continue
            repeats_header = row.raw(id_at) == header.raw(id_at) and named_columns(row) > 2
            is_section = row.banner and id_at not in row.inherited
            is_above = row.number < header.number
            if is_above and row.text(self._at.get("prompt")) and could_be_case(row):
                message = _(
                    "looks like a case, but is above the header; move it below, or delete it: "
                    "{text}"
                )
                self._errors.append(self._grid.remark(message.format(text=row.excerpt()), row))
            elif is_above or is_section or repeats_header:
                message = _("was taken as a heading, not a case: {text}")
                self._book.warnings.append(
                    self._grid.remark(message.format(text=row.excerpt()), row)
                )
            elif group and id_at in row.inherited:
                group.append(row)
            elif row.text(id_at) or row.filled():
                if group:
                    yield group
                group = [row]
        if group:
            yield group

    def _check_unnamed_columns(self, groups: Sequence[Sequence[Row]]) -> None:
        _, named = self._book.translate, set(self._header.filled())
        first_unnamed = min(set(range(len(named) + 1)) - named)
        for row in (row for group in groups for row in group if len(row.cells) > first_unnamed):
            stray = (at for at in row.filled() if at not in named)
            for at in islice(stray, _MOST_STRAY_CELLS_NAMED):
                message = _("holds '{text}', but the column has no header; move or delete it")
                self._errors.append(
                    self._remark(message.format(text=excerpt(row.raw(at))), row, at)
                )

    def _case(self, rows: Sequence[Row]) -> Case:
        _, row = self._book.translate, rows[0]
        if self._grid.doubts:
            self._check_doubts(rows)
        cells = [*row.cells, *self._padding] if len(rows) == 1 else self._joined(rows)
        case_id, title, prompt = required = [*map(tidy, self._required(cells))]
        if not all(required) and len([*row.filled()]) == 1 and case_id:
            message = _(
                "stands alone; delete a heading or merge it across the row, or complete the case"
            )
            self._error(message, row, "id")
        elif not all(required):
            for column in (c for c, text in zip(REQUIRED, required, strict=True) if not text):
                self._error(_("is empty, but every case needs it"), row, column.key)
        self._check_unique(case_id, row)
        mode, device, plugins, rounds = self._options(self._optional(cells), row)
        if mode == "script":
            # Trimming only the first line would spoil the indentation of YAML.
            prompt = tidy(dedent(cells[self._at["prompt"]].replace("\r\n", "\n")))
        original = [*map(tidy, self._original(cells))]
        case = Case(
            case_id,
            title,
            prompt,
            mode=mode,
            device=device,
            plugins=plugins,
            rounds=rounds,
            original=OriginalCase(*original) if any(original) else None,
            labels={
                name: text
                for key, name in self._labels.items()
                if (text := tidy(cells[self._at[key]]))
            },
            origin=locate(self._book.name, self._grid.name, row.number),
        )
        if mode == "script" and prompt:
            self._check_script(case, row)
        elif prompt.startswith("- ") and looks_like_script(prompt):
            message = _("looks like a script but would go to a model; set the mode to script")
            self._book.warnings.append(self._remark(message, row, self._at["prompt"]))
        return case

    def _joined(self, rows: Sequence[Row]) -> list[str]:
        _, cells = self._book.translate, [*rows[0].cells, *self._padding]
        for row in rows[1:]:
            for key, at in self._at.items():
                if at in row.inherited or not row.text(at):
                    continue
                if key in _MAY_GO_ON or not tidy(cells[at]):
                    cells[at] += f"\n{row.raw(at)}"
                elif row.text(at) != tidy(cells[at]):
                    message = _("differs from row {row}, whose merged id it shares; unmerge the id")
                    self._error(message.format(row=rows[0].number), row, key)
        return cells

    def _check_doubts(self, rows: Sequence[Row]) -> None:
        for row in rows:
            doubts = self._grid.doubts.get(row.number, {})
            for key, at in self._at.items():
                if at in doubts:
                    for_people = key in _ONLY_FOR_PEOPLE or key in self._labels
                    kept = for_people and (row.number, at) not in self._grid.rounded
                    heard = self._book.warnings if kept else self._errors
                    heard.append(self._remark(f"'{excerpt(row.raw(at))}' {doubts[at]}", row, at))

    def _options(self, cells: tuple[str, ...], row: Row) -> _Options:
        """Most rows share their options, so each correct set is worked out once."""
        if options := self._correct_options.get(cells):
            return options
        known_errors = len(self._errors)
        mode, device, plugins, rounds = map(tidy, cells)
        packages = tuple(dict.fromkeys(_PLUGIN_ID.findall(plain(plugins))))
        options = self._mode(mode, row), _device(device), packages, self._rounds(rounds, row)
        if len(self._errors) == known_errors:
            self._correct_options[cells] = options
        return options

    def _check_unique(self, case_id: str, row: Row) -> None:
        _, here = self._book.translate, (self._grid.name, row.number)
        sheet, number = first = self._book.first_use.setdefault(case_id, here)
        if case_id and first != here:
            message = (
                _("'{id}' is also the id in row {row}")
                if sheet == self._grid.name
                else _("'{id}' is also the id in row {row} of sheet '{sheet}'")
            )
            self._error(message.format(id=excerpt(case_id), row=number, sheet=sheet), row, "id")

    def _mode(self, text: str, row: Row) -> str:
        _ = self._book.translate
        if mode := self._book.modes.get(plain(text).casefold()):
            return mode
        message = _("'{text}' is not a mode; use one of: {modes}")
        modes = ", ".join(self._book.layout.modes)
        self._error(message.format(text=excerpt(text), modes=modes), row, "mode")
        return text

    def _rounds(self, text: str, row: Row) -> int:
        _ = self._book.translate
        written = _ROUNDS.fullmatch(plain(text) or "1")
        if written and 1 <= int(written[1]) <= MAX_ROUNDS:
            return int(written[1])
        message = _("must be a whole number from 1 to {most}, not '{text}'")
        self._error(message.format(most=MAX_ROUNDS, text=excerpt(text)), row, "rounds")
        return 1

    def _check_script(self, case: Case, row: Row) -> None:
        if self._book.script is None:
            return
        try:
            ready = self._book.script.prepare(self._book.host, evolve(case, original=None))
            self._book.packages.update(dict.fromkeys(ready.plugins))
        except InputError as error:
            unparsed = all(_UNPARSED.search(problem.message) for problem in error.problems)
            if unparsed and (slip := slip_in(case.prompt)):
                self._error(self._book.translate(slip[0]).format(line=slip[1]), row, "prompt")
                return
            for problem in error.problems:
                inside = problem.where.removeprefix(case.origin).lstrip(": ")
                inside = re.sub(r"^prompt:(?=\d)", "line ", inside)
                self._error(f"{inside}: {problem.message}".removeprefix(": "), row, "prompt")
