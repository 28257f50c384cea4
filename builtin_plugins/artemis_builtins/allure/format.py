"""The parts of Allure's result files that are read. Writers leave out or null any of them."""

import json
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from artemis_hookspecs import InputError

T = TypeVar("T")

_MOST_BRACKETS = 5_000_000


class _Part(msgspec.Struct, rename="camel", gc=False):
    name: str | None = None


class Details(_Part):
    message: str | None = None
    trace: str | None = None
    flaky: bool | None = None


class Attachment(_Part):
    source: str | None = None
    type: str | None = None


class Pair(_Part):
    """A label, parameter or link."""

    value: Any = None
    url: str | None = None
    mode: str | None = None
    excluded: bool | None = None


class Step(_Part):
    status: str | None = None
    status_details: Details | None = None
    stage: str | None = None
    start: float | None = None
    stop: float | None = None
    steps: "list[Step] | None" = None
    attachments: list[Attachment] | None = None
    parameters: list[Pair] | None = None


class Test(Step):
    uuid: str | None = None
    history_id: str | None = None
    full_name: str | None = None
    description: str | None = None
    labels: list[Pair] | None = None
    links: list[Pair] | None = None


class Container(_Part):
    uuid: str | None = None
    children: list[str] | None = None
    befores: list[Step] | None = None
    afters: list[Step] | None = None


class Globals(_Part):
    errors: list[Details] | None = None


def load(path: Path, kind: type[T]) -> tuple[T, bytes]:
    """A file's content, and its bytes without the values that it marks as secret."""
    if path.is_symlink():
        raise InputError(f"{path} is a link; only files that are in the folder are read")
    with FileIO(path) as file:
        record = file.readall()
    # An empty list or object takes twenty times as much memory.
    if len(record) > _MOST_BRACKETS and sum(map(record.count, b"[{")) > _MOST_BRACKETS:
        raise InputError(f"{path} has more than {_MOST_BRACKETS:,} lists and objects")
    try:
        # Most files mark no value, and are the strict UTF-8 that msgspec reads far faster.
        if b'"mode"' not in record:
            with suppress(ValueError, msgspec.DecodeError):
                return msgspec.json.decode(record, type=kind), record
        data = json.loads(record)
        if _hide_secrets(data):
            record = json.dumps(data).encode()
        return msgspec.convert(data, kind), record
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be an Allure result") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is cut off, or is no Allure result: {error}") from None


def _hide_secrets(data: Any) -> bool:
    hidden, waiting = False, [data]
    while waiting:
        match waiting.pop():
            case {"mode": str(mode), "value": _} as pair if mode.lower() in ("masked", "hidden"):
                pair["value"], hidden = "******", True
            case dict(members):
                waiting += members.values()
            case list(members):
                waiting += members
    return hidden
