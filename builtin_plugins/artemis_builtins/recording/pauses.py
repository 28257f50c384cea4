"""The gaps that pauses leave, during which no recorder exists to note them."""

from datetime import datetime, timedelta

from artemis_builtins.recording import reasons
from artemis_builtins.recording.job import now_ms
from artemis_builtins.recording.journal import milliseconds, moment
from artemis_hookspecs import Gap, Run, Segment, Source, TaskRecord

# Footage is rounded up to the next millisecond, so it may end just after the pause is noted.
_SLACK = timedelta(milliseconds=2)


def accounted_until(task: TaskRecord, source: Source) -> datetime | None:
    footage: list[Segment | Gap] = [*task.segments, *task.gaps]
    return max((each.ended_at for each in footage if source.covers(each.source)), default=None)


def account_for_pauses(run: Run, source: Source, *, ending: bool = False) -> int | None:
    """Store a gap for each pause since the source was last recorded. Returns where they end."""
    task = run.host.tasks.get(run.task_id, limit=0)
    if not (reached := accounted_until(task, source)):
        return None
    turns = [
        event
        for event in task.events
        if event.kind in ("task.paused", "task.running") and event.at > reached - _SLACK
    ]
    if not any(event.kind == "task.paused" for event in turns):
        return None
    ends = [(event.kind == "task.running", milliseconds(event.at)) for event in turns[1:]]
    if ending:
        ends.append((turns[-1].kind == "task.paused", now_ms()))
    for paused, end in ends:
        if moment(end) > reached:
            reason = reasons.PAUSED if paused else reasons.UNUSED
            run.add_footage(Gap(source, reason, reached, reached := moment(end)))
    return milliseconds(reached)
