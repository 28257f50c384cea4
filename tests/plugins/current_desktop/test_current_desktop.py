import re
from pathlib import Path

import psutil
import pytest

from artemis_hookspecs import ArtemisError, Case, hooks
from artemis_host import Host
from tests.support.desktop import EDITOR, live_desktop


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


def resource(home, mode="current", disable=()):
    with Host(home, disable=disable) as host:
        case = Case("C", "C", settings={"desktop.mode": mode})
        return host.first(hooks.artemis_resource, host=host, case=case, name="desktop:local")


def test_task_uses_the_users_display_and_closes_only_what_it_started(tmp_path, monkeypatch):
    with live_desktop(tmp_path / "user", {"editor": EDITOR}) as seat:
        own = seat.open("editor")
        for name in (
            "DISPLAY",
            "XAUTHORITY",
            "DBUS_SESSION_BUS_ADDRESS",
            "HOME",
            "XDG_RUNTIME_DIR",
        ):
            monkeypatch.setenv(name, seat.environment[name])
        current = {"desktop.mode": "current"}
        (chrome := tmp_path / "chrome").write_text('#!/bin/sh\necho "$@"; exit 1')
        chrome.chmod(0o700)
        apps = {"editor": EDITOR, "new": [str(chrome)], "own": [str(chrome), "--user-data-dir=own"]}
        with live_desktop(tmp_path / "task", apps, **current) as desktop:
            new, mine = (
                re.findall(r"--user-data-dir=(.*)", desktop.launch(app=app).error.message)
                for app in ("new", "own")
            )
            assert (Path(*new).parent.is_dir(), Path(*new).name, mine) == (True, "chrome", ["own"])
            editor = desktop.open("editor")
            assert editor.id != own.id
            assert editor.do("type_text", text="你好").verified
            assert len(seat.find_windows(app="mousepad").data["windows"]) == 2
        assert not Path(*new).parent.exists()
        assert not psutil.pid_exists(editor.address["pid"])
        own.do("observe")
        assert own.control(role="textbox")["value"] == ""


def test_one_display_has_one_lock_however_it_is_spelt(tmp_path, monkeypatch):
    def lock(display):
        monkeypatch.setenv("DISPLAY", display)
        found = resource(tmp_path)
        assert found.scope == "user"
        return found.key

    assert lock(":77") == lock(":77.1") == lock("unix:77") != lock(":78")


def test_missing_display_is_named_with_the_way_out(tmp_path):
    with pytest.raises(ArtemisError, match=r"DISPLAY is not set.*apt install xvfb"):
        resource(tmp_path)


def test_wayland_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":77")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with pytest.raises(ArtemisError, match="Wayland"):
        resource(tmp_path)


def test_private_never_falls_back_to_the_users_desktop(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":77")
    with pytest.raises(ArtemisError, match="'private_desktop' is disabled"):
        resource(tmp_path, "private", disable=["private_desktop"])
