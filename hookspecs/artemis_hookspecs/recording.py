"""Recordings, and where their frames come from."""

from typing import Protocol

__all__ = ["FrameSource", "Recording"]


class Recording(Protocol):
    def stop(self) -> None:
        """Finish, on pause and when the task ends. Footage is kept with `Run.add_footage`."""


class FrameSource(Protocol):
    def close(self) -> None: ...
