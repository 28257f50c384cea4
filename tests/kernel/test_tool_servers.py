"""Real MCP servers from start to end, and the ways in which they misbehave."""

import psutil
import pytest

from artemis_hookspecs import Verdict
from tests.support.calls import calling, quarantined, result
from tests.support.packages import install, install_probe, manifest, passing


@pytest.mark.parametrize("leave_child", [False, True])
def test_a_crash_in_mid_call_is_unknown_and_not_sent_again(host, probe, leave_child):
    task = probe(calling("crash", leave_child=leave_child))
    [call] = task.calls
    assert (result(task), quarantined(host)) == (("unknown", "crashed"), ["file:probe"])
    assert "status 3: the probe gave up" in call.error.message
    assert [file.path.read_text() for file in task.files] == ["the probe gave up\n"]


@pytest.mark.parametrize(
    "text", ["a log line\n", "no newline", '{"almost": "json"}\n', '{"id": 1 ']
)
def test_noise_on_standard_output_is_logged_and_loses_no_reply(probe, text):
    task = probe(calling("noise", text=text))
    assert result(task) == ("completed", None)
    assert [file.path.read_text().strip() for file in task.files] == [text.strip()]


def test_a_reply_is_taken_up_to_its_limit(probe):
    assert len(probe(calling("flood", megabytes=3)).calls[0].data["text"]) == 3 * 2**20
    task = probe(calling("flood", megabytes=3), settings={"limits.reply_mb": 2})
    assert result(task) == ("unknown", "reply_too_large")


def test_a_large_request_arrives_whole(probe):
    text = "长" * 500_000
    assert probe(calling("echo", text=text)).calls[0].data == {"text": text}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "no such program"),
        (["${python}", "-m", "no_such_module"], "No module named no_such_module"),
        (["sleep", "600"], "no reply within"),
    ],
)
def test_a_server_that_does_not_start_has_executed_nothing(host, functions, command, cause):
    install_probe(host, mcp={"command": command[0], "args": command[1:]})
    settings = {"timeouts.start": 0.3} if command[0] == "sleep" else {}
    task = host.tasks.run(functions.case(calling("echo"), plugins=["probe"], settings=settings))
    assert (result(task), quarantined(host)) == (("not_executed", "start_failed"), [])
    assert cause in task.calls[0].error.message


VERSION_1_SERVER = """
from mcp.server.mcpserver import Image, MCPServer
server = MCPServer("old")
@server.tool()
def greet(name: str) -> str:
    return f"你好 {name}"
@server.tool()
def shot() -> Image:
    return Image(data=b"pixels", format="png")
@server.tool()
def broken() -> str:
    raise RuntimeError
server.run()
"""


def test_a_version_1_package_has_its_tools_discovered_and_treated_with_caution(host, functions):
    content = manifest(
        "old", schema_version=1, mcp={"command": "${python}", "args": ["${package}/s.py"]}
    )
    del content["capabilities"]
    install(host, content, {"s.py": VERSION_1_SERVER})

    def run(run):
        assert {(tool.effect, tool.retry) for tool in run.tools("old").values()} == {
            ("write", "never")
        }
        for tool, arguments in (
            ("greet", {"name": "世界"}),
            ("greet", {}),
            ("shot", {}),
            ("broken", {}),
        ):
            run.call("old", tool, arguments)
        return Verdict("unverified")

    greeted, refused, shot, broken = host.tasks.run(functions.case(run, plugins=["old"])).calls
    assert (greeted.summary, refused.outcome, broken.outcome) == (
        "你好 世界",
        "not_executed",
        "unknown",
    )
    assert (shot.evidence[0].media_type, shot.evidence[0].path.read_bytes()) == (
        "image/png",
        b"pixels",
    )


def test_children_and_daemons_of_a_tool_die_with_its_task(probe):
    def run(run):
        call = run.call("probe", "spawn")
        assert all(map(psutil.pid_exists, call.data["pids"]))
        return passing(call)

    task = probe(run)
    assert task.verdict == "passed"
    assert not any(map(psutil.pid_exists, task.calls[0].data["pids"]))


def test_an_error_that_answers_no_request_ends_no_call(probe):
    stray = '{"jsonrpc": "2.0", "id": null, "error": {"code": -1, "message": "stray"}}\n'
    assert result(probe(calling("noise", text=stray))) == ("completed", None)


def test_a_server_that_will_not_exit_is_killed_after_the_close_timeout(host, functions):
    script = '"$0" "$1"; exec sleep 600'
    install_probe(
        host, mcp={"command": "sh", "args": ["-c", script, "${python}", "${package}/server.py"]}
    )
    case = functions.case(calling("echo"), plugins=["probe"], settings={"timeouts.close": 0.1})
    task = host.tasks.run(case)
    assert task.verdict == "passed"
    assert "did not exit within 0.1 s" in task.events[-2].data["message"]
