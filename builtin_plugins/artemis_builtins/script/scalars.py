"""Gives each scalar the type that its place expects, so that `007`, `no` and `1.10` survive."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d{0,99})(\.\d{1,99})?([eE][-+]?\d{1,2})?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d{1,99}(\.\d{0,99})?|\.\d{1,99})([eE][-+]?\d{1,2})?", re.ASCII)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Unquoted(str):
    """A scalar written without quotes: text, unless its place expects something else."""

    __slots__ = ()


def literal(text: str) -> Any:
    """What unquoted text means where any type would do."""
    if _JSON_NUMBER.fullmatch(text):
        return json.loads(text)
    if text.lower() in ("true", "false", "null"):
        return json.loads(text.lower())
    return str(text)


def spell(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return str(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_json(value: object, depth: int) -> bool:
    """Whether a value is JSON data, nested at most `depth` deep."""
    if isinstance(value, Mapping):
        return depth > 0 and all(
            isinstance(key, str) and is_json(item, depth - 1) for key, item in value.items()
        )
    if isinstance(value, list | tuple):
        return depth > 0 and all(is_json(item, depth - 1) for item in value)
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int)


def lossless(value: Any) -> Any:
    """For data whose types are not known yet: convert only what can be spelt back exactly."""
    if isinstance(value, Mapping):
        return {key: lossless(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [lossless(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    meaning = literal(value)
    return meaning if meaning is not None and spell(meaning) == value else value


def typed(value: Any, schema: Schema, root: Schema | None = None) -> Any:
    """A copy of `value` whose scalars have the types that a JSON Schema asks for, if they can."""
    root = schema if root is None else root
    options = list(_options(schema, root))
    if any(_untyped(option, value) for option in options):
        return lossless(value)
    if isinstance(value, Mapping):
        return {
            key: typed(item, {"anyOf": [_member(option, key) for option in options]}, root)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = {"anyOf": [option.get("items") for option in options]}
        return [typed(item, items, root) for item in value]
    return _scalar(value, {kind for option in options for kind in _kinds(option)})


def _untyped(schema: Schema, value: object) -> bool:
    unless_mapping = "x-untyped-unless-mapping" in schema and not isinstance(value, Mapping)
    return "x-untyped" in schema or unless_mapping


def _options(schema: object, root: Schema, depth: int = 0) -> Iterator[Schema]:
    if not isinstance(schema, Mapping) or depth > 8:
        return
    yield schema
    if str(schema.get("$ref", "")).startswith("#"):
        target: Any = root
        for part in schema["$ref"].split("/")[1:]:
            target = target.get(part) if isinstance(target, Mapping) else None
        yield from _options(target, root, depth + 1)
    for keyword in ("anyOf", "oneOf", "allOf"):
        for option in schema.get(keyword, ()):
            yield from _options(option, root, depth + 1)


def _member(schema: Schema, key: str) -> object:
    return schema.get("properties", {}).get(key, schema.get("additionalProperties"))


def _kinds(schema: Schema) -> list[str]:
    if "type" in schema:
        return [schema["type"]] if isinstance(schema["type"], str) else list(schema["type"])
    names = {str: "string", bool: "boolean", int: "number", float: "number"}
    return [names.get(type(choice), "null") for choice in schema.get("enum", ())]


def _scalar(value: Any, kinds: set[str]) -> Any:
    if value is None:
        return None
    if isinstance(value, str) and not isinstance(value, Unquoted) and "string" in kinds:
        return value
    meaning = literal(value) if isinstance(value, Unquoted) else value
    numeric = bool(kinds & {"number", "integer"})
    if (
        not kinds
        or (meaning is None and "null" in kinds)
        or (isinstance(meaning, bool) and "boolean" in kinds)
        or (is_number(meaning) and numeric)
    ):
        return meaning
    text = spell(value)
    if "string" in kinds:
        return text
    if numeric and _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    if "boolean" in kinds:
        return _BOOLEANS.get(text.lower(), meaning)
    return meaning
