"""H.264 copies of H.265 video, for reports: they have no server to decode what a browser cannot."""

import io
from pathlib import Path

import av

# Finer than the recording, so that text loses nothing that can be seen.
_OPTIONS = {"preset": "veryfast", "tune": "zerolatency", "qp": "22"}
_KEY_FRAME_EVERY = 150


def as_h264(path: Path) -> bytes | None:
    """The same pictures at the same times, or None if the video cannot be read."""
    copy = io.BytesIO()
    try:
        with av.open(path, format="mp4") as original, av.open(copy, "w", format="mp4") as output:
            source = original.streams.video[0]
            stream = output.add_stream("libx264", options=_OPTIONS)
            assert isinstance(stream, av.VideoStream)
            assert source.time_base
            for name in ("width", "height", "colorspace", "color_primaries", "color_trc"):
                setattr(stream.codec_context, name, getattr(source.codec_context, name))
            stream.codec_context.gop_size = _KEY_FRAME_EVERY
            stream.time_base = stream.codec_context.time_base = source.time_base
            for frame in original.decode(source):
                for packet in stream.encode(frame):
                    packet.duration = frame.duration
                    output.mux_one(packet)
            output.mux(stream.encode(None))
    except (av.FFmpegError, IndexError, ValueError):
        return None
    return copy.getvalue()
