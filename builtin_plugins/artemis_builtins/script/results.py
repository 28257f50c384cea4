"""Expectations about the result of a `call`."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from artemis_builtins.script.endings import error_code
from artemis_builtins.script.faults import shorten
from artemis_builtins.script.patterns import MAX_SECONDS, is_found
from artemis_builtins.script.references import fill, fill_pattern, leaves
from artemis_builtins.script.scalars import is_number, literal, spell
from artemis_hookspecs import Call

MISSING: Any = object()
_TYPES = {
    str: "text",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "list",
    dict: "mapping",
    type(None): "null",
}
_CONTENT = ("text", "stdout", "stderr")


class Mismatch(NamedTuple):
    """What was expected and what was seen. Not `certain` if the result cannot tell."""

    reason: str
    certain: bool = True


def look_up(data: Any, path: str) -> Any:
    """The value at a path such as `json.items[0].name`, or `MISSING`."""
    if isinstance(data, Mapping) and path in data:
        return data[path]
    if isinstance(data, list) and (item := re.match(r"\[?(-?\d{1,9})\]?(?:\.|$|(?=\[))", path)):
        if not -len(data) <= int(item[1]) < len(data):
            return MISSING
        rest = path[item.end() :]
        return look_up(data[int(item[1])], rest) if rest else data[int(item[1])]
    if isinstance(data, Mapping):
        # A key may itself hold dots, so every place to cut the path is tried.
        for cut in re.finditer(r"\.|(?=\[)", path):
            if (key := path[: cut.start()]) in data and (
                found := look_up(data[key], path[cut.end() :])
            ) is not MISSING:
                return found
    return MISSING


def show(value: object) -> str:
    return "nothing" if value is MISSING else shorten(json.dumps(value, ensure_ascii=False), 200)


def names_outcome(expected: Mapping[str, Any], call: Call) -> bool:
    """Whether an expectation foresees the way in which a call did not complete."""
    if "outcome" in expected:
        return bool(expected["outcome"] == call.outcome)
    return bool(expected.get("error") == error_code(call))


def mismatches(
    expected: Mapping[str, Any], call: Call, saved: Mapping[str, Any]
) -> Iterator[Mismatch]:
    if "outcome" in expected and expected["outcome"] != call.outcome:
        yield Mismatch(f"expected the outcome {expected['outcome']}, saw {call.outcome}")
    if "error" in expected and expected["error"] != error_code(call):
        yield Mismatch(f"expected the error {expected['error']}, saw {error_code(call) or 'none'}")
    if "text" in expected:
        text = fill(expected["text"], saved, keep_types=False)
        yield from _text_mismatches(text, call, absent=bool(expected.get("absent")))
    for path, wanted in expected.get("data", {}).items():
        actual = look_up(call.data, path)
        comparisons = wanted if isinstance(wanted, Mapping) else {"equals": wanted}
        for name, written in comparisons.items():
            operand = fill_pattern(written, saved) if name == "matches" else fill(written, saved)
            about = f"expected {path} {name.replace('_', ' ')} {show(operand)}"
            try:
                if not _holds(name, actual, operand):
                    yield Mismatch(f"{about}, saw {show(actual)}")
            except TimeoutError:
                yield Mismatch(f"{about}, but that takes over {MAX_SECONDS} s", certain=False)


def _text_mismatches(text: str, call: Call, *, absent: bool) -> Iterator[Mismatch]:
    # Beside a file's or response's content, the path and checksum would only match by accident.
    content = [
        call.data[key]
        for key in _CONTENT
        if key in call.data and call.data[key] != call.arguments.get(key, MISSING)
    ]
    remarks = _texts(
        [call.error and call.error.message, None if content else [call.summary, call.data]]
    )
    said = [*_texts(content), *remarks]
    holder = next((each for each in said if text in each), None)
    expected = f"expected {'no' if absent else 'the'} text {show(text)}"
    if not text.strip():
        yield Mismatch("expected some text, but the saved value is empty")
    elif holder is None and None in content:
        yield Mismatch(f"{expected}, but the result leaves its content out", certain=False)
    elif holder and text not in "\0".join(_texts(content)) and _is_echo(text, remarks, call):
        yield Mismatch(
            f"{expected}, but it is only there as a repeat of the step's own arguments, in "
            f"{show(holder)}; check a value under `data` instead: {show(call.data)}",
            certain=False,
        )
    elif absent and holder is not None:
        yield Mismatch(f"{expected}, saw {show(holder[max(holder.index(text) - 40, 0) :])}")
    elif not absent and holder is None:
        yield Mismatch(f"{expected}, saw {show(' | '.join(said))}")


def _texts(data: object) -> list[str]:
    return [spell(leaf) for _, leaf in leaves(data) if leaf not in (None, "")]


def _is_echo(text: str, remarks: list[str], call: Call) -> bool:
    """Whether the text occurs only where the result names what the call was about."""
    if call.tool == "echo" and call.outcome == "completed":
        return False  # Repeating is all that it is for.
    given = set(_texts(call.arguments))
    # With nothing else in its data, or nothing else at all, the echo is the tool's answer.
    answer = _texts(call.data) if call.data.keys() & set(_CONTENT) else remarks
    if given.issuperset(answer) and any(text in each for each in answer):
        return False
    # A tool may tidy a path before it repeats it.
    given |= {part for each in given for part in re.split(r"[/\\]", each)}
    echoes = sorted((each for each in given if text in each), key=len, reverse=True)
    for remark in remarks:
        if text in reduce(lambda rest, echo: rest.replace(echo, "\0"), echoes, remark):
            return False
    return True


def _holds(comparison: str, actual: Any, operand: Any) -> bool:
    if comparison == "exists":
        return (actual is not MISSING) is operand
    if actual is MISSING:
        return False
    match comparison:
        case "equals" | "not_equals":
            return _equal(actual, operand) == (comparison == "equals")
        case "contains" | "not_contains":
            return _contains(actual, operand) is (comparison == "contains")
        case "matches":
            return (isinstance(actual, str) or is_number(actual)) and is_found(
                operand, spell(actual)
            )
        case "length":
            return isinstance(actual, str | list | dict) and len(actual) == operand
        case "at_least":
            return is_number(actual) and bool(actual >= operand)
        case "at_most":
            return is_number(actual) and bool(actual <= operand)
    return bool(_TYPES.get(type(actual)) == operand)


def _contains(actual: object, operand: object) -> bool | None:
    """None for a value that cannot contain anything."""
    if isinstance(actual, str):
        return spell(operand) in actual
    if isinstance(actual, list | dict):
        return any(_equal(item, operand) for item in actual)
    return None


def _equal(actual: Any, expected: Any) -> bool:
    """Equality that reads `expected` as it was written: `7` is also the text 7, `"7"` no number."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return set(actual) == set(expected) and all(_equal(actual[k], expected[k]) for k in actual)
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(_equal, actual, expected))
    if isinstance(actual, str):
        return isinstance(expected, str | int | float) and actual == spell(expected)
    if isinstance(expected, str):
        # `1.10`, `True` and `null` were kept as text in case text was meant.
        meaning = literal(expected)
        expected = meaning if meaning is None or spell(meaning) != expected else expected
    return bool(actual == expected) and isinstance(actual, bool) == isinstance(expected, bool)
