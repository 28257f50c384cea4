"""Checks data against the schema, in words that a tester can act on."""

import re
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator

from artemis_builtins.script.document import FULL_WIDTH_COLON, ODD_SPACE
from artemis_builtins.script.faults import Fault, shorten, suggest
from artemis_builtins.script.scalars import spell
from artemis_builtins.script.schema import DIRECTIONS, Shape

_KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list such as [a, b]",
    "object": "a mapping of `key: value`",
}


def shape_faults(data: object, schema: Shape) -> list[Fault]:
    errors = Draft202012Validator(schema).iter_errors(data)
    return list(dict.fromkeys(fault for error in errors for fault in _explain(error)))


def _explain(error: Any) -> Iterator[Fault]:
    at, value, rule = tuple(error.absolute_path), error.instance, error.validator_value
    match error.validator:
        case "additionalProperties":
            for key, advice in _unknown_keys(value, error.schema).items():
                yield Fault((*at, key), f"unknown key '{shorten(key)}'; {advice}")
        case "required":
            misspelt = _unknown_keys(value, error.schema).values()
            for key in rule:
                if key not in value and suggest(key, [key]) not in misspelt:
                    yield Fault(at, f"'{key}' is missing")
        case "type" if at[-2:-1] == ("settings",) and isinstance(value, list):
            yield Fault(at, "must be one value, not a list; separate several with commas")
        case "type":
            yield Fault(at, _wrong_type(value, [rule] if isinstance(rule, str) else rule))
        case "enum":
            yield Fault(at, f"'{shorten(spell(value))}' is unknown; {suggest(spell(value), rule)}")
        case "pattern" if value.strip():
            yield Fault(at, f"'{shorten(value)}' is unknown; {suggest(value, DIRECTIONS)}")
        case "minimum" | "maximum":
            low, high = error.schema["minimum"], error.schema["maximum"]
            yield Fault(at, f"must be from {low} to {high}, not {value}")
        case _:
            yield Fault(at, "is empty")


def _unknown_keys(value: dict[str, Any], schema: Shape) -> dict[str, str]:
    return {
        key: FULL_WIDTH_COLON if "：" in key else suggest(key, schema["properties"])
        for key in value
        if key not in schema["properties"]
        and not any(re.search(pattern, key) for pattern in schema.get("patternProperties", ()))
    }


def _wrong_type(value: object, kinds: list[str]) -> str:
    wanted = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS)
    if value is None:
        return f"has no value; give {wanted}, with quotes around text that starts with '#'"
    if isinstance(value, list | dict):
        found = "a list" if isinstance(value, list) else "a mapping"
        advice = "; put quotes around text that holds ': ' or brackets" * ("string" in kinds)
        return f"must be {wanted}, not {found}{advice}"
    text = shorten(spell(value))
    if "object" in kinds and "：" in text:
        return f"in '{text}', {FULL_WIDTH_COLON}"
    if "object" in kinds and re.match(r"[\w.]+:[\u3000\u00a0]", spell(value)):
        return f"in '{text}', {ODD_SPACE}"
    if "object" in kinds and re.match(r"[\w.]+:\S", text):
        return f"in '{text}', put a space after the colon"
    return f"must be {wanted}, not '{text}'"
