import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from artemis_hookspecs import ArtemisError, Case, hooks
from artemis_host import Host
from tests.support.desktop import EDITOR, live_desktop, processes_on
from tests.support.waiting import eventually

HOST_TO_KILL = """
import json, sys
from tests.support.desktop import EDITOR, live_desktop
with live_desktop(sys.argv[1], {"editor": EDITOR}) as desktop:
    desktop.open("editor")
    print(json.dumps(desktop.environment), flush=True)
    sys.stdin.read()
"""


def resource(host, **settings):
    case = Case("C", "C", settings={f"desktop.{key}": value for key, value in settings.items()})
    return host.first(hooks.artemis_resource, host=host, case=case, name="desktop:local")


def is_gone(environment):
    return not processes_on(environment) and not Path(environment["HOME"]).parent.exists()


def test_desktops_are_separate_closed_to_others_and_removed(tmp_path):
    with (
        live_desktop(tmp_path / "a", {"editor": EDITOR}) as first,
        live_desktop(tmp_path / "b", {}, **{"desktop.size": "800x600"}) as second,
    ):
        first.open("editor")
        assert second.find_windows().data["windows"] == []
        assert second.xdotool("getdisplaygeometry") == "800 600"
        assert first.environment["HOME"] not in (str(Path.home()), second.environment["HOME"])

        no_cookie = first.environment | {"XAUTHORITY": os.devnull}
        assert subprocess.run(["xdotool", "getdisplaygeometry"], env=no_cookie).returncode != 0
        running = processes_on(first.environment)
        assert {"Xvfb", "openbox", "dbus-daemon", "mousepad"} <= {p.name() for p in running}
        assert [p for p in running if p.net_connections("inet")] == []
    assert is_gone(first.environment)
    assert is_gone(second.environment)


def test_nothing_is_left_when_the_host_is_killed(tmp_path, pytestconfig):
    with psutil.Popen(
        [sys.executable, "-c", HOST_TO_KILL, str(tmp_path)],
        cwd=pytestconfig.rootpath,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as host:
        environment = json.loads(host.stdout.readline())
        assert not is_gone(environment)
        host.kill()
    eventually(lambda: is_gone(environment))


def test_private_is_the_default_even_without_the_other_plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":77")
    for disabled in ([], ["current_desktop"]):
        with Host(tmp_path, disable=disabled) as host:
            assert resource(host).scope == "task"


def test_missing_parts_are_named_and_only_auto_falls_back(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":77")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    with Host(tmp_path) as host:
        with pytest.raises(ArtemisError, match="sudo apt install xvfb dbus openbox"):
            resource(host, mode="private")
        assert resource(host, mode="auto").scope == "user"


def test_part_that_fails_to_start_is_named(tmp_path, monkeypatch):
    broken = tmp_path / "openbox"
    broken.write_text("#!/bin/sh\necho no theme >&2\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with Host(tmp_path / "home") as host:
        host.packages.enable("cua-driver")
        task = host.tasks.run(Case("C", "C", steps=[{"launch": "editor"}], apps={"editor": EDITOR}))
    assert task.verdict == "blocked"
    assert "openbox did not start" in task.reason
    assert "no theme" in task.reason


@pytest.mark.parametrize("size", ["big", "1280", "0x0", "99999x800", "1280x800x8", "１２８０x800"])
def test_bad_size_is_refused(tmp_path, size):
    with Host(tmp_path) as host, pytest.raises(ArtemisError, match="like 1280x800"):
        host.settings.save("desktop.size", size)
