from tests.support.android.screens import LAUNCHER, NOTES, SETTINGS, View
from tests.support.live_task import ending


def test_taps_long_presses_and_repeats_reach_their_control(notes, device):
    assert notes.control("pinned")["checked"] is False
    assert not {"checked", "selected"} & notes.control("save").keys()
    call = notes.on("pinned", "click")
    assert notes.control("pinned")["checked"]
    assert (call.outcome, call.verified) == ("completed", False)
    assert [file.role for file in call.evidence] == ["before", "after"]
    assert list(call.evidence[0].metadata["point"]) == [180, 258]

    notes.on("save", "click", button="right")
    assert notes.control("status")["name"] == "Menu"

    call = notes.on("count", "click", count=5)
    assert notes.control("count")["name"] == "5"
    assert [tap["outcome"] for tap in call.data["sub_actions"]] == ["completed"] * 5


def test_points_on_a_scaled_and_turned_picture_are_scaled_once(notes, device):
    device.rotation = 1
    data = notes.call("observe", max_size=320).data
    assert (data["width"], data["height"], data["rotation"]) == (320, 180, 90)

    call = notes.call("click_at", **notes.centre("count"))
    assert device.inputs[-1] == ["tap", "320", "218"]
    assert (call.evidence[-1].view.width, call.evidence[-1].view.scale) == (320, 0.5)

    notes.call("drag", **notes.centre("count"), to_x=20, to_y=110, duration_ms=900, hold=True)
    assert device.inputs[-1] == ["draganddrop", "320", "218", "40", "220", "900"]


def test_scrolling_moves_the_content_and_never_becomes_a_tap(notes, device):
    notes.call("scroll", **notes.centre("row1"), direction="down", amount=50)
    assert device.inputs == [["swipe", "180", "378", "180", "32", "600"]]
    assert notes.control("row1")["frame"][1] == 40

    edge = {"capture_id": notes.data["capture_id"], "x": 180, "y": 40}
    assert ending(notes.call("scroll", **edge, direction="down"))[1] == "out_of_bounds"
    notes.call("scroll", **edge, direction="up", amount=5)
    assert notes.control("status")["frame"][1] == 40


def test_input_aimed_at_an_outdated_screen_is_refused_unsent(notes, device):
    def refusal(tool, **arguments):
        call = notes.call(tool, **arguments)
        assert (call.outcome, device.inputs) == ("not_executed", [])
        return call.error.code, call.error.reobserve

    old_point, old_token = notes.centre("count"), notes.control("count")["token"]
    notes.call("observe")
    assert refusal("click_at", **old_point) == ("stale_capture", True)
    assert refusal("click", token=old_token) == ("stale_token", True)

    point, token = notes.centre("count"), notes.control("count")["token"]
    assert refusal("click_at", **point | {"x": 360}) == ("out_of_bounds", False)
    assert refusal("drag", **point, to_x=5, to_y=-1) == ("out_of_bounds", False)
    assert refusal("click", token=notes.control("share")["token"]) == ("control_disabled", True)

    # Upside down, the screen has the size that it had.
    for device.rotation, device.natural_size in [(1, (360, 640)), (2, (360, 640)), (0, (480, 640))]:
        assert refusal("click_at", **point) == ("window_changed", True)
        assert refusal("click", token=token) == ("window_changed", True)
    device.natural_size = (360, 640)

    device.front.views.insert(0, View("TextView", "banner", "An update is ready"))
    assert refusal("click", token=token) == ("stale_token", True)

    device.start(SETTINGS)
    assert refusal("click_at", **point) == ("window_covered", True)
    assert refusal("type_text", text="meant for notes") == ("window_covered", True)

    device.kill(NOTES)
    assert refusal("press_key", key="Back") == ("window_not_found", False)


def test_a_control_behind_the_keyboard_is_neither_in_view_nor_tapped(notes, device):
    device.keyboard_top = 210
    for device.api_level in (30, 35):
        notes.call("observe")
        assert "frame" not in notes.control("pinned")
        assert ending(notes.on("pinned", "click")) == ("not_executed", "window_covered")
    notes.on("count", "click")
    assert device.inputs == [["tap", "180", "205"]]


def test_input_that_the_phone_rejects_is_not_reported_as_delivered(notes, device):
    denial = "java.lang.SecurityException: requires the INJECT_EVENTS permission"
    device.faults = {"input": lambda _stream: denial if len(device.inputs) > 1 else None}
    call = notes.on("count", "click", count=3)
    assert ending(call) == ("partial", "input_rejected")
    outcomes = [tap["outcome"] for tap in call.data["sub_actions"]]
    assert outcomes == ["completed", "failed", "not_executed"]

    call = notes.on("count", "click")
    assert ending(call) == ("failed", "input_rejected")
    assert "Security settings" in call.error.message


def test_only_declared_apps_are_started_and_stopped(notes, task, device):
    notes.on("count", "click")
    assert task.launch(app="notes", restart=False).verified
    assert device.front["count"].text == "1"
    task.launch(app="notes")
    assert device.front["count"].text == "0"
    assert task.stop(app="notes").data["window"]["app"] == LAUNCHER
    assert NOTES not in device.running
    assert task.launch(app="settings").data["window"]["app"] == SETTINGS

    device.commands.clear()
    assert ending(task.stop(app=SETTINGS)) == ("not_executed", "unknown_app")
    assert ending(task.launch(app="editor")) == ("not_executed", "unknown_app")
    assert ending(task.launch(app="absent")) == ("not_executed", "program_missing")
    assert not any(words[0] == "am" for words in device.commands)
    assert ending(task.launch(app="misnamed")) == ("failed", "app_exited")

    device.faults = {"am": lambda _stream: "Status: ok\n"}
    assert ending(task.launch(app="notes")) == ("failed", "app_exited")
    assert ending(task.stop(app="settings")) == ("failed", "app_running")
    device.start(LAUNCHER)
    assert ending(task.launch(app="settings", wait_seconds=0)) == ("failed", "no_window")


def test_a_token_does_not_reach_the_same_button_of_another_row(notes, device):
    deleted, views = [], device.front.views

    def row(name):
        button = View("Button", "delete", "Delete", tap=lambda: deleted.append(name))
        return [View("TextView", "name", name), button]

    for others in ([], row("Second")):
        views[:] = row("First") + others
        notes.call("observe")
        views[:2] = row("New") + (views[:2] if others else [])
        call = notes.on("delete", "click")
        assert (ending(call), call.error.reobserve) == (("not_executed", "stale_token"), True)
    assert deleted == []


def test_a_change_elsewhere_does_not_stop_a_tap(notes, device):
    device.front["status"].text = "Synced"
    assert notes.on("count", "click").outcome == "completed"
    assert device.front["count"].text == "1"
