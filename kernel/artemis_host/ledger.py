"""Writes one task's steps, calls and evidence. Each method has committed when it returns."""

import hashlib
import json
import mimetypes
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from attrs import evolve, frozen

from artemis_hookspecs import (
    Call,
    Evidence,
    EvidenceKind,
    Gap,
    Receipt,
    Role,
    Segment,
    Source,
    View,
)
from artemis_host.blobs import Staged
from artemis_host.core import Core
from artemis_host.masking import Mask
from artemis_host.pictures import StepPictures
from artemis_host.states import quarantine, receipt_fields
from artemis_host.store import Connection, dump, moment

HOST = Source("host")


@frozen
class Incoming:
    """A staged file and what is known of it."""

    staged: Staged
    name: str
    kind: EvidenceKind
    media_type: str
    source: Source = HOST
    role: Role = "output"
    view: View | None = None
    captured_at: str = ""
    metadata: Mapping[str, Any] = {}


def number_of(identifier: str) -> int:
    return int(identifier.rpartition("-")[2][1:])


def _state(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_size, status.st_mtime_ns


class Ledger:
    def __init__(self, core: Core, task_id: str, mask: Mask) -> None:
        self._core, self.task_id, self.mask = core, task_id, mask
        self.workplace = core.workplace(task_id)
        self.trace = self.workplace / "trace"
        self.pictures = StepPictures()
        self.steps = self.calls = 0
        self._step = 0
        self._seen: set[tuple[Path, int, int]] = set()

    def open_step(self, name: str) -> str:
        name, number = self.mask.text(name), self.steps + 1
        with self._core.store.write() as db:
            db.execute(
                "insert into steps (task_id, number, name, status, earlier_calls, started_at)"
                " values (?, ?, ?, 'running', ?, ?)",
                (self.task_id, number, name, self.calls, self._core.clock.seconds()),
            )
            self._core.events.announce("step.started", self.task_id, number=number, name=name)
        self.steps = self._step = number
        self.pictures.start_step()
        return f"{self.task_id}-s{number}"

    def close_step(self, name: str, status: str, error: str) -> None:
        name, error = self.mask.text(name), self.mask.text(error)
        with self._core.store.write() as db:
            db.execute(
                "update steps set status = ?, error = ?, ended_at = ?"
                " where task_id = ? and number = ?",
                (status, error, self._core.clock.seconds(), self.task_id, self._step),
            )
            self._core.events.announce(
                "step.ended", self.task_id, number=self._step, name=name, status=status, error=error
            )

    def draft_call(self, **request: Any) -> Call:
        return Call(
            id=f"{self.task_id}-c{self.calls + 1}",
            step_id=f"{self.task_id}-s{self._step}",
            started_at=self._core.clock.now(),
            **request,
        )

    def open_call(self, call: Call, at_risk: Sequence[str]) -> Call:
        """`at_risk` names the resources to quarantine if no receipt is ever written."""
        names = ("package", "version", "tool", "arguments", "effect", "attempt", "source")
        request, now = (
            dump({name: getattr(call, name) for name in names}),
            self._core.clock.seconds(),
        )
        with self._core.store.write() as db:
            db.execute(
                "insert into calls values (?, ?, ?, ?, ?, null, ?, null)",
                (self.task_id, self._step, self.calls + 1, request, dump(at_risk), now),
            )
            self._core.events.announce("call.started", self.task_id, id=call.id, tool=call.tool)
        self.calls += 1
        return evolve(call, started_at=moment(now))

    def close_call(
        self,
        call: Call,
        receipt: Receipt,
        files: Sequence[Incoming] = (),
        unsafe: Iterable[str] = (),
        *,
        from_tool: bool = False,
    ) -> Call:
        core, error = self._core, receipt.error
        if error:
            error = evolve(
                error,
                code=self.mask.text(error.code),
                message=self.mask.text(error.message),
                resources=tuple(map(self.mask.text, error.resources)),
            )
        summary, data = self.mask.text(receipt.summary), self.mask.data(receipt.data)
        fields = receipt_fields(evolve(receipt, summary=summary, data=data, error=error))
        shown = [each.source for each in files if each.view and call.source.covers(each.source)]
        source, now = shown[0] if shown else call.source, core.clock.seconds()
        with core.store.write() as db:
            evidence = tuple(self._insert(db, each, call) for each in files)
            db.execute(
                "update calls set receipt = ?, ended_at = ? where task_id = ? and number = ?",
                (
                    dump(fields | {"target": source.target, "from_tool": from_tool}),
                    now,
                    self.task_id,
                    self.calls,
                ),
            )
            call = evolve(call, source=source, ended_at=moment(now), evidence=evidence, **fields)  # type: ignore[arg-type]
            self._choose_pictures(db, call)
            for resource in unsafe:
                why = f"{call.package}.{call.tool} may still be acting ({error and error.message})"
                quarantine(core, resource, self.task_id, why)
            view = next((each.view for each in reversed(files) if each.view), None)
            core.events.announce(
                "call.ended",
                self.task_id,
                id=call.id,
                outcome=call.outcome,
                resource=source.resource,
                target=view.target if view else "",
                bounds=view.bounds if view else (),
            )
        return call

    def _choose_pictures(self, db: Connection, call: Call) -> None:
        pictures = self.pictures
        previous = pictures.before, pictures.after
        pictures.see(call)
        if (pair := (pictures.before, pictures.after)) != previous:
            db.execute(
                "update steps set before = ?, after = ? where task_id = ? and number = ?",
                (*(each and number_of(each.id) for each in pair), self.task_id, self._step),
            )

    def stage(self, content: IO[bytes], media_type: str) -> Staged:
        return self._core.blobs.stage(content, media_type, self.mask, self.workplace)

    def attach(
        self, content: IO[bytes], name: str, media_type: str, kind: EvidenceKind
    ) -> Evidence:
        incoming = Incoming(self.stage(content, media_type), name, kind, media_type)
        with self._core.store.write() as db:
            return self._insert(db, incoming, None)

    def _insert(self, db: Connection, file: Incoming, call: Call | None) -> Evidence:
        staged, query = file.staged, "select max(number) from evidence where task_id = ?"
        number = (db.execute(query, (self.task_id,)).fetchone()[0] or 0) + 1
        details = {
            "name": self.mask.text(file.name),
            "kind": file.kind,
            "role": file.role,
            "media_type": self.mask.text(file.media_type),
            "sha256": staged.sha256,
            "size": staged.size,
            "source": file.source,
            "view": file.view,
            "metadata": self.mask.data(file.metadata) | staged.marks,
            "captured_at": self.mask.text(file.captured_at),
        }
        self._core.blobs.keep(staged)
        owner = self.calls if call else None
        db.execute(
            "insert into evidence values (?, ?, ?, ?, ?, ?)",
            (self.task_id, number, owner, staged.name, dump(details), self._core.clock.seconds()),
        )
        return self._core.queries.evidence(f"{self.task_id}-e{number}")

    def add_footage(self, footage: Segment | Gap) -> None:
        if isinstance(footage, Segment):
            with footage.path.open("rb") as video:
                file = Incoming(
                    self.stage(video, "video/mp4"),
                    footage.path.name,
                    "file",
                    "video/mp4",
                    footage.source,
                    metadata=footage.details,
                )
            self.account_for(footage.path.resolve())
        with self._core.store.write() as db:
            if isinstance(footage, Segment):
                stored = self._insert(db, file, None)
                what: tuple[object, ...] = (number_of(stored.id), footage.codec, None)
            else:
                what = (None, None, self.mask.text(footage.reason))
            span = footage.started_at.timestamp(), footage.ended_at.timestamp()
            db.execute(
                "insert into footage values (?, ?, ?, ?, ?, ?, ?)",
                (self.task_id, dump(footage.source), *what, *span),
            )

    def account_for(self, path: Path) -> None:
        """A file of the trace is no leftover, unless it changes again."""
        self._seen.add(_state(path))

    def keep_leftovers(self) -> None:
        """Keep, with the task, the files in its trace that no receipt accounted for."""
        trace = self.trace.resolve()
        paths = [Path(parent, name) for parent, _, names in os.walk(trace) for name in names]
        paths = [path for path in paths if path.is_file() and not path.is_symlink()]
        paths = [path for path in paths if path.stat().st_size and _state(path) not in self._seen]
        if not paths:
            return
        with self._core.store.read() as db:
            rows = db.execute("select details from evidence where task_id = ?", (self.task_id,))
            known = {json.loads(details)["sha256"] for (details,) in rows}
        for path in sorted(paths):
            with path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() not in known:
                    file.seek(0)
                    is_log = path.suffix == ".log"
                    guess = "text/plain" if is_log else mimetypes.guess_type(path.name)[0]
                    media_type = guess or "application/octet-stream"
                    self.attach(file, path.name, media_type, "log" if is_log else "file")
