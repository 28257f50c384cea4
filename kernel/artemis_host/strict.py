"""Turns untrusted JSON into value types, converting nothing and dropping nothing."""

import math
import types
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
import cattrs
from cattrs.errors import ForbiddenExtraKeysError, IterableValidationError, IterableValidationNote

from artemis_hookspecs import InputError, Problem
from artemis_host.spelling import suggest

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]

MAX_FAULTS = 20

_WORDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


class StrictReader:
    def __init__(self) -> None:
        converter = self._converter = cattrs.Converter(forbid_extra_keys=True)
        for scalar in (str, int, bool, float):
            converter.register_structure_hook(scalar, _exact)
        converter.register_structure_hook_func(_is(Literal), _choice)
        converter.register_structure_hook_func(_is(Union, types.UnionType), self._union)
        for applies, shape, factory in (
            (_is(tuple), list, _items),
            (_is(Mapping), dict, cattrs.cols.mapping_structure_factory),
            (attrs.has, dict, cattrs.gen.make_dict_structure_fn),
        ):
            converter.register_structure_hook_factory(applies, self._shaped(shape, factory))

    def read(self, data: object, kind: type[T]) -> T:
        """Raises `InputError` with a problem for each field that does not fit."""
        try:
            return self._converter.structure(data, kind)
        except (cattrs.BaseValidationError, ValueError) as error:
            found = cattrs.transform_error(error, "", _describe)
        parts = (line.rpartition(" @ ") for line in found)
        raise InputError(Problem(_field_path(where), message) for message, _, where in parts)

    def _shaped(self, shape: type, factory: Callable[..., Hook]) -> Callable[[Any], Hook]:
        def build(kind: Any) -> Hook:
            inner = factory(kind, self._converter)
            return lambda value, _: inner(_exact(value, shape), kind)

        return build

    def _union(self, value: object, union: Any) -> object:
        members = get_args(union)
        if value is None and type(None) in members:
            return None
        member = (
            members[-1] if isinstance(value, list) and type(None) not in members else members[0]
        )
        return self._converter.structure(value, member)


def _items(kind: Any, converter: cattrs.Converter) -> Hook:
    """Stops after a few faults. cattrs would keep a traceback for each of millions."""
    member = get_args(kind)[0]

    def read(values: list[Any], _kind: Any) -> tuple[Any, ...]:
        items: list[Any] = []
        errors: list[Exception] = []
        for index, value in enumerate(values):
            try:
                items.append(converter.structure(value, member))
            except (cattrs.BaseValidationError, ValueError) as error:
                error.add_note(IterableValidationNote("", index, member))
                errors.append(error)
                if len(errors) == MAX_FAULTS:
                    break
        if errors:
            raise IterableValidationError("", errors, kind)
        return tuple(items)

    return read


def _is(*origins: object) -> Callable[[Any], bool]:
    return lambda kind: get_origin(kind) in origins


def _exact(value: Any, kind: type) -> Any:
    if (
        kind is float
        and type(value) in (int, float)
        and abs(value) < 1e300
        and math.isfinite(value)
    ):
        return value
    if type(value) is not kind or kind is float:
        raise ValueError(f"must be {_WORDS[kind]}, not {_shown(value)}")
    return value


def _choice(value: object, literal: Any) -> object:
    if type(value) is not str or value not in get_args(literal):
        raise ValueError(f"must be one of {', '.join(get_args(literal))}, not {_shown(value)}")
    return value


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return _WORDS[type(value)]
    # Never cut short: the start of a secret could no longer be masked.
    return "null" if value is None else repr(value) if len(repr(value)) < 200 else "a long value"


def _describe(error: BaseException, _kind: type | None) -> str:
    if isinstance(error, ForbiddenExtraKeysError):
        known = attrs.fields_dict(error.cl)
        keys = sorted(error.extra_fields)[:MAX_FAULTS]
        return "; ".join(f"unknown key '{key}'{suggest(str(key), known)}" for key in keys)
    return "is required" if isinstance(error, KeyError) else str(error)


def _field_path(path: str) -> str:
    return path.replace("['", ".").replace("']", "").lstrip(".")
