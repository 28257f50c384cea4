"""Which pictures a step shows, and where its action is marked on them."""

from collections.abc import Sequence

from attrs import frozen

from artemis_builtins.web.stored_files import is_picture
from artemis_hookspecs import Evidence, Image, Step
from artemis_hookspecs.pictures import open_picture


@frozen
class Marks:
    """One point, or the two ends of a drag, on a picture of this size."""

    width: int
    height: int
    points: Sequence[tuple[float, float]]


@frozen
class Shot:
    evidence: Evidence
    marks: Marks | None


def step_pictures(step: Step) -> dict[str, Shot | None]:
    """A step's `before` and `after`, or nothing if it has no picture at all."""
    before, after = step.before, step.after
    if not (before or after):
        taken = [
            item
            for call in step.calls
            for item in call.evidence
            # A picture that a tool kept as a file, such as a download, is no view of the step.
            if is_picture(item.media_type) and (item.kind == "image" or call.is_attachment)
        ]
        if not taken:
            return {}
        after = taken[-1]
    return {"before": _shot(before, after), "after": _shot(after, before)}


def _shot(picture: Evidence | None, other: Evidence | None) -> Shot | None:
    if picture is None or not is_picture(picture.media_type):
        return None
    marks = _marks(picture)
    # The other picture's point holds here too, unless the window has moved or changed size.
    if not marks and other and _geometry(other) == _geometry(picture):
        marks = _marks(other)
    return Shot(picture, marks)


def _geometry(picture: Evidence) -> object:
    view = picture.view
    return view and (view.target, view.width, view.height, view.bounds)


def _marks(picture: Evidence) -> Marks | None:
    view, points = picture.view, picture.points
    return Marks(view.width, view.height, points) if view and points else None


def block_picture(block: Image) -> tuple[str, Marks] | None:
    """A file name that tells the picture's format, and its marks. None if it cannot be shown."""
    try:
        with open_picture(block.path) as picture:
            (width, height), kind = picture.size, str(picture.format).lower()
    except ValueError:
        return None
    points = [(x * width, y * height) for x, y in block.marks]
    return (
        (f"picture.{kind}", Marks(width, height, points)) if is_picture(f"image/{kind}") else None
    )
