"""Looks after one source's recorder for a task: starts it, stores its work, and restarts it."""

import io
import json
import secrets
import shutil
import sys
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import asdict

from artemis_builtins.recording import journal, reasons
from artemis_builtins.recording.job import Job, end_program, now_ms, start_program
from artemis_builtins.recording.pauses import account_for_pauses
from artemis_builtins.recording.reasons import Fault
from artemis_builtins.recording.track import Track
from artemis_hookspecs import (
    ArtemisError,
    Child,
    ConflictError,
    Event,
    FrameSource,
    Gap,
    Locks,
    Run,
    Segment,
    Source,
    StoreError,
    hooks,
)

FOLDER = "recording"
START_SECONDS = 10
STOP_SECONDS = 5
TURN_SECONDS = 1
FIRST_RETRY_SECONDS = 0.25
_JOB_SETTINGS = ("codec", "long_edge", "fps", "bitrate_kbps", "segment_seconds", "reserve_mb")


class Session:
    """The task waits for it only to start, to turn to a window and to stop, and never for long."""

    def __init__(self, run: Run, source: Source) -> None:
        self._run, self._source = run, source
        self._settings = {name: run.setting(f"recording.{name}") for name in _JOB_SETTINGS}
        self._retries = run.setting("recording.retries")
        folder = run.trace / FOLDER / secrets.token_hex(3)
        folder.mkdir(parents=True)
        resumed = account_for_pauses(run, source)
        self._track = Track(folder, source, resumed or now_ms(), reasons.UNUSED if resumed else "")
        self._track.save()
        self._failed_encoders: dict[str, str] = {}
        self._faults: dict[str, Fault] = {}
        self._unstored: list[Gap] = []
        self._encoder = ""
        self._scope: object = None
        self._followed: object = None
        self._child: Child | None = None
        self._awaited_until: int | None = None
        self._lock = threading.Lock()
        self._turned = threading.Event()
        self._by_window = run.setting("recording.scope") == "window"
        self._started, self._stopping = threading.Event(), threading.Event()
        self._note("recording.started", folder=folder.parent.relative_to(run.host.home).as_posix())
        self._thread = threading.Thread(
            target=self._attend, args=(self._frame_source(),), name="recording", daemon=True
        )
        self._unsubscribe = run.host.subscribe(self._hear)
        self._thread.start()
        try:
            self._started.wait(min(START_SECONDS, run.remaining()))
        except KeyboardInterrupt:
            self.stop()
            raise
        self._awaited_until = now_ms()

    def _frame_source(self) -> FrameSource | Fault:
        try:
            found = self._run.host.first(hooks.artemis_frame_source, self._run, self._source)
        except ArtemisError as error:
            return Fault(reasons.UNAVAILABLE, str(error))
        return found or Fault(reasons.UNAVAILABLE, "no plugin supplies its frames")

    def stop(self) -> None:
        self._unsubscribe()
        self._stopping.set()
        self._order(None)
        if (child := self._child) and child.wait(STOP_SECONDS) is None:
            child.kill()
        self._thread.join()
        shutil.rmtree(self._track.folder, ignore_errors=True)

    def _hear(self, event: Event) -> None:
        data = event.data
        if (event.kind, event.task_id) == ("call.ended", self._run.task_id) and data["target"]:
            view = [data["target"], data["bounds"]]
            if data["resource"] == self._source.resource and view != self._followed:
                self._followed = view
                self._turned.clear()
                self._order(view)
                # Otherwise the next action would start before its window is on video.
                if self._by_window and self._child:
                    self._turned.wait(TURN_SECONDS)

    def _order(self, order: object) -> None:
        with self._lock, suppress(OSError):
            if self._child:
                self._child.stdin.write(json.dumps(order).encode() + b"\n")

    def _attend(self, frames: FrameSource | Fault) -> None:
        try:
            for attempt in range(self._retries + 1):
                fault = frames if isinstance(frames, Fault) else self._record(frames)
                if not fault:
                    break
                self._alert(fault)
                self._store(self._track.explain(str(fault), now_ms()))
                if fault.kind == reasons.UNAVAILABLE or attempt == self._retries:
                    self._note("recording.failed", why=str(fault))
                    break
                self._started.set()
                if self._stopping.wait(FIRST_RETRY_SECONDS * 2 ** min(attempt, 7)):
                    break
            self._started.set()
            self._stopping.wait()
            if self._track.reason:
                self._store(self._track.advance(now_ms() + 1))
            self._catch_up()
        except Exception as error:
            self._run.warn(f"the recording of {self._source.resource} failed: {error}")
        finally:
            self._started.set()

    def _record(self, frames: FrameSource) -> Fault | None:
        """Run one recorder to its end."""
        job = Job(
            opener=frames.opener,
            arguments=dict(frames.arguments),
            import_path=[str(Path(entry).absolute()) for entry in sys.path],
            failed_encoders=self._failed_encoders,
            **self._settings,
        )
        try:
            description = json.dumps(asdict(job)).encode() + b"\n"
            child = start_program(self._run.host, self._track.folder, frames.env, "record")
        except (ArtemisError, TypeError) as error:
            return Fault(reasons.UNAVAILABLE, str(error))
        try:
            with self._lock, suppress(OSError):
                self._child = child
                child.stdin.write(description)
            if self._followed:
                self._order(self._followed)
            if self._stopping.is_set():
                return None
            fault = self._listen(child)
        finally:
            with self._lock:
                self._child = None
            end_program(child)
        for path in self._track.journals():
            self._store(self._track.harvest(self._run.host, path, self._alert))
        if fault and self._encoder and fault.kind in (reasons.ENCODER, reasons.CRASH):
            self._failed_encoders[self._encoder] = str(fault)
        return fault

    def _listen(self, child: Child) -> Fault | None:
        last_words: deque[bytes] = deque(maxlen=1)
        drain = threading.Thread(target=last_words.extend, args=(_lines(child.stderr),))
        drain.start()
        try:
            for line in _lines(child.stdout):
                kind, facts = json.loads(line)
                if kind in ("stopped", "fault"):
                    child.wait(STOP_SECONDS)  # It is closing its source.
                    return Fault(**facts) if facts else None
                getattr(self, f"_on_{kind}")(**facts)
                self._started.set()
            status = child.wait(STOP_SECONDS)
        finally:
            child.kill()
            drain.join()
        said = b"".join(last_words).decode(errors="replace").strip()[:300]
        hung = self._stopping.is_set()
        return Fault(reasons.CRASH, "it did not answer" if hung else said or f"status {status}")

    def _on_opened(self, start: int, encoder: str, scope: str, target: str) -> None:
        self._encoder, track = encoder, self._track
        if self._scope is None and not track.reason:
            # Nothing is missed while the task waits for the first frame.
            track.reached = min(start, self._awaited_until or start)
            track.reason = reasons.STARTING
        self._catch_up()
        self._store(track.advance(start))
        if self._scope != (scope, target):
            self._scope = scope, target
            self._note("recording.scope", scope=scope, target=target)

    def _on_closed(self, start: int) -> None:
        path = self._track.folder / f"{start}{journal.SUFFIX}"
        self._store(self._track.harvest(self._run.host, path, self._alert))

    def _on_ready(self) -> None:
        self._started.set()

    def _on_turned(self) -> None:
        self._turned.set()

    def _on_unseen(self, reason: str, since: int) -> None:
        self._store(self._track.explain(reason, since))

    def _store(self, footage: Iterable[Segment | Gap]) -> None:
        for each in footage:
            try:
                self._run.add_footage(each)
            except StoreError as error:
                # The file stays in the trace, from where it is kept if there is room by the end.
                self._alert(fault := Fault(reasons.DISK, str(error)))
                reason = each.reason if isinstance(each, Gap) else str(fault)
                self._unstored.append(Gap(self._source, reason, each.started_at, each.ended_at))
            else:
                if isinstance(each, Segment):
                    each.path.unlink()

    def _catch_up(self) -> None:
        """A full disk has no room for its own gap and alert either, until later."""
        gaps, self._unstored = self._unstored, []
        self._store(gaps)
        for fault in list(self._faults.values()):
            self._alert(fault)

    def _note(self, kind: str, **facts: str) -> None:
        with suppress(StoreError):
            self._run.note(kind, resource=self._source.resource, **facts)

    def _alert(self, fault: Fault) -> None:
        self._faults.setdefault(fault.kind, fault)
        run, opening = self._run, f"video of {self._source.resource} is missing: "
        said = (" is missing: " if fault.kind in reasons.SHARED else opening) + fault.kind
        # A full disk strikes all of a task's recorders at once.
        turn = run.host.get(Locks).hold(f"recording-alert-{run.task_id}", STOP_SECONDS)
        with suppress(ConflictError, StoreError), turn:
            events = run.host.tasks.get(run.task_id, limit=0).events
            if not any(e.kind == "task.warning" and said in e.data["message"] for e in events):
                run.warn(f"{opening}{fault}")


def _lines(stream: Any) -> Iterable[bytes]:
    reader = io.BufferedReader(stream)
    yield from iter(lambda: reader.readline(2**16), b"")
