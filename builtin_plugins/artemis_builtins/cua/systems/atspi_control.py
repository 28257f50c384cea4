"""One AT-SPI object as a control."""

import asyncio
import re
from collections.abc import Mapping
from enum import IntFlag

from attrs import field, frozen

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.geometry import Box
from artemis_builtins.cua.systems.atspi import Bus, Node

# By AtspiRole number, because toolkits name the same role differently.
ROLE_NUMBERS = {
    "alert": (2, 101),
    "button": (43, 62, 129),
    "cell": (56,),
    "checkbox": (7,),
    "columnheader": (10, 57),
    "combobox": (11,),
    "dialog": (16, 19),
    "document": (82, 92, 93, 94, 95),
    "heading": (83,),
    "image": (26, 27),
    "link": (88,),
    "list": (31, 98),
    "listitem": (32,),
    "menu": (33, 41),
    "menubar": (34,),
    "menuitem": (8, 35, 45),
    "progressbar": (42, 103),
    "radio": (44,),
    "row": (90,),
    "rowheader": (47, 58),
    "scrollbar": (48,),
    "slider": (51,),
    "spinbutton": (52,),
    "status": (54,),
    "switch": (130,),
    "tab": (37,),
    "table": (55,),
    "tablist": (38,),
    "text": (29, 81, 116),
    "textbox": (40, 60, 61, 79),
    "toolbar": (63,),
    "tree": (65, 66),
    "treeitem": (91,),
    "window": (23, 69),
}
ROLES = {number: role for role, numbers in ROLE_NUMBERS.items() for number in numbers}
FILLER, PASSWORD, SCROLL_PANE, WEB_PAGE, STATIC = 20, 40, 49, 95, 116
CHECKABLE_ROLES = (7, 8, 44, 45, 62, 130)
"""Check box, radio button, their menu items, toggle button and switch."""
TABLE_TAGS = {"table": "table", "tr": "row", "td": "cell", "th": "cell"}
"""A browser takes a table with no headers for layout, and gives its parts no roles."""
BLOCKS = (31, 32, 73, 83, 85)
"""List, list item, paragraph, heading and section: each starts a line."""
LABELLED_BY = 2
WIDGET_CLASS = re.compile(r"(Gtk|Adw)[A-Z]\w+")
"""What GTK 4 gives for want of a name."""
SCREEN_COORDINATES, WINDOW_COORDINATES = 0, 1
EMBEDDED = "\ufffc"
"""Stands for a child object inside a text."""


class Gone(Exception):
    """The object went while it was read, or its application answered with an error."""


class State(IntFlag):
    BUSY = 1 << 3
    CHECKED = 1 << 4
    DEFUNCT = 1 << 6
    EDITABLE = 1 << 7
    ENABLED = 1 << 8
    FOCUSED = 1 << 12
    MULTI_LINE = 1 << 17
    PRESSED = 1 << 20
    SELECTABLE = 1 << 22
    SELECTED = 1 << 23
    SENSITIVE = 1 << 24
    SHOWING = 1 << 25
    VISIBLE = 1 << 30
    INDETERMINATE = 1 << 32
    CHECKABLE = 1 << 41


@frozen
class Context:
    """What an object inherits from its ancestors."""

    clip: Box
    """The part of the screen in which it can be seen."""
    gtk4_origin: tuple[int, int] | None = None
    """GTK 4 knows no screen positions; its own count from here."""
    scrolls: bool = False
    web: bool = False
    containers: tuple[Box, ...] = ()
    """The elements of a page around it, any of which may cut it off."""


@frozen
class Handle:
    node: Node
    context: Context = field(eq=False)
    native_role: int = field(eq=False)
    child_count: int = field(eq=False)
    extent: Box = field(eq=False)
    attributes: Mapping[str, str] = field(eq=False)


async def read_state(bus: Bus, node: Node) -> int:
    low, high = await bus.call(node, "Accessible.GetState") or (State.DEFUNCT.value, 0)
    return int(low | high << 32)


async def read_box(bus: Bus, node: Node, origin: tuple[int, int] | None = None) -> Box:
    coordinates = WINDOW_COORDINATES if origin else SCREEN_COORDINATES
    x, y, width, height = await bus.call(node, "Component.GetExtents", "u", coordinates) or [0] * 4
    left, top = origin or (0, 0)
    return Box(left + x, top + y, width, height)


