"""The JSON form of the value types, the same on the command line and over HTTP."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any

import attrs

__all__ = ["to_plain"]


def to_plain(value: object) -> Any:
    """Value types as dicts and lists, times as RFC 3339 and paths as text."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, PurePath):
        return str(value)
    if attrs.has(kind := type(value)):
        return {field.name: to_plain(getattr(value, field.name)) for field in attrs.fields(kind)}
    raise TypeError(f"{type(value).__name__} has no JSON form")
