"""Describes pytest's tests as cases."""

import inspect
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Iterable

import pytest
from attrs import evolve

from artemis_hookspecs import Case, OriginalCase
from pytest_artemis.case_files import CaseItem

RUNNER = "pytest"

_SHOWN_OTHERWISE = {"parametrize", "usefixtures", "filterwarnings", "skipif"}
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


def plan(items: Iterable[pytest.Item], suffix: str) -> dict[pytest.Item, tuple[Case, int]]:
    """Each test's case and round. Cases that share an id are numbered."""
    chosen: dict[int, tuple[Case, list[pytest.Item]]] = {}
    for item in items:
        case = item.case if isinstance(item, CaseItem) else _case_of(item)
        chosen.setdefault(id(case), (case, []))[1].append(item)
    seen: Counter[str] = Counter()
    planned = {}
    for case, rounds in chosen.values():
        seen[case.id] += 1
        copy = f" ({seen[case.id]})" if seen[case.id] > 1 else ""
        named = evolve(case, id=f"{case.id}{copy}{suffix}", rounds=len(rounds))
        planned.update({item: (named, number) for number, item in enumerate(rounds, 1)})
    return planned


def _case_of(item: pytest.Item) -> Case:
    path, line, _ = item.location
    function = item.function if isinstance(item, pytest.Function) else None
    written = getattr(function, "__doc__", None)
    docstring = inspect.cleandoc(written) if isinstance(written, str) else ""
    summary, _, more = docstring.partition("\n")
    callspec = getattr(item, "callspec", None)
    values = {name: _spelt(value) for name, value in callspec.params.items()} if callspec else {}
    title = f"{summary} [{callspec.id}]" if summary and callspec else summary or item.name
    if isinstance(template := getattr(function, "__allure_display_name__", None), str):
        title = re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), template)
    return Case(
        item.nodeid,
        _ESCAPE.sub(_unescaped, title),
        mode=RUNNER,
        labels=values | _marks(item),
        original=OriginalCase(steps=more.strip()) if more.strip() else None,
        origin=path if line is None else f"{path}:{line + 1}",
    )


def _unescaped(escape: re.Match[str]) -> str:
    """pytest spells Chinese parameters as escapes, which nobody can read or search for."""
    character = chr(int(escape[1], 16))
    return character if character.isprintable() else escape[0]


def _marks(item: pytest.Item) -> dict[str, str]:
    found: defaultdict[str, set[str]] = defaultdict(set)
    for mark in item.iter_markers():
        if mark.name == "allure_label":
            words = (str(getattr(each, "value", each)) for each in mark.args)
            found[str(mark.kwargs.get("label_type", mark.name))].update(words)
        elif mark.name not in _SHOWN_OTHERWISE:
            found["pytest.mark"].add(mark.name)
    return {name: ", ".join(sorted(words)) for name, words in found.items()}


def _spelt(value: object) -> str:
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
