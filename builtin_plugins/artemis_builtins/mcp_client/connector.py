"""One event loop per host, on which all of its MCP sessions live."""

import importlib
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from artemis_hookspecs import HostAPI, Package, Processes, Run, ToolSession

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal

_SERVER_IMPORTS = ("mcp.server.mcpserver", "artemis_hookspecs.toolkit", "anyio._backends._asyncio")


class Connector:
    def __init__(self, host: HostAPI) -> None:
        self._processes = host.get(Processes)
        self._stack = ExitStack()
        self._lock = threading.Lock()
        self._portal: BlockingPortal | None = None
        # Our own second of importing mcp passes while the desktop and the first server start.
        self._importing = threading.Thread(target=importlib.import_module, args=["mcp"])
        self._importing.start()

    def open(self, run: Run, package: Package) -> ToolSession:
        command = run.server_command(package)
        child = self._processes.start(
            command.argv, env=command.env, cwd=command.cwd, preload=_SERVER_IMPORTS
        )
        run.defer(child.kill)
        self._importing.join()
        from anyio.from_thread import start_blocking_portal

        from artemis_builtins.mcp_client.session import McpSession

        with self._lock:
            if self._portal is None:
                self._portal = self._stack.enter_context(start_blocking_portal())
        return McpSession(self._portal, run, package, child)

    def close(self) -> None:
        self._importing.join()
        self._stack.close()
