"""Expands a manifest's placeholders into resource names and a command line."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from artemis_hookspecs import Manifest, Package, ServerCommand, Tool

PLACEHOLDER = re.compile(r"\$\{([^}]*)\}")
SETTING_TYPES: Mapping[str, type] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
}

# All else in the host's environment, such as keys and the user's display, is withheld from tools.
_INHERITED = re.compile(
    r"HOME|LOGNAME|USER|PATH|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|SSL_CERT_(FILE|DIR)"
    r"|APPDATA|LOCALAPPDATA|COMSPEC|HOMEDRIVE|HOMEPATH|PATHEXT|PROGRAM\S+|SYSTEMDRIVE|SYSTEMROOT"
    r"|TEMP|TMP|USERNAME|USERPROFILE|WINDIR|PROCESSOR_ARCHITECTURE"
)


def expand(text: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda match: values[match[1]], text)


def resource_names(
    manifest: Manifest, values: Mapping[str, str], tool: Tool | None = None
) -> list[str]:
    """The resources of one tool or, with no tool, all that the package can touch."""
    if tool:
        names = list(tool.resources or manifest.resources)
    else:
        tools = manifest.capabilities.tools.values() if manifest.capabilities else ()
        names = [*manifest.resources, *(name for each in tools for name in each.resources)]
    return list(dict.fromkeys(expand(name, values) for name in names))


def server_command(
    package: Package, values: Mapping[str, str], trace: Path, env: Mapping[str, str]
) -> ServerCommand:
    server = package.manifest.mcp
    assert server is not None
    values = {**values, "python": sys.executable, "package": str(package.path), "trace": str(trace)}
    return ServerCommand(
        argv=tuple(expand(part, values) for part in (server.command, *server.args)),
        env={
            **{name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
            "ARTEMIS_TRACE": str(trace),
            "ARTEMIS_PACKAGE": str(package.path),
            **{name: expand(value, values) for name, value in server.env.items()},
            **env,
        },
        cwd=trace,
    )


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
