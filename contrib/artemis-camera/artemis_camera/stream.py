"""A `Capture` of a live video stream. It runs in the recorder's process."""

import os
import threading
import time
from collections.abc import Sequence
from urllib.parse import quote, urlsplit

import av

from artemis_camera import PASSWORD
from artemis_hookspecs import Frame, NoPicture

SILENT_SECONDS = 1.0
LOST_SECONDS = 10.0
# By default FFmpeg studies a stream for seconds, and those frames would be dated too late.
_AT_ONCE = {"probesize": "32", "analyzeduration": "0", "fpsprobesize": "0", "rtsp_transport": "tcp"}


class Camera:
    def __init__(self, address: str) -> None:
        self._changed = threading.Condition()
        self._unread: Frame | None = None
        self._seen, self._fault, self._closed = time.monotonic(), "", False
        self._started = False
        # A stream must be drained as it comes, however seldom the recorder reads.
        threading.Thread(target=self._watch, args=(_with_password(address),), daemon=True).start()

    def _watch(self, address: str) -> None:
        fault = "the camera ended its stream"
        try:
            with av.open(address, options=_AT_ONCE, timeout=LOST_SECONDS) as stream:
                for picture in stream.decode(video=0):
                    if self._closed:
                        return
                    with self._changed:
                        self._seen, self._started = time.monotonic(), True
                        self._unread = Frame(self._seen, picture)
                        self._changed.notify()
        except Exception as error:
            # The whole message would hold the address, and so the password.
            fault = f"the camera cannot be read: {getattr(error, 'strerror', type(error).__name__)}"
        with self._changed:
            self._fault = fault
            self._changed.notify()

    def read(self, timeout: float) -> Frame | NoPicture | None:
        with self._changed:
            self._changed.wait_for(lambda: self._unread or self._fault, timeout)
            frame, self._unread = self._unread, None
            if frame:
                return frame
            if self._fault:
                raise ConnectionError(self._fault)
            # A camera sends frames even of a still scene, so silence vouches for nothing.
            if not self._started or time.monotonic() - self._seen > SILENT_SECONDS:
                return NoPicture(self._seen, "the camera sends no pictures")
            return None

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        """A camera stays where it points."""

    def close(self) -> None:
        self._closed = True


def _with_password(address: str) -> str:
    parts, password = urlsplit(address), os.environ.get(PASSWORD)
    user, _, server = parts.netloc.rpartition("@")
    if not (user and password):
        return address
    return parts._replace(netloc=f"{user}:{quote(password, safe='')}@{server}").geturl()
