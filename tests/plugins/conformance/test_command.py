import json
import shutil
import sys
from pathlib import Path

import pytest

from artemis_hookspecs import CheckFailed, ConformanceCheck, NotRun, hooks
from tests.support.packages import plugin

ACT = {"tool": "act"}


@pytest.mark.parametrize("name", ["files", "terminal", "http", "task-review"])
def test_a_bundled_package_passes_all_that_its_record_claims(check, host, name):
    [package] = [each for each in host.packages.list() if each.id == name]
    claimed = json.loads((package.path / "verification.json").read_bytes())["platforms"]["linux"]
    assert set(check(name, "--live", exit=0).passed) == {*claimed["passed"], "common.record"}


def test_every_bundled_package_has_a_record_of_its_present_content(check, host):
    for offered in host.collect(hooks.artemis_packages):
        states = check(offered.value, exit=0).passed["common.record"]
        assert "win32: not yet run" in states
        assert "darwin: not yet run" in states


def test_nothing_is_started_without_live(check, obedient, tmp_path):
    trap = f"open({str(tmp_path / 'started')!r}, 'x')"
    report = check(obedient(ACT, files={"server.py": trap}), exit=0)
    assert report.not_run["common.start"] == "needs --live"
    assert not (tmp_path / "started").exists()


def test_no_call_is_guessed(check, obedient, open_host):
    report = check(obedient(), "--live", "--keep", "kept", exit=0)
    assert "no call is guessed" in report.not_run["common.contract"]
    assert "no call of act, look completed" in report.not_run["common.coverage"]
    kept = open_host("kept/home").tasks
    assert {len(kept.get(task.id).calls) for task in kept.list()} == {0}


def test_the_users_data_and_settings_stay_out_of_it(check, obedient, host, tmp_path, monkeypatch):
    package = obedient(
        ACT,
        settings=[{"id": "folder", "label": "Folder", "default": "."}],
        mcp={"command": "${python}", "args": ["${package}/server.py", "${settings.folder}"]},
    )
    server = package / "server.py"
    server.write_text(f"import sys; open(sys.argv[1] + '/touched', 'w')\n{server.read_text()}")
    host.packages.install(package)
    (real := tmp_path / "real").mkdir()
    host.settings.save("packages.obedient.folder", str(real))
    monkeypatch.setenv("ARTEMIS_PACKAGES_OBEDIENT_FOLDER", str(real))
    assert "common.contract" in check("obedient", "--live", exit=0).passed
    assert (list(real.iterdir()), host.tasks.count(), list(host.packages.enabled())) == ([], 0, [])


@pytest.mark.parametrize(
    ("needs", "advice"),
    [
        ({"settings": [{"id": "root", "label": "Root", "required": True}]}, "under `settings`"),
        ({"secrets": [{"id": "key", "label": "K", "env": "K", "required": True}]}, "`secrets`"),
    ],
)
def test_a_live_check_that_can_run_nothing_is_no_success(check, obedient, needs, advice):
    report = check(obedient(ACT, **needs), "--live", exit=1)
    assert report.failed == {}
    assert advice in report.not_run["common.start"]


def test_a_record_is_live_only_if_a_tool_really_worked(check, obedient):
    for calls, live in (([], False), ([ACT], True)):
        check(package := obedient(*calls), "--live", "--record", exit=0)
        record = json.loads((package / "verification.json").read_bytes())
        assert record["platforms"][sys.platform]["live"] is live


def test_on_a_farms_server_the_package_is_still_run_here(check, obedient, monkeypatch, tmp_path):
    monkeypatch.setenv("ARTEMIS_FARM_DATABASE", f"postgresql:///farm?host={tmp_path}")
    assert "common.contract" in check(obedient(ACT), "--live", exit=0).passed


def test_a_resource_in_the_users_quarantine_is_left_alone(check, obedient, open_host, functions):
    package = obedient(ACT, act={"timeout_seconds": 0.05})
    host = open_host(plugins=[functions])
    host.packages.enable(host.packages.install(package).id)
    hang = functions.case(
        lambda run: run.call("obedient", "act", {"sleep": 60}), plugins="obedient"
    )
    host.tasks.run(hang)
    assert "file:thing is quarantined" in check(package, "--live").not_run["common.start"]


