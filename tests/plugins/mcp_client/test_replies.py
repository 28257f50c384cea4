"""Replies that the protocol or its SDKs allow, and our own server never sends."""

import logging

import pytest

from artemis_hookspecs import Verdict
from tests.support.calls import calling, result
from tests.support.packages import install, manifest

SERVER = """
import json, sys
from pathlib import Path
DONE = {"contract": 1, "outcome": "completed", "summary": "done", "data": {}}
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    params, reply = request.get("params") or {}, {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        info = {"name": "odd", "version": "1"}
        result = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
    elif request["method"] == "tools/list":
        name = params.get("cursor", "a")
        result = {"tools": [{"name": name, "inputSchema": {"type": "object"}}]}
        result |= {"nextCursor": name + "a"} if len(name) < 3 else {}
    else:
        given = params["arguments"]
        print("x" * given.get("padding", 0) + given.get("say", ""), file=sys.stderr, flush=True)
        result = {"content": [], "structuredContent": DONE, "isError": given.get("error", False)}
        reply["id"] = str(reply["id"]) if given.get("id_as_text") else reply["id"]
    print(json.dumps(reply | {"result": result}), flush=True)
"""
COMMAND = {"command": "${python}", "args": ["${package}/s.py"]}


@pytest.fixture
def host(open_host, functions):
    return open_host(plugins=[functions])


@pytest.fixture
def odd(host, functions):
    tools = {"answer": {"parameters": {"type": "object"}}}
    install(host, manifest("probe", tools, mcp=COMMAND), {"s.py": SERVER})
    return lambda run, **options: host.tasks.run(functions.case(run, plugins=["probe"], **options))


def test_a_reply_marked_as_an_error_is_never_completed(odd):
    assert result(odd(calling("answer", error=True))) == ("unknown", "malformed_result")


def test_an_id_that_comes_back_as_text_is_known(odd):
    assert result(odd(calling("answer", id_as_text=True))) == ("completed", None)


def test_an_overlong_line_of_the_log_does_not_part_a_secret(odd, monkeypatch):
    monkeypatch.setenv("PIN", "first-half/second-half")
    say = calling("answer", padding=2**20 - len("first-half"), say="${secret.PIN}\nnext")
    [log] = odd(say, secrets=["PIN"]).files
    assert log.path.read_text() == "[a line of over 1 MiB is left out]\nnext\n"


def test_every_page_of_tools_is_read(host, functions):
    content = manifest("old", schema_version=1, mcp=COMMAND)
    del content["capabilities"]
    install(host, content, {"s.py": SERVER})
    case = functions.case(lambda run: Verdict("blocked", " ".join(run.tools("old"))), plugins="old")
    assert host.tasks.run(case).reason == "a aa aaa"


def test_the_sdks_warnings_are_not_printed(capsys, monkeypatch):
    from artemis_builtins.mcp_client.session import session

    monkeypatch.setattr(logging.root, "handlers", [])
    session.logger.warning("dropping a tool")
    assert capsys.readouterr().err == ""
