"""Opens a package's tools by starting its MCP server on standard input and output."""

from collections.abc import Iterable

from artemis_builtins.mcp_client.connector import Connector
from artemis_hookspecs import Package, Run, Service, Setting, ToolSession, hookimpl


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [Setting("limits.reply_mb", 32, "Largest reply from an MCP server", minimum=1)]


@hookimpl
def artemis_services() -> Iterable[Service]:
    return [Service(Connector, Connector)]


@hookimpl(trylast=True)
def artemis_open_tools(run: Run, package: Package) -> ToolSession | None:
    return run.host.get(Connector).open(run, package) if package.manifest.mcp else None
