"""Another vendor's client, and clients that go away."""

import json
import re
import shlex
import signal
from pathlib import Path

import pytest

from tests.plugins.mcp_server.conftest import PAGE, PATH
from tests.support.packages import install_probe
from tests.support.waiting import eventually

INSPECTOR = Path(__file__).parents[3] / "node_modules/.bin/mcp-inspector-cli"


def test_the_inspectors_command_line_lists_and_calls_the_tools(
    artemis, host, tmp_path, monkeypatch
):
    install_probe(host)
    monkeypatch.setenv("PATH", PATH)
    # This release finds its own package.json only if there is one above the working folder.
    (tmp_path / "package.json").write_text("{}")
    artemis.cwd = host.home

    def inspect(line):
        words = shlex.split(line)[1:]
        return json.loads(artemis(*words, program=[INSPECTOR]).stdout)

    listing, calling = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)[0].splitlines()
    assert "run_case" in [tool["name"] for tool in inspect(listing)["tools"]]
    steps = [{"call": "probe.echo", "with": {"text": "你好"}}, {"expect": {"text": "你好"}}]
    arguments = f"title=问候 {shlex.quote(f'steps={json.dumps(steps)}')}"
    inspect(calling.replace("list_tasks", "run_case").replace("limit=1", arguments))
    [task] = json.loads(inspect(calling)["content"][0]["text"])["tasks"]
    assert (task["title"], task["conclusion"]) == ("问候", "passed")


@pytest.mark.parametrize(("leaving", "status"), [("closes", 0), ("terminates", 130)])
def test_a_client_that_leaves_mid_call_leaves_nothing_running(leaving, status, artemis, host):
    install_probe(host)
    server = artemis.start("mcp")

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    send(id=1, method="initialize", params={"protocolVersion": "2025-06-18", **client})
    assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "artemis"
    send(method="notifications/initialized")
    case = {"title": "Waits", "steps": [{"call": "probe.echo"}, {"wait": 600}], "wait": 3600}
    send(id=2, method="tools/call", params={"name": "run_case", "arguments": case})
    [task] = eventually(host.tasks.list)
    eventually(lambda: host.tasks.get(task.id).step_count == 2)
    if leaving == "closes":
        server.stdin.close()
    else:
        server.send_signal(signal.SIGTERM)
    assert (server.wait(), server.stderr.read()) == (status, "")
    assert host.tasks.summary(task.id).status == "cancelled"
    eventually(lambda: not artemis.survivors())
