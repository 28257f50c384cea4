"""The one pass that makes a section safe for every format, whoever wrote it."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

from attrs import evolve, fields

from artemis_builtins.report.wording import Wording
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Chart,
    Facts,
    FileRef,
    Image,
    Label,
    Missing,
    Section,
    Share,
    Table,
    Task,
    TaskColumn,
    Text,
    Tone,
)

# A spreadsheet's cell holds 32,767 UTF-16 units, and a character may take two.
LONGEST_TEXT = 16_000

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*m")
_CARRIAGE_RETURN = re.compile(r"\r\n?")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TONES = get_args(Tone)
_STYLES = get_args(fields(Text).style.type)

T = TypeVar("T")


class Cleaner:
    """Its methods raise `TypeError` or `ValueError` for what no format could draw."""

    def __init__(self, words: Wording) -> None:
        self._words = words

    def text(self, value: object) -> str:
        if type(value) is str and len(value) <= LONGEST_TEXT and value.isprintable():
            return value
        # Joining drops a subclass such as Markup, which templates would not escape.
        text = "".join([str(value), ""])
        colour_codes = 0
        if _UNPRINTABLE.search(text):
            text, colour_codes = _COLOUR_CODE.subn("", _CARRIAGE_RETURN.sub("\n", text))
            text = _UNPRINTABLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)
        text = self._words.shortened(text, LONGEST_TEXT)
        if colour_codes:
            text += " " + self._words.gettext("[colour codes removed]")
        return text

    def section(self, section: object) -> Section:
        if not isinstance(section, Section):
            raise TypeError(f"expected a Section, not {type(section).__name__}")
        blocks = [self._block(block) for block in section.blocks]
        return Section(self.text(section.id), self.text(section.title), blocks)

    def own(self, sections: list[Section]) -> list[Section]:
        """For the host's sections, whose shape is sound and whose text is nearly always clean."""
        texts = _texts(sections)
        short = max(map(len, texts)) <= LONGEST_TEXT
        if short and "".join(texts).replace("\n", "").isprintable():
            return sections
        return [self.section(section) for section in sections]

    def task(self, task: Task) -> Task:
        texts = {
            "case_id": task.case_id,
            "title": task.title,
            "reason": task.reason,
            "mode": task.mode,
        }
        if self.text(whole := "".join(texts.values())) is whole:
            return task
        cleaned: dict[str, Any] = {name: self.text(text) for name, text in texts.items()}
        return evolve(task, **cleaned)

    def column(self, column: object) -> TaskColumn:
        if not isinstance(column, TaskColumn):
            raise TypeError(f"expected a TaskColumn, not {type(column).__name__}")
        values = {task_id: self.text(value) for task_id, value in column.values.items()}
        return TaskColumn(self.text(column.group), self.text(column.label), values)

    def _block(self, block: object) -> Block:
        match block:
            case Text():
                return self._paragraph(block)
            case Facts():
                return self._facts(block)
            case Table():
                return self._table(block)
            case Chart():
                return Chart([self._share(share) for share in block.shares])
            case BeforeAfter():
                return BeforeAfter(self._picture(block.before), self._picture(block.after))
            case Image() | Missing():
                return self._picture(block)
            case FileRef():
                name = self.text(block.name)
                texts = self.text(block.sha256), self.text(block.evidence_id)
                return self._absent(name, block.path) or FileRef(name, Path(block.path), *texts)
        raise TypeError(f"expected a block such as Text or Facts, not {type(block).__name__}")

    def _paragraph(self, block: Text) -> Text:
        text, style = self.text(block.text), _one_of(block.style, _STYLES)
        tone, step = _one_of(block.tone, _TONES), int(block.step)
        if text is block.text and step is block.step and type(block) is Text:
            return block
        return Text(text, style, tone, step)

    def _cell(self, value: object) -> str | Label:
        if isinstance(value, Label):
            return Label(self.text(value.text), _tone(value.tone), self.text(value.task_id))
        return self.text(value)

    def _facts(self, facts: Facts) -> Facts:
        items: dict[str, str | Label] = {}
        for raw_name, value in facts.items.items():
            name = self.text(raw_name)
            while name in items:  # Cleaning made two names alike; both values must stay.
                name += " "
            items[name] = self._cell(value)
        return Facts(items)

    def _table(self, table: Table) -> Table:
        headers = [self.text(header) for header in _cells(table.headers)]
        rows = [[self._cell(cell) for cell in _cells(row)] for row in table.rows]
        widths = [float(width) for width in table.widths]
        if not headers or any(len(row) != len(headers) for row in rows):
            raise ValueError("a Table needs headers, and in every row one cell for each header")
        if widths and (len(widths) != len(headers) or not all(0 < w < 1e9 for w in widths)):
            raise ValueError("a Table's widths must be one positive number for each header")
        return Table(headers, rows, widths)

    def _share(self, share: Share) -> Share:
        if not isinstance(share.count, int) or share.count < 0:
            raise ValueError(f"a Share's count must be a whole number from 0, not {share.count!r}")
        return Share(self.text(share.label), share.count, _tone(share.tone))

    def _picture(self, picture: object) -> Image | Missing:
        if isinstance(picture, Missing):
            return Missing(self.text(picture.reason), bool(picture.usual))
        if not isinstance(picture, Image):
            raise TypeError(f"expected an Image or Missing, not {type(picture).__name__}")
        caption = self.text(picture.caption)
        return self._absent(caption, picture.path) or evolve(
            picture,
            path=Path(picture.path),
            caption=caption,
            evidence_id=self.text(picture.evidence_id),
            # A mark outside the picture would land on whatever is drawn beside it.
            marks=[(x, y) for x, y in picture.marks if 0 <= x <= 1 and 0 <= y <= 1],
        )

    def _absent(self, name: str, path: Path) -> Missing | None:
        if Path(path).is_file():
            return None
        reason = self._words.gettext("{name}: the file is missing.")
        return Missing(self.text(reason.format(name=name or Path(path).name)))


def _texts(sections: Iterable[Section]) -> list[str]:
    texts = [""]
    for section in sections:
        texts.append(section.title)
        for block in section.blocks:
            _add_texts(block, texts)
    return texts


def _add_texts(block: Block, texts: list[str]) -> None:
    if isinstance(block, Text):
        texts.append(block.text)
    elif isinstance(block, Table):
        texts += block.headers
        texts += map(str, chain.from_iterable(block.rows))
    elif isinstance(block, Facts):
        texts += block.items
        texts += map(str, block.items.values())
    elif isinstance(block, Image):
        texts.append(block.caption)
    elif isinstance(block, FileRef):
        texts.append(block.name)
    elif isinstance(block, Missing):
        texts.append(block.reason)
    elif isinstance(block, BeforeAfter):
        _add_texts(block.before, texts)
        _add_texts(block.after, texts)
    else:
        texts += (share.label for share in block.shares)


def _cells(row: Iterable[Any]) -> Iterable[Any]:
    if isinstance(row, str):
        raise TypeError("a Table's headers and rows are lists of cells, not text")
    return row


def _tone(tone: Tone) -> Tone:
    return _one_of(tone, _TONES)


def _one_of(value: T, choices: Sequence[T]) -> T:
    if value not in choices:
        raise ValueError(f"{value!r} is not one of: {', '.join(map(str, choices))}")
    return value
