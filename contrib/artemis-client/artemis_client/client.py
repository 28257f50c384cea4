"""The client. Reviews and re-verifications are people's work, so it has no way to write one."""

import math
import os
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self
from urllib.parse import quote

import httpx2

from artemis_client.connection import ClientError, Connection
from artemis_client.records import Batch, Evidence, Export, Task, TaskPage, TaskRecord

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_LONGEST_PAUSE = 1.0


class Client:
    """`url` is the console's address, with its path prefix if it has one.

    `headers` are for an embedding application's own sign-in, and `tls` for a private authority.
    `timeout` bounds each request. Plain HTTP to another machine needs `allow_http`.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
        timeout: float = 60,
        allow_http: bool = False,
    ) -> None:
        address = httpx2.URL(url)
        if address.scheme not in ("http", "https") or address.query:
            raise ValueError("give the console's address alone, such as http://127.0.0.1:8420")
        local = address.host in _LOOPBACK
        if address.scheme == "http" and not (local or allow_http):
            raise ValueError("http would show the token on the network; use https or allow_http")
        signed = {"authorization": f"Bearer {token.strip()}"} if token else {}
        self._api = Connection(
            httpx2.Client(
                base_url=address,
                headers={**signed, **(headers or {})},
                verify=tls or True,
                timeout=timeout,
                trust_env=not local,
            )
        )

    def submit(
        self,
        file: str | os.PathLike[str],
        *,
        title: str = "",
        device: str = "",
        plugins: Sequence[str] = (),
        record: bool | None = None,
    ) -> Batch:
        """Start a case file or sheet as a batch, and return at once."""
        path = Path(file)
        upload = {"filename": path.name, "content": b64encode(path.read_bytes()).decode()}
        body = {**upload, "encoding": "base64", **_options(title, device, plugins, record)}
        return self._api.ask(Batch, "POST", "api/batches", body)

    def submit_prompt(
        self,
        prompt: str,
        *,
        mode: str = "",
        title: str = "",
        device: str = "",
        plugins: Sequence[str] = (),
        record: bool | None = None,
    ) -> Task:
        """Start one task from a prompt, and return at once."""
        body = {"prompt": prompt, "mode": mode, **_options(title, device, plugins, record)}
        return self._api.ask(Task, "POST", "api/tasks", body)

    def batch(self, batch_id: str) -> Batch:
        return self._api.ask(Batch, "GET", _path("batches", batch_id))

    def task(self, task_id: str) -> TaskRecord:
        """A task with its steps and evidence."""
        return self._api.ask(TaskRecord, "GET", _path("tasks", task_id))

    def tasks(self, batch_id: str) -> Iterator[Task]:
        """A batch's tasks, as they were queued."""
        query = {"batch_id": self.batch(batch_id).id, "order": "oldest", "limit": 1000}
        while True:
            page = self._api.ask(TaskPage, "GET", "api/tasks", query=query)
            yield from page.tasks
            if not page.next:
                return
            query["after"] = page.next

    def follow(self, batch_id: str, *, timeout: float | None = None) -> Iterator[Task]:
        """Each of a batch's tasks once, as it ends. Giving up leaves the batch running."""
        told: set[str] = set()
        earlier = None
        for _ in _polling(f"batch {batch_id}", timeout):
            batch = self.batch(batch_id)
            if batch.counts != earlier:
                ended = [t for t in self.tasks(batch_id) if t.finished and t.id not in told]
                told.update(task.id for task in ended)
                earlier = batch.counts
                yield from ended
            if not _goes_on(batch):
                return

    def wait(self, task_id: str, *, timeout: float | None = None) -> TaskRecord:
        """A task, once it has ended."""
        path = _path("tasks", task_id)
        for _ in _polling(f"task {task_id}", timeout):
            if (task := self._api.ask(Task, "GET", path, query={"limit": 0})).finished:
                break
            if task.batch_id:
                _goes_on(self.batch(task.batch_id))
        return self.task(task_id)

    def cancel(self, batch_id: str) -> Batch:
        """Cancel a batch's unfinished tasks."""
        return self._api.ask(Batch, "POST", f"{_path('batches', batch_id)}/cancel")

    def download_report(
        self,
        task_or_batch_id: str,
        format: str,
        to: str | os.PathLike[str],
        *,
        language: str = "",
        timeout: float | None = None,
    ) -> Path:
        """Save a report as `docx`, `xlsx`, `zip`, `junit` or `html`, which comes as a ZIP."""
        body = {"id": task_or_batch_id, "format": format, "language": language}
        path = _path("exports", self._api.ask(Export, "POST", "api/exports", body).id)
        for _ in _polling("the report", timeout):
            if (export := self._api.ask(Export, "GET", path)).state != "packing":
                break
        if export.state != "ready":
            raise ClientError("export_failed", export.error or f"the export was {export.state}")
        return self._api.save(f"{path}/file", Path(to))

    def download_evidence(self, evidence: Evidence, to: str | os.PathLike[str]) -> Path:
        """Save a stored file, checked against its SHA-256."""
        return self._api.save(_path("evidence", evidence.id), Path(to), evidence.sha256)

    def close(self) -> None:
        self._api.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _goes_on(batch: Batch) -> bool:
    """Raises if tasks are left that nothing will run."""
    if batch.active or "running" in batch.counts:
        return True
    if batch.unfinished:
        left = f"{batch.unfinished} of its tasks have not run; continue it in the console"
        raise ClientError("cut_off", f"nothing is working on batch {batch.id}, and {left}")
    return False


def _path(collection: str, id: str) -> str:
    return f"api/{collection}/{quote(id, safe='')}"


def _options(
    title: str, device: str, plugins: Sequence[str], record: bool | None
) -> dict[str, object]:
    named = [plugins] if isinstance(plugins, str) else list(plugins)
    recording = {} if record is None else {"record": record}
    return {"title": title, "device": device, "plugins": named, **recording}


def _polling(what: str, timeout: float | None) -> Iterator[None]:
    """Yields at growing intervals, and raises when the time is up."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    pause = 0.05
    while True:
        yield
        if (left := deadline - time.monotonic()) <= 0:
            raise ClientError("timeout", f"{what} was not finished after {timeout} s; it goes on")
        time.sleep(min(pause, left))
        pause = min(pause * 2, _LONGEST_PAUSE)
