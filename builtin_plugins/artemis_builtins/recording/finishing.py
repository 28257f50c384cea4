"""Copies what is sound of a recorder's fragments into a plain MP4, without encoding again."""

import json
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import av

from artemis_builtins.recording import reasons
from artemis_builtins.recording.encoders import MILLISECOND
from artemis_builtins.recording.journal import Journal
from artemis_builtins.recording.pictures import samples
from artemis_builtins.recording.reasons import Fault
from artemis_builtins.recording.writer import writing

# Black is 16, and encoding leaves a little noise on it.
_DARK = bytes(range(21))


def _drop_torn_fragment(path: Path) -> None:
    """FFmpeg refuses a whole file whose last fragment ends inside its header."""
    with path.open("r+b") as file:
        size, position, whole = path.stat().st_size, 0, 0
        while position + 8 <= size:
            file.seek(position)
            length, kind = struct.unpack(">I4s", file.read(8))
            if length < 8 or (position := position + length) > size:
                break
            whole = position if kind == b"mdat" else whole
        file.truncate(whole)


def _sound_packets(
    stream: av.VideoStream, journal: Journal
) -> Iterator[tuple["av.Packet[Any]", int, int]]:
    """Each packet with its start and end, up to the first that is cut short or wrongly timed."""
    starts = [ms for _, ms in journal.frames]
    ends = [*starts[1:], journal.end or starts[-1] + 1]
    assert isinstance(stream.container, av.container.InputContainer)
    with suppress(av.FFmpegError):
        for start, end, packet in zip(starts, ends, stream.container.demux(stream), strict=False):
            if packet.is_corrupt or packet.pts is None or packet.time_base is None:
                return
            if round(packet.pts * packet.time_base * 1000) != start:
                return
            if journal.end and start >= journal.end:
                return
            yield packet, start, min(end, journal.end or end)


def finish(journal: Journal, output: Path) -> int:
    """Returns how many milliseconds of video there are."""
    length, decoded, lit = 0, False, False
    with writing(reasons.DAMAGED):
        _drop_torn_fragment(journal.video)
    with (
        writing(reasons.DAMAGED),
        av.open(journal.video, format="mp4") as fragments,
        av.open(output, "w", options={"movflags": "faststart"}) as whole,
    ):
        for source in fragments.streams.video[:1]:
            source.codec_context.thread_count = 1
            copy = whole.add_stream_from_template(source, opaque=True)
            copy.time_base = MILLISECOND
            if journal.codec == "hevc":
                copy.codec_tag = "hvc1"
            for packet, start, length in _sound_packets(source, journal):
                for picture in () if lit else source.decode(packet):
                    decoded, lit = True, bool(samples(picture.planes[0]).translate(None, _DARK))
                packet.stream, packet.time_base = copy, MILLISECOND
                packet.pts, packet.dts, packet.duration = start, start, length - start
                whole.mux_one(packet)
    if not decoded:
        raise Fault(reasons.DAMAGED, "it holds no picture")
    if not lit:
        raise Fault(reasons.BLACK)
    return length


def main(path: Path, output: Path) -> None:
    journal = Journal.read(path)
    assert journal
    try:
        result: dict[str, object] = {"length": finish(journal, output)}
    except Fault as fault:
        result = {"kind": fault.kind, "cause": fault.cause}
    with open(1, "wb") as answer:
        answer.write(json.dumps(result).encode())
