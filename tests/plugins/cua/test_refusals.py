"""Each refusal is checked against the X server, which sees every key and button press."""

from contextlib import closing

import pytest
from Xlib import X
from Xlib.protocol.event import ClientMessage

from tests.support.desktop import processes_on
from tests.support.waiting import eventually


def refusal(window, tool, **arguments):
    with window.desktop.watching_input() as presses:
        call = window.call(tool, **arguments)
    assert (call.outcome, call.side_effects, presses) == ("not_executed", "none", []), call.error
    return call.error


def pixel_refusals(window, aim):
    errors = [
        refusal(window, "click_at", **aim),
        refusal(window, "drag", **aim, to_x=50, to_y=50),
        refusal(window, "scroll", **aim, direction="down"),
    ]
    return {(error.code, error.reobserve) for error in errors}


def bounds(window):
    return window.desktop.find_windows(pid=window.address["pid"]).data["windows"][0]["bounds"]


def keep_above(window):
    with closing(window.desktop.connect()) as display:
        request = ClientMessage(
            window=window.id,
            client_type=display.get_atom("_NET_WM_STATE"),
            data=(32, [1, display.get_atom("_NET_WM_STATE_ABOVE"), 0, 1, 0]),
        )
        display.screen().root.send_event(request, X.SubstructureRedirectMask)
        display.sync()


def test_older_capture_and_tokens_are_stale(editor):
    aim, token = editor.centre(role="textbox"), editor.control(role="textbox")["token"]
    editor.do("observe")
    assert pixel_refusals(editor, aim) == {("stale_capture", True)}
    assert refusal(editor, "click", token=token).code == "stale_token"
    assert refusal(editor, "set_value", token=token, value="x").code == "stale_token"
    assert refusal(editor, "click", token=editor.data["capture_id"] + ":999").code == "stale_token"


def test_capture_is_used_once_and_only_on_its_own_window(page, editor):
    aim = editor.centre(role="textbox")
    assert pixel_refusals(page, aim) == {("stale_capture", True)}
    editor.do("click_at", **aim)
    assert pixel_refusals(editor, aim) == {("stale_capture", True)}


@pytest.mark.parametrize("change", [("windowmove", 40, 60), ("windowsize", 500, 400)])
def test_moved_or_resized_window(editor, change):
    aim, token = editor.centre(role="textbox"), editor.control(role="textbox")["token"]
    editor.desktop.xdotool(change[0], editor.id, *change[1:])
    eventually(lambda: bounds(editor) != editor.data["bounds"])
    assert pixel_refusals(editor, aim) == {("window_changed", True)}
    assert refusal(editor, "click", token=token).code == "window_changed"


def test_points_outside_the_picture(editor):
    aim = editor.centre(role="textbox")
    for outside in ({"x": -1}, {"x": editor.data["width"]}, {"y": editor.data["height"]}):
        assert pixel_refusals(editor, aim | outside) == {("out_of_bounds", False)}
    assert refusal(editor, "drag", **aim, to_x=5000, to_y=5).code == "out_of_bounds"


def test_wrong_pid_and_closed_window(page, editor):
    assert (
        refusal(editor, "type_text", pid=page.address["pid"], text="x").code == "window_not_found"
    )
    aim = editor.centre(role="textbox")
    editor.desktop.xdotool("key", "ctrl+q")
    eventually(lambda: not editor.desktop.find_windows(app="mousepad").data["windows"])
    assert pixel_refusals(editor, aim) == {("window_not_found", False)}
    assert refusal(editor, "press_key", key="a").code == "window_not_found"
    assert refusal(editor, "activate").code == "window_not_found"
    assert refusal(editor, "observe").code == "window_not_found"


def test_covered_window_is_flagged_and_observing_it_takes_no_focus(page, editor):
    with page.desktop.watching_input() as presses:
        saved, observed = page.do("save_screenshot", filename="covered"), page.do("observe")
    assert (presses, page.desktop.active_window()) == ([], editor.id)
    assert list(observed.data["capture_focus"]) == [editor.id, editor.id]
    assert not observed.data["focused"]
    assert "covers" in observed.evidence[0].flaw
    assert "covers" in saved.evidence[0].flaw
    assert pixel_refusals(page, page.centre(id="save")) == {("unusable_capture", True)}
    page.click(id="save")
    assert page.control(id="log", name="saved")
    assert (page.data["flaw"], page.desktop.active_window()) == ("", page.id)


def test_window_that_stays_on_top_is_never_clicked_instead(page, editor):
    keep_above(editor)
    page.desktop.xdotool("windowmove", "--sync", editor.id, 0, 40)
    page.do("observe")
    assert refusal(page, "click", token=page.control(id="pad")["token"]).code == "window_covered"


def test_blank_picture_is_flagged(page):
    page.desktop.xdotool("key", "F8", "F11")
    try:
        eventually(lambda: "blank" in page.call("observe").data.get("flaw", ""))
        aim = {"capture_id": page.data["capture_id"], "x": 50, "y": 50}
        assert pixel_refusals(page, aim) == {("unusable_capture", True)}
    finally:
        page.desktop.xdotool("key", "F11")
        eventually(lambda: bounds(page)[2] == 900)


def test_failed_activation_sends_nothing(page, editor):
    (manager,) = [p for p in processes_on(page.desktop.environment) if p.name() == "openbox"]
    manager.suspend()
    try:
        error = refusal(page, "type_text", text="lost")
    finally:
        manager.resume()
    assert (error.code, error.retryable) == ("activation_failed", True)


def test_minimized_window_must_be_activated(editor):
    editor.desktop.xdotool("windowminimize", "--sync", editor.id)
    assert refusal(editor, "observe").code == "window_minimized"
    assert refusal(editor, "type_text", text="x").code == "window_minimized"
    assert editor.do("activate").data["focused"]


def test_control_that_changed_its_name_is_not_clicked(page):
    token = page.control(name="Keep")["token"]
    page.desktop.xdotool("key", "F2")
    eventually(lambda: page.desktop.find_windows(title="F2").data["windows"])
    assert refusal(page, "click", token=token).code == "stale_token"


def test_unsuitable_controls_keys_and_text(page):
    def setting(value, **keys):
        return refusal(page, "set_value", token=page.control(**keys)["token"], value=value)

    assert refusal(page, "click", token=page.control(id="off")["token"]).code == "control_disabled"
    assert setting("x", role="text", name="Name").code == "not_settable"
    assert setting("a\nb", id="name").code == "invalid_text"
    assert "'Paris', '北京'" in setting("Rome", id="city").message
    assert "from 0 to 100" in setting("101", id="volume").message
    assert refusal(page, "press_key", key="Hyper").code == "invalid_key"
    assert refusal(page, "type_text", text="a\x1bb").code == "invalid_text"
    refusal(page, "click", token=page.control(id="save")["token"], x=1, y=1)
    refusal(page, "type_text", text="x", token=page.control(id="name")["token"])
    refusal(page, "run_script")


def test_caps_lock_is_not_allowed_to_change_text(editor):
    editor.desktop.xdotool("key", "Caps_Lock")
    try:
        assert refusal(editor, "type_text", text="abc").code == "keyboard_unusable"
    finally:
        editor.desktop.xdotool("key", "Caps_Lock")
