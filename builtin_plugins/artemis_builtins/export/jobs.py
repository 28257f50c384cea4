"""Downloads that are packed in the background, so that a page can follow and cancel them."""

import secrets
import threading
from typing import Literal

from attrs import define, field, frozen

from artemis_hookspecs import (
    ArtemisError,
    ConflictError,
    Download,
    Exports,
    HostAPI,
    NotFoundError,
    Packing,
)

_MOST_AT_ONCE = 8
_MOST_REMEMBERED = 200


@frozen
class ExportJob:
    """`done` of `total` tasks are read, and `size` bytes written."""

    id: str
    state: Literal["packing", "ready", "failed", "cancelled"]
    done: int
    total: int
    size: int
    error: str


@define
class _Work:
    thread: threading.Thread = field(init=False)
    packing: Packing = field(factory=Packing)
    result: Download | None = None
    error: str = ""
    cancelled: bool = False

    def follow(self, packing: Packing) -> None:
        if self.cancelled:
            raise ConflictError("the export was cancelled")
        self.packing = packing


class Jobs:
    """The export plugin's own service. Closing the host cancels what is being packed."""

    def __init__(self, host: HostAPI) -> None:
        self._exports = host.get(Exports)
        self._works: dict[str, _Work] = {}
        self._starting = threading.Lock()

    def start(self, subject_id: str, format: str, language: str | None) -> ExportJob:
        job_id, work = secrets.token_hex(8), _Work()

        def pack() -> None:
            try:
                work.result = self._exports.download(
                    subject_id, format, language=language, progress=work.follow
                )
            except ArtemisError as error:
                work.error = str(error)
            except Exception as error:
                work.error = f"{type(error).__name__}: {error}"

        work.thread = threading.Thread(target=pack, name=f"export-{job_id}", daemon=True)
        with self._starting:
            ended = [key for key, each in self._works.items() if not each.thread.is_alive()]
            if len(self._works) - len(ended) >= _MOST_AT_ONCE:
                raise ConflictError(
                    f"{_MOST_AT_ONCE} reports are being packed; wait for one to end"
                )
            for key in ended[:-_MOST_REMEMBERED]:
                del self._works[key]
            work.thread.start()
            self._works[job_id] = work
        return self.state(job_id)

    def state(self, job_id: str, wait: float = 0.2) -> ExportJob:
        """It waits a moment for the end, so that a quick export needs no second request."""
        work = self._work(job_id)
        work.thread.join(wait)
        ended, now = not work.thread.is_alive(), work.packing
        progress = now.done, now.total, now.size
        if not ended:
            return ExportJob(job_id, "packing", *progress, "")
        if work.cancelled:
            return ExportJob(job_id, "cancelled", *progress, "")
        if work.result:
            return ExportJob(job_id, "ready", *progress, "")
        return ExportJob(job_id, "failed", *progress, work.error)

    def cancel(self, job_id: str) -> ExportJob:
        self._work(job_id).cancelled = True
        return self.state(job_id)

    def file(self, job_id: str) -> Download:
        result = self._work(job_id).result
        if result is None:
            raise ConflictError("the export is not ready")
        if not result.path.exists():
            raise NotFoundError("the file has left the cache; export it again")
        return result

    def close(self) -> None:
        works = list(self._works.values())
        for work in works:
            work.cancelled = True
        for work in works:
            work.thread.join()

    def _work(self, job_id: str) -> _Work:
        if work := self._works.get(job_id):
            return work
        raise NotFoundError("there is no such export; start it again")
