"""The three packages together, through scripts, as their manual shows them."""

import base64
import json
import re
import shlex
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

from artemis_hookspecs import Case
from artemis_host import Host
from tests.plugins.http.service import service
from tests.support.live_task import package_settings

MANUAL = Path(__file__).parents[3] / "docs/files-terminal-http.md"


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def shop():
    with service() as server:
        yield server


@pytest.fixture
def host(tmp_path, shop):
    (work := tmp_path / "work").mkdir()
    settings = {
        **package_settings("files", root=str(work)),
        **package_settings("terminal", cwd=str(work), commands="sh"),
        **package_settings("http", base_urls=shop.url),
    }
    with Host(tmp_path / "home", settings=settings) as host:
        for package in ("files", "terminal", "http"):
            host.packages.enable(package)
        yield host


def call(tool, **arguments):
    return {"call": tool, "with": arguments}


def test_the_examples_in_the_manual_pass(tmp_path, shop, monkeypatch, artemis):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SHOP_KEY", "key-of-the-shop")
    (tmp_path / "qa").mkdir()
    (setup,) = examples("sh")
    for line in re.findall("^artemis (.*)", setup.replace("http://127.0.0.1:8000", shop.url), re.M):
        artemis(*shlex.split(line))
    files = [tmp_path / f"{number}.yaml" for number in range(3)]
    for file, example in zip(files, examples("yaml"), strict=True):
        file.write_text(example, "utf-8")
    tasks = artemis.json("run", *files)["tasks"]
    assert [task["verdict"] for task in tasks] == ["passed"] * 3, tasks
    assert json.loads((tmp_path / "qa/订单/7.json").read_text())["item"] == "铅笔"
    assert [seen.headers.get("x-api-key") for seen in shop.seen] == [None, "key-of-the-shop"]


def test_a_failing_command_fails_the_case_whatever_it_printed(host):
    steps = [
        call("terminal.run", command="sh", args=["-c", "echo fine; exit 1"]),
        {"expect": {"text": "fine"}},
    ]
    task = host.tasks.run(Case("EXIT", "Exit code", steps=steps))
    assert task.verdict == "failed"
    assert "exited with 1" in task.reason


def test_a_step_s_own_input_does_not_satisfy_an_expectation(host):
    steps = [call("http.get", url="orders"), {"expect": {"text": "orders"}}]
    assert host.tasks.run(Case("ECHO", "Own input", steps=steps)).verdict == "failed"


def test_settings_that_name_nothing_on_disk_are_explained(host, open_host, tmp_path):
    keys = ["packages.files.root", "packages.terminal.cwd", "packages.http.ca_file"]
    calls = [call("files.list"), call("terminal.run", command="sh"), call("http.send", url="echo")]
    steps = [step for each in calls for step in (each, {"expect": {"error": "bad_setting"}})]
    settings = dict.fromkeys(keys, str(tmp_path / "missing"))
    others = {
        key: host.settings.get(key)
        for key in ("packages.terminal.commands", "packages.http.base_urls")
    }
    task = open_host(settings=others).tasks.run(
        Case("GONE", "Missing", steps=steps, settings=settings)
    )
    for key, refused in zip(keys, task.calls, strict=True):
        assert refused.outcome == "not_executed"
        assert key in refused.error.message


def test_secrets_echoed_by_a_server_a_file_and_a_command_are_nowhere_in_the_home(
    host, shop, tmp_path, monkeypatch
):
    secret, token, reference = 'pa"ss/口令 +Zq7Xw', "token-Kv93Lm", "${secret.PASSWORD}"
    monkeypatch.setenv("PASSWORD", secret)
    host.packages.set_secret("http", "token", token)
    script = 'echo "$1"; cat; cat note.txt; printf %s "$WORD" | base64; echo "$1" >&2; exit 4'
    steps = [
        call("http.send", url="echo", query={"word": reference}, form={"word": reference}),
        {"expect": {"data": {"json.query.word": reference}}},
        call("http.send", url="bytes?hex=00&type=a/b&word=" + reference, json={"word": reference}),
        call("files.write", path="note.txt", text=reference),
        call("files.read", path="note.txt"),
        call(
            "terminal.run",
            command="sh",
            args=["-c", script, "sh", reference],
            stdin=reference,
            env={"WORD": reference},
        ),
        {"expect": {"error": "unexpected_exit", "data": {"stderr": f"{reference}\n"}}},
    ]
    task = host.tasks.run(Case("SECRET", "Echoes", steps=steps))
    assert task.verdict == "passed", task.reason
    assert (tmp_path / "work/note.txt").read_text("utf-8") == secret
    assert shop.seen[0].headers["authorization"] == f"Bearer {token}"
    assert quote_plus(secret) in shop.seen[0].body

    # The package's own secret is stored on purpose, so it is removed before the search.
    host.packages.set_secret("http", "token", None)
    traces = ["Zq7Xw", "口令", quote("口令"), base64.b64encode(secret.encode()).decode(), token]
    stored = [path for path in host.home.rglob("*") if path.is_file()]
    assert {item.path for each in task.calls for item in each.evidence} <= set(stored)
    assert [
        (path, trace) for path in stored for trace in traces if trace.encode() in path.read_bytes()
    ] == []
