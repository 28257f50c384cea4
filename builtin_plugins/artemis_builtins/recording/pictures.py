"""Frames as they are archived: scaled down, in the colours that browsers expect."""

import av
from av.video.frame import PictureType
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter


class Scaler:
    def __init__(self, long_edge: int) -> None:
        self._long_edge, self._reformatter = long_edge, VideoReformatter()

    def scaled(self, picture: av.VideoFrame) -> av.VideoFrame:
        """A copy that shares no memory with `picture`."""
        sides = picture.width, picture.height
        factor = min(1, self._long_edge / max(sides))
        width, height = (max(2, round(side * factor) // 2 * 2) for side in sides)
        result = self._reformatter.reformat(
            picture,
            width,
            height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA,
            threads=1,
        )
        if result is picture:
            result = picture.reformat(format="nv12").reformat(format="yuv420p")
        # A decoded picture's own type would force key frames on the encoder.
        result.pict_type = PictureType.NONE
        return result


def samples(plane: VideoPlane) -> bytes:
    """A plane without the padding of its rows, which holds anything."""
    data, width, stride = memoryview(plane), plane.width, plane.line_size
    if width == stride:
        return bytes(data)
    return b"".join(data[start : start + width] for start in range(0, len(data), stride))
