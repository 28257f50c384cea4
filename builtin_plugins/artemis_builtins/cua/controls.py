"""Controls, the same whichever toolkit drew them and whichever system reported them."""

from collections.abc import Iterator, Sequence
from typing import Any

from attrs import define, evolve, field

from artemis_builtins.cua.geometry import Box


@define
class Control:
    role: str
    name: str = ""
    value: str | None = None
    id: str = ""
    box: Box | None = None
    """The part of it that is in view, on the screen."""
    text: str | None = None
    """What is drawn on it apart from its value, if the toolkit tells that from its name."""
    text_box: Box | None = None
    legible: str | None = None
    """`text` without what is cut off, if anything is."""
    overflow: list[Box] = field(factory=list)
    """Places of some of the characters cut off, which are drawn if their container lets them."""
    browser: bool = False
    """Whether it belongs to the browser around a page."""
    enabled: bool = True
    checked: bool | None = None
    """None if it reports no such state; likewise `selected`."""
    selected: bool | None = None
    focused: bool = False
    editable: bool = False
    multiline: bool = False
    secret: bool = False
    selection: int = 0
    """How many characters of its value are selected."""
    handle: Any = None
    """What the reader of the tree needs to find it again."""
    children: list["Control"] = field(factory=list)


@define
class Tree:
    roots: list[Control] = field(factory=list)
    truncated: bool = False
    degraded: bool = False
    loading: bool = False
    deaf_until: float = 0
    """The `time.monotonic()` before which the window may ignore input."""

    def rows(self) -> list[tuple[Control, int | None]]:
        """Every control in document order, with the index of its parent."""
        rows: list[tuple[Control, int | None]] = []
        pending: list[tuple[Control, int | None]] = [(root, None) for root in self.roots[::-1]]
        while pending:
            rows.append(pending.pop())
            pending += [(child, len(rows) - 1) for child in rows[-1][0].children[::-1]]
        return rows

    def __iter__(self) -> Iterator[Control]:
        return (control for control, _parent in self.rows())


def condense(control: Control) -> Sequence[Control]:
    """What stands for a control whose children are condensed: no layout boxes, no echoes."""
    children = control.children
    labels = [child.name for child in children if child.role == "text"]
    if len(labels) == 1 and control.name == f"{labels[0]} {labels[0]}":
        control.name = labels[0]
    control.children = []
    for child in children:
        if child.id or child.role not in ("text", "image") or child.name != control.name:
            control.children.append(child)
        elif child.text:
            control.text, control.legible = child.text, child.legible
            control.text_box, control.overflow = child.text_box, child.overflow
            # Only its pieces can tell whether all of a sentence is drawn.
            control.children += child.children
            control.legible = control.legible if child.box or child.children else ""
    children = control.children
    if control.name or control.value is not None or (control.text or "").strip():
        return [control]
    only = children[0] if len(children) == 1 else None
    if control.role in ("group", "text", "image", "scrollbar"):
        if not control.id:
            return children
        if only and only.role == "text" and not only.id:
            return [evolve(only, id=control.id)]
        if control.role == "text":
            control.role = "group"
    return children if only and only.role == control.role and not control.id else [control]
