"""JSON Schemas, written from the value types that the host reads the files into."""

import inspect
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs

from artemis_hookspecs import Manifest, Receipt, to_plain

Schema = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def schema_of(kind: type) -> Schema:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_schema(kind)}


def manifest_schema() -> Schema:
    schema = schema_of(Manifest)
    schema["properties"]["schema_version"] = {"enum": [1, 2, 3]}
    return schema | {
        "title": "plugin.json",
        "allOf": [
            _when("schema_version", [1], {"not": {"required": ["capabilities"]}}),
            _when(
                "schema_version", [1], {"anyOf": [{"required": ["mcp"]}, {"required": ["skills"]}]}
            ),
            _when("schema_version", [1, 2], {"not": {"required": ["workspace"]}}),
            _when("schema_version", [2, 3], _given("capabilities")),
        ],
    }


def envelope_schema() -> Schema:
    schema = schema_of(Receipt)
    schema["properties"]["contract"] = {"const": 1}
    schema["required"].append("contract")
    return schema | {
        "title": "Result envelope",
        "allOf": [
            _when("outcome", ["completed"], {"properties": {"error": {"type": "null"}}})
            | {"else": _given("error")},
            _when("outcome", ["not_executed"], {"properties": {"side_effects": {"const": "none"}}}),
        ],
    }


def _when(key: str, values: list[Any], then: Schema) -> Schema:
    return {"if": {"properties": {key: {"enum": values}}}, "then": then}


def _given(key: str) -> Schema:
    return {"required": [key], "properties": {key: {"type": "object"}}}


def _schema(kind: Any) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(argument) for argument in arguments]}
    if origin is tuple:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    if kind is Any:
        return {}
    if not attrs.has(kind):
        return {"type": _SCALARS[kind]}
    hints, fields = get_type_hints(kind), attrs.fields(kind)
    return {
        **({"description": inspect.cleandoc(kind.__doc__)} if kind.__doc__ else {}),
        "type": "object",
        "properties": {each.name: _schema(hints[each.name]) | _default(each) for each in fields},
        "required": [each.name for each in fields if each.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _default(field: "attrs.Attribute[Any]") -> Schema:
    is_scalar = isinstance(field.default, str | int | float) and field.default != ""
    return {"default": to_plain(field.default)} if is_scalar else {}
