"""The task, package, settings and maintenance commands, as a user types them."""

import json
import signal
from pathlib import Path

import pytest

from artemis_hookspecs import Verdict
from tests.support.packages import install_probe, probe_package
from tests.support.waiting import eventually


def case(id, expected="你好", first=None):
    steps = [first or {"call": "probe.attach", "with": {"text": "证据"}}]
    steps += [{"call": "probe.echo", "with": {"word": "你好"}}]
    return {
        "id": id,
        "title": f"用例 {id}",
        "steps": steps + [{"expect": {"text": expected}}] * bool(expected),
    }


@pytest.fixture
def cases(host, tmp_path):
    install_probe(host)

    def write(*cases):
        (tmp_path / "cases.json").write_text(json.dumps({"cases": cases}))
        return "cases.json"

    return write


def test_a_run_shows_progress_and_says_why_each_case_did_not_pass(artemis, cases):
    result = artemis("run", cases(case("A"), case("B", "再见"), case("C", None)), exit=1)
    assert "  B  3. " in result.stderr
    lines = result.stdout.splitlines()
    failed = next(n for n, line in enumerate(lines) if line.startswith("FAILED"))
    assert ("B 用例 B" in lines[failed], "再见" in lines[failed + 1]) == (True, True)
    assert "1 passed, 1 failed, 1 unverified" in result.stdout

    tasks = artemis.json("tasks")
    assert [(t["case_id"], t["conclusion"]) for t in tasks] == [
        ("C", "unverified"),
        ("B", "failed"),
        ("A", "passed"),
    ]
    assert "用例 A" not in artemis("tasks", "--conclusion", "failed").stdout
    assert "再见" in artemis("show", tasks[1]["id"][:8]).stdout
    again = artemis.json("rerun", tasks[0]["batch_id"], "--failed", exit=1)
    assert [task["case_id"] for task in again["tasks"]] == ["B", "C"]
    assert [batch["total"] for batch in artemis.json("batches")] == [2, 3]


def test_json_has_the_published_shape(artemis, cases):
    result = artemis.json("run", cases(case("A")))
    [task] = result["tasks"]
    expected = {
        "case_id": "A",
        "title": "用例 A",
        "status": "completed",
        "verdict": "passed",
        "conclusion": "passed",
    }
    assert task.items() >= (expected | {"batch_id": result["batch_id"]}).items()
    shown = artemis.json("show", task["id"], env={"PYTHONIOENCODING": "ascii"})
    call = shown["steps"][0]["calls"][0]
    assert (call["tool"], call["outcome"], shown["segments"]) == ("attach", "completed", [])
    [evidence] = call["evidence"]
    assert (evidence["media_type"], Path(evidence["path"]).read_text("utf-8")) == (
        "text/plain",
        "证据",
    )


def test_one_bad_file_among_good_ones_stores_nothing(artemis, cases, host, tmp_path):
    (tmp_path / "bad.yaml").write_text(
        "cases:\n  - id: X\n    title: x\n    steps:\n      - clik: OK\n"
    )
    (tmp_path / "notes.txt").touch()
    result = artemis(
        "run", cases(case("A")), "bad.yaml", "absent.yaml", "notes.txt", ".", "--json", exit=2
    )
    for cause in (
        "bad.yaml:5",
        "absent.yaml: cannot be read",
        "notes.txt: is not a kind",
        "is a folder",
    ):
        assert cause in result.stderr
    assert (result.stdout, host.tasks.list(), host.tasks.batches()) == ("", [], [])


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cancels_cleanly(artemis, cases, tmp_path, interrupt):
    waiting = {"call": "probe.look", "with": {"started": str(tmp_path / "started")}}
    process = artemis.start("run", cases(case("A"), case("B", first=waiting), case("C")), "--json")
    eventually((tmp_path / "started").exists)
    process.send_signal(interrupt)
    stdout, stderr = process.communicate()
    assert (process.returncode, "Traceback" in stderr, artemis.survivors()) == (1, False, [])
    assert [task["status"] for task in json.loads(stdout)["tasks"]] == [
        "completed",
        "cancelled",
        "cancelled",
    ]


