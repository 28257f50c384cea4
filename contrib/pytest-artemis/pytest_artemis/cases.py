"""Describes pytest's tests as cases."""

import inspect
import reprlib

import pytest

from artemis_hookspecs import Case, OriginalCase

RUNNER = "pytest"

_SHOWN_OTHERWISE = {"parametrize", "usefixtures", "filterwarnings", "skipif"}


def case_of(item: pytest.Item) -> Case:
    path, line, _ = item.location
    function = item.function if isinstance(item, pytest.Function) else None
    written = getattr(function, "__doc__", None)
    docstring = inspect.cleandoc(written) if isinstance(written, str) else ""
    summary, _, more = docstring.partition("\n")
    callspec = getattr(item, "callspec", None)
    variant = f" [{callspec.id}]" if callspec else ""
    labels = {name: spelt(value) for name, value in callspec.params.items()} if callspec else {}
    if marks := sorted({mark.name for mark in item.iter_markers()} - _SHOWN_OTHERWISE):
        labels["pytest.mark"] = ", ".join(marks)
    return Case(
        item.nodeid,
        summary + variant if summary else item.name,
        mode=RUNNER,
        labels=labels,
        original=OriginalCase(steps=more.strip()) if more.strip() else None,
        origin=path if line is None else f"{path}:{line + 1}",
    )


def spelt(value: object) -> str:
    """Text as it is, and anything else as its `repr`, which may be long or broken."""
    if type(value) is str and value and len(value) <= 500:
        return value
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = brief.maxlong = 500
    brief.maxlist = brief.maxtuple = brief.maxdict = brief.maxset = 20
    try:
        return brief.repr(value)
    except (Exception, pytest.fail.Exception):
        return f"<{type(value).__name__}>"
