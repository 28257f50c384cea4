"""The driver itself: its limits, its replies, and the tree that other systems rely on."""

import json
import os
from contextlib import closing
from importlib.metadata import version
from importlib.resources import files
from types import SimpleNamespace

import psutil
import pytest

from artemis_builtins.cua import diagnose_imagemagick
from artemis_builtins.cua.binary import DRIVER_VERSION
from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.driver import Driver, DriverError, Reply
from artemis_builtins.cua.systems.atspi import Bus
from artemis_builtins.cua.systems.driver_tree import read_driver_tree
from artemis_builtins.cua.tools.keyboard import Keyboard
from artemis_builtins.cua.tools.pointer import Pointer
from artemis_builtins.cua.tools.viewing import Viewing
from artemis_builtins.cua.windows import list_windows, pick
from artemis_hookspecs import hooks
from artemis_hookspecs.toolkit import Refused


@pytest.fixture
def driver(desktop, monkeypatch):
    for name, value in desktop.environment.items():
        monkeypatch.setenv(name, value)
    with closing(Driver()) as driver:
        yield driver


def test_versions_agree_with_the_installed_wheel():
    package = files("artemis_builtins.cua") / "package"
    provenance = json.loads((package / "provenance.json").read_text())
    assert provenance["upstream"]["version"] == DRIVER_VERSION == version("cua-driver")
    expected = f"{DRIVER_VERSION}+artemis.{provenance['adapter_revision']}"
    assert json.loads((package / "plugin.json").read_text())["version"] == expected


def test_only_the_listed_driver_tools_are_reachable(driver):
    with pytest.raises(DriverError) as raised:
        driver.call("list_apps")
    assert (raised.value.code, raised.value.refused) == ("permission_denied", True)


def test_telemetry_is_off_in_the_drivers_environment_alone(driver, monkeypatch):
    switches = {"DO_NOT_TRACK": "1", "CUA_DRIVER_RS_TELEMETRY_ENABLED": "false"}
    for name in switches:
        monkeypatch.delenv(name, raising=False)
    list_windows(driver)
    assert switches.items() <= psutil.Process(driver._process.pid).environ().items()
    assert switches.keys().isdisjoint(os.environ)


def test_generic_failure_is_not_taken_for_a_refusal(driver, editor):
    with pytest.raises(DriverError) as raised:
        driver.call("press_key", **editor.address, key="nonsense", delivery_mode="foreground")
    assert not raised.value.refused


def test_tree_of_the_driver_gives_the_same_controls(driver, editor):
    editor.set("你好", role="textbox")
    tree = read_driver_tree(driver, pick(list_windows(driver), **editor.address))
    assert {("menu", "File"), ("menu", "Help")} <= {(c.role, c.name) for c in tree}
    assert "你好" in [control.value for control in tree]


@pytest.mark.parametrize(
    ("state", "names", "complete"),
    [
        (
            {"tree_markdown": '- Text "Error:\nno disk"\n- Text "OK"\n'},
            ["Error:\nno disk", "OK"],
            True,
        ),
        ({"tree_markdown": '- Text "OK"\n- <?> "Error"\n'}, ["OK"], False),
        ({"tree_markdown": '- Text "OK"\n', "elements_complete": False}, ["OK"], False),
        ({"pid": 1}, [], False),
    ],
)
def test_tree_of_the_driver_is_whole_or_says_that_it_is_not(state, names, complete):
    driver = SimpleNamespace(call=lambda *_, **__: Reply(state, b""))
    tree = read_driver_tree(driver, SimpleNamespace(address={}))
    assert [control.name for control in tree] == names
    assert complete == (not tree.truncated and not tree.degraded)


BROKEN_DRIVER = """#!/bin/sh
read request; echo '{"result": {}}'
while read request; do
  case $request in
    *long*) printf '%02000d\\n' 0;;
    *garbled*) echo panic;;
    *empty*) echo '{"result": {}}'; continue;;
    *dying*) exit 3;;
  esac
  echo "{\\"result\\": {\\"structuredContent\\": $request}}"
done
"""


