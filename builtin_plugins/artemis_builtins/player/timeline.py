"""All that the player knows of a task. Times are milliseconds from the task's start."""

from attrs import field, frozen


@frozen
class Mark:
    """Where an action went, as fractions of the picture: one point, or the ends of a drag."""

    start: int
    end: int
    points: list[list[float]]


@frozen(kw_only=True)
class Video:
    """`file` is the id of the stored file, and empty while it is still being written."""

    file: str
    codec: str
    caption: str
    fallback: str
    changes: list[int]
    """When the picture changes."""
    thinned: list[list[int]]
    """Stretches in which frames were dropped to keep within the bitrate."""


@frozen
class Span:
    start: int
    end: int
    video: Video | None = None
    reason: str = ""
    """Why there is no video."""


@frozen
class Lane:
    """One source. Its spans cover the whole task, without overlap."""

    resource: str
    name: str
    spans: list[Span]


@frozen
class Moment:
    time: int
    reason: str = ""
    """Why no video shows it, if so."""


@frozen(kw_only=True)
class StepTimes:
    number: int
    name: str
    status: str
    resource: str
    calls: int
    start: int
    end: int
    before: Moment
    after: Moment
    marks: list[Mark] = field(factory=list)


@frozen
class Timeline:
    duration: int
    finished: bool
    lanes: list[Lane]
    steps: list[StepTimes]
