"""Controls from the driver's own tree, for Windows and macOS, where it is not yet run."""

import re

from attrs import field, frozen

from artemis_builtins.cua.controls import Control, Tree, condense
from artemis_builtins.cua.driver import Driver
from artemis_builtins.cua.geometry import Box
from artemis_builtins.cua.windows import Window

NATIVE_ROLES = {
    "button": "button pushbutton splitbutton togglebutton menubutton",
    "radio": "radiobutton",
    "textbox": "edit entry textfield textarea searchfield",
    "combobox": "combobox popupbutton",
    "spinbutton": "spinner spinbutton incrementor",
    "link": "link hyperlink",
    "text": "text static statictext label",
    "menuitem": "menuitem menubaritem",
    "tablist": "tab tabgroup pagetablist",
    "tab": "tabitem pagetab",
    "tree": "tree outline",
    "table": "table datagrid",
    "row": "row dataitem",
    "columnheader": "headeritem",
    "status": "statusbar",
    "progressbar": "progressbar progressindicator",
    "dialog": "dialog sheet",
    "document": "document webarea documentweb",
}
SAME_NAME = "checkbox slider heading image menubar menu list listitem treeitem cell toolbar"
ROLES = {native: role for role, names in NATIVE_ROLES.items() for native in names.split()} | {
    role: role for role in SAME_NAME.split()
}

# Only the Markdown form has static text, as in `  - static = "Total"`.
ROW = re.compile(
    r'( *)- (?:\[(\d+)\] )?([A-Za-z ]+?)(?: =)?(?: "(.*?)")?(?: (?:[\[(=]|value=).*)?', re.DOTALL
)


@frozen
class Place:
    """Identifies a control across reads, each of which gives it a new token."""

    line: int
    role: str
    token: str = field(eq=False)


def read_driver_tree(driver: Driver, window: Window) -> Tree:
    state = driver.call(
        "get_window_state",
        **window.address,
        include_screenshot=False,
        tree_format="both",
        max_elements=5000,
        timeout_ms=15000,
    ).data
    elements = {str(element["element_index"]): element for element in state.get("elements", ())}
    top = Control("group")
    ancestors = [(-1, top)]
    truncated = bool(state.get("truncated")) or state.get("elements_complete") is False
    # The driver writes the line breaks of a name as they are.
    for number, line in enumerate(re.split(r"\n(?= *- )", state.get("tree_markdown", "").rstrip())):
        if not (row := ROW.fullmatch(line)):
            truncated = True
            continue
        element = elements.get(row[2], {})
        native = element.get("role", row[3]).removeprefix("AX").replace(" ", "").lower()
        role, frame = ROLES.get(native, "group"), element.get("frame")
        control = Control(
            role,
            name=element.get("label", row[4] or "").replace("\ufffc", "").strip(),
            value=element.get("value"),
            box=frame and Box(*(round(frame[side]) for side in "xywh")),
            enabled=element.get("enabled", True),
            editable=role == "textbox",
            multiline=native == "textarea",
            handle=Place(number, role, element.get("element_token", "")),
        )
        state_name = "checked" if role in ("checkbox", "radio") else "selected"
        setattr(control, state_name, element.get("selected"))
        while ancestors[-1][0] >= len(row[1]):
            ancestors.pop()
        ancestors[-1][1].children.append(control)
        ancestors.append((len(row[1]), control))
    for control in reversed(list(Tree([top]))):
        control.children = [kept for child in control.children for kept in condense(child)]
    return Tree(top.children, truncated, bool(state.get("degraded")) or not top.children)
