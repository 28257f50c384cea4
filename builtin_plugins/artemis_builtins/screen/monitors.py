"""Takes pictures of the one monitor on which the task works."""

import time
from collections.abc import Sequence

import mss

from artemis_builtins.screen.canvas import Canvas
from artemis_hookspecs import Frame

Box = tuple[int, int, int, int]


def _overlap(monitor: Box, window: Sequence[float]) -> float:
    width, height = (
        min(monitor[axis] + monitor[axis + 2], window[axis] + window[axis + 2])
        - max(monitor[axis], window[axis])
        for axis in (0, 1)
    )
    return max(0, width) * max(0, height)


class Monitors:
    """The layout as it was when this was made. It starts on the primary monitor."""

    def __init__(self) -> None:
        self._camera = mss.MSS()
        whole, *single = self._camera.monitors
        ordered = sorted(single or [whole], key=lambda each: not each.get("is_primary"))
        self._boxes: list[Box] = [(m["left"], m["top"], m["width"], m["height"]) for m in ordered]
        self._box = self._boxes[0]
        self._canvas: Canvas | None = None

    def follow(self, window: Sequence[float]) -> bool:
        """Turn to the monitor that shows most of a window. Says whether that is another one."""
        if len(window) != 4:
            return False
        best = max((self._box, *self._boxes), key=lambda box: _overlap(box, window))
        if moved := best != self._box:
            self._box, self._canvas = best, None
        return moved

    def look(self, rows: range | None = None) -> Frame | None:
        """The monitor, if it has changed. `rows` of the desktop limits where to look."""
        left, top, width, height = self._box
        first, last = top, top + height
        if rows and self._canvas:
            first, last = max(first, rows.start), min(last, rows.stop)
        if first >= last:
            return None
        at, shot = time.monotonic(), self._camera.grab((left, first, left + width, last))
        fresh = self._canvas is None
        canvas = self._canvas = self._canvas or Canvas(shot.width, shot.height)
        if not (canvas.paint(first - top, shot.raw) or fresh):
            return None
        target = f"screen:{self._boxes.index(self._box) + 1}" if len(self._boxes) > 1 else ""
        return Frame(at, canvas.picture, "screen", target, self._box)

    def close(self) -> None:
        self._camera.close()
