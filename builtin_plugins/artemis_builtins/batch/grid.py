"""A sheet as rows of text, whichever kind of file it came from."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

from attrs import field, frozen

from artemis_builtins.batch.remarks import SheetRemark, excerpt
from artemis_hookspecs import N_

MAX_ROWS = 200_000
HEADER_SEARCH_ROWS = 50
SPRAWLING = N_(
    "is too large to read. If Ctrl+End goes far beyond the cases, delete the stray cell "
    "there; otherwise split the file"
)

# Pasting from a web page leaves zero-width characters, which `str.strip` does not count as space.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u2060\ufeff"
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|【[^【】]*】")
_PUNCTUATION = re.compile(r"[^\w#]|_")


class Row(NamedTuple):
    """A row that holds something. `number` counts from 1 and columns from 0."""

    number: int
    cells: Sequence[str]
    inherited: frozenset[int] = frozenset()
    """The columns whose text belongs to a merged cell that starts in an earlier row."""
    banner: bool = False
    """Whether all that it holds is one cell merged across columns, as a heading is."""

    def raw(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def text(self, column: int | None) -> str:
        return tidy(self.raw(column))

    def filled(self) -> list[int]:
        """The columns in which this row has text of its own."""
        cells = enumerate(self.cells)
        return [at for at, cell in cells if cell.strip(_BLANKS) and at not in self.inherited]

    def excerpt(self) -> str:
        return excerpt(" | ".join(self.text(column)[:100] for column in self.filled()[:4]))


@frozen
class Grid:
    name: str
    rows: Sequence[Row]
    hidden: bool = False
    doubts: Mapping[int, Mapping[int, str]] = field(factory=dict)
    """By row and column, why a cell's text may not be what its author meant."""
    rounded: Set[tuple[int, int]] = frozenset()
    """The row and column of each doubtful number that is too long to have kept its digits."""

    def remark(
        self, message: str, row: Row | None = None, column: int | None = None, header: str = ""
    ) -> SheetRemark:
        letter = "" if column is None else column_letter(column)
        return SheetRemark(self.name, row and row.number, letter, excerpt(header, 30), message)


def tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip(_BLANKS)


def plain(text: str) -> str:
    """Full-width letters, digits and punctuation as their ordinary forms."""
    return unicodedata.normalize("NFKC", text)


def header_key(text: str) -> str:
    """A header without what people vary: case, width, spaces, stars and notes in brackets."""
    folded = plain(text[:100]).casefold()
    return _PUNCTUATION.sub("", _ASIDE.sub("", folded)) or _PUNCTUATION.sub("", folded)


def find_header(rows: Sequence[Row], score: Callable[[Row], int]) -> Row | None:
    """The first of the top rows that names the most columns, if it names at least two."""
    best = max(rows[:HEADER_SEARCH_ROWS], key=score, default=None)
    return best if best is not None and score(best) >= 2 else None


def column_letter(column: int) -> str:
    before, last = divmod(column, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)
