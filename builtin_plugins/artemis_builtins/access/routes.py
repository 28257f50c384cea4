"""The Access page and its API."""

from datetime import datetime
from pathlib import Path

from starlette.routing import BaseRoute

from artemis_builtins.access import audit
from artemis_builtins.access.tokens import ROLES, NamedToken, NewToken, token_file
from artemis_hookspecs import ApiCall, Caller, Callers, Console, HostAPI, Operation, Page

_HERE = Path(__file__).parent
_NEW = {
    "type": "object",
    "properties": {"name": {"type": "string", "maxLength": 64}, "role": {"enum": list(ROLES)}},
    "required": ["name", "role"],
    "additionalProperties": False,
}
_LIMIT = {"type": "integer", "minimum": 1, "maximum": 10_000, "default": 100}


def routes(host: HostAPI) -> list[BaseRoute]:
    console, tokens = host.get(Console), token_file(host)

    def draw(page: Page) -> str:
        return page.render(
            _HERE / "templates" / "access.html",
            tokens=tokens.all(),
            acts=audit.latest(host, 50),
            moment=datetime.fromisoformat,
        )

    def create(call: ApiCall) -> NewToken:
        return tokens.create(call.body["name"].strip(), call.body["role"], call.actor)

    def revoke(call: ApiCall) -> NamedToken:
        return tokens.revoke(call.path["name"], call.actor)

    def acts(call: ApiCall) -> list[audit.Act]:
        return audit.latest(host, call.query["limit"])

    operations = [
        Operation(
            "GET",
            "/api/me",
            "Say whose token this is",
            lambda _call: host.get(Callers).current(),
            Caller,
            role="viewer",
        ),
        Operation(
            "GET", "/api/tokens", "List tokens", lambda _call: tokens.all(), list[NamedToken]
        ),
        Operation("POST", "/api/tokens", "Make a token", create, NewToken, body=_NEW, status=201),
        Operation("DELETE", "/api/tokens/{name}", "Revoke a token", revoke, NamedToken),
        Operation(
            "GET",
            "/api/audit",
            "List deletions and changes of tokens, newest first",
            acts,
            list[audit.Act],
            query={"limit": _LIMIT},
        ),
    ]
    return [
        console.page("/access", draw),
        console.static("access", _HERE / "static"),
        *map(console.api, operations),
    ]
