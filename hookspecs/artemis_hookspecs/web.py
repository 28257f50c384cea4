"""What plugins need to add pages and API routes to the console."""

import hmac
from base64 import b64decode
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from attrs import field, frozen, validators

from artemis_hookspecs.errors import ConflictError, InputError, Problem
from artemis_hookspecs.records import Task, TaskRecord

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.routing import BaseRoute

__all__ = [
    "STOPPING",
    "ApiCall",
    "AsgiApp",
    "Audience",
    "Caller",
    "CallerRole",
    "Callers",
    "CodedConflict",
    "Console",
    "Markdown",
    "NavigationLink",
    "Neighbours",
    "Operation",
    "Page",
    "Proofs",
    "TaskView",
    "TaskViewPart",
    "Tokens",
    "WebApp",
]

Message = MutableMapping[str, Any]
AsgiApp = Callable[
    [Message, Callable[[], Awaitable[Message]], Callable[[Message], Awaitable[None]]],
    Awaitable[None],
]

STOPPING = "artemis.stopping"
"""Under `WebApp.serve`, the key in a request's scope of an asyncio future that is done once the
server is stopping. A route that holds its answer back waits for it too."""

CallerRole = Literal["viewer", "reviewer", "operator", "administrator", "worker"]
"""Each of the first four may do all that those before it may. A worker stands apart."""
Audience = CallerRole | Literal["anyone"]
"""The least role that a route needs. With `anyone` it needs no token."""

_RANKS = ("viewer", "reviewer", "operator", "administrator")


@frozen
class Caller:
    """Who sent a request. It can stand as Starlette's `request.user`."""

    name: str
    role: CallerRole = field(validator=validators.in_(get_args(CallerRole)))

    @property
    def is_authenticated(self) -> bool:
        return True

    @property
    def display_name(self) -> str:
        return self.name

    @property
    def identity(self) -> str:
        return self.name

    def may(self, needed: Audience) -> bool:
        if needed in _RANKS and self.role in _RANKS:
            return _RANKS.index(self.role) >= _RANKS.index(needed)
        return needed in ("anyone", self.role)


@frozen
class NavigationLink:
    """An entry of the console's menu. `label` is looked up in the message catalog."""

    label: str
    path: str
    order: int = 100
    starts_tasks: bool = False
    """Whether the page for a new task offers it too, as another way to start."""
    role: CallerRole = field(default="viewer", kw_only=True)
    """The least role that is shown the entry."""
    needs_setting: str = field(default="", kw_only=True)
    """A setting that must have a value, when the console starts, for the entry to be shown."""


class CodedConflict(ConflictError):
    """A conflict that API clients tell from others by its `code`."""

    def __init__(self, code: str, message: str) -> None:
        self.code = code
        super().__init__(message)


@frozen
class ApiCall:
    """A request whose `query` and `body` fit the operation's schemas.

    `actor` is the token's name, the embedding application's signed-in user, or `console`.
    """

    path: Mapping[str, str]
    query: Mapping[str, Any]
    body: Any
    actor: str

    def decoded(self, key: str) -> bytes:
        """A file that the body holds as base64 under `key`."""
        try:
            return b64decode(self.body[key], validate=True)
        except ValueError as error:
            raise InputError([Problem(f"body.{key}", f"is not base64: {error}")]) from error


@frozen
class Operation:
    """One route of the JSON API. The OpenAPI document is written from these.

    `handle` runs in a worker thread. It returns a value of the type `returns`, which is sent as
    JSON, or a Starlette response if `returns` is `bytes`. `NotFoundError` becomes 404,
    `ConflictError` and `UnavailableError` 409, and any other `InputError` 422.
    """

    method: Literal["GET", "POST", "PUT", "DELETE"]
    path: str
    summary: str
    handle: Callable[[ApiCall], object]
    returns: Any
    query: Mapping[str, Mapping[str, Any]] = field(factory=dict, kw_only=True)
    """A JSON Schema for each query parameter. All are optional."""
    body: Mapping[str, Any] | None = field(default=None, kw_only=True)
    """The JSON Schema of the request body."""
    status: int = field(default=200, kw_only=True)
    role: Audience = field(default="administrator", kw_only=True)
    """The least role that may call it."""


