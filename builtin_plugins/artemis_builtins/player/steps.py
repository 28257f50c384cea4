"""Finds each step in the video: which moment shows it, and where its action went."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from artemis_builtins.player.lanes import Lanes
from artemis_builtins.player.timeline import Mark, Moment, StepTimes, Timeline
from artemis_hookspecs import Call, Segment, Step, TaskRecord, View

# A change is captured up to a frame later than it was drawn.
FRAME_MS = 100
# The recorder turns to another window or monitor only after the call that went there.
TURN_MS = 500


def timeline_of(task: TaskRecord, lanes: Lanes) -> Timeline:
    steps = _step_times(task.steps, lanes)
    return Timeline(lanes.duration, task.finished, [*lanes.by_resource.values()], steps)


def _step_times(steps: Sequence[Step], lanes: Lanes) -> list[StepTimes]:
    # A step without calls, such as a wait, stays with the source that was in use.
    resources, resource = [], next(iter(lanes.by_resource), "")
    for step in steps:
        resources.append(resource := step.source.resource if step.source else resource)
    located, next_action = [], dict[str, int]()
    for step, resource in zip(reversed(steps), reversed(resources), strict=True):
        located.append(_located(step, resource, lanes, next_action.get(resource, lanes.duration)))
        for call in reversed(step.calls):
            if call.effect == "write":
                next_action[call.source.resource] = lanes.ms(call.started_at)
    return located[::-1]


def _located(step: Step, resource: str, lanes: Lanes, next_action: int) -> StepTimes:
    start = lanes.ms(step.started_at)
    end = lanes.ms(step.ended_at) if step.ended_at else lanes.duration
    calls = [call for call in step.calls if call.source.resource == resource]
    marks: list[Mark] = []
    if resource in lanes.by_resource and calls:
        acted = next((call for call in calls if call.effect == "write"), calls[0])
        views = [file.view for call in calls for file in call.evidence if file.view]
        first, last = (views[0], views[-1]) if views else (None, None)
        before = _moment(lanes, resource, lanes.ms(acted.started_at), first, None)
        if calls[-1].ended_at:
            done = lanes.ms(calls[-1].ended_at)
        else:  # It is still running, or its process died: all that there is of it is shown.
            filmed = (span.end - 1 for span, segment in lanes.from_(resource, start) if segment)
            done = max(filmed, default=end)
        after = _moment(lanes, resource, done, last, next_action)
        marks = [*_marks(lanes, calls, after.time)]
    elif resource in lanes.by_resource:
        before, after = (_moment(lanes, resource, time, None, None) for time in (start, end))
    else:
        reason = lanes.gettext("this step used no source that was recorded")
        before, after = Moment(start, reason), Moment(end, reason)
    return StepTimes(
        number=step.number,
        name=step.name,
        status=step.status,
        resource=resource,
        calls=len(step.calls),
        start=start,
        end=end,
        before=before,
        after=after,
        marks=marks,
    )


def _moment(
    lanes: Lanes, resource: str, time: int, view: View | None, next_action: int | None
) -> Moment:
    """With a `next_action`, the picture may be from a little later, but not from after that."""
    latest = time if next_action is None else max(time, next_action)
    reason = ""
    for span, segment in lanes.from_(resource, time):
        if span.start > min(latest, time + TURN_MS):
            break
        if segment and span.video and _shows(segment, view):
            changes = span.video.changes
            settled = changes[bisect_right(changes, min(latest, time + FRAME_MS)) - 1]
            return Moment(min(span.end - 1, max(time, span.start, settled)))
        reason = reason or span.reason or lanes.gettext("another window was being recorded")
    return Moment(time, reason)


def _shows(segment: Segment, view: View | None) -> bool:
    if view is None:
        return True
    area = segment.details.get("bounds", ())
    if len(area) == len(view.bounds) == 4:
        return all(
            view.bounds[axis] < area[axis] + area[axis + 2]
            and area[axis] < view.bounds[axis] + view.bounds[axis + 2]
            for axis in (0, 1)
        )
    return segment.source.target in ("", view.target)


def _marks(lanes: Lanes, calls: Sequence[Call], until: int) -> Iterator[Mark]:
    aimed = [
        (call, file)
        for call in calls
        if (file := next((f for f in call.evidence if f.points), None))
    ]
    starts = [lanes.ms(call.started_at) for call, _ in aimed]
    for (call, file), start, end in zip(aimed, starts, [*starts[1:], until + 1], strict=False):
        assert file.view
        for span, segment in lanes.from_(call.source.resource, start):
            if span.start >= end:
                break
            if segment and _shows(segment, file.view):
                points = [_placed(point, file.view, segment) for point in file.points]
                if all(0 <= fraction <= 1 for point in points for fraction in point):
                    yield Mark(max(start, span.start), min(end, span.end), points)


def _placed(point: Sequence[float], view: View, segment: Segment) -> list[float]:
    fractions = [point[0] / view.width, point[1] / view.height]
    area, window = segment.details.get("bounds", ()), view.bounds
    if not area:
        return fractions
    if len(window) != 4:
        return [math.nan, math.nan]  # Where on the screen the picture was is not known.
    return [(window[a] + fractions[a] * window[a + 2] - area[a]) / area[a + 2] for a in (0, 1)]