def test_another_process_pauses_skips_and_resumes_a_batch(artemis, cases, host, tmp_path):
    files = {"started": str(tmp_path / "started"), "until": str(tmp_path / "until")}
    process = artemis.start(
        "run", cases(case("A", first={"call": "probe.hang", "with": files}), case("B"), case("C"))
    )
    eventually((tmp_path / "started").exists)
    [batch], (_, second, first) = host.tasks.batches(), host.tasks.list()
    assert (
        artemis.json("resource", "list")[0].items()
        >= {"resource": "file:probe", "task_id": first.id}.items()
    )
    artemis("pause", batch.id)
    (tmp_path / "until").touch()
    eventually(lambda: host.tasks.batch(batch.id).counts == {"paused": 3})
    assert "it has started" in artemis("skip", first.id, exit=2).stderr
    artemis("skip", second.id)
    artemis("resume", batch.id)
    assert "2 passed, 1 skipped" in process.communicate()[0]
    assert process.returncode == 0
    assert "no task to cancel" in artemis("cancel", batch.id, exit=2).stderr


def test_a_quarantine_blocks_the_rest_of_the_batch_until_it_is_released(artemis, cases):
    file = cases(case("A", first={"call": "probe.crash"}), case("B"))
    blocked = artemis.json("run", file, exit=1)["tasks"][1]
    assert blocked["verdict"] == "blocked"
    assert "artemis resource release file:probe" in blocked["reason"]
    assert "quarantined" in artemis("resource", "list").stdout
    artemis("resource", "release", "file:probe", "--note", "检查过了")
    assert artemis.json("resource", "list", "--all")[0]["note"] == "检查过了"
    artemis("rerun", blocked["id"])


def test_the_package_lifecycle(artemis, tmp_path, host):
    secrets = [{"id": "token", "label": "令牌", "env": "TOKEN", "required": True}]
    settings = [{"id": "port", "label": "Port", "type": "integer"}]
    artemis("plugin", "install", probe_package(tmp_path, secrets=secrets, settings=settings))
    assert "artemis plugin secret probe token" in artemis("plugin", "enable", "probe").stdout
    artemis("plugin", "secret", "probe", "token", input="s3cret-value\n")
    assert host.packages.secrets_set("probe") == {"token"}
    assert artemis.json("config", "set", "packages.probe.port", "80")["value"] == 80
    listing = artemis("plugin", "list", "--json").stdout + artemis("config", "list").stdout
    assert ("packages.probe.port" in listing, "s3cret" in listing) == (True, False)
    artemis("plugin", "disable", "probe")
    assert host.packages.enabled() == []
    artemis("plugin", "uninstall", "probe")
    assert "no package 'probe'" in artemis("plugin", "enable", "probe", exit=2).stderr


def test_a_malformed_manifest_exits_2_and_installs_nothing(artemis, tmp_path, host):
    folder = probe_package(tmp_path, version=1)
    message = artemis("plugin", "install", folder, exit=2).stderr
    assert f"{folder / 'plugin.json'}: version: must be text" in message
    assert "probe" not in [package.id for package in host.packages.list()]


def test_prune_takes_only_whole_finished_batches_and_stray_files(artemis, open_host, functions):
    host = open_host(plugins=[functions])

    def keeping(run):
        run.attach(run.task_id.encode(), name="a", media_type="text/plain")
        return Verdict("failed")

    old = host.tasks.run(functions.case(keeping))
    host.tasks.submit([functions.case(keeping, rounds=2)])
    kept = host.tasks.get(host.tasks.execute(host.tasks.list()[1].id).id)
    (stray := kept.files[0].path.with_suffix(".stray")).write_text("left by a crash")
    assert artemis.json("prune") == {"deleted": 0, "unreferenced_bytes": 15}
    assert artemis.json("prune", "--older-than", "1")["deleted"] == 0
    assert artemis.json("prune", "--older-than", "0", "--dry-run")["ids"] == [old.id]
    assert artemis.json("prune", "--older-than", "0")["deleted"] == 1
    assert [path.exists() for path in (stray, old.files[0].path, kept.files[0].path)] == [
        False,
        False,
        True,
    ]

    artemis("backup", "copy")
    kept.files[0].path.write_text("forged")
    assert kept.files[0].id in artemis("integrity", exit=1).stdout
    artemis("--home", "copy", "integrity")
    assert "not a data folder" in artemis("--home", "cpoy", "integrity", exit=2).stderr


def test_users_text_cannot_steer_the_terminal(artemis, open_host, functions):
    open_host(plugins=[functions]).tasks.enqueue(functions.case(print, title="a\x1b[2Jb\x07"))
    assert "a\\x1b[2Jb\\x07" in artemis("tasks").stdout


def test_doctor_names_what_is_missing_and_how_to_get_it(artemis):
    assert all(each["ok"] for each in artemis.json("doctor") if each["required"])
    report = artemis("doctor", env={"PATH": "/nonexistent", "DISPLAY": ""}, exit=None).stdout
    assert "apt install" in report
    assert "xvfb" in report
