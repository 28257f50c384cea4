"""The JSON form of the value types, the same on the command line and over HTTP."""

import json
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import attrs

__all__ = ["to_json", "to_plain"]

_SCALARS = (str, int, float)
_SEQUENCES = (list, tuple)


@lru_cache(maxsize=512)
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in attrs.fields(kind)) if attrs.has(kind) else ()


def _opened(value: object) -> Mapping[Any, object] | str:
    """One level of a value that JSON does not know."""
    if names := _field_names(type(value)):  # type: ignore[arg-type,unused-ignore]
        return {name: getattr(value, name) for name in names}
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def to_plain(value: object) -> Any:
    """Value types as dicts and lists, times as RFC 3339 and paths as text."""
    if value is None or isinstance(value, _SCALARS):
        return value
    if isinstance(value, _SEQUENCES):
        return [to_plain(item) for item in value]
    opened = value if isinstance(value, dict) else _opened(value)
    if isinstance(opened, str):
        return opened
    return {key: to_plain(item) for key, item in opened.items()}


def to_json(value: object) -> str:
    """`to_plain` as compact JSON text, without making the copy. NaN raises `ValueError`."""
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_opened
    )
