"""Single frames, for browsers that cannot decode a video and for video still being written."""

import io
from contextlib import suppress
from pathlib import Path

import av

from artemis_hookspecs import NotFoundError


def still(path: Path, ms: int, *, growing: bool) -> bytes:
    """As JPEG, the frame that shows `ms` after the video's start."""
    shown, lasts = None, False
    # A file that is being written may end in mid-frame, or have just been put away.
    with suppress(av.FFmpegError, IndexError), av.open(path, format="mp4") as video:
        stream = video.streams.video[0]
        assert stream.time_base
        # By default the decoder paints over damage, which would invent a picture.
        stream.codec_context.options = {"err_detect": "explode"}
        wanted = int(ms / stream.time_base / 1000)
        video.seek(wanted, stream=stream)
        for frame in video.decode(stream):
            if frame.pts is None or frame.pts > wanted:
                break
            shown, lasts = frame, growing or wanted < frame.pts + frame.duration
    if shown is None or not lasts:
        raise NotFoundError("the video holds no frame for that time")
    rgb, jpeg = shown.reformat(format="rgb24", src_colorspace=shown.colorspace), io.BytesIO()
    rgb.to_image().save(jpeg, "jpeg", quality=90, subsampling=0)  # type: ignore[no-untyped-call,unused-ignore]
    return jpeg.getvalue()
