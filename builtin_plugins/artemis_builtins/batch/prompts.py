"""Writes a case's prompt from its title, steps and expected results."""

import json
import re
from collections.abc import Mapping, Sequence

_HEADINGS = {
    "preconditions": ("预置条件：", "Preconditions:"),
    "steps": ("操作步骤：", "Steps:"),
    "data": ("测试数据：", "Test data:"),
    "expected": ("预期结果：", "Expected result:"),
}
_NUMBER = re.compile(r"(?:步骤|step ?)?[(（]?\d{1,3}(?:[.．](?!\d)|[、)）:：])", re.IGNORECASE)
# Qase writes each step as a number and a JSON string.
_QUOTED_STEP = re.compile(r'(\d+\.) ("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")')
_EMPTY_STEP = re.compile(r"\d{1,3}[.、] *")
_CHINESE = re.compile("[\u4e00-\u9fff]")


def readable(cell: str) -> str:
    """A cell without the numbers of steps that have no text, and without Qase's quoting."""
    lines = cell.split("\n")
    quoted = [match for line in lines if (match := _QUOTED_STEP.fullmatch(line))]
    if len(quoted) == len(lines):
        lines = [f"{match[1]} {_unquoted(match[2])}" for match in quoted]
    if len(lines) > 1 or quoted:
        lines = [line for line in lines if not _EMPTY_STEP.fullmatch(line)]
    return "\n".join(lines).strip()


def _unquoted(string: str) -> str:
    """JSON can spell half of a surrogate pair, which no workbook or page can hold."""
    text: str = json.loads(string)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def join_steps(by_field: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """One text for each field, numbered so that each result can be matched with its step."""
    rows = [cells for cells in zip(*by_field.values(), strict=True) if any(cells)]
    joined = {}
    for column, name in enumerate(by_field):
        lines = []
        for count, cells in enumerate(rows, 1):
            if not (cell := cells[column]):
                continue
            own_number = _NUMBER.match(cells[0])
            if len(rows) > 1 and not (own_number and _NUMBER.match(cell)):
                cell = f"{own_number[0] if own_number else f'{count}.'} {cell}"
            lines.append(cell)
        joined[name] = "\n".join(lines)
    return joined


def compose(title: str, parts: Mapping[str, str]) -> str:
    language = 0 if _CHINESE.search(title + parts["steps"]) else 1
    sections = [
        f"{headings[language]}\n{parts[name]}"
        for name, headings in _HEADINGS.items()
        if parts[name]
    ]
    opening = dict.fromkeys(text for text in (title, parts["description"]) if text)
    return "\n\n".join([*opening, *sections])