async def read_control(bus: Bus, node: Node, context: Context, state: int) -> Control | None:
    """The object without its children, or None if it is hidden. Raises `Gone`."""
    if state & State.DEFUNCT.value:
        raise Gone
    # GTK 4 marks nothing as showing.
    showing = bool(state & State.SHOWING.value or context.gtk4_origin)
    if not (state & State.VISIBLE.value and (showing or context.scrolls)):
        return None
    properties, native, box = await asyncio.gather(
        bus.get_all(node, "Accessible"),
        bus.call(node, "Accessible.GetRole"),
        read_box(bus, node, context.gtk4_origin),
    )
    if native is None or not properties:
        raise Gone
    role, name = ROLES.get(native, "group"), properties.get("Name", "").replace(EMBEDDED, "")
    if context.gtk4_origin and (native == FILLER or WIDGET_CLASS.fullmatch(name)):
        name = ""
    attributes: Mapping[str, str] = {}
    if context.web and not (native == STATIC and name):
        attributes = await bus.call(node, "Accessible.GetAttributes") or {}
    if role == "group" and "xml-roles" not in attributes:
        role = TABLE_TAGS.get(attributes.get("tag", ""), role)
    flags = State(state)
    control = Control(
        role,
        name=name if context.web and native == STATIC else name.strip(),
        id=attributes.get("id", "") if context.web else properties.get("AccessibleId", ""),
        text="" if context.web else None,
        box=box.overlap(context.clip) if showing else None,
        enabled=bool(flags & (State.ENABLED | State.SENSITIVE)),
        checked=is_checked(native, flags),
        selected=is_selected(role, flags),
        focused=State.FOCUSED in flags,
        editable=State.EDITABLE in flags and role in ("textbox", "spinbutton", "combobox"),
        multiline=State.MULTI_LINE in flags,
        secret=native == PASSWORD,
        handle=Handle(node, context, native, properties.get("ChildCount", 0), box, attributes),
    )
    await read_value(bus, control)
    if control.editable and control.value == "":
        named = control.name if attributes.get("name-from") == "placeholder" else ""
        control.text = named or await read_placeholder(bus, node)
        if control.text and control.box:
            # The field's border must not pass for a placeholder that is hidden.
            inner = Box(box.x + 3, box.y + 3, box.width - 6, box.height - 6)
            control.text_box = control.box.overlap(inner)
    if not control.name and (control.value is not None or role == "button"):
        control.name = await read_label(bus, node)
        if not control.name and (tooltip := properties.get("Description")):
            control.name, control.text = tooltip, control.text or ""
    return control


def is_checked(native_role: int, flags: State) -> bool | None:
    """GTK 3 gives a menu made from a model plain items, which draw a tick but report none."""
    if State.INDETERMINATE in flags:
        return None
    if flags & (State.CHECKED | State.PRESSED):
        return True
    return False if native_role in CHECKABLE_ROLES or State.CHECKABLE in flags else None


def is_selected(role: str, flags: State) -> bool | None:
    if State.SELECTED in flags:
        return True
    # In a menu the state follows the pointer, and says nothing of which item is in force.
    return False if State.SELECTABLE in flags and role not in ("menu", "menuitem") else None


async def read_value(bus: Bus, control: Control) -> None:
    node = control.handle.node
    if control.editable or control.role == "textbox":
        control.value = await read_text(bus, node)
        if control.editable and await bus.call(node, "Text.GetNSelections"):
            start, end = await bus.call(node, "Text.GetSelection", "i", 0) or (0, 0)
            control.selection = abs(end - start)
    elif control.role in ("slider", "spinbutton", "progressbar"):
        number = await bus.get(node, "Value.CurrentValue")
        control.value = None if number is None else f"{number:.7g}"
    elif control.role == "combobox":
        for owner in (node, *(await bus.children(node))[:1]):
            chosen = await bus.call(owner, "Selection.GetSelectedChild", "i", 0)
            if chosen and (name := await bus.get(tuple(chosen), "Accessible.Name")):
                control.value = name
                break


async def read_text(bus: Bus, node: Node) -> str | None:
    # GTK 4 does not take -1 for the end.
    if (length := await bus.get(node, "Text.CharacterCount")) is None:
        return None
    text: str = await bus.call(node, "Text.GetText", "ii", 0, length) or ""
    if EMBEDDED not in text:
        return text
    # A rich-text field holds its paragraphs and links as objects.
    whole, *rests = text.split(EMBEDDED)
    roles = {
        child: await bus.call(child, "Accessible.GetRole") for child in await bus.children(node)
    }
    objects = [child for child, role in roles.items() if role != STATIC]
    for number, (child, rest) in enumerate(zip(objects, rests, strict=False)):
        starts_line = roles[child] in BLOCKS and bool(number or whole)
        inner = await read_text(bus, child)
        whole += "\n" * starts_line + (inner or "").removesuffix("\n") + rest
    return whole


async def read_label(bus: Bus, node: Node) -> str:
    for relation, targets in await bus.call(node, "Accessible.GetRelationSet") or ():
        if relation == LABELLED_BY and targets:
            label: str = await bus.get(tuple(targets[0]), "Accessible.Name") or ""
            return "" if WIDGET_CLASS.fullmatch(label) else label.strip()
    return await read_placeholder(bus, node)


async def read_placeholder(bus: Bus, node: Node) -> str:
    attributes = await bus.call(node, "Accessible.GetAttributes") or {}
    return str(attributes.get("placeholder-text") or attributes.get("placeholder", ""))
