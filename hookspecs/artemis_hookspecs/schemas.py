"""JSON Schemas, written from the value types."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs

Schema = dict[str, Any]

_SCALARS: Mapping[object, Schema] = {
    str: {"type": "string"},
    Path: {"type": "string"},
    datetime: {"type": "string", "format": "date-time"},
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"type": "boolean"},
    None: {"type": "null"},
    NoneType: {"type": "null"},
}


def file_schema(kind: Any) -> Schema:
    """For a file that is read into `kind`: a key with a default is optional, and no other fits."""

    def describe(value_type: Any) -> Schema:
        fields, properties = attrs.fields(value_type), _properties(value_type, describe)
        for each in fields:
            if isinstance(each.default, str | int | float) and each.default != "":
                properties[each.name] |= {"default": each.default}
        return {
            **({"description": inspect.cleandoc(value_type.__doc__)} if value_type.__doc__ else {}),
            "type": "object",
            "properties": properties,
            "required": [each.name for each in fields if each.default is attrs.NOTHING],
            "additionalProperties": False,
        }

    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **_schema(kind, describe)}


def reply_schema(kind: Any, components: Schema) -> Schema:
    """For what `to_plain` makes of `kind`. Value types are added to OpenAPI's `components`."""

    def describe(value_type: Any) -> Schema:
        name = value_type.__name__
        if name not in components:
            # Entered first, since a type may hold itself.
            described = components[name] = {"type": "object"}
            properties = _properties(value_type, describe)
            described.update(properties=properties, required=list(properties))
        return {"$ref": f"#/components/schemas/{name}"}

    return _schema(kind, describe)


def _properties(value_type: Any, describe: Callable[[Any], Schema]) -> Schema:
    hints = get_type_hints(value_type)
    return {each.name: _schema(hints[each.name], describe) for each in attrs.fields(value_type)}


def _schema(kind: Any, describe: Callable[[Any], Schema]) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(argument, describe) for argument in arguments]}
    if origin in (list, tuple, Sequence):
        return {"type": "array", "items": _schema(arguments[0], describe)}
    if origin in (dict, Mapping):
        return {"type": "object", "additionalProperties": _schema(arguments[1], describe)}
    if isinstance(kind, type) and attrs.has(kind):
        return describe(kind)
    return dict(_SCALARS.get(kind, {}))
