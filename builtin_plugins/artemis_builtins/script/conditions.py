"""Whether one observation shows what an `expect` or `wait` describes."""

import unicodedata
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.scalars import spell
from artemis_builtins.script.schema import STATES
from artemis_builtins.script.secrecy import judge
from artemis_builtins.script.selectors import (
    Selector,
    Unmet,
    container_of,
    find_all,
    find_one,
    has_value,
    holders,
    incomplete_tree,
    lacks_structure,
    listing,
    no_match,
    normal,
    quoted,
    selector_in,
    unstructured,
)
from artemis_builtins.script.steps import describe
from artemis_builtins.script.visibility import shows, shows_text, unlisted_writing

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
    if "title" in condition and absent and not seen.title:
        raise Unmet("the window's title could not be read", certain=False)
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
        unmet, place = no_match(seen, selector), _unread(seen, selector)
        raise Unmet(f"{unmet.reason}; but {place}", certain=unmet.certain) if place else unmet
    return _shown(seen, found, selector)


def _require_count(seen: Observation, selector: Selector, count: int) -> None:
    found = find_all(seen, selector)
    expected = f"expected {count or 'no'} {describe(selector)}"
    if len(found) <= count and not seen.complete:
        raise incomplete_tree(f"{expected}, and cannot count them")
    if found and not count and not _first_shown(seen, found, selector):
        raise Unmet(f"{expected}, but it is there, although not in the picture", certain=False)
    if len(found) != count:
        raise Unmet(f"{expected}, saw {len(found)}: {listing(seen, found) or 'none'}")
    if "text" in selector and any(
        control.text_frame
        and control.legible is None
        and not _first_shown(seen, [control], selector)
        for control in found
    ):
        raise Unmet(f"{expected}, but not all of them are in the picture", certain=False)
    if not count and lacks_structure(seen, selector):
        raise unstructured(expected, selector)
    if place := _unread(seen, selector):
        raise Unmet(f"{expected}, but {place}; `within` can leave that part out", certain=False)


def _unread(seen: Observation, selector: Selector) -> str:
    """Why the text might be on the screen although no control has it, if so."""
    if "text" not in selector or selector.keys() & {"role", "name", "id", "browser"}:
        return ""
    pages = [control for control in seen.controls if control.role == "document"]
    containers = find_all(seen, container_of(selector)) if "within" in selector else pages
    if not (area := unlisted_writing(seen, containers, selector["text"])):
        return ""
    return (
        f"the page draws writing at x={area[0]}, y={area[1]} that cannot be read, "
        "as with aria-hidden, a canvas or the page behind a modal dialog"
    )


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
        if character := _unseen_difference(condition["value"], control.value):
            raise Unmet(f"{expected}, saw {quoted(control.value)}, which has U+{character}")
        raise Unmet(f"{expected}, saw {quoted(control.value)}")
    for state in STATES:
        actual = control.states[state]
        if state in condition and actual is None:
            raise Unmet(
                f"{expected} {state}: {spell(condition[state])}, but the application does not "
                f"report whether it is {state}; expect the effect instead",
                certain=False,
            )
        if condition.get(state, actual) != actual:
            raise Unmet(f"{expected} {state}: {spell(not actual)}, saw {spell(actual)}")
    if "text" not in condition and condition.keys() & {"value", *STATES}:
        return control
    return _shown(seen, [control], selector)


def _unseen_difference(wanted: str, actual: str) -> str:
    """Names the first character that differs, if a reader could take it for the one expected."""
    for mine, theirs in zip_longest(wanted, actual, fillvalue=""):
        if mine != theirs:
            alike = unicodedata.normalize("NFKC", theirs) == mine or not theirs.isalnum()
            if alike and not theirs.isascii():
                return f"{ord(theirs):04X} {unicodedata.name(theirs, '')}".rstrip()
            break
    return ""


def _shown(seen: Observation, found: list[Control], selector: Selector) -> Control:
    if control := _first_shown(seen, found, selector):
        return control
    raise Unmet(
        f"{describe(selector)} is there, but the picture does not show it: it is transparent, "
        "cut off or out of view; if it is out of view, `scroll` to it",
        certain=False,
    )


def _first_shown(seen: Observation, found: list[Control], selector: Selector) -> Control | None:
    if "text" not in selector:
        return next((control for control in found if shows(seen, control)), None)
    parts = holders(seen.controls, selector["text"])
    for control in found:
        inside = (part for part in parts if control in (part, *part.ancestors()))
        if any(shows_text(seen, part, selector["text"]) for part in inside):
            return control
    return None
