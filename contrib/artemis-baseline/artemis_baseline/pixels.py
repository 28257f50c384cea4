"""Finds and draws the pixels in which two pictures differ."""

from collections.abc import Sequence
from functools import reduce

from attrs import frozen
from PIL import Image, ImageChops, ImageDraw, ImageFilter

_CHANGED, _IGNORED = "#dc2626", "#94a3b8"


@frozen
class Difference:
    """`box` is the x, y, width and height of all that changed."""

    changed: int
    compared: int
    box: tuple[int, int, int, int] | None
    picture: Image.Image


def difference(
    baseline: Image.Image, actual: Image.Image, tolerance: int, ignore: Sequence[Sequence[int]]
) -> Difference:
    """Of two RGB pictures of one size. A pixel changed if a channel moved over `tolerance`."""
    watched = Image.new("L", actual.size, 255)
    for x, y, width, height in ignore:
        right, bottom = min(x + width, actual.width), min(y + height, actual.height)
        if x < right and y < bottom:
            watched.paste(0, (int(x), int(y), int(right), int(bottom)))
    # Channel by channel, since two colours can be equally bright.
    distance = reduce(ImageChops.lighter, ImageChops.difference(baseline, actual).split())
    changed = ImageChops.darker(distance.point(lambda value: 255 * (value > tolerance)), watched)

    faded = actual.convert("L").point(lambda value: 170 + value // 3).convert("RGB")
    picture = Image.composite(faded, Image.new("RGB", actual.size, _IGNORED), watched)
    # Thickened, so that one pixel still shows on a scaled-down page.
    picture.paste("#fca5a5", mask=changed.filter(ImageFilter.MaxFilter(3)))
    picture.paste(_CHANGED, mask=changed)
    box = None
    if edges := changed.getbbox():
        left, top, right, bottom = edges
        box = left, top, right - left, bottom - top
        frame = left - 6, top - 6, right + 5, bottom + 5
        ImageDraw.Draw(picture).rectangle(frame, outline=_CHANGED, width=2)
    return Difference(changed.histogram()[255], watched.histogram()[255], box, picture)
