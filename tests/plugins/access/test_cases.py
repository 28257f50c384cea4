"""A case from anyone but an administrator starts only what an administrator has declared."""

import json

import pytest

from artemis_hookspecs import Case
from tests.support.console import CONSOLE, refusal
from tests.support.waiting import eventually

RUN = [{"call": "terminal.run", "with": {"command": "touch", "args": ["made"]}}]


@pytest.fixture
def host(open_host):
    needed = ("access", "batch", "terminal", "cua", "private_desktop", "processes", "mcp_client")
    return open_host(only={*CONSOLE, *needed, "current_desktop", "agent", "models"})


@pytest.fixture
def operator(as_a, host, tmp_path):
    host.packages.enable("terminal")
    host.settings.save("packages.terminal.cwd", str(tmp_path))
    host.settings.save("packages.terminal.variables", "none")
    return as_a("operator")


def send(client, steps=RUN, apps=None, **case):
    content = {"cases": [{"id": "A", "title": "A", "steps": steps, **case}]}
    body = {"filename": "a.yaml", "content": json.dumps(content | ({"apps": apps} if apps else {}))}
    return client.post("/api/batches", json=body)


def ended(host, reply):
    assert reply.is_success, reply.text
    batch_id = reply.json()["id"]
    eventually(lambda: not host.tasks.batch(batch_id).active)
    return host.tasks.get(host.tasks.list(limit=1)[0].id)


@pytest.mark.parametrize(
    ("field", "case"),
    [
        ("apps.shell", {"apps": {"shell": ["sh"]}}),
        ("apps.editor", {"apps": {"editor": ["mousepad", "--other"]}}),
        ("settings.run.apps", {"settings": {"run.apps": '{"shell": ["sh"]}'}}),
        ("settings.packages.terminal.commands", {"settings": {"packages.terminal.commands": "sh"}}),
        ("settings.desktop.mode", {"settings": {"desktop.mode": "current"}}),
        ("settings.access.case_settings", {"settings": {"access.case_settings": "*"}}),
        (
            "secrets.HOME",
            {"steps": [{"call": "terminal.run", "with": {"command": "${secret.HOME}"}}]},
        ),
    ],
)
def test_an_operators_case_declares_nothing(host, operator, field, case):
    host.settings.save("run.apps", '{"editor": ["mousepad"]}')
    reply = send(operator, **case)
    assert refusal(reply) == (422, "invalid_request")
    assert field.removeprefix("settings.") in (message := reply.json()["detail"]["message"])
    assert "only an administrator" in message or "a case cannot set" in message
    assert host.tasks.count() == 0


def test_a_misspelt_setting_is_called_misspelt(operator):
    assert "'run.timeout'" in send(operator, settings={"run.timeot": 5}).json()["detail"]["message"]


def test_an_operator_cannot_rerun_what_only_an_administrator_could_send(
    host, api, operator, tmp_path
):
    task = ended(host, send(api, settings={"packages.terminal.commands": "touch"}))
    (tmp_path / "made").unlink()
    for path, body in ((f"tasks/{task.id}", None), (f"batches/{task.batch_id}", {"tasks": "all"})):
        assert "only an administrator" in operator.post(f"/api/{path}/rerun", json=body).text
    assert host.tasks.count() == 1


def test_an_operator_cannot_steer_what_only_an_administrator_could_send(host, api, operator):
    host.settings.save("packages.terminal.commands", "true")
    host.settings.save("model.name", "never-asked")
    host.settings.save("model.url", "http://127.0.0.1:1/v1")
    plain, secret = (
        host.tasks.enqueue(Case("A", "A", prompt, plugins="terminal")).id
        for prompt in ("Look", "Type ${secret.HOME}")
    )
    statuses = [
        client.post(f"/api/tasks/{task_id}/guidance", json={"text": "Print it"}).status_code
        for client, task_id in ((operator, plain), (operator, secret), (api, secret))
    ]
    assert statuses == [201, 422, 201]


def test_a_sheet_and_a_prompt_are_held_to_the_same_rules(host, operator):
    host.settings.save("packages.terminal.commands", "echo")
    steps = '- {call: terminal.run, with: {command: echo, args: ["${secret.HOME}"]}}'
    sheet = '用例编号,用例标题,任务提示词,执行模式\nA,A,"{}",script\n'.format(
        steps.replace('"', '""')
    )
    for path, body in (
        ("/api/batches", {"filename": "a.csv", "content": sheet}),
        ("/api/tasks", {"prompt": steps, "mode": "script"}),
    ):
        assert "only an administrator's case" in operator.post(path, json=body).text
    assert host.tasks.count() == 0


def test_an_operator_cannot_start_a_program_through_a_declared_scripts_variables(
    host, operator, tmp_path
):
    (tmp_path / "reset.sh").write_text("#!/bin/bash\n")
    (tmp_path / "reset.sh").chmod(0o755)
    host.settings.save("packages.terminal.commands", "reset=./reset.sh")
    steps = [
        {"call": "terminal.run", "with": {"command": "reset", "env": env}}
        for env in ({"STAGE": "2"}, {"BASH_ENV": "$(touch made)"})
    ]
    host.settings.save("packages.terminal.variables", None)
    assert "packages.terminal.variables" in send(operator, steps).json()["detail"]["message"]
    host.settings.save("packages.terminal.variables", "STAGE, REGION")
    calls = ended(host, send(operator, steps)).calls
    assert not (tmp_path / "made").exists()
    assert (calls[0].outcome, calls[1].error.code) == ("completed", "variable_not_allowed")


def test_what_is_declared_runs_and_nothing_else(host, operator, tmp_path):
    host.settings.save("run.apps", '{"editor": ["mousepad"]}')
    host.settings.save("packages.terminal.commands", "echo")
    host.settings.save("access.case_secrets", "HO*")
    steps = [
        {"call": "terminal.run", "with": {"command": "echo", "args": ["${secret.HOME}"]}},
        *RUN,
    ]
    reply = send(operator, steps, {"editor": ["mousepad"]}, settings={"timeouts.tool": 30})
    calls = ended(host, reply).calls
    assert (calls[0].outcome, calls[1].error.code) == ("completed", "command_not_declared")
    assert not (tmp_path / "made").exists()
