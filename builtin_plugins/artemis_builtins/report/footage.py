"""Where each call is on video."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.wording import Wording, joined
from artemis_hookspecs import (
    Call,
    Gap,
    Missing,
    ReportFile,
    Segment,
    TaskRecord,
    VideoTime,
    is_visual,
)

Stretch = TypeVar("Stretch", Segment, Gap)


def video_times(
    task: TaskRecord, files: Mapping[str, ReportFile], words: Wording
) -> dict[str, VideoTime | Missing]:
    def locate(call: Call) -> VideoTime | Missing:
        if segment := _during(call, task.segments):
            if fault := files[segment.evidence_id].fault:
                return Missing(fault)
            seconds = (call.started_at - segment.started_at).total_seconds()
            return VideoTime(segment.evidence_id, round(max(seconds, 0), 3))
        gap = _during(call, task.gaps)
        reason = gap.reason if gap else words.gettext("It was not recorded.")
        return Missing(joined(words.gettext("No video"), Cleaner(words).text(reason)))

    return {call.id: locate(call) for step in task.steps for call in step.calls if is_visual(call)}


def _during(call: Call, stretches: Iterable[Stretch]) -> Stretch | None:
    """The first on the call's own target, or else the last: a recorder follows the call."""
    start, end = call.started_at, call.ended_at or call.started_at
    found = None
    for stretch in stretches:
        overlaps = stretch.started_at <= end and start < stretch.ended_at
        if overlaps and stretch.source.resource == call.source.resource:
            if stretch.source.covers(call.source):
                return stretch
            if not stretch.source.target.startswith("window:"):
                found = stretch
    return found
