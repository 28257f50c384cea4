"""Writes one segment so that a kill at any moment loses at most its last frame."""

import errno
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import av

from artemis_builtins.recording import journal, reasons
from artemis_builtins.recording.encoders import MILLISECOND, Encoder
from artemis_builtins.recording.reasons import Fault

_FRAGMENTS = {"movflags": "empty_moov+default_base_moof+frag_every_frame", "flush_packets": "1"}
_FRAGMENT_OVERHEAD = 120


@contextmanager
def writing(otherwise: str) -> Iterator[None]:
    """Tells a full disk from a fault of the kind `otherwise`."""
    try:
        yield
    except (av.FFmpegError, OSError, ValueError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        cause = getattr(error, "strerror", "") or reasons.described(error)
        raise Fault(reasons.DISK if full else otherwise, cause) from error


class SegmentWriter:
    """Making one writes the first frame, which shows that the encoder works."""

    def __init__(
        self,
        encoder: Encoder,
        fps: int,
        picture: av.VideoFrame,
        start: int,
        target: str,
        details: Mapping[str, object],
    ) -> None:
        self.encoder, self.start, self.size = encoder, start, 0
        self.latest = self.changed = start - 1
        path = Path(f"{start}{journal.SUFFIX}")
        video = path.with_suffix(".mp4")
        with writing(reasons.ENCODER):
            if encoder.hardware:
                encoder.probe(picture, fps)
            self._file = av.open(video, "w", options=_FRAGMENTS)
            self._stream = cast(av.VideoStream, self._file.add_stream(encoder.name))
            encoder.configure(self._stream.codec_context, picture, fps)
            self._stream.time_base = MILLISECOND
            if encoder.codec == "hevc":
                self._stream.codec_tag = "hvc1"  # Safari plays no other.
            self._journal = path.open("wb", buffering=0)
        try:
            self._log(start, target, encoder.codec, details)
            self.write(picture, start, "change")
        except Fault:
            self.close(None)
            path.unlink()
            video.unlink(missing_ok=True)
            raise

    def _log(self, *line: object) -> None:
        with writing(reasons.DISK):
            self._journal.write(json.dumps(line).encode() + b"\n")

    def write(self, picture: av.VideoFrame, at: int, kind: str) -> None:
        self.latest = max(at, self.latest + 1)
        if kind != "repeat":
            self.changed = self.latest
        picture.pts, picture.time_base = self.latest - self.start, MILLISECOND
        self._log(kind, picture.pts)
        self._encode(picture)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        with writing(reasons.ENCODER):
            for packet in self._stream.encode(picture):
                self.size += packet.size + _FRAGMENT_OVERHEAD
                self._file.mux_one(packet)

    def close(self, end: int | None) -> None:
        """`end` is how long the last picture is known to have stayed. After a fault, None."""
        with self._journal:
            if end is None:
                with suppress(av.FFmpegError, OSError, ValueError):
                    self._file.close()
                return
            self._encode(None)
            with writing(reasons.ENCODER):
                self._file.close()
            self._log("end", end - self.start)
