"""Reads working folders from outside their task: while it runs, and after its process has died."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from artemis_builtins.recording import reasons
from artemis_builtins.recording.job import HEARTBEAT_MS, now_ms
from artemis_builtins.recording.journal import Journal, milliseconds, moment
from artemis_builtins.recording.pauses import accounted_until
from artemis_builtins.recording.track import Track
from artemis_hookspecs import Gap, HostAPI, Segment, TaskRecord

_ENCODING_MS = 100


def _tracks(task: TaskRecord, folder: Path) -> Iterator[Track]:
    for track in Track.found_in(folder):
        # Footage is stored a moment before its track says so.
        if stored := accounted_until(task, track.source):
            track.reached = max(track.reached, milliseconds(stored))
        yield track


def _written(log: Journal) -> int:
    """A frame is in the file once the next one, which is logged first, has been encoded."""
    settled = now_ms() - log.start - _ENCODING_MS
    return log.end or max((ms for _, ms in log.frames if ms < settled), default=0)


class WorkingFolders:
    def __init__(self, host: HostAPI) -> None:
        self._home = host.home

    def in_progress(self, task: TaskRecord) -> list[Segment | Gap]:
        folders = {e.data["folder"] for e in task.events if e.kind == "recording.started"}
        footage: list[Segment | Gap] = []
        for track in (each for folder in folders for each in _tracks(task, self._home / folder)):
            logs = [log for log in map(Journal.read, track.journals()) if log]
            footage += [
                log.segment(track.source, log.video, length)
                for log in logs
                if log.start >= track.reached and (length := _written(log))
            ]
            if track.reason and not logs:
                span = moment(track.reached), moment(now_ms())
                footage.append(Gap(track.source, track.reason, *span))
        return footage


def salvage(host: HostAPI, task: TaskRecord, folder: Path) -> Iterator[Segment | Gap]:
    for track in _tracks(task, folder):
        for path in track.journals():
            yield from track.harvest(host, path, lambda _fault: None)
        track.reason = reasons.KILLED
        # Had the process lived a heartbeat longer, there would be more video.
        died = min(now_ms(), track.reached + HEARTBEAT_MS)
        yield from track.advance(max(died, milliseconds(task.ended_at or task.created_at)))
        shutil.rmtree(track.folder, ignore_errors=True)
