"""`${saved.NAME}` and `${secret.NAME}`. Any other `${...}` is ordinary text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from artemis_builtins.script.faults import Location
from artemis_builtins.script.scalars import spell

SAVED = re.compile(r"\$\{saved\.([^{}]*)\}")
SECRET = re.compile(r"\$\{secret\.([^{}]*)\}")


def leaves(value: object, at: Location = ()) -> Iterator[tuple[Location, object]]:
    """Every scalar in nested data, with its place."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*at, key))
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from leaves(item, (*at, index))
    else:
        yield at, value


def references(value: object, kind: re.Pattern[str]) -> Iterator[tuple[Location, str]]:
    for at, leaf in leaves(value):
        if isinstance(leaf, str):
            yield from ((at, name) for name in kind.findall(leaf))


def fill(value: Any, saved: Mapping[str, Any], *, keep_types: bool = True) -> Any:
    """Put saved values in. One that is a whole scalar keeps its type, if `keep_types`."""
    if isinstance(value, Mapping):
        return {key: fill(item, saved, keep_types=keep_types) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fill(item, saved, keep_types=keep_types) for item in value]
    if not isinstance(value, str):
        return value
    if keep_types and (whole := SAVED.fullmatch(value)):
        return saved[whole[1]]
    return SAVED.sub(lambda match: spell(saved[match[1]]), value)


def fill_pattern(pattern: str, saved: Mapping[str, Any]) -> str:
    """A regular expression in which references stand for their own text."""
    pattern = SECRET.sub(lambda match: re.escape(match[0]), pattern)
    return SAVED.sub(lambda match: re.escape(spell(saved.get(match[1], "x"))), pattern)
