"""What plugins need to add pages to the console."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, Protocol

from attrs import frozen

__all__ = ["Markdown", "NavigationLink", "WebApp"]

Message = MutableMapping[str, Any]
AsgiApp = Callable[
    [Message, Callable[[], Awaitable[Message]], Callable[[Message], Awaitable[None]]],
    Awaitable[None],
]


@frozen
class NavigationLink:
    """An entry of the console's menu. `label` is looked up in the message catalog."""

    label: str
    path: str
    order: int = 100


class WebApp(Protocol):
    """The console and HTTP API. Provided by the `web` plugin."""

    def asgi(self, token: str | None) -> AsgiApp:
        """The application. With no token, whoever mounts it must authenticate requests."""

    def serve(self, port: int, ready: Callable[[str], None], path: str = "/") -> None:
        """Listen on loopback until interrupted. Port 0 takes a free one.

        `ready` gets a link to `path` that signs a browser in.
        """


class Markdown(Protocol):
    """Turns users' Markdown into safe HTML. Provided by the `markdown` plugin."""

    def html(self, text: str) -> str: ...
