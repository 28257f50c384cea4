"""Sends files that tools and plugins wrote, in a form that can never run as a page."""

import hmac
import mimetypes
import os
import secrets
from base64 import urlsafe_b64decode, urlsafe_b64encode
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response

from artemis_hookspecs import NotFoundError

FOREVER = {"cache-control": "private, max-age=31536000, immutable"}

# SVG is left out, as it can hold scripts.
_PICTURES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"})


def is_picture(media_type: str) -> bool:
    return media_type in _PICTURES


def is_text(media_type: str) -> bool:
    essence = media_type.partition(";")[0].strip()
    return essence.startswith("text/") or essence.endswith(("json", "xml", "yaml"))


def send_file(path: Path, name: str, media_type: str, *, immutable: bool = False) -> Response:
    """A picture is shown; anything else is downloaded as bytes."""
    if not path.is_file():
        raise NotFoundError(f"the file '{name}' is no longer on disk")
    shown = is_picture(media_type)
    return FileResponse(
        path,
        headers={
            "content-security-policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
            **(FOREVER if immutable else {}),
        },
        media_type=media_type if shown else "application/octet-stream",
        filename=name,
        content_disposition_type="inline" if shown else "attachment",
    )


class SignedFiles:
    """Addresses for the files that report blocks name by path. No other path can be asked for."""

    route = "/files/{signature}/{path}/{name:path}"

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)

    def address(self, path: Path, name: str) -> str:
        encoded = urlsafe_b64encode(os.fsencode(path)).decode()
        return self.route.replace(":path", "").format(
            signature=self._sign(encoded), path=encoded, name=Path(name).name
        )

    def respond(self, request: Request) -> Response:
        encoded, name = request.path_params["path"], request.path_params["name"]
        signature = request.path_params["signature"]
        if not hmac.compare_digest(signature.encode(), self._sign(encoded).encode()):
            raise NotFoundError("this link has expired; reload the page that holds it")
        path = Path(os.fsdecode(urlsafe_b64decode(encoded)))
        return send_file(path, name, mimetypes.guess_type(name)[0] or "")

    def _sign(self, encoded: str) -> str:
        return hmac.new(self._key, encoded.encode(), "sha256").hexdigest()
