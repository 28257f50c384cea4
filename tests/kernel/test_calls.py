"""The call path, against real MCP servers that misbehave."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from artemis_hookspecs import Case, Problem, Refusal, Resources, Verdict
from tests.support.packages import completed, install, install_probe, manifest, passing, plugin
from tests.support.waiting import eventually


def calling(tool, **arguments):
    return lambda run: passing(run.call("probe", tool, arguments))


def result(task):
    call = task.calls[-1]
    return call.outcome, call.error and call.error.code


def quarantined(host):
    return [each.resource for each in host.get(Resources).quarantined()]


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


def test_unsound_attachments_are_never_evidence(probe, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("evidence")
    view = {"resource": "android:1", "target": "screen", "capture_id": "c", "width": 1, "height": 1}
    attempts = {
        "evidence_hash_mismatch": [{"sha256": "0" * 64}],
        "evidence_outside_trace": [
            {"path": str(private)},
            {"path": "../../../../private.txt"},
            {"name": "link.txt", "link_to": str(private)},
            {"name": "folder", "link_to": str(tmp_path), "path": "folder/private.txt"},
        ],
        "evidence_missing": [{"path": "absent.txt"}, {"path": "."}, {"path": "a\0"}],
        "evidence_wrong_source": [{"view": view}],
        "evidence_malformed": [{"media_type": "text/html\r\nSet-Cookie: a"}],
    }
    cases = [(code, arguments) for code, each in attempts.items() for arguments in each]
    task = probe(lambda run: [passing(run.call("probe", "attach", a)) for _, a in cases][0])  # noqa: RUF015
    assert [(c.outcome, c.error.code, c.evidence) for c in task.calls] == [
        ("unknown", code, ()) for code, _ in cases
    ]
    assert task.verdict == "unverified"
    assert [file.name for file in task.files] == ["a.txt"]


def test_an_attachment_past_the_limit_is_refused(probe):
    task = probe(calling("attach", text="x" * (2**20 + 1)), settings={"limits.attachment_mb": 1})
    assert result(task) == ("unknown", "evidence_too_large")


def test_a_validator_marks_evidence_as_proving_nothing(host, open_host, functions):
    def validate(attachment, path):
        return [Problem("", "is blank")] if not path.read_text().strip() else [1 / 0]

    install_probe(host)
    strict = open_host(plugins=[functions, plugin("eyes", artemis_validate_evidence=validate)])
    for text, flaw in ((" ", "is blank"), ("x", "plugin 'eyes'")):
        task = strict.tasks.run(functions.case(calling("attach", text=text), plugins=["probe"]))
        assert flaw in task.calls[0].evidence[0].flaw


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


def test_the_hosts_own_refusal_backs_no_pass(host):
    install_probe(host, mcp={"command": "no-such-program"})
    steps = [{"call": "probe.echo"}, {"expect": {"outcome": "not_executed"}}]
    task = host.tasks.run(Case("A", "a", steps=steps))
    assert (task.verdict, "never reached the tool" in task.reason) == ("unverified", True)


def test_an_error_that_answers_no_request_ends_no_call(probe):
    stray = '{"jsonrpc": "2.0", "id": null, "error": {"code": -1, "message": "stray"}}\n'
    assert result(probe(calling("noise", text=stray))) == ("completed", None)


def test_what_a_tool_writes_to_a_file_after_attaching_it_is_kept_too(probe):
    def run(run):
        call = run.call("probe", "attach", {"text": "first"})
        (run.trace / "a.txt").write_text("first, and more")
        return passing(call)

    task = probe(run)
    assert [f.path.read_text() for f in (*task.calls[0].evidence, *task.files)] == [
        "first",
        "first, and more",
    ]


def test_a_server_that_will_not_exit_is_killed_after_the_close_timeout(host, functions):
    script = '"$0" "$1"; exec sleep 600'
    install_probe(
        host, mcp={"command": "sh", "args": ["-c", script, "${python}", "${package}/server.py"]}
    )
    case = functions.case(calling("echo"), plugins=["probe"], settings={"timeouts.close": 0.1})
    task = host.tasks.run(case)
    assert task.verdict == "passed"
    assert "did not exit within 0.1 s" in task.events[-2].data["message"]
