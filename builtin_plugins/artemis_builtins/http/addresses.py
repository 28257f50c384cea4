"""The declared base addresses, and which URLs lie under them."""

import re
import unicodedata
from urllib.parse import unquote

from httpx2 import URL, InvalidURL

from artemis_hookspecs import InputError

MAX_DECODINGS = 4


class Addresses:
    def __init__(self, setting: str | None) -> None:
        self._spelt = (setting or "").replace(",", " ").split()
        if not self._spelt:
            raise InputError(
                "packages.http.base_urls names no address; "
                "set it with `artemis config set packages.http.base_urls URL`"
            )
        self._bases = [_base(text, number) for number, text in enumerate(self._spelt, 1)]

    def __str__(self) -> str:
        return ", ".join(self._spelt)

    @property
    def first(self) -> URL:
        return self._bases[0]

    @property
    def servers(self) -> list[str]:
        return sorted({f"{base.scheme}://{base.netloc.decode()}" for base in self._bases})

    def complete(self, url: str) -> str:
        """A full address as it is; anything else appended to the first base address."""
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*://|//", url):
            return url
        if not url or url.startswith("?"):
            return self._spelt[0] + url
        return f"{self._spelt[0].rstrip('/')}/{url.removeprefix('/')}"

    def allow(self, url: URL) -> bool:
        if not _is_plain(url):
            return False
        segments = _segments(url)
        return any(
            url.origin == base.origin and segments[: len(prefix := _segments(base))] == prefix
            for base in self._bases
        )


def _base(text: str, number: int) -> URL:
    try:
        url = URL(text)
        if _is_plain(url) and not re.search("[?#]", text):
            return url
    except (InvalidURL, ValueError):
        pass
    # The address is not repeated, since it may hold a password.
    raise InputError(
        f"packages.http.base_urls: address {number} must look like https://host[:port][/path], "
        "with no user name, password, query or fragment"
    )


def _is_plain(url: URL) -> bool:
    return (
        url.scheme in ("http", "https")
        and bool(url.host)
        and not url.userinfo
        and (url.port is None or 0 < url.port < 65536)
        and not _may_climb(url.path)
    )


def _segments(url: URL) -> list[str]:
    path = url.raw_path.decode().partition("?")[0]
    return [unquote(segment) for segment in path.rstrip("/").split("/")]


def _may_climb(path: str) -> bool:
    """Whether some server could read `..` in it: servers decode and split paths in many ways."""
    for _ in range(MAX_DECODINGS):
        decoded = unicodedata.normalize("NFKC", unquote(path))
        if decoded == path:
            return bool(re.search(r"[/\\]\.\.[\s\0]*(?:[/\\;?#]|$)", path))
        path = decoded
    return True