def test_a_record_keeps_other_platforms_until_the_content_changes(check, obedient):
    package = obedient(ACT)
    path = package / "verification.json"
    report = check(package, "--live", "--record", exit=0)
    record = json.loads(path.read_bytes())
    ours = record["platforms"][sys.platform]
    assert (ours["passed"], ours["not_run"]) == (list(report.passed), report.not_run)
    assert record["platforms"]["win32"] == "not yet run"

    record["platforms"]["win32"] = ours
    path.write_text(json.dumps(record))
    check(package, "--record", exit=0)
    assert json.loads(path.read_bytes())["platforms"]["win32"] == ours
    archive = shutil.make_archive("packed", "zip", package)
    states = check(archive, exit=0).passed["common.record"].split("; ")
    assert {"win32: run", f"{sys.platform}: not run live"} <= {*states}

    record["platforms"]["win32"] = ours | {"failed": {"common.start": "It crashed"}}
    path.write_text(json.dumps(record))
    assert "failed checks on win32" in check(package).failed["common.record"]

    (package / "new.txt").touch()
    assert "have changed since" in check(package, exit=0).not_run["common.record"]
    check(package, "--record", exit=0)
    assert json.loads(path.read_bytes())["platforms"]["win32"] == "not yet run"


def test_the_report_keeps_the_three_outcomes_apart(command, obedient):
    def raising(error):
        def run(_trial):
            raise error

        return run

    def checks(package):
        return [
            ConformanceCheck("own.later", "", lambda _: "ran", live=False, needs="own.fails"),
            ConformanceCheck("own.passes", "", lambda trial: trial.package.id, live=False),
            ConformanceCheck("own.fails", "", raising(CheckFailed("mend it")), live=False),
            ConformanceCheck("own.breaks", "", raising(KeyError("x")), live=False),
            ConformanceCheck("own.skips", "", raising(NotRun("no moon")), live=False),
        ]

    output = command(
        "check", obedient(), exit=1, plugins=[plugin(artemis_conformance_checks=checks)]
    )
    _, passed, not_run, failed, counts = (" ".join(part.split()) for part in output.split("\n\n"))
    assert passed.endswith("own.passes obedient")
    assert "own.later needs own.fails to pass own.skips no moon" in not_run
    assert failed == "Failed own.fails mend it own.breaks the check broke on KeyError: 'x'"
    assert counts.endswith("2 failed")


@pytest.mark.parametrize(
    "check",
    [ConformanceCheck("common.install", "", str), ConformanceCheck("a", "", str, needs="a")],
)
def test_a_muddled_extension_is_named(command, obedient, check):
    muddled = plugin("muddled", artemis_conformance_checks=lambda: [check])
    assert "plugin 'muddled'" in command("check", obedient(), exit=2, plugins=[muddled])


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["nothing"], "no folder, ZIP file or package id"),
        (["x" * 300], "no folder, ZIP file or package id"),
        (["files", "--record"], "use --record FILE"),
        (["files", "--record", "no/such/folder.json"], "a folder that exists"),
        (["files", "--record", "notes.txt"], "is no verification record"),
        (["files", "--record", "x" * 300], "name too long"),
        (["files", "--keep", "."], "needs a new folder"),
    ],
)
def test_bad_usage(command, arguments, advice):
    Path("notes.txt").write_text("mine")
    assert advice in command("check", *arguments, exit=2)
    assert Path("notes.txt").read_text() == "mine"


def test_the_manuals_examples_and_its_list_of_checks(check, host):
    text = (Path(__file__).parents[3] / "docs/conformance.md").read_text("utf-8")
    [files] = [each for each in host.packages.list() if each.id == "files"]
    package = shutil.copytree(files.path, Path("files"))
    examples = json.loads(text.partition("```json\n")[2].partition("```")[0])
    (package / "conformance.json").write_text(json.dumps(examples | {"slow": None}))
    assert "file.overwrite" in check(package, "--live", "--record", exit=0).passed
    offered = (host.collect(hooks.artemis_conformance_checks, p) for p in host.packages.list())
    names = {each.value.id for all in offered for each in all if each.plugin == "conformance"}
    assert [
        n for n in names if f"`{n}`" not in text and f"`.{n.partition('.')[2]}`" not in text
    ] == []
