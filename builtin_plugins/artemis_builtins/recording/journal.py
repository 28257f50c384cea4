"""The log kept beside a video while it is written, which its timestamps are checked against.

The first line is `[start, target, codec, details]`, and each later one `[kind, ms]`: a `change`,
a `late` change that waited for the byte budget, a `repeat` of the last picture, or the `end`.
"""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from artemis_hookspecs import Segment, Source

SUFFIX = ".journal"
_EPOCH = datetime.fromtimestamp(0, UTC)


def moment(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def milliseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(milliseconds=1)


@frozen
class Journal:
    path: Path
    start: int
    target: str
    codec: str
    details: dict[str, Any]
    frames: list[tuple[str, int]]
    end: int | None

    @classmethod
    def read(cls, path: Path) -> "Journal | None":
        """None if not even one frame was logged. A line cut short ends the log."""
        lines: list[Any] = []
        with suppress(OSError, ValueError):
            for line in path.read_bytes().splitlines():
                lines.append(json.loads(line))
        if len(lines) < 2:
            return None
        start, target, codec, details = lines[0]
        end = lines.pop()[1] if lines[-1][0] == "end" else None
        return cls(path, start, target, codec, details, [(k, ms) for k, ms in lines[1:]], end)

    @property
    def video(self) -> Path:
        return self.path.with_suffix(".mp4")

    def segment(self, source: Source, path: Path, length: int) -> Segment:
        """The first `length` milliseconds, as held in the file `path`."""
        changes = [(kind, ms) for kind, ms in self.frames if kind != "repeat" and ms < length]
        thinned: list[list[int]] = []
        for (_, previous), (kind, ms) in pairwise(changes):
            if kind == "late" and thinned and thinned[-1][1] == previous:
                thinned[-1][1] = ms
            elif kind == "late":
                thinned.append([previous, ms])
        return Segment(
            evolve(source, target=self.target),
            path,
            self.codec,
            moment(self.start),
            moment(self.start + length),
            self.details | {"changes": [ms for _, ms in changes], "thinned": thinned},
        )
