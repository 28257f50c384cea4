"""The screen's edge, other applications' popups and a stolen focus never divert input."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from Xlib import X, Xatom
from Xlib.ext import xinput

from tests.support.waiting import eventually


def move(window, x, y):
    window.desktop.xdotool("windowmove", "--", window.id, x, y)
    eventually(lambda: list(window.do("observe").data["bounds"][:2]) == [x, y])


@pytest.fixture
def movable(page):
    home = page.data["bounds"][:2]
    yield page
    move(page, *home)


@contextmanager
def notification(window, frame, names_its_process):
    (left, top), (x, y, width, height) = window.data["bounds"][:2], frame
    with closing(window.desktop.connect()) as display:
        popup = display.screen().root.create_window(
            left + x, top + y, width, height, 0, X.CopyFromParent, override_redirect=True
        )
        if names_its_process:
            popup.change_property(
                display.get_atom("_NET_WM_PID"), Xatom.CARDINAL, 32, [os.getpid()]
            )
        popup.map()
        display.sync()
        yield


def refused_click(window, **keys):
    with window.desktop.watching_input() as presses:
        call = window.call("click", token=window.control(**keys)["token"])
    assert (call.outcome, presses) == ("not_executed", [])
    return call.error.code


def test_control_beyond_the_edge_of_the_screen_is_not_clicked(movable):
    move(movable, 1280 - movable.control(id="short")["frame"][0] + 5, 20)
    assert "frame" not in movable.control(id="short")
    assert refused_click(movable, id="short") == "control_unreachable"


@pytest.mark.parametrize(
    ("x", "y", "max_size"), [(700, 300, 2000), (-100, 20, 2000), (-100, 20, 400)]
)
def test_pixels_of_a_picture_cut_off_by_the_screen_hit_what_they_show(movable, x, y, max_size):
    left, top, width, height = movable.control(id="pad")["frame"]
    move(movable, x, y)
    movable.do("observe", max_size=max_size)
    middle = (x + left + (max(0, -x - left) + width) / 2, y + top + height / 2)
    for tool in ("click_at", "scroll", "drag"):
        aim = movable.centre(id="pad")
        more = {"scroll": {"direction": "up"}, "drag": {"to_x": aim["x"], "to_y": aim["y"]}}
        movable.desktop.xdotool("mousemove", 0, 0)
        movable.do(tool, **aim, **more.get(tool, {}))
        with closing(movable.desktop.connect()) as display:
            pointer = display.screen().root.query_pointer()
        assert (pointer.root_x, pointer.root_y) == pytest.approx(middle, abs=4), tool


@pytest.mark.parametrize("names_its_process", [True, False])
def test_notification_is_flagged_and_never_clicked_instead(page, names_its_process):
    with notification(page, page.control(id="save")["frame"], names_its_process):
        assert "notification" in page.do("observe").evidence[0].flaw
        assert refused_click(page, id="save") == "window_covered"
        page.click(id="pad")
    eventually(lambda: not page.do("observe").data["flaw"])
    page.click(id="save")
    assert page.control(id="log", name="saved")


def test_typing_stops_when_another_window_takes_the_focus(page, editor):
    page.do("activate")
    page.click(id="name")
    desktop = page.desktop
    with closing(desktop.connect()) as display, ThreadPoolExecutor(1) as thread:
        display.xinput_query_version()
        display.screen().root.xinput_select_events(
            [(xinput.AllMasterDevices, xinput.RawKeyPressMask)]
        )
        display.sync()
        typing = thread.submit(page.call, "type_text", text="0123456789" * 200)
        eventually(lambda: display.pending_events() > 20)
        desktop.xdotool("windowactivate", editor.id)
        call = typing.result()
    assert call.outcome == "partial"
    assert "lost the focus" in call.error.message
    editor.do("observe")
    assert len(editor.control(role="textbox").get("value", "")) <= 1
