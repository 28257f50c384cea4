"""Turns timed pictures into a run of segments."""

import ctypes
import shutil
import sys
from collections.abc import Callable

import av
from attrs import field, frozen

from artemis_builtins.recording import encoders, reasons
from artemis_builtins.recording.budget import ByteBudget
from artemis_builtins.recording.job import HEARTBEAT_MS, Job
from artemis_builtins.recording.pictures import Scaler, samples
from artemis_builtins.recording.reasons import Fault
from artemis_builtins.recording.writer import SegmentWriter
from artemis_hookspecs import Frame

# The muxer holds the newest frame back, so a repeat is what brings a change to the disk.
REPEAT_MS = 250
SEGMENT_BYTES = 48 * 2**20
DEFAULT_KBPS = {"hevc": 1000, "h264": 1500}


@frozen
class _Framing:
    """What stays the same throughout a segment."""

    size: tuple[int, int]
    scope: str
    target: str
    bounds: tuple[float, ...]


@frozen
class _Shown:
    framing: _Framing
    samples: list[bytes]
    picture: av.VideoFrame = field(eq=False)


def _return_memory() -> None:
    """glibc keeps what an encoder has freed, so memory would creep up with each segment."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Reel:
    def __init__(self, job: Job, tell: Callable[..., None]) -> None:
        self._job, self._tell = job, tell
        self._scaler = Scaler(job.long_edge)
        self._failed = dict(job.failed_encoders)
        self._shown: _Shown | None = None
        self._writer: SegmentWriter | None = None
        self._budget: ByteBudget | None = None
        self._paid = self._reached = self._looked_at_disk = 0

    def wait_ms(self, now: int) -> float:
        return self._budget.wait_ms(now) if self._budget else 0

    def _replace(self, frame: Frame) -> tuple[_Shown | None, _Shown]:
        size = frame.picture.width, frame.picture.height
        framing = _Framing(size, frame.scope, frame.target, tuple(frame.bounds))
        picture = self._scaler.scaled(frame.picture)
        previous, shown = self._shown, _Shown(framing, [*map(samples, picture.planes)], picture)
        self._shown = shown
        return previous, shown

    def withhold(self, frame: Frame, at: int) -> bool:
        """Remember a picture without writing it. True if it is a change, which ends the segment."""
        previous, shown = self._replace(frame)
        if self._writer and shown == previous:
            return False
        self.cut(at)
        return True

    def show(self, frame: Frame, at: int, late: bool) -> None:
        previous, shown = self._replace(frame)
        if not (self._writer and previous and previous.framing == shown.framing):
            self.cut(at)
            self._open(shown, at)
        elif shown != previous:
            self._writer.write(shown.picture, at, "late" if late else "change")

    def hold(self, now: int) -> None:
        """The last picture is still on the screen."""
        if not (shown := self._shown):
            return
        if self._is_full(now):
            self.cut(now)
        if not (writer := self._writer):
            self._open(shown, now)
        elif now - writer.latest >= (HEARTBEAT_MS if writer.latest > writer.changed else REPEAT_MS):
            writer.write(shown.picture, now, "repeat")
        self._pay(now)
        if abs(now - self._looked_at_disk) >= 1000:
            self._require_room(now)

    def lose(self, since: int) -> None:
        self.cut(since)
        self._shown = None

    def cut(self, at: int) -> None:
        if writer := self._writer:
            self._pay(at)
            self._reached = max(at, writer.changed + 1)
            self._writer = None
            writer.close(self._reached)
            self._tell("closed", start=writer.start)
            del writer
            _return_memory()

    def abandon(self) -> None:
        """Leave what is on the disk as it is, when no more can be written."""
        if self._writer:
            self._writer.close(None)

    def _is_full(self, now: int) -> bool:
        writer, longest = self._writer, self._job.segment_seconds * 1000
        return bool(writer and (now - writer.start >= longest or writer.size > SEGMENT_BYTES))

    def _pay(self, now: int) -> None:
        if self._writer and self._budget:
            self._budget.spend(self._writer.size - self._paid, now)
            self._paid = self._writer.size

    def _require_room(self, now: int) -> None:
        self._looked_at_disk = now
        if (free := shutil.disk_usage(".").free // 2**20) < self._job.reserve_mb:
            self.cut(now)
            raise Fault(reasons.DISK, f"the last {free} MB are left to the task")

    def _open(self, shown: _Shown, at: int) -> None:
        job, framing, start = self._job, shown.framing, max(at, self._reached)
        self._require_room(start)
        for encoder in encoders.candidates(job.codec, self._failed):
            if not encoder.hardware:
                # Software opens within a frame's time, so the task need not wait for it.
                self._tell("ready")
            kbps = job.bitrate_kbps or DEFAULT_KBPS[encoder.codec]
            details = {
                "width": shown.picture.width,
                "height": shown.picture.height,
                "scope": framing.scope,
                "bounds": framing.bounds,
                "encoder": encoder.name,
                "fallback": encoders.fallback_reason(job.codec, encoder, self._failed),
                "fps": job.fps,
                "bitrate_kbps": kbps,
            }
            try:
                self._writer = SegmentWriter(
                    encoder, job.fps, shown.picture, start, framing.target, details
                )
            except Fault as fault:
                if fault.kind != reasons.ENCODER:
                    raise
                self._failed[encoder.name] = fault.cause
                continue
            self._budget, self._paid = self._budget or ByteBudget(kbps, start), 0
            where = {"scope": framing.scope, "target": framing.target}
            self._tell("opened", start=start, encoder=encoder.name, **where)
            return
        raise Fault(reasons.ENCODER, f"{encoder.name}: {self._failed[encoder.name]}")
