"""Small real packages and runners for tests."""

import hashlib
import json
import shutil
import uuid
from pathlib import Path
from types import SimpleNamespace

from artemis_hookspecs import Case, Check, Runner, Verdict, hookimpl

PROBE = Path(__file__).with_name("probe")


def manifest(id="notes", tools=None, kind="other", **keys):
    return {
        "schema_version": 3,
        "id": id,
        "name": id.title(),
        "version": "1.0.0",
        "artemis_version": ">=2.4.0,<3.0.0",
        "platforms": ["linux", "darwin", "win32"],
        "targets": [],
        "capabilities": {"kind": kind, "tools": tools or {}},
        **keys,
    }


def write_package(parent, content, files=None):
    folder = parent / f"package-{uuid.uuid4().hex[:8]}"
    folder.mkdir(parents=True)
    (folder / "plugin.json").write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    for name, text in (files or {}).items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def install(host, content, files=None):
    package = host.packages.install(write_package(host.home.parent, content, files))
    return host.packages.enable(package.id)


def probe_package(parent, id="probe", declare=None, **keys):
    """A real MCP server that misbehaves on request; see probe/server.py.

    `declare` is merged into every tool's declaration.
    """
    names = ["echo", "append", "hang", "crash", "noise", "flood", "reply", "attach", "spawn", "env"]
    tools = {name: {"effect": "write", **(declare or {})} for name in names}
    tools["look"] = {"effect": "read"}
    server = {"command": "${python}", "args": ["${package}/server.py"], "env": keys.pop("env", {})}
    defaults = {"mcp": server, "targets": ["file"], "resources": [f"file:{id}"]}
    folder = write_package(parent, manifest(id, tools, **defaults | keys))
    shutil.copy(PROBE / "server.py", folder)
    return folder


def install_probe(host, id="probe", declare=None, **keys):
    host.packages.install(probe_package(host.home.parent, id, declare, **keys))
    return host.packages.enable(id)


def plugin(name="test_plugin", **hooks):
    """An extension made of functions: `plugin(artemis_event=listener)`."""
    return SimpleNamespace(__name__=name, **{key: hookimpl(hook) for key, hook in hooks.items()})


class Functions:
    """An extension that runs Python functions as cases: `functions.case(lambda run: ...)`."""

    def __init__(self):
        self._functions = {}

    @hookimpl
    def artemis_runners(self):
        return [Runner("function", lambda run: self._functions[run.case.prompt](run))]

    def case(self, function, id="CASE-1", title="A case", **options):
        self._functions[key := uuid.uuid4().hex] = function
        return Case(id, title, key, mode="function", **options)


def passing(call):
    """A pass that rests on one call's receipt."""
    return Verdict("passed", checks=(Check("it worked", "passed", call.source, (call.id,)),))


def completed(**fields):
    return {"contract": 1, "outcome": "completed", **fields}


def attachment(trace, data, name="a.png", media_type="image/png", **fields):
    (trace / name).write_bytes(data)
    kind = "image" if media_type.startswith("image/") else "file"
    sha256 = hashlib.sha256(data).hexdigest()
    return {"kind": kind, "path": name, "media_type": media_type, "sha256": sha256, **fields}


class InProcessTools:
    """An extension that serves a package's tools from functions of (trace, **arguments).

    Each returns a result envelope. It is far quicker than a server where only the record matters.
    """

    def __init__(self, package_id, **tools):
        self.__name__, self._id, self._tools = f"tools_of_{package_id}", package_id, tools

    @hookimpl
    def artemis_open_tools(self, run, package):
        if package.id != self._id:
            return None
        return SimpleNamespace(
            call=lambda tool, arguments, *_: self._tools[tool](run.trace, **arguments),
            close=lambda _timeout: None,
            kill=lambda: None,
        )
