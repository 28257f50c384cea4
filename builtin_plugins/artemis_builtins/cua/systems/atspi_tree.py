"""A window's controls, from AT-SPI."""

import asyncio
import functools
import time
from collections.abc import Sequence

from attrs import evolve

from artemis_builtins.cua.controls import Control, Tree, condense
from artemis_builtins.cua.geometry import Box
from artemis_builtins.cua.pictures import Picture
from artemis_builtins.cua.systems.atspi import NULL_PATH, Bus, Node
from artemis_builtins.cua.systems.atspi_control import (
    SCROLL_PANE,
    WEB_PAGE,
    Context,
    Gone,
    State,
    read_box,
    read_control,
    read_state,
)
from artemis_builtins.cua.systems.atspi_page import adopt_name, read_drawn_text, tidy
from artemis_builtins.cua.windows import Window

MAX_OBJECTS = 5000
RELISTINGS = 3
# Against clickjacking, Chromium's own dialogs drop clicks for their first half second.
DIALOG_GUARD_SECONDS = 0.6
FLOATING = ("dialog", "alert", "menu", "menubar", "menuitem")


async def read_window(bus: Bus, picture: Picture) -> Tree | None:
    """None if the application does not expose this window."""
    window = picture.window
    for application in await bus.applications(window.pid):
        toolkit = await bus.get(application, "Application.ToolkitName")
        version = await bus.get(application, "Application.Version") or ""
        tops = await read_tops(bus, application)
        if not tops:
            continue
        # No X window id is exposed: the title and the place tell windows apart.
        main = min(tops, key=lambda top: mismatch(window, *tops[top]))
        title, box = tops.pop(main)
        if title != window.title and box.distance(window.bounds) > 200:
            continue
        walk = Walk(bus)
        if toolkit == "GTK" and version.startswith("4"):
            # Its coordinates leave out the border or shadow around the window.
            margin = (window.bounds.width - box.width) // 2
            above = min(margin, (window.bounds.height - box.height) // 2)
            origin = (window.bounds.x + margin, window.bounds.y + above)
        else:
            origin = None
        reach = functools.reduce(Box.union, picture.popups, window.bounds)
        frame = await walk.visit(main, Context(reach, origin))
        if not isinstance(frame, Control):
            continue
        walk.tree.roots = frame.children
        for top, (_title, box) in tops.items():
            if any(box.distance(popup) <= 200 for popup in picture.popups):
                popup = await walk.visit(top, Context(reach, origin))
                walk.tree.roots += popup.children if isinstance(popup, Control) else []
        walk.tree.degraded = not walk.tree.roots
        if toolkit == "Chromium" and frame.role == "window":
            judge_browser(walk.tree)
            if any(part.role == "document" for part in walk.tree):
                await mark_browser_parts(bus, walk.tree.roots)
        return walk.tree
    return None


def judge_browser(tree: Tree) -> None:
    # It exposes its toolbar, or a dialog, even while it withholds the page.
    no_page = not any(part.role == "document" and (part.name or part.children) for part in tree)
    if any(part.role in ("dialog", "alert") and not part.handle.context.web for part in tree):
        tree.deaf_until = time.monotonic() + DIALOG_GUARD_SECONDS
        tree.truncated |= no_page
    else:
        tree.degraded = no_page


async def mark_browser_parts(bus: Bus, controls: Sequence[Control]) -> None:
    """All but the page, and the dialogs and menus that open over it."""
    for control in controls:
        is_bar = control.role == "alert" and "InfoBar" in (
            await bus.call(control.handle.node, "Accessible.GetAttributes") or {}
        ).get("class", "")
        if is_bar or control.role not in ("document", *FLOATING):
            control.browser = True
            await mark_browser_parts(bus, control.children)


def mismatch(window: Window, title: str, box: Box) -> int:
    return box.distance(window.bounds) + (0 if title == window.title else 500)


async def read_tops(bus: Bus, application: Node) -> dict[Node, tuple[str, Box]]:
    return {
        top: (await bus.get(top, "Accessible.Name"), await read_box(bus, top))
        for top in await bus.children(application)
        if await read_state(bus, top) & State.VISIBLE
    }


async def reread(bus: Bus, control: Control) -> Control | None:
    node, context = control.handle.node, control.handle.context
    try:
        return await read_control(bus, node, context, await read_state(bus, node))
    except Gone:
        return None


async def refresh_positions(bus: Bus, page: Control) -> None:
    """Chromium reports a scroll or a move up to half a second late, unless asked what is where."""
    if page.box:
        point = map(int, page.box.centre)
        await bus.call(page.handle.node, "Component.GetAccessibleAtPoint", "iiu", *point, 0)


class Walk:
    """Reads all branches at once."""

    def __init__(self, bus: Bus) -> None:
        self.tree = Tree()
        self._bus = bus
        self._seen: set[Node] = set()

    async def visit(self, node: Node, context: Context) -> Control | Gone | None:
        if node in self._seen:
            return None
        self._seen.add(node)
        try:
            return await self._read(node, context)
        except Gone as gone:
            return gone

    async def _children(self, node: Node, context: Context) -> list[Control]:
        """A child that goes while it is read may have been replaced, so they are listed again."""
        read: dict[Node, Control | Gone | None] = {}
        for _ in range(RELISTINGS):
            if (listed := await self._bus.call(node, "Accessible.GetChildren")) is None:
                raise Gone
            nodes = [*dict.fromkeys(tuple(child) for child in listed if child[1] != NULL_PATH)]
            new = [child for child in nodes if child not in read]
            visits = (self.visit(child, context) for child in new)
            read |= zip(new, await asyncio.gather(*visits), strict=True)
            if not any(isinstance(read[child], Gone) for child in nodes):
                break
        else:
            self.tree.truncated = True
        return [control for child in nodes if isinstance(control := read[child], Control)]

    async def _read(self, node: Node, context: Context) -> Control | None:
        state = await read_state(self._bus, node)
        control = await read_control(self._bus, node, context, state)
        if control is None:
            return None
        native, count = control.handle.native_role, control.handle.child_count
        if native == WEB_PAGE and control.box and state & State.BUSY:
            self.tree.loading = True
        if context.web and count == 0:
            await read_drawn_text(self._bus, control)
        if count == 0 or control.role in ("textbox", "scrollbar"):
            return control
        if len(self._seen) + count > MAX_OBJECTS:
            self.tree.truncated = True
            return control
        if native in (SCROLL_PANE, WEB_PAGE):
            web = context.web or native == WEB_PAGE
            context = evolve(context, clip=control.box or Box(0, 0, 0, 0), scrolls=True, web=web)
        if context.web:
            floats = control.role in (*FLOATING, "status") or native == WEB_PAGE
            outer = () if floats else context.containers
            context = evolve(context, containers=(*outer, control.handle.extent))
        children = await self._children(node, context)
        if context.web:
            children = tidy(control, children)
        control.children = [kept for child in children for kept in condense(child)]
        if context.web and native != WEB_PAGE:
            adopt_name(control)
        return control
