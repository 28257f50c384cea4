"""`artemis mcp`: coding assistants run cases and read the evidence, over standard streams."""

from collections.abc import Iterable

from artemis_hookspecs import Command, Invocation, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [Command("mcp", "Serve this host to a coding assistant over MCP", _serve)]


def _serve(invocation: Invocation) -> None:
    from artemis_builtins.mcp_server.server import serve

    serve(invocation.host)