class Page(Protocol):
    """One request for a page."""

    @property
    def request(self) -> "Request": ...

    @property
    def language(self) -> str: ...

    @property
    def caller(self) -> Caller | None:
        """The reader, or None if nobody is signed in."""

    def may(self, role: CallerRole) -> bool:
        """Whether the reader has a role, so that a page can leave out what would be refused."""

    def url(self, path: str, **query: object) -> str:
        """A link to one of the console's paths, wherever the console is mounted."""

    def render(self, template: Path, **context: object) -> str:
        """Draw a Jinja template, with autoescaping and the message catalog.

        It can extend `layout.html` and import `parts.html`, and is given `page`, `url`,
        `static(plugin, file)` and `label(vocabulary, value)`.
        """


@frozen
class Neighbours:
    """A task's place in a list. `position` starts at 1, and is None if it is not in the list."""

    scope: Literal["batch", "history"]
    position: int | None
    total: int
    previous: str | None
    next: str | None


class Console(Protocol):
    """Builds the routes that `artemis_routes` returns. Provided by the `web` plugin.

    A route that names no role is for administrators only.
    """

    def page(
        self, path: str, draw: Callable[[Page], str], role: Audience = "administrator"
    ) -> "BaseRoute":
        """A page. `draw` runs in a worker thread; an `ArtemisError` becomes an error page."""

    def api(self, operation: Operation) -> "BaseRoute":
        """A JSON route that is checked against its schemas and described in OpenAPI."""

    def static(self, plugin: str, folder: Path) -> "BaseRoute":
        """Serve a folder's scripts and styles, to anyone, as `static(plugin, file)`."""

    def allow(self, role: Audience, route: "BaseRoute") -> "BaseRoute":
        """Open a Starlette route or mount of your own to a role. Use the route that is returned."""

    def batch_neighbours(self, task: Task) -> Neighbours | None:
        """A task's place among its batch's finished tasks, or None if it has no batch."""


@frozen
class TaskView:
    """A task's page as it is being drawn. `task.steps` holds only the steps on screen."""

    page: Page
    task: TaskRecord
    previous_url: str | None
    next_url: str | None


@frozen
class TaskViewPart:
    """Trusted HTML for one place on a task's page.

    `left` and `right` are beside the player, `left_tools` and `right_tools` in its title bar.
    `replaces` holds ids of report sections that this part shows, so that the page leaves them out.
    """

    slot: Literal["head", "left_tools", "right_tools", "left", "player", "right"]
    html: str
    replaces: tuple[str, ...] = ()


class WebApp(Protocol):
    """The console and HTTP API. Provided by the `web` plugin."""

    def asgi(self, token: str | None) -> AsgiApp:
        """The application. With no token, whoever mounts it authenticates and checks `Host`."""

    def serve(self, port: int, ready: Callable[[str], None], path: str = "/") -> None:
        """Listen on loopback until interrupted. Port 0 takes a free one.

        `ready` gets a link to `path` that signs a browser in. The token is `ARTEMIS_TOKEN`, or
        else a new one.
        """


class Callers(Protocol):
    """Says who is asking. Provided by the `web` plugin."""

    def current(self) -> Caller | None:
        """Who sent the request that this thread or coroutine is answering, if there is one."""


@frozen
class Proofs:
    """What stands in for a token. Each follows from the one before: token, `key`, `cookie`."""

    key: str
    """A browser keeps it in local storage, and sends it with each change."""

    @classmethod
    def of(cls, token: str) -> "Proofs":
        return cls(hmac.new(token.encode(), b"write", "sha256").hexdigest())

    @property
    def cookie(self) -> str:
        return hmac.new(self.key.encode(), b"read", "sha256").hexdigest()


class Tokens(Protocol):
    """Named tokens that the console takes besides its own. Provided by the `access` plugin."""

    def identify(self, cookie: str) -> Caller | None:
        """Whose token has this `Proofs.cookie`, or None if it is unknown or revoked. Be quick."""


class Markdown(Protocol):
    """Turns users' Markdown into safe HTML. Provided by the `markdown` plugin."""

    def html(self, text: str) -> str: ...
