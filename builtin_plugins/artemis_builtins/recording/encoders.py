"""Which encoders to try, and whether they work. FFmpeg lists many that cannot be opened."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import cast

import av
from attrs import frozen
from av.video.codeccontext import VideoCodecContext

MILLISECOND = Fraction(1, 1000)
KEY_FRAME_EVERY = 150
BT709 = LIMITED_RANGE = 1
# The quality is fixed: a rate control that saves bytes leaves stale text on a changed screen.
QUALITY = "25"


@frozen
class Encoder:
    name: str
    codec: str
    options: Mapping[str, str]
    hardware: bool = False

    @property
    def pixels(self) -> str:
        return "nv12" if self.hardware else "yuv420p"

    def configure(self, context: VideoCodecContext, picture: av.VideoFrame, fps: int) -> None:
        context.width, context.height, context.pix_fmt = picture.width, picture.height, self.pixels
        context.time_base, context.framerate = MILLISECOND, Fraction(fps)
        context.gop_size, context.max_b_frames, context.thread_count = KEY_FRAME_EVERY, 0, 1
        context.colorspace = context.color_primaries = context.color_trc = BT709
        context.color_range = LIMITED_RANGE
        context.options = dict(self.options)

    def probe(self, picture: av.VideoFrame, fps: int) -> None:
        """Raises unless the picture comes back from being encoded and decoded."""
        context = cast(VideoCodecContext, av.CodecContext.create(self.name, "w"))
        self.configure(context, picture, fps)
        picture.pts, picture.time_base = 0, MILLISECOND
        packets = [*context.encode(picture), *context.encode(None)]
        decoder = cast(VideoCodecContext, av.CodecContext.create(self.codec, "r"))
        if not [frame for packet in (*packets, None) for frame in decoder.decode(packet)]:
            raise ValueError("nothing that it encoded could be decoded")


_AT_ONCE = {"tune": "zerolatency", "qp": QUALITY}
_HARDWARE_HEVC = (
    Encoder(
        "hevc_nvenc",
        "hevc",
        {"rc": "constqp", "qp": QUALITY, "zerolatency": "1", "delay": "0"},
        hardware=True,
    ),
    Encoder("hevc_qsv", "hevc", {"global_quality": QUALITY, "async_depth": "1"}, hardware=True),
    Encoder(
        "hevc_amf",
        "hevc",
        {"usage": "ultralowlatency", "rc": "cqp", "qp_i": QUALITY, "qp_p": QUALITY},
        hardware=True,
    ),
    Encoder(
        "hevc_videotoolbox",
        "hevc",
        # Quality 65 of 100, times FFmpeg's lambda factor of 118.
        {"realtime": "1", "flags": "+qscale", "global_quality": "7670"},
        hardware=True,
    ),
)
_X265 = Encoder(
    "libx265",
    "hevc",
    _AT_ONCE | {"preset": "superfast", "x265-params": "log-level=none:pools=none:frame-threads=1"},
)
_X264 = Encoder("libx264", "h264", _AT_ONCE | {"preset": "veryfast", "psy": "0"})
_PREFERENCES = {
    "auto": (*_HARDWARE_HEVC, _X264),
    "hevc": (*_HARDWARE_HEVC, _X265, _X264),
    "h264": (_X264,),
}


def candidates(codec: str, failed: Mapping[str, str]) -> Iterator[Encoder]:
    """In order of preference. The last is tried even if it has failed before."""
    *preferred, last = _PREFERENCES[codec]
    yield from (e for e in preferred if e.name in av.codecs_available and e.name not in failed)
    yield last


def fallback_reason(codec: str, chosen: Encoder, failed: Mapping[str, str]) -> str:
    if chosen.codec == "hevc" or codec == "h264":
        return ""
    kind = "hardware H.265" if codec == "auto" else "H.265"
    causes = "; ".join(f"{name}: {why}" for name, why in failed.items() if name != chosen.name)
    return f"no {kind} encoder works here ({causes or 'none is installed'})"
