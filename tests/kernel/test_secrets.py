import base64
import io
import json
import stat
import zipfile
from urllib.parse import quote

import httpx2
import pytest

from artemis_hookspecs import (
    Case,
    Check,
    Exports,
    InputError,
    Scheduler,
    Storage,
    Verdict,
    to_plain,
)
from tests.support.packages import completed, install_probe, passing

PASSWORD = 'p@ss "口令" 7Xq9/Zk'
TOKEN = "tok-51f0c3a9e7d2"
DECLARED = [{"id": "token", "label": "令牌", "env": "DEMO_TOKEN", "required": True}]


def holders(folder, *secrets):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [p.name for p in files if any(s.encode() in p.read_bytes() for s in secrets)]


def test_a_cases_secret_reaches_the_tool_and_nothing_else(host, probe, monkeypatch, tmp_path):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    basic = base64.b64encode(f"user:{PASSWORD}".encode()).decode()
    echoes = f"{PASSWORD} {json.dumps(PASSWORD)} {quote(PASSWORD, safe='')} {basic}"

    def run(run):
        with run.step(f"Type {PASSWORD}") as step:
            echoed = run.call("probe", "echo", {"typed": "${secret.PASSWORD}", PASSWORD: echoes})
            assert echoed.data["typed"] == "${secret.PASSWORD}"
            run.call("probe", "attach", {"text": echoes})
            run.call("probe", "noise", {"text": echoes})
            line = {"path": str(tmp_path / "typed"), "line": echoed.data["typed"]}
            run.call("probe", "append", line)
            run.warn(PASSWORD)
            step.fail(PASSWORD)
        (run.trace / "left behind.txt").write_text(f"left {PASSWORD}", encoding="utf-8")
        return Verdict(
            "failed", PASSWORD, (Check(PASSWORD, "failed", echoed.source, (), PASSWORD),)
        )

    task = probe(run, secrets=["PASSWORD"])
    assert (tmp_path / "typed").read_text("utf-8") == PASSWORD + "\n"
    assert (task.verdict, task.reason) == ("failed", "${secret.PASSWORD}")
    assert task.calls[1].evidence[0].metadata == {"masked": True}
    assert {"probe.log", "left behind.txt"} <= {file.name for file in task.files}
    assert holders(host.home, "7Xq9", basic[10:-4]) == []
    assert host.get(Storage).check() == []


def test_a_packages_secret_reaches_only_its_environment(host, functions, tmp_path):
    install_probe(host, secrets=DECLARED)
    case = functions.case(lambda run: passing(run.call("probe", "env")), plugins=["probe"])
    with pytest.raises(InputError, match="`artemis plugin secret probe token`"):
        host.tasks.run(case)

    host.packages.set_secret("probe", "token", TOKEN)
    task = host.tasks.run(case)
    assert task.calls[0].data["env"]["DEMO_TOKEN"] == "[secret 1]"
    assert TOKEN not in json.dumps(
        to_plain([task, host.packages.list(), repr(host.settings.declared())])
    )
    assert holders(host.home, TOKEN) == ["secrets.json"]
    assert stat.S_IMODE((host.home / "secrets.json").stat().st_mode) == 0o600
    host.get(Storage).backup(tmp_path / "backup")
    assert holders(tmp_path / "backup", TOKEN) == []
    host.packages.uninstall("probe")
    assert holders(host.home, TOKEN) == []


def test_no_export_holds_a_secret(host, probe, monkeypatch, tmp_path):
    def unpacked(data):
        if not zipfile.is_zipfile(io.BytesIO(data)):
            return data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(unpacked(archive.read(name)) for name in archive.namelist())

    monkeypatch.setenv("TOKEN", TOKEN)
    arguments = {"text": "${secret.TOKEN}"}
    task = probe(
        lambda run: (
            run.call("probe", "attach", arguments) and passing(run.call("probe", "echo", arguments))
        ),
        secrets=["TOKEN"],
    )
    for each in host.get(Exports).formats():
        path = host.get(Exports).task(task.id, each.name, to=tmp_path / f"report{each.suffix}")
        files = [file for file in (path, *path.rglob("*")) if file.is_file()]
        content = b"".join(unpacked(file.read_bytes()) for file in files)
        assert task.id.encode() in content
        assert TOKEN.encode() not in content


