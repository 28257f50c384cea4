"""`artemis plugin wrap`: declares an existing MCP server's tools, as cautiously as possible."""

import json
import os
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from artemis_builtins.authoring.drafts import Draft
from artemis_hookspecs import (
    Case,
    HostAPI,
    InputError,
    Invocation,
    Run,
    Runner,
    Tool,
    ToolError,
    Verdict,
    hookimpl,
)


class ToolLister:
    """Asks a server for its tools from inside a task, so that it starts as it will in a case."""

    def __init__(self) -> None:
        self.tools: Mapping[str, Tool] = {}

    @hookimpl
    def artemis_runners(self) -> list[Runner]:
        return [Runner("list-tools", self._list)]

    def _list(self, run: Run) -> Verdict:
        try:
            self.tools = run.tools(run.case.plugins[0])
        except ToolError as error:
            return Verdict("blocked", str(error))
        return Verdict("unverified", "the server offers no tools")


def wrap(invocation: Invocation) -> None:
    draft, args = Draft(invocation), invocation.args
    program, *arguments = args.server
    command = [_anchored(program) if Path(program).name != program else program]
    command += map(_anchored, arguments)
    secrets = {name.lower(): name for name in args.secret}
    for name in args.secret:
        if not os.environ.get(name):
            raise InputError(f"--secret: set the variable {name}, which the server is started with")
    manifest: dict[str, Any] = {
        "schema_version": 1,
        "id": draft.id,
        "name": draft.id,
        "version": "0.1.0",
        "artemis_version": ">=2.4.0,<3.0.0",
        "platforms": [sys.platform],
        "targets": [],
        "mcp": {"command": command[0], "args": command[1:], "env": _variables(args.env)},
        "secrets": [{"id": k, "label": v, "env": v, "required": True} for k, v in secrets.items()],
        "resources": [f"mcp:{draft.id}"],
    }
    lister = ToolLister()
    with (
        TemporaryDirectory(prefix="artemis-wrap-", ignore_cleanup_errors=True) as scratch,
        closing(invocation.open_host(Path(scratch, "home"), plugins=[lister])) as host,
    ):
        _install(host, Path(scratch), manifest)
        for key, name in secrets.items():
            host.packages.set_secret(draft.id, key, os.environ[name])
        settings = {"timeouts.start": invocation.host.settings.get("timeouts.start")}
        case = Case("WRAP", "List", mode="list-tools", plugins=draft.id, settings=settings)
        task = host.tasks.run(case)
        if not lister.tools:
            raise InputError(f"{task.reason}\nCOMMAND must serve MCP on standard input and output.")
        manifest |= {"schema_version": 2, "capabilities": _capabilities(lister.tools)}
        manifest["mcp"] |= {
            "command": "${python}",
            "args": ["-m", "artemis_hookspecs.bridge", *command],
        }
        host.packages.uninstall(draft.id)
        _install(host, Path(scratch), manifest)
    draft.write({"plugin.json": _text(manifest), **draft.from_template("wrapped")})
    invocation.show(
        {"id": draft.id, "path": draft.folder.absolute(), "tools": list(lister.tools)},
        f"Drafted '{draft.id}' in {draft.folder}, with the tools {', '.join(lister.tools)}.\n"
        "Each is declared as writing, and never retried. Its README says what to tighten. Next:\n"
        f"  artemis check {draft.quoted()} --live",
    )


def _anchored(argument: str) -> str:
    """A server starts in its task's folder, where a relative path would lead elsewhere."""
    # Unlike pathlib, os.path answers no for an empty or overlong name, and keeps links.
    return os.path.abspath(argument) if os.path.exists(argument) else argument  # noqa: PTH100, PTH110


def _variables(assignments: list[str]) -> dict[str, str]:
    for each in (each for each in assignments if "=" not in each):
        raise InputError(f"--env: '{each}' must be NAME=VALUE")
    return dict(each.split("=", 1) for each in assignments)


def _capabilities(tools: Mapping[str, Tool]) -> dict[str, Any]:
    cautious = {"effect": "write", "cancellation": "none", "retry": "never"}
    declared = {
        name: {"description": tool.description, **cautious, "parameters": tool.parameters}
        for name, tool in tools.items()
    }
    return {"kind": "other", "tools": declared}


def _install(host: HostAPI, scratch: Path, manifest: Mapping[str, Any]) -> None:
    (folder := scratch / "draft").mkdir(exist_ok=True)
    (folder / "plugin.json").write_bytes(_text(manifest).encode(errors="backslashreplace"))
    try:
        host.packages.enable(host.packages.install(folder).id)
    except InputError as error:
        cause = str(error).replace(f"{folder}{os.sep}", "")
        raise InputError(f"no valid package can be drafted:\n{cause}") from None


def _text(manifest: Mapping[str, Any]) -> str:
    return json.dumps(manifest, ensure_ascii=False, indent=2) + "\n"
