"""Whether letters are drawn somewhere in a picture. It reads none of them."""

import re
from collections.abc import Iterable, Iterator

from PIL import Image, ImageChops

Area = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_LEAST_CONTRAST = 16
_SHARP = [255 * (level >= _LEAST_CONTRAST) for level in range(256)]
_LINE_HEIGHTS = range(6, 60)
_LONG_RULE = 60


def has_letters(picture: Image.Image, area: Area, count: int = 1) -> bool:
    """Letters have sharp edges both ways, which a gradient or a ruled line has not."""
    if min(area[2] - area[0], area[3] - area[1]) < 3:
        return False
    part = picture.crop(area)
    columns, _ = _edges(part, 1, 0).getprojection()
    return sum(columns) >= count and _edges(part, 0, 1).getbbox() is not None


def stray_writing(
    picture: Image.Image, area: Area, known: Iterable[Area], characters: int
) -> Area | None:
    """A place outside the known ones that looks like a line of at least so many characters."""
    left, top = area[:2]
    edges = _edges(picture.crop(area), 1, 0)
    for x, y, right, bottom in known:
        edges.paste(0, (x - left - 2, y - top - 1, right - left + 2, bottom - top + 1))
    _erase_rules(edges)
    for x, y, right, bottom in _blots(edges, (0, 0, *edges.size)):
        width, height = right - x, bottom - y
        # An icon is about square, and a box has few strokes for its width.
        if height in _LINE_HEIGHTS and width >= height * max(1.7, 0.4 * characters):
            bands = ((x, y - height // 2, right, y), (x, bottom, right, bottom + height // 2))
            if width < 4 * height and any(edges.crop(band).getbbox() for band in bands):
                continue  # Part of one large character or emblem.
            middle = edges.crop((x, y + height // 2, right, y + height // 2 + 1)).tobytes()
            if len(re.findall(b"\xff+", middle)) >= max(3, 0.7 * width / height):
                return left + x, top + y, left + right, top + bottom
    return None


def _edges(part: Image.Image, across: int, down: int) -> Image.Image:
    width, height = part.size
    steps = ImageChops.difference(
        part.crop((0, 0, width - across, height - down)), part.crop((across, down, width, height))
    )
    red, green, blue = steps.split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue).point(_SHARP)


def _erase_rules(edges: Image.Image) -> None:
    """Borders would join the lines between them into one tall blot."""
    columns = edges.transpose(Image.Transpose.TRANSPOSE).tobytes()
    for rule in re.finditer(b"\xff{%d,}" % _LONG_RULE, columns):
        for start in range(rule.start() - rule.start() % edges.height, rule.end(), edges.height):
            x = start // edges.height
            edges.paste(0, (x, max(rule.start() - start, 0), x + 1, rule.end() - start))


def _blots(edges: Image.Image, area: Area) -> Iterator[Area]:
    """Cuts along blank rows, and blank columns wider than a space, until nothing can be cut."""
    left, top = area[:2]
    columns, rows = (bytes(each) for each in edges.crop(area).getprojection())
    parts = [
        (left + across.start(), top + down.start(), left + across.end(), top + down.end())
        for down in re.finditer(b"\x01(?:\x00?\x01)*", rows)
        for across in re.finditer(b"\x01(?:\x00{0,12}\x01)*", columns)
    ]
    if parts == [area]:
        yield area
    else:
        for part in parts:
            yield from _blots(edges, part)
