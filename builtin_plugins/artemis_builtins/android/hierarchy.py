"""The phone's controls, read with `uiautomator dump` and given the roles of every visual tool."""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

from attrs import astuple, evolve, field, frozen

from artemis_builtins.android.adb import Interrupted, Phone, Unreachable

MAX_CONTROLS = 3000
MAX_DEPTH = 200
DUMP_SECONDS = 25
# The first whose pattern ends the class's name.
_ROLES = {
    "textbox": "EditText|AutoCompleteTextView",
    "checkbox": "CheckBox|CheckedTextView",
    "radio": "RadioButton",
    "switch": "Switch|SwitchCompat|ToggleButton",
    "button": "Button",
    "combobox": "Spinner",
    "spinbutton": "NumberPicker",
    "slider": "SeekBar|RatingBar",
    "progressbar": "ProgressBar",
    "text": "TextView",
    "image": "ImageView|Image",
    "list": "ListView|RecyclerView|GridView",
    "tablist": "TabWidget|TabLayout",
    "tab": "Tab",
    "toolbar": "Toolbar",
    "document": "WebView",
    "dialog": "Dialog",
    "menuitem": "MenuItem",
}


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2


@frozen
class Control:
    """Two are equal if tapping one is tapping the other."""

    role: str
    name: str
    id: str
    box: Box
    enabled: bool
    value: str | None = field(eq=False)
    secret: bool = field(eq=False)
    text: str | None = field(eq=False)
    """What is drawn on it, where that is not its name."""
    checked: bool | None = field(eq=False)
    """None if it has no such state; likewise `selected`."""
    selected: bool | None = field(eq=False)
    focused: bool = field(eq=False)
    parent: int | None = field(eq=False)
    names_hint: bool = field(eq=False)
    """If not, the value of a field may be the hint that it shows when empty."""

    @property
    def label(self) -> tuple[str, str, str]:
        return self.role, self.name, self.id


@frozen
class Hierarchy:
    controls: tuple[Control, ...] = ()
    rotation: int | None = None
    truncated: bool = False
    failure: str = ""
    """Why there are no controls, if they could not be read."""

    @property
    def lack(self) -> str:
        """Why the controls cannot show that something is absent, if so."""
        if self.failure or any(each.name or each.role == "textbox" for each in self.controls):
            return self.failure
        return "the app names nothing on this screen, as with a game or a canvas"

    @property
    def focused_field(self) -> Control | None:
        return next((c for c in self.controls if c.focused and c.role == "textbox"), None)

    def agrees_with(self, other: "Hierarchy") -> bool:
        """Also in the values and states that the equality of controls leaves out."""
        return astuple(self) == astuple(other)

    def context(self, index: int) -> list[tuple[object, ...]]:
        """What says which thing a control acts on, such as the name beside a Delete button."""
        controls, control = self.controls, self.controls[index]
        twins = [at for at, each in enumerate(controls) if each.label == control.label]
        # A repeated control's row lies somewhere between the one before it and the one after.
        named = [at for at, each in enumerate(controls) if each.name or each.value]
        limits = twins if len(twins) > 1 else named
        first = max((at for at in limits if at < index), default=0)
        last = min((at for at in limits if at > index), default=len(controls))
        top, bottom = control.box.top, control.box.bottom
        return [
            (each.label, each.value)
            for at, each in enumerate(controls)
            if at != index
            and (first <= at <= last or (each.box.top < bottom and top < each.box.bottom))
        ]


def read_hierarchy(phone: Phone) -> Hierarchy:
    # A dump can fail with status 0 and write nothing, so no name is ever used twice.
    path = f"/data/local/tmp/artemis-{secrets.token_hex(8)}.xml"
    try:
        dump = phone.run("uiautomator", "dump", path, timeout=DUMP_SECONDS)
        file = phone.run("cat", path)
    except Interrupted as error:
        if error.code != "device_timeout":
            raise
        return Hierarchy(failure=str(error))
    finally:
        # It holds all the text on the screen.
        with suppress(Unreachable, Interrupted):
            phone.run("rm", "-f", path)
    if file.status:
        return Hierarchy(failure=f"uiautomator wrote no dump: {dump.words}")
    return _without_hint(phone, parse(file.stdout))


