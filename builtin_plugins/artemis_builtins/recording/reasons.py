"""Why video is missing. A stored reason is one of these, then perhaps `: ` and its cause."""

from artemis_hookspecs import N_

PAUSED = N_("the task was paused")
UNUSED = N_("it had not been used since the task resumed")
STARTING = N_("the recorder was still starting")
HELD_UP = N_("the recorder was held up")
OVER_BITRATE = N_("the picture changed more than the bitrate allows")
KILLED = N_("the task's process ended unexpectedly")

# Faults. Each raises one alert for a source, or for the whole task if it is among `SHARED`.
UNAVAILABLE = N_("it cannot be captured")
CAPTURE = N_("capturing failed")
ENCODER = N_("the encoder failed")
DISK = N_("the disk is full")
CRASH = N_("the recorder stopped unexpectedly")
DAMAGED = N_("the video file was damaged")
BLACK = N_("the capture showed only black")
SHARED = (ENCODER, DISK)


class Fault(Exception):
    def __init__(self, kind: str, cause: str = "") -> None:
        super().__init__(f"{kind}: {cause}" if cause else kind)
        self.kind, self.cause = kind, cause


def described(error: BaseException) -> str:
    return str(error) or type(error).__name__