def test_a_reference_that_the_case_does_not_declare_stays_text(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("OTHER", TOKEN)
    probe(
        lambda run: passing(
            run.call("probe", "append", {"path": str(tmp_path / "got"), "line": "${secret.OTHER}"})
        )
    )
    assert (tmp_path / "got").read_text() == "${secret.OTHER}\n"


def test_a_secret_without_a_value_refuses_the_case(host, probe):
    with pytest.raises(InputError, match="the secret UNSET_PASSWORD has no value"):
        probe(print, secrets=["UNSET_PASSWORD"])
    assert host.tasks.list() == []


@pytest.mark.parametrize(
    ("expect", "verdict"),
    [
        ({"text": "admin panel", "absent": True}, "failed"),
        ({"data": {"page": {"not_contains": "the admin"}}}, "failed"),
        ({"text": "secret"}, "failed"),
        ({"text": "admin panel"}, "passed"),
        ({"text": "the ${secret.PW} panel"}, "passed"),
        ({"data": {"page": {"length": 15}}}, "passed"),
    ],
)
def test_masking_changes_no_verdict(host, monkeypatch, expect, verdict):
    monkeypatch.setenv("PW", "admin")
    install_probe(host)
    echo = {"call": "probe.echo", "with": {"page": "the ${secret.PW} panel"}}
    task = host.tasks.run(Case("A", "a", steps=[echo, {"expect": expect}]))
    assert (task.verdict, "admin" in task.reason) == (verdict, False)


def test_a_secret_of_one_case_is_masked_in_the_rest_of_its_batch(host, functions, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    install_probe(host)

    def read_it_back(run):
        echoed = run.call("probe", "echo", {"found": TOKEN})
        assert run.reveal(echoed.data) == {"found": TOKEN}
        assert run.call("probe", "echo", echoed.data).error.code == "invalid_arguments"
        return passing(echoed)

    cases = [
        functions.case(read_it_back, plugins=["probe"]),
        functions.case(print, secrets=["TOKEN"]),
    ]
    batch = host.tasks.submit(cases)
    host.tasks.skip(host.tasks.list()[0].id)
    assert host.get(Scheduler).run(batch.id).passed
    assert holders(host.home, TOKEN) == []


def test_no_error_message_holds_the_start_of_a_secret(host, probe, monkeypatch):
    monkeypatch.setenv("LONG", long := TOKEN * 30)
    envelope = completed(verified="${secret.LONG}")
    probe(lambda run: passing(run.call("probe", "reply", {"envelope": envelope})), secrets=["LONG"])
    assert holders(host.home, long[:12]) == []


def test_a_binary_file_keeps_its_layout_and_is_marked(probe, monkeypatch):
    monkeypatch.setenv("PW", "admin")
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("admin/report.txt", "fine")

    def run(run):
        run.attach(content.getvalue(), name="a.zip", media_type="application/zip")
        return Verdict("unverified")

    [file] = probe(run, secrets=["PW"]).files
    with zipfile.ZipFile(file.path) as archive:
        assert archive.read("*****/report.txt") == b"fine"
    assert "a secret in it was overwritten" in file.flaw


def test_a_package_keeps_its_secrets_while_a_task_needs_them(host, functions):
    install_probe(host, secrets=DECLARED)
    host.packages.set_secret("probe", "token", TOKEN)
    host.tasks.enqueue(functions.case(print, plugins=["probe"]))
    with pytest.raises(InputError, match="unfinished tasks need the secrets"):
        host.packages.uninstall("probe")


@pytest.mark.parametrize("start", ["/", "/?key="])
def test_a_secret_is_masked_as_an_address_spells_it(host, functions, monkeypatch, start):
    monkeypatch.setenv("PASSWORD", secret := "密 码+{7Xq9}=")
    address = str(httpx2.URL(f"http://localhost{start}{secret}"))
    case = functions.case(lambda run: Verdict("failed", address), secrets=["PASSWORD"])
    assert host.tasks.run(case).reason.startswith(f"http://localhost{start}[secret ")
