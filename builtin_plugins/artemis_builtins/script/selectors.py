"""Finds controls in an observation, the same way on every device."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from artemis_builtins.script.faults import shorten
from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.scalars import is_number, literal
from artemis_builtins.script.schema import SELECTOR
from artemis_builtins.script.steps import describe

Selector = Mapping[str, Any]

_LISTED = 5
_STRUCTURAL_ROLES = {"table", "row", "cell", "list", "listitem"}
_NUMERIC_ROLES = {"slider", "spinbutton", "progressbar", "scrollbar"}


class Unmet(Exception):
    """The screen does not show what a step needs, or not yet.

    It is `certain` unless the observation could have missed what was looked for.
    """

    def __init__(self, reason: str, *, certain: bool = True) -> None:
        super().__init__(reason)
        self.reason, self.certain = reason, certain


def normal(text: str) -> str:
    """Text without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", text).replace("…", "...").split())


def selector_in(body: Mapping[str, Any], *, without: str = "") -> Selector:
    return {key: body[key] for key in body if key in SELECTOR and key != without}


def has_value(control: Control, wanted: str) -> bool:
    if control.role in _NUMERIC_ROLES and is_number(number := literal(wanted)):
        return bool(literal(control.value or "") == number)
    return control.value == wanted


def holders(controls: Sequence[Control], text: str) -> list[Control]:
    """The controls that show a text. If it runs across several, as markup makes it, the first."""
    text = normal(text)
    found = [c for c in controls if any(text in normal(each) for each in c.texts)]
    for line in _lines(controls):
        for joint in ("", " "):
            pieces = [normal(control.text) for control in line]
            if text in joint.join(pieces) and not any(text in piece for piece in pieces):
                start = max(n for n in range(len(line)) if text in joint.join(pieces[n:]))
                found.append(line[start])
    return found


def line_from(controls: Sequence[Control], first: Control) -> list[Control]:
    """A control, and the text that follows it on its line."""
    return next((line[line.index(first) :] for line in _lines(controls) if first in line), [first])


def container_of(selector: Selector) -> Selector:
    """Its `within`, which is on the same side of the page's edge."""
    return {**selector["within"], **({"browser": True} if _means_browser(selector) else {})}


def _means_browser(selector: Selector) -> bool:
    return bool(
        selector.get("browser") or ("within" in selector and _means_browser(selector["within"]))
    )


def find_all(seen: Observation, selector: Selector) -> list[Control]:
    """The matches in document order. Raises `Unmet` if the `within` container is not there."""
    pool = [control for control in seen.controls if control.browser == _means_browser(selector)]
    if "within" in selector:
        containers = set(find_all(seen, container_of(selector)))
        if not containers:
            raise no_match(seen, container_of(selector))
        pool = [control for control in pool if not containers.isdisjoint(control.ancestors())]
    found = [control for control in pool if _fits(control, selector)]
    if "text" in selector:
        holding = set(holders(pool, selector["text"]))
        if selector.keys() & {"role", "name", "id"}:
            holding |= {ancestor for holder in holding for ancestor in holder.ancestors()}
        found = [control for control in found if control in holding]
    found = _without_echoes(found, named="name" in selector)
    if "index" not in selector:
        return found
    index = int(selector["index"])
    if not seen.complete:
        # What was not read may lie anywhere among the matches.
        raise incomplete_tree(f"cannot count to {describe(selector)}")
    return [found[index - 1 if index > 0 else index]] if abs(index) <= len(found) else []


def find_one(seen: Observation, selector: Selector) -> Control:
    found = find_all(seen, selector)
    if not found:
        raise no_match(seen, selector)
    if len(found) > 1:
        raise Unmet(
            f"{describe(selector)} matches {len(found)} controls: {listing(seen, found)}; "
            "narrow it with `role`, `within` or `index`"
        )
    return found[0]


def incomplete_tree(reason: str) -> Unmet:
    return Unmet(f"{reason}: the window's controls were only partly read", certain=False)


def no_match(seen: Observation, selector: Selector) -> Unmet:
    expected = f"expected {describe(selector)}"
    if not seen.complete:
        return incomplete_tree(f"{expected}, and cannot tell whether it is there")
    own = {**selector, "browser": True}
    if "within" not in selector and own != selector and find_all(seen, own):
        return Unmet(
            f"{expected} in the page, but only the browser around it has that; "
            "to mean the browser's own parts, add `browser: true`"
        )
    if lacks_structure(seen, selector):
        return unstructured(expected, selector)
    nearest = _nearest(seen, selector)
    if list(selector) == ["text"]:
        texts = [quoted(text) for control in nearest for text in control.texts]
        saw = ", ".join(list(dict.fromkeys(texts))[:3]) or "no text"
        return Unmet(f"expected the text {quoted(selector['text'])}; nearest on screen: {saw}")
    return Unmet(f"{expected}, saw none; nearest: {listing(seen, nearest[:3]) or 'no controls'}")


def lacks_structure(seen: Observation, selector: Selector) -> bool:
    """Whether the words are there, in a window that may only look as if it had such parts."""
    role, words = selector.get("role"), selector.get("text", selector.get("name"))
    page = [control for control in seen.controls if not control.browser]
    return bool(
        role in _STRUCTURAL_ROLES
        and words
        and all(control.role != role for control in page)
        and holders(page, words)
    )


