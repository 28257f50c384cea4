"""The worker's requests to its server. Each can be repeated without harm."""

import hashlib
import io
import json
import ssl
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx2
from cattrs import BaseValidationError, Converter

from artemis_hookspecs import (
    ArtemisError,
    Changes,
    InputError,
    Orders,
    Pin,
    Stored,
    WorkerReport,
    to_plain,
)

T = TypeVar("T")

_CHUNK = 2**20
# Room for the largest case, and for the largest package with its ZIP's own records.
MAX_ANSWER_BYTES = 128 * 2**20
MAX_PACKAGE_BYTES = 2 * 2**30


class Away(Exception):
    """No usable answer came. The request may or may not have been carried out."""


class Refused(ArtemisError):
    def __init__(self, status: int, message: str) -> None:
        self.status = status
        super().__init__(f"the server refused: {message}")


class Link:
    def __init__(
        self, address: str, token: str, ca_file: Path | None = None, allow_http: bool = False
    ) -> None:
        try:
            url = httpx2.URL(address)
        except httpx2.InvalidURL as error:
            raise InputError(f"the server's address is unusable: {error}") from None
        if url.scheme not in ("http", "https") or not url.host or url.query or url.userinfo:
            raise InputError("give the server's address alone, such as https://qa.example.com")
        is_local = url.host in ("127.0.0.1", "localhost", "::1")
        if url.scheme == "http" and not (is_local or allow_http):
            raise InputError(
                "a worker runs what its server sends, so it needs https:// to another machine; "
                "if the network is encrypted anyway, add --allow-http"
            )
        if not (token.isascii() and token.isprintable()):
            raise InputError("the token holds characters that no token has; copy it again")
        try:
            trust = ssl.create_default_context(cafile=ca_file) if ca_file else True
        except OSError as error:
            raise InputError(f"{ca_file} is no readable PEM file: {error}") from error
        self.address, self._converter = str(url), Converter(forbid_extra_keys=True)
        self._client = httpx2.Client(
            base_url=url,
            headers={"authorization": f"Bearer {token}"},
            verify=trust,
            # A proxy from the environment would see the token of a plain request.
            trust_env=url.scheme == "https" and not is_local,
            timeout=httpx2.Timeout(60, connect=10),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
        )

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _request(self, method: str, path: str, body: bytes = b"") -> Iterator[httpx2.Response]:
        try:
            with self._client.stream(method, f"api/farm/{path}", content=body) as response:
                if not response.is_success:
                    raise _refusal(response)
                yield response
        except httpx2.HTTPError as error:
            raise Away(str(error) or type(error).__name__) from error

    def _ask(self, kind: type[T], method: str, path: str, body: bytes = b"") -> T:
        with self._request(method, path, body) as response:
            try:
                return self._converter.structure(_json(response), kind)
            except (ValueError, TypeError, OverflowError, BaseValidationError):
                raise Away("what answered is not the farm's server") from None

    def orders(self, report: WorkerReport) -> Orders:
        """With no news, the server holds its answer back for some seconds."""
        return self._ask(Orders, "POST", "orders", json.dumps(to_plain(report)).encode())

    def package(self, task_id: str, pin: Pin) -> IO[bytes]:
        with ExitStack() as stack:
            archive = stack.enter_context(tempfile.TemporaryFile())
            with self._request("GET", f"tasks/{task_id}/packages/{pin.digest}") as response:
                for chunk in response.iter_bytes():
                    if archive.tell() + len(chunk) > MAX_PACKAGE_BYTES:
                        raise InputError(f"the package {pin.id} is over 2 GiB")
                    archive.write(chunk)
            archive.seek(0)
            stack.pop_all()
            return archive

    def give_back(self, task_id: str, reason: str, began: bool) -> None:
        path = f"tasks/{task_id}/give-back{'?began' if began else ''}"
        self._ask(dict, "POST", path, reason.encode(errors="replace"))

    def deliver(self, task_id: str, changes: Changes) -> Stored:
        """Send changes, with as much of their files as the server lacks."""
        stored = self._store(task_id, changes.rows)
        for sha256, arrived in stored.missing.items():
            with changes.files[sha256].open("rb") as file:
                self._upload(task_id, sha256, file, arrived)
        if stored.missing and (stored := self._store(task_id, changes.rows)).missing:
            raise OSError(f"{changes.files[min(stored.missing)]} is shorter than was recorded")
        return stored

    def _store(self, task_id: str, rows: Mapping[str, Any]) -> Stored:
        body = json.dumps(rows, ensure_ascii=False, separators=(",", ":")).encode()
        if len(body) > _CHUNK:
            sha256 = hashlib.sha256(body).hexdigest()
            arrived = self._ask(int, "PUT", f"tasks/{task_id}/files/{sha256}/0")
            self._upload(task_id, sha256, io.BytesIO(body), arrived)
            body = json.dumps(sha256).encode()
        return self._ask(Stored, "POST", f"tasks/{task_id}/changes", body)

    def _upload(self, task_id: str, sha256: str, file: IO[bytes], arrived: int) -> None:
        while True:
            file.seek(arrived)
            chunk = file.read(_CHUNK)
            expected = arrived + len(chunk)
            arrived = self._ask(int, "PUT", f"tasks/{task_id}/files/{sha256}/{arrived}", chunk)
            if len(chunk) < _CHUNK and arrived >= expected:
                return


def _json(response: httpx2.Response) -> Any:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            raise Away("its answer is over 128 MiB")
    try:
        return json.loads(body)
    except RecursionError:
        raise Away("its answer is nested too deeply") from None


def _refusal(response: httpx2.Response) -> Exception:
    status = response.status_code
    try:
        message = _json(response)["detail"]["message"]
    except (ValueError, LookupError, TypeError):
        # Not the server's own answer, but a proxy's or another program's.
        return Away(f"something else answered {status} {response.reason_phrase}")
    return Away(message) if status >= 500 or status == 429 else Refused(status, message)
