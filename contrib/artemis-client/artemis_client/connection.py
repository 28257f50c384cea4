"""Requests to one host. Each is sent once, and every failure is a `ClientError`."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import httpx2
from cattrs import BaseValidationError
from cattrs.preconf.json import make_converter

T = TypeVar("T")


class ClientError(Exception):
    """`code` is the API's, with its `status`, or one of the client's own, with `status` None."""

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class Connection:
    def __init__(self, http: httpx2.Client) -> None:
        self._http, self._converter = http, make_converter()

    def ask(
        self,
        kind: type[T],
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, Any] | None = None,
    ) -> T:
        with self._reply(method, path, body, query) as reply:
            reply.read()
        try:
            return self._converter.structure(reply.json(), kind)
        except (ValueError, TypeError, BaseValidationError) as error:
            raise _not_a_host(reply) from error

    def save(self, path: str, to: Path, sha256: str = "") -> Path:
        """`to` appears only once all of the file has come."""
        to.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".download-", dir=to.parent) as folder:
            draft, digest = Path(folder, "file"), hashlib.sha256()
            with self._reply("GET", path) as reply, draft.open("wb") as file:
                # A proxy's sign-in page also comes with 200, but never as a named file.
                if "content-disposition" not in reply.headers:
                    raise _not_a_host(reply)
                for chunk in reply.iter_bytes():
                    digest.update(chunk)
                    file.write(chunk)
            if sha256 and digest.hexdigest() != sha256:
                raise ClientError("damaged", f"{path} does not have the SHA-256 on record")
            draft.replace(to)
        return to

    @contextmanager
    def _reply(
        self, method: str, path: str, body: object = None, query: Mapping[str, Any] | None = None
    ) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, json=body, params=query) as reply:
                if not reply.is_success:
                    reply.read()
                    raise _refusal(reply)
                yield reply
        except httpx2.RequestError as error:
            sent = method != "GET" and not isinstance(error, httpx2.ConnectError)
            doubt = "; it may have been carried out, so look before sending it again" * sent
            message = f"{method} {path} got no whole reply from {self._http.base_url.host}: {error}"
            raise ClientError("unreachable", message + doubt) from error

    def close(self) -> None:
        self._http.close()


def _refusal(reply: httpx2.Response) -> ClientError:
    try:
        detail = reply.json()["detail"]
        return ClientError(detail["code"], detail["message"], reply.status_code)
    except (ValueError, TypeError, KeyError):
        return _not_a_host(reply)


def _not_a_host(reply: httpx2.Response) -> ClientError:
    message = (
        f"{reply.url.path} answered {reply.status_code} {reply.reason_phrase}, but not as ARTEMIS "
        "Host does; check the address, and the sign-in of whatever stands in front of it"
    )
    return ClientError("unexpected_reply", message, reply.status_code)
