"""One run of `screenrecord`, decoded as it arrives.

Its raw stream has no timestamps and a frame only when the screen changes, so each frame is given
the time at which it began to arrive.
"""

import threading
import time
from queue import Empty, SimpleQueue

import av
from av.codec.context import Flags

from artemis_builtins.android import gaps
from artemis_builtins.android.adb import EXIT, STDERR, Interrupted, Phone
from artemis_hookspecs import Frame

BITRATE = 8_000_000
"""Generous, since the recorder encodes these pictures again."""
QUIET_SECONDS = 0.15
"""After this long without a byte, the frame that was arriving is whole."""
FIRST_FRAME_SECONDS = 15
SLACK_SECONDS = 15
# The parser gives up a frame only when the next unit begins. This one means nothing else.
_ACCESS_UNIT_DELIMITER = b"\0\0\0\1\x09\xf0"


class RecordingFault(Exception):
    """screenrecord did what a working one cannot."""


class Ended(Exception):
    """The run is over, and the next can start."""


class Screenrecord:
    def __init__(self, phone: Phone, size: tuple[int, int], time_limit: int) -> None:
        self._decoder = av.CodecContext.create("h264", "r")
        self._decoder.thread_count = 1
        self._decoder.flags |= Flags.low_delay
        # By default the decoder paints over damage, which would invent a picture.
        self._decoder.options = {"err_detect": "explode"}
        self._time_limit, self._started_at = time_limit, time.monotonic()
        self._process = phone.start(
            *("screenrecord", "--output-format=h264", "--size", f"{size[0]}x{size[1]}"),
            *("--bit-rate", BITRATE, "--time-limit", time_limit, "-"),
        )
        self._arrivals: SimpleQueue[tuple[float, int, bytes] | Interrupted] = SimpleQueue()
        self._arriving_since: float | None = None
        self._newest: Frame | None = None
        self._ending: Exception | None = None
        self._decoded, self._complaint = False, b""
        # A thread of its own, so that times do not depend on how often the recorder reads.
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    def newest(self, timeout: float) -> Frame | None:
        """The latest frame since the last call. What ended the run is raised after its frames."""
        deadline = time.monotonic() + timeout
        while not self._ending:
            try:
                if not self._take_arrival(deadline):
                    break
            except (Ended, RecordingFault, Interrupted) as ending:
                self._ending = ending
        frame, self._newest = self._newest, None
        if self._ending and not frame:
            raise self._ending
        return frame

    def close(self) -> None:
        self._process.close()
        self._receiver.join()

    def _receive(self) -> None:
        try:
            for kind, data in self._process.packets(None):
                self._arrivals.put((time.monotonic(), kind, data))
        except Interrupted as loss:
            self._arrivals.put(loss)

    def _take_arrival(self, deadline: float) -> bool:
        """False once there is nothing more to wait for."""
        now = time.monotonic()
        wait = QUIET_SECONDS if self._arriving_since else max(0, deadline - now)
        try:
            arrival = self._arrivals.get(timeout=0 if self._newest else wait)
        except Empty:
            if not self._newest:
                self._finish_frame()
                self._check_clock()
            return False
        if isinstance(arrival, Interrupted):
            raise arrival
        at, kind, data = arrival
        if kind == EXIT:
            self._finish_frame()
            raise self._judge_exit(data[0], at - self._started_at)
        if now - at > SLACK_SECONDS:
            raise RecordingFault("the phone sends video faster than it can be decoded")
        if kind == STDERR:
            self._complaint = (self._complaint + data)[-400:]
        elif data:
            self._decode(data, at)
        return not (self._newest and at > deadline)

    def _finish_frame(self) -> None:
        if self._arriving_since:
            self._decode(_ACCESS_UNIT_DELIMITER, self._arriving_since)
            self._arriving_since = None

    def _decode(self, data: bytes, at: float) -> None:
        began, self._arriving_since = self._arriving_since or at, self._arriving_since or at
        try:
            for packet in self._decoder.parse(data):
                for picture in self._decoder.decode(packet):
                    if picture.is_corrupt:
                        raise self._damage()
                    self._newest, self._decoded = Frame(began, picture), True
                began = self._arriving_since = at
        except av.FFmpegError as error:
            raise self._damage() from error

    def _damage(self) -> Exception:
        if self._decoded:
            # Every later frame of this run would build on it.
            return Ended(gaps.DAMAGED)
        return RecordingFault("what screenrecord sent is not video")

    def _check_clock(self) -> None:
        running = time.monotonic() - self._started_at
        if not self._decoded and running > FIRST_FRAME_SECONDS:
            raise RecordingFault("screenrecord sent no picture; is the screen off?")
        if running > self._time_limit + SLACK_SECONDS:
            raise RecordingFault(f"screenrecord hangs past its limit of {self._time_limit} s")

    def _judge_exit(self, status: int, lasted: float) -> Exception:
        said = " ".join(self._complaint.decode(errors="replace").split())
        ended = f"screenrecord ended with status {status}"
        if not self._decoded:
            return RecordingFault(f"{ended} and sent no picture. {said}".strip())
        if status or lasted < self._time_limit * 0.9:
            after = f"after {lasted:.1f} of {self._time_limit} s"
            return RecordingFault(f"{ended} {after}. {said}".strip())
        return Ended(f"{gaps.TIME_LIMIT}: {self._time_limit} s")
