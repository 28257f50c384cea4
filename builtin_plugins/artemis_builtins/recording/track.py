"""One recording's working folder, and the account of its time: each moment is video or a gap."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from attrs import astuple

from artemis_builtins.recording import journal, reasons
from artemis_builtins.recording.job import end_program, start_program
from artemis_builtins.recording.journal import Journal, moment
from artemis_builtins.recording.reasons import Fault
from artemis_hookspecs import Gap, HostAPI, Segment, Source, UnavailableError

STATE = "track.json"
FINISH_SECONDS = 60


class Track:
    """All before `reached` is accounted for. `reason` says why video is missing since, if known."""

    def __init__(self, folder: Path, source: Source, reached: int, reason: str = "") -> None:
        self.folder, self.source, self.reached, self.reason = folder, source, reached, reason

    @classmethod
    def found_in(cls, parent: Path) -> Iterator["Track"]:
        for path in sorted(parent.glob(f"*/{STATE}")):
            with suppress(OSError, ValueError):
                source, reached, reason = json.loads(path.read_bytes())
                yield cls(path.parent, Source(*source), reached, reason)

    def save(self) -> None:
        """For recovery and the live view. On a full disk, they do without."""
        with suppress(OSError):
            draft = self.folder / f"{STATE}.new"
            draft.write_text(json.dumps([astuple(self.source), self.reached, self.reason]))
            draft.replace(self.folder / STATE)

    def journals(self) -> list[Path]:
        return sorted(self.folder.glob(f"*{journal.SUFFIX}"))

    def advance(self, until: int, reason: str = "") -> Iterator[Gap]:
        """The gap that lasted `until` then, after which `reason` holds."""
        if until > self.reached:
            why = self.reason or reasons.HELD_UP
            yield Gap(self.source, why, moment(self.reached), moment(until))
        self.reached, self.reason = max(until, self.reached), reason
        self.save()

    def explain(self, reason: str, since: int) -> Iterator[Gap]:
        """The first reason given after a segment holds from that segment's end."""
        if reason != self.reason:
            yield from self.advance(since if self.reason else self.reached, reason)

    def harvest(
        self, host: HostAPI, path: Path, alert: Callable[[Fault], None]
    ) -> Iterator[Segment | Gap]:
        """Finish the video that a journal describes, and remove its working files."""
        log, video = Journal.read(path), path.with_suffix(".mp4")
        try:
            if log and log.start >= self.reached:
                yield from self.advance(log.start)
                yield from self._finished(host, log)
        except Fault as fault:
            # With no end logged, the recorder was cut off, and that is the better explanation.
            if (log and log.end) or fault.kind != reasons.DAMAGED:
                alert(fault)
                self.reason = str(fault)
            if fault.kind == reasons.DISK:
                # The fragments play as they are, and are kept as a file of the task if they fit.
                video.replace(self.folder.parent / video.name)
        path.unlink(missing_ok=True)
        video.unlink(missing_ok=True)
        self.save()

    def _finished(self, host: HostAPI, log: Journal) -> Iterator[Segment]:
        stamp = f"{moment(log.start):%Y%m%d-%H%M%S}-{log.start % 1000:03}"
        name = "".join(filter(str.isalnum, self.source.kind))
        output = self.folder.parent / f"{name}-{stamp}-{self.folder.name}.mp4"
        try:
            length = self._copy(host, log, output)
        except Fault:
            output.unlink(missing_ok=True)
            raise
        yield log.segment(self.source, output, length)
        self.reached = log.start + length
        if log.end and length < log.end:
            raise Fault(reasons.DAMAGED, f"only {length} of {log.end} ms could be read")

    def _copy(self, host: HostAPI, log: Journal, output: Path) -> int:
        try:
            child = start_program(host, self.folder, {}, "finish", str(log.path), str(output))
        except UnavailableError as error:
            raise Fault(reasons.CRASH, str(error)) from error
        try:
            if child.wait(FINISH_SECONDS) != 0:
                raise Fault(reasons.DAMAGED, "it could not be read")
            result = json.loads(child.stdout.read())
        finally:
            end_program(child)
        if "length" not in result:
            raise Fault(**result)
        return int(result["length"])
