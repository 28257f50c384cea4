import json
import os
import sys
from pathlib import Path

import pytest

from artemis_hookspecs import Case

NPM_PROGRAMS = Path(__file__).parents[3] / "node_modules/.bin"
ECHO_SERVER = """
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "initialize":
        about = {"capabilities": {}, "serverInfo": {"name": "plain", "version": "1"}}
        result = {"protocolVersion": request["params"]["protocolVersion"], **about}
    elif request["method"] == "tools/list":
        names = os.environ["TOOLS"].split(",")
        result = {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in names if n]}
    elif request["method"] == "tools/call":
        if request["params"]["name"] == "crash":
            sys.exit("it broke")
        result = {"content": [{"type": "text", "text": "key " + os.environ["API_KEY"]}]}
    else:
        continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture(autouse=True)
def _npm_servers(monkeypatch):
    monkeypatch.setenv("PATH", f"{NPM_PROGRAMS}{os.pathsep}{os.environ['PATH']}")


def kept(call):
    return {each.media_type: each.path.read_bytes() for each in call.evidence}


def test_the_filesystem_server_runs_in_a_case_and_leaves_evidence(command, host, tutorial):
    Path("data").mkdir()
    for line in tutorial("An existing MCP server", "sh"):
        command(*line[1:])
    Path("case.yaml").write_text(tutorial("An existing MCP server", "yaml")[0], "utf-8")
    [task] = command.json("run", "case.yaml")["tasks"]
    assert Path("data/备注.txt").read_text("utf-8") == "你好"
    assert kept(host.tasks.get(task["id"]).calls[1]) == {"text/plain": "你好".encode()}

    declared = json.loads(Path("fs/plugin.json").read_bytes()) | {"version": "0.2.0"}
    tools = declared["capabilities"]["tools"]
    assert {(t["effect"], t["retry"], t["cancellation"]) for t in tools.values()} == {
        ("write", "never", "none")
    }
    tools["read_text_file"]["effect"] = "read"
    Path("fs/plugin.json").write_text(json.dumps(declared))
    missing = {"arguments": {"path": "missing.txt"}}
    calls = [
        {"tool": "read_text_file", "outcome": "failed", **missing},
        {"tool": "get_file_info", "outcome": "unknown", **missing},
    ]
    Path("fs/conformance.json").write_text(json.dumps({"calls": calls}))
    passed = [each["id"] for each in command.json("check", "fs", "--live")["passed"]]
    assert {"common.contract", "common.cleanup"} <= set(passed)


def test_the_everything_server_leaves_text_and_pictures(command, host):
    command("plugin", "wrap", "everything", "--", "mcp-server-everything", "stdio")
    host.packages.enable(host.packages.install("everything").id)
    steps = [
        {"call": "everything.echo", "with": {"message": "你好"}},
        {"expect": {"text": "Echo: 你好"}},
        {"call": "everything.get-tiny-image"},
    ]
    task = host.tasks.run(Case("ALL-1", "Everything", steps=steps))
    assert task.verdict == "passed", task.reason
    echo, picture = task.calls
    assert kept(echo) == {"text/plain": "Echo: 你好".encode()}
    assert kept(picture)["image/png"].startswith(b"\x89PNG")


def test_a_secret_is_declared_and_never_written_and_a_crash_is_unknown(command, host, monkeypatch):
    Path("server.py").write_text(ECHO_SERVER)
    monkeypatch.setenv("API_KEY", "a-made-up-key")
    options = ["--secret", "API_KEY", "--env", "TOOLS=tell,crash"]
    command("plugin", "wrap", "plain", *options, "--", sys.executable, "server.py")
    assert not any(b"a-made-up-key" in path.read_bytes() for path in Path("plain").iterdir())
    host.packages.enable(host.packages.install("plain").id)
    host.packages.set_secret("plain", "api_key", "another-made-up-key")
    steps = [{"call": "plain.tell"}, {"call": "plain.crash"}]
    told, crashed = host.tasks.run(Case("P-1", "Plain", steps=steps)).calls
    assert kept(told)["text/plain"].startswith(b"key ")
    assert b"made-up" not in kept(told)["text/plain"]
    assert (crashed.outcome, crashed.error.code) == ("unknown", "crashed")
    assert "it broke" in crashed.error.message


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--", "no-such-program"], "no-such-program"),
        (["--", "true"], "must serve MCP"),
        (["--env", "TOOLS=", "--", sys.executable, "server.py"], "offers no tools"),
        (["--env", "TOOLS=a b", "--", sys.executable, "server.py"], "a tool's name is letters"),
        (["--env", "TOOLS", "--", "true"], "must be NAME=VALUE"),
        (["--secret", "UNSET_KEY", "--", "true"], "set the variable UNSET_KEY"),
    ],
)
def test_no_draft_is_left_of_what_cannot_be_wrapped(command, arguments, advice):
    Path("server.py").write_text(ECHO_SERVER)
    assert advice in command("plugin", "wrap", "draft", "--env", "PYTHONUTF8=1", *arguments, exit=2)
    assert not Path("draft").exists()
