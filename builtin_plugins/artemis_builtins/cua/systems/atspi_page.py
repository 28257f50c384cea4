"""What a web page draws, as opposed to what it tells a screen reader."""

import asyncio
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.geometry import Box
from artemis_builtins.cua.systems.atspi import Bus
from artemis_builtins.cua.systems.atspi_control import EMBEDDED, SCREEN_COORDINATES, STATIC

CUT = "\ufffd"
"""Stands for characters that are cut off."""
SLACK = 2
"""Pixels by which rounding lets a text exceed its container."""
MAX_STRETCHES, MAX_SPILLS = 100, 6
LIST_MARKER = re.compile(r"([•◦■▪]|\d+\.) ")


async def read_drawn_text(bus: Bus, control: Control) -> None:
    """For an object with no children. A name may come from `aria-label`, and be drawn nowhere."""
    handle = control.handle
    attributes: Mapping[str, str] = handle.attributes
    source = attributes.get("name-from")
    if handle.native_role == STATIC and not attributes:
        control.text = control.name
    elif control.value is not None or control.role == "image":
        return
    elif text := await read_own_text(bus, control):
        control.text = text
    else:
        # The browser folds the label of a check box into it, and tells no place for it.
        labelled = source == "related-element" and attributes.get("tag") == "input"
        control.text = control.name if labelled or source == "contents" else ""
        return
    if not (control.box and control.text.strip()):
        return
    extent = await read_extent(bus, control, 0, len(control.text))
    # An option or a file chooser answers with a sliver, for want of a place.
    if extent.width > 1:
        control.text_box = extent.overlap(handle.context.clip)
        await find_cuts(bus, control, control.text, extent)


async def read_own_text(bus: Bus, control: Control) -> str:
    text: str = await bus.call(control.handle.node, "Text.GetText", "ii", 0, -1) or ""
    return text.replace(EMBEDDED, "")


async def read_extent(bus: Bus, control: Control, start: int, end: int) -> Box:
    span = (start, end, SCREEN_COORDINATES)
    sides = await bus.call(control.handle.node, "Text.GetRangeExtents", "iiu", *span)
    return Box(*sides or [0] * 4)


async def find_cuts(bus: Bus, control: Control, text: str, extent: Box) -> None:
    """Nothing says which containers clip, so any whose edge runs through the text may."""
    context = control.handle.context
    around = (*context.containers, control.handle.extent, context.clip)
    crossed = [box for box in around if box.overlap(extent) and not surrounds(box, extent)]
    if not crossed:
        return
    size = len(text) // MAX_STRETCHES + 1
    starts = range(0, len(text), size)
    places = await asyncio.gather(
        *(read_extent(bus, control, start, min(start + size, len(text))) for start in starts)
    )
    # The second letter of a ligature has no width.
    for n in range(1, len(places)):
        places[n] = places[n] if places[n].width else places[n - 1]
    stretches = [text[at : at + size] for at in starts]
    inked = {n: place for n, place in enumerate(places) if place.width and stretches[n].strip()}
    cut: set[int] = set()
    spills: list[Box] = []
    certain, em = False, places[0].height
    for box in crossed:
        # An ellipsis takes the place of the last characters that would fit.
        elided = box is control.handle.extent and extent.right > box.right + em // 2
        room = box._replace(width=box.width - em * 3 // 4) if elided else box
        outside = {n: place for n, place in inked.items() if not fits(place, room)}
        # A text that only grazes a container floats over it.
        if outside and (box is context.clip or any(box.contains(p.centre) for p in places)):
            cut.update(outside)
            certain |= elided or box is context.clip
            spills += filter(
                None, (beyond(p, box) for n, p in outside.items() if stretches[n].isalnum())
            )
            control.text_box = control.text_box and control.text_box.overlap(box)
    if cut:
        kept = (CUT if n in cut else each for n, each in enumerate(stretches))
        control.legible = re.sub(f"{CUT}[{CUT} ]*", CUT, "".join(kept))
        control.overflow = [] if certain else spills[:: -(len(spills) // MAX_SPILLS + 1)]


def beyond(place: Box, box: Box) -> Box | None:
    """The largest part of a character's place that lies outside a box, if it could show ink."""
    sides = (
        place._replace(x=box.right),
        place._replace(y=box.bottom),
        place._replace(x=box.x - place.width),
        place._replace(y=box.y - place.height),
    )
    parts = [place] if not place.overlap(box) else filter(None, map(place.overlap, sides))
    roomy = [part for part in parts if min(part.width, part.height) > 2 * SLACK]
    return max(roomy, key=lambda part: part.width * part.height, default=None)


def surrounds(box: Box, extent: Box) -> bool:
    return (
        max(
            box.x - extent.x, box.y - extent.y, extent.right - box.right, extent.bottom - box.bottom
        )
        <= SLACK
    )


def fits(place: Box, room: Box) -> bool:
    """A line's box is taller than its letters, so only its middle has to be inside."""
    margin = place.height // 4
    return surrounds(room, Box(place.x, place.y + margin, place.width, place.height - 2 * margin))


def tidy(parent: Control, children: list[Control]) -> list[Control]:
    """The children of an object in a page, as a person would list them."""
    if parent.role == "listitem" and children and LIST_MARKER.fullmatch(children[0].name):
        del children[0]
    return list(join_runs(children))


def adopt_name(control: Control) -> None:
    """For an object with children: its name is drawn only if they spell it."""
    if control.name and "".join(control.name.split()) == "".join(spelling(control).split()):
        control.text = control.name


def spelling(control: Control) -> str:
    return "".join(child.text or spelling(child) for child in control.children)


def join_runs(siblings: Sequence[Control]) -> Iterator[Control]:
    """Markup splits a sentence into pieces; gather them under one text that reads whole."""

    def is_piece(control: Control) -> bool:
        return control.handle.native_role == STATIC and not control.children and not control.id

    for are_pieces, group in itertools.groupby(siblings, is_piece):
        run = list(group)
        if are_pieces:
            whole = "".join(piece.name for piece in run).strip()
            drawn = "".join(piece.text or "" for piece in run)
            for piece in run:
                piece.name = piece.name.strip()
            run = [piece for piece in run if piece.name or (piece.text or "").strip()]
            if len(run) > 1:
                boxes = [piece.box for piece in run if piece.box]
                box = functools.reduce(Box.union, boxes) if boxes else None
                first = evolve(run[0], text=drawn, text_box=None, legible=None, overflow=[])
                run = [evolve(first, name=whole, box=box, children=run)]
        yield from run
