import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.in_process import command as command
from tests.support.packages import manifest, write_package

SERVER = Path(__file__).with_name("obedient_server.py")


@pytest.fixture
def check(command):
    """Runs `artemis check`, and gives each outcome's details by the check's id."""

    def run(*args, exit=1, plugins=()):
        report = command.json("check", *args, exit=exit, plugins=plugins)
        outcomes = ("passed", "failed", "not_run")
        return SimpleNamespace(**{o: {c["id"]: c["detail"] for c in report[o]} for o in outcomes})

    return run


@pytest.fixture
def obedient(tmp_path):
    """Writes a package whose tools `act` and `look` do what their arguments say."""

    def write(*calls, kind="other", act=None, options=(), files=None, examples=None, **keys):
        tools = {"act": {"effect": "write", **(act or {})}, "look": {"effect": "read"}}
        server = {
            "command": "${python}",
            "args": ["${package}/server.py", *options],
            # It needs none of the imports that a forked start would wait for.
            "env": {"PYTHONUTF8": "1"},
        }
        defaults = {"mcp": server, "resources": ["file:thing"], "targets": ["file"]}
        content = manifest("obedient", tools, kind, **defaults | keys)
        if boundary := kind == "terminal" and {"host": "here", "cwd": ".", "permissions": "user"}:
            content["capabilities"]["boundary"] = boundary
        own = {
            "server.py": SERVER.read_text("utf-8"),
            "conformance.json": json.dumps({"calls": calls, **(examples or {})}),
        }
        return write_package(tmp_path, content, own | (files or {}))

    return write
