"""Recordings, and where their frames come from.

Each source is recorded in a process of its own, so that no fault of a capture library or an
encoder can reach the task. `artemis_frame_source` therefore returns a `FrameSource`, which says
how that process opens a `Capture`. Times are `time.monotonic()`, which all processes share.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from attrs import field, frozen

from artemis_hookspecs.records import Gap, Segment, TaskRecord

if TYPE_CHECKING:
    from av import VideoFrame

__all__ = ["Capture", "Frame", "FrameSource", "NoPicture", "Recording", "Recordings"]


class Recording(Protocol):
    def stop(self) -> None:
        """Finish, on pause and when the task ends. Footage is kept with `Run.add_footage`."""


class Recordings(Protocol):
    """Provided by the `recording` plugin."""

    def in_progress(self, task: TaskRecord) -> Sequence[Segment | Gap]:
        """A running task's footage that is not stored yet. Its files grow, and then vanish."""


@frozen
class FrameSource:
    """`opener`, such as `my_plugin.camera:Camera`, is called with `arguments` for a `Capture`.

    It runs in the recorder's process, and may start programs there: they end with that process.
    If it raises `UnavailableError`, capture cannot work here and the message says why. Any other
    exception is a fault, after which it is called again within `recording.retries`.
    """

    opener: str
    arguments: Mapping[str, Any] = field(factory=dict)
    """Keyword arguments, as plain JSON."""
    env: Mapping[str, str] = field(factory=dict)
    """Added to the few variables, such as `PATH` and `HOME`, that the recorder inherits."""


@frozen
class Frame:
    """What the source showed at the time `at`, in any size and pixel format.

    The recorder is done with `picture` before the next `read`, so its memory may be used again.
    A new size, `scope`, `target` or `bounds` starts a new segment.
    """

    at: float
    picture: "VideoFrame"
    scope: str = "screen"
    """`screen` if all that is visible is captured, `window` if only the target is."""
    target: str = ""
    """Which screen or window it is, such as `window:42`. Empty for the whole resource."""
    bounds: tuple[float, ...] = ()
    """Where the picture lies, in the terms of `View.bounds`, for drawing an action's point.

    Empty if it shows the same area as a screenshot of its target does.
    """


@frozen
class NoPicture:
    """Since the time `since`, the source cannot be seen. It becomes a gap, and is not a fault."""

    since: float
    reason: str


class Capture(Protocol):
    """An open source of frames. It is used from one thread."""

    def read(self, timeout: float) -> Frame | NoPicture | None:
        """Wait up to `timeout` seconds for a change, and return the newest picture.

        None vouches that the last answer still holds. The recorder reads no faster than its frame
        rate and drops a picture that equals the last, so skip older pictures and do not queue
        them. An exception is a fault: the capture is closed and opened again, within a budget.
        """

    def follow(self, target: str, bounds: Sequence[float]) -> None:
        """Hear, between reads, the target and bounds of the `View` that the task last saw."""

    def close(self) -> None: ...