def _without_hint(phone: Phone, hierarchy: Hierarchy) -> Hierarchy:
    """Where a dump gives a hint as a field's text, the keyboard knows that of the focused one."""
    focused = hierarchy.focused_field
    if not (focused and focused.value) or focused.names_hint:
        return hierarchy
    if f" hintText={focused.value} label=" not in phone.run("dumpsys", "input_method").text:
        return hierarchy
    empty = evolve(focused, value="", text=focused.value)
    controls = tuple(empty if each is focused else each for each in hierarchy.controls)
    return evolve(hierarchy, controls=controls)


def parse(xml: bytes) -> Hierarchy:
    controls: list[Control] = []
    truncated = False

    def visit(
        node: ElementTree.Element, parent: int | None, depth: int, in_list: bool, selectable: bool
    ) -> None:
        nonlocal truncated
        if depth > MAX_DEPTH or len(controls) >= MAX_CONTROLS:
            truncated = True
            return
        control = _control(node, parent, in_list, selectable)
        if control.role not in ("group", "text", "image") or control.name or control.id:
            parent = len(controls)
            controls.append(control)
        # Every view says `selected="false"`; that means something beside one that is selected.
        choice = any(child.get("selected") == "true" for child in node)
        for child in node:
            visit(child, parent, depth + 1, control.role == "list", choice)

    try:
        root = ElementTree.fromstring(xml)
        for window in root:
            visit(window, None, 0, False, False)
        rotation = int(root.attrib["rotation"]) * 90
    except (ElementTree.ParseError, KeyError, ValueError, TypeError) as error:
        return Hierarchy(failure=f"the dump cannot be read: {error}")
    if not len(root):
        return Hierarchy(failure="the dump is empty")
    return Hierarchy(tuple(controls), rotation, truncated)


def _control(
    node: ElementTree.Element, parent: int | None, in_list: bool, selectable: bool
) -> Control:
    def has(state: str) -> bool:
        return node.get(state) == "true"

    text, description, hint = (node.get(key, "") for key in ("text", "content-desc", "hint"))
    role, name, value = _role(node, in_list), text or description, None
    # Other views may draw their description: Flutter gives all its text that way.
    drawn = "" if re.search("Image(View|Button)$", node.get("class", "")) and description else None
    if role == "textbox":
        # An empty field shows its hint as its text.
        name, value = description or hint, "" if text == hint else text
    elif role == "button" and not name and len(labels := list(_labels(node))) == 1:
        name = labels[0]
    return Control(
        role,
        name if role == "textbox" or not has("password") else description,
        node.get("resource-id", "").rpartition(":id/")[2],
        Box(*map(int, re.findall(r"-?\d+", node.attrib["bounds"]))),
        node.get("enabled") != "false",
        None if has("password") else value,
        has("password"),
        (hint if value == "" else None) if role == "textbox" else drawn,
        has("checked") if has("checkable") or has("checked") else None,
        has("selected") if selectable or has("selected") or role in ("tab", "listitem") else None,
        has("focused"),
        parent,
        "hint" in node.attrib,
    )


def _role(node: ElementTree.Element, in_list: bool) -> str:
    kind = node.get("class", "")
    role = next((r for r, ending in _ROLES.items() if re.search(f"({ending})$", kind)), "group")
    if role not in ("group", "text", "image"):
        return role
    if node.get("checkable") == "true":
        return "checkbox"
    if in_list:
        return "listitem"
    if node.get("clickable") == "true":
        return "button"
    return "text" if role == "group" and node.get("text") else role


def _labels(node: ElementTree.Element) -> Iterator[str]:
    for each in node.iter():
        if each.get("text") and each.get("password") != "true":
            yield each.attrib["text"]