def unstructured(expected: str, selector: Selector) -> Unmet:
    return Unmet(
        f"{expected}; the words are there, but the application marks nothing as a "
        f"{selector['role']}, so leave `role` out or choose by `index`",
        certain=False,
    )


def quoted(text: str) -> str:
    return json.dumps(text if len(text) <= 120 else text[:119] + "…", ensure_ascii=False)


def listing(seen: Observation, controls: Sequence[Control]) -> str:
    listed = [
        as_yaml(selector_for(seen, control))
        + (f" with the value {quoted(control.value)}" if control.value else "")
        for control in controls[:_LISTED]
    ]
    more = [f"and {len(controls) - _LISTED} more"] if len(controls) > _LISTED else []
    return ", ".join(listed + more)


def selector_for(seen: Observation, control: Control, *, by_words: bool = True) -> Selector:
    """A selector that finds this control alone."""
    selector: dict[str, Any] = {"role": control.role}
    if control.browser:
        selector["browser"] = True
    name = normal(control.name) if by_words else ""
    if len(name) > 60 and control.name in control.texts:
        selector["text"] = name[:40].strip()
    elif name:
        selector["name"] = name
    if control.id and (not name or len(find_all(seen, selector)) > 1):
        selector["id"] = control.id
    found = find_all(seen, selector)
    if len(found) > 1 and control in found:
        for container in _containers(seen, control):
            if find_all(seen, narrowed := {**selector, "within": container}) == [control]:
                return narrowed
        selector["index"] = found.index(control) + 1
    return selector


def _containers(seen: Observation, control: Control) -> Iterator[Selector]:
    """Ways to say where a control is. A row goes by its words, which move with it."""
    for around in control.ancestors():
        if around.name:
            yield {"role": around.role, "name": normal(around.name)}
        elif around.role in ("row", "listitem"):
            others = (each for each in seen.controls if each is not control)
            words = (normal(each.text) for each in others if around in each.ancestors())
            for text in list(dict.fromkeys(filter(None, words)))[:_LISTED]:
                yield {"role": around.role, "text": text[:40].strip()}


def as_yaml(selector: Selector) -> str:
    def scalar(value: object) -> str:
        if isinstance(value, Mapping):
            return as_yaml(value)
        if isinstance(value, bool):
            return json.dumps(value)
        plain = not isinstance(value, str) or re.fullmatch(r"\w([\w .-]*[\w.])?", value)
        return str(value) if plain else json.dumps(value, ensure_ascii=False)

    return "{" + ", ".join(f"{key}: {scalar(value)}" for key, value in selector.items()) + "}"


def _fits(control: Control, selector: Selector) -> bool:
    return (
        selector.get("role", control.role) == control.role
        # A page's name is its title, which is not in the page.
        and not (control.role == "document" and "name" in selector and "role" not in selector)
        and selector.get("id", control.id) == control.id
        and ("name" not in selector or normal(selector["name"]) == normal(control.name))
        and ("value" not in selector or has_value(control, selector["value"]))
    )


def _lines(controls: Sequence[Control]) -> Iterator[list[Control]]:
    """Runs of text and links that follow each other on one line."""
    line: list[Control] = []
    for control in controls:
        if line and not _continues(line[-1], control):
            yield line
            line = []
        if control.role in ("text", "link") and control.frame:
            line.append(control)
    yield line


def _continues(left: Control, right: Control) -> bool:
    if right.role not in ("text", "link") or not right.frame or left.parent is not right.parent:
        return False
    (x, y, width, height), (next_x, next_y, _, _) = left.frame, right.frame
    return abs(next_y - y) < height / 2 and abs(next_x - x - width) < height / 2


def _without_echoes(found: list[Control], *, named: bool) -> list[Control]:
    """One match for each thing on screen: not a control's label too, nor what surrounds it."""
    operable = {control for control in found if control.role != "text"}
    if named and operable:
        found = [control for control in found if control in operable]
    found = [c for c in found if c in operable or operable.isdisjoint(c.ancestors())]
    around = {ancestor for control in found for ancestor in control.ancestors()}
    return [control for control in found if control not in around]


def _nearest(seen: Observation, selector: Selector) -> list[Control]:
    words = (selector[key] for key in ("name", "text", "id", "value") if key in selector)
    matcher = SequenceMatcher(b=shorten(next(words, ""), 200).casefold())

    def likeness(control: Control) -> float:
        ratios = [0.0]
        for text in filter(None, (control.name, *control.texts, control.value, control.id)):
            matcher.set_seq1(shorten(text, 200).casefold())
            ratios.append(matcher.ratio())
        # With nothing alike, a field's content says more than the menus do.
        return (
            max(ratios) + 0.3 * (control.role == selector.get("role")) + 0.1 * bool(control.value)
        )

    candidates = [
        control
        for control in seen.controls
        if control.browser == _means_browser(selector)
        and (
            control.texts
            or ("text" not in selector and (control.name or control.id))
            or control.role == selector.get("role")
        )
    ]
    return sorted(candidates, key=likeness, reverse=True)
