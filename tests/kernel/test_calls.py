"""The call path: what is committed, refused, retried and quarantined."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from artemis_hookspecs import Case, Refusal, Verdict
from tests.support.calls import calling, quarantined, result
from tests.support.packages import completed, install, install_probe, manifest, passing, plugin
from tests.support.waiting import eventually


def test_a_call_is_committed_before_the_tool_gets_it(host, probe, open_host, tmp_path):
    started, until, seen = tmp_path / "started", tmp_path / "until", []

    def watch():
        eventually(started.exists)
        other = open_host().tasks
        seen.extend(other.get(other.list()[0].id).calls)
        until.touch()

    watcher = threading.Thread(target=watch)
    watcher.start()
    task = probe(calling("hang", started=str(started), until=str(until)))
    watcher.join()
    assert [(call.tool, call.outcome) for call in seen] == [("hang", None)]
    assert (task.verdict, result(task)) == ("passed", ("completed", None))


def test_what_the_runner_gets_is_what_was_stored(probe):
    got = []
    task = probe(
        lambda run: got.append(run.call("probe", "attach", {"text": "证据"})) or passing(got[0])
    )
    assert task.calls == tuple(got)


def test_refusals_are_recorded_and_send_nothing(host, open_host, functions, tmp_path):
    def guard(call):
        if call.arguments.get("line") == "forbidden":
            return Refusal("policy", "not in this lab")
        return 1 / 0 if call.arguments.get("line") == "breaks the guard" else None

    schema = {"type": "object", "properties": {"line": {"type": "string"}}}
    install_probe(host, declare={"parameters": schema})
    path = str(tmp_path / "effects")

    def run(run):
        run.call("other", "append")
        run.call("probe", "apend")
        for line in (7, "forbidden", "breaks the guard", "allowed"):
            run.call("probe", "append", {"path": path, "line": line})
        return Verdict("unverified")

    guarded = open_host(plugins=[functions, plugin(artemis_before_call=guard)])
    *refused, allowed = guarded.tasks.run(functions.case(run, plugins=["probe"])).calls
    codes = ["package_not_pinned", "unknown_tool", "invalid_arguments", "policy", "guard_failed"]
    assert [(c.outcome, c.side_effects, c.error.code) for c in refused] == [
        ("not_executed", "none", code) for code in codes
    ]
    assert "line: 7 is not of type 'string'" in refused[2].error.message
    assert (allowed.outcome, (tmp_path / "effects").read_text()) == ("completed", "allowed\n")


@pytest.mark.parametrize(
    ("retry", "outcome", "error", "attempts"),
    [
        ("if_not_executed", "not_executed", {"retryable": True}, [1, 2, 3]),
        ("if_not_executed", "not_executed", {"retryable": False}, [1]),
        ("if_not_executed", "not_executed", {"retryable": True, "reobserve": True}, [1]),
        ("never", "not_executed", {"retryable": True}, [1]),
        ("if_not_executed", "unknown", {"retryable": True}, [1]),
        ("if_not_executed", "failed", {"retryable": True}, [1]),
        ("if_not_executed", "partial", {"retryable": True}, [1]),
    ],
)
def test_only_what_was_not_executed_is_retried(host, functions, retry, outcome, error, attempts):
    install_probe(host, declare={"retry": retry, "idempotent": True})
    envelope = {"contract": 1, "outcome": outcome, "error": {"code": "busy", **error}}
    envelope["verified"] = True
    task = host.tasks.run(functions.case(calling("reply", envelope=envelope), plugins=["probe"]))
    assert [call.attempt for call in task.calls] == attempts
    assert [step.status for step in task.steps] == ["failed"]
    assert not any(call.verified for call in task.calls), "only a completed call is verified"


def test_a_hung_write_is_unknown_killed_and_quarantined(host, probe):
    def run(run):
        pid = run.call("probe", "look").data["pid"]
        run.call("probe", "hang")
        assert not psutil.pid_exists(pid)
        run.call("probe", "echo")
        return passing(run.call("probe", "look"))

    task = probe(run, settings={"timeouts.tool": 2})
    _, hung, write, read = task.calls
    assert (hung.outcome, hung.side_effects, hung.error.code) == ("unknown", "possible", "timeout")
    assert (hung.error.resources, quarantined(host)) == (("file:probe",), ["file:probe"])
    assert (write.outcome, write.error.code) == ("not_executed", "resource_quarantined")
    assert read.outcome == "completed"


def test_a_hung_read_quarantines_nothing(host, probe):
    task = probe(calling("look", until="/nonexistent"), settings={"timeouts.tool": 0.2})
    assert (result(task), task.verdict, quarantined(host)) == (
        ("unknown", "timeout"),
        "unverified",
        [],
    )


def test_ending_the_process_confirms_the_stop_where_the_tool_declares_so(host, functions):
    install_probe(host, declare={"cancellation": "confirmed", "timeout_seconds": 0.2})
    task = host.tasks.run(functions.case(calling("hang"), plugins=["probe"]))
    assert (result(task), quarantined(host)) == (("unknown", "timeout"), [])


def test_a_process_that_could_not_be_ended_confirms_nothing(open_host, functions):
    def fail(*_arguments):
        raise OSError("it is stuck")

    stuck = plugin(artemis_open_tools=lambda: SimpleNamespace(call=fail, kill=fail))
    host = open_host(only=[], plugins=[functions, stuck])
    install_probe(host, declare={"cancellation": "confirmed"})
    task = host.tasks.run(functions.case(calling("echo"), plugins=["probe"]))
    assert (result(task), quarantined(host)) == (("unknown", "provider_failed"), ["file:probe"])


def test_an_action_that_lands_after_its_timeout_lands_once(host, functions):
    landed, release = [], threading.Event()

    class SlowDevice(BaseHTTPRequestHandler):
        def do_GET(self):
            release.wait(60)
            landed.append(self.path)

    server = (
        "import sys, urllib.request\nfrom mcp.server.mcpserver import MCPServer\n"
        "server = MCPServer('remote')\n@server.tool()\ndef tap(url: str) -> str:\n"
        "    return urllib.request.urlopen(url).read()\nserver.run()\n"
    )
    tap = {"timeout_seconds": 3, "retry": "if_not_executed", "cancellation": "best_effort"}
    mcp = {"command": "${python}", "args": ["${package}/server.py"]}
    install(
        host,
        manifest("remote", {"tap": tap}, mcp=mcp, resources=["api:rig"]),
        {"server.py": server},
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowDevice) as device:
        threading.Thread(target=device.serve_forever).start()
        url = f"http://127.0.0.1:{device.server_port}/tap"
        case = functions.case(
            lambda run: passing(run.call("remote", "tap", {"url": url})), plugins=["remote"]
        )
        try:
            first, second = host.tasks.run(case), host.tasks.run(case)
        finally:
            release.set()
            device.shutdown()
    assert eventually(lambda: landed) == ["/tap"]
    assert (result(first), first.verdict) == (("unknown", "timeout"), "unverified")
    assert (second.verdict, second.calls) == ("blocked", ())
    assert "artemis resource release api:rig" in second.reason


def test_a_malformed_envelope_is_unknown(host, probe):
    error = {"code": "x"}
    envelopes = [
        None,
        {"outcome": "completed"},
        completed(contract=2),
        completed(outcome="passed"),
        completed(verified="true"),
        completed(error=error),
        completed(extra=1),
        completed(outcome="failed"),
        completed(outcome="not_executed", error=error, side_effects="applied"),
        completed(attachments=[{"path": "a"}]),
    ]
    task = probe(
        lambda run: [passing(run.call("probe", "reply", {"envelope": e})) for e in envelopes][-1]
    )
    assert [(c.outcome, c.error.code) for c in task.calls] == [("unknown", "malformed_result")] * 10
    assert (task.verdict, quarantined(host)) == ("unverified", [])


def test_a_tool_can_say_that_its_action_may_still_be_running(host, probe):
    error = {"code": "no_answer", "resources": ["file:probe", "desktop:not-its-own"]}
    probe(calling("reply", envelope=completed(outcome="unknown", error=error)))
    assert quarantined(host) == ["file:probe"]


def test_the_hosts_clock_orders_everything(probe):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()

    def run(run):
        run.call("probe", "attach", {"captured_at": tomorrow})
        return passing(run.call("probe", "attach", {"text": "later"}))

    task = probe(run)
    first, second = task.calls
    assert first.evidence[0].captured_at == tomorrow
    times = [
        task.started_at,
        first.started_at,
        first.evidence[0].stored_at,
        second.started_at,
        task.ended_at,
    ]
    assert times == sorted(times)
    assert task.ended_at <= datetime.now(UTC) + timedelta(seconds=1)


def test_odd_data_is_stored_as_valid_json(probe):
    deep = json.loads("[" * 150 + "]" * 150)
    task = probe(calling("echo", deep=deep, text="\x1b[31m\0"))
    assert task.calls[0].data["text"] == "\x1b[31m\0"
    assert "nested too deeply" in json.dumps(task.calls[0].data)
    task = probe(
        lambda run: (
            [run.call("probe", "echo", {"v": v}) for v in ("\ud800", float("nan"))]
            and Verdict("failed")
        )
    )
    assert [(c.outcome, c.arguments["v"]) for c in task.calls] == [
        ("not_executed", "\\ud800"),
        ("not_executed", "nan"),
    ]


def test_the_hosts_own_refusal_backs_no_pass(host):
    install_probe(host, mcp={"command": "no-such-program"})
    steps = [{"call": "probe.echo"}, {"expect": {"outcome": "not_executed"}}]
    task = host.tasks.run(Case("A", "a", steps=steps))
    assert (task.verdict, "never reached the tool" in task.reason) == ("unverified", True)
