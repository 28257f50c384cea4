import json
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from artemis_builtins import cua
from artemis_builtins.conformance.desktop import page, stage
from tests.support.desktop import live_desktop
from tests.support.packages import plugin, write_package

PACKAGE = Path(cua.__file__).with_name("package")


def test_the_adapter_passes_on_the_users_own_desktop_and_holds_its_lock(
    check, tmp_path, monkeypatch, open_host, functions
):
    other = open_host(tmp_path / "other", plugins=[functions])
    other.packages.enable("cua-driver")
    rival = functions.case(id, plugins="cua-driver", settings={"desktop.mode": "current"})

    standing = []

    def try_to_intrude(event):
        if event.kind == "step.ended" and event.data["name"] == "Type" and not standing:
            task = other.tasks.enqueue(rival)
            with ThreadPoolExecutor(1) as thread:
                wait([thread.submit(other.tasks.execute, task.id)], 0.3)
                standing.append(other.tasks.summary(task.id).status)
                other.tasks.cancel(task.id)

    watcher = plugin(artemis_event=try_to_intrude)
    with live_desktop(tmp_path / "stand-in", {}) as desktop:
        for name, value in desktop.environment.items():
            if not name.startswith("ARTEMIS_"):
                monkeypatch.setenv(name, value)
        report = check("cua-driver", "--live", "--desktop", "current", exit=0, plugins=[watcher])
    claimed = json.loads((PACKAGE / "verification.json").read_bytes())["platforms"]["linux"]
    assert set(report.passed) == {*claimed["passed"], "common.record"}
    assert standing == ["queued"]
    assert "your desktop" in report.passed["desktop.launch"]


def test_the_users_desktop_is_never_taken_unasked(check, host, monkeypatch, tmp_path):
    host.settings.save("desktop.mode", "current")
    monkeypatch.setenv("ARTEMIS_DESKTOP_MODE", "current")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    report = check("cua-driver", "--live", exit=1)
    assert "no private desktop" in report.not_run["common.start"]
    assert "--desktop current" in report.not_run["common.start"]


def test_a_careless_adapter_fails_every_check(check, tmp_path, monkeypatch):
    # Its input never arrives as it should, so there is nothing to wait for.
    monkeypatch.setattr(page, "ARRIVAL_SECONDS", 0.3)
    monkeypatch.setattr(stage, "_OPTIONS", (*stage._OPTIONS, "--force-device-scale-factor=1.25"))
    content = json.loads((PACKAGE / "plugin.json").read_bytes()) | {"id": "careless", "skills": []}
    content["mcp"]["args"] = ["${package}/server.py"]
    server = Path(__file__).with_name("careless_desktop.py").read_text("utf-8")
    report = check(write_package(tmp_path, content, {"server.py": server}), "--live")
    advice = {
        "picture": "give the target window:",
        "controls": "give frames in pixels of the picture",
        "screenshot": "under the name given",
        "click": "clicked 2 times; send one",
        "typing": "deliver every character",
        "keys": "with its modifiers",
        "set_value": "deliver every character",
        "coordinates": "scale and shift",
        "dpi": "scale and shift",
        "drag": "the drag's start missed its mark",
        "scroll": "turn the wheel that way",
        "scaling": "scale and shift",
        "stale": "an old capture_id ended completed and sent input; refuse",
        "bounds": "outside the picture ended completed and sent input; refuse",
        "moved": "before a move ended completed and sent input; refuse",
        "occlusion": "set its `metadata.flaw`",
        "focus": "capture it without activating",
        "activation": "confirm that it has the keyboard",
        "closed": "a closed window ended completed and sent input; refuse",
        "other_target": "capture and name the one asked for",
        "paused": "before a pause ended completed and sent input; refuse",
        "recording": "supply its frames, or drop `recording`",
    }
    assert list(report.failed) == [f"desktop.{name}" for name in advice]
    assert [name for name in advice if advice[name] not in report.failed[f"desktop.{name}"]] == []
    assert "a private desktop" in report.passed["desktop.launch"]


def test_a_launch_that_shows_nothing_stops_the_other_checks(check, obedient):
    package = obedient(kind="visual", targets=["desktop"])
    content = json.loads((package / "plugin.json").read_bytes())
    content["capabilities"]["tools"] = {"launch": {}}
    (package / "plugin.json").write_text(json.dumps(content))
    server = package / "server.py"
    server.write_text(
        server.read_text().replace('"look"', '"launch"').replace("post=", "app=0, post=")
    )
    report = check(package, "--live")
    assert "return an observation of the new one" in report.failed["desktop.launch"]
    assert report.not_run["desktop.click"] == "needs desktop.launch to pass"
