"""Paths and links, wherever the console is mounted."""

from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection


def _mount(request: HTTPConnection) -> str:
    # A plugin's own `Mount` lengthens `root_path`, so the first value seen is the console's.
    return str(request.scope.setdefault("artemis.mount", request.scope.get("root_path", "")))


def prefix(request: HTTPConnection) -> str:
    return quote(_mount(request).rstrip("/"))


def own_path(request: HTTPConnection) -> str:
    """The path that was asked for, without the prefix."""
    return str(request.scope["path"]).removeprefix(_mount(request).rstrip("/")) or "/"


def link(request: HTTPConnection, path: str, /, **query: object) -> str:
    """Parameters that are None or empty are left out."""
    given = urlencode({key: value for key, value in query.items() if value not in (None, "")}, True)
    return prefix(request) + quote(path) + (f"?{given}" if given else "")
