"""Opens a package's tools by starting its MCP server on standard input and output."""

import importlib
import threading
from collections.abc import Iterable

from artemis_hookspecs import Package, Processes, Run, Setting, ToolSession, hookimpl

_SERVER_IMPORTS = ("mcp.server.mcpserver", "artemis_hookspecs.toolkit", "anyio._backends._asyncio")


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [Setting("limits.reply_mb", 32, "Largest reply from an MCP server", minimum=1)]


@hookimpl(trylast=True)
def artemis_open_tools(run: Run, package: Package) -> ToolSession | None:
    if package.manifest.mcp is None:
        return None
    # Our own second of importing mcp passes while the desktop and the first server start.
    importing = threading.Thread(target=importlib.import_module, args=[f"{__name__}.session"])
    importing.start()
    try:
        command = run.server_command(package)
        child = run.host.get(Processes).start(
            command.argv, env=command.env, cwd=command.cwd, preload=_SERVER_IMPORTS
        )
        run.defer(child.kill)
    finally:
        importing.join()
    from artemis_builtins.mcp_client.session import McpSession

    return McpSession(run, package, child)
