"""`${saved.NAME}` and `${secret.NAME}`. Any other `${...}` is ordinary text."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from artemis_builtins.script.faults import Location
from artemis_builtins.script.scalars import spell

SAVED = re.compile(r"\$\{saved\.([^{}]*)\}")
SECRET = re.compile(r"\$\{secret\.([^{}]*)\}")
_LOOKALIKE = re.compile(
    r"(?:[$＄][{｛(]{0,2}|\{\{) ?(?P<kind>[A-Za-z]{4,8}) ?[.:。．] ?(?P<name>\w[\w-]*) ?[}｝)]{0,2}"
)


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


def near_misses(value: object) -> Iterator[tuple[Location, str, str]]:
    """Text that was meant as a reference: its place, its spelling, and the right spelling."""
    for at, leaf in leaves(value):
        if isinstance(leaf, str):
            for found in _LOOKALIKE.finditer(SECRET.sub("", SAVED.sub("", leaf))):
                kinds = get_close_matches(found["kind"].lower(), ("saved", "secret"), 1, 0.8)
                if kinds:
                    yield at, found[0], f"${{{kinds[0]}.{found['name']}}}"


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
