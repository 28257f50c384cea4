"""Turns sheets in the template's layout into cases, and finds every mistake in them."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from artemis_builtins.batch.columns import BY_HEADER
from artemis_builtins.batch.files import read_grids
from artemis_builtins.batch.grid import Row, find_header, header_key
from artemis_builtins.batch.remarks import SheetRemark, Translate, Unreadable, excerpt
from artemis_builtins.batch.table import Book, Table, could_be_case, named_columns
from artemis_hookspecs import ArtemisError, Case, HostAPI, hooks

NOTES_HEADING = "ARTEMIS Host"
_CLOSING_NOTES = 2
_NEED_A_MODEL = ("flash", "pro", "explore")


@frozen
class SheetCheck:
    """With any error there are no cases. A warning does not stop the import."""

    cases: Sequence[Case]
    errors: Sequence[SheetRemark]
    warnings: Sequence[SheetRemark]


def check(host: HostAPI, name: str, content: bytes, _: Translate = str) -> SheetCheck:
    try:
        grids = read_grids(name, content, _)
    except Unreadable as error:
        return SheetCheck([], [error.remark], [])
    book = Book(host, name, _)
    found = False
    for grid in grids:
        if not grid.rows:
            continue
        header = find_header(grid.rows, named_columns)
        if grid.hidden and header and any(map(could_be_case, grid.rows)):
            found = True
            message = _("is hidden but holds cases; unhide it to run them, or delete it")
            book.errors.append(grid.remark(message))
        elif grid.hidden:
            book.warnings.append(grid.remark(_("is hidden, so it was not read")))
        elif header:
            found = True
            Table(book, grid, header).read()
        elif row := next(filter(could_be_case, rows := _without_notes(grid.rows)), None):
            message = _(
                "looks like a case, but the sheet has no header row; copy the header to its top, "
                "or hide the sheet if it holds no cases: {text}"
            )
            book.errors.append(grid.remark(message.format(text=row.excerpt()), row))
        elif rows:
            book.warnings.append(grid.remark(_("has no header row, so it was not read")))
    if not found:
        message = _(
            "has no header row with 用例编号, 用例标题 and 任务提示词 (Case ID, Title, Prompt). "
            "Start from `artemis batch template`, or turn another tool's sheet into one with "
            "`artemis batch convert`"
        )
        return SheetCheck([], [SheetRemark("", None, "", "", message)], [])
    if book.errors:
        return SheetCheck([], book.errors, book.warnings)
    advice = [SheetRemark("", None, "", "", text) for text in _obstacles(book)]
    return SheetCheck(book.cases, [], [*book.warnings, *advice])


def _obstacles(book: Book) -> Iterator[str]:
    """What would stop a correct sheet from running on this host today."""
    host, cases, layout, _ = book.host, book.cases, book.layout, book.translate
    if not cases:
        yield _("has no cases below its header")
    for mode in sorted({case.mode for case in cases} - layout.runnable):
        yield _("no installed extension runs the mode '{mode}'; running needs one").format(
            mode=mode
        )
    if prompt := next(
        (it for it in cases if it.mode in _NEED_A_MODEL and it.mode in layout.runnable), None
    ):
        try:
            if host.first(hooks.artemis_model, host, evolve(prompt, original=None)) is None:
                yield _("its prompts need a model; set model.name in Settings, or give --model")
        except ArtemisError as error:
            yield str(error)
    for package in dict.fromkeys(it for case in cases for it in case.plugins) | book.packages:
        if package not in layout.packages:
            message = _("the package '{package}' is not enabled; enable it before running")
            yield message.format(package=excerpt(package))


def _without_notes(rows: Sequence[Row]) -> Sequence[Row]:
    """The template's notes are a heading, a row for each column, and a few closing rows."""
    if rows[0].raw(0).startswith(NOTES_HEADING):
        columns = [at for at, row in enumerate(rows) if header_key(row.raw(0)) in BY_HEADER]
        if columns:
            return rows[columns[-1] + 1 + _CLOSING_NOTES :]
    return rows
