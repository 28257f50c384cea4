"""Pieces of JSON Schema that several operations share."""

from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

OFFSET: Schema = {"type": "integer", "minimum": 0, "maximum": 10**9, "default": 0}
PAGING: Mapping[str, Schema] = {
    "limit": {"type": "integer", "minimum": 1, "maximum": 1000, "default": 50},
    "offset": OFFSET,
}


def text(longest: int, shortest: int = 0) -> Schema:
    return {"type": "string", "minLength": shortest, "maxLength": longest}


def record(required: Mapping[str, Schema], optional: Mapping[str, Schema] | None = None) -> Schema:
    return {
        "type": "object",
        "properties": {**required, **(optional or {})},
        "required": list(required),
        "additionalProperties": False,
    }