@pytest.mark.parametrize(
    ("tool", "said"),
    [("long", "is over"), ("garbled", "cannot be read"), ("empty", "empty"), ("dying", "status 3")],
)
def test_a_broken_reply_is_no_success_and_does_not_answer_the_next_request(
    tmp_path, monkeypatch, tool, said
):
    (program := tmp_path / "driver").write_text(BROKEN_DRIVER)
    program.chmod(0o700)
    monkeypatch.setattr("artemis_builtins.cua.driver.driver_binary", lambda: program)
    monkeypatch.setattr("artemis_builtins.cua.driver.MAX_REPLY", 1000)
    with closing(Driver()) as driver:
        with pytest.raises(DriverError, match=said) as raised:
            driver.call(tool)
        assert not raised.value.refused
        assert driver.call("next").data["params"]["name"] == "next"


def test_missing_display_is_not_an_empty_list_of_windows(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(Refused, match="cannot open the X display"):
        Viewing(Desktop()).find_windows()


def test_a_driver_that_fails_is_not_an_empty_list_of_windows(driver, monkeypatch):
    real, adapter = driver.call, Desktop()
    adapter.driver = driver
    monkeypatch.setattr(driver, "call", lambda _tool: real("list_apps"))
    with pytest.raises(Refused, match="cannot list windows"):
        Viewing(adapter).find_windows()


@pytest.mark.parametrize("failures", [1, 1000], ids=["replaced", "unreadable"])
def test_a_control_that_answers_with_an_error_is_not_silently_left_out(
    driver, editor, monkeypatch, failures
):
    adapter = Desktop()
    adapter.driver = driver
    picture = adapter.picture(adapter.window(**editor.address))
    field = next(each for each in adapter.observe(picture).tree if each.role == "textbox")
    real, node, left = Bus.call, field.handle.node, iter(range(failures))

    async def listing_a_dead_object(bus, asked, method, *arguments):
        answer = await real(bus, asked, method, *arguments)
        if method.endswith("GetChildren") and [*node] in map(list, answer or ()):
            return answer if next(left, None) is None else [(node[0], "/gone")]
        return answer

    monkeypatch.setattr(Bus, "call", listing_a_dead_object)
    tree = adapter.system.read_tree(picture)
    found = any(each.role == "textbox" for each in tree)
    assert (found, tree.truncated) == (failures == 1, failures > 1)


def test_input_that_the_driver_doubts_is_unknown_and_sent_once(driver, editor, monkeypatch):
    real, adapter, sent = driver.call, Desktop(), []

    def doubting(tool, **arguments):
        if tool != "press_key":
            return real(tool, **arguments)
        sent.append(arguments["key"])
        return Reply({"effect": "suspected_noop"}, b"")

    adapter.driver = driver
    monkeypatch.setattr(driver, "call", doubting)
    receipt = Keyboard(adapter, Pointer(adapter)).press_key(**editor.address, key="a")
    assert (receipt.outcome, receipt.error.code, sent) == ("unknown", "suspected_noop", ["a"])


def test_doctor_runs_the_driver(desktop):
    found = desktop.host.collect(hooks.artemis_diagnose, host=desktop.host)
    lines = {each.value.name: each.value for each in found}
    assert DRIVER_VERSION in lines["Cua Driver"].detail
    names = ("Cua Driver", "Chinese fonts", "ImageMagick", "Private desktops")
    assert all(lines[name].ok for name in names)


def test_without_imagemagick_doctor_and_a_window_off_the_screen_say_so(
    driver, editor, monkeypatch, tmp_path
):
    adapter, home = Desktop(), editor.data["bounds"][:2]
    adapter.driver = driver
    editor.desktop.xdotool("windowmove", "--sync", "--", editor.id, -100, 20)
    try:
        monkeypatch.setenv("PATH", str(tmp_path))
        with pytest.raises(Refused, match=r"partly off the screen.*apt install imagemagick"):
            Viewing(adapter).observe(**editor.address)
        assert "apt install imagemagick" in diagnose_imagemagick().remedy
    finally:
        editor.desktop.xdotool("windowmove", "--sync", "--", editor.id, *home)
