"""Turns another tool's sheets into rows of the template, accounting for every row."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import evolve, frozen

from artemis_builtins.batch import prompts
from artemis_builtins.batch.columns import OPTIONAL, ORIGINAL, Layout
from artemis_builtins.batch.files import read_grids
from artemis_builtins.batch.grid import Grid, Row, plain
from artemis_builtins.batch.grouping import Grouping
from artemis_builtins.batch.mapping import Choice, SheetMapping, choose, missing_columns
from artemis_builtins.batch.remarks import SheetRemark, Translate, Unreadable, excerpt
from artemis_builtins.batch.writing import fitted
from artemis_hookspecs import HostAPI

_DITTO = re.compile(
    r"^(\d+\. )?(同上|同前|same as above|ditto)[。.]?$", re.IGNORECASE | re.MULTILINE
)


@frozen
class ConvertedCase:
    """A row of the template, and the sheet and rows that it was made from."""

    id: str
    title: str
    prompt: str
    mode: str
    device: str
    plugins: str
    rounds: str
    preconditions: str
    steps: str
    expected: str
    labels: Mapping[str, str]
    sheet: str
    rows: Sequence[int]


@frozen
class SheetConversion:
    """With any error there are no cases. `skipped` holds each row or sheet that is in no case."""

    cases: Sequence[ConvertedCase]
    mappings: Sequence[SheetMapping]
    skipped: Sequence[SheetRemark]
    warnings: Sequence[SheetRemark]
    errors: Sequence[SheetRemark]


def convert(
    host: HostAPI, name: str, content: bytes, choices: Sequence[Choice], _: Translate = str
) -> SheetConversion:
    mappings: list[SheetMapping] = []
    try:
        grids = [grid for grid in read_grids(name, content, _) if grid.rows]
        by_sheet = {choice.sheet: choice for choice in choices}
        mappings = [choose(g, by_sheet.get(g.name, by_sheet.get(None)), _) for g in grids]
        _check_choices(choices, mappings, _)
    except Unreadable as error:
        return SheetConversion([], mappings, [], [], [error.remark])
    layout = Layout.of(host)
    mappings = [
        evolve(it, labels=[each for each in it.columns if layout.label(each.header)])
        for it in mappings
    ]
    groupings: list[Grouping] = []
    skipped: list[SheetRemark] = []
    for grid, mapping in zip(grids, mappings, strict=True):
        if mapping.used:
            groupings.append(Grouping(grid, mapping, _))
            skipped += groupings[-1].skipped
        else:
            skipped.append(_left_out(grid, _))
    builder = _Builder(groupings, layout, _)
    cases = [builder.case(grouping, rows) for grouping in groupings for rows in grouping.cases]
    if builder.errors:
        return SheetConversion([], mappings, [], [], builder.errors)
    if builder.has_originals and not layout.with_original:
        message = _("gets no columns for the original case; enable task-review first to keep it")
        builder.warnings.append(SheetRemark("", None, "", "", message))
    return SheetConversion(cases, mappings, skipped, builder.warnings, [])


def _check_choices(
    choices: Sequence[Choice], mappings: Sequence[SheetMapping], _: Translate
) -> None:
    names = [mapping.sheet for mapping in mappings]
    for choice in choices:
        if choice.sheet is not None and choice.sheet not in names:
            message = _("has no sheet '{name}' with anything in it; its sheets are: {sheets}")
            raise Unreadable(message.format(name=excerpt(choice.sheet), sheets=", ".join(names)))
    used = [mapping for mapping in mappings if mapping.used]
    if not mappings:
        raise Unreadable(_("is an empty file; save or export it again"))
    widest = max(mappings, key=lambda mapping: len(mapping.columns))
    if not used:
        wanted = {name: column for each in choices for name, column in each.columns.items()}
        if missing := [str(c) for name, c in wanted.items() if c and name not in widest.fields]:
            raise Unreadable(missing_columns(missing, widest.columns, _), widest.sheet)
    for mapping in used or [widest]:
        if not (mapping.used and mapping.fields.keys() & {"title", "steps", "prompt"}):
            message = _(
                "no column was chosen for the title or the steps. Set the mapping, as with "
                "`--map title=B --map steps=C`. The columns are: {columns}"
            )
            known = ", ".join(f"{each.letter} {each.header}".strip() for each in mapping.columns)
            raise Unreadable(message.format(columns=excerpt(known, 400)), mapping.sheet)


def _left_out(grid: Grid, _: Translate) -> SheetRemark:
    message = (
        _("the whole sheet, which is hidden: {text}")
        if grid.hidden
        else _("the whole sheet, which was not chosen or has no case columns: {text}")
    )
    return grid.remark(message.format(text=grid.rows[0].excerpt()))


class _Builder:
    def __init__(self, groupings: Sequence[Grouping], layout: Layout, translate: Translate) -> None:
        self.warnings: list[SheetRemark] = []
        self.errors: list[SheetRemark] = []
        self.has_originals = False
        self._layout, self._translate = layout, translate
        self._modes = layout.mode_spellings()
        self._written = {each.text(rows[0], "id") for each in groupings for rows in each.cases}
        self._uses: Counter[str] = Counter()

    def case(self, source: Grouping, rows: list[Row]) -> ConvertedCase:
        _, first = self._translate, rows[0]

        def once(name: str) -> str:
            """A field that some tools repeat on every step's row."""
            return "\n".join(dict.fromkeys(filter(None, source.own(rows, name))))

        def warn(message: str, name: str) -> None:
            column = source.mapping.fields.get(name)
            at, header = source.mapping.at(name), column.header if column else ""
            self.warnings.append(source.grid.remark(message, first, at, header))

        parts = prompts.join_steps(
            {
                name: list(map(prompts.readable, source.own(rows, name)))
                for name in ("steps", "data", "expected")
            }
        )
        parts["description"] = once("description")
        parts["preconditions"] = _resolved(once("preconditions"), source)
        case_id, title = self._unique(source.text(first, "id")), source.text(first, "title")
        prompt = "\n".join(filter(None, source.own(rows, "prompt")))
        if not prompt:
            prompt = prompts.compose(title, parts) or case_id
            if not parts["steps"]:
                warn(_("has no steps; complete its prompt before running"), "steps")
        elif not self._layout.with_original and any(parts[each.key] for each in ORIGINAL):
            warn(_("has a prompt, so its original case is left out; enable task-review"), "prompt")
        if _DITTO.search(prompt):
            warn(_("says 'same as above'; write it out in the prompt before running"), "steps")
        self.has_originals |= any(parts[each.key] for each in ORIGINAL)
        if case_id != (written := source.text(first, "id")) and written:
            warn(_("repeats an earlier id, so it became '{id}'").format(id=excerpt(case_id)), "id")
        if not title:
            title = excerpt(parts["description"] or parts["steps"] or prompt)
            warn(_("has no title, so it became '{title}'").format(title=title), "title")
        for row in rows:
            doubts = source.grid.doubts.get(row.number, {})
            for column in source.mapping.fields.values() if doubts else ():
                if (at := column.position - 1) in doubts:
                    message = f"'{excerpt(row.raw(at))}' {doubts[at]}"
                    heard = (
                        self.errors if (row.number, at) in source.grid.rounded else self.warnings
                    )
                    heard.append(source.grid.remark(message, row, at, column.header))
        labels = {}
        for each in source.mapping.labels:
            texts = dict.fromkeys(filter(None, (row.text(each.position - 1) for row in rows)))
            if texts and (label := self._layout.label(each.header)):
                labels[label.chinese] = fitted("\n".join(texts))
        if plain(mode := once("mode")).casefold() not in self._modes:
            message = _("'{text}' is not a mode; use one of: {modes}")
            warn(message.format(text=excerpt(mode), modes=", ".join(self._layout.modes)), "mode")
        cells = {
            "id": case_id,
            "title": title,
            "prompt": prompt,
            **{column.key: once(column.key) for column in OPTIONAL},
            **{c.key: parts[c.key] if self._layout.with_original else "" for c in ORIGINAL},
        }
        for name, text in cells.items():
            cells[name] = fitted(text)
            if cells[name] != text:
                warn(_("is longer than a cell can hold, so its end was cut off"), name)
        numbers = [row.number for row in rows]
        return ConvertedCase(**cells, labels=labels, sheet=source.grid.name, rows=numbers)

    def _unique(self, written: str) -> str:
        """Only the first case keeps an id, and a made-up one is never that of another case."""
        while True:
            self._uses[written] += 1
            count = self._uses[written]
            if written and count == 1:
                return written
            made = f"{written}-{count}" if written else f"CASE-{count:03}"
            if made not in self._written:
                self._written.add(made)
                return made


def _resolved(preconditions: str, source: Grouping) -> str:
    """Xray gives a precondition a row of its own, and a test lists such rows' ids."""
    keys = re.split(r"[;,] *", preconditions)
    if all(key in source.shared_preconditions for key in keys):
        return "\n".join(source.shared_preconditions[key] for key in keys)
    return preconditions
