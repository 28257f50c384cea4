"""Each check fails a package with its fault, and says what to change."""

import json
import sys

import pytest

from tests.support.packages import manifest, write_package

FAILURE = {"outcome": "failed", "error": {"code": "broken", "message": "It broke"}}
REFUSAL = FAILURE | {"outcome": "not_executed"}
NO_EFFECT = {"side_effects": "none"}


def call(tool="act", *, outcome="completed", file="", **arguments):
    return {"tool": tool, "arguments": arguments, "outcome": outcome, "file": file}


def assert_advice(report, advice):
    assert report.failed.keys() == advice.keys()
    for name, phrases in advice.items():
        for phrase in phrases:
            assert phrase in report.failed[name]


def test_a_bad_manifest_names_its_field(check, obedient):
    report = check(obedient(artemis_version=">=3.0.0"))
    assert_advice(report, {"common.manifest": ["artemis_version: excludes this host"]})


def test_faults_that_show_without_starting_anything(check, obedient):
    package = obedient(
        call("vanished"),
        call(),
        kind="api",
        act={"screenshot": True, "parameters": {"type": "object", "required": ["write"]}},
        mcp={"command": "${python}", "args": ["server.py"]},
        files={"provenance.json": "[]", "verification.json": "{}"},
        examples={"settings": {"root": "x"}},
    )
    assert_advice(
        check(package),
        {
            "common.paths": ["write ${package}/server.py"],
            "common.origin": ["must be JSON such as"],
            "common.record": ["check again with --record"],
            "common.examples": [
                "no tool 'vanished'",
                "'write' is a required",
                "declares no 'root'",
            ],
            "api.not_visual": ["act: drop `screenshot`"],
        },
    )


def test_a_name_that_a_zip_would_change(check, obedient):
    report = check(obedient(files={"a\\b.txt": ""}))
    assert_advice(report, {"common.install": ["without a backslash"]})


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"calls": [{"tool": "act", "with": {}}]}', "$.calls[0]: Additional properties"),
        ('{"files": {"../outside": ""}}', "inside the scratch folder"),
        ('{"calls": [{"tool": "act", "file": "/outside"}]}', "inside the scratch folder"),
        (json.dumps({"files": {"big": "x" * 2**20}}), "larger than 1 MiB"),
    ],
    ids=["cut", "deep", "key", "parent", "absolute", "large"],
)
def test_bad_examples_stop_every_call(check, obedient, content, advice):
    report = check(obedient(files={"conformance.json": content}), "--live")
    assert_advice(report, {"common.examples": [advice]})
    assert report.not_run["common.contract"] == "needs common.examples to pass"


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ({"options": ["incomplete"]}, "does not offer 'look'; add it there"),
        ({"options": ["outdated"]}, "calls itself 0.9.0, and plugin.json says 1.0.0; give both"),
        ({"options": ["demanding"]}, "requires 'write'; list it under `required`"),
        ({"files": {"server.py": "import no_such_module"}}, "No module named 'no_such_module'"),
        ({"mcp": {"command": "no-such-program"}}, "no-such-program"),
        ({"mcp": None}, "add `mcp`"),
    ],
)
def test_a_server_that_is_not_as_declared(check, obedient, fault, advice):
    assert_advice(check(obedient(**fault), "--live"), {"common.start": [advice]})


def test_results_that_break_the_contract(check, obedient):
    package = obedient(
        call(claim={"outcome": "ok"}), call(attach={"sha256": "0" * 64}), call(claim=FAILURE)
    )
    advice = ["outcome: must be one of", "does not have the hash", "not completed; mend the tool"]
    never = ["no call of act completed, though"]
    assert_advice(check(package, "--live"), {"common.contract": advice, "common.coverage": never})


def test_calls_that_hide_what_they_did(check, obedient, monkeypatch):
    monkeypatch.setenv("ARTEMIS_TIMEOUTS_CLOSE", "0.1")
    package = obedient(
        call(outcome="partial", claim={"outcome": "partial", "error": {"code": "half"}}),
        call("look", write="${scratch}/a"),
        call(write="${scratch}/b", claim=NO_EFFECT),
        call(write="${scratch}/c", outcome="not_executed", claim=REFUSAL),
        call(attach={"kind": "image", "media_type": "image/png"}),
        options=["lingering"],
        resources=[],
    )
    assert_advice(
        check(package, "--live"),
        {
            "common.errors": ["give its error a code and a message"],
            "common.side_effects": ['"effect": "write"', "no side effects", "refuse before acting"],
            "common.exclusion": ['such as "file:obedient"'],
            "common.cleanup": ["exit when its standard input closes"],
            "common.export": ["no readable picture"],
        },
    )


def test_a_server_that_writes_into_its_own_folder(check, obedient):
    report = check(obedient(call(write="<package>/cache")), "--live")
    assert_advice(report, {"common.pinning": ["write to ${trace}"]})


def test_a_false_promise_that_killing_stops_the_action(check, obedient):
    slow = call(post="${server}/slow")
    package = obedient(act={"cancellation": "confirmed"}, examples={"slow": slow})
    advice = ["still had its request", '"cancellation": "none"']
    assert_advice(check(package, "--live"), {"common.timeout": advice, "common.cancel": advice})


def test_a_slow_call_that_is_quick_proves_nothing(check, obedient):
    report = check(obedient(examples={"slow": call()}), "--live")
    advice = ["before it could be cut off"]
    assert_advice(report, {"common.timeout": advice, "common.cancel": advice})


def test_a_careless_file_package(check, obedient):
    package = obedient(
        call(write="${scratch}/mangled.txt", file="备注.txt"),
        call(write="${scratch}/a.txt", file="a.txt", claim={"data": {"sha256": "0" * 64}}),
        kind="file",
    )
    assert_advice(
        check(package, "--live"),
        {
            "file.names": ["mangled.txt", "keep names as Unicode"],
            "file.checksums": ["data.sha256 does not match a.txt; read the file back"],
            "file.overwrite": ["replaced a.txt; refuse unless"],
        },
    )


def test_a_careless_terminal_package(check, obedient):
    package = obedient(call(claim=NO_EFFECT), kind="terminal", act={"observation": "image"})
    assert_advice(
        check(package, "--live"),
        {
            "terminal.results": ["`exit_code` as data", "`stdout` as data"],
            "terminal.side_effects": ["report possible"],
            "terminal.not_visual": ["it has no screen"],
        },
    )


def test_a_careless_api_package(check, obedient):
    package = obedient(
        call(post="${server}/a", times=2),
        call("look", post="${server}/b"),
        call(post="${server}/c", claim=NO_EFFECT),
        kind="api",
    )
    advice = ["POST /a 2 times; never send", "POST /b; declare", "POST /c but said it had no side"]
    assert_advice(
        check(package, "--live"),
        {"api.results": ["give the `status` as data"], "api.side_effects": advice},
    )


def test_a_visual_package_that_runners_could_not_drive(check, tmp_path):
    package = write_package(tmp_path, manifest("blind", {"click": {}}, "visual"))
    advice = ["declare the tool observe", "click: declare the parameters pid, window_id, token"]
    assert_advice(check(package), {"visual.tools": advice})


def test_a_package_for_another_system_is_read_but_not_run(check, obedient):
    other = "win32" if sys.platform != "win32" else "linux"
    report = check(obedient(call(), platforms=[other]), "--live")
    assert ("common.manifest" in report.passed, report.failed) == (True, {})
    assert f"it is for {other}" in report.not_run["common.install"]
