import base64
import json
import stat
from urllib.parse import quote

import pytest

from artemis_hookspecs import Check, Exports, InputError, Storage, Verdict, to_plain
from tests.support.packages import install_probe, passing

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
    assert task.calls[0].data["env"]["DEMO_TOKEN"] == "[secret]"
    assert TOKEN not in json.dumps(to_plain([task, host.packages.list(), host.settings.declared()]))
    assert holders(host.home, TOKEN) == ["secrets.json"]
    assert stat.S_IMODE((host.home / "secrets.json").stat().st_mode) == 0o600
    host.get(Storage).backup(tmp_path / "backup")
    assert holders(tmp_path / "backup", TOKEN) == []
    host.packages.uninstall("probe")
    assert holders(host.home, TOKEN) == []


def test_no_export_holds_a_secret(host, probe, monkeypatch, tmp_path):
    import io
    import zipfile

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
