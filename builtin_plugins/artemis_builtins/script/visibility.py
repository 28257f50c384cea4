"""Holds the controls against the picture: the tree lists text that is not drawn, and omits some."""

from collections.abc import Iterator, Sequence

from artemis_builtins.script.ink import Area, has_letters, stray_writing
from artemis_builtins.script.observation import Control, Observation
from artemis_builtins.script.selectors import line_from, normal

_UNSEEN = "\ufffd"
_MARKER_WIDTH = 48
_FLOATING = {"dialog", "alert", "menu"}
_SELF_DRAWN = {"image", "slider", "progressbar", "scrollbar", "textbox", "spinbutton", "combobox"}


def shows(seen: Observation, control: Control) -> bool:
    """Whether it is in view and, if it should have words or an icon, something is drawn there."""
    if not control.frame or seen.picture is None:
        return False
    left, top, right, bottom = area = seen.area(control.frame)
    if min(right - left, bottom - top) < 3:
        return False
    return not (control.texts or control.is_marked) or has_letters(seen.pixels, area)


def shows_text(seen: Observation, holder: Control, text: str) -> bool:
    """Whether all of a text is drawn, in a control or in the line that starts with it."""
    wanted = _squeezed(text)
    if holder.value and wanted in _squeezed(holder.value):
        return shows(seen, holder)
    run = [holder] if wanted in _squeezed(holder.text) else line_from(seen.controls, holder)
    pieces = [piece for control in run for piece in _pieces(seen, control)]
    return wanted in _squeezed("".join(_legible(seen, piece) for piece in pieces))


def unlisted_writing(seen: Observation, containers: Sequence[Control], text: str) -> Area | None:
    """Where a page draws what could be this text, although none of its controls does."""
    known = [area for _, area in _accounted_for(seen)]
    known += [seen.area(each.frame) for each in seen.controls if _overflows_visibly(seen, each)]
    for container in containers:
        in_page = any(each.role == "document" for each in (container, *container.ancestors()))
        if in_page and container.frame and seen.picture:
            area, length = seen.area(container.frame), len(_squeezed(text))
            if min(area[2] - area[0], area[3] - area[1]) >= 3 and (
                found := stray_writing(seen.pixels, area, known, length)
            ):
                return found
    return None


def _squeezed(text: str) -> str:
    return normal(text).replace(" ", "")


def _pieces(seen: Observation, control: Control) -> list[Control]:
    """The innermost controls that spell its text between them."""
    inner = [each for each in seen.controls if each.text and control in each.ancestors()]
    outer = {ancestor for each in inner for ancestor in each.ancestors()}
    inner = [each for each in inner if each not in outer]
    spelt = "".join(_squeezed(each.text) for each in inner) == _squeezed(control.text)
    return inner if inner and spelt else [control]


def _legible(seen: Observation, piece: Control) -> str:
    if _is_written_over(seen, piece):
        return _UNSEEN
    if _overflows_visibly(seen, piece):
        return piece.text
    text = piece.text if piece.legible is None else piece.legible
    if piece.text_frame and seen.picture:
        area = seen.area(piece.text_frame)
        letters = min(sum(map(str.isalnum, text)), (area[2] - area[0]) // 8)
        drawn = has_letters(seen.pixels, area, letters)
    else:
        drawn = shows(seen, piece)
    return text if drawn and text else _UNSEEN


def _is_written_over(seen: Observation, piece: Control) -> bool:
    """Whether the letters in its place may be those of a dialog or menu that lies over it."""

    def floats(control: Control) -> bool:
        return any(each.role in _FLOATING for each in (control, *control.ancestors()))

    if not piece.text_frame or floats(piece):
        return False
    area = seen.area(piece.text_frame)
    return any(
        each.text_frame and _overlap(area, seen.area(each.text_frame)) and floats(each)
        for each in seen.controls
    )


def _overflows_visibly(seen: Observation, piece: Control) -> bool:
    """Whether letters are drawn past its container's edge, where they can be no other control's."""
    if not (piece.overflow and seen.picture):
        return False
    others = [area for each, area in _accounted_for(seen) if each is not piece]
    return all(
        has_letters(seen.pixels, area) and not any(_overlap(area, other) for other in others)
        for area in map(seen.area, piece.overflow)
    )


def _overlap(one: Area, other: Area) -> bool:
    across = min(one[2], other[2]) - max(one[0], other[0])
    return min(across, min(one[3], other[3]) - max(one[1], other[1])) > 2


def _accounted_for(seen: Observation) -> Iterator[tuple[Control, Area]]:
    """Where each control explains what is drawn."""
    parents = {control.parent for control in seen.controls}
    for control in seen.controls:
        if not control.frame:
            continue
        left, top, right, bottom = area = seen.area(control.frame)
        is_icon = control not in parents and right - left < 2 * (bottom - top) < 128
        if control.role == "listitem":
            yield control, (left - _MARKER_WIDTH, top, left, bottom)
        if control.role in _SELF_DRAWN:
            yield control, area
        elif control.text_frame:
            yield control, seen.area(control.text_frame)
        elif control.text and control.states["checked"] is not None:
            # Its label is on one side or the other.
            reach = (len(control.text) + 1) * 20
            yield control, (left - reach, top - 8, right + reach, bottom + 8)
        elif is_icon or (control.texts and control not in parents):
            yield control, area
