"""Whether one observation shows what an `expect` or `wait` describes."""

from collections.abc import Mapping
from typing import Any

from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.scalars import spell
from artemis_builtins.script.schema import STATES
from artemis_builtins.script.secrecy import judge
from artemis_builtins.script.selectors import (
    Selector,
    Unmet,
    find_all,
    find_one,
    has_value,
    holders,
    incomplete_tree,
    listing,
    no_match,
    normal,
    quoted,
    selector_in,
)
from artemis_builtins.script.steps import describe

Condition = Mapping[str, Any]


def is_negative(condition: Condition) -> bool:
    """Whether it would also hold on a screen that has yet to show the opposite."""
    return bool(condition.get("absent")) or "count" in condition


def holds(condition: Condition, seen: Observation) -> bool:
    try:
        require(condition, seen)
    except Unmet:
        return False
    return True


def require(condition: Condition, seen: Observation) -> Control | None:
    """The control that meets the condition, if it is about one. Raises `Unmet`."""
    return judge(_require, seen, condition)


def _require(seen: Observation, condition: Condition) -> Control | None:
    if seen.flaw:
        raise Unmet(f"the picture proves nothing: {seen.flaw}", certain=False)
    absent = bool(condition.get("absent"))
    if "title" in condition and (normal(condition["title"]) in normal(seen.title)) == absent:
        wanted = f"{'without' if absent else 'with'} {quoted(condition['title'])}"
        raise Unmet(f"expected a title {wanted}, saw {quoted(seen.title)}")
    if not (selector := selector_in(condition)):
        return None
    if is_negative(condition):
        _require_count(seen, selector, int(condition.get("count", 0)))
        return None
    if selector.keys() & {"role", "name", "id"} or condition.keys() & set(STATES):
        return _require_control(seen, condition)
    if not (found := find_all(seen, selector)):
        raise no_match(seen, selector)
    return _shown(seen, found, selector)


def _require_count(seen: Observation, selector: Selector, count: int) -> None:
    found = find_all(seen, selector)
    expected = f"expected {count or 'no'} {describe(selector)}"
    if len(found) <= count and not seen.complete:
        raise incomplete_tree(f"{expected}, and cannot count them")
    if found and not count and not any(map(seen.shows, found)):
        raise Unmet(f"{expected}, but it is there, although not in the picture", certain=False)
    if len(found) != count:
        raise Unmet(f"{expected}, saw {len(found)}: {listing(seen, found) or 'none'}")


def _require_control(seen: Observation, condition: Condition) -> Control:
    # A value is what is checked, unless nothing else singles the control out.
    selector = selector_in(condition, without="value")
    if not condition.keys() & {"name", "id", "text", "index"} and (
        "role" not in condition or len(find_all(seen, selector)) > 1
    ):
        selector = selector_in(condition)
    control = find_one(seen, selector)
    expected = f"expected {describe(selector)} to have"
    if "value" in condition and not has_value(control, condition["value"]):
        expected += f" the value {quoted(condition['value'])}"
        if control.value is None:
            raise Unmet(f"{expected}, but it has no value that can be read", certain=False)
        raise Unmet(f"{expected}, saw {quoted(control.value)}")
    for state in STATES:
        if condition.get(state, actual := control.states[state]) != actual:
            raise Unmet(f"{expected} {state}: {spell(not actual)}, saw {spell(actual)}")
    if "text" not in condition and condition.keys() & {"value", *STATES}:
        return control
    return _shown(seen, [control], selector)


def _shown(seen: Observation, found: list[Control], selector: Selector) -> Control:
    parts = holders(seen.controls, selector["text"]) if "text" in selector else found
    for control in found:
        if any(seen.shows(part) for part in parts if control in (part, *part.ancestors())):
            return control
    raise Unmet(
        f"{describe(selector)} is there, but the picture does not show it; "
        "if it is out of view, `scroll` to it",
        certain=False,
    )
