"""The report's blocks as lines of text."""

from collections.abc import Iterator
from typing import assert_never

from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Chart,
    Facts,
    FileRef,
    Image,
    Missing,
    Section,
    Table,
    Text,
)


def section_lines(section: Section) -> Iterator[str]:
    yield f"== {section.title} =="
    for block in section.blocks:
        yield from _lines(block)
    yield ""


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Text():
            yield f"-- {block.text}" if block.style == "heading" else block.text
        case Facts():
            yield from (f"{name}: {value}" for name, value in block.items.items())
        case Table():
            for row in (block.headers, *block.rows):
                yield " | ".join(str(cell).replace("\n", "; ") for cell in row)
        case Chart():
            yield from (f"{share.label}: {share.count}" for share in block.shares)
        case BeforeAfter():
            yield from _lines(block.before)
            yield from _lines(block.after)
        case Image():
            yield f"[{block.caption or block.evidence_id}]"
        case FileRef():
            yield f"[{' · '.join(filter(None, [block.name, block.evidence_id]))}]"
        case Missing():
            yield block.reason
        case _:
            assert_never(block)
