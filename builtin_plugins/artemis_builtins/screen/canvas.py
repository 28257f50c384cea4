"""The last picture taken, kept so that only rows that changed are fetched and passed on."""

import av


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.picture = av.VideoFrame(width, height, "bgr0")
        self._pixels = memoryview(self.picture.planes[0])
        self._stride = self.picture.planes[0].line_size

    def paint(self, top: int, rows: bytearray) -> bool:
        """Put in whole rows of BGRX pixels, and say whether they differ from what was there."""
        length, start = self.width * 4, top * self._stride
        if length == self._stride:
            return self._put(start, rows)
        places = enumerate(range(0, len(rows), length))
        return (
            sum(self._put(start + n * self._stride, rows[at : at + length]) for n, at in places) > 0
        )

    def _put(self, start: int, data: bytearray) -> bool:
        place = self._pixels[start : start + len(data)]
        # With the bytearray on the left this is one memcmp, and otherwise a loop over bytes.
        if data == place:
            return False
        place[:] = data
        return True
